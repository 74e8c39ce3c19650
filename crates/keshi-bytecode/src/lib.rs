//! The instruction set, and the lowering of syntax trees to it. Nothing here knows the running program.

mod arguments;
mod chunk;
mod disassemble;
mod instruction;
mod lower;
mod mentions;
mod operand;
mod pattern;
mod taint;
mod verify;
mod watching;

pub use chunk::*;
pub use disassemble::disassemble;
pub use instruction::*;
pub use lower::{Options, lower, lower_with};
pub use mentions::Mentions;
pub use operand::*;
pub use pattern::{PatternSite, TemplatePart};
pub use taint::{Noting, Spread};
pub use verify::lower_every_way;
pub use watching::{Point, PointKind, Stop};
