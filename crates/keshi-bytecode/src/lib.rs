//! The instruction set, and the lowering of syntax trees to it. Nothing here knows the running program.

mod chunk;
mod instruction;
mod disassemble;
mod lower;
mod operand;
mod pattern;

pub use chunk::*;
pub use instruction::*;
pub use operand::*;
pub use pattern::{PatternSite, TemplatePart};
pub use disassemble::disassemble;
pub use lower::lower;
