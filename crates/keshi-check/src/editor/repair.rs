//! Finishing the statement that is being typed, so that the checker can say what is known in it.

use super::{Analysis, Workspace};
use crate::files::File;
use keshi_syntax::tree::Span;
use std::rc::Rc;
use std::sync::Arc;

/// A bracket or a quote that has not been closed.
pub(super) struct Opening {
    pub byte: u8,
    pub at: usize,
    /// How many commas stand directly in it.
    pub commas: usize,
}

/// What is still open at the end of some code, outermost first. A comment counts as opened by its `#`.
pub(super) fn openings(code: &[u8]) -> Vec<Opening> {
    let (mut open, mut bytes) = (Vec::<Opening>::new(), code.iter().copied().enumerate());
    while let Some((at, byte)) = bytes.next() {
        let before = at.checked_sub(1).map_or(b' ', |at| code[at]);
        match (open.last().map(|it| it.byte), byte) {
            (Some(b'#'), b'\n') => _ = open.pop(),
            (Some(b'#'), _) => {}
            (_, b'\\') if matches!(code.get(at + 1), Some(b'"' | b'\'' | b'\\' | b'(' | b')' | b'[' | b']')) => {
                _ = bytes.next()
            }
            (Some(quote @ (b'"' | b'\'')), _) if byte == quote => _ = open.pop(),
            (Some(b'"' | b'\''), _) => {}
            (_, b'"' | b'\'') if before == b'$' => {}
            (_, b'#') if !before.is_ascii_whitespace() && before != b';' => {}
            (_, b'(' | b'[' | b'{' | b'"' | b'\'' | b'#') => open.push(Opening { byte, at, commas: 0 }),
            (_, b')' | b']' | b'}') => _ = open.pop(),
            (_, b',') => open.last_mut().into_iter().for_each(|it| it.commas += 1),
            (_, b'>') if before == b'=' => open.last_mut().into_iter().for_each(|it| it.commas += 1),
            _ => {}
        }
    }
    open
}

/// Roughly where the statement that an offset is in starts: after the last line that ends one.
pub(super) fn statement_start(file: &File, offset: u32) -> usize {
    const MOST_LINES: usize = 50;
    let line = file.line_of(offset);
    let ends_statement = |&number: &usize| matches!(file.slice(file.line(number)).trim_ascii_end(), [] | [.., b';']);
    let first = line.saturating_sub(MOST_LINES).max(1);
    let start = file.line((first..line).rfind(ends_statement).map_or(first, |number| number + 1)).start;
    start.min(offset) as usize
}

impl Workspace {
    /// Reads a file with a word in the place of a span. If its statement does not parse, that is made to end there.
    pub(super) fn repaired(&mut self, file: &File, span: Span, word: &str) -> Rc<Analysis> {
        let start = [file.slice(Span { start: 0, end: span.start }), word.as_bytes()].concat();
        let text = [&start, file.slice(Span { start: span.end, end: u32::MAX })].concat();
        let failure = |analysis: &Analysis| {
            analysis
                .reading
                .skipped
                .iter()
                .copied()
                .find(|it| it.start <= span.start && span.start <= it.end && it.start < it.end)
        };
        let first = self.analyse(&Arc::new(file.with_text(text.clone())));
        let Some(statement) = failure(&first) else { return first };

        let closer = |opening: &Opening| match opening.byte {
            b'(' => b')',
            b'#' => b'\n',
            byte @ (b'[' | b'{') => byte + 2,
            quote => quote,
        };
        let closers: Vec<u8> = openings(&start[statement.start as usize..]).iter().rev().map(closer).collect();
        let rest = &text[(statement.end as usize).clamp(start.len(), text.len())..];
        let mut attempts = [";\n", " {}\n"]
            .into_iter()
            .map(|end| self.analyse(&Arc::new(file.with_text([&start, &closers, end.as_bytes(), rest].concat()))));
        attempts.find(|attempt| failure(attempt).is_none()).unwrap_or(first)
    }
}
