//! The tables that say what a package exports: `@EXPORT`, `@EXPORT_OK` and `%EXPORT_TAGS`.

use crate::facts::{flattened, global, one_or_more, string};
use crate::module::split_name;
use foldhash::HashMap;
use keshi_syntax::tree::*;

#[derive(Clone, Default)]
pub struct Exports {
    /// `%EXPORT_TAGS`, and `@EXPORT` under the tag `DEFAULT`.
    pub tags: HashMap<String, Vec<String>>,
    /// `@EXPORT_OK`.
    pub optional: Vec<String>,
    pub has_unknown_tags: bool,
    /// `@EXPORT_OK` may have more.
    pub has_unknown_names: bool,
}

pub const DEFAULT: &str = "DEFAULT";

pub fn is_table(name: &str) -> bool {
    matches!(name, "EXPORT" | "EXPORT_OK" | "EXPORT_TAGS")
}

impl Exports {
    /// Each name that any of the tables has, with its sigil unless it is a sub.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.optional.iter().chain(self.tags.values().flatten()).map(|name| name.trim_start_matches('&'))
    }

    pub fn merge(&mut self, other: &Exports) {
        other.tags.iter().for_each(|(tag, names)| self.tags.entry(tag.clone()).or_default().extend_from_slice(names));
        self.optional.extend_from_slice(&other.optional);
        self.has_unknown_tags |= other.has_unknown_tags;
        self.has_unknown_names |= other.has_unknown_names;
    }

    /// Notes that one of the tables is changed in a way that is not followed.
    pub fn open(&mut self, table: &str) {
        *(if table == "EXPORT_OK" { &mut self.has_unknown_names } else { &mut self.has_unknown_tags }) = true;
    }

    /// Notes values that are stored in one of the tables.
    pub fn add(&mut self, table: &str, sub: &Sub, values: &[NodeId]) {
        let items = flattened(sub, values);
        if table == "EXPORT_TAGS" {
            self.has_unknown_tags |= items.len() % 2 == 1;
            for pair in items.chunks_exact(2) {
                match (string(sub, pair[0]), one_or_more(sub, pair[1])) {
                    (Some(tag), (names, true)) => _ = self.tags.insert(tag, names),
                    (Some(tag), _) if tag != DEFAULT => _ = self.tags.remove(&tag),
                    _ => self.has_unknown_tags = true,
                }
            }
            return;
        }
        for item in items {
            let Some(names) = string(sub, item).map(|name| vec![name]).or_else(|| self.tag_named_by(sub, item)) else {
                self.open(table);
                continue;
            };
            let list =
                if table == "EXPORT" { self.tags.entry(DEFAULT.into()).or_default() } else { &mut self.optional };
            list.extend(names);
        }
    }

    /// The value of `@{ $EXPORT_TAGS{tag} }`.
    fn tag_named_by(&self, sub: &Sub, node: NodeId) -> Option<Vec<String>> {
        let Kind::Deref(Sigil::Array, element) = *sub.kind(node) else { return None };
        let Kind::HashElement { hash, key } = *sub.kind(element) else { return None };
        let is_table = split_name(global(sub, hash, Sigil::Hash)?).1 == "EXPORT_TAGS";
        self.tags.get(&string(sub, key)?).filter(|_| is_table && !self.has_unknown_tags).cloned()
    }
}
