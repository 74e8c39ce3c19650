//! What every heap object starts with, the counted pointer to one, and freeing.
//!
//! Invariant: dropping a value never runs Perl code. An object whose class may have a destructor is handed to its
//! interpreter's queue instead, which the VM empties before the next instruction. So a container can be borrowed while
//! a value in it is dropped.

use crate::{Array, Code, Detail, Glob, Hash, Holder, Io, Package, Packer, Reach, Rich, Scalar, Unpacker, Value, Walk};
use std::cell::{Cell, UnsafeCell};

use std::ops::Deref;
use std::ptr::NonNull;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum Kind {
    Scalar,
    Array,
    Hash,
    Code,
    Glob,
    Io,
    Rich,
}

/// Bits of the flags in a [`Header`].
pub mod flag {
    /// Tied, or a special variable: reading and writing go through [`super::Header::magic`].
    pub const MAGIC: u16 = 1;
    /// For a hash, its keys are locked.
    pub const READ_ONLY: u16 = 1 << 1;
    /// A scalar whose reference is not counted.
    pub const WEAK: u16 = 1 << 2;
    /// A scalar with a `pos`, which assignment resets.
    pub const POSITION: u16 = 1 << 3;
    /// A stash or an `@ISA`: changing it makes method caches stale.
    pub const WATCHED: u16 = 1 << 4;
    /// Blessed into a class that overloads dereferencing it, or an instance of a `class`.
    pub const OPAQUE: u16 = 1 << 5;
    /// An array that holds the fields of an instance of a `class`.
    pub const INSTANCE: u16 = 1 << 6;
    /// Listed for global destruction.
    pub const LISTED: u16 = 1 << 7;
    /// Its destructor has run.
    pub const DESTROYED: u16 = 1 << 8;
    /// Code that is a format.
    pub const FORMAT: u16 = 1 << 9;
    /// A scalar that stands for part of another, as `\substr` does. Also a native sub that returns some of its
    /// arguments, which gets their cells where its results are to be aliased.
    pub const LVALUE: u16 = 1 << 10;
    /// The cell of an array element that does not exist until it is assigned to.
    pub const ABSENT: u16 = 1 << 11;
    /// The cell of a constant, made only because something needed one.
    pub const LITERAL: u16 = 1 << 12;
    /// A program has taken a reference to this cell and may remember its address, so it never goes back inline.
    pub const REFERENCED: u16 = 1 << 13;

    /// An array that `map` or `grep` is going through, whose elements must be set aside before it changes. Also a
    /// native sub that can be lent an array, and the scalar in which that comes.
    pub const WALKED: u16 = 1 << 14;
    /// It has had a mirror or an annex, which must hear when it is freed.
    pub const FOREIGN: u16 = 1 << 15;
    /// Any of these keeps a container off the fast paths that read it.
    pub const SLOW_READ: u16 = MAGIC | OPAQUE | READ_ONLY;
    /// Any of these keeps an object off the fast paths that change it.
    pub const SLOW_WRITE: u16 = MAGIC | READ_ONLY | WEAK | POSITION | WATCHED | OPAQUE | ABSENT | WALKED;
}

#[repr(C)]
pub struct Header {
    pub(crate) count: Cell<u32>,
    flags: Cell<u16>,
    kind: Kind,
    /// What C may have of it; see [`crate::foreign`].
    pub(crate) marks: Cell<u8>,
    class: UnsafeCell<Option<Rc<Package>>>,
    extra: UnsafeCell<Option<Box<Extra>>>,
}

/// What few objects need.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Extra {
    /// Where the annex is, or zero, at an offset that C can rely on.
    pub(crate) annex_address: usize,
    magic: Option<Rc<dyn Holder>>,
    /// For a stash.
    stash: Option<crate::package::Link>,
    pub(crate) history: crate::hash::History,
    pub(crate) position: crate::scalar::Position,
    pub(crate) reserved_keys: Option<Ptr<Hash>>,
    pub(crate) last_key: Value,
    /// For code: what its operators remember from one call to the next.
    states: Vec<(u32, Ptr<Scalar>)>,
    pub(crate) companions: Vec<Value>,
    /// The scalars that refer to this object weakly.
    pub(crate) weak_holders: WeakHolders,
    pub(crate) annex: Option<Box<dyn crate::foreign::Annex>>,
}

/// Most objects that have any have one, which needs no table.
#[derive(Default)]
pub(crate) struct WeakHolders {
    first: Option<NonNull<Scalar>>,
    others: crate::HashSet<NonNull<Scalar>>,
}

impl WeakHolders {
    pub(crate) fn insert(&mut self, holder: NonNull<Scalar>) {
        match self.first {
            None => self.first = Some(holder),
            Some(_) => _ = self.others.insert(holder),
        }
    }

    pub(crate) fn remove(&mut self, holder: NonNull<Scalar>) {
        if self.first.take_if(|first| *first == holder).is_none() {
            self.others.remove(&holder);
        }
    }
}

#[cold]
#[inline(never)]
fn new_extra() -> Box<Extra> {
    Box::default()
}

impl Header {
    pub const FLAGS_OFFSET: usize = std::mem::offset_of!(Header, flags);
    /// Each of these words is zero in a plain object.
    pub const CLASS_OFFSET: usize = std::mem::offset_of!(Header, class);
    pub const EXTRA_OFFSET: usize = std::mem::offset_of!(Header, extra);

    #[inline]
    pub(crate) fn new(kind: Kind) -> Header {
        let (class, extra) = (None.into(), None.into());
        Header { count: Cell::new(1), flags: Cell::new(0), kind, marks: Cell::new(0), class, extra }
    }

    #[inline]
    pub fn count(&self) -> u32 {
        self.count.get()
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        self.kind
    }

    #[inline]
    pub fn address(&self) -> usize {
        self as *const Header as usize
    }

    pub(crate) fn flags(&self) -> u16 {
        self.flags.get()
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub fn has(&self, flags: u16) -> bool {
        self.flags.get() & flags != 0
    }

    #[inline]
    pub fn set_flag(&self, flags: u16) {
        self.flags.set(self.flags.get() | flags & !flag::WEAK);
    }

    #[inline]
    pub fn clear_flag(&self, flags: u16) {
        self.flags.set(self.flags.get() & !(flags & !flag::WEAK));
    }

    #[inline]
    pub fn set_flag_to(&self, flags: u16, on: bool) {
        if on { self.set_flag(flags) } else { self.clear_flag(flags) }
    }

    /// Only [`Scalar`] may change `WEAK`, so the other setters leave it as it is.
    #[inline]
    pub(crate) fn set_weak(&self, is_weak: bool) {
        self.flags.set(if is_weak { self.flags.get() | flag::WEAK } else { self.flags.get() & !flag::WEAK });
    }

    /// Whether nothing but its contents sets this object apart.
    #[inline]
    pub fn is_plain(&self) -> bool {
        // SAFETY: no reference into `extra` outlives the method that made it.
        self.flags.get() == 0 && !self.is_blessed() && unsafe { (*self.extra.get()).is_none() }
    }

    #[inline]
    pub fn class(&self) -> Option<Rc<Package>> {
        // SAFETY: no reference into `class` outlives the method that made it.
        unsafe { (*self.class.get()).clone() }
    }

    /// Identifies the class without counting it; null if there is none.
    #[inline]
    pub fn class_address(&self) -> *const Package {
        // SAFETY: as in `class`.
        unsafe { (*self.class.get()).as_ref().map_or(std::ptr::null(), Rc::as_ptr) }
    }

    /// The word at [`Header::CLASS_OFFSET`], which also identifies the class.
    #[inline(always)]
    pub fn class_word(&self) -> usize {
        // SAFETY: an optional `Rc` is one pointer.
        unsafe { self.class.get().cast::<usize>().read() }
    }

    /// False if the object's class is known to overload nothing, or there is no class.
    #[inline(always)]
    pub fn may_overload(&self) -> bool {
        // SAFETY: the borrow ends here, before the class can change.
        unsafe { (*self.class.get()).as_ref().is_some_and(|class| class.may_overload()) }
    }

    #[inline]
    pub fn is_blessed(&self) -> bool {
        !self.class_address().is_null()
    }

    #[inline]
    pub fn set_class(&self, class: Rc<Package>) {
        // SAFETY: as in `class`.
        drop(unsafe { (*self.class.get()).replace(class) });
    }

    /// Makes it an object no more, without its destructor.
    pub fn remove_class(&self) {
        // SAFETY: as in `class`.
        if let Some(class) = unsafe { (*self.class.get()).take() } {
            class.unlist(self);
            self.clear_flag(flag::LISTED | flag::OPAQUE);
        }
    }

    /// `work` must not reach this object's `extra` again, so it drops no values.
    #[inline(always)]
    pub(crate) fn with_extra<T>(&self, work: impl FnOnce(&mut Extra) -> T) -> T {
        // SAFETY: the callers in this crate only move fields in and out.
        work(unsafe { (*self.extra.get()).get_or_insert_with(new_extra) })
    }

    #[inline(always)]
    pub(crate) fn has_extra(&self) -> bool {
        // SAFETY: no reference into `extra` outlives the method that made it.
        unsafe { (*self.extra.get()).is_some() }
    }

    #[inline(always)]
    pub(crate) fn stored_position(&self) -> Option<crate::scalar::Position> {
        // SAFETY: no reference into `extra` outlives the method that made it.
        unsafe { (*self.extra.get()).as_ref().map(|extra| extra.position) }
    }

    /// What the VM attached with [`Header::set_magic`].
    #[inline]
    pub fn magic(&self) -> Option<Rc<dyn Holder>> {
        if self.has(flag::MAGIC) { self.with_extra(|extra| extra.magic.clone()) } else { None }
    }

    /// Identifies that without counting it, and is zero if there is none.
    #[inline]
    pub fn magic_address(&self) -> usize {
        let address = |extra: &mut Extra| extra.magic.as_ref().map_or(0, |magic| Rc::as_ptr(magic).addr());
        if self.has(flag::MAGIC) { self.with_extra(address) } else { 0 }
    }

    /// The same, even while the magic is turned off for its own methods.
    pub fn dormant_magic(&self) -> Option<Rc<dyn Holder>> {
        if self.is_plain() { None } else { self.with_extra(|extra| extra.magic.clone()) }
    }

    pub fn set_magic(&self, magic: Option<Rc<dyn Holder>>) {
        self.set_flag_to(flag::MAGIC, magic.is_some());
        drop(self.with_extra(|extra| std::mem::replace(&mut extra.magic, magic)));
    }

    /// Keeps `value` for as long as this object lives.
    pub fn add_companion(&self, value: Value) {
        self.with_extra(|extra| extra.companions.push(value));
    }

    /// The scalars that refer to it weakly.
    pub fn weak_holders(&self) -> Vec<Ptr<Scalar>> {
        // SAFETY: a holder takes itself off the list before it is freed.
        let count = |holder: &NonNull<Scalar>| Ptr::to(unsafe { holder.as_ref() });
        let all = |all: &WeakHolders| all.first.iter().chain(&all.others).map(count).collect();
        if self.has_extra() { self.with_extra(|extra| all(&extra.weak_holders)) } else { Vec::new() }
    }

    #[inline]
    pub fn has_weak_holders(&self) -> bool {
        self.has_extra()
            && self.with_extra(|extra| extra.weak_holders.first.is_some() || !extra.weak_holders.others.is_empty())
    }

    /// A scalar that only this object has, for each key.
    pub fn own_scalar(&self, key: u32) -> Ptr<Scalar> {
        self.with_extra(|extra| {
            let known = extra.states.iter().find(|state| state.0 == key).map(|state| state.1.clone());
            known.unwrap_or_else(|| extra.states.push_mut((key, Scalar::new(Value::Undef))).1.clone())
        })
    }

    /// The package whose stash this is.
    pub fn stash_package(&self) -> Option<Rc<Package>> {
        let home = || self.with_extra(|extra| extra.stash.as_ref().map(|link| link.0.clone()));
        if self.has(flag::WATCHED) { home()?.package() } else { None }
    }

    pub(crate) fn set_stash_link(&self, link: crate::package::Link) {
        self.set_flag(flag::WATCHED);
        drop(self.with_extra(|extra| extra.stash.replace(link)));
    }

    /// Lets go of its magic, its companions and any package whose stash it is, which may all lead back to it.
    pub fn detach(&self) {
        if !self.is_plain() {
            self.clear_flag(flag::MAGIC | flag::WATCHED);
            self.annex().inspect(|annex| annex.detach());
            drop(
                self.with_extra(|extra| {
                    (extra.magic.take(), extra.stash.take(), std::mem::take(&mut extra.companions))
                }),
            );
        }
    }

    /// Adds to the walk each object on which this one holds a count.
    pub fn visit_children(&self, walk: &mut Walk) {
        match &self.reference() {
            Value::ScalarRef(scalar) if !scalar.has(flag::WEAK) => scalar.get().visit(walk),
            Value::ArrayRef(array) => (0..array.len()).for_each(|index| array.slot(index).visit(walk)),
            Value::HashRef(hash) => hash.iter().for_each(|(_, slot)| slot.visit(walk)),
            Value::CodeRef(code) => {
                code.captures().visit(walk);
                if walk.reach == Reach::All {
                    code.body().visit(walk);
                }
            }
            Value::GlobRef(glob) => glob.visit_slots(walk),
            Value::IoRef(io) if walk.reach == Reach::All => io.handle.visit(walk),
            Value::Rich(rich) if let Detail::Pattern(pattern) = &rich.detail => pattern.visit(walk),
            _ => {}
        }
        if walk.reach == Reach::All {
            self.class().visit(walk);
        }
        if self.has_extra() {
            let (magic, stash) = self.with_extra(|extra| {
                extra.last_key.visit(walk);
                extra.states.visit(walk);
                extra.companions.visit(walk);
                (extra.magic.clone(), extra.stash.as_ref().map(|link| link.0.clone()))
            });
            magic.visit(walk);
            self.annex().inspect(|annex| annex.visit(walk));
            stash.filter(|_| walk.reach == Reach::All).inspect(|stash| stash.visit(walk));
        }
    }

    /// Adds what few objects have to a parcel.
    pub(crate) fn pack_extra(&self, packer: &mut Packer) {
        packer.put(&self.has_extra());
        if !self.has_extra() {
            return;
        }
        let (magic, stash, reserved_keys, states, companions, position) = self.with_extra(|it| {
            let stash = it.stash.as_ref().map(|link| link.0.clone());
            (it.magic.clone(), stash, it.reserved_keys.clone(), it.states.clone(), it.companions.clone(), it.position)
        });
        packer.put(&((magic, stash), (reserved_keys, (states, companions))));
        packer.put(&self.has(flag::POSITION).then_some((position.offset, position.after_empty_match)));
        packer.put(&self.annex().is_some());
        if let Some(annex) = self.annex() {
            packer.plain(annex.unpacker());
            annex.pack_into(packer);
        }
    }

    pub(crate) fn unpack_extra(&self, unpacker: &mut Unpacker) -> Option<()> {
        if !unpacker.take::<bool>()? {
            return Some(());
        }
        // Unpacking a stash links it to its hash.
        let (magic, _): (Option<Rc<dyn Holder>>, Option<Rc<crate::Stash>>) = unpacker.take()?;
        let (reserved_keys, (states, companions)): (Option<_>, (Vec<_>, Vec<_>)) = unpacker.take()?;
        if magic.is_some() {
            self.set_magic(magic);
        }
        if reserved_keys.is_some() || !states.is_empty() || !companions.is_empty() {
            self.with_extra(|it| (it.reserved_keys, it.states, it.companions) = (reserved_keys, states, companions));
        }
        if let Some((offset, after_empty_match)) = unpacker.take()? {
            self.set_flag(flag::POSITION);
            self.with_extra(|extra| extra.position = crate::Position { offset, after_empty_match });
        }
        if unpacker.take()? { unpacker.plain::<crate::foreign::AnnexUnpacker>()?(self, unpacker) } else { Some(()) }
    }

    /// A pointer that may reach and free the whole object. One made from `self` could only read the header, so this
    /// takes up the provenance that [`Ptr::new`] exposed.
    #[inline(always)]
    pub(crate) fn whole(&self) -> NonNull<Header> {
        NonNull::with_exposed_provenance(NonNull::from(self).addr())
    }

    /// A new reference to this object.
    #[inline]
    pub fn reference(&self) -> Value {
        self.count.set(self.count.get() + 1);
        let header = self.whole();
        match self.kind {
            Kind::Scalar => Value::ScalarRef(Ptr(header.cast())),
            Kind::Array => Value::ArrayRef(Ptr(header.cast())),
            Kind::Hash => Value::HashRef(Ptr(header.cast())),
            Kind::Code => Value::CodeRef(Ptr(header.cast())),
            Kind::Glob => Value::GlobRef(Ptr(header.cast())),
            Kind::Io => Value::IoRef(Ptr(header.cast())),
            Kind::Rich => Value::Rich(Ptr(header.cast())),
        }
    }
}

/// # Safety
/// The type is `repr(C)`, starts with a [`Header`] of its own [`Kind`], and only ever lives behind a [`Ptr`].
pub unsafe trait Object: Deref<Target = Header> {
    const KIND: Kind;
}

macro_rules! objects {
    ($($name:ident),*) => {$(
        // SAFETY: each is declared `repr(C)` with `header` first, and its constructor returns a `Ptr`.
        unsafe impl Object for $name {
            const KIND: Kind = Kind::$name;
        }

        impl Deref for $name {
            type Target = Header;

            #[inline]
            fn deref(&self) -> &Header {
                &self.header
            }
        }
    )*};
}
objects!(Scalar, Array, Hash, Code, Glob, Io, Rich);

/// A counted pointer to a heap object. Pointers are equal if they point to the same object.
#[repr(transparent)]
pub struct Ptr<T: Object>(pub(crate) NonNull<T>);

impl<T: Object> Ptr<T> {
    #[inline]
    pub(crate) fn new(object: T) -> Ptr<T> {
        count_objects(1);
        let pointer = NonNull::from(Box::leak(Box::new(object)));
        pointer.expose_provenance();
        Ptr(pointer)
    }

    /// Another pointer to the object, if it is of this type.
    pub(crate) fn of_kind(object: &Header) -> Option<Ptr<T>> {
        // SAFETY: the kind is the type.
        (object.kind == T::KIND).then(|| Ptr::to(unsafe { object.whole().cast().as_ref() }))
    }

    /// Another pointer to `object`.
    #[inline]
    pub fn to(object: &T) -> Ptr<T> {
        object.count.set(object.count.get().wrapping_add(1));
        Ptr(object.whole().cast())
    }
}

impl<T: Object> Deref for Ptr<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: this pointer's count keeps the object alive.
        unsafe { self.0.as_ref() }
    }
}

impl<T: Object> Clone for Ptr<T> {
    #[inline]
    fn clone(&self) -> Self {
        self.count.set(self.count.get().wrapping_add(1));
        Ptr(self.0)
    }
}

impl<T: Object> PartialEq for Ptr<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T: Object> Drop for Ptr<T> {
    #[inline]
    fn drop(&mut self) {
        self.count.set(self.count.get().wrapping_sub(1));
        if self.count.get() == 0 {
            // SAFETY: this was the last pointer.
            unsafe { free(self.0.cast()) };
        }
    }
}

/// Frees objects depth first, as perl does, but sets aside whatever lies too deep for the native stack.
pub(crate) struct Reaper {
    depth: u32,
    later: Vec<NonNull<Header>>,
}

/// # Safety
/// The object's count has reached zero.
#[inline(never)]
pub(crate) unsafe fn free(object: NonNull<Header>) {
    // SAFETY: the object is still whole. A plain scalar that is not the last to hold an object has nothing else to
    // free but a string.
    unsafe {
        let header = object.as_ref();
        if header.kind == Kind::Scalar
            && header.flags.get() & !flag::REFERENCED == 0
            && !header.is_blessed()
            && !header.has_extra()
            && (*object.cast::<Scalar>().as_ref().slot()).object().is_none_or(|held| held.count() > 1)
        {
            object.cast::<Scalar>().as_ref().slot().replace(Value::Undef).discard();
            count_objects(-1);
            return std::alloc::dealloc(object.as_ptr().cast(), std::alloc::Layout::new::<Scalar>());
        }
    }
    let mut reaper = Reaper { depth: 0, later: Vec::new() };
    let mut next = Some(object);
    while let Some(object) = next {
        // SAFETY: the caller vouches for the first, and `release` for the rest.
        unsafe { reaper.free(object) };
        next = reaper.later.pop();
    }
}

impl Reaper {
    #[inline(always)]
    pub(crate) fn release(&mut self, value: Value) {
        let Some(header) = value.object_pointer() else { return value.discard() };
        std::mem::forget(value);
        // SAFETY: the forgotten value's count keeps the object alive until it is given up here.
        unsafe {
            let count = &header.as_ref().count;
            count.set(count.get() - 1);
            if count.get() != 0 {
            } else if self.depth < 200 {
                self.depth += 1;
                self.free(header);
                self.depth -= 1;
            } else {
                // Nothing may revive it through a weak reference while it waits.
                clear_weak_holders(header.as_ref());
                self.later.push(header);
            }
        }
    }

    /// # Safety
    /// The object's count has reached zero.
    unsafe fn free(&mut self, object: NonNull<Header>) {
        // SAFETY: nothing else points to the object, and its kind names the type that it was allocated as.
        unsafe {
            let header = object.as_ref();
            if let Some(class) = &*header.class.get()
                && class.claims(header)
            {
                return;
            }
            if header.has(flag::FOREIGN) && header.is_claimed_by_c() {
                return;
            }
            clear_weak_holders(header);
            count_objects(-1);
            match header.kind {
                Kind::Scalar => {
                    let value = object.cast::<Scalar>().as_ref().replace(Value::Undef);
                    drop(Box::from_raw(object.cast::<Scalar>().as_ptr()));
                    self.release(value);
                }
                Kind::Array => Box::from_raw(object.cast::<Array>().as_ptr()).release_children(self),
                Kind::Hash => Box::from_raw(object.cast::<Hash>().as_ptr()).release_children(self),
                Kind::Code => Box::from_raw(object.cast::<Code>().as_ptr()).release_children(self),
                Kind::Glob => Box::from_raw(object.cast::<Glob>().as_ptr()).release_children(self),
                Kind::Io => drop(Box::from_raw(object.cast::<Io>().as_ptr())),
                Kind::Rich => drop(Box::from_raw(object.cast::<Rich>().as_ptr())),
            }
        }
    }
}

#[inline]
fn clear_weak_holders(header: &Header) {
    // SAFETY: a holder takes itself off the list before it is freed or changed.
    unsafe {
        if let Some(extra) = &mut *header.extra.get()
            && (extra.weak_holders.first.is_some() || !extra.weak_holders.others.is_empty())
        {
            let WeakHolders { first, others } = std::mem::take(&mut extra.weak_holders);
            for holder in first.into_iter().chain(others) {
                holder.as_ref().forget_weak_target();
            }
        }
    }
}

thread_local!(static LIVE_OBJECTS: Cell<isize> = const { Cell::new(0) });

#[inline(always)]
pub(crate) fn count_objects(change: isize) {
    if cfg!(debug_assertions) {
        LIVE_OBJECTS.set(LIVE_OBJECTS.get() + change);
    }
}

/// How many objects this thread has made and not freed. Only a build with debug assertions counts them.
pub fn live_objects() -> Option<isize> {
    cfg!(debug_assertions).then(|| LIVE_OBJECTS.get())
}
