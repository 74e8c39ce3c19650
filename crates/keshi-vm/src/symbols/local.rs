//! The undo log behind `local` and `defer`.
//!
//! Invariant: every way out of a scope, `die` included, unwinds the log to its height at entry, newest first.
//! Undoing can run Perl code, so an entry is popped before it is applied.

use crate::base::parts::{self, Part};
use crate::base::{Context, Result, Slot, Vm};
use crate::magic::Creation;
use crate::symbols::is_structural;
use keshi_runtime::glob::Slots;
use keshi_runtime::{Array, Code, Glob, Hash, Header, Ptr, Scalar, Value, flag};
use keshi_syntax::tree::Sigil;
use std::rc::Rc;

/// What becomes of a scalar that `local` has saved.
#[derive(Clone, Copy, PartialEq)]
pub enum Localized {
    Undefined,
    /// A special variable is not first made undefined.
    ToBeAssigned,
}

pub(crate) enum Undo {
    Scalar(Ptr<Glob>, Option<Ptr<Scalar>>),
    Array(Ptr<Glob>, Option<Ptr<Array>>),
    Hash(Ptr<Glob>, Option<Ptr<Hash>>),
    Slots(Ptr<Glob>, Rc<Slots>),

    Slot(super::assignment::SavedSlot),
    /// A scalar with magic keeps its identity, and gets its value back.
    Value(Ptr<Scalar>, Value),
    /// A container, a key, and the slot that was there: a hole if there was none.
    Element(Box<[Value; 3]>),
    /// A special hash, and its keys and values.
    Contents(Ptr<Hash>, Vec<Value>),
    Block(Ptr<Code>),
    /// A variable that is freed at this point.
    Keep(Value),
    /// A lock that is let go of at this point.
    Lock(Box<dyn std::any::Any>),
    /// An array that `map` or `grep` goes through, the register that holds it, and whether an outer one does too.
    Walk(Ptr<Array>, Slot, bool),
}

impl Part for parts::UndoLog {
    type State = UndoLog;
}

#[derive(Default)]
pub(crate) struct UndoLog {
    entries: Vec<Undo>,
    /// Their number, where machine code can read it.
    pub(crate) height: u32,
}

impl UndoLog {
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.height as usize
    }

    #[inline]
    pub(crate) fn push(&mut self, entry: Undo) {
        self.height = self.height.checked_add(1).unwrap_or_else(|| keshi_runtime::out_of_memory());
        self.entries.push(entry);
    }

    #[inline]
    fn pop(&mut self) -> Option<Undo> {
        self.entries.pop().inspect(|_| self.height -= 1)
    }
}

keshi_runtime::holders! { UndoLog { entries } }

impl keshi_runtime::Holder for Undo {
    fn visit(&self, walk: &mut keshi_runtime::Walk) {
        let held: [&dyn keshi_runtime::Holder; 2] = match self {
            Undo::Scalar(glob, old) => [glob, old],
            Undo::Array(glob, old) => [glob, old],
            Undo::Hash(glob, old) => [glob, old],
            Undo::Slots(glob, old) => [glob, old],
            Undo::Value(scalar, old) => [scalar, old],
            Undo::Contents(hash, old) => [hash, old],
            Undo::Slot(saved) => return saved.visit(walk),
            Undo::Element(saved) => return saved.visit(walk),
            Undo::Block(code) => return code.visit(walk),
            Undo::Keep(value) => return value.visit(walk),
            Undo::Lock(_) => return,
            Undo::Walk(array, ..) => return array.visit(walk),
        };
        held.into_iter().for_each(|holder| holder.visit(walk));
    }
}

impl Vm {
    /// Has the block run when the running scope ends.
    pub fn defer(&mut self, block: Ptr<Code>) {
        self.undo.push(Undo::Block(block));
    }

    /// What [`Vm::unwind_to`] takes, to undo all that is localised from now on.
    pub fn undo_height(&self) -> usize {
        self.undo.len()
    }

    /// Frees the variable only when the log is undone to this point.
    pub fn keep_until_undone(&mut self, variable: Value) {
        self.undo.push(Undo::Keep(variable));
    }

    /// Whether the last `local` was of an element that did not exist.
    pub fn has_localised_new_element(&self) -> bool {
        matches!(self.undo.entries.last(), Some(Undo::Element(saved)) if matches!(saved[2], Value::Hole))
    }

    /// Runs `work`, and then undoes whatever it localised.
    pub fn scoped<T>(&mut self, work: impl FnOnce(&mut Vm) -> Result<T>) -> Result<T> {
        let (height, last_match) = (self.undo.len(), self.last_match);
        let result = work(self);
        self.last_match = last_match;
        self.unwind_to(height).and(result)
    }

    #[inline(always)]
    pub fn unwind_to(&mut self, height: usize) -> Result<()> {
        if self.undo.len() > height { self.unwind(height) } else { Ok(()) }
    }

    #[inline(never)]
    fn unwind(&mut self, height: usize) -> Result<()> {
        let mut outcome = Ok(());
        while self.undo.len() > height
            && let Some(entry) = self.undo.pop()
        {
            outcome = self.apply(entry).and(outcome);
            outcome = outcome.and(self.poll());
        }
        outcome
    }

    fn apply(&mut self, entry: Undo) -> Result<()> {
        match entry {
            Undo::Scalar(glob, scalar) => drop(glob.replace_scalar(scalar)),
            Undo::Array(glob, array) => {
                glob.replace_array(array);
                self.note_structure(&glob);
            }
            Undo::Hash(glob, hash) => {
                glob.replace_hash(hash);
                self.note_structure(&glob);
            }
            Undo::Slots(glob, slots) => {
                glob.is_introduced.set(false);
                self.swap_slots(&glob, slots, drop);
            }
            Undo::Slot(saved) => self.restore_slot(saved),
            Undo::Value(scalar, value) => {
                return match self.scalar_magic(&scalar) {
                    Some(magic) => magic.restore(self, &scalar, value),
                    None => self.set_scalar(&scalar, value),
                };
            }
            Undo::Element(saved) => {
                let [container, key, slot] = *saved;
                return self.put_slot(&container, &key, slot);
            }
            Undo::Keep(variable) => drop(variable),
            Undo::Lock(lock) => drop(lock),
            Undo::Walk(array, _, was_walked) => array.set_flag_to(flag::WALKED, was_walked && array.has(flag::WALKED)),
            Undo::Contents(hash, mut contents) => return self.hash_assign(&hash, &mut contents),
            Undo::Block(code) => return self.call_block(&code, Context::Void).map(drop),
        }
        Ok(())
    }

    /// Gives each `map` or `grep` over an array that is about to change the elements as they are now.
    #[cold]
    pub(crate) fn set_walks_aside(&mut self, changing: &keshi_runtime::Header) {
        changing.clear_flag(flag::WALKED);
        for entry in &self.undo.entries {
            if let Undo::Walk(array, state, _) = entry
                && array.address() == changing.address()
                && !array.has(flag::MAGIC)
                && matches!(state.get(), Value::ArrayRef(held) if held == array)
            {
                let element = |index| {
                    if let Value::Hole = array.slot(index) { Value::Hole } else { Value::Cell(array.cell(index)) }
                };
                state.get().overwrite(Array::from_values((0..array.len()).map(element)).into());
            }
        }
    }

    fn note_structure(&mut self, glob: &Glob) {
        if is_structural(glob) {
            self.stash_changed(&glob.name);
        }
    }

    pub fn swap_slots(&mut self, glob: &Glob, slots: Rc<Slots>, keep: impl FnOnce(Rc<Slots>)) {
        let code = glob.code();
        keep(glob.replace_slots(slots));
        if code != glob.code() || is_structural(glob) {
            self.stash_changed(&glob.name);
            code.into_iter().for_each(|code| glob.note_departure(code));
        }
    }

    /// Makes `scalar` the glob's scalar until the scope ends.
    pub fn local_alias(&mut self, glob: &Glob, scalar: Ptr<Scalar>) {
        self.undo.push(Undo::Scalar(Ptr::to(glob), glob.replace_scalar(Some(scalar))));
    }

    /// `local $name`.
    pub fn local_scalar(&mut self, glob: &Glob, state: Localized) -> Result<Ptr<Scalar>> {
        let old = glob.scalar();
        if glob.name.bytes().first().is_some_and(u8::is_ascii_digit) && self.scalar_magic(&old).is_some() {
            // Capture variables are scoped already, and cannot be set.
            return Ok(old);
        }
        if old.has(flag::MAGIC | flag::FOREIGN) && !std::ptr::eq(glob, &*self.globs.topic) {
            if old.has(flag::FOREIGN)
                && (!old.has(flag::MAGIC) || self.scalar_magic(&old).is_some_and(|it| it.is_watcher()))
            {
                let new = Scalar::new(Value::Undef);
                return self.local_foreign(&old, &new, |vm| vm.local_alias(glob, new.clone())).map(|()| new);
            }
            self.local_value(&old, state)?;
            return Ok(old);
        }
        let new = Scalar::new(Value::Undef);
        self.local_alias(glob, new.clone());
        Ok(new)
    }

    /// Lets `swap` put `new` in the place of a variable on which C may have put magic.
    #[cold]
    fn local_foreign(&mut self, old: &Header, new: &Header, swap: impl FnOnce(&mut Vm)) -> Result<()> {
        let magic = self.foreign_magic(old);
        if let Some(notice) = magic.map_or(Ok(None), |magic| (magic.saving)(self, old))? {
            self.undo.push(Undo::Value(notice, Value::Undef));
        }
        swap(self);
        magic.map_or(Ok(()), |magic| (magic.replaced)(self, old, new))
    }

    /// Localises a scalar that cannot be swapped for another.
    pub(crate) fn local_value(&mut self, scalar: &Ptr<Scalar>, state: Localized) -> Result<()> {
        let (value, new) = match self.scalar_magic(scalar) {
            Some(magic) => (magic.save(self, scalar)?, magic.localized()),
            None => (self.get_scalar(scalar)?, Some(Value::Undef)),
        };
        self.undo.push(Undo::Value(scalar.clone(), value));
        new.filter(|_| state == Localized::Undefined).map_or(Ok(()), |new| self.set_scalar(scalar, new))
    }

    /// `local @name`, `local %name` or `local *name`. Returns a reference to the new container, or the glob.
    pub fn local_slot(&mut self, glob: &Glob, sigil: Sigil) -> Result<Value> {
        self.note_structure(glob);
        let owner = Ptr::to(glob);
        match sigil {
            Sigil::Array if let Some(old) = glob.existing_array().filter(|old| old.has(flag::FOREIGN)) => {
                let new = Array::new();
                new.set_flag_to(flag::WATCHED, old.has(flag::WATCHED));
                let swap = |vm: &mut Vm| vm.undo.push(Undo::Array(owner, glob.replace_array(Some(new.clone()))));
                self.local_foreign(&old, &new, swap).map(|()| new.into())
            }
            Sigil::Array => {
                self.undo.push(Undo::Array(owner, glob.replace_array(None)));
                Ok(self.glob_array(glob).into())
            }
            Sigil::Hash => {
                let old = glob.hash();
                if self.tie_of(&old).is_some_and(|tie| !tie.object().is_defined() && !tie.is_variable()) {
                    let contents = self.hash_entries(&old)?.into_iter().flat_map(|(key, value)| [key.into(), value]);
                    self.undo.push(Undo::Contents(old.clone(), contents.collect()));
                    self.hash_clear(&old)?;
                } else if old.has(flag::FOREIGN) {
                    let new = Hash::new();
                    let swap = |vm: &mut Vm| vm.undo.push(Undo::Hash(owner, glob.replace_hash(Some(new.clone()))));
                    self.local_foreign(&old, &new, swap)?;
                } else {
                    self.undo.push(Undo::Hash(owner, glob.replace_hash(None)));
                }
                Ok(glob.hash().into())
            }
            _ => {
                let mut old = Rc::default();
                self.swap_slots(glob, Rc::default(), |slots| old = slots);
                self.undo.push(Undo::Slots(owner.clone(), old));
                Ok(Value::Glob(owner))
            }
        }
    }

    /// Saves an element, and leaves a fresh undefined one in its place unless the container is tied.
    pub fn local_element(&mut self, container: &Value, key: &Value) -> Result<()> {
        let is_tied = container.referent().is_some_and(|object| object.has(flag::MAGIC));
        let plain = match (container, key) {
            (Value::ArrayRef(array), Value::Int(index @ 0..)) if !array.has(flag::SLOW_WRITE) => {
                Slot::indexed(array, *index)
            }
            (Value::HashRef(hash), Value::Str(key)) if !hash.has(flag::SLOW_WRITE) => Slot::entry(hash, key),
            _ => None,
        };
        if let Some(slot) = plain.filter(|slot| !matches!(slot.get(), Value::Cell(cell) if cell.has(flag::ABSENT))) {
            self.undo.push(Undo::Element(Box::new([container.clone(), key.clone(), slot.get().take()])));
            return Ok(());
        }
        let (key, old) = match container {
            _ if is_tied => {
                let exists = self.element_exists(container, key)?;
                (key.clone(), if exists { self.element_fetch(container, key)? } else { Value::Hole })
            }
            Value::HashRef(hash) => {
                let key = self.to_str(key)?;
                if hash.has(flag::WATCHED)
                    && let Some(Value::Glob(glob)) = hash.get(&key)
                {
                    return self.local_slot(&glob, Sigil::Glob).map(drop);
                }
                if !hash.contains(&key) {
                    self.hash_fetch(hash, &key)?;
                }
                (key.clone().into(), hash.slot(&key).unwrap_or(Value::Hole))
            }
            Value::ArrayRef(array) => {
                let index = self.array_index(key)?;
                let existed = self.array_exists(array, index)?;
                let cell = self.array_cell(array, index, Creation::Now)?;
                let index = if index < 0 { index + array.len() as i64 } else { index };
                (index.into(), if existed { Value::Cell(cell) } else { Value::Hole })
            }
            _ => return Ok(()),
        };
        self.undo.push(Undo::Element(Box::new([container.clone(), key.clone(), old])));
        if is_tied { Ok(()) } else { self.put_slot(container, &key, Value::Undef) }
    }

    /// Replaces an element's slot, cell and all. A hole deletes it.
    pub fn put_slot(&mut self, container: &Value, key: &Value, slot: Value) -> Result<()> {
        match container {
            _ if matches!(slot, Value::Hole) => drop(self.element_delete(container, key)?),
            Value::HashRef(hash) if !hash.has(flag::MAGIC) => {
                let key = self.to_str(key)?;
                if hash.has(flag::WATCHED) {
                    self.stash_changed(&key);
                }
                hash.insert(&key, slot);
            }
            Value::ArrayRef(array)
                if !array.has(flag::SLOW_WRITE)
                    && let Value::Int(index) = key
                    && let Some(own) = Slot::indexed(array, *index) =>
            {
                own.get().overwrite(slot)
            }
            Value::ArrayRef(array) if !array.has(flag::MAGIC) => {
                let index = self.array_index(key)?;
                self.array_cell(array, index, Creation::Now)?;
                self.check_writable(array)?;
                array.replace(if index < 0 { index + array.len() as i64 } else { index } as usize, slot);
            }
            _ => {
                let value = self.fetch(&slot)?;
                self.element_store(container, key, value)?;
            }
        }
        Ok(())
    }
}

/// `lock`, which is given a reference to its operand, and returns that.
pub fn lock(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let operand = arguments.first().cloned().unwrap_or_default();
    if let Some(hooks) = vm.options.sharing {
        let lock = (hooks.lock)(vm, &operand)?;
        vm.undo.push(Undo::Lock(lock));
    }
    Ok(operand)
}
