//! Tests whose outcome is a jump or a boolean.

use crate::prelude::*;

/// What becomes of a truth.
#[derive(Clone, Copy)]
pub enum Outlet {
    /// A jump to the instruction, if it is this.
    Jump(bool, usize),
    /// A value that is true if it is this.
    Value(bool, Target),
}

/// Where the code of a test is to go.
#[derive(Clone, Copy)]
pub struct Test {
    pub yes: Label,
    pub no: Label,
    /// The outcome whose label follows the code.
    falls: bool,
}

impl Test {
    fn new(away: Label, stay: Label, leaves_when: bool) -> Test {
        let (yes, no) = if leaves_when { (away, stay) } else { (stay, away) };
        Test { yes, no, falls: !leaves_when }
    }

    /// Ends the test, which is true if the condition holds.
    pub fn end(self, asm: &mut Assembler, condition: Condition) {
        if self.falls { asm.jump_if(!condition, self.no) } else { asm.jump_if(condition, self.yes) }
    }

    pub fn outcome(self, truth: bool) -> Label {
        if truth { self.yes } else { self.no }
    }

    /// Goes where the code would have run on to, had nothing else followed it.
    pub fn leave(self, asm: &mut Assembler) {
        asm.jump(self.outcome(self.falls));
    }

    /// The same for the opposite question.
    pub fn negated(self) -> Test {
        Test { yes: self.no, no: self.yes, falls: !self.falls }
    }
}

impl Translator<'_> {
    /// Emits a test of values that have been read, and uses up their operands. The test leaves the state as it is.
    pub fn decide(&mut self, outlet: Outlet, used: &[Operand], emit: impl FnOnce(&mut Self, Test)) {
        let owns_count = |operand: &Operand| {
            operand.is_temporary() && self.register(*operand).is_some_and(|it| self.state.owns_count(it))
        };
        let when = match outlet {
            Outlet::Jump(when, target) if !used.iter().any(owns_count) => return self.branch(when, target, used, emit),
            Outlet::Jump(when, _) | Outlet::Value(when, _) => when,
        };
        let (truth, away, stay) = (self.gpr(), self.asm.label(), self.asm.label());
        self.asm.set(truth, tag::FALSE);
        emit(self, Test::new(away, stay, !when));
        self.asm.bind(stay);
        self.asm.set(truth, tag::TRUE);
        self.asm.bind(away);
        used.iter().for_each(|operand| self.consume(*operand));
        match outlet {
            Outlet::Value(_, target) => self.put(target, Val::new(Types::BOOLEAN, Form::Pair(truth, truth))),
            Outlet::Jump(_, target) => self.branch(true, target, &[], |this, test| {
                this.asm.compare_number(W32, truth, tag::TRUE as i32);
                test.end(&mut this.asm, Equal);
            }),
        }
    }

    /// The same for a truth that is known now.
    pub fn settle_on(&mut self, outlet: Outlet, used: &[Operand], truth: bool) {
        used.iter().for_each(|operand| self.consume(*operand));
        match outlet {
            Outlet::Jump(when, target) if when == truth => self.next = Some(target),
            Outlet::Jump(..) => {}
            Outlet::Value(when, target) => self.put(target, Val::constant(&(when == truth).into())),
        }
    }

    fn branch(&mut self, when: bool, target: usize, used: &[Operand], emit: impl FnOnce(&mut Self, Test)) {
        let following = self.level.index + 1;
        let stays_on_jump =
            self.op().instruction.counts_passes() || !self.is_reached(following) && self.is_reached(target);
        let (leaves_when, away_index, stay_index) =
            if stays_on_jump { (!when, following, target) } else { (when, target, following) };
        let (away, stay) = (self.asm.label(), self.asm.label());
        emit(self, Test::new(away, stay, leaves_when));
        self.asm.bind(stay);
        used.iter().for_each(|operand| self.consume(*operand));
        self.edge(away, away_index);
        self.next = Some(stay_index);
    }
}
