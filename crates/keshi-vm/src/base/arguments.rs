//! Reading the arguments of a native function.

use keshi_runtime::Value;

pub trait Arguments {
    /// Undefined if there are too few.
    fn at(&self, index: usize) -> &Value;

    /// `None` if it is missing or undefined.
    fn defined(&self, index: usize) -> Option<&Value> {
        Some(self.at(index)).filter(|value| value.is_defined())
    }

    /// Those from `index` on.
    fn rest(&self, index: usize) -> &[Value];
}

impl Arguments for [Value] {
    #[inline]
    fn at(&self, index: usize) -> &Value {
        const UNDEFINED: &Value = &Value::Undef;
        self.get(index).unwrap_or(UNDEFINED)
    }

    fn rest(&self, index: usize) -> &[Value] {
        self.get(index..).unwrap_or_default()
    }
}
