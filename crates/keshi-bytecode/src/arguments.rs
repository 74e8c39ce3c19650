//! Whether a sub could tell its arguments from copies of them.

use crate::{Chunk, Field, Instruction, Operand};
use keshi_ops::Effects;

impl Chunk {
    /// Whether it neither changes its arguments nor keeps aliases to them, and has read them before it does anything
    /// that might change what they stand for.
    pub(crate) fn may_take_copies(&self) -> bool {
        use Instruction::*;
        let instructions = || self.code.iter().map(|op| op.instruction);
        let mut changed = instructions().position(|it| !self.changes_only_registers(it)).unwrap_or(self.code.len());
        // A loop leads from there back to its start.
        for index in (0..self.code.len()).rev() {
            if let Some(target) = self.code[index].instruction.target().filter(|_| index >= changed) {
                changed = changed.min(target.0 as usize);
            }
        }
        instructions().enumerate().all(|(index, instruction)| match instruction {
            Arguments { .. } | ArgumentAlias { .. } | ArgumentCell { .. } | PushArguments { alias: true } => false,
            CallShared { .. } | EvalString { .. } | Goto { .. } => false,
            Argument { .. }
            | ArgumentAt { .. }
            | ShiftArgument { .. }
            | PushArguments { .. }
            | UnpackArguments { .. } => index <= changed,
            _ => true,
        })
    }

    /// No register stands for anything outside the frame until an instruction that is not listed here has run.
    fn changes_only_registers(&self, instruction: Instruction) -> bool {
        use Instruction::*;
        let is_listed = match instruction {
            Step { target, .. } if target.is_constant() => {
                return matches!(self.constants[target.index() as usize], crate::Constant::Counter(..));
            }
            Native { function, .. } => matches!(function.effects, Effects::Pure | Effects::Reads | Effects::Leaves),
            Argument { .. } | ArgumentAt { .. } | ArgumentCount { .. } | ShiftArgument { .. } => true,
            PushArguments { .. } | UnpackArguments { .. } | CheckSignature { .. } => true,
            Copy { .. } | Clear { .. } | NewContainer { .. } | GlobalValue { .. } | Capture { .. } => true,
            Add { .. } | Subtract { .. } | Multiply { .. } | Divide { .. } | Modulo { .. } => true,
            Binary { .. } | Unary { .. } | Concat { .. } | Substring { .. } => true,
            Jump { .. } | JumpIf { .. } | JumpDefined { .. } | JumpCompare { .. } | JumpEqual { .. } => true,
            ArrayGet { .. } | HashGet { .. } | FieldGet { .. } | ArrayLength { .. } | HashSize { .. } => true,
            Mark { .. } | Push { .. } | PushArray { .. } | PushHash { .. } | MakeArray { .. } | MakeHash { .. } => true,
            Return { .. } | ReturnList { .. } => true,
            _ => instruction.follows_taint(),
        };
        let is_own = |operand: &Operand| operand.is_none() || operand.as_register().is_some();
        let mut writes_own = true;
        instruction.for_each_field(|field| match field {
            Field::Out(operand) | Field::Mut(operand) => writes_own &= is_own(&operand),
            Field::Targets(list) => writes_own &= self.operands[list.range()].iter().all(is_own),
            _ => {}
        });
        is_listed && writes_own
    }
}
