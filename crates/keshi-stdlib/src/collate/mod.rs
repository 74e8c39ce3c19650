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
        let weight = |at: usize| u16::from_be_bytes([byte(at), byte(at + 1)]);
        Element { is_variable: byte(0) != 0, weights: [weight(1), weight(3), weight(5), weight(7)] }
    }
}

impl From<Element> for Value {
    fn from(element: Element) -> Value {
        let mut bytes = [u8::from(element.is_variable); 9];
        for (index, weight) in element.weights.into_iter().enumerate() {
            bytes[1 + 2 * index..][..2].copy_from_slice(&weight.to_be_bytes());
        }
        bytes[..].into()
    }
}
