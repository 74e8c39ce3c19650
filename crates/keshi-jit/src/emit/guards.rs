//! Guards, and the maps of their exits.

use crate::prelude::*;
use keshi_vm::machine::{Exit, Fix};

impl Translator<'_> {
    /// Makes the label an exit from the present state, at an instruction of the present level.
    pub fn bind_exit(&mut self, label: Label, reason: Reason, index: usize) {
        let (start, state) = (self.fixes.len(), &self.state);
        let fix = |held: &Held| Fix {
            register: held.register,
            place: if held.is_stored { Place::Frame } else { held.place },
            tag: state.types(held.register).0.trailing_zeros() as u8,
            is_borrowed: held.is_borrowed,
        };
        self.fixes.extend(state.held.iter().filter(|held| !held.is_stored || held.is_borrowed).map(fix));
        let mut fixes = start as u32..self.fixes.len() as u32;
        if let Some(last) = self.exits.last()
            && self.fixes[last.fixes.start as usize..last.fixes.end as usize] == self.fixes[start..]
        {
            self.fixes.truncate(start);
            fixes = last.fixes.clone();
        }
        let exit = Exit {
            reason,
            level: self.level.id,
            index: index as u32,
            linked: state.linked,
            shifted: state.shifted,
            fixes,
        };
        if self.exits.last() != Some(&exit) {
            self.exits.push(exit);
        }
        self.exit_labels.push((label, self.exits.len() as u32 - 1));
    }

    /// Where a guard goes if it fails now.
    pub fn exit(&mut self) -> Label {
        let label = self.asm.label();
        if !self.falls_back(label) {
            self.bind_exit(label, self.reason, self.level.index);
        }
        label
    }

    /// Leaves if the condition holds. The flags are not kept.
    pub fn fail_if(&mut self, condition: Condition) {
        if self.is_checked {
            return;
        }
        let exit = self.exit();
        self.asm.jump_if(condition, exit);
        if self.request.is_stressed && self.level.fallback.is_some() {
            // Only an exit starts the count again.
            self.asm.test_bits(VM.at(layout::GUARDS_LEFT), 7);
            self.asm.jump_if(Equal, exit);
        } else if self.request.is_stressed {
            self.asm.add(W32, VM.at(layout::GUARDS_LEFT), -1);
            self.asm.jump_if(Equal, exit);
        }
    }

    pub fn fail_if_null(&mut self, register: Gpr) {
        self.asm.test(register);
        self.fail_if(Equal);
    }

    /// Leaves if a function has declined. If it has not it has changed something, so this guard is never forced to fail.
    pub fn fail_if_declined(&mut self, condition: Condition) {
        let exit = self.exit();
        self.asm.jump_if(condition, exit);
    }

    pub fn fail(&mut self) {
        let exit = self.exit();
        self.asm.jump(exit);
    }

    /// Leaves if a destructor or a signal handler is waiting.
    pub fn poll(&mut self, reason: Reason) {
        let outer = std::mem::replace(&mut self.reason, reason);
        self.test_attention(RAX);
        self.fail_if(NotEqual);
        (self.reason, self.state.may_be_due) = (outer, false);
    }

    pub fn poll_if_due(&mut self, reason: Reason) {
        if self.state.may_be_due {
            self.poll(reason);
        }
    }

    /// Gives the profiler's samples so far to the statement before this instruction.
    pub fn poll_before(&mut self, index: usize) {
        self.level.index = index - 1;
        self.poll(Reason::Poll(index as u32));
        self.level.index = index;
    }

    /// Tests a tag that is one of `known`. The condition then holds if it is one of `wanted`. It may change RAX and R11.
    pub fn test_tag(&mut self, tag: Location, known: Types, wanted: Types) -> Condition {
        let (inside, outside) = ((known & wanted).0, (known - wanted).0);
        let (bound, condition) = match (Types(inside).only(), Types(outside).only()) {
            (Some(only), _) => (only as u32, Equal),
            (_, Some(only)) => (only as u32, NotEqual),
            _ if inside.ilog2() < outside.trailing_zeros() => (inside.ilog2(), BelowOrEqual),
            _ if outside.ilog2() < inside.trailing_zeros() => (outside.ilog2(), Above),
            _ => {
                self.asm.load32(RAX, tag);
                self.asm.set(R11, inside.into());
                self.asm.test_bit(R11, RAX);
                return Below;
            }
        };
        self.asm.compare_number(W32, tag, bound as i32);
        condition
    }

    /// Guards that the value has one of these types.
    pub fn narrow(&mut self, value: Val, allowed: Types) -> Val {
        let (value, types) = (self.refresh(value), value.types & allowed);
        let form = match (value.form, value.tag()) {
            _ if types == value.types => return value,
            _ if types.is_empty() => {
                // What follows never runs, but must still make sense.
                self.fail();
                return Val::slot(self.home(0), allowed);
            }
            (Form::Bits(bits), _) => {
                self.asm.test(bits);
                self.fail_if(if types == Types::INT { Sign } else { NoSign });
                Form::Gpr(bits)
            }
            (form, Some(tag)) => {
                if !self.is_checked {
                    let holds = self.test_tag(tag, value.types, allowed);
                    self.fail_if(!holds);
                }
                match form {
                    Form::Mixed(xmm, _) if types == Types::FLOAT => Form::Xmm(xmm),
                    Form::Mixed(xmm, _) => {
                        let whole = self.gpr();
                        self.asm.convert_to_integer(whole, xmm);
                        Form::Gpr(whole)
                    }
                    _ => form,
                }
            }
            _ => unreachable!("a value of several types has a tag"),
        };
        if let Some(register) = value.register {
            self.state.types[usize::from(register)] = types;
            if let Some(held) = self.state.find_mut(register) {
                if held.is_stored || matches!(held.place, Place::Mixed(_)) {
                    held.frame_tags = types;
                }
                held.is_borrowed &= types.meets(Types::COUNTED);
                match form {
                    Form::Gpr(gpr) => held.place = Place::Gpr(gpr),
                    Form::Xmm(xmm) => held.place = Place::Xmm(xmm),
                    _ if !held.is_borrowed => _ = self.state.remove(register),
                    _ => {}
                }
            }
        }
        Val { types, form, ..value }
    }

    /// Guards that an object has none of these flags.
    pub fn require_plain(&mut self, object: Gpr, flags: u16) {
        let State { held, cached, .. } = &mut self.state;
        let held = held.iter_mut().filter(|held| held.place == Place::Gpr(object)).map(|held| &mut held.clear_flags);
        let all =
            held.chain(cached.iter_mut().filter(|cached| cached.gpr == object).map(|cached| &mut cached.clear_flags));
        let known = all.fold(0, |known, clear| known | std::mem::replace(clear, *clear | flags));
        if !self.is_checked && flags & !known != 0 {
            self.test_flags(object, flags);
            self.fail_if(NotEqual);
        }
    }

    /// `Equal` then says that it has none.
    pub fn test_flags(&mut self, object: Gpr, flags: u16) {
        let word = object.at(Header::FLAGS_OFFSET);
        match u8::try_from(flags) {
            Ok(low) => self.asm.test_bits(word, low.into()),
            // A wider load would wait for the narrow store that last changed them.
            _ => {
                self.asm.load_part(W16, R11, word.into());
                self.asm.test_bits(R11, flags.into());
            }
        }
    }
}
