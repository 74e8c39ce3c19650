//! The lexical state that pragmas set: `$^H`, `${^WARNING_BITS}` and `%^H`.

use crate::features::Features;
use crate::tree::Opaque;
use crate::warnings::Warnings;

/// Bits of `$^H`, with perl's values, because modules set them directly.
pub mod hint {
    pub const INTEGER: u32 = 0x1;
    pub const STRICT_REFS: u32 = 0x2;
    pub const LOCALE: u32 = 0x4;
    pub const BYTES: u32 = 0x8;
    pub(crate) const ASCII_SOURCE: u32 = 0x10;
    pub(crate) const EXPLICIT_STRICT_REFS: u32 = 0x20;
    pub(crate) const EXPLICIT_STRICT_SUBS: u32 = 0x40;
    pub(crate) const EXPLICIT_STRICT_VARS: u32 = 0x80;
    pub const STRICT_SUBS: u32 = 0x200;
    pub const STRICT_VARS: u32 = 0x400;
    pub const UNICODE_STRINGS: u32 = 0x800;
    pub(crate) const OVERLOAD_INTEGER: u32 = 0x1000;
    pub(crate) const OVERLOAD_FLOAT: u32 = 0x2000;
    pub(crate) const OVERLOAD_BINARY: u32 = 0x4000;
    pub(crate) const OVERLOAD_STRING: u32 = 0x8000;
    pub(crate) const OVERLOAD_PATTERN: u32 = 0x1_0000;
    pub const RE_TAINT: u32 = 0x10_0000;
    pub const RE_EVAL: u32 = 0x20_0000;
    pub const UTF8: u32 = 0x80_0000;
    pub const NO_OVERLOADING: u32 = 0x100_0000;
    pub const RE_FLAGS: u32 = 0x200_0000;
}

/// The bits of `$^P` that decide how code is compiled.
pub mod debug {
    pub const CALLS: u8 = 0x1;
    pub const STATEMENTS: u8 = 0x2;
}

#[derive(Clone, Default)]
pub struct Pragmas {
    /// `$^H`.
    pub hints: u32,
    pub warnings: Warnings,
    /// Worked out from `$^H` and `%^H`.
    pub features: Features,
    /// Whether the regex engine that `%^H` names has Perl 6 syntax.
    pub has_perl6_patterns: bool,
    /// See [`debug`].
    pub debugging: u8,
    /// The host's snapshot of `%^H`, if that has any entries.
    pub hint_hash: Option<Opaque>,
}

impl Pragmas {
    pub fn has(&self, hint: u32) -> bool {
        self.hints & hint != 0
    }
}
