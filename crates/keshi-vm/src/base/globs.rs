//! Telling globs from other values.

use keshi_runtime::{Glob, Ptr, Scalar, Value, flag};

/// Whether the scalar was made to stand for a glob, from a reference to that.
pub fn is_glob_itself(scalar: &Scalar) -> bool {
    scalar.has(flag::LITERAL) && scalar.has(flag::WATCHED)
}

/// A glob, or what a reference to one points to.
pub fn as_glob(value: Value) -> Option<Ptr<Glob>> {
    match value {
        Value::Glob(glob) | Value::GlobRef(glob) => Some(glob),
        Value::ScalarRef(scalar) => match scalar.get() {
            Value::Glob(glob) => Some(glob),
            _ => None,
        },
        _ => None,
    }
}
