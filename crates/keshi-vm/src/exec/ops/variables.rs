//! Moving values, declaring variables, references, closures and dynamic scopes.

use super::*;
use crate::base::{Body, as_glob, new_variable, strong_capture, weak_capture};
use crate::symbols::{Localized, Undo};
use keshi_bytecode::{Function, Instruction};
use keshi_runtime::{Code, Scalar};
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::{Origin, VariableId};

#[inline(always)]
pub(crate) fn copy(vm: &mut Vm, at: Window, _: &Op, dst: Operand, src: Operand) -> Result<()> {
    let value = at.take(vm, src)?;
    at.set(vm, dst, value)
}

#[inline(never)]
pub(crate) fn bind(vm: &mut Vm, at: Window, _: &Op, dst: Operand, src: Operand) -> Result<()> {
    at.set(vm, dst.temporary(), at.take_raw(src))
}

#[inline(never)]
pub(crate) fn bind_field(vm: &mut Vm, at: Window, _: &Op, dst: Operand, object: Operand, index: u32) -> Result<()> {
    let field = match at.array(object, 0).and_then(|fields| Slot::element(fields, index as usize)).map(Slot::peek) {
        Some(Value::ScalarRef(scalar)) => Value::Cell(scalar.clone()),
        Some(container) => container.clone(),
        None => return Err(vm.error("Cannot access a field that has not been initialised yet")),
    };
    at.set(vm, dst, field)
}

#[inline(never)]
pub(crate) fn promote(vm: &mut Vm, at: Window, _: &Op, dst: Operand, variable: Operand) -> Result<()> {
    at.set(vm, dst, Value::Cell(at.cell(variable)))
}

#[inline(always)]
pub(crate) fn clear(vm: &mut Vm, at: Window, _: &Op, first: u32, count: u32) -> Result<()> {
    at.clear(first, first + count);
    vm.poll()
}

#[inline(never)]
pub(crate) fn new_container(vm: &mut Vm, at: Window, _: &Op, sigil: Sigil, dst: Operand) -> Result<()> {
    at.set(vm, dst, new_variable(sigil))
}

#[inline(never)]
pub(crate) fn adopt(vm: &mut Vm, at: Window, _: &Op, sigil: Sigil, dst: Operand, variable: u32) -> Result<()> {
    let early = at.routine().unit.statics.borrow_mut().remove(&VariableId(variable));
    at.set(vm, dst, early.unwrap_or_else(|| new_variable(sigil)))
}

#[inline(always)]
pub(crate) fn global_scalar(vm: &mut Vm, at: Window, _: &Op, dst: Operand, glob: Operand) -> Result<()> {
    let Value::Glob(glob) = at.raw(glob) else { return Ok(()) };
    at.set(vm, dst, Value::Cell(glob.scalar()))
}

#[inline(never)]
pub(crate) fn deref(
    vm: &mut Vm,
    at: Window,
    op: &Op,
    sigil: Sigil,
    vivify: bool,
    dst: Operand,
    src: Operand,
) -> Result<()> {
    let result = match (sigil, at.peek(src)) {
        (Sigil::Scalar, Value::ScalarRef(scalar)) if !scalar.has(flag::OPAQUE) => Value::Cell(scalar.clone()),
        (Sigil::Scalar, Value::Str(name))
            if name.len() > 1 && !vm.has_hint(hint::STRICT_REFS) && (vivify || !is_only_tested(at, op)) =>
        {
            Value::Cell(vm.symbolic_glob(&name.clone().text()).scalar())
        }
        (Sigil::Code, Value::Glob(glob)) if let Some(code) = glob.code() => code.into(),
        (Sigil::Code, Value::CodeRef(code)) if !code.has(flag::OPAQUE | flag::FORMAT) => code.clone().into(),
        (Sigil::Array | Sigil::Hash, _) => {
            container(vm, at, src, sigil, if vivify { Absent::Vivify } else { Absent::VivifyOrEmpty })?
        }
        _ => match (sigil, at.take(vm, src.shared())?) {
            (Sigil::Scalar, Value::Undef)
                if vivify && !src.is_constant() && (!src.is_temporary() || matches!(at.raw(src), Value::Cell(_))) =>
            {
                let scalar = Scalar::new(Value::Undef);
                at.set(vm, src.shared(), Value::ScalarRef(scalar.clone()))?;
                Value::Cell(scalar)
            }
            (Sigil::Scalar, Value::Undef) if !vivify && !vm.has_hint(hint::STRICT_REFS) => {
                vm.warn_uninitialized().map(|()| Value::Undef)?
            }
            (Sigil::Scalar, Value::Str(name))
                if !vivify
                    && is_only_tested(at, op)
                    && !vm.has_hint(hint::STRICT_REFS)
                    && !vm.has_glob(&name.text()) =>
            {
                Value::Undef
            }
            (Sigil::Scalar, value) => Value::Cell(vm.to_scalar(&value)?),
            (Sigil::Code, Value::Undef) => vm.to_code(&"".into())?.into(),
            (Sigil::Code, value) => vm.to_code(&value)?.into(),
            (_, value) => Value::Glob(vm.dereference_glob(&value)?),
        },
    };
    at.set(vm, dst, result)
}

/// Whether all that happens to the instruction's result is `defined`, which makes no variable.
fn is_only_tested(at: Window, op: &Op) -> bool {
    let code = &at.routine().chunk.code;
    matches!(
        code.element_offset(op)
            .and_then(|index| code[index + 1..].iter().map(|next| next.instruction).find(|next| !next.follows_taint())),
        Some(Instruction::JumpDefined { .. } | Instruction::Unary { function: Function::Defined, .. })
    )
}

#[inline(never)]
pub(crate) fn reference(vm: &mut Vm, at: Window, _: &Op, dst: Operand, variable: Operand) -> Result<()> {
    let mut cell = at.cell(variable);
    if cell.has(flag::LITERAL | flag::WATCHED) {
        match cell.get() {
            // An entry of a stash is the glob itself.
            Value::Glob(glob) if !glob.is_copy() || cell.has(flag::WATCHED) => {
                return at.set(vm, dst, Value::GlobRef(glob));
            }
            // There is only one each of undef, true and false, and programs compare references with them.
            value if cell.has(flag::LITERAL) => cell = vm.immortal(&value).unwrap_or(cell),
            _ => {}
        }
    }
    cell.set_flag(flag::REFERENCED);
    at.set(vm, dst, Value::ScalarRef(cell))
}

/// What a closure or an `eval` holds of a variable: its cell or its container, or a weak capture as it is.
pub(super) fn capture(at: Window, operand: Operand, sigil: Sigil) -> Value {
    if operand.is_none() {
        return new_variable(sigil);
    }
    let slot = at.raw(operand);
    match (sigil, &*slot) {
        (_, Value::ScalarRef(_)) if operand.as_register().is_none() => slot.clone(),
        (Sigil::Array, Value::ArrayRef(_)) | (Sigil::Hash, Value::HashRef(_)) => slot.clone(),
        (Sigil::Array | Sigil::Hash, _) => {
            *slot = new_variable(sigil);
            slot.clone()
        }
        _ => Value::Cell(slot.promote()),
    }
}

#[inline(never)]
pub(crate) fn closure(vm: &mut Vm, at: Window, _: &Op, dst: Operand, index: u32) -> Result<()> {
    let (site, body) = (&at.routine().chunk.closures[index as usize], &at.routine().closures[index as usize]);
    let Body::Perl(function) = &**body else { return Ok(()) };
    let mut captures = Vec::with_capacity(site.captures.len());
    for (operand, variable) in site.captures.iter().zip(site.sub.captures()) {
        let captured = capture(at, *operand, variable.sigil);
        captures.push(match captured {
            _ if variable.origin == Origin::VisibleToEval => weak_capture(captured),
            Value::ScalarRef(_) => strong_capture(captured).unwrap_or_else(|| new_variable(variable.sigil)),
            _ => captured,
        });
    }
    if function.has_state {
        function.add_state(&mut captures);
    }
    // A sub that captures nothing is the same code every time, as in perl.
    let shared = &at.routine().plain_closures[index as usize];
    let is_plain = captures.is_empty();
    let new = || Code::new(function.description.clone(), Some(body.clone()), captures.into());
    let code = if is_plain { shared.get_or_init(new).clone() } else { new() };
    at.set(vm, dst, code.into())
}

pub(crate) fn scope_record(vm: &Vm) -> Value {
    Value::Int((vm.undo.len() as i64) << 32 | i64::from(vm.last_match))
}

#[inline(always)]
pub(crate) fn restore_scope(vm: &mut Vm, at: Window, saved: Operand) -> Result<()> {
    let Value::Int(record) = *at.raw(saved) else { return Ok(()) };
    vm.last_match = record as u32;
    vm.unwind_to((record >> 32) as usize)
}

#[inline(always)]
pub(crate) fn enter_scope(vm: &mut Vm, at: Window, _: &Op, dst: Operand) -> Result<()> {
    at.set(vm, dst, scope_record(vm))
}

#[inline(always)]
pub(crate) fn leave_scope(vm: &mut Vm, at: Window, _: &Op, saved: Operand) -> Result<()> {
    restore_scope(vm, at, saved)
}

#[inline(never)]
pub(crate) fn local_global(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    sigil: Sigil,
    will_assign: bool,
    dst: Operand,
    glob: Operand,
) -> Result<()> {
    let glob = match at.take(vm, glob.shared())? {
        Value::Glob(glob) => glob,
        name if (name.is_reference() && as_glob(name.clone()).is_none())
            || (!name.is_defined() && sigil != Sigil::Glob) =>
        {
            return Err(vm.error("Can't localize through a reference"));
        }
        name => vm.dereference_glob(&name)?,
    };
    let new = match sigil {
        Sigil::Scalar if will_assign => Value::Cell(vm.local_scalar(&glob, Localized::ToBeAssigned)?),
        Sigil::Scalar => Value::Cell(vm.local_scalar(&glob, Localized::Undefined)?),
        Sigil::Glob if will_assign => {
            vm.introduce_glob(&glob);
            Value::Glob(glob)
        }
        _ => vm.local_slot(&glob, sigil)?,
    };
    at.set(vm, dst, new)
}

#[inline(never)]
pub(crate) fn save_scalar(vm: &mut Vm, at: Window, _: &Op, glob: Operand) -> Result<()> {
    if let Value::Glob(glob) = at.raw(glob) {
        vm.undo.push(Undo::Scalar(glob.clone(), Some(glob.scalar())));
    }
    Ok(())
}

#[inline(never)]
pub(crate) fn clear_error(vm: &mut Vm, _: Window, _: &Op) -> Result<()> {
    vm.set_error(vm.empty_string().into());
    vm.poll()
}

#[inline(always)]
pub(crate) fn global_value(vm: &mut Vm, at: Window, _: &Op, dst: Operand, glob: Operand) -> Result<()> {
    #[inline(never)]
    fn with_magic(vm: &mut Vm, at: Window, dst: Operand, glob: Operand) -> Result<()> {
        let Value::Glob(glob) = at.raw(glob) else { return Ok(()) };
        let value = vm.get_scalar(&glob.scalar())?;
        at.set(vm, dst, value)
    }
    match at.existing_cell(glob) {
        Some(scalar) if !scalar.has(flag::MAGIC) => at.set(vm, dst, scalar.get()),
        _ => with_magic(vm, at, dst, glob),
    }
}
