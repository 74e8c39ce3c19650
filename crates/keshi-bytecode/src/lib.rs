//! The instruction set, and the lowering of syntax trees to it. Nothing here knows the running program.

mod chunk;
mod instruction;
mod operand;
mod pattern;

pub use chunk::*;
pub use instruction::*;
pub use operand::*;
pub use pattern::{PatternSite, TemplatePart};

pub fn lower(_: &keshi_syntax::tree::Sub, _: Context) -> Result<Chunk, String> {
    Err("Lowering is not implemented in Keshi".into())
}
