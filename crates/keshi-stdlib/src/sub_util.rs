//! Sub::Util.

use keshi_runtime::{Code, Ptr, Value};
use keshi_vm::{Result, Vm, native};

pub fn install(vm: &mut Vm) {
    vm.define_subs("Sub::Util", &[SUBNAME, SET_SUBNAME, SET_PROTOTYPE]);
}

fn referred_code(vm: &mut Vm, value: &Value) -> Result<Ptr<Code>> {
    if let Value::CodeRef(code) = value { Ok(code.clone()) } else { Err(vm.error("Not a subroutine reference")) }
}

#[native]
fn subname(vm: &mut Vm, code: &Value) -> Result<String> {
    Ok(referred_code(vm, code)?.full_name())
}

#[native]
fn set_subname(vm: &mut Vm, name: String, code: &Value) -> Result<Ptr<Code>> {
    let full_name = if name.contains('\'') { name.replace('\'', "::") } else { name };
    let current = vm.place().site.package.clone();
    let (package, name) = full_name.rsplit_once("::").unwrap_or((&current, &full_name));
    let package = if package.is_empty() { "main" } else { package };
    let code = if code.is_reference() { referred_code(vm, code)? } else { vm.to_code(code)? };
    let places = vm.find_glob("DB::sub").and_then(|glob| glob.existing_hash()).map(|it| (it, code.full_name()));
    code.describe(|it| (it.package, it.name, it.is_lexical) = (package.into(), name.into(), false));
    // Profilers look up where a sub was defined by its name.
    if let Some((places, old_name)) = places
        && let Some(place) = places.get(&old_name.into())
    {
        places.insert(&code.full_name().into(), place);
    }
    Ok(code)
}

#[native]
fn set_prototype(vm: &mut Vm, prototype: Option<&Value>, code: &Value) -> Result<Ptr<Code>> {
    let Value::CodeRef(code) = code else {
        let kind = if code.is_reference() { "subroutine " } else { "" };
        return Err(vm.error(format!("set_prototype: not a {kind}reference")));
    };
    let prototype = prototype.filter(|it| !it.is_number() && !it.is_reference());
    let prototype = prototype.map(|prototype| vm.to_str(prototype)).transpose()?;
    code.describe(|description| description.prototype = prototype.map(|text| text.text().into()));
    Ok(code.clone())
}
