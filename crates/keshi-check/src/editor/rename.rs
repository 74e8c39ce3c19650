//! Renaming. A lexical's is proved safe by reading the changed file, in which every name must mean what it did.

use super::index::{Occurrence, Role, Symbol};
use super::{Analysis, IsCancelled, Refusal, Workspace};
use crate::facts::text_of;
use crate::files::{Place, is_identifier, word_in};
use keshi_syntax::outline::Lexical;
use keshi_syntax::tree::*;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

impl Analysis {
    pub(super) fn refusal(&self, span: Span, reason: &str) -> Refusal {
        Refusal::Because(format!("{}:{}: {reason}", self.file().name, self.file().line_of(span.start)))
    }

    /// Refuses if one of the words may be in code that has not been understood.
    pub(super) fn check_understood(&self, words: [&str; 2]) -> Result<(), Refusal> {
        let reading = &self.reading;
        if reading.subs.is_empty() || reading.program.own.changes_language {
            return Err(self.refusal(Span::default(), "this file can't be parsed without running code"));
        }
        let has_word = |span: &&Span| words.iter().any(|word| word_in(self.file().slice(**span), word).is_some());
        reading
            .skipped
            .iter()
            .find(has_word)
            .map_or(Ok(()), |span| Err(self.refusal(*span, "this statement does not parse")))
    }

    /// Stands for all of the file's meaning but the names of its lexicals.
    fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for sub in self.reading.all_subs() {
            sub.name.as_ref().filter(|_| sub.kind == SubKind::Named).hash(&mut hasher);
            for node in &sub.nodes {
                std::mem::discriminant(&node.kind).hash(&mut hasher);
                match &node.kind {
                    &(Kind::Lexical(variable) | Kind::Declare(variable)) => sub.variable(variable).id.hash(&mut hasher),
                    &Kind::Global(sigil, symbol) => (sigil, &sub.symbol(symbol).name).hash(&mut hasher),
                    Kind::String(text) => text.hash(&mut hasher),
                    _ => {}
                }
            }
        }
        let mut arguments: Vec<_> = self.reading.program.own.packages.values().flat_map(|it| &it.arguments).collect();
        arguments.sort();
        let mentions: Vec<Lexical> = self.reading.outline.mentions.iter().map(|mention| mention.1).collect();
        (arguments, mentions, self.reading.errors.len()).hash(&mut hasher);
        hasher.finish()
    }

    /// Code that is compiled at run time, can see a lexical, and may have either of its names.
    fn evaluation_of(&self, lexical: Lexical, names: [&str; 2]) -> Option<Span> {
        let sees = |sub: &Sub, scope: &EvalScope| {
            scope.lexicals.iter().map(|&index| sub.variable(index)).any(|variable| match lexical {
                Lexical::Variable(id) => variable.id == id,
                Lexical::Field(_) => variable.name[1..] == *names[0],
            })
        };
        let is_threat = |sub: &Sub, node: &Node| match &node.kind {
            Kind::EvalString { code, scope, .. } => {
                let text = text_of(sub, *code);
                sees(sub, scope)
                    && (text.contains('\0') || names.iter().any(|name| word_in(text.as_bytes(), name).is_some()))
            }
            Kind::Match { pattern, .. }
            | Kind::Substitute { pattern, .. }
            | Kind::QuoteRegex(pattern)
            | Kind::Split { pattern, .. } => pattern.scope.as_ref().is_some_and(|scope| sees(sub, scope)),
            _ => false,
        };
        self.reading.all_subs().find_map(|sub| sub.nodes.iter().find(|node| is_threat(sub, node))).map(|node| node.span)
    }
}

impl Workspace {
    fn renamed(&mut self, path: &Path, offset: u32) -> Result<(Rc<Analysis>, Occurrence), Refusal> {
        let analysis = self.analysis(path).map_err(Refusal::Because)?;
        let reason = match analysis.occurrence_at(offset).cloned() {
            Some(found @ Occurrence { symbol: Symbol::Lexical(_) | Symbol::Sub(_), .. }) => {
                return Ok((analysis, found));
            }
            Some(Occurrence { symbol: Symbol::Method(_), .. }) => "it is not known which sub this method is",
            _ => "only a lexical variable or a sub can be renamed",
        };
        Err(analysis.refusal(Span { start: offset, end: offset }, reason))
    }

    /// The name that a rename here would change.
    pub fn name_to_rename(&mut self, path: &Path, offset: u32) -> Result<Span, Refusal> {
        self.renamed(path, offset).map(|(_, occurrence)| occurrence.span)
    }

    /// The places that are to get the new name, and that name without any sigil.
    pub fn rename<'n>(
        &mut self,
        path: &Path,
        offset: u32,
        new: &'n str,
        is_cancelled: IsCancelled,
    ) -> Result<(Vec<Place>, &'n str), Refusal> {
        let (analysis, occurrence) = self.renamed(path, offset)?;
        let new = new.strip_prefix(['$', '@', '%', '&']).unwrap_or(new);
        if !is_identifier(new) {
            return Err(Refusal::Because(format!("\"{new}\" is not a name")));
        }
        let old = String::from_utf8_lossy(analysis.file().slice(occurrence.span));
        let places = match &occurrence.symbol {
            _ if old == new => Vec::new(),
            Symbol::Sub(full) => self.rename_sub(&analysis, full, new, is_cancelled)?,
            &Symbol::Lexical(lexical) => self.rename_lexical(&analysis, lexical, occurrence.span, [&old, new])?,
            _ => Vec::new(),
        };
        Ok((places, new))
    }

    fn rename_lexical(
        &mut self,
        analysis: &Analysis,
        lexical: Lexical,
        at: Span,
        names: [&str; 2],
    ) -> Result<Vec<Place>, Refusal> {
        analysis.check_understood(names)?;
        if let Some(span) = analysis.evaluation_of(lexical, names) {
            return Err(analysis.refusal(span, "code that is compiled here at run time may name it"));
        }
        let own: Vec<_> = analysis.occurrences().iter().filter(|it| it.symbol == Symbol::Lexical(lexical)).collect();
        if own.iter().all(|occurrence| occurrence.role != Role::Definition) {
            return Err(analysis.refusal(at, "perl declares this variable itself"));
        }
        let spans: Vec<Span> = own.iter().map(|occurrence| occurrence.span).collect();
        if self.after_edits(analysis, &spans, names[1]).fingerprint() != analysis.fingerprint() {
            let reason = format!("calling it {} would change what the code means", names[1]);
            return Err(analysis.refusal(at, &reason));
        }
        Ok(spans.into_iter().map(|span| analysis.place(span)).collect())
    }

    /// The spans are in order.
    pub(super) fn after_edits(&mut self, analysis: &Analysis, spans: &[Span], new: &str) -> Rc<Analysis> {
        let (file, mut text, mut start) = (analysis.file(), Vec::new(), 0);
        for span in spans {
            text.extend([file.slice(Span { start, end: span.start }), new.as_bytes()].concat());
            start = span.end;
        }
        text.extend(file.slice(Span { start, end: u32::MAX }));
        self.analyse(&Arc::new(file.with_text(text)))
    }
}
