//! What one method call remembers of the classes that it has met.

use crate::base::parts::{self, Part};
use crate::base::{Routine, Vm};
use keshi_runtime::{Code, Package, Ptr, Str, Value};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

const MOST_CLASSES: usize = 24;

/// Invariant: the latest class and code are those of one of the entries, or null.
#[derive(Default)]
pub struct MethodCache {
    /// Everything here is good for this generation only.
    generation: Cell<u64>,
    latest_class: Cell<usize>,
    latest_code: Cell<usize>,
    entries: OnceCell<Rc<Entries>>,
}

impl Part for parts::MethodCache {
    type State = MethodCache;
}

/// It is listed in [`FilledCaches`] unless it is empty.
type Entries = RefCell<Vec<(Invocant, Ptr<Code>)>>;

/// The caches that hold subs and classes, which they must not keep alive once the program has let go of them.
#[derive(Default)]
pub(crate) struct FilledCaches {
    calls: RefCell<Vec<Weak<Entries>>>,
    pub(crate) classes: RefCell<Vec<Weak<Package>>>,
}

/// Adds to a list from which the dead are dropped before it grows.
pub(crate) fn enlist<T>(list: &mut Vec<Weak<T>>, item: Weak<T>) {
    if list.len() == list.capacity() {
        list.retain(|item| item.strong_count() > 0);
        list.reserve(list.len());
    }
    list.push(item);
}

impl Vm {
    /// The class that `bless` last used, if it has this name and nothing has changed since.
    #[inline]
    pub fn recent_class(&self, name: &Str) -> Option<Rc<Package>> {
        let (generation, class) = self.objects.last_blessing.as_ref()?;
        (*generation == self.world.generation.get() && class.name == *name).then(|| class.clone())
    }

    pub fn note_recent_class(&mut self, class: &Rc<Package>) {
        self.objects.last_blessing = Some((self.world.generation.get(), class.clone()));
    }

    /// Called when a sub or a class is being taken away, and may have to be freed.
    pub fn forget_methods(&mut self) {
        self.world.invalidate_methods();
        self.objects.last_blessing = None;
        let caches = &mut self.objects.caches;
        for entries in caches.calls.get_mut().drain(..).filter_map(|entries| entries.upgrade()) {
            entries.borrow_mut().clear();
        }
        for class in caches.classes.get_mut().drain(..).filter_map(|class| class.upgrade()) {
            drop(class.cache.take());
        }
    }
}

enum Invocant {
    /// By [`keshi_runtime::Header::class_word`].
    Object {
        class: usize,
        _held: Rc<Package>,
    },
    Class(Str),
}

impl MethodCache {
    pub const GENERATION_OFFSET: usize = std::mem::offset_of!(MethodCache, generation);
    pub const CLASS_OFFSET: usize = std::mem::offset_of!(MethodCache, latest_class);
    pub const CODE_OFFSET: usize = std::mem::offset_of!(MethodCache, latest_code);

    /// The method, which lasts until Perl code next runs, or null.
    #[inline(always)]
    pub(crate) fn find(&self, vm: &Vm, invocant: &Value) -> *const Code {
        match invocant.referent() {
            _ if self.generation.get() != vm.world.generation.get() => std::ptr::null(),
            Some(object) if object.class_word() == self.latest_class.get() => self.latest_code.get() as *const Code,
            _ => self.search(invocant),
        }
    }

    #[inline(never)]
    fn search(&self, invocant: &Value) -> *const Code {
        let Some(entries) = self.entries.get().map(|entries| entries.borrow()) else { return std::ptr::null() };
        let found = match (invocant.referent().map(|object| object.class_word()), invocant.as_str()) {
            (Some(class), _) => {
                let found = entries
                    .iter()
                    .find(|entry| matches!(entry.0, Invocant::Object { class: known, .. } if known == class));
                found.inspect(|(_, code)| {
                    self.latest_class.set(class);
                    self.latest_code.set(code.address());
                })
            }
            (_, name) => entries.iter().find(|entry| matches!(&entry.0, Invocant::Class(known) if Some(known) == name)),
        };
        found.map_or(std::ptr::null(), |(_, code)| &**code)
    }

    pub(crate) fn learn(&self, vm: &Vm, invocant: &Value, code: &Ptr<Code>) {
        let object = invocant
            .referent()
            .and_then(|object| Some(Invocant::Object { class: object.class_word(), _held: object.class()? }));
        let Some(key) = object.or_else(|| invocant.as_str().cloned().map(Invocant::Class)) else { return };
        let shared = self.entries.get_or_init(Rc::default);
        let mut entries = shared.borrow_mut();
        if entries.is_empty() {
            enlist(&mut vm.objects.caches.calls.borrow_mut(), Rc::downgrade(shared));
        }
        if self.generation.replace(vm.world.generation.get()) != self.generation.get() {
            self.latest_class.set(0);
            self.latest_code.set(0);
            entries.clear();
        }
        if entries.len() < MOST_CLASSES {
            entries.reserve_exact(1);
            entries.push((key, code.clone()));
        }
    }

    /// Each different method that the call has found.
    pub fn methods(&self) -> Vec<Ptr<Code>> {
        let Some(entries) = self.entries.get() else { return Vec::new() };
        let mut methods: Vec<_> = entries.borrow().iter().map(|entry| entry.1.clone()).collect();
        methods.sort_by_key(|code| code.address());
        methods.dedup();
        methods
    }
}

impl keshi_runtime::Holder for Invocant {
    fn visit(&self, walk: &mut keshi_runtime::Walk) {
        if let Invocant::Object { _held: class, .. } = self {
            class.visit(walk);
        }
    }
}

keshi_runtime::holders! { MethodCache { entries } }

impl Routine {
    /// That of the method call whose note is `index`.
    pub fn method_cache(&self, index: u32) -> &MethodCache {
        &self.methods[index as usize]
    }
}
