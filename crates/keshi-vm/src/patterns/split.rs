//! `split`.

use super::{Modifiers, Pattern, Site};
use crate::{Result, Vm};
use keshi_regex::{Flags, Input, text, unicode};
use keshi_runtime::{Str, Value};
use keshi_syntax::pragmas::hint;
use std::ops::Range;
use std::rc::Rc;

impl Vm {
    /// Pushes the fields.
    pub(crate) fn split(&mut self, site: &Site, subject: &Str, limit: i64) -> Result<()> {
        let (pattern, mark) = (self.site_pattern(site)?, self.stack.top);
        let (bytes, utf8) = (subject.bytes(), subject.is_utf8());
        let regex = pattern.regex().filter(|regex| regex.is_self_contained());
        if site.is_space.get() {
            self.split_words(subject, limit);
        } else if regex.is_some_and(|regex| regex.is_empty()) {
            self.fields(subject, 0, limit, |at| Some(text::next_boundary(bytes, at, utf8)).map(|end| end..end));
        } else if let Some(&[byte]) = regex.and_then(|regex| regex.literal(utf8)) {
            self.fields(subject, 0, limit, |at| find_byte(byte, &bytes[at..]).map(|found| at + found..at + found + 1));
        } else if regex.is_some_and(|regex| regex.is_lone_caret()) {
            let modifiers = Modifiers::of(Flags { multiline: true, ..pattern.modifiers.flags });
            let lines = self.compile_pattern(pattern.source.clone(), modifiers)?;
            self.split_matches(site, &lines, subject, limit)?;
        } else {
            self.split_matches(site, &pattern, subject, limit)?;
        }
        if limit == 0 {
            // SAFETY: the fields were pushed above the mark just now, and nothing borrows them.
            unsafe {
                let is_kept = |field: &Value| field.as_str().is_some_and(|text| !text.is_empty());
                let kept = self.stack.above(mark).iter().rposition(is_kept).map_or(0, |last| last + 1);
                self.stack.truncate(mark.add(kept));
            }
        }
        Ok(())
    }

    /// `separator` finds the next one from an offset inside the subject, and ends after that offset.
    #[inline]
    fn fields(
        &mut self,
        subject: &Str,
        mut at: usize,
        limit: i64,
        mut separator: impl FnMut(usize) -> Option<Range<usize>>,
    ) {
        let (start, mut room) = (at, limit);
        while at < subject.len()
            && room != 1
            && let Some(found) = separator(at)
        {
            self.push_field(subject, at..found.start);
            (at, room) = (found.end, room.saturating_sub(1));
        }
        if at < subject.len() || at > start && limit != 0 {
            self.push_field(subject, at..subject.len());
        }
    }

    #[inline(always)]
    fn push_field(&mut self, subject: &Str, range: Range<usize>) {
        let field = self.string(&subject.bytes()[range], subject.is_utf8());
        self.push(field);
    }

    fn split_words(&mut self, subject: &Str, limit: i64) {
        let (bytes, utf8) = (subject.bytes(), subject.is_utf8());
        let is_unicode = !bytes.is_ascii() && (utf8 || self.has_hint(hint::UNICODE_STRINGS));
        // The first offset from `at` that does, or does not, have white space.
        let seek = |mut at: usize, wanted: bool| {
            if !is_unicode {
                let is_space = |byte: u8| byte <= b' ' && matches!(byte, b' ' | b'\t'..=b'\r');
                return at + bytes[at..].iter().take_while(|&&byte| is_space(byte) != wanted).count();
            }
            while at < bytes.len() {
                let (code, next) = text::decode(bytes, at, utf8);
                if unicode::is_space(code) == wanted {
                    break;
                }
                at = next;
            }
            at
        };
        self.fields(subject, seek(0, false), limit, |at| {
            let start = seek(at, true);
            (start < bytes.len()).then(|| start..seek(start, false))
        });
    }

    fn split_matches(&mut self, site: &Site, pattern: &Rc<Pattern>, subject: &Str, limit: i64) -> Result<()> {
        let (record, mut at, mut room) = (site.record(self), 0, limit);
        let whole = Input { may_back_up: false, ..Input::new(subject.bytes(), subject.is_utf8()) };
        while at < subject.len() && room != 1 {
            let input = Input { start: at, position: at, min_end: at + 1, ..whole };
            let Some(found) = self.find(pattern, subject, &input, record)?.filter(|found| found.end > at) else {
                break;
            };
            self.push_field(subject, at..found.start.max(at));
            self.push_range(record, 1..self.patterns.records[record as usize].numbered);
            (at, room) = (found.end, room.saturating_sub(1));
        }
        if at < subject.len() || at > 0 && limit != 0 {
            self.push_field(subject, at..subject.len());
        }
        self.patterns.records[record as usize].source = None;
        Ok(())
    }
}

/// Most fields are so short that setting up a vector search would cost more than it saves.
#[inline]
fn find_byte(byte: u8, text: &[u8]) -> Option<usize> {
    let (near, far) = text.split_at(text.len().min(12));
    near.iter().position(|other| *other == byte).or_else(|| Some(near.len() + memchr::memchr(byte, far)?))
}
