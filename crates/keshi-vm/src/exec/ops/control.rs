//! Jumps, loops and returns.

use super::*;
use crate::base::{HandedOn, LIST, Unwind};
use crate::magic::Creation;
use crate::values::ranges::string_after;
use keshi_runtime::{Array, Ptr, Scalar};
use keshi_syntax::tree::{LoopOp, SubKind};

#[inline(always)]
pub(crate) fn jump(_: &mut Vm, _: Window, _: &Op, target: Label) -> Result<Flow> {
    Ok(Flow::Jump(target))
}

#[inline(always)]
pub(crate) fn repeat(vm: &mut Vm, _: Window, _: &Op, target: Label) -> Result<Flow> {
    vm.poll().map(|()| Flow::Repeat(target))
}

#[inline(always)]
pub(crate) fn jump_if(vm: &mut Vm, at: Window, _: &Op, when: bool, value: Operand, target: Label) -> Result<Flow> {
    let truth = match at.raw(value) {
        Value::Undef | Value::False => false,
        Value::True => true,
        Value::Int(number) => *number != 0,
        _ => truth_of(vm, at, value)?,
    };
    Ok(jump_when(truth == when, target))
}

/// The operand of a test, as a temporary only if the test is to use it up.
#[inline(always)]
fn tested(at: Window, operand: Operand) -> Operand {
    match operand.keeps_reference() {
        true if at.raw(operand).is_reference() => operand.cooked().shared(),
        true => operand.cooked(),
        false => operand,
    }
}

#[inline(never)]
fn truth_of(vm: &mut Vm, at: Window, operand: Operand) -> Result<bool> {
    let operand = tested(at, operand);
    let value = at.peek(operand);
    if matches!(value, Value::Cell(_)) || value.referent().is_some_and(|object| object.may_overload()) {
        let value = at.take(vm, operand)?;
        return vm.is_true(&value);
    }
    let truth = value.plain_truth();
    at.release(operand);
    Ok(truth)
}

#[inline(always)]
pub(crate) fn jump_defined(vm: &mut Vm, at: Window, _: &Op, when: bool, value: Operand, target: Label) -> Result<Flow> {
    let value = tested(at, value);
    let is_defined = match at.peek(value) {
        Value::Cell(_) => at.take(vm, value)?.is_defined(),
        plain => plain.is_defined(),
    };
    at.release(value);
    Ok(jump_when(is_defined == when, target))
}

#[inline(never)]
pub(crate) fn start_range(vm: &mut Vm, at: Window, _: &Op, state: Operand, from: Operand, to: Operand) -> Result<()> {
    if let (&Value::Int(from), &Value::Int(to)) = (&*at.raw(from), &*at.raw(to)) {
        at.raw(state).overwrite(Value::Int(from));
        at.raw(state.following()).overwrite(Value::Int(to));
        return Ok(());
    }
    let (operands, (from, to)) = ([from, to], (at.take(vm, from)?, at.take(vm, to)?));
    let (first, second) = match vm.range_bounds(&from, &to)? {
        Some((first, last)) => {
            operands
                .into_iter()
                .zip([&from, &to])
                .for_each(|(operand, end)| crate::values::numeric_use::numify_origin(at, operand, end));
            (first.into(), last.into())
        }
        None => {
            let (first, last) = vm.string_range_ends(&from, &to)?;
            (Array::from_values([first.into(), last.into()]).into(), Value::True)
        }
    };
    *at.raw(state) = first;
    *at.raw(state.following()) = second;
    Ok(())
}

#[inline(never)]
pub(crate) fn start_walk(vm: &mut Vm, at: Window, op: &Op, glob: Operand, state: Operand) -> Result<()> {
    if let Value::ArrayRef(array) = at.raw(state) {
        vm.undo.push(crate::symbols::Undo::Walk(array.clone(), at.slot(state), array.has(flag::WALKED)));
        array.set_flag(flag::WALKED);
    }
    save_scalar(vm, at, op, glob)
}

/// Takes the cell out of a loop's variable, which is a register or a glob's scalar.
#[inline(always)]
fn take_cell(at: Window, variable: Operand) -> Option<Ptr<Scalar>> {
    match at.raw(variable) {
        Value::Glob(glob) if variable.is_constant() => glob.replace_scalar(None),
        slot => match slot.take() {
            Value::Cell(cell) => Some(cell),
            other => {
                other.discard();
                None
            }
        },
    }
}

#[inline(always)]
fn put_cell(at: Window, variable: Operand, cell: Ptr<Scalar>) {
    match at.raw(variable) {
        Value::Glob(glob) if variable.is_constant() => drop(glob.replace_scalar(Some(cell))),
        slot => slot.overwrite(Value::Cell(cell)),
    }
}

/// A cell for `value`: the old one, if nothing else knows it.
#[inline(always)]
fn recycle(old: Option<Ptr<Scalar>>, value: Value) -> Ptr<Scalar> {
    match old {
        Some(cell) if cell.count() == 1 && cell.is_plain() => {
            Slot::inside(&cell).get().overwrite(value);
            cell
        }
        _ => Scalar::new(value),
    }
}

#[inline(always)]
pub(crate) fn next_in_range(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    state: Operand,
    variable: Operand,
    target: Label,
) -> Result<Flow> {
    let (Value::Int(next), Value::Int(last)) = (at.raw(state), at.raw(state.following())) else {
        return next_string(vm, at, state, variable, target);
    };
    let number = *next;
    if number > *last {
        return Ok(Flow::Next);
    }
    // At the very top of the integers, the end comes down instead.
    if number == i64::MAX {
        *last -= 1
    } else {
        *next += 1
    }
    if variable.is_constant() {
        alias_value(at, variable, Value::Int(number));
    } else {
        at.raw(variable).overwrite(Value::Int(number));
    }
    vm.poll().map(|()| Flow::Repeat(target))
}

#[inline(never)]
fn alias_value(at: Window, variable: Operand, value: Value) {
    put_cell(at, variable, recycle(take_cell(at, variable), value));
}

/// The state of a range of strings is an array of the next one, if there is any, and the last.
#[inline(never)]
fn next_string(vm: &mut Vm, at: Window, state: Operand, variable: Operand, target: Label) -> Result<Flow> {
    let ends = at.array(state, 0).and_then(|ends| Slot::element(ends, 0).zip(Slot::element(ends, 1)));
    let Some((next, Value::Str(last))) = ends.map(|(next, last)| (next.get(), last.peek())) else {
        return Ok(Flow::Next);
    };
    let Value::Str(text) = next.take() else { return Ok(Flow::Next) };
    next.overwrite(string_after(&text, last).into());
    if variable.is_constant() {
        alias_value(at, variable, text.into())
    } else {
        at.raw(variable).overwrite(text.into())
    }
    vm.poll().map(|()| Flow::Repeat(target))
}

#[inline(always)]
pub(crate) fn next_element(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    private: bool,
    state: Operand,
    variable: Operand,
    target: Label,
) -> Result<Flow> {
    if advance::<1>(vm, at, private, state, variable)? {
        vm.poll().map(|()| Flow::Repeat(target))
    } else {
        Ok(Flow::Next)
    }
}

#[inline(always)]
pub(crate) fn previous_element(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    state: Operand,
    variable: Operand,
    target: Label,
) -> Result<Flow> {
    if advance::<-1>(vm, at, false, state, variable)? {
        vm.poll().map(|()| Flow::Repeat(target))
    } else {
        Ok(Flow::Next)
    }
}

/// The usual pass of a loop, in which the variable keeps its cell and no count of that changes.
#[inline(always)]
fn move_cell_along(at: Window, array: &Array, (last, index): (usize, usize), private: bool, variable: Operand) -> bool {
    let Some(next) = Slot::element(array, index).filter(|_| !array.has(flag::MAGIC)) else { return false };
    if matches!(next.get(), Value::Hole | Value::Cell(_)) {
        return false;
    }
    if private && !variable.is_constant() {
        at.raw(variable).overwrite(next.get().clone());
        return true;
    }
    let Some(cell) =
        at.existing_cell(variable).filter(|cell| cell.count() == 2 - u32::from(private) && cell.is_plain())
    else {
        return false;
    };
    let inside = Slot::inside(cell);
    if private {
        inside.get().overwrite(next.get().clone());
        return true;
    }
    let Some(previous) = Slot::element(array, last) else { return false };
    if !matches!(previous.get(), Value::Cell(held) if std::ptr::eq(&**held, cell)) {
        return false;
    }
    let held = previous.get().take();
    previous.init(inside.get().take());
    inside.init(next.get().take());
    next.init(held);
    true
}

#[inline(never)]
pub(crate) fn advance<const STEP: i64>(
    vm: &mut Vm,
    at: Window,
    private: bool,
    state: Operand,
    variable: Operand,
) -> Result<bool> {
    let (Value::ArrayRef(array), Value::Int(position)) = (at.raw(state), at.raw(state.following())) else {
        return Ok(false);
    };
    let (last, index) = if STEP > 0 { (*position - 1, *position) } else { (*position, *position - 1) };
    let (last, index) = (last as usize, index as usize);
    if move_cell_along(at, array, (last, index), private, variable) {
        *position += STEP;
        return Ok(true);
    }
    let old = take_cell(at, variable);
    // An element that only this loop aliased goes back inline.
    if let Some(cell) = old.as_ref().filter(|cell| cell.count() == 2 && cell.is_plain())
        && let Some(previous) = Slot::element(array, last)
        && matches!(previous.get(), Value::Cell(held) if held == cell)
    {
        previous.get().overwrite(Slot::inside(cell).get().take());
    }
    *position += STEP;
    match Slot::element(array, index).filter(|_| !array.has(flag::MAGIC)).map(Slot::get) {
        None | Some(Value::Hole) => {
            let array = array.clone();
            let is_past_end = if STEP > 0 { index >= vm.array_len(&array)? } else { (index as i64) < 0 };
            if is_past_end {
                return Ok(false);
            }
            put_cell(at, variable, vm.array_cell(&array, index as i64, Creation::OnAssignment)?);
        }
        Some(Value::Cell(cell)) => put_cell(at, variable, cell.clone()),
        Some(value) if private && !variable.is_constant() => at.raw(variable).overwrite(value.clone()),
        Some(value) if private => put_cell(at, variable, recycle(old, value.clone())),
        Some(slot) => {
            let cell = recycle(old, slot.take());
            slot.overwrite(Value::Cell(cell.clone()));
            put_cell(at, variable, cell);
        }
    }
    Ok(true)
}

#[inline(never)]
pub(crate) fn loop_control(vm: &mut Vm, at: Window, _: &Op, op: LoopOp, label: Operand) -> Result<()> {
    let label = if label.is_none() { None } else { Some(at.take(vm, label).and_then(|label| vm.to_str(&label))?) };
    Err(Box::new(vm.leave_for_loop(op, label)?))
}

#[inline(never)]
pub(crate) fn goto(vm: &mut Vm, at: Window, _: &Op, destination: Operand, live: u32) -> Result<()> {
    let destination = at.take(vm, destination)?;
    let Value::CodeRef(code) = destination else {
        let label = vm.to_str(&destination)?;
        let unwind = vm.leave_for_label(label)?;
        at.clear(live, at.routine().chunk.register_count);
        return Err(Box::new(unwind));
    };
    let code = match code.is_defined() {
        true => code,
        false => match vm.find_stand_in(&code)? {
            Some(stand_in) => stand_in,
            None => return Err(vm.error(format!("Goto undefined subroutine &{}", code.full_name()))),
        },
    };
    let problem = match at.routine().sub.kind {
        _ if at.frame().is_in_eval_block() => Some("Can't goto subroutine from an eval-block"),
        SubKind::Unit if vm.is_in_eval() => Some("Can't goto subroutine from an eval-string"),
        SubKind::Unit => Some("Can't goto subroutine outside a subroutine"),
        SubKind::Block => Some("Can't goto subroutine outside a subroutine"),
        _ if at.frame().is_callback()
            || (at.frame().first_argument.is_null()
                && vm.frames().nth(1).is_some_and(crate::exec::recover::is_sorting)) =>
        {
            Some("Can't goto subroutine from a sort sub (or similar callback)")
        }
        SubKind::Named | SubKind::Anonymous => None,
    };
    if let Some(problem) = problem {
        return Err(vm.error(problem));
    }
    // Arguments that are still on the list stack stand for slots that outlast this call, and so the next.
    let arguments =
        passed(at).map_or_else(|| HandedOn::Real(vm.real_arguments()), |passed| HandedOn::Passed(passed.to_vec()));
    Err(Box::new(Unwind::TailCall(code, arguments)))
}

#[inline(always)]
pub(crate) fn return_value(vm: &mut Vm, at: Window, _: &Op, value: Operand, live: u32) -> Result<Flow> {
    let result = at.take(vm, value)?;
    at.result().init(result);
    at.clear(0, live);
    vm.poll().map(|()| Flow::Return)
}

#[inline(always)]
pub(crate) fn return_list(vm: &mut Vm, at: Window, _: &Op, mark: Operand, items: List, live: u32) -> Result<Flow> {
    #[inline(never)]
    fn run(vm: &mut Vm, at: Window, mark: Operand, items: List, live: u32) -> Result<()> {
        let (mark, base) = (at.mark(vm, mark), at.base());
        at.push(vm, items)?;
        base.remove_to(mark, vm);
        if base.height() == vm.stack.top && at.frame().context != keshi_bytecode::Context::List {
            at.clear(0, live);
            return vm.poll();
        }
        // One plain value is returned more cheaply as it would be in scalar context.
        if let [only] = base.values(vm)
            && !at.routine().sub.is_lvalue
            && !matches!(only, Value::Hole | Value::Cell(_) | Value::Alias(_) | Value::Literal(_))
        {
            at.result().init(only.take());
            base.truncate(vm);
            at.clear(0, live);
            return vm.poll();
        }
        if at.routine().sub.is_lvalue && at.frame().lvalue() == keshi_bytecode::Lvalue::No {
            resolve_values(vm, base)?;
        }
        at.result().init(LIST);
        at.clear(0, live);
        vm.poll()
    }
    run(vm, at, mark, items, live).map(|()| Flow::Return)
}
