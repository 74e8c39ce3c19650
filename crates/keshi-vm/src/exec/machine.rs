//! The interpreter's side of the JIT: what is hot, what machine code may call, and how control passes between them.
//!
//! Machine code works on the same frame as the interpreter and keeps every register up to date in it, so either can
//! take over from the other at any instruction.

use crate::base::parts::{self, Part};
use crate::base::{Body, Context, Frame, JitMode, Mark, Result, Routine, Slot, Unwind, Vm, Window};
use crate::exec::ops::{self, Flow, IntoFlow};
use keshi_bytecode::{Instruction, Label, Op, Operand, for_each_instruction, seen};
use keshi_runtime::Value;
use std::cell::{Cell, RefCell};
use std::mem::offset_of;
use std::ops::Range;
use std::task::Poll;

pub use crate::object::MethodCache;

/// How much of a routine gets machine code.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Whole,
    Loop,
}

/// Heat is counted in steps of this many calls or passes.
const STEP: u32 = 500;
/// The heat of code that has been given to the compiler.
const STARTED: u32 = u32::MAX;
/// Code whose guards have failed this often is thrown away, to be compiled again from newer feedback.
const MOST_FAILURES: u32 = 40;
/// After this many attempts, code is compiled without speculation.
const MOST_ATTEMPTS: u32 = 5;

/// A call of a sub that is already running this often may warn.
pub const WARNED_DEPTH: u32 = 99;

/// What a helper or machine code returns. Any other even number is a `Box<Unwind>`.
pub mod status {
    pub const NEXT: usize = 0;
    pub const JUMP: usize = 1;
    pub const RETURN: usize = 2;

    /// From machine code only: the interpreter is to go on at this instruction.
    pub fn resume(index: u32) -> usize {
        (index as usize) << 2 | 1
    }

    /// The same, because something that the machine code assumed does not hold.
    pub fn guard_failed(index: u32) -> usize {
        resume(index) | 1 << 1
    }
}

pub type Entry = unsafe extern "C" fn(*mut Vm, *mut Frame) -> usize;
pub type Helper = unsafe extern "C" fn(*mut Vm, *mut Frame, *const Op) -> usize;

/// Offsets of the fields that machine code reads and writes.
pub mod layout {
    use super::*;
    pub const REGISTERS: usize = offset_of!(Frame, tables);
    pub const CAPTURES: usize = REGISTERS + 2 * size_of::<usize>();
    pub const NEXT_ARGUMENT: usize = offset_of!(Frame, next_argument);
    pub const ARGUMENTS_END: usize = offset_of!(Frame, arguments_end);
    pub const RESULT: usize = offset_of!(Frame, result);
    pub const CONSTANTS: usize = REGISTERS + size_of::<usize>();
    pub const PC: usize = offset_of!(Frame, pc);
    pub const ROUTINE: usize = offset_of!(Frame, routine);
    pub const CODE: usize = offset_of!(Frame, code);
    pub const PARENT: usize = offset_of!(Frame, parent);
    pub const FIRST_ARGUMENT: usize = offset_of!(Frame, first_argument);
    pub const REAL_ARGUMENTS: usize = offset_of!(Frame, real_arguments);
    pub const LABEL: usize = offset_of!(Frame, label);
    pub const CONTEXT: usize = offset_of!(Frame, context);
    pub const FRAME_SIZE: usize = size_of::<Frame>();
    pub const LIST_TOP: usize = offset_of!(Vm, stack.top);
    pub const LIST_END: usize = offset_of!(Vm, stack.end);
    pub const REGISTERS_TOP: usize = offset_of!(Vm, registers.top);
    pub const REGISTERS_END: usize = offset_of!(Vm, registers.end);
    pub const NATIVE_LIMIT: usize = offset_of!(Vm, native_limit);
    pub const FRAME: usize = offset_of!(Vm, frame);
    pub const LAST_MATCH: usize = offset_of!(Vm, last_match);
    /// Two bytes, which are zero while neither the instruction nor its statement is tainted.
    pub const TAINT: usize = offset_of!(Vm, taint);
    pub const DIRECT_ENTRY: usize = offset_of!(Routine, tiers.direct.entry);
    pub const REGISTER_BYTES: usize = offset_of!(Routine, tiers.direct.register_bytes);
    pub const FIRST_CONSTANT: usize = offset_of!(Routine, tiers.direct.first_constant);
    pub const FIRST_OP: usize = offset_of!(Routine, tiers.direct.first_op);
}

pub struct Request<'a> {
    pub routine: &'a Routine,
    /// Entered at its start. A jump out of it goes back to the interpreter.
    pub range: Range<u32>,
    /// For a loop that is running, the tag that each register has now.
    pub tags: Option<Vec<u64>>,
    /// How often this code has been compiled before.
    pub attempt: u32,
    pub speculates: bool,
    /// A byte that is set while destructors or signal handlers wait.
    pub attention: *const bool,
    /// See [`keshi_runtime::World::generation`].
    pub generation: *const u64,
    /// The profiler wants a poll in each statement, to know which line is running.
    pub is_sampled: bool,
    /// The job must be done by the time that it is returned.
    pub is_urgent: bool,
    /// The code may never have been interpreted, so a lack of feedback says nothing.
    pub is_untried: bool,
}

pub trait Compiler {
    /// `None` if the code is not worth compiling.
    fn compile(&mut self, request: &Request) -> Option<Box<dyn Job>>;

    /// Leaves the process with no thread of the compiler's, until the next job.
    fn stop_threads(&mut self);
}

/// Code that is being compiled, perhaps on another thread. Afterwards this keeps it in memory.
///
/// # Safety
/// The entry point does just what the interpreter would for the request, and is good for as long as the job lasts.
pub unsafe trait Job {
    /// The entry point, if compiling succeeded. It is not asked again once it is ready.
    fn poll(&mut self) -> Poll<Option<Entry>>;
}

/// A sub or a loop that may be compiled.
#[derive(Default)]
pub(crate) struct Target {
    pub(crate) entry: Cell<Option<Entry>>,
    job: Cell<Option<Box<dyn Job>>>,
    steps: Cell<u32>,
    failures: Cell<u32>,
    attempts: Cell<u32>,
}

/// What machine code needs to call a routine itself.
#[derive(Default)]
pub(crate) struct Direct {
    /// Set while the whole routine is compiled, if it never adds to the undo log.
    entry: Cell<Option<Entry>>,
    register_bytes: Cell<usize>,
    first_constant: Cell<usize>,
    first_op: Cell<usize>,
}

#[derive(Default)]
pub(crate) struct Tiers {
    direct: Direct,
    pub(crate) whole: Target,
    pub(crate) calls: Cell<u32>,
    /// By the instruction that jumps back.
    loops: RefCell<keshi_runtime::HashMap<usize, std::rc::Rc<Target>>>,
    /// Code that was thrown away may still be running further up the stack, so all of it lasts as long as the routine.
    memory: RefCell<Vec<Box<dyn Job>>>,
}

impl Tiers {
    pub(super) fn has_machine_code(&self) -> bool {
        !self.memory.borrow().is_empty()
    }

    #[inline(always)]
    pub(super) fn direct_entry(&self) -> Option<Entry> {
        self.direct.entry.get()
    }
}

impl Part for parts::Tiers {
    type State = Tiers;
}

#[inline(always)]
fn encode(result: Result<Flow>) -> usize {
    match result {
        Ok(Flow::Next) => status::NEXT,
        Ok(Flow::Jump(_) | Flow::Repeat(_)) => status::JUMP,
        Ok(Flow::Return) => status::RETURN,
        Err(unwind) => Box::into_raw(unwind) as usize,
    }
}

/// # Safety
/// The arguments are those that the machine code was entered with, and one of its routine's instructions.
#[inline(always)]
unsafe fn arrive<'a>(vm: *mut Vm, frame: *mut Frame, op: *const Op) -> (&'a mut Vm, Window, &'a Op) {
    // SAFETY: as the caller promises.
    unsafe {
        (*frame).pc = op;
        (&mut *vm, Window::new(frame), &*op)
    }
}

macro_rules! helpers {
    ($($(#[$doc:meta])* $name:ident $handler:ident { $($field:ident: $kind:ident),* } $($spread:ident)?;)*) => {
        /// The function that runs an instruction of this kind, with the interpreter's own handler.
        pub fn helper(instruction: &Instruction) -> Helper {
            match instruction {
                $(Instruction::$name { .. } => {
                    unsafe extern "C" fn run(vm: *mut Vm, frame: *mut Frame, site: *const Op) -> usize {
                        // SAFETY: machine code calls this only with an instruction that it was chosen for.
                        let (vm, at, site) = unsafe { arrive(vm, frame, site) };
                        let Instruction::$name { $($field),* } = site.instruction else {
                            // SAFETY: as above.
                            unsafe { std::hint::unreachable_unchecked() }
                        };
                        encode(ops::$handler(vm, at, site, $($field),*).map(IntoFlow::into_flow))
                    }
                    run
                })*
            }
        }
    };
}
for_each_instruction!(helpers);

/// Stores a value, given as its two words, in a slot that holds something counted.
///
/// # Safety
/// As for a [`Helper`]; `dst` is an operand of the routine, and the words are a value that the caller gives up.
pub unsafe extern "C" fn assign(
    vm: *mut Vm,
    frame: *mut Frame,
    op: *const Op,
    dst: Operand,
    tag: u64,
    payload: u64,
) -> usize {
    // SAFETY: as the caller promises.
    let ((vm, at, _), value) =
        unsafe { (arrive(vm, frame, op), std::mem::transmute::<[u64; 2], Value>([tag, payload])) };
    encode(at.set(vm, dst, value).map(|()| Flow::Next))
}

/// Whether the glob's sub, if it has one by now, is written in Perl.
pub fn is_perl_sub(glob: &keshi_runtime::Glob) -> bool {
    glob.code().is_none_or(|code| Body::with(&code, |body| matches!(body, Body::Perl(_))))
}

/// What a call of the code in this context runs, if that is known by now.
pub fn routine_of(code: &keshi_runtime::Code, context: Context) -> Option<std::rc::Rc<Routine>> {
    let Body::Perl(function) = &*Body::of(code)? else { return None };
    function.routines[context as usize].get().cloned()
}

/// The method that a call has found before for this kind of invocant, or null. The call's cache keeps it alive.
///
/// # Safety
/// As for a [`Helper`] of `CallMethod`; `invocant` is one of the frame's slots.
pub unsafe extern "C" fn cached_method(
    vm: *mut Vm,
    frame: *mut Frame,
    op: *const Op,
    invocant: *mut Value,
) -> *const keshi_runtime::Code {
    // SAFETY: the caller's.
    let (vm, at, op, invocant) = unsafe { (&*vm, Window::new(frame), &*op, Slot::new(invocant)) };
    at.routine().methods[op.note.get() as usize].find(vm, invocant.peek())
}

/// Calls a built-in whose arguments machine code has pushed.
///
/// # Safety
/// As for a [`Helper`] of `Native`. `start` is where the arguments begin.
pub unsafe extern "C" fn call_native(vm: *mut Vm, frame: *mut Frame, op: *const Op, start: *mut Value) -> usize {
    // SAFETY: the caller's.
    let ((vm, at, op), start) = unsafe { (arrive(vm, frame, op), Mark::new(start)) };
    encode(ops::apply_native(vm, at, op, start).map(|()| Flow::Next))
}

/// Ends a call that machine code began itself, from the status that the callee's machine code returned.
///
/// # Safety
/// As for a [`Helper`] of the call. `callee` is the innermost frame, set up as `run_routine` does, and the caller gives
/// up one count of its code.
pub unsafe extern "C" fn finish_call(
    vm: *mut Vm,
    frame: *mut Frame,
    op: *const Op,
    callee: *mut Frame,
    ending: usize,
    last_match: u32,
) -> usize {
    // SAFETY: the caller's.
    unsafe {
        let (vm, at, op) = arrive(vm, frame, op);
        let code =
            std::mem::transmute::<*const keshi_runtime::Code, keshi_runtime::Ptr<keshi_runtime::Code>>((*callee).code);
        let outcome = vm.leave_compiled_routine(callee, ending, last_match);
        let outcome = ops::end_direct_call(vm, at, op, &*callee, outcome);
        drop(code);
        encode(outcome.and_then(|()| vm.poll()).map(|()| Flow::Next))
    }
}

/// Empties a slot, and runs whatever destructors and signal handlers are due.
///
/// # Safety
/// As for a [`Helper`]; `slot` is null or one of the frame's.
pub unsafe extern "C" fn release(vm: *mut Vm, frame: *mut Frame, op: *const Op, slot: *mut Value) -> usize {
    // SAFETY: as the caller promises.
    let ((vm, ..), slot) = unsafe { (arrive(vm, frame, op), slot.as_mut()) };
    if let Some(slot) = slot {
        slot.overwrite(Value::Undef);
    }
    encode(vm.poll().map(|()| Flow::Next))
}

impl Vm {
    /// Turns the JIT on, as far as [`crate::base::Options::jit_mode`] asks for it.
    pub fn set_compiler(&mut self, compiler: Box<dyn Compiler>) {
        self.execution.machine_compiler = Some(compiler);
        self.execution.heat_step = match self.options.jit_mode {
            JitMode::Off => u32::MAX,
            JitMode::On => STEP,
            JitMode::Always => 0,
        };
    }

    #[inline(always)]
    pub(crate) fn run_machine_code(&mut self, at: Window, target: &Target, entry: Entry) -> Result<Flow> {
        // SAFETY: the code was compiled for this frame's routine, and the routine keeps it in memory.
        match unsafe { entry(self, at.frame()) } {
            status::RETURN => Ok(Flow::Return),
            other => self.leave_machine_code(at, target, other),
        }
    }

    /// Ends a frame that was entered at its routine's direct entry.
    ///
    /// # Safety
    /// It is the innermost, and that entry has just returned `ending`.
    #[inline(always)]
    pub(super) unsafe fn leave_compiled_routine(
        &mut self,
        frame: *mut Frame,
        ending: usize,
        last_match: u32,
    ) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe {
            let (at, mut outcome) = (Window::new(frame), Ok(()));
            if ending != status::RETURN {
                let flow = self.leave_machine_code(at, &at.routine().tiers.whole, ending);
                outcome = self.carry_on(at, flow).map(drop);
            }
            self.leave_routine(frame, self.undo.len(), last_match, outcome)
        }
    }

    #[inline(never)]
    fn leave_machine_code(&mut self, at: Window, target: &Target, status: usize) -> Result<Flow> {
        if status & 1 == 0 {
            // SAFETY: `encode` made this from a box.
            return Err(unsafe { Box::from_raw(status as *mut Unwind) });
        }
        if status & 2 != 0 {
            self.note_failure(at.routine(), target, status >> 2);
        }
        Ok(Flow::Jump(Label((status >> 2) as u32)))
    }

    #[cold]
    fn note_failure(&mut self, routine: &Routine, target: &Target, index: usize) {
        let Some(op) = routine.chunk.code[index..].iter().find(|op| !op.instruction.follows_taint()) else { return };
        self.trace(format_args!("guard failed at {} in {}", op.instruction.name(), describe(routine, index)));
        // A guard that fails although the feedback has had time to settle guards the wrong thing.
        if target.attempts.get() > 2 && op.instruction.records_types() {
            op.note.set(op.note.get() | seen::OTHER);
        }
        target.failures.set(target.failures.get() + 1);
        if target.failures.get() >= MOST_FAILURES || (self.execution.heat_step == 0 && target.failures.get() > 1) {
            target.entry.set(None);
            if std::ptr::eq(target, &routine.tiers.whole) {
                routine.tiers.direct.entry.set(None);
            }
            target.failures.set(0);
            target.steps.set(0);
        }
    }

    /// Counts a step of heat, and gives the target its machine code once that is ready.
    fn warm(&mut self, at: Window, target: &Target, range: Range<u32>, extent: Extent) {
        let Some(mut job) = target.job.take().or_else(|| self.start_job(at, target, range.clone(), extent)) else {
            return;
        };
        match job.poll() {
            Poll::Pending => target.job.set(Some(job)),
            Poll::Ready(None) => {}
            Poll::Ready(entry) => {
                let (what, place) = (
                    if extent == Extent::Loop { "a loop in " } else { "" },
                    describe(at.routine(), range.start as usize),
                );
                self.trace(format_args!("JIT compiled {what}{place} ({} instructions)", range.len()));
                at.routine().tiers.memory.borrow_mut().push(job);
                target.entry.set(entry);
            }
        }
    }

    /// Starts to compile the target, if it has just become hot enough.
    fn start_job(&mut self, at: Window, target: &Target, range: Range<u32>, extent: Extent) -> Option<Box<dyn Job>> {
        let routine = at.routine();
        target.steps.set(target.steps.get().saturating_add(1));
        let code = &routine.chunk.code[range.start as usize..range.end as usize];
        let is_hot = |steps| self.execution.heat_step == 0 || steps as usize >= steps_needed(code);
        // Machine code takes it that reading a register leaves it as it is.
        if target.steps.get() == STARTED || !is_hot(target.steps.get()) {
            return None;
        }
        target.steps.set(STARTED);
        let tags = (0..routine.chunk.register_count).map(|index| at.raw(Operand::register(index)).tag());
        let attempt = target.attempts.replace(target.attempts.get() + 1);
        let request = Request {
            routine,
            range,
            tags: (extent == Extent::Loop).then(|| tags.collect()),
            attempt,
            speculates: attempt < MOST_ATTEMPTS,
            attention: self.world.attention.as_ptr(),
            generation: self.world.generation.as_ptr(),
            is_sampled: self.execution.samples.is_some(),
            is_urgent: self.execution.heat_step == 0 || self.options.is_tracing,
            is_untried: self.execution.heat_step == 0,
        };
        self.execution.machine_compiler.as_mut()?.compile(&request)
    }

    /// For what is safe only in a process with one thread.
    pub fn stop_threads(&mut self) {
        self.execution.machine_compiler.iter_mut().for_each(|compiler| compiler.stop_threads());
    }

    #[cold]
    pub(crate) fn warm_routine(&mut self, at: Window) {
        let routine = at.routine();
        routine.tiers.calls.set(0);
        self.warm(at, &routine.tiers.whole, 0..routine.chunk.code.len() as u32, Extent::Whole);
        let (direct, chunk) = (&routine.tiers.direct, &routine.chunk);
        if routine.tiers.whole.entry.get().is_some() && !may_localise(routine) {
            direct.entry.set(routine.tiers.whole.entry.get());
            direct.register_bytes.set(chunk.register_count as usize * size_of::<Value>());
            direct.first_constant.set(routine.constants.as_ptr() as usize);
            direct.first_op.set(chunk.code.as_ptr() as usize);
        }
    }

    /// Called when a loop has made another step's worth of passes, and is about to go on at `head`.
    pub(crate) fn enter_loop(&mut self, at: Window, head: Label) -> Result<Flow> {
        let (routine, index) = (at.routine(), at.frame().index());
        let target = routine.tiers.loops.borrow_mut().entry(index).or_default().clone();
        // A `foreach` steps forward to each of its variables but the last, and so does a `redo` in a condition.
        if target.entry.get().is_none() && head.0 as usize <= index {
            self.warm(at, &target, head.0..index as u32 + 1, Extent::Loop);
        }
        let Some(entry) = target.entry.get() else {
            routine.chunk.code[index].note.set(0);
            return Ok(Flow::Jump(head));
        };
        self.run_machine_code(at, &target, entry)
    }
}

/// Compiling an instruction takes as long as interpreting it some thousands of times, and about 15 KB while it lasts.
/// Only part of a long sub runs in any one call, and little but its arithmetic gets much faster. So that must be far
/// hotter.
fn steps_needed(code: &[Op]) -> usize {
    let is_arithmetic = |op: &&Op| {
        op.instruction.records_types()
            && op.note.get() & seen::OTHER == 0
            && !matches!(op.instruction, Instruction::Unary { .. })
    };
    let length = code.iter().filter(|op| !op.instruction.follows_taint()).count();
    let arithmetic = code.iter().filter(is_arithmetic).count();
    let dilution = (length / (1 + arithmetic)).saturating_sub(3);
    2 + (1 + dilution) * length / 4
}

fn may_localise(routine: &Routine) -> bool {
    use keshi_bytecode::Access::{DeleteLocal, Local};
    routine.chunk.builtins().any(|function| function.effects == keshi_ops::Effects::Scope)
        || routine.chunk.code.iter().any(|op| {
            use Instruction::*;
            matches!(op.instruction, LocalGlobal { .. } | SaveScalar { .. } | StartWalk { .. })
                || matches!(
                    op.instruction,
                    Element { access: Local | DeleteLocal, .. } | Slice { access: Local | DeleteLocal, .. }
                )
        })
}

fn describe(routine: &Routine, index: usize) -> String {
    let (sub, place) = (&routine.sub, routine.chunk.place(index));
    let name = match (sub.kind, &sub.name) {
        (keshi_syntax::tree::SubKind::Unit, _) => "the top level".into(),
        (_, name) => format!("{}::{}", sub.package, name.as_deref().unwrap_or("__ANON__")),
    };
    format!("{name} at {} line {}", String::from_utf8_lossy(&place.site.file), place.line)
}
