//! Unicode::Collate: the parts of UTS #10 that its Perl half leaves to native code.

mod characters;
mod keys;
mod table;

use keshi_runtime::Value;
use keshi_vm::native::FromValue;
use keshi_vm::{Result, Vm};

const PACKAGE: &str = "Unicode::Collate";

pub fn install(vm: &mut Vm) -> Result<()> {
    table::install(vm);
    characters::install(vm);
    vm.define_subs(PACKAGE, keys::SUBS);
    Ok(())
}

/// A number that does not fit is taken for one that is no character.
struct CodePoint(u32);

impl FromValue for CodePoint {
    fn from_value(_: &mut Vm, value: &Value) -> Result<CodePoint> {
        Ok(CodePoint(value.plain_number().clamped().try_into().unwrap_or(u32::MAX)))
    }
}

/// A collation element. Perl holds it as nine bytes: whether it is variable, and four weights.
#[derive(Clone, Copy, Default)]
struct Element {
    is_variable: bool,
    weights: [u16; 4],
}

impl Element {
    fn of(value: &Value) -> Element {
        let text = value.plain_str();
        let byte = |index: usize| text.bytes().get(index).copied().unwrap_or(0);
        Element {
            is_variable: byte(0) != 0,
            weights: [1, 3, 5, 7].map(|at| u16::from_be_bytes([byte(at), byte(at + 1)])),
        }
    }
}

impl From<Element> for Value {
    fn from(element: Element) -> Value {
        [&[element.is_variable.into()], element.weights.map(u16::to_be_bytes).as_flattened()].concat()[..].into()
    }
}
