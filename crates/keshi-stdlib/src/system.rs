//! What the modules that face the operating system share: C's strings, and its way of reporting results.

use keshi_os::constants::Table;
use keshi_runtime::Value;
use keshi_vm::io::true_number;
use keshi_vm::native::FromValue;
use keshi_vm::{Result, Vm};
use std::ffi::{CStr, CString};
use std::io;
use std::ops::Deref;

/// A string up to its first NUL.
#[derive(Default)]
pub struct CText(pub CString);

impl FromValue for CText {
    fn from_value(vm: &mut Vm, value: &Value) -> Result<CText> {
        vm.to_str(value).map(|text| CText(keshi_os::c_string(text.bytes())))
    }
}

impl Deref for CText {
    type Target = CStr;

    fn deref(&self) -> &CStr {
        &self.0
    }
}

/// Undef with `$!` set, or a number that is true even when it is zero.
pub fn number(vm: &mut Vm, result: io::Result<impl Into<i64>>) -> Value {
    vm.outcome(result).map(|number| true_number(number.into())).into()
}

/// Undef with `$!` set, or a true zero.
pub fn success(vm: &mut Vm, result: io::Result<()>) -> Value {
    number(vm, result.map(|()| 0))
}

pub fn bytes(text: Option<Vec<u8>>) -> Value {
    text.as_deref().into()
}

pub fn values(constants: Table) -> Vec<(&'static str, Value)> {
    constants.iter().map(|&(name, number)| (name, number.into())).collect()
}
