//! Repetitions of one character.

use keshi_asm::{Condition::*, Width::*, *};

use super::{AT, BOUND, FUEL, LENGTH, Translator};
use crate::matcher::quick::Stretch;
use crate::matcher::quick::machine::{find_stop, give_back, take_step};
use crate::scan::Scanner;

impl Translator<'_> {
    /// Sets the register to where so many more bytes would end, or to the end of the text.
    fn limit(&mut self, to: Gpr, count: usize) {
        if count >= u32::MAX as usize {
            return self.asm.load(to, LENGTH);
        }
        self.asm.set(to, count as u64);
        self.asm.compute(Arithmetic::Add, to, AT);
        self.asm.compare(to, LENGTH);
        self.asm.load_if(Above, to, LENGTH);
    }

    /// Moves on to the first of the stops, or to the limit. It changes only RAX and R11.
    pub(super) fn scan(&mut self, stops: &Scanner, limit: Gpr) {
        let (done, test) = (self.asm.label(), self.asm.label());
        self.asm.jump(test);
        let next = self.asm.label_here();
        self.asm.add(W64, AT, 1);
        self.asm.bind(test);
        self.asm.compare(AT, limit);
        self.asm.jump_if(AboveOrEqual, done);
        self.load_byte(RAX, 0);
        self.test(stops, RAX);
        self.asm.jump_if(Equal, next);
        self.asm.bind(done);
    }

    /// The same for the step's own stops and [`BOUND`], with the work counted. RDX is then where it began.
    fn scan_run(&mut self, stretch: &Stretch) {
        /// Fewer bytes are not worth a search by blocks.
        const FEW: usize = 16;
        self.asm.load(RDX, AT);
        if stretch.max > FEW && stretch.stops.is_sparse() {
            let (short, done) = (self.asm.label(), self.asm.label());
            self.asm.address(RAX, AT.at(FEW / 2));
            self.asm.compare(RAX, BOUND);
            self.asm.jump_if(Above, short);
            [RDX, RDX].into_iter().for_each(|word| self.asm.push(word));
            self.call(find_stop);
            [RDX, RDX].into_iter().for_each(|word| self.asm.pop(word));
            self.asm.jump(done);
            self.asm.bind(short);
            self.scan(&stretch.stops, BOUND);
            self.asm.bind(done);
        } else {
            self.scan(&stretch.stops, BOUND);
        }
        self.asm.compute(Arithmetic::Add, FUEL, RDX);
        self.asm.compute(Arithmetic::Subtract, FUEL, AT);
    }

    /// Goes to the latest end of a run. [`BOUND`] is then the earliest.
    pub(super) fn longest(&mut self, stretch: &Stretch) -> Option<()> {
        let (min, done) = (i32::try_from(stretch.min).ok()?, self.asm.label());
        self.limit(BOUND, stretch.max);
        self.scan_run(stretch);
        if stretch.is_wide {
            let slow = self.aside(|this| {
                this.asm.load(AT, RDX);
                this.asm.compute(Arithmetic::Add, FUEL, AT);
                this.call(take_step);
                this.asm.compute(Arithmetic::Subtract, FUEL, AT);
                this.asm.jump(done);
            });
            self.peek(RAX, false);
            self.jump_if_wide(RAX, slow);
        }
        self.asm.address(BOUND, RDX.plus(min));
        if min > 0 {
            self.asm.compare(AT, BOUND);
            self.fail_if(Below);
        }
        self.asm.bind(done);
        Some(())
    }

    pub(super) fn greedy(&mut self, stretch: &Stretch) -> Option<()> {
        /// From further than this, the way back is searched by blocks.
        const FAR: usize = 24;
        let run = &self.program.runs[stretch.run];
        let (follow, next, found) = (self.scanner(run.follow), self.labels[self.index + 1], self.asm.label());
        self.longest(stretch)?;
        let retreat = self.aside(|this| {
            let (far, again) = (this.asm.label(), this.asm.label());
            if run.follow_byte.is_some() {
                this.asm.address(RAX, BOUND.at(FAR));
                this.asm.compare(AT, RAX);
                this.asm.jump_if(Above, far);
            }
            this.asm.bind(again);
            this.asm.compare(AT, BOUND);
            this.fail_if(BelowOrEqual);
            this.asm.add(W64, AT, -1);
            this.load_byte(RAX, 0);
            this.test(&follow, RAX);
            this.asm.jump_if(Equal, again);
            this.asm.jump(found);
            this.asm.bind(far);
            this.asm.add(W64, AT, -1);
            this.call(give_back);
            this.asm.jump(found);
        });
        self.peek(RAX, false);
        self.test(&follow, RAX);
        self.asm.jump_if(Equal, retreat);
        self.asm.bind(found);
        self.asm.compare(AT, BOUND);
        self.asm.jump_if(Equal, next);
        self.record(&[AT, BOUND, RAX], |this| this.asm.jump(retreat));
        Some(())
    }

    /// A character past ASCII is left to the interpreter.
    pub(super) fn lazy(&mut self, stretch: &Stretch) -> Option<()> {
        let run = &self.program.runs[stretch.run];
        let (follow, others) = (self.scanner(run.follow), self.scanner(run.single.bytes.complement()));
        let stopped = self.aside(|this| {
            if stretch.is_wide {
                this.peek(RAX, false);
                this.jump_if_wide(RAX, this.declined);
            }
            this.asm.jump(this.backtrack);
        });
        if stretch.min > 0 {
            self.asm.address(RDX, AT.plus(stretch.min.try_into().ok()?));
            self.limit(BOUND, stretch.min);
            self.scan(&others, BOUND);
            self.asm.compare(AT, RDX);
            self.asm.jump_if(Below, stopped);
        }
        self.limit(BOUND, stretch.max - stretch.min);
        let search = self.asm.label_here();
        self.scan_run(stretch);
        self.peek(RAX, false);
        self.test(&follow, RAX);
        self.asm.jump_if(Equal, stopped);
        self.record(&[AT, BOUND, RAX], |this| {
            this.asm.compare(AT, BOUND);
            this.fail_if(AboveOrEqual);
            this.load_byte(RAX, 0);
            this.test(&others, RAX);
            this.asm.jump_if(NotEqual, stopped);
            this.asm.add(W64, AT, 1);
            this.asm.jump(search);
        });
        Some(())
    }
}
