//! Objects whose state is a Rust value.

use super::FromValue;
use crate::base::{Result, Vm};
use keshi_runtime::{Scalar, Value};
use std::cell::RefCell;
use std::rc::Rc;

/// What an object carries. A native takes it as an `Rc<T>` or an `Rc<RefCell<T>>`, whichever the object was made with.
pub trait ObjectState: keshi_runtime::Holder {
    /// What a sub says it expected when it is given anything else.
    const CLASS: &'static str;
}

impl<T: ObjectState> ObjectState for RefCell<T> {
    const CLASS: &'static str = T::CLASS;
}

impl<T: ObjectState> FromValue for Rc<T> {
    fn from_value(vm: &mut Vm, object: &Value) -> Result<Rc<T>> {
        let state = vm.fetch(object)?.referent().and_then(|holder| keshi_runtime::downcast(holder.magic()?));
        state.ok_or_else(|| vm.error(format!("Expected an object of type {}", T::CLASS)))
    }
}

impl Vm {
    /// A reference, blessed into `class`, to a scalar that carries `state` out of the program's sight.
    pub fn native_object(&mut self, state: impl ObjectState, class: &str) -> Result<Value> {
        let state = Rc::new(state);
        let holder = Scalar::new((Rc::as_ptr(&state) as usize).into());
        holder.set_magic(Some(state));
        let (object, class) = (Value::ScalarRef(holder), self.package(class));
        self.bless(&object, &class).map(|()| object)
    }
}
