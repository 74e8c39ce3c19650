//! The instructions that few patterns use: references, recursion, verbs and code blocks.

use std::rc::Rc;
use std::sync::Arc;

use super::{Captures, Context, Frame, Next, Outcome, RareFrame, Search, UNSET};
use crate::byte_set::ByteSet;
use crate::caseless::{match_again, match_folded};
use crate::flags::Rules;
use crate::program::{CURRENT_CALL, LAST_CLOSED, Label, Op, Program, Rare, Register, Test, end_of, start_of};
use crate::text;
use crate::tree::Verb;
use crate::{Host, Progress, Regex, Stop, unicode};

/// A call record is the group, the label to return to and the position, then the caller's two fixed
/// registers and those that the call can change.
const CALL_HEADER: usize = 3;

/// How deep `(??{ })` may nest without taking anything.
const MAX_IDLE_NESTING: usize = 10;

impl Search<'_> {
    /// `next` is the label of the instruction after this one.
    #[inline(never)]
    pub(super) fn rare(&mut self, program: &Program, op: &Rare, next: Label, at: usize) -> Result<Next, Stop> {
        let (subject, utf8) = (self.input.text, self.input.utf8);
        self.work += 4;
        let end = match op {
            Rare::Folded(..) | Rare::Grapheme | Rare::Segment { .. } => op.step(subject, utf8, at),
            Rare::Backreference { groups, fold } => self.backreference(groups, *fold, at),
            Rare::StepBack { min, max, alphabet } => self.step_back(*min, *max, alphabet, next, at),
            Rare::At(register) => (*self.register(*register) == at).then_some(at),
            Rare::ScriptRun(start) => {
                let is_run = subject.get(*self.register(*start)..at).is_some_and(|it| unicode::is_script_run(it, utf8));
                if !is_run {
                    self.recollect();
                }
                is_run.then_some(at)
            }
            Rare::SkipIf(test) => return Ok(Next::Go(next + Label::from(self.test(test, at)?), at)),
            Rare::Call(group) => {
                self.call(program, *group, next, at)?;
                return Ok(Next::Go(program.callees[*group as usize].entry, at));
            }
            Rare::Return(group) => return Ok(Next::Go(self.return_from(program, *group).unwrap_or(next), at)),
            Rare::Verb { verb, name, branch } => self.verb(*verb, name.as_ref(), *branch, at).then_some(at),
            Rare::Code(block) => {
                self.in_block(*block, at, |host, progress| host.run_block(progress))?;
                Some(at)
            }
            Rare::Postponed(block) => {
                let (regex, owner) = self.in_block(*block, at, |host, progress| host.postponed_pattern(progress))?;
                return self.enter_context(regex, owner, next, at);
            }
            Rare::Longest(tokens, labels) => {
                let order = tokens.order(subject, utf8, at);
                self.matcher.stack.extend(order.iter().rev().map(|&branch| Frame::Choice { to: labels[branch], at }));
                None
            }
            Rare::Words(..) => return Ok(self.words(program, next - 1, 0, at)),
            Rare::Watch(junction) => return Ok(self.watch(program, junction, next, at)),
            Rare::Remember(junction) => return Ok(self.remember(program, junction, next, at)),
            Rare::Succeed(entered) => {
                self.note_success(*entered, at);
                Some(at)
            }
        };
        Ok(end.map_or(Next::Backtrack, |end| Next::Go(next, end)))
    }

    #[inline(never)]
    pub(super) fn backtrack_rare(&mut self, program: &Program, frame: RareFrame) -> Result<Next, Stop> {
        match frame {
            RareFrame::StepForward { to, left, at } => {
                let at = text::next_boundary(self.input.text, at, self.input.utf8);
                if left > 1 {
                    self.push(RareFrame::StepForward { to, left: left - 1, at });
                }
                return Ok(Next::Go(to, at));
            }
            RareFrame::Words { head, from, at } => return Ok(self.words(program, head, from, at)),
            RareFrame::Failed { state, recollections } => {
                if recollections == self.recollections {
                    self.matcher.memory.fail(state);
                }
            }
            RareFrame::Abandon(resume) => {
                self.resume = self.resume.max(resume);
                self.drop_choices(0);
            }
            RareFrame::Unwind(height) => self.drop_choices(height),
            RareFrame::Unmark => drop(self.matcher.marks.pop()),
            RareFrame::Rewind(checkpoint) => self.host.rewind(checkpoint)?,
            RareFrame::Release(record) => self.matcher.calls.truncate(record),
            RareFrame::Switch { to, discard } => {
                let left = self.switch(to);
                if discard {
                    self.matcher.drop_contexts(left);
                }
            }
        }
        Ok(Next::Backtrack)
    }

    #[inline(always)]
    fn push(&mut self, frame: RareFrame) {
        self.matcher.stack.push(Frame::Rare(frame));
    }

    /// Takes the first branch, from the one numbered `from` on, of the trie at `head`.
    fn words(&mut self, program: &Program, head: Label, from: u32, at: usize) -> Next {
        let Op::Rare(index) = program.ops[head as usize] else { return Next::Backtrack };
        let Rare::Words(trie, labels) = &program.rare[index as usize] else { return Next::Backtrack };
        let Some(hit) = trie.first_hit(self.input.text, at, from) else { return Next::Backtrack };
        if hit.has_more {
            self.push(RareFrame::Words { head, from: hit.branch + 1, at });
        }
        Next::Go(labels[hit.branch as usize], hit.end)
    }

    /// What the first of `groups` to have captured has. A condition may name a group that is not there.
    fn captured(&self, groups: &[u32]) -> Option<std::ops::Range<usize>> {
        let captures = self.matcher.captures(self.regex());
        groups.iter().find_map(|&group| captures.get(group as usize))
    }

    #[inline(always)]
    fn regex(&self) -> &Regex {
        self.matcher.contexts.get(self.context).and_then(|context| context.regex.as_deref()).unwrap_or(self.outermost)
    }

    fn backreference(&mut self, groups: &[u32], fold: Option<Rules>, at: usize) -> Option<usize> {
        self.recollect();
        let (subject, utf8) = (self.input.text, self.input.utf8);
        let wanted = subject.get(self.captured(groups)?)?;
        if let (Some(rules @ Rules::Locale), Some(others)) = (fold, &self.regex().tree.other_cases) {
            return text::characters(wanted, utf8).try_fold(at, |at, code| {
                let (found, next) = (at < subject.len()).then(|| text::decode(subject, at, utf8))?;
                let is_other = others.get(code as usize).is_some_and(|other| found == (*other).into());
                (is_other || *unicode::fold_under(code, rules) == *unicode::fold_under(found, rules)).then_some(next)
            });
        }
        match_again(subject, utf8, at, wanted, fold)
    }

    fn step_back(&mut self, min: usize, max: usize, alphabet: &ByteSet, to: Label, mut at: usize) -> Option<usize> {
        let mut steps = 0;
        while steps < max && at > 0 && alphabet.contains(self.input.text[at - 1]) {
            at = text::previous_boundary(self.input.text, at, self.input.utf8);
            steps += 1;
        }
        let left = u32::try_from(steps.checked_sub(min)?).ok()?;
        if left > 0 {
            self.push(RareFrame::StepForward { to, left, at });
        }
        Some(at)
    }

    fn test(&mut self, test: &Test, at: usize) -> Result<bool, Stop> {
        self.recollect();
        Ok(match test {
            Test::Captured(groups) => self.captured(groups).is_some(),
            Test::Recursing(group) => {
                let record = *self.register(CURRENT_CALL);
                record != UNSET && group.is_none_or(|group| self.matcher.calls[record] == group as usize)
            }
            Test::Code(block) => self.in_block(*block, at, |host, progress| host.test_block(progress))?,
        })
    }

    fn call(&mut self, program: &Program, group: u32, return_to: Label, at: usize) -> Result<(), Stop> {
        let mut outer = *self.register(CURRENT_CALL);
        let matcher = &mut *self.matcher;
        // A lookbehind can bring a call back to a place that is further out.
        while outer != UNSET && matcher.calls[outer + 2] >= at {
            if matcher.calls[outer] == group as usize && matcher.calls[outer + 2] == at {
                return Err(Stop::Error("Infinite recursion in regex"));
            }
            outer = matcher.calls[outer + CALL_HEADER + CURRENT_CALL as usize];
        }
        let record = matcher.calls.len();
        let registers = &matcher.registers;
        let fixed = [LAST_CLOSED, CURRENT_CALL].map(|register| registers[register as usize]);
        matcher.calls.extend([group as usize, return_to as usize, at, fixed[0], fixed[1]]);
        for kept in &program.callees[group as usize].registers {
            matcher.calls.extend_from_slice(&registers[kept.start as usize..kept.end as usize]);
        }
        self.push(RareFrame::Release(record));
        self.save(CURRENT_CALL, record);
        Ok(())
    }

    /// Gives the caller its registers back, if the innermost call is of `group`. Only `\K` outlasts it.
    fn return_from(&mut self, program: &Program, group: u32) -> Option<Label> {
        let record = *self.register(CURRENT_CALL);
        if record == UNSET {
            return None;
        }
        self.recollect();
        if self.matcher.calls[record] != group as usize {
            return None;
        }
        let ([groups, others], mut kept) = (program.callees[group as usize].registers.clone(), record + CALL_HEADER);
        for registers in [LAST_CLOSED..CURRENT_CALL + 1, groups, others] {
            for register in registers {
                let value = self.matcher.calls[kept];
                if *self.register(register) != value {
                    self.save(register, value);
                }
                kept += 1;
            }
        }
        Some(self.matcher.calls[record + 1] as Label)
    }

    /// Whether to go on. See perlre, "Special Backtracking Control Verbs".
    fn verb(&mut self, verb: Verb, name: Option<&Arc<[u8]>>, branch: Option<Register>, at: usize) -> bool {
        if let Some(name) = name
            && verb != Verb::Skip
        {
            self.matcher.last_name = Some(name.clone());
            self.matcher.marks.push((name.clone(), (verb == Verb::Mark).then_some(at)));
            self.push(RareFrame::Unmark);
        }
        match (verb, name, branch) {
            (Verb::Fail, ..) => return false,
            (Verb::Accept | Verb::Mark, ..) => {}
            (Verb::Commit, ..) => {
                self.resume = usize::MAX;
                self.push(RareFrame::Abandon(0));
            }
            (Verb::Then, _, Some(branch)) => {
                let height = *self.register(branch);
                self.push(RareFrame::Unwind(height));
            }
            (Verb::Prune | Verb::Then, ..) => self.push(RareFrame::Abandon(0)),
            (Verb::Skip, None, _) => self.push(RareFrame::Abandon(at)),
            (Verb::Skip, Some(name), _) => {
                self.recollect();
                if let Some(mark) = self.matcher.marks.iter().rev().find_map(|mark| mark.1.filter(|_| mark.0 == *name))
                {
                    self.matcher.last_name = Some(name.clone());
                    self.push(RareFrame::Abandon(mark));
                }
            }
        }
        true
    }

    fn in_block<T>(
        &mut self,
        block: u32,
        at: usize,
        run: impl FnOnce(&mut dyn Host, &Progress<'_>) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let checkpoint = self.host.checkpoint();
        self.push(RareFrame::Rewind(checkpoint));
        let context = self.matcher.contexts.get(self.context).filter(|_| self.context != 0);
        let (owner, began) = context.map_or((0, self.attempt), |context| (context.owner, context.entered_at));
        let kept = *self.register(start_of(0));
        *self.register(start_of(0)) = at.min(if kept == UNSET { began } else { kept });
        *self.register(end_of(0)) = at;
        let tree = &self.regex().tree;
        let (end, flags) = (start_of(tree.group_count + 1), tree.block_flags[block as usize]);
        let registers = &self.matcher.registers;
        let captures = Captures {
            offsets: &registers[start_of(0) as usize..end as usize],
            last_closed: registers[LAST_CLOSED as usize],
        };
        let result =
            run(self.host, &Progress { block: block as usize, owner, captures, flags, mark: self.matcher.mark() });
        *self.register(start_of(0)) = kept;
        result
    }

    fn enter_context(&mut self, regex: Rc<Regex>, owner: usize, return_to: Label, at: usize) -> Result<Next, Stop> {
        let contexts = &mut self.matcher.contexts;
        if contexts.is_empty() {
            contexts.push(Context {
                regex: None,
                owner: 0,
                registers: Vec::new(),
                parent: 0,
                return_to: 0,
                entered_at: UNSET,
            });
        }
        let enclosing = std::iter::successors(Some(&contexts[self.context]), |context| Some(&contexts[context.parent]));
        if enclosing.take_while(|context| context.entered_at == at).count() >= MAX_IDLE_NESTING {
            return Err(Stop::Error("EVAL without pos change exceeded limit in regex"));
        }
        let mut registers = self.matcher.spare_registers.pop().unwrap_or_default();
        registers.clear();
        registers.resize(regex.inner_program(self.input.utf8).register_count as usize, UNSET);
        registers[LAST_CLOSED as usize] = 0;
        let inner = contexts.len();
        contexts.push(Context {
            regex: Some(regex),
            owner,
            registers,
            parent: self.context,
            return_to,
            entered_at: at,
        });
        let outer = self.switch(inner);
        self.push(RareFrame::Switch { to: outer, discard: true });
        Ok(Next::Go(0, at))
    }

    /// Goes on after a `(??{ })` that has matched, leaving its choices open.
    #[cold]
    pub(super) fn leave_context(&mut self, at: usize) -> Outcome {
        let Context { parent, return_to, .. } = self.matcher.contexts[self.context];
        let inner = self.switch(parent);
        self.push(RareFrame::Switch { to: inner, discard: false });
        Outcome::Switched(Next::Go(return_to, at))
    }

    /// Makes `to` the current context, and gives the one that was.
    fn switch(&mut self, to: usize) -> usize {
        // The states of one program mean nothing in another.
        self.recollect();
        let matcher = &mut *self.matcher;
        let registers = std::mem::take(&mut matcher.contexts[to].registers);
        matcher.contexts[self.context].registers = std::mem::replace(&mut matcher.registers, registers);
        std::mem::replace(&mut self.context, to)
    }
}

impl Rare {
    /// Where an instruction that needs nothing but the subject ends.
    #[inline]
    pub(super) fn step(&self, subject: &[u8], utf8: bool, at: usize) -> Option<usize> {
        match self {
            Self::Folded(codes, rules) => match_folded(subject, utf8, at, codes.iter().copied(), *rules),
            Self::Grapheme => (at < subject.len()).then(|| unicode::grapheme_end(subject, utf8, at)),
            Self::Segment { kind, negated } => (kind.is_at(subject, utf8, at) != *negated).then_some(at),
            _ => None,
        }
    }
}
