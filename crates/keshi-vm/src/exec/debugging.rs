//! Calling the debugger's hooks as code runs: `DB::DB`, `DB::sub`, `DB::lsub` and `DB::goto`. See perldebguts.
//!
//! A statement that was compiled for debugging starts with a call of [`offer_stop`]. Calls need no such mark: while
//! there is a debugger none is cold, so each passes [`Vm::wrap_call`] on its way to the interpreter.

use crate::base::{Body, Context, Debugger, Frame, Result, Vm};
use keshi_bytecode::Instruction;
use keshi_runtime::{Code, Glob, Ptr, Str, Value};
use keshi_syntax::pragmas::debug;
use keshi_syntax::tree::SubKind;
use std::rc::Rc;

/// Bits of `$^P`.
const ADDRESSES: i64 = 0x40;
const GOTOS: i64 = 0x80;
/// The bit of `$^D` that lets `DB::DB` be called while it runs.
const RECURSION: i64 = 1 << 30;

fn number_in(glob: &Glob) -> i64 {
    glob.scalar().get().plain_number().to_int()
}

pub fn offer_stop(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let Some(debugger) = &vm.debugger else { return Ok(Value::Undef) };
    let hook = debugger.on_statement.clone();
    if !debugger.switches.iter().any(|switch| number_in(switch) != 0) && !vm.has_breakpoint(&arguments[0]) {
        return Ok(Value::Undef);
    }
    let Some(hook) = hook.code().filter(|code| code.is_defined()) else {
        return Err(vm.error("No DB::DB routine defined"));
    };
    let flags = vm.glob("\x04");
    if hook.depth() > 0 && number_in(&flags) & RECURSION == 0 {
        return Ok(Value::Undef);
    }
    let saved = flags.scalar().replace(Value::Int(0));
    vm.realize_arguments();
    let result = vm.scalar_result(|vm| vm.call_block(&hook, Context::List));
    flags.scalar().set(saved);
    result.map(|_| Value::Undef)
}

impl Vm {
    /// Turns the JIT off for good, and starts to look at calls.
    pub(crate) fn start_debugging(&mut self) {
        if self.debugger.is_some() {
            return;
        }
        let switches = ["DB::single", "DB::trace", "DB::signal"].map(|name| self.glob(name));
        switches.iter().map(|it| it.scalar()).filter(|it| !it.get().is_defined()).for_each(|it| it.set(0.into()));
        let (on_statement, on_call) = (self.glob("DB::DB"), self.glob("DB::sub"));
        self.debugger = Some(Box::new(Debugger { switches, on_statement, on_call, file: None, lets_pass: false }));
        self.guards_natives = true;
        self.divert_calls(true);
    }

    /// `*{"_<FILE"}`, which has a file's name, its lines and its breakpoints.
    pub(crate) fn file_glob(&mut self, file: &[u8]) -> Ptr<Glob> {
        let main = self.package("main");
        self.glob_in(&main, &format!("_<{}", Str::from_bytes(file)))
    }

    /// The same, unless its lines are not kept.
    pub(crate) fn existing_file_glob(&mut self, file: &[u8]) -> Option<Ptr<Glob>> {
        let name = format!("_<{}", Str::from_bytes(file));
        self.package("main").stash.contains(&name.into()).then(|| self.file_glob(file))
    }

    /// Whether the running statement, which has this number, is the one that takes the breakpoint of its line.
    fn has_breakpoint(&mut self, number: &Value) -> bool {
        let place = self.place();
        let last = self.debugger.as_mut().and_then(|debugger| debugger.file.take());
        let known = last.filter(|(file, _)| Rc::ptr_eq(file, &place.site.file)).map(|(_, glob)| glob);
        let Some(glob) = known.or_else(|| self.existing_file_glob(&place.site.file)) else { return false };
        let breakpoints = glob.existing_hash().filter(|breakpoints| !breakpoints.is_empty());
        let is_set = breakpoints
            .and_then(|it| it.get_named(itoa::Buffer::new().format(place.line)))
            .is_some_and(|it| it.plain_truth());
        let has =
            is_set && glob.array().get(place.line as usize).plain_number().to_int() == number.plain_number().to_int();
        self.debugger.iter_mut().for_each(|debugger| debugger.file = Some((place.site.file.clone(), glob.clone())));
        has
    }

    /// The hook that a call of the code from the innermost frame must go through.
    fn wrapper_of(&mut self, code: &Code, has_arguments: bool) -> Option<Ptr<Code>> {
        let debugger = self.debugger.as_mut()?;
        let (lets_pass, hook) = (std::mem::take(&mut debugger.lets_pass), debugger.on_call.code()?);
        let frame = self.frames().next().filter(|_| !lets_pass)?;
        let instruction = frame.routine().map(|routine| routine.chunk.code[frame.index()].instruction);
        let is_written = match instruction {
            Some(Instruction::Call { .. } | Instruction::CallMethod { .. }) => has_arguments,
            other => matches!(other, Some(Instruction::CallShared { .. })),
        };
        let is_exempt = |body: &Body| match body {
            Body::Perl(it) => {
                matches!(it.sub.kind, SubKind::Unit | SubKind::Block) || !is_written && &*it.sub.site.package == "DB"
            }
            _ => false,
        };
        if !frame.place()?.site.is_debugged(debug::CALLS)
            || !is_written && !has_arguments
            || Body::with(code, is_exempt)
        {
            return None;
        }
        let for_lvalues = code.is_lvalue().then(|| self.find_glob("DB::lsub")?.code()).flatten();
        Some(for_lvalues.unwrap_or(hook)).filter(|hook| !std::ptr::eq(&**hook, code))
    }

    /// `$DB::sub`: the name of the code, or a reference if no name leads to it.
    fn described(&mut self, code: &Code) -> Value {
        if number_in(&self.glob("\x10")) & ADDRESSES != 0 {
            return code.address().into();
        }
        let named = self.find_glob(&code.full_name()).and_then(|glob| glob.code());
        if named.is_some_and(|named| std::ptr::eq(&*named, code)) {
            code.full_name().into()
        } else {
            Ptr::to(code).into()
        }
    }

    fn let_next_call_pass(&mut self, passes: bool) {
        self.debugger.iter_mut().for_each(|debugger| debugger.lets_pass = passes);
    }

    /// Makes a call that is to go straight to its code.
    fn unwrapped<T>(&mut self, call: impl FnOnce(&mut Vm) -> T) -> T {
        self.let_next_call_pass(true);
        let result = call(self);
        self.let_next_call_pass(false);
        result
    }

    /// Runs `work` while `$DB::sub` describes the code.
    fn describing<T>(&mut self, code: &Code, work: impl FnOnce(&mut Vm) -> T) -> T {
        let (description, variable) = (self.described(code), self.glob("DB::sub").scalar());
        let saved = variable.replace(description);
        let result = work(self);
        variable.set(saved);
        result
    }

    /// Calls the hook in place of the code, or gives `None` if the call is to go ahead.
    ///
    /// # Safety
    /// As for [`Vm::invoke`].
    #[cold]
    pub(super) unsafe fn wrap_call(
        &mut self,
        code: &Code,
        first: *mut Value,
        context: Context,
    ) -> Option<Result<Value>> {
        let hook = self.wrapper_of(code, !first.is_null())?;
        if !hook.is_defined() {
            return Some(Err(self.error("No DB::sub routine defined")));
        }
        // SAFETY: as the caller promises.
        Some(self.describing(code, |vm| vm.unwrapped(|vm| unsafe { vm.invoke(&hook, first, context) })))
    }

    /// A native that `DB::sub` calls must see the pragmas and the line of the call that was written.
    pub(super) fn as_written<T>(&mut self, call: impl FnOnce(&mut Vm) -> T) -> T {
        let wrapper = self.frames().next().filter(|frame| self.is_wrapper(frame));
        match wrapper.and_then(Frame::parent).and_then(Frame::place).cloned() {
            Some(place) => self.with_frame(place, None, Context::Void, call),
            None => call(self),
        }
    }

    /// Makes the call that ends a `goto &sub`.
    #[cold]
    pub(super) fn debug_goto(&mut self, code: &Code, arguments: Vec<Value>, context: Context) -> Result<Value> {
        self.describing(code, |vm| {
            let is_reported =
                number_in(&vm.glob("\x10")) & GOTOS != 0 && Body::with(code, |it| matches!(it, Body::Perl(_)));
            if let Some(hook) = vm.find_glob("DB::goto").and_then(|glob| glob.code()).filter(|_| is_reported) {
                vm.unwrapped(|vm| vm.call(&hook, &[], Context::Scalar))?;
            }
            vm.unwrapped(|vm| vm.call(code, &arguments, context))
        })
    }
}
