//! `s///`.
//!
//! A replacement made only of text and `$1` is filled in here. Any other is evaluated by a loop in the bytecode, with
//! the [`Substitution`] in a register meanwhile, so that it is freed however the loop is left.

use super::matching::{after, resume};
use super::{Pattern, Site};
use crate::{Result, Vm};
use keshi_bytecode::TemplatePart;
use keshi_regex::Input;
use keshi_runtime::{Detail, Scalar, Str, Value};
use std::cell::RefCell;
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
}

/// The pattern, the record and the place.
type FirstMatch = (Rc<Pattern>, u32, Range<usize>);

/// Where a substitution has got to.
pub enum Step {
    /// A match needs its replacement; this is the state to hand back with it.
    Replace(Value),
    /// With the operator's value, and the target's new one if it has changed.
    Done(Value, Option<Str>),
}

impl Vm {
    #[inline]
    fn first_match(&mut self, site: &Site, subject: &Str, holder: Option<&Scalar>) -> Result<Option<FirstMatch>> {
        let (pattern, record) = (self.site_pattern(site)?, site.record(self));
        let position = holder.and_then(Scalar::position).map_or(0, |position| position.offset.min(subject.len()));
        let input = Input { position, ..Input::new(subject.bytes(), subject.is_utf8()) };
        let Some(found) = self.find(&pattern, subject, &input, record)? else { return Ok(None) };
        self.last_match = record;
        Ok(Some((pattern, record, found)))
    }

    /// Substitutes with the site's template. `holder` is the target's cell, if it has one.
    #[inline]
    pub fn substitute(&mut self, site: &Site, subject: Str, holder: Option<&Scalar>) -> Result<Step> {
        let Some((pattern, record, found)) = self.first_match(site, &subject, holder)? else {
            return Ok(unchanged(site, subject));
        };
        let output = Str::with_capacity(subject.len() + 8, subject.is_utf8());
        let mut state = Substitution { pattern, subject, record, found, copied: 0, output, count: 0 };
        loop {
            state.copy_gap();
            for part in &site.info.template {
                match part {
                    TemplatePart::Text(text) => state.output.push_text(&text.bytes, text.utf8),
                    TemplatePart::Group(group) => match self.patterns.records[record as usize]
                        .captures()
                        .get(*group as usize)
                    {
                        Some(range) => state.output.push_text(&state.subject.bytes()[range], state.subject.is_utf8()),
                        None => self.warn_uninitialized()?,
                    },
                }
            }
            if !self.advance(site, &mut state)? {
                return Ok(state.finish(site));
            }
        }
    }

    /// Removes the start of a long string in place, if that is all that the site does. `None` if it is not.
    #[inline]
    pub fn strip_prefix(&mut self, site: &Site, slot: &mut Value) -> Result<Option<Value>> {
        let Value::Str(subject) = slot else { return Ok(None) };
        let Some((_, record, found)) = self.first_match(site, subject, None)? else { return Ok(Some(Value::False)) };
        self.unshare_subject(record, subject.len());
        subject.splice(found.start, found.end, &[]);
        Ok(Some(Value::Int(1)))
    }

    pub fn start_substitution(&mut self, site: &Site, subject: Str, holder: Option<&Scalar>) -> Result<Step> {
        let Some((pattern, record, found)) = self.first_match(site, &subject, holder)? else {
            return Ok(unchanged(site, subject));
        };
        let output = Str::with_capacity(subject.len() + 8, subject.is_utf8());
        let state = Substitution { pattern, subject, record, found, copied: 0, output, count: 0 };
        Ok(Step::Replace(Value::rich(self.empty.clone(), Detail::Pattern(Rc::new(RefCell::new(state))))))
    }

    pub fn continue_substitution(&mut self, site: &Site, held: Value, replacement: &Value) -> Result<Step> {
        let replacement = self.to_characters(replacement)?;
        let state = match &held {
            Value::Rich(rich) if let Detail::Pattern(state) = &rich.detail => {
                state.downcast_ref::<RefCell<Substitution>>()
            }
            _ => None,
        };
        let Some(state) = state else { return Err(self.error("Can't \"goto\" into a substitution")) };
        let mut state = state.borrow_mut();
        state.copy_gap();
        state.output.push(&replacement);
        if !self.advance(site, &mut state)? {
            return Ok(state.finish(site));
        }
        drop(state);
        Ok(Step::Replace(held))
    }

    /// Whether there is another match to replace.
    #[inline]
    fn advance(&mut self, site: &Site, state: &mut Substitution) -> Result<bool> {
        let position = after(&state.found, if state.count == 0 { 0 } else { state.copied });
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

impl Site {
    /// Whether it is a single substitution by nothing.
    #[inline]
    pub fn only_deletes(&self) -> bool {
        self.info.template.is_empty() && !self.global && !self.returns_copy
    }

    pub fn returns_copy(&self) -> bool {
        self.returns_copy
    }
}

fn unchanged(site: &Site, subject: Str) -> Step {
    Step::Done(if site.returns_copy { subject.into() } else { Value::False }, None)
}

impl Substitution {
    #[inline]
    fn copy_gap(&mut self) {
        if self.copied < self.found.start {
            self.output.push_text(&self.subject.bytes()[self.copied..self.found.start], self.subject.is_utf8());
        }
    }

    fn finish(&mut self, site: &Site) -> Step {
        self.output.push_text(&self.subject.bytes()[self.copied..], self.subject.is_utf8());
        let output = self.output.clone();
        if site.returns_copy { Step::Done(output.into(), None) } else { Step::Done(self.count.into(), Some(output)) }
    }
}
