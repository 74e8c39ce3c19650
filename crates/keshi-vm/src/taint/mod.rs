//! Taint checking: `-T` and `-t`. See perlsec.
//!
//! A tainted value is a [`Detail::Tainted`] string, which no fast path accepts and which copying keeps as it is. The
//! rest is done by instructions that lowering adds and by a wrapper around the built-in functions, so other programs
//! pay nothing for it. It owns no state but the two flags that every module can see.

mod checks;
mod spread;

use crate::base::{Context, Mark, NativeBody, Result, TaintMode, Vm};
use keshi_runtime::{Value, flag};

impl Vm {
    /// Turns the checks on, before any code has been compiled.
    pub fn start_taint_checks(&mut self, mode: TaintMode) {
        self.options.taint_mode = Some(mode);
        (self.functions, self.guards_natives) = (&spread::GUARDED, true);
    }

    pub(crate) fn taint_slot(&self, slot: &mut Value) {
        match slot {
            Value::Cell(cell) if cell.has(flag::MAGIC | flag::READ_ONLY | flag::WEAK) => {}
            Value::Cell(cell) => drop(cell.replace(self.tainted(cell.get()))),
            value => *value = self.tainted(value.take()),
        }
    }

    /// Calls a native sub. What it makes of tainted data is tainted; a clean argument that it hands back stays clean.
    #[cold]
    pub(crate) fn call_with_taint(
        &mut self,
        function: &dyn NativeBody,
        arguments: &[Value],
        context: Context,
    ) -> Result<Value> {
        // A copy of a reference would show in the count of its target.
        let copy = |argument: &Value| Some(argument.read()).filter(|value| !value.is_reference()).unwrap_or_default();
        let before: Vec<_> = arguments.iter().map(copy).collect();
        let has_cells = matches!(arguments.first(), Some(Value::Cell(_)));
        let is_given = !has_cells && before.iter().any(Value::is_tainted);
        let (was_seen, list) = (std::mem::replace(&mut self.taint.is_seen, is_given), Mark::top(self));
        let result = function.call(self, arguments, context);
        if !std::mem::replace(&mut self.taint.is_seen, was_seen) {
            return result;
        }
        for (argument, old) in arguments.iter().zip(&before).filter(|_| has_cells) {
            if old.is_tainted() || !is_same(&argument.read(), old) {
                self.taint_slot(&mut argument.clone());
            }
        }
        let mut result = result?;
        if let Value::Hole = result {
            let clean: std::collections::HashSet<_> = before.iter().filter_map(identity).collect();
            let is_made = |value: &&mut Value| {
                !matches!(value, Value::Cell(_)) && identity(value).is_none_or(|identity| !clean.contains(&identity))
            };
            list.values(self).iter_mut().filter(is_made).for_each(|value| self.taint_slot(value));
        } else if !matches!(result, Value::Cell(_)) {
            self.taint_slot(&mut result);
        }
        Ok(result)
    }

    /// Marks what a program is given at its start.
    pub(crate) fn taint_arguments(&mut self) {
        let arguments = self.glob("ARGV").array();
        (0..arguments.len()).for_each(|index| drop(arguments.replace(index, self.tainted(arguments.get(index)))));
        for name in ["0", "\x18"] {
            let variable = self.glob(name).scalar();
            variable.replace(self.tainted(variable.get()));
        }
    }
}

/// What a copy of a clean string or number shares with it.
fn identity(value: &Value) -> Option<(u64, u64)> {
    let bits = match value {
        Value::Str(text) | Value::Numified(text) => text.bytes().as_ptr().addr() as u64,
        Value::Int(number) => *number as u64,
        Value::Float(number) => number.to_bits(),
        _ => return None,
    };
    Some((value.tag(), bits))
}

fn is_same(new: &Value, old: &Value) -> bool {
    identity(new) == identity(old)
}
