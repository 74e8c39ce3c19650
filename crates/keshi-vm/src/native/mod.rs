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
//!
//! | Parameter | What it gets |
//! |---|---|
//! | `&mut Vm`, `Context` | The interpreter and the call's context. |
//! | `#[shared] name: &T` | The state given to [`Vm::define_subs_sharing`] or [`Vm::define_family`]. |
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

use crate::base::{Body, Context, Result, Vm};
use keshi_runtime::{Code, Description, Glob, Value, flag};
use std::rc::Rc;

/// A sub that is ready to be defined in any package. `S` is the type of its `#[shared]` parameter.
pub struct Native<S = ()> {
    /// The names, one to a line, and then a space and the prototype if there is one. It is all one string because each
    /// pointer in a constant is relocated whenever a program starts.
    heading: &'static str,
    passing: Passing,
    entry: Entry<S>,
}

type Entry<S> = fn(&mut Vm, &[Value], Context, &S) -> Result<Value>;

/// What a sub's arguments are.
#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Values,
    Cells,
    /// Cells only where the caller may alias the results.
    AsWanted,
}

impl<S> Native<S> {
    #[doc(hidden)]
    pub const fn new(heading: &'static str, passing: Passing, entry: Entry<S>) -> Native<S> {
        Native { heading, passing, entry }
    }

    fn names_and_prototype(&self) -> (&str, Option<&str>) {
        let space = self.heading.bytes().position(|byte| byte == b' ');
        space.map_or((self.heading, None), |at| (&self.heading[..at], Some(&self.heading[at + 1..])))
    }
}

impl Vm {
    /// Defines subs in a package.
    pub fn define_subs(&mut self, package: &str, natives: &[Native]) {
        self.define_subs_sharing(package, &(), natives);
    }

    /// Defines subs that have a `#[shared]` parameter. Each keeps a clone of `shared`, which is usually an `Rc`.
    pub fn define_subs_sharing<S: Clone + 'static>(&mut self, package: &str, shared: &S, natives: &[Native<S>]) {
        let package = self.package(package);
        package.stash.reserve(natives.len());
        for native in natives {
            for name in native.names_and_prototype().0.split(['\n']) {
                let glob = self.glob_in(&package, name);
                self.define_sub_in(&glob, native, shared.clone());
            }
        }
    }

    /// Defines subs that differ only in their names and in what their `#[shared]` parameter gets.
    pub fn define_family<S: 'static>(
        &mut self,
        package: &str,
        native: &Native<S>,
        members: impl IntoIterator<Item = (impl AsRef<str>, S)>,
    ) {
        let package = self.package(package);
        for (name, shared) in members {
            let glob = self.glob_in(&package, name.as_ref());
            self.define_sub_in(&glob, native, shared);
        }
    }

    fn define_sub_in<S: 'static>(&mut self, glob: &Glob, native: &Native<S>, shared: S) {
        let entry = native.entry;
        let function = move |vm: &mut Vm, arguments: &[Value], context| entry(vm, arguments, context, &shared);
        let body = Body::Native { function: Box::new(function), aliases: native.passing == Passing::Cells };
        let prototype = native.names_and_prototype().1.map(Rc::from);
        let description = Description { prototype, is_declared: true, ..crate::symbols::name_after(glob) };
        let code = self.install_code(glob, Code::new(Rc::new(description), Some(Rc::new(body)), Box::default()));
        if native.passing == Passing::AsWanted {
            code.set_flag(flag::LVALUE);
        }
    }
}
