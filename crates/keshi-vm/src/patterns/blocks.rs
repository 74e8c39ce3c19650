//! Code in patterns: `(?{ })`, `(??{ })` and `(?(?{ })...)`.
//!
//! What a block localises, and the `$^R` that it sets, last until the matcher backtracks over it or the match ends.

use super::matching::set_position_in;
use super::{CustomPattern, Lease, Modifiers, Pattern, Program};
use crate::base::{Category, Context, Frame, Result, Unwind, Vm, Window};
use keshi_regex::{Host, Input, Matcher, Progress, Regex, Stop};
use keshi_runtime::{Position, Ptr, Scalar, Str, Value};
use std::rc::Rc;

pub(super) struct Runner<'a> {
    vm: &'a mut Vm,
    outermost: &'a Rc<Pattern>,
    /// Those from `(??{ })` that have blocks of their own, whose tags count from 1.
    patterns: Vec<Rc<Pattern>>,
    subject: &'a Str,
    /// `$_`, whose `pos` follows the matcher.
    topic: Ptr<Scalar>,
    /// `$^R`
    result: Ptr<Scalar>,
    result_glob: Ptr<keshi_runtime::Glob>,
    /// The record that `$1` reads inside a block.
    record: Lease,
    /// The one that it read before the search.
    outer_match: u32,
    /// The height of the undo log and the value of `$^R` before each block on the current path.
    checkpoints: Vec<(usize, Value)>,
    failure: Option<Box<Unwind>>,
}

impl Vm {
    pub(crate) fn is_in_pattern_block(&self) -> bool {
        self.patterns.running_block != 0
    }

    #[cold]
    fn remember_result_glob(&mut self) -> Ptr<keshi_runtime::Glob> {
        let glob = self.glob("\x12");
        self.patterns.result_glob.insert(glob).clone()
    }

    /// The variable that the running instruction matches against, which a block sees as `$_`.
    fn matched_scalar(&mut self) -> Option<Ptr<Scalar>> {
        use keshi_bytecode::Instruction::*;
        let frame = self.frames().next()?;
        let (Match { subject, .. }
        | MatchGlobal { subject, .. }
        | JumpMatch { subject, .. }
        | JumpMatchGlobal { subject, .. }) = frame.routine()?.chunk.code[frame.index()].instruction
        else {
            return None;
        };
        // SAFETY: the innermost frame is running its routine, and outlives this call.
        let Value::Cell(cell) = unsafe { Window::new(self.frame) }.raw(subject).clone() else {
            return None;
        };
        Some(self.position_holder(&cell)).filter(|cell| !cell.has(keshi_runtime::flag::MAGIC))
    }

    pub(crate) fn is_pattern_block(&self, frame: &Frame) -> bool {
        frame.code().is_some_and(|code| code.address() == self.patterns.running_block)
    }

    /// Whether the call that is ending is of a code block, and so must leave what it localised.
    pub(crate) fn is_ending_pattern_block(&self) -> bool {
        self.frames().next().is_some_and(|frame| self.is_pattern_block(frame))
    }
}

impl Runner<'_> {
    #[inline(always)]
    pub(super) fn search(
        vm: &mut Vm,
        pattern: &Rc<Pattern>,
        regex: &Regex,
        subject: &Str,
        input: &Input<'_>,
        matcher: &mut Matcher,
    ) -> Result<bool> {
        vm.scoped(|vm| {
            let topic = match vm.matched_scalar() {
                Some(scalar) => scalar,
                None => Scalar::new(vm.taint_if_seen(subject.clone().into())),
            };
            let result_glob = vm.patterns.result_glob.clone().unwrap_or_else(|| vm.remember_result_glob());
            let (position, result) = (topic.position(), result_glob.scalar());
            vm.local_alias(&vm.globs.topic.clone(), topic.clone());
            let (record, checkpoints) = match vm.patterns.leftovers.take() {
                Some(leftovers) => leftovers,
                None => (vm.patterns.lease(), Vec::new()),
            };
            vm.patterns.records[record.index as usize].is_marked = vm.is_tainting() && vm.taints_captures(pattern);
            let mut runner = Runner {
                outer_match: vm.last_match,
                result_glob,
                vm,
                outermost: pattern,
                patterns: Vec::new(),
                subject,
                topic,
                result,
                record,
                checkpoints,
                failure: None,
            };
            let found = matcher.search(regex, input, &mut runner);
            runner.topic.set_position(position);
            runner.checkpoints.clear();
            runner.vm.patterns.leftovers = Some((runner.record, runner.checkpoints));
            found.map_err(|stop| runner.failure.unwrap_or_else(|| runner.vm.stopped(stop)))
        })
    }

    fn call(&mut self, progress: &Progress<'_>) -> Result<Value> {
        let pattern = self.patterns.get(progress.owner.wrapping_sub(1)).unwrap_or(self.outermost);
        self.vm.patterns.records[self.record.index as usize].fill(pattern, self.subject, progress.captures);
        self.vm.last_match = self.record.index;
        let position = Position { offset: progress.captures.offsets[1], after_empty_match: false };
        set_position_in(&self.topic, self.subject, position);
        if let Some(mark) = progress.mark {
            self.vm.verb_variable("REGMARK").set(Str::new(mark, pattern.source.is_utf8()).into());
        }
        let block = &pattern.blocks[progress.block];
        let outer = std::mem::replace(&mut self.vm.patterns.running_block, block.address());
        let records = self.vm.patterns.block_records.replace((self.record.index, self.outer_match));
        let result = self.vm.call_block(block, Context::Scalar);
        self.vm.patterns.block_records = records;
        self.vm.patterns.running_block = outer;
        result
    }

    fn postponed(&mut self, progress: &Progress<'_>) -> Result<(Rc<Regex>, usize)> {
        let value = self.call(progress).and_then(|value| self.vm.overloaded_pattern(value))?;
        let value = self.vm.pattern_part(&value)?;
        let pattern = match Pattern::of(&value) {
            Some(pattern) => pattern,
            None if !value.is_defined() => {
                self.vm.warn(Category::Uninitialized, "Use of uninitialized value")?;
                self.vm.compile_pattern(Str::default(), Modifiers::default())?
            }
            None => {
                let was_seen = std::mem::take(&mut self.vm.taint.is_seen);
                let source = self.vm.to_str(&value)?;
                let is_tainted = std::mem::replace(&mut self.vm.taint.is_seen, was_seen);
                self.vm.compile_pattern(source, Modifiers { is_tainted, ..Modifiers::of(progress.flags) })?
            }
        };
        let pattern = match &pattern.program {
            Program::Builtin(_) => pattern,
            Program::Custom(custom) => self.stand_in(&**custom, progress.captures.offsets[1])?,
        };
        let Some(regex) = pattern.regex() else { return Err(self.vm.stopped(Stop::Host)) };
        let regex = self.vm.settled_regex(&pattern, regex)?;
        if pattern.blocks.is_empty() {
            return Ok((regex, 0));
        }
        let known = self.patterns.iter().rev().take(8).position(|known| Rc::ptr_eq(known, &pattern));
        if known.is_none() {
            self.patterns.push(pattern);
        }
        Ok((regex, self.patterns.len() - known.unwrap_or(0)))
    }

    /// A built-in pattern that takes what another engine's does at `start`, if that matches there.
    pub fn stand_in(&mut self, custom: &dyn CustomPattern, start: usize) -> Result<Rc<Pattern>> {
        let input = Input { start, position: start, ..Input::new(self.subject.bytes(), self.subject.is_utf8()) };
        let source = match custom.search(self.vm, self.subject, &input)? {
            Some(found) if found.offsets[0] == start => {
                format!("(?s:.{{{}}})", self.subject.char_offset(found.offsets[1]) - self.subject.char_offset(start))
            }
            _ => "(?!)".into(),
        };
        self.vm.compile_pattern(source.into(), Modifiers::default())
    }

    #[inline(always)]
    fn guard<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> std::result::Result<T, Stop> {
        work(self).map_err(|failure| {
            self.failure = Some(failure);
            Stop::Host
        })
    }
}

impl Host for Runner<'_> {
    fn poll(&mut self) -> std::result::Result<(), Stop> {
        self.guard(|runner| runner.vm.poll())
    }

    fn run_block(&mut self, progress: &Progress<'_>) -> std::result::Result<(), Stop> {
        self.guard(|runner| {
            let value = runner.call(progress)?;
            // The block may have given the name another variable.
            runner.result = runner.result_glob.scalar();
            runner.result.set(value);
            Ok(())
        })
    }

    fn test_block(&mut self, progress: &Progress<'_>) -> std::result::Result<bool, Stop> {
        self.guard(|runner| runner.call(progress).and_then(|value| runner.vm.is_true(&value)))
    }

    fn postponed_pattern(&mut self, progress: &Progress<'_>) -> std::result::Result<(Rc<Regex>, usize), Stop> {
        self.guard(|runner| runner.postponed(progress))
    }

    fn checkpoint(&mut self) -> usize {
        self.checkpoints.push((self.vm.undo.len(), self.result.get()));
        self.checkpoints.len() - 1
    }

    fn rewind(&mut self, checkpoint: usize) -> std::result::Result<(), Stop> {
        let Some((height, result)) = self.checkpoints.drain(checkpoint..).next() else { return Ok(()) };
        self.result.set(result);
        self.guard(|runner| runner.vm.unwind_to(height))
    }
}
