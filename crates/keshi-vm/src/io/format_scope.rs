//! The lexical variables of a format, which are those of the innermost running call of the code around it.

use crate::base::{Body, Category, Frame, Result, Vm, new_variable};
use keshi_runtime::{Code, Ptr, Scalar, Value};
use keshi_syntax::tree::{Kind, Origin, Sigil, Span, Sub, Variable, VariableIndex};
use std::rc::Rc;

fn holds(outer: Span, inner: Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// The text in which a variable of `sub` that `format` can see has its register.
fn scope(sub: &Sub, index: VariableIndex, format: Span) -> Option<Span> {
    let declaration = sub.nodes.iter().find(|node| matches!(node.kind, Kind::Declare(own) if own == index))?;
    let scopes = sub.nodes.iter().filter(|node| {
        matches!(node.kind, Kind::Block(_) | Kind::Loop(_) | Kind::Foreach(_) | Kind::If { .. } | Kind::Try { .. })
            && holds(node.span, declaration.span)
            && holds(node.span, format)
    });
    let end = scopes.map(|node| node.span.end).min().unwrap_or(u32::MAX);
    Some(Span { start: declaration.span.end, end })
}

/// The variable as this frame has it. The outer `None` if the frame's code does not know it, and the inner if the
/// code is outside its scope.
fn find(frame: &Frame, format: &Sub, variable: &Variable) -> Option<Option<Value>> {
    let routine = frame.routine()?;
    let (sub, chunk) = (&routine.sub, &routine.chunk);
    let index = sub.variables.iter().position(|own| own.id == variable.id)?;
    let here = sub.node(chunk.origins[frame.index()].node).span;
    let mut aliases = chunk.loop_aliases.iter().filter(|it| it.1 as usize == index && holds(sub.node(it.0).span, here));
    let operand = aliases.next_back().map_or(chunk.variables[index], |it| it.2);
    let origin = sub.variables[index].origin;
    if origin == Origin::VisibleToEval || origin == Origin::Captured && !holds(sub.span, format.span) {
        return None;
    }
    let scope = scope(sub, VariableIndex(index as u32), format.span).filter(|_| origin == Origin::My);
    if operand.is_none() || scope.is_some_and(|scope| !holds(scope, Span { start: here.end, ..here })) {
        return Some(None);
    }
    Some(match (variable.sigil, &frame.variable(operand)?) {
        (Sigil::Array, own @ Value::ArrayRef(_)) | (Sigil::Hash, own @ Value::HashRef(_)) => Some(own.clone()),
        (Sigil::Array | Sigil::Hash, _) => None,
        (_, own @ Value::Cell(_)) => Some(own.clone()),
        (_, own) => Some(Value::Cell(Scalar::new(own.read()))),
    })
}

impl Vm {
    /// The format as a closure over the variables that are there now.
    pub fn bind_format(&mut self, format: &Code) -> Result<Ptr<Code>> {
        let body = Body::of(format);
        let Some(Body::Perl(function)) = body.as_deref() else { return Ok(Ptr::to(format)) };
        let mut captures = format.captures();
        for (capture, variable) in captures.iter_mut().zip(function.sub.captures()) {
            let is_ours = |frame: &&Frame| frame.routine().is_some_and(|it| Rc::ptr_eq(&it.unit, &function.unit));
            let found = self.frames().filter(is_ours).find_map(|frame| find(frame, &function.sub, variable));
            match found {
                _ if variable.origin != Origin::Captured || variable.sigil == Sigil::Code => {}
                Some(Some(live)) => *capture = live,
                Some(None) => *capture = new_variable(variable.sigil),
                None if variable.captured_early => {
                    *capture = new_variable(variable.sigil);
                    self.warn(Category::Closure, format!("Variable \"{}\" is not available", variable.name))?;
                }
                None => {}
            }
        }
        Ok(Code::new(format.description(), format.body(), captures.into()))
    }
}
