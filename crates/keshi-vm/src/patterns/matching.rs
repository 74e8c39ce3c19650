//! Running a pattern, and `m//` in each of its contexts.

use super::blocks::Runner;
use super::{Found, Pattern, Program, Record, Site};
use crate::base::{Category, Result, Unwind, Vm};
use keshi_regex::{Captures, Input, UNSET, Verdict};
use keshi_runtime::{Position, Ptr, Scalar, Str, Value};
use keshi_syntax::pragmas::hint;
use std::ops::Range;
use std::rc::Rc;

/// A record shares a subject shorter than this without a second thought.
pub(super) const LONG_SUBJECT: usize = 512;

impl Record {
    pub(super) fn fill(&mut self, pattern: &Rc<Pattern>, subject: &Str, captures: Captures<'_>) {
        if self.offsets.len() != captures.offsets.len() {
            self.offsets.resize(captures.offsets.len(), UNSET);
        }
        let (pairs, mut group) = (self.offsets.as_chunks_mut().0, 0);
        while let (Some(pair), Some(&[start, end])) = (pairs.get_mut(group), captures.offsets.as_chunks().0.get(group))
        {
            (*pair, group) = ([start.min(end), end], group + 1);
        }
        self.finish(pattern, subject, captures.last_closed);
    }

    /// Goes with offsets that have just been written, and gives those of the whole match.
    #[inline(always)]
    fn finish(&mut self, pattern: &Rc<Pattern>, subject: &Str, last_closed: usize) -> Range<usize> {
        match &mut self.source {
            Some((known, text)) if Rc::ptr_eq(known, pattern) => {
                if !text.same(subject) {
                    *text = subject.clone();
                }
            }
            _ => self.change_pattern(pattern, subject),
        }
        self.last_closed = last_closed;
        self.offsets[0]..self.offsets[1]
    }

    #[inline(never)]
    fn change_pattern(&mut self, pattern: &Rc<Pattern>, subject: &Str) {
        (self.source, self.is_marked) = (Some((pattern.clone(), subject.clone())), false);
        self.numbered = self.offsets.len() / 2 - pattern.regex().map_or(0, |regex| regex.hidden_count());
    }
}

impl Vm {
    /// The whole of a scalar `m//`, short of setting `pos`, if that is easy. It runs no Perl code.
    #[inline(always)]
    pub(crate) fn find_quickly(
        &mut self,
        site: &Site,
        subject: &Str,
        input: &Input<'_>,
    ) -> Option<Option<Range<usize>>> {
        let found = self.find_first_quickly(site, subject, input)?;
        if found.is_some() && !site.global {
            self.unshare_subject(self.last_match, subject.len());
        }
        Some(found)
    }

    /// The same, but the record keeps all of the subject.
    #[inline(always)]
    pub(crate) fn find_first_quickly(
        &mut self,
        site: &Site,
        subject: &Str,
        input: &Input<'_>,
    ) -> Option<Option<Range<usize>>> {
        if !site.is_simple.get() || site.in_bytes && input.utf8 {
            return None;
        }
        let (pattern, index) = (site.pattern.borrow(), site.lease.get()?.index);
        let (pattern, record) = (pattern.as_ref()?, self.patterns.records.get_mut(index as usize)?);
        let regex = pattern.regex()?;
        match regex.search_quickly(input, &mut record.offsets) {
            Verdict::Found(last_closed) => {
                let found = record.finish(pattern, subject, last_closed);
                self.last_match = index;
                Some(Some(found))
            }
            Verdict::NotFound => {
                site.learn_screen(regex, input.utf8);
                Some(None)
            }
            Verdict::Unknown => None,
        }
    }

    /// Searches, and on success fills the record numbered `record`.
    #[inline(always)]
    pub(super) fn find(
        &mut self,
        pattern: &Rc<Pattern>,
        subject: &Str,
        input: &Input<'_>,
        record: u32,
    ) -> Result<Option<Range<usize>>> {
        if let Some(regex) = pattern.regex().filter(|regex| regex.is_self_contained())
            && !(self.is_tainting() && self.has_hint(hint::RE_TAINT))
        {
            let record = &mut self.patterns.records[record as usize];
            match regex.search_quickly(input, &mut record.offsets) {
                Verdict::Found(last_closed) => return Ok(Some(record.finish(pattern, subject, last_closed))),
                Verdict::NotFound => return Ok(None),
                Verdict::Unknown => {}
            }
        }
        self.find_slowly(pattern, subject, input, record)
    }

    #[inline(never)]
    fn find_slowly(
        &mut self,
        pattern: &Rc<Pattern>,
        subject: &Str,
        input: &Input<'_>,
        record: u32,
    ) -> Result<Option<Range<usize>>> {
        let is_tainted = self.is_tainting() && self.taints_captures(pattern);
        let regex = match &pattern.program {
            Program::Builtin(regex) if regex.is_self_contained() => regex.clone(),
            Program::Builtin(regex) if pattern.provisional.is_none() && !regex.uses_locale() => regex.clone(),
            Program::Builtin(regex) => {
                let regex = self.settled_regex(pattern, regex)?;
                let record = &mut self.patterns.records[record as usize];
                match regex.is_self_contained().then(|| regex.search_quickly(input, &mut record.offsets)) {
                    Some(Verdict::Found(last_closed)) => return Ok(Some(record.finish(pattern, subject, last_closed))),
                    Some(Verdict::NotFound) => return Ok(None),
                    _ => regex,
                }
            }
            Program::Custom(custom) => {
                let Some(Found { offsets, names }) = custom.search(self, subject, input)? else { return Ok(None) };
                let record = &mut self.patterns.records[record as usize];
                let last_closed = offsets.chunks(2).rposition(|pair| pair[1] != UNSET).unwrap_or(0);
                record.fill(pattern, subject, Captures { offsets: &offsets, last_closed });
                (record.numbered, record.names, record.is_marked) = (offsets.len() / 2, names, is_tainted);
                return Ok(record.captures().get(0));
            }
        };
        let mut matcher = self.patterns.matcher.take().unwrap_or_default();
        let found = if pattern.blocks.is_empty() {
            let mut poller = Poller { vm: self, failure: None };
            matcher
                .search(&regex, input, &mut poller)
                .map_err(|stop| poller.failure.unwrap_or_else(|| poller.vm.stopped(stop)))
        } else {
            Runner::search(self, pattern, &regex, subject, input, &mut matcher)
        }?;
        if found {
            let record = &mut self.patterns.records[record as usize];
            record.fill(pattern, subject, matcher.captures(&regex));
            record.is_marked = is_tainted;
        }
        if let Some(code) = regex.take_non_unicode() {
            let message =
                format!("Matched non-Unicode code point 0x{code:04X} against Unicode property; may not be portable");
            self.warn(Category::NonUnicode, message)?;
        }
        if regex.has_verbs() || !regex.is_self_contained() && matcher.last_name().is_some() {
            let name =
                |name: Option<&[u8]>| name.map_or(Value::True, |name| Str::new(name, pattern.source.is_utf8()).into());
            let (mark, error) =
                if found { (name(matcher.mark()), Value::False) } else { (Value::False, name(matcher.last_name())) };
            for (variable, value) in [("REGMARK", mark), ("REGERROR", error)] {
                let scalar = self.verb_variable(variable);
                self.set_scalar(&scalar, value)?;
            }
        }
        self.patterns.matcher = Some(matcher);
        Ok(if found { self.patterns.records[record as usize].captures().get(0) } else { None })
    }

    /// `$REGMARK` or `$REGERROR`, which are those of the running package.
    pub(super) fn verb_variable(&mut self, name: &str) -> Ptr<Scalar> {
        let package = self.place().site.package.clone();
        let package = self.package(&package);
        self.glob_in(&package, name).scalar()
    }

    /// Under taint checks, for a search whose subject has just been read.
    pub(super) fn taints_captures(&self, pattern: &Pattern) -> bool {
        pattern.spreads_taint() || self.taint.is_seen && self.has_hint(hint::RE_TAINT)
    }

    #[cold]
    pub(super) fn stopped(&mut self, stop: keshi_regex::Stop) -> Box<Unwind> {
        self.error(if let keshi_regex::Stop::Error(message) = stop { message } else { "Pattern match interrupted" })
    }

    /// Makes a record keep only the start of a long subject, when that is all it needs. A buffer that is taken apart
    /// from the front can then change in place, instead of being copied after every match.
    #[inline(always)]
    pub(super) fn unshare_subject(&mut self, record: u32, length: usize) {
        if length >= LONG_SUBJECT {
            self.keep_start_of_subject(record);
        }
    }

    #[inline(never)]
    fn keep_start_of_subject(&mut self, record: u32) {
        if !self.patterns.needs_postmatch {
            let Record { source: Some((_, subject)), offsets, .. } = &mut self.patterns.records[record as usize] else {
                return;
            };
            let needed = offsets.iter().skip(1).step_by(2).filter(|end| **end != UNSET).max().copied().unwrap_or(0);
            if needed < LONG_SUBJECT / 2 {
                *subject = subject.slice(0, needed.min(subject.len()));
            }
        }
    }

    /// Whether a `m?...?` has matched since the last `reset`.
    #[cold]
    fn is_spent(&self, site: &Site) -> bool {
        let resets = self.reset_count();
        self.patterns.spent.get(&site.info.origin).is_some_and(|spent| spent.0.strong_count() > 0 && spent.1 == resets)
    }

    /// Notes that a `m?...?` has matched.
    #[cold]
    fn spend(&mut self, site: &Site) {
        let resets = self.reset_count();
        self.patterns.spent.insert(site.info.origin, (Rc::downgrade(&site.info), resets));
    }

    /// How often the running package has called `reset`.
    fn reset_count(&self) -> u32 {
        self.patterns.resets.get(&self.place().site.package).copied().unwrap_or(0)
    }

    /// `reset` with no argument.
    pub fn reset_searches(&mut self) {
        let package = self.place().site.package.clone();
        *self.patterns.resets.entry(package).or_default() += 1;
    }

    #[inline(always)]
    fn succeed(&mut self, site: &Site, record: u32) {
        self.last_match = record;
        if site.matches_once {
            self.spend(site);
        }
    }

    /// `m//` without `/g`. `\G` matches at `position`.
    #[inline]
    pub(crate) fn test_pattern(&mut self, site: &Site, subject: &Str, position: usize) -> Result<bool> {
        if site.matches_once && self.is_spent(site) {
            return Ok(false);
        }
        let (pattern, record) = (self.site_pattern(site)?, site.record(self));
        let input = Input { position, ..Input::new(subject.bytes(), subject.is_utf8()) };
        let found = self.find(&pattern, subject, &input, record)?.is_some();
        if found {
            self.succeed(site, record);
            self.unshare_subject(record, subject.len());
        } else if let Some(regex) = pattern.regex() {
            site.learn_screen(regex, subject.is_utf8());
        }
        Ok(found)
    }

    /// Matches a `qr` object, setting the captures as `m//` does.
    pub(crate) fn object_matches(&mut self, text: &Value, object: &Value) -> Result<Value> {
        let (Some(pattern), subject) = (Pattern::of(object), self.to_characters(text)?) else {
            return Ok(Value::False);
        };
        let lease = self.patterns.spare.take().unwrap_or_else(|| self.patterns.lease());
        let record = self.patterns.spare.insert(lease).index;
        let found = self.find(&pattern, &subject, &Input::new(subject.bytes(), subject.is_utf8()), record)?.is_some();
        if found {
            self.last_match = record;
        }
        Ok(found.into())
    }

    /// The result in list context of the match that has just succeeded.
    pub(crate) fn push_groups(&mut self) {
        let record = self.last_match;
        match self.patterns.records[record as usize].numbered {
            0 | 1 => self.push(Value::Int(1)),
            count => self.push_range(record, 1..count),
        }
    }

    pub(super) fn push_range(&mut self, record: u32, groups: Range<usize>) {
        for group in groups {
            let value = self.group_value(record, group);
            self.push(value);
        }
    }

    /// The value of a subject, which may be one of the captures that its own site has just hidden.
    #[inline]
    pub(crate) fn get_subject(&mut self, subject: &Scalar) -> Result<Value> {
        if self.last_match != 0 || !subject.has(keshi_runtime::flag::MAGIC) {
            return self.get_scalar(subject);
        }
        self.last_match = std::mem::take(&mut self.patterns.hidden);
        let value = self.get_scalar(subject);
        self.last_match = 0;
        value
    }

    /// `m//g` in scalar context.
    #[inline]
    pub(crate) fn next_match(&mut self, site: &Site, target: &Scalar) -> Result<bool> {
        let value = self.get_subject(target)?;
        let subject = self.take_characters(value)?;
        if site.matches_once && self.is_spent(site) {
            target.set_position(target.position().filter(|_| site.keeps_position));
            return Ok(false);
        }
        let (pattern, record) = (self.site_pattern(site)?, site.record(self));
        let input = resume(&subject, position_in(target, &subject).unwrap_or_default());
        let found = self.find(&pattern, &subject, &input, record)?;
        match &found {
            Some(found) => set_position_in(target, &subject, after(found, input.start)),
            None => site.move_position(target, &None, input.start),
        }
        Ok(found.map(|_| self.succeed(site, record)).is_some())
    }

    /// `m//g` in list context.
    pub(crate) fn all_matches(&mut self, site: &Site, target: &Scalar) -> Result<()> {
        let value = self.get_subject(target)?;
        let subject = self.take_characters(value)?;
        let (pattern, record) = (self.site_pattern(site)?, site.record(self));
        let mut position = position_in(target, &subject);
        let mut input = resume(&subject, position.unwrap_or_default());
        while let Some(found) = self.find(&pattern, &subject, &input, record)? {
            let count = self.patterns.records[record as usize].numbered;
            self.push_range(record, usize::from(count > 1)..count);
            self.last_match = record;
            input = Input { may_back_up: false, ..resume(&subject, *position.insert(after(&found, input.start))) };
        }
        match position.filter(|_| site.keeps_position) {
            Some(position) => set_position_in(target, &subject, position),
            None => target.set_position(None),
        }
        Ok(())
    }

    pub(crate) fn quote_regex(&mut self, site: &Site) -> Result<Value> {
        let pattern = self.own_pattern(site)?;
        self.quote_pattern(pattern)
    }
}

impl Site {
    /// Notes what lets [`Site::rules_out`] foresee failures like the one that has just happened.
    #[inline(always)]
    fn learn_screen(&self, regex: &keshi_regex::Regex, utf8: bool) {
        if self.screens[usize::from(utf8)][0].get() == 0 && self.fails_quietly() {
            self.copy_screen(regex, utf8);
        }
    }

    #[inline(never)]
    fn copy_screen(&self, regex: &keshi_regex::Regex, utf8: bool) {
        let is_own =
            self.pattern.borrow().as_ref().and_then(|own| own.regex()).is_some_and(|own| std::ptr::eq(&**own, regex));
        if let Some((screened, words)) = regex.screen(utf8).filter(|_| self.is_simple.get() && !self.in_bytes && is_own)
        {
            if self.screened.replace(screened) != screened {
                self.screens.as_flattened().iter().for_each(|word| word.set(0));
            }
            self.screens[usize::from(utf8)].iter().zip(words).for_each(|(screen, word)| screen.set(word));
        }
    }

    /// Moves `pos` after a scalar `m//g` that looked from `start`.
    #[inline(always)]
    pub(crate) fn move_position(&self, target: &Scalar, found: &Option<Range<usize>>, start: usize) {
        match found {
            Some(found) => target.set_position(Some(after(found, start))),
            None if self.keeps_position => {}
            None => target.set_position(None),
        }
    }
}

/// A scalar's `pos` in the bytes of its text. A reference keeps it in characters, because its text may change.
#[inline]
pub(crate) fn position_in(scalar: &Scalar, text: &Str) -> Option<Position> {
    let position = scalar.position()?;
    let in_characters = text.is_utf8() && scalar.get().is_reference();
    Some(if in_characters { Position { offset: text.byte_offset(position.offset), ..position } } else { position })
}

#[inline]
pub(super) fn set_position_in(scalar: &Scalar, text: &Str, mut position: Position) {
    if text.is_utf8() && scalar.get().is_reference() {
        position.offset = text.char_offset(position.offset);
    }
    scalar.set_position(Some(position));
}

/// The position after a match that was looked for from `start`. One that has got no further must not be found again.
#[inline]
pub(super) fn after(found: &Range<usize>, start: usize) -> Position {
    Position { offset: found.end, after_empty_match: found.is_empty() || found.end <= start }
}

#[inline]
pub(crate) fn resume(subject: &Str, position: Position) -> Input<'_> {
    let start = position.offset.min(subject.len());
    let min_end = start + usize::from(position.after_empty_match);
    Input { start, position: start, min_end, ..Input::new(subject.bytes(), subject.is_utf8()) }
}

/// The host of a pattern that runs no code: it only lets signal handlers in.
struct Poller<'a> {
    vm: &'a mut Vm,
    failure: Option<Box<Unwind>>,
}

impl keshi_regex::Host for Poller<'_> {
    fn poll(&mut self) -> std::result::Result<(), keshi_regex::Stop> {
        self.failure = self.vm.poll().err();
        if self.failure.is_some() { Err(keshi_regex::Stop::Host) } else { Ok(()) }
    }
}
