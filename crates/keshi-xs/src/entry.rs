//! Calling C: the body of an XSUB, or one of the functions of magic.
//!
//! Each call has an argument stack, a scope and a floor of temporaries of its own, so that Perl code which C sets off in
//! the middle of its work disturbs none of them.

use crate::annex::Annex;
use crate::handles::{Sv, Xsub, peek};
use crate::interpreter::Perl;
use keshi_runtime::{Header, Holder, Ptr, Scalar, Str, Value, Walk, flag, tag};
use keshi_runtime::{Packer, Unpacker};
use keshi_vm::{Body, Context, LIST, Result, Unwind, Vm};
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::rc::Rc;

/// One call into C.
#[derive(Default)]
pub struct Level {
    /// What is being thrown.
    pub failure: Cell<Option<Box<Unwind>>>,
    /// `PL_curcop`, `PL_compiling` and `PL_curstackinfo`, once C has asked.
    pub cop: Cell<*mut crate::api::contexts::Cop>,
    pub compiling: Cell<*mut crate::api::contexts::Cop>,
    pub calls: Cell<*mut crate::api::contexts::Calls>,
    pub pads: std::cell::OnceCell<Box<crate::api::pads::Pads>>,
    /// `HvARRAY`, by the address and the state of each hash that C has asked about.
    pub buckets: std::cell::OnceCell<Box<RefCell<crate::api::hashes::Buckets>>>,
    kept: RefCell<Vec<Box<dyn Any>>>,
}

impl Level {
    /// Keeps something where it is until the call ends.
    pub fn keep<T: 'static>(&self, thing: T) -> *mut T {
        let thing = Box::new(std::cell::UnsafeCell::new(thing));
        let place = thing.get();
        self.kept.borrow_mut().push(thing);
        place
    }
}

/// `struct keshi_entry`, in which C keeps the heights of its stacks.
type Heights = MaybeUninit<[usize; 6]>;

unsafe extern "C" {
    fn keshi_begin_call(perl: *const c_void, heights: *mut Heights);
    fn keshi_guard(perl: *const c_void, function: Xsub, argument: *const c_void) -> bool;
    fn keshi_unwind(perl: *const c_void, heights: *mut Heights) -> bool;
    fn keshi_end_call(perl: *const c_void, heights: *mut Heights);
}

impl Perl {
    /// Calls `function(aTHX_ argument)`, between `before`, which pushes arguments, and `after`, which reads results.
    #[inline(always)]
    pub fn enter<T>(
        &self,
        vm: &mut Vm,
        (function, argument): (Xsub, *const c_void),
        before: impl FnOnce(),
        after: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        vm.check_depth()?;
        self.set_errno(vm.errno());
        let (level, mut heights) = (Level::default(), Heights::uninit());
        let outer = (self.vm.replace(vm), self.level.replace(&level), self.tainted.replace(false), self.gimme.get());
        let lent = (self.mirrors.mark(), self.shadows.height());
        let failure = || level.failure.take().unwrap_or_else(|| self.error("An extension jumped without an error"));
        // SAFETY: the function is the extension's, and what it throws stops at the guard.
        let mut result = unsafe {
            keshi_begin_call(self.address(), &mut heights);
            before();
            let is_done = keshi_os::locale::with_plain_numbers(|| keshi_guard(self.address(), function, argument));
            let errno = self.errno();
            let result = if is_done { after() } else { Err(failure()) };
            self.set_errno(errno);
            result
        };
        // SAFETY: these are the heights that `keshi_begin_call` wrote.
        unsafe {
            while !keshi_unwind(self.address(), &mut heights) {
                result = Err(failure());
            }
            self.ask(|vm| vm.set_errno(self.errno()));
            self.free_temporaries();
            keshi_end_call(self.address(), &mut heights);
        }
        self.last_array.set(None);
        self.shadows.finish(lent.1);
        self.mirrors.finish(lent.0);
        let flushed = self.variables.flush(self).and(level.pads.get().map_or(Ok(()), |pads| pads.write_back(self)));
        self.renew_immortals();
        self.vm.set(outer.0);
        self.level.set(outer.1);
        self.tainted.set(outer.2);
        self.gimme.set(outer.3);
        flushed.and(result)
    }

    /// Calls a function that takes one object.
    pub fn enter_with(&self, vm: &mut Vm, function: Xsub, object: &Header) -> Result<()> {
        self.enter(vm, (function, object.pointer().as_ptr().cast()), || {}, || Ok(()))
    }
}

/// The state of a sub whose body is in C.
struct Foreign {
    perl: Rc<Perl>,
    /// A weak reference to the sub, whose annex has the function.
    code: Ptr<Scalar>,
}

impl Holder for Foreign {
    fn visit(&self, _: &mut Walk) {}

    fn pack_into(&self, packer: &mut Packer) {
        packer.put(&self.code);
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        Some(Foreign { code: unpacker.take()?, perl: Perl::of(unpacker.destination()) })
    }
}

/// The body of an XSUB, and the scalar that must then be made to refer to the sub, weakly.
pub fn body(vm: &mut Vm) -> (Body, Ptr<Scalar>) {
    let code = Scalar::new(Value::Undef);
    (Body::aliasing_native(Foreign { perl: Perl::of(vm), code: code.clone() }, call), code)
}

pub fn gimme(context: Context) -> u8 {
    match context {
        Context::Void => 1,
        Context::Scalar => 2,
        Context::List => 3,
    }
}

fn call(vm: &mut Vm, arguments: &[Value], context: Context, foreign: &Foreign) -> Result<Value> {
    let (perl, code) = (&*foreign.perl, foreign.code.get());
    let function = |code: &Header| Annex::of(code)?.fields.function.get();
    let (Value::CodeRef(code), Some(function)) = (&code, code.referent().and_then(function)) else {
        return Err(vm.error("Undefined subroutine called"));
    };
    let pass = || {
        perl.gimme.set(gimme(context));
        for argument in arguments {
            perl.push(if let Value::Cell(cell) = argument { pass(perl, cell) } else { perl.undef() });
        }
    };
    let result = perl.enter(vm, (function, code.pointer().as_ptr().cast()), pass, || results(perl, code, context));
    for argument in arguments {
        if let Value::Cell(cell) = argument {
            // C may have written into the string, or assigned `SvRV` a referent of another kind.
            peek(cell, |value| value.as_str().filter(|text| !text.is_shared()).map(Str::forget_hash));
            let is_mistagged =
                |value: &Value| value.referent().is_some_and(|it| value.tag() != tag::SCALAR_REF + it.kind() as u64);
            if peek(cell, is_mistagged) {
                cell.replace(Sv::of(cell).value()).discard();
            }
        }
    }
    result
}

/// Extensions fill buffers through the pointer that `SvPV` gives, and Keshi shares short strings more than perl does.
const LONGEST_COPIED: usize = 256;

#[inline(always)]
fn pass(perl: &Perl, cell: &Scalar) -> Sv {
    enum Change {
        Immortal(usize),
        Copy(Str),
    }
    let change = peek(cell, |value| match value {
        Value::Str(text) if text.is_shared() && text.len() <= LONGEST_COPIED && cell.count() > 1 => (!cell
            .has(flag::SLOW_WRITE | flag::FOREIGN))
        .then(|| Change::Copy(Str::for_c(text.bytes(), text.is_utf8()))),
        Value::Undef if cell.has(flag::LITERAL) && !cell.has(flag::MAGIC) => Some(Change::Immortal(0)),
        Value::False | Value::True if !cell.has(flag::MAGIC) => {
            let is_nameless =
                cell.count() == 1 || cell.has(flag::LITERAL) || perl.ask(|vm| vm.is_temporary_argument(cell));
            is_nameless.then(|| Change::Immortal(1 + usize::from(value.plain_truth())))
        }
        _ => None,
    });
    match change {
        Some(Change::Immortal(index)) => return Sv::of(&perl.immortals[index]),
        Some(Change::Copy(text)) => cell.replace(text.into()).discard(),
        None => {}
    }
    Sv::of(cell)
}

#[inline(always)]
fn results(perl: &Perl, code: &keshi_runtime::Code, context: Context) -> Result<Value> {
    let is_lvalue = code.is_lvalue();
    let result = |sv: Sv| match sv.scalar() {
        Some(cell) if is_lvalue => Ok(Value::Cell(Ptr::to(cell))),
        _ => sv.fetch(perl).map(crate::sv::copied),
    };
    let mut results = perl.pop_above(0);
    match context {
        Context::Void => Ok(Value::Undef),
        Context::Scalar if !is_lvalue => results.last().map_or(Ok(Value::Undef), result),
        _ => {
            results.try_for_each(|sv| result(sv).map(|value| perl.ask(|vm| vm.push(value))))?;
            Ok(LIST)
        }
    }
}
