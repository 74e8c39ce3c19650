//! The attributes that the interpreter itself understands.

use keshi_runtime::Value;
use keshi_vm::{Arguments, Category, Context, LIST, Result, Vm};

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_natives(
        "attributes",
        &[
            ("_modify_attrs", modify),
            ("_fetch_attrs $", |vm, arguments, _| {
                let Value::CodeRef(code) = arguments.at(0) else { return Ok(LIST) };
                let description = code.description();
                vm.list(
                    description
                        .is_lvalue
                        .then_some("lvalue")
                        .into_iter()
                        .chain(description.is_method.then_some("method")),
                )
            }),
            ("_guess_stash $", |_, arguments, _| {
                Ok(match (arguments.at(0).referent().and_then(|object| object.class()), arguments.at(0)) {
                    (Some(class), _) => class.name.clone().into(),
                    (_, Value::CodeRef(code)) => code.description().package.clone().into(),
                    (_, Value::GlobRef(glob)) => glob.package.clone().into(),
                    _ => Value::Undef,
                })
            }),
        ],
    );
    Ok(())
}

/// Applies the built-in attributes. Returns the others, and those that deserve a warning.
fn modify(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    for attribute in arguments.rest(1) {
        let text = vm.to_text(attribute)?;
        let (is_on, name) = text.strip_prefix('-').map_or((true, &*text), |name| (false, name));
        match (arguments.at(0), name) {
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
            // Without threads, every variable is as shared as it can be.
            (_, "shared") if is_on => {}
            (_, "shared") => return Err(vm.error("A variable may not be unshared")),
            _ => vm.push(attribute.clone()),
        }
    }
    Ok(LIST)
}
