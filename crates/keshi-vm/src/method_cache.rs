//! What one method call remembers of the classes that it has met.

use crate::Vm;
use keshi_runtime::{Code, Package, Ptr, Str, Value};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

const MOST_CLASSES: usize = 24;

/// Invariant: the latest class and code are those of one of the entries, or null.
#[derive(Default)]
pub struct MethodCache {
    /// Everything here is good for this generation only.
    generation: Cell<u64>,
    latest_class: Cell<usize>,
    latest_code: Cell<usize>,
    entries: RefCell<Vec<(Invocant, Ptr<Code>)>>,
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

    /// The method, which lasts until this cache next learns one, or null.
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
        let entries = self.entries.borrow();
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
        let mut entries = self.entries.borrow_mut();
        if self.generation.replace(vm.world.generation.get()) != self.generation.get() {
            self.latest_class.set(0);
            self.latest_code.set(0);
            entries.clear();
        }
        let object = invocant
            .referent()
            .and_then(|object| Some(Invocant::Object { class: object.class_word(), _held: object.class()? }));
        if let Some(key) = object.or_else(|| invocant.as_str().cloned().map(Invocant::Class))
            && entries.len() < MOST_CLASSES
        {
            entries.reserve_exact(1);
            entries.push((key, code.clone()));
        }
    }

    /// Each different method that the call has found.
    pub fn methods(&self) -> Vec<Ptr<Code>> {
        let mut methods: Vec<_> = self.entries.borrow().iter().map(|entry| entry.1.clone()).collect();
        methods.sort_by_key(|code| code.address());
        methods.dedup();
        methods
    }
}
