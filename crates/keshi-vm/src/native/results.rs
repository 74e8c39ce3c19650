//! How a function's result becomes a sub's.

use crate::base::{LIST, Result, Vm};
use keshi_runtime::Value;

/// Several results. In scalar context the caller gets the last.
pub struct List<I = Vec<Value>>(pub I);

/// What a native may return:
///
/// - anything that becomes a [`Value`], where `None` is undef;
/// - `()`, for the empty list;
/// - a [`List`];
/// - a [`Result`] of any of those.
///
/// A sub that gives one value or a list as the case may be, or that pushes its results as it finds them, returns a
/// `Value`, which for a list is that of [`Vm::list`].
///
/// `Kind` is inferred. It only keeps the implementations from overlapping.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the result of a native",
    note = "return something that is `Into<Value>`, `()` or a `List`, or a `keshi_vm::Result` of one"
)]
pub trait Returned<Kind> {
    fn finish(self, vm: &mut Vm) -> Result<Value>;
}

#[diagnostic::do_not_recommend]
impl<T: Into<Value>> Returned<Value> for T {
    #[inline]
    fn finish(self, _: &mut Vm) -> Result<Value> {
        Ok(self.into())
    }
}

impl Returned<()> for () {
    #[inline]
    fn finish(self, _: &mut Vm) -> Result<Value> {
        Ok(LIST)
    }
}

impl<I: IntoIterator<Item: Into<Value>>> Returned<List> for List<I> {
    #[inline]
    fn finish(self, vm: &mut Vm) -> Result<Value> {
        vm.list(self.0)
    }
}

impl<Kind, T: Returned<Kind>> Returned<Result<Kind>> for Result<T> {
    #[inline]
    fn finish(self, vm: &mut Vm) -> Result<Value> {
        self?.finish(vm)
    }
}
