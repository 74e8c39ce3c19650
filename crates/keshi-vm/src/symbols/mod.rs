//! Stashes, the globs and subs in them, and `local`. It owns the table of packages and the undo log.
//!
//! A stash is an ordinary hash that the program may change. Besides globs it may hold the short forms that stand for a
//! constant or a sub; looking such a name up turns the entry into a glob.

mod assignment;
mod local;
mod names;
mod subs;

pub(crate) use local::Undo;
pub use local::{Localized, lock};
pub(crate) use subs::name_after;

use crate::base::parts::{self, Part};
use crate::base::{Body, Globs, Result, Vm};
use keshi_runtime::{Array, Code, Glob, Hash, HashMap, Package, Ptr, Str, Value, World, flag};
use keshi_runtime::{Packer, Unpacker};
use std::borrow::Cow;
use std::rc::Rc;

pub(crate) struct Symbols {
    main: Rc<Package>,
    /// The name that `main` has outside, while a compartment is the root.
    root_name: Option<Box<str>>,
    /// Emptied whenever a stash might have moved.
    packages: HashMap<Box<str>, Rc<Package>>,
    /// A name for each stash, by address, once one has been looked for that is not where its own name leads.
    paths: Option<HashMap<usize, Str>>,

    /// The last two of `packages` that were asked for by their own names, newest first.
    recent: [Option<Rc<Package>>; 2],

    /// Some stash may have been moved or deleted.
    is_rearranged: bool,
    /// The [`World::class_generation`] in which there was last no `CORE::GLOBAL`.
    lacks_overrides: u64,
    /// Each sees every new glob of `main` whose name is special, to give it its magic.
    special: Vec<fn(&mut Vm, &Glob, &str)>,
}

impl Part for parts::Symbols {
    type State = Symbols;
}

impl Symbols {
    pub(crate) fn new(world: &Rc<World>) -> Symbols {
        let main = Package::new("main".into(), Hash::new(), world.clone());
        let symbols = Symbols {
            main,
            root_name: None,
            packages: HashMap::default(),
            paths: None,

            recent: [None, None],

            is_rearranged: false,
            lacks_overrides: u64::MAX,
            special: Vec::new(),
        };
        symbols.add_to_main("main::").replace_hash(Some(symbols.main.stash.clone()));
        symbols
    }

    pub(crate) fn is_rearranged(&self) -> bool {
        self.is_rearranged
    }

    /// Whether a compartment is the root.
    pub(crate) fn is_confined(&self) -> bool {
        self.root_name.is_some()
    }

    fn add_to_main(&self, name: &str) -> Ptr<Glob> {
        let glob = Glob::of(self.main.name.share(), name.into());
        self.main.stash.insert(&glob.name, Value::Glob(glob.clone()));
        glob
    }
}

keshi_runtime::holders! { Symbols { main, packages, recent } }

impl Globs {
    pub(crate) fn new(symbols: &Symbols) -> Globs {
        let [topic, error, signals, warn_flag, search_path] =
            ["_", "@", "SIG", "\x17", "INC"].map(|name| symbols.add_to_main(name));
        error.scalar().set("".into());
        warn_flag.scalar().set(0.into());
        Globs { topic, error, signals, warn_flag, search_path }
    }
}

/// Whether a name without a package belongs to `main` wherever it is used.
fn is_global(name: &str) -> bool {
    !name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        || matches!(name, "_" | "ENV" | "INC" | "ARGV" | "ARGVOUT" | "SIG" | "STDIN" | "STDOUT" | "STDERR")
}

/// Where each `::` of a name starts. They are read from the left, so the last part of `A:::` is `:`.
fn separators(name: &str) -> impl Iterator<Item = usize> {
    let (bytes, mut at) = (name.as_bytes(), 0);
    std::iter::from_fn(move || {
        at += bytes[at..].windows(2).position(|pair| pair == b"::")? + 2;
        Some(at - 2)
    })
}

/// Splits off the last part of a name. The stash `A::B::` is the entry `B::` of `A`.
#[inline]
pub(crate) fn split_name(name: &str) -> (&str, &str) {
    let bytes = name.as_bytes();
    match bytes.iter().rposition(|byte| *byte == b':') {
        None => ("", name),
        Some(at @ 2..) if at + 1 < bytes.len() && bytes[at - 1] == b':' && bytes[at - 2] != b':' => {
            (&name[..at - 1], &name[at + 1..])
        }
        Some(_) => split_unusual_name(name),
    }
}

#[inline(never)]
fn split_unusual_name(name: &str) -> (&str, &str) {
    match separators(name).filter(|at| at + 2 < name.len()).last() {
        Some(at) => (&name[..at], &name[at + 2..]),
        None => ("", if name == "::" { "main::" } else { name }),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Walk {
    /// Changes no name.
    Look,
    /// Gives an undefined stash its name back.
    Find,
    /// Also makes what is missing, and names it by its place.
    Make,
    /// The same, but names it as it is spelled.
    MakeAsSpelled,
}

/// A glob as it prints names the glob.
fn without_star(name: &str) -> &str {
    let is_name = |rest: &&str| rest.len() > 1 && rest.starts_with(|first: char| first.is_alphabetic() || first == '_');
    name.strip_prefix('*').filter(is_name).unwrap_or(name)
}

/// Reads the old separator `'` as `::`.
pub(crate) fn modern_name(name: &str) -> Cow<'_, str> {
    if name.len() > 1 && name.bytes().fold(false, |found, byte| found | (byte == b'\'')) && !name.ends_with('\'') {
        name.replace('\'', "::").into()
    } else {
        name.into()
    }
}

impl Vm {
    /// Has `install` called with each glob of `main`, and its name, as it is made, if the name can only be in `main`.
    pub(crate) fn add_special_variables(&mut self, install: fn(&mut Vm, &Glob, &str)) {
        self.symbols.special.push(install);
    }

    /// Finds or makes a glob. A name without a package is in `main`.
    pub fn glob(&mut self, name: &str) -> Ptr<Glob> {
        let (package, name) = split_name(name);
        let package = self.reach_package(package, Walk::Make).unwrap_or_else(|| self.symbols.main.clone());
        self.glob_in(&package, name)
    }

    pub fn find_glob(&mut self, name: &str) -> Option<Ptr<Glob>> {
        let (package, name) = split_name(name);
        let package = self.find_package(package)?;
        self.find_glob_in(&package, name)
    }

    /// Like [`Vm::find_glob`], but makes no glob of an entry in a short form.
    pub(crate) fn existing_glob(&mut self, name: &str) -> Option<Ptr<Glob>> {
        let (package, name) = split_name(name);
        if let Value::Glob(glob) = self.find_package(package)?.stash.get_named(name)? { Some(glob) } else { None }
    }

    /// The full name of what a string names in the running statement's package.
    pub fn qualify<'a>(&self, name: &'a str) -> Cow<'a, str> {
        let name = modern_name(without_star(name));
        if separators(&name).next().is_some() || is_global(&name) {
            return name;
        }
        [&*self.place().site.package, "::", &*name].concat().into()
    }

    /// Whether a string names a glob that exists, as those of special variables always do.
    pub fn has_glob(&mut self, name: &str) -> bool {
        let is_special = match name.as_bytes() {
            [first, ..] if first.is_ascii_digit() => name.bytes().all(|byte| byte.is_ascii_digit()),
            [first] => first.is_ascii_punctuation() || first.is_ascii_control(),
            [first, ..] => first.is_ascii_control(),
            [] => false,
        };
        is_special || self.find_symbolic_glob(name).is_some()
    }

    /// Finds or makes the glob for a name in the source, and says whether it is new. `None` if the entry is a short
    /// form, for [`Vm::check_short_form`] to see first.
    pub(crate) fn glob_unless_short(&mut self, name: &str) -> Option<(Ptr<Glob>, bool)> {
        let (package, name) = split_name(name);
        let package = self.reach_package(package, Walk::Make)?;
        match package.stash.get_named(name) {
            Some(Value::Glob(glob)) => Some((glob, false)),
            Some(_) => None,
            None => Some((self.add_glob(&package, name, None), true)),
        }
    }

    /// Dies if the entry is a reference of a kind that stands for no sub.
    pub(crate) fn check_short_form(&mut self, name: &str) -> Result<()> {
        match self.short_form(name).and_then(|entry| entry.reference_type()) {
            Some(kind @ ("HASH" | "IO" | "FORMAT")) => {
                Err(self.error(format!("Cannot convert a reference to {kind} to typeglob")))
            }
            _ => Ok(()),
        }
    }

    /// Finds or makes the glob that a string names in the running statement's package.
    pub(crate) fn symbolic_glob(&mut self, name: &str) -> Ptr<Glob> {
        match self.plain_entry(name) {
            Some(Some(Value::Glob(glob))) => glob,
            _ => self.glob(&self.qualify(name)),
        }
    }

    /// The same, making none.
    pub fn find_symbolic_glob(&mut self, name: &str) -> Option<Ptr<Glob>> {
        match self.plain_entry(name) {
            Some(Some(Value::Glob(glob))) => Some(glob),
            Some(None) => None,
            _ => self.find_glob(&self.qualify(name)),
        }
    }

    /// What the stash has for a name in the usual spelling, in a package that has been found before.
    #[inline(always)]
    fn plain_entry(&mut self, name: &str) -> Option<Option<Value>> {
        let start = last_part_start(name);
        let (before, own) =
            name.split_at_checked(start).filter(|(_, own)| !own.is_empty() && !name.starts_with('*'))?;
        let package = match before {
            "" if is_global(own) => "main",
            "" => &self.frames().next()?.place()?.site.package,
            _ => before.strip_suffix("::").filter(|package| !package.ends_with(':'))?,
        };
        let recent = self.symbols.recent.iter().flatten().find(|known| known.given_name.has_bytes(package.as_bytes()));
        // The subs of `CORE` appear as they are looked for.
        Some(recent.or_else(|| self.symbols.packages.get(package))?.stash.get_named(own)).filter(|_| package != "CORE")
    }

    pub fn find_glob_in(&mut self, package: &Package, name: &str) -> Option<Ptr<Glob>> {
        match package.stash.get_named(name) {
            Some(Value::Glob(glob)) => Some(glob),
            entry @ Some(_) => Some(self.add_glob(package, name, entry)),
            None if package.name.bytes() == b"CORE" && keshi_syntax::is_keyword(name) => {
                Some(self.add_glob(package, name, None))
            }
            None => None,
        }
    }

    pub fn glob_in(&mut self, package: &Package, name: &str) -> Ptr<Glob> {
        self.find_glob_in(package, name).unwrap_or_else(|| self.add_glob(package, name, None))
    }

    /// `entry` is what the stash has under this name now.
    fn add_glob(&mut self, package: &Package, name: &str, entry: Option<Value>) -> Ptr<Glob> {
        let glob = Glob::of(package.name.share(), name.into());
        match entry.as_ref().and_then(|_| package.stash.slot(&glob.name)) {
            // Whatever refers to the entry now refers to the glob.
            Some(Value::Cell(entry)) => entry.set(Value::Glob(glob.clone())),
            Some(_) => package.stash.insert(&glob.name, Value::Glob(glob.clone())),
            None => _ = package.stash.add(glob.name.clone(), Value::Glob(glob.clone())),
        }
        if let Some(short_form) = entry.filter(Value::is_defined) {
            glob.replace_code(Some(self.expand(&glob, short_form)));
            self.forget_method(&glob.name);
        }
        if name == "ISA" {
            glob.array().set_flag(flag::WATCHED);
        } else if let Some(inner) = name.strip_suffix("::") {
            self.stash_in(&glob, package, inner, None);
        } else if package.name.bytes() == b"CORE" {
            self.add_core_sub(&glob, name);
        } else if std::ptr::eq(package, &*self.symbols.main) && is_global(name) {
            for install in self.symbols.special.clone() {
                install(self, &glob, name);
            }
        }
        glob
    }

    /// The sub of this full name, and whether it was imported. An entry in a short form stays so.
    pub fn find_sub(&mut self, name: &str) -> Option<(Ptr<Code>, bool)> {
        let (package, name) = split_name(name);
        // The parser asks this of every built-in function, and few programs have the package.
        if package == "CORE::GLOBAL" && self.symbols.lacks_overrides == self.world.class_generation.get() {
            return None;
        }
        let found = self.find_package(package);
        if found.is_none() && package == "CORE::GLOBAL" {
            self.symbols.lacks_overrides = self.world.class_generation.get();
        }
        let package = found?;
        let glob = match package.stash.get_named(name) {
            Some(Value::Glob(glob)) => glob,
            Some(short_form) if short_form.is_defined() => {
                return Some((self.expand(&Glob::of(package.name.share(), name.into()), short_form), false));
            }
            None if package.name.bytes() != b"CORE" => return None,
            _ => self.find_glob_in(&package, name)?,
        };
        Some((glob.code()?, glob.imported.get() & keshi_runtime::glob::imported::CODE != 0))
    }

    /// The entry of this full name, unless that is a glob.
    pub fn short_form(&mut self, name: &str) -> Option<Value> {
        let (package, name) = split_name(name);
        self.find_package(package)?.stash.get_named(name).filter(|entry| !matches!(entry, Value::Glob(_)))
    }

    /// Enters a sub, a constant or a prototype in the short form in which perl keeps it until something needs its
    /// glob. False if the name is taken, or is a keyword, which only an imported glob can override.
    pub fn add_short_form(&mut self, name: &str, short_form: Value) -> bool {
        let (package, name) = split_name(name);
        let package = self.package(package);
        let is_short = package.stash.get_named(name).is_none() && !keshi_syntax::is_keyword(name);
        if is_short {
            let name = name.into();
            package.stash.insert(&name, short_form);
            self.forget_method(&name);
        }
        is_short
    }

    /// The sub that a short form stands for.
    fn expand(&mut self, glob: &Glob, short_form: Value) -> Ptr<Code> {
        let (body, prototype) = match short_form {
            Value::CodeRef(code) => return code,
            Value::ScalarRef(value) => {
                (Some(Body::Constant { values: vec![value.get()], is_list: false }), Some("".into()))
            }
            Value::GlobRef(value) => {
                (Some(Body::Constant { values: vec![Value::Glob(value)], is_list: false }), Some("".into()))
            }
            Value::ArrayRef(values) => {
                (Some(Body::Constant { values: values.to_vec(), is_list: true }), Some("".into()))
            }
            prototype => (None, prototype.as_str().map(|text| text.text().into())),
        };
        let description = keshi_runtime::Description {
            prototype,
            is_declared: true,
            has_shared_value: true,
            ..crate::symbols::name_after(glob)
        };
        Code::new(Rc::new(description), body.map(|body| Rc::new(body) as _), Box::default())
    }

    pub fn glob_array(&mut self, glob: &Glob) -> Ptr<Array> {
        let array = glob.array();
        if glob.name.bytes() == b"ISA" {
            array.set_flag(flag::WATCHED);
        }
        array
    }

    /// The package in a glob of `outer`, whose own name is `part`.
    fn stash_in(&mut self, glob: &Glob, outer: &Package, part: &str, spelling: Option<&str>) -> Rc<Package> {
        let stash = glob.hash();
        stash.stash_package().unwrap_or_else(|| {
            let name = match spelling {
                Some(spelling) => spelling.into(),
                None if std::ptr::eq(outer, &*self.symbols.main) => part.into(),
                None => format!("{}::{part}", outer.given_name).into(),
            };
            self.world.invalidate_methods();
            self.symbols.paths = None;
            Package::new(name, stash, self.world.clone())
        })
    }

    /// Runs `work` with a package as `main`, so that no name reaches outside it.
    pub fn with_root<T>(&mut self, name: &str, work: impl FnOnce(&mut Vm) -> T) -> T {
        let root = self.package(name);
        let mut outer = (root.clone(), Some(name.into()));
        let mut swap = |vm: &mut Vm| {
            std::mem::swap(&mut vm.symbols.main, &mut outer.0);
            std::mem::swap(&mut vm.symbols.root_name, &mut outer.1);
            vm.stash_changed(&"main::".into());
        };
        swap(self);
        self.glob_in(&root, "main::").replace_hash(Some(root.stash.clone()));
        self.glob_in(&root, "@").replace_slots(self.globs.error.slots());
        root.stash.insert(&"_".into(), Value::Glob(self.globs.topic.clone()));
        let result = work(self);
        swap(self);
        result
    }

    /// What code calls the package: a compartment's root is `main` to the code inside.
    pub(crate) fn inner_name(&self, package: &Rc<str>) -> Rc<str> {
        if self.symbols.root_name.as_deref() == Some(package) { "main".into() } else { package.clone() }
    }

    /// Finds or makes a package.
    pub fn package(&mut self, name: &str) -> Rc<Package> {
        self.reach_package(name, Walk::MakeAsSpelled).unwrap_or_else(|| self.symbols.main.clone())
    }

    pub fn find_package(&mut self, name: &str) -> Option<Rc<Package>> {
        self.reach_package(name, if name == "CORE" { Walk::Make } else { Walk::Find })
    }

    #[inline]
    fn reach_package(&mut self, name: &str, walk: Walk) -> Option<Rc<Package>> {
        if name.is_empty() {
            return Some(self.symbols.main.clone());
        }
        match self.symbols.recent.iter().flatten().find(|package| package.given_name.has_bytes(name.as_bytes())) {
            Some(package) => Some(package.clone()),
            None => self.reach_other_package(name, walk),
        }
    }

    #[inline(never)]
    fn reach_other_package(&mut self, name: &str, walk: Walk) -> Option<Rc<Package>> {
        let package = match self.symbols.packages.get(name) {
            Some(package) => package.clone(),
            None => {
                let package = self.walk_to_package(name, walk)?;
                package.is_named.set(true);
                self.symbols.packages.insert(name.into(), package.clone());
                package
            }
        };
        if package.given_name.has_bytes(name.as_bytes()) {
            self.symbols.recent[1] = self.symbols.recent[0].replace(package.clone());
        }
        Some(package)
    }

    fn walk_to_package(&mut self, name: &str, walk: Walk) -> Option<Rc<Package>> {
        let inside = self.symbols.root_name.as_deref().and_then(|root| name.strip_prefix(root));
        let inside = inside.filter(|rest| rest.is_empty() || rest.starts_with("::"));
        let path = [&*modern_name(without_star(inside.unwrap_or(name))), "::"].concat();
        let (mut package, mut start) = (self.symbols.main.clone(), 0);
        let mut ends = separators(&path).map(|at| at + 2).chain([path.len()]);
        while start < path.len() {
            let end = ends.next()?;
            let key = &path[std::mem::replace(&mut start, end)..end];
            if end == 2 && key == "::" {
                continue;
            }
            let spelling = match walk {
                Walk::MakeAsSpelled if end == path.len() && inside.is_none() => Some(name),
                _ if key == ":" => Some(&path[..end - 2]),
                _ => None,
            };
            let glob = match self.find_glob_in(&package, key) {
                Some(glob) => glob,
                None if matches!(walk, Walk::Look | Walk::Find) => return None,
                None => {
                    let glob = Glob::of(package.name.share(), key.into());
                    package.stash.add(glob.name.clone(), Value::Glob(glob.clone()));
                    glob
                }
            };
            if glob.existing_hash().is_none() && matches!(walk, Walk::Look | Walk::Find) {
                return None;
            }
            package = self.stash_in(&glob, &package, key.strip_suffix("::").unwrap_or(key), spelling);
        }
        Some(package)
    }

    /// Called before the entry `key` of any stash changes.
    pub fn stash_changed(&mut self, key: &Str) {
        if !names_stash(key) && key.bytes() != b"ISA" {
            return self.forget_method(key);
        }
        self.forget_methods();
        if names_stash(key) {
            self.symbols.packages.clear();

            self.symbols.recent = [None, None];

            self.symbols.is_rearranged = true;
            self.symbols.paths = None;
        }
    }
}

/// Whether the entry of a stash can hold another. That of the package `A:` is the entry `:` of `A`.
fn names_stash(key: &Str) -> bool {
    key.bytes().ends_with(b":")
}

/// Whether changing the glob can change which classes there are, or how they inherit.
pub(crate) fn is_structural(glob: &Glob) -> bool {
    glob.name.bytes() == b"ISA" || names_stash(&glob.name)
}

/// Where the part of a name after its last `:` or `'` starts.
#[inline(always)]
pub(crate) fn last_part_start(name: &str) -> usize {
    const ONES: u64 = u64::MAX / 255;
    // The top bit of each byte that is `wanted`.
    let marks = |word: u64, wanted: u8| {
        let others = word ^ (ONES * u64::from(wanted));
        !(((others & (ONES * 0x7f)) + ONES * 0x7f) | others) & (ONES * 0x80)
    };
    let mut rest = name.as_bytes();
    while let Some((before, word)) = rest.split_last_chunk::<8>() {
        let word = u64::from_le_bytes(*word);
        match marks(word, b':') | marks(word, b'\'') {
            0 => rest = before,
            found => return rest.len() - found.leading_zeros() as usize / 8,
        }
    }
    rest.iter().rposition(|byte| matches!(byte, b':' | b'\'')).map_or(0, |at| at + 1)
}

impl Symbols {
    /// Packs what a new thread starts with, for [`inherit`].
    pub(crate) fn bequeath(&self, packer: &mut Packer) {
        packer.plain((self.special.clone(), self.is_rearranged));
    }
}

pub(crate) fn inherit(unpacker: &mut Unpacker) -> Option<()> {
    let inherited = unpacker.plain()?;
    let symbols = &mut unpacker.destination::<Vm>().symbols;
    (symbols.special, symbols.is_rearranged) = inherited;
    Some(())
}
