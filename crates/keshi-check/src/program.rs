//! A file together with the modules that it loads: what packages there are, and what a name means.

use crate::module::{Module, Package, SubEntry, UnknownImports, split_name};
use crate::report::nearest;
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
const UNIVERSAL_METHODS: [&str; 7] = ["isa", "can", "DOES", "VERSION", "import", "unimport", "DESTROY"];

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
            module
                .packages
                .keys()
                .for_each(|name| self.contributors.entry(name.clone()).or_default().push(self.others.len()));
            self.others.push(module.clone());
            module.used.iter().for_each(|used| self.add(used));
        }
    }

    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        [&self.own].into_iter().chain(self.others.iter().map(|module| &**module))
    }

    fn parts_with_modules<'a>(&'a self, package: &str) -> impl Iterator<Item = (&'a Module, &'a Package)> {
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

    pub fn entry(&self, full: &str) -> Option<&SubEntry> {
        let (package, name) = split_name(full);
        self.parts(package).find_map(|part| part.subs.get(name))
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

    /// Whether the package may have subs that no source shows.
    fn is_open(&self, package: &str) -> bool {
        let installs = |call: &String| match self.resolve(call.clone()) {
            Lookup::Found(full, _) => {
                self.parts_with_modules(split_name(&full).0).any(|(module, _)| module.installs_subs)
            }
            _ => self.entry(call).is_none(),
        };
        let is_open = |(module, part): (&Module, &Package)| {
            part.is_open
                || module.file.is_embedded
                || part.unknown_imports == UnknownImports::FromUnread
                || part.subs.contains_key("AUTOLOAD")
                || package != "main" && part.setup_calls.iter().any(installs)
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
            || self.own.words.contains(&name.to_lowercase()) && parts().any(|(_, part)| part.may_gain_methods)
            || parts().any(|(_, part)| part.unknown_imports != UnknownImports::None)
                && self.is_mentioned_elsewhere(name)
    }

    pub fn is_mentioned_elsewhere(&self, name: &str) -> bool {
        self.others.iter().any(|module| module.file.has_word(name))
    }

    fn missing(&self, packages: &[&str], name: &str, is_doubtful: bool) -> Lookup<'_> {
        if packages.iter().any(|package| self.is_open(package)) || self.may_appear(packages, name) {
            return Lookup::Unknown;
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
        // A library in package main leans on the script that loads it, and a script on what it loads.
        let is_shared = package == "main" && self.own.file.is_module();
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

    /// `skip` is 1 for `SUPER::`. An object that `may_be_derived` can have more methods than its class.
    pub fn method<'a>(&'a self, class: &'a str, name: &str, skip: usize, may_be_derived: bool) -> Lookup<'a> {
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
                || position > 0 && (!is_complete || has_several && owners.next().is_some());
            return if is_hidden { Lookup::Unknown } else { self.resolve(format!("{owner}::{name}")) };
        }
        let is_class = classes.len() > 1 || self.parts(class).any(|part| part.is_class);
        let is_elsewhere = || {
            self.modules().flat_map(|module| module.packages.values()).any(|package| package.subs.contains_key(name))
        };
        let is_universal = UNIVERSAL_METHODS.contains(&name)
            || self.entry(&format!("UNIVERSAL::{name}")).is_some()
            || self.entry("UNIVERSAL::AUTOLOAD").is_some();
        let may_gain = classes.iter().flat_map(|class| self.parts(class)).any(|part| part.may_gain_methods);
        let is_role = self.parts(class).any(|part| part.is_role);
        if !is_complete || is_universal || may_gain || is_role || may_be_derived && (!is_class || is_elsewhere()) {
            return Lookup::Unknown;
        }
        self.missing(&classes, name, may_be_derived)
    }

    /// Whether any class overloads arithmetic.
    pub fn has_operators(&self) -> bool {
        self.modules().flat_map(|module| module.packages.values()).any(|package| package.overloads_operators)
    }

    /// Whether an object of this class, or of any if it is not known, may pass for another kind of reference.
    pub fn may_overload(&self, class: Option<&str>) -> bool {
        match class.map(|class| self.ancestry(class)) {
            Some((classes, is_complete)) => {
                !is_complete
                    || classes.iter().flat_map(|class| self.parts(class)).any(|part| part.overloads_dereference)
            }
            None => {
                self.modules().flat_map(|module| module.packages.values()).any(|package| package.overloads_dereference)
            }
        }
    }
}
