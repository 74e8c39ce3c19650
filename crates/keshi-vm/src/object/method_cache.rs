//! What one method call remembers of the classes that it has met.

use crate::base::parts::{self, Part};
use crate::base::{Routine, Vm};
use keshi_runtime::{Code, Glob, HashMap, Package, Ptr, Str, Value};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

const MOST_CLASSES: usize = 24;
/// Names that come from data must not fill memory.
const MOST_NAMES: usize = 50_000;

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
    /// For each name that has been looked for as a method, the classes in which those searches started.
    searches: HashMap<Box<str>, Searches>,
    /// A search has met a glob under another name than its own, so a glob's name no longer says which it can change.
    pub(super) has_misnamed_globs: bool,
}

#[derive(Default)]
struct Searches {
    /// The classes are those since this [`keshi_runtime::World::class_generation`] began.
    generation: u64,
    classes: HashMap<usize, Weak<Package>>,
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
        self.empty_call_caches();
        for class in self.objects.caches.classes.get_mut().drain(..).filter_map(|class| class.upgrade()) {
            drop(class.cache.take());
        }
    }

    fn empty_call_caches(&mut self) {
        for entries in self.objects.caches.calls.get_mut().drain(..).filter_map(|entries| entries.upgrade()) {
            entries.borrow_mut().clear();
        }
    }

    /// Called for a search whose result may be cached.
    pub(super) fn note_search(&mut self, class: &Package, name: &str) {
        if !self.objects.caches.searches.contains_key(name) {
            if self.objects.caches.searches.len() >= MOST_NAMES {
                self.forget_methods();
                self.objects.caches.searches.clear();
            }
            self.objects.caches.searches.insert(name.into(), Searches::default());
        }
        let generation = self.world.class_generation.get();
        if let Some(searches) = self.objects.caches.searches.get_mut(name) {
            if std::mem::replace(&mut searches.generation, generation) != generation {
                searches.classes.clear();
            }
            searches.classes.insert(std::ptr::from_ref(class).addr(), class.downgrade());
        }
    }

    /// Called when the glob gains, loses or changes its sub.
    pub fn forget_method_in(&mut self, glob: &Glob) {
        if glob.is_alias() { self.forget_methods() } else { self.forget_method(&glob.name) }
    }

    /// The same for the entry of a stash. Most subs are never called as methods, and then this drops nothing.
    pub(crate) fn forget_method(&mut self, name: &Str) {
        let is_special = matches!(name.bytes(), b"DESTROY" | b"AUTOLOAD" | [b'(', ..]);
        if is_special || self.objects.caches.has_misnamed_globs {
            return self.forget_methods();
        }
        self.world.revision.update(|old| old + 1);
        let name = name.text();
        let searches = self.objects.caches.searches.get_mut(&*name);
        let Some(searches) = searches.filter(|searches| !searches.classes.is_empty()) else { return };
        for class in searches.classes.drain().filter_map(|(_, class)| class.upgrade()) {
            let method = class.cache.borrow_mut().methods.remove(&*name);
            drop(method);
        }
        self.world.generation.update(|old| old + 1);
        self.empty_call_caches();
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
