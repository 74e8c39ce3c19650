//! The one way to visit what a heap object holds.
//!
//! Invariant: whatever can hang from an object, native state included, is a [`Holder`]. So all that a program can reach
//! is found from the interpreter's roots, for global destruction, for freeing an interpreter, for finding leaks and for
//! starting a thread.

use crate::{Detail, HashMap, HashSet, Object, Packer, Pointee, Ptr, Str, Unpacker, Value};
use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

/// Something that may keep objects alive.
pub trait Holder: Any + ErasedHolder {
    /// Visits each field that holds a count. It runs no Perl code and changes nothing.
    fn visit(&self, walk: &mut Walk);

    /// Describes it for another thread. It runs no Perl code.
    fn pack_into(&self, _packer: &mut Packer) {}

    /// That thread's copy, or `None` for what stays behind.
    fn unpack_from(_unpacker: &mut Unpacker) -> Option<Self>
    where
        Self: Sized,
    {
        None
    }

    /// The same, for a type that is only ever made inside an `Rc`.
    fn unpack_counted(unpacker: &mut Unpacker) -> Option<Rc<Self>>
    where
        Self: Sized,
    {
        Self::unpack_from(unpacker).map(Rc::new)
    }
}

crate::erasable!(Holder, ErasedHolder);

/// Makes types [`Holder`]s of the fields that are listed, which may be none. A new thread does not get them.
#[macro_export]
macro_rules! holders {
    ($($holder:ty { $($field:tt),* })*) => {$(
        impl $crate::Holder for $holder {
            fn visit(&self, _walk: &mut $crate::Walk) {
                $($crate::Holder::visit(&self.$field, _walk);)*
            }
        }
    )*};
}

/// The same for types that a new thread gets. Every field is listed, and those after a semicolon start afresh.
///
/// A field that may stay behind is the last, or is an `Option`.
#[macro_export]
macro_rules! travellers {
    ($($holder:ty { $($field:tt),* $(; $($fresh:tt),*)? })*) => {$(
        impl $crate::Holder for $holder {
            fn visit(&self, _walk: &mut $crate::Walk) {
                $($crate::Holder::visit(&self.$field, _walk);)*
                $($($crate::Holder::visit(&self.$fresh, _walk);)*)?
            }

            fn pack_into(&self, _packer: &mut $crate::Packer) {
                $(_packer.put(&self.$field);)*
            }

            #[allow(clippy::init_numbered_fields, reason = "one form serves both kinds of struct")]
            fn unpack_from(_unpacker: &mut $crate::Unpacker) -> Option<Self> {
                Some(Self { $($field: _unpacker.take()?,)* $($($fresh: Default::default()),*)? })
            }
        }
    )*};
}

/// Makes [`Holder`]s of types that hold no Perl value, and that each thread starts with the default of.
#[macro_export]
macro_rules! caches {
    ($($holder:ty),*) => {$(
        impl $crate::Holder for $holder {
            fn visit(&self, _: &mut $crate::Walk) {}

            fn unpack_from(_: &mut $crate::Unpacker) -> Option<Self> {
                Some(Self::default())
            }
        }
    )*};
}

/// Makes [`Holder`]s of types that hold no Perl value, and that a new thread gets clones of.
#[macro_export]
macro_rules! plain_data {
    ($($holder:ty),*) => {$(
        impl $crate::Holder for $holder {
            fn visit(&self, _: &mut $crate::Walk) {}

            fn pack_into(&self, packer: &mut $crate::Packer) {
                packer.plain::<Self>(Clone::clone(self));
            }

            fn unpack_from(unpacker: &mut $crate::Unpacker) -> Option<Self> {
                unpacker.plain()
            }
        }
    )*};
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// What a program can store and change: variables, elements, captures, ties and native objects.
    Data,
    /// Also classes, the constants in code, caches and the layers of handles.
    All,
}

/// Collects the objects that others hold.
pub struct Walk {
    pub reach: Reach,
    /// A reference to each, once for each time that it was met.
    pub found: Vec<Value>,
    /// What is not an object, but is shared, is visited once.
    shared: HashSet<usize>,
}

impl Walk {
    pub fn new(reach: Reach) -> Walk {
        Walk { reach, found: Vec::new(), shared: HashSet::default() }
    }

    /// Whether this walk has not met the thing before.
    pub fn is_first<T: ?Sized>(&mut self, shared: &Rc<T>) -> bool {
        self.shared.insert(Rc::as_ptr(shared).addr())
    }

    /// A reference to each object that has been found or that those lead to, once each.
    pub fn into_closure(mut self) -> Vec<Value> {
        let (mut seen, mut all) = (HashSet::default(), Vec::new());
        while let Some(reference) = self.found.pop() {
            if let Some(object) = reference.object().filter(|object| seen.insert(object.address())) {
                object.visit_children(&mut self);
                all.push(reference);
            }
        }
        all
    }
}

impl Holder for Value {
    #[inline]
    fn visit(&self, walk: &mut Walk) {
        match self {
            Value::Rich(rich) if walk.reach == Reach::Data && !matches!(rich.detail, Detail::Pattern(_)) => {}
            _ => walk.found.extend(self.object().map(|object| object.reference())),
        }
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.value(self);
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        Some(unpacker.value())
    }
}

impl<T: Object + 'static> Holder for Ptr<T> {
    fn visit(&self, walk: &mut Walk) {
        walk.found.push(self.reference());
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.object(self);
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        Ptr::of_kind(unpacker.object().referent()?)
    }
}

impl<T: Pointee + ?Sized> Holder for Rc<T> {
    fn visit(&self, walk: &mut Walk) {
        if Rc::strong_count(self) == 1 || walk.is_first(self) {
            T::visit(self, walk);
        }
    }

    fn pack_into(&self, packer: &mut Packer) {
        T::pack_pointer(self, packer);
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        T::unpack_pointer(unpacker)
    }
}

impl<T: Holder + ?Sized> Holder for Box<T> {
    fn visit(&self, walk: &mut Walk) {
        T::visit(self, walk);
    }
}

/// State that is borrowed for changing belongs to a call that is running, and that call keeps what it holds.
impl<T: Holder> Holder for RefCell<T> {
    fn visit(&self, walk: &mut Walk) {
        self.try_borrow().iter().for_each(|inner| T::visit(inner, walk));
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.put(&self.try_borrow().is_ok());
        self.try_borrow().iter().for_each(|inner| T::pack_into(inner, packer));
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        unpacker.take::<bool>()?.then(|| unpacker.take().map(RefCell::new))?
    }
}

impl<T: Holder> Holder for OnceCell<T> {
    fn visit(&self, walk: &mut Walk) {
        self.get().into_iter().for_each(|inner| inner.visit(walk));
    }
}

impl<T: Holder> Holder for Option<T> {
    fn visit(&self, walk: &mut Walk) {
        self.iter().for_each(|inner| inner.visit(walk));
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.list(self.iter());
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        Some((unpacker.number() != 0).then(|| unpacker.take()).flatten())
    }
}

impl<T: Holder> Holder for Vec<T> {
    fn visit(&self, walk: &mut Walk) {
        self.iter().for_each(|item| item.visit(walk));
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.list(self.iter());
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        let count = unpacker.number();
        let mut items = Vec::with_capacity(count);
        (0..count).for_each(|_| items.extend(unpacker.take::<T>()));
        (items.len() == count).then_some(items)
    }
}

impl<T: Holder> Holder for Box<[T]> {
    fn visit(&self, walk: &mut Walk) {
        self.iter().for_each(|item| item.visit(walk));
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.list(self.iter());
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        unpacker.take::<Vec<T>>().map(Vec::into)
    }
}

impl<T: Holder, const COUNT: usize> Holder for [T; COUNT] {
    fn visit(&self, walk: &mut Walk) {
        self.iter().for_each(|item| item.visit(walk));
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.list(self.iter());
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        unpacker.take::<Vec<T>>()?.try_into().ok()
    }
}

impl<K: Clone + Eq + std::hash::Hash + Send + Sync + 'static, T: Holder> Holder for HashMap<K, T> {
    fn visit(&self, walk: &mut Walk) {
        self.values().for_each(|value| value.visit(walk));
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.plain::<Vec<K>>(self.keys().cloned().collect());
        packer.list(self.values());
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        Some(unpacker.plain::<Vec<K>>()?.into_iter().zip(unpacker.take::<Vec<T>>()?).collect())
    }
}

impl<A: Holder, B: Holder> Holder for (A, B) {
    fn visit(&self, walk: &mut Walk) {
        self.0.visit(walk);
        self.1.visit(walk);
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.put(&self.0);
        packer.put(&self.1);
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        unpacker.take().zip(unpacker.take())
    }
}

/// What can be copied holds no count.
impl<T: Copy + Send + Sync + 'static> Holder for Cell<T> {
    fn visit(&self, _: &mut Walk) {}

    fn pack_into(&self, packer: &mut Packer) {
        packer.plain(self.get());
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        unpacker.plain().map(Cell::new)
    }
}

impl<T: 'static, R: 'static> Holder for fn(&T) -> R {
    fn visit(&self, _: &mut Walk) {}

    fn pack_into(&self, packer: &mut Packer) {
        packer.plain(*self);
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        unpacker.plain()
    }
}

impl<T: Send + Sync + 'static> Holder for std::sync::Arc<T> {
    fn visit(&self, _: &mut Walk) {}

    fn pack_into(&self, packer: &mut Packer) {
        packer.share(self.clone());
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        unpacker.shared()
    }
}

impl Holder for Str {
    fn visit(&self, _: &mut Walk) {}

    fn pack_into(&self, packer: &mut Packer) {
        packer.string(self);
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        Some(unpacker.string())
    }
}

impl Holder for bool {
    fn visit(&self, _: &mut Walk) {}

    fn pack_into(&self, packer: &mut Packer) {
        packer.number(usize::from(*self));
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        Some(unpacker.number() != 0)
    }
}

impl Holder for () {
    fn visit(&self, _: &mut Walk) {}

    fn unpack_from(_: &mut Unpacker) -> Option<()> {
        Some(())
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Holder for $integer {
            fn visit(&self, _: &mut Walk) {}

            fn pack_into(&self, packer: &mut Packer) {
                packer.number(*self as usize);
            }

            fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
                Some(unpacker.number() as $integer)
            }
        }
    )*};
}

integers!(u8, u32, usize, i32, i64);
plain_data!(String, &'static str);

/// Takes a shared holder for one of a known type.
#[inline]
pub fn downcast<T: Holder>(holder: Rc<dyn Holder>) -> Option<Rc<T>> {
    (holder as Rc<dyn Any>).downcast().ok()
}
