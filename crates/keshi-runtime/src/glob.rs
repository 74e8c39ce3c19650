//! Globs, and the I/O objects in them.

use crate::io::Handle;
use crate::object::{Header, Kind, Reaper};
use crate::{Array, Code, Hash, Ptr, Scalar, Str, Value, World};
use std::cell::{Cell, OnceCell, RefCell, UnsafeCell};
use std::rc::Rc;

#[repr(C)]
pub struct Glob {
    pub(crate) header: Header,
    /// Shared after `*a = *b`, and by copies of the glob.
    slots: UnsafeCell<Rc<Slots>>,
    /// Where they are, at an offset that machine code can rely on.
    slots_address: Cell<*const Slots>,
    pub package: Str,
    pub name: Str,
    /// A bit for each kind of variable that another package has assigned here; see [`imported`].
    pub imported: Cell<u8>,
}

pub mod imported {
    pub const SCALAR: u8 = 1;
    pub const ARRAY: u8 = 2;
    pub const HASH: u8 = 4;
    pub const CODE: u8 = 8;
}

#[derive(Default)]
pub struct Slots {
    /// The name of the glob that first shared these slots with another, by which both then print.
    origin: OnceCell<String>,
    scalar: UnsafeCell<Option<Ptr<Scalar>>>,
    array: UnsafeCell<Option<Ptr<Array>>>,
    hash: UnsafeCell<Option<Ptr<Hash>>>,
    code: UnsafeCell<Option<Ptr<Code>>>,
    io: UnsafeCell<Option<Ptr<Io>>>,
    format: UnsafeCell<Option<Ptr<Code>>>,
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

    pub fn new(package: Str, name: Str) -> Ptr<Glob> {
        Glob::with_slots(package, name, Rc::default())
    }

    fn with_slots(package: Str, name: Str, slots: Rc<Slots>) -> Ptr<Glob> {
        Ptr::new(Glob {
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
        Glob::with_slots(self.package.clone(), self.name.clone(), self.slots())
    }

    pub fn full_name(&self) -> String {
        format!("{}::{}", self.package, self.name)
    }

    /// The name that the glob prints as.
    pub fn effective_name(&self) -> String {
        self.slots().origin.get().cloned().unwrap_or_else(|| self.full_name())
    }

    /// The slots, for another glob to share.
    pub fn shared_slots(&self) -> Rc<Slots> {
        let slots = self.slots();
        slots.origin.get_or_init(|| self.full_name());
        slots
    }

    /// New slots that hold the same things.
    pub fn copied_slots(&self) -> Rc<Slots> {
        Rc::new(Slots {
            origin: self.slots().origin.clone(),
            scalar: self.existing_scalar().into(),
            array: self.existing_array().into(),
            hash: self.existing_hash().into(),
            code: self.code().into(),
            io: self.io().into(),
            format: self.format().into(),
        })
    }

    slots! {
        scalar: Scalar, existing_scalar, replace_scalar;
        array: Array, existing_array, replace_array;
        hash: Hash, existing_hash, replace_hash;
        code: Code, code, replace_code;
        io: Io, io, replace_io;
        format: Code, format, replace_format;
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

    pub(crate) fn release_children(&mut self, reaper: &mut Reaper) {
        if let Some(slots) = Rc::get_mut(self.slots.get_mut()) {
            // A sub loses its name with the glob that gave it.
            if let Some(code) = slots.code.get_mut()
                && code.count() > 1
                && let description = code.description()
                && description.name == self.name
                && description.package == self.package
            {
                code.describe(|description| description.name = "__ANON__".into());
            }
            reaper.release(slots.scalar.get_mut().take().map(Value::ScalarRef).into());
            reaper.release(slots.array.get_mut().take().into());
            reaper.release(slots.hash.get_mut().take().into());
            reaper.release(slots.code.get_mut().take().into());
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
            && let Err(error) = stream.flush_output()
            && error.kind() != std::io::ErrorKind::Interrupted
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
