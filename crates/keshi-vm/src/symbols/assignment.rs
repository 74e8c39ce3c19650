//! Assigning to globs, and to the entries of stashes.

use super::is_structural;
use crate::base::{Body, Category, Frame, Result, Vm, is_glob_itself};
use crate::symbols::Undo;
use keshi_runtime::glob::{Slot, Slots, imported};
use keshi_runtime::{Code, Glob, Ptr, Str, Value, flag};
use std::rc::Rc;

/// What `local *name = REFERENCE` displaced. Aliases of the glob share the slots, so they see both changes.
pub(crate) struct SavedSlot {
    name: Str,
    slots: Rc<Slots>,
    old: Slot,
}

keshi_runtime::holders! { SavedSlot { slots, old } }

impl Vm {
    /// `*glob = value`.
    pub fn assign_glob(&mut self, glob: &Glob, value: Value) -> Result<()> {
        self.fill_glob(glob, value)?;
        self.foreign_magic(glob).map_or(Ok(()), |magic| (magic.assigned)(self, glob))
    }

    fn fill_glob(&mut self, glob: &Glob, value: Value) -> Result<()> {
        let is_local = glob.is_introduced.take();
        let (new, kinds) = match value {
            Value::ScalarRef(scalar) => match scalar.get() {
                other @ Value::Glob(_) if !is_glob_itself(&scalar) => {
                    return self.fill_glob(glob, other);
                }
                _ => (Slot::Scalar(Some(scalar)), imported::SCALAR),
            },
            Value::ArrayRef(array) => {
                if glob.name.bytes() == b"ISA" || glob.existing_array().is_some_and(|old| old.has(flag::WATCHED)) {
                    array.set_flag(flag::WATCHED);
                    self.world.invalidate_methods();
                }
                (Slot::Array(Some(array)), imported::ARRAY)
            }
            Value::HashRef(hash) => {
                if is_structural(glob) {
                    self.stash_changed(&glob.name);
                }
                (Slot::Hash(Some(hash)), imported::HASH)
            }
            Value::CodeRef(format) if format.has(flag::FORMAT) => (Slot::Format(Some(format)), 0),
            Value::CodeRef(code) => {
                if let Some(old) = glob.code().filter(|old| *old != code) {
                    self.warn_of_replacement(glob, &old, &code, is_local)?;
                }
                self.forget_method_in(glob);
                (Slot::Code(Some(code)), imported::CODE)
            }
            Value::IoRef(io) => (Slot::Io(Some(io)), 0),
            Value::Undef => return self.warn(Category::Misc, "Undefined value assigned to typeglob"),
            other => {
                let other = self.to_glob(&other)?;
                self.swap_slots(glob, other.shared_slots(), drop);
                glob.note_handle();
                self.note_import(glob, u8::MAX);
                return Ok(());
            }
        };
        let slots = glob.slots();
        match slots.replace(new) {
            old if is_local => self.undo.push(Undo::Slot(SavedSlot { name: glob.name.clone(), slots, old })),
            Slot::Code(Some(old)) => glob.note_departure(old),
            _ => {}
        }
        if kinds == 0 {
            glob.note_handle();
        }
        self.note_import(glob, kinds);
        match glob.name.bytes() {
            b"ISA" if kinds == imported::ARRAY => self.check_ancestry(&glob.array()),
            _ => Ok(()),
        }
    }

    fn note_import(&mut self, glob: &Glob, kinds: u8) {
        let running = || self.frames().next().and_then(Frame::place).map_or("main", |place| &place.site.package);
        let is_own = |package: &str| {
            glob.package.has_bytes(package.as_bytes()) && package.is_ascii() || glob.package.text() == package
        };
        if glob.imported.get() & kinds != kinds && !is_own(running()) {
            glob.imported.set(glob.imported.get() | kinds);
        }
    }

    /// `$stash{name} = value`, where the entry is a glob. This is also how `undef $stash{name}` arrives.
    pub(crate) fn assign_entry(&mut self, glob: &Glob, value: Value) -> Result<()> {
        if value.is_defined() {
            return self.assign_glob(glob, value);
        }
        self.swap_slots(glob, Rc::default(), drop);
        Ok(())
    }

    /// `local *name` that is about to be assigned to.
    pub(crate) fn introduce_glob(&mut self, glob: &Glob) {
        self.undo.push(Undo::Slots(Ptr::to(glob), glob.slots()));
        glob.is_introduced.set(true);
    }

    pub(crate) fn restore_slot(&mut self, saved: SavedSlot) {
        match saved.slots.replace(saved.old) {
            Slot::Code(_) if saved.slots.is_shared() => self.forget_methods(),
            Slot::Code(_) => self.forget_method(&saved.name),
            Slot::Array(Some(array)) if array.has(flag::WATCHED) => self.world.invalidate_methods(),
            _ => {}
        }
    }

    fn warn_of_replacement(&mut self, glob: &Glob, old: &Code, new: &Code, is_local: bool) -> Result<()> {
        let is_homeless = || glob.package.stash().is_some_and(|stash| stash.hash().is_none());
        let name = || if is_homeless() { glob.name.to_string() } else { glob.full_name() };
        if !is_local || Body::with(old, |body| matches!(body, Body::Constant { .. })) {
            self.warn_of_lost_body(&name, old, new)?;
        }
        if is_local { Ok(()) } else { self.warn_of_mismatch(&name, old, new) }
    }

    /// Gives the warnings that are due when a definition changes the sub `name` from `old` to `new`.
    pub fn warn_of_redefinition(&mut self, name: &str, old: &Code, new: &Code) -> Result<()> {
        self.warn_of_mismatch(&|| format!("{}::{name}", new.description().package), old, new)?;
        self.warn_of_lost_body(&|| name.into(), old, new)
    }

    fn warn_of_mismatch(&mut self, name: &dyn Fn() -> String, old: &Code, new: &Code) -> Result<()> {
        let (before, after) = (old.description(), new.description());
        let compact =
            |prototype: &Option<Rc<str>>| prototype.as_ref().map(|text| text.replace(char::is_whitespace, ""));
        if !before.is_declared
            || before.prototype == after.prototype
            || compact(&before.prototype) == compact(&after.prototype)
        {
            return Ok(());
        }
        let old = before.prototype.as_ref().map_or(": none".into(), |prototype| format!(" ({prototype})"));
        let new = after.prototype.as_ref().map_or("none".into(), |prototype| format!("({prototype})"));
        self.warn_by_default(Category::Prototype, format!("Prototype mismatch: sub {}{old} vs {new}", name()))
    }

    fn warn_of_lost_body(&mut self, name: &dyn Fn() -> String, old: &Code, new: &Code) -> Result<()> {
        let constant = |code: &Code| match Body::of(code).as_deref() {
            Some(Body::Constant { values, .. }) => Some(values.iter().map(Value::plain_str).collect::<Vec<_>>()),
            _ => None,
        };
        let message = || format!("Constant subroutine {} redefined", name());
        match constant(old) {
            Some(values) if Some(&values) == constant(new).as_ref() => self.warn(Category::Redefine, message()),
            Some(_) => self.warn_by_default(Category::Redefine, message()),
            // `autouse` leaves subs that are meant to be replaced.
            None if old.is_defined()
                && self.warns(Category::Redefine)
                && old.description().package.bytes() != b"autouse" =>
            {
                self.warn(Category::Redefine, format!("Subroutine {} redefined", name()))
            }
            None => Ok(()),
        }
    }
}
