//! The dispatch loop that passes the mark from an instruction's operands to its results.
//!
//! As in perl, reading a tainted value taints the rest of its statement, until an assignment, a match or the return
//! of a sub clears that. A built-in function passes the mark on unless it is listed here as not doing so.

use super::{checks, lists};
use crate::ops::{self, Flow};
use crate::window::{Mark, Window};
use crate::{Result, Unwind, Vm, machine};
use keshi_bytecode::{Context, Field, Instruction::*, Op, Operand};
use keshi_runtime::{Value, flag};

/// Functions whose results, or whose buffers, come from outside the program.
const SOURCES: &str = "getc,glob,msgrcv,read,readdir,readline,readline files,readlink,readpipe,recv,shmread,sysread";
/// Those of them that read a handle, which can be trusted.
const READERS: &str = "getc,read,readdir,readline,recv,sysread";
/// Functions whose results are values that they were given or that other code returned, each with its own mark.
const HANDING_ON: &str = "do file,each,named capture,repeat cells,repeat list,require,sort,splice,tie,tied";

impl Vm {
    /// The interpreter's loop, with the checks and the spread of taint around each instruction.
    #[cold]
    pub(crate) fn interpret_with_taint(&mut self, at: Window, first: &Op) -> Result<Flow> {
        let (chunk, outer) = (&at.routine().chunk, (self.taint.is_seen, self.taint.in_statement));
        at.frame().pc = first;
        let (mut index, mut statement) = (at.frame().index(), None);
        let outcome = loop {
            if statement.replace(chunk.origins[index].place) != statement {
                self.taint.in_statement = false;
            }
            match self.run_with_taint(at, &chunk.code[index]) {
                Ok(Flow::Next) => index += 1,
                Ok(Flow::Jump(target)) => index = target.0 as usize,
                Ok(Flow::Repeat(target)) => (index, statement) = (target.0 as usize, None),
                Err(mut unwind) => {
                    if let Unwind::Die(message) = &mut *unwind
                        && self.taint.is_seen
                    {
                        self.taint_slot(message);
                    }
                    break Err(unwind);
                }
                other => break other,
            }
        };
        (self.taint.is_seen, self.taint.in_statement) = outer;
        outcome
    }

    fn run_with_taint(&mut self, at: Window, op: &Op) -> Result<Flow> {
        at.frame().pc = op;
        if let Native { mark, .. } = op.instruction {
            let list = at.mark(self, mark);
            return self.run_function(at, op, list).inspect_err(|_| list.truncate(self)).map(|()| Flow::Next);
        }
        let computed = match op.instruction {
            Add { dst, .. } | Subtract { dst, .. } | Multiply { dst, .. } | Divide { dst, .. } | Modulo { dst, .. } => {
                dst
            }
            Binary { dst, .. } | Unary { dst, .. } | Concat { dst, .. } | Substring { dst, .. } => dst,
            Append { target, .. } => target,
            _ => Operand::NONE,
        };

        let only_moves =
            matches!(
                op.instruction,
                Push { .. } | Bind { .. } | Promote { .. } | Reference { .. } | NextElement { .. } | NextInRange { .. }
            ) || matches!(op.instruction, Copy { .. } | Unpack { .. } | MakeArray { .. } | MakeHash { .. });
        let has_taint = !only_moves && !has_pattern(op) && has_tainted_input(at, op);
        let is_source = matches!(op.instruction, ReadLine { handle, .. } if !self.is_trusted_handle(at.peek(handle)));
        let is_update = matches!(op.instruction, Update { mode, .. } if !mode.has(keshi_bytecode::Mode::STEP));
        self.taint.is_seen = is_source || has_taint || (self.taint.in_statement && (is_update || !computed.is_none()));
        self.taint.in_statement |= self.taint.is_seen;

        if let EvalString { .. } = op.instruction
            && self.taint.in_statement
        {
            self.refuse_taint("eval")?;
        }
        let flow = machine::run_instruction(self, at, op)?;
        self.taint.in_statement |= self.taint.is_seen;
        match op.instruction {
            _ if !self.taint.is_seen => {}
            ReadLine { dst, .. } | Step { target: dst, .. } => self.taint_result(at, dst),
            _ => self.taint_result(at, computed),
        }
        self.end_statement_taint(at, op);
        Ok(flow)
    }

    /// Assignments, matches and calls clear the taint of a statement.
    fn end_statement_taint(&mut self, at: Window, op: &Op) {
        if !self.taint.in_statement {
            return;
        }
        let is_tainted = |result: Operand| !result.is_none() && at.raw(result).is_tainted();
        match op.instruction {
            Match { .. } | MatchGlobal { .. } | JumpMatch { .. } | JumpMatchGlobal { .. } => {
                self.taint.in_statement = false
            }
            StartSubstitution { .. } | ContinueSubstitution { .. } => self.taint.in_statement = false,
            ArraySet { .. } | HashSet { .. } | FieldSet { .. } => self.taint.in_statement = false,
            Unpack { .. } | AssignList { .. } | AssignSlice { .. } => self.taint.in_statement = false,
            MakeArray { .. } | MakeHash { .. } => self.taint.in_statement = false,
            Call { dst, .. } | CallMethod { dst, .. } | CallShared { dst, .. } | EvalString { dst, .. } => {
                self.taint.in_statement = is_tainted(dst)
            }
            _ => op.instruction.for_each_field(|field| {
                if let Field::Out(dst) = field
                    && !dst.is_none()
                    && (!dst.is_temporary()
                        || at.routine().chunk.variables.iter().any(|variable| variable.same_slot(dst)))
                {
                    self.taint.in_statement = is_tainted(dst);
                }
            }),
        }
    }

    fn is_trusted_handle(&mut self, handle: &Value) -> bool {
        let io = self.as_handle(handle).and_then(|handle| handle.io);
        io.is_some_and(|io| io.handle.borrow().is_trusted || io.has(flag::MAGIC))
    }

    /// Runs a built-in function, whose arguments start at `list`.
    fn run_function(&mut self, at: Window, op: &Op, list: Mark) -> Result<()> {
        let Native { context, dst, function, items, .. } = op.instruction else { return Ok(()) };
        let name = at.routine().chunk.natives[function as usize];
        let native = at.routine().natives[function as usize].ok_or_else(|| self.not_implemented(name))?;
        self.taint.is_seen = false;
        at.push(self, items)?;
        let arguments = list.values(self);
        if checks::is_checked(name) {
            self.check_function(name, arguments)?;
        }
        let hands_on = lists(HANDING_ON, name) || (name == "reverse" && context == Context::List);
        let is_source = lists(SOURCES, name)
            && !(lists(READERS, name) && arguments.first().is_some_and(|handle| self.is_trusted_handle(handle)));
        // The format decides which arguments are read, and a list that is changed keeps a mark for each element.
        let reads_all = !hands_on && !lists("chomp,chop,sprintf", name);
        self.taint.in_statement |= reads_all && arguments.iter().any(Value::is_tainted);
        self.taint.is_seen |= is_source || (self.taint.in_statement && reads_all);
        let buffer = arguments.get(1).filter(|buffer| is_source && matches!(buffer, Value::Cell(_))).cloned();
        ops::apply_native(self, at, op, native, list)?;
        buffer.into_iter().for_each(|mut buffer| self.taint_slot(&mut buffer));
        self.taint.in_statement |= self.taint.is_seen;
        if lists("getpwent,getpwnam,getpwuid", name) && context == Context::List {
            // The password, the description and the shell are the user's to change.
            let fields = list.values(self).iter_mut().enumerate();
            fields.filter(|(index, _)| matches!(index, 1 | 6 | 8)).for_each(|(_, field)| self.taint_slot(field));
        }
        if self.taint.in_statement && !hands_on {
            if context == Context::List { self.taint_list(list) } else { self.taint_result(at, dst) }
        }
        self.end_statement_taint(at, op);
        Ok(())
    }
}

/// These instructions have rules of their own, and mark their own results.
fn has_pattern(op: &Op) -> bool {
    matches!(
        op.instruction,
        PreparePattern { .. } | Match { .. } | MatchGlobal { .. } | JumpMatch { .. } | JumpMatchGlobal { .. }
    ) || matches!(op.instruction, Substitute { .. } | StartSubstitution { .. } | ContinueSubstitution { .. })
        || matches!(op.instruction, FinishSubstitution { .. } | Split { .. } | Transliterate { .. })
}

fn has_tainted_input(at: Window, op: &Op) -> bool {
    let mut found = false;
    op.instruction.for_each_field(|field| match field {
        Field::Take(operand) | Field::Mut(operand) if !operand.is_none() => found |= at.raw(operand).is_tainted(),
        Field::Items(items) => found |= at.list(items).iter().any(|item| at.raw(*item).is_tainted()),
        _ => {}
    });
    found
}
