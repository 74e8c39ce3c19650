//! What machine code calls once its frames are complete and its registers up to date. Any of these may run Perl code.

use super::{Entry, Words, exits::held_code};
use crate::base::{Mark, Result, Vm, Window};
use crate::exec::ops::{self, Flow, IntoFlow};
use keshi_bytecode::{Instruction, Op, for_each_instruction};
use keshi_runtime::Value;

/// What a handler returns. Any other number is a `Box<Unwind>`.
pub mod status {
    pub const NEXT: usize = 0;
    pub const JUMP: usize = 1;
    pub const RETURN: usize = 2;
}

/// Runs an instruction of the innermost frame.
pub type Handler = unsafe extern "C" fn(&mut Vm, &Op) -> usize;

/// Makes a call in the interpreter.
pub const INTERPRET: Entry = crate::exec::call::interpret_call;

#[inline(always)]
fn encode(result: Result<Flow>) -> usize {
    match result {
        Ok(Flow::Next) => status::NEXT,
        Ok(Flow::Jump(_) | Flow::Repeat(_) | Flow::Observe(_)) => status::JUMP,
        Ok(Flow::Return) => status::RETURN,
        Err(unwind) => Box::into_raw(unwind).expose_provenance(),
    }
}

macro_rules! handlers {
    ($($(#[$doc:meta])* $name:ident $handler:ident { $($field:ident: $kind:ident),* } $($spread:ident)?;)*) => {
        /// The interpreter's own handler for an instruction of this kind.
        #[inline]
        pub fn of(instruction: &Instruction) -> Handler {
            match instruction {
                $(Instruction::$name { .. } => {
                    unsafe extern "C" fn $handler(vm: &mut Vm, site: &Op) -> usize {
                        // SAFETY: this is called only with an instruction of the innermost frame that it was chosen for.
                        let at = unsafe { Window::new(vm.frame) };
                        let Instruction::$name { $($field),* } = site.instruction else {
                            // SAFETY: as above.
                            unsafe { std::hint::unreachable_unchecked() }
                        };
                        at.frame().pc = site;
                        encode(ops::$handler(vm, at, site, $($field),*).map(IntoFlow::into_flow))
                    }
                    $handler
                })*
            }
        }
    };
}
for_each_instruction!(handlers);

/// Runs the instruction at which the innermost frame is.
pub(crate) fn run_current(vm: &mut Vm, at: Window) -> Result<Flow> {
    let op = &at.routine().chunk.code[at.frame().index()];
    // SAFETY: a window is on the innermost frame, and the instruction is one of its own.
    match unsafe { of(&op.instruction)(vm, op) } {
        status::NEXT => Ok(Flow::Next),
        status::JUMP => Ok(op.instruction.target().map_or(Flow::Next, Flow::Jump)),
        status::RETURN => Ok(Flow::Return),
        // SAFETY: any other status is a box.
        thrown => Err(unsafe { super::thrown(thrown) }),
    }
}

/// Makes the running call, whose callee machine code could not find.
///
/// # Safety
/// The innermost frame is at a call, and has pushed all its arguments from `first` on.
pub unsafe extern "C" fn make_call(vm: &mut Vm, first: *mut Value) -> usize {
    // SAFETY: as the caller promises.
    let (at, start) = unsafe { (Window::new(vm.frame), Mark::new(first)) };
    encode(ops::call_pushed(vm, at, start).map(IntoFlow::into_flow))
}

/// Ends the running call, given what its callee's entry has returned.
///
/// # Safety
/// The innermost frame is at a call, whose arguments lie from `first` to `end`.
pub unsafe extern "C" fn end_call(vm: &mut Vm, first: *mut Value, end: *mut Value, result: Words) -> usize {
    // SAFETY: as the caller promises.
    unsafe {
        let at = Window::new(vm.frame);
        encode(ops::end_call(vm, at, (first, end), result.outcome()).map(IntoFlow::into_flow))
    }
}

/// Ends a frame that has something to undo, or the last count of its code, at one of its instructions.
///
/// # Safety
/// The innermost frame is that of a routine's machine code. Its registers are empty, and it gives up the result.
pub unsafe extern "C" fn leave_frame(vm: &mut Vm, index: usize, result: Words) -> Words {
    // SAFETY: as the caller promises.
    unsafe {
        let (frame, _code) = (vm.frame, held_code(vm.frame));
        let at = Window::new(frame);
        at.frame().pc = &at.routine().chunk.code[index];
        let outcome = result.outcome().map(|value| at.result().init(value));
        Words::ending(vm.leave_routine(frame, outcome))
    }
}
