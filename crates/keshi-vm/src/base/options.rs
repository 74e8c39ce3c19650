//! What the command line, or a program that embeds the interpreter, can choose.

use super::Vm;
use keshi_runtime::{Header, Ptr, Scalar, Str, Value};
use std::any::Any;

#[derive(Default)]
pub struct Options {
    pub jit_mode: JitMode,
    /// Whether [`Vm::trace`] prints.
    pub is_tracing: bool,
    /// `-W` and `-X`: all warnings on or off, whatever the pragmas say.
    pub forced_warnings: Option<bool>,
    pub taint_mode: Option<TaintMode>,
    pub embedded_library: Option<EmbeddedLibrary>,
    /// The directories of the machine's own Perl library, if that is what the program runs on.
    pub borrowed_library: Vec<Vec<u8>>,
    /// Directories that are not in `@INC`, each with the entry before which `require` searches it all the same.
    pub unlisted_library: Vec<(Vec<u8>, Vec<u8>)>,
    /// `%ENV` is not the process's environment, which other threads may be reading.
    pub has_own_environment: bool,
    /// Set by another thread, along with the call for attention, to stop the running code.
    pub interruption: Option<std::sync::Arc<std::sync::atomic::AtomicBool>>,
    /// Set once the program has loaded C.
    pub foreign: Option<ForeignHooks>,
    /// What `$0` and `__FILE__` are, if not the name of the source that messages give.
    pub own_name: Option<Str>,
    /// Hears of each use of a file, with its path, so that the file can be packed.
    pub journal: Option<fn(Visit<'_>, &[u8])>,
    /// The interpreter is a clone. Its `%SIG` and `%ENV` are its own affair, and change nothing in the process.
    pub is_thread: bool,
    /// Set once `threads` is loaded. It is asked after the `END` blocks, and may call global destruction off.
    pub allows_destruction: Option<fn(&mut Vm) -> super::Result<bool>>,
    /// Set once `threads::shared` is loaded.
    pub sharing: Option<SharingHooks>,
}

#[derive(Clone, Copy)]
pub struct SharingHooks {
    /// `:shared`
    pub share: fn(&mut Vm, &Value) -> super::Result<()>,
    /// `lock`, of what a reference points to. The lock is held until the result is dropped.
    pub lock: fn(&mut Vm, &Value) -> super::Result<Box<dyn Any>>,
    /// Given each object with magic before its destructor. False if it stands for one that lives on elsewhere.
    pub is_last: fn(&Vm, &Header) -> bool,
}

impl Options {
    /// What makes those of a new thread.
    pub(crate) fn for_thread(&self) -> impl FnOnce() -> Options + Send + use<> {
        let Options { jit_mode, is_tracing, forced_warnings, taint_mode, embedded_library, .. } = *self;
        let Options { has_own_environment, journal, sharing, .. } = *self;
        let (borrowed_library, unlisted_library) = (self.borrowed_library.clone(), self.unlisted_library.clone());
        let own_name = self.own_name.as_ref().map(|name| name.bytes().to_vec());
        move || Options {
            jit_mode,
            is_tracing,
            forced_warnings,
            taint_mode,
            embedded_library,
            borrowed_library,
            unlisted_library,
            has_own_environment,
            journal,
            sharing,
            own_name: own_name.as_deref().map(Str::from_bytes),
            is_thread: true,
            interruption: None,
            foreign: None,
            allows_destruction: None,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Visit<'a> {
    /// It is being compiled, and was asked for by this name.
    Loaded(&'a [u8]),
    /// It has been opened or examined.
    Read,
    Listed,
    Written,
    /// It is a shared object, and is being opened.
    Linked,
}

#[derive(Clone, Copy)]
pub struct ForeignHooks {
    /// Given each doomed object that C knows of. True if it waited for C's destructors, and not for its class's.
    pub finish: fn(&mut Vm, &keshi_runtime::Header) -> super::Result<bool>,
    /// Called after global destruction.
    pub at_exit: fn(&mut Vm) -> super::Result<()>,
    pub magic: ForeignMagic,
    pub threads: ForeignThreads,
}

/// What C must hear of objects that come from another thread. That thread waits from `arrived` until `settled`.
#[derive(Clone, Copy)]
pub struct ForeignThreads {
    /// Given a reference to each, and the address that it had there.
    pub arrived: fn(&mut Vm, &[Value], &[usize]) -> super::Result<()>,
    /// A reference to the one that had an address.
    pub copy_of: fn(&mut Vm, usize) -> Value,
    pub settled: fn(&mut Vm) -> super::Result<()>,
}

/// What the magic that C has put on a variable must hear of.
#[derive(Clone, Copy)]
pub struct ForeignMagic {
    /// It has been tied or untied.
    pub retied: fn(&Vm, &Header),
    /// A glob has been assigned to.
    pub assigned: fn(&mut Vm, &Header) -> super::Result<()>,
    /// `local` is about to set it aside. The result is to be assigned to once it is back.
    pub saving: fn(&mut Vm, &Header) -> super::Result<Option<Ptr<Scalar>>>,
    /// `local` has put the second in its place.
    pub replaced: fn(&mut Vm, &Header, &Header) -> super::Result<()>,
}

/// When code is compiled to machine code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum JitMode {
    Off,
    /// Once it is hot.
    #[default]
    On,
    Always,
    /// The same, and guards fail at random. It is for testing.
    Stress,
}

/// What happens when tainted data reaches an operation that refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaintMode {
    /// `-t`
    Warn,
    /// `-T`
    Die,
}

/// Finds a file of the embedded library, such as `strict.pm`.
pub type EmbeddedLibrary = fn(&str) -> Option<&'static [u8]>;

/// The entry of `@INC` that stands for the embedded library. No such directory is looked for.
pub const EMBEDDED_DIRECTORY: &str = "/keshi/embedded";

impl Vm {
    #[inline]
    pub fn note_visit(&self, visit: Visit<'_>, path: &[u8]) {
        self.options.journal.inspect(|journal| journal(visit, path));
    }

    /// Prints a line about the interpreter's own work, under `--debug`.
    pub fn trace(&self, message: std::fmt::Arguments) {
        if self.options.is_tracing {
            eprintln!("keshi: {message}");
        }
    }
}
