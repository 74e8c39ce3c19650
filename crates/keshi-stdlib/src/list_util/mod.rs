//! List::Util.

mod arithmetic;
mod blocks;
mod pairs;
mod selection;
mod unique;
mod zip;

use keshi_runtime::{Value, number};
use keshi_vm::{Result, Vm};

pub fn install(vm: &mut Vm) -> Result<()> {
    for subs in [arithmetic::SUBS, blocks::SUBS, pairs::SUBS, selection::SUBS, unique::SUBS, zip::SUBS] {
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

/// The number, if reading it runs no code and gives no warning. Notes a string that has not been used as one before.
#[inline(always)]
fn plain_float(item: &Value, has_strings: &mut bool) -> Option<f64> {
    if let Value::Int(whole) = item {
        return Some(*whole as f64);
    } else if let Value::Float(number) = item {
        return Some(*number);
    }
    let text = item.as_str().filter(|text| !text.is_empty())?;
    // Short integers are quicker to read again than to look up.
    let (number, is_clean) = if text.len() < 4 { number::parse(text.bytes()) } else { text.number() };
    *has_strings |= matches!(item, Value::Str(_));
    is_clean.then(|| number.to_float())
}
