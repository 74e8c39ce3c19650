//! Stashes and the globs in them.
//!
//! A stash is an ordinary hash that the program may change. Besides globs it may hold the short forms that stand for a
//! constant or a sub; looking such a name up turns the entry into a glob.

use crate::{Body, Category, Result, Vm};
use keshi_runtime::HashMap;
use keshi_runtime::glob::imported;
use keshi_runtime::{Array, Code, Glob, Hash, Package, Ptr, Str, Value, World, flag};
use std::rc::Rc;

pub(crate) struct Symbols {
    main: Rc<Package>,
    /// The name that `main` has outside, while a compartment is the root.
    pub(crate) root_name: Option<Box<str>>,
    /// Emptied whenever a stash might have moved.
    packages: HashMap<Box<str>, Rc<Package>>,
    /// Every package but `main`, and how many there were after the last sweep.
    all: (Vec<Rc<Package>>, usize),
    /// Each sees every new glob of `main` whose name is special, to give it its magic.
    special: Vec<fn(&mut Vm, &Glob, &str)>,
}

impl Symbols {
    pub(crate) fn new(world: &Rc<World>) -> Symbols {
        let main = Package::new("main".into(), Hash::new(), world.clone());
        let symbols = Symbols {
            main,
            root_name: None,
            packages: HashMap::default(),
            all: Default::default(),
            special: Vec::new(),
        };
        symbols.add_to_main("main::").replace_hash(Some(symbols.main.stash.clone()));
        symbols
    }

    /// A package and its stash hold each other. Those that nothing else holds are freed here, as new ones are made.
    fn keep(&mut self, package: Rc<Package>) -> Rc<Package> {
        let (all, survivors) = &mut self.all;
        if all.len() > *survivors * 2 {
            let is_abandoned = |package: &mut Rc<Package>| Rc::strong_count(package) == 2 && package.stash.count() == 1;
            all.extract_if(.., is_abandoned).for_each(|package| package.stash.set_stash_package(None));
            *survivors = all.len();
        }
        all.push(package.clone());
        package
    }

    fn add_to_main(&self, name: &str) -> Ptr<Glob> {
        let glob = Glob::new(self.main.name.clone(), name.into());
        self.main.stash.insert(&glob.name, Value::Glob(glob.clone()));
        glob
    }
}

/// Globs that the VM itself uses.
pub struct Globs {
    /// `*_`
    pub topic: Ptr<Glob>,
    /// `*@`
    pub error: Ptr<Glob>,
    /// `*SIG`
    pub signals: Ptr<Glob>,
    /// `*^W`
    pub warn_flag: Ptr<Glob>,
}

impl Globs {
    pub(crate) fn new(symbols: &Symbols) -> Globs {
        let [topic, error, signals, warn_flag] = ["_", "@", "SIG", "\x17"].map(|name| symbols.add_to_main(name));
        error.scalar().set("".into());
        warn_flag.scalar().set(0.into());
        Globs { topic, error, signals, warn_flag }
    }
}

/// Whether a name without a package belongs to `main` wherever it is used.
fn is_global(name: &str) -> bool {
    !name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        || matches!(name, "_" | "ENV" | "INC" | "ARGV" | "ARGVOUT" | "SIG" | "STDIN" | "STDOUT" | "STDERR")
}

/// Splits off the last part of a name. The stash `A::B::` is the entry `B::` of `A`.
fn split_name(name: &str) -> Option<(&str, &str)> {
    if let Some(package) = name.strip_suffix(":::") {
        return Some((package, ":"));
    }
    let at = name.strip_suffix("::").unwrap_or(name).as_bytes().windows(2).rposition(|pair| pair == b"::")?;
    Some((&name[..at], &name[at + 2..]))
}

/// Reads the old separator `'` as `::`.
fn modern_name(name: &str) -> std::borrow::Cow<'_, str> {
    if name.len() > 1 && name.contains('\'') && !name.ends_with('\'') {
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
        let (package, name) = split_name(name).unwrap_or(("", if name == "::" { "main::" } else { name }));
        let package = self.package(package);
        self.glob_in(&package, name)
    }

    pub fn find_glob(&mut self, name: &str) -> Option<Ptr<Glob>> {
        let (package, name) = split_name(name).unwrap_or(("", name));
        let package = self.find_package(package)?;
        self.find_glob_in(&package, name)
    }

    /// The full name of what a string names in the running statement's package.
    pub fn qualify(&self, name: &str) -> String {
        let name = modern_name(name.strip_prefix('*').filter(|rest| !rest.is_empty()).unwrap_or(name));
        if name.contains("::") || is_global(&name) {
            return name.into_owned();
        }
        format!("{}::{name}", self.place().site.package)
    }

    pub(crate) fn symbolic_glob(&mut self, name: &str) -> Ptr<Glob> {
        self.glob(&self.qualify(name))
    }

    pub fn find_glob_in(&mut self, package: &Package, name: &str) -> Option<Ptr<Glob>> {
        match package.stash.get_named(name) {
            Some(Value::Glob(glob)) => Some(glob),
            Some(short_form) => Some(self.add_glob(package, name, short_form)),
            None if package.name.bytes() == b"CORE" && keshi_syntax::is_keyword(name) => {
                Some(self.add_glob(package, name, Value::Undef))
            }
            None => None,
        }
    }

    pub fn glob_in(&mut self, package: &Package, name: &str) -> Ptr<Glob> {
        self.find_glob_in(package, name).unwrap_or_else(|| self.add_glob(package, name, Value::Undef))
    }

    fn add_glob(&mut self, package: &Package, name: &str, short_form: Value) -> Ptr<Glob> {
        let glob = Glob::new(package.name.clone(), name.into());
        package.stash.insert(&glob.name, Value::Glob(glob.clone()));
        let mut constant = |values, is_list| self.new_code(&glob.full_name(), Body::Constant { values, is_list });
        match short_form {
            Value::Undef => {}
            Value::CodeRef(code) => drop(glob.replace_code(Some(code))),
            Value::ScalarRef(value) => drop(glob.replace_code(Some(constant(vec![value.get()], false)))),
            Value::ArrayRef(values) => drop(glob.replace_code(Some(constant(values.to_vec(), true)))),
            prototype => self.glob_code(&glob).describe(|description| {
                description.is_declared = true;
                description.prototype = prototype.as_str().map(|text| text.to_string().into());
            }),
        }
        if name == "ISA" {
            glob.array().set_flag(flag::WATCHED, true);
        } else if let Some(inner) = name.strip_suffix("::") {
            self.stash_in(&glob, package, inner);
        } else if package.name.bytes() == b"CORE" {
            self.add_core_sub(&glob, name);
        } else if is_global(name) && std::ptr::eq(package, &*self.symbols.main) {
            for install in self.symbols.special.clone() {
                install(self, &glob, name);
            }
        }
        glob
    }

    pub(crate) fn glob_array(&mut self, glob: &Glob) -> Ptr<Array> {
        let array = glob.array();
        if glob.name.bytes() == b"ISA" {
            array.set_flag(flag::WATCHED, true);
        }
        array
    }

    fn stash_in(&mut self, glob: &Glob, outer: &Package, name: &str) -> Rc<Package> {
        let stash = glob.hash();
        stash.stash_package().unwrap_or_else(|| {
            let is_top = std::ptr::eq(outer, &*self.symbols.main);
            let name = if is_top { name.into() } else { format!("{}::{name}", outer.name).into() };
            self.world.invalidate_methods();
            self.symbols.keep(Package::new(name, stash, self.world.clone()))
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
        self.walk_to_package(name, true).unwrap_or_else(|| self.symbols.main.clone())
    }

    pub fn find_package(&mut self, name: &str) -> Option<Rc<Package>> {
        self.walk_to_package(name, false)
    }

    fn walk_to_package(&mut self, name: &str, create: bool) -> Option<Rc<Package>> {
        if let Some(package) = self.symbols.packages.get(name) {
            return Some(package.clone());
        }
        let mut package = self.symbols.main.clone();
        let inside = self.symbols.root_name.as_deref().and_then(|root| name.strip_prefix(root));
        for part in modern_name(inside.filter(|rest| rest.is_empty() || rest.starts_with("::")).unwrap_or(name))
            .split("::")
            .filter(|part| !part.is_empty())
        {
            let key = format!("{part}::");
            let glob = if create || name == "CORE" {
                self.glob_in(&package, &key)
            } else {
                self.find_glob_in(&package, &key)?
            };
            package = self.stash_in(&glob, &package, part);
        }
        self.symbols.packages.insert(name.into(), package.clone());
        Some(package)
    }

    /// Called before the entry `key` of any stash changes.
    pub(crate) fn stash_changed(&mut self, key: &Str) {
        self.world.invalidate_methods();
        if key.bytes().ends_with(b"::") {
            self.symbols.packages.clear();
        }
    }

    /// `*glob = value`.
    pub(crate) fn assign_glob(&mut self, glob: &Glob, value: Value) -> Result<()> {
        let slots = match value {
            Value::ScalarRef(scalar) => match scalar.get() {
                other @ Value::Glob(_) => return self.assign_glob(glob, other),
                _ => (glob.replace_scalar(Some(scalar)), imported::SCALAR).1,
            },
            Value::ArrayRef(array) => {
                glob.replace_array(Some(array));
                if self.glob_array(glob).has(flag::WATCHED) {
                    self.world.invalidate_methods();
                }
                imported::ARRAY
            }
            Value::HashRef(hash) => {
                if glob.name.bytes().ends_with(b"::") {
                    self.stash_changed(&glob.name);
                }
                (glob.replace_hash(Some(hash)), imported::HASH).1
            }
            Value::CodeRef(format) if format.has(flag::FORMAT) => (glob.replace_format(Some(format)), 0).1,
            Value::CodeRef(code) => {
                if let Some(old) = glob.code().filter(|old| *old != code) {
                    self.warn_of_redefinition(&glob.full_name(), &old, &code)?;
                }
                self.world.invalidate_methods();
                (glob.replace_code(Some(code)), imported::CODE).1
            }
            Value::IoRef(io) => (glob.replace_io(Some(io)), 0).1,
            Value::Undef => return self.warn(Category::Misc, "Undefined value assigned to typeglob"),
            other => {
                let other = self.to_glob(&other)?;
                if glob.code().is_some() || other.code().is_some() || is_structural(glob) {
                    self.stash_changed(&glob.name);
                }
                glob.replace_slots(other.shared_slots());
                u8::MAX
            }
        };
        if glob.package.to_string() != *self.place().site.package {
            glob.imported.set(glob.imported.get() | slots);
        }
        Ok(())
    }

    /// Gives the warnings that are due when the sub `name` changes from `old` to `new`.
    pub(crate) fn warn_of_redefinition(&mut self, name: &str, old: &Code, new: &Code) -> Result<()> {
        let constant = |code: &Code| match Body::of(code).as_deref() {
            Some(Body::Constant { values, .. }) => Some(values.iter().map(Value::plain_str).collect::<Vec<_>>()),
            _ => None,
        };
        let (before, after) = (old.description(), new.description());
        let mut mismatch = (before.is_declared && before.prototype != after.prototype).then(|| {
            let old = before.prototype.as_ref().map_or(": none".into(), |prototype| format!(" ({prototype})"));
            let new = after.prototype.as_ref().map_or("none".into(), |prototype| format!("({prototype})"));
            let name = if name.contains("::") { name.into() } else { format!("{}::{name}", before.package) };
            format!("Prototype mismatch: sub {name}{old} vs {new}")
        });
        // A definition has its prototype looked at first, and an assignment to a glob last.
        if let Some(mismatch) = mismatch.take_if(|_| !name.contains("::")) {
            self.warn_by_default(Category::Prototype, mismatch)?;
        }
        let message = format!("Constant subroutine {name} redefined");
        match constant(old) {
            Some(values) if Some(&values) == constant(new).as_ref() => self.warn(Category::Redefine, message)?,
            Some(_) => self.warn_by_default(Category::Redefine, message)?,
            // `autouse` leaves subs that are meant to be replaced.
            None if old.is_defined() && old.description().package.bytes() != b"autouse" => {
                self.warn(Category::Redefine, format!("Subroutine {name} redefined"))?
            }
            None => {}
        }
        if let Some(mismatch) = mismatch {
            self.warn_by_default(Category::Prototype, mismatch)?;
        }
        Ok(())
    }
}

/// Whether changing the glob can change which classes there are, or how they inherit.
pub(crate) fn is_structural(glob: &Glob) -> bool {
    glob.name.bytes() == b"ISA" || glob.name.bytes().ends_with(b"::")
}
