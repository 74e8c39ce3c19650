//! How an argument becomes a parameter.
//!
//! Invariant: a conversion reads its argument once, so a tied variable sees one `FETCH`. It is handed the argument
//! itself and no copy, since a warning finds the variable's name from where the argument lies.

use crate::base::{Result, Vm};
use keshi_runtime::{Array, Code, Hash, Number, Ptr, Str, Value};
use std::ops::{Deref, RangeInclusive};

const UNDEFINED: &Value = &Value::Undef;

/// A type that an argument can be converted to. A module implements it for its own types.
pub trait FromValue: Sized {
    /// The value is a cell if the sub has the `aliases` or `lvalue` option, and undefined if it is missing.
    fn from_value(vm: &mut Vm, value: &Value) -> Result<Self>;
}

/// The remaining arguments.
pub type Rest<'a> = &'a [Value];

/// An argument that may be left out. An undefined one counts as given, and is converted.
pub struct Given<T>(pub Option<T>);

impl<T> Given<T> {
    pub fn or(self, default: T) -> T {
        self.0.unwrap_or(default)
    }
}

/// A string of bytes. An argument with a wider character is fatal.
pub struct Bytes(pub Str);

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.0.bytes()
    }
}

macro_rules! conversions {
    (|$vm:ident, $value:ident| $($target:ty: $converted:expr;)*) => {$(
        impl FromValue for $target {
            #[inline]
            fn from_value($vm: &mut Vm, $value: &Value) -> Result<$target> {
                $converted
            }
        }
    )*};
}

// The narrow integers wrap, as C's do.
conversions! { |vm, value|
    Value: vm.fetch(value);
    Str: vm.to_str(value);
    String: vm.to_text(value);
    Bytes: vm.to_bytes(value).map(Bytes);
    bool: vm.is_true(value);
    Number: vm.to_number(value);
    f64: vm.to_float(value);
    i64: vm.to_int(value);
    u64: vm.to_number(value).map(Number::to_unsigned);
    i32: vm.to_int(value).map(|number| number as i32);
    u32: vm.to_int(value).map(|number| number as u32);
    Ptr<Array>: vm.to_array(value);
    Ptr<Hash>: vm.to_hash(value);
    Ptr<Code>: vm.to_code(value);
}

impl<T: FromValue> FromValue for Option<T> {
    #[inline]
    fn from_value(vm: &mut Vm, value: &Value) -> Result<Option<T>> {
        let fetched;
        let value = if let Value::Cell(_) = value {
            fetched = vm.fetch(value)?;
            &fetched
        } else {
            value
        };
        value.is_defined().then(|| T::from_value(vm, value)).transpose()
    }
}

/// What `#[native]` calls for each argument. Beyond [`FromValue`], it can borrow, and can tell that one is missing.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a native",
    note = "take `&Value`, or implement `keshi_vm::native::FromValue` for the type"
)]
pub trait Parameter<'a>: Sized {
    fn unpack(vm: &mut Vm, argument: Option<&'a Value>) -> Result<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: FromValue> Parameter<'_> for T {
    #[inline]
    fn unpack(vm: &mut Vm, argument: Option<&Value>) -> Result<T> {
        T::from_value(vm, argument.unwrap_or(UNDEFINED))
    }
}

impl<'a> Parameter<'a> for &'a Value {
    #[inline]
    fn unpack(_: &mut Vm, argument: Option<&'a Value>) -> Result<&'a Value> {
        Ok(argument.unwrap_or(UNDEFINED))
    }
}

/// This does not look inside a cell; `Option<Value>` does.
impl<'a> Parameter<'a> for Option<&'a Value> {
    #[inline]
    fn unpack(_: &mut Vm, argument: Option<&'a Value>) -> Result<Self> {
        Ok(argument.filter(|value| value.is_defined()))
    }
}

impl<'a, T: Parameter<'a>> Parameter<'a> for Given<T> {
    #[inline]
    fn unpack(vm: &mut Vm, argument: Option<&'a Value>) -> Result<Given<T>> {
        argument.map(|value| T::unpack(vm, Some(value))).transpose().map(Given)
    }
}

/// What the `usage` option calls.
#[doc(hidden)]
#[inline]
pub fn check_count(vm: &mut Vm, arguments: &[Value], counts: RangeInclusive<usize>, usage: &str) -> Result<()> {
    if counts.contains(&arguments.len()) { Ok(()) } else { misused(vm, usage) }
}

#[cold]
fn misused(vm: &mut Vm, usage: &str) -> Result<()> {
    Err(vm.error(format!("Usage: {usage}")))
}
