//! What a program can learn about its own code: `B`, the op tree, deparsing, and the source text.
//!
//! Everything here is a view that is built on request from the syntax tree, which the VM keeps in any case.

mod constants;
mod deparse;
mod explain;
mod objects;
mod op_names;
mod op_objects;
mod ops;
mod quote;
mod source;
mod syntax;
mod values;

pub use deparse::install as install_deparse;
pub use explain::explain;
pub use op_names::{all_ops, ops_of};
pub use source::install as install_source;

/// Defines the native half of `B`.
pub fn install_b(vm: &mut keshi_vm::Vm) -> keshi_vm::Result<()> {
    constants::install(vm);
    values::install(vm);
    op_objects::install(vm);
    Ok(())
}
