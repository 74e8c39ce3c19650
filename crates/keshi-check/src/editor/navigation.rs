//! Going to a definition, and finding references.

use super::index::{Occurrence, Role, Symbol};
use super::meanings::name_in;
use super::{Analysis, IsCancelled, Refusal, Workspace};
use crate::files::{Place, is_identifier, is_word_byte};
use crate::library::Found;
use crate::module::{path_of, split_name};
use keshi_syntax::tree::Span;
use std::path::Path;

impl Analysis {
    pub(super) fn place(&self, span: Span) -> Place {
        Place { file: self.file().clone(), span }
    }

    /// The letters, digits and underscores around an offset.
    pub(super) fn word_at(&self, offset: u32) -> Option<(Span, &str)> {
        let (before, after) = self.file().text.split_at_checked(offset as usize)?;
        let is_part = |byte: &&u8| is_word_byte(**byte) || !byte.is_ascii();
        let [back, ahead] = [before.iter().rev().take_while(is_part).count(), after.iter().take_while(is_part).count()];
        let span = Span { start: offset - back as u32, end: offset + ahead as u32 };
        Some((span, str::from_utf8(self.file().slice(span)).ok()?))
    }

    /// Also a string that names a method of its package, as those after `around` and `builder` do.
    pub(super) fn meaning_at(&self, offset: u32) -> Option<Occurrence> {
        self.occurrence_at(offset).cloned().or_else(|| {
            let (span, word) =
                self.word_at(offset).filter(|it| is_identifier(it.1) && !keshi_syntax::is_keyword(it.1))?;
            let full = self.reading.program.find_method(self.reading.outline.package_at(offset), word, 0)?;
            Some(Occurrence { span, symbol: Symbol::Sub(full), role: Role::Use, offset })
        })
    }

    pub(super) fn definitions_of(&self, symbol: &Symbol) -> Vec<Place> {
        let program = &self.reading.program;
        let of_sub = |full: &str| {
            let places = program.definitions(full).filter_map(|entry| entry.place.as_ref());
            places
                .map(|it| Place { span: name_in(it, split_name(full).1).unwrap_or(it.span), ..it.clone() })
                .collect::<Vec<_>>()
        };
        match symbol {
            Symbol::Lexical(_) => {
                let own = self.occurrences().iter().filter(|it| it.symbol == *symbol && it.role == Role::Definition);
                own.map(|occurrence| self.place(occurrence.span)).collect()
            }
            Symbol::Variable(variable) => {
                let (sigil, name) = (&variable[..1], split_name(variable).1);
                let imported = program.own.loaded_by_name.iter().map(|module| format!("{sigil}{}::{name}", module.0));
                let declared = |variable: String| {
                    let (module, &span) =
                        program.modules().find_map(|module| Some((module, module.ours.get(&variable)?)))?;
                    Some(Place { file: module.file.clone(), span: module.file.find_word(span, name).unwrap_or(span) })
                };
                Vec::from_iter([variable.clone()].into_iter().chain(imported).find_map(declared))
            }
            Symbol::Sub(full) => of_sub(full),
            Symbol::Method(name) => program.namesakes(name).iter().flat_map(|full| of_sub(full)).collect(),
            Symbol::Package(name) => {
                let headings = program.modules().filter_map(|module| {
                    let heading = module.headings.iter().find(|heading| heading.name == *name)?.span;
                    Some(Place {
                        file: module.file.clone(),
                        span: module.file.find_word(heading, name).unwrap_or(heading),
                    })
                });
                let (own, others): (Vec<_>, Vec<_>) =
                    headings.partition(|place| place.file.path.ends_with(path_of(name)));
                if own.is_empty() { others } else { own }
            }
        }
    }

    /// Whether an occurrence in this file is, or as a method may be, of a symbol as another file sees it.
    fn refers_to(&self, occurrence: &Occurrence, symbol: &Symbol, seen_from: &Analysis) -> bool {
        match (&occurrence.symbol, symbol) {
            (Symbol::Method(name), Symbol::Sub(full)) => split_name(full).1 == name && split_name(full).0 != "main",
            (Symbol::Sub(full), Symbol::Method(name)) => split_name(full).1 == name && occurrence.role != Role::Use,
            // What a parent calls on its object may be a subclass's.
            (Symbol::Sub(own), Symbol::Sub(full)) if own != full => {
                let ((parent, own), (class, name)) = (split_name(own), split_name(full));
                let receiver = self.observed().receivers.get(&occurrence.offset).filter(|it| *it.class == *parent);
                own == name && receiver.is_some() && seen_from.reading.program.ancestry(class).0.contains(&parent)
            }
            // Each script has a `main` of its own.
            (Symbol::Sub(own) | Symbol::Variable(own), _)
                if own.trim_start_matches(['$', '@', '%']).starts_with("main::") =>
            {
                let loads = |one: &Analysis, other: &Analysis| one.reading.program.has_file(&other.file().path);
                let home =
                    |analysis: &Analysis| analysis.definitions_of(symbol).pop().map(|place| place.file.path.clone());
                occurrence.symbol == *symbol
                    && (loads(self, seen_from)
                        || loads(seen_from, self)
                        || home(self).is_some_and(|it| Some(it) == home(seen_from)))
            }
            _ => occurrence.symbol == *symbol,
        }
    }
}

impl Workspace {
    pub fn definitions(&mut self, path: &Path, offset: u32) -> Vec<Place> {
        let Ok(analysis) = self.analysis(path) else { return Vec::new() };
        let Some(Occurrence { symbol, .. }) = analysis.meaning_at(offset) else { return Vec::new() };
        let mut places = analysis.definitions_of(&symbol);
        places.retain(|place| !place.file.is_embedded);
        if let (Symbol::Package(name), true) = (&symbol, places.is_empty())
            && let Some(Found::At(path)) = self.library.find(&path_of(name), &analysis.reading.program.own.directories)
        {
            places.extend(self.library.read(&path).map(|file| Place { file, span: Span::default() }));
        }
        places
    }

    pub fn references(
        &mut self,
        path: &Path,
        offset: u32,
        wants_definitions: bool,
        is_cancelled: IsCancelled,
    ) -> Result<Vec<Place>, Refusal> {
        let own = self.analysis(path).map_err(Refusal::Because)?;
        let Some(Occurrence { symbol, span, .. }) = own.meaning_at(offset) else { return Ok(Vec::new()) };
        let mut places = Vec::new();
        let mut add = |analysis: &Analysis| {
            let wanted = analysis.occurrences().iter().filter(|it| wants_definitions || it.role != Role::Definition);
            places.extend(wanted.filter(|it| analysis.refers_to(it, &symbol, &own)).map(|it| analysis.place(it.span)));
        };
        if let Symbol::Lexical(_) = symbol {
            add(&own);
        } else {
            let word = String::from_utf8_lossy(own.file().slice(span));
            self.each_file(
                |file| file.has_word(&word),
                is_cancelled,
                |this, path| {
                    this.analysis(path).iter().for_each(|analysis| add(analysis));
                    Ok(())
                },
            )?;
        }
        Ok(places)
    }
}
