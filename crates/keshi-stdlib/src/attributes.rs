//! The attributes that the interpreter itself understands.

use keshi_runtime::Value;
use keshi_vm::{Arguments, Context, LIST, Result, Vm};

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

/// Applies the built-in attributes, and returns the others.
fn modify(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    for attribute in arguments.rest(1) {
        let text = vm.to_text(attribute)?;
        let (is_on, name) = text.strip_prefix('-').map_or((true, &*text), |name| (false, name));
        match (arguments.at(0), name) {
            (Value::CodeRef(code), "lvalue") => code.describe(|description| description.is_lvalue = is_on),
            (Value::CodeRef(code), "method") => code.describe(|description| description.is_method = is_on),
            (Value::CodeRef(code), _)
                if let Some(prototype) = name.strip_prefix("prototype(").and_then(|it| it.strip_suffix(')')) =>
            {
                code.describe(|description| description.prototype = Some(prototype.into()));
            }
            (Value::CodeRef(_), "const") => {}
            // Without threads, every variable is as shared as it can be.
            (Value::ScalarRef(_) | Value::ArrayRef(_) | Value::HashRef(_), "shared") if is_on => {}
            (_, "shared") if !is_on => return Err(vm.error("A variable may not be unshared")),
            _ => vm.push(attribute.clone()),
        }
    }
    Ok(LIST)
}
