//! The parts of [`keshi_text`] with which patterns and subjects are read.

pub use keshi_text::utf8::{encode, is_continuation};
pub use keshi_text::walk::{characters, decode, next_boundary, previous_boundary};
pub use keshi_text::{CodePoint, to_char};

/// Values for a `utf8` parameter, where the encoding is known.
pub(crate) const UTF8: bool = true;
pub(crate) const LATIN1: bool = false;
