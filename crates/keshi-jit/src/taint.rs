//! Inline paths for the instructions that follow taint. In a statement that is clean so far, they change nothing.

use crate::analysis::{Cells, Type};
use crate::translate::{TRUSTED, Translator};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I16;
use cranelift_codegen::ir::{Block, InstBuilder};
use keshi_bytecode::{Noting, Operand};
use keshi_runtime::{flag, tag};
use keshi_vm::machine::layout;

impl Translator<'_> {
    pub fn forget_taint(&mut self) {
        let clean = self.builder.ins().iconst(I16, 0);
        self.builder.ins().store(TRUSTED, clean, self.vm, layout::TAINT as i32);
        self.is_untainted = true;
    }

    pub fn note_taint(&mut self, noting: Noting, operands: &[Operand]) {
        if self.analysis.speculation(&self.analysis.chunk.code[self.index + 1], &self.state).is_some()
            && self.analysis.notes_next(self.index)
        {
            // The guards of that instruction refuse a tainted operand, and go back to this one.
            if noting != Noting::Statement && !self.is_untainted {
                let fail = self.guard_exit();
                self.require_untainted(fail);
                self.is_untainted = true;
            }
            return;
        }
        let unknown: Vec<_> = operands.iter().copied().filter(|it| self.type_of(*it) == Type::Any).collect();
        let tests_statement = noting != Noting::Statement && !self.is_untainted;
        if tests_statement || !unknown.is_empty() {
            self.with_fallback(|this, slow| {
                if tests_statement {
                    this.require_untainted(slow);
                }
                for operand in unknown {
                    let (_, found) = this.locate(operand, Cells::LookInside, flag::MAGIC, slow);
                    this.require(IntCC::NotEqual, found, tag::RICH as i64, slow);
                }
            });
        }
    }

    /// A result whose type is known comes from an instruction that ran behind guards.
    pub fn spread_taint(&mut self, results: &[Operand]) {
        if !self.is_untainted && results.iter().any(|result| self.type_of(*result) == Type::Any) {
            self.with_fallback(Self::require_untainted);
        }
    }

    fn require_untainted(&mut self, fail: Block) {
        let flags = self.builder.ins().load(I16, TRUSTED, self.vm, layout::TAINT as i32);
        self.divert_if(flags, fail);
    }
}
