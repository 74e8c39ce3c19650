//! The tier that a pattern moves up to once it has been searched for a few times.
//!
//! Most searches end within a few instructions, so setting one up costs as much as running it. This
//! matcher needs no host and no memory but the native stack, on which it backtracks by returning. It
//! has a small budget of depth and work, and past that it gives up and leaves the search to the
//! general one.

mod machine;
mod translate;

use std::rc::Rc;

pub use machine::{machine_code_patience, use_machine_code};

use super::execute::is_wide_word_boundary;
use super::{Input, UNSET};
use crate::byte_set::ByteSet;
use crate::caseless::{match_again, match_letters};
use crate::flags::Rules;
use crate::program::{Op, Program, Rare, end_of, start_of};
use crate::scan::{Scanner, Scanners, is_same};
use crate::start::{Anchor, Sighting};
use crate::text;

const REGISTERS: usize = 32;
const MAX_DEPTH: u32 = 200;
const MAX_STEPS: usize = u16::MAX as usize;
/// In place of an offset.
const FAILED: usize = usize::MAX;

/// How a quick search ended.
pub enum Verdict {
    /// With the group that closed last.
    Found(usize),
    NotFound,
    /// It has to be made again by a [`super::Matcher`].
    Unknown,
}

pub(crate) struct Quick {
    /// One for each instruction of the program.
    steps: Vec<Step>,
    /// Finds the places to try, if their first bytes are all that is known about them.
    entry: Option<Rc<Scanner>>,
    offset_count: usize,
    shape: Shape,
    /// The first step to run, after any anchor that finding the place has checked.
    first_step: usize,
    machine: machine::Machine,
}

/// Patterns that have matched as soon as a place to try is found. Any group holds all of the match.
enum Shape {
    /// It takes this many bytes.
    Fixed(usize),
    /// It goes on to one of these.
    Run(Rc<Scanner>),
    Other,
}

enum Step {
    Byte(u8),
    Literal(Box<[u8]>),
    Caseless(Box<[u8]>, Rules),
    Set(Rc<Scanner>),
    Character(u32),
    Peek(Rc<Scanner>),
    PeekBehind(Rc<Scanner>),
    Possessive(Box<Stretch>),
    Greedy(Box<Stretch>),
    /// It also stops where the rest of the pattern could start.
    Lazy(Box<Stretch>),
    Fork(Box<[(usize, Rc<Scanner>); 2]>),
    Dispatch(u32),
    Jump(usize),
    /// Puts the position in a register.
    Store(u8),
    Save(u8),
    CloseForGood(u8),
    Close(u8),
    /// With the register that has the start.
    CloseFrom(u8, u8),
    Clear(u8, u8),
    Backreference(u8, Option<Rules>),
    /// Goes back over this many characters.
    Back(usize),
    /// These two are indexes into [`Program::rare`].
    Words(u32),
    Stateless(u32),
    Reset(u8),
    CountUpTo(u8, u32, usize),
    JumpIfCounted(u8, u32, usize),
    JumpIfEmpty(u8, usize),
    /// Runs from `body` to the [`Step::Cut`] before `after`.
    Sealed {
        body: u16,
        after: u16,
        otherwise: Option<u16>,
        rewind: bool,
    },
    Cut,
    Start,
    LineStart,
    EndOrFinalNewline,
    Position,
    WordBoundary(Rc<Scanner>, bool),
    WideWordBoundary(u32, bool, Rules),
    Fail,
    Match,
}

/// A run, and the quickest way to its end.
struct Stretch {
    stops: Rc<Scanner>,
    min: usize,
    max: usize,
    run: usize,
    is_wide: bool,
}

struct Attempt<'a> {
    program: &'a Program,
    steps: &'a [Step],
    input: &'a Input<'a>,
    text: &'a [u8],
    /// What work may still be done. Below zero, the search has given up.
    fuel: isize,
    /// Where it began. Machine code may go on to later places by itself.
    from: usize,
    registers: [u32; REGISTERS],
}

impl Quick {
    pub fn new(program: &Program, group_count: u32, scanners: &mut Scanners) -> Option<Self> {
        if program.register_count as usize > REGISTERS || program.ops.len() > MAX_STEPS {
            return None;
        }
        let mut steps = Vec::with_capacity(program.ops.len());
        for label in 0..program.ops.len() {
            steps.push(step(program, label, scanners)?);
        }
        let entry = program.start.only_first_bytes().map(|set| scanners.get(set));
        let shape = match (&steps[..], program.start.whole_literal()) {
            (_, Some(literal)) => Shape::Fixed(literal.len()),
            ([Step::Stateless(_), Step::Match, _], _) if program.start.finds_boundaries() => Shape::Fixed(0),
            ([only, Step::Match, _] | [Step::Store(_), only, Step::CloseForGood(1), Step::Match, _], _)
                if entry.is_some() =>
            {
                match only {
                    Step::Byte(_) | Step::Set(_) => Shape::Fixed(1),
                    Step::Possessive(run)
                        if let Stretch { min: 1, max: usize::MAX, is_wide: false, run, .. } = **run =>
                    {
                        Shape::Run(scanners.get(program.runs[run].single.bytes.complement()))
                    }
                    _ => Shape::Other,
                }
            }
            _ => Shape::Other,
        };
        let first_step = matches!(
            (program.start.anchor, &steps[0]),
            (Anchor::Start, Step::Start) | (Anchor::Position, Step::Position)
        );
        let offset_count = 2 * (group_count as usize + 1);
        Some(Self { steps, entry, offset_count, shape, first_step: first_step.into(), machine: Default::default() })
    }

    /// Writes `offsets`, as [`super::Captures`] has them, only if there is a match.
    #[inline(always)]
    pub fn search(&self, program: &Program, input: &Input<'_>, offsets: &mut Vec<usize>) -> Verdict {
        match program.start.anchor {
            Anchor::Start if input.start > 0 => Verdict::NotFound,
            Anchor::Start => self.attempts(program, input, offsets, 0, Sighting::default()),
            Anchor::Position => self.attempts(program, input, offsets, input.position, Sighting::default()),
            Anchor::None | Anchor::Line => self.search_unanchored(program, input, offsets),
        }
    }

    #[inline(never)]
    fn search_unanchored(&self, program: &Program, input: &Input<'_>, offsets: &mut Vec<usize>) -> Verdict {
        let (text, mut sighting) = (input.text, Sighting::default());
        let first = match &self.entry {
            Some(entry) => Some(entry.find(text, input.start)).filter(|at| *at < text.len()),
            None => program.start.first_unanchored(input, &mut sighting),
        };
        let Some(from) = first else { return Verdict::NotFound };
        let end = match &self.shape {
            Shape::Fixed(length) => from + length,
            Shape::Run(stops) if text.get(from + 1).is_none_or(|&byte| stops.table.contains(byte)) => from + 1,
            Shape::Run(stops) => stops.find(text, from + 2),
            Shape::Other => 0,
        };
        if end == 0 || end < input.min_end {
            return self.attempts(program, input, offsets, from, sighting);
        }
        match self.sized(offsets) {
            [whole] => *whole = [from, end],
            groups => groups.fill([from, end]),
        }
        Verdict::Found(self.offset_count / 2 - 1)
    }

    #[inline(always)]
    fn sized<'a>(&self, offsets: &'a mut Vec<usize>) -> &'a mut [[usize; 2]] {
        if offsets.len() != self.offset_count {
            resize(offsets, self.offset_count);
        }
        offsets.as_chunks_mut().0
    }

    #[inline(never)]
    fn attempts(
        &self,
        program: &Program,
        input: &Input<'_>,
        offsets: &mut Vec<usize>,
        mut from: usize,
        mut sighting: Sighting,
    ) -> Verdict {
        let text = input.text;
        if text.len() >= u32::MAX as usize {
            return Verdict::Unknown;
        } else if text.len().saturating_sub(from) < program.start.min_length {
            return Verdict::NotFound;
        }
        let fuel = 256 + 8 * text.len().wrapping_sub(from).min(1 << 24) as isize;
        let mut attempt =
            Attempt { program, steps: &self.steps, input, text, fuel, from, registers: [u32::MAX; REGISTERS] };
        let end = loop {
            let end = self.run(&mut attempt);
            from = attempt.from;
            if attempt.fuel < 0 {
                return Verdict::Unknown;
            } else if end != FAILED {
                break end;
            }
            let Some(next) = self.next_place(program, text, from, &mut sighting) else {
                program.note_failure((fuel - attempt.fuel) as usize);
                return Verdict::NotFound;
            };
            (attempt.from, attempt.registers) = (next, [u32::MAX; REGISTERS]);
        };
        let [whole, groups @ ..] = self.sized(offsets) else { return Verdict::Unknown };
        let kept = *attempt.register(start_of(0) as u8);
        *whole = [if kept == u32::MAX { from } else { end.min(kept as usize) }, end];
        let mut group = 0;
        while let Some(pair) = groups.get_mut(group) {
            group += 1;
            let (start, end) =
                (*attempt.register(start_of(group as u32) as u8), *attempt.register(end_of(group as u32) as u8));
            *pair = if end == u32::MAX { [UNSET; 2] } else { [start as usize, end as usize] };
        }
        Verdict::Found(if attempt.registers[0] == u32::MAX { 0 } else { attempt.registers[0] as usize })
    }

    #[inline(never)]
    fn next_place(&self, program: &Program, text: &[u8], failed: usize, sighting: &mut Sighting) -> Option<usize> {
        let Some(entry) = &self.entry else { return program.start.next(text, failed, 0, sighting) };
        let mut at = program.start.skip_from(text, failed);
        loop {
            let found = Some(entry.find(text, at)).filter(|at| *at < text.len())?;
            at = program.start.pass_wide(text, found);
            if at == found {
                return Some(at);
            }
        }
    }
}

#[cold]
fn resize(offsets: &mut Vec<usize>, length: usize) {
    offsets.resize(length, UNSET);
}

fn step(program: &Program, label: usize, scanners: &mut Scanners) -> Option<Step> {
    let table = |scanners: &mut Scanners, set: u32| scanners.get(program.sets[set as usize]);
    let stretch = |scanners: &mut Scanners, index: u32| {
        let run = &program.runs[index as usize];
        let follow = if matches!(program.ops[label], Op::Lazy(_)) { run.follow } else { ByteSet::EMPTY };
        let stops = scanners.get((run.single.bytes.complement() | follow) & ByteSet::BYTES);
        Box::new(Stretch { stops, min: run.min, max: run.max, run: index as usize, is_wide: !run.bytewise })
    };
    Some(match program.ops[label] {
        Op::Byte(byte) => Step::Byte(byte),
        Op::EitherByte(a, b) => Step::Set(scanners.get(ByteSet::single(a).with(b))),
        Op::Literal { start, length } => Step::Literal(program.literals[start as usize..][..length as usize].into()),
        Op::Caseless { start, length, rules } => {
            Step::Caseless(program.literals[start as usize..][..length as usize].into(), rules)
        }
        Op::Set(set) => Step::Set(table(scanners, set)),
        Op::Character(run) => Step::Character(run),
        Op::Peek(set) => Step::Peek(table(scanners, set)),
        Op::PeekBehind(set) => Step::PeekBehind(table(scanners, set)),
        Op::Possessive(run) => Step::Possessive(stretch(scanners, run)),
        Op::Greedy(run) if leads_to_match(program, label + 1) => Step::Possessive(stretch(scanners, run)),
        Op::Greedy(run) => Step::Greedy(stretch(scanners, run)),
        Op::Lazy(run) => Step::Lazy(stretch(scanners, run)),
        Op::Fork { first, second, guards } => Step::Fork(Box::new([
            (first as usize, table(scanners, guards)),
            (second as usize, table(scanners, guards + 1)),
        ])),
        Op::Dispatch(index) => Step::Dispatch(index),
        Op::Jump(to) => Step::Jump(to as usize),
        Op::Store(register) => Step::Store(register as u8),
        Op::Save(register) => Step::Save(register as u8),
        Op::CloseForGood(group) => Step::CloseForGood(group as u8),
        Op::Close(group) => Step::Close(group as u8),
        Op::Clear { first, end } => Step::Clear(first as u8, end as u8),
        Op::Reset(counter) => Step::Reset(counter as u8),
        Op::CountUpTo { counter, limit, to } => Step::CountUpTo(counter as u8, limit, to as usize),
        Op::JumpIfCounted { counter, limit, to } => Step::JumpIfCounted(counter as u8, limit, to as usize),
        Op::JumpIfEmpty { start, to } => Step::JumpIfEmpty(start as u8, to as usize),
        Op::Enter(register) => sealed(program, label, register)?,
        Op::Cut { .. } => Step::Cut,
        Op::Start => Step::Start,
        Op::LineStart => Step::LineStart,
        Op::EndOrFinalNewline => Step::EndOrFinalNewline,
        Op::Position => Step::Position,
        Op::WordBoundary { word, negated } => Step::WordBoundary(table(scanners, word), negated),
        Op::WideWordBoundary { word, negated, rules } => Step::WideWordBoundary(word, negated, rules),
        Op::Fail => Step::Fail,
        Op::Match => Step::Match,
        Op::CloseFrom { group, start } => Step::CloseFrom(group as u8, start as u8),
        Op::Rare(index) => match &program.rare[index as usize] {
            Rare::Folded(..) | Rare::Grapheme | Rare::Segment { .. } => Step::Stateless(index),
            Rare::Words(..) => Step::Words(index),
            Rare::Backreference { groups, fold } if groups.len() == 1 && *fold != Some(Rules::Locale) => {
                Step::Backreference(groups[0] as u8, *fold)
            }
            Rare::StepBack { min, max, .. } if min == max => Step::Back(*min),
            // A lookbehind of fixed length ends where it should, and the budget does the work of a memory.
            Rare::At(_) | Rare::Watch(_) => Step::Jump(label + 1),
            _ => return None,
        },
    })
}

/// Whether nothing from `label` on can fail.
fn leads_to_match(program: &Program, label: usize) -> bool {
    let mut next = label;
    loop {
        next = match program.ops[next] {
            Op::Close(_) | Op::CloseForGood(_) => next + 1,
            Op::Jump(to) if to as usize > next => to as usize,
            op => return matches!(op, Op::Match),
        }
    }
}

/// A body that has returned cannot undo its captures, so it must have none.
fn sealed(program: &Program, label: usize, register: u32) -> Option<Step> {
    let (cut, rewind) = program.ops.iter().enumerate().skip(label).find_map(|(index, op)| match *op {
        Op::Cut { entered, rewind } if entered == register => Some((index, rewind)),
        _ => None,
    })?;
    let captures = program.ops[label..cut].iter().any(|op| match *op {
        Op::Save(register) => register == start_of(0),
        op => matches!(op, Op::Close(_) | Op::CloseForGood(_) | Op::CloseFrom { .. }),
    });
    let otherwise = match program.ops[label + 1] {
        Op::Fork { second, .. } if second as usize > cut => Some(second as u16),
        _ => None,
    };
    let body = (label + 1 + usize::from(otherwise.is_some())) as u16;
    (!captures).then_some(Step::Sealed { body, after: cut as u16 + 1, otherwise, rewind })
}

impl<'a> Attempt<'a> {
    /// The end of a match from the step at `next`, or [`FAILED`]. `depth` counts the choices that are open.
    fn run(&mut self, mut next: usize, mut at: usize, depth: u32) -> usize {
        let (text, steps) = (self.text, self.steps);
        macro_rules! require {
            ($condition:expr) => {
                if !$condition {
                    return FAILED;
                }
            };
        }
        // Returns if there is a match that way.
        macro_rules! explore {
            ($next:expr, $at:expr) => {
                let end = self.nested($next, $at, depth);
                if end != FAILED || self.fuel < 0 {
                    return end;
                }
            };
        }
        // Sets a register, which an open choice needs to find as it was.
        macro_rules! change {
            ($register:expr, $value:expr, $next:expr) => {{
                let old = std::mem::replace(self.register($register), $value as u32);
                if depth > 0 {
                    explore!($next, at);
                    *self.register($register) = old;
                    return FAILED;
                }
                next = $next;
            }};
        }
        loop {
            let step = &steps[next];
            next += 1;
            match step {
                Step::Byte(byte) => {
                    require!(text.get(at) == Some(byte));
                    at += 1;
                }
                Step::Literal(literal) => {
                    require!(text.get(at..at + literal.len()).is_some_and(|part| is_same(part, literal)));
                    at += literal.len();
                }
                Step::Caseless(letters, rules) => {
                    let Some(end) = match_letters(text, self.input.utf8, at, letters, *rules) else { return FAILED };
                    at = end;
                }
                Step::Set(set) => {
                    require!(text.get(at).is_some_and(|&byte| set.table.contains(byte)));
                    at += 1;
                }
                Step::Character(run) => {
                    at = self.character(*run, at);
                    require!(at != FAILED);
                }
                Step::Peek(set) => require!(set.table.admits(text, at)),
                Step::PeekBehind(set) => require!(set.table.admits(text, at.wrapping_sub(1))),
                Step::Possessive(stretch) => {
                    let Some((_, end)) = self.longest(stretch, at) else { return FAILED };
                    at = end;
                }
                Step::Greedy(stretch) => {
                    let Some((floor, end)) = self.longest(stretch, at) else { return FAILED };
                    if end != floor {
                        return self.greedy(stretch, next, floor, end, depth);
                    }
                    at = end;
                }
                Step::Lazy(stretch) => return self.lazy(stretch.run, next, at, depth),
                Step::Fork(ways) => {
                    let [(first, opens_first), (second, opens_second)] = &**ways;
                    self.fuel -= 1;
                    next = *second;
                    if !opens_first.table.admits(text, at) {
                    } else if opens_second.table.admits(text, at) {
                        explore!(*first, at);
                    } else {
                        next = *first;
                    }
                }
                Step::Dispatch(index) => {
                    let table = &self.program.dispatches[*index as usize];
                    let slot = text.get(at).map_or(256, |&byte| usize::from(byte));
                    let targets = &self.program.targets[table[slot] as usize..table[slot + 1] as usize];
                    let [earlier @ .., last] = targets else { return FAILED };
                    for target in earlier {
                        explore!(*target as usize, at);
                    }
                    next = *last as usize;
                }
                Step::Jump(to) => next = *to,
                Step::Store(register) => *self.register(*register) = at as u32,
                Step::Save(register) => change!(*register, at, next),
                Step::CloseForGood(group) => self.close(*group, at),
                Step::Close(group) if depth == 0 => self.close(*group, at),
                Step::CloseFrom(group, start) if depth == 0 => self.close_from(*group, *start, at),
                Step::Close(_) | Step::CloseFrom(..) | Step::Clear(..) => {
                    return self.change_groups(step, next, at, depth);
                }
                Step::Backreference(..) | Step::Back(_) | Step::Stateless(_) => {
                    at = self.step_rarely(step, at).unwrap_or(FAILED);
                    require!(at != FAILED);
                }
                Step::Words(index) => {
                    let Rare::Words(trie, labels) = &self.program.rare[*index as usize] else { return FAILED };
                    let mut from = 0;
                    (next, at) = loop {
                        let Some(hit) = trie.first_hit(text, at, from) else { return FAILED };
                        if !hit.has_more {
                            break (labels[hit.branch as usize] as usize, hit.end);
                        }
                        explore!(labels[hit.branch as usize] as usize, hit.end);
                        from = hit.branch + 1;
                    };
                }
                Step::Reset(counter) => change!(*counter, 0, next),
                Step::CountUpTo(counter, limit, to) => {
                    let count = self.register(*counter).wrapping_add(1);
                    self.fuel -= 1;
                    require!(self.fuel >= 0);
                    change!(*counter, count, if count < *limit { *to } else { next });
                }
                Step::JumpIfCounted(counter, limit, to) if *self.register(*counter) >= *limit => next = *to,
                Step::JumpIfEmpty(start, to) if *self.register(*start) == at as u32 => next = *to,
                Step::JumpIfCounted(..) | Step::JumpIfEmpty(..) => {}
                Step::Sealed { body, after, otherwise, rewind } => {
                    match (self.nested(usize::from(*body), at, depth), otherwise) {
                        (FAILED, Some(otherwise)) if self.fuel >= 0 => next = usize::from(*otherwise),
                        (FAILED, _) => return FAILED,
                        (end, _) => (next, at) = (usize::from(*after), if *rewind { at } else { end }),
                    }
                }
                Step::Cut => return at,
                Step::Start => require!(at == 0),
                Step::LineStart => require!(at == 0 || at < text.len() && text[at - 1] == b'\n'),
                Step::EndOrFinalNewline => require!(matches!(text.get(at..), Some([] | [b'\n']))),
                Step::Position => require!(at == self.input.position),
                Step::WordBoundary(word, negated) => {
                    require!((word.table.admits(text, at.wrapping_sub(1)) != word.table.admits(text, at)) != *negated);
                }
                Step::WideWordBoundary(word, negated, rules) => {
                    require!(is_wide_word_boundary(text, at, &self.program.sets[*word as usize], *rules) != *negated);
                }
                Step::Fail => return FAILED,
                Step::Match => return if at >= self.input.min_end { at } else { FAILED },
            }
        }
    }

    #[inline(always)]
    fn nested(&mut self, next: usize, at: usize, depth: u32) -> usize {
        self.fuel = if depth < MAX_DEPTH { self.fuel - 1 } else { -1 };
        if self.fuel < 0 { FAILED } else { self.run(next, at, depth + 1) }
    }

    #[inline(always)]
    fn register(&mut self, register: u8) -> &mut u32 {
        &mut self.registers[usize::from(register) % REGISTERS]
    }

    #[inline(always)]
    fn close(&mut self, group: u8, at: usize) {
        *self.register(end_of(group.into()) as u8) = at as u32;
        self.registers[0] = group.into();
    }

    #[inline(always)]
    fn close_from(&mut self, group: u8, start: u8, at: usize) {
        *self.register(start_of(group.into()) as u8) = *self.register(start);
        self.close(group, at);
    }

    #[inline(never)]
    fn step_rarely(&mut self, step: &Step, at: usize) -> Option<usize> {
        let (text, utf8) = (self.text, self.input.utf8);
        match *step {
            Step::Backreference(group, fold) => match_again(text, utf8, at, self.captured(group)?, fold),
            Step::Back(count) if !utf8 => at.checked_sub(count),
            Step::Back(count) => {
                (0..count).try_fold(at, |at, _| (at > 0).then(|| text::previous_boundary(text, at, utf8)))
            }
            Step::Stateless(index) => self.program.rare[index as usize].step(text, utf8, at),
            _ => None,
        }
    }

    #[inline(never)]
    fn character(&self, run: u32, at: usize) -> usize {
        self.program.runs[run as usize].single.step(self.text, at).unwrap_or(FAILED)
    }

    #[inline(never)]
    fn change_groups(&mut self, step: &Step, next: usize, at: usize, depth: u32) -> usize {
        let old = self.registers;
        match *step {
            Step::Clear(first, end) => {
                (first..end).for_each(|group| *self.register(end_of(group.into()) as u8) = u32::MAX)
            }
            Step::Close(group) => self.close(group, at),
            Step::CloseFrom(group, start) => self.close_from(group, start, at),
            _ => {}
        }
        let end = self.nested(next, at, depth);
        if end == FAILED {
            self.registers = old;
        }
        end
    }

    /// The earliest and the latest end of a run from `at`.
    #[inline(always)]
    fn longest(&mut self, stretch: &Stretch, at: usize) -> Option<(usize, usize)> {
        let (text, mut end) = (self.text, at);
        let goes_on = |end: usize| text.get(end).is_some_and(|&byte| !stretch.stops.table.contains(byte));
        if stretch.max <= 8 {
            while end - at < stretch.max && goes_on(end) {
                end += 1;
            }
        } else if goes_on(at) {
            end += 1;
            if goes_on(end) {
                end = stretch.stops.find(&text[..text.len().min(at.saturating_add(stretch.max))], end + 1);
            }
        }
        let mut ends = (end - at >= stretch.min).then_some((at + stretch.min, end));
        if stretch.is_wide && text.get(end).is_some_and(|byte| !byte.is_ascii()) {
            ends = self.program.runs[stretch.run].longest_wide(text, at);
            end = ends.map_or(end, |ends| ends.1);
        }
        self.fuel -= (end - at) as isize;
        ends
    }

    /// If the step is a backreference, the ASCII character that it starts with, with the bit of case set.
    #[inline(always)]
    fn echo(&mut self, step: usize) -> Option<u8> {
        let Step::Backreference(group, _) = self.steps[step] else { return None };
        self.captured(group)?.first().filter(|byte| byte.is_ascii()).map(|byte| byte | 0x20)
    }

    #[inline(always)]
    fn may_echo(&self, echo: Option<u8>, at: usize) -> bool {
        echo.is_none_or(|echo| self.text.get(at).is_none_or(|byte| byte | 0x20 == echo || !byte.is_ascii()))
    }

    #[inline(always)]
    fn captured(&mut self, group: u8) -> Option<&'a [u8]> {
        let start = *self.register(start_of(group.into()) as u8) as usize;
        self.text.get(start..*self.register(end_of(group.into()) as u8) as usize)
    }

    #[inline(never)]
    fn greedy(&mut self, stretch: &Stretch, next: usize, floor: usize, mut limit: usize, depth: u32) -> usize {
        let echo = self.echo(next);
        while let Some(at) = self.program.runs[stretch.run].last_end(self.text, floor, limit) {
            let end = if self.may_echo(echo, at) { self.nested(next, at, depth) } else { FAILED };
            if end != FAILED || self.fuel < 0 || at == floor {
                return end;
            }
            limit = at - 1;
        }
        FAILED
    }

    #[inline(never)]
    fn lazy(&mut self, run: usize, next: usize, at: usize, depth: u32) -> usize {
        let (run, text) = (&self.program.runs[run], self.text);
        let mut from = run.shortest(text, at).map(|floor| (floor, run.max - run.min));
        let echo = self.echo(next);
        while let Some((mut at, mut left)) = from {
            let start = at;
            while left > 0 && !self.may_echo(echo, at) && run.single.bytes.contains(text[at]) {
                (at, left) = (at + 1, left - 1);
            }
            self.fuel -= (at - start) as isize;
            let mut work = 0;
            let found = run.next_end(text, at, left, &mut work);
            self.fuel -= work as isize;
            let Some((at, left)) = found else { break };
            let end = self.nested(next, at, depth);
            if end != FAILED || self.fuel < 0 {
                return end;
            }
            from = run.single.step(text, at).zip(left.checked_sub(1));
        }
        FAILED
    }
}
