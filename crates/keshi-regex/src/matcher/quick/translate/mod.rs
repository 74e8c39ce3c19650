//! Turns quick steps into x86-64.
//!
//! Choices, and the old values of registers, are records on the native stack. Each has on top the number of the code
//! that takes it off again, so backtracking is a jump by that number.

mod runs;

use std::mem::offset_of;
use std::rc::Rc;

use keshi_asm::{Condition::*, Width::*, *};

use super::machine::{DECLINED, Helper, take_step};
use super::{Attempt, FAILED, Quick, REGISTERS, Step};
use crate::byte_set::ByteSet;
use crate::matcher::Input;
use crate::program::{LAST_CLOSED, Op, Program, Rare, end_of, start_of};
use crate::scan::{Scanner, Scanners};

const ATTEMPT: Gpr = RDI;
const AT: Gpr = RSI;
const TEXT: Gpr = R8;
const LENGTH: Gpr = R9;
const FUEL: Gpr = R10;
/// The limit of a run, or its earliest end. Helpers take it as their last argument.
const BOUND: Gpr = RCX;

/// Of steps, and of branches. Longer patterns gain too little for their size.
const LONGEST: usize = 400;
/// The records may take this much of the stack before a loop goes round again.
const MOST_BYTES: i32 = 16 << 10;

pub(super) struct Translation {
    pub code: Code,
    /// Tables that the code reads, and that no step has.
    _scanners: Vec<Rc<Scanner>>,
    _classes: Vec<Box<[u8]>>,
}

struct Translator<'a> {
    asm: Assembler,
    program: &'a Program,
    steps: &'a [Step],
    utf8: bool,
    index: usize,
    labels: Vec<Label>,
    /// By the numbers of records. The first ends the attempt.
    resumptions: Vec<Label>,
    /// No choice is open before this step.
    first_choice: usize,
    backtrack: Label,
    /// Returns RAX.
    finish: Label,
    declined: Label,
    exhausted: Label,
    made: Scanners,
    scanners: Vec<Rc<Scanner>>,
    classes: Vec<Box<[u8]>>,
}

/// Where a step can go, apart from the next.
fn targets(program: &Program, step: &Step) -> Vec<usize> {
    let widen = |labels: &[u32]| labels.iter().map(|label| *label as usize).collect();
    match *step {
        Step::Fork(ref ways) => vec![ways[0].0, ways[1].0],
        Step::Jump(to) | Step::CountUpTo(.., to) | Step::JumpIfCounted(.., to) | Step::JumpIfEmpty(_, to) => vec![to],
        Step::Dispatch(index) => {
            let table = &program.dispatches[index as usize];
            widen(&program.targets[table[0] as usize..table[257] as usize])
        }
        Step::Words(index) if let Rare::Words(_, labels) = &program.rare[index as usize] => widen(labels),
        Step::Sealed { after, otherwise, .. } => otherwise.into_iter().chain([after]).map(usize::from).collect(),
        _ => Vec::new(),
    }
}

pub(super) fn translate(program: &Program, quick: &Quick, utf8: bool) -> Option<Translation> {
    let steps = &quick.steps;
    if !IS_SUPPORTED || steps.len() > LONGEST {
        return None;
    }
    let mut is_head = vec![false; steps.len()];
    for (index, step) in steps.iter().enumerate() {
        targets(program, step).into_iter().filter(|to| *to <= index).for_each(|to| is_head[to] = true);
    }
    let chooses = |step: &Step| {
        matches!(step, Step::Greedy(_) | Step::Lazy(_) | Step::Fork(_) | Step::Dispatch(_) | Step::Sealed { .. })
    };
    let mut asm = Assembler::default();
    let mut translator = Translator {
        labels: steps.iter().map(|_| asm.label()).collect(),
        resumptions: vec![asm.label()],
        first_choice: (0..steps.len()).find(|index| is_head[*index] || chooses(&steps[*index])).unwrap_or(steps.len()),
        backtrack: asm.label(),
        finish: asm.label(),
        declined: asm.label(),
        exhausted: asm.label(),
        asm,
        program,
        steps,
        utf8,
        index: 0,
        made: Scanners::default(),
        scanners: Vec::new(),
        classes: Vec::new(),
    };
    let again = translator.start();
    for (index, step) in steps.iter().enumerate().skip(if is_head[0] { 0 } else { quick.first_step }) {
        translator.index = index;
        translator.asm.bind(translator.labels[index]);
        if is_head[index] {
            translator.check_budget();
        }
        translator.step(step)?;
    }
    translator.end(quick.entry.as_deref(), again);
    let Translator { asm, scanners, classes, .. } = translator;
    Some(Translation { code: asm.finish(&[])?.0, _scanners: scanners, _classes: classes })
}

fn register(number: u32) -> Memory {
    ATTEMPT.at(offset_of!(Attempt, registers) + 4 * (number as usize % REGISTERS))
}

/// Where the height of the stack is kept while a sealed body runs.
fn seal(number: u32) -> Memory {
    RBP.plus(-8 * (1 + (number as usize % REGISTERS) as i32))
}

impl Translator<'_> {
    /// Returns where each attempt starts.
    fn start(&mut self) -> Label {
        self.asm.push(RBP);
        self.asm.load(RBP, RSP);
        self.asm.load(TEXT, RDX);
        self.asm.load(LENGTH, RCX);
        self.asm.load(FUEL, ATTEMPT.at(offset_of!(Attempt, fuel)));
        let again = self.asm.label_here();
        self.asm.address(RSP, RBP.plus(-8 * (REGISTERS as i32 + 1)));
        self.asm.push_number(0);
        again
    }

    fn end(&mut self, entry: Option<&Scanner>, again: Label) {
        let failed = self.asm.label();
        self.asm.bind(self.backtrack);
        if self.resumptions.len() > 1 {
            self.asm.add(W64, FUEL, -1);
            self.asm.jump_if(Sign, self.exhausted);
            self.asm.pop(RAX);
            self.switch(RAX, 0, &self.resumptions.clone());
        }
        self.asm.bind(self.resumptions[0]);
        // Rare places are better found by blocks.
        if let Some((entry, skipped)) = entry.filter(|entry| !entry.is_sparse()).zip(self.program.start.skipped_bytes())
        {
            self.next_place(entry, skipped, again, failed);
        }
        self.asm.bind(failed);
        self.asm.set(RAX, FAILED as u64);
        self.asm.bind(self.finish);
        self.leave();
        self.asm.bind(self.exhausted);
        self.asm.set(FUEL, u64::MAX);
        self.asm.jump(failed);
        self.asm.bind(self.declined);
        self.asm.set(RAX, DECLINED as u64);
        self.asm.jump(self.finish);
    }

    /// Does what [`Quick::next_place`] does, and starts again there.
    fn next_place(&mut self, entry: &Scanner, skipped: ByteSet, again: Label, failed: Label) {
        let from = ATTEMPT.at(offset_of!(Attempt, from));
        self.asm.test(FUEL);
        self.asm.jump_if(Sign, failed);
        self.asm.load(AT, from);
        self.need(1, failed);
        self.asm.address(RDX, AT.at(1));
        if skipped != ByteSet::EMPTY {
            let stops = self.scanner(skipped.complement());
            self.scan(&stops, LENGTH);
        }
        self.asm.compare(AT, RDX);
        self.asm.load_if(Below, AT, RDX);
        self.scan(entry, LENGTH);
        self.asm.store(from, AT);
        self.need(1, failed);
        (0..self.program.register_count).step_by(2).for_each(|pair| self.asm.store_number(W64, register(pair), -1));
        self.asm.jump(again);
    }

    fn leave(&mut self) {
        self.asm.store(ATTEMPT.at(offset_of!(Attempt, fuel)), FUEL);
        self.asm.load(RSP, RBP);
        self.asm.pop(RBP);
        self.asm.ret();
    }

    /// Jumps to the label whose position, counted from `first`, is in the register.
    fn switch(&mut self, number: Gpr, first: usize, labels: &[Label]) {
        let (low, high) = labels.split_at(labels.len() / 2);
        if low.is_empty() {
            return high.iter().for_each(|only| self.asm.jump(*only));
        }
        let lower = if let [only] = low { *only } else { self.asm.label() };
        self.asm.compare_number(W32, number, (first + low.len()) as i32);
        self.asm.jump_if(Below, lower);
        self.switch(number, first + low.len(), high);
        if low.len() > 1 {
            self.asm.bind(lower);
            self.switch(number, first, low);
        }
    }

    fn check_budget(&mut self) {
        self.asm.add(W64, FUEL, -1);
        self.asm.jump_if(Sign, self.exhausted);
        self.asm.address(RAX, RBP.plus(-MOST_BYTES));
        self.asm.compare(RSP, RAX);
        self.asm.jump_if(Below, self.exhausted);
    }

    fn failure(&self) -> Label {
        if self.index < self.first_choice { self.resumptions[0] } else { self.backtrack }
    }

    fn fail_if(&mut self, condition: Condition) {
        self.asm.jump_if(condition, self.failure());
    }

    /// Emits code that seldom runs, which must end in a jump.
    fn aside(&mut self, emit: impl FnOnce(&mut Self)) -> Label {
        self.asm.step_aside();
        let label = self.asm.label_here();
        emit(self);
        self.asm.step_back();
        label
    }

    /// Pushes a record of one word or of three, which keeps the stack aligned. `resume` finds them in their registers again.
    fn record(&mut self, words: &[Gpr], resume: impl FnOnce(&mut Self)) {
        words.iter().for_each(|word| self.asm.push(*word));
        let (number, label) = (self.resumptions.len(), self.asm.label());
        self.asm.push_number(number as i32);
        self.resumptions.push(label);
        self.aside(|this| {
            this.asm.bind(label);
            words.iter().rev().for_each(|word| this.asm.pop(*word));
            resume(this);
        });
    }

    /// Leaves open the choice of going on at a step.
    fn choice(&mut self, step: usize) {
        self.record(&[AT], |this| this.asm.jump(this.labels[step]));
    }

    /// Prepares to change registers, at most three, which an open choice needs to find as they were.
    fn keep(&mut self, numbers: &[u32]) {
        if self.index < self.first_choice {
            return;
        }
        let words = &[RAX, RDX, R11][..numbers.len() | 1];
        words.iter().zip(numbers).for_each(|(word, number)| self.asm.load32(*word, register(*number)));
        self.record(words, |this| {
            words.iter().zip(numbers).for_each(|(word, number)| this.asm.store_part(W32, register(*number), *word));
            this.asm.jump(this.backtrack);
        });
    }

    fn go_to(&mut self, step: usize) {
        if step != self.index + 1 {
            self.asm.jump(self.labels[step]);
        }
    }

    /// Moves on as a helper says, which leaves its other result in [`BOUND`].
    fn call(&mut self, helper: Helper) {
        const SAVED: [Gpr; 4] = [ATTEMPT, TEXT, LENGTH, FUEL];
        SAVED.into_iter().for_each(|word| self.asm.push(word));
        self.asm.set(RDX, self.index as u64);
        self.asm.call(helper as usize);
        SAVED.into_iter().rev().for_each(|word| self.asm.pop(word));
        self.asm.compare_number(W64, RAX, DECLINED as i32);
        self.fail_if(Above);
        self.asm.jump_if(Equal, self.declined);
        self.asm.load(AT, RAX);
        self.asm.load(BOUND, RDX);
    }

    /// Code that has [`take_step`] do the step, and goes on with the next.
    fn slow_step(&mut self) -> Label {
        self.aside(|this| {
            this.call(take_step);
            this.asm.jump(this.labels[this.index + 1]);
        })
    }

    fn scanner(&mut self, set: ByteSet) -> Rc<Scanner> {
        let scanner = self.made.get(set);
        self.scanners.push(scanner.clone());
        scanner
    }

    /// Requires so many more bytes.
    fn need(&mut self, count: usize, otherwise: Label) {
        if count == 1 {
            self.asm.compare(AT, LENGTH);
            return self.asm.jump_if(AboveOrEqual, otherwise);
        }
        self.asm.address(RAX, AT.at(count));
        self.asm.compare(RAX, LENGTH);
        self.asm.jump_if(Above, otherwise);
    }

    fn load_byte(&mut self, to: Gpr, offset: i32) {
        self.asm.load_part(W8, to, TEXT.indexed(AT, 1).plus(offset).into());
    }

    /// Loads the next byte or the one before, or 256 if there is none.
    fn peek(&mut self, to: Gpr, is_behind: bool) {
        let done = self.asm.label();
        self.asm.set(to, 256);
        if is_behind {
            self.asm.test(AT)
        } else {
            self.asm.compare(AT, LENGTH)
        }
        self.asm.jump_if(Equal, done);
        self.load_byte(to, -i32::from(is_behind));
        self.asm.bind(done);
    }

    /// The entry of a table for a byte. It may take R11.
    fn entry(&mut self, table: usize, byte: Gpr) -> Memory {
        if Memory::absolute(table).is_some() {
            return byte.at(table);
        }
        self.asm.set(R11, table as u64);
        R11.indexed(byte, 1)
    }

    /// `NotEqual` then says that the byte is a member.
    fn test(&mut self, set: &Scanner, byte: Gpr) {
        let entry = self.entry(set.table.address(), byte);
        self.asm.compare_number(W8, entry, 0);
    }

    fn jump_if_wide(&mut self, byte: Gpr, label: Label) {
        self.asm.test_bits(byte, 0x80);
        self.asm.jump_if(NotEqual, label);
    }

    fn literal(&mut self, bytes: &[u8]) {
        self.need(bytes.len(), self.failure());
        let (words, rest) = bytes.as_chunks();
        let words = words.iter().map(|word| (W32, 4, i32::from_le_bytes(*word)));
        let mut offset = 0;
        for (width, size, number) in words.chain(rest.iter().map(|byte| (W8, 1, i32::from(*byte)))) {
            self.asm.compare_number(width, TEXT.indexed(AT, 1).at(offset), number);
            self.fail_if(NotEqual);
            offset += size;
        }
        self.asm.add(W64, AT, bytes.len() as i32);
    }

    fn caseless(&mut self, letters: &[u8]) {
        let slow = self.slow_step();
        let differs = self.aside(|this| {
            this.jump_if_wide(RAX, slow);
            this.asm.jump(this.failure());
        });
        // One character may fold to several letters.
        self.need(letters.len(), slow);
        for (offset, letter) in (0..).zip(letters) {
            self.load_byte(RAX, offset);
            self.asm.compute_number(W32, Arithmetic::Or, RAX.into(), 0x20);
            self.asm.compare_number(W32, RAX, (*letter).into());
            self.asm.jump_if(NotEqual, differs);
        }
        self.asm.add(W64, AT, letters.len() as i32);
    }

    fn member(&mut self, set: &Scanner, wide: Option<Label>) {
        self.need(1, self.failure());
        self.load_byte(RAX, 0);
        wide.into_iter().for_each(|slow| self.jump_if_wide(RAX, slow));
        self.test(set, RAX);
        self.fail_if(Equal);
        self.asm.add(W64, AT, 1);
    }

    fn word_boundary(&mut self, word: &Scanner, negated: bool, wide: Option<Label>) {
        for (byte, is_behind) in [(RAX, false), (RDX, true)] {
            self.peek(byte, is_behind);
            wide.into_iter().for_each(|slow| self.jump_if_wide(byte, slow));
            let entry = self.entry(word.table.address(), byte);
            self.asm.load_part(W8, byte, entry.into());
        }
        self.asm.compare(RAX, RDX);
        self.fail_if(if negated { NotEqual } else { Equal });
    }

    fn fork(&mut self, [(first, opens_first), (second, opens_second)]: &[(usize, Rc<Scanner>); 2]) {
        self.peek(RAX, false);
        self.test(opens_first, RAX);
        self.asm.jump_if(Equal, self.labels[*second]);
        self.test(opens_second, RAX);
        self.asm.jump_if(Equal, self.labels[*first]);
        self.choice(*second);
        self.go_to(*first);
    }

    fn dispatch(&mut self, index: u32) -> Option<()> {
        let (table, targets) = (&self.program.dispatches[index as usize], &self.program.targets);
        let (mut lists, mut classes) = (Vec::<&[u32]>::new(), Vec::new());
        for list in table.array_windows().map(|[start, end]| &targets[*start as usize..*end as usize]) {
            let class = lists.iter().position(|known| *known == list).unwrap_or(lists.len());
            lists.extend((class == lists.len()).then_some(list));
            classes.push(u8::try_from(class).ok()?);
        }
        if self.resumptions.len() + lists.iter().map(|list| list.len()).sum::<usize>() > LONGEST {
            return None;
        }
        self.classes.push(classes.into());
        self.peek(RAX, false);
        let entry = self.entry(self.classes.last()?.as_ptr().expose_provenance(), RAX);
        self.asm.load_part(W8, RAX, entry.into());
        let labels: Vec<_> = lists.iter().map(|list| self.try_in_turn(list)).collect();
        self.switch(RAX, 0, &labels);
        Some(())
    }

    fn try_in_turn(&mut self, steps: &[u32]) -> Label {
        let Some((last, earlier)) = steps.split_last() else { return self.backtrack };
        earlier.iter().rfold(self.labels[*last as usize], |rest, step| {
            self.aside(|this| {
                this.record(&[AT], |this| this.asm.jump(rest));
                this.asm.jump(this.labels[*step as usize]);
            })
        })
    }

    fn close(&mut self, group: u8) {
        self.asm.store_part(W32, register(end_of(group.into())), AT);
        self.asm.store_number(W32, register(LAST_CLOSED), group.into());
    }

    /// Compares the position with a field of the input.
    fn compare_input(&mut self, offset: usize) {
        self.asm.load(RAX, ATTEMPT.at(offset_of!(Attempt, input)));
        self.asm.compare(AT, RAX.at(offset));
    }

    /// The end of a sealed body, whose record is then on top again.
    fn cut(&mut self) -> Option<()> {
        let Op::Cut { entered, rewind } = self.program.ops[self.index] else { return None };
        let is_own = |step: &Step| matches!(step, Step::Sealed { after, .. } if usize::from(*after) == self.index + 1);
        self.steps.iter().find(|step| is_own(step))?;
        self.asm.load(RSP, seal(entered));
        self.asm.pop(RAX);
        self.asm.pop(if rewind { AT } else { RAX });
        Some(())
    }

    /// `None` for one that is better interpreted.
    fn step(&mut self, step: &Step) -> Option<()> {
        let next = self.labels.get(self.index + 1).copied();
        match *step {
            Step::Byte(byte) => self.literal(&[byte]),
            Step::Literal(ref bytes) => self.literal(Some(bytes).filter(|bytes| bytes.len() <= LONGEST)?),
            Step::Caseless(ref letters, _) => self.caseless(Some(letters).filter(|letters| letters.len() <= 32)?),
            Step::Set(ref set) => self.member(set, None),
            Step::Character(run) => {
                let (set, slow) = (self.scanner(self.program.runs[run as usize].single.bytes), self.slow_step());
                self.member(&set, Some(slow));
            }
            Step::Peek(ref set) | Step::PeekBehind(ref set) => {
                self.peek(RAX, matches!(step, Step::PeekBehind(_)));
                self.test(set, RAX);
                self.fail_if(Equal);
            }
            Step::Possessive(ref stretch) => self.longest(stretch)?,
            Step::Greedy(ref stretch) => self.greedy(stretch)?,
            Step::Lazy(ref stretch) => self.lazy(stretch)?,
            Step::Fork(ref ways) => self.fork(ways),
            Step::Dispatch(index) => self.dispatch(index)?,
            Step::Jump(to) => self.go_to(to),
            Step::Store(number) => self.asm.store_part(W32, register(number.into()), AT),
            Step::Save(number) => {
                self.keep(&[number.into()]);
                self.asm.store_part(W32, register(number.into()), AT);
            }
            Step::CloseForGood(group) => self.close(group),
            Step::Close(group) => {
                self.keep(&[end_of(group.into()), LAST_CLOSED]);
                self.close(group);
            }
            Step::CloseFrom(group, start) => {
                self.keep(&[start_of(group.into()), end_of(group.into()), LAST_CLOSED]);
                self.asm.load32(RAX, register(start.into()));
                self.asm.store_part(W32, register(start_of(group.into())), RAX);
                self.close(group);
            }
            Step::Clear(first, end) => (first..end).map(|group| end_of(group.into())).for_each(|end| {
                self.keep(&[end]);
                self.asm.store_number(W32, register(end), -1);
            }),
            Step::Back(count) if !self.utf8 => {
                self.asm.compute_number(W64, Arithmetic::Subtract, AT.into(), count.try_into().ok()?);
                self.fail_if(Below);
            }
            Step::Back(_) => self.call(take_step),
            Step::Words(_) => {
                let labels: Vec<_> = targets(self.program, step).into_iter().map(|to| self.labels[to]).collect();
                self.call(take_step);
                self.switch(BOUND, 0, Some(&labels).filter(|labels| labels.len() <= LONGEST)?);
            }
            Step::Backreference(..) | Step::Stateless(_) => return None,
            Step::Reset(counter) => {
                self.keep(&[counter.into()]);
                self.asm.store_number(W32, register(counter.into()), 0);
            }
            Step::CountUpTo(counter, limit, to) => {
                self.keep(&[counter.into()]);
                self.asm.add(W32, register(counter.into()), 1);
                self.asm.compare_number(W32, register(counter.into()), limit as i32);
                self.asm.jump_if(Below, self.labels[to]);
            }
            Step::JumpIfCounted(counter, limit, to) => {
                self.asm.compare_number(W32, register(counter.into()), limit as i32);
                self.asm.jump_if(AboveOrEqual, self.labels[to]);
            }
            Step::JumpIfEmpty(start, to) => {
                self.asm.compute_part(W32, Arithmetic::Compare, AT, register(start.into()).into());
                self.asm.jump_if(Equal, self.labels[to]);
            }
            Step::Sealed { body, otherwise, .. } => {
                let Op::Enter(entered) = self.program.ops[self.index] else { return None };
                let otherwise = otherwise.map_or(self.backtrack, |step| self.labels[usize::from(step)]);
                self.record(&[AT], |this| this.asm.jump(otherwise));
                self.asm.store(seal(entered), RSP);
                self.go_to(body.into());
            }
            Step::Cut => self.cut()?,
            Step::Start => {
                self.asm.test(AT);
                self.fail_if(NotEqual);
            }
            Step::LineStart => {
                self.asm.test(AT);
                self.asm.jump_if(Equal, next?);
                self.need(1, self.failure());
                self.asm.compare_number(W8, TEXT.indexed(AT, 1).plus(-1), b'\n'.into());
                self.fail_if(NotEqual);
            }
            Step::EndOrFinalNewline => {
                self.need(1, next?);
                self.asm.address(RAX, AT.at(1));
                self.asm.compare(RAX, LENGTH);
                self.fail_if(NotEqual);
                self.asm.compare_number(W8, TEXT.indexed(AT, 1), b'\n'.into());
                self.fail_if(NotEqual);
            }
            Step::Position => {
                self.compare_input(offset_of!(Input, position));
                self.fail_if(NotEqual);
            }
            Step::WordBoundary(ref word, negated) => self.word_boundary(word, negated, None),
            Step::WideWordBoundary(word, negated, _) => {
                let (word, slow) = (self.scanner(self.program.sets[word as usize] & ByteSet::BYTES), self.slow_step());
                self.word_boundary(&word, negated, Some(slow));
            }
            Step::Fail => self.asm.jump(self.failure()),
            Step::Match => {
                self.compare_input(offset_of!(Input, min_end));
                self.fail_if(Below);
                self.asm.load(RAX, AT);
                self.leave();
            }
        }
        Some(())
    }
}
