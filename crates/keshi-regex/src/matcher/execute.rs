//! The main loop, with the instructions that ordinary patterns use.

use super::{Frame, Next, Outcome, POLL_INTERVAL, Search, UNSET};
use crate::Stop;
use crate::byte_set::{ByteSet, Needle};
use crate::caseless::match_letters;
use crate::flags::Rules;
use crate::program::{LAST_CLOSED, Label, Op, Program, Register, Run, end_of, start_of};
use crate::scan::is_same;
use crate::text;
use crate::unicode::Posix;

impl Search<'_> {
    /// Runs attempt after attempt, until there is an answer or another pattern takes over.
    pub(super) fn execute(&mut self, program: &Program, next: Next) -> Result<Outcome, Stop> {
        let subject = self.input.text;
        let (ops, sets, runs) = (&program.ops[..], &program.sets[..], &program.runs[..]);
        macro_rules! poll {
            () => {
                if self.work > POLL_INTERVAL
                    && let Some(outcome) = self.poll(program)?
                {
                    return Ok(outcome);
                }
            };
        }
        let (mut pc, mut at) = match next {
            Next::Go(pc, at) => (pc, at),
            Next::Backtrack => (ops.len() as Label - 1, 0),
        };
        loop {
            // Leaving this loop is failing.
            loop {
                macro_rules! require {
                    ($condition:expr) => {
                        if !$condition {
                            break;
                        }
                    };
                }
                let op = &ops[pc as usize];
                pc += 1;
                match *op {
                    Op::Byte(byte) => {
                        require!(subject.get(at) == Some(&byte));
                        at += 1;
                    }
                    Op::EitherByte(a, b) => {
                        require!(subject.get(at).is_some_and(|&byte| byte == a || byte == b));
                        at += 1;
                    }
                    Op::Literal { start, length } => {
                        let literal = &program.literals[start as usize..][..length as usize];
                        require!(subject.get(at..at + literal.len()).is_some_and(|part| is_same(part, literal)));
                        at += literal.len();
                    }
                    Op::Caseless { start, length, rules } => {
                        let letters = &program.literals[start as usize..][..length as usize];
                        let Some(end) = match_letters(subject, self.input.utf8, at, letters, rules) else { break };
                        at = end;
                    }
                    Op::Set(set) => {
                        require!(subject.get(at).is_some_and(|&byte| sets[set as usize].contains(byte)));
                        at += 1;
                    }
                    Op::Character(run) => {
                        let Some(next) = runs[run as usize].single.step(subject, at) else { break };
                        at = next;
                    }
                    Op::Peek(set) => require!(sets[set as usize].admits(subject, at)),
                    Op::PeekBehind(set) => require!(sets[set as usize].admits(subject, at.wrapping_sub(1))),
                    Op::Possessive(run) => {
                        let Some((_, end)) = runs[run as usize].longest(subject, at) else { break };
                        self.work += end - at;
                        at = end;
                    }
                    Op::Greedy(run) => {
                        let run = &runs[run as usize];
                        let Some((floor, end)) = run.longest(subject, at) else { break };
                        self.work += end - at;
                        let Some(end) = run.last_end(subject, floor, end) else { break };
                        at = end;
                        if at > floor {
                            self.matcher.stack.push(Frame::GiveBack { to: pc, floor, at });
                        }
                    }
                    Op::Lazy(run) => {
                        let run = &runs[run as usize];
                        let Some(floor) = run.shortest(subject, at) else { break };
                        let Some((end, left)) = run.next_end(subject, floor, run.max - run.min, &mut self.work) else {
                            break;
                        };
                        at = end;
                        self.matcher.stack.push(Frame::TakeMore { to: pc, left, at });
                    }
                    Op::Fork { first, second, guards } => {
                        self.work += 1;
                        let guards = &sets[guards as usize..][..2];
                        if !guards[0].admits(subject, at) {
                            pc = second;
                            continue;
                        } else if guards[1].admits(subject, at) {
                            self.matcher.stack.push(Frame::Choice { to: second, at });
                        }
                        pc = first;
                    }
                    Op::Dispatch(table) => {
                        let table = &program.dispatches[table as usize];
                        let slot = subject.get(at).map_or(256, |&byte| usize::from(byte));
                        let (first, end) = (table[slot], table[slot + 1]);
                        require!(first < end);
                        if first + 1 < end {
                            self.matcher.stack.push(Frame::Branches { next: first + 1, end: end as usize, at });
                        }
                        pc = program.targets[first as usize];
                    }
                    Op::Jump(to) => pc = to,
                    Op::Store(register) => *self.register(register) = at,
                    Op::Save(register) => self.save(register, at),
                    Op::CloseForGood(group) => {
                        *self.register(end_of(group)) = at;
                        *self.register(LAST_CLOSED) = group as usize;
                    }
                    Op::Close(group) => self.close(group, at),
                    Op::CloseFrom { group, start } => {
                        let start = *self.register(start);
                        self.save(start_of(group), start);
                        self.close(group, at);
                    }
                    Op::Clear { first, end } => self.clear(first, end),
                    Op::Reset(counter) => self.save(counter, 0),
                    Op::CountUpTo { counter, limit, to } => {
                        self.work += 1;
                        poll!();
                        let count = self.register(counter).wrapping_add(1);
                        self.save(counter, count);
                        if count < limit as usize {
                            pc = to;
                        }
                    }
                    Op::JumpIfCounted { counter, limit, to } => {
                        if *self.register(counter) >= limit as usize {
                            pc = to;
                        }
                    }
                    Op::JumpIfEmpty { start, to } => {
                        if *self.register(start) == at {
                            pc = to;
                        }
                    }
                    Op::Enter(entered) => {
                        *self.register(entered) = self.matcher.stack.len();
                        *self.register(entered + 1) = at;
                    }
                    Op::Cut { entered, rewind } => {
                        poll!();
                        self.cut(entered);
                        if rewind {
                            at = *self.register(entered + 1);
                        }
                    }
                    Op::Start => require!(at == 0),
                    Op::LineStart => require!(at == 0 || at < subject.len() && subject[at - 1] == b'\n'),
                    Op::EndOrFinalNewline => require!(matches!(subject[at..], [] | [b'\n'])),
                    Op::Position => require!(at == self.input.position),
                    Op::WordBoundary { word, negated } => {
                        let word = &sets[word as usize];
                        require!((word.admits(subject, at.wrapping_sub(1)) != word.admits(subject, at)) != negated);
                    }
                    Op::WideWordBoundary { word, negated, rules } => {
                        require!(is_wide_word_boundary(subject, at, &sets[word as usize], rules) != negated);
                    }
                    Op::Fail => break,
                    Op::Match if self.context != 0 => return Ok(self.leave_context(at)),
                    Op::Match => {
                        require!(at >= self.input.min_end);
                        let attempt = self.attempt;
                        let start = self.register(start_of(0));
                        *start = if *start == UNSET { attempt } else { at.min(*start) };
                        *self.register(end_of(0)) = at;
                        return Ok(Outcome::Done(true));
                    }
                    Op::Rare(index) => {
                        let context = self.context;
                        match self.rare(program, &program.rare[index as usize], pc, at)? {
                            next if self.context != context => return Ok(Outcome::Switched(next)),
                            Next::Go(to, end) => (pc, at) = (to, end),
                            Next::Backtrack => break,
                        }
                    }
                }
            }
            self.work += 1;
            poll!();
            (pc, at) = loop {
                let stack = &mut self.matcher.stack;
                let Some(frame) = stack.pop() else {
                    match program.start.next(subject, self.attempt, self.resume, &mut self.sighting) {
                        Some(attempt) => self.attempt = attempt,
                        None => return Ok(Outcome::Done(false)),
                    }
                    break (0, self.attempt);
                };
                match frame {
                    Frame::Choice { to, at } => break (to, at),
                    Frame::GiveBack { to, floor, at } => {
                        let Op::Greedy(run) = ops[to as usize - 1] else { continue };
                        let Some(at) = runs[run as usize].last_end(subject, floor, at - 1) else { continue };
                        if at > floor {
                            stack.push(Frame::GiveBack { to, floor, at });
                        }
                        break (to, at);
                    }
                    Frame::TakeMore { to, left, at } => {
                        let (Op::Lazy(run), 1..) = (ops[to as usize - 1], left) else { continue };
                        let run = &runs[run as usize];
                        let Some(at) = run.single.step(subject, at) else { continue };
                        let Some((at, left)) = run.next_end(subject, at, left - 1, &mut self.work) else { continue };
                        stack.push(Frame::TakeMore { to, left, at });
                        break (to, at);
                    }
                    Frame::Branches { next, end, at } => {
                        if next as usize + 1 < end {
                            stack.push(Frame::Branches { next: next + 1, end, at });
                        }
                        break (program.targets[next as usize], at);
                    }
                    Frame::Restore { register, value } => *self.register(register) = value,
                    Frame::Unclose { group, end, last_closed } => {
                        *self.register(end_of(group)) = end;
                        *self.register(LAST_CLOSED) = last_closed;
                    }
                    Frame::Rare(frame) => {
                        let context = self.context;
                        match self.backtrack_rare(program, frame)? {
                            next if self.context != context => return Ok(Outcome::Switched(next)),
                            Next::Go(to, at) => break (to, at),
                            Next::Backtrack => {}
                        }
                    }
                }
            };
        }
    }

    #[inline(always)]
    pub(super) fn register(&mut self, register: Register) -> &mut usize {
        &mut self.matcher.registers[register as usize]
    }

    /// Sets a register until backtracking undoes it.
    #[inline(always)]
    pub(super) fn save(&mut self, register: Register, value: usize) {
        let value = std::mem::replace(self.register(register), value);
        self.matcher.stack.push(Frame::Restore { register, value });
    }

    #[inline(always)]
    fn close(&mut self, group: u32, at: usize) {
        let end = std::mem::replace(self.register(end_of(group)), at);
        let last_closed = std::mem::replace(self.register(LAST_CLOSED), group as usize);
        self.matcher.stack.push(Frame::Unclose { group, end, last_closed });
    }

    #[inline(never)]
    fn clear(&mut self, first: u32, end: u32) {
        for group in first..end {
            if *self.register(end_of(group)) != UNSET {
                self.save(end_of(group), UNSET);
            }
        }
    }

    fn cut(&mut self, entered: Register) {
        let height = *self.register(entered);
        self.drop_choices(height);
    }

    /// Leaves above `height` only the frames that undo something.
    pub(super) fn drop_choices(&mut self, height: usize) {
        let stack = &mut self.matcher.stack;
        let mut kept = height;
        for index in height..stack.len() {
            if stack[index].is_undo() {
                stack[kept] = stack[index];
                kept += 1;
            }
        }
        stack.truncate(kept);
    }
}

#[inline(never)]
pub(super) fn is_wide_word_boundary(subject: &[u8], at: usize, ascii: &ByteSet, rules: Rules) -> bool {
    let is_word = |at| Posix::Word.contains_under(text::decode(subject, at, text::UTF8).0, rules);
    let before = match subject.get(at.wrapping_sub(1)) {
        Some(0x80..) => is_word(text::previous_boundary(subject, at, text::UTF8)),
        byte => byte.is_some_and(|&byte| ascii.contains(byte)),
    };
    let after = match subject.get(at) {
        Some(0x80..) => is_word(at),
        byte => byte.is_some_and(|&byte| ascii.contains(byte)),
    };
    before != after
}

impl Run {
    /// The earliest and the latest end of a run from `at`.
    #[inline(always)]
    fn longest(&self, subject: &[u8], at: usize) -> Option<(usize, usize)> {
        if !self.bytewise {
            return self.longest_wide(subject, at);
        }
        let rest = &subject[at..];
        let rest = &rest[..rest.len().min(self.max)];
        let length = self.stop.find(rest, |byte| !self.single.bytes.contains(byte)).unwrap_or(rest.len());
        (length >= self.min).then_some((at + self.min, at + length))
    }

    #[inline(never)]
    pub(super) fn longest_wide(&self, subject: &[u8], at: usize) -> Option<(usize, usize)> {
        let floor = self.shortest(subject, at)?;
        let mut end = floor;
        for _ in self.min..self.max {
            match subject.get(end) {
                Some(&byte) if self.single.bytes.contains(byte) => end += 1,
                Some(0x80..) if let Some(next) = self.single.step(subject, end) => end = next,
                _ => break,
            }
        }
        Some((floor, end))
    }

    #[inline]
    pub(super) fn shortest(&self, subject: &[u8], at: usize) -> Option<usize> {
        (0..self.min).try_fold(at, |at, _| self.single.step(subject, at))
    }

    /// The latest end from `floor` to `end` at which the rest of the pattern could start.
    #[inline(always)]
    pub(super) fn last_end(&self, subject: &[u8], floor: usize, end: usize) -> Option<usize> {
        if self.follow.admits(subject, end) {
            return Some(end);
        }
        let taken = &subject[floor..end];
        let found = match self.follow_byte {
            Some(byte) if taken.len() > 16 => memchr::memrchr(byte, taken),
            _ => taken.iter().rposition(|&byte| self.follow.contains(byte)),
        };
        Some(floor + found?)
    }

    /// The earliest such end from `at`, taking at most `left` characters, and what remains of `left`.
    pub(super) fn next_end(
        &self,
        subject: &[u8],
        mut at: usize,
        mut left: usize,
        work: &mut usize,
    ) -> Option<(usize, usize)> {
        if self.bytewise {
            let rest = &subject[at..];
            let rest = &rest[..rest.len().min(left)];
            let length = match (self.follow_byte, self.stop) {
                (Some(byte), Needle::Nothing) => memchr::memchr(byte, rest),
                (Some(byte), Needle::One(stop)) => memchr::memchr2(byte, stop, rest),
                _ => {
                    let stops = self.follow | self.single.bytes.complement();
                    rest.iter().position(|&byte| stops.contains(byte))
                }
            };
            let length = length.unwrap_or(rest.len());
            *work += length;
            return self.follow.admits(subject, at + length).then_some((at + length, left - length));
        }
        while !self.follow.admits(subject, at) {
            *work += 1;
            left = left.checked_sub(1)?;
            at = self.single.step(subject, at)?;
        }
        Some((at, left))
    }
}
