//! The one object from which all of an interpreter's state hangs.

use super::parts::{self, State};
use super::{Builtins, Extension, Frame, Options, Result, Stack, Strings, Taint};
use keshi_runtime::{Glob, Ptr, Value, World};
use std::rc::Rc;
use std::sync::atomic::Ordering;

/// What a function returns after pushing its results with [`Vm::push`]. In scalar context the last one counts.
pub const LIST: Value = Value::Hole;

pub struct Vm {
    pub world: Rc<World>,
    pub globs: Globs,
    pub options: Options,

    pub(crate) stack: Stack,
    pub(crate) registers: Stack,
    /// The innermost frame, or null.
    pub(crate) frame: *mut Frame,
    /// Calls fail once the native stack has grown down to here.
    pub(crate) native_limit: usize,
    pub(crate) native_stack: Option<keshi_os::memory::Mapping>,
    /// Which match `$1` refers to. Scopes that match, and subs, put it back when they end.
    pub(crate) last_match: u32,
    pub(crate) taint: Taint,
    /// Taint checks, the recorder or the debugger must see each call of a native sub.
    pub(crate) guards_natives: bool,
    pub(crate) strings: Strings,
    pub(crate) builtins: &'static Builtins,
    /// What `Native` instructions call: the same, except under taint checks or the recorder.
    pub(crate) functions: &'static Builtins,
    pub shortcuts: fn(crate::base::Builtin) -> Option<crate::base::Shortcut>,
    pub(crate) extensions: Vec<Box<dyn Extension>>,
    /// The type of each, so that finding one makes no call for those before it.
    pub(crate) extension_types: Vec<std::any::TypeId>,

    pub(crate) reports: State<parts::Reports>,
    pub(crate) symbols: State<parts::Symbols>,
    pub(crate) undo: State<parts::UndoLog>,
    pub(crate) objects: State<parts::Objects>,
    pub(crate) process: State<parts::Process>,
    pub(crate) files: State<parts::Files>,
    pub(crate) patterns: State<parts::Patterns>,
    pub(crate) execution: State<parts::Execution>,
    pub(crate) compiler: State<parts::Compiler>,
    /// Set while a program is compiled for freezing.
    pub(crate) recorder: Option<Box<State<parts::Recorder>>>,
    pub(crate) debugger: Option<Box<super::Debugger>>,
}

/// Globs that the VM itself uses.
pub struct Globs {
    /// `*_`
    pub topic: Ptr<Glob>,
    /// `*@`
    pub error: Ptr<Glob>,
    /// `*SIG`
    pub signals: Ptr<Glob>,
    /// `*^W`
    pub warn_flag: Ptr<Glob>,
    /// `*INC`, whose array `require` searches even inside a compartment.
    pub search_path: Ptr<Glob>,
}

keshi_runtime::holders! { Globs { topic, error, signals, warn_flag, search_path } }

impl Vm {
    /// Adds one result of a function that will return [`LIST`].
    #[inline(always)]
    pub fn push(&mut self, value: impl Into<Value>) {
        self.stack.push(value.into());
    }

    /// Pushes `values` and returns [`LIST`].
    pub fn list(&mut self, values: impl IntoIterator<Item = impl Into<Value>>) -> Result<Value> {
        self.stack.push_each(values.into_iter().map(Into::into));
        Ok(LIST)
    }

    /// Runs the destructors and signal handlers that are due.
    #[inline(always)]
    pub fn poll(&mut self) -> Result<()> {
        if self.world.attention.load(Ordering::Relaxed) { self.attend() } else { Ok(()) }
    }
}
