//! A host that runs nothing. It knows the subs that the source declares, and what `use strict`, `use warnings`,
//! `use feature` and `use utf8` do, but of a module's exports only those that are named.

use crate::features::{self, Features};
use crate::host::*;
use crate::pragmas::{Pragmas, hint};
use crate::tree::{Kind, Name, NodeId, Opaque, Sigil, Sub, Text};
use crate::warnings::{self, Warnings};
use foldhash::{HashMap, HashSet};
use std::rc::Rc;

#[derive(Default)]
pub struct InertHost {
    /// Every named sub, format and phase block, in the order of their ends.
    pub definitions: Vec<Rc<Sub>>,
    pub warnings: Vec<String>,
    subs: HashMap<String, SubInfo>,
    packages: HashSet<String>,
    pragmas: Rc<Pragmas>,
    saved: Vec<Rc<Pragmas>>,
    /// Once other code would have run, any variable may have been imported.
    has_skipped_code: bool,
    field_count: u32,
}

/// The literal strings among these nodes.
fn strings(sub: &Sub, nodes: &[NodeId]) -> Vec<String> {
    let of_node = |&id: &NodeId| match &sub.node(id).kind {
        Kind::String(text) => vec![text.to_unicode()],
        Kind::List(items) | Kind::AnonymousHash(items) => strings(sub, items),
        _ => Vec::new(),
    };
    nodes.iter().flat_map(of_node).collect()
}

impl InertHost {
    fn imitate(&mut self, block: &Sub, Use { module, is_no, arguments }: Use) {
        let names = strings(block, &arguments.unwrap_or_default());
        let pragmas = Rc::make_mut(&mut self.pragmas);
        let mut switch = |bits: u32| pragmas.hints = if is_no { pragmas.hints & !bits } else { pragmas.hints | bits };
        match &*module {
            "strict" => {
                for (name, bit) in
                    [("refs", hint::STRICT_REFS), ("subs", hint::STRICT_SUBS), ("vars", hint::STRICT_VARS)]
                {
                    if names.is_empty() || names.iter().any(|given| given == name) {
                        switch(bit);
                    }
                }
            }
            "utf8" => switch(hint::UTF8),
            "warnings" => {
                let bits = if is_no { 0 } else { 0x55 };
                pragmas.warnings = Warnings(Some(vec![bits; warnings::NAMES.len().div_ceil(4)].into()));
            }
            "feature" | "experimental" => {
                let is_named = |feature: &str| names.iter().any(|name| name == feature || name.starts_with(':'));
                let mut changes = features::ALL.iter().enumerate();
                let before = pragmas.features;
                pragmas.features = Features::from_hints(features::BUNDLE_MASK, |_| {
                    changes.next().is_some_and(
                        |(index, feature)| if is_named(feature.0) { !is_no } else { before.has_index(index) },
                    )
                });
            }
            "constant" | "subs" => {
                let prototype = (&*module == "constant").then(|| Rc::from(""));
                for name in names {
                    let info = SubInfo { prototype: prototype.clone(), is_imported: true, ..SubInfo::default() };
                    self.subs.insert(format!("{}::{name}", block.package), info);
                }
            }
            _ => {
                self.has_skipped_code = true;
                self.packages.insert(module.to_string());
                // What an import list names is most likely a sub.
                for name in names {
                    self.subs.entry(format!("{}::{name}", block.package)).or_default();
                }
            }
        }
    }
}

impl Host for InertHost {
    fn glob(&mut self, _: &str, _: Sigil, _: bool, _: Place) -> Opaque {
        self.pragmas.clone()
    }

    fn find_sub(&mut self, name: &str) -> Option<SubInfo> {
        self.subs.get(name).cloned()
    }

    fn is_imported(&mut self, _: &str, _: Sigil) -> bool {
        self.has_skipped_code
    }

    fn has_variable(&mut self, _: &str, _: Sigil) -> bool {
        self.has_skipped_code
    }

    fn has_handle(&mut self, name: &str) -> bool {
        matches!(name, "main::STDIN" | "main::STDOUT" | "main::STDERR")
    }

    fn has_package(&mut self, name: &str) -> bool {
        name == "main" || self.packages.contains(name)
    }

    fn open_package(&mut self, name: &str, _: Option<&str>) {
        self.packages.insert(name.to_string());
    }

    fn declare_sub(&mut self, declaration: Declaration, _: Place) -> Result<(), Stop> {
        self.subs
            .insert(declaration.name.to_string(), SubInfo { prototype: declaration.prototype, ..SubInfo::default() });
        Ok(())
    }

    fn define_sub(&mut self, sub: Rc<Sub>) -> Result<(), Stop> {
        let info = SubInfo {
            prototype: sub.prototype.clone(),
            is_defined: true,
            is_method: sub.is_method,
            ..SubInfo::default()
        };
        self.subs.insert(format!("{}::{}", sub.package, sub.name.as_deref().unwrap_or_default()), info);
        self.definitions.push(sub);
        Ok(())
    }

    fn define_format(&mut self, format: Rc<Sub>) -> Result<(), Stop> {
        self.definitions.push(format);
        Ok(())
    }

    fn define_class(&mut self, _: &Name, event: ClassEvent, _: Place) -> Result<u32, Stop> {
        match event {
            ClassEvent::Open { .. } | ClassEvent::Close => self.field_count = 0,
            ClassEvent::Field(field) => {
                self.field_count += 1;
                self.definitions.extend(field.default.map(|default| default.1));
            }
            ClassEvent::Adjust(block) => self.definitions.push(block),
        }
        Ok(self.field_count)
    }

    fn phase_block(&mut self, phase: Phase, block: Rc<Sub>, origin: Option<Use>) -> Result<Vec<LexicalExport>, Stop> {
        match origin {
            Some(origin) => self.imitate(&block, origin),
            None => self.has_skipped_code |= phase == Phase::Begin,
        }
        self.definitions.push(block);
        Ok(Vec::new())
    }

    fn pragmas(&mut self) -> Rc<Pragmas> {
        let mut pragmas = self.pragmas.clone();
        if self.has_skipped_code {
            // A bareword may be a sub that was never imported.
            Rc::make_mut(&mut pragmas).hints &= !hint::STRICT_SUBS;
        }
        pragmas
    }

    fn set_pragmas(&mut self, pragmas: &Pragmas) {
        self.pragmas = Rc::new(pragmas.clone());
    }

    fn save_pragmas(&mut self) {
        self.saved.push(self.pragmas.clone());
    }

    fn restore_pragmas(&mut self) -> Result<(), Stop> {
        self.pragmas = self.saved.pop().unwrap_or_default();
        Ok(())
    }

    fn warns_everywhere(&mut self) -> bool {
        false
    }

    fn warn(&mut self, message: Text, _: Place) -> Result<(), Stop> {
        self.warnings.push(message.to_unicode());
        Ok(())
    }

    fn character_name(&mut self, _: &str, _: Place) -> Result<Option<Vec<u32>>, Stop> {
        Ok(Some(vec![char::REPLACEMENT_CHARACTER.into()]))
    }
}
