//! Calling C's magic on an array or a hash.
//!
//! To the VM a watcher is a tie, so that no fast path has to test for it. But the elements stay in the container, or
//! behind the tie that it had before. For each operation the watcher steps aside, so that both the operation and the
//! functions of the magic see an ordinary container.

use crate::annex::Annex;
use crate::api::magic::{Event, Function, SUSPENDED, keshi_run_set_magic, own_flags};
use crate::handles::{Sv, Xsub};
use crate::interpreter::Perl;
use crate::sv::{GET_MAGIC, OTHER_MAGIC, SET_MAGIC};
use keshi_runtime::{Array, Hash, Header, Holder, Kind, Ptr, Scalar, Value, Walk, flag};
use keshi_runtime::{Packer, Unpacker};
use keshi_vm::{Builtin, Context, Creation, Result, Tie, Vm};
use std::ffi::c_void;
use std::rc::Rc;

unsafe extern "C" {
    fn keshi_run_clear_magic(perl: *const c_void, object: *const c_void);
    fn keshi_run_length_magic(perl: *const c_void, event: *const c_void);
    fn keshi_run_copy_magic(perl: *const c_void, event: *const c_void);
    fn keshi_run_key_magic(perl: *const c_void, event: *const c_void);
}

/// What is about to be done with a key, as in `hv.h`.
#[derive(Clone, Copy)]
pub enum Action {
    Fetch = 0,
    Store = 0x04,
    Exists = 0x08,
    Reach = 0x10,
    Delete = 0x40,
}

pub struct Watcher {
    /// It owns the watcher, and whoever calls that holds it.
    container: Sv,
    /// The magic that it had before, and the same as a tie.
    earlier: Option<Rc<dyn Holder>>,
    tie: Option<Rc<dyn Tie>>,
}

impl Holder for Watcher {
    fn visit(&self, walk: &mut Walk) {
        self.earlier.visit(walk);
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.put(&self.container.reference());
        packer.put(&self.earlier);
        packer.put(&self.tie);
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        let container = Sv::of(unpacker.take::<Value>()?.referent()?);
        Some(Watcher { container, earlier: unpacker.take()?, tie: unpacker.take()? })
    }
}

fn has_function(container: &Header, function: Function) -> bool {
    Annex::of(container).is_some_and(|annex| annex.chain().any(|magic| function.is_in(magic)))
}

fn watches_keys(container: &Header) -> bool {
    container.kind() == Kind::Hash
        && own_flags(container) & (GET_MAGIC | SET_MAGIC) == GET_MAGIC | SET_MAGIC
        && Annex::of(container).is_some_and(|annex| annex.chain().any(|magic| magic.kind.get() == b'U'))
}

/// Gives the container a watcher if its magic needs one, and takes that away if not.
pub fn update(vm: &Vm, container: &Header) {
    if own_flags(container) & SUSPENDED != 0 {
        return;
    }
    let tie = vm.dormant_tie(container);
    let watcher = tie.clone().and_then(|tie| keshi_runtime::downcast::<Watcher>(tie));
    let is_tied = watcher.as_ref().map_or(tie.is_some(), |watcher| watcher.tie.is_some());
    let has = |function| own_flags(container) != 0 && has_function(container, function);
    let is_needed = has(Function::Clear)
        || is_tied && has(Function::Copy)
        || container.kind() == Kind::Array && (has(Function::Set) || has(Function::Length))
        || watches_keys(container);
    match watcher {
        None if is_needed => {
            vm.add_tie(container, Watcher { container: Sv::of(container), earlier: container.dormant_magic(), tie })
        }
        Some(watcher) if !is_needed => container.set_magic(watcher.earlier.clone()),
        _ => {}
    }
}

/// The watcher of a container that has one and no tie.
#[inline]
pub fn of(perl: &Perl, container: &Header) -> Option<Rc<Watcher>> {
    let tie = container.has(flag::MAGIC).then(|| perl.ask(|vm| vm.tie_of(container)))??;
    keshi_runtime::downcast::<Watcher>(tie).filter(|watcher| watcher.tie.is_none())
}

impl Watcher {
    /// Returns what `resume` takes.
    fn suspend(&self) -> Value {
        Annex::reach(&self.container).fields.magic_flags.update(|flags| flags | SUSPENDED);
        self.container.set_magic(self.earlier.clone());
        self.container.reference()
    }

    fn resume(&self, vm: &Vm, _held: Value) {
        Annex::reach(&self.container).fields.magic_flags.update(|flags| flags & !SUSPENDED);
        update(vm, &self.container);
    }

    fn aside<T>(&self, vm: &mut Vm, work: impl FnOnce(&mut Vm) -> Result<T>) -> Result<T> {
        let held = self.suspend();
        let result = work(vm);
        self.resume(vm, held);
        result
    }

    /// For the API, whose functions give C the elements themselves.
    pub fn for_c<T>(&self, perl: &Perl, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let held = self.suspend();
        let result = work();
        perl.ask(|vm| self.resume(vm, held));
        result
    }

    fn run(&self, vm: &mut Vm, function: Xsub, event: Event) -> Result<Event> {
        let event = std::cell::Cell::new(event);
        Perl::of(vm).enter(vm, (function, event.as_ptr().cast()), || {}, || Ok(event.get()))
    }

    fn event(&self) -> Event {
        Event { object: self.container, key: None, element: None, number: 0 }
    }

    /// Calls `svt_set`.
    pub fn changed(&self, vm: &mut Vm) -> Result<()> {
        let is_wanted = self.container.kind() == Kind::Array && own_flags(&self.container) & SET_MAGIC != 0;
        if is_wanted { Perl::of(vm).enter_with(vm, keshi_run_set_magic, &self.container) } else { Ok(()) }
    }

    fn has_other(&self, function: Function) -> bool {
        own_flags(&self.container) & OTHER_MAGIC != 0 && has_function(&self.container, function)
    }

    fn cleared(&self, vm: &mut Vm) -> Result<()> {
        if !self.has_other(Function::Clear) {
            return Ok(());
        }
        Perl::of(vm).enter_with(vm, keshi_run_clear_magic, &self.container)
    }

    fn length(&self, vm: &mut Vm, array: &Array) -> Result<usize> {
        if !self.has_other(Function::Length) {
            return vm.array_len(array);
        }
        Ok((self.run(vm, keshi_run_length_magic, self.event())?.number + 1).max(0) as usize)
    }

    /// The key that uvar magic wants to be used.
    pub fn key(&self, vm: &mut Vm, key: &Value, action: Action) -> Result<Value> {
        if !watches_keys(&self.container) {
            return Ok(key.clone());
        }
        let key = Scalar::new(key.clone());
        let event = Event { key: Some(Sv::of(&key)), number: action as i64, ..self.event() };
        self.run(vm, keshi_run_key_magic, event).map(|_| key.get())
    }

    /// Calls `svt_copy`, which may put magic on the element.
    fn copy(&self, vm: &mut Vm, key: &Value, element: &Scalar) -> Result<()> {
        if !has_function(&self.container, Function::Copy) {
            return Ok(());
        }
        let (name, event) = (Scalar::new(key.clone()), Event { element: Some(Sv::of(element)), ..self.event() });
        let event = match self.container.kind() {
            Kind::Array => Event { number: key.plain_number().to_int(), ..event },
            _ => Event { key: Some(Sv::of(&name)), ..event },
        };
        self.run(vm, keshi_run_copy_magic, event).map(drop)
    }

    /// Makes an element if it is missing, and tells the magic of that.
    fn reach(&self, vm: &mut Vm, key: &Value) -> Result<Ptr<Scalar>> {
        let container = self.container.reference();
        let is_new = !vm.element_exists(&container, key)?;
        let cell = vm.element_cell(&container, key, Creation::Now)?;
        if is_new && watches_keys(&self.container) {
            self.copy(vm, key, &cell)?;
        }
        if is_new { self.changed(vm).map(|()| cell) } else { Ok(cell) }
    }

    fn on_element(&self, vm: &mut Vm, method: &str, key: &Value, value: Option<&Value>) -> Result<Value> {
        let container = self.container.reference();
        match (method, value) {
            (_, Some(value)) => {
                self.reach(vm, key)?;
                vm.element_store(&container, key, value.clone()).map(|()| Value::Undef)
            }
            ("EXISTS", _) => vm.element_exists(&container, key).map(Value::from),
            ("DELETE", _) => vm.element_delete(&container, key).and_then(|old| self.changed(vm).map(|()| old)),
            _ => vm.element_fetch(&container, key),
        }
    }

    /// As in perl, a new scalar stands for the element, and may be given magic of its own.
    fn on_tied_element(
        &self,
        vm: &mut Vm,
        tie: &dyn Tie,
        method: &str,
        key: Value,
        value: Option<&Value>,
    ) -> Result<Value> {
        let element = Scalar::new(Value::Undef);
        self.copy(vm, &key, &element)?;
        if let Some(value) = value {
            vm.set_scalar(&element, value.clone())?;
            return vm.call_tie(tie, method, &[key, element.get()]);
        }
        element.set(vm.call_tie(tie, method, &[key])?);
        let result = if method == "EXISTS" { element.get() } else { vm.get_scalar(&element)? };
        if method == "DELETE" && has_function(&element, Function::Clear) {
            Perl::of(vm).enter_with(vm, keshi_run_clear_magic, &element)?;
        }
        Ok(result)
    }

    fn on_array(
        &self,
        vm: &mut Vm,
        array: &Array,
        method: &str,
        arguments: &[Value],
        context: Context,
    ) -> Result<Value> {
        let number = || arguments.first().map_or(0, |number| number.plain_number().to_int());
        let whole = || [&[array.reference()], arguments].concat();
        match method {
            "FETCHSIZE" => return self.length(vm, array).map(Value::from),
            "CLEAR" => self.cleared(vm).and_then(|()| vm.array_assign(array, &mut []))?,
            "EXTEND" => {}
            "STORESIZE" => vm.array_resize(array, number()).and_then(|()| self.changed(vm))?,
            "PUSH" => {
                arguments.chunks(1).try_for_each(|one| vm.array_push(array, one).and_then(|()| self.changed(vm)))?
            }
            "UNSHIFT" => {
                vm.check_writable(array)?;
                array.splice(0, 0, arguments);
                vm.check_if_ancestry(array)?;
                arguments.iter().try_for_each(|_| self.changed(vm))?;
            }
            "POP" | "SHIFT" if self.length(vm, array)? > 0 => {
                let old = if method == "POP" { vm.array_pop(array) } else { vm.array_shift(array) }?;
                return self.changed(vm).map(|()| old);
            }
            "SPLICE" => {
                let removed = vm.list_result(|vm| vm.call_builtin_in(Builtin::Splice, &whole(), context))?;
                return self.changed(vm).and_then(|()| vm.list(removed));
            }
            _ => {}
        }
        Ok(Value::Undef)
    }

    fn perform(&self, vm: &mut Vm, method: &str, arguments: &[Value], context: Context) -> Result<Value> {
        let action = match method {
            "FETCH" => Some(Action::Fetch),
            "STORE" => Some(Action::Reach),
            "EXISTS" => Some(Action::Exists),
            "DELETE" => Some(Action::Delete),
            _ => None,
        };
        if let Some((action, key)) = action.zip(arguments.first()) {
            let key = self.key(vm, key, action)?;
            return match &self.tie {
                Some(tie) => self.on_tied_element(vm, &**tie, method, key, arguments.get(1)),
                None => self.on_element(vm, method, &key, arguments.get(1)),
            };
        }
        match (&self.tie, self.container.reference()) {
            (Some(_), Value::ArrayRef(array)) if method == "FETCHSIZE" => self.length(vm, &array).map(Value::from),
            (Some(tie), _) => {
                let results = vm.list_result(|vm| tie.call(vm, method, arguments, context))?;
                match method {
                    "CLEAR" => self.cleared(vm)?,
                    "PUSH" | "POP" | "SHIFT" | "UNSHIFT" | "SPLICE" | "STORESIZE" => self.changed(vm)?,
                    _ => {}
                }
                vm.list(results)
            }
            (None, Value::ArrayRef(array)) => self.on_array(vm, &array, method, arguments, context),
            (None, Value::HashRef(hash)) if method == "CLEAR" => {
                vm.hash_clear(&hash).and_then(|()| self.cleared(vm)).map(|()| Value::Undef)
            }
            _ => Ok(Value::Undef),
        }
    }
}

impl Tie for Watcher {
    fn call(&self, vm: &mut Vm, method: &str, arguments: &[Value], context: Context) -> Result<Value> {
        self.aside(vm, |vm| self.perform(vm, method, arguments, context))
    }

    fn cell(&self, vm: &mut Vm, key: &Value, creation: Creation) -> Result<Option<Ptr<Scalar>>> {
        if self.tie.is_some() {
            return Ok(None);
        }
        self.aside(vm, |vm| {
            let key = self.key(vm, key, if creation == Creation::Now { Action::Reach } else { Action::Fetch })?;
            let is_due = creation == Creation::Now || vm.element_exists(&self.container.reference(), &key)?;
            is_due.then(|| self.reach(vm, &key)).transpose()
        })
    }

    fn is_watcher(&self) -> bool {
        self.tie.is_none()
    }

    fn keys(&self) -> Option<Ptr<Hash>> {
        self.tie.as_ref()?.keys()
    }

    fn object(&self) -> Value {
        self.tie.as_ref().map_or(Value::Undef, |tie| tie.object())
    }

    fn holder(&self) -> Option<&Scalar> {
        self.tie.as_ref()?.holder()
    }

    fn contents(&self) -> Option<Ptr<Hash>> {
        self.tie.as_ref()?.contents()
    }
}
