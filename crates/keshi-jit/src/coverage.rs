//! Which instructions the interpreter has run.
//!
//! The rest get no inline paths. They are about half of a typical sub, and Cranelift's time and memory follow the size
//! of what it is given.

use keshi_bytecode::{RegionKind, seen};
use keshi_vm::machine::Request;

/// For each instruction of the routine, whether the recorded jumps lead to it.
pub fn reached(request: &Request) -> Vec<bool> {
    let chunk = &request.routine.chunk;
    let mut is_reached = vec![request.is_untried; chunk.code.len()];
    let mut waiting = vec![request.range.start as usize];
    // An exception or a far jump leaves no record.
    waiting.extend(chunk.regions.iter().filter_map(|region| match region.kind {
        RegionKind::Catch { handler, .. } => Some(handler.0 as usize),
        _ => None,
    }));
    while let Some(index) = waiting.pop() {
        if is_reached.get_mut(index).is_none_or(|known| std::mem::replace(known, true)) {
            continue;
        }
        let op = &chunk.code[index];
        let has_gone = |way| !op.instruction.records_jumps() || op.note.get() & way != 0;
        let target = op.instruction.target().map(|target| target.0 as usize);
        waiting.extend(target.filter(|_| has_gone(seen::JUMP)));
        // A loop may have been left only from its own machine code, which records nothing.
        if op.instruction.falls_through() && has_gone(seen::NO_JUMP) || target.is_some_and(|head| head <= index) {
            waiting.push(index + 1);
        }
    }
    is_reached
}
