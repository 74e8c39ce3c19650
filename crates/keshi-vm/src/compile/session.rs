//! Running code a piece at a time, for a host that stays in charge: the REPL, or a program that embeds the interpreter.

use super::Origin;
use super::program::Phase;
use crate::base::{Body, Context, Result, Unit, Unwind, Vm};
use keshi_runtime::Value;
use keshi_syntax::tree::{EvalScope, Kind, Name, Site, Text, VariableId};
use keshi_syntax::{Source, SourceKind};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

/// What becomes of the variables, package and pragmas that a piece of code declares.
#[derive(Clone, Copy, PartialEq)]
pub enum Declarations {
    /// The session goes on from the end of the piece.
    Kept,
    Forgotten,
}

/// A sub at the end of a piece, whose `eval` sees all that is declared there. It is never called.
const MARKER: &str = "\n;sub Keshi::Session::end { eval '' }";

/// The declarations, package and pragmas that one piece of code leaves for the next.
#[derive(Default)]
pub struct Session {
    /// Each name with its sigil, and a cell or a reference.
    pub variables: Vec<(Name, Value)>,
    scope: Rc<EvalScope>,
    site: Option<Rc<Site>>,
}

impl Session {
    pub fn package(&self) -> Name {
        self.site.as_ref().map_or_else(|| "main".into(), |site| site.package.clone())
    }
}

impl Vm {
    /// Compiles and runs code as `eval` would, but lets errors through.
    pub fn run_piece(
        &mut self,
        session: &mut Session,
        name: &str,
        code: Text,
        declarations: Declarations,
        context: Context,
    ) -> Result<Value> {
        self.compiler.phase = Phase::Run;
        let remembers = declarations == Declarations::Kept;
        let unit = Rc::new(Unit::default());
        let (names, values): (Vec<Name>, Vec<Value>) = session.variables.iter().cloned().unzip();
        unit.statics.borrow_mut().extend((0..).map(VariableId).zip(values));
        let source = Source {
            text: code,
            package: session.package(),
            outer_variables: &names,
            outer_scope: Some(&session.scope),
            epilogue: if remembers { MARKER } else { "" },
            ..Source::new(SourceKind::Eval, name.as_bytes(), Vec::new())
        };
        let pragmas = session.site.as_ref().map_or_else(|| self.initial_pragmas(), |site| site.pragmas.clone());
        let compiled = self.compile(source, &pragmas, &unit, Origin::default());
        if let Some(next) = remembers.then(|| self.session_at_marker(&unit)).flatten().filter(|_| compiled.is_ok()) {
            *session = next;
        }
        unit.statics.borrow_mut().retain(|id, _| id.0 as usize >= names.len());
        self.run_unit(&compiled?.code, context)
    }

    fn session_at_marker(&mut self, unit: &Unit) -> Option<Session> {
        let marker = self.glob("Keshi::Session::end").replace_code(None)?;
        let body = Body::of(&marker)?;
        let Body::Perl(function) = &*body else { return None };
        let sub = &function.sub;
        let scope = sub
            .nodes
            .iter()
            .find_map(|node| if let Kind::EvalString { scope, .. } = &node.kind { Some(scope) } else { None })?;
        let variables =
            scope.lexicals.iter().map(|&index| (sub.variable(index).name.clone(), unit.variable(sub.variable(index))));
        Some(Session { variables: variables.collect(), scope: scope.clone(), site: Some(sub.site.clone()) })
    }

    /// Unwinds as `exit` does, which no `eval` catches, if the host has asked for that.
    pub(crate) fn obey_interruption(&mut self) -> Result<()> {
        let Some(is_wanted) = self.options.interruption.as_ref().map(Arc::as_ref) else { return Ok(()) };
        // A request that this misses must leave the call for attention standing.
        fence(Ordering::SeqCst);
        if is_wanted.load(Ordering::SeqCst) {
            Err(Box::new(Unwind::Exit(128 + keshi_os::signal::SIGINT)))
        } else {
            Ok(())
        }
    }
}
