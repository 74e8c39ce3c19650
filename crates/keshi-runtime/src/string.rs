//! Perl's strings: counted, copy-on-write bytes with a UTF-8 flag.
//!
//! Invariant: a buffer is changed only while its count is one, and every change forgets the cached hash and offsets.

mod lending;
mod number;
mod offsets;

use crate::secret;
use crate::{out_of_memory, utf8};
use std::alloc::{self, Layout};
use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::{self, NonNull};

/// The values of a `utf8` parameter, for a caller that knows the encoding of its text.
pub const BYTES: bool = false;
pub const UTF8: bool = true;

/// The longest string, in bytes.
pub const MAX_LENGTH: usize = u32::MAX as usize - 64;

#[repr(C)]
struct Buffer {
    count: Cell<u32>,
    /// A hash has its top bit set. Until there is one this is zero, or says what is known of the string's number.
    hash: Cell<u32>,
    length: u32,
    /// Bytes removed from the front.
    skipped: u32,
    /// An even number, plus one for UTF-8.
    capacity_and_flag: u32,
}

const HEADER: usize = size_of::<Buffer>();
const SHORT: usize = 44;
const SMALLEST: usize = 32 - HEADER;

#[repr(transparent)]
pub struct Str(NonNull<Buffer>);

#[inline]
fn layout(capacity: usize) -> Layout {
    let offsets = offsets::room(capacity);
    // SAFETY: four is a power of two, and capacities are below 2^32.
    unsafe { Layout::from_size_align_unchecked(HEADER + capacity + offsets, 4) }
}

/// The capacity that fills an allocation of a multiple of sixteen bytes.
#[inline]
fn rounded(capacity: usize) -> usize {
    match capacity {
        ..=SHORT => ((HEADER + capacity + 15) & !15) - HEADER,
        _ if capacity <= MAX_LENGTH => (capacity + 15) & !15,
        _ => out_of_memory(),
    }
}

/// Most strings are short, and for those calling the C library costs more than the copy does.
///
/// # Safety
/// `to` has room for the bytes, and does not overlap them.
#[inline(always)]
pub(crate) unsafe fn copy_bytes(bytes: &[u8], to: *mut u8) {
    let (from, length) = (bytes.as_ptr(), bytes.len());
    // SAFETY: each pair of copies stays within `length` bytes.
    unsafe {
        let ends = |size: usize| {
            ptr::copy_nonoverlapping(from, to, size);
            ptr::copy_nonoverlapping(from.add(length - size), to.add(length - size), size);
        };
        match length {
            0 => {}
            1..4 => {
                ends(1);
                to.add(length / 2).write(*from.add(length / 2));
            }
            4..8 => ends(4),
            8..=16 => ends(8),
            17..=32 => ends(16),
            _ => ptr::copy_nonoverlapping(from, to, length),
        }
    }
}

/// Compares bytes of equal length, for the same reason.
#[inline(always)]
fn same_bytes(left: &[u8], right: &[u8]) -> bool {
    fn ends<const SIZE: usize>(left: &[u8], right: &[u8]) -> bool {
        left.first_chunk::<SIZE>() == right.first_chunk() && left.last_chunk::<SIZE>() == right.last_chunk()
    }
    match left.len() {
        0 => true,
        length @ 1..4 => ends::<1>(left, right) && left.get(length / 2) == right.get(length / 2),
        4..8 => ends::<4>(left, right),
        8..=16 => ends::<8>(left, right),
        _ => left == right,
    }
}

impl Str {
    /// Offsets for machine code.
    pub const LENGTH_OFFSET: usize = std::mem::offset_of!(Buffer, length);
    pub const FLAG_OFFSET: usize = std::mem::offset_of!(Buffer, capacity_and_flag);
    pub const SKIPPED_OFFSET: usize = std::mem::offset_of!(Buffer, skipped);
    pub const BYTES_OFFSET: usize = HEADER;

    #[inline(always)]
    pub fn with_capacity(capacity: usize, utf8: bool) -> Str {
        let capacity = rounded(capacity);
        // SAFETY: the layout is not empty, and the header is written before anything reads it.
        unsafe {
            let Some(buffer) = NonNull::new(alloc::alloc(layout(capacity)).cast::<Buffer>()) else { out_of_memory() };
            buffer.write(Buffer {
                count: Cell::new(1),
                hash: Cell::new(0),
                length: 0,
                skipped: 0,
                capacity_and_flag: capacity as u32 | utf8 as u32,
            });
            let text = Str(buffer);
            text.reset_offsets();
            text
        }
    }

    #[inline]
    pub fn new(bytes: &[u8], utf8: bool) -> Str {
        Str::new_inline(bytes, utf8)
    }

    /// For the few places where a call would cost as much as the work.
    #[inline(always)]
    pub fn new_inline(bytes: &[u8], utf8: bool) -> Str {
        // With a constant capacity, the commonest size takes no working out.
        let text = if bytes.len() <= SMALLEST {
            Str::with_capacity(SMALLEST, utf8)
        } else {
            Str::with_capacity(bytes.len(), utf8)
        };
        // SAFETY: the buffer is new, and has room for the bytes.
        unsafe {
            copy_bytes(bytes, text.start());
            (*text.0.as_ptr()).length = bytes.len() as u32;
        }
        text
    }

    /// A copy of some of the bytes. A short one is copied with what follows it, which saves branching on its length.
    #[inline(always)]
    pub fn part(&self, range: Range<usize>) -> Str {
        let (bytes, utf8) = (&self.bytes()[range.clone()], self.is_utf8());
        let padded = |capacity: usize| {
            let padded = self.bytes()[range.start..].get(..capacity)?;
            let text = Str::with_capacity(capacity, utf8);
            // SAFETY: the buffer is new, and has room for these bytes, which start with the wanted ones.
            unsafe {
                ptr::copy_nonoverlapping(padded.as_ptr(), text.start(), capacity);
                (*text.0.as_ptr()).length = bytes.len().min(capacity) as u32;
            }
            Some(text)
        };
        let short = match bytes.len() {
            ..=SMALLEST => padded(SMALLEST),
            length if length <= SMALLEST + 16 => padded(SMALLEST + 16),
            _ => None,
        };
        short.unwrap_or_else(|| Str::new(bytes, utf8))
    }

    /// A string of Latin-1 characters, one for each byte.
    #[inline]
    pub fn from_bytes(bytes: &[u8]) -> Str {
        Str::new(bytes, BYTES)
    }

    /// A string of the characters that the bytes encode. Nothing checks that they are well-formed.
    #[inline]
    pub fn from_utf8(bytes: &[u8]) -> Str {
        Str::new(bytes, UTF8)
    }

    /// An empty string with room for this many Latin-1 characters.
    #[inline(always)]
    pub fn with_byte_capacity(capacity: usize) -> Str {
        Str::with_capacity(capacity, BYTES)
    }

    /// The bytes that `fill` writes to room for `limit` of them. It returns their number.
    ///
    /// # Safety
    /// `fill` initialises that many bytes, and no more than `limit`.
    pub(crate) unsafe fn filled<E>(limit: usize, fill: impl FnOnce(*mut u8) -> Result<usize, E>) -> Result<Str, E> {
        let mut text = Str::with_byte_capacity(limit);
        let length = fill(text.start())?;
        text.edit(0).length = length as u32;
        if length < limit / 2 {
            text.grow(0);
        }
        Ok(text)
    }

    pub fn from_char(code: u32) -> Str {
        let mut text = Str::default();
        text.push_char(code);
        text
    }

    #[inline]
    fn buffer(&self) -> &Buffer {
        // SAFETY: this handle's count keeps the buffer alive.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    fn start(&self) -> *mut u8 {
        // SAFETY: the skipped bytes lie inside the allocation.
        unsafe { self.0.as_ptr().cast::<u8>().add(HEADER + self.buffer().skipped as usize) }
    }

    #[inline]
    fn capacity(&self) -> usize {
        (self.buffer().capacity_and_flag & !1) as usize
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: `length` bytes are initialised, and cannot change while this handle is borrowed.
        unsafe { std::slice::from_raw_parts(self.start(), self.len()) }
    }

    /// The length in bytes.
    #[inline]
    pub fn len(&self) -> usize {
        self.buffer().length as usize
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn is_utf8(&self) -> bool {
        self.buffer().capacity_and_flag & 1 != 0
    }

    /// Whether it is ASCII of at most 32 bytes, which is quick to tell.
    #[inline(always)]
    pub(crate) fn is_short_ascii(&self) -> bool {
        fn ends<const SIZE: usize>(bytes: &[u8]) -> bool {
            let both = bytes.first_chunk::<SIZE>().zip(bytes.last_chunk::<SIZE>());
            both.is_some_and(|(first, last)| (0..SIZE).fold(0, |bits, at| bits | first[at] | last[at]) < 0x80)
        }
        match self.bytes() {
            [] => true,
            bytes @ [first, .., last] if bytes.len() < 4 => first | bytes[1] | last < 0x80,
            [only] => only.is_ascii(),
            bytes if bytes.len() < 8 => ends::<4>(bytes),
            bytes if bytes.len() <= 16 => ends::<8>(bytes),
            bytes => bytes.len() <= 32 && ends::<16>(bytes),
        }
    }

    #[inline]
    pub fn is_shared(&self) -> bool {
        self.buffer().count.get() != 1
    }

    /// What machine code compares, to tell that two strings are the same.
    pub fn address(&self) -> usize {
        self.0.as_ptr() as usize
    }

    #[inline]
    pub fn same(&self, other: &Str) -> bool {
        self.0 == other.0
    }

    /// Whether it has just these bytes.
    #[inline(always)]
    pub fn has_bytes(&self, bytes: &[u8]) -> bool {
        self.len() == bytes.len() && same_bytes(self.bytes(), bytes)
    }

    /// How many bytes it and `other` both start with.
    pub fn shared_length(&self, other: &[u8]) -> usize {
        let runs = self.bytes().as_chunks::<64>().0.iter().zip(other.as_chunks::<64>().0);
        let passed = 64 * runs.take_while(|(own, other)| own == other).count();
        passed + self.bytes()[passed..].iter().zip(&other[passed..]).take_while(|(own, other)| own == other).count()
    }

    /// Where the bytes are, once they are unshared and followed by a NUL. It holds until the string next changes.
    pub fn terminated_address(&mut self) -> usize {
        self.push_bytes(b"\0");
        self.drop_last_byte();
        self.bytes_mut().as_mut_ptr().expose_provenance()
    }

    #[inline]
    pub fn hash_code(&self) -> u32 {
        match self.buffer().hash.get() {
            ..0x8000_0000 => self.compute_hash(),
            hash => hash,
        }
    }

    #[inline(never)]
    fn compute_hash(&self) -> u32 {
        let hash = secret::CURRENT.hash(self.bytes(), self.is_utf8());
        if secret::is_caching() {
            self.buffer().hash.set(hash);
        }
        hash
    }

    /// Makes the buffer this handle's own, with room for `extra` more bytes.
    #[inline]
    fn edit(&mut self, extra: usize) -> &mut Buffer {
        if self.is_shared() || self.buffer().skipped as usize + self.len() + extra > self.capacity() {
            self.grow(extra);
        }
        self.remember_count(0);
        // SAFETY: the count is one, and `self` is borrowed mutably.
        let buffer = unsafe { self.0.as_mut() };
        buffer.hash.set(0);

        buffer
    }

    #[inline(never)]
    fn grow(&mut self, extra: usize) {
        let needed = self.len().saturating_add(extra);
        let roomy = if extra == 0 { needed } else { needed.max((needed.saturating_add(needed / 2)).min(MAX_LENGTH)) };
        if self.is_shared() || self.buffer().skipped != 0 {
            let copy = Str::with_capacity(roomy, self.is_utf8());
            // SAFETY: the copy is new, and has room for the bytes.
            unsafe {
                ptr::copy_nonoverlapping(self.start(), copy.start(), self.len());
                (*copy.0.as_ptr()).length = self.len() as u32;
            }
            *self = copy;
            return;
        }
        let (capacity, flag) = (rounded(roomy), self.is_utf8() as u32);
        // SAFETY: this is the only handle, and the old layout is the one that the buffer was allocated with.
        unsafe {
            let moved = alloc::realloc(self.0.as_ptr().cast(), layout(self.capacity()), layout(capacity).size());
            self.0 = NonNull::new(moved.cast()).unwrap_or_else(|| out_of_memory());
            self.0.as_mut().capacity_and_flag = capacity as u32 | flag;
        }
        self.reset_offsets();
    }

    pub fn reserve(&mut self, extra: usize) {
        self.edit(extra);
    }

    /// Appends bytes that are already in this string's encoding.
    #[inline]
    pub fn push_bytes(&mut self, bytes: &[u8]) {
        let (buffer, length) = (self.buffer(), self.len());
        let has_room = buffer.skipped as usize + length + bytes.len() <= self.capacity();
        if self.is_shared() || !has_room || self.known_count().is_some() {
            return self.push_with_care(bytes);
        }
        // SAFETY: this is the only handle, so `bytes` is not in the buffer, and there is room.
        unsafe {
            buffer.hash.set(0);
            self.0.as_mut().length += bytes.len() as u32;
            copy_bytes(bytes, self.start().add(length));
        }
    }

    #[inline(never)]
    fn push_with_care(&mut self, bytes: &[u8]) {
        let (length, known) = (self.len(), self.known_count());
        self.edit(bytes.len()).length += bytes.len() as u32;
        if let Some(known) = known {
            self.remember_count(known + utf8::count(bytes));
        }
        // SAFETY: `edit` made room. `bytes` cannot be in this buffer, which has no other handle.
        unsafe { copy_bytes(bytes, self.start().add(length)) }
    }

    /// Appends characters, upgrading whichever side needs it.
    #[inline]
    pub fn push_text(&mut self, bytes: &[u8], utf8: bool) {
        if utf8 == self.is_utf8() {
            self.push_bytes(bytes);
        } else {
            self.push_mixed(bytes, utf8);
        }
    }

    #[inline(never)]
    fn push_mixed(&mut self, bytes: &[u8], utf8: bool) {
        if utf8 {
            self.upgrade();
            self.push_bytes(bytes);
        } else if bytes.len() <= 16 && !bytes.is_ascii() {
            let (mut wide, mut length) = ([0; 32], 0);
            for byte in bytes {
                length += char::from(*byte).encode_utf8(&mut wide[length..]).len();
            }
            self.push_bytes(&wide[..length]);
        } else {
            self.push_bytes(&utf8::upgrade(bytes));
        }
    }

    #[inline]
    pub fn push(&mut self, other: &Str) {
        self.push_text(other.bytes(), other.is_utf8());
    }

    /// Puts characters in front. Room is left there for more, so that doing this again and again stays linear.
    pub fn prepend(&mut self, other: &Str) {
        if other.is_utf8() {
            self.upgrade();
        }
        let bytes =
            if self.is_utf8() && !other.is_utf8() { utf8::upgrade(other.bytes()) } else { other.bytes().into() };
        if self.is_shared() || (self.buffer().skipped as usize) < bytes.len() {
            let spare = ((self.len() + bytes.len()) / 2).min(MAX_LENGTH.saturating_sub(self.len() + bytes.len()) / 2);
            let mut roomy = Str::with_capacity(2 * spare + bytes.len() + self.len(), self.is_utf8());
            roomy.edit(0).skipped = (spare + bytes.len()) as u32;
            roomy.push_bytes(self.bytes());
            *self = roomy;
        }
        let buffer = self.edit(0);
        buffer.skipped -= bytes.len() as u32;
        buffer.length += bytes.len() as u32;
        self.reset_offsets();
        // SAFETY: this is the only handle, and those bytes of the buffer were skipped.
        unsafe { copy_bytes(&bytes, self.start()) };
    }

    pub fn push_char(&mut self, code: u32) {
        if code < 0x80 || (code < 0x100 && !self.is_utf8()) {
            self.push_bytes(&[code as u8]);
        } else {
            utf8::with_encoded(code.into(), |bytes| self.push_text(bytes, UTF8));
        }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.edit(0);
        self.reset_offsets();
        // SAFETY: `edit` left this as the only handle.
        unsafe { std::slice::from_raw_parts_mut(self.start(), self.len()) }
    }

    /// Cuts the string to `length` bytes, or pads it with NULs.
    pub fn resize(&mut self, length: usize) {
        let old = self.len();
        if length < old && (self.is_shared() || self.would_waste(length)) {
            *self = self.slice(0, length);
            return;
        }
        let kept = self.known_count().and_then(|known| known.checked_sub(utf8::count(self.bytes().get(length..)?)));
        self.edit(length.saturating_sub(old)).length = length as u32;
        self.reset_offsets();
        self.remember_count(kept.unwrap_or(0));
        if length > old {
            // SAFETY: `edit` made room for the padding.
            unsafe { self.start().add(old).write_bytes(0, length - old) };
        }
    }

    /// Whether the buffer is far too large for so many bytes. Copies share it, so a short one would keep all of it alive.
    #[inline]
    fn would_waste(&self, length: usize) -> bool {
        self.capacity() > 1024 && length < self.capacity() / 8
    }

    /// Appends up to `count` bytes that are already in this string's encoding. A simple iterator becomes vector code.
    #[inline(always)]
    pub fn extend_bytes(&mut self, count: usize, bytes: impl Iterator<Item = u8>) {
        self.edit(count);
        // SAFETY: `edit` left this as the only handle, with that much room.
        let room =
            unsafe { std::slice::from_raw_parts_mut(self.start().add(self.len()).cast::<MaybeUninit<u8>>(), count) };
        let written = room.iter_mut().zip(bytes).map(|(slot, byte)| slot.write(byte)).count();
        self.edit(0).length += written as u32;
    }

    /// The string, `count` times over.
    pub fn repeated(&self, count: usize) -> Str {
        let length = self.len().saturating_mul(count);
        let mut repeated = Str::with_capacity(length, self.is_utf8());
        // SAFETY: the new buffer has room for `length` bytes, and each copy is of some that have been written.
        unsafe {
            let start = repeated.start();
            if let [byte] = self.bytes() {
                start.write_bytes(*byte, length);
            } else if length != 0 {
                copy_bytes(self.bytes(), start);
                let mut done = self.len();
                while done < length {
                    let more = done.min(length - done);
                    copy_bytes(std::slice::from_raw_parts(start, more), start.add(done));
                    done += more;
                }
            }
        }
        repeated.edit(0).length = length as u32;
        repeated
    }

    /// The bytes that `write` gives its writer, of which there are at most `limit`.
    #[inline(always)]
    pub fn written(limit: usize, write: impl FnOnce(&mut Writer)) -> Str {
        let text = Str::with_byte_capacity(limit);
        let mut writer = Writer { start: text.0.as_ptr().cast::<u8>().wrapping_add(HEADER), length: 0, limit };
        write(&mut writer);
        // SAFETY: the buffer is new, and the writer has initialised that many of its bytes.
        unsafe { (*text.0.as_ptr()).length = writer.length as u32 };
        text
    }

    /// The same, after the bytes that a string of Latin-1 has.
    #[inline(always)]
    pub fn write_more(&mut self, limit: usize, write: impl FnOnce(&mut Writer)) {
        self.edit(limit);
        let mut writer = Writer { start: self.start().wrapping_add(self.len()), length: 0, limit };
        write(&mut writer);
        // SAFETY: `edit` left this as the only handle, with that much room, and the writer has initialised the bytes.
        unsafe { (*self.0.as_ptr()).length += writer.length as u32 };
    }

    /// Removes a last character that is one byte.
    #[inline]
    pub fn drop_last_byte(&mut self) {
        if self.is_shared() || self.offsets_pointer().is_some() {
            return self.resize(self.len().saturating_sub(1));
        }
        self.edit(0).length = self.len().saturating_sub(1) as u32;
    }

    /// Replaces the bytes from `start` to `end`. Removing from the front takes constant time.
    pub fn splice(&mut self, start: usize, end: usize, bytes: &[u8]) {
        if !self.is_utf8() {
            return self.replace_bytes(start, end, bytes);
        }
        let kept = self.known_count().map(|known| known - utf8::count(&self.bytes()[start..end]));
        // The next edit is likely to be near this one.
        let before = self.has_mark().then(|| self.char_offset(start));
        self.replace_bytes(start, end, bytes);
        self.remember_count(kept.map_or(0, |kept| kept + utf8::count(bytes)));
        before.inspect(|character| self.set_mark(*character, start));
    }

    fn replace_bytes(&mut self, start: usize, end: usize, bytes: &[u8]) {
        let length = self.len();
        assert!(start <= end && end <= length);
        let new_length = length - (end - start) + bytes.len();
        // Of the bytes before the part and those after it, the fewer move, if there is room for that.
        if self.is_shared() {
            self.grow(new_length.saturating_sub(length));
        }
        let moves_head = start < length - end && new_length <= length + self.buffer().skipped as usize;
        self.edit(if moves_head { 0 } else { new_length.saturating_sub(length) }).length = new_length as u32;
        self.reset_offsets();
        // SAFETY: this is the only handle, so `bytes` is elsewhere, and there is room on the side that moves.
        unsafe {
            let old = self.start();
            if moves_head {
                self.0.as_mut().skipped = (self.buffer().skipped as usize + length - new_length) as u32;
                if start != 0 && new_length != length {
                    ptr::copy(old, self.start(), start);
                }
            } else if end != length && new_length != length {
                ptr::copy(old.add(end), old.add(start + bytes.len()), length - end);
            }
            copy_bytes(bytes, self.start().add(start));
        }
        if new_length < length && self.would_waste(new_length) {
            *self = self.slice(0, new_length);
        }
    }

    /// A copy of the bytes from `start` to `end`, with the same flag.
    #[inline]
    pub fn slice(&self, start: usize, end: usize) -> Str {
        Str::new(&self.bytes()[start..end], self.is_utf8())
    }

    /// Changes the flag and leaves the bytes alone.
    pub fn set_utf8(&mut self, utf8: bool) {
        if utf8 != self.is_utf8() {
            self.edit(0).capacity_and_flag ^= 1;
            self.reset_offsets();
        }
    }

    pub fn upgrade(&mut self) {
        if self.is_utf8() {
        } else if self.bytes().is_ascii() {
            self.set_utf8(true);
        } else {
            *self = Str::from_utf8(&utf8::upgrade(self.bytes()));
        }
    }

    /// Fails, and changes nothing, if a character is above 255.
    pub fn downgrade(&mut self) -> bool {
        if !self.is_utf8() {
        } else if self.bytes().is_ascii() {
            self.set_utf8(false);
        } else {
            let Some(bytes) = utf8::downgrade(self.bytes()) else { return false };
            *self = Str::from_bytes(&bytes);
        }
        true
    }

    /// The characters as Rust text, borrowed where the bytes already are that.
    #[inline]
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        if self.is_short_ascii() || self.bytes().is_ascii() {
            // SAFETY: ASCII is UTF-8.
            return unsafe { str::from_utf8_unchecked(self.bytes()) }.into();
        }
        match str::from_utf8(self.bytes()) {
            Ok(text) if self.is_utf8() => text.into(),
            _ => self.to_string().into(),
        }
    }

    pub fn chars(&self) -> utf8::Chars<'_> {
        utf8::Chars::new(self.bytes(), self.is_utf8())
    }
}

/// Fills a new string, with none of the checks that adding to one needs. See [`Str::written`].
pub struct Writer {
    start: *mut u8,
    length: usize,
    limit: usize,
}

impl Writer {
    #[inline(always)]
    pub fn push(&mut self, bytes: &[u8]) {
        assert!(bytes.len() <= self.limit - self.length);
        // SAFETY: there is room, in a buffer that nothing else can reach.
        unsafe { copy_bytes(bytes, self.start.add(self.length)) };
        self.length += bytes.len();
    }
}

impl Default for Str {
    fn default() -> Str {
        Str::with_byte_capacity(0)
    }
}

impl Clone for Str {
    #[inline]
    fn clone(&self) -> Str {
        let count = &self.buffer().count;
        count.set(count.get().wrapping_add(1));
        Str(self.0)
    }
}

impl Drop for Str {
    #[inline]
    fn drop(&mut self) {
        let count = &self.buffer().count;
        count.set(count.get().wrapping_sub(1));
        if count.get() == 0 {
            // SAFETY: this was the last handle.
            unsafe { free(self.0.as_ptr().cast()) };
        }
    }
}

/// # Safety
/// `buffer` is a string whose count has reached zero.
#[inline]
pub(crate) unsafe fn free(buffer: *mut u8) {
    // SAFETY: the layout is the one that the buffer was allocated with.
    unsafe { alloc::dealloc(buffer, layout(((*buffer.cast::<Buffer>()).capacity_and_flag & !1) as usize)) }
}

/// Strings compare by characters, whatever their encodings.
impl PartialEq for Str {
    #[inline(always)]
    fn eq(&self, other: &Str) -> bool {
        #[inline(never)]
        fn across_encodings(left: &Str, right: &Str) -> bool {
            if left.len() == right.len() {
                left.bytes() == right.bytes() && left.bytes().is_ascii()
            } else {
                utf8::compare_mixed(left.bytes(), right.bytes()).is_eq()
            }
        }
        if self.same(other) {
            true
        } else if self.is_utf8() == other.is_utf8() {
            self.len() == other.len() && same_bytes(self.bytes(), other.bytes())
        } else {
            let (narrow, wide) = if self.is_utf8() { (other, self) } else { (self, other) };
            narrow.len() <= wide.len() && across_encodings(narrow, wide)
        }
    }
}

impl Eq for Str {}

/// It is the same in every process, unlike [`Str::hash_code`].
impl std::hash::Hash for Str {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        hasher.write(&if self.is_utf8() { self.bytes().into() } else { utf8::upgrade(self.bytes()) });
    }
}

impl Ord for Str {
    #[inline]
    fn cmp(&self, other: &Str) -> Ordering {
        #[inline(never)]
        fn in_full(left: &Str, right: &Str) -> Ordering {
            match (left.is_utf8(), right.is_utf8()) {
                (false, true) => utf8::compare_mixed(left.bytes(), right.bytes()),
                (true, false) => utf8::compare_mixed(right.bytes(), left.bytes()).reverse(),
                _ => left.bytes().cmp(right.bytes()),
            }
        }
        match (self.bytes(), other.bytes()) {
            _ if self.same(other) => Ordering::Equal,
            ([left, ..], [right, ..]) if left != right && (left | right).is_ascii() => left.cmp(right),
            _ => in_full(self, other),
        }
    }
}

impl PartialOrd for Str {
    fn partial_cmp(&self, other: &Str) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The flag is set only if the text needs it.
impl From<&str> for Str {
    fn from(text: &str) -> Str {
        Str::new(text.as_bytes(), !text.is_ascii())
    }
}

impl From<String> for Str {
    fn from(text: String) -> Str {
        Str::from(text.as_str())
    }
}

/// Writes the characters, so that `Str::from(text.to_string())` equals `text` for any Unicode text.
impl fmt::Display for Str {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        use fmt::Write;
        match std::str::from_utf8(self.bytes()) {
            Ok(text) if self.is_utf8() || text.is_ascii() => formatter.write_str(text),
            _ => self.chars().try_for_each(|code| formatter.write_char(char::from_u32(code).unwrap_or('\u{fffd}'))),
        }
    }
}

impl fmt::Debug for Str {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_string().fmt(formatter)
    }
}
