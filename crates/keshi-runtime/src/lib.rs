//! Perl's values, containers, symbol tables and I/O. Nothing here runs Perl code.

pub mod array;
pub mod buffer;
pub mod calendar;
mod code;
pub mod encoding;
pub mod foreign;
pub mod glob;
mod hash;
mod input;
mod interner;
pub mod io;
pub mod number;
mod object;
pub mod operands;
pub mod pack;
mod package;
mod parcel;
mod scalar;
mod secret;
pub mod sprintf;
pub mod string;
pub mod value;
mod walk;

pub use array::Array;
pub use code::{Code, CodeBody, Description};
pub use glob::{Glob, Io};
pub use hash::{Entry, Hash};
pub use input::{Input, Reads};
pub use interner::Interner;
pub use keshi_text::{malformed, utf8};
pub use number::Number;
pub use object::{Header, Kind, Object, Ptr, flag, live_objects};
pub use package::{ClassCache, Package, PackageName, Stash, World};
pub use parcel::{Destination, Packer, Parcel, Pointee, Receiver, Unpacker};
pub use scalar::{Position, Scalar};
pub use secret::{HashMap, HashSet, stop_caching_hashes};
pub use string::Str;
pub use value::{Borrowed, Detail, Rich, TaintedPattern, Value, tag};
pub use walk::{Holder, Reach, Walk, downcast};

/// Ends the process as perl does when it cannot allocate.
#[cold]
pub fn out_of_memory() -> ! {
    eprintln!("Out of memory!");
    std::process::exit(1)
}
