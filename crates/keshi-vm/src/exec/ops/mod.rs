//! One handler for each instruction, by family. The interpreter inlines them, and machine code calls them.
//!
//! A handler takes the VM, the window on its frame, its own `Op` and then the instruction's fields.

mod arguments;
mod arithmetic;
mod calls;
mod control;
mod elements;
mod eval;
mod lists;
mod patterns;
mod plain;
mod strings;
mod taint;
mod variables;

pub(crate) use {
    arguments::*, arithmetic::*, calls::*, control::*, elements::*, eval::*, lists::*, patterns::*, strings::*,
    taint::*, variables::*,
};

pub use eval::EvalRequest;

pub(crate) use plain::plain_index;
use plain::*;

use crate::base::{Builtin, Context, Mark, Result, Slot, Vm, Window};
use keshi_bytecode::{Label, List, Op, Operand};
use keshi_ops::Family;
use keshi_runtime::{Value, flag};
use keshi_syntax::tree::Sigil;

#[derive(Clone, Copy)]
pub(crate) enum Flow {
    Next,
    Jump(Label),
    /// A jump back to the start of a loop.
    Repeat(Label),
    /// The observer is to go on there.
    Observe(Label),
    /// The frame holds the result.
    Return,
}

/// Lets a handler that always goes on to the next instruction return `()`.
pub(crate) trait IntoFlow {
    fn into_flow(self) -> Flow;
}

impl IntoFlow for () {
    #[inline(always)]
    fn into_flow(self) -> Flow {
        Flow::Next
    }
}

impl IntoFlow for Flow {
    #[inline(always)]
    fn into_flow(self) -> Flow {
        self
    }
}

#[inline(always)]
fn jump_when(condition: bool, target: Label) -> Flow {
    if condition { Flow::Jump(target) } else { Flow::Next }
}

/// Puts the result of a call where its context wants it.
#[inline(always)]
pub(crate) fn deliver(vm: &mut Vm, at: Window, context: Context, dst: Operand, result: Value) -> Result<()> {
    match result {
        Value::Hole => vm.poll_after_call(),
        _ if context == Context::List => {
            vm.stack.push(result);
            vm.poll_after_call()
        }
        _ => at.set_if_any(vm, dst, result).and_then(|()| vm.poll_after_call()),
    }
}
