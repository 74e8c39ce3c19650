//! Splitting a document, which arrives in chunks, into text and markup.

use super::Parser;
use super::markup::{self, Failure, Kind, Markup, is_space, option::*};
use keshi_runtime::{Str, Value};
use keshi_vm::{Result, Vm};
use memchr::memmem;

/// The elements that hold only text, and whether entities mean nothing there.
const LITERAL_ELEMENTS: [(&str, bool); 7] = [
    ("script", true),
    ("style", true),
    ("xmp", true),
    ("iframe", true),
    ("plaintext", true),
    ("title", false),
    ("textarea", false),
];

/// The keywords of a marked section. Of nested ones the last in this order counts.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum Section {
    Include,
    Rcdata,
    Cdata,
    Ignore,
}

impl Parser {
    fn section(&self) -> Option<Section> {
        self.sections.borrow().last().copied()
    }

    pub fn is_cdata(&self) -> bool {
        self.literal.get().map_or(self.section() == Some(Section::Cdata), |literal| literal.1)
    }

    pub fn is_in_ignored_section(&self) -> bool {
        self.section() == Some(Section::Ignore)
    }

    fn report_text(
        &self,
        vm: &mut Vm,
        object: &Value,
        kind: Kind,
        input: &Str,
        start: usize,
        end: usize,
    ) -> Result<()> {
        if start < end { self.report(vm, object, kind, &input.slice(start, end), &[]) } else { Ok(()) }
    }

    /// Reports all that is complete, and keeps the rest for the next chunk.
    pub fn consume(&self, vm: &mut Vm, object: &Value, options: u32) -> Result<()> {
        let (input, mut start) = (self.rest.take(), 0);
        while !self.is_stopped.get()
            && let Some(end) = self.step(vm, object, &input, start, options)?
        {
            start = end;
        }
        self.rest.replace(input.slice(start, input.len()));
        Ok(())
    }

    /// Reports what comes at `start` and returns its end, unless that has not arrived.
    fn step(&self, vm: &mut Vm, object: &Value, input: &Str, start: usize, options: u32) -> Result<Option<usize>> {
        let bytes = input.bytes();
        if let Some((name, _)) = self.literal.get() {
            let closes = |at: usize| {
                let after = at + 2 + name.len();
                bytes.get(at + 2..after).filter(|found| found.eq_ignore_ascii_case(name.as_bytes()))?;
                Some((at, bytes.len() - bytes[after..].trim_ascii_start().strip_prefix(b">")?.len()))
            };
            let found = memmem::find_iter(&bytes[start..], b"</").find_map(|at| closes(start + at));
            let Some((tag, end)) = found.filter(|_| name != "plaintext" || self.has(CLOSING_PLAINTEXT)) else {
                return Ok(None);
            };
            self.report_text(vm, object, Kind::Text, input, start, tag)?;
            self.literal.set(None);
            return self
                .report(vm, object, Kind::End, &input.slice(tag, end), &[Some(2..2 + name.len())])
                .map(|()| Some(end));
        }
        let section_end = self.section().and_then(|_| memmem::find(&bytes[start..], b"]]>")).map(|at| start + at);
        let searched = if self.section() > Some(Section::Include) { start } else { section_end.unwrap_or(bytes.len()) };
        let mut opening = memchr::memchr_iter(b'<', &bytes[start..searched]).map(|at| start + at);
        let mut next = opening.next();
        if next == Some(start) {
            match markup::scan(&bytes[start..], self.options.get() | options) {
                Ok(found) => {
                    return self
                        .report_markup(vm, object, input.slice(start, start + found.length), &found)
                        .map(|()| Some(start + found.length));
                }
                Err(Failure::NeedsMore) => return Ok(None),
                Err(Failure::IsText) => next = opening.next(),
            }
        }
        let end = match (next, section_end) {
            (Some(end), _) => end,
            (None, Some(end)) => {
                self.report_text(vm, object, Kind::Text, input, start, end)?;
                self.sections.borrow_mut().pop();
                return self.report_text(vm, object, Kind::Section, input, end, end + 3).map(|()| Some(end + 3));
            }
            _ if self.section() > Some(Section::Include) => start,
            // The last word may go on in the next chunk, and so may the space before it.
            _ => {
                start
                    + bytes[start..]
                        .iter()
                        .rposition(|&byte| is_space(byte))
                        .map_or(0, |at| bytes[start..start + at].trim_ascii_end().len())
            }
        };
        self.report_text(vm, object, Kind::Text, input, start, end).map(|()| (end > start).then_some(end))
    }

    fn report_markup(&self, vm: &mut Vm, object: &Value, text: Str, found: &Markup) -> Result<()> {
        let mut words = found.tokens.iter().flatten().map(|range| &text.bytes()[range.clone()]);
        if found.kind == Kind::Section {
            let keyword = |word: &[u8]| match &word.to_ascii_lowercase()[..] {
                b"rcdata" => Section::Rcdata,
                b"cdata" => Section::Cdata,
                b"ignore" => Section::Ignore,
                _ => Section::Include,
            };
            let section = words.clone().map(keyword).chain(self.section()).max().unwrap_or(Section::Include);
            self.sections.borrow_mut().push(section);
        }
        self.report(vm, object, found.kind, &text, &found.tokens)?;
        let Some(name) = words.next().filter(|_| found.kind == Kind::Start) else { return Ok(()) };
        if found.is_empty_element {
            return self.imply_end(vm, object, &Str::new(name, text.is_utf8()));
        }
        self.literal.set(
            LITERAL_ELEMENTS
                .into_iter()
                .find(|known| !self.has(XML_MODE) && known.0.as_bytes().eq_ignore_ascii_case(name)),
        );
        Ok(())
    }

    /// Makes what sense it can of what is left when the document ends.
    pub fn finish(&self, vm: &mut Vm, object: &Value) -> Result<()> {
        while !self.rest.borrow().is_empty() && !self.is_stopped.get() {
            match self.literal.get() {
                Some((name @ ("script" | "style"), _)) => self.imply_end(vm, object, &name.into())?,
                Some(("title", _)) => drop(self.unclosed.replace(Some("title".into()))),
                None if self.rest.borrow().bytes().starts_with(b"<") && !self.has(STRICT_COMMENT) => {
                    let length = self.rest.borrow().len();
                    self.consume(vm, object, LAST_CHANCE)?;
                    if self.rest.borrow().len() < length {
                        continue;
                    }
                    self.report(vm, object, Kind::Comment, &self.rest.take(), &[Some(1..length)])?;
                }
                _ => break,
            }
            self.literal.set(None);
            self.consume(vm, object, 0)?;
        }
        let rest = self.rest.take();
        self.report_text(vm, object, Kind::Text, &rest, 0, rest.len())?;
        self.flush_text(vm, object)?;
        self.ignored_element.take();
        self.sections.take();
        self.report(vm, object, Kind::EndDocument, &Str::default(), &[])
    }
}
