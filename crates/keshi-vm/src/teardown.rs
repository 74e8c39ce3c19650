//! Freeing an interpreter while its process goes on.
//!
//! Stashes, globs and subs refer to each other in cycles, which counts alone never free. So everything that can be
//! reached is emptied. A cycle that the program made and then let go of cannot be reached, and stays.

use crate::{Body, Vm};
use keshi_runtime::{HashMap, Value, flag};

impl Vm {
    /// Frees all that the program can reach, and `roots`. No destructor runs, and the interpreter is of no more use.
    pub fn tear_down(&mut self, roots: Vec<Value>) {
        let (world, mut waiting) = (self.world.clone(), roots);
        waiting.push(self.package("main").stash.clone().into());
        waiting.extend(world.survivors());
        // Holding each object keeps its address from being used again.
        let mut emptied = HashMap::default();
        while let Some(value) = waiting.pop() {
            let value = as_reference(value);
            if let Some(object) = value.referent()
                && emptied.insert(object.address(), value.clone()).is_none()
            {
                waiting.extend(object.class().map(|class| class.stash.clone().into()));
                object.set_flag(flag::DESTROYED, true);
                object.detach();
                empty(&value, &mut waiting);
            }
        }
        drop(emptied);
        // What the interpreter itself holds is let go of before the queue is emptied for the last time.
        drop(std::mem::take(&mut self.compiler));
        while let doomed @ [_, ..] = &world.doomed.take()[..] {
            doomed.iter().filter_map(Value::referent).for_each(|object| object.set_flag(flag::DESTROYED, true));
        }
    }
}

/// A reference to a cell or a glob, or any other value as it is.
pub(crate) fn as_reference(slot: Value) -> Value {
    match slot {
        Value::Cell(cell) => Value::ScalarRef(cell),
        Value::Glob(glob) => Value::GlobRef(glob),
        other => other,
    }
}
/// Moves what an object holds to `children`.
fn empty(reference: &Value, children: &mut Vec<Value>) {
    match reference {
        Value::ScalarRef(scalar) => children.push(scalar.replace(Value::Undef)),
        Value::ArrayRef(array) => children.extend(std::iter::from_fn(|| array.pop())),
        Value::HashRef(hash) => {
            children.extend(hash.iter().map(|(_, slot)| slot));
            hash.clear();
        }
        Value::CodeRef(code) => {
            children.extend(code.captures());
            if let Some(Body::Perl(function)) = Body::of(code).as_deref() {
                children.extend(function.unit.statics.take().into_values());
            }
            code.set_body(None, Box::default());
        }
        Value::GlobRef(glob) => {
            children.extend(glob.replace_scalar(None).map(Value::ScalarRef));
            children.extend(glob.replace_array(None).map(Value::from));
            children.extend(glob.replace_hash(None).map(Value::from));
            children
                .extend([glob.replace_code(None), glob.replace_format(None)].into_iter().flatten().map(Value::CodeRef));
            children.extend(glob.replace_io(None).map(Value::IoRef));
        }
        Value::IoRef(io) => drop(io.handle.take()),
        _ => {}
    }
}
