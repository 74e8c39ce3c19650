//! Findings, and how they are printed.

use crate::files::{Place, word_in, words_in};
use annotate_snippets::{Annotation, AnnotationKind, Level, Renderer, Snippet};
use keshi_syntax::tree::Span;
use serde_json::{Value, json};

/// In one file. Nobody reads more, and looking for what each might have meant takes time.
pub const MOST_FINDINGS: usize = 1000;

pub mod code {
    pub const WRONG_DEREFERENCE: &str = "wrong-dereference";
    pub const NOT_CODE: &str = "not-code";
    pub const METHOD_ON_UNDEF: &str = "method-on-undef";
    pub const METHOD_ON_UNBLESSED: &str = "method-on-unblessed";
    pub const MISSING_METHOD: &str = "missing-method";
    pub const MISSING_SUB: &str = "missing-sub";
    pub const ARGUMENT_COUNT: &str = "argument-count";
    pub const REFERENCE_IN_HASH: &str = "reference-in-hash";
    pub const NOT_A_NUMBER: &str = "not-a-number";
    pub const UNDECLARED_VARIABLE: &str = "undeclared-variable";
    pub const SYNTAX: &str = "syntax";
    pub const MISSING_MODULE: &str = "missing-module";
    pub const NOT_EXPORTED: &str = "not-exported";
    pub const BAD_PATTERN: &str = "bad-pattern";
    pub const BAD_TEMPLATE: &str = "bad-template";
    pub const UNKNOWN_ARGUMENT: &str = "unknown-argument";
    pub const MISSING_KEY: &str = "missing-key";
}

#[derive(Clone)]
pub struct Finding {
    pub code: &'static str,
    pub message: String,
    pub place: Place,
    pub related: Vec<(Place, String)>,
    /// A name, with or without its package, whose definition in any of the files withdraws the finding.
    pub(crate) unless_defined: Option<String>,
    /// A misspelt name, and what to write in its place.
    pub fix: Option<(Span, String)>,
}

/// A sub's inferred signature.
pub struct Signature {
    pub place: Place,
    pub name: String,
    pub text: String,
}

#[derive(Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub signatures: Vec<Signature>,
    pub notes: Vec<String>,
    /// Why the file was not checked.
    pub failure: Option<String>,
    pub(crate) defined: Vec<String>,
    /// It is a program that may run other files as its plug-ins.
    pub(crate) is_host: bool,
}

impl Place {
    pub fn line(&self) -> usize {
        self.file.line_of(self.span.start)
    }

    /// Its first line: the part before it, its own part and the rest.
    fn first_line(&self) -> [String; 3] {
        let line = self.file.line(self.line());
        let [start, end] = [self.span.start, self.span.end].map(|offset| offset.clamp(line.start, line.end));
        let parts = [(line.start, start), (start, end), (end, line.end)];
        parts.map(|(start, end)| String::from_utf8_lossy(self.file.slice(Span { start, end })).into_owned())
    }

    fn json(&self) -> Value {
        json!({ "file": self.file.name, "line": self.line(), "column": self.first_line()[0].chars().count() + 1 })
    }

    fn snippet(&self, kind: AnnotationKind) -> Snippet<'_, Annotation<'_>> {
        let [before, text, after] = self.first_line();
        let annotation = kind.span(before.len()..before.len() + text.len());
        Snippet::source([before, text, after].concat())
            .path(&*self.file.name)
            .line_start(self.line())
            .annotation(annotation)
    }
}

impl Finding {
    pub(crate) fn new(code: &'static str, place: Place, message: String) -> Finding {
        Finding { code, message, place, related: Vec::new(), unless_defined: None, fix: None }
    }

    /// Offers a name in place of the one that is written.
    pub(crate) fn suggesting(mut self, written: &str, meant: Option<&str>) -> Finding {
        let Some(meant) = meant else { return self };
        let (Span { start, .. }, text) = (self.place.span, self.place.file.slice(self.place.span));
        // A variable or a key in the same expression may have the same name.
        let rank = |&at: &usize| match text[..at].trim_ascii_end().last() {
            Some(b'>') if self.code == code::MISSING_METHOD => 0,
            Some(b'{' | b'\'' | b'"') if self.code == code::MISSING_KEY => 0,
            Some(b'$' | b'@' | b'%') => 2,
            _ => 1,
        };
        let at = words_in(text, written).min_by_key(rank).map(|at| start + at as u32);
        self.fix = at.map(|start| (Span { start, end: start + written.len() as u32 }, meant.into()));
        self.message += &format!("; did you mean {meant}?");
        self
    }

    /// `name` is as [`Module::defined_names`](crate::module::Module::defined_names) would list it.
    pub(crate) fn unless_defined(self, name: &str) -> Finding {
        Finding { unless_defined: Some(name.into()), ..self }
    }

    /// Whether its line ends in `## no check`, alone or with a list that has its code.
    pub(crate) fn is_silenced(&self) -> bool {
        let line = self.place.first_line().concat();
        let Some((_, rest)) = line.rsplit_once("## no check") else { return false };
        let list = rest.trim_start().strip_prefix('(').map(|list| list.split(')').next().unwrap_or_default());
        list.is_none_or(|list| word_in(list.replace('-', "_").as_bytes(), &self.code.replace('-', "_")).is_some())
    }

    fn json(&self) -> Value {
        let with_message = |place: &Place, message: &str| {
            let mut object = place.json();
            object["message"] = message.into();
            object
        };
        let mut object = with_message(&self.place, &self.message);
        object["code"] = self.code.into();
        object["related"] = self.related.iter().map(|(place, message)| with_message(place, message)).collect();
        object
    }

    fn text(&self) -> String {
        let first = Level::ERROR
            .primary_title(&self.message)
            .id(self.code)
            .element(self.place.snippet(AnnotationKind::Primary));
        let related = self
            .related
            .iter()
            .map(|(place, message)| Level::NOTE.primary_title(message).element(place.snippet(AnnotationKind::Context)));
        Renderer::plain().render(&[first].into_iter().chain(related).collect::<Vec<_>>()) + "\n"
    }
}

impl Report {
    pub(crate) fn unreadable(message: String) -> Report {
        Report { failure: Some(message), ..Report::default() }
    }

    pub(crate) fn render(&self, is_json: bool) -> String {
        let signatures = self.signatures.iter().map(|Signature { place, name, text }| match is_json {
            true => {
                json!({ "file": place.file.name, "line": place.line(), "sub": name, "signature": text }).to_string()
            }
            false => format!("{}:{}: {name}{text}", place.file.name, place.line()),
        });
        let findings =
            self.findings.iter().map(|finding| if is_json { finding.json().to_string() } else { finding.text() });
        signatures.chain(findings).map(|text| text + "\n").collect()
    }
}

/// The candidate that is most like a name, if any is close enough to be what was meant.
pub fn nearest<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let limit = (name.len() / 3).clamp(1, 2);
    let close = candidates.filter(|candidate| candidate.len().abs_diff(name.len()) <= limit);
    close
        .map(|candidate| (strsim::osa_distance(name, candidate), candidate))
        .filter(|(distance, _)| *distance <= limit)
        .min()
        .map(|best| best.1)
}
