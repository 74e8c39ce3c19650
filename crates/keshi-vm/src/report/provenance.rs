//! Where running code came from: its source text, and the main program's definitions. Introspection builds on this.

use crate::base::{CallKind, EMBEDDED_DIRECTORY, Frame, SourceText, Vm};
use keshi_runtime::{Code, Ptr};
use keshi_syntax::host::Use;
use keshi_syntax::pragmas::Pragmas;
use keshi_syntax::tree::{Name, Site, Span, Sub, Text};
use std::rc::Rc;

/// A stretch of source.
#[derive(Clone)]
pub struct Excerpt {
    pub source: SourceText,
    pub site: Rc<Site>,
    pub span: Span,
    /// The line on which it starts.
    pub line: u32,
}

/// What a declaration at the top of the main program, or inside it, defined.
pub enum Definition {
    Sub(Rc<Sub>),
    Format(Rc<Sub>),
    /// A phase block, and the pragmas in force after it.
    Block(Rc<Sub>, Option<Use>, Rc<Pragmas>),
    /// A sub without a body: its full name, its prototype and where it is declared.
    Declaration(String, Option<Rc<str>>, u32),
    /// A declaration that leaves no tree, such as `field`, and what is in force after it.
    Text(Span, Rc<Site>),
}

impl Definition {
    pub fn sub(&self) -> Option<&Rc<Sub>> {
        match self {
            Definition::Sub(sub) | Definition::Format(sub) | Definition::Block(sub, ..) => Some(sub),
            Definition::Declaration(..) | Definition::Text(..) => None,
        }
    }
}

pub struct MainProgram {
    pub code: Ptr<Code>,
    /// Empty unless [`Provenance::keeps_definitions`] was set while it was compiled.
    pub definitions: Vec<Definition>,
    /// The package of `DATA`, and where its text starts.
    pub data: Option<(Name, usize)>,
}

/// Renders the expression that failed, and the calls that led to it, each with the name of what it called.
pub type Explainer = fn(&Excerpt, &[(String, Excerpt)]) -> String;

#[derive(Default)]
pub struct Provenance {
    /// From the end of its compilation to the end of its run.
    pub main: Option<Rc<MainProgram>>,
    pub keeps_definitions: bool,
    /// Makes the main program stop after its `CHECK` blocks, as `-c` does.
    pub stops_after_checks: bool,
    /// The `eval` block that last caught an exception, and the expression that threw that.
    pub last_catch: Option<(Excerpt, Option<Excerpt>)>,
    /// Set by `--explain`.
    pub explainer: Option<Explainer>,
    pub last_throw: Option<Excerpt>,
    /// Of the last exception, made while its frames still existed.
    pub(crate) explanation: Option<String>,
}

impl Frame {
    /// The source of one of this frame's instructions.
    pub(crate) fn excerpt_at(&self, index: usize) -> Option<Excerpt> {
        let routine = self.routine()?;
        let node = routine.sub.node(routine.chunk.origins.get(index)?.node);
        let site = routine.chunk.place(index).site.clone();
        Some(Excerpt { source: routine.unit.source.clone(), site, span: node.span, line: node.line })
    }
}

impl Vm {
    pub fn provenance(&self) -> &Provenance {
        &self.reports.provenance
    }

    pub fn provenance_mut(&mut self) -> &mut Provenance {
        &mut self.reports.provenance
    }

    /// The expression that is running.
    pub fn excerpt(&self) -> Option<Excerpt> {
        let frame = self.frames().next()?;
        frame.excerpt_at(frame.index())
    }

    pub(crate) fn note_throw(&mut self) {
        // What Carp or another embedded module throws, it throws for its caller.
        let is_own = |excerpt: &Excerpt| !excerpt.site.file.starts_with(EMBEDDED_DIRECTORY.as_bytes());
        let thrown = self.frames().filter_map(|frame| frame.excerpt_at(frame.index())).find(is_own);
        self.reports.provenance.last_throw = thrown;
        self.reports.provenance.explanation = self.explanation_with_calls();
    }

    /// Explains the exception that has just been thrown by where in this text the parser stopped.
    pub(crate) fn explain_compilation(&mut self, text: Text, file: &[u8], first_line: u32, span: Span) {
        let line =
            first_line + text.bytes.iter().take(span.start as usize).filter(|&&byte| byte == b'\n').count() as u32;
        let site = Rc::new(Site { file: file.into(), package: "main".into(), pragmas: Rc::default() });
        let excerpt = Excerpt { source: SourceText::new(text.into()), site, span, line };
        self.reports.provenance.explanation =
            self.reports.provenance.explainer.map(|explainer| explainer(&excerpt, &[]));
    }

    /// What `--explain` adds to a message about the running expression.
    pub(crate) fn explanation(&self) -> Option<String> {
        self.explain(0)
    }

    /// The same, with the calls that led to it.
    fn explanation_with_calls(&self) -> Option<String> {
        /// Deep recursion would bury the message.
        const MOST_CALLS: usize = 20;
        self.explain(MOST_CALLS)
    }

    fn explain(&self, most_calls: usize) -> Option<String> {
        let explainer = self.reports.provenance.explainer?;
        let callers = (0..most_calls).map_while(|level| self.caller(level));
        let calls = callers.filter_map(|caller| {
            let name = match caller.kind {
                CallKind::Sub(code) => code.full_name(),
                CallKind::Require(file) | CallKind::Do(file) => file.to_string(),
                CallKind::EvalBlock | CallKind::EvalString(_) => "eval".into(),
            };
            Some((name, caller.excerpt?))
        });
        Some(explainer(&self.excerpt()?, &calls.collect::<Vec<_>>()))
    }
}
