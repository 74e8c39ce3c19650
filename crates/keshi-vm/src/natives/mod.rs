//! The subs that every program has without loading a module.

mod builtin;
mod internals;
mod mro;
mod universal;
mod version;

pub(crate) use builtin::is_experimental;

use crate::{Result, Vm};
use keshi_runtime::Value;

pub(crate) fn register(vm: &mut Vm) {
    for register in [builtin::register, internals::register, mro::register, universal::register, version::register] {
        register(vm);
    }
}

impl Vm {
    /// Dies unless there are `counts` arguments. `usage` is the sub's name with its parameters.
    #[inline]
    pub fn check_usage(
        &mut self,
        arguments: &[Value],
        counts: impl std::ops::RangeBounds<usize>,
        usage: &str,
    ) -> Result<()> {
        if counts.contains(&arguments.len()) { Ok(()) } else { Err(self.error(format!("Usage: {usage}"))) }
    }
}
