//! Inline paths for tests of truth and definedness, and for simple questions about strings.

use crate::slots::Held;
use crate::translate::{TRUSTED, Translator};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use keshi_bytecode::{Function, Operand};
use keshi_runtime::{Header, Str, tag};
use keshi_vm::BinaryOp;

/// Longer constants are compared by the handler.
const LONGEST_INLINE_TEXT: usize = 4;

impl Translator<'_> {
    /// An operand's tag and payload. A temporary that is a cell is left to the handler.
    fn look_at(&mut self, operand: Operand, slow: Block) -> (Value, Value) {
        let held = self.peek(operand, slow);
        self.words(held)
    }

    /// Uses up a temporary that is known to hold a count, unless that is the last one.
    fn let_go(&mut self, operand: Operand, payload: Value, slow: Block) {
        if operand.is_temporary() {
            let count = self.builder.ins().load(I32, TRUSTED, payload, 0);
            self.require(IntCC::NotEqual, count, 1, slow);
            self.add_to(payload, 0, -1);
            let slot = self.slot(operand);
            self.store_tag(slot, tag::UNDEF);
        }
    }

    fn text_length(&mut self, text: Value) -> Value {
        self.builder.ins().uload32(TRUSTED, text, Str::LENGTH_OFFSET as i32)
    }

    fn text_start(&mut self, text: Value) -> Value {
        let skipped = self.builder.ins().uload32(TRUSTED, text, Str::SKIPPED_OFFSET as i32);
        let start = self.builder.ins().iadd(text, skipped);
        self.builder.ins().iadd_imm_s(start, Str::BYTES_OFFSET as i64)
    }

    /// Ends the block by going to `yes` or `no` with the operand used up, or to `slow` with nothing changed.
    fn truth(&mut self, value: Operand, [yes, no, slow]: [Block; 3]) {
        let (keeps, value) = (value.keeps_reference(), value.cooked());
        if let Some(Held::Int(number)) = self.known(value) {
            return self.branch(number, yes, no);
        }
        let (found, payload) = self.look_at(value, slow);
        let [counted, reference, short] = [(); 3].map(|()| self.builder.create_block());
        self.require(IntCC::UnsignedGreaterThan, found, tag::FALSE as i64, no);
        self.require(IntCC::NotEqual, found, tag::TRUE as i64, yes);
        self.require_tag(found, tag::INT, counted);
        self.branch(payload, yes, no);

        self.builder.switch_to_block(counted);
        self.require_tag(found, tag::STR, reference);
        self.let_go(value, payload, slow);
        let length = self.text_length(payload);
        self.require(IntCC::NotEqual, length, 1, short);
        self.branch(length, yes, no);
        self.builder.switch_to_block(short);
        let start = self.text_start(payload);
        let first = self.builder.ins().uload8(I64, TRUSTED, start, 0);
        self.require(IntCC::NotEqual, first, b'0'.into(), no);
        self.pass_to(yes, &[], reference);

        // A reference is true, unless its class says otherwise.
        self.require(IntCC::UnsignedGreaterThanOrEqual, found, tag::SCALAR_REF as i64, slow);
        let class = self.load(payload, Header::CLASS_OFFSET);
        self.divert_if(class, slow);
        if !keeps {
            self.let_go(value, payload, slow);
        }
        self.builder.ins().jump(yes, &[]);
    }

    fn definedness(&mut self, value: Operand, [yes, no, slow]: [Block; 3]) {
        let (keeps, value) = (value.keeps_reference(), value.cooked());
        let (found, payload) = self.look_at(value, slow);
        self.require(IntCC::UnsignedGreaterThan, found, tag::HOLE as i64, no);
        if keeps {
            self.require(IntCC::UnsignedLessThan, found, tag::SCALAR_REF as i64, yes);
        }
        if value.is_temporary() {
            self.require(IntCC::UnsignedGreaterThanOrEqual, found, tag::STR as i64, yes);
            self.let_go(value, payload, slow);
        }
        self.builder.ins().jump(yes, &[]);
    }

    fn jump_on(&mut self, when: bool, test: impl FnOnce(&mut Self, [Block; 3])) {
        let ((yes, no), slow) = (self.outcomes(when), self.builder.create_block());
        test(self, [yes, no, slow]);
        self.builder.switch_to_block(slow);
        self.general();
    }

    pub fn jump_if(&mut self, when: bool, value: Operand) {
        self.jump_on(when, |this, blocks| this.truth(value, blocks));
    }

    pub fn jump_defined(&mut self, when: bool, value: Operand) {
        self.jump_on(when, |this, blocks| this.definedness(value, blocks));
    }

    /// `eq` or `ne`, with a constant of ASCII, whose bytes are the same in either encoding.
    pub fn jump_equal(&mut self, op: BinaryOp, when: bool, left: Operand, right: Operand) {
        let Some(keshi_runtime::Value::Str(constant)) = self.analysis.constant(right) else { return self.general() };
        if !constant.bytes().is_ascii() {
            return self.general();
        }
        self.jump_on(when == (op == BinaryOp::StringEqual), |this, [yes, no, slow]| {
            let (found, text) = this.look_at(left, slow);
            this.require_tag(found, tag::STR, slow);
            let length = this.text_length(text);
            let is_long = constant.len() > LONGEST_INLINE_TEXT;
            if is_long {
                this.require(IntCC::NotEqual, length, constant.len() as i64, slow);
            }
            this.let_go(left, text, slow);
            if !is_long {
                this.require(IntCC::Equal, length, constant.len() as i64, no);
                let start = this.text_start(text);
                for (offset, byte) in (0..).zip(constant.bytes()) {
                    let found = this.builder.ins().uload8(I64, TRUSTED, start, offset);
                    this.require(IntCC::Equal, found, (*byte).into(), no);
                }
            }
            this.builder.ins().jump(if is_long { no } else { yes }, &[]);
        });
    }

    /// `!` and `defined`, as values.
    pub fn boolean(&mut self, function: Function, dst: Operand, src: Operand) {
        self.with_fallback(|this, slow| {
            let [yes, no, join] = [(); 3].map(|()| this.builder.create_block());
            let result = this.builder.append_block_param(join, I64);
            match function {
                Function::Not => this.truth(src, [no, yes, slow]),
                _ => this.definedness(src, [yes, no, slow]),
            }
            this.builder.switch_to_block(yes);
            for (answer, next) in [(tag::TRUE, no), (tag::FALSE, join)] {
                let answer = this.integer(answer as i64);
                this.pass_to(join, &[answer], next);
            }
            this.write(dst, Held::Words(result, result));
        });
    }

    /// `length` and `ord`, of a string of bytes.
    pub fn measure(&mut self, function: Function, dst: Operand, src: Operand) {
        self.with_fallback(|this, slow| {
            let (found, text) = this.look_at(src, slow);
            this.require_tag(found, tag::STR, slow);
            let flags = this.builder.ins().uload32(TRUSTED, text, Str::FLAG_OFFSET as i32);
            let is_utf8 = this.builder.ins().band_imm_u(flags, 1);
            this.divert_if(is_utf8, slow);
            let mut result = this.text_length(text);
            if function == Function::Ord {
                this.divert_unless(result, slow);
                let start = this.text_start(text);
                result = this.builder.ins().uload8(I64, TRUSTED, start, 0);
            }
            this.let_go(src, text, slow);
            this.write(dst, Held::Int(result));
        });
    }
}
