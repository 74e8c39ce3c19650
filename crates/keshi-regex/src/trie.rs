//! The words that the branches of a large alternation start with, so that trying them all costs as much as one.

use crate::byte_set::ByteSet;
use crate::flags::Rules;
use crate::text::{self, CodePoint};
use crate::tree::Width;
use crate::unicode;

const FREE: u32 = u32::MAX;
/// No child is placed below this, so that its parent's base is never negative.
const FIRST_CHILD: usize = 256;

/// A state. The one that a byte leads to is at `base` plus the byte, if that has this one as its `parent`.
#[derive(Clone, Copy)]
struct State {
    base: u32,
    parent: u32,
    /// Where its list is in [`Trie::lists`], or 0 if no word ends here.
    list: u32,
}

const UNUSED: State = State { base: 0, parent: FREE, list: 0 };

pub(crate) struct Trie {
    /// The first is the root.
    states: Vec<State>,
    /// Each is a count, and then that many branches in order.
    lists: Vec<u32>,
    /// Under `/i` the words are folded, and in UTF-8 whatever the subject is.
    fold: Option<Rules>,
    utf8: bool,
    sieve: Sieve,
}

/// A branch whose word is next in the subject.
pub(crate) struct Hit {
    pub branch: u32,
    pub end: usize,
    /// Whether a later branch has its word there too.
    pub has_more: bool,
}

/// The words of a trie that is yet to be built.
pub(crate) struct Words {
    bytes: Vec<u8>,
    /// Where each is in `bytes`, and its branch.
    entries: Vec<(u32, u32, u32)>,
    fold: Option<Rules>,
    utf8: bool,
}

impl Words {
    pub fn new(fold: Option<Rules>, utf8: bool) -> Self {
        Self { bytes: Vec::new(), entries: Vec::new(), fold, utf8 }
    }

    /// Gives what the word starts with in a subject, and how many bytes it takes there.
    pub fn add(&mut self, branch: usize, codes: &[CodePoint]) -> (ByteSet, Width) {
        let start = self.bytes.len();
        match self.fold {
            Some(rules) => {
                for &code in codes {
                    unicode::fold_under(code, rules).iter().for_each(|&part| text::encode(part, &mut self.bytes));
                }
            }
            None if self.utf8 => codes.iter().for_each(|&code| text::encode(code, &mut self.bytes)),
            None if codes.iter().any(|&code| code > 0xFF) => return (ByteSet::EMPTY, Width::exactly(codes.len())),
            None => self.bytes.extend(codes.iter().map(|&code| code as u8)),
        }
        self.entries.push((start as u32, self.bytes.len() as u32, branch as u32));
        let word = &self.bytes[start..];
        let first = word.first().map_or(ByteSet::EMPTY, |&byte| ByteSet::single(byte));
        if self.fold.is_none() || word.is_empty() {
            return (first, Width::exactly(word.len()));
        }
        let count = keshi_text::utf8::count(word);
        let max = if self.utf8 { word.len() + count * 3 } else { count };
        (first.with_ascii_cases() | ByteSet::HIGH, Width { min: count.div_ceil(3), max })
    }

    pub fn finish(self) -> Trie {
        let Self { bytes, mut entries, fold, utf8 } = self;
        let word = |entry: &(u32, u32, u32)| &bytes[entry.0 as usize..entry.1 as usize];
        entries.sort_unstable_by(|a, b| word(a).cmp(word(b)).then(a.2.cmp(&b.2)));
        let sieve = Sieve::new(entries.iter().map(word), fold.is_some());
        let mut trie = Trie { states: vec![UNUSED; FIRST_CHILD], lists: vec![0], fold, utf8, sieve };
        // Each is a state, its depth, and the words that pass through it.
        let (mut pending, mut children, mut first_free) = (vec![(0, 0, &entries[..])], Vec::new(), FIRST_CHILD);
        while let Some((state, depth, entries)) = pending.pop() {
            let (ending, longer) = entries.split_at(entries.partition_point(|entry| word(entry).len() == depth));
            if !ending.is_empty() {
                trie.states[state].list = trie.lists.len() as u32;
                trie.lists.push(ending.len() as u32);
                trie.lists.extend(ending.iter().map(|entry| entry.2));
            }
            children.clear();
            let groups = longer.chunk_by(|a, b| word(a)[depth] == word(b)[depth]);
            children.extend(groups.map(|group| (usize::from(word(&group[0])[depth]), group)));
            let (Some(&(low, _)), Some(&(high, _))) = (children.first(), children.last()) else { continue };
            let is_free = |index: usize| trie.states.get(index).is_none_or(|state| state.parent == FREE);
            while !is_free(first_free) {
                first_free += 1;
            }
            // An only child fills any hole. Room for several is looked for near the end, which bounds the search.
            let mut base = if low == high { first_free } else { first_free.max(trie.states.len() - 64) } - low;
            while !children.iter().all(|child| is_free(base + child.0)) {
                base += 1;
            }
            if trie.states.len() <= base + high {
                trie.states.resize(base + high + 1, UNUSED);
            }
            trie.states[state].base = base as u32;
            for &(byte, group) in &children {
                trie.states[base + byte].parent = state as u32;
                pending.push((base + byte, depth + 1, group));
            }
        }
        trie.states.shrink_to_fit();
        trie
    }
}

impl Trie {
    /// The first branch, from the one numbered `from` on, whose word is at `at`.
    pub fn first_hit(&self, subject: &[u8], mut at: usize, from: u32) -> Option<Hit> {
        let (mut state, mut hit, mut count) = (0, Hit { branch: u32::MAX, end: 0, has_more: false }, 0);
        loop {
            if let list @ 1.. = self.states[state].list as usize {
                let branches = &self.lists[list + 1..][..self.lists[list] as usize];
                let untried = &branches[if from == 0 { 0 } else { branches.partition_point(|it| *it < from) }..];
                count += untried.len();
                if let Some(&branch) = untried.first().filter(|branch| **branch < hit.branch) {
                    (hit.branch, hit.end) = (branch, at);
                }
            }
            let next = match (subject.get(at), self.fold) {
                (None, _) => None,
                (Some(&byte), None) => self.child(state, byte).zip(Some(at + 1)),
                (Some(&byte @ ..0x80), _) => self.child(state, byte.to_ascii_lowercase()).zip(Some(at + 1)),
                (_, Some(rules)) => self.folded_child(state, subject, at, rules),
            };
            let Some(next) = next else { break };
            (state, at) = next;
        }
        (count > 0).then_some(Hit { has_more: count > 1, ..hit })
    }

    #[inline(always)]
    fn child(&self, state: usize, byte: u8) -> Option<usize> {
        let index = self.states[state].base as usize + usize::from(byte);
        (self.states.get(index)?.parent as usize == state).then_some(index)
    }

    /// The state after the fold of the character at `at`, and the offset after that character.
    #[inline(never)]
    fn folded_child(&self, state: usize, subject: &[u8], at: usize, rules: Rules) -> Option<(usize, usize)> {
        let (code, next) = text::decode(subject, at, self.utf8);
        let follow = |state, &part| {
            keshi_text::utf8::with_encoded(part, |bytes| bytes.iter().try_fold(state, |at, &byte| self.child(at, byte)))
        };
        Some((unicode::fold_under(code, rules).iter().try_fold(state, follow)?, next))
    }

    pub fn has_empty_word(&self) -> bool {
        self.states[0].list != 0
    }

    /// The first place from `at` that has one of the words. None of them may be empty.
    pub fn find(&self, subject: &[u8], mut at: usize) -> Option<usize> {
        while at < subject.len() {
            at = self.sieve.skip(subject, at);
            if !(self.utf8 && text::is_continuation(subject[at])) && self.first_hit(subject, at, 0).is_some() {
                return Some(at);
            }
            at += 1;
        }
        None
    }
}

/// Rules out most places by a hash of their first few bytes, without the mispredicted branches of a walk.
struct Sieve {
    /// A power of two of them.
    bits: Vec<u64>,
    /// Keeps as many bytes as the shortest word has, and not the bit that case changes.
    mask: u32,
    /// The bits of a place that may fold to something else, and so is never ruled out.
    unsure: u32,
}

impl Sieve {
    fn new<'a>(words: impl ExactSizeIterator<Item = &'a [u8]> + Clone, folds: bool) -> Self {
        let length = words.clone().map(<[u8]>::len).min().unwrap_or(1).clamp(1, 4);
        let kept = u32::MAX >> (8 * (4 - length));
        let (mask, unsure) = if folds { (kept & !0x2020_2020, kept & 0x8080_8080) } else { (kept, 0) };
        let mut sieve = Self { bits: vec![0; words.len().clamp(8, 1 << 16).next_power_of_two()], mask, unsure };
        for word in words {
            let bit = sieve.bit(word.iter().take(4).rev().fold(0, |start, &byte| start << 8 | u32::from(byte)));
            sieve.bits[bit / 64] |= 1 << (bit % 64);
        }
        sieve
    }

    #[inline(always)]
    fn bit(&self, start: u32) -> usize {
        (u64::from(start & self.mask).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize & (self.bits.len() * 64 - 1)
    }

    /// The first place from `at`, which is inside the subject, that is not ruled out. The last three never are.
    #[inline]
    fn skip(&self, subject: &[u8], mut at: usize) -> usize {
        while let Some(start) = subject[at..].first_chunk().copied().map(u32::from_le_bytes) {
            let bit = self.bit(start);
            if self.bits[bit / 64] >> (bit % 64) & 1 != 0 || start & self.unsure != 0 {
                break;
            }
            at += 1;
        }
        at
    }
}
