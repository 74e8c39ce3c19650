//! Classes that a class builder makes: their constructors, parents, roles and accessors.

mod attributes;
mod constraints;
pub mod obligations;

use crate::facts::{flattened, one_or_more, span_of, string, strings};
use crate::files::Place;
use crate::module::{Module, SubEntry};
use crate::types::kind;
use keshi_syntax::tree::{NodeId, Sub};

/// Starts the name of the package that stands for a builder. No real package can have such a name.
const PREFIX: &str = "(class builder ";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Builder {
    /// Also Moo, Mouse and Role::Tiny.
    Moose,
    Mojo,
    Accessor,
}

/// Whether a package is one that stands for a builder, or for the parent that it supplies.
pub fn is_implied(package: &str) -> bool {
    package.starts_with(PREFIX)
}

impl Builder {
    /// The builder that a sub with this full name comes from.
    pub fn of(full: &str) -> Option<Builder> {
        [Builder::Moose, Builder::Mojo, Builder::Accessor]
            .into_iter()
            .find(|it| is_implied(full) && full.starts_with(&it.package()))
    }

    fn package(self) -> String {
        format!("{PREFIX}{self:?})")
    }

    fn methods(self) -> &'static str {
        match self {
            Builder::Moose => "new does meta dump BUILDARGS BUILDALL DEMOLISHALL",
            Builder::Mojo => "new attr tap with_roles",
            Builder::Accessor => {
                "new get set mk_accessors mk_ro_accessors mk_wo_accessors follow_best_practice accessor_name_for \
                 mutator_name_for best_practice_accessor_name_for best_practice_mutator_name_for make_accessor \
                 make_ro_accessor make_wo_accessor _mk_accessors _croak _carp"
            }
        }
    }

    /// Gives a package the functions, such as `has`, that declare its parts.
    pub fn import(self, words: &str, module: &mut Module, package: &str) {
        for word in words.split_whitespace() {
            let original = Some(format!("{}::{word}", self.package()));
            module.add_sub(&format!("{package}::{word}"), SubEntry { original, ..SubEntry::default() });
        }
    }

    /// Gives a package the parent that the builder's classes have.
    pub fn adopt(self, module: &mut Module, package: &str) {
        let base = format!("{} of {package}", self.package());
        if !module.packages.contains_key(&base) {
            for method in self.methods().split_whitespace() {
                let summary = (method == "new").then(|| crate::infer::constructor(&module.file, &base));
                module.add_sub(&format!("{base}::{method}"), SubEntry { summary, ..SubEntry::default() });
            }
            let part = module.package(&base);
            (part.is_declared, part.shape.kinds) = (true, kind::HASH);
        }
        module.package(package).implied_parent = Some(base);
    }
}

/// A call that declares a part of a class.
pub struct Declaring<'a> {
    pub module: &'a mut Module,
    pub sub: &'a Sub,
    pub package: &'a str,
    /// It runs when the file is loaded, and not only if some sub is called.
    pub is_setup: bool,
}

impl Declaring<'_> {
    pub fn call(&mut self, builder: Builder, name: &str, arguments: &[NodeId]) {
        match name {
            "has" if builder == Builder::Mojo => self.plain_attribute(arguments),
            "has" => self.attribute(arguments),
            "extends" | "with" => {
                let named = flattened(self.sub, arguments)
                    .into_iter()
                    .map_while(|it| Some((string(self.sub, it)?, self.place(it).span)));
                let named: Vec<_> = named.collect();
                self.module.loaded_by_name.extend(named.into_iter().filter(|_| self.is_setup));
                let ((names, is_complete), package) = (strings(self.sub, arguments), self.module.package(self.package));
                package.parents.splice(0..0, names);
                package.has_unknown_parents |= !is_complete;
            }
            "around" | "before" | "after" | "override" | "augment" | "requires" => {
                for argument in flattened(self.sub, arguments) {
                    for method in one_or_more(self.sub, argument).0 {
                        self.module.add_sub(&format!("{}::{method}", self.package), SubEntry::default());
                        self.module.package(self.package).requirements.extend((name == "requires").then_some(method));
                    }
                }
            }
            _ => {}
        }
    }

    /// A method that is called on the class itself. Returns whether it is one of its builder's.
    pub fn method_call(&mut self, method: &str, arguments: &[NodeId]) -> bool {
        let builder = self.module.package(self.package).implied_parent.as_deref().and_then(Builder::of);
        match (builder, method) {
            (Some(Builder::Mojo), "attr") => self.plain_attribute(arguments),
            (Some(Builder::Accessor), "follow_best_practice") => {
                self.module.package(self.package).has_get_and_set = true
            }
            (Some(Builder::Accessor), "mk_accessors" | "mk_ro_accessors" | "mk_wo_accessors") => {
                self.accessors(method, arguments)
            }
            _ => return false,
        }
        true
    }

    fn accessors(&mut self, maker: &str, arguments: &[NodeId]) {
        let package = self.module.package(self.package);
        let subs = &package.subs;
        let has_own_names = subs.contains_key("accessor_name_for") || subs.contains_key("mutator_name_for");
        let prefixes: &[&str] = match maker {
            _ if !package.has_get_and_set => &[""],
            "mk_ro_accessors" => &["get_"],
            "mk_wo_accessors" => &["set_"],
            _ => &["get_", "set_"],
        };
        for item in flattened(self.sub, arguments) {
            let Some(name) = string(self.sub, item).filter(|_| !has_own_names) else { return self.open() };
            prefixes.iter().for_each(|prefix| self.add_method(&format!("{prefix}{name}"), item, SubEntry::default()));
            self.module.package(self.package).arguments.push(name);
        }
    }

    fn open(&mut self) {
        self.module.package(self.package).is_open = true;
    }

    fn place(&self, node: NodeId) -> Place {
        Place { file: self.module.file.clone(), span: span_of(&self.module.file, self.sub, node) }
    }

    fn add_method(&mut self, name: &str, declared_at: NodeId, entry: SubEntry) {
        let place = Some(self.place(declared_at));
        self.module.add_sub(&format!("{}::{name}", self.package), SubEntry { place, ..entry });
    }
}
