//! The functions of the API that touch Keshi's values.
//!
//! Each `pub fn` at the top level of these modules is exported as `Perl_` and its name, with the prototype that
//! `build/signatures.rs` works out. C passes the interpreter unless that parameter is called `current`. The functions
//! whose names start with `keshi_` are for the headers' macros and for `c/`. The others are described in perlapi.

#![allow(non_snake_case, reason = "the names are perl's")]

pub mod arrays;
pub mod calls;
pub mod classes;
pub mod contexts;
pub mod fields;
pub mod files;
pub mod globs;
pub mod hashes;
pub mod heap;
pub mod magic;
pub mod numbers;
pub mod pads;
pub mod patterns;
pub mod reports;
pub mod scalars;
pub mod streams;
pub mod strings;
pub mod subs;
pub mod threads;
pub mod variables;

/// What nearly every module here uses.
mod prelude {
    pub use crate::annex::Annex;
    pub use crate::handles::*;
    pub use crate::interpreter::Perl;
    pub(crate) use crate::sv::{self, Start};
    pub use keshi_runtime::{Detail, Kind, Ptr, Scalar, Str, Value, flag};
    pub use keshi_vm::{Context, Result, Vm};
    pub use std::ffi::{c_char, c_int, c_void};
}

mod exports {
    use super::prelude::*;
    use super::{contexts::*, pads::Padlist, patterns::Regexp, variables::*, *};
    use crate::annex::{Fields, Magic};
    use crate::mirror::Mirror;
    use crate::port::{File, Port};
    use std::mem::MaybeUninit;

    include!(concat!(env!("OUT_DIR"), "/exports.rs"));
}
