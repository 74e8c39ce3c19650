//! Assembles x86-64 code, and maps it to be run. It knows nothing of Perl.
//!
//! Cranelift's assembler encodes the instructions. This crate adds labels, sections for code that seldom runs, and the
//! memory.

mod floats;
mod integers;
mod layout;
mod operands;
mod space;
#[cfg(all(test, target_arch = "x86_64"))]
mod tests;

pub use floats::FloatOp;
pub use integers::{Arithmetic, Shift};
pub use layout::{Assembler, Label};
pub use operands::*;
pub use space::Code;

/// Whether this processor can run the code.
pub const IS_SUPPORTED: bool = cfg!(target_arch = "x86_64");
