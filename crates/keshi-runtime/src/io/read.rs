//! Reading from a stream.
//!
//! Invariant: every reader appends to the caller's buffer and judges its progress by what that
//! buffer holds, so after `Interrupted` the same call with the same buffer carries on.

use super::Descriptor;
use super::stream::{BUFFER_SIZE, Device, Stream, bad_descriptor};
use crate::Str;
use crate::encoding::well_formed_length;
use keshi_text::utf8;
use memchr::memchr;
use std::io;
use std::ops::Range;
use std::rc::Rc;

/// What `$/` says a record is.
#[derive(Clone, Copy)]
pub enum Separator<'a> {
    /// Ends with these bytes, which are UTF-8 if the stream is.
    Text(&'a [u8]),
    Paragraph,
    /// This many characters.
    Length(usize),
    Slurp,
}

impl Separator<'_> {
    /// Where the first record of `text` is, and how many bytes it uses up, unless it is empty or what follows `text` could
    /// change it. With `is_all`, nothing follows.
    #[inline]
    fn find(self, text: &[u8], utf8: bool, is_all: bool) -> Option<(Range<usize>, usize)> {
        let newlines = |from: usize| from + text[from..].iter().take_while(|&&byte| byte == b'\n').count();
        let is_sound = |record: &[u8]| !utf8 || well_formed_length(record) == record.len();
        let end = match self {
            Separator::Text([]) | Separator::Paragraph => {
                let start = newlines(0);
                let end = start + end_of(b"\n\n", &text[start..])?;
                return Some((start..end, newlines(end)))
                    .filter(|(_, used)| (is_all || *used < text.len()) && is_sound(&text[start..end]));
            }
            Separator::Text(&[terminator]) => memchr(terminator, text).map(|at| at + 1),
            Separator::Text(ending) => end_of(ending, text),
            Separator::Length(count) if utf8 => {
                (0..count).try_fold(0, |end, _| Some(end + utf8::sequence_length(*text.get(end)?)))
            }
            Separator::Length(count) => Some(count),
            Separator::Slurp => None,
        };
        let end = end.filter(|&end| end <= text.len()).or(is_all.then_some(text.len()))?;
        (end > 0 && (matches!(self, Separator::Length(_)) || is_sound(&text[..end]))).then_some((0..end, end))
    }
}

/// The offset after the first `ending`, which is not empty.
fn end_of(ending: &[u8], text: &[u8]) -> Option<usize> {
    // Preparing a search costs more than a short record does, and a simple one is slow if the last byte is common.
    let (last, mut end) = (ending[ending.len() - 1], ending.len() - 1);
    for _ in 0..8 {
        end += memchr(last, text.get(end..)?)? + 1;
        if text[end - ending.len()] == ending[0] && (ending.len() == 2 || text[..end].ends_with(ending)) {
            return Some(end);
        }
    }
    memchr::memmem::find(text, ending).map(|at| at + ending.len())
}

/// How much a reader needs, so that unbuffered devices are not read further.
#[derive(Clone, Copy)]
enum Need {
    Through(u8),
    Bytes(usize),
}

impl Stream {
    /// The next line, without a copy, if all of it is in the buffer.
    #[inline(always)]
    pub fn buffered_line(&mut self, terminator: u8) -> Option<&[u8]> {
        let rest = &self.input[self.consumed..];
        let length = memchr(terminator, rest)? + 1;
        self.consumed += length;
        Some(&rest[..length])
    }

    /// The next character, if it is a byte and in the buffer.
    #[inline]
    pub fn buffered_byte(&mut self) -> Option<u8> {
        self.input.get(self.consumed).copied().filter(|_| !self.is_utf8()).inspect(|_| self.consumed += 1)
    }

    /// The next record, if it can be had without waiting or failing: from the buffer, or from a scalar. It is not empty,
    /// and unless it is counted in characters, it is well-formed.
    #[inline]
    pub fn ready_record(&mut self, separator: Separator) -> Option<Str> {
        let utf8 = self.is_utf8();
        if self.consumed < self.input.len() {
            let (rest, is_all) = (&self.input[self.consumed..], false);
            let (record, used) = separator.find(rest, utf8, is_all)?;
            self.consumed += used;
            return Some(Str::new(&rest[record], utf8));
        }
        let is_direct = self.access.read && self.is_direct();
        let (Device::Memory { scalar, position }, true) = (&mut self.device, is_direct) else { return None };
        let (text, is_all) = (scalar.contents().ok()?, true);
        let rest = text.bytes().get(*position..)?;
        let (record, used) = separator.find(rest, utf8, is_all)?;
        *position += used;
        Some(if record.len() == text.len() && !utf8 { text } else { Str::new(&rest[record], utf8) })
    }

    /// Whether something can be read at once.
    #[inline]
    pub fn has_more(&self) -> bool {
        self.consumed < self.input.len()
            || matches!(&self.device, Device::Memory { scalar, position }
                if self.access.read && self.is_direct() && scalar.contents().is_ok_and(|text| *position < text.len()))
    }

    /// Whether nothing is left to read.
    pub fn is_at_end(&mut self) -> io::Result<bool> {
        match &self.device {
            _ if self.consumed < self.input.len() => Ok(false),
            Device::Memory { scalar, position } if self.access.read && self.is_direct() => {
                scalar.contents().map(|text| *position >= text.len()).map_err(|error| self.failed(error))
            }
            _ => self.peek().map(|next| next.is_none()),
        }
    }

    /// Reads one record into `record`, which starts empty and stays so at the end of the file.
    pub fn read_record(&mut self, separator: Separator, record: &mut Vec<u8>) -> io::Result<()> {
        match separator {
            Separator::Text([]) | Separator::Paragraph => {
                if record.is_empty() {
                    self.skip_newlines()?;
                }
                if !record.ends_with(b"\n\n") {
                    self.read_through(b"\n\n", record)?;
                }
                self.skip_newlines()
            }
            Separator::Text(text) => self.read_through(text, record),
            Separator::Length(count) => self.read(count, record),
            Separator::Slurp => self.read_bytes(usize::MAX, record),
        }
    }

    fn read_through(&mut self, separator: &[u8], record: &mut Vec<u8>) -> io::Result<()> {
        let last = separator[separator.len() - 1];
        while self.fill(Need::Through(last))? {
            let rest = &self.input[self.consumed..];
            let length = memchr(last, rest).map_or(rest.len(), |at| at + 1);
            record.extend_from_slice(&rest[..length]);
            self.consumed += length;
            if record.ends_with(separator) {
                break;
            }
        }
        Ok(())
    }

    fn skip_newlines(&mut self) -> io::Result<()> {
        while self.peek()? == Some(b'\n') {
            self.consumed += 1;
        }
        Ok(())
    }

    /// Up to `limit` bytes of a file that has a size and needs no translation, as far as one call gets. Anything else,
    /// errors too, is left to the other readers.
    pub fn read_in_bulk(&mut self, limit: usize) -> Option<Str> {
        let (file, wanted) = (self.plain_file()?, limit.checked_sub(self.buffered().len())?);
        let size = file.status().ok().map(|status| status.size as usize).filter(|&size| size > 0)?;
        self.start_reading().ok()?;
        let text = file.read_text(self.buffered(), size.min(wanted)).ok()?;
        self.transferred += (text.len() - self.buffered().len()) as i64;
        self.discard_input();
        Some(text)
    }

    /// The file, if what it has still to give needs no translation.
    fn plain_file(&self) -> Option<Rc<Descriptor>> {
        let Device::File(file) = &self.device else { return None };
        (!self.translates && !self.has_ended).then(|| file.clone())
    }

    /// Appends what one call gives, and returns how much that is.
    fn read_past_buffer(&mut self, file: &Descriptor, buffer: &mut Vec<u8>, limit: usize) -> io::Result<usize> {
        self.start_reading()?;
        let count = file.read(buffer, limit).map_err(|error| self.failed(error))?;
        self.note_arrival(count);
        Ok(count)
    }

    fn note_arrival(&mut self, count: usize) {
        (self.transferred, self.found_end) = (self.transferred + count as i64, count == 0);
        self.has_ended = count == 0 && matches!(self.device, Device::File(_)) && !self.is_unbuffered();
    }

    /// Reads until `buffer` holds `count` characters or the file ends.
    pub fn read(&mut self, count: usize, buffer: &mut Vec<u8>) -> io::Result<()> {
        if !self.is_utf8() {
            return self.read_bytes(count, buffer);
        }
        let (mut scanned, mut characters) = (0, 0);
        loop {
            while scanned < buffer.len() {
                scanned += utf8::sequence_length(buffer[scanned]);
                characters += 1;
            }
            // Each missing character takes a byte at least, and the last one may be unfinished.
            let wanted = scanned.saturating_add(count.saturating_sub(characters));
            if wanted == buffer.len() {
                return Ok(());
            }
            self.read_bytes(wanted, buffer)?;
            if buffer.len() < wanted {
                return Ok(());
            }
        }
    }

    /// Reads until `buffer` holds `count` bytes or the file ends.
    pub fn read_bytes(&mut self, count: usize, buffer: &mut Vec<u8>) -> io::Result<()> {
        while let wanted @ 1.. = count.saturating_sub(buffer.len()) {
            if wanted > BUFFER_SIZE
                && self.buffered().is_empty()
                && let Some(file) = self.plain_file()
            {
                // The steps grow with what has come, so that a wrong length in a file's header costs no memory.
                let step = wanted.min(buffer.len().max(8 * BUFFER_SIZE));
                if self.read_past_buffer(&file, buffer, step)? == 0 {
                    break;
                }
            } else if self.fill(Need::Bytes(wanted))? {
                self.take(wanted, buffer);
            } else {
                break;
            }
        }
        Ok(())
    }

    fn take(&mut self, limit: usize, buffer: &mut Vec<u8>) {
        let rest = &self.input[self.consumed..];
        let length = rest.len().min(limit);
        buffer.extend_from_slice(&rest[..length]);
        self.consumed += length;
    }

    /// The next byte, left unread; `None` at the end of the file.
    pub fn peek(&mut self) -> io::Result<Option<u8>> {
        Ok(if self.fill(Need::Bytes(1))? { Some(self.input[self.consumed]) } else { None })
    }

    /// Makes sure that the buffer has something unread, and as much as one call gives. False at the end of the file.
    pub fn fill_buffer(&mut self) -> io::Result<bool> {
        self.fill(Need::Bytes(self.block_size()))
    }

    /// What can be read without asking the device.
    #[inline]
    pub fn buffered(&self) -> &[u8] {
        &self.input[self.consumed..]
    }

    /// `ungetc`: the next read starts with `bytes`.
    pub fn unread(&mut self, bytes: &[u8]) {
        if let Some(start) = self.consumed.checked_sub(bytes.len()) {
            self.input[start..self.consumed].copy_from_slice(bytes);
            self.consumed = start;
        } else {
            self.input.splice(..self.consumed, bytes.iter().copied());
            self.consumed = 0;
        }
    }

    /// Makes sure that the buffer has something unread; false at the end of the file.
    #[inline]
    fn fill(&mut self, need: Need) -> io::Result<bool> {
        if self.consumed < self.input.len() { Ok(true) } else { self.refill(need) }
    }

    fn refill(&mut self, need: Need) -> io::Result<bool> {
        self.start_reading()?;
        if self.has_ended {
            return Ok(false);
        }
        self.input.clear();
        self.consumed = 0;
        loop {
            if let Err(error) = self.read_device(need) {
                return Err(self.failed(error));
            }
            self.note_arrival(self.input.len());
            let at_end = self.input.is_empty();
            if self.translates {
                let bytes = std::mem::take(&mut self.input);
                self.input = self.decode(bytes, at_end);
            }
            if at_end || !self.input.is_empty() {
                return Ok(!self.input.is_empty());
            }
        }
    }

    fn read_device(&mut self, need: Need) -> io::Result<()> {
        // A large request is met in large steps, but never so large that a wrong length in a
        // file header costs memory.
        let need = match need {
            Need::Bytes(count) if count > BUFFER_SIZE => Need::Bytes(count.min(16 * BUFFER_SIZE)),
            _ if self.is_unbuffered() => need,
            _ => Need::Bytes(self.block_size()),
        };
        let input = &mut self.input;
        match &mut self.device {
            Device::File(file) => file.read(input, if let Need::Bytes(count) = need { count } else { 1 }).map(drop),
            Device::Memory { scalar, position } => scalar.contents().map(|text| {
                let rest = text.bytes().get(*position..).unwrap_or_default();
                let length = match need {
                    Need::Through(last) => memchr(last, rest).map_or(rest.len(), |at| at + 1),
                    Need::Bytes(count) => count.min(rest.len()),
                };
                input.extend_from_slice(&rest[..length]);
                *position += length;
            }),
            Device::Relay(relay) => {
                relay.wanted =
                    relay.incoming.is_none().then_some(if let Need::Bytes(count) = need { count } else { 1 });
                relay.incoming.take().map(|bytes| *input = bytes).ok_or(io::ErrorKind::Interrupted.into())
            }
            Device::Closed => Err(bad_descriptor()),
        }
    }
}
