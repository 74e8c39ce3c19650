//! Misspelt names, where code that cannot be seen might have defined any name.
//!
//! Such code makes names from words that are written somewhere. So a name is reported only if it is one letter from a
//! name that exists, and the part that differs is in no module or manual, of the project or of the library.

use crate::files::Place;
use crate::library::Library;
use crate::program::Program;
use crate::report::{Finding, MOST_FINDINGS, code};
use crate::vocabulary::parts;
use foldhash::{HashMap, HashSet};

/// A library with fewer different words does not know enough English.
const SMALLEST_VOCABULARY: usize = 10_000;

/// Shorter parts of names are abbreviations, which no vocabulary has all of.
const SHORTEST_WORD: usize = 4;

/// A use of a name that may or may not exist.
pub struct Doubt {
    pub name: String,
    pub place: Place,
    pub role: Role,
}

pub enum Role {
    /// In this package.
    Sub(String),
    /// Of an object that is likely to be of this class.
    Method(Option<String>),
    /// Of an object that has these fields.
    Field(Vec<String>),
}

/// Whether a letter added, dropped, changed or swapped with its neighbour makes one name the other.
pub fn is_one_edit(one: &str, other: &str) -> bool {
    let (one, other) = (one.as_bytes(), other.as_bytes());
    let (short, long) = if one.len() <= other.len() { (one, other) } else { (other, one) };
    let same = short.iter().zip(long).take_while(|(left, right)| left == right).count();
    match (&short[same..], &long[same..]) {
        (short, [_, long @ ..]) if short == long => true,
        ([_, short @ ..], [_, long @ ..]) if short == long => true,
        ([a, b, short @ ..], [c, d, long @ ..]) => (a, b) == (d, c) && short == long,
        _ => false,
    }
}

fn meant<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    // The first letter tells the members of a family apart, as in `gzread` and `bzread`.
    candidates
        .filter(|it| it.len().abs_diff(name.len()) <= 1 && is_one_edit(name, it) && it.get(1..) != name.get(1..))
        .min()
}

pub fn find(doubts: &[Doubt], program: &Program, library: &Library) -> Vec<Finding> {
    let packages = || program.modules().flat_map(|module| module.packages.values());
    let defined: HashSet<&str> = packages().flat_map(|package| package.subs.keys().map(String::as_str)).collect();
    let called = || doubts.iter().filter(|it| matches!(it.role, Role::Method(_))).map(|it| &*it.name);
    let subs_of = |package| program.parts(package).flat_map(|part| part.subs.keys().map(String::as_str));

    let mut counts = HashMap::<&[u8], usize>::default();
    doubts.iter().flat_map(|doubt| parts(doubt.name.as_bytes())).for_each(|part| *counts.entry(part).or_default() += 1);
    let has_rare_part =
        |name: &str| parts(name.as_bytes()).any(|part| part.len() >= SHORTEST_WORD && counts[part] == 1);
    let is_suspect = |it: &&Doubt| !defined.contains(&*it.name) && has_rare_part(&it.name);

    let mut findings = Vec::new();
    for Doubt { name, place, role } in doubts.iter().filter(is_suspect).take(MOST_FINDINGS) {
        let (code, message, meant) = match role {
            Role::Sub(package) => (code::MISSING_SUB, "nothing defines a sub", meant(name, subs_of(package))),
            Role::Field(keys) => {
                (code::MISSING_KEY, "nothing sets a field", meant(name, keys.iter().map(String::as_str)))
            }
            Role::Method(class) => {
                let own = meant(name, class.iter().flat_map(|class| program.ancestry(class).0).flat_map(subs_of));
                let any = || meant(name, defined.iter().copied().chain(called()));
                (code::MISSING_METHOD, "no class has a method", own.or_else(any))
            }
        };
        if let Some(meant) = meant.filter(|meant| is_unheard_of(name, meant, program, library)) {
            findings.push(Finding::new(code, place.clone(), format!("{message} {name}")).suggesting(name, Some(meant)));
        }
    }
    findings
}

/// Whether a name differs from the one that may be meant by something that is written nowhere else.
fn is_unheard_of(name: &str, meant: &str, program: &Program, library: &Library) -> bool {
    let (file, vocabulary) = (&program.own.file, &library.vocabulary);
    let is_new =
        |part: &&[u8]| part.len() >= SHORTEST_WORD && parts(meant.as_bytes()).all(|it| !it.eq_ignore_ascii_case(part));
    let differing: Vec<&[u8]> = parts(name.as_bytes()).filter(is_new).collect();
    if differing.is_empty() || !file.has_word_once(name) || program.is_mentioned_elsewhere(name) {
        return false;
    }
    let directories = library.options.all_directories(&program.own.directories);
    let is_unknown = |part: &[u8]| {
        parts(&file.text).filter(|it| it.eq_ignore_ascii_case(part)).count() == 1
            && !directories.iter().rev().any(|directory| vocabulary.has(directory, part, &file.path))
    };
    differing.into_iter().any(is_unknown)
        && directories.iter().map(|it| vocabulary.size(it)).sum::<usize>() >= SMALLEST_VOCABULARY
}

#[cfg(test)]
mod tests {
    use super::is_one_edit;

    #[test]
    fn one_edit_is_a_distance_of_one() {
        let words = ["", "a", "ab", "ba", "abc", "acb", "cba", "abcd", "bacd", "badc", "abd", "bcd", "aab"];
        for (one, other) in words.iter().flat_map(|one| words.iter().map(move |other| (one, other))) {
            assert_eq!(is_one_edit(one, other), strsim::osa_distance(one, other) == 1, "{one} and {other}");
        }
    }
}
