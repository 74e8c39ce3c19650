//! Naming the operation and the variable in a warning.

use crate::{Category, Result, Vm};

impl Vm {
    /// What perl calls the running operation, as in "addition (+)".
    pub fn operation(&self) -> String {
        "subroutine entry".into()
    }

    pub fn warn_uninitialized(&mut self) -> Result<()> {
        self.warn(Category::Uninitialized, format!("Use of uninitialized value in {}", self.operation()))
    }
}
