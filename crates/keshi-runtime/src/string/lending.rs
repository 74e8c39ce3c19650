//! Lending a string's buffer to C, which wants a NUL after the bytes and may write anywhere in it.

use super::Str;
use std::ptr;

impl Str {
    /// How many handles there are.
    #[inline]
    pub fn handle_count(&self) -> u32 {
        self.buffer().count.get()
    }

    #[inline]
    pub fn first_byte(&self) -> *mut u8 {
        self.start()
    }

    /// How many bytes there is room for, from the first on.
    #[inline]
    pub fn room(&self) -> usize {
        self.capacity() - self.buffer().skipped as usize
    }

    /// Puts a NUL after the bytes, if there is room for one. All handles have the same length, so none can tell.
    #[inline]
    pub fn terminated(&self) -> Option<*mut u8> {
        // SAFETY: that byte is in the buffer, past the string, and before any number that is kept there.
        (self.len() < self.room()).then(|| unsafe { self.start().add(self.len()).write(0) })?;
        Some(self.start())
    }

    /// A string that has room for a NUL.
    #[inline(always)]
    pub fn for_c(bytes: &[u8], utf8: bool) -> Str {
        // A long one may be a structure, which the processor copies far faster if it is aligned.
        let text = if bytes.len() < 64 {
            Str::with_capacity(bytes.len() + 1, utf8)
        } else {
            Str::with_room(bytes.len() + 1, utf8)
        };
        // SAFETY: the buffer is new, and has room for the bytes and the NUL.
        unsafe {
            super::copy_bytes(bytes, text.start());
            text.start().add(bytes.len()).write(0);
            (*text.0.as_ptr()).length = bytes.len() as u32;
        }
        text
    }

    /// An empty string. C keeps structures in the buffers that it asks for, so the bytes start at a multiple of eight.
    pub fn with_room(room: usize, utf8: bool) -> Str {
        let skipped = super::HEADER.next_multiple_of(8) - super::HEADER;
        let text = Str::with_capacity(room.saturating_add(skipped), utf8);
        // SAFETY: the buffer is new, and has room for that.
        unsafe { (*text.0.as_ptr()).skipped = skipped as u32 };
        text
    }

    /// Makes the buffer this handle's own, with at least that much room. What lay past the bytes of one that was not
    /// shared is kept.
    pub fn make_room(&mut self, room: usize) {
        if !self.is_shared() && self.room() >= room {
            return;
        }
        let kept = if self.is_shared() { self.len() } else { self.room() };
        let larger = Str::with_room(room.max(kept + if room > kept { kept / 2 } else { 1 }), self.is_utf8());
        // SAFETY: the new buffer has room for what is kept, which includes the string.
        unsafe {
            ptr::copy_nonoverlapping(self.start(), larger.start(), kept);
            if kept == self.len() {
                larger.start().add(kept).write(0);
            }
            (*larger.0.as_ptr()).length = self.len() as u32;
        }
        *self = larger;
    }

    /// Takes the first `length` bytes of the buffer as the string, and forgets what was known of the old ones.
    ///
    /// # Safety
    /// They are initialised, and nothing borrows the bytes. Every handle is meant to see the change.
    #[inline]
    pub unsafe fn accept(&self, length: usize, utf8: bool) {
        // SAFETY: as the caller promises.
        let buffer = unsafe { &mut *self.0.as_ptr() };
        buffer.length = length.min((buffer.capacity_and_flag & !1) as usize - buffer.skipped as usize) as u32;
        buffer.capacity_and_flag = buffer.capacity_and_flag & !1 | u32::from(utf8);
        buffer.hash.set(0);
        self.reset_offsets();
    }

    /// Forgets the hash or the number, because C may have changed the bytes.
    #[inline]
    pub fn forget_hash(&self) {
        self.buffer().hash.set(0);
    }

    /// Empties a string, and keeps its buffer if that is not shared.
    pub fn clear(&mut self) {
        match self.is_shared() {
            true => *self = Str::with_capacity(0, self.is_utf8()),
            // SAFETY: this is the only handle.
            false => unsafe { self.accept(0, self.is_utf8()) },
        }
    }
}
