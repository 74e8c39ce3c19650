//! Looking at the calls that are running, and reaching their variables from outside.
//!
//! A scalar that is handed out gets a cell. Machine code may know it to have none, so its frame goes
//! on in the interpreter once the call that it waits for has ended. That is arranged through the call for attention,
//! which every call ends by testing, and so costs other programs nothing.
//!
//! Invariant: an uncounted value gets a cell only in a frame that will still clear the register, and that runs no more
//! machine code before it next tests what the register holds. Any other frame gives a read-only copy.

use super::extents::{Extent, Meaning};
use crate::base::{Body, CallKind, Context, Frame, PerlFunction, Place, Result, Unit, Unwind, Vm, Window};
use keshi_bytecode::{Instruction, Lvalue, Operand};
use keshi_runtime::{Code, Ptr, Scalar, Value, flag};
use keshi_syntax::tree::{NodeId, Origin, Sigil, Sub, SubKind, VariableIndex};
use std::rc::Rc;
use std::sync::atomic::Ordering;

/// Frames, by their addresses.
#[derive(Default)]
pub(super) struct Inspections {
    /// Those that are to leave machine code when their calls end.
    waiting: Vec<usize>,
    /// Those that are being unwound, or wait for destructors or signal handlers.
    interrupted: Vec<usize>,
}

/// An expression that is running.
#[derive(Clone)]
pub struct Position {
    pub unit: Rc<Unit>,
    pub sub: Rc<Sub>,
    pub node: NodeId,
}

/// A level of `caller`.
pub struct Activation {
    pub kind: CallKind,
    /// The sub, or the file or string once that has been compiled.
    pub code: Option<Ptr<Code>>,
    /// Where the call was made.
    pub place: Place,
    pub position: Option<Position>,
    pub context: Context,
    pub has_arguments: bool,
}

fn position_of(frame: &Frame, index: usize) -> Option<Position> {
    let routine = frame.routine()?;
    Some(Position { unit: routine.unit.clone(), sub: routine.sub.clone(), node: routine.chunk.origins[index].node })
}

fn position_from(frame: &Frame) -> Option<Position> {
    std::iter::successors(Some(frame), |frame| frame.parent()).find_map(|frame| position_of(frame, frame.index()))
}

/// Where a variable is among its code's captures, unless it is a `my` variable.
pub(super) fn capture_index(sub: &Sub, index: VariableIndex) -> Option<usize> {
    let before = sub.variables[..index.0 as usize].iter();
    match sub.variable(index).origin {
        Origin::My => None,
        Origin::State => Some(sub.captures().count() + 2 * before.filter(|it| it.origin == Origin::State).count()),
        _ => Some(before.filter(|it| !matches!(it.origin, Origin::My | Origin::State)).count()),
    }
}

fn fits(sigil: Sigil, variable: &Value) -> bool {
    matches!(
        (sigil, variable),
        (Sigil::Scalar | Sigil::Code, Value::Cell(_))
            | (Sigil::Array, Value::ArrayRef(_))
            | (Sigil::Hash, Value::HashRef(_))
    )
}

/// The variables of one call of some code, or those that it has while none is running.
pub struct Variables<'a> {
    code: &'a Code,
    function: &'a PerlFunction,
    frame: Option<Window>,
    inspections: &'a mut Inspections,
}

impl Variables<'_> {
    /// The slot of a `my` variable that is in scope, or of any other.
    fn slot(&mut self, extent: &Extent, index: VariableIndex) -> Option<&mut Value> {
        let sub = &self.function.sub;
        if let Some(operand) = self.register(extent, index) {
            return Some(self.frame?.raw(operand));
        }
        let index = capture_index(sub, index).filter(|index| *index < self.code.capture_count())?;
        // SAFETY: that is inside the captures, and no handler keeps a borrow of one while other code runs.
        Some(unsafe { &mut *self.code.captures_pointer().add(index) })
    }

    fn register(&self, extent: &Extent, index: VariableIndex) -> Option<Operand> {
        let at = self.frame?;
        let (sub, chunk) = (&at.routine().sub, &at.routine().chunk);
        let node = chunk.origins[at.frame().index()].node;
        let is_inside = |body: NodeId| node < body && sub.node(body).span.start <= sub.node(node).span.start;
        let alias = chunk.loop_aliases.iter().rfind(|it| it.1 == index.0 && is_inside(it.0)).map(|it| it.2);
        let own = || chunk.variables.get(index.0 as usize).copied().filter(|_| extent.covers(sub, node));
        alias.or_else(own).filter(|operand| !operand.is_none() && operand.as_register().is_some())
    }

    fn is_interpreted(&self) -> bool {
        self.frame.is_none_or(|at| !at.routine().tiers.has_machine_code())
    }

    /// Arranges for the frame to cope with a new cell in place of a value, if it can.
    fn allow_cells(&mut self) -> bool {
        use Instruction::*;
        let Some(at) = self.frame else { return true };
        let address = std::ptr::from_ref(at.frame()).addr();
        match at.instruction() {
            _ if self.inspections.interrupted.contains(&address) => false,
            Clear { .. } | LeaveScope { .. } | Return { .. } | ReturnList { .. } | Goto { .. } => false,
            _ if self.is_interpreted() => true,
            // Machine code knows nothing of any register after this.
            EvalString { .. } => true,
            Call { dst, .. } | CallMethod { dst, .. } | CallShared { dst, .. } | Native { dst, .. } => {
                // Machine code stores a result after it has tested for attention.
                let stores_with_magic = !dst.is_none() && matches!(at.raw(dst), Value::Cell(it) if it.has(flag::MAGIC));
                if !stores_with_magic && !self.inspections.waiting.contains(&address) {
                    self.inspections.waiting.push(address);
                }
                !stores_with_magic
            }
            _ => false,
        }
    }

    /// A cell, an array reference or a hash reference. `None` if the variable does not exist now.
    pub fn get(&mut self, extent: &Extent) -> Option<Value> {
        let Meaning::Lexical(index) = extent.meaning else { return None };
        let variable = self.function.sub.variables.get(index.0 as usize)?;
        let Some(value) = self.slot(extent, index).cloned() else {
            return self.function.unit.statics.borrow().get(&variable.id).cloned();
        };
        match variable.sigil {
            Sigil::Array | Sigil::Hash => Some(value).filter(|value| fits(variable.sigil, value)),
            _ if matches!(value, Value::Cell(_))
                || value.is_counted() && self.is_interpreted()
                || self.allow_cells() =>
            {
                Some(Value::Cell(self.slot(extent, index)?.promote()))
            }
            _ => Some(Value::Cell(Scalar::read_only(value))),
        }
    }

    /// Makes the name stand for another variable of the same kind. False if the old one does not exist now, or was
    /// handed out as a copy.
    pub fn bind(&mut self, extent: &Extent, variable: Value) -> bool {
        let Meaning::Lexical(index) = extent.meaning else { return false };
        let Some(sigil) = self.function.sub.variables.get(index.0 as usize).map(|it| it.sigil) else { return false };
        let slot = self.slot(extent, index).filter(|slot| fits(sigil, slot) && fits(sigil, &variable));
        slot.map(|slot| slot.overwrite(variable)).is_some()
    }
}

impl Vm {
    /// The innermost expression that is running.
    pub fn running_position(&self) -> Option<Position> {
        position_from(self.frames().next()?)
    }

    /// The levels of `caller`, innermost first, until there are about `most`.
    pub fn activations(&self, most: usize) -> Vec<Activation> {
        let (mut all, mut inner) = (Vec::new(), None);
        for frame in self.frames() {
            for (start, context, _) in frame.catchers().filter(|catcher| catcher.2) {
                all.extend(frame.routine().map(|routine| Activation {
                    kind: CallKind::EvalBlock,
                    code: None,
                    place: routine.chunk.place(start).clone(),
                    position: position_of(frame, start),
                    context,
                    has_arguments: false,
                }));
            }
            let kind = frame.routine().map(|routine| routine.sub.kind);
            let (code, is_wrapper) = (frame.code(), self.is_wrapper(frame));
            let frame =
                if matches!(kind, Some(SubKind::Named | SubKind::Anonymous)) { self.outward(frame) } else { frame };
            let call = match (kind, code) {
                _ if is_wrapper => None,
                (Some(SubKind::Named | SubKind::Anonymous), Some(code)) => {
                    Some((CallKind::Sub(Ptr::to(code)), Some(code), frame.parent().unwrap_or(frame)))
                }
                _ => frame.label_kind().map(|kind| (kind.clone(), inner, frame)),
            };
            all.extend(call.and_then(|(kind, code, from)| {
                Some(Activation {
                    kind,
                    code: code.map(Ptr::to),
                    place: from.place()?.clone(),
                    position: position_from(from),
                    context: frame.context,
                    has_arguments: !frame.first_argument.is_null(),
                })
            }));
            inner = code.filter(|_| kind == Some(SubKind::Unit));
            if all.len() >= most {
                break;
            }
        }
        all
    }

    /// Whether the running sub is an lvalue sub whose caller wants its results themselves.
    pub fn is_called_as_lvalue(&self) -> bool {
        let is_sub = |sub: &Sub| matches!(sub.kind, SubKind::Named | SubKind::Anonymous);
        let frame = self.frames().find(|frame| frame.routine().is_some_and(|routine| is_sub(&routine.sub)));
        frame.is_some_and(|it| it.lvalue() != Lvalue::No && it.routine().is_some_and(|routine| routine.sub.is_lvalue))
    }

    /// The innermost running code whose text holds this code's, or which is running it as an `eval` string.
    pub fn code_around(&self, code: &Code) -> Option<Ptr<Code>> {
        let body = Body::of(code)?;
        let Body::Perl(PerlFunction { sub, unit, .. }) = &*body else { return None };
        if sub.kind == SubKind::Unit {
            let mut outer = self.frames().skip_while(|frame| !std::ptr::eq(frame.code, code)).skip(1);
            let CallKind::EvalString(_) = outer.next()?.label_kind()? else { return None };
            return outer.find_map(Frame::code).map(Ptr::to);
        }
        let around = self.frames().filter_map(|frame| {
            let outer = &frame.routine().filter(|routine| Rc::ptr_eq(&routine.unit, unit))?.sub;
            let holds = outer.span.start < sub.span.start && sub.span.end <= outer.span.end;
            let start = if outer.kind == SubKind::Unit { None } else { Some(holds.then_some(outer.span.start)?) };
            Some((std::cmp::Reverse(start), frame.code()?))
        });
        around.min_by_key(|(start, _)| *start).map(|(_, code)| Ptr::to(code))
    }

    /// Visits each running call of code in Perl, outermost first, or else the code at rest.
    pub fn visit_variables(&mut self, code: &Code, mut visit: impl FnMut(&mut Variables)) {
        let body = Body::of(code);
        let Some(Body::Perl(function)) = body.as_deref() else { return };
        let (mut frames, mut frame) = (Vec::new(), self.frame);
        // SAFETY: the borrow of the VM keeps each frame from ending or going on, and one with code has a routine.
        unsafe {
            while !frame.is_null() && frames.len() < code.depth() as usize {
                frames.extend(std::ptr::eq((*frame).code, code).then(|| Some(Window::new(frame))));
                frame = (*frame).parent;
            }
        }
        frames.resize(frames.len().max(1), None);
        for frame in frames.into_iter().rev() {
            visit(&mut Variables { code, function, frame, inspections: &mut self.execution.inspections });
        }
        self.keep_attention();
    }

    /// The same for one call.
    pub(super) fn visit_call(&mut self, at: Window, visit: impl FnOnce(&mut Variables)) {
        if let Some(code) = at.frame().code().map(Ptr::to)
            && let Some(Body::Perl(function)) = Body::of(&code).as_deref()
        {
            visit(&mut Variables {
                code: &code,
                function,
                frame: Some(at),
                inspections: &mut self.execution.inspections,
            });
            self.keep_attention();
        }
    }

    fn keep_attention(&self) {
        if !self.execution.inspections.waiting.is_empty() {
            self.world.attention.store(true, Ordering::Relaxed);
        }
    }

    /// Runs what the innermost frame did not ask for.
    #[inline]
    pub(crate) fn interrupt<T>(&mut self, work: impl FnOnce(&mut Vm) -> T) -> T {
        self.execution.inspections.interrupted.push(self.frame.addr());
        let result = work(self);
        self.execution.inspections.interrupted.pop();
        self.keep_attention();
        result
    }

    /// Notes that the innermost frame is leaving machine code, and says whether it had been asked to.
    pub(super) fn stop_waiting(&mut self) -> bool {
        let waiting = &mut self.execution.inspections.waiting;
        waiting.iter().position(|frame| *frame == self.frame.addr()).map(|index| waiting.swap_remove(index)).is_some()
    }

    /// [`Vm::poll`], as the last thing that an instruction does.
    #[inline(always)]
    pub(super) fn poll_after_call(&mut self) -> Result<()> {
        #[cold]
        #[inline(never)]
        fn attend(vm: &mut Vm) -> Result<()> {
            vm.attend()?;
            if vm.stop_waiting() { Err(Box::new(Unwind::Resume)) } else { Ok(()) }
        }
        if self.world.attention.load(Ordering::Relaxed) { attend(self) } else { Ok(()) }
    }
}
