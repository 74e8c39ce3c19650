//! The running statement and the calls that led to it, in perl's structures. They last until the call into C ends.

use super::prelude::*;
use keshi_vm::CallKind;
use std::cell::Cell;

/// The fields that every op has, which say nothing here.
type BaseOp = [usize; 5];

/// `COP`, in `cop.h`.
#[repr(C)]
pub struct Cop {
    op: BaseOp,
    line: u32,
    hints: u32,
    stash: Option<Hv>,
    file: *mut c_char,
    /// Null outside any pragma.
    warnings: *mut c_char,
    hint_hash: Option<Hv>,
}

/// `PERL_CONTEXT`.
#[repr(C)]
struct Call {
    kind: u8,
    gimme: u8,
    has_arguments: bool,
    old_op: u16,
    cop: *mut Cop,
    code: Option<Cv>,
}

/// `PERL_SI`.
#[repr(C)]
pub struct Calls {
    first: *mut Call,
    previous: *mut Calls,
    last: i32,
    limit: i32,
    kind: i32,
}

unsafe extern "C" {
    static PL_WARN_NONE: c_char;
    fn keshi_make_statement(cop: *mut c_void);
    fn keshi_eval_op(kind: c_char) -> u16;
}

pub(crate) fn cop_at(perl: &Perl, place: &keshi_vm::Place) -> *mut Cop {
    let (level, pragmas) = (perl.level(), &place.site.pragmas);
    let keep_chars = |bytes: &[u8]| {
        let text = Str::for_c(bytes, false);
        let start = text.first_byte().cast();
        level.keep(text);
        start
    };
    let hint_hash = Vm::frozen_hint_hash(pragmas);
    let cop = level.keep(Cop {
        op: BaseOp::default(),
        line: place.line,
        hints: pragmas.hints,
        stash: Some(Hv::of(&perl.ask(|vm| vm.package(&place.site.package)).stash)),
        file: keep_chars(&place.site.file),
        warnings: pragmas.warnings.0.as_deref().map_or(std::ptr::null_mut(), keep_chars),
        hint_hash: if let Value::HashRef(hash) = &hint_hash { Some(Hv::of(hash)) } else { None },
    });
    level.keep(hint_hash);
    // SAFETY: it only fills in the op.
    unsafe { keshi_make_statement(cop.cast()) };
    cop
}

fn lazily<T>(place: &Cell<*mut T>, make: impl FnOnce() -> *mut T) -> *mut *mut T {
    if place.get().is_null() {
        place.set(make());
    }
    place.as_ptr()
}

/// `PL_curcop`.
pub fn keshi_curcop(perl: &Perl) -> *mut *mut Cop {
    lazily(&perl.level().cop, || cop_at(perl, &perl.ask(|vm| vm.place())))
}

/// Whether C has made `PL_curcop` a statement without warnings.
pub(crate) fn are_warnings_silenced(perl: &Perl) -> bool {
    // SAFETY: C keeps alive whatever statement it makes the current one.
    unsafe { perl.level().cop.get().as_ref() }.is_some_and(|cop| cop.warnings.cast_const() == &raw const PL_WARN_NONE)
}

/// `PL_curstackinfo`: one stack, with a context for each level of `caller`, up to a limit.
pub fn keshi_calls(perl: &Perl) -> *mut *mut Calls {
    const DEEPEST: usize = 1000;
    const SUB: u8 = 9;
    const EVAL: u8 = 11;
    let call = |caller: keshi_vm::Caller| {
        let (kind, code, op) = match &caller.kind {
            CallKind::Sub(code) => (SUB, Some(Cv::of(code)), 0),
            CallKind::EvalBlock => (EVAL, None, b'b'),
            CallKind::EvalString(_) => (EVAL, None, b's'),
            CallKind::Require(_) | CallKind::Do(_) => (EVAL, None, b'r'),
        };
        let (gimme, has_arguments) = (crate::entry::gimme(caller.context), caller.arguments.is_some());
        // SAFETY: it only looks the number up.
        Call {
            kind,
            gimme,
            has_arguments,
            old_op: unsafe { keshi_eval_op(op as c_char) },
            cop: cop_at(perl, &caller.place),
            code,
        }
    };
    lazily(&perl.level().calls, || {
        let mut all: Vec<_> = (0..DEEPEST).map_while(|level| perl.ask(|vm| vm.caller(level))).map(call).collect();
        all.reverse();
        let last = all.len() as i32 - 1;
        let calls = Calls { first: all.as_mut_ptr(), previous: std::ptr::null_mut(), last, limit: last, kind: 1 };
        perl.level().keep(all);
        perl.level().keep(calls)
    })
}

pub fn keshi_is_in_eval(perl: &Perl) -> bool {
    perl.ask(|vm| vm.is_in_eval())
}

pub fn keshi_has_hint(perl: &Perl, hint: u32) -> bool {
    perl.ask(|vm| vm.has_hint(hint))
}
