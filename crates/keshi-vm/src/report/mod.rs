//! Errors and warnings: `die`, `warn`, their hooks, and the place, the operation and the variable that a message names.
//!
//! It owns which hooks are running, and where the program's code and its last exception came from.

mod caller;
mod provenance;
mod suspects;
mod uninitialized;

pub(crate) use uninitialized::operands;
pub use {caller::*, provenance::*};

use crate::base::parts::{self, Part};
use crate::base::{CallKind, Category, Context, Frame, Result, Unwind, Vm};
use keshi_runtime::{Scalar, Str, Value, flag};
use keshi_syntax::tree::Kind;
use std::fmt::Display;

#[derive(Default)]
pub(crate) struct Reports {
    provenance: Provenance,
    /// Set while the `__DIE__` or `__WARN__` hook runs, which turns it off.
    active_hooks: [bool; 2],
    /// The instruction that last warned of an undefined value, and how often in a row.
    last_uninitialized: (usize, usize),
    /// The frame whose operator is converting an operand, and that operand's position.
    operand_position: Option<(usize, usize)>,
    /// Whether the place of the last `die` wants to hear of it, should a destructor be what it leaves.
    wants_cleanup_errors: bool,
    /// Set while warnings are withheld, to whether there has been one.
    withheld: Option<bool>,
}

impl Part for parts::Reports {
    type State = Reports;
}

impl Reports {
    pub(crate) fn wants_cleanup_errors(&self) -> bool {
        self.wants_cleanup_errors
    }

    /// Returns which of the two hooks were turned off before.
    pub(crate) fn turn_hooks_off(&mut self, which: [bool; 2]) -> [bool; 2] {
        std::mem::replace(&mut self.active_hooks, which)
    }
}

#[derive(Clone, Copy)]
enum Hook {
    Die,
    Warn,
}

impl Vm {
    /// `" at FILE line N.\n"`.
    pub fn location(&mut self) -> String {
        let (place, mut text) = (self.place(), String::with_capacity(64));
        if place.line != 0 {
            text.extend([
                " at ",
                &Str::from_bytes(&place.site.file).text(),
                " line ",
                itoa::Buffer::new().format(place.line),
            ]);
        }
        text.extend([
            &*self.input_position(),
            if self.is_destructing() { " during global destruction.\n" } else { ".\n" },
        ]);
        text
    }

    /// Dies with a message, to which the place is added unless it ends with a newline.
    #[cold]
    #[inline(never)]
    pub fn error(&mut self, message: impl Display) -> Box<Unwind> {
        let message = self.locate(message);
        self.throw(message.into())
    }

    fn locate(&mut self, message: impl Display) -> Str {
        let mut message = message.to_string();
        if !message.ends_with('\n') {
            message += &self.location();
        }
        let mut message = Str::from(message);
        message.downgrade();
        message
    }

    /// Dies with a value as it is, after `$SIG{__DIE__}` has seen it.
    #[cold]
    pub fn throw(&mut self, exception: Value) -> Box<Unwind> {
        let exception = self.taint_if_seen(exception);
        self.reports.wants_cleanup_errors = self.warns(Category::Misc);
        self.run_hook(Hook::Die, &exception).err().unwrap_or_else(|| {
            self.note_throw();
            Box::new(Unwind::Die(exception))
        })
    }

    /// Returns whether there was a hook.
    fn run_hook(&mut self, hook: Hook, argument: &Value) -> Result<bool> {
        if self.reports.active_hooks[hook as usize] {
            return Ok(false);
        }
        let signals = self.globs.signals.hash();
        let handler = self.hash_fetch(&signals, &["__DIE__", "__WARN__"][hook as usize].into())?;
        let code = match &handler {
            Value::Undef => None,
            Value::Str(name) => self.find_glob(&name.to_string()).and_then(|glob| glob.code()),
            _ => Some(self.to_code(&handler)?),
        };
        let Some(code) = code.filter(|code| code.is_defined()) else { return Ok(false) };
        self.reports.active_hooks[hook as usize] = true;
        let result = self.call(&code, std::slice::from_ref(argument), Context::Void);
        self.reports.active_hooks[hook as usize] = false;
        result.map(|_| true)
    }

    /// Whether the running statement has asked for a category of warnings.
    pub fn warns(&self, category: Category) -> bool {
        self.warning_setting(category).unwrap_or_else(|| self.globs.warn_flag.scalar().get().plain_truth())
    }

    fn warning_setting(&self, category: Category) -> Option<bool> {
        self.pragmas()?.warnings.enabled(category)
    }

    /// Warns if the category is on, and dies if it is fatal. The place is added as by [`Vm::error`].
    #[cold]
    #[inline(never)]
    pub fn warn(&mut self, category: Category, message: impl Display) -> Result<()> {
        if self.warns(category) { self.warn_by_default(category, message) } else { Ok(()) }
    }

    /// The same, for a warning that is on unless a pragma turns it off.
    #[cold]
    pub fn warn_by_default(&mut self, category: Category, message: impl Display) -> Result<()> {
        if self.warning_setting(category) == Some(false) {
            return Ok(());
        }
        let message = self.locate(message);
        if self.pragmas().is_some_and(|pragmas| pragmas.warnings.is_fatal(category)) {
            return Err(self.throw(message.into()));
        }
        self.emit_warning(message.into())
    }

    /// Hands a finished warning to `$SIG{__WARN__}`, or prints it.
    pub fn emit_warning(&mut self, warning: Value) -> Result<()> {
        if let Some(has_warned) = &mut self.reports.withheld {
            *has_warned = true;
            return Ok(());
        }
        if self.run_hook(Hook::Warn, &warning)? {
            return Ok(());
        }
        let text = self.to_str(&warning)?;
        self.write_error(&text)?;
        self.explanation().map_or(Ok(()), |text| self.write_error(&Str::from_bytes(text.as_bytes())))
    }

    /// Dies of calling a sub that has no body. A label just before the call may be a mistyped package.
    #[cold]
    pub fn undefined_sub_error(&mut self, name: &str) -> Box<Unwind> {
        let label = self.frames().next().and_then(label_of_bare_call);
        let hint = label.map(|label| format!(", close to label '{label}'")).unwrap_or_default();
        self.error(format!("Undefined subroutine &{name} called{hint}"))
    }

    /// Sets `$@`.
    pub fn set_error(&mut self, exception: Value) {
        let error = self.globs.error.scalar();
        if error.has(flag::READ_ONLY | flag::MAGIC) {
            self.globs.error.replace_scalar(Some(Scalar::new(exception)));
        } else {
            error.set(exception);
        }
    }

    /// Runs `work` as an `eval` block would, but leaves `$@` alone. The inner error is what it died with.
    pub fn catch<T>(&mut self, work: impl FnOnce(&mut Vm) -> Result<T>) -> Result<std::result::Result<T, Value>> {
        match self.with_frame(self.place(), Some(CallKind::EvalBlock), Context::Void, work) {
            Ok(result) => Ok(Ok(result)),
            Err(unwind) => match *unwind {
                Unwind::Die(exception) => Ok(Err(exception)),
                _ => Err(unwind),
            },
        }
    }

    /// Runs `work` with no hooks and no warnings. `None` if it warns or dies.
    pub(crate) fn quietly<T>(&mut self, work: impl FnOnce(&mut Vm) -> Result<T>) -> Option<T> {
        let outer = (self.reports.turn_hooks_off([true; 2]), self.reports.withheld.replace(false));
        let result = work(self);
        self.reports.turn_hooks_off(outer.0);
        let has_warned = std::mem::replace(&mut self.reports.withheld, outer.1) == Some(true);
        result.ok().filter(|_| !has_warned)
    }

    pub fn not_implemented(&mut self, what: &str) -> Box<Unwind> {
        self.error(format!("{what} is not implemented in Keshi"))
    }

    /// [`Vm::location`] as a Perl string.
    pub fn location_text(&mut self) -> Str {
        let mut text = Str::from(self.location());
        text.downgrade();
        text
    }

    /// Dies at the place where the running sub was called.
    pub(crate) fn error_at_call(&mut self, message: String) -> Box<Unwind> {
        let place = self.caller(0).map_or_else(|| self.place(), |caller| caller.place);
        self.with_frame(place, None, Context::Void, |vm| vm.error(message))
    }
}

/// The last label of the running statement, if that is only a call without arguments.
fn label_of_bare_call(frame: &Frame) -> Option<String> {
    let routine = frame.routine()?;
    let call = routine.chunk.origins[frame.index()].node;
    let Kind::Call { arguments, .. } = &routine.sub.node(call).kind else { return None };
    if arguments.as_ref().is_some_and(|arguments| !arguments.is_empty()) {
        return None;
    }
    let blocks = routine.sub.nodes.iter().filter_map(|node| match &node.kind {
        Kind::Block(statements) => Some(statements),
        _ => None,
    });
    blocks.flatten().find(|statement| statement.node == Some(call))?.labels.last().map(ToString::to_string)
}
