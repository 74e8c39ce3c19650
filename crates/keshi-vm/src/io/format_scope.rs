//! The variables of a format: `$^A`, `$:`, and the lexicals of the innermost running call of the code around it.

use crate::base::{Body, Category, Frame, Result, Vm, new_variable};
use keshi_runtime::{Code, Glob, HashMap, Ptr, Scalar, Str, Value};
use keshi_syntax::tree::{Kind, Origin, Sigil, Span, Sub, Variable, VariableId, VariableIndex};
use std::rc::{Rc, Weak};

#[derive(Default)]
pub(super) struct Formats {
    /// `*^A` and `*:`, once a format has needed them.
    accumulator: Option<Ptr<Glob>>,
    breaks: Option<Ptr<Glob>>,
    /// By the addresses of a sub and a format, which the weak references keep from being used again.
    sightings: HashMap<(usize, usize, VariableId), Search>,
}

type Search = (Option<Sighting>, [Weak<Sub>; 2]);

keshi_runtime::holders! { Formats { accumulator, breaks } }

/// Where a sub has a variable of a format. Working that out takes a search of the whole sub.
#[derive(Clone, Copy)]
struct Sighting {
    index: usize,
    scope: Option<Span>,
}

impl Formats {
    /// `None` if the sub does not know the variable.
    fn sighting(&mut self, sub: &Rc<Sub>, format: &Rc<Sub>, variable: VariableId) -> Option<Sighting> {
        let key = (Rc::as_ptr(sub).addr(), Rc::as_ptr(format).addr(), variable);
        if let Some((known, _)) = self.sightings.get(&key) {
            return *known;
        }
        let found = sub.variables.iter().position(|own| own.id == variable).and_then(|index| {
            match sub.variables[index].origin {
                Origin::VisibleToEval => None,
                Origin::Captured if !holds(sub.span, format.span) => None,
                Origin::My => Some(Sighting { index, scope: scope(sub, VariableIndex(index as u32), format.span) }),
                _ => Some(Sighting { index, scope: None }),
            }
        });
        if self.sightings.len() == self.sightings.capacity() {
            self.sightings.retain(|_, (_, subs)| subs.iter().all(|sub| sub.strong_count() > 0));
            self.sightings.reserve(self.sightings.len());
        }
        self.sightings.insert(key, (found, [sub, format].map(Rc::downgrade)));
        found
    }
}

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
fn find(formats: &mut Formats, frame: &Frame, format: &Rc<Sub>, variable: &Variable) -> Option<Option<Value>> {
    let routine = frame.routine()?;
    let (sub, chunk) = (&routine.sub, &routine.chunk);
    let Sighting { index, scope } = formats.sighting(sub, format, variable.id)?;
    let here = sub.node(chunk.origins[frame.index()].node).span;
    let mut aliases = chunk.loop_aliases.iter().filter(|it| it.1 as usize == index && holds(sub.node(it.0).span, here));
    let operand = aliases.next_back().map_or(chunk.variables[index], |it| it.2);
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
        if format.capture_count() == 0 {
            return Ok(Ptr::to(format));
        }
        let (mut captures, mut is_changed) = (format.captures(), false);
        let address = |value: &Value| match value {
            Value::Cell(cell) => Some(cell.address()),
            _ => value.referent().map(|object| object.address()),
        };
        for (capture, variable) in captures.iter_mut().zip(function.sub.captures()) {
            if variable.origin != Origin::Captured || variable.sigil == Sigil::Code {
                continue;
            }
            let is_ours = |frame: &&Frame| frame.routine().is_some_and(|it| Rc::ptr_eq(&it.unit, &function.unit));
            let mut formats = std::mem::take(&mut self.files.formats);
            let found =
                self.frames().filter(is_ours).find_map(|frame| find(&mut formats, frame, &function.sub, variable));
            self.files.formats = formats;
            let live = match found {
                Some(Some(live)) => live,
                Some(None) => new_variable(variable.sigil),
                None if variable.captured_early => {
                    self.warn(Category::Closure, format!("Variable \"{}\" is not available", variable.name))?;
                    new_variable(variable.sigil)
                }
                None => continue,
            };
            is_changed |= address(&live).is_none_or(|live| Some(live) != address(capture));
            *capture = live;
        }
        Ok(if is_changed { Code::new(format.description(), format.body(), captures.into()) } else { Ptr::to(format) })
    }

    /// `$^A`
    pub fn format_accumulator(&mut self) -> Ptr<Scalar> {
        self.format_variable("\x01", |formats| &mut formats.accumulator)
    }

    /// `$:`
    pub fn format_breaks(&mut self) -> Str {
        self.format_variable(":", |formats| &mut formats.breaks).get().plain_str()
    }

    /// A compartment has variables of its own, which are not remembered.
    #[inline]
    fn format_variable(&mut self, name: &str, known: fn(&mut Formats) -> &mut Option<Ptr<Glob>>) -> Ptr<Scalar> {
        if self.symbols.is_confined() {
            return self.glob(name).scalar();
        } else if let Some(glob) = known(&mut self.files.formats) {
            return glob.scalar();
        }
        let glob = self.glob(name);
        known(&mut self.files.formats).insert(glob).scalar()
    }
}
