//! Taint checking: `-T` and `-t`. See perlsec.
//!
//! A tainted value is a [`Detail::Tainted`] string, which no fast path accepts and which copying keeps as it is. All
//! the rest happens around each instruction, in a dispatch loop of its own, so other programs pay nothing for it.

use keshi_bytecode::{Context, Field, Instruction, Op, Operand};
use keshi_runtime::{Detail, Str, Value, flag};
use keshi_syntax::warnings::Category;

use crate::ops::Flow;
use crate::window::{Mark, Slot, Window};
use crate::{Result, Vm, call, machine};

/// The bit of `$^H` that `use re 'taint'` sets.
const CAPTURES_KEEP_TAINT: u32 = 0x10_0000;

/// Functions whose results, or whose buffers, come from outside the program.
const SOURCES: &str =
    "getc,getlogin,glob,msgrcv,read,readdir,readline,readline files,readlink,readpipe,recv,shmread,sysread";
/// Functions that refuse any tainted argument.
const SINKS: &str = "bind,chdir,chmod,chown,chroot,connect,dbmopen,do file,exec,fcntl,ioctl,kill,link,mkdir,msgctl,msgsnd,\
    readpipe,rename,require,rmdir,semctl,setpgrp,setpriority,shmctl,socket,socketpair,symlink,syscall,system,truncate,umask,\
    unlink,utime";
/// Functions that compute their results from their arguments, where the others only hand values on or report success.
const COMPUTING: &str = "atan2,chr,cos,crypt,exp,fc,hex,index,join,lc,lcfirst,log,oct,pack,quotemeta,rand,range,rindex,sin,\
    sprintf,substr,uc,ucfirst,unpack,vec";

fn lists(names: &str, name: &str) -> bool {
    names.split(',').any(|listed| listed == name)
}

/// What happens when tainted data reaches an operation that refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaintMode {
    /// `-t`
    Warn,
    /// `-T`
    Die,
}

#[derive(Default)]
pub(crate) struct Taint {
    /// The running instruction has converted a tainted value, perhaps one that a tie or an overload returned.
    pub is_seen: bool,
    /// The statement in which `join` last met a tainted value, for the old test `join('', @_), kill 0`.
    joined_in: usize,
    /// The pattern that was last prepared had a tainted part.
    has_tainted_pattern: bool,
    /// For each value of [`Vm::last_match`], whether its captures are tainted.
    matches: Vec<bool>,
}

impl Vm {
    pub fn is_tainting(&self) -> bool {
        self.options.taint_mode.is_some()
    }

    /// The value, marked as coming from outside if taint checks are on. Only strings and numbers can be.
    pub fn tainted(&self, value: Value) -> Value {
        let detail = match &value {
            _ if !self.is_tainting() => return value,
            Value::Str(_) | Value::Numified(_) => None,
            _ if value.is_number() => Some(value.plain_number()),
            _ => return value,
        };
        Value::rich(value.plain_str(), Detail::Tainted(detail))
    }

    /// Refuses, or warns of, tainted data in `operation`.
    pub fn refuse_taint(&mut self, operation: &str) -> Result<()> {
        self.insecure(&format!("dependency in {operation}"))
    }

    fn insecure(&mut self, what: &str) -> Result<()> {
        match self.options.taint_mode {
            Some(TaintMode::Die) => Err(self.error(format!("Insecure {what} while running with -T switch"))),
            _ => self.warn_by_default(Category::Taint, format!("Insecure {what} while running with -t switch")),
        }
    }

    /// The variables that decide which program runs, and how a shell behaves, must be the program's own.
    fn check_environment(&mut self) -> Result<()> {
        use std::os::unix::{ffi::OsStrExt, fs::PermissionsExt};
        let variables = self.glob("ENV").hash();
        let path = self.hash_fetch(&variables, &"PATH".into())?;
        if path.is_tainted() {
            self.insecure("$ENV{PATH}")?;
        }
        let is_open_to_all = |directory: &[u8]| {
            let status = std::fs::metadata(std::ffi::OsStr::from_bytes(directory));
            !directory.starts_with(b"/") || status.is_ok_and(|status| status.permissions().mode() & 0o002 != 0)
        };
        let directories = path.plain_str();
        if path.is_defined() && directories.bytes().split(|&byte| byte == b':').any(is_open_to_all) {
            self.insecure("directory in $ENV{PATH}")?;
        }
        let terminal = self.hash_fetch(&variables, &"TERM".into())?;
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.+".contains(byte);
        if terminal.is_tainted() && !terminal.plain_str().bytes().iter().all(is_plain) {
            self.insecure("$ENV{TERM}")?;
        }
        for name in ["IFS", "CDPATH", "ENV", "BASH_ENV"] {
            if self.hash_fetch(&variables, &name.into())?.is_tainted() {
                self.insecure(&format!("$ENV{{{name}}}"))?;
            }
        }
        Ok(())
    }

    fn check_function(&mut self, name: &str, arguments: &[Value]) -> Result<()> {
        let is_tainted = |index: usize| arguments.get(index).is_some_and(Value::is_tainted);
        let has_taint = (0..arguments.len()).any(is_tainted);
        let text = |index: usize| arguments.get(index).map(Value::plain_str).unwrap_or_default();
        let mode = text(1);
        let mode = mode.bytes().trim_ascii();
        let opens_pipe = name == "open" && (mode.starts_with(b"|") || mode.starts_with(b"-|") || mode.ends_with(b"|"));
        let is_fork = arguments.len() == 2 && matches!(mode, b"|-" | b"-|");
        let is_refused = match name {
            "open" => has_taint && (opens_pipe || mode.starts_with(b">") || mode.starts_with(b"+")),
            "sysopen" => {
                let writes = libc::O_WRONLY | libc::O_RDWR | libc::O_APPEND | libc::O_CREAT | libc::O_TRUNC;
                has_taint && arguments[2].plain_number().to_int() as i32 & writes != 0
            }
            "sprintf" => is_tainted(0),
            "printf" => is_tainted(1),
            _ => has_taint && lists(SINKS, name),
        };
        if (opens_pipe && !is_fork) || matches!(name, "system" | "exec" | "readpipe") {
            self.check_environment()?;
        }
        match name {
            _ if !is_refused => Ok(()),
            "open" if opens_pipe => self.refuse_taint("piped open"),
            "readpipe" => self.refuse_taint("``"),
            "do file" => self.refuse_taint("do"),
            _ => self.refuse_taint(name),
        }
    }

    fn taint_slot(&self, slot: Slot) {
        match slot.get() {
            Value::Cell(cell) if cell.has(flag::MAGIC | flag::READ_ONLY | flag::WEAK) => {}
            Value::Cell(cell) => drop(cell.replace(self.tainted(cell.get()))),
            value => *value = self.tainted(value.take()),
        }
    }

    fn has_tainted_captures(&self) -> bool {
        self.taint.matches.get(self.last_match as usize).is_some_and(|is_tainted| *is_tainted)
    }

    fn is_trusted_handle(&mut self, handle: Option<&Value>) -> bool {
        let io = handle.and_then(|handle| self.as_handle(handle)?.io);
        io.is_some_and(|io| io.handle.borrow().is_trusted || io.has(flag::MAGIC))
    }

    /// The interpreter's loop, with the checks and the spread of taint around each instruction.
    #[cold]
    pub(crate) fn interpret_with_taint(&mut self, at: Window, first: &Op) -> Result<Flow> {
        let (code, was_seen) = (&at.routine().chunk.code, self.taint.is_seen);
        at.frame().pc = first;
        let mut index = at.frame().index();
        let outcome = loop {
            match self.run_with_taint(at, &code[index]) {
                Ok(Flow::Next) => index += 1,
                Ok(Flow::Jump(target) | Flow::Repeat(target)) => index = target.0 as usize,
                other => break other,
            }
        };
        self.taint.is_seen = was_seen;
        outcome
    }

    fn run_with_taint(&mut self, at: Window, op: &Op) -> Result<Flow> {
        use Instruction::*;
        at.frame().pc = op;
        let list_start = match op.instruction {
            Native { mark, .. } | PreparePattern { mark, .. } => at.mark(self, mark),
            _ => Mark(self.stack.top),
        };
        let inputs = inputs(self, at, op, list_start);
        let mut is_tainted = inputs.iter().any(Value::is_tainted);
        let function = match op.instruction {
            Native { function, .. } => at.routine().chunk.natives[function as usize],
            ReadLine { .. } => "readline",
            _ => "",
        };
        let statement = std::ptr::from_ref(at.routine().chunk.place(at.frame().index())).addr();
        match op.instruction {
            Native { .. } if function == "kill" && std::mem::take(&mut self.taint.joined_in) == statement => {
                self.refuse_taint(function)?
            }
            Native { .. } => self.check_function(function, &inputs)?,
            EvalString { .. } if is_tainted => self.refuse_taint("eval")?,
            PreparePattern { .. } => self.taint.has_tainted_pattern = is_tainted,
            _ => {}
        }
        let is_source = lists(SOURCES, function) && !(function != "glob" && self.is_trusted_handle(inputs.first()));
        let buffer = inputs.get(1).filter(|buffer| is_source && matches!(buffer, Value::Cell(_))).cloned();
        drop(inputs);

        self.taint.is_seen = false;
        let flow = machine::run_instruction(self, at, op)?;
        is_tainted |= self.taint.is_seen;
        if function == "join" {
            self.taint.joined_in = if is_tainted { statement } else { 0 };
        }

        let is_match = matches!(
            op.instruction,
            Match { .. }
                | MatchGlobal { .. }
                | JumpMatch { .. }
                | JumpMatchGlobal { .. }
                | Substitute { .. }
                | StartSubstitution { .. }
        );
        if is_match {
            let taints_captures = self.taint.has_tainted_pattern || (is_tainted && self.has_hint(CAPTURES_KEEP_TAINT));
            let slot = self.last_match as usize;
            self.taint.matches.resize(self.taint.matches.len().max(slot + 1), false);
            self.taint.matches[slot] = taints_captures;
            is_tainted |= std::mem::take(&mut self.taint.has_tainted_pattern);
        }
        let (result, pushes) = match op.instruction {
            Match { dst, .. } | MatchGlobal { dst, .. } if dst.is_none() && self.has_tainted_captures() => (dst, true),
            Capture { dst, .. } if self.has_tainted_captures() => (dst, false),
            GlobalScalar { dst, glob } | GlobalValue { dst, glob }
                if self.has_tainted_captures() && names_capture(at.raw(glob)) =>
            {
                let value = at.take(self, dst)?;
                at.set(self, dst, value)?;
                (dst, false)
            }
            ReadLine { dst, .. } if is_source => (dst, false),
            Native { dst, context, .. } if is_source => {
                buffer.into_iter().for_each(|mut buffer| self.taint_slot(Slot::new(&mut buffer)));
                (dst, context == Context::List)
            }
            Native { .. } if lists("getpwent,getpwnam,getpwuid", function) => {
                // The password, the description and the shell are the user's to change.
                let fields = list_start.values(self).iter_mut().enumerate();
                fields
                    .filter(|(index, _)| matches!(index, 1 | 6 | 8))
                    .for_each(|(_, field)| self.taint_slot(Slot::new(field)));

                return Ok(flow);
            }
            _ if !is_tainted => return Ok(flow),
            Native { dst, context, .. } if lists(COMPUTING, function) => (dst, context == Context::List),
            Native { dst, context: Context::Scalar, .. } if function == "reverse" => (dst, false),
            Add { dst, .. } | Subtract { dst, .. } | Multiply { dst, .. } | Divide { dst, .. } | Modulo { dst, .. } => {
                (dst, false)
            }
            Binary { dst, .. } | Unary { dst, .. } | Concat { dst, .. } | Substring { dst, .. } => (dst, false),
            Step { target, .. } | Append { target, .. } => (target, false),
            Substitute { dst, subject, .. } | Transliterate { dst, target: subject, .. } => {
                self.taint_result(at, dst);
                (subject, false)
            }
            FinishSubstitution { state, subject, .. } => {
                self.taint_result(at, state);
                (subject, false)
            }
            Split { dst, .. } => (dst, dst.is_none()),
            _ => return Ok(flow),
        };
        if pushes {
            Mark(list_start.0.min(self.stack.top))
                .values(self)
                .iter_mut()
                .for_each(|value| self.taint_slot(Slot::new(value)));
        } else {
            self.taint_result(at, result);
        }
        Ok(flow)
    }

    fn taint_result(&self, at: Window, result: Operand) {
        if !result.is_none() && !result.is_constant() {
            self.taint_slot(at.slot(result));
        }
    }

    /// For a result that is not left in a register, where the loop would find it.
    pub(crate) fn taint_if_seen(&self, value: Value) -> Value {
        if self.taint.is_seen { self.tainted(value) } else { value }
    }

    /// Marks what a program is given at its start.
    pub(crate) fn taint_arguments(&mut self) {
        let arguments = self.glob("ARGV").array();
        (0..arguments.len()).for_each(|index| drop(arguments.replace(index, self.tainted(arguments.get(index)))));
        for name in ["0", "\x18"] {
            let variable = self.glob(name).scalar();
            variable.replace(self.tainted(variable.get()));
        }
    }
}

fn names_capture(glob: &Value) -> bool {
    let Value::Glob(glob) = glob else { return false };
    let name: &Str = &glob.name;
    matches!(
        name.bytes(),
        [b'1'..=b'9', ..] | b"&" | b"`" | b"'" | b"+" | b"\x0e" | b"\rATCH" | b"\x10REMATCH" | b"\x10OSTMATCH"
    )
}

/// Copies of the slots that an instruction reads: its list, and then its operands.
fn inputs(vm: &Vm, at: Window, op: &Op, list_start: Mark) -> Vec<Value> {
    // SAFETY: anything on the list stack that is not a value is an argument of a call that is being prepared.
    let listed = list_start.values(vm).iter_mut().map(|item| Slot::new(unsafe { call::follow(item) }).get().clone());
    let (mut inputs, mut add) = (listed.collect::<Vec<_>>(), Vec::new());
    op.instruction.for_each_field(|field| match field {
        Field::Take(operand) | Field::Mut(operand) if !operand.is_none() => add.push(operand),
        Field::Items(items) => add.extend(at.list(items)),
        _ => {}
    });
    inputs.extend(add.into_iter().map(|operand| at.raw(operand).clone()));
    inputs
}
