//! The instructions that follow taint, which only code under `-T` or `-t` has.

use super::*;
use keshi_bytecode::Noting;
use keshi_runtime::Detail;

#[inline(never)]
pub(crate) fn note_taint(vm: &mut Vm, at: Window, _: &Op, noting: Noting, operands: List) -> Result<()> {
    let is_tainted = |operand: &Operand| match at.slot(*operand).contents() {
        Value::Rich(rich) => matches!(rich.detail, Detail::Tainted(_)),
        _ => false,
    };
    let has_taint = at.list(operands).iter().any(is_tainted);
    vm.taint.start_instruction();
    vm.taint.in_statement |= has_taint;
    vm.taint.is_seen = match noting {
        Noting::Statement => false,
        Noting::Operands => has_taint,
        Noting::Both => vm.taint.in_statement,
    };
    Ok(())
}

#[inline(never)]
pub(crate) fn spread_taint(vm: &mut Vm, at: Window, _: &Op, results: List) -> Result<()> {
    if vm.taint.is_seen {
        at.list(results).iter().filter(|it| !it.is_constant()).for_each(|result| vm.taint_slot(at.raw(*result)));
        vm.taint.start_instruction();
    }
    Ok(())
}

#[inline(always)]
pub(crate) fn forget_taint(vm: &mut Vm, _: Window, _: &Op) -> Result<()> {
    vm.taint.forget();
    Ok(())
}
