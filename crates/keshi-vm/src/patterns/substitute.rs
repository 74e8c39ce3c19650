//! `s///`.
//!
//! A replacement made only of text and `$1` is filled in here. Any other is evaluated by a loop in the bytecode, with
//! the [`Substitution`] in a register meanwhile, so that it is freed however the loop is left. Either way the outcome
//! is the new string and the number of replacements.

use super::matching::{LONG_SUBJECT, after, resume, set_position_in};
use super::{Pattern, Site};
use crate::base::{Category, Result, Vm};
use keshi_bytecode::TemplatePart;
use keshi_regex::Input;
use keshi_runtime::{Detail, Position, Ptr, Scalar, Str, Value, flag};
use std::cell::{RefCell, RefMut};
use std::ops::Range;
use std::rc::Rc;

struct Substitution {
    pattern: Rc<Pattern>,
    subject: Str,
    record: u32,
    /// The match that is to be replaced next.
    found: Range<usize>,
    /// How much of the subject is in the output.
    copied: usize,
    output: Str,
    count: usize,
    /// The target, if its `pos` is to follow the matches.
    holder: Option<Ptr<Scalar>>,
    has_tainted_subject: bool,
    has_tainted_replacement: bool,
}

keshi_runtime::holders! { Substitution { pattern, holder } }

impl Vm {
    #[inline(always)]
    fn first_match(
        &mut self,
        site: &Site,
        subject: &Str,
        position: usize,
        found: Option<Range<usize>>,
    ) -> Result<Option<Substitution>> {
        let (pattern, record) = (self.site_pattern(site)?, site.record(self));
        let input = Input { position, ..Input::new(subject.bytes(), subject.is_utf8()) };
        let found = if found.is_some() { found } else { self.find(&pattern, subject, &input, record)? };
        let Some(found) = found else { return Ok(None) };
        self.last_match = record;
        Ok(Some(Substitution {
            pattern,
            subject: subject.clone(),
            record,
            found,
            copied: 0,
            output: self.empty_string(),
            count: 0,
            holder: None,
            has_tainted_subject: self.taint.is_seen,
            has_tainted_replacement: false,
        }))
    }

    /// Substitutes with the site's template. `let_go` empties the target, when it is sure to be assigned to, so that
    /// the start of a long string can be removed in place. `found` is the first match, if that has been made.
    #[inline(never)]
    pub(crate) fn substitute(
        &mut self,
        site: &Site,
        mut subject: Str,
        position: usize,
        found: Option<Range<usize>>,
        let_go: impl FnOnce(&Str),
    ) -> Result<(Str, usize)> {
        let Some(mut state) = self.first_match(site, &subject, position, found)? else { return Ok((subject, 0)) };
        if subject.len() >= LONG_SUBJECT && site.info.template.is_empty() && !site.global && !site.returns_copy {
            let found = state.found;
            self.unshare_subject(state.record, subject.len());
            drop(state.subject);
            let_go(&subject);
            subject.splice(found.start, found.end, &[]);
            return Ok((subject, 1));
        }
        state.make_room();
        loop {
            state.copy_gap();
            for part in &site.info.template {
                match part {
                    TemplatePart::Text(text) => state.append(&text.bytes, text.utf8),
                    TemplatePart::Group(group) => {
                        match self.patterns.records[state.record as usize].numbered_group(*group as usize) {
                            Some(range) => state.output.push_text(&subject.bytes()[range], subject.is_utf8()),
                            None => self.warn_of_unset_group(*group, site.info.template.len() > 1)?,
                        }
                    }
                }
            }
            if !self.advance(site, &mut state)? {
                return Ok(state.finish());
            }
        }
    }

    #[cold]
    fn warn_of_unset_group(&mut self, group: u32, is_joined: bool) -> Result<()> {
        let operation = if is_joined { "concatenation (.) or string" } else { "substitution (s///)" };
        self.warn(Category::Uninitialized, format!("Use of uninitialized value ${group} in {operation}"))
    }

    /// The state for the bytecode to hold, if there is a match.
    pub(crate) fn start_substitution(
        &mut self,
        site: &Site,
        subject: &Str,
        position: usize,
        holder: Option<Ptr<Scalar>>,
    ) -> Result<Option<Value>> {
        let Some(mut state) = self.first_match(site, subject, position, None)? else { return Ok(None) };
        state.make_room();
        state.holder = holder;
        state.show_position();
        Ok(Some(Value::rich(self.empty_string(), Detail::Pattern(Rc::new(RefCell::new(state))))))
    }

    #[inline]
    fn substitution<'a>(&mut self, held: &'a Value) -> Result<RefMut<'a, Substitution>> {
        if let Value::Rich(rich) = held
            && let Detail::Pattern(state) = &rich.detail
            && let Some(state) = (&**state as &dyn std::any::Any).downcast_ref::<RefCell<Substitution>>()
        {
            return Ok(state.borrow_mut());
        }
        Err(self.error("Can't \"goto\" into a substitution"))
    }

    /// Whether there is another match to replace.
    pub(crate) fn continue_substitution(&mut self, site: &Site, held: &Value, replacement: &Str) -> Result<bool> {
        let mut state = self.substitution(held)?;
        state.copy_gap();
        state.append(replacement.bytes(), replacement.is_utf8());
        state.has_tainted_replacement |= std::mem::replace(&mut self.taint.is_seen, state.has_tainted_subject);
        if let Some(holder) = state.holder.as_ref().filter(|holder| self.is_tainting() && !holder.has(flag::MAGIC))
            && !site.returns_copy
            && (state.has_tainted_replacement || self.patterns.records[state.record as usize].is_marked)
        {
            // The code of later replacements can look at the target.
            holder.replace(self.tainted(holder.get()));
        }
        self.advance(site, &mut state).inspect(|_| state.show_position())
    }

    /// Also says whether a replacement was tainted.
    pub(crate) fn finish_substitution(&mut self, held: &Value) -> Result<((Str, usize), bool)> {
        let mut state = self.substitution(held)?;
        self.taint.is_seen = state.has_tainted_subject;
        Ok((state.finish(), state.has_tainted_replacement))
    }

    /// The new string and the count of a substitution that has just matched, with the taint that each takes.
    #[cold]
    pub(crate) fn taint_substitution(
        &mut self,
        site: &Site,
        (text, count): (Str, usize),
        by_replacement: bool,
    ) -> [Value; 2] {
        self.taint.is_seen |= self.patterns.records[self.last_match as usize].is_marked;
        let count = if site.global { self.taint_if_seen(count.into()) } else { count.into() };
        [if by_replacement { self.tainted(text.into()) } else { self.taint_if_seen(text.into()) }, count]
    }

    #[inline]
    fn advance(&mut self, site: &Site, state: &mut Substitution) -> Result<bool> {
        let position = after(&state.found, state.copied);
        state.count += 1;
        state.copied = state.copied.max(state.found.end);
        self.last_match = state.record;
        if !site.global {
            return Ok(false);
        }
        let input = Input { may_back_up: false, ..resume(&state.subject, position) };
        let found = self.find(&state.pattern, &state.subject, &input, state.record)?;
        Ok(found.map(|found| state.found = found).is_some())
    }
}

impl Substitution {
    #[inline]
    fn show_position(&self) {
        if let Some(holder) = &self.holder {
            set_position_in(holder, &self.subject, Position { offset: self.found.start, after_empty_match: false });
        }
    }

    #[inline]
    fn make_room(&mut self) {
        self.output = Str::with_capacity(self.subject.len() + 8, self.subject.is_utf8());
    }

    /// Most replacements are a little ASCII, which needs no upgrading.
    #[inline(always)]
    fn append(&mut self, bytes: &[u8], utf8: bool) {
        let is_utf8 = utf8 || self.output.is_utf8() && bytes.len() < 16 && bytes.iter().all(u8::is_ascii);
        self.output.push_text(bytes, is_utf8);
    }

    #[inline]
    fn copy_gap(&mut self) {
        if self.copied < self.found.start {
            self.output.push_text(&self.subject.bytes()[self.copied..self.found.start], self.subject.is_utf8());
        }
    }

    #[inline]
    fn finish(&mut self) -> (Str, usize) {
        self.output.push_text(&self.subject.bytes()[self.copied..], self.subject.is_utf8());
        (self.output.clone(), self.count)
    }
}
