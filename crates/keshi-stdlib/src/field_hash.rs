//! Hash::Util::FieldHash: hashes keyed by the identity of objects.
//!
//! A registered object carries a watcher, which is freed with it. The watcher's destructor removes the object's entries.

use keshi_runtime::HashMap;
use keshi_runtime::{Hash, Ptr, Scalar, Str, Value};
use keshi_vm::native::{List, ObjectState, Rest};
use keshi_vm::{Context, Result, Tie, Vm, native};
use std::cell::RefCell;
use std::rc::Rc;

const PACKAGE: &str = "Hash::Util::FieldHash";

struct Watcher {
    registry: Rc<Registry>,
    address: usize,
}

keshi_runtime::travellers! { Watcher { registry, address } }

impl ObjectState for Watcher {
    const CLASS: &'static str = "Hash::Util::FieldHash::_Watcher";
}

struct Registry {
    /// The module's own hash of weak references, by id.
    objects: Ptr<Hash>,
    /// By id, weak references to the hashes that have an entry for the object.
    fields: RefCell<HashMap<usize, Vec<Ptr<Scalar>>>>,
}

keshi_runtime::travellers! { Registry { objects, fields } }

fn weak(reference: Value) -> Ptr<Scalar> {
    let holder = Scalar::new(reference);
    holder.weaken();
    holder
}

fn key_at(address: usize) -> Str {
    Value::from(address).plain_str()
}

fn key_of(subject: &Value) -> Str {
    subject.referent().map_or_else(|| subject.plain_str(), |object| key_at(object.address()))
}

impl Registry {
    fn object(&self, id: &Value) -> Value {
        self.objects.get(&key_of(id)).into()
    }

    /// Does nothing if the address already belongs to a newer object.
    fn forget(&self, vm: &mut Vm, address: usize) -> Result<()> {
        let key = key_at(address);
        if self.objects.get(&key).is_some_and(|object| object.is_defined()) {
            return Ok(());
        }
        self.objects.remove(&key);
        let holders = self.fields.borrow_mut().remove(&address);
        for holder in holders.into_iter().flatten() {
            if let Value::HashRef(hash) = holder.get() {
                vm.hash_delete(&hash, &key)?;
            }
        }
        Ok(())
    }

    /// `key` is the id of `subject`.
    fn watch(self: &Rc<Self>, vm: &mut Vm, subject: &Value, key: &Str, hash: Option<&Ptr<Hash>>) -> Result<()> {
        let Some(object) = subject.referent() else { return Ok(()) };
        let is_wanted = |holder: &Ptr<Scalar>| matches!(holder.get(), Value::HashRef(known) if Some(&known) == hash);
        if !self.objects.get(key).is_some_and(|known| known.is_defined()) {
            self.forget(vm, object.address())?;
            self.objects.insert(key, Value::Cell(weak(subject.clone())));
            let watcher = Watcher { registry: self.clone(), address: object.address() };
            object.add_companion(vm.native_object(watcher, Watcher::CLASS)?);
        }
        let mut fields = self.fields.borrow_mut();
        let holders = fields.entry(object.address()).or_default();
        if !holders.iter().any(is_wanted) {
            holders.retain(|holder| holder.get().is_defined());
            holders.extend(hash.map(|hash| weak(hash.clone().into())));
        }
        Ok(())
    }
}

struct FieldHash {
    contents: Ptr<Hash>,
    registry: Rc<Registry>,
    /// 1 only turns references into ids; 2 also watches them.
    mode: i64,
}

keshi_runtime::travellers! { FieldHash { contents, registry, mode } }

impl Tie for FieldHash {
    fn call(&self, vm: &mut Vm, method: &str, arguments: &[Value], _: Context) -> Result<Value> {
        let (subject, value) = match arguments {
            [] => (&Value::Undef, &Value::Undef),
            [subject] => (subject, &Value::Undef),
            [subject, value, ..] => (subject, value),
        };
        let (contents, key) = (&self.contents, key_of(subject));
        Ok(match method {
            "FETCH" => vm.hash_fetch(contents, &key)?,
            "EXISTS" => vm.hash_exists(contents, &key)?.into(),
            "DELETE" => vm.hash_delete(contents, &key)?,
            "STORE" => {
                if self.mode == 2 {
                    let object = if subject.is_reference() { subject.clone() } else { self.registry.object(subject) };
                    self.registry.watch(vm, &object, &key, Some(contents))?;
                }
                vm.hash_store(contents, &key, value.clone()).map(|()| Value::Undef)?
            }
            "CLEAR" => vm.hash_clear(contents).map(|()| Value::Undef)?,
            "FIRSTKEY" | "NEXTKEY" => {
                contents.cursor.set(if method == "FIRSTKEY" { 0 } else { contents.cursor.get() });
                vm.hash_next_key(contents)?.into()
            }
            "SCALAR" => contents.len().into(),
            // This module's own question.
            "mode" => self.mode.into(),
            _ => Value::Undef,
        })
    }

    fn fetch(&self, vm: &mut Vm, subject: &Value) -> Result<Value> {
        vm.hash_fetch(&self.contents, &key_of(subject))
    }

    fn contents(&self) -> Option<Ptr<Hash>> {
        Some(self.contents.clone())
    }
}

fn contents(vm: &Vm, hash: &Hash) -> Option<Ptr<Hash>> {
    vm.tie_of(hash)?.contents()
}

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs(PACKAGE, &[ID]);
    vm.define_subs(Watcher::CLASS, &[DESTROY]);
    let objects = vm.call_method("_ob_reg", &[PACKAGE.into()], Context::Scalar)?;
    let registry = Rc::new(Registry { objects: vm.to_hash(&objects)?, fields: RefCell::default() });
    vm.define_subs_sharing(PACKAGE, &registry, &[ID_2OBJ, REGISTER, CONVERT, ACTIVE_FIELDS, RENEW_IDS]);
    Ok(())
}

/// A new thread's objects have other addresses.
#[native(name = "CLONE")]
fn renew_ids(vm: &mut Vm, #[shared] registry: &Rc<Registry>, class: String) -> Result<()> {
    if class != PACKAGE {
        return Ok(());
    }
    let (mut entries, mut objects) = (Vec::new(), Vec::new());
    for (address, holders) in registry.fields.take() {
        let (old, object) = (key_at(address), registry.object(&address.into()));
        for holder in holders {
            if let Value::HashRef(hash) = holder.get() {
                entries.push((object.clone(), hash.remove(&old), hash));
            }
        }
        objects.push(object);
    }
    registry.objects.clear();
    objects.iter().try_for_each(|object| registry.watch(vm, object, &key_of(object), None))?;
    for (object, slot, hash) in entries.into_iter().filter(|entry| entry.0.is_defined()) {
        registry.watch(vm, &object, &key_of(&object), Some(&hash))?;
        slot.into_iter().for_each(|slot| hash.insert(&key_of(&object), slot));
    }
    Ok(())
}

#[native(name = "DESTROY")]
fn destroy(vm: &mut Vm, watcher: Rc<Watcher>) -> Result<()> {
    watcher.registry.forget(vm, watcher.address)
}

#[native(proto = "$")]
fn id(object: &Value) -> Value {
    object.referent().map_or_else(|| object.clone(), |referent| referent.address().into())
}

#[native(proto = "$")]
fn id_2obj(#[shared] registry: &Rc<Registry>, id: &Value) -> Value {
    registry.object(id)
}

#[native(proto = "$@")]
fn register(vm: &mut Vm, #[shared] registry: &Rc<Registry>, object: &Value, hashes: Rest<'_>) -> Result<Value> {
    if !object.is_reference() {
        return Err(vm.error("Attempt to register a non-ref"));
    }
    let key = key_of(object);
    registry.watch(vm, object, &key, None)?;
    for hash in hashes {
        let hash = vm.to_hash(hash)?;
        registry.watch(vm, object, &key, Some(&contents(vm, &hash).unwrap_or(hash)))?;
    }
    Ok(object.clone())
}

#[native(name = "_active_fields", proto = "$")]
fn active_fields(#[shared] registry: &Rc<Registry>, object: &Value) -> List {
    let holders = object.referent().and_then(|referent| registry.fields.borrow().get(&referent.address()).cloned());
    let has_entry = |hash: &Value| matches!(hash, Value::HashRef(hash) if hash.contains(&key_of(object)));
    List(holders.into_iter().flatten().map(|holder| holder.get()).filter(has_entry).collect())
}

/// With a mode of zero it only asks.
#[native(name = "_fieldhash", proto = "$$")]
fn convert(vm: &mut Vm, #[shared] registry: &Rc<Registry>, hash: Value, mode: i64) -> Result<Value> {
    let Value::HashRef(hash) = hash else { return Ok(0.into()) };
    if mode != 0 {
        let contents = contents(vm, &hash).unwrap_or_else(Hash::new);
        hash.iter().for_each(|(key, slot)| contents.insert(&key, slot));
        hash.clear();
        if let Some(object) = vm.tie_of(&hash).map(|tie| tie.object()).filter(Value::is_defined) {
            vm.tie_to_object(&contents.clone().into(), object)?;
        }
        vm.add_tie(&hash, FieldHash { contents, registry: registry.clone(), mode });
    }
    vm.tie_of(&hash).filter(|tie| tie.contents().is_some()).map_or(Ok(0.into()), |tie| vm.call_tie(&*tie, "mode", &[]))
}
