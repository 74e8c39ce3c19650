//! Global destruction: the destructors of the objects that are alive when a program ends.
//!
//! Perl undefines every reference to an object, and so a destructor finds none to its own object or to one that has
//! been destroyed. Its order is that of memory, which mostly puts an object before those that it holds. Here that is
//! always so, except in a cycle, and otherwise the oldest goes first.

use crate::base::{Result, Vm};
use keshi_runtime::{HashMap, HashSet, Reach, Value, Walk, flag};
use std::collections::VecDeque;

impl Vm {
    pub(crate) fn destroy_survivors(&mut self) -> Result<()> {
        self.destroy_objects()?;
        self.options.foreign.map_or(Ok(()), |hooks| (hooks.at_exit)(self))
    }

    fn destroy_objects(&mut self) -> Result<()> {
        self.run_destructors()?;
        self.list_late_objects();
        let survivors = self.world.survivors();
        if survivors.is_empty() {
            return Ok(());
        }
        // What the program printed comes before whatever destructors say. A failure is reported at the very end.
        drop(self.glob("STDOUT").io().map(|io| io.handle.borrow_mut().with_stream(keshi_runtime::io::Stream::flush)));
        let mut holders = self.holders_of(&survivors);
        for reference in holders_first(survivors) {
            let Some(object) = reference.referent().filter(|object| !object.has(flag::DESTROYED)) else { continue };
            for holder in holders.remove(&object.address()).unwrap_or_default() {
                if let Value::ScalarRef(holder) = holder
                    && address(&holder.get()) == Some(object.address())
                {
                    holder.set(Value::Undef);
                }
            }
            let count = object.count();
            self.destroy(&reference)?;
            if let Some(class) = object.class().filter(|_| object.count() > count && count == 1) {
                return Err(self.error(format!("DESTROY created new reference to dead object '{}'", class.name)));
            }
        }
        self.run_destructors()
    }

    /// Lists the objects whose classes had no destructor when they were blessed, and have one now.
    fn list_late_objects(&mut self) {
        let classes = std::mem::take(&mut self.objects.unlisted_classes);
        let classes = classes.iter().filter_map(|class| class.upgrade()).chain(self.find_package("IO::File"));
        let late: Vec<_> = classes.filter(|class| matches!(self.destructor(class), Ok(Some(_)))).collect();
        if !late.is_empty() {
            self.visit_all(&self.world.survivors(), |reference| {
                reference.referent().inspect(|object| late.iter().for_each(|class| class.list(object)));
                true
            });
        }
    }

    /// References to the scalars that refer to each object, by the object's address.
    fn holders_of(&mut self, objects: &[Value]) -> HashMap<usize, Vec<Value>> {
        let mut holders: HashMap<_, _> = objects.iter().filter_map(address).map(|it| (it, Vec::new())).collect();
        let mut missing: usize = objects.iter().filter_map(Value::referent).map(|it| it.count() as usize - 1).sum();
        self.visit_all(objects, |container| {
            let mut note = |slot: &Value, cell: &dyn Fn() -> Value| {
                if let Some(list) = address(slot).and_then(|it| holders.get_mut(&it)) {
                    let holder = cell();
                    missing = missing.saturating_sub(holder.referent().is_some_and(|it| !it.has(flag::WEAK)).into());
                    list.push(holder);
                }
            };
            match container {
                Value::ScalarRef(scalar) => note(&scalar.get(), &|| container.clone()),
                Value::ArrayRef(array) => {
                    (0..array.len()).for_each(|index| note(&array.slot(index), &|| Value::ScalarRef(array.cell(index))))
                }
                Value::HashRef(hash) if !hash.has(flag::WATCHED) => {
                    hash.iter().for_each(|(key, slot)| note(&slot, &|| Value::ScalarRef(hash.cell(&key))))
                }
                _ => {}
            }
            missing > 0
        });
        holders
    }

    /// Shows `visit` a reference to each thing that `roots` or the stashes lead to, until it returns false.
    fn visit_all(&mut self, roots: &[Value], mut visit: impl FnMut(&Value) -> bool) {
        let mut waiting: VecDeque<Value> =
            roots.iter().cloned().chain([self.package("main").stash.clone().into()]).collect();
        let mut seen: HashSet<usize> = waiting.iter().filter_map(address).collect();
        let mut walk = Walk::new(Reach::Data);
        while let Some(reference) = waiting.pop_front() {
            // The visit may give slots cells, which are not to be seen as well.
            each_child(&reference, &mut walk, |child| {
                if is_new(&child, &mut seen) {
                    waiting.push_back(child);
                }
            });
            if !visit(&reference) {
                return;
            }
        }
    }
}

fn address(reference: &Value) -> Option<usize> {
    reference.referent().map(|object| object.address())
}

fn is_new(reference: &Value, seen: &mut HashSet<usize>) -> bool {
    address(reference).is_some_and(|address| seen.insert(address))
}

fn holds_object(value: &Value) -> bool {
    value.is_reference() || matches!(value, Value::Glob(_) | Value::Rich(_))
}

/// Gives `take` a reference to each object that this one keeps alive, but for those that are plain and hold no others.
fn each_child(reference: &Value, walk: &mut Walk, mut take: impl FnMut(Value)) {
    reference.referent().inspect(|object| object.visit_children(walk));
    let mut index = 0;
    while let Some(child) = walk.found.get_mut(index).map(Value::take) {
        index += 1;
        match child {
            child if child.referent().is_some_and(|it| it.is_blessed() || it.has(flag::MAGIC)) => take(child),
            // Most of what a program has is globs with nothing in them that matters here.
            Value::ScalarRef(scalar) if !holds_object(&scalar.get()) => {}
            Value::ArrayRef(array) if array.is_empty() => {}
            Value::HashRef(hash) if hash.is_empty() => {}
            Value::CodeRef(code) if code.capture_count() == 0 => {}
            Value::GlobRef(glob) => glob.visit_children(walk),
            Value::Rich(pattern) => pattern.visit_children(walk),
            child => take(child),
        }
    }
    walk.found.clear();
}

/// Orders objects, which come oldest first, so that each is before those that it leads to.
fn holders_first(objects: Vec<Value>) -> Vec<Value> {
    if objects.len() == 1 {
        return objects;
    }
    let (mut seen, mut finished) = (HashSet::default(), Vec::new());
    let mut walk = Walk::new(Reach::Data);
    // The last to be finished is the first to go, so the search starts from the newest.
    let mut waiting: Vec<_> = objects.into_iter().map(|object| (object, false)).collect();
    while let Some((reference, is_finished)) = waiting.pop() {
        if is_finished {
            finished.push(reference);
        } else if is_new(&reference, &mut seen) {
            if reference.referent().is_some_and(|object| object.has(flag::LISTED)) {
                waiting.push((reference.clone(), true));
            }
            each_child(&reference, &mut walk, |child| waiting.push((child, false)));
        }
    }
    finished.reverse();
    finished
}
