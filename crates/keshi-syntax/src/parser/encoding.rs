//! What `use utf8` and `use source::encoding 'ascii'` demand of the source text, comments and pod included.
//!
//! Perl judges each line of a file as it reads it, and an `eval` string all at once. Here the lines wait until the
//! pragmas are about to change or an error is to be reported, which comes to the same and costs nothing per line.

use super::*;
use keshi_text::utf8;

/// The code point that starts these bytes, and its length. Unlike [`utf8::decode`], this lets bits past 64 fall off.
pub(super) fn decode(bytes: &[u8]) -> Option<(u64, usize)> {
    let first = *bytes.first()?;
    let (code, length) = utf8::decode_leniently(bytes);
    (length == utf8::sequence_length(first) && length == utf8::encoded_length(code)).then_some((code, length))
}

fn first_malformed(bytes: &[u8]) -> Option<usize> {
    let mut position = 0;
    loop {
        position += str::from_utf8(&bytes[position..]).err()?.valid_up_to();
        let Some((_, length)) = decode(&bytes[position..]) else { return Some(position) };
        position += length;
    }
}

/// Whether some bytes have been judged before, under other hints.
#[derive(Clone, Copy, PartialEq)]
enum Judging {
    First,
    Again,
}

impl Parser<'_> {
    fn source(&mut self) -> &mut Input {
        self.outer_inputs.first_mut().unwrap_or(&mut self.input)
    }

    /// Judges what perl would have read by now.
    pub(super) fn check_encoding(&mut self) {
        let (is_eval, start) = (self.kind == SourceKind::Eval, self.encoding_checked);
        let source = self.source();
        let length = source.bytes.len();
        let end = if is_eval { length } else { source.after_newline(source.line_end(source.position.min(length))) };
        if start < end {
            self.encoding_checked = end;
            self.check_bytes(start, end, Judging::First);
        }
    }

    /// Judges the rest of what has been read, if a `BEGIN` block has changed these `hints` to demand more.
    pub(super) fn recheck_encoding(&mut self, hints: u32) {
        if (hints ^ self.site.pragmas.hints) & (hint::UTF8 | hint::ASCII_SOURCE) != 0 {
            let start = self.source().position;
            self.check_bytes(start, self.encoding_checked, Judging::Again);
        }
    }

    fn check_bytes(&mut self, mut start: usize, end: usize, judging: Judging) {
        if self.has_hint(hint::UTF8) {
            return self.check_utf8(start, end);
        }
        while self.has_hint(hint::ASCII_SOURCE)
            && let Some(bytes) = self.source().bytes.get(start..end).filter(|bytes| !bytes.is_ascii())
        {
            let position = start + bytes.iter().take_while(|byte| byte.is_ascii()).count();
            let byte = bytes[position - start];
            let message = format!(
                "Use of non-ASCII character 0x{byte:02X} illegal when 'use source::encoding \"ascii\"' is in effect"
            );
            if judging == Judging::Again {
                return self.error_behind(&message);
            }
            let line = self.line_of_fault(position);
            self.error_on_line(&message, line, "at end of line");
            start = if self.kind == SourceKind::Eval { end } else { self.source().line_end(position) };
        }
    }

    fn check_utf8(&mut self, start: usize, end: usize) {
        let is_characters = self.is_characters;
        let Some(bytes) = self.source().bytes.get(start..end).filter(|_| !is_characters) else { return };
        let Some(position) = first_malformed(bytes).map(|offset| start + offset) else { return };
        let line_end = (self.source().line_end(position) + 1).min(end);
        let (bytes, line) = (self.source().bytes[position..line_end].to_vec(), self.line_of_fault(position));
        for problem in self.host.describe_malformed(&bytes) {
            self.warn_always(&problem, line);
        }
        self.give_up("Malformed UTF-8 character (fatal)", line);
    }

    fn line_of_fault(&mut self, position: usize) -> u32 {
        if self.kind == SourceKind::Eval { self.line() } else { self.source().line_at(position) }
    }
}
