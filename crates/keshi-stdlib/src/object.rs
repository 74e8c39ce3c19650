//! Objects whose state is a Rust value.

use keshi_runtime::{Scalar, Value};
use keshi_vm::{Result, Vm};
use std::rc::Rc;

/// A blessed reference to a scalar that carries `state` out of the program's sight.
pub fn new<T: 'static>(vm: &mut Vm, state: T, class: &str) -> Result<Value> {
    let state = Rc::new(state);
    let holder = Scalar::new((Rc::as_ptr(&state) as usize).into());
    holder.set_magic(Some(state));
    crate::blessed(vm, Value::ScalarRef(holder), class)
}

pub fn state<T: 'static>(vm: &mut Vm, object: &Value, class: &str) -> Result<Rc<T>> {
    let state = vm.fetch(object)?.referent().and_then(|holder| holder.magic()?.downcast().ok());
    state.ok_or_else(|| vm.error(format!("Expected an object of type {class}")))
}
