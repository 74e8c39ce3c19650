//! The loop that runs a compile phase which is being recorded, and the instructions that it can follow inputs through.

use super::peek;
use super::steps::{Action, Check};
use crate::base::{BinaryOp, Builtin, Context, Result, Sigil, Vm, Window};
use crate::exec::Flow;
use crate::exec::machine::handlers::run_current;
use keshi_bytecode::{Function, Instruction, Label, Mode, Operand};
use keshi_runtime::{Scalar, Str, Value, flag};

fn jump_when(condition: bool, target: Label) -> Flow {
    if condition { Flow::Jump(target) } else { Flow::Next }
}

/// Whether a step can keep it as an argument, and do nothing with it that runs code or warns of undef.
pub(super) fn is_simple(value: &Value) -> bool {
    value.is_defined() && !value.is_reference() && !matches!(value, Value::Glob(_) | Value::Cell(_))
}

pub(super) fn can_follow(values: &[Value]) -> bool {
    values.iter().all(is_simple) && values.iter().any(|value| value.as_input().is_some())
}

impl Vm {
    /// Runs from `start` until the routine returns or throws.
    #[cold]
    pub(crate) fn follow(&mut self, at: Window, start: Label) -> Result<Flow> {
        let (code, mut index) = (&at.routine().chunk.code, start.0 as usize);
        loop {
            let instruction = code[index].instruction;
            at.frame().pc = &code[index];
            let before = self.recorder.as_deref_mut().map(|recorder| {
                recorder.instruction_count += 1;
                (recorder.instruction_count, recorder.answers.len())
            });
            let followed = if self.recording().is_some() { self.follow_one(at, instruction) } else { Ok(None) };
            let flow = followed.and_then(|flow| flow.map_or_else(|| run_current(self, at), Ok));
            self.take_reads();
            if let (Some(before), Some(next)) = (before, code.get(index + 1)) {
                self.keep_only_truth(instruction, next.instruction, before);
            }
            self.record_locale();
            index = match flow? {
                Flow::Next => index + 1,
                Flow::Jump(target) | Flow::Repeat(target) | Flow::Observe(target) => target.0 as usize,
                Flow::Return => return Ok(Flow::Return),
            };
        }
    }

    /// Lets a run give another false or true value, if the instruction's one answer is only going to be tested.
    fn keep_only_truth(&mut self, done: Instruction, next: Instruction, (count, answers): (u64, usize)) {
        use Instruction::*;
        if let Native { function: Builtin::FileTest, dst, .. } | FieldGet { dst, .. } | HashGet { dst, .. } = done
            && let JumpIf { value, .. } | Unary { function: Function::Not, src: value, .. } = next
            && value.is_temporary()
            && value.same_slot(dst)
            && let Some(recorder) = self.recording()
            && recorder.instruction_count == count
            && recorder.steps.last().is_some_and(|(_, question)| question.is_some())
            && let [answer] = &mut recorder.answers[answers..]
            && matches!(answer.check, Check::Tag(_))
        {
            answer.check = Check::Truth(answer.value.plain_truth());
        }
    }

    /// Whether the scalar's magic can be asked for its value once more than the program asks.
    fn has_pure_magic(&self, scalar: &Scalar) -> bool {
        self.scalar_magic(scalar).is_some_and(|magic| {
            magic.is_pure() || magic.element().is_some_and(|(container, _)| self.is_watched(&container))
        })
    }

    /// The operands' values, if one is an input and a step can take them all. They are not used up.
    fn followed(&mut self, at: Window, operands: &[Operand]) -> Result<Option<Vec<Value>>> {
        let slots = || operands.iter().filter(|operand| !operand.is_none()).map(|operand| at.peek(*operand));
        let is_pure = |slot: &Value| matches!(slot, Value::Cell(cell) if self.has_pure_magic(cell));
        if !slots().any(|slot| slot.as_input().is_some() || is_pure(slot))
            || !slots().all(|slot| is_simple(slot) || is_pure(slot))
        {
            return Ok(None);
        }
        let values = slots().map(|slot| self.fetch(&slot.clone())).collect::<Result<Vec<_>>>()?;
        Ok(can_follow(&values).then_some(values))
    }

    /// The result of a step on the operands, which are then used up.
    fn step_on(&mut self, at: Window, action: Action, operands: &[Operand]) -> Result<Option<Value>> {
        let result = self.followed(at, operands)?.and_then(|values| self.record_one(action, &values, None));
        operands.iter().filter(|_| result.is_some()).for_each(|operand| at.release(*operand));
        Ok(result)
    }

    fn compute(&mut self, at: Window, action: Action, operands: &[Operand], dst: Operand) -> Result<Option<Flow>> {
        let Some(result) = self.step_on(at, action, operands)? else { return Ok(None) };
        at.set(self, dst, result).map(|()| Some(Flow::Next))
    }

    /// `None` if the instruction is still to be run, as it would be in any program.
    fn follow_one(&mut self, at: Window, instruction: Instruction) -> Result<Option<Flow>> {
        use Instruction::*;
        let (op, mode, dst, operands) = match instruction {
            Add { mode, dst, left, right } => (BinaryOp::Add, mode, dst, [left, right]),
            Subtract { mode, dst, left, right } => (BinaryOp::Subtract, mode, dst, [left, right]),
            Multiply { mode, dst, left, right } => (BinaryOp::Multiply, mode, dst, [left, right]),
            Divide { mode, dst, left, right } => (BinaryOp::Divide, mode, dst, [left, right]),
            Modulo { mode, dst, left, right } => (BinaryOp::Modulo, mode, dst, [left, right]),
            Binary { op, mode, dst, left, right } if op != BinaryOp::Smartmatch => (op, mode, dst, [left, right]),
            Unary { function: Function::Defined | Function::Ref, .. } => return Ok(None),
            Unary { function, dst, src } => return self.compute(at, Action::Unary(function), &[src], dst),
            Concat { dst, parts } => return self.compute(at, Action::Concat, at.list(parts), dst),
            Append { target, parts } => {
                let start = Some(target.shared()).filter(|target| at.peek(*target).is_defined());
                let operands: Vec<_> = start.iter().chain(at.list(parts)).copied().collect();
                return self.compute(at, Action::Concat, &operands, target);
            }
            Substring { dst, text, offset, length } => {
                return self.compute(at, Action::Builtin(Builtin::Substr), &[text, offset, length], dst);
            }
            JumpIf { when, value, target } => {
                let is_false = self.step_on(at, Action::Unary(Function::Not), &[value])?;
                return Ok(is_false.map(|is_false| jump_when(is_false.plain_truth() != when, target)));
            }
            JumpCompare { op, when, left, right, target } | JumpEqual { op, when, left, right, target } => {
                let holds = self.step_on(at, Action::Binary(op, Mode::PLAIN), &[left, right])?;
                return Ok(holds.map(|holds| jump_when(holds.plain_truth() == when, target)));
            }
            Match { dst, site, subject } => {
                let Some(is_found) = self.follow_match(at, site, subject)? else { return Ok(None) };
                if !dst.is_none() {
                    at.set(self, dst, is_found.into())?;
                } else if is_found {
                    self.push_groups();
                }
                return Ok(Some(Flow::Next));
            }
            JumpMatch { when, site, subject, target } => {
                return Ok(self.follow_match(at, site, subject)?.map(|is_found| jump_when(is_found == when, target)));
            }
            Substitute { dst, site, subject } => return self.follow_substitution(at, dst, site, subject),
            ArrayLength { offset: 0, dst, array }
                if let Some(count) = self.argument_count(at.array(array, flag::OPAQUE)) =>
            {
                return at.set(self, dst, count).map(|()| Some(Flow::Next));
            }
            Update { sigil: Sigil::Hash, op, mode, dst, container, key, value }
                if mode.has(Mode::ASSIGN)
                    && let Some(result) =
                        self.follow_update(at, Action::Binary(op, mode), [container, key, value])? =>
            {
                return at.set_if_any(self, dst, result).map(|()| Some(Flow::Next));
            }
            _ => return self.follow_key(at, instruction),
        };
        self.compute(at, Action::Binary(op, mode), &operands, dst)
    }

    /// Changes an element of `%ENV` or of a plain hash, and returns its new value.
    fn follow_update(&mut self, at: Window, action: Action, [hash, key, value]: [Operand; 3]) -> Result<Option<Value>> {
        let (Some(hash), Value::Str(name)) = (at.hash(hash, flag::OPAQUE | flag::READ_ONLY), at.peek(key).clone())
        else {
            return Ok(None);
        };
        let holder = hash.reference();
        let left = match self.is_watched(&holder) {
            true => self.hash_fetch(hash, &name)?,
            false => hash.get(&name).filter(|_| !hash.has(flag::MAGIC)).unwrap_or_default(),
        };
        let values = [left, at.peek(value).clone()];
        let Some(result) = can_follow(&values).then(|| self.record_one(action, &values, None)).flatten() else {
            return Ok(None);
        };
        [key, value].into_iter().for_each(|operand| at.release(operand));
        self.hash_store(hash, &name, result.clone()).map(|()| Some(result))
    }

    /// The input that is a pattern's subject, a copy of its text that nothing else has, and a copy of the site.
    fn followed_subject(
        &mut self,
        at: Window,
        site: u32,
        subject: Operand,
    ) -> Result<Option<(Value, Str, Box<crate::patterns::Site>)>> {
        if matches!(at.raw(subject), Value::Cell(cell) if cell.position().is_some()) {
            return Ok(None);
        }
        let Some(input) = self.followed(at, &[subject])?.and_then(|mut values| values.pop()) else { return Ok(None) };
        let text = peek(&input).plain_str();
        let copy = self.copy_site(&at.routine().patterns[site as usize], &text)?;
        Ok(copy.map(|copy| (input, Str::new(text.bytes(), text.is_utf8()), Box::new(copy))))
    }

    fn follow_match(&mut self, at: Window, site: u32, subject: Operand) -> Result<Option<bool>> {
        let Some((input, text, copy)) = self.followed_subject(at, site, subject)? else { return Ok(None) };
        let results = self.record(Action::Match(copy), std::slice::from_ref(&input), Context::List, None);
        let Some(results) = results else { return Ok(None) };
        at.release(subject);
        let is_found = self.test_pattern(&at.routine().patterns[site as usize], &text, 0)?;
        if is_found {
            self.lend_groups(text, input, results[1..].to_vec());
        }
        Ok(Some(is_found))
    }

    fn follow_substitution(&mut self, at: Window, dst: Operand, site: u32, subject: Operand) -> Result<Option<Flow>> {
        if matches!(at.raw(subject), Value::Cell(cell) if cell.has(flag::READ_ONLY)) {
            return Ok(None);
        }
        let Some((input, text, copy)) = self.followed_subject(at, site, subject)? else { return Ok(None) };
        let results = self.record(Action::Substitute(copy), std::slice::from_ref(&input), Context::List, None);
        let Some([is_found, changed, count]) = results.as_deref() else { return Ok(None) };
        let site = &at.routine().patterns[site as usize];
        if is_found.plain_truth() {
            self.substitute(site, text.clone(), 0, None, |_| {})?;
            self.lend_groups(text, input, Vec::new());
        }
        let result = match is_found.plain_truth() {
            _ if site.returns_copy() => changed.clone(),
            true => at.set(self, subject, changed.clone()).map(|()| count.clone())?,
            false => Value::False,
        };
        at.set(self, dst, result).map(|()| Some(Flow::Next))
    }
}
