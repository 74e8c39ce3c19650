//! What a file offers to others, as far as that can be read without running it.

use crate::exports::Exports;
use crate::files::{File, Place};
use crate::types::{Kinds, Setter, Summary, Type};
use foldhash::{HashMap, HashSet};
use keshi_syntax::outline::Heading;
use keshi_syntax::tree::Span;
use std::path::PathBuf;
use std::sync::Arc;

pub struct Module {
    pub file: Arc<File>,
    pub packages: HashMap<String, Package>,
    pub headings: Vec<Heading>,
    /// The full name and the offset of each `sub name;`.
    pub announcements: Vec<(String, u32)>,
    /// Where each variable is first declared with `our`, by its sigil and full name.
    pub ours: HashMap<String, Span>,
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
    /// It is there to be loaded by another file, whose package `main` it shares.
    pub is_library: bool,
    /// It adds to `@INC` or `%INC` in a way that is not followed.
    pub changes_search: bool,
    /// The modules that it loads by `use`, or as parents or roles, with no test of whether they are there.
    pub loaded_by_name: Vec<(String, Span)>,
    /// The end of the first `BEGIN` block that may end the program, as a test does that is to be skipped.
    pub may_exit_at: Option<u32>,
    /// It compiles text that is not in it, such as that of a plug-in.
    pub evaluates_anything: bool,
    /// Packages whose names it passes to other classes.
    pub handed_over: Vec<String>,
    /// The paths of the modules that it loads and that are nowhere to be found.
    pub absent: Vec<String>,
    /// Classes that it calls methods of, or expects objects of, whether or not it loads them.
    pub named_classes: HashSet<String>,
    /// Classes whose objects its subs are likely to return.
    pub returned_classes: HashSet<String>,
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
    /// An `import` may have given it an `import` of its own.
    pub may_gain_import: bool,
    pub is_role: bool,
    /// What a role requires of the classes that take it.
    pub requirements: Vec<String>,
    /// The methods that its attributes name as their builders.
    pub builders: Vec<(String, Place)>,
    /// Class::Accessor names its accessors `get_` and `set_`.
    pub has_get_and_set: bool,
    /// It may have subs that the source does not show.
    pub is_open: bool,
    pub unknown_imports: UnknownImports,
    /// It loads native code, which may add to the packages below it too.
    pub is_native: bool,
    /// It is one of Keshi's own, and has no subs but those that it had once it was loaded.
    pub is_listed: bool,
    /// Subs that its top level calls, which may add others to it.
    pub setup_calls: Vec<String>,
    pub is_class: bool,
    pub overloads_dereference: bool,
    /// It has a string such as `@{}`, which may get to `overload` in a way that is not followed.
    pub names_dereference: bool,
    pub overloads_operators: bool,
    pub exports: Exports,
    /// What its constructor takes, as far as a class builder says.
    pub arguments: Vec<String>,
    pub has_unknown_arguments: bool,
    /// Its constructor, and those of its subclasses, refuse other arguments.
    pub is_strict: bool,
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
    /// Its definition, or whatever declares it.
    pub place: Option<Place>,
    pub accessor: Option<Accessor>,
}

/// Where the value of a method that a class builder makes comes from.
#[derive(Clone)]
pub enum Accessor {
    /// The anonymous sub that starts at this offset.
    Default(u32, Setter),
    /// The method of this name.
    Builder(String),
    /// A method of the object that another accessor gives.
    Delegate { reader: String, method: String },
}

pub fn path_of(package: &str) -> String {
    package.replace("::", "/") + ".pm"
}

pub fn split_name(full: &str) -> (&str, &str) {
    full.rsplit_once("::").unwrap_or(("main", full))
}

impl Module {
    pub fn new(file: Arc<File>) -> Module {
        let (packages, used, required, directories, words, absent, named_classes, returned_classes) =
            Default::default();
        Module {
            is_library: file.is_module(),
            changes_search: false,
            may_exit_at: None,
            evaluates_anything: false,
            handed_over: Vec::new(),
            loaded_by_name: Vec::new(),
            headings: Vec::new(),
            announcements: Vec::new(),
            ours: HashMap::default(),
            absent,
            named_classes,
            returned_classes,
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
                let place = entry.place.or_else(|| earlier.place.clone());
                SubEntry {
                    prototype: entry.prototype.or_else(|| earlier.prototype.clone()),
                    place,
                    ..SubEntry::default()
                }
            }
            _ => entry,
        };
        subs.insert(name.into(), SubEntry { was_imported, ..entry });
    }

    /// Settles what could not be until the whole file had been read, or had failed to parse.
    pub fn finish(&mut self, has_failed: bool, skipped_words: &HashSet<String>) {
        self.words.extend(skipped_words.iter().cloned());
        let has_skipped = |words: &[&str]| has_failed || words.iter().any(|word| skipped_words.contains(*word));
        for (name, package) in &mut self.packages {
            // The rest of it is in a module that could not be read.
            let is_part = self.absent.contains(&path_of(name));
            if is_part || package.is_declared && has_skipped(&["use"]) {
                package.unknown_imports = UnknownImports::FromUnread;
            }
            // A source filter may change any of it.
            if self.changes_language {
                package.subs.values_mut().for_each(|entry| entry.prototype = None);
            }
            let is_below = |other: &String| name.strip_prefix(other).is_some_and(|rest| rest.starts_with("::"));
            package.has_unknown_parents |= is_part || self.handed_over.iter().any(is_below);
            package.is_open |= has_failed || self.changes_language;
            package.exports.has_unknown_tags |= has_skipped(&["EXPORT", "EXPORT_TAGS"]);
            package.exports.has_unknown_names |= has_skipped(&["EXPORT_OK"]);
            package.has_unknown_parents |= has_skipped(&["ISA", "parent", "base", "extends", "with"]);
            package.has_unknown_arguments |= has_skipped(&["has", "field"]);
            package.parents.extend(package.implied_parent.take());
        }
    }

    /// The names of its subs, both with and without their packages, and the paths that its packages would have.
    pub fn defined_names(&self) -> Vec<String> {
        // Each script has a `main` of its own, unless it loads other files into that.
        let shares_main = self.is_library || self.loads_anything || self.required.iter().any(|it| !it.ends_with(".pm"));
        let packages = || self.packages.iter().filter(|(package, _)| *package != "main" || shares_main);
        let subs = packages().flat_map(|(package, it)| it.subs.keys().map(move |name| (package, name)));
        let paths = packages().filter(|(_, it)| it.is_declared).map(|(package, _)| path_of(package));
        let subs = subs.flat_map(|(package, name)| [format!("{package}::{name}"), name.clone()]);
        // A program may give its plug-ins subs by globs whose names it computes.
        let given = self.words.iter().filter(|_| self.is_script && self.evaluates_anything && self.installs_subs);
        subs.chain(paths).chain(given.cloned()).collect()
    }
}
