//! Building strings, and simple questions about them.

use super::integers::Integer;
use crate::prelude::*;
use keshi_syntax::pragmas::hint;

/// Longer lists are left to the handlers, which loop.
pub const MOST_ITEMS: usize = 16;

impl Translator<'_> {
    /// A string that has had no mark so far may get one.
    pub fn text_types(types: Types) -> Types {
        if types.meets(Types::TEXT) { types | Types::TEXT } else { types }
    }

    /// Where the bytes are. It takes RAX.
    pub fn text_start(&mut self, text: Gpr) -> Memory {
        self.asm.load32(RAX, text.at(Str::SKIPPED_OFFSET));
        text.indexed(RAX, 1).at(Str::BYTES_OFFSET)
    }

    fn require_narrow(&mut self, text: Gpr) {
        self.asm.test_bits(text.at(Str::FLAG_OFFSET), 1);
        self.fail_if(NotEqual);
    }

    /// `length`, `ord`, `ref` and `"$value"`.
    pub fn text_function(&mut self, function: Function, dst: Operand, src: Operand) -> Option<()> {
        let (target, is_wide) = (self.target(dst)?, self.seen(src).has(Seen::WIDE));
        let result = match function {
            Function::Ref => {
                let value =
                    self.expected_within(src, Types::PLAIN, Types::PLAIN).map(|_| self.read(src, Types::PLAIN))?;
                let [tag, payload] = self.words(value);
                self.call_for(target, function!(plain::reference_name), &[VM.into(), tag, payload]);
                self.returned(Types::STR)
            }
            Function::Stringify if self.expected(src, Types::STR)? == Types::STR => {
                let text = self.read(src, Types::STR);
                let text = self.claim(src, text);
                self.put(target, text);
                return Some(());
            }
            Function::Stringify => return self.concat(dst, &[src]),
            _ if is_wide && (function == Function::Ord || self.has_hint(hint::BYTES)) => return None,
            _ => {
                let text = self.expected_within(src, Types::TEXT, Types::STR).map(|_| self.read(src, Types::TEXT))?;
                let (text, result) = (self.payload(text), self.gpr());
                self.asm.load32(result, text.at(Str::LENGTH_OFFSET));
                if is_wide {
                    self.asm.test_bits(text.at(Str::FLAG_OFFSET), 1);
                    self.rarely(NotEqual, |this| {
                        this.call_plain(function!(plain::character_count), &[text.into()]);
                        this.asm.load(result, RAX);
                    });
                } else {
                    self.require_narrow(text);
                }
                if function == Function::Ord {
                    self.asm.test(result);
                    self.unless(Equal, |this| {
                        let first = this.text_start(text);
                        this.asm.load_part(W8, result, first.into());
                    });
                }
                Val::int_in(result)
            }
        };
        self.consume(src);
        self.put(target, result);
        Some(())
    }

    /// The types with which each part is to be read.
    pub fn part_types(&self, parts: &[Operand]) -> Option<Vec<Types>> {
        let plain = Types::TEXT | Types::NUMBER | Types::UNSIGNED | Types::BOOLEAN;
        let types = |part: &Operand| self.expected_within(*part, plain, Types::STR).map(Translator::text_types);
        (parts.len() <= MOST_ITEMS && !self.has_hint(hint::BYTES | hint::LOCALE))
            .then(|| parts.iter().map(types).collect())?
    }

    /// Copies the parts side by side, without counts, and gives the arguments that describe them.
    pub fn gather(&mut self, parts: &[Operand], types: &[Types]) -> [Argument; 2] {
        let (buffer, locked) = (self.scratch(parts.len() * VALUE), self.pool.locked);
        for (position, (part, types)) in parts.iter().zip(types).enumerate() {
            let value = self.read(*part, *types);
            self.store(buffer.at(position * VALUE), value, Types::ALL);
            self.pool.locked = locked;
        }
        [Argument::Address(buffer), Argument::Number(parts.len() as u64)]
    }

    pub fn concat(&mut self, dst: Operand, parts: &[Operand]) -> Option<()> {
        // The handler can build a long string in place.
        let types = self.part_types(parts).filter(|_| !self.seen_after(dst).has(Seen::LARGE))?;
        let (target, arguments) = (self.target(dst)?, self.gather(parts, &types));
        self.call_for(target, function!(plain::concat), &arguments);
        self.asm.test(RAX);
        self.fail_if_declined(Equal);
        let result = self.returned(Types::STR);
        parts.iter().for_each(|part| self.consume(*part));
        self.put(target, result);
        Some(())
    }

    pub fn append(&mut self, variable: Operand, parts: &[Operand]) -> Option<()> {
        let (types, own) =
            (self.part_types(parts)?, self.expected_within(variable, Types::TEXT | Types::UNDEF, Types::STR)?);
        let (arguments, (target, _)) =
            (self.gather(parts, &types), self.modifiable(variable, Translator::text_types(own))?);
        let slot = match target {
            Target::Register(register) => {
                self.settle(register);
                self.state.types[usize::from(register)] = Types::STR;
                self.home(register)
            }
            Target::Slot(memory, _) => memory,
            Target::Nowhere => return None,
        };
        self.append_to(slot, arguments);
        parts.iter().for_each(|part| self.consume(*part));
        Some(())
    }

    pub fn append_to(&mut self, slot: Memory, [parts, count]: [Argument; 2]) {
        self.before_freeing(Types::TEXT);
        self.call_for(Target::Nowhere, function!(plain::append), &[Argument::Address(slot), parts, count]);
    }

    pub fn substring(&mut self, dst: Operand, text: Operand, offset: Operand, length: Operand) -> Option<()> {
        self.expected_within(text, Types::TEXT, Types::STR).filter(|_| !self.has_hint(hint::BYTES))?;
        let types = (self.index_types(offset)?, if length.is_none() { Types::NONE } else { self.index_types(length)? });
        let target = Some(self.target(dst)?).filter(|_| !self.seen_after(dst).types().meets(Types::UNDEF))?;
        let whole = self.read(text, Types::TEXT);
        let whole = self.payload(whole);
        let [start, count] = [(offset, types.0), (length, types.1)].map(|(operand, types)| match operand.is_none() {
            true => Integer::Known(i64::MAX),
            false => self.read_integer(operand, types),
        });
        self.call_for(
            target,
            function!(plain::substring),
            &[VM.into(), whole.into(), start.argument(), count.argument()],
        );
        self.asm.test(RAX);
        self.fail_if_declined(Equal);
        let result = self.returned(Types::STR);
        [text, offset, length].into_iter().for_each(|operand| self.consume(operand));
        self.put(target, result);
        Some(())
    }
}
