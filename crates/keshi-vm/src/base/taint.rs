//! Whether the running instruction and its statement are tainted, and marking values.

use super::{Vm, Window};
use keshi_bytecode::Spread;
use keshi_runtime::{Detail, Value};

/// Machine code reads and clears the two flags as one word.
#[derive(Clone, Copy, Default)]
#[repr(C, align(2))]
pub(crate) struct Taint {
    /// What the running instruction computes is tainted: it has a tainted input, or has converted a tainted value,
    /// perhaps one that a tie or an overload returned.
    pub is_seen: bool,
    /// The running statement has read a tainted value.
    pub in_statement: bool,
}

impl Taint {
    /// What the last instruction has seen now taints only its statement.
    #[inline]
    pub(crate) fn start_instruction(&mut self) {
        self.in_statement |= std::mem::take(&mut self.is_seen);
    }

    #[inline]
    pub(crate) fn forget(&mut self) {
        *self = Taint::default();
    }
}

impl Vm {
    #[inline]
    pub fn is_tainting(&self) -> bool {
        self.options.taint_mode.is_some()
    }

    /// The value, marked as coming from outside if taint checks are on. Only strings and numbers can be.
    pub fn tainted(&self, value: Value) -> Value {
        let number = match &value {
            _ if !self.is_tainting() => return value,
            Value::Str(_) | Value::Numified(_) => None,
            Value::Rich(rich) if let Detail::Number(number) = rich.detail => Some(number),
            _ if value.is_number() => Some(value.plain_number()),
            _ => return value,
        };
        Value::rich(value.plain_str(), Detail::Tainted(number))
    }

    /// For a result that is not left in a register, where `SpreadTaint` would find it.
    #[inline]
    pub fn taint_if_seen(&self, value: Value) -> Value {
        if self.taint.is_seen { self.tainted(value) } else { value }
    }

    /// For a result that is about to be stored through magic.
    #[inline]
    pub(crate) fn taint_if_computed(&self, at: Window, value: Value) -> Value {
        let is_computed = || matches!(at.instruction().spread(), Spread::Computes | Spread::Steps);
        if self.taint.is_seen && is_computed() { self.tainted(value) } else { value }
    }

    /// The plain value, for an operator that goes by its kind. The operator's result is tainted in its place.
    #[inline]
    pub(crate) fn lift_taint(&mut self, value: &Value) -> Option<Value> {
        value.is_marked().then(|| {
            self.taint.is_seen |= value.is_tainted();
            value.untainted()
        })
    }

    /// Taints what the running function computes.
    pub fn note_taint(&mut self) {
        self.taint.is_seen = true;
    }

    /// For a function whose results are each tainted only by what it converts for them.
    #[inline]
    pub fn start_taint_step(&mut self) {
        self.taint.start_instruction();
    }
}
