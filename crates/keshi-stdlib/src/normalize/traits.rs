//! What normalization needs to know of a character, in one look-up.

use std::iter::once;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};
use unicode_normalization::{self as unicode, IsNormalized};

/// The canonical combining class is in the low byte, and the flags are above it.
#[derive(Clone, Copy)]
pub struct Traits(u16);

pub const NOT_NFD: u16 = 1 << 8;
pub const NOT_NFKD: u16 = 1 << 9;
pub const NOT_NFC: u16 = 1 << 10;
pub const NOT_NFKC: u16 = 1 << 11;
/// It ends some composite, or is a composite that starts with a character which does.
pub const MAY_COMPOSE: u16 = 1 << 12;
const KNOWN: u16 = 1 << 15;

/// Filled as characters are met, since the library takes several searches for each. Every later character is inert.
static KNOWN_TRAITS: [AtomicU16; 0x3_0000] = [const { AtomicU16::new(0) }; 0x3_0000];

impl Traits {
    #[inline]
    pub fn of(code: u32) -> Traits {
        let Some(slot) = KNOWN_TRAITS.get(code as usize) else { return Traits(0) };
        match slot.load(Relaxed) {
            0 => Traits::learn(code, slot),
            known => Traits(known),
        }
    }

    #[cold]
    fn learn(code: u32, slot: &AtomicU16) -> Traits {
        let character = char::from_u32(code).unwrap_or_default();
        let composed = unicode::is_nfc_quick(once(character));
        let flags = [
            (NOT_NFD, unicode::is_nfd_quick(once(character)) == IsNormalized::No),
            (NOT_NFKD, unicode::is_nfkd_quick(once(character)) == IsNormalized::No),
            (NOT_NFC, composed == IsNormalized::No),
            (NOT_NFKC, unicode::is_nfkc_quick(once(character)) == IsNormalized::No),
            (MAY_COMPOSE, composed == IsNormalized::Maybe),
        ];
        let class = u16::from(unicode::char::canonical_combining_class(character));
        let traits = flags.iter().filter(|flag| flag.1).fold(KNOWN | class, |traits, flag| traits | flag.0);
        slot.store(traits, Relaxed);
        Traits(traits)
    }

    #[inline]
    pub fn class(self) -> u8 {
        self.0 as u8
    }

    /// Whether it has any of `flags`.
    #[inline]
    pub fn has(self, flags: u16) -> bool {
        self.0 & flags != 0
    }
}
