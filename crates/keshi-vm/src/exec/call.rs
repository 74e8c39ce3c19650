//! Calling subs.
//!
//! Arguments lie on the list stack for the whole call. A variable is passed as a pointer to its slot, and gets a cell
//! only if the callee makes `@_` a real array. A callee returns one value, or leaves a list above its arguments.

use crate::base::{Body, Builtin, Category, Context, Frame, HandedOn, LIST, Result, Routine, Slot, Unwind, Vm, Window};
use crate::exec::machine::{WARNED_DEPTH, Words};
use crate::exec::ops::Flow;
use crate::magic::Creation;
use keshi_bytecode::Label;
use keshi_runtime::{Array, Code, Ptr, Scalar, Value, flag};
use keshi_syntax::tree::SubKind;
use std::mem::ManuallyDrop;
use std::ptr;

/// The cell that an argument stands for.
#[inline(always)]
pub(super) fn cell_of_argument(argument: &mut Value) -> Ptr<Scalar> {
    if let Value::Literal(_) = argument {
        *argument = Value::Cell(Scalar::literal(Slot::behind(argument).get().read()));
    }
    Slot::behind(argument).get().promote()
}

/// The entry of a routine that has no machine code, and of any call that machine code declines.
///
/// # Safety
/// As for [`Vm::invoke`], and the code has a routine for the context. Its body cannot change while its depth is above zero.
pub(crate) unsafe extern "C" fn interpret_call(
    vm: *mut Vm,
    code: *const Code,
    first: *mut Value,
    context: Context,
) -> Words {
    // SAFETY: as the caller promises.
    let (vm, code, routine) = unsafe { (&mut *vm, &*code, Routine::of(&*code, context).unwrap_unchecked()) };
    let start = match vm.is_cold(routine) {
        true => Flow::Jump(Label(0)),
        false
            if vm.debugger.is_some()
                // SAFETY: as the caller promises.
                && let Some(result) = unsafe { vm.wrap_call(code, first, context) } =>
        {
            return Words::ending(result);
        }
        false if let Some(start) = vm.warm_routine(routine) => start,
        // SAFETY: it has just been compiled.
        false => return unsafe { routine.tiers.entry.get()(vm, code, first, context) },
    };
    // Machine code that calls this takes no count.
    let _held = Ptr::to(code);
    let count = routine.chunk.register_count as usize;
    let mut frame = ManuallyDrop::new(Frame::calling(vm, code, routine, vm.registers.top, first, context));
    let frame: *mut Frame = &raw mut *frame;
    let is_deep = frame.addr() < vm.native_limit
        || vm.registers.top.wrapping_add(count) > vm.registers.end
        || code.depth() == WARNED_DEPTH;
    if is_deep && let Err(unwind) = vm.deepen(frame.addr(), count).and_then(|()| vm.warn_of_depth(code)) {
        return Words::ending(Err(unwind));
    }
    // SAFETY: the frame is complete, and its registers hold no counted values.
    unsafe {
        vm.enter_frame(frame);
        let outcome = vm.carry_on(Window::new(frame), Ok(start));
        Words::ending(vm.leave_routine(frame, outcome))
    }
}

impl Vm {
    /// Calls code with values, or cells to alias. In list context it returns as a [`crate::base::NativeFunction`] does,
    /// so that such a function can pass the result on; otherwise it returns one plain value.
    pub fn call(&mut self, code: &Code, arguments: &[Value], context: Context) -> Result<Value> {
        self.call_with(code, arguments.iter().cloned(), context)
    }

    #[inline(always)]
    fn call_with(&mut self, code: &Code, arguments: impl Iterator<Item = Value>, context: Context) -> Result<Value> {
        let start = self.stack.top;
        self.stack.push_each(arguments);
        // SAFETY: the arguments were just pushed.
        unsafe {
            let end = self.stack.top;
            let result = self.reenter(code, start, context);
            self.finish(result, start, end, context)
        }
    }

    pub fn call_list(&mut self, code: &Code, arguments: &[Value]) -> Result<Vec<Value>> {
        self.list_result(|vm| vm.call(code, arguments, Context::List))
    }

    /// Like [`Vm::call`] for code that shares the current `@_`: a block, a `sort` routine, a file or an `eval` string.
    #[inline]
    pub fn call_block(&mut self, code: &Code, context: Context) -> Result<Value> {
        let start = self.stack.top;
        // SAFETY: there are no arguments.
        unsafe {
            let result = self.reenter(code, ptr::null_mut(), context);
            self.finish(result, start, start, context)
        }
    }

    /// Calls a built-in function for one value.
    pub fn call_builtin(&mut self, function: Builtin, arguments: &[Value]) -> Result<Value> {
        let function = self.builtins[function as usize];
        self.scalar_result(|vm| function(vm, arguments, Context::Scalar))
    }

    /// The same in any context. It returns as a [`crate::base::NativeFunction`] does.
    pub fn call_builtin_in(&mut self, function: Builtin, arguments: &[Value], context: Context) -> Result<Value> {
        self.builtins[function as usize](self, arguments, context)
    }

    /// Dies unless a call of the code can be assigned to.
    #[cold]
    pub fn check_lvalue(&mut self, code: &Code) -> Result<()> {
        if code.description().is_lvalue || !code.is_defined() {
            return Ok(());
        }
        Err(self.error(format!("Can't modify non-lvalue subroutine call of &{}", code.full_name())))
    }

    /// Runs something that returns as a [`crate::base::NativeFunction`] does, for its last value.
    pub fn scalar_result(&mut self, work: impl FnOnce(&mut Vm) -> Result<Value>) -> Result<Value> {
        let start = self.stack.top;
        let result = work(self);
        // SAFETY: `work` can only have pushed.
        unsafe { self.finish(result, start, start, Context::Scalar) }
    }

    /// The same, for all of its values.
    pub fn list_result(&mut self, work: impl FnOnce(&mut Vm) -> Result<Value>) -> Result<Vec<Value>> {
        let start = self.stack.top;
        let result = work(self);
        // SAFETY: `work` can only have pushed.
        unsafe {
            let values = result.and_then(|result| match result {
                Value::Hole => self.stack.above(start).iter().map(|value| self.fetch(value)).collect(),
                value => Ok(vec![value]),
            });
            self.stack.truncate(start);
            values
        }
    }

    /// Drops the arguments from `start` to `end`, and reduces the results to what the context wants.
    ///
    /// # Safety
    /// Both are heights of the list stack, above anything that is still borrowed.
    #[inline(always)]
    pub(crate) unsafe fn finish(
        &mut self,
        result: Result<Value>,
        start: *mut Value,
        end: *mut Value,
        context: Context,
    ) -> Result<Value> {
        // SAFETY: as the caller promises.
        unsafe {
            let result = match result {
                Ok(Value::Hole) if context == Context::List => {
                    self.stack.remove(start, end);
                    return Ok(LIST);
                }
                Ok(Value::Hole) => self.last_value(end),
                Ok(Value::Cell(cell)) => self.get_scalar(&cell),
                other => other,
            };
            self.stack.truncate(start);
            result
        }
    }

    /// # Safety
    /// `mark` is a height of the list stack.
    pub(crate) unsafe fn last_value(&mut self, mark: *mut Value) -> Result<Value> {
        // SAFETY: as the caller promises.
        match unsafe { self.stack.above(mark) }.last() {
            Some(value) => self.fetch(value),
            None => Ok(Value::Undef),
        }
    }

    /// Runs code on the arguments from `first` to the top of the list stack, and leaves them there. With a null
    /// `first` the code shares the current `@_`. An lvalue sub returns cells.
    ///
    /// # Safety
    /// `first` is null or a height of the list stack.
    #[inline(always)]
    pub(crate) unsafe fn invoke(&mut self, code: &Code, first: *mut Value, context: Context) -> Result<Value> {
        // SAFETY: as the caller promises, and the entry is the code's own.
        unsafe {
            match Routine::of(code, context) {
                Some(routine) => routine.tiers.entry.get()(self, code, first, context).outcome(),
                None => self.invoke_other(code, first, context),
            }
        }
    }

    /// The same from the middle of an instruction, whose taint the code must not clear.
    ///
    /// # Safety
    /// As for `invoke`.
    #[inline(always)]
    unsafe fn reenter(&mut self, code: &Code, first: *mut Value, context: Context) -> Result<Value> {
        let taint = self.taint;
        // SAFETY: as the caller promises.
        let result = unsafe { self.invoke(code, first, context) };
        self.taint = taint;
        result
    }

    /// # Safety
    /// As for `invoke`.
    #[inline(never)]
    unsafe fn invoke_other(&mut self, code: &Code, first: *mut Value, context: Context) -> Result<Value> {
        self.check_depth()?;
        let Some(body) = Body::of(code) else {
            let code = self.stand_in(code)?;
            // SAFETY: as the caller promises.
            return unsafe { self.invoke(&code, first, context) };
        };
        match &*body {
            Body::Constant { values, is_list: false } => Ok(values.first().cloned().unwrap_or_default()),
            Body::Constant { values, .. } if context == Context::Scalar && !values.is_empty() => {
                Ok(values.len().into())
            }
            Body::Constant { values, .. } => self.list(values.iter().cloned()),
            Body::Native { .. } if first.is_null() => {
                let shared = self.globs.topic.existing_array().unwrap_or_else(Array::new);
                let arguments: Vec<_> = self.array_cells(&shared)?;
                self.call(code, &arguments, context)
            }
            // SAFETY: the arguments stay on the stack until this returns, and only this borrows them.
            Body::Native { function, aliases, .. } => unsafe {
                if self.guards_natives
                    && let Some(result) = self.wrap_call(code, first, context)
                {
                    return result;
                }
                let arguments = self.stack.above(first);
                let aliases =
                    *aliases || (code.has(flag::LVALUE) && self.frames().next().is_some_and(Frame::wants_cells));
                for argument in arguments.iter_mut() {
                    if aliases {
                        if !matches!(argument, Value::Cell(_)) {
                            let cell = cell_of_argument(argument);
                            argument.overwrite(Value::Cell(cell));
                        }
                    } else if matches!(argument, Value::Alias(_) | Value::Literal(_) | Value::Cell(_) | Value::Hole) {
                        let value = match Slot::behind(argument).peek() {
                            slot @ (Value::Cell(_) | Value::Hole) => self.fetch(&slot.clone())?,
                            value => value.clone(),
                        };
                        argument.overwrite(value);
                    }
                }
                if self.guards_natives {
                    return self.as_written(|vm| vm.call_guarded(code, &**function, arguments, context));
                }
                function.call(self, arguments, context)
            },
            Body::Perl(function) => {
                let routine = self.routine(function, context)?;
                if code.capture_count() < function.sub.capture_slots() {
                    return Err(self.error("Closure prototype called"));
                }
                // SAFETY: lowering ran no code, so the body is the same. Its chunk names no more captures than that.
                unsafe { code.set_entry(context as usize, std::rc::Rc::as_ptr(&routine).cast()) };
                drop(routine);
                drop(body);
                // SAFETY: as the caller promises.
                unsafe { self.invoke(code, first, context) }
            }
        }
    }

    /// What runs in place of code without a body: a newer sub of its name, or its package's `AUTOLOAD`.
    #[cold]
    pub(crate) fn find_stand_in(&mut self, code: &Code) -> Result<Option<Ptr<Code>>> {
        let description = code.description();
        if description.name.bytes() == b"__ANON__" || description.is_lexical {
            return Ok(None);
        }
        let mut defined = |name: &str| self.find_glob(name)?.code().filter(|code| code.is_defined());
        if let Some(newer) = defined(&code.full_name()) {
            return Ok(Some(newer));
        }
        let Some(autoloader) = defined(&format!("{}::AUTOLOAD", description.package)) else { return Ok(None) };
        self.set_autoload_name(&autoloader, code.full_name()).map(|()| Some(autoloader))
    }

    pub fn stand_in(&mut self, code: &Code) -> Result<Ptr<Code>> {
        if let Some(found) = self.find_stand_in(code)? {
            return Ok(found);
        }
        self.refuse_inherited_autoloader(code)?;
        Err(match code.description().name.bytes() {
            b"__ANON__" => self.error("Undefined subroutine called"),
            _ => self.undefined_sub_error(&code.full_name()),
        })
    }

    /// Makes a frame the innermost.
    ///
    /// # Safety
    /// It is complete, and stays where it is until [`Vm::leave_routine`].
    #[inline(always)]
    pub(crate) unsafe fn enter_frame(&mut self, frame: *mut Frame) {
        // SAFETY: as the caller promises. This frame is one more for its code.
        unsafe {
            let (code, routine) = (&*(*frame).code, &*(*frame).routine);
            code.set_depth(code.depth() + 1);
            self.registers.top = (*frame).tables[0].wrapping_add(routine.chunk.register_count as usize);
        }
        self.frame = frame;
    }

    /// # Safety
    /// `frame` is the innermost, and its routine has ended with `outcome`.
    #[inline(always)]
    pub(crate) unsafe fn leave_routine(&mut self, frame: *mut Frame, mut outcome: Result<()>) -> Result<Value> {
        // SAFETY: the frame and its code last until its caller goes on.
        unsafe {
            let height = (*frame).outer_undo_height as usize;
            if self.undo.len() > height || (*frame).real_arguments.is_some() {
                outcome = self.clean_up(height, outcome);
            }
            let (code, routine, result) = (&*(*frame).code, &*(*frame).routine, (*frame).result.take());
            self.frame = (*frame).parent;
            self.registers.top = (*frame).tables[0];
            if (*frame).outer_match != u32::MAX {
                self.last_match = (*frame).outer_match;
            }
            code.set_depth(code.depth() - 1);
            match outcome {
                Ok(()) => Ok(result),
                Err(unwind) => self.leave_early(unwind, routine.sub.kind, (*frame).context, result),
            }
        }
    }

    #[inline(never)]
    fn leave_early(&mut self, unwind: Box<Unwind>, kind: SubKind, context: Context, result: Value) -> Result<Value> {
        drop(result);
        if !matches!(*unwind, Unwind::TailCall(..)) || kind == SubKind::Block {
            return Err(unwind);
        }
        self.tail_call(*unwind, context)
    }

    #[cold]
    fn warn_of_depth(&mut self, code: &Code) -> Result<()> {
        let message = match code.description().name.bytes() {
            _ if code.depth() != WARNED_DEPTH => return Ok(()),
            b"sub" if self.debugger.is_some() && code.full_name() == "DB::sub" => return Ok(()),
            b"__ANON__" => "Deep recursion on anonymous subroutine".into(),
            _ => format!("Deep recursion on subroutine \"{}\"", code.full_name()),
        };
        self.warn(Category::Recursion, message)
    }

    /// Undoes what the ending call localised, and gives the caller its `@_` back.
    #[inline(never)]
    fn clean_up(&mut self, height: usize, result: Result<()>) -> Result<()> {
        let outcome = match result {
            _ if self.is_ending_pattern_block() => Ok(()),
            Ok(()) => self.unwind_to(height),
            Err(_) => self.interrupt(|vm| vm.unwind_to(height)),
        };
        // SAFETY: the ending call's frame is still the innermost.
        if let Some(real) = unsafe { (*self.frame).real_arguments.take() } {
            self.globs.topic.replace_array(real.1);
        }
        outcome.and(result)
    }

    /// Finishes a `goto &sub`. A chain of them runs in this one loop, so that it needs no more stack.
    #[inline(never)]
    fn tail_call(&mut self, mut request: Unwind, context: Context) -> Result<Value> {
        if self.execution.tail_calls.0 == self.frame as usize
            && self.execution.tail_calls.1 == self.registers.top as usize
        {
            return Err(Box::new(request));
        }
        let outer =
            std::mem::replace(&mut self.execution.tail_calls, (self.frame as usize, self.registers.top as usize));
        let result = loop {
            let Unwind::TailCall(code, arguments) = request else { break Err(Box::new(request)) };
            let arguments = match arguments {
                HandedOn::Passed(arguments) => arguments,
                HandedOn::Real(array) if array.has(flag::MAGIC) => match self.array_cells(&array) {
                    Ok(cells) => cells,
                    Err(unwind) => break Err(unwind),
                },
                HandedOn::Real(array) if array.count() == 1 && array.is_plain() => {
                    (0..array.len()).map(|index| array.replace(index, Value::Undef)).collect()
                }
                HandedOn::Real(array) => (0..array.len()).map(|index| array.slot(index)).collect(),
            };
            let call = |vm: &mut Vm| match vm.debugger {
                Some(_) => vm.debug_goto(&code, arguments, context),
                None => vm.call_with(&code, arguments.into_iter(), context),
            };
            match self.poll().and_then(|()| call(self)) {
                Err(unwind) => request = *unwind,
                result => break result,
            }
        };
        self.execution.tail_calls = outer;
        result
    }

    /// Whether the code assigns to `$_[0]`. It is lowered now if it has not been.
    #[inline]
    pub(crate) fn changes_invocant(&mut self, code: &Code, context: Context) -> Result<bool> {
        if let Some(routine) = Routine::of(code, context) {
            return Ok(routine.chunk.changes_invocant);
        }
        match Body::of(code).as_deref() {
            Some(Body::Perl(function)) => Ok(self.routine(function, context)?.chunk.changes_invocant),
            _ => Ok(false),
        }
    }

    fn array_cells(&mut self, array: &Array) -> Result<Vec<Value>> {
        (0..self.array_len(array)?)
            .map(|index| self.array_cell(array, index as i64, Creation::Now).map(Value::Cell))
            .collect()
    }

    /// Makes the innermost call's `@_` a real array.
    pub fn real_arguments(&mut self) -> Ptr<Array> {
        self.realize_arguments();
        self.globs.topic.array()
    }

    /// The same, but makes no array outside a call.
    pub(crate) fn realize_arguments(&mut self) {
        // SAFETY: the frame is live, and its arguments are on the stack.
        unsafe {
            // A block that a native function runs shares the arguments of the sub around that call.
            let mut owner = self.frame;
            while !owner.is_null() && (*owner).first_argument.is_null() {
                owner = (*owner).parent;
            }
            if let Some(frame) = owner.as_mut().filter(|frame| !frame.next_argument.is_null()) {
                let count = frame.arguments_end.offset_from_unsigned(frame.next_argument);
                let array = Array::from_values((0..count).map(|index| match frame.next_argument.add(index) {
                    hole if matches!(*hole, Value::Hole) => Value::Hole,
                    argument => Value::Cell(cell_of_argument(&mut *argument)),
                }));
                frame.next_argument = ptr::null_mut();
                frame.real_arguments = Some(Box::new((array.clone(), self.globs.topic.replace_array(Some(array)))));
            }
        }
    }
}
