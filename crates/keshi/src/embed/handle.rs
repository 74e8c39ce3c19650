//! Values that stay in the interpreter while the host refers to them.

use super::Failure;
use keshi_runtime::Value;
use serde::de::Visitor;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

/// The name by which the reader and the writer know a handle from any other newtype.
pub(super) const TYPE_NAME: &str = "$keshi::Handle";

/// Stands for a Perl value that is not copied, such as an object or a sub. It can be asked for and passed wherever data
/// can.
///
/// The value lives until [`release`](crate::Interpreter::release) or the end of its interpreter. Using the handle after
/// that, or with another interpreter, is an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle(u64);

impl Serialize for Handle {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct(TYPE_NAME, &self.0)
    }
}

impl<'de> Deserialize<'de> for Handle {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Handle, D::Error> {
        struct Number;

        impl Visitor<'_> for Number {
            type Value = Handle;

            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("a value in a Perl interpreter")
            }

            fn visit_u64<E>(self, number: u64) -> Result<Handle, E> {
                Ok(Handle(number))
            }
        }

        deserializer.deserialize_newtype_struct(TYPE_NAME, Number)
    }
}

/// One interpreter's values, by the numbers of their handles.
#[derive(Clone, Default)]
pub(super) struct Handles(Rc<RefCell<HashMap<u64, Value>>>);

impl keshi_runtime::Holder for Handles {
    fn visit(&self, walk: &mut keshi_runtime::Walk) {
        self.0.borrow().values().for_each(|value| value.visit(walk));
    }
}

impl Handles {
    pub fn add(&self, value: Value) -> u64 {
        // No two interpreters use the same number.
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        self.0.borrow_mut().insert(number, value);
        number
    }

    pub fn get(&self, number: u64) -> Result<Value, Failure> {
        let value = self.0.borrow().get(&number).cloned();
        value.ok_or_else(|| Failure::Data("the handle was released, or belongs to another interpreter".into()))
    }

    pub fn remove(&self, handle: Handle) {
        self.0.borrow_mut().remove(&handle.0);
    }

    pub fn take_all(&self) -> Vec<Value> {
        self.0.take().into_values().collect()
    }
}
