//! What may be written at a cursor.

use super::repair::{openings, statement_start};
use super::{Analysis, Sort, Workspace};
use crate::classes::is_implied;
use crate::files::{File, is_identifier, is_word_byte};
use crate::library::Loader;
use crate::module::{path_of, split_name};
use keshi_syntax::tree::{Builtin, Kind, Span};
use std::path::Path;

/// Stands for the word that is being typed.
const HOLE: &str = "word_at_the_cursor";

pub struct Completion {
    pub text: String,
    pub sort: Sort,
    /// The package that it comes from, or its type.
    pub detail: String,
}

fn offer(text: impl Into<String>, sort: Sort, detail: &str) -> Completion {
    Completion { text: text.into(), sort, detail: if is_implied(detail) { String::new() } else { detail.into() } }
}

/// The name, with any package, that some code ends with.
fn last_name(code: &[u8]) -> &str {
    let length = code.iter().rev().take_while(|&&byte| is_word_byte(byte) || byte == b':' || !byte.is_ascii()).count();
    let name = str::from_utf8(&code[code.len() - length..]).unwrap_or_default();
    // A lone colon is an operator.
    let start = name.rsplit("::").scan(name.len(), |end, part| {
        let start = *end - part.len();
        *end = start.saturating_sub(2);
        Some(part.rfind(':').map(|colon| start + colon + 1))
    });
    &name[start.flatten().next().unwrap_or(0)..]
}

fn is_in_pod(file: &File, offset: u32) -> bool {
    let before = file.slice(Span { start: 0, end: offset });
    let command =
        memchr::memmem::rfind_iter(before, "\n=").map(|at| &before[at + 2..]).chain(before.strip_prefix(b"="));
    command
        .into_iter()
        .find(|it| it.first().is_some_and(u8::is_ascii_alphabetic))
        .is_some_and(|it| !it.starts_with(b"cut"))
}

impl Workspace {
    /// The text that a completion replaces, and the completions, in order. They are not narrowed to that text.
    pub fn completions(&mut self, path: &Path, offset: u32) -> (Span, Vec<Completion>) {
        let Ok(file) = self.analysis(path).map(|analysis| analysis.file().clone()) else { return Default::default() };
        let statement = file.slice(Span { start: statement_start(&file, offset) as u32, end: offset });
        let typed = last_name(statement);
        let (before, mut span) =
            (&statement[..statement.len() - typed.len()], Span { start: offset - typed.len() as u32, end: offset });
        let line = openings(file.slice(Span { end: offset, ..file.line(file.line_of(offset)) }));
        if line.last().is_some_and(|it| it.byte == b'#') || is_in_pod(&file, offset) {
            return (span, Vec::new());
        }
        let after = file.text.iter().skip(offset as usize).take_while(|&&byte| is_word_byte(byte)).count() as u32;
        let whole = Span { end: offset + after, ..span };
        let keyword = last_name(before.trim_ascii_end());
        let mut words = before
            .rsplit(|byte| b";{".contains(byte))
            .next()
            .unwrap_or_default()
            .split(|&it| !is_word_byte(it) && it != b':')
            .filter(|it| !it.is_empty());
        let (first, second) =
            (words.next().unwrap_or_default(), str::from_utf8(words.next().unwrap_or_default()).unwrap_or_default());

        let mut offers = match (before.trim_ascii_end(), before.last()) {
            (_, Some(&sigil @ (b'$' | b'@' | b'%'))) => {
                span.start -= 1;
                self.repaired(&file, whole, HOLE).variables(span.start, sigil.into(), typed)
            }
            ([.., b'-', b'>'], _) => self.repaired(&file, whole, HOLE).methods(whole.start),
            ([.., last, b'{'] | [.., last, b'{', b'\'' | b'"'], _)
                if is_word_byte(*last) && before.contains(&b'$') || b">}]".contains(last) =>
            {
                let subscript = whole.start - u32::from(matches!(before.last(), Some(b'\'' | b'"')));
                self.repaired(&file, whole, HOLE).keys(subscript)
            }
            _ if matches!(keyword, "use" | "no" | "require")
                || matches!(first, b"extends" | b"with")
                || first == b"use" && matches!(second, "parent" | "base") =>
            {
                self.modules(path, typed)
            }
            _ if first == b"use" && !second.is_empty() => self.exports(path, second),
            _ if line.last().is_some_and(|it| matches!(it.byte, b'"' | b'\''))
                || matches!(keyword, "sub" | "package") =>
            {
                Vec::new()
            }
            _ => {
                let analysis = self.repaired(&file, whole, HOLE);
                let mut offers = analysis.arguments(statement, offset);
                offers.extend(analysis.words(whole.start, typed));
                offers.extend(if typed.starts_with(char::is_uppercase) {
                    self.modules(path, typed)
                } else {
                    Vec::new()
                });
                offers
            }
        };
        let mut seen = foldhash::HashSet::default();
        offers.retain(|offer| !offer.text.ends_with(HOLE) && seen.insert(offer.text.clone()));
        (span, offers)
    }

    fn modules(&mut self, path: &Path, typed: &str) -> Vec<Completion> {
        let Ok(analysis) = self.analysis(path) else { return Vec::new() };
        let namespace = typed.rfind("::").map_or("", |end| &typed[..end + 2]);
        let names = self.library.options.modules_in(namespace, &analysis.reading.program.own.directories);
        names.into_iter().map(|name| offer(name, Sort::Package, "")).collect()
    }

    fn exports(&mut self, path: &Path, name: &str) -> Vec<Completion> {
        let Ok(analysis) = self.analysis(path) else { return Vec::new() };
        let module = Loader::new(&self.library, None).load(&path_of(name), &analysis.reading.program.own.directories);
        let mut names: Vec<&str> =
            module.iter().filter_map(|it| it.packages.get(name)).flat_map(|it| it.exports.names()).collect();
        names.sort_unstable();
        names.into_iter().map(|export| offer(export, Sort::Function, name)).collect()
    }
}

impl Analysis {
    fn variables(&self, offset: u32, sigil: char, typed: &str) -> Vec<Completion> {
        let (outline, program) = (&self.reading.outline, &self.reading.program);
        let types =
            |it: &keshi_syntax::outline::Declared| it.lexical.map(|lexical| self.type_of(lexical)).unwrap_or_default();
        let mut all: Vec<(String, String)> =
            outline.visible_at(offset).map(|it| (it.name.to_string(), types(it))).collect();
        let imported = program.parts(outline.package_at(offset)).flat_map(|part| &part.variables);
        let qualified = program.modules().flat_map(|module| module.ours.keys()).filter(|_| typed.contains("::"));
        let mut others: Vec<&String> = imported.chain(qualified).collect();
        others.sort();
        all.extend(others.into_iter().map(|name| (name.clone(), String::new())));
        // An element or a slice is written with another sigil than its array or hash.
        let offered = |(variable, detail): (String, String)| {
            let name = variable.strip_prefix(sigil).or(variable.strip_prefix(['@', '%']).filter(|_| sigil != '%'))?;
            let detail = if detail.is_empty() || detail == "unknown" {
                variable.clone()
            } else {
                format!("{variable}: {detail}")
            };
            Some(offer(format!("{sigil}{name}"), Sort::Variable, &detail))
        };
        all.into_iter().filter_map(offered).collect()
    }

    /// The subs of a package, in order.
    fn subs_of(&self, package: &str, has_imports: bool) -> Vec<&str> {
        let entries = self.reading.program.parts(package).flat_map(|part| &part.subs);
        let wanted = entries.filter(|(name, entry)| {
            is_identifier(name) && (has_imports || entry.original.as_ref().is_none_or(|it| split_name(it).0 == package))
        });
        let mut names: Vec<&str> = wanted.map(|(name, _)| &**name).collect();
        names.sort_by_key(|name| (name.starts_with('_'), *name));
        names
    }

    fn methods(&self, offset: u32) -> Vec<Completion> {
        let program = &self.reading.program;
        let Some(receiver) = self.observed().receivers.get(&offset) else {
            // An object of an unknown class is likely to be like another one in this file.
            let called = self.occurrences().iter().filter(|it| matches!(it.role, super::index::Role::Method(_)));
            return called
                .map(|it| offer(String::from_utf8_lossy(self.file().slice(it.span)), Sort::Method, ""))
                .collect();
        };
        let of_class = |class| self.subs_of(class, false).into_iter().map(move |name| offer(name, Sort::Method, class));
        let universal = ["isa", "can", "DOES", "VERSION"].map(|name| offer(name, Sort::Method, "UNIVERSAL"));
        let mut classes = program.ancestry(&receiver.class).0;
        classes.sort_by_key(|class| is_implied(class));
        classes.into_iter().flat_map(of_class).chain(universal).collect()
    }

    fn keys(&self, subscript: u32) -> Vec<Completion> {
        let mut keys = crate::infer::observe(&self.reading, Some(subscript)).keys;
        // Elements of what is written in the same way are likely to be of a hash like this one.
        let mut elements = Vec::new();
        for sub in self.reading.all_subs() {
            for node in &sub.nodes {
                let Kind::HashElement { key, .. } = node.kind else { continue };
                let (start, key) = (sub.node(key).span.start, crate::facts::string(sub, key));
                elements.extend(key.map(|key| (start, self.file().slice(Span { end: start, ..node.span }), key)));
            }
        }
        let own = elements.iter().find(|element| element.0 == subscript).map(|element| element.1);
        keys.extend(elements.into_iter().filter(|element| Some(element.1) == own).map(|element| element.2));
        keys.sort();
        let is_quoted = matches!(self.file().text.get(subscript as usize), Some(b'\'' | b'"'));
        let written = |key: String| match is_quoted || is_identifier(&key) {
            true => key,
            false => format!("'{}'", key.replace('\\', "\\\\").replace('\'', "\\'")),
        };
        keys.into_iter().map(|key| offer(written(key), Sort::Field, "")).collect()
    }

    /// What a class builder's `new` takes, where a key is due in a call of it.
    fn arguments(&self, statement: &[u8], offset: u32) -> Vec<Completion> {
        let program = &self.reading.program;
        let call = openings(statement)
            .pop()
            .filter(|it| it.byte == b'(' && it.commas % 2 == 0 && last_name(&statement[..it.at]) == "new");
        let name = call.map(|call| offset - (statement.len() - call.at + "new".len()) as u32);
        let classes =
            name.and_then(|name| self.observed().receivers.get(&name)).map(|it| program.ancestry(&it.class).0);
        let of_class =
            |class| program.parts(class).flat_map(|part| &part.arguments).map(move |it| offer(it, Sort::Field, class));
        classes.into_iter().flatten().flat_map(of_class).collect()
    }

    fn words(&self, offset: u32, typed: &str) -> Vec<Completion> {
        let (outline, program) = (&self.reading.outline, &self.reading.program);
        let declared =
            program.modules().flat_map(|it| &it.headings).map(|heading| offer(&heading.name, Sort::Package, ""));
        if let Some((package, _)) = typed.rsplit_once("::") {
            let subs = self
                .subs_of(package, false)
                .into_iter()
                .map(|it| offer(format!("{package}::{it}"), Sort::Function, ""));
            return subs.chain(declared.filter(|it| it.text.starts_with(package))).collect();
        }
        let package = outline.package_at(offset);
        let lexical = outline
            .visible_at(offset)
            .filter_map(|it| it.name.strip_prefix('&'))
            .map(|it| offer(it, Sort::Function, ""));
        let own = self
            .subs_of(package, true)
            .into_iter()
            .map(|name| offer(name, Sort::Function, split_name(&program.origin(&format!("{package}::{name}"))).0));
        let built_in = Builtin::KEYWORDS.iter().map(|it| it.word()).filter(|word| is_identifier(word));
        lexical.chain(own).chain(built_in.map(|word| offer(word, Sort::Function, "CORE"))).chain(declared).collect()
    }
}
