//! Sets of what can come next in a subject: any of the 256 bytes, or its end.

use std::ops::{BitAnd, BitOr, BitOrAssign};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ByteSet {
    words: [u64; 4],
    end: bool,
}

impl ByteSet {
    pub const EMPTY: Self = Self { words: [0; 4], end: false };
    pub const END: Self = Self { words: [0; 4], end: true };
    pub const BYTES: Self = Self { words: [!0; 4], end: false };
    /// Every byte, and the end.
    pub(crate) const ANYTHING: Self = Self { words: [!0; 4], end: true };
    pub const ASCII: Self = Self::EMPTY.with_range(0, 0x7F);
    pub(crate) const HIGH: Self = Self::EMPTY.with_range(0x80, 0xFF);
    /// The bytes that start a UTF-8 sequence.
    pub(crate) const LEADS: Self = Self::EMPTY.with_range(0xC0, 0xFF);
    /// Everything but the bytes that continue a UTF-8 sequence.
    pub(crate) const BOUNDARIES: Self = Self { words: [!0, !0, 0, !0], end: true };

    #[inline]
    pub const fn single(byte: u8) -> Self {
        Self::EMPTY.with(byte)
    }

    #[inline]
    pub const fn with(mut self, byte: u8) -> Self {
        self.words[(byte >> 6) as usize] |= 1 << (byte & 63);
        self
    }

    pub(crate) const fn with_range(mut self, low: u8, high: u8) -> Self {
        let mut byte = low as usize;
        while byte <= high as usize {
            let last = if byte | 63 < high as usize { byte | 63 } else { high as usize };
            self.words[byte >> 6] |= (!0 << (byte & 63)) & (!0 >> (63 - (last & 63)));
            byte = last + 1;
        }
        self
    }

    pub(crate) fn from_test(last: u8, mut test: impl FnMut(u8) -> bool) -> Self {
        (0..=last).filter(|&byte| test(byte)).fold(Self::EMPTY, Self::with)
    }

    #[inline(always)]
    pub fn contains(&self, byte: u8) -> bool {
        self.words[usize::from(byte >> 6)] >> (byte & 63) & 1 != 0
    }

    /// Whether what is at `at` in `text`, a byte or the end, is in the set.
    #[inline(always)]
    pub fn admits(&self, text: &[u8], at: usize) -> bool {
        match text.get(at) {
            Some(&byte) => self.contains(byte),
            None => self.end,
        }
    }

    #[inline]
    pub(crate) fn ascii_words(&self) -> [u64; 2] {
        [self.words[0], self.words[1]]
    }

    #[inline]
    pub(crate) fn has_end(&self) -> bool {
        self.end
    }

    /// The bytes that are not in the set.
    #[inline]
    pub fn complement(self) -> Self {
        Self { words: self.words.map(|word| !word), end: false }
    }

    /// Adds the other case of each ASCII letter.
    pub(crate) fn with_ascii_cases(mut self) -> Self {
        const UPPER: u64 = 0x7FF_FFFE;
        let letters = (self.words[1] | self.words[1] >> 32) & UPPER;
        self.words[1] |= letters | letters << 32;
        self
    }

    #[inline]
    pub(crate) fn is_disjoint(self, other: Self) -> bool {
        self & other == Self::EMPTY
    }

    /// The number of bytes.
    pub fn len(&self) -> u32 {
        self.words.iter().map(|word| word.count_ones()).sum()
    }

    /// The only member, if that is a byte.
    pub(crate) fn only_byte(&self) -> Option<u8> {
        if self.len() == 1 && !self.end { self.bytes().next() } else { None }
    }

    pub fn bytes(&self) -> impl Iterator<Item = u8> + use<> {
        let (mut words, mut index) = (self.words, 0);
        std::iter::from_fn(move || {
            while *words.get(index)? == 0 {
                index += 1;
            }
            let bit = words[index].trailing_zeros() as usize;
            words[index] &= words[index] - 1;
            Some((index * 64 + bit) as u8)
        })
    }
}

impl BitOr for ByteSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self { words: std::array::from_fn(|index| self.words[index] | other.words[index]), end: self.end | other.end }
    }
}

impl BitOrAssign for ByteSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for ByteSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self { words: std::array::from_fn(|index| self.words[index] & other.words[index]), end: self.end & other.end }
    }
}

/// The quickest way to find the first byte of a set.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Needle {
    Nothing,
    One(u8),
    Two(u8, u8),
    Three(u8, u8, u8),
    /// Too many for a vector search.
    Many,
}

impl Needle {
    pub fn new(set: ByteSet) -> Self {
        let mut bytes = set.bytes();
        match [bytes.next(), bytes.next(), bytes.next(), bytes.next()] {
            [None, ..] => Self::Nothing,
            [Some(a), None, ..] => Self::One(a),
            [Some(a), Some(b), None, _] => Self::Two(a, b),
            [Some(a), Some(b), Some(c), None] => Self::Three(a, b, c),
            _ => Self::Many,
        }
    }

    /// The offset of the first byte that is a member; `is_member` is only used for [`Needle::Many`].
    #[inline(always)]
    pub fn find(self, text: &[u8], is_member: impl Fn(u8) -> bool) -> Option<usize> {
        match self {
            Self::Many => text.iter().position(|&byte| is_member(byte)),
            _ => self.find_few(text),
        }
    }

    fn find_few(self, text: &[u8]) -> Option<usize> {
        match self {
            Self::One(a) => memchr::memchr(a, text),
            Self::Two(a, b) => memchr::memchr2(a, b, text),
            Self::Three(a, b, c) => memchr::memchr3(a, b, c, text),
            Self::Nothing | Self::Many => None,
        }
    }
}
