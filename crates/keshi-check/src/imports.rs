//! What `use` does, worked out from the module's source or from knowledge of the common ones.

use crate::facts;
use crate::host::Reader;
use crate::module::{Module, SubEntry, UnknownImports};
use keshi_syntax::features::{self, Features};
use keshi_syntax::host::Use;
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::{Kind, NodeId, Nodes, Sub};
use keshi_syntax::warnings::{self, Warnings};
use std::rc::Rc;
use std::sync::Arc;

/// Stands for Moo, Moose or Mojo::Base as the source of `has` and its kin. No package can have this name.
pub const CLASS_BUILDER: &str = "(class builder)";

const MOOSE_WORDS: &str = "has extends with around before after override augment requires super inner confess blessed";
const MOOSE_METHODS: &str = "new does meta dump BUILDARGS BUILDALL DEMOLISHALL";

/// Pragmas that neither import anything nor change how code is parsed.
const QUIET_MODULES: &str = "integer bytes re locale open mro sort less filetest sigtrap diagnostics charnames \
    overloading autodie Fatal warnings::register namespace::clean namespace::autoclean \
    deprecate vmsish encoding::warnings";

/// What modules export, for a machine that lacks them or has only their native half. Prototypes follow a colon.
const EXPORTS: [(&str, &str); 3] = [
    ("Try::Tiny", "try:&;@ catch:&;@ finally:&;@"),
    (
        "Test::More",
        "ok:$;$ is:$$;$ isnt:$$;$ like:$$;$ unlike:$$;$ cmp_ok:$$$;$ can_ok:$@ isa_ok:$$;$ new_ok pass:;$ \
        fail:;$ use_ok:$;@ require_ok:$ is_deeply diag note explain skip todo_skip plan done_testing subtest \
        eq_array eq_hash eq_set BAIL_OUT $TODO",
    ),
    ("Carp", "carp croak confess"),
];

const BLOCK_FUNCTIONS: &str = "first any all none notall reduce reductions pairmap pairgrep pairfirst";

const MORE_BLOCK_FUNCTIONS: &str = "firstval first_value lastval last_value firstidx first_index lastidx last_index \
    indexes apply part before after true false one";

/// Modules with an `import` of their own that does no more than Exporter's.
const PLAIN_EXPORTERS: &str = "List::Util POSIX Time::HiRes";

/// The prototype of a common function that has no source to read.
pub fn native_prototype(module: &str, name: &str) -> Option<&'static str> {
    match module {
        "List::Util" if among(BLOCK_FUNCTIONS, name) => Some("&@"),
        "List::MoreUtils" | "List::SomeUtils" | "List::AllUtils"
            if among(BLOCK_FUNCTIONS, name) || among(MORE_BLOCK_FUNCTIONS, name) =>
        {
            Some("&@")
        }
        "Scalar::Util" if among("blessed reftype refaddr weaken looks_like_number openhandle", name) => Some("$"),
        "warnings" if among("warn warnif", name) => Some("@"),
        _ => None,
    }
}

fn among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

impl Reader<'_, '_> {
    pub fn use_module(&mut self, block: &Sub, origin: &Use) {
        let arguments = facts::flattened(block, origin.arguments.as_deref().unwrap_or_default());
        let (names, is_literal) = facts::strings(block, &arguments);
        let (package, is_on) = (&*block.site.package, !origin.is_no);
        match &*origin.module {
            "strict" => {
                let kinds = [("refs", hint::STRICT_REFS), ("subs", hint::STRICT_SUBS), ("vars", hint::STRICT_VARS)];
                let named = kinds.iter().filter(|kind| names.is_empty() || names.iter().any(|name| name == kind.0));
                self.set_hints(named.map(|kind| kind.1).sum(), is_on);
            }
            "utf8" => self.set_hints(hint::UTF8, is_on),
            "warnings" if names.is_empty() || names.iter().any(|name| among("all numeric", name)) => {
                self.set_warnings(is_on)
            }
            "feature" | "experimental" | "stable" => self.set_features(&names, is_on),
            "Feature::Compat::Try" => self.set_features(&["try"], is_on),
            "warnings" => {}
            "bigint" | "bignum" | "bigrat" | "bigfloat" => self.own().lacks_modules = true,
            module if among(QUIET_MODULES, module) || !is_on => {}
            "vars" => {
                self.own().package(package).variables.extend(names);
                if !is_literal {
                    self.own().package(package).unknown_imports = UnknownImports::FromUnread;
                }
            }
            "subs" | "builtin" => {
                names.iter().for_each(|name| self.import_sub(package, name, None, Some(format!("(declared)::{name}"))))
            }
            "constant" => self.constants(block, &arguments),
            "lib" => self.add_directories(block, &arguments),
            "overload" => {
                let overloads = names.iter().any(|name| name.ends_with("{}"))
                    || arguments.iter().step_by(2).any(|&key| facts::string(block, key).is_none());
                self.own().package(package).overloads_dereference |= overloads;
                self.own().package(package).overloads_operators |= overloads
                    || names
                        .iter()
                        .any(|name| among("+ - * / % ** . x neg abs ++ -- << >> < > <= >= == != <=> nomethod", name));
            }
            "parent" | "base" => {
                self.own().package(package).has_unknown_parents |= !is_literal;
                self.inherit(package, &names);
            }
            "fields" => self.own().package(package).is_class = true,
            "if" => match arguments.get(1).and_then(|&module| facts::string(block, module)) {
                Some(module) if !among("strict warnings", &module) => {
                    self.use_module(
                        block,
                        &Use { module: module.into(), is_no: false, arguments: Some(arguments[2..].into()) },
                    );
                }
                _ => {}
            },
            "Moo" | "Moose" | "Mouse" | "Moo::Role" | "Moose::Role" | "Mouse::Role" | "Role::Tiny" => {
                self.build_class(package, MOOSE_WORDS, MOOSE_METHODS, origin.module.contains("Role"));
            }
            "Mojo::Base" if origin.arguments.is_some() && !names.is_empty() => self.mojo_base(package, &names),
            module => self.import(package, module, origin.arguments.as_ref().map(|_| (&names[..], is_literal))),
        }
        let words =
            facts::strings(block, &arguments).0.into_iter().filter(|_| !among("parent base constant", &origin.module));
        self.program
            .own
            .words
            .extend(words.map(|word| {
                word.trim_start_matches(|first: char| first.is_ascii_punctuation() && first != '_').into()
            }));
    }

    fn set_hints(&mut self, bits: u32, is_on: bool) {
        let pragmas = Rc::make_mut(&mut self.pragmas);
        pragmas.hints = if is_on { pragmas.hints | bits } else { pragmas.hints & !bits };
    }

    fn set_warnings(&mut self, is_on: bool) {
        Rc::make_mut(&mut self.pragmas).warnings =
            Warnings(Some(vec![0x55 * u8::from(is_on); warnings::NAMES.len().div_ceil(4)].into()));
    }

    fn set_features(&mut self, names: &[impl AsRef<str>], is_on: bool) {
        let selects =
            |name: &str, (feature, _, bundles): &(&str, &str, std::ops::Range<u32>)| match name.strip_prefix(":5.") {
                Some(version) => {
                    let minor = version.split('.').next().and_then(|minor| minor.parse().ok()).unwrap_or(0);
                    bundles.contains(&(features::BUNDLES.iter().rposition(|&first| minor >= first).unwrap_or(0) as u32))
                }
                None => {
                    name == ":all"
                        || name == *feature
                        || name == ":default" && bundles.contains(&0)
                        || (name, *feature) == ("postderef", "postderef_qq")
                }
            };
        let (before, mut all) = (self.pragmas.features, features::ALL.iter().enumerate());
        Rc::make_mut(&mut self.pragmas).features = Features::from_hints(features::BUNDLE_MASK, |_| {
            all.next().is_some_and(|(index, feature)| {
                if names.iter().any(|name| selects(name.as_ref(), feature)) { is_on } else { before.has_index(index) }
            })
        });
    }

    fn import_sub(&mut self, package: &str, name: &str, prototype: Option<&str>, original: Option<String>) {
        self.own().add_sub(
            &format!("{package}::{name}"),
            SubEntry { prototype: prototype.map(String::from), original, ..SubEntry::default() },
        );
    }

    fn constants(&mut self, block: &Sub, arguments: &[NodeId]) {
        let pairs = match arguments.first().map(|&first| block.kind(first)) {
            Some(Kind::AnonymousHash(items)) => facts::flattened(block, items),
            _ => arguments.iter().copied().take(if arguments.len() == 2 { 2 } else { 1 }).collect(),
        };
        for pair in pairs.chunks(2) {
            let package = &*block.site.package;
            let Some(name) = facts::string(block, pair[0]) else {
                self.own().package(package).unknown_imports = UnknownImports::FromUnread;
                continue;
            };
            let summary = pair.get(1).and_then(|&value| crate::infer::constant(&self.program.own.file, block, value));
            let full = if name.contains("::") { name } else { format!("{package}::{name}") };
            self.own().add_sub(&full, SubEntry { prototype: Some(String::new()), summary, ..SubEntry::default() });
        }
    }

    /// A computed path is taken to start at the file's own directory, as with FindBin.
    fn add_directories(&mut self, block: &Sub, arguments: &[NodeId]) {
        let here = self.program.own.file.path.parent().map(std::path::PathBuf::from).unwrap_or_default();
        for &argument in arguments {
            let directories = match block.kind(argument) {
                Kind::String(path) => vec![path.to_unicode().into(), here.join(path.to_unicode())],
                Kind::Interpolation(parts) => Vec::from_iter(
                    facts::strings(block, parts).0.pop().map(|path| here.join(path.trim_start_matches('/'))),
                ),
                _ => Vec::new(),
            };
            self.own().directories.splice(0..0, directories);
        }
    }

    fn load(&mut self, module: &str) -> Option<Arc<Module>> {
        let loaded = self.loader.load(&(module.replace("::", "/") + ".pm"), &self.program.own.directories);
        self.own().lacks_modules |= loaded.is_none();
        let loaded = loaded?;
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
        let package = self.own().package(&block.site.package);
        if package.is_open
            || block.nodes.iter().any(|node| matches!(node.kind, Kind::Call { .. } | Kind::MethodCall { .. }))
        {
            package.unknown_imports = package.unknown_imports.max(if package.is_open {
                UnknownImports::FromUnread
            } else {
                UnknownImports::FromRead
            });
        }
    }

    pub fn inherit(&mut self, package: &str, names: &[String]) {
        for parent in names.iter().filter(|name| !name.starts_with('-')) {
            if !self.program.is_declared(parent) {
                self.load(parent);
            }
            self.own().package(package).parents.push(parent.clone());
        }
    }

    fn build_class(&mut self, package: &str, words: &str, methods: &str, is_role: bool) {
        self.set_hints(hint::STRICT_REFS | hint::STRICT_SUBS | hint::STRICT_VARS, true);
        self.set_warnings(true);
        words
            .split(' ')
            .for_each(|word| self.import_sub(package, word, None, Some(format!("{CLASS_BUILDER}::{word}"))));
        if is_role {
            // The class that takes a role supplies methods of its own.
            return self.own().package(package).is_role = true;
        }
        let base = format!("{CLASS_BUILDER} of {package}");
        if !self.program.own.packages.contains_key(&base) {
            let constructor = crate::infer::constructor(&self.program.own.file, &base);
            methods
                .split_whitespace()
                .for_each(|method| self.own().add_sub(&format!("{base}::{method}"), SubEntry::default()));
            let part = self.own().package(&base);
            part.subs.entry("new".into()).or_default().summary = Some(constructor);
            (part.is_declared, part.shape.kinds) = (true, crate::types::kind::HASH);
        }
        self.own().package(package).implied_parent = Some(base);
    }

    fn mojo_base(&mut self, package: &str, names: &[String]) {
        let has = |flag: &str| names.iter().any(|name| name == flag);
        self.set_features(&[":5.16", if has("-signatures") { "signatures" } else { "" }], true);
        self.set_hints(hint::UTF8 | hint::STRICT_REFS | hint::STRICT_SUBS | hint::STRICT_VARS, true);
        if has("-async_await") {
            self.own().changes_language = true;
        }
        if has("-base") || has("-role") || !names[0].starts_with('-') {
            self.build_class(
                package,
                if has("-role") { MOOSE_WORDS } else { "has" },
                "new attr tap with_roles",
                has("-role"),
            );
            self.inherit(package, &names[..1]);
        }
    }

    /// `request` is the names that are asked for, and whether they are all literal.
    fn import(&mut self, package: &str, name: &str, request: Option<(&[String], bool)>) {
        let module = self.load(name);
        let Some((names, is_literal)) = request else { return };
        if let Some((_, exports)) =
            EXPORTS.iter().find(|known| known.0 == name && (module.is_none() || name == "Test::More"))
        {
            for export in exports.split_whitespace().chain(names.iter().map(String::as_str).filter(|_| name == "Carp"))
            {
                let (export, prototype) =
                    export.split_once(':').map_or((export, None), |(export, prototype)| (export, Some(prototype)));
                self.import_name(package, name, export, prototype);
            }
            return;
        }
        let (classes, is_complete) = self.program.ancestry(name);
        let importer =
            classes.iter().find_map(|class| Some((*class, self.program.entry(&format!("{class}::import"))?)));
        let is_exporter = match importer {
            Some((class, entry)) => class == "Exporter" || entry.original.as_deref() == Some("Exporter::import"),
            None => classes.contains(&"Exporter"),
        };
        if importer.is_none() && is_complete && !is_exporter && module.as_ref().is_none_or(|it| !it.installs_subs) {
            return;
        }
        let parts: Vec<_> = self.program.parts(name).collect();
        let (mut is_known, mut exports) = (
            (is_exporter || among(PLAIN_EXPORTERS, name) && (!names.is_empty() || name != "POSIX")) && is_literal,
            Vec::new(),
        );
        for wanted in names.iter().map(String::as_str).chain(names.is_empty().then_some(":DEFAULT")) {
            match wanted.strip_prefix(':') {
                Some(tag) => {
                    let listed: Vec<_> = parts.iter().filter_map(|part| part.exports.get(tag)).collect();
                    is_known &=
                        !parts.iter().any(|part| part.has_unknown_exports) && (tag == "DEFAULT" || !listed.is_empty());
                    exports.extend(listed.into_iter().flatten().cloned());
                }
                None if wanted.starts_with(['!', '/', '-']) => is_known = false,
                None => exports.push(wanted.into()),
            }
        }
        exports.iter().for_each(|export| self.import_name(package, name, export, None));
        if !is_known {
            self.import_unknown(package, name, module.as_deref(), is_exporter);
        }
    }

    fn import_name(&mut self, package: &str, module: &str, export: &str, prototype: Option<&str>) {
        let name = export.trim_start_matches(['$', '@', '%', '&', '*']);
        if export.starts_with(['$', '@', '%', '*']) {
            self.own().package(package).variables.extend(['$', '@', '%'].map(|sigil| format!("{sigil}{name}")));
        }
        let original = format!("{module}::{name}");
        let entry = self.program.entry(&original).map(|entry| entry.prototype.clone());
        let is_guessed = entry.is_none() && prototype.is_none() && native_prototype(module, name).is_none();
        let prototype = match entry {
            _ if prototype.is_some() => prototype.map(String::from),
            _ if let Some(native) = native_prototype(module, name) => Some(native.into()),
            Some(known) => known,
            None => self.guesses.get(name).cloned().flatten(),
        };
        if !export.starts_with(['$', '@', '%']) && name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        {
            if is_guessed {
                self.guessed.insert(name.into());
            }
            self.import_sub(package, name, prototype.as_deref(), Some(original));
        }
    }

    /// An `import` that would have to run.
    fn import_unknown(&mut self, package: &str, name: &str, module: Option<&Module>, is_exporter: bool) {
        let level = if module.is_some() { UnknownImports::FromRead } else { UnknownImports::FromUnread };
        let part = self.own().package(package);
        part.unknown_imports = part.unknown_imports.max(level);
        self.suppliers.push((package.into(), name.into()));
        if is_exporter {
            return;
        }
        let mentions = |word: &str| module.is_some_and(|module| module.file.has_word(word));
        self.own().package(package).has_unknown_parents |=
            mentions("ISA") && module.is_some_and(|module| module.installs_subs);
        self.own().package(package).may_gain_methods |=
            module.is_none_or(|module| module.installs_subs || module.used.iter().any(|used| used.installs_subs));
        self.own().changes_language |= name.starts_with("autobox")
            || name.starts_with("Syntax::")
            || mentions("filter_add")
            || mentions("FILTER") && mentions("Filter");
        if module.is_none() || mentions("feature") {
            self.set_features(&["say", "state", "fc", "current_sub", "postderef_qq"], true);
            let has_signature = |rest: &[u8]| {
                rest.iter()
                    .take_while(|byte| !b"{;\n".contains(byte))
                    .collect::<Vec<_>>()
                    .windows(3)
                    .any(|it| matches!(it, [b'(', b'$', b'a'..=b'z']))
            };
            let text = &self.program.own.file.text;
            if memchr::memmem::find_iter(text, "sub ").any(|start| has_signature(&text[start..])) {
                self.set_features(&["signatures"], true);
            }
        }
    }
}
