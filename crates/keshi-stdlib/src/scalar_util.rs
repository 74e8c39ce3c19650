//! Scalar::Util and Sub::Util.

use keshi_runtime::{Code, Detail, Ptr, Value, flag};
use keshi_vm::{Arguments, Context, Result, Vm};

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
        code.describe(|description| description.prototype = Some("$".into()));
    }
    vm.define_natives(
        "Scalar::Util",
        &[
            ("dualvar $$", |vm, arguments, _| {
                let number = vm.to_number(arguments.at(0))?;
                Ok(Value::rich(vm.to_str(arguments.at(1))?, Detail::Number(number)))
            }),
            ("isdual $", |_, arguments, _| Ok(is_dual(arguments.at(0)).into())),
            ("isvstring $", |_, arguments, _| {
                Ok(matches!(arguments.at(0), Value::Rich(it) if matches!(it.detail, Detail::Version(_))).into())
            }),
            ("looks_like_number $", |vm, arguments, _| looks_like_number(vm, arguments.at(0)).map(Value::from)),
            ("openhandle $", openhandle),
            ("tainted $", |_, arguments, _| Ok(i64::from(arguments.at(0).is_tainted()).into())),
        ],
    );

    vm.define_aliasing_natives(
        "Scalar::Util",
        &[("readonly $", |_, arguments, _| {
            // These are perl's flags: one for any read-only scalar, and another for a constant.
            let Value::Cell(cell) = arguments.at(0) else { return Ok(0.into()) };
            Ok(if cell.has(flag::READ_ONLY) { 0x800_0000 | i64::from(cell.has(flag::LITERAL)) << 16 } else { 0 }.into())
        })],
    );
    vm.add_string_observer("Scalar::Util::isdual");
    vm.define_natives(
        "Sub::Util",
        &[("subname", subname), ("set_subname", set_subname), ("set_prototype", set_prototype)],
    );
}

fn is_dual(value: &Value) -> bool {
    match value {
        Value::Rich(rich) => matches!(rich.detail, Detail::Number(_)),
        _ => matches!(value, Value::Numified(_) | Value::Stringified(_) | Value::True | Value::False),
    }
}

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
        Value::Rich(rich) if !is_dual(value) || !rich.text.is_empty() => {
            looks_like_number(vm, &rich.text.clone().into())?
        }
        _ => value.is_number() || matches!(value, Value::True),
    })
}

fn openhandle(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let is_open =
        vm.as_handle(arguments.at(0)).is_some_and(|target| target.is_open() || vm.handle_tie(&target).is_some());
    Ok(is_open.then(|| arguments[0].clone()).into())
}

fn code(vm: &mut Vm, value: &Value) -> Result<Ptr<Code>> {
    if let Value::CodeRef(code) = value { Ok(code.clone()) } else { Err(vm.error("Not a subroutine reference")) }
}

fn subname(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Ok(code(vm, arguments.at(0))?.full_name().into())
}

pub fn set_subname(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let full_name = vm.to_text(arguments.at(0))?.replace('\'', "::");
    let current = vm.place().site.package.clone();
    let (package, name) = full_name.rsplit_once("::").unwrap_or((&current, &full_name));
    let package = if package.is_empty() { "main" } else { package };
    let code = if arguments.at(1).is_reference() { code(vm, arguments.at(1))? } else { vm.to_code(arguments.at(1))? };
    let old_name = code.full_name();
    code.describe(|it| (it.package, it.name, it.is_lexical) = (package.into(), name.into(), false));
    // Profilers look up where a sub was defined by its name.
    if let Some(places) = vm.find_glob("DB::sub").and_then(|glob| glob.existing_hash())
        && let Some(place) = places.get(&old_name.into())
    {
        places.insert(&code.full_name().into(), place);
    }
    Ok(code.into())
}

fn set_prototype(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let Value::CodeRef(code) = arguments.at(1) else {
        return Err(vm.error(format!(
            "set_prototype: not a {}reference",
            if arguments.at(1).is_reference() { "subroutine " } else { "" }
        )));
    };
    let prototype = arguments
        .defined(0)
        .filter(|it| !it.is_number() && !it.is_reference())
        .map(|prototype| vm.to_text(prototype))
        .transpose()?;
    code.describe(|description| description.prototype = prototype.map(Into::into));
    Ok(code.clone().into())
}
