//! Matches that one character rules out, and what the last match has captured.

use crate::prelude::*;
use keshi_regex::Screened;

impl Translator<'_> {
    /// The handler does any search.
    pub fn screen(&mut self, pattern: u32, subject: Operand, outlet: Outlet) -> Option<()> {
        let (screened, screens) = self.level.routine.screen(pattern);
        self.expected_within(subject, Types::STR, Types::STR).filter(|_| self.site().has(Site::SCREENED))?;
        self.allow_fallback()?;
        let (kind, at) = (screened.get(), self.gpr());
        let known = self.fixed(screened.as_ptr().expose_provenance(), RAX);
        self.asm.compare_number(W8, known, kind as i32);
        self.fail_if(NotEqual);
        let text = if kind == Screened::Position {
            let (slot, _) = self.likely_slot(subject);
            let cell = self.narrow(slot, Types::CELL);
            let cell = self.payload(cell);
            self.require_plain(cell, flag::MAGIC);
            self.test_flags(cell, flag::POSITION);
            self.fail_if(Equal);
            self.asm.load(at, cell.at(Header::EXTRA_OFFSET));
            self.asm.load(at, at.at(Scalar::POSITION_OFFSET));
            self.narrow(Val::slot(cell.at(Scalar::VALUE_OFFSET), Types::PLAIN), Types::STR)
        } else {
            self.asm.set(at, 0);
            self.read(subject, Types::STR)
        };
        let text = self.payload(text);
        self.asm.load32(RAX, text.at(Str::LENGTH_OFFSET));
        if kind == Screened::Alone {
            self.asm.compare_number(W32, RAX, 1);
            self.fail_if(NotEqual);
        } else {
            self.asm.compare(at, RAX);
            self.fail_if(AboveOrEqual);
        }
        self.asm.compute(Arithmetic::Add, at, text);
        self.asm.load32(RAX, text.at(Str::SKIPPED_OFFSET));
        self.asm.load_part(W8, at, at.indexed(RAX, 1).at(Str::BYTES_OFFSET).into());
        self.asm.test_bits(at, 0x80);
        self.fail_if(NotEqual);
        // The word for this encoding, and this half of ASCII.
        self.asm.load32(RAX, text.at(Str::FLAG_OFFSET));
        self.asm.compute_number(W32, Arithmetic::And, RAX.into(), 1);
        self.asm.load(RCX, at);
        self.asm.shift(Shift::Right, RCX, 6);
        self.asm.address(RCX, RCX.indexed(RAX, 2));
        self.asm.set(RAX, screens.as_ptr().expose_provenance() as u64);
        self.asm.load(RAX, RAX.indexed(RCX, 8));
        self.asm.test_bit(RAX, at);
        self.fail_if(AboveOrEqual);
        self.settle_on(outlet, &[subject], false);
        Some(())
    }

    pub fn capture(&mut self, dst: Operand, group: u32) -> Option<()> {
        let target = self.target(dst)?;
        self.call_for(target, function!(plain::capture), &[VM.into(), Argument::Number(group.into())]);
        let result = self.returned_words(Types::STR | Types::UNDEF);
        self.put(target, result);
        Some(())
    }
}
