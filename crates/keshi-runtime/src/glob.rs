//! Globs, and the I/O objects in them.

use crate::io::Handle;
use crate::object::{Header, Kind, Reaper};
use crate::{Array, Code, Hash, Holder, PackageName, Packer, Ptr, Scalar, Str, Unpacker, Value, Walk, World};
use std::cell::{Cell, OnceCell, RefCell, UnsafeCell};
use std::rc::Rc;

/// Whether a glob is a value that shares the slots of another.
#[derive(Clone, Copy, PartialEq)]
enum Identity {
    Original,
    Copy,
}

#[repr(C)]
pub struct Glob {
    pub(crate) header: Header,
    /// Shared after `*a = *b`, and by copies of the glob.
    slots: UnsafeCell<Rc<Slots>>,
    /// Where they are, at an offset that machine code can rely on.
    slots_address: Cell<*const Slots>,
    pub package: PackageName,
    pub name: Str,
    /// A bit for each kind of variable that another package has assigned here; see [`imported`].
    pub imported: Cell<u8>,

    /// `local` has just been applied to it for an assignment, and a reference then replaces only its own slot.
    pub is_introduced: Cell<bool>,
    is_copy: bool,
}

pub mod imported {
    pub const SCALAR: u8 = 1;
    pub const ARRAY: u8 = 2;
    pub const HASH: u8 = 4;
    pub const CODE: u8 = 8;
}

#[derive(Default)]
#[repr(C)]
pub struct Slots {
    /// The name of the glob that first shared these slots with another, by which both then print.
    origin: OnceCell<Box<(PackageName, Str)>>,
    // In the order in which perl frees them.
    scalar: UnsafeCell<Option<Ptr<Scalar>>>,
    code: UnsafeCell<Option<Ptr<Code>>>,
    hash: UnsafeCell<Option<Ptr<Hash>>>,
    array: UnsafeCell<Option<Ptr<Array>>>,
    io: UnsafeCell<Option<Ptr<Io>>>,
    format: UnsafeCell<Option<Ptr<Code>>>,
}

/// What one of a glob's slots holds, or may be given.
pub enum Slot {
    Scalar(Option<Ptr<Scalar>>),
    Array(Option<Ptr<Array>>),
    Hash(Option<Ptr<Hash>>),
    Code(Option<Ptr<Code>>),
    Io(Option<Ptr<Io>>),
    Format(Option<Ptr<Code>>),
}

impl Slots {
    /// Whether an assignment of one glob to another has shared them.
    pub fn is_shared(&self) -> bool {
        self.origin.get().is_some()
    }

    /// Returns what was in the slot of the same kind.
    #[inline]
    pub fn replace(&self, new: Slot) -> Slot {
        // SAFETY: no reference into the slots outlives the method that made it.
        unsafe {
            match new {
                Slot::Scalar(new) => Slot::Scalar(self.scalar.get().replace(new)),
                Slot::Array(new) => Slot::Array(self.array.get().replace(new)),
                Slot::Hash(new) => Slot::Hash(self.hash.get().replace(new)),
                Slot::Code(new) => Slot::Code(self.code.get().replace(new)),
                Slot::Io(new) => Slot::Io(self.io.get().replace(new)),
                Slot::Format(new) => Slot::Format(self.format.get().replace(new)),
            }
        }
    }
}

impl Holder for Slots {
    fn visit(&self, walk: &mut Walk) {
        // SAFETY: a visit changes nothing.
        unsafe {
            (*self.scalar.get()).visit(walk);
            (*self.array.get()).visit(walk);
            (*self.hash.get()).visit(walk);
            (*self.code.get()).visit(walk);
            (*self.io.get()).visit(walk);
            (*self.format.get()).visit(walk);
        }
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.list(self.origin.get().map(Box::as_ref).into_iter());
        // SAFETY: packing changes nothing.
        unsafe {
            packer.put(&*self.scalar.get());
            packer.put(&*self.code.get());
            packer.put(&*self.hash.get());
            packer.put(&*self.array.get());
            packer.put(&*self.io.get());
            packer.put(&*self.format.get());
        }
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        Some(Slots {
            origin: unpacker.take::<Option<(PackageName, Str)>>()?.map_or_else(OnceCell::new, |it| Box::new(it).into()),
            scalar: UnsafeCell::new(unpacker.take()?),
            code: UnsafeCell::new(unpacker.take()?),
            hash: UnsafeCell::new(unpacker.take()?),
            array: UnsafeCell::new(unpacker.take()?),
            io: UnsafeCell::new(unpacker.take()?),
            format: UnsafeCell::new(unpacker.take()?),
        })
    }
}

impl Holder for Slot {
    fn visit(&self, walk: &mut Walk) {
        match self {
            Slot::Scalar(held) => held.visit(walk),
            Slot::Array(held) => held.visit(walk),
            Slot::Hash(held) => held.visit(walk),
            Slot::Code(held) | Slot::Format(held) => held.visit(walk),
            Slot::Io(held) => held.visit(walk),
        }
    }
}

macro_rules! slots {
    ($($field:ident: $kind:ident, $existing:ident, $replace:ident;)*) => {$(
        #[inline(always)]
        pub fn $existing(&self) -> Option<Ptr<$kind>> {
            // SAFETY: no reference into the slots outlives the method that made it.
            unsafe { (*(&*self.slots.get()).$field.get()).clone() }
        }

        #[inline(always)]
        pub fn $replace(&self, new: Option<Ptr<$kind>>) -> Option<Ptr<$kind>> {
            // SAFETY: as above.
            unsafe { (&*self.slots.get()).$field.get().replace(new) }
        }
    )*};
}

impl Glob {
    pub const SLOTS_OFFSET: usize = std::mem::offset_of!(Glob, slots_address);
    /// Within the slots.
    pub const SCALAR_OFFSET: usize = std::mem::offset_of!(Slots, scalar);
    pub const ARRAY_OFFSET: usize = std::mem::offset_of!(Slots, array);
    pub const HASH_OFFSET: usize = std::mem::offset_of!(Slots, hash);
    pub const CODE_OFFSET: usize = std::mem::offset_of!(Slots, code);

    /// For fast paths: the scalar, or null. It lasts until the glob next changes.
    #[inline(always)]
    pub fn scalar_pointer(&self) -> *const Scalar {
        // SAFETY: the borrows end here, before the slots can change.
        unsafe { (*(&*self.slots.get()).scalar.get()).as_deref().map_or(std::ptr::null(), std::ptr::from_ref) }
    }

    /// A glob that no stash holds.
    pub fn new(package: Str, name: Str) -> Ptr<Glob> {
        Glob::of(PackageName::Plain(package), name)
    }

    pub fn of(package: PackageName, name: Str) -> Ptr<Glob> {
        Glob::with_slots(package, name, Rc::default(), Identity::Original)
    }

    pub(crate) fn blank(package: PackageName, name: Str, slots: Rc<Slots>, is_copy: bool) -> Ptr<Glob> {
        Glob::with_slots(package, name, slots, if is_copy { Identity::Copy } else { Identity::Original })
    }

    fn with_slots(package: PackageName, name: Str, slots: Rc<Slots>, identity: Identity) -> Ptr<Glob> {
        Ptr::new(Glob {
            is_copy: identity == Identity::Copy,
            is_introduced: Cell::new(false),
            header: Header::new(Kind::Glob),
            slots_address: Rc::as_ptr(&slots).into(),
            slots: slots.into(),
            package,
            name,
            imported: Cell::new(0),
        })
    }

    /// What `my $copy = *glob` holds: it keeps these slots even after the original is given others.
    pub fn copy(&self) -> Ptr<Glob> {
        Glob::with_slots(self.package.share(), self.name.clone(), self.slots(), Identity::Copy)
    }

    pub fn is_copy(&self) -> bool {
        self.is_copy
    }

    pub fn full_name(&self) -> String {
        [&self.package.text(), "::", &self.name.text()].concat()
    }

    /// The name that the glob prints as.
    pub fn effective_name(&self) -> String {
        let (package, name) = self.origin();
        [&package.text(), "::", &name.text()].concat()
    }

    /// Whether its slots have been shared by an assignment of one glob to another.
    pub fn is_alias(&self) -> bool {
        self.slots().is_shared()
    }

    /// The package and name of the glob whose slots these are.
    pub fn origin(&self) -> (PackageName, Str) {
        match self.slots().origin.get().map(Box::as_ref) {
            Some((package, name)) => (package.share(), name.clone()),
            None => (self.package.share(), self.name.clone()),
        }
    }

    /// The slots, for another glob to share.
    pub fn shared_slots(&self) -> Rc<Slots> {
        let slots = self.slots();
        slots.origin.get_or_init(|| Box::new((self.package.share(), self.name.clone())));
        slots
    }

    slots! {
            scalar: Scalar, existing_scalar, replace_scalar;
            array: Array, existing_array, replace_array;
            hash: Hash, existing_hash, replace_hash;
            code: Code, code, replace_code;
            io: Io, io, swap_io;
    format: Code, format, replace_format;
    }

    pub fn replace_io(&self, new: Option<Ptr<Io>>) -> Option<Ptr<Io>> {
        let old = self.swap_io(new);
        self.note_handle();
        old
    }

    /// Called after the glob may have gained a handle.
    pub fn note_handle(&self) {
        if let Some(stash) = self.package.stash().filter(|_| self.io().is_some()) {
            stash.note_handle(self);
        }
    }

    /// Whether the sub has its name from this glob.
    fn names(&self, code: &Code) -> bool {
        let description = code.description();
        let stashes = description.stash().zip(self.package.stash());
        !self.is_copy && description.name == self.name && stashes.is_some_and(|(its, own)| Rc::ptr_eq(its, own))
    }

    /// Remembers a sub that leaves the glob, if it keeps its name for only as long as the glob lasts.
    pub fn note_departure(&self, code: Ptr<Code>) {
        if code.count() > 1 && self.names(&code) {
            let holder = Scalar::new(code.into());
            holder.weaken();
            let mut departed = self.with_extra(|extra| std::mem::take(&mut extra.companions));
            if departed.len() == departed.capacity() {
                let mut seen = crate::HashSet::default();
                departed.retain(|holder| holder.read().referent().is_some_and(|code| seen.insert(code.address())));
                departed.reserve(departed.len());
            }
            departed.push(Value::Cell(holder));
            self.with_extra(|extra| extra.companions = departed);
        }
    }

    /// A sub loses its name with the glob that gave it.
    fn take_names_away(&self) {
        let departed =
            if self.has_extra() { self.with_extra(|extra| std::mem::take(&mut extra.companions)) } else { Vec::new() };
        for sub in departed.iter().map(Value::read).chain(self.code().map(Value::from)) {
            if let Value::CodeRef(code) = sub
                && self.names(&code)
            {
                code.describe(|description| (description.name, description.has_lost_glob) = ("__ANON__".into(), true));
            }
        }
    }

    #[inline(always)]
    pub fn scalar(&self) -> Ptr<Scalar> {
        self.existing_scalar().unwrap_or_else(|| self.add_scalar())
    }

    #[cold]
    fn add_scalar(&self) -> Ptr<Scalar> {
        let scalar = Scalar::new(Value::Undef);
        self.replace_scalar(Some(scalar.clone()));
        scalar
    }

    /// Makes the scalar stand for an item of a list: its cell, or a copy in one that nothing else has.
    #[inline(always)]
    pub fn alias_scalar(&self, item: &Value) {
        // SAFETY: the glob holds its scalar, and one that is plain may be written. Dropping a value runs no code.
        unsafe {
            match (item, self.scalar_pointer().as_ref()) {
                (Value::Cell(cell), _) => drop(self.replace_scalar(Some(cell.clone()))),
                (_, Some(own)) if own.count() == 1 && own.is_plain() && item.is_defined() => {
                    (*own.slot()).overwrite(item.clone())
                }
                _ => drop(self.replace_scalar(Some(Scalar::new(item.clone())))),
            }
        }
    }

    #[inline]
    pub fn array(&self) -> Ptr<Array> {
        self.existing_array().unwrap_or_else(|| {
            let array = Array::new();
            self.replace_array(Some(array.clone()));
            array
        })
    }

    #[inline]
    pub fn hash(&self) -> Ptr<Hash> {
        self.existing_hash().unwrap_or_else(|| {
            let hash = Hash::new();
            self.replace_hash(Some(hash.clone()));
            hash
        })
    }

    pub fn slots(&self) -> Rc<Slots> {
        // SAFETY: no reference into the slots outlives the method that made it.
        unsafe { (*self.slots.get()).clone() }
    }

    pub fn replace_slots(&self, slots: Rc<Slots>) -> Rc<Slots> {
        self.slots_address.set(Rc::as_ptr(&slots));
        // SAFETY: as in `slots`.
        unsafe { self.slots.get().replace(slots) }
    }

    pub(crate) fn visit_slots(&self, walk: &mut Walk) {
        // SAFETY: a visit changes nothing.
        unsafe { &*self.slots.get() }.as_ref().visit(walk);
    }

    pub(crate) fn release_children(&mut self, reaper: &mut Reaper) {
        if !self.is_copy && self.package.stash().is_some() {
            self.take_names_away();
        }
        if let Some(slots) = Rc::get_mut(self.slots.get_mut()) {
            reaper.release(slots.scalar.get_mut().take().map(Value::ScalarRef).into());
            reaper.release(slots.code.get_mut().take().into());
            reaper.release(slots.hash.get_mut().take().into());
            reaper.release(slots.array.get_mut().take().into());
        }
    }
}

#[repr(C)]
pub struct Io {
    pub(crate) header: Header,
    /// Never borrowed while Perl code runs.
    pub handle: RefCell<Handle>,
    /// Whom to tell, and under what name, if output is lost when the handle closes by itself.
    pub owner: OnceCell<(Rc<World>, Str)>,
}

impl Drop for Io {
    fn drop(&mut self) {
        if let (Some(stream), Some((world, name))) = (&mut self.handle.get_mut().stream, self.owner.take())
            && let Err(error) = stream.deliver()
        {
            world.lost_output.borrow_mut().push((name, error));
            world.attention.store(true, std::sync::atomic::Ordering::Relaxed);
        }
    }
}

impl Io {
    pub fn new() -> Ptr<Io> {
        Ptr::new(Io { header: Header::new(Kind::Io), handle: RefCell::default(), owner: OnceCell::new() })
    }
}
