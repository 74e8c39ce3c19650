//! What is known of a name, in Markdown.

use super::index::{Occurrence, Role, Symbol};
use super::{Analysis, Workspace, pod};
use crate::classes::is_implied;
use crate::files::{File, Place};
use crate::infer::{parameter_labels, spelled_result};
use crate::module::split_name;
use crate::types::Summary;
use keshi_syntax::outline::Lexical;
use keshi_syntax::tree::Span;
use std::path::Path;
use std::sync::Arc;

impl Analysis {
    /// All that a variable, or an element of it, is ever given.
    pub(super) fn type_of(&self, lexical: Lexical) -> String {
        let known = if let Lexical::Variable(id) = lexical { self.observed().variables.get(&id) } else { None };
        known.map_or("unknown", String::as_str).into()
    }

    pub(super) fn summary_of(&self, full: &str) -> Option<&Summary> {
        self.observed()
            .summaries
            .get(full)
            .or_else(|| self.reading.program.entry(full)?.summary.as_ref())
            .map(|it| &**it)
    }

    /// The sub that a symbol is, or for a method of an unknown class the only one that it can be.
    pub(super) fn sub_of(&self, symbol: &Symbol) -> Option<String> {
        match symbol {
            Symbol::Sub(full) => Some(full.clone()),
            Symbol::Method(name) => {
                <[String; 1]>::try_from(self.reading.program.namesakes(name)).ok().map(|[only]| only)
            }
            _ => None,
        }
    }

    pub(super) fn parameters_of(&self, full: &str) -> Vec<String> {
        let Some(summary) = self.summary_of(full) else { return Vec::new() };
        parameter_labels(summary, "").into_iter().chain(summary.rest.clone()).collect()
    }

    fn heading_of_sub(&self, full: &str) -> String {
        let (package, name) = split_name(full);
        let mut heading = format!("sub {}", if package == "main" || is_implied(package) { name } else { full });
        let prototype = self.reading.program.entry(full).and_then(|entry| entry.prototype.as_deref());
        heading.extend(prototype.map(|prototype| format!(" :prototype({prototype}) ")));
        if let Some(summary) = self.summary_of(full).filter(|_| !is_implied(package)) {
            heading += &format!("({})", self.parameters_of(full).join(", "));
            heading.extend(Some(spelled_result(summary)).filter(|it| it != "unknown").map(|it| format!(" -> {it}")));
        }
        heading.trim_end().into()
    }

    fn heading_of_lexical(&self, lexical: Lexical, occurrence: &Occurrence) -> Option<String> {
        let name = &self.reading.outline.declarations.iter().rfind(|it| it.lexical == Some(lexical))?.name;
        let here = self.observed().uses.get(&occurrence.offset).filter(|_| occurrence.role == Role::Use).cloned();
        let known = here.unwrap_or_else(|| self.type_of(lexical));
        let declarator = if let Lexical::Field(_) = lexical { "field" } else { "my" };
        Some(match name.split_at_checked(1)? {
            ("&", name) => format!("my sub {name}"),
            _ if known == "unknown" => format!("{declarator} {name}"),
            ("@", _) => format!("{declarator} {name}: array[{known}]"),
            ("%", _) => format!("{declarator} {name}: hash[{known}]"),
            _ => format!("{declarator} {name}: {known}"),
        })
    }
}

/// The comment lines just above a place.
fn comment_above(Place { file, span }: &Place) -> Option<String> {
    let lines =
        (1..file.line_of(span.start)).rev().map(|number| String::from_utf8_lossy(file.slice(file.line(number))));
    let mut lines: Vec<String> = lines
        .map_while(|it| {
            Some(
                it.trim()
                    .strip_prefix('#')
                    .filter(|it| !it.starts_with('!'))?
                    .trim_matches(['#', '-', '=', ' '])
                    .into(),
            )
        })
        .collect();
    lines.reverse();
    Some(pod::escaped(lines.join("\n").trim())).filter(|text| !text.is_empty())
}

impl Workspace {
    pub fn hover(&mut self, path: &Path, offset: u32) -> Option<(Span, String)> {
        let analysis = self.analysis(path).ok()?;
        let Some(occurrence) = analysis.meaning_at(offset) else {
            let (span, word) = analysis.word_at(offset).filter(|it| keshi_syntax::is_keyword(it.1))?;
            return Some((span, pod::section(&self.manual("pod/perlfunc.pod")?.text, word)?.markdown()));
        };
        let (heading, text) = match &occurrence.symbol {
            &Symbol::Lexical(lexical) => (analysis.heading_of_lexical(lexical, &occurrence)?, None),
            Symbol::Variable(variable) => (format!("our {variable}"), None),
            Symbol::Package(name) => {
                let home = analysis.definitions_of(&occurrence.symbol).into_iter().next().map(|place| place.file);
                (format!("package {name}"), self.manuals_of(name, home).find_map(|it| pod::introduction(&it.text)))
            }
            symbol => analysis
                .sub_of(symbol)
                .map(|full| (analysis.heading_of_sub(&full), self.description(&analysis, &full)))?,
        };
        Some((occurrence.span, [pod::code_block(&heading)].into_iter().chain(text).collect::<Vec<_>>().join("\n\n")))
    }

    /// The POD of a sub, or else the comment above it.
    pub(super) fn description(&self, analysis: &Analysis, full: &str) -> Option<String> {
        let (package, name) = split_name(full);
        let place = analysis.reading.program.definitions(full).next().and_then(|entry| entry.place.as_ref());
        let home = place.map(|place| place.file.clone());
        let section = self.manuals_of(package, home).find_map(|file| Some(pod::section(&file.text, name)?.markdown()));
        section.or_else(|| comment_above(place?))
    }

    /// The first file of a name that has POD. Some systems have a copy without it that comes earlier.
    pub(super) fn manual(&self, name: &str) -> Option<Arc<File>> {
        let directories = self.library.options.all_directories(&[]);
        let mut files = directories.iter().filter_map(|directory| self.library.read(&directory.join(name)).ok());
        files.find(|file| memchr::memmem::find(&file.text, b"=head").is_some())
    }

    /// Keshi's own modules have no manuals, but the library has those of perl's.
    fn manuals_of(&self, package: &str, home: Option<Arc<File>>) -> impl Iterator<Item = Arc<File>> {
        let beside = home
            .as_ref()
            .filter(|it| !it.is_embedded)
            .and_then(|it| self.library.read(&it.path.with_extension("pod")).ok());
        let installed = ["pod", "pm"]
            .into_iter()
            .filter_map(move |end| self.manual(&format!("{}.{end}", package.replace("::", "/"))));
        beside.into_iter().chain(home).chain(installed)
    }
}
