//! What code in C keeps beside an object, and the few things that it does to objects which Perl cannot.
//!
//! Invariant: an object with a mirror or an annex has [`flag::FOREIGN`], and tells both before it is freed.

use crate::object::count_objects;
use crate::{Array, Hash, Header, Holder, Kind, Object, Ptr, Scalar, Value, flag};
use std::ptr::NonNull;
use std::sync::OnceLock;

/// The block before a run of scalars, arrays and hashes, which C takes for the first scalar of one of perl's arenas.
///
/// Invariant: once C has been shown an arena, each of the blocks that follow is an object or has a count of zero.
#[repr(C, align(16))]
pub struct Arena {
    /// How many blocks there are, with this one. It lies where an object's count does.
    size: u32,
    flags: u16,
    /// `KESHI_ARENA`, in `layout.h`.
    kind: u8,
    class_and_extra: [usize; 2],
    pub previous: *mut Arena,
    /// It lies where a scalar's payload does.
    pub next: *mut Arena,
}

const _: () = assert!(size_of::<Arena>() == size_of::<Scalar>());

impl Arena {
    pub fn new(objects: usize, next: *mut Arena) -> Arena {
        let (size, previous) = (objects as u32 + 1, std::ptr::null_mut());
        Arena { size, flags: 0, kind: u8::MAX, class_and_extra: [0; 2], previous, next }
    }
}

/// Set by a program whose allocator keeps objects in arenas. It gives the first, unless some objects lie elsewhere.
pub static FIRST_ARENA: OnceLock<fn() -> Option<NonNull<Arena>>> = OnceLock::new();

// The marks, as in `layout.h`.
const LENT: u8 = 1;
const OPEN: u8 = 2;

/// The start of C's copy of a scalar's value.
#[repr(C)]
pub struct Mirror(pub &'static MirrorMethods);

pub struct MirrorMethods {
    /// Brings the scalar up to date, and takes the mirror away.
    pub release: fn(&Scalar),
    /// Packs what the mirror has that its scalar does not, for `unpack` to give to the scalar's copy.
    pub pack: fn(&Scalar, &mut crate::Packer),
    pub unpack: fn(&Scalar, &mut crate::Unpacker) -> Option<()>,
}

/// What else C has attached to an object.
pub trait Annex: Holder {
    /// The object's count has reached zero. True if the annex has taken a new one, to run code later.
    fn claims(&self, object: &Header) -> bool;

    /// Lets go of what it holds, without running any code.
    fn detach(&self);

    fn unpacker(&self) -> AnnexUnpacker;
}

/// Gives another thread's object what an annex has packed.
pub type AnnexUnpacker = fn(&Header, &mut crate::Unpacker) -> Option<()>;

impl Header {
    /// For a hash, C has a pointer to one of its entries. For a scalar, it is an element that stands for its referent.
    #[inline]
    pub fn is_lent(&self) -> bool {
        self.marks.get() & LENT != 0
    }

    #[inline]
    pub fn lend(&self) {
        self.marks.update(|marks| marks | LENT);
    }

    /// Tells C's macros whether they may use a scalar's mirror without asking.
    #[inline]
    pub fn set_open(&self, is_open: bool) {
        self.marks.update(|marks| marks & !OPEN | if is_open { OPEN } else { 0 });
    }

    /// The object's own address, through which all of it may be reached.
    #[inline]
    pub fn pointer(&self) -> NonNull<Header> {
        self.whole()
    }

    /// # Safety
    /// The count is no less than the number of pointers that will give one up.
    #[inline]
    pub unsafe fn set_count(&self, count: u32) {
        self.count.set(count);
    }

    #[inline]
    pub fn annex(&self) -> Option<&dyn Annex> {
        let annex = self.has_extra().then(|| self.with_extra(|extra| extra.annex.as_deref().map(NonNull::from)))??;
        // SAFETY: an annex is boxed, is never replaced, and lasts as long as its object.
        Some(unsafe { annex.as_ref() })
    }

    /// Does nothing if there is one.
    pub fn add_annex(&self, annex: Box<dyn Annex>) {
        self.set_flag(flag::FOREIGN);
        if self.annex().is_none() {
            self.with_extra(|extra| {
                extra.annex_address = std::ptr::from_ref(&**extra.annex.insert(annex)).expose_provenance()
            });
        }
    }

    #[cold]
    pub(crate) fn is_claimed_by_c(&self) -> bool {
        if self.annex().is_some_and(|annex| annex.claims(self)) {
            return true;
        }
        if self.kind() == Kind::Scalar {
            // SAFETY: the kind is the type, and `set_mirror` was promised that the mirror is alive.
            unsafe {
                let scalar = self.whole().cast::<Scalar>().as_ref();
                scalar.mirror().inspect(|mirror| (mirror.as_ref().0.release)(scalar));
            }
        }
        false
    }
}

impl Scalar {
    pub const MIRROR_OFFSET: usize = std::mem::offset_of!(Scalar, mirror);

    #[inline]
    pub fn mirror(&self) -> Option<NonNull<Mirror>> {
        self.mirror.get()
    }

    pub(crate) fn mirror_methods(&self) -> Option<&'static MirrorMethods> {
        // SAFETY: `set_mirror` was promised that it is alive.
        self.mirror().map(|mirror| unsafe { mirror.as_ref() }.0)
    }

    /// # Safety
    /// The mirror stays alive until it is replaced.
    #[inline]
    pub unsafe fn set_mirror(&self, mirror: Option<NonNull<Mirror>>) {
        self.set_flag_to(flag::FOREIGN, mirror.is_some() || self.annex().is_some());
        self.mirror.set(mirror);
    }

    /// Makes a plain scalar into an empty array or hash, at the same address. False if it is not plain.
    ///
    /// # Safety
    /// Nothing uses it as a scalar again.
    pub unsafe fn turn_into(scalar: NonNull<Scalar>, kind: Kind) -> bool {
        /// # Safety
        /// `old` owns nothing but its block, and `new` is the only pointer to an object that has no address in it.
        unsafe fn replace<T: Object>(old: NonNull<Scalar>, new: Ptr<T>) {
            const { assert!(size_of::<T>() == size_of::<Scalar>() && align_of::<T>() == align_of::<Scalar>()) };
            // SAFETY: the blocks have one layout. The new object moves out of its own, which is then freed.
            unsafe {
                new.set_count(old.as_ref().count());
                let block = std::mem::ManuallyDrop::new(new).0;
                old.cast::<T>().copy_from_nonoverlapping(block, 1);
                // An arena's free blocks have no count. An ordinary store just before freeing would be left out.
                block.cast::<u32>().write_volatile(0);
                std::alloc::dealloc(block.as_ptr().cast(), std::alloc::Layout::new::<T>());
            }
            count_objects(-1);
        }
        // SAFETY: as the caller promises. A plain scalar that is undefined owns nothing.
        unsafe {
            scalar.as_ref().clear_flag(flag::REFERENCED);
            if !scalar.as_ref().is_plain() {
                return false;
            }
            scalar.as_ref().set(Value::Undef);
            match kind {
                Kind::Array => replace(scalar, Array::new()),
                Kind::Hash => replace(scalar, Hash::new()),
                _ => return false,
            }
        }
        true
    }
}
