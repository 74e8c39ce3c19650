//! Returning one value, or none.

use crate::prelude::*;
use crate::survey;
use keshi_vm::machine::Words;

impl Translator<'_> {
    pub fn return_list(&mut self, items: &[Operand], live: u32) -> Option<()> {
        match items {
            _ if self.level.routine.sub.is_lvalue || survey::is_in_list(self.chunk(), self.level.index) => None,
            [] => self.return_value(None, live),
            [only] if !only.is_raw() => self.return_value(Some(*only), live),
            _ => None,
        }
    }

    /// No operand stands for the empty list.
    pub fn return_value(&mut self, operand: Option<Operand>, live: u32) -> Option<()> {
        let base = self.level.base;

        let registers = base..base + live as Register;
        let result = match operand {
            None => None,
            Some(operand) => Some(match self.read_any(operand)? {
                Val { register: Some(register), .. } if registers.contains(&register) => self.take_over(register),
                value => self.claim(operand, value),
            }),
        };
        self.leave_with(result, live);
        Some(())
    }

    /// A marked list that is one plain value, with nothing below it.
    pub fn return_pushed(&mut self, mark: Operand, live: u32) -> Option<()> {
        let mark = (self.callers.is_empty() && !self.level.routine.sub.is_lvalue).then(|| self.slot(mark))?;
        let mark = self.narrow(mark, Types::INT);
        let first = self.payload(mark);
        self.asm.compare(first, self.frame().at(layout::ARGUMENTS_END));
        self.fail_if(NotEqual);
        self.asm.address(RAX, first.at(VALUE));
        self.asm.compare(RAX, VM.at(layout::LIST_TOP));
        self.fail_if(NotEqual);
        let result = self.narrow(Val::slot(first.at(0), Types::ALL), Types::PLAIN);
        self.asm.store(VM.at(layout::LIST_TOP), first);
        self.leave_with(Some(result.owned()), live);
        Some(())
    }

    fn leave_with(&mut self, returned: Option<Val>, live: u32) {
        let (base, spare, is_inlined) = (self.level.base, self.level.spare(), !self.callers.is_empty());
        let (registers, mut result) = (base..base + live as Register, returned.unwrap_or(Val::UNDEF));
        let is_list = returned.is_none() && is_inlined && self.call_of(self.callers.len()).0 == Context::List;
        // An exit from here on needs the result in a register.
        let may_exit = self.state.may_be_due || registers.clone().any(|register| self.state.owns_count(register));
        let is_parked = may_exit || is_inlined && (self.is_linked() || !self.is_simply_delivered());
        if is_parked {
            self.assign(spare, result);
            self.pool.locked = 0;
        }
        self.reason = if returned.is_some() { Reason::Returned(spare) } else { Reason::ReturnedNothing };
        self.clear(registers);
        self.poll_if_due(self.reason);
        if is_inlined && self.is_linked() {
            let unusual = self.exit();
            self.unlink(unusual);
            self.store_word(VM.at(layout::LIST_TOP), self.frame().at(layout::FIRST_ARGUMENT).into());
            self.state.linked -= 1;
        }
        if is_inlined {
            return self.deliver((!is_list).then_some(result), is_parked);
        }
        if is_parked {
            result = self.take_over(spare);
        }
        let result = self.counted(result);
        self.load_words(result, RAX, RDX);
        self.tidy(base);
        if returned.is_none() {
            self.asm.compare_number(W8, self.frame().at(layout::CONTEXT), Context::List as i32);
            self.asm.set(RCX, tag::HOLE | Words::UNUSUAL);
            self.asm.load_if(Equal, RAX, RCX);
        }
        self.return_words();
    }

    /// Leaves no register from `first` on looking as if it had a count. It changes only R11.
    fn tidy(&mut self, first: Register) {
        while let Some(held) = self.state.held.iter().find(|held| held.register >= first).copied() {
            self.state.remove(held.register);
            self.state.types[usize::from(held.register)] = Types::UNCOUNTED;
            if held.frame_tags.meets(Types::COUNTED) {
                self.store_constant(self.home(held.register), tag::UNDEF);
            }
        }
    }

    /// Takes an inlined level, whose registers are empty, out of the state.
    pub fn forget_level(&mut self, depth: usize, base: Register) {
        self.tidy(base);
        self.state.shifted[depth] = 0;
        self.state.cached.retain(|it| !matches!(it.source, Source::Capture(own, _) if usize::from(own) >= depth));
        self.state.types.truncate(usize::from(base) + 1);
        self.state.types[usize::from(base)] = Types::UNCOUNTED;
    }

    fn caller_destination(&self) -> Operand {
        let caller = self.level_at(self.callers.len() - 1);
        match caller.routine.chunk.code[caller.index].instruction {
            Instruction::Call { dst, .. } | Instruction::CallMethod { dst, .. } => dst,
            _ => Operand::NONE,
        }
    }

    /// Whether the caller takes the result with no guard.
    fn is_simply_delivered(&self) -> bool {
        let (dst, base) = (self.caller_destination(), self.level_at(self.callers.len() - 1).base);
        dst.as_register()
            .is_some_and(|index| dst.is_temporary() || !self.state.types(base + index as Register).meets(Types::CELL))
    }

    /// Gives the result of an inlined call to its caller, and goes on there.
    fn deliver(&mut self, result: Option<Val>, is_parked: bool) {
        let (dst, spare, base) = (self.caller_destination(), self.level.spare(), self.level.base);

        let Some(caller) = self.callers.pop() else { return };
        let callee = std::mem::replace(&mut self.level, caller);
        (self.reason, self.wants_poll) = (Reason::Result(spare), false);
        let take = |this: &mut Self, result: Val| if is_parked { this.take_over(spare) } else { result };
        match result {
            None => {}
            Some(result) if dst.is_none() => {
                let (top, result) = (self.list_top(1), take(self, result));
                let result = self.counted(result);
                self.store(top.at(0), result, Types::ALL);
                self.store_address(VM.at(layout::LIST_TOP), top.at(VALUE));
            }
            Some(result) => match self.target(dst) {
                Some(target) => {
                    let result = take(self, result);
                    self.put(target, result);
                }
                None => self.fail(),
            },
        }
        self.forget_level(self.callers.len() + 1, base);
        self.poll_if_due(Reason::Destructor(self.level.index as u32 + 1));
        self.jump_to(self.level.index + 1);
        self.callers.push(std::mem::replace(&mut self.level, callee));
        self.wants_poll = false;
    }
}
