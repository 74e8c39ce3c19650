//! Perl's C API, at source level.
//!
//! An `SV *` is the address of one of Keshi's own objects, with its real count. What C expects of perl's layout and
//! cannot read there is made when a macro first asks for it: a [`mirror`] of a scalar's fields, the [`shadow`] of an
//! array, and an [`annex`] with magic and the like. Mirrors and shadows are written back before any Perl code runs.
//!
//! The functions that touch Keshi's values are in [`api`], and the rest in `c/`. A function here returns its error, and
//! a shim in C then jumps, so `croak` never crosses a frame of Rust.
//!
//! Safety rests on one promise, which no compiler can check: the extension uses the API as perl's manuals require.
//! [`handles`] turns that promise into safe types.

mod annex;
mod api;
mod entry;
mod handles;
mod interpreter;
mod loader;
mod mirror;
mod port;
mod shadow;
mod sv;
mod unpack;
mod watcher;

pub use loader::{install, is_loadable};

/// The files that an extension is compiled with, by name.
pub static HEADERS: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));

/// It goes up whenever an object that was built with older headers might misbehave. `perl.h` has the same number.
pub const INTERFACE_VERSION: u32 = 2;
