//! Byte offsets as lines and columns, in the units that the client has chosen.

use keshi_check::{File, Span};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub enum Encoding {
    #[serde(rename = "utf-8")]
    Utf8,
    #[serde(rename = "utf-16")]
    Utf16,
    #[serde(rename = "utf-32")]
    Utf32,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Position {
    pub line: u32,
    pub character: u32,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

impl Encoding {
    pub fn width(self, character: char) -> u32 {
        match self {
            Encoding::Utf8 => character.len_utf8() as u32,
            Encoding::Utf16 => character.len_utf16() as u32,
            Encoding::Utf32 => 1,
        }
    }

    /// The bytes and the units of each character. A byte that is not UTF-8 is one, as in Latin-1.
    fn steps(self, text: &[u8]) -> impl Iterator<Item = (u32, u32)> {
        text.utf8_chunks().flat_map(move |chunk| {
            let valid = chunk.valid().chars().map(move |it| (it.len_utf8() as u32, self.width(it)));
            valid.chain(chunk.invalid().iter().map(move |&byte| (1, self.width(byte.into()))))
        })
    }
}

pub struct Lines<'a> {
    text: &'a [u8],
    starts: Vec<u32>,
    encoding: Encoding,
}

impl<'a> Lines<'a> {
    /// The protocol ends a line at a lone carriage return too, though perl does not.
    pub fn new(text: &'a [u8], encoding: Encoding) -> Lines<'a> {
        let ends_line = |&at: &usize| text[at] == b'\n' || text[at] == b'\r' && text.get(at + 1) != Some(&b'\n');
        let starts = [0].into_iter().chain((0..text.len()).filter(ends_line).map(|at| at as u32 + 1)).collect();
        Lines { text, starts, encoding }
    }

    /// An editor that opens a file hides its byte order mark.
    pub fn of(file: &'a File, encoding: Encoding) -> Lines<'a> {
        let mut lines = Lines::new(&file.text, encoding);
        if file.is_from_disk() && file.text.starts_with("\u{feff}".as_bytes()) {
            lines.starts[0] = 3;
        }
        lines
    }

    pub fn position(&self, offset: u32) -> Position {
        let offset = offset.clamp(self.starts[0], self.text.len() as u32);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        let before = &self.text[self.starts[line] as usize..offset as usize];
        let character =
            if before.is_ascii() { before.len() as u32 } else { self.encoding.steps(before).map(|it| it.1).sum() };
        Position { line: line as u32, character }
    }

    pub fn range(&self, span: Span) -> Range {
        Range { start: self.position(span.start), end: self.position(span.end) }
    }

    /// A column past the end of its line is that end, and one inside a character is its start.
    pub fn offset(&self, position: Position) -> u32 {
        let Some(&start) = self.starts.get(position.line as usize) else { return self.text.len() as u32 };
        let line = self.text[start as usize..].split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
        let mut column = 0;
        let passed = self.encoding.steps(line).take_while(|step| {
            column += step.1;
            column <= position.character
        });
        start + passed.map(|step| step.0).sum::<u32>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_the_units_of_each_encoding() {
        let text = "a\r\nb\r\u{e9}\u{1f42a}x\n".as_bytes();
        for (encoding, character) in [(Encoding::Utf8, 6), (Encoding::Utf16, 3), (Encoding::Utf32, 2)] {
            let (lines, position) = (Lines::new(text, encoding), Position { line: 2, character });
            assert_eq!((lines.position(11), lines.offset(position)), (position, 11));
        }
    }

    #[test]
    fn a_position_that_is_nowhere_is_the_nearest_before_it() {
        let lines = Lines::new("a\r\n\u{1f42a}".as_bytes(), Encoding::Utf16);
        let offsets = [(0, 9), (1, 1), (7, 0)].map(|(line, character)| lines.offset(Position { line, character }));
        assert_eq!(offsets, [1, 3, 7]);
    }
}
