//! What `pTHX` points to, and the one way from an API function back into the VM.

use crate::api::variables::Variables;
use crate::entry::Level;
use crate::handles::{Gv, Hv, Sv, hand_over};
use crate::mirror::Mirrors;
use crate::shadow::Shadows;
use keshi_runtime::Packer;
use keshi_runtime::{Code, Hash, HashMap, Holder, Ptr, Scalar, Str, Value, Walk, World, flag};
use keshi_vm::{Extension, ForeignHooks, Result, Unwind, Vm};
use std::cell::{Cell, RefCell, UnsafeCell};
use std::ffi::{c_char, c_int};
use std::mem::MaybeUninit;
use std::rc::Rc;
use std::sync::atomic::Ordering;

/// Up to `c_fields` this is `struct interpreter`, in `interpreter.h`.
#[repr(C)]
pub struct Perl {
    is_failing: Cell<bool>,
    pub tainted: Cell<bool>,
    pub tainting: Cell<bool>,
    pub gimme: Cell<u8>,
    pub stack_sp: Cell<*mut Option<Sv>>,
    pub stack_base: Cell<*mut Option<Sv>>,
    stack_max: Cell<*mut Option<Sv>>,
    pub markstack_ptr: Cell<*mut i32>,
    tmps_stack: Cell<*mut Option<Sv>>,
    pub tmps_ix: Cell<isize>,
    pub tmps_floor: Cell<isize>,
    tmps_max: Cell<isize>,
    /// Undef, no, yes, zero, and the placeholder.
    pub immortals: [Ptr<Scalar>; 5],
    defgv: Gv,
    errgv: Gv,
    defstash: Hv,
    modglobal: Ptr<Hash>,
    /// The array that `AvARRAY` was last asked about, and its answer, until anything might change that.
    pub last_array: Cell<Option<crate::handles::Av>>,
    pub last_items: Cell<*mut Option<Sv>>,
    c_fields: UnsafeCell<[u64; 96]>,

    /// The borrow that the innermost call into C was made with.
    pub(crate) vm: Cell<*mut Vm>,
    pub(crate) level: Cell<*const Level>,
    errno: *mut c_int,
    pub world: Rc<World>,
    pub mirrors: Mirrors,
    pub shadows: Shadows,
    pub variables: Variables,
    /// The keys that were last asked for, so that most need no new string and have their hashes worked out.
    pub keys: RefCell<Box<[crate::api::hashes::KeptKey; 256]>>,
    pub arguments: Cell<Vec<Value>>,
    /// Copies of the names that had no room for a NUL.
    names: RefCell<HashMap<Vec<u8>, Str>>,
    helpers: RefCell<HashMap<String, Ptr<Code>>>,
    /// What `sv_dup` has made, for as long as it may be asked for again.
    pub duplicates: RefCell<Vec<Value>>,
}

unsafe extern "C" {
    fn keshi_start_interpreter(perl: *const std::ffi::c_void);
    fn keshi_inherit(perl: *const std::ffi::c_void, original: *const std::ffi::c_void);
    safe fn keshi_forget_last_array();
    fn keshi_end_interpreter(perl: *const std::ffi::c_void);
    fn Perl_tmps_grow_p(perl: *const std::ffi::c_void, index: isize) -> isize;
    fn Perl_stack_grow(perl: *const std::ffi::c_void, sp: *mut (), from: *mut (), count: isize) -> usize;
}

/// For when an array with a shadow is freed, since another may take its address.
pub fn forget_last_array() {
    keshi_forget_last_array();
}

/// C gives counts of the immortal scalars up without having taken them.
const IMMORTAL_COUNT: u32 = 1 << 31;

#[derive(Default)]
struct Attached(Option<Rc<Perl>>);

impl Extension for Attached {
    fn unpacker(&self) -> Option<keshi_vm::ExtensionUnpacker> {
        self.0.as_ref()?;
        Some(|unpacker| {
            let (modglobal, original) = (unpacker.take()?, unpacker.number());
            let perl = Perl::attach(unpacker.destination(), modglobal);
            // SAFETY: the original's thread waits until its clone has settled.
            unsafe { keshi_inherit(perl.address(), std::ptr::with_exposed_provenance(original)) };
            Some(())
        })
    }
}

impl Holder for Attached {
    fn visit(&self, walk: &mut Walk) {
        if let Some(perl) = &self.0 {
            perl.modglobal.visit(walk);
            perl.helpers.visit(walk);
        }
    }

    fn pack_into(&self, packer: &mut Packer) {
        if let Some(perl) = &self.0 {
            packer.put(&perl.modglobal);
            packer.number(perl.address().expose_provenance());
        }
    }
}

impl Drop for Perl {
    fn drop(&mut self) {
        // SAFETY: no call into C is running, since each holds the interpreter.
        unsafe { keshi_end_interpreter(self.address()) };
    }
}

impl Perl {
    pub fn of(vm: &mut Vm) -> Rc<Perl> {
        vm.extension::<Attached>().0.clone().unwrap_or_else(|| Perl::attach(vm, Hash::new()))
    }

    fn attach(vm: &mut Vm, modglobal: Ptr<Hash>) -> Rc<Perl> {
        let immortal = |value: Value| vm.immortal(&value).unwrap_or_else(|| Scalar::literal(value));
        let perl = Rc::new(Perl {
            is_failing: false.into(),
            tainted: false.into(),
            tainting: vm.is_tainting().into(),
            gimme: 0.into(),
            stack_sp: Cell::default(),
            stack_base: Cell::default(),
            stack_max: Cell::default(),
            markstack_ptr: Cell::default(),
            tmps_stack: Cell::default(),
            tmps_ix: Cell::new(-1),
            tmps_floor: Cell::new(-1),
            tmps_max: 0.into(),
            immortals: [Value::Undef, Value::False, Value::True, 0.into(), Value::Hole].map(immortal),
            defgv: Gv::of(&vm.globs.topic),
            errgv: Gv::of(&vm.globs.error),
            defstash: Hv::of(&vm.package("main").stash),
            modglobal,
            last_array: Cell::default(),
            last_items: Cell::default(),
            c_fields: [0; 96].into(),
            vm: Cell::default(),
            level: Cell::default(),
            // SAFETY: it only gives this thread's address, and an interpreter stays on its thread.
            errno: unsafe { libc::__errno_location() },
            world: vm.world.clone(),
            mirrors: Mirrors::default(),
            shadows: Shadows::default(),
            variables: Variables::default(),
            keys: Box::new([const { None }; 256]).into(),
            arguments: Cell::default(),
            names: RefCell::default(),
            helpers: RefCell::default(),
            duplicates: RefCell::default(),
        });
        vm.globs.topic.scalar();
        vm.load_locale();
        perl.renew_immortals();
        // SAFETY: the fields that it fills in are zero.
        unsafe { keshi_start_interpreter(perl.address()) };
        vm.options.foreign = Some(ForeignHooks {
            finish: crate::annex::finish,
            at_exit: |vm| {
                crate::api::variables::run_exits(vm)?;
                if vm.options.is_thread { crate::api::threads::free_all_magic(vm) } else { Ok(()) }
            },
            threads: crate::api::threads::HOOKS,
            magic: crate::api::magic::HOOKS,
        });
        vm.extension::<Attached>().0.insert(perl).clone()
    }

    #[inline(always)]
    pub fn address(&self) -> *const std::ffi::c_void {
        std::ptr::from_ref(self).cast()
    }

    #[inline]
    pub fn renew_immortals(&self) {
        // SAFETY: no program has that many pointers to one.
        self.immortals.iter().for_each(|scalar| unsafe { scalar.set_count(IMMORTAL_COUNT) });
    }

    #[inline(always)]
    pub fn undef(&self) -> Sv {
        Sv::of(&self.immortals[0])
    }

    /// Asks the VM something that runs no Perl code and reads no scalar.
    #[inline(always)]
    pub fn ask<T>(&self, work: impl FnOnce(&mut Vm) -> T) -> T {
        // SAFETY: C runs only inside `enter`, which lends its borrow, and no caller has one while it calls this.
        work(unsafe { &mut *self.vm.get() })
    }

    #[inline]
    pub fn run<T>(&self, work: impl FnOnce(&mut Vm) -> Result<T>) -> Result<T> {
        let mut work = Some(work);
        let mut result = None;
        self.run_any(&mut |vm| result = work.take().map(|work| work(vm)))?;
        result.expect("the work is done unless the flush fails")
    }

    /// One copy serves every caller, since the API's hot code barely fits the processor's cache.
    #[inline(never)]
    fn run_any(&self, work: &mut dyn FnMut(&mut Vm)) -> Result<()> {
        let errno = self.errno();
        self.flush()?;
        self.ask(|vm| {
            vm.set_errno(errno);
            keshi_os::locale::with_global_locale(|| work(vm));
            self.set_errno(vm.errno());
        });
        Ok(())
    }

    #[inline]
    pub fn flush(&self) -> Result<()> {
        self.last_array.set(None);
        self.mirrors.flush();
        self.shadows.flush();
        self.variables.flush(self)
    }

    #[inline(always)]
    pub fn errno(&self) -> i32 {
        // SAFETY: it is this thread's.
        unsafe { *self.errno }
    }

    #[inline(always)]
    pub fn set_errno(&self, errno: i32) {
        // SAFETY: it is this thread's.
        unsafe { *self.errno = errno };
    }

    #[cold]
    pub fn error(&self, message: impl std::fmt::Display) -> Box<Unwind> {
        self.run(|vm| Ok(vm.error(message))).unwrap_or_else(|unwind| unwind)
    }

    /// Ends an API function that may fail. Destructors run at once, as in perl, but signal handlers wait.
    #[inline(always)]
    pub fn settle<T>(&self, result: Result<T>) -> MaybeUninit<T> {
        match result {
            Ok(result) if !self.world.attention.load(Ordering::Relaxed) || self.destroy() => {
                return MaybeUninit::new(result);
            }
            Ok(_) => {}
            Err(unwind) => self.fail(unwind),
        }
        MaybeUninit::zeroed()
    }

    #[cold]
    fn destroy(&self) -> bool {
        let is_idle = self.world.doomed.borrow().is_empty();
        is_idle || self.run(Vm::run_destructors).map_err(|unwind| self.fail(unwind)).is_ok()
    }

    #[cold]
    fn fail(&self, unwind: Box<Unwind>) {
        self.level().failure.set(Some(unwind));
        self.is_failing.set(true);
    }

    #[inline(always)]
    pub fn level(&self) -> &Level {
        // SAFETY: C runs only inside `enter`, whose level outlasts it.
        unsafe { &*self.level.get() }
    }

    /// Has a count that was C's given up at the next `FREETMPS`.
    #[inline(always)]
    pub fn mortalize(&self, sv: Sv) -> Sv {
        let index = self.tmps_ix.get() + 1;
        // SAFETY: the stack is made to have room for that index.
        unsafe {
            if index >= self.tmps_max.get() {
                Perl_tmps_grow_p(self.address(), index);
            }
            self.tmps_stack.get().offset(index).write(Some(sv));
        }
        self.tmps_ix.set(index);
        sv
    }

    #[inline(always)]
    pub fn mortal(&self, value: Value) -> Sv {
        self.mortalize(Sv::new(value))
    }

    /// The element or result that a slot stands for, as a mortal.
    pub fn mortal_slot(&self, slot: Value) -> Sv {
        match slot {
            Value::Cell(cell) if cell.is_lent() => self.mortal_object(&cell.get()),
            Value::Cell(cell) => self.mortalize(hand_over(cell, |cell| Sv::of(cell))),
            value => self.mortal(value),
        }
    }

    /// Keeps what a reference or a glob points to until the next `FREETMPS`.
    pub fn mortal_object(&self, value: &Value) -> Sv {
        let object = if let Value::Glob(glob) = value { Some(&***glob) } else { value.referent() };
        let Some(object) = object else { return self.mortal(value.clone()) };
        std::mem::forget(object.reference());
        self.mortalize(Sv::of(object))
    }

    #[inline]
    pub fn free_temporaries(&self) {
        while self.tmps_ix.get() > self.tmps_floor.get() {
            // SAFETY: the stack is filled up to that index.
            let sv = unsafe { self.tmps_stack.get().offset(self.tmps_ix.replace(self.tmps_ix.get() - 1)).read() };
            sv.inspect(|sv| sv.adopt().discard());
        }
    }

    /// Pushes on the argument stack.
    #[inline(always)]
    pub fn push(&self, sv: Sv) {
        // SAFETY: the stack is made to have room for one more.
        unsafe {
            if self.stack_sp.get() >= self.stack_max.get() {
                Perl_stack_grow(self.address(), self.stack_sp.get().cast(), self.stack_sp.get().cast(), 1);
            }
            self.stack_sp.set(self.stack_sp.get().add(1));
            self.stack_sp.get().write(Some(sv));
        }
    }

    /// Pops what is above an offset of the argument stack. Nothing may be pushed until it has all been read.
    #[inline(always)]
    pub fn pop_above(&self, mark: usize) -> impl ExactSizeIterator<Item = Sv> {
        // SAFETY: the stack is filled up to its pointer.
        unsafe {
            let base = self.stack_base.get().add(mark);
            let count = self.stack_sp.replace(base).offset_from(base).max(0) as usize;
            (1..count + 1).map(move |index| base.add(index).read().unwrap_or(self.undef()))
        }
    }

    /// Pops a mark, and what is above it.
    #[inline(always)]
    pub fn pop_marked(&self) -> impl ExactSizeIterator<Item = Sv> {
        // SAFETY: the caller of a function that takes arguments has pushed a mark.
        self.pop_above(unsafe { self.markstack_ptr.replace(self.markstack_ptr.get().sub(1)).read() } as usize)
    }

    /// The text with a NUL after it, good until the next `FREETMPS`.
    pub fn mortal_chars(&self, text: &Str) -> *mut c_char {
        let text = Str::for_c(text.bytes(), text.is_utf8());
        let start = text.first_byte();
        self.mortal(text.into());
        start.cast()
    }

    /// The same for a name, good for as long as the name is.
    #[inline]
    pub fn name_chars(&self, name: &Str) -> *mut c_char {
        name.terminated().map_or_else(|| self.lasting_chars(name.bytes()), |start| start.cast())
    }

    /// The same, good for as long as the interpreter is.
    pub fn lasting_chars(&self, text: &[u8]) -> *mut c_char {
        let mut names = self.names.borrow_mut();
        names.entry(text.into()).or_insert_with(|| Str::for_c(text, false)).first_byte().cast()
    }

    /// Calls a sub with this body, for what is most simply said in Perl.
    pub fn call_helper(&self, body: &str, arguments: &[Value]) -> Result<Vec<Value>> {
        self.run(|vm| {
            let known = self.helpers.borrow().get(body).cloned();
            let helper = match known {
                Some(helper) => helper,
                None => {
                    let pragmas = "BEGIN { ($^H, ${^WARNING_BITS}, %^H) = (0x100, undef) }";
                    let helper =
                        vm.compile_unscoped_block(format!("package main; {pragmas} sub {{ {body} }}").into())?;
                    let helper = vm.to_code(&helper)?;
                    self.helpers.borrow_mut().insert(body.into(), helper.clone());
                    helper
                }
            };
            vm.call_list(&helper, arguments)
        })
    }

    /// The value, with the mark of whatever tainted data C has read.
    #[inline(always)]
    pub fn taint(&self, value: Value) -> Value {
        if self.tainted.get() { self.ask(|vm| vm.tainted(value)) } else { value }
    }

    pub fn is_immortal(&self, sv: Sv) -> bool {
        sv.has(flag::LITERAL) && self.immortals.iter().any(|immortal| Sv::of(immortal) == sv)
    }
}
