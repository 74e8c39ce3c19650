//! Misspelt keys of hashes.

use super::containers::Slot;
use super::*;
use crate::report::{code, nearest};

/// Shorter keys are often a letter apart by design.
const SHORTEST_KEY: usize = 4;

/// A hash with more keys is a table of data, in which many are alike.
const MOST_KEYS: usize = 1000;

impl Inference<'_> {
    /// The keys that a hash is known to get.
    pub(super) fn keys_of(&self, hash: &Type) -> Vec<String> {
        let own = hash.site.into_iter().flat_map(|site| self.known.heap.contents(site).entries.keys());
        let classes = hash.class.iter().flat_map(|class| self.program.ancestry(&class.name).0);
        let fields = classes.flat_map(|class| {
            let declared = self.program.parts(class).flat_map(|part| &part.arguments);
            self.shapes_of(class).flat_map(|shape| shape.fields.keys()).chain(declared)
        });
        own.chain(fields).cloned().collect()
    }

    /// Notes that an element is about to be read, so that the one which holds its container is only on the way.
    pub(super) fn start_reading(&mut self, element: NodeId) {
        if let Kind::HashElement { hash: container, .. } | Kind::ArrayElement { array: container, .. } =
            *self.at(element)
            && let Kind::Deref(_, inner) = *self.at(container)
        {
            self.frame.on_the_way = Some(inner);
        }
    }

    /// Whether a hash has a key just because reading through it has made it.
    fn is_only_vivified(&self, slot: &Slot, key: &str) -> bool {
        let contents = self.known.heap.followed(&slot.container).map(|site| self.known.heap.contents(site));
        contents.is_some_and(|it| {
            !it.is_partial
                && it.rest.kinds == 0
                && it.entries.get(key).is_some_and(|entry| !entry.1)
                && it.entries.keys().any(|other| slips::is_one_edit(key, other))
        }) && self.file.has_word_once(key)
            && !self.program.is_mentioned_elsewhere(key)
    }

    /// Checks an element that is only read. Reading one that is absent is no fault, unless another was meant.
    pub(super) fn check_key(&mut self, slot: &Slot, node: NodeId, is_on_the_way: bool) {
        let Some(key) = slot.key.as_ref().filter(|key| slot.is_hash && key.len() >= SHORTEST_KEY && self.can_report())
        else {
            return;
        };
        if slot.container.site.is_some_and(|site| self.known.heap.contents(site).entries.len() > MOST_KEYS) {
            return;
        }
        if self.is_vacant(slot) || is_on_the_way && self.is_only_vivified(slot, key) {
            let keys = self.keys_of(&slot.container);
            let is_sibling =
                |other: &&str| other.trim_end_matches(char::is_numeric) == key.trim_end_matches(char::is_numeric);
            let candidates = keys.iter().map(String::as_str).filter(|other| !is_sibling(other));
            if let Some(meant) =
                nearest(key, candidates).filter(|it| slips::is_one_edit(key, it) || it.eq_ignore_ascii_case(key))
            {
                let mut finding =
                    Finding::new(code::MISSING_KEY, self.place(node), format!("this hash never has the key {key}"));
                finding
                    .related
                    .extend(slot.container.origin.clone().map(|origin| (origin, "the hash is made here".into())));
                self.report(finding.suggesting(key, Some(meant)));
            }
        } else if slot.container.class.is_some()
            && !self.known.stored.contains_key(key)
            && self.field_count(&slot.container) <= MOST_KEYS
        {
            let mut keys = self.keys_of(&slot.container);
            if !keys.contains(key) {
                keys.retain(|other| slips::is_one_edit(key, other));
                keys.extend(self.known.stored.keys().filter(|other| slips::is_one_edit(key, other)).cloned());
                self.doubt(key, node, |_| slips::Role::Field(keys));
            }
        }
    }

    fn field_count(&self, object: &Type) -> usize {
        let shapes = object.class.iter().flat_map(|class| self.shapes_of(&class.name));
        self.known.stored.len() + shapes.map(|shape| shape.fields.len()).sum::<usize>()
    }
}
