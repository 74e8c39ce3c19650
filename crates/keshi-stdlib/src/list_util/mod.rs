//! List::Util.

mod arithmetic;
mod blocks;
mod pairs;
mod selection;
mod zip;

use keshi_runtime::Value;
use keshi_vm::{Result, Vm};

pub fn install(vm: &mut Vm) -> Result<()> {
    for subs in [arithmetic::SUBS, blocks::SUBS, pairs::SUBS, selection::SUBS, zip::SUBS] {
        vm.define_subs("List::Util", subs);
    }
    crate::scalar_util::install(vm);
    crate::sub_util::install(vm);
    vm.glob("List::Util::REAL_MULTICALL").scalar().set(Value::True);
    Ok(())
}

/// Returns one of the arguments. A cell stays one only as part of a list.
#[inline]
fn chosen(vm: &mut Vm, item: &Value) -> Result<Value> {
    if matches!(item, Value::Cell(_)) { vm.list([item.clone()]) } else { Ok(item.clone()) }
}
