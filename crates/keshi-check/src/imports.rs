//! What `use` does, worked out from the module's source.

use crate::classes::Builder;
use crate::exports::{DEFAULT, Exports};
use crate::facts;
use crate::files::{Place, is_identifier};
use crate::host::Reader;
use crate::module::{Module, Package, SubEntry, UnknownImports, path_of};
use crate::pragmas::{STRICT, among};
use crate::report::{Finding, code, nearest};
use crate::slips::is_one_edit;
use keshi_syntax::host::Use;
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::{Kind, NodeId, Span, Sub};
use std::sync::Arc;

const MOOSE_WORDS: &str =
    "has extends with around before after override augment requires super inner excludes confess blessed";

/// What a `use` passes to `import`.
struct Request<'a> {
    package: &'a str,
    module: &'a str,
    words: &'a [String],
    /// The words are all that it passes.
    is_literal: bool,
    span: Span,
}

impl Reader<'_, '_> {
    pub fn use_module(&mut self, block: &Sub, origin: &Use) {
        let arguments = facts::flattened(block, origin.arguments.as_deref().unwrap_or_default());
        let (module, package) = (&*origin.module, &*block.site.package);
        let (words, is_literal) = facts::strings(block, &arguments);
        if !among("parent base constant", module) {
            let bare =
                |word: &String| word.trim_start_matches(|it: char| it.is_ascii_punctuation() && it != '_').into();
            self.program.own.words.extend(words.iter().map(bare));
        }
        if self.use_pragma(block, module, &arguments, !origin.is_no) {
            return;
        }
        let request = Request { package, module, words: &words, is_literal, span: block.span };
        match module {
            "if" => return self.use_conditionally(block, &arguments),
            "parent" | "base" => return self.inherit_as_asked(&request),
            _ => self.note_load(module, block.span),
        }
        if origin.arguments.is_none() {
            self.load(module);
        } else if !self.use_class_builder(&request) {
            self.import(&request);
        }
    }

    fn use_conditionally(&mut self, block: &Sub, arguments: &[NodeId]) {
        let module = arguments.get(1).and_then(|&module| facts::string(block, module));
        if let Some(module) = module.filter(|module| !among("strict warnings", module)) {
            let known = (self.program.own.loaded_by_name.len(), self.findings.len());
            self.use_module(
                block,
                &Use { module: module.into(), is_no: false, arguments: Some(arguments[2..].into()) },
            );
            self.program.own.loaded_by_name.truncate(known.0);
            self.findings.truncate(known.1);
        }
    }

    fn note_load(&mut self, module: &str, statement: Span) {
        let span = self.program.own.file.find_word(statement, module);
        self.own().loaded_by_name.extend(span.map(|span| (module.into(), span)));
    }

    fn inherit_as_asked(&mut self, request: &Request) {
        self.own().package(request.package).has_unknown_parents |= !request.is_literal;
        if request.words.iter().all(|word| word != "-norequire") {
            request.words.iter().for_each(|parent| self.note_load(parent, request.span));
        }
        self.inherit(request.package, request.words);
    }

    pub fn inherit(&mut self, package: &str, names: &[String]) {
        for parent in names.iter().filter(|name| !name.starts_with('-')) {
            if among("Class::Accessor Class::Accessor::Fast Class::Accessor::Faster", parent) {
                Builder::Accessor.adopt(self.own(), package);
                let part = self.own().package(package);
                part.parents.extend(part.implied_parent.clone());
                continue;
            }
            if !self.program.is_declared(parent) {
                self.load(parent);
            }
            self.own().package(package).parents.push(parent.clone());
            self.inherit_accessor_style(package, parent);
        }
    }

    /// A subclass of a class that Class::Accessor has made calls the same methods to make its own accessors.
    fn inherit_accessor_style(&mut self, package: &str, parent: &str) {
        let parts: Vec<_> =
            self.program.ancestry(parent).0.into_iter().flat_map(|class| self.program.parts(class)).collect();
        let mut bases = parts.iter().flat_map(|part| part.parents.iter().chain(&part.implied_parent));
        let has_own_names =
            parts.iter().any(|part| part.subs.get("accessor_name_for").is_some_and(|it| it.place.is_some()));
        if bases.any(|base| Builder::of(base) == Some(Builder::Accessor)) && !has_own_names {
            let has_get_and_set = parts.iter().any(|part| part.has_get_and_set);
            self.own().package(package).has_get_and_set |= has_get_and_set;
            Builder::Accessor.adopt(self.own(), package);
        }
    }

    /// Returns false if the module is not one, or a companion of one.
    fn use_class_builder(&mut self, request: &Request) -> bool {
        let &Request { package, module, words, .. } = request;
        match module {
            "Moo" | "Moose" | "Mouse" => self.start_class(package, Builder::Moose, MOOSE_WORDS, false),
            "Moo::Role" | "Moose::Role" | "Mouse::Role" | "Role::Tiny" => {
                self.start_class(package, Builder::Moose, MOOSE_WORDS, true)
            }
            "Role::Tiny::With" => Builder::Moose.import("with", self.own(), package),
            "Mojo::Base" if !words.is_empty() => self.mojo_base(request),
            "Class::Accessor" | "Class::Accessor::Fast" | "Class::Accessor::Faster" if !words.is_empty() => {
                Builder::Moose.import("has extends", self.own(), package);
                Builder::Accessor.adopt(self.own(), package);
            }
            "MooX::StrictConstructor" | "MooseX::StrictConstructor" | "MouseX::StrictConstructor" => {
                self.own().package(package).is_strict = true
            }
            "namespace::clean" | "namespace::autoclean" => {}
            "Feature::Compat::Try" => self.add_keywords("try"),
            "Feature::Compat::Class" => self.add_keywords("class"),
            _ => return false,
        }
        if words.iter().any(|word| among("-traits -metaclass -meta_name", word)) {
            self.own().package(package).is_open = true;
        }
        true
    }

    fn start_class(&mut self, package: &str, builder: Builder, words: &str, is_role: bool) {
        self.set_hints(STRICT, true);
        self.set_warnings(&[], true);
        builder.import(words, self.own(), package);
        if is_role {
            // The class that takes a role supplies methods of its own.
            self.own().package(package).is_role = true;
        } else {
            builder.adopt(self.own(), package);
        }
    }

    fn mojo_base(&mut self, request: &Request) {
        let (package, has) = (request.package, |flag: &str| request.words.iter().any(|word| word == flag));
        self.set_features(&[":5.16", if has("-signatures") { "signatures" } else { "" }], true);
        self.set_hints(hint::UTF8 | STRICT, true);
        self.set_warnings(&[], true);
        self.own().changes_language |= has("-async_await");
        if has("-role") {
            self.start_class(package, Builder::Mojo, "has with requires around before after", true);
        } else if has("-base") || !request.words[0].starts_with('-') {
            self.start_class(package, Builder::Mojo, "has", false);
            let parent =
                Vec::from_iter(request.words.first().filter(|it| !it.starts_with('-') && *it != "Mojo::Base").cloned());
            self.inherit_as_asked(&Request { words: &parent, is_literal: true, ..*request });
        }
    }

    pub fn import_sub(&mut self, package: &str, name: &str, prototype: Option<String>, original: String) {
        let entry = SubEntry { prototype, original: Some(original), ..SubEntry::default() };
        self.own().add_sub(&format!("{package}::{name}"), entry);
    }

    fn load(&mut self, module: &str) -> Option<Arc<Module>> {
        let (path, own) = (path_of(module), &mut self.program.own);
        let Some(loaded) = self.loader.load(&path, &own.directories) else {
            own.lacks_modules = true;
            if self.loader.library.find(&path, &own.directories).is_none() {
                own.absent.push(path);
            }
            return None;
        };
        self.program.add(&loaded);
        self.own().used.push(loaded.clone());
        Some(loaded)
    }

    /// Loads what a `BEGIN` block requires, which the paths from `known` on are, and allows for what it may import.
    pub fn after_begin(&mut self, block: &Sub, known: usize) {
        for path in Vec::from(&self.program.own.required[known..]) {
            path.strip_suffix(".pm").and_then(|path| self.load(&path.replace('/', "::")));
        }
        // What it assigns to a glob may have any prototype.
        let globs = (0..block.nodes.len() as u32)
            .filter_map(|node| facts::global(block, NodeId(node), keshi_syntax::tree::Sigil::Glob));
        let lacks_prototype = |name: &&str| self.program.entry(name).is_some_and(|entry| entry.prototype.is_none());
        self.guessed.extend(globs.filter(lacks_prototype).map(|name| crate::module::split_name(name).1.into()));
        let loads_anything = self.program.own.loads_anything;
        let package = self.own().package(&block.site.package);
        if loads_anything {
            package.unknown_imports = UnknownImports::FromUnread;
        } else if package.is_open
            || block.nodes.iter().any(|node| matches!(node.kind, Kind::Call { .. } | Kind::MethodCall { .. }))
        {
            package.unknown_imports = package.unknown_imports.max(if package.is_open {
                UnknownImports::FromUnread
            } else {
                UnknownImports::FromRead
            });
        }
    }

    fn import(&mut self, request: &Request) {
        let (name, module) = (request.module, self.load(request.module));
        let mut exports = Exports::default();
        self.program.parts(name).for_each(|part| exports.merge(&part.exports));
        let is_own_table = module.as_ref().is_some_and(|it| it.file.is_embedded) && exports.names().next().is_some();

        let (classes, is_complete) = self.program.ancestry(name);
        let importer =
            classes.iter().find_map(|class| Some((*class, self.program.entry(&format!("{class}::import"))?)));
        let is_exporter = is_own_table
            || match importer {
                Some((class, entry)) => class == "Exporter" || entry.original.as_deref() == Some("Exporter::import"),
                None => classes.contains(&"Exporter"),
            };
        // What it has used itself may have given it an `import`.
        let may_be_given =
            |classes: &[&str]| classes.iter().flat_map(|it| self.program.parts(it)).any(|part| part.may_gain_import);
        let is_exporter = is_exporter && (exports.names().next().is_some() || !may_be_given(&[name]));
        let may_make = |(module, part): (&Module, &Package)| {
            (module.installs_subs || !part.setup_calls.is_empty())
                && (speaks_of(module, "xport") || speaks_of(module, "import"))
        };
        let may_have_one = !is_complete
            || may_be_given(&classes)
            || classes.iter().flat_map(|class| self.program.parts_with_modules(class)).any(may_make);
        if importer.is_none() && !is_exporter && !may_have_one {
            return;
        }

        let (mut is_known, mut wanted) = (is_exporter && request.is_literal, Vec::new());
        let is_tag = |word: &str| word.starts_with(':') || is_own_table && exports.tags.contains_key(word);
        let is_listed =
            |word: &String| is_tag(word) || exports.names().any(|name| name == word.trim_start_matches('&'));
        // An `import` of its own may take options.
        let takes_default = request.words.first().is_none_or(|first| first.starts_with('!'))
            || !is_exporter && !request.words.iter().any(is_listed);
        for word in request.words.iter().map(String::as_str).chain(takes_default.then_some(":DEFAULT")) {
            if is_tag(word) {
                let tag = word.trim_start_matches(':');
                is_known &= !exports.has_unknown_tags && (tag == DEFAULT || exports.tags.contains_key(tag));
                wanted.extend(exports.tags.get(tag).into_iter().flatten().map(String::as_str));
            } else if word.starts_with(['!', '/', '-']) {
                is_known = false;
            } else {
                wanted.push(word);
            }
        }
        // `@EXPORT` may name tags.
        is_known &= !wanted.iter().any(|name| name.starts_with(':'));
        wanted.iter().for_each(|export| self.import_name(request, export));
        if let Some(module) = module.as_ref().filter(|_| name != "Exporter") {
            request.words.iter().for_each(|word| self.check_export(request, word, module, &exports, is_exporter));
        }
        if !is_known {
            self.import_unknown(request, module.as_deref(), is_exporter);
        }
    }

    fn check_export(&mut self, request: &Request, word: &str, module: &Module, exports: &Exports, is_exporter: bool) {
        let (name, bare) = (word.trim_start_matches('&'), word.trim_start_matches(['&', '$', '@', '%', '*', ':']));
        let tags: Vec<String> = exports.tags.keys().map(|tag| format!(":{tag}")).collect();
        let listed = || exports.names().chain(tags.iter().map(String::as_str));
        if !is_identifier(bare) || listed().any(|it| it == name) || bare == DEFAULT || exports.tags.contains_key(name) {
            return;
        }
        let (stem, parts) = (request.module.replace("::", "/"), || self.program.parts(request.module));
        let has_whole_tables =
            is_exporter && !exports.has_unknown_names && !exports.has_unknown_tags && !parts().any(|it| it.is_native);
        // Other code can add to the tables, but it would have the name from somewhere.
        let is_alone = !self.program.is_open(request.module)
            && !parts().any(|part| part.unknown_imports != UnknownImports::None)
            && !module.loads_anything
            && !module.required.iter().any(|path| path.starts_with(&stem))
            && !name.starts_with(':');
        let is_unheard_of = || !self.program.is_mentioned_elsewhere(bare);
        let is_complete = is_exporter && module.file.is_embedded
            || has_whole_tables && (is_alone || !parts().any(|part| part.may_gain_import) && is_unheard_of());
        let meant = nearest(name, listed());
        let letters = |name: &str| name.replace(char::is_numeric, "");
        let is_slip =
            meant.is_some_and(|meant| is_one_edit(name, meant) && letters(name) != letters(meant)) && is_unheard_of();
        if is_complete || is_slip {
            let file = self.program.own.file.clone();
            let place = Place { span: file.find_word(request.span, word).unwrap_or(request.span), file };
            let message = format!("{} does not export {word}", request.module);
            self.findings.push(Finding::new(code::NOT_EXPORTED, place, message).suggesting(name, meant));
        }
    }

    fn import_name(&mut self, request: &Request, export: &str) {
        let (package, name) = (request.package, export.trim_start_matches(['$', '@', '%', '&', '*']));
        if export.starts_with(['$', '@', '%', '*']) {
            self.own().package(package).variables.extend(['$', '@', '%'].map(|sigil| format!("{sigil}{name}")));
        }
        if export.starts_with(['$', '@', '%']) || !is_identifier(name) {
            return;
        }
        let original = format!("{}::{name}", request.module);
        let known = self.program.entry(&original).filter(|_| !self.program.has_unknown_prototype(&original));
        let prototype = known.map(|entry| entry.prototype.clone()).unwrap_or_else(|| {
            self.guessed.insert(name.into());
            self.guesses.get(&format!("{package}::{name}")).cloned().flatten()
        });
        self.import_sub(package, name, prototype, original);
    }

    /// An `import` that would have to run.
    fn import_unknown(&mut self, request: &Request, module: Option<&Module>, is_exporter: bool) {
        let &Request { package, module: name, words, .. } = request;
        let level = if module.is_some() { UnknownImports::FromRead } else { UnknownImports::FromUnread };
        let part = self.own().package(package);
        part.unknown_imports = part.unknown_imports.max(level);
        self.suppliers.push((package.into(), name.into()));
        if is_exporter {
            return;
        }
        let mentions = |word: &str| module.is_some_and(|module| module.file.has_word(word));
        // Names that the module itself has are a choice among its exports, and not something to make methods from.
        let only_chooses =
            request.is_literal && !words.is_empty() && words.iter().all(|it| is_identifier(it) && mentions(it));
        let is_exporter_maker = !only_chooses
            && (speaks_of(module.unwrap_or(&self.program.own), "xport")
                || module.is_some_and(|it| it.words.contains("import")));
        let part = self.own().package(package);
        part.may_gain_import |= is_exporter_maker;
        part.has_unknown_parents |= mentions("ISA") && module.is_some_and(|it| it.installs_subs) && !only_chooses;
        part.may_gain_methods |= !only_chooses;
        let classes = self.program.ancestry(name).0;
        let is_filter = mentions("FILTER") && mentions("Filter")
            || classes
                .iter()
                .flat_map(|class| self.program.parts_with_modules(class))
                .any(|it| it.0.file.has_word("filter_add"));
        self.own().changes_language |=
            is_filter || name.to_lowercase().contains("autobox") || name.starts_with("Syntax::");
        self.changes_patterns |=
            module.is_none() && words.is_empty() || module.is_some_and(|it| changes_patterns(&it.file));
        if module.is_none() || mentions("feature") {
            self.guess_features();
        }
    }
}

fn speaks_of(module: &Module, letters: &str) -> bool {
    memchr::memmem::find(&module.file.text, letters.as_bytes()).is_some()
}

/// Whether a file may bring another regex engine, or rewrite the patterns after it.
pub fn changes_patterns(file: &crate::files::File) -> bool {
    file.has_word("regcomp") || file.has_word("overload::constant") || file.name.contains("re/engine/")
}
