//! Call frames.
//!
//! A frame lives on the native stack and points to its caller. Nothing is recorded per statement: the place, the
//! enclosing `eval` blocks and the loops are all found from the program counter.

use crate::base::{Context, Place, Routine, Slot, Vm};
use keshi_bytecode::{Instruction, Lvalue, Op, RegionKind};
use keshi_runtime::{Array, Code, Ptr, Str, Value};
use keshi_syntax::pragmas::Pragmas;
use keshi_syntax::tree::{Site, SubKind};
use std::mem::ManuallyDrop;
use std::ptr;
use std::rc::Rc;

#[repr(C)]
pub struct Frame {
    /// The registers, constants and captures, as operands number them.
    pub(crate) tables: [*mut Value; 3],
    /// The instruction that is running, whenever other code might look.
    pub(crate) pc: *const Op,
    /// Null in a frame that only lends its place.
    pub(crate) routine: *const Routine,
    pub(crate) code: *const Code,
    pub(crate) parent: *mut Frame,
    /// The arguments as they were passed, on the list stack.
    pub(crate) first_argument: *mut Value,
    /// The first that has not been shifted; null once `@_` is a real array.
    pub(crate) next_argument: *mut Value,
    /// Also where this frame's own lists start.
    pub(crate) arguments_end: *mut Value,
    /// Once `@_` is real: this call's array, and the one that it displaced.
    pub(crate) real_arguments: Option<Box<RealArguments>>,
    /// What the routine returns.
    pub(crate) result: ManuallyDrop<Value>,
    /// The last match and the height of the undo log as the call began. Both may be `u32::MAX` if it changes neither.
    pub(crate) outer_match: u32,
    pub(crate) outer_undo_height: u32,
    pub(crate) context: Context,
    /// Read only if there is no routine.
    pub(crate) label: *const Label,
}

type RealArguments = (Ptr<Array>, Option<Ptr<Array>>);

/// What a frame without a routine stands for.
pub(crate) struct Label {
    place: Place,
    kind: Option<CallKind>,
}

#[derive(Clone)]
pub enum CallKind {
    Sub(Ptr<Code>),
    /// `eval BLOCK`, or a native caller that catches exceptions.
    EvalBlock,
    /// With its text.
    EvalString(Str),
    /// `require`, with the name that was asked for.
    Require(Str),
    /// `do FILE`, with the name.
    Do(Str),
}

impl Frame {
    /// A frame for a call from the running one. Machine code fills in the same fields.
    #[inline(always)]
    pub(crate) fn calling(
        vm: &Vm,
        code: &Code,
        routine: &Routine,
        registers: *mut Value,
        first: *mut Value,
        context: Context,
    ) -> Frame {
        Frame {
            tables: [registers, routine.constants.as_ptr().cast_mut(), code.captures_pointer()],
            pc: routine.chunk.code.as_ptr(),
            routine,
            code,
            first_argument: first,
            next_argument: first,
            ..Frame::above(vm, context)
        }
    }

    /// The same, with nothing to run.
    #[inline(always)]
    fn above(vm: &Vm, context: Context) -> Frame {
        Frame {
            tables: [ptr::null_mut(); 3],
            pc: ptr::null(),
            routine: ptr::null(),
            code: ptr::null(),
            parent: vm.frame,
            first_argument: ptr::null_mut(),
            next_argument: ptr::null_mut(),
            arguments_end: vm.stack.top,
            real_arguments: None,
            label: ptr::null(),
            result: ManuallyDrop::new(Value::Undef),
            outer_match: vm.last_match,
            outer_undo_height: vm.undo.height,
            context,
        }
    }

    pub(crate) fn routine(&self) -> Option<&Routine> {
        // SAFETY: a frame's code keeps its routines alive.
        unsafe { self.routine.as_ref() }
    }

    pub(crate) fn code(&self) -> Option<&Code> {
        // SAFETY: the call holds a count on its code.
        unsafe { self.code.as_ref() }
    }

    /// What the instruction that made this call wants of an lvalue sub.
    pub(crate) fn lvalue(&self) -> Lvalue {
        match self.parent().and_then(|parent| Some(parent.routine()?.chunk.code[parent.index()].instruction)) {
            Some(Instruction::Call { lvalue, .. } | Instruction::CallMethod { lvalue, .. }) => lvalue,
            _ => Lvalue::No,
        }
    }

    /// Whether the running instruction is a call whose results are to be aliased, as by `foreach` or `\`.
    pub(crate) fn wants_cells(&self) -> bool {
        let instruction = self.routine().map(|routine| routine.chunk.code[self.index()].instruction);
        matches!(instruction, Some(Instruction::Call { callee, .. }) if callee.is_raw())
    }

    /// Whether a native function runs this sub as its block, as `first` does.
    pub(crate) fn is_callback(&self) -> bool {
        let call = self.parent().and_then(|parent| Some(parent.routine()?.chunk.code[parent.index()].instruction));
        self.first_argument.is_null()
            && self.routine().is_some_and(|routine| matches!(routine.sub.kind, SubKind::Named | SubKind::Anonymous))
            && matches!(call, Some(Instruction::Call { .. } | Instruction::CallMethod { .. }))
    }

    pub(crate) fn parent(&self) -> Option<&Frame> {
        // SAFETY: a caller's frame outlives its callee's.
        unsafe { self.parent.as_ref() }
    }

    pub(crate) fn is_in_eval_block(&self) -> bool {
        self.catchers().next().is_some()
    }

    /// A copy of `@_`, unless that is a real array.
    pub(crate) fn unshifted_arguments(&self) -> Option<Ptr<Array>> {
        let shifted = (self.next_argument as usize).checked_sub(self.first_argument as usize)? / size_of::<Value>();
        Some(Array::from_values(self.arguments()?.into_iter().skip(shifted)))
    }

    /// The slot that `$_[index]` stands for, unless it is a constant.
    pub(crate) fn argument_slot(&self, index: usize) -> Option<Slot> {
        if let Some(real) = &self.real_arguments {
            return Slot::element(&real.0, index);
        }
        let argument = self.next_argument.wrapping_add(index);
        // SAFETY: the arguments that have not been shifted lie on the list stack until the call ends.
        unsafe {
            let is_passed = !self.next_argument.is_null() && argument < self.arguments_end;
            (is_passed && !matches!(*argument, Value::Literal(_))).then(|| Slot::behind(&mut *argument))
        }
    }

    /// How many slots [`Frame::argument_slot`] can give.
    pub(crate) fn argument_count(&self) -> usize {
        match &self.real_arguments {
            Some(real) => real.0.len(),
            None if self.next_argument.is_null() => 0,
            None => (self.arguments_end.addr() - self.next_argument.addr()) / size_of::<Value>(),
        }
    }

    /// A copy of the slot of one of its routine's variables.
    pub(crate) fn variable(&self, operand: keshi_bytecode::Operand) -> Option<Value> {
        let table = self.tables.get(operand.table()).filter(|_| !self.routine.is_null())?;
        // SAFETY: `Chunk::verify` proves that the operands of variables are inside their tables.
        Some(unsafe { &*table.byte_add(operand.offset()) }.clone())
    }

    fn label(&self) -> Option<&Label> {
        // SAFETY: the label lives beside the frame, in `with_frame`.
        self.routine.is_null().then(|| unsafe { &*self.label })
    }

    /// The index of the running instruction.
    pub(crate) fn index(&self) -> usize {
        self.routine().map_or(0, |routine| (self.pc as usize - routine.chunk.code.as_ptr() as usize) / size_of::<Op>())
    }

    pub(crate) fn place(&self) -> Option<&Place> {
        self.routine().map(|routine| routine.chunk.place(self.index())).or(self.label().map(|label| &label.place))
    }

    /// The `eval` and `try` blocks around the running instruction: where each starts, its context, and whether it is
    /// an `eval`.
    pub(crate) fn catchers(&self) -> impl Iterator<Item = (usize, Context, bool)> {
        self.routine().filter(|routine| routine.catches).into_iter().flat_map(|routine| {
            routine.chunk.regions_at(self.index()).filter_map(|region| match region.kind {
                RegionKind::Catch { variable, context, .. } => {
                    Some((region.start as usize, context, variable.is_none()))
                }
                _ => None,
            })
        })
    }

    pub(crate) fn label_kind(&self) -> Option<&CallKind> {
        self.label()?.kind.as_ref()
    }

    /// The arguments as they were passed, for `@DB::args`.
    pub(crate) fn arguments(&self) -> Option<Vec<Value>> {
        if self.first_argument.is_null() {
            return None;
        }
        // SAFETY: the arguments stay on the list stack, and their aliases stay good, until the call ends.
        unsafe {
            let count = self.arguments_end.offset_from_unsigned(self.first_argument);
            let passed = (0..count).map(|index| Slot::behind(&mut *self.first_argument.add(index)).get().clone());
            let Some(real) = &self.real_arguments else { return Some(passed.collect()) };
            let shifted = count.saturating_sub(real.0.len());
            Some(passed.take(shifted).chain((0..real.0.len()).map(|index| real.0.slot(index))).collect())
        }
    }
}

impl Vm {
    pub(crate) fn frames(&self) -> impl Iterator<Item = &Frame> {
        // SAFETY: each frame unlinks itself before it ends, and the borrow of the VM keeps any from ending.
        std::iter::successors(unsafe { self.frame.as_ref() }, |frame| unsafe { frame.parent.as_ref() })
    }

    /// The code of the innermost frame that has any.
    pub fn running_code(&self) -> Option<&Code> {
        self.frames().find_map(Frame::code)
    }

    /// The expression that is running, and its sub.
    pub fn running_node(&self) -> Option<(&Rc<keshi_syntax::tree::Sub>, keshi_syntax::tree::NodeId)> {
        let frame = self.frames().next()?;
        frame.routine().map(|routine| (&routine.sub, routine.chunk.origins[frame.index()].node))
    }

    /// Whether the caller of the running lvalue sub means to assign to its result.
    pub fn is_result_assigned(&self) -> bool {
        self.frames().next().is_some_and(|frame| frame.lvalue() == Lvalue::Assign)
    }

    /// The statement that is running.
    pub fn place(&self) -> Place {
        self.frames().next().and_then(Frame::place).cloned().unwrap_or_else(|| Place {
            site: Rc::new(Site { file: Rc::from(&b"-"[..]), package: "main".into(), pragmas: Rc::default() }),
            line: 0,
        })
    }

    pub fn pragmas(&self) -> Option<&Pragmas> {
        Some(&self.frames().next()?.place()?.site.pragmas)
    }

    /// Whether the running statement has a bit of `$^H`.
    #[inline]
    pub fn has_hint(&self, hint: u32) -> bool {
        self.frames().next().and_then(Frame::routine).is_none_or(|routine| routine.hints & hint != 0)
            && self.statement_has_hint(hint)
    }

    #[inline(never)]
    fn statement_has_hint(&self, hint: u32) -> bool {
        self.pragmas().is_some_and(|pragmas| pragmas.has(hint))
    }

    /// Runs `work` as if from `place`, which is how `BEGIN` blocks see the line being compiled. With a `kind`, `caller`
    /// reports one more level, called from `place`; `$^S` takes any kind but `Sub` and `Require` as an `eval`.
    pub fn with_frame<T>(
        &mut self,
        place: Place,
        kind: Option<CallKind>,
        context: Context,
        work: impl FnOnce(&mut Vm) -> T,
    ) -> T {
        let label = Label { place, kind };
        let mut frame = Frame { label: &label, ..Frame::above(self, context) };
        let parent = std::mem::replace(&mut self.frame, &mut frame);
        let result = work(self);
        self.frame = parent;
        result
    }
}

impl keshi_runtime::Holder for Frame {
    fn visit(&self, walk: &mut keshi_runtime::Walk) {
        self.code().map(Ptr::to).visit(walk);
        self.real_arguments.visit(walk);
    }
}
