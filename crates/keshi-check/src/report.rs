//! Findings, and how they are printed.

use crate::files::{Place, word_in};
use annotate_snippets::{Annotation, AnnotationKind, Level, Renderer, Snippet};
use keshi_syntax::tree::Span;
use serde_json::{Value, json};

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
}

pub struct Finding {
    pub code: &'static str,
    pub message: String,
    pub place: Place,
    pub related: Vec<(Place, String)>,
    /// A name, with or without its package, whose definition in any of the files withdraws the finding.
    pub unless_defined: Option<String>,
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
    pub defined: Vec<String>,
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
    pub fn new(code: &'static str, place: Place, message: String) -> Finding {
        Finding { code, message, place, related: Vec::new(), unless_defined: None }
    }

    /// For a name that is missing. `defined_as` is how another file would list it.
    pub fn missing(
        code: &'static str,
        place: Place,
        message: String,
        nearest: Option<&str>,
        defined_as: String,
    ) -> Finding {
        let message = message + &nearest.map_or(String::new(), |nearest| format!("; did you mean {nearest}?"));
        Finding { unless_defined: Some(defined_as), ..Finding::new(code, place, message) }
    }

    /// Whether its line ends in `## no check`, alone or with a list that has its code.
    pub fn is_silenced(&self) -> bool {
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
    pub fn unreadable(message: String) -> Report {
        Report { failure: Some(message), ..Report::default() }
    }

    pub fn render(&self, is_json: bool) -> String {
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
