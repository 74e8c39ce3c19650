//! The one way to visit what a heap object holds.
//!
//! Invariant: whatever can hang from an object, native state included, is a [`Holder`]. So all that a program can reach
//! is found from the interpreter's roots, for global destruction, for freeing an interpreter and for finding leaks.

use crate::{Detail, HashMap, HashSet, Object, Package, Ptr, Str, Value};
use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

/// Something that may keep objects alive.
pub trait Holder: Any {
    /// Visits each field that holds a count. It runs no Perl code and changes nothing.
    fn visit(&self, walk: &mut Walk);
}

/// Makes types [`Holder`]s of the fields that are listed, which may be none.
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
}

impl<T: Object + 'static> Holder for Ptr<T> {
    fn visit(&self, walk: &mut Walk) {
        walk.found.push(self.reference());
    }
}

impl Holder for Package {
    fn visit(&self, walk: &mut Walk) {
        self.stash.visit(walk);
        self.cache.borrow().methods.visit(walk);
    }
}

impl<T: Holder + ?Sized> Holder for Rc<T> {
    fn visit(&self, walk: &mut Walk) {
        if Rc::strong_count(self) == 1 || walk.is_first(self) {
            T::visit(self, walk);
        }
    }
}

impl<T: Holder + ?Sized> Holder for Box<T> {
    fn visit(&self, walk: &mut Walk) {
        T::visit(self, walk);
    }
}

impl<T: Holder> Holder for RefCell<T> {
    /// State that is borrowed for changing belongs to a call that is running, and that call keeps what it holds.
    fn visit(&self, walk: &mut Walk) {
        self.try_borrow().iter().for_each(|inner| T::visit(inner, walk));
    }
}

impl<T: Holder> Holder for OnceCell<T> {
    fn visit(&self, walk: &mut Walk) {
        self.get().into_iter().for_each(|inner| inner.visit(walk));
    }
}

impl<T: Holder> Holder for Option<T> {
    fn visit(&self, walk: &mut Walk) {
        self.as_slice().visit(walk);
    }
}

impl<T: Holder> Holder for [T] {
    fn visit(&self, walk: &mut Walk) {
        self.iter().for_each(|item| item.visit(walk));
    }
}

impl<T: Holder, const COUNT: usize> Holder for [T; COUNT] {
    fn visit(&self, walk: &mut Walk) {
        self[..].visit(walk);
    }
}

impl<T: Holder> Holder for Vec<T> {
    fn visit(&self, walk: &mut Walk) {
        self[..].visit(walk);
    }
}

impl<K: 'static, T: Holder> Holder for HashMap<K, T> {
    fn visit(&self, walk: &mut Walk) {
        self.values().for_each(|value| value.visit(walk));
    }
}

impl<A: Holder, B: Holder> Holder for (A, B) {
    fn visit(&self, walk: &mut Walk) {
        self.0.visit(walk);
        self.1.visit(walk);
    }
}

/// What can be copied holds no count.
impl<T: Copy + 'static> Holder for Cell<T> {
    fn visit(&self, _: &mut Walk) {}
}

impl<T: 'static, R: 'static> Holder for fn(&T) -> R {
    fn visit(&self, _: &mut Walk) {}
}

holders! { Str {} u8 {} u32 {} usize {} bool {} }
holders! { () {} i64 {} String {} &'static str {} }

/// Takes a shared holder for one of a known type.
#[inline]
pub fn downcast<T: Holder>(holder: Rc<dyn Holder>) -> Option<Rc<T>> {
    (holder as Rc<dyn Any>).downcast().ok()
}
