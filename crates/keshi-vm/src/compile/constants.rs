//! Turning closures into constant subs, which the parser can inline.

use crate::base::{Body, Context, Result, Vm};
use keshi_runtime::{Description, Value};

pub fn sub_constant(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let code = vm.to_code(&arguments[0])?;
    let value = vm.call(&code, &[], Context::Scalar)?;
    let constant = vm.new_code(&code.full_name(), Body::Constant { values: vec![value], is_list: false });
    constant.describe(|description| {
        *description = Description { prototype: Some("".into()), ..Description::clone(&code.description()) }
    });
    Ok(constant.into())
}

/// Makes a constant of `sub () { $x }`, unless more than its scope and this closure know the variable.
pub fn sub_settled(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    // The third count is that of the copy here.
    let is_private = match &vm.to_code(&arguments[0])?.captures()[..] {
        [Value::Cell(cell)] => cell.count() == 3 && cell.is_plain(),
        _ => false,
    };
    if !is_private {
        Ok(arguments[0].clone())
    } else if arguments.get(1).is_some_and(Value::plain_truth) {
        Err(vm.error("Constants from lexical variables potentially modified elsewhere are no longer permitted"))
    } else {
        sub_constant(vm, arguments, context)
    }
}
