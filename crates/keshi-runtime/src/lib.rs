//! Perl's values, containers, symbol tables and I/O.

pub mod codepoint;
pub mod encoding;
pub mod io;
pub mod operands;
pub mod pack;
pub mod sprintf;
