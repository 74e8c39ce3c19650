//! MIME::Base64 and MIME::QuotedPrint.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurposeConfig, Simd};
use keshi_runtime::Str;
use keshi_vm::native::Bytes;
use keshi_vm::{Result, Vm, native};
use std::sync::LazyLock;

const LINE_LENGTH: usize = 76;

static BASE64: LazyLock<Simd> = LazyLock::new(|| {
    let lenient = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    Simd::standard(lenient.with_decode_padding_mode(DecodePaddingMode::Indifferent))
});

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs("MIME::Base64", &[ENCODE_BASE64, ENCODED_BASE64_LENGTH, DECODE_BASE64, DECODED_BASE64_LENGTH]);
    vm.define_subs("MIME::QuotedPrint", &[ENCODE_QP, DECODE_QP]);
    Ok(())
}

fn line_ending(eol: &Option<Str>) -> &[u8] {
    eol.as_ref().map_or(b"\n", Str::bytes)
}

fn zeros(length: usize) -> Str {
    let mut text = Str::with_byte_capacity(length);
    text.resize(length);
    text
}

/// How many letters stand for `count` bytes, and how many bytes their line endings take.
fn base64_lengths(count: usize, ending: &[u8]) -> (usize, usize) {
    let letters = count.div_ceil(3) * 4;
    (letters, letters.div_ceil(LINE_LENGTH) * ending.len())
}

#[native(proto = "$;$")]
fn encode_base64(bytes: Bytes, eol: Option<Str>) -> Str {
    let ending = line_ending(&eol);
    let (letters, endings) = base64_lengths(bytes.len(), ending);
    let mut text = zeros(letters + endings);
    // All the letters are written at the end, and each line then moves down to its place.
    let output = text.bytes_mut();
    BASE64.encode_slice(&*bytes, &mut output[endings..]).expect("there is room for the letters");
    let mut end = 0;
    for start in (endings..output.len()).step_by(LINE_LENGTH).take_while(|_| endings != 0) {
        let length = LINE_LENGTH.min(output.len() - start);
        output.copy_within(start..start + length, end);
        end += length + ending.len();
        output[end - ending.len()..end].copy_from_slice(ending);
    }
    text
}

#[native(proto = "$;$")]
fn encoded_base64_length(bytes: Bytes, eol: Option<Str>) -> usize {
    let (letters, endings) = base64_lengths(bytes.len(), line_ending(&eol));
    letters + endings
}

/// It has no branches, so that a loop over it takes many bytes at once.
#[inline]
fn is_base64_letter(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'/') < 11) | (byte == b'+')
}

fn before_padding(text: &Str) -> &[u8] {
    &text.bytes()[..memchr::memchr(b'=', text.bytes()).unwrap_or(text.len())]
}

#[native(proto = "$")]
fn decoded_base64_length(text: Str) -> usize {
    let count = |part: &[u8]| usize::from(part.iter().map(|&byte| u8::from(is_base64_letter(byte))).sum::<u8>());
    before_padding(&text).chunks(128).map(count).sum::<usize>() * 3 / 4
}

/// `None` if any is not a letter of Base64. One left over at the end stands for nothing.
fn decode_letters(letters: &[u8]) -> Option<Str> {
    let (letters, left_over) = letters.split_at(letters.len() - usize::from(letters.len() % 4 == 1));
    let mut text = zeros(letters.len() * 3 / 4);
    BASE64.decode_slice(letters, text.bytes_mut()).ok()?;
    left_over.iter().all(|&byte| is_base64_letter(byte)).then_some(text)
}

/// Other characters are skipped, and padding ends the data.
#[native(proto = "$")]
fn decode_base64(text: Str) -> Str {
    let mut rest = before_padding(&text);
    if rest.len() <= LINE_LENGTH + 1
        && let Some(text) = decode_letters(rest.trim_ascii_end())
    {
        return text;
    }
    let mut letters = Vec::with_capacity(rest.len());
    while let Some(end) = memchr::memchr(b'\n', rest) {
        letters.extend_from_slice(rest[..end].strip_suffix(b"\r").unwrap_or(&rest[..end]));
        rest = &rest[end + 1..];
    }
    letters.extend_from_slice(rest);
    decode_letters(&letters).unwrap_or_else(|| {
        letters.retain(|&byte| is_base64_letter(byte));
        decode_letters(&letters).unwrap_or_default()
    })
}

/// Eight bytes, the first of them lowest. A test sets the top bit of the first byte that passes it, and of none before.
#[derive(Clone, Copy)]
struct Word(u64);

impl Word {
    const ONES: u64 = u64::MAX / 0xff;
    const TOPS: u64 = Word::ONES << 7;

    #[inline(always)]
    fn below(self, limit: u8) -> u64 {
        self.0.wrapping_sub(Word::ONES * u64::from(limit)) & !self.0 & Word::TOPS
    }

    #[inline(always)]
    fn equal_to(self, byte: u8) -> u64 {
        Word(self.0 ^ (Word::ONES * u64::from(byte))).below(1)
    }

    #[inline(always)]
    fn beyond_printable(self) -> u64 {
        (self.0.wrapping_add(Word::ONES) | self.0) & Word::TOPS
    }
}

/// Text that is written a word at a time, of which only some bytes may be kept.
struct Output {
    room: Vec<u8>,
    length: usize,
}

impl Output {
    fn with_room(room: usize) -> Output {
        Output { room: vec![0; room + 16], length: 0 }
    }

    #[inline(always)]
    fn put<const COUNT: usize>(&mut self, bytes: [u8; COUNT]) {
        match self.room[self.length..].first_chunk_mut() {
            Some(room) => *room = bytes,
            None => self.put_in_more_room(&bytes),
        }
        self.length += COUNT;
    }

    #[cold]
    fn put_in_more_room(&mut self, bytes: &[u8]) {
        self.room.resize(2 * self.room.len(), 0);
        self.room[self.length..][..bytes.len()].copy_from_slice(bytes);
    }

    #[inline(always)]
    fn put_all(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.put([byte]);
        }
    }

    /// Copies at most `most` bytes, up to one that `stops` marks, and says how many. It may leave the last few.
    #[inline(always)]
    fn copy_run(&mut self, bytes: &[u8], most: usize, stops: impl Fn(Word) -> u64) -> usize {
        let (start, mut count) = (self.length, 0);
        while count < most
            && let Some(&word) = bytes[count..].first_chunk()
        {
            self.put(word);
            let marks = stops(Word(u64::from_le_bytes(word)));
            if marks != 0 {
                count += marks.trailing_zeros() as usize / 8;
                break;
            }
            count += 8;
        }
        self.length = start + count.min(most);
        count.min(most)
    }

    fn finish(self) -> Str {
        Str::from_bytes(&self.room[..self.length])
    }
}

#[inline(always)]
fn without_last_blanks(mut bytes: &[u8]) -> &[u8] {
    while let [shorter @ .., b' ' | b'\t'] = bytes {
        bytes = shorter;
    }
    bytes
}

#[native(proto = "$;$$")]
fn encode_qp(bytes: Bytes, eol: Option<Str>, binmode: bool) -> Str {
    const DIGITS: &[u8; 16] = b"0123456789ABCDEF";
    let (bytes, ending) = (&*bytes, line_ending(&eol));
    let keeps_lines = !ending.is_empty() && !binmode;
    // The last column is for the `=` of a soft break, unless the line ends there anyway.
    let room = if ending.is_empty() { usize::MAX - 1 } else { LINE_LENGTH - 1 };
    let mut output = Output::with_room(bytes.len() + bytes.len() / 4);
    let (mut at, mut column) = (0, 0);
    for line_end in memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]) {
        let blanks_start = at + without_last_blanks(&bytes[at..line_end]).len();
        let is_hard_break = keeps_lines && line_end < bytes.len();
        let end = if is_hard_break { line_end } else { bytes.len().min(line_end + 1) };
        while at < end {
            let most = blanks_start.saturating_sub(at).min(room - column);
            let stops = |word: Word| word.below(b' ') | word.equal_to(b'=') | word.beyond_printable();
            let copied = output.copy_run(&bytes[at..], most, stops);
            (at, column) = (at + copied, column + copied);
            if at == end {
                break;
            }
            let byte = bytes[at];
            let is_plain = at < blanks_start && matches!(byte, b'\t' | b' '..=b'<' | b'>'..=b'~');
            let width = if is_plain { 1 } else { 3 };
            if column + width > room + usize::from(is_hard_break && at + 1 == end) {
                output.put(*b"=");
                output.put_all(ending);
                column = 0;
            }
            if is_plain {
                output.put([byte]);
            } else {
                output.put([b'=', DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]]);
            }
            (at, column) = (at + 1, column + width);
        }
        if is_hard_break {
            output.put_all(ending);
            (at, column) = (at + 1, 0);
        }
    }
    if !ending.is_empty() && column > 0 {
        output.put(*b"=");
        output.put_all(ending);
    }
    output.finish()
}

#[native(proto = "$")]
fn decode_qp(text: Str) -> Str {
    let bytes = text.bytes();
    let (mut output, mut at) = (Output::with_room(bytes.len()), 0);
    let digit = |at: usize| char::from(*bytes.get(at)?).to_digit(16);
    loop {
        at += output.copy_run(&bytes[at..], usize::MAX, |word| word.equal_to(b'=') | word.equal_to(b'\n'));
        let Some(&(mut byte)) = bytes.get(at) else { return output.finish() };
        if byte == b'\n' {
            // Blanks at the end of a line are no part of it.
            let line = &bytes[..at - usize::from(at > 0 && bytes[at - 1] == b'\r')];
            output.length -= at - without_last_blanks(line).len();
        } else if byte != b'=' {
        } else if let (Some(high), Some(low)) = (digit(at + 1), digit(at + 2)) {
            (byte, at) = ((high * 16 + low) as u8, at + 2);
        } else {
            let mut next = &bytes[at + 1..];
            while let [b' ' | b'\t', later @ ..] = next {
                next = later;
            }
            if let [b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] = next {
                at = bytes.len() - rest.len();
                continue;
            }
        }
        output.put([byte]);
        at += 1;
    }
}
