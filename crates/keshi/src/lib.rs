//! Keshi, a Perl 5, as a library: an [`Interpreter`] runs Perl inside a Rust program.
//!
//! ```
//! let mut perl = keshi::Interpreter::new();
//! perl.eval::<()>("sub shout { uc($_[0]) x $_[1] }")?;
//! let loud: String = perl.call("shout", ("hey", 2))?;
//! assert_eq!(loud, "HEYHEY");
//! # Ok::<(), keshi::Error>(())
//! ```
//!
//! # Data
//!
//! Values are copied in both directions through [`serde`].
//!
//! | Rust | Perl |
//! |---|---|
//! | numbers, `bool`, `String`, `char` | plain scalars, converted as Perl would: `"42"` is a number, and `42` a string |
//! | bytes, as `serde_bytes` gives them | a string of bytes |
//! | `Option`, `()` | `undef` for `None`; any value can be read as `()` |
//! | sequences and tuples | array references |
//! | maps and structs | hash references |
//! | enums | the variant's name, or `{ Name => contents }` |
//! | [`Handle`] | any value, which stays in the interpreter: an object, a sub, a file handle |
//!
//! Data may nest 1,000 levels deep, so a cycle is an error.
//!
//! # What is shared
//!
//! Each interpreter has its own packages, variables and `%ENV`. The rest of the process is the host's too: the standard
//! streams, the current directory, signals, the locale, and what `fork`, `exec` and `POSIX::_exit` do. An interpreter
//! is no sandbox, so run only code that you trust.

mod check;
mod command;
mod cover;
mod debugger;
mod embed;
mod frozen;
mod library;
mod natives;
mod profile;
mod repl;
mod switches;

#[doc(hidden)]
pub use command::run_command;
pub use embed::{Error, Handle, Interpreter, Interrupter, Output};

use keshi_vm::Vm;
use library::Environment;

/// An interpreter with the embedded library, and the machine's own Perl library after it in `@INC`.
fn interpreter_with(taint_mode: Option<keshi_vm::TaintMode>) -> Box<Vm> {
    let environment = if taint_mode.is_some() { Environment::Ignored } else { Environment::Trusted };
    let (mut directories, found) = library::directories(environment);
    let unlisted = library::unlist_extensions(&mut directories, &found);
    let mut vm = bare_interpreter(taint_mode, &directories);
    (vm.options.unlisted_library, vm.options.borrowed_library) = (unlisted, found);
    vm
}

/// An interpreter with these directories in `@INC`.
fn bare_interpreter(taint_mode: Option<keshi_vm::TaintMode>, directories: &[Vec<u8>]) -> Box<Vm> {
    let mut vm = keshi_builtins::new_vm();
    taint_mode.into_iter().for_each(|mode| vm.start_taint_checks(mode));
    keshi_stdlib::install(&mut vm);
    vm.glob("INC").array().extend(directories.iter().map(|directory| keshi_runtime::Str::from_bytes(directory).into()));
    vm
}
