//! All that an interpreter holds, and freeing that while its process goes on.
//!
//! Stashes, globs and subs refer to each other in cycles, which counts alone never free. So everything that can be
//! reached is emptied. A cycle that the program made and then let go of cannot be reached, and stays.

use crate::base::{Body, Vm};
use keshi_runtime::{Holder, Reach, Value, Walk, flag};

impl Vm {
    /// A reference to each object that the interpreter or `roots` lead to.
    pub fn reachable(&self, roots: Vec<Value>) -> Vec<Value> {
        let mut walk = Walk::new(Reach::All);
        let parts: [&dyn Holder; 11] = [
            &roots,
            &self.globs,
            &self.symbols,
            &self.undo,
            &self.process,
            &self.files,
            &self.patterns,
            &self.compiler,
            &self.extensions,
            &self.stack,
            &self.registers,
        ];
        parts.into_iter().for_each(|part| part.visit(&mut walk));
        self.provenance().main.iter().for_each(|main| main.code.visit(&mut walk));
        self.frames().for_each(|frame| frame.visit(&mut walk));
        self.world.doomed.visit(&mut walk);
        walk.into_closure()
    }

    /// Frees all that the program can reach, and `roots`. No destructor runs, and the interpreter is of no more use.
    pub fn tear_down(&mut self, mut roots: Vec<Value>) {
        let world = self.world.clone();
        roots.extend(world.survivors());
        // Everything is held until everything has been emptied, so that freeing never goes deep.
        let all = self.reachable(roots);
        all.iter().filter_map(Value::referent).for_each(|object| object.set_flag(flag::DESTROYED));
        all.iter().for_each(empty);
        drop(all);
        // What the interpreter itself holds is let go of before the queue is emptied for the last time.
        drop(std::mem::take(&mut self.compiler));
        while let doomed @ [_, ..] = &world.doomed.take()[..] {
            doomed.iter().filter_map(Value::referent).for_each(|object| object.set_flag(flag::DESTROYED));
        }
    }
}

fn empty(reference: &Value) {
    reference.referent().inspect(|object| object.detach());
    match reference {
        Value::ScalarRef(scalar) => drop(scalar.replace(Value::Undef)),
        Value::ArrayRef(array) => array.clear(),
        Value::HashRef(hash) => hash.clear(),
        Value::CodeRef(code) => {
            if let Some(Body::Perl(function)) = Body::of(code).as_deref() {
                function.unit.statics.take();
            }
            code.set_body(None, Box::default());
        }
        Value::GlobRef(glob) => {
            drop((glob.replace_scalar(None), glob.replace_array(None), glob.replace_hash(None)));
            drop((glob.replace_code(None), glob.replace_format(None), glob.replace_io(None)));
        }
        Value::IoRef(io) => drop(io.handle.take()),
        _ => {}
    }
}
