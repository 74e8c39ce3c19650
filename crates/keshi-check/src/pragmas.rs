//! What the standard pragmas do to the code after them.

use crate::facts;
use crate::files::Place;
use crate::host::Reader;
use crate::module::{SubEntry, UnknownImports};
use keshi_syntax::features::{self, Features};
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::{Kind, NodeId, Nodes, Sub};
use keshi_syntax::warnings::{self, Warnings};
use std::path::PathBuf;
use std::rc::Rc;

/// Pragmas that neither import anything nor change how code is parsed.
const QUIET: &str = "integer bytes locale open mro sort less filetest sigtrap diagnostics charnames overloading \
    autodie Fatal warnings::register deprecate vmsish encoding::warnings";

pub const STRICT: u32 = hint::STRICT_REFS | hint::STRICT_SUBS | hint::STRICT_VARS;

pub fn among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

impl Reader<'_, '_> {
    /// Returns false if the module is not one of them.
    pub fn use_pragma(&mut self, block: &Sub, module: &str, arguments: &[NodeId], is_on: bool) -> bool {
        let ((names, is_literal), package) = (facts::strings(block, arguments), &*block.site.package);
        match module {
            "strict" => {
                let kinds = [("refs", hint::STRICT_REFS), ("subs", hint::STRICT_SUBS), ("vars", hint::STRICT_VARS)];
                let named = kinds.iter().filter(|kind| names.is_empty() || names.iter().any(|name| name == kind.0));
                self.set_hints(named.map(|kind| kind.1).sum(), is_on);
            }
            "utf8" => self.set_hints(hint::UTF8, is_on),
            "warnings" => self.set_warnings(&names, is_on),
            "feature" | "experimental" | "stable" => self.set_features(&names, is_on),
            "bigint" | "bignum" | "bigrat" | "bigfloat" => self.own().lacks_modules = true,
            _ if among(QUIET, module) || !is_on => {}
            "re" => {
                self.set_hints(hint::RE_FLAGS * u32::from(names.iter().any(|name| name.starts_with('/'))), true);
                names.iter().for_each(|name| self.import_built_in(package, "re", name));
            }
            "builtin" => {
                let bundle = keshi_ops::BUNDLE.split(' ').filter(|_| names.iter().any(|name| name.starts_with(':')));
                names
                    .iter()
                    .map(String::as_str)
                    .chain(bundle)
                    .for_each(|it| self.import_built_in(package, "builtin", it));
            }
            "subs" => names.iter().for_each(|name| self.import_sub(package, name, None, format!("(declared)::{name}"))),
            "vars" => {
                self.own().package(package).variables.extend(names);
                if !is_literal {
                    self.own().package(package).unknown_imports = UnknownImports::FromUnread;
                }
            }
            "constant" => self.constants(block, arguments),
            "lib" => arguments.iter().rev().for_each(|&argument| self.add_directory(block, argument)),
            "overload" => {
                let overloads = names.iter().any(|name| name.ends_with("{}"))
                    || arguments.iter().step_by(2).any(|&key| facts::string(block, key).is_none());
                self.own().package(package).overloads_dereference |= overloads;
                self.own().package(package).overloads_operators |= overloads
                    || names
                        .iter()
                        .any(|name| among("+ - * / % ** . x neg abs ++ -- << >> < > <= >= == != <=> nomethod", name));
            }
            "fields" => self.own().package(package).is_class = true,
            _ => return false,
        }
        true
    }

    fn import_built_in(&mut self, package: &str, source: &str, name: &str) {
        let original = format!("{source}::{name}");
        match self.loader.library.built_in(&original) {
            Some(prototype) => self.import_sub(package, name, prototype.clone(), original),
            None if source == "builtin" && !name.starts_with(':') => self.import_sub(package, name, None, original),
            None => {}
        }
    }

    pub fn set_hints(&mut self, bits: u32, is_on: bool) {
        let pragmas = Rc::make_mut(&mut self.pragmas);
        pragmas.hints = if is_on { pragmas.hints | bits } else { pragmas.hints & !bits };
    }

    /// No names means all of them.
    pub fn set_warnings(&mut self, names: &[String], is_on: bool) {
        let is_all = names.iter().all(|name| among("FATAL NONFATAL", name)) || names.iter().any(|name| name == "all");
        let is_named =
            |category: &str| names.iter().any(|name| name == category || name == "syntax" && category == "printf");
        let mut bits = self.pragmas.warnings.0.as_deref().map_or(vec![0; warnings::NAMES.len().div_ceil(4)], Vec::from);
        for (number, _) in warnings::NAMES.iter().enumerate().filter(|(_, category)| is_all || is_named(category)) {
            let (byte, bit) = (&mut bits[number / 4], 1 << (number % 4 * 2));
            *byte = if is_on { *byte | bit } else { *byte & !bit };
        }
        Rc::make_mut(&mut self.pragmas).warnings = Warnings(Some(bits.into()));
    }

    pub fn set_features(&mut self, names: &[impl AsRef<str>], is_on: bool) {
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

    /// For a module that brings the keywords of a feature in a way that `use VERSION` does not undo.
    pub fn add_keywords(&mut self, feature: &'static str) {
        self.kept_features.push(feature);
        self.set_features(&[feature], true);
    }

    /// Turns on the features that the file seems to count on, for an `import` that may have.
    pub fn guess_features(&mut self) {
        let file = self.program.own.file.clone();
        let places = |sign: &'static str| memchr::memmem::find_iter(&file.text, sign).map(|at| file.text.split_at(at));
        let starts_statement = |(before, _): (&[u8], &[u8])| {
            matches!(before.iter().rfind(|byte| !b" \t".contains(byte)), None | Some(b'\n' | b'}'))
        };
        let has_signature = |(_, after): (&[u8], &[u8])| {
            let heading = after.split(|byte| b"{;\n".contains(byte)).next().unwrap_or_default();
            heading.windows(3).any(|it| matches!(it, [b'(', b'$', b'a'..=b'z']))
        };
        let mut features = vec!["say", "state", "fc", "current_sub", "postderef_qq"];
        let has_prototype = |(_, after): (&[u8], &[u8])| {
            let heading = after.split(|byte| b"{)\n".contains(byte)).next().unwrap_or_default();
            let inside = heading.splitn(2, |&byte| byte == b'(').nth(1).unwrap_or_default();
            inside.len() > 1 && inside.iter().all(|byte| b"$@%&*;\\[]_+".contains(byte))
        };
        features
            .extend((places("sub ").any(has_signature) && !places("sub ").any(has_prototype)).then_some("signatures"));
        for (feature, sign) in [("switch", "given ("), ("try", "catch ($"), ("class", "field $")] {
            features.extend(places(sign).any(starts_statement).then_some(feature));
        }
        self.set_features(&features, true);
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
            let place = Some(Place { file: self.program.own.file.clone(), span: block.node(pair[0]).span });
            self.own()
                .add_sub(&full, SubEntry { prototype: Some(String::new()), summary, place, ..SubEntry::default() });
        }
    }

    /// A computed path is taken to start at the file's own directory, as with FindBin.
    fn add_directory(&mut self, block: &Sub, argument: NodeId) {
        let file = self.program.own.file.clone();
        let (text, here) = (facts::text_of(block, argument), file.path.parent().unwrap_or(&file.path));
        let (is_computed, path) =
            text.rsplit_once('\0').map_or((false, &*text), |(_, end)| (true, end.trim_start_matches('/')));
        let starts = [
            (!is_computed).then(PathBuf::new),
            Some(here.into()),
            crate::search::project_of(&file.path).map(PathBuf::from),
        ];
        let found: Vec<PathBuf> =
            starts.into_iter().flatten().map(|start| start.join(path)).filter(|it| it.is_dir()).collect();
        self.own().changes_search |= is_computed && path.is_empty() || found.is_empty() && !path.starts_with('/');
        self.own().directories.splice(0..0, found);
    }
}
