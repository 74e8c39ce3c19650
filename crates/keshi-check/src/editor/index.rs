//! Every name in a file, with what it stands for.

use super::Analysis;
use crate::exports::is_table;
use crate::facts::{global, string};
use crate::files::{is_identifier, words_in};
use crate::module::split_name;
use foldhash::HashMap;
use keshi_syntax::outline::{Heading, Lexical};
use keshi_syntax::tree::*;

/// How far the name in a string or a here-document can be from where the parser had it.
const FARTHEST_SHIFT: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Symbol {
    Lexical(Lexical),
    /// By its sigil and full name.
    Variable(String),
    /// By the full name that it was defined with, whatever it has been imported as.
    Sub(String),
    /// Of an object whose class is not known.
    Method(String),
    Package(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Definition,
    Use,
    /// After `->`, and whether the class of the object is certain.
    Method(bool),
    /// In a list of exports or imports, or a declaration without a body.
    Listed,
}

#[derive(Clone, Debug)]
pub(super) struct Occurrence {
    /// Without a sigil, or the package of a variable or a sub.
    pub span: Span,
    pub symbol: Symbol,
    pub role: Role,
    /// Where the parser had it.
    pub offset: u32,
}

impl Analysis {
    /// In the order of the text.
    pub(super) fn occurrences(&self) -> &[Occurrence] {
        self.occurrences.get_or_init(|| {
            let mut index = Index { analysis: self, found: Vec::new() };
            index.add_lexicals();
            index.add_definitions();
            self.reading.all_subs().for_each(|sub| index.add_sub(sub));
            index.found.sort_by_key(|occurrence| occurrence.span.start);
            index.found.dedup_by_key(|occurrence| occurrence.span.start);
            index.found
        })
    }

    /// The name that a cursor is in or next to. On a sigil, that is the name after it.
    pub(super) fn occurrence_at(&self, offset: u32) -> Option<&Occurrence> {
        let rest = self.file().text.get(offset as usize..)?;
        let at = offset + rest.iter().take(3).take_while(|byte| b"$@%&#".contains(byte)).count() as u32;
        let occurrences = self.occurrences();
        let around = |at| {
            let earlier = &occurrences[..occurrences.partition_point(|it| it.span.start <= at)];
            earlier.last().filter(|occurrence| at <= occurrence.span.end)
        };
        around(at).or_else(|| around(offset))
    }
}

struct Index<'a> {
    analysis: &'a Analysis,
    found: Vec<Occurrence>,
}

impl Index<'_> {
    fn add(&mut self, within: Span, word: &str, symbol: Symbol, role: Role) {
        let span = self.analysis.file().find_word(within, word);
        self.found.extend(span.map(|span| Occurrence { span, symbol, role, offset: within.start }));
    }

    fn add_definitions(&mut self) {
        let own = &self.analysis.reading.program.own;
        for Heading { name, span: heading, .. } in &own.headings {
            let after_keyword = Span { start: heading.start + 1, ..*heading };
            self.add(after_keyword, name, Symbol::Package(name.clone()), Role::Definition);
        }
        for (full, start) in &own.announcements {
            let after_keyword = Span { start: start + 1, end: u32::MAX };
            self.add(after_keyword, split_name(full).1, Symbol::Sub(full.clone()), Role::Listed);
        }
        let entries =
            own.packages.iter().flat_map(|(package, it)| it.subs.iter().map(move |(name, it)| (package, name, it)));
        for (package, name, entry) in entries {
            let symbol = Symbol::Sub(format!("{package}::{name}"));
            let span = entry.place.as_ref().and_then(|place| super::meanings::name_in(place, name));
            self.found.extend(span.map(|span| Occurrence { span, symbol, role: Role::Definition, offset: span.start }));
        }
    }

    fn add_lexicals(&mut self) {
        let outline = &self.analysis.reading.outline;
        let names: HashMap<Lexical, &str> =
            outline.declarations.iter().filter_map(|it| Some((it.lexical?, &*it.name))).collect();
        let written = outline.declarations.iter().filter(|it| it.is_written);
        let declarations = written.filter_map(|it| Some((it.offset, it.lexical?, Role::Definition)));
        let mentions = outline.mentions.iter().map(|&(offset, lexical)| (offset, lexical, Role::Use));
        // Text that was parsed twice means what it meant last.
        let mut all: Vec<_> = mentions.chain(declarations).rev().collect();
        all.sort_by_key(|it| it.0);
        all.dedup_by_key(|it| it.0);
        let mut passed = HashMap::<&str, u32>::default();
        for (offset, lexical, role) in all {
            let Some((sigil, name)) = names.get(&lexical).and_then(|name| name.split_at_checked(1)) else { continue };
            let from = passed.entry(name).or_default();
            if let Some(span) = self.locate(offset.max(*from), name, sigil != "&") {
                *from = span.end;
                self.found.push(Occurrence { span, symbol: Symbol::Lexical(lexical), role, offset });
            }
        }
    }

    /// The next place where a name stands, after a sigil if it needs one.
    fn locate(&self, from: u32, name: &str, has_sigil: bool) -> Option<Span> {
        let (text, from) = (&self.analysis.file().text, from as usize);
        let is_meant = |&at: &usize| {
            let before = text[..at].trim_ascii_end();
            match before.strip_suffix(b"{").unwrap_or(before).trim_ascii_end() {
                // In a string, a backslash takes the meaning from a sigil.
                [.., b'\\', b'$' | b'@'] if at > from + 2 => false,
                [.., b'$' | b'@' | b'%'] | [.., b'$', b'#'] => has_sigil,
                _ => !has_sigil,
            }
        };
        let window = text.get(from..text.len().min(from + FARTHEST_SHIFT))?;
        let start = words_in(window, name).map(|at| from + at).find(is_meant)? as u32;
        Some(Span { start, end: start + name.len() as u32 })
    }

    /// Adds a name that may be written with its package.
    fn add_qualified(&mut self, within: Span, full: &str, symbol: Symbol, role: Role) {
        let ((package, name), file) = (split_name(full), self.analysis.file());
        match file.find_word(within, full) {
            Some(whole) => {
                self.add(whole, package, Symbol::Package(package.into()), Role::Use);
                let span = Span { start: whole.end - name.len() as u32, ..whole };
                self.found.push(Occurrence { span, symbol, role, offset: within.start });
            }
            None => self.add(within, name, symbol, role),
        }
    }

    fn add_sub(&mut self, sub: &Sub) {
        let (analysis, program) = (self.analysis, &self.analysis.reading.program);
        let is_use = sub.name.as_deref() == Some("BEGIN") && analysis.file().slice(sub.span).starts_with(b"use");
        let mut lists = Vec::from_iter(is_use.then(|| (sub.span, &*sub.site.package)));
        for (id, node) in (0..).zip(&sub.nodes) {
            match &node.kind {
                &Kind::Global(sigil, symbol) => self.add_global(sub, NodeId(id), sigil, &sub.symbol(symbol).name),
                Kind::MethodCall { method, .. } => self.add_method(sub, *method),
                Kind::Builtin(Builtin::Require, arguments)
                    if let Some(path) = arguments.first().and_then(|&it| string(sub, it)) =>
                {
                    let module = path.trim_end_matches(".pm").replace('/', "::");
                    self.add(node.span, &module, Symbol::Package(module.clone()), Role::Use);
                }
                &Kind::Assign { target: table, .. } => lists.extend(exporter_of(sub, table).map(|it| (node.span, it))),
                Kind::Builtin(Builtin::Push, arguments) => {
                    lists.extend(arguments.first().and_then(|&table| exporter_of(sub, table)).map(|it| (node.span, it)))
                }
                _ => {}
            }
        }
        for node in &sub.nodes {
            let Kind::String(text) = &node.kind else { continue };
            let Some(word) = str::from_utf8(&text.bytes).ok().filter(|word| !word.is_empty() && !word.contains(' '))
            else {
                continue;
            };
            let list = lists.iter().find(|list| list.0.start <= node.span.start && node.span.end <= list.0.end);
            let name = word.trim_start_matches('&');
            let is_key = analysis
                .file()
                .text
                .get(node.span.end as usize..)
                .is_some_and(|it| it.trim_ascii_start().starts_with(b"=>"));
            if let Some(full) = list
                .map(|list| format!("{}::{name}", list.1))
                .filter(|full| !is_key && program.entry(full).is_some_and(|it| it.original.is_some() || !is_use))
            {
                // A list of words may have a name twice, and a variable of the same name.
                let text = analysis.file().slice(node.span);
                for at in words_in(text, name).filter(|&at| !text[..at].last().is_some_and(|it| b"$@%:".contains(it))) {
                    let span = Span { start: node.span.start + at as u32, ..node.span };
                    self.add(span, name, Symbol::Sub(program.origin(&full)), Role::Listed);
                }
            } else if word.starts_with(char::is_uppercase) && program.is_declared(word)
                || word.contains("::") && word.split("::").all(is_identifier)
            {
                self.add(node.span, word, Symbol::Package(word.into()), Role::Use);
            }
        }
    }

    fn add_global(&mut self, sub: &Sub, node: NodeId, sigil: Sigil, full: &str) {
        let (program, span, name) = (&self.analysis.reading.program, sub.node(node).span, split_name(full).1);
        match sigil {
            _ if !is_identifier(name) || full == "main::_" => {}
            Sigil::Glob if program.entry(full).is_none() => {}
            Sigil::Code | Sigil::Glob => self.add_qualified(span, full, Symbol::Sub(program.origin(full)), Role::Use),
            _ => {
                let role =
                    if sub.our_declarations.binary_search(&node.0).is_ok() { Role::Definition } else { Role::Use };
                self.add_qualified(span, full, Symbol::Variable(format!("{}{full}", sigil.character())), role);
            }
        }
    }

    fn add_method(&mut self, sub: &Sub, method: NodeId) {
        let (analysis, span) = (self.analysis, sub.node(method).span);
        let Some(written) = string(sub, method).filter(|it| analysis.file().slice(span) == it.as_bytes()) else {
            return;
        };
        let (program, name) = (&analysis.reading.program, written.rsplit("::").next().unwrap_or_default());
        let receiver = analysis.observed().receivers.get(&span.start);
        let (full, is_certain) = match written.rsplit_once("::") {
            Some(("SUPER", _)) => (program.find_method(analysis.reading.outline.package_at(span.start), name, 1), true),
            Some((class, _)) => (program.find_method(class, name, 0), true),
            None => (
                receiver.and_then(|it| program.find_method(&it.class, name, 0)),
                receiver.is_some_and(|it| it.is_certain),
            ),
        };
        let (symbol, offset) = (full.map_or(Symbol::Method(name.into()), Symbol::Sub), span.start);
        let span = Span { start: span.end - name.len() as u32, ..span };
        self.found.push(Occurrence { span, symbol, role: Role::Method(is_certain), offset });
    }
}

/// The package whose table of exports a node is, or is a part of.
fn exporter_of(sub: &Sub, node: NodeId) -> Option<&str> {
    let table = match *sub.kind(sub.unwrapped(node)) {
        Kind::HashElement { hash, .. } => hash,
        _ => node,
    };
    let (package, name) = split_name(global(sub, table, Sigil::Array).or(global(sub, table, Sigil::Hash))?);
    is_table(name).then_some(package)
}
