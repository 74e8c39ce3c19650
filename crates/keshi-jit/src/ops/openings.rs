//! The first few instructions of a sub, compiled into its caller: a base case, a guard clause or a look in a cache.
//!
//! Invariant: an opening changes nothing but its own registers. So a path that goes further can *retreat*, and make the
//! call from the start.

use crate::emit::Edge;
use crate::prelude::*;
use crate::survey;
use keshi_bytecode::{Access, Field};

/// One bit for each of these says whether it is a part.
const LONGEST: usize = 16;
/// The percentage of calls that must end in it, to pay for the others doing it twice.
const LEAST_SHARE: u32 = 25;

pub struct Opening {
    parts: u32,
    pub retreats: Vec<Edge>,
}

impl Opening {
    pub fn of(routine: &Routine) -> Option<Opening> {
        let (chunk, profile) = (&routine.chunk, routine.profile()?);
        // How many of the calls that get to each instruction may return without leaving the opening.
        let (mut returns, mut parts) = ([0; LONGEST], 0);
        for (index, op) in chunk.code.iter().enumerate().take(LONGEST).rev() {
            let (instruction, site) = (&op.instruction, &profile.sites[index]);
            let from = |next: usize| returns.get(next).filter(|_| next > index).copied().unwrap_or(0);
            let onward = match instruction {
                _ if site.is_unruly() || site.has(Site::UNUSUAL) => 0,
                _ if let Some(is_simple) = survey::is_simple_return(chunk, index) => u32::MAX * u32::from(is_simple),
                _ if !is_harmless(routine, instruction) => 0,
                _ => {
                    instruction.target().map_or(0, |target| from(target.0 as usize))
                        + if instruction.falls_through() { from(index + 1) } else { 0 }
                }
            };
            returns[index] = onward.min(site.visits());
            parts |= u32::from(returns[index] > 0) << index;
        }
        (parts & 1 != 0 && 100 * returns[0] >= LEAST_SHARE * profile.sites[0].visits())
            .then_some(Opening { parts, retreats: Vec::new() })
    }

    pub fn has(&self, index: usize) -> bool {
        index < LONGEST && self.parts & 1 << index != 0
    }
}

/// Whether its machine code could run twice without anything being able to tell.
fn is_harmless(routine: &Routine, instruction: &Instruction) -> bool {
    use Instruction::*;
    let mut is_harmless = matches!(
        instruction,
        ShiftArgument { .. }
            | UnpackArguments { .. }
            | Argument { .. }
            | ArgumentCount { .. }
            | CheckSignature { .. }
            | Jump { .. }
            | JumpIf { .. }
            | JumpDefined { .. }
            | JumpCompare { .. }
            | JumpEqual { .. }
            | Copy { .. }
            | Clear { .. }
            | GlobalValue { .. }
            | Add { .. }
            | Subtract { .. }
            | Multiply { .. }
            | Modulo { .. }
            | ArrayGet { .. }
            | HashGet { .. }
            | FieldGet { .. }
            | ArrayLength { .. }
            | Element { access: Access::Exists, .. }
            | Unary { function: Function::Not | Function::Defined | Function::Length | Function::Ref, .. }
    );
    instruction.for_each_field(|field| {
        if matches!(field, Field::Out(_) | Field::Targets(_) | Field::Mut(_)) {
            is_harmless &=
                routine.chunk.operands_of(&field).iter().all(|it| it.is_none() || it.as_register().is_some());
        }
    });
    is_harmless
}

impl Translator<'_> {
    /// Ends the present path, in an opening, with a jump to the call that it stood for.
    pub fn retreat(&mut self) {
        self.next = None;
        if self.is_linked() {
            return self.fail();
        }
        let (base, label) = (self.level.base, self.asm.label());
        self.pool.locked = 0;
        self.clear(base..self.level.spare());
        self.forget_level(self.callers.len(), base);
        self.asm.jump(label);
        let edge = Edge::new(label, &self.state);
        self.level.opening.iter_mut().zip([edge]).for_each(|(opening, edge)| opening.retreats.push(edge));
    }
}
