//! The instructions that follow taint. In a statement that is clean so far, they change nothing.

use crate::prelude::*;

impl Translator<'_> {
    pub fn forget_taint(&mut self) -> Option<()> {
        if !std::mem::replace(&mut self.state.is_untainted, true) {
            self.asm.store_number(W16, VM.at(layout::TAINT), 0);
        }
        Some(())
    }

    pub fn note_taint(&mut self, operands: &[Operand]) -> Option<()> {
        let clean = Types::PLAIN - Types::of(tag::RICH);
        for &operand in operands {
            let expected = self.expected_within(operand, clean, clean)?;
            self.read(operand, self.movable(expected) & clean);
            self.pool.locked = 0;
        }
        if !self.state.is_untainted {
            self.asm.compare_number(W16, VM.at(layout::TAINT), 0);
            self.fail_if(NotEqual);
            self.state.is_untainted = true;
        }
        Some(())
    }
}
