//! Perl subs that are ordinary Rust functions. It owns no state.
//!
//! `#[native]` leaves a function as it is and adds a [`Native`] constant, named like it but in capitals. A module lists
//! its constants under a package, and rustc reports one that is never listed.
//!
//! ```
//! use keshi_runtime::Str;
//! use keshi_vm::{Vm, native};
//!
//! #[native(proto = "$;$")]
//! fn repeat(text: Str, count: Option<i64>) -> String {
//!     text.to_string().repeat(count.unwrap_or(2).clamp(0, 100) as usize)
//! }
//!
//! fn install(vm: &mut Vm) {
//!     vm.define_subs("Text::Repeat", &[REPEAT]);
//! }
//! ```
//!
//! | Option | Meaning |
//! |---|---|
//! | `name = "isDual"`, `name = ["a", "b"]` | The sub's name or names, where they are not the function's. |
//! | `proto = "$;$"` | Its prototype. |
//! | `usage = "P::f(x, y=1)"` | It dies with `Usage: …` unless the count of arguments suits the parameters. |
//! | `aliases` | Every argument is a cell, which [`Vm::assign`] can change. |
//! | `lvalue` | It returns some of its arguments, so they are cells where the caller may alias the results. |
//! | `walks` | As `aliases`, but those after the first are only for [`Vm::find_item`], so an array need not be copied. |
//! | `shortcut = f` | A [`Shortcut`] for its usual cases. |
//!
//! | Parameter | What it gets |
//! |---|---|
//! | `&mut Vm`, `Context` | The interpreter and the call's context. |
//! | `#[shared] name: &T` | The [`Holder`] given to [`Vm::define_subs_sharing`] or [`Vm::define_family`]. |
//! | `&Value` | The argument as it is. |
//! | `Str`, `String`, [`Bytes`], `i64`, `f64`, `bool`, `Ptr<Hash>`, … | The argument converted: see [`FromValue`]. |
//! | `Rc<T>` | The state of an object: see [`ObjectState`]. |
//! | `Option<T>` | `None` if the argument is missing or undefined. |
//! | [`Given<T>`] | `Given(None)` only if it is missing. |
//! | [`Rest<'_>`] | All the remaining arguments, as they are. |
//!
//! The first two rows take no argument.
//! Arguments are converted once each, from left to right, before the function runs. Without `usage`, a missing one is
//! undefined and extra ones are ignored. For results, see [`Returned`].

#![forbid(unsafe_code)]

mod object;
mod parameters;
mod results;
#[cfg(test)]
mod tests;

pub use object::ObjectState;
pub use parameters::{Bytes, FromValue, Given, Parameter, Rest, check_count};
pub use results::{List, Returned};

use crate::base::{Body, NativeEntry, Shortcut, Vm};
use keshi_runtime::{Holder, Package, flag};
use std::rc::Rc;

/// A sub that is ready to be defined in any package. `S` is the type of its `#[shared]` parameter.
pub struct Native<S = ()> {
    /// The names, one to a line, and then a space and the prototype if there is one. It is all one string because each
    /// pointer in a constant is relocated whenever a program starts.
    heading: &'static str,
    names_length: u16,
    name_count: u16,
    passing: Passing,
    entry: NativeEntry<S>,
    shortcut: Option<Shortcut>,
}

/// What a sub's arguments are.
#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Values,
    Cells,
    /// Cells only where the caller may alias the results.
    AsWanted,
    /// Cells, or after the first a whole array, for [`Vm::find_item`].
    Walked,
}

impl<S> Native<S> {
    #[doc(hidden)]
    pub const fn new(
        heading: &'static str,
        passing: Passing,
        entry: NativeEntry<S>,
        shortcut: Option<Shortcut>,
    ) -> Native<S> {
        let (bytes, mut length, mut name_count) = (heading.as_bytes(), 0, 1);
        while length < bytes.len() && bytes[length] != b' ' {
            name_count += (bytes[length] == b'\n') as u16;
            length += 1;
        }
        Native { heading, names_length: length as u16, name_count, passing, entry, shortcut }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        // Once it has been asked for its last name, `splitn` gives the rest without a search.
        self.heading[..self.names_length.into()].splitn(self.name_count.into(), '\n')
    }

    fn prototype(&self) -> Option<&'static str> {
        self.heading.get(usize::from(self.names_length) + 1..)
    }
}

impl Vm {
    /// Defines subs in a package.
    pub fn define_subs(&mut self, package: &str, natives: &[Native]) {
        self.define_subs_sharing(package, &(), natives);
    }

    /// Defines subs that have a `#[shared]` parameter. Each keeps a clone of `shared`, which is usually an `Rc`.
    pub fn define_subs_sharing<S: Clone + Holder>(&mut self, package: &str, shared: &S, natives: &[Native<S>]) {
        let package = self.package(package);
        package.stash.reserve(natives.iter().map(|native| usize::from(native.name_count)).sum());
        for native in natives {
            for name in native.names() {
                self.define_native(&package, name, native, shared.clone());
            }
        }
    }

    /// Defines subs that differ only in their names and in what their `#[shared]` parameter gets.
    pub fn define_family<S: Holder>(
        &mut self,
        package: &str,
        native: &Native<S>,
        members: impl IntoIterator<Item = (impl AsRef<str>, S)>,
    ) {
        let package = self.package(package);
        for (name, shared) in members {
            self.define_native(&package, name.as_ref(), native, shared);
        }
    }

    fn define_native<S: Holder>(&mut self, package: &Rc<Package>, name: &str, native: &Native<S>, shared: S) {
        let mut body = match native.passing {
            Passing::Cells | Passing::Walked => Body::aliasing_native(shared, native.entry),
            Passing::Values | Passing::AsWanted => Body::native(shared, native.entry),
        };
        if let Body::Native { shortcut, .. } = &mut body {
            *shortcut = native.shortcut;
        }
        let glob = self.glob_in(package, name);
        let code = self.define_in(&glob, native.prototype(), body);
        code.set_flag_to(flag::LVALUE, native.passing == Passing::AsWanted);
        code.set_flag_to(flag::WALKED, native.passing == Passing::Walked);
    }
}
