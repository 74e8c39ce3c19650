//! The packages, subs and variables that files define.

use super::meanings::name_in;
use super::{IsCancelled, Refusal, Workspace};
use crate::files::{File, Place};
use crate::module::{Module, split_name};
use keshi_syntax::outline::Heading;
use keshi_syntax::tree::Span;
use std::path::Path;

/// A search gives no more than this many, and a longer query narrows it.
const MOST_FOUND: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    Package,
    Class,
    Function,
    Method,
    Constant,
    Field,
    Variable,
}

pub struct Named {
    pub name: String,
    pub sort: Sort,
    /// Empty for a package.
    pub package: String,
    /// All of its definition.
    pub place: Place,
    pub name_span: Span,
}

/// In the order of the text.
fn defined_in(module: &Module) -> Vec<Named> {
    let (file, mut all) = (&module.file, Vec::new());
    let is_class = |name: &str| {
        module
            .packages
            .get(name)
            .is_some_and(|it| it.is_class || it.is_role || it.parents.iter().any(|it| it != "Exporter"))
    };
    for (number, Heading { name, span: heading, end: scope_end }) in module.headings.iter().enumerate() {
        let next = module.headings[number + 1..]
            .iter()
            .find(|next| next.end >= *scope_end)
            .map_or(u32::MAX, |next| next.span.start);
        let span = Span { end: next.min(*scope_end).min(file.text.len() as u32).max(heading.end), ..*heading };
        let (sort, name_span) = (
            if is_class(name) { Sort::Class } else { Sort::Package },
            file.find_word(*heading, name).unwrap_or(*heading),
        );
        all.push(Named {
            name: name.clone(),
            sort,
            package: String::new(),
            place: Place { file: file.clone(), span },
            name_span,
        });
    }
    for (package, part) in &module.packages {
        for (name, entry, place) in
            part.subs.iter().filter_map(|(name, entry)| Some((name, entry, entry.place.as_ref()?)))
        {
            let sort = match entry.prototype.as_deref() {
                Some("") => Sort::Constant,
                _ if entry.summary.as_ref().is_some_and(|summary| summary.setter.is_some()) => Sort::Field,
                _ if is_class(package) => Sort::Method,
                _ => Sort::Function,
            };
            let name_span = name_in(place, name).unwrap_or(place.span);
            all.push(Named { name: name.clone(), sort, package: package.clone(), place: place.clone(), name_span });
        }
    }
    for (variable, &span) in &module.ours {
        let (package, name) = split_name(&variable[1..]);
        let (name_span, place) = (file.find_word(span, name).unwrap_or(span), Place { file: file.clone(), span });
        all.push(Named {
            name: [&variable[..1], name].concat(),
            sort: Sort::Variable,
            package: package.into(),
            place,
            name_span,
        });
    }
    all.sort_by(|one, other| (one.place.span.start, &one.name).cmp(&(other.place.span.start, &other.name)));
    all
}

impl Workspace {
    pub fn symbols_in(&mut self, path: &Path) -> Vec<Named> {
        self.analysis(path).map(|analysis| defined_in(&analysis.reading.program.own)).unwrap_or_default()
    }

    /// Those whose full names have the query in them, in either case.
    pub fn find_symbols(&mut self, query: &str, is_cancelled: IsCancelled) -> Result<Vec<Named>, Refusal> {
        let (query, mut found) = (query.to_ascii_lowercase(), Vec::new());
        let is_full = std::cell::Cell::new(false);
        let may_have = |file: &File| {
            !is_full.get()
                && memchr::memmem::find(&file.text.to_ascii_lowercase(), split_name(&query).1.as_bytes()).is_some()
        };
        let matches = |named: &Named| {
            let package = if query.contains("::") { &*named.package } else { "" };
            format!("{package}::{}", named.name).to_ascii_lowercase().contains(&query)
        };
        self.each_file(may_have, is_cancelled, |this, path| {
            found.extend(this.module(path).iter().flat_map(|module| defined_in(module)).filter(matches));
            is_full.set(found.len() >= MOST_FOUND);
            Ok(())
        })?;
        found.truncate(MOST_FOUND);
        Ok(found)
    }
}
