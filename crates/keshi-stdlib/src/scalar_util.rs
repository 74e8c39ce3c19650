//! Scalar::Util.

use keshi_runtime::{Detail, Number, Str, Value, flag};
use keshi_vm::{Context, Result, Vm, native};

pub fn install(vm: &mut Vm) {
    let shared = [
        ("blessed", "blessed"),
        ("refaddr", "refaddr"),
        ("reftype", "reftype"),
        ("weaken", "weaken"),
        ("unweaken", "unweaken"),
        ("isweak", "is_weak"),
    ];
    for (name, original) in shared {
        let body = vm.glob(&format!("builtin::{original}")).code().and_then(|code| code.body());
        let code = vm.define_constant(&format!("Scalar::Util::{name}"), Value::Undef);
        code.set_body(body, Box::default());
        code.describe(|it| (it.package, it.name, it.prototype) = ("builtin".into(), original.into(), Some("$".into())));
    }
    vm.define_subs("Scalar::Util", &[DUALVAR, ISDUAL, ISVSTRING, LOOKS_LIKE_NUMBER, OPENHANDLE, READONLY, TAINTED]);
    vm.add_string_observer("Scalar::Util::isdual");
}

#[native(proto = "$$")]
fn dualvar(number: Number, string: Str) -> Value {
    Value::rich(string, Detail::Number(number))
}

#[native(proto = "$")]
fn isdual(value: &Value) -> bool {
    match value {
        Value::Rich(rich) => matches!(rich.detail, Detail::Number(_)),
        _ => matches!(value, Value::Numified(_) | Value::Stringified(_) | Value::True | Value::False),
    }
}

#[native(proto = "$")]
fn isvstring(value: &Value) -> bool {
    matches!(value, Value::Rich(rich) if matches!(rich.detail, Detail::Version(_)))
}

#[native(proto = "$")]
fn looks_like_number(vm: &mut Vm, value: &Value) -> Result<bool> {
    Ok(match value {
        Value::Str(text) | Value::Numified(text) => !text.is_empty() && vm.read_number(text).1,
        _ if vm.is_overloaded(value) => {
            for operator in ["0+", "\"\"", "bool"] {
                if let Some(method) = vm.overload_method(value, operator)? {
                    let converted = vm.call(&method, &[value.clone(), Value::Undef, Value::False], Context::Scalar)?;
                    return Ok(!converted.is_reference() && looks_like_number(vm, &converted)?);
                }
            }
            false
        }
        Value::False => false,
        Value::Rich(rich) if !isdual(value) || !rich.text().is_empty() => looks_like_number(vm, &rich.text().into())?,
        _ => value.is_number() || matches!(value, Value::True),
    })
}

#[native(proto = "$")]
fn openhandle(vm: &mut Vm, handle: &Value) -> Option<Value> {
    let target = vm.as_handle(handle)?;
    (target.is_open() || vm.handle_tie(&target).is_some()).then(|| handle.clone())
}

/// Gives perl's flags: one for any read-only scalar, and another for a constant.
#[native(proto = "$", aliases)]
fn readonly(variable: &Value) -> i64 {
    match variable {
        Value::Cell(cell) if cell.has(flag::READ_ONLY) => 0x800_0000 | i64::from(cell.has(flag::LITERAL)) << 16,
        _ => 0,
    }
}

#[native(proto = "$")]
fn tainted(value: &Value) -> i64 {
    value.is_tainted().into()
}
