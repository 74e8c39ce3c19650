//! A value that came from outside while a program was compiled for freezing, and that a run may replace with its own.

use crate::Value;
use std::cell::RefCell;
use std::rc::Weak;

/// The numbers of the inputs that have been looked at.
pub type Reads = RefCell<Vec<u32>>;

/// Copying it tells nothing of its value, and anything else does so through [`Input::read`].
pub struct Input {
    pub number: u32,
    /// A string or a number.
    value: RefCell<Value>,
    reads: Weak<Reads>,
}

impl Input {
    pub fn new(number: u32, value: Value, reads: Weak<Reads>) -> Input {
        Input { number, value: value.into(), reads }
    }

    #[cold]
    pub fn read(&self) -> Value {
        self.reads.upgrade().inspect(|reads| reads.borrow_mut().push(self.number));
        self.peek()
    }

    /// For a caller that accounts for what it does with the value.
    pub fn peek(&self) -> Value {
        self.value.borrow().clone()
    }

    pub fn replace(&self, value: Value) {
        self.value.replace(value);
    }
}
