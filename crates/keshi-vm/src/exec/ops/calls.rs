//! Calls of subs, methods and built-in functions.

use super::*;
use crate::base::origin::{invocant_cell, invocant_slot};

use crate::magic::Creation;
use keshi_bytecode::{Instruction, Lvalue};
use keshi_runtime::{Array, Code, Ptr};

#[inline(always)]
fn callee_code(vm: &mut Vm, at: Window, callee: Operand) -> Result<Ptr<Code>> {
    match at.peek(callee) {
        Value::Glob(glob) if let Some(code) = glob.code() => Ok(code),
        Value::CodeRef(code) if !code.has(flag::OPAQUE | flag::FORMAT) => Ok(code.clone()),
        _ => other_code(vm, at, callee),
    }
}

#[inline(never)]
fn other_code(vm: &mut Vm, at: Window, callee: Operand) -> Result<Ptr<Code>> {
    match at.take(vm, callee.shared())? {
        Value::Glob(glob) => Ok(glob.code().unwrap_or_else(|| vm.undeclared_code(&glob))),
        Value::Str(name) if !vm.has_hint(keshi_syntax::pragmas::hint::STRICT_REFS) => {
            let glob = vm.symbolic_glob(&name.text());
            Ok(glob.code().unwrap_or_else(|| vm.undeclared_code(&glob)))
        }
        other => vm.code_to_call(&other),
    }
}

/// Objects that only the argument list holds last until the end of the statement, in the list's mark.
#[inline(always)]
fn keep_temporaries(at: Window, mark: Operand, arguments: &mut [Value]) {
    let is_last =
        |argument: &&mut Value| argument.referent().is_some_and(|object| object.is_blessed() && object.count() == 1);
    if arguments.iter_mut().any(|argument| is_last(&argument)) {
        *at.raw(mark) = Array::from_values(arguments.iter_mut().filter(is_last).map(Value::take)).into();
    }
}

/// Calls `code` on the arguments above `start`.
#[inline(always)]
fn enter(
    vm: &mut Vm,
    at: Window,
    code: &Code,
    start: Mark,
    (context, lvalue): (Context, Lvalue),
    dst: Operand,
    mark: Operand,
) -> Result<()> {
    if lvalue == Lvalue::Assign {
        vm.check_lvalue(code).inspect_err(|_| start.truncate(vm))?;
    }
    let end = Mark::top(vm);
    // SAFETY: the mark is a height of the list stack, in this frame's part of it.
    let outcome = unsafe { vm.invoke(code, start.height(), context) };
    receive(vm, at, outcome, (start, end), (context, lvalue), dst, mark)
}

#[inline(always)]
fn receive(
    vm: &mut Vm,
    at: Window,
    outcome: Result<Value>,
    (start, end): (Mark, Mark),
    (context, lvalue): (Context, Lvalue),
    dst: Operand,
    mark: Operand,
) -> Result<()> {
    let mut result = std::mem::ManuallyDrop::new(outcome.inspect_err(|_| start.truncate(vm))?);
    if !mark.is_none() {
        keep_temporaries(at, mark, start.values_below(end, vm));
    }
    if lvalue != Lvalue::No && context != Context::List && matches!(*result, Value::Hole) {
        return keep_cell(vm, at, start, end, dst);
    }
    conclude(vm, at, &mut result, (start, end), context, dst)
}

#[cold]
fn keep_cell(vm: &mut Vm, at: Window, start: Mark, end: Mark, dst: Operand) -> Result<()> {
    let cell = end.values(vm).last_mut().map(Value::take);
    start.truncate(vm);
    at.set(vm, dst, cell.unwrap_or_default()).and_then(|()| vm.poll_after_call())
}

/// Drops a call's arguments, and moves its result to where the context wants it.
#[inline(always)]
fn conclude(
    vm: &mut Vm,
    at: Window,
    result: &mut Value,
    (start, end): (Mark, Mark),
    context: Context,
    dst: Operand,
) -> Result<()> {
    #[inline(never)]
    fn reduce(vm: &mut Vm, result: &mut Value, start: Mark, end: Mark, context: Context) -> Result<()> {
        // SAFETY: both are heights of the list stack, in this frame's part of it.
        unsafe { vm.finish(Ok(result.take()), start.height(), end.height(), context) }
            .map(|value| result.overwrite(value))
    }
    match result {
        Value::Hole if context == Context::Void => {
            start.truncate(vm);
            return vm.poll_after_call();
        }
        Value::Hole | Value::Cell(_) => reduce(vm, result, start, end, context)?,
        _ => start.truncate(vm),
    }
    deliver(vm, at, context, dst, result.take())
}

#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "the instruction's fields")]
pub(crate) fn call(
    vm: &mut Vm,
    at: Window,
    op: &Op,
    _: Context,
    _: Lvalue,
    _: Operand,
    _: Operand,
    _: Operand,
    _: List,
) -> Result<()> {
    call_sub(vm, at, op)
}

#[inline(never)]
fn call_sub(vm: &mut Vm, at: Window, op: &Op) -> Result<()> {
    let Instruction::Call { context, lvalue, dst, callee, mark, items } = op.instruction else { return Ok(()) };
    let code = callee_code(vm, at, callee)?;
    let start = at.mark(vm, mark);
    push_aliases(vm, at, op, items)?;
    enter(vm, at, &code, start, (context, lvalue), dst, mark)?;
    // A closure may have let go of itself, and what it captured goes with it.
    if code.count() == 1 {
        drop(code);
        return vm.poll();
    }
    Ok(())
}

#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "the instruction's fields")]
pub(crate) fn call_method(
    vm: &mut Vm,
    at: Window,
    op: &Op,
    _: Context,
    _: Lvalue,
    _: Operand,
    _: Operand,
    _: Operand,
    _: List,
) -> Result<()> {
    send(vm, at, op)
}

#[inline(never)]
fn send(vm: &mut Vm, at: Window, op: &Op) -> Result<()> {
    let Instruction::CallMethod { context, lvalue, dst, method, mark, items } = op.instruction else { return Ok(()) };
    let start = at.mark(vm, mark);
    push_aliases(vm, at, op, items)?;
    let code = method_code(vm, at, op, method, start).inspect_err(|_| start.truncate(vm))?;
    enter(vm, at, &code, start, (context, lvalue), dst, mark)
}

#[inline(always)]
fn method_code(vm: &mut Vm, at: Window, op: &Op, method: Operand, start: Mark) -> Result<Ptr<Code>> {
    // SAFETY: `Chunk::verify` proves that there is an invocant.
    let invocant = Slot::behind(unsafe { &mut *start.height() }).peek();
    // SAFETY: the cache keeps the code alive until it is counted here.
    match unsafe { at.routine().methods[op.note.get() as usize].find(vm, invocant).as_ref() } {
        Some(code) => Ok(Ptr::to(code)),
        None => look_up(vm, at, op, method, start),
    }
}

/// Makes the running call, whose arguments machine code has pushed.
pub(crate) fn call_pushed(vm: &mut Vm, at: Window, start: Mark) -> Result<()> {
    let op = &at.routine().chunk.code[at.frame().index()];
    let (Instruction::Call { context, lvalue, dst, callee, mark, .. }
    | Instruction::CallMethod { context, lvalue, dst, method: callee, mark, .. }) = op.instruction
    else {
        return Ok(());
    };
    let code = match op.instruction {
        Instruction::Call { .. } => callee_code(vm, at, callee),
        _ => method_code(vm, at, op, callee, start),
    };
    let code = code.inspect_err(|_| start.truncate(vm))?;
    enter(vm, at, &code, start, (context, lvalue), dst, mark)
}

/// Ends the running call, which machine code began with these arguments.
///
/// # Safety
/// Both are heights of the list stack, in this frame's part of it.
#[inline(always)]
pub(crate) unsafe fn end_call(
    vm: &mut Vm,
    at: Window,
    (first, end): (*mut Value, *mut Value),
    outcome: Result<Value>,
) -> Result<()> {
    let (Instruction::Call { context, lvalue, dst, mark, .. }
    | Instruction::CallMethod { context, lvalue, dst, mark, .. }) = at.instruction()
    else {
        return outcome.map(drop);
    };
    // SAFETY: as the caller promises.
    receive(vm, at, outcome, unsafe { (Mark::new(first), Mark::new(end)) }, (context, lvalue), dst, mark)
}

/// Ends the running call, which machine code has inlined.
pub(crate) fn deliver_result(vm: &mut Vm, at: Window, result: Value) -> Result<()> {
    // SAFETY: there are no arguments to drop.
    unsafe { end_call(vm, at, (vm.stack.top, vm.stack.top), Ok(result)) }
}

#[inline(never)]
fn look_up(vm: &mut Vm, at: Window, op: &Op, method: Operand, start: Mark) -> Result<Ptr<Code>> {
    let name = match at.take(vm, method.shared())? {
        Value::CodeRef(code) => return Ok(code),
        name => vm.to_str(&name)?,
    };
    let name = name.text();
    let mut invocant = vm.fetch(&Slot::behind(&mut start.values(vm)[0]).get().read())?;
    if let Some(handle) = vm.invocant_handle(&invocant) {
        let holder = matches!(invocant, Value::Glob(_)).then(|| glob_holder(vm, at));
        invocant = holder.flatten().unwrap_or(handle);
        start.values(vm)[0] = invocant.clone();
    }
    let (code, is_settled) = vm.resolve_method(&invocant, &name)?;
    if let Instruction::CallMethod { context, .. } = op.instruction
        && vm.changes_invocant(&code, context)?
        && let Some(cell) = invocant_cell(at, &invocant)
    {
        start.values(vm)[0] = cell;
        return Ok(code);
    }
    if is_settled && method.is_constant() {
        at.routine().methods[op.note.get() as usize].learn(vm, &invocant, &code);
    }
    Ok(code)
}

/// A reference to the element that holds the invocant of the running method call, if that is a glob.
fn glob_holder(vm: &mut Vm, at: Window) -> Option<Value> {
    let mut cell = invocant_slot(at)?.get().promote();
    if let Some((container, key)) = vm.scalar_magic(&cell).and_then(|magic| magic.element()) {
        cell = vm.element_cell(&container, &key, Creation::OnAssignment).ok()?;
    }
    matches!(cell.get(), Value::Glob(_)).then(|| Value::ScalarRef(cell))
}

#[inline(never)]
pub(crate) fn call_shared(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    context: Context,
    dst: Operand,
    callee: Operand,
) -> Result<()> {
    let code = callee_code(vm, at, callee)?;
    vm.realize_arguments();
    let result = vm.call_block(&code, context)?;
    deliver(vm, at, context, dst, result)
}

#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "the instruction's fields")]
pub(crate) fn native(
    vm: &mut Vm,
    at: Window,
    op: &Op,
    _: Context,
    _: Builtin,
    _: Operand,
    _: Operand,
    _: List,
) -> Result<()> {
    call_native(vm, at, op)
}

#[inline(never)]
fn call_native(vm: &mut Vm, at: Window, op: &Op) -> Result<()> {
    let Instruction::Native { context, function, dst, mark, items } = op.instruction else { return Ok(()) };
    let start = at.mark(vm, mark);
    at.push(vm, items).inspect_err(|_| start.truncate(vm))?;
    let end = Mark::top(vm);
    match &mut vm.functions[function as usize](vm, start.values(vm), context) {
        Ok(result) => {
            if mark.is_raw() {
                keep_temporaries(at, mark, start.values_below(end, vm));
            }
            conclude(vm, at, result, (start, end), context, dst)
        }
        error => {
            start.truncate(vm);
            std::mem::replace(error, Ok(Value::Undef)).map(drop)
        }
    }
}

#[inline(never)]
pub(crate) fn read_line(vm: &mut Vm, at: Window, _: &Op, dst: Operand, handle: Operand) -> Result<()> {
    if let Some(line) = vm.buffered_line(at.peek(handle)) {
        at.release(handle);
        // The variable usually holds the last line.
        if let Some(Value::Str(last)) = at.slot(dst).writable().filter(|_| !dst.is_temporary()).map(Slot::get) {
            *last = line;
            return vm.poll();
        }
        return at.set(vm, dst, line.into());
    }
    let line = at.take(vm, handle).and_then(|handle| vm.readline(&handle, Context::Scalar))?;
    let line = vm.fetch(&line.read())?;
    deliver(vm, at, Context::Scalar, dst, line)
}
