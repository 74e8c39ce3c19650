//! The attributes that the interpreter itself understands.

use keshi_runtime::{Str, Value};
use keshi_vm::native::{List, Rest};
use keshi_vm::{Category, LIST, Result, Vm, native};

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs("attributes", &[MODIFY, FETCH, GUESS_STASH]);
    Ok(())
}

#[native(name = "_fetch_attrs", proto = "$")]
fn fetch(reference: &Value) -> List<Vec<&'static str>> {
    let Value::CodeRef(code) = reference else { return List(Vec::new()) };
    let attributes = [("lvalue", code.description().is_lvalue), ("method", code.description().is_method)];
    List(attributes.into_iter().filter_map(|(name, is_on)| is_on.then_some(name)).collect())
}

#[native(name = "_guess_stash", proto = "$")]
fn guess_stash(reference: &Value) -> Option<Str> {
    match (reference.referent().and_then(|object| object.class()), reference) {
        (Some(class), _) => Some(class.name.clone()),
        (_, Value::CodeRef(code)) => Some(code.description().package.clone()),
        (_, Value::GlobRef(glob)) => Some(glob.package.clone()),
        _ => None,
    }
}

/// Applies the built-in attributes. Returns the others, and those that deserve a warning.
#[native(name = "_modify_attrs")]
fn modify(vm: &mut Vm, reference: &Value, attributes: Rest<'_>) -> Result<Value> {
    for attribute in attributes {
        let text = vm.to_text(attribute)?;
        let (is_on, name) = text.strip_prefix('-').map_or((true, &*text), |name| (false, name));
        match (reference, name) {
            (Value::CodeRef(code), "lvalue") => {
                let is_changed = code.is_defined() && code.description().is_lvalue != is_on;
                code.describe(|description| description.is_lvalue = is_on);
                if is_changed {
                    vm.push(attribute.clone());
                }
            }
            (Value::CodeRef(code), "method") => code.describe(|description| description.is_method = is_on),
            (Value::CodeRef(code), _) if let Some(argument) = name.strip_prefix("prototype(") => {
                let Some(prototype) = argument.strip_suffix(')') else {
                    return Err(vm.error("Unterminated attribute parameter in attribute list"));
                };
                if let Some(before) = code.description().prototype.as_deref().filter(|before| *before != prototype) {
                    let name = code.full_name();
                    vm.warn_by_default(
                        Category::Prototype,
                        format!("Prototype mismatch: sub {name} ({before}) vs ({prototype})"),
                    )?;
                }
                code.describe(|description| description.prototype = Some(prototype.into()));
            }
            (Value::CodeRef(code), "const") => {
                if vm.mark_const(code, is_on) {
                    vm.push(attribute.clone());
                }
            }
            (Value::CodeRef(_), _) => vm.push(attribute.clone()),
            (_, "shared") if is_on => vm.options.sharing.map_or(Ok(()), |hooks| (hooks.share)(vm, reference))?,
            (_, "shared") => return Err(vm.error("A variable may not be unshared")),
            _ => vm.push(attribute.clone()),
        }
    }
    Ok(LIST)
}
