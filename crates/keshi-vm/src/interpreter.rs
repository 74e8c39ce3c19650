//! The dispatch loop.

use crate::{Frame, Result, Routine, Vm};
use keshi_runtime::Value;

impl Vm {
    pub(crate) unsafe fn execute(&mut self, _: *mut Frame, _: &Routine) -> Result<Value> {
        Err(self.not_implemented("Running bytecode"))
    }
}
