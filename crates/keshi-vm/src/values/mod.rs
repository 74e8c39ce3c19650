//! What values mean to the operators: conversions, dereferencing, arithmetic, ranges and `~~`.
//!
//! It owns no state.

pub(crate) mod bitwise;
mod convert;
mod deref;
pub(crate) mod numeric_use;
pub(crate) mod operators;
pub(crate) mod ranges;
mod smartmatch;

pub(crate) use convert::excerpt;
pub use convert::is_cut_short;
pub use numeric_use::used_as_string;
pub use operators::next_string;
