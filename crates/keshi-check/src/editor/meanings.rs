//! What a name is likely to mean. The checker must be sure, but a guess is still of use to someone reading the code.

use crate::classes::is_implied;
use crate::files::{Place, words_in};
use crate::module::{SubEntry, split_name};
use crate::program::Program;
use keshi_syntax::tree::Span;

/// A chain of imports may be a cycle.
const LONGEST_CHAIN: usize = 8;

/// Where the name stands in the definition of a sub.
pub(super) fn name_in(place: &Place, name: &str) -> Option<Span> {
    let text = place.file.slice(place.span);
    let heading = &text
        [..text.iter().position(|byte| b"{(".contains(byte)).filter(|_| !text.starts_with(b"*")).unwrap_or(text.len())];
    let start = place.span.start + words_in(heading, name).last()? as u32;
    Some(Span { start, end: start + name.len() as u32 })
}

impl Program {
    /// The full name that a sub was defined with.
    pub(super) fn origin(&self, full: &str) -> String {
        let mut full = full.to_string();
        for _ in 0..LONGEST_CHAIN {
            let (package, name) = split_name(&full);
            let next = match self.entry(&full) {
                Some(entry) => entry.original.clone().filter(|_| entry.place.is_none()),
                // An `import` that is not followed has most likely taken it from its own module.
                None => self
                    .parts_with_modules(package)
                    .flat_map(|(module, _)| &module.loaded_by_name)
                    .map(|it| format!("{}::{name}", it.0))
                    .find(|it| self.entry(it).is_some()),
            };
            match next.filter(|next| !next.starts_with('(')) {
                Some(next) => full = next,
                None => break,
            }
        }
        full
    }

    pub(super) fn definitions(&self, full: &str) -> impl Iterator<Item = &SubEntry> {
        let (package, name) = split_name(full);
        self.parts(package).filter_map(move |part| part.subs.get(name)).filter(|entry| entry.place.is_some())
    }

    /// The full name of a method. `skip` is 1 for `SUPER::`.
    pub(super) fn find_method(&self, class: &str, name: &str, skip: usize) -> Option<String> {
        let classes = self.ancestry(class).0.into_iter().skip(skip).map(|class| format!("{class}::{name}"));
        let found: Vec<String> =
            classes.filter(|full| self.entry(full).is_some()).map(|full| self.origin(&full)).collect();
        // A modifier such as `around` only names a method that is defined further up.
        found.iter().find(|full| self.definitions(full).next().is_some()).or(found.first()).cloned()
    }

    /// The full names of all the subs that have this name.
    pub(super) fn namesakes(&self, name: &str) -> Vec<String> {
        let packages = self.modules().flat_map(|module| &module.packages);
        let owners = packages
            .filter(|(package, it)| !is_implied(package) && it.subs.get(name).is_some_and(|it| it.place.is_some()));
        let mut names: Vec<String> = owners.map(|(package, _)| format!("{package}::{name}")).collect();
        names.sort();
        names.dedup();
        names
    }

    /// Whether one class inherits from the other, or takes it as a role.
    pub(super) fn are_related(&self, one: &str, other: &str) -> bool {
        self.ancestry(one).0.contains(&other) || self.ancestry(other).0.contains(&one)
    }
}
