//! The instruction set, and the lowering of syntax trees to it. Nothing here knows the running program.

mod chunk;
mod disassemble;
mod instruction;
mod lower;
mod operand;
mod pattern;

pub use chunk::*;
pub use disassemble::disassemble;
pub use instruction::*;
pub use lower::{lower, lower_noting_strings};
pub use operand::*;
pub use pattern::{PatternSite, TemplatePart};
