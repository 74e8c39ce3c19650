//! Finding a literal, or the first member of a set of bytes, sixteen bytes at a time.
//!
//! The loops over a block are written so that the compiler turns them into vector instructions.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use memchr::memmem::Finder;

use crate::byte_set::{ByteSet, Needle};

type Block = [u8; 16];

/// A set as a table, which is quicker to ask than its bits. The last entry is for the end.
pub(crate) struct Table([bool; 257]);

/// The scanners that were made lately. Each is large, and most patterns use the same few sets.
#[derive(Default)]
pub(crate) struct Scanners(BTreeMap<ByteSet, Rc<Scanner>>);

impl Scanners {
    const LIMIT: usize = 1024;

    pub fn get(&mut self, set: ByteSet) -> Rc<Scanner> {
        if self.0.len() >= Self::LIMIT {
            self.0.clear();
        }
        self.0.entry(set).or_insert_with(|| Rc::new(Scanner::new(set))).clone()
    }
}

impl Table {
    fn new(set: ByteSet) -> Self {
        let mut table = [false; 257];
        set.bytes().for_each(|byte| table[usize::from(byte)] = true);
        table[256] = set.has_end();
        Self(table)
    }

    #[inline(always)]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }

    /// For machine code.
    pub fn address(&self) -> usize {
        self.0.as_ptr().expose_provenance()
    }

    /// See [`ByteSet::admits`].
    #[inline(always)]
    pub fn admits(&self, text: &[u8], at: usize) -> bool {
        self.0[text.get(at).map_or(256, |&byte| usize::from(byte))]
    }
}

pub(crate) struct Scanner {
    pub table: Table,
    /// The first byte and the span of each range of the set, or of its complement if `flip` is all ones.
    ranges: [(Block, Block); 4],
    flip: Block,
    /// Above four, the ranges are not used.
    range_count: usize,
    needle: Needle,
}

impl Scanner {
    fn new(set: ByteSet) -> Self {
        let ranges_of = |set: ByteSet| {
            let bytes: Vec<u8> = set.bytes().collect();
            Vec::from_iter(bytes.chunk_by(|a, b| a + 1 == *b).map(|range| (range[0], (range.len() - 1) as u8)))
        };
        let (inside, outside) = (ranges_of(set), ranges_of(set.complement()));
        let is_flipped = inside.is_empty() || !outside.is_empty() && outside.len() < inside.len();
        let chosen = if is_flipped { outside } else { inside };
        Self {
            table: Table::new(set),
            ranges: std::array::from_fn(|index| chosen[index % chosen.len()])
                .map(|(low, span)| ([low; 16], [span; 16])),
            flip: [u8::from(is_flipped).wrapping_neg(); 16],
            range_count: chosen.len(),
            needle: Needle::new(set),
        }
    }

    /// The offset of the first member from `at` on, or the length of the text.
    #[inline(always)]
    pub fn find(&self, text: &[u8], mut at: usize) -> usize {
        if text.len() >= 16 && self.range_count <= 4 {
            return if self.range_count == 1 { self.by_blocks::<1>(text, at) } else { self.by_blocks::<4>(text, at) };
        }
        while text.get(at).is_some_and(|&byte| !self.table.contains(byte)) {
            at += 1;
        }
        at
    }

    /// Whether members are few, so that a search is likely to go far, and can go by blocks.
    pub fn is_sparse(&self) -> bool {
        let is_member = |byte: &u8| self.table.contains(*byte);
        self.range_count <= 4 && (b' '..0x7F).filter(is_member).count() < 16
    }

    /// A byte of ones for each member in the block.
    #[inline(always)]
    fn members<const RANGES: usize>(&self, block: &Block) -> u128 {
        let mut marks = [0; 16];
        for (index, mark) in marks.iter_mut().enumerate() {
            let mut is_inside = false;
            for (low, span) in &self.ranges[..RANGES] {
                is_inside |= block[index].wrapping_sub(low[index]) <= span[index];
            }
            *mark = u8::from(is_inside).wrapping_neg() ^ self.flip[index];
        }
        u128::from_le_bytes(marks)
    }

    #[inline(never)]
    fn by_blocks<const RANGES: usize>(&self, text: &[u8], mut at: usize) -> usize {
        let far = if matches!(self.needle, Needle::Many) { usize::MAX } else { at + 64 };
        while let Some(block) = text.get(at..).and_then(<[u8]>::first_chunk) {
            if let marks @ 1.. = self.members::<RANGES>(block) {
                return at + marks.trailing_zeros() as usize / 8;
            }
            at += 16;
            if at >= far {
                return self.needle.find(&text[at..], |_| false).map_or(text.len(), |distance| at + distance);
            }
        }
        // The last block overlaps bytes that are not to be looked at.
        let (Some(block), left @ 1..16) = (text.last_chunk(), text.len().saturating_sub(at)) else { return text.len() };
        at + left.min((self.members::<RANGES>(block) >> (8 * (16 - left))).trailing_zeros() as usize / 8)
    }
}

/// Text to look for.
pub(crate) struct Literal {
    pub bytes: Box<[u8]>,
    /// It is large and slow to make, and short subjects do without.
    finder: OnceCell<Box<Finder<'static>>>,
}

impl Literal {
    pub fn new(bytes: &[u8]) -> Self {
        Self { bytes: bytes.into(), finder: OnceCell::new() }
    }

    #[inline]
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        match *self.bytes {
            // Setting up a vector search costs more than a short text does.
            [first, second, ref rest @ ..] if text.len() < 32 => {
                let mut from = 0;
                loop {
                    from += text.get(from..)?.array_windows().position(|pair| *pair == [first, second])? + 1;
                    if text.get(from + 1..from + 1 + rest.len()).is_some_and(|part| is_same(part, rest)) {
                        return Some(from - 1);
                    }
                }
            }
            [byte] if text.len() < 8 => text.iter().position(|other| *other == byte),
            [byte] => memchr::memchr(byte, text),
            _ => self.finder.get_or_init(|| Box::new(Finder::new(&self.bytes).into_owned())).find(text),
        }
    }
}

/// Compares slices of one length. Most literals are too short to repay a call of `memcmp`.
#[inline(always)]
pub(crate) fn is_same(a: &[u8], b: &[u8]) -> bool {
    match (a.first_chunk::<4>(), b.first_chunk::<4>()) {
        (Some(start), Some(other)) if a.len() <= 8 => start == other && a.last_chunk::<4>() == b.last_chunk::<4>(),
        (Some(_), _) => a == b,
        _ => a.first() == b.first() && a.get(1) == b.get(1) && a.get(2) == b.get(2),
    }
}
