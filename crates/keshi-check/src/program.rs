//! A file together with the modules that it loads: what packages there are, and what a name means.

use crate::classes::is_implied;
use crate::module::{Module, Package, SubEntry, UnknownImports, path_of, split_name};
use crate::report::nearest;
use crate::types::Binding;
use foldhash::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

/// Packages whose subs are part of the interpreter.
const BUILT_IN: [&str; 12] = [
    "UNIVERSAL",
    "CORE",
    "DB",
    "Internals",
    "PerlIO",
    "Regexp",
    "builtin",
    "mro",
    "re",
    "utf8",
    "version",
    "DynaLoader",
];

/// What every class can do.
pub const UNIVERSAL_METHODS: [&str; 7] = ["isa", "can", "DOES", "VERSION", "import", "unimport", "DESTROY"];

/// Shorter names are often a letter apart by chance.
const SHORTEST_SLIP: usize = 5;

pub struct Program {
    pub own: Module,
    others: Vec<Arc<Module>>,
    paths: HashSet<PathBuf>,
    /// For each package, which of the others add to it.
    contributors: HashMap<String, Vec<usize>>,
}

pub enum Lookup<'a> {
    /// With the full name of the sub itself.
    Found(String, &'a SubEntry),
    /// With the nearest name that does exist.
    Missing(Option<&'a str>),
    Unknown,
}

impl Program {
    pub fn new(own: Module) -> Program {
        let paths = [own.file.path.clone()].into_iter().collect();
        Program { own, others: Vec::new(), paths, contributors: HashMap::default() }
    }

    pub fn add(&mut self, module: &Arc<Module>) {
        if self.paths.insert(module.file.path.clone()) {
            for (name, part) in &module.packages {
                // Every module starts in package main, but few add to it.
                if name != "main"
                    || !module.file.is_module()
                    || part.is_open
                    || !part.subs.is_empty()
                    || !part.variables.is_empty()
                {
                    self.contributors.entry(name.clone()).or_default().push(self.others.len());
                }
            }
            self.others.push(module.clone());
            module.used.iter().for_each(|used| self.add(used));
        }
    }

    pub fn has_file(&self, path: &std::path::Path) -> bool {
        self.paths.contains(path)
    }

    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        [&self.own].into_iter().chain(self.others.iter().map(|module| &**module))
    }

    pub fn parts_with_modules<'a>(&'a self, package: &str) -> impl Iterator<Item = (&'a Module, &'a Package)> {
        let others = self.contributors.get(package).into_iter().flatten().map(|&index| &*self.others[index]);
        [&self.own].into_iter().chain(others).filter_map(move |module| Some((module, module.packages.get(package)?)))
    }

    /// What each file says of a package.
    pub fn parts<'a>(&'a self, package: &str) -> impl Iterator<Item = &'a Package> {
        self.parts_with_modules(package).map(|(_, part)| part)
    }

    pub fn is_declared(&self, package: &str) -> bool {
        self.parts(package).any(|part| part.is_declared)
    }

    /// Whether the file that is named after a package is among them. Others may only add to it.
    pub fn has_file_of(&self, package: &str) -> bool {
        let path = path_of(package);
        self.parts_with_modules(package).any(|(module, _)| module.file.path.ends_with(&path))
    }

    /// Whether this file is the one that declares a package.
    pub fn is_own(&self, package: &str) -> bool {
        self.own.packages.get(package).is_some_and(|part| part.is_declared)
    }

    /// Whether all the code that can run has been read.
    fn is_whole(&self) -> bool {
        self.own.is_script && !self.own.loads_anything && !self.own.lacks_modules
    }

    /// Whether nothing that runs can define a package.
    fn is_absent(&self, package: &str) -> bool {
        let is_handle = !package.contains(char::is_lowercase);
        let root = package.split("::").next().unwrap_or_default();
        let is_loader =
            |module: &Arc<Module>| module.loads_anything && !module.file.is_embedded && module.file.has_word(root);
        self.is_whole()
            && !is_handle
            && !self.own.installs_subs
            && !BUILT_IN.contains(&root)
            && root != "IO"
            && self.parts(package).next().is_none()
            && !self.parts(root).any(|part| part.is_native)
            && self.own.packages.values().all(|part| {
                !part.is_open && part.unknown_imports == UnknownImports::None && !part.subs.contains_key(package)
            })
            && self
                .own
                .packages
                .values()
                .flat_map(|part| &part.setup_calls)
                .all(|call| split_name(call).0 == package || !self.installs(call))
            && !self.is_mentioned_elsewhere(package)
            && !self.others.iter().any(is_loader)
    }

    pub fn entry(&self, full: &str) -> Option<&SubEntry> {
        let (package, name) = split_name(full);
        self.parts(package).find_map(|part| part.subs.get(name))
    }

    /// Whether a name such as `Types::List` may be a sub in the package above it, and so no class.
    pub fn may_be_function(&self, full: &str) -> bool {
        let Some((package, name)) = full.rsplit_once("::") else { return false };
        let may_make = |(module, part): (&Module, &Package)| {
            (part.is_open || part.may_gain_methods) && module.words.contains(name)
        };
        self.entry(full).is_some() || self.parts_with_modules(package).any(may_make)
    }

    /// Whether a sub is one that is assigned to its glob, from code that may have any prototype.
    pub fn has_unknown_prototype(&self, full: &str) -> bool {
        let is_assigned =
            |entry: &SubEntry| entry.place.as_ref().is_some_and(|it| it.file.slice(it.span).starts_with(b"*"));
        self.entry(full).is_some_and(|entry| entry.prototype.is_none() && is_assigned(entry))
    }

    /// Follows imports to the sub itself. One that several files define is unknown.
    fn resolve(&self, mut full: String) -> Lookup<'_> {
        // A chain of imports may be a cycle.
        for _ in 0..8 {
            let (package, name) = split_name(&full);
            let entries: Vec<&SubEntry> = self.parts(package).filter_map(|part| part.subs.get(name)).collect();
            match entries[..] {
                [SubEntry { original: Some(original), .. }] => full = original.clone(),
                [_] if self.own.installs_subs && self.own.words.contains(name) => break,
                [entry] => return Lookup::Found(full, entry),
                _ => break,
            }
        }
        Lookup::Unknown
    }

    /// Whether a call of this sub may define others.
    fn installs(&self, call: &str) -> bool {
        match self.resolve(call.into()) {
            Lookup::Found(full, _) => {
                self.parts_with_modules(split_name(&full).0).any(|(module, _)| module.installs_subs)
            }
            _ => self.entry(call).is_none(),
        }
    }

    /// Whether the package may have subs that no source shows.
    pub fn is_open(&self, package: &str) -> bool {
        let is_open = |(module, part): (&Module, &Package)| {
            part.is_open
                || module.file.is_embedded && part.is_declared && !part.is_listed
                || part.unknown_imports == UnknownImports::FromUnread
                || part.subs.contains_key("AUTOLOAD")
                || package != "main" && part.setup_calls.iter().any(|call| self.installs(call))
        };
        let mut namespaces = package.match_indices("::").map(|(end, _)| &package[..end]).chain([package]);
        namespaces.any(|name| self.parts(name).any(|part| part.is_native))
            || BUILT_IN.contains(&package)
            || !self.is_declared(package)
            || self.parts_with_modules(package).any(is_open)
    }

    /// Whether something in the source suggests that a sub of this name is made or imported at run time.
    fn may_appear(&self, packages: &[&str], name: &str) -> bool {
        let parts = || packages.iter().flat_map(|package| self.parts_with_modules(package));
        parts().any(|(module, _)| module.words.contains(name))
            || self.own.words.contains(name)
            || self.is_composed(name)
            || self.own.words.contains(&name.to_lowercase()) && parts().any(|(_, part)| part.may_gain_methods)
            || parts().any(|(_, part)| part.unknown_imports != UnknownImports::None)
                && self.is_mentioned_elsewhere(name)
    }

    pub fn is_mentioned_elsewhere(&self, name: &str) -> bool {
        self.others.iter().any(|module| module.file.has_word(name))
    }

    /// The sub that was meant, if a name is a slip of the pen: it is one letter from that of a sub, and stands nowhere
    /// else, not even in a manual. Code that makes subs does not make such names.
    fn meant(&self, packages: &[&str], name: &str) -> Option<&str> {
        let parts = || packages.iter().flat_map(|package| self.parts(package));
        let is_unread = |part: &Package| {
            part.is_native
                || part.subs.contains_key("AUTOLOAD")
                || part.unknown_imports == UnknownImports::FromUnread && self.own.lacks_modules
        };
        let meant = nearest(name, parts().flat_map(|part| part.subs.keys().map(String::as_str)))?;
        let is_sibling = meant.get(1..) == name.get(1..)
            || name.strip_prefix('_') == Some(meant)
            || name.contains(|letter: char| letter.is_ascii_digit());
        let is_lone = || self.own.file.has_word_once(name) && !self.is_mentioned_elsewhere(name);
        let is_slip = name.len() >= SHORTEST_SLIP
            && strsim::osa_distance(name, meant) == 1
            && !is_sibling
            && !parts().any(is_unread)
            && packages.iter().all(|package| self.is_declared(package) && !BUILT_IN.contains(package))
            && !self.is_composed(name)
            && is_lone();
        is_slip.then_some(meant)
    }

    /// Whether the file makes subs, and has strings that together spell this name.
    fn is_composed(&self, name: &str) -> bool {
        let has = |word: &str| self.own.words.contains(word);
        self.own.installs_subs && name.char_indices().any(|(at, _)| has(&name[..at]) && has(&name[at..]))
    }

    /// What a name means where subs may exist that no source shows.
    fn slip(&self, packages: &[&str], name: &str) -> Lookup<'_> {
        self.meant(packages, name).map_or(Lookup::Unknown, |meant| Lookup::Missing(Some(meant)))
    }

    fn missing(&self, packages: &[&str], name: &str, is_doubtful: bool) -> Lookup<'_> {
        if packages.iter().any(|package| self.is_open(package)) || self.may_appear(packages, name) {
            return self.slip(packages, name);
        }
        let parts: Vec<&Package> = packages.iter().flat_map(|package| self.parts(package)).collect();
        let nearest = nearest(name, parts.iter().flat_map(|part| part.subs.keys().map(String::as_str)));
        let is_doubtful = is_doubtful || parts.iter().any(|part| part.unknown_imports != UnknownImports::None);
        if is_doubtful && nearest.is_none() { Lookup::Unknown } else { Lookup::Missing(nearest) }
    }

    pub fn function(&self, full: &str) -> Lookup<'_> {
        let (package, name) = split_name(full);
        if self.entry(full).is_some() {
            return self.resolve(full.into());
        }
        if self.is_absent(package) {
            return Lookup::Missing(None);
        }
        // A library in package main leans on the script that loads it, and a script on what it loads.
        let is_shared = package == "main" && self.own.is_library;
        let loads = self.own.loads_anything && self.own.packages.contains_key(package);
        if is_shared || loads && package == "main" { Lookup::Unknown } else { self.missing(&[package], name, loads) }
    }

    /// The class and its ancestors, depth first, and whether that is all of them.
    pub fn ancestry<'a>(&'a self, class: &'a str) -> (Vec<&'a str>, bool) {
        let (mut classes, mut waiting, mut is_complete) = (Vec::new(), vec![class], true);
        while let Some(class) = waiting.pop() {
            if !classes.contains(&class) {
                classes.push(class);
                is_complete &= self.is_declared(class) && !self.parts(class).any(|part| part.has_unknown_parents);
                waiting.extend(
                    self.parts(class)
                        .flat_map(|part| &part.parents)
                        .map(String::as_str)
                        .collect::<Vec<_>>()
                        .into_iter()
                        .rev(),
                );
            }
        }
        (classes, is_complete)
    }

    /// `skip` is 1 for `SUPER::`. An object whose `binding` is not exact can have more methods than its class.
    pub fn method<'a>(&'a self, class: &'a str, name: &str, skip: usize, binding: Binding) -> Lookup<'a> {
        let may_be_derived = binding != Binding::Exact;
        let (classes, is_complete) = self.ancestry(class);
        let mut owners = classes
            .iter()
            .skip(skip)
            .enumerate()
            .filter(|(_, class)| self.parts(class).any(|part| part.subs.contains_key(name)));
        if let Some((position, owner)) = owners.next() {
            // With several parents the order depends on `use mro`.
            let has_several = classes.iter().flat_map(|class| self.parts(class)).any(|part| part.parents.len() > 1);
            let is_hidden = classes[skip..skip + position].iter().any(|class| self.is_open(class))
                || position > 0 && (!is_complete || has_several && owners.any(|(_, other)| !is_implied(other)));
            return if is_hidden { Lookup::Unknown } else { self.resolve(format!("{owner}::{name}")) };
        }
        let is_class = classes.len() > 1 || self.parts(class).any(|part| part.is_class);
        let is_elsewhere = || {
            self.modules().flat_map(|module| module.packages.values()).any(|package| package.subs.contains_key(name))
        };
        let is_universal = UNIVERSAL_METHODS.contains(&name)
            || self.entry(&format!("UNIVERSAL::{name}")).is_some()
            || self.entry("UNIVERSAL::AUTOLOAD").is_some();
        if !is_universal && self.is_absent(class) {
            return Lookup::Missing(nearest(
                class,
                self.modules().flat_map(|module| module.packages.keys().map(String::as_str)),
            ));
        }
        let is_doubtful = may_be_derived && !(self.is_whole() && self.is_own(class));
        let may_gain = classes.iter().flat_map(|class| self.parts(class)).any(|part| part.may_gain_methods);
        let is_role = self.parts(class).any(|part| part.is_role);
        if is_universal || is_role {
            return Lookup::Unknown;
        }
        // A package inside a module that has neither objects nor parents is made a class by whatever loads the module.
        let is_unfinished = !is_class && self.own.is_library && self.is_own(class) && !self.has_file_of(class);
        if !is_complete || may_gain || is_unfinished || may_be_derived && (!is_class || is_elsewhere()) {
            return self.slip(&classes, name);
        }
        self.missing(&classes[skip..], name, is_doubtful)
    }

    /// All that the constructor of a class takes, if it refuses anything else.
    pub fn strict_arguments<'a>(&'a self, class: &'a str) -> Option<Vec<&'a str>> {
        let (mut classes, is_complete) = self.ancestry(class);
        classes.retain(|class| !is_implied(class));
        let parts = || classes.iter().flat_map(|class| self.parts(class));
        let has_own_ways = |part: &Package| {
            let takes_over = |(name, entry): (&String, &SubEntry)| match &**name {
                "new" => entry.place.is_some() || entry.summary.is_none(),
                name => matches!(name, "BUILD" | "BUILDARGS" | "FOREIGNBUILDARGS"),
            };
            part.has_unknown_arguments || part.may_gain_methods || part.subs.iter().any(takes_over)
        };
        let is_known = is_complete && !parts().any(has_own_ways) && !classes.iter().any(|class| self.is_open(class));
        (is_known && parts().any(|part| part.is_strict))
            .then(|| parts().flat_map(|part| &part.arguments).map(String::as_str).collect())
    }

    /// Whether objects that overload operators may turn up.
    pub fn may_have_operators(&self) -> bool {
        !self.is_whole() || self.overloads_operators()
    }

    pub fn overloads_operators(&self) -> bool {
        self.modules().flat_map(|module| module.packages.values()).any(|package| package.overloads_operators)
    }

    /// Whether an object of this class, or of any if it is not known, may pass for another kind of reference.
    pub fn may_overload(&self, class: Option<&str>) -> bool {
        match class.map(|class| self.ancestry(class)) {
            Some((classes, is_complete)) => {
                !is_complete
                    || classes
                        .iter()
                        .flat_map(|class| self.parts(class))
                        .any(|part| part.overloads_dereference || part.names_dereference)
            }
            None => {
                self.modules().flat_map(|module| module.packages.values()).any(|package| package.overloads_dereference)
            }
        }
    }
}
