//! The globs of package `DB` that the interpreter consults. See perldebguts.

use super::{Frame, Vm};
use keshi_runtime::{Glob, Ptr};
use std::rc::Rc;

/// It exists once code has been compiled for debugging.
pub(crate) struct Debugger {
    /// `$DB::single`, `$DB::trace` and `$DB::signal`.
    pub switches: [Ptr<Glob>; 3],
    /// `*DB::DB`
    pub on_statement: Ptr<Glob>,
    /// `*DB::sub`
    pub on_call: Ptr<Glob>,
    /// The file of the last statement, and the glob that has its lines and breakpoints.
    pub file: Option<(Rc<[u8]>, Ptr<Glob>)>,
    /// The next call is not to go through `DB::sub`.
    pub lets_pass: bool,
}

impl Vm {
    /// Whether it is a call of `DB::sub`, which `caller` does not show.
    #[inline]
    pub(crate) fn is_wrapper(&self, frame: &Frame) -> bool {
        let wrapper = self.debugger.as_ref().and_then(|debugger| debugger.on_call.code());
        wrapper.is_some_and(|wrapper| std::ptr::eq(&*wrapper, frame.code))
    }

    /// The frame whose call stands for this one: that of the `DB::sub` around it, or else itself.
    #[inline]
    pub(crate) fn outward<'a>(&self, frame: &'a Frame) -> &'a Frame {
        frame.parent().filter(|parent| self.is_wrapper(parent) && !parent.is_in_eval_block()).unwrap_or(frame)
    }
}
