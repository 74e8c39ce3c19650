//! What an `eval` string sees in a sub of package `DB`: the names around the innermost code that is not such a sub.

use super::extents::{Meaning, extents};
use super::inspection::capture_index;
use crate::base::{Frame, Vm, Window, strong_capture};
use keshi_runtime::{HashMap, Value};
use keshi_syntax::tree::{EvalScope, Name, Origin, Sigil, Sub, SubKind, VariableIndex};

pub(super) fn is_debuggers(sub: &Sub) -> bool {
    sub.kind != SubKind::Unit && &*sub.site.package == "DB"
}

#[derive(Default)]
pub(super) struct CallerScope {
    /// As [`super::EvalRequest`] takes them.
    pub lexicals: Vec<(Name, Sigil, Option<Value>)>,
    pub scope: EvalScope,
    seen: HashMap<Name, ()>,
}

impl CallerScope {
    fn is_new(&mut self, name: &Name) -> bool {
        self.seen.insert(name.clone(), ()).is_none()
    }
}

impl Vm {
    pub(super) fn caller_scope(&mut self) -> CallerScope {
        let (mut found, mut inner_start) = (CallerScope::default(), None);
        let mut next = self.find_call(self.frame, |frame| frame.routine().is_some_and(|it| !is_debuggers(&it.sub)));
        while let Some(at) = next {
            self.add_names(at, inner_start, &mut found);
            let sub = &at.routine().sub;
            inner_start = (sub.kind != SubKind::Unit).then_some(sub.span.start);
            let around = at.frame().code().and_then(|code| self.code_around(code));
            next = around.and_then(|code| self.find_call(at.frame().parent, |frame| std::ptr::eq(frame.code, &*code)));
        }
        found
    }

    /// The first frame that passes the test, from `frame` outwards. Only one with code may pass.
    fn find_call(&self, mut frame: *mut Frame, test: impl Fn(&Frame) -> bool) -> Option<Window> {
        // SAFETY: each is a frame that waits for the running `eval`, and one with code has a routine.
        unsafe {
            while !test(frame.as_ref()?) {
                frame = (*frame).parent;
            }
            Some(Window::new(frame))
        }
    }

    /// Adds those in sight where the call has got to, or else at the start of a sub that is written inside it.
    fn add_names(&mut self, at: Window, inner_start: Option<u32>, found: &mut CallerScope) {
        let (sub, node) = (&at.routine().sub, at.routine().chunk.origins[at.frame().index()].node);
        self.visit_call(at, |variables| {
            for extent in extents(sub).iter().rev() {
                let is_in_sight = match extent.meaning {
                    Meaning::Lexical(index) if sub.variable(index).origin == Origin::Captured => true,
                    _ => inner_start.map_or_else(
                        || extent.covers(sub, node),
                        |it| (extent.text.start..extent.text.end).contains(&it),
                    ),
                };
                match &extent.meaning {
                    _ if !is_in_sight || !found.is_new(&extent.name) => {}
                    Meaning::Our(package) => found.scope.ours.push((extent.name.clone(), package.clone())),
                    Meaning::Lexical(index) => {
                        found.lexicals.push((extent.name.clone(), sub.variable(*index).sigil, variables.get(extent)))
                    }
                }
            }
        });
        let captures = at.frame().code().map(|code| code.captures()).unwrap_or_default();
        for (index, variable) in (0..).map(VariableIndex).zip(&sub.variables) {
            if variable.origin == Origin::VisibleToEval && found.is_new(&variable.name) {
                let capture = capture_index(sub, index).and_then(|index| captures.get(index).cloned());
                found.lexicals.push((variable.name.clone(), variable.sigil, capture.and_then(strong_capture)));
            }
        }
    }
}
