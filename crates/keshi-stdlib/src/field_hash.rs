//! Hash::Util::FieldHash: hashes keyed by the identity of objects.
//!
//! An object is watched through a weak reference. Its entries go when the hash is next used after its death, which is
//! before anything could see them, but may be after perl would have freed their values.

use foldhash::HashMap;
use keshi_runtime::{Hash, Ptr, Scalar, Str, Value};
use keshi_vm::{Arguments, Context, Result, Tie, Vm};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

struct Watched {
    object: Ptr<Scalar>,
    /// Weak references to the hashes that have an entry for it.
    hashes: Vec<Ptr<Scalar>>,
}

#[derive(Default)]
struct Registry {
    objects: RefCell<HashMap<usize, Watched>>,
    /// The size at which to look for dead objects again.
    next_sweep: Cell<usize>,
}

fn weak(reference: Value) -> Ptr<Scalar> {
    let holder = Scalar::new(reference);
    holder.weaken();
    holder
}

fn address(key: &Value) -> Option<usize> {
    key.referent().map(|object| object.address()).or_else(|| key.plain_str().text().parse().ok())
}

impl Registry {
    /// Removes the entries of the object at `address`, if it has died.
    fn forget_if_dead(&self, address: usize) {
        let mut objects = self.objects.borrow_mut();
        if objects.get(&address).is_some_and(|watched| !watched.object.get().is_defined()) {
            for holder in objects.remove(&address).into_iter().flat_map(|watched| watched.hashes) {
                if let Value::HashRef(hash) = holder.get() {
                    hash.remove(&address.to_string().into());
                }
            }
        }
    }

    fn sweep(&self) {
        let addresses: Vec<usize> = self.objects.borrow().keys().copied().collect();
        addresses.into_iter().for_each(|address| self.forget_if_dead(address));
        self.next_sweep.set(2 * self.objects.borrow().len() + 8);
    }

    fn watch(&self, object: &Value, hash: Option<&Ptr<Hash>>) {
        let Some(address) = object.referent().map(|object| object.address()) else { return };
        self.forget_if_dead(address);
        if self.objects.borrow().len() >= self.next_sweep.get() {
            self.sweep();
        }
        let mut objects = self.objects.borrow_mut();
        let watched =
            objects.entry(address).or_insert_with(|| Watched { object: weak(object.clone()), hashes: Vec::new() });
        let is_known = |hash: &&Ptr<Hash>| {
            watched.hashes.iter().any(|holder| matches!(holder.get(), Value::HashRef(known) if known == **hash))
        };
        if let Some(hash) = hash.filter(|hash| !is_known(hash)) {
            watched.hashes.push(weak(hash.clone().into()));
        }
    }

    fn object(&self, id: &Value) -> Value {
        address(id).and_then(|address| Some(self.objects.borrow().get(&address)?.object.get())).into()
    }
}

struct FieldHash {
    contents: Ptr<Hash>,
    registry: Rc<Registry>,
    /// 1 only turns references into ids; 2 also watches them.
    mode: i64,
}

impl Tie for FieldHash {
    fn call(&self, vm: &mut Vm, method: &str, arguments: &[Value], _: Context) -> Result<Value> {
        let (contents, subject) = (&self.contents, arguments.at(0));
        match arguments.first() {
            Some(key) => address(key).into_iter().for_each(|address| self.registry.forget_if_dead(address)),
            None => self.registry.sweep(),
        }
        let key: Str =
            subject.referent().map_or_else(|| subject.plain_str(), |object| object.address().to_string().into());
        Ok(match method {
            "FETCH" => vm.hash_fetch(contents, &key)?,
            "EXISTS" => contents.contains(&key).into(),
            "DELETE" => vm.hash_delete(contents, &key)?,
            "STORE" => {
                if self.mode == 2 {
                    self.registry.watch(
                        &if subject.is_reference() { subject.clone() } else { self.registry.object(subject) },
                        Some(contents),
                    );
                }
                vm.hash_store(contents, &key, arguments.at(1).clone()).map(|()| Value::Undef)?
            }
            "CLEAR" => vm.hash_clear(contents).map(|()| Value::Undef)?,
            "FIRSTKEY" | "NEXTKEY" => {
                contents.cursor.set(if method == "FIRSTKEY" { 0 } else { contents.cursor.get() });
                vm.hash_next_key(contents)?.into()
            }
            "SCALAR" => contents.len().into(),
            // These two are this module's own questions.
            "mode" => self.mode.into(),
            "contents" => contents.clone().into(),
            _ => Value::Undef,
        })
    }
}

/// Asks a hash's tie, unless that is a Perl object.
fn ask(vm: &mut Vm, hash: &Hash, question: &str) -> Result<Value> {
    vm.tie_of(hash)
        .filter(|tie| !tie.object().is_defined())
        .map_or(Ok(Value::Undef), |tie| vm.call_tie(&*tie, question, &[]))
}

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_natives(
        "Hash::Util::FieldHash",
        &[("id $", |_, arguments, _| {
            Ok(arguments.at(0).referent().map_or_else(|| arguments.at(0).clone(), |it| it.address().into()))
        })],
    );
    let shared = Rc::new(Registry::default());
    let registry = shared.clone();
    crate::define_closure(vm, "Hash::Util::FieldHash::id_2obj $", move |_, arguments, _| {
        Ok(registry.object(arguments.at(0)))
    });
    let registry = shared.clone();
    crate::define_closure(vm, "Hash::Util::FieldHash::register $@", move |vm, arguments, _| {
        if !arguments.at(0).is_reference() {
            return Err(vm.error("Attempt to register a non-ref"));
        }
        registry.watch(&arguments[0], None);
        for hash in arguments.rest(1) {
            let hash = vm.to_hash(hash)?;
            let contents = if let Value::HashRef(contents) = ask(vm, &hash, "contents")? {
                contents
            } else {
                convert(vm, &hash, &registry, 0)
            };
            registry.watch(&arguments[0], Some(&contents));
        }
        Ok(arguments[0].clone())
    });
    crate::define_closure(vm, "Hash::Util::FieldHash::_fieldhash $$", move |vm, arguments, _| {
        let (hash, mode) = (vm.to_hash(arguments.at(0))?, vm.to_int(arguments.at(1))?);
        if mode != 0 {
            convert(vm, &hash, &shared, mode);
        }
        Ok(ask(vm, &hash, "mode")?.plain_number().into())
    });
    Ok(())
}

fn convert(vm: &mut Vm, hash: &Hash, registry: &Rc<Registry>, mode: i64) -> Ptr<Hash> {
    let contents = Hash::new();
    hash.iter().for_each(|(key, slot)| contents.insert(&key, slot));
    hash.clear();
    vm.add_tie(hash, FieldHash { contents: contents.clone(), registry: registry.clone(), mode });
    contents
}
