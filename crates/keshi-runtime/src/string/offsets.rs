//! Going between the characters of a UTF-8 string and its bytes, without starting from the front each time.

use super::{HEADER, SHORT, Str};
use crate::utf8;
use std::cell::Cell;

/// A character offset and its byte offset.
type Mark = (u32, u32);

/// It follows the bytes of a buffer that is larger than [`SHORT`], and is initialised while that has the UTF-8 flag.
#[derive(Default)]
pub(super) struct Offsets {
    /// The length in characters, or zero if it is not known.
    characters: Cell<u32>,
    /// Where the string was last looked at.
    mark: Cell<Mark>,
}

/// After those, a buffer that is larger than this has two older marks, for code that works in several places at once.
const LONG: usize = 1024;
type OlderMarks = [Cell<Mark>; 2];

/// The bytes that follow those of a buffer.
#[inline(always)]
pub(super) fn room(capacity: usize) -> usize {
    match capacity {
        ..=SHORT => 0,
        _ if capacity <= LONG => size_of::<Offsets>(),
        _ => size_of::<Offsets>() + size_of::<OlderMarks>(),
    }
}

impl Str {
    #[inline(always)]
    pub(super) fn offsets_pointer(&self) -> Option<*mut Offsets> {
        let end = self.0.as_ptr().cast::<u8>().wrapping_add(HEADER + self.capacity());
        (self.is_utf8() && self.capacity() > SHORT).then_some(end.cast())
    }

    #[inline(always)]
    fn offsets(&self) -> Option<&Offsets> {
        // SAFETY: they are initialised in such a buffer.
        self.offsets_pointer().map(|offsets| unsafe { &*offsets })
    }

    fn older_marks(&self) -> Option<&OlderMarks> {
        // SAFETY: as in `offsets`.
        self.offsets_pointer().filter(|_| self.capacity() > LONG).map(|offsets| unsafe { &*offsets.add(1).cast() })
    }

    #[inline(always)]
    pub(super) fn reset_offsets(&self) {
        if let Some(offsets) = self.offsets_pointer() {
            // SAFETY: such a buffer has room for them.
            unsafe {
                offsets.write(Offsets::default());
                if self.capacity() > LONG {
                    offsets.add(1).cast::<OlderMarks>().write(OlderMarks::default());
                }
            }
        }
    }

    /// The length in characters.
    #[inline]
    pub fn char_count(&self) -> usize {
        if !self.is_utf8() {
            return self.len();
        }
        let Some(Offsets { characters: cache, .. }) = self.offsets() else { return utf8::count(self.bytes()) };
        if cache.get() == 0 {
            cache.set(utf8::count(self.bytes()) as u32);
        }
        cache.get() as usize
    }

    /// The length in characters, if it is cached. An edit carries it over, so that asking after each one stays linear.
    #[inline(always)]
    pub(super) fn known_count(&self) -> Option<usize> {
        self.offsets().map(|offsets| offsets.characters.get() as usize).filter(|&count| count != 0)
    }

    #[inline(always)]
    pub(super) fn remember_count(&self, count: usize) {
        self.offsets().inspect(|offsets| offsets.characters.set(count as u32));
    }

    #[inline]
    fn has_one_byte_characters(&self) -> bool {
        let is_ascii = || self.bytes().is_ascii();
        !self.is_utf8()
            || self.offsets().map_or_else(is_ascii, |offsets| offsets.characters.get() == self.buffer().length)
    }

    pub(super) fn has_mark(&self) -> bool {
        self.offsets().is_some_and(|offsets| offsets.mark.get() != (0, 0))
    }

    pub(super) fn set_mark(&self, character: usize, offset: usize) {
        self.offsets().inspect(|offsets| offsets.mark.set((character as u32, offset as u32)));
    }

    /// The known place that has the least `distance`.
    #[inline(always)]
    fn nearest_mark(&self, distance: impl Fn(Mark) -> usize) -> (usize, usize) {
        const NEAR: usize = 128;
        let mut nearest = self.offsets().map_or((0, 0), |offsets| offsets.mark.get());
        if distance(nearest) > NEAR {
            let (latest, end) = (nearest, self.known_count().map(|count| (count as u32, self.len() as u32)));
            let older = self.older_marks().into_iter().flatten().map(Cell::get);
            nearest = older.chain(end).chain([(0, 0), latest]).min_by_key(|mark| distance(*mark)).unwrap_or(latest);
            // The program may well come back to where it was.
            if let Some([newer, oldest]) = self.older_marks() {
                let displaced = newer.replace(latest);
                if displaced != nearest {
                    oldest.set(displaced);
                }
            }
        }
        (nearest.0 as usize, nearest.1 as usize)
    }

    /// Where the character at `index` starts, or the length if there is none.
    #[inline]
    pub fn byte_offset(&self, index: usize) -> usize {
        if self.has_one_byte_characters() || index >= self.len() { index.min(self.len()) } else { self.seek(index) }
    }

    fn seek(&self, index: usize) -> usize {
        let (character, marked) = self.nearest_mark(|mark| index.abs_diff(mark.0 as usize));
        let (before, after) = self.bytes().split_at(marked);
        let offset = match index.checked_sub(character) {
            Some(ahead) => marked + utf8::offset(after, ahead),
            None => utf8::offset_from_end(before, character - index),
        };
        if offset < self.len() {
            self.set_mark(index, offset);
        }
        offset
    }

    /// How many characters come before the byte at `offset`.
    #[inline]
    pub fn char_offset(&self, offset: usize) -> usize {
        let offset = offset.min(self.len());
        if self.has_one_byte_characters() { offset } else { self.count_up_to(offset) }
    }

    fn count_up_to(&self, offset: usize) -> usize {
        let (character, marked) = self.nearest_mark(|mark| offset.abs_diff(mark.1 as usize));
        let index = if offset >= marked {
            character + utf8::count(&self.bytes()[marked..offset])
        } else {
            character.saturating_sub(utf8::count(&self.bytes()[offset..marked]))
        };
        self.set_mark(index, offset);
        index
    }
}
