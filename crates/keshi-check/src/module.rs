//! What a file offers to others, as far as that can be read without running it.

use crate::files::File;
use crate::types::{Kinds, Summary, Type};
use foldhash::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

pub struct Module {
    pub file: Arc<File>,
    pub packages: HashMap<String, Package>,
    /// Loaded by `use`.
    pub used: Vec<Arc<Module>>,
    /// The paths that it names in `require`.
    pub required: Vec<String>,
    /// Where its own modules are: from `use lib`, and from where the file itself is.
    pub directories: Vec<PathBuf>,
    /// It assigns to globs whose names it computes, or compiles subs from strings.
    pub installs_subs: bool,
    /// It loads files whose names it computes.
    pub loads_anything: bool,
    /// It is a source filter, or lets methods be called on plain values.
    pub changes_language: bool,
    /// It is a whole program, so no other file calls its subs or inherits from its classes.
    pub is_script: bool,
    /// It loads a module that could not be read.
    pub lacks_modules: bool,
    /// The words in its strings, any of which may name a sub that is made at run time.
    pub words: HashSet<String>,
}

#[derive(Default)]
pub struct Package {
    /// The file has a `package` statement for it, and does not merely add to it.
    pub is_declared: bool,
    pub subs: HashMap<String, SubEntry>,
    /// Imported ones, with their sigils.
    pub variables: HashSet<String>,
    pub parents: Vec<String>,
    pub has_unknown_parents: bool,
    /// Its parent if it names none, as Moo gives one.
    pub implied_parent: Option<String>,
    /// An `import` may have made it methods whose names no source shows.
    pub may_gain_methods: bool,
    pub is_role: bool,
    /// It may have subs that the source does not show.
    pub is_open: bool,
    pub unknown_imports: UnknownImports,
    /// It loads native code, which may add to the packages below it too.
    pub is_native: bool,
    /// Subs that its top level calls, which may add others to it.
    pub setup_calls: Vec<String>,
    pub is_class: bool,
    pub overloads_dereference: bool,
    pub overloads_operators: bool,
    /// `@EXPORT` under the tag `DEFAULT`, and `%EXPORT_TAGS`.
    pub exports: HashMap<String, Vec<String>>,
    pub has_unknown_exports: bool,
    pub shape: Shape,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnknownImports {
    #[default]
    None,
    /// From modules whose source was read, so a name that none of them mentions is unlikely.
    FromRead,
    FromUnread,
}

/// What a class's objects are made of.
#[derive(Clone, Default)]
pub struct Shape {
    pub kinds: Kinds,
    /// The fields that a constructor always sets.
    pub fields: HashMap<String, Type>,
    /// Something stores into fields whose names it computes.
    pub is_open: bool,
    /// Something moves its objects to another class.
    pub is_blessed_again: bool,
}

#[derive(Clone, Default)]
pub struct SubEntry {
    pub prototype: Option<String>,
    /// The full name of the sub that was imported.
    pub original: Option<String>,
    /// It was imported at some time, so it overrides a built-in of its name, whatever is defined later.
    pub was_imported: bool,
    /// It has just one definition, and that is a named sub.
    pub is_plain: bool,
    pub summary: Option<Arc<Summary>>,
}

pub fn split_name(full: &str) -> (&str, &str) {
    full.rsplit_once("::").unwrap_or(("main", full))
}

impl Module {
    pub fn new(file: Arc<File>) -> Module {
        let (packages, used, required, directories, words) = Default::default();
        Module {
            file,
            packages,
            used,
            required,
            directories,
            installs_subs: false,
            loads_anything: false,
            changes_language: false,
            is_script: false,
            lacks_modules: false,
            words,
        }
    }

    pub fn package(&mut self, name: &str) -> &mut Package {
        self.packages.entry(name.into()).or_default()
    }

    /// Adds a sub. A second definition leaves it unknown which one runs.
    pub fn add_sub(&mut self, full: &str, entry: SubEntry) {
        let (package, name) = split_name(full);
        let subs = &mut self.package(package).subs;
        let is_first =
            subs.get(name).is_none_or(|earlier| !earlier.is_plain && earlier.original.as_deref() == Some(full));
        let was_imported = subs.get(name).is_some_and(|earlier| earlier.was_imported)
            || entry.original.as_ref().is_some_and(|original| original != full);
        let entry = match subs.get(name) {
            Some(earlier) if !is_first && (earlier.original.is_none() || earlier.original != entry.original) => {
                SubEntry { prototype: entry.prototype.or_else(|| earlier.prototype.clone()), ..SubEntry::default() }
            }
            _ => entry,
        };
        subs.insert(name.into(), SubEntry { was_imported, ..entry });
    }

    /// Settles what could not be until the whole file had been read, or had failed to parse.
    pub fn finish(&mut self, has_failed: bool, skipped_words: &HashSet<String>) {
        self.words.extend(skipped_words.iter().cloned());
        for package in self.packages.values_mut() {
            package.is_open |= has_failed;
            package.has_unknown_exports |= has_failed;
            package.has_unknown_parents |= has_failed;
            package.parents.extend(package.implied_parent.take());
        }
    }

    /// The names of its subs, both with and without their packages.
    pub fn defined_names(&self) -> Vec<String> {
        let subs = self.packages.iter().flat_map(|(package, it)| it.subs.keys().map(move |name| (package, name)));
        // Each script has a `main` of its own.
        let subs = subs.filter(|(package, _)| *package != "main" || self.file.is_module());
        subs.flat_map(|(package, name)| [format!("{package}::{name}"), name.clone()]).collect()
    }
}
