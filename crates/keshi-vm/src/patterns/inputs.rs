//! Matching against an input of a program that is being frozen, so that the captures are inputs too.

use super::matching::LONG_SUBJECT;
use super::{Given, Record, Site};
use crate::base::{Result, Vm};
use keshi_runtime::{Str, Value};

/// What a record gives in place of the parts of its subject.
pub(super) struct StandIns {
    /// The record's subject, for as long as these are its parts.
    text: Str,
    subject: Value,
    groups: Vec<Value>,
}

impl Record {
    /// The input that stands for a group. Any other question is one about the whole subject, which this then reads.
    #[cold]
    pub(super) fn stand_in(&self, group: Option<usize>) -> Option<Value> {
        let (known, (_, text)) = self.stand_ins.as_ref().zip(self.source.as_ref())?;
        if !known.text.same(text) {
            return None;
        }
        group.and_then(|group| known.groups.get(group).cloned()).or_else(|| {
            known.subject.plain_str();
            None
        })
    }
}

impl Vm {
    /// A site that does the same and belongs to no routine, if the outcome depends on nothing but this subject.
    pub(crate) fn copy_site(&mut self, site: &Site, subject: &Str) -> Result<Option<Site>> {
        let pattern = self.site_pattern(site)?;
        if !site.is_simple() || site.in_bytes || subject.len() >= LONG_SUBJECT {
            return Ok(None);
        }
        let copy = Site::new(&site.info);
        copy.set(pattern, Given::Text);
        Ok(Some(copy))
    }

    /// Whether it matches, and then each group. The last match stays as it was.
    pub(crate) fn match_aside(&mut self, site: &Site, subject: &Str) -> Result<Vec<Value>> {
        self.scoped(|vm| {
            let is_found = vm.test_pattern(site, subject, 0)?;
            let count = if is_found { vm.patterns.records[vm.last_match as usize].numbered } else { 0 };
            Ok([is_found.into()]
                .into_iter()
                .chain((0..count).map(|group| vm.group_value(vm.last_match, group)))
                .collect())
        })
    }

    /// Gives the match that has just been made of `text` the inputs that stand for that and for its groups.
    pub(crate) fn lend_groups(&mut self, text: Str, subject: Value, groups: Vec<Value>) {
        let record = &mut self.patterns.records[self.last_match as usize];
        (record.stand_ins, record.is_marked) = (Some(Box::new(StandIns { text, subject, groups })), true);
    }

    /// Lets go of every subject.
    pub(crate) fn forget_matches(&mut self) {
        for record in &mut self.patterns.records {
            (record.source, record.stand_ins, record.is_marked) = (None, None, false);
        }
    }
}
