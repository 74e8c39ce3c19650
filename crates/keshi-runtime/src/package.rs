//! Packages as classes, and the little state that objects share with their interpreter.

use crate::HashMap;
use crate::object::{Header, flag};
use crate::{Code, Hash, Ptr, Str, Value};
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Default)]
pub struct World {
    /// There is work for the VM before its next instruction: a destructor or a signal handler.
    pub attention: AtomicBool,
    /// Goes up whenever a method might resolve differently.
    pub generation: Cell<u64>,
    /// References to objects that wait for their destructors.
    pub doomed: RefCell<Vec<Value>>,
    /// The names of handles that could not write their output as they were freed, and why.
    pub lost_output: RefCell<Vec<(Str, std::io::Error)>>,
    /// Live objects that have destructors, each with its place in the order of blessing.
    listed: RefCell<HashMap<NonNull<Header>, u64>>,
    blessings: Cell<u64>,
}

impl World {
    pub fn invalidate_methods(&self) {
        self.generation.set(self.generation.get() + 1);
    }

    /// References to the objects that global destruction must visit, oldest first.
    pub fn survivors(&self) -> Vec<Value> {
        let mut listed: Vec<_> = self.listed.borrow().iter().map(|(object, order)| (*order, *object)).collect();
        listed.sort_unstable();
        // SAFETY: an object leaves the list before it is freed.
        listed.into_iter().map(|(_, object)| unsafe { object.as_ref() }.reference()).collect()
    }
}

pub struct Package {
    pub name: Str,
    pub stash: Ptr<Hash>,
    pub uses_c3: Cell<bool>,
    /// The generation at which the class was last seen to have no destructor.
    pub no_destructor_at: Cell<u64>,
    /// Likewise, to overload nothing.
    pub no_overloading_at: Cell<u64>,
    pub cache: RefCell<ClassCache>,
    /// What the `class` feature knows about it.
    pub definition: RefCell<Option<Rc<dyn Any>>>,
    world: Rc<World>,
}

/// What the VM has worked out about a class, good for one generation.
#[derive(Default)]
pub struct ClassCache {
    pub generation: u64,
    pub linearization: Option<Rc<[Str]>>,
    pub methods: HashMap<Box<str>, Option<Ptr<Code>>>,
    pub is_overloaded: Option<bool>,
    /// What `isa` has answered, by name.
    pub kinds: Vec<(Str, bool)>,
    /// Whether objects need listing for global destruction, and whether they overload dereferencing.
    pub blessing: Option<(bool, bool)>,
}

impl Package {
    pub fn new(name: Str, stash: Ptr<Hash>, world: Rc<World>) -> Rc<Package> {
        let package = Rc::new(Package {
            name,
            stash,
            uses_c3: Cell::new(false),
            no_destructor_at: Cell::new(u64::MAX),
            no_overloading_at: Cell::new(u64::MAX),
            cache: RefCell::default(),
            definition: RefCell::default(),
            world,
        });
        package.stash.set_stash_package(Some(package.clone()));
        package
    }

    #[inline(always)]
    pub(crate) fn may_overload(&self) -> bool {
        self.no_overloading_at.get() != self.world.generation.get()
    }

    /// Lists an object of this class for global destruction.
    pub fn list(&self, object: &Header) {
        if std::ptr::eq(object.class_address(), self) && !object.has(flag::LISTED) {
            object.set_flag(flag::LISTED, true);
            let order = self.world.blessings.replace(self.world.blessings.get() + 1);
            self.world.listed.borrow_mut().insert(NonNull::from(object), order);
        }
    }

    /// Called when an object's count reaches zero. Returns true if it now waits for its destructor.
    #[inline]
    pub(crate) fn claims(&self, object: &Header) -> bool {
        if self.no_destructor_at.get() != self.world.generation.get() && !object.has(flag::DESTROYED) {
            self.world.doomed.borrow_mut().push(object.reference());
            self.world.attention.store(true, Ordering::Relaxed);
            return true;
        }
        if object.has(flag::LISTED) {
            self.world.listed.borrow_mut().remove(&NonNull::from(object));
        }
        false
    }
}
