//! A thread's own scalars, arrays and hashes that stand for shared ones.
//!
//! Reading a reference from a shared variable makes a new proxy. An object's destructor runs for the last one.

use super::store::{Contents, Entry, Item, Reading, Text, Variable};
use keshi_runtime::{Array, Hash, Header, Package, Ptr, Scalar, Str, Value, array, downcast, flag};
use keshi_vm::native::ObjectState;
use keshi_vm::{Arguments, Context, Result, ScalarMagic, Tie, Vm, native};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

pub struct Proxy {
    pub variable: Arc<Variable>,
    is_array: bool,
    /// For a scalar, the class of its [`Remains`].
    undertaker: Option<Rc<Package>>,
    /// The keys that `each` has yet to give, last first.
    keys: RefCell<Vec<Str>>,
}

keshi_runtime::travellers! { Proxy { variable, is_array, undertaker; keys } }

impl Proxy {
    pub fn of(vm: &Vm, reference: &Value) -> Option<Rc<Proxy>> {
        match reference {
            Value::ScalarRef(scalar) => downcast(vm.scalar_magic(scalar)?),
            _ => downcast(vm.tie_of(reference.referent()?)?),
        }
    }
}

/// An object that a shared scalar held until its last proxy went. Dropping can run no code, so a destructor does the rest.
pub struct Remains(Cell<Option<Item>>);

keshi_runtime::holders! { Remains {} }

impl ObjectState for Remains {
    const CLASS: &'static str = "threads::shared::_Remains";
}

impl Drop for Proxy {
    fn drop(&mut self) {
        let Some((class, variable)) = self.undertaker.take().zip(Arc::get_mut(&mut self.variable)) else { return };
        if let Contents::Scalar(item @ Item::Reference(_)) = &mut variable.state().contents {
            let remains = Scalar::new(Value::Undef);
            remains.set_magic(Some(Rc::new(Remains(Some(std::mem::take(item)).into()))));
            remains.set_class(class);
        }
    }
}

#[native(name = "DESTROY")]
pub fn bury(vm: &mut Vm, remains: Rc<Remains>) -> Result<Value> {
    discard(vm, remains.0.take())
}

/// Makes what the reference points to a proxy.
pub fn attach(vm: &mut Vm, reference: &Value, variable: Arc<Variable>) {
    let undertaker = matches!(reference, Value::ScalarRef(_)).then(|| vm.package(Remains::CLASS));
    let proxy =
        Proxy { variable, is_array: matches!(reference, Value::ArrayRef(_)), undertaker, keys: RefCell::default() };
    match reference {
        Value::ScalarRef(scalar) => vm.add_scalar_magic(scalar, proxy),
        Value::ArrayRef(array) => vm.add_tie(array, proxy),
        Value::HashRef(hash) => vm.add_tie(hash, proxy),
        _ => {}
    }
}

fn bless_like(vm: &mut Vm, reference: &Value, class: Option<Str>) -> Result<()> {
    let is_new = |name: &Str| reference.referent().and_then(Header::class).is_none_or(|own| own.name != *name);
    let Some(name) = class.filter(is_new) else { return Ok(()) };
    let class = vm.package(&name.text());
    vm.bless(reference, &class)
}

fn to_value(vm: &mut Vm, reading: Reading) -> Result<Value> {
    let variable = match reading {
        Reading::Plain(value) => return Ok(value),
        Reading::Reference(variable) => variable,
    };
    let state = variable.state();
    let reference = match state.contents {
        Contents::Scalar(_) => Value::ScalarRef(Scalar::new(Value::Undef)),
        Contents::Array(_) => Array::new().into(),
        Contents::Hash(_) => Hash::new().into(),
    };
    // `ref` looks at the scalar itself to tell `REF` from `SCALAR`.
    if let (Contents::Scalar(Item::Reference(_)), Value::ScalarRef(scalar)) = (&state.contents, &reference) {
        scalar.replace(vm.immortal(&Value::Undef).map(Value::ScalarRef).into());
    }
    let class = state.class.as_ref().map(Text::to_str);
    drop(state);
    attach(vm, &reference, variable);
    bless_like(vm, &reference, class).map(|()| reference)
}

pub fn to_item(vm: &mut Vm, value: &Value) -> Result<Item> {
    let Some(object) = value.referent() else { return Ok(Item::new(value)) };
    let proxy = Proxy::of(vm, value).ok_or_else(|| vm.error("Invalid value for shared scalar"))?;
    if let Some(class) = object.class() {
        proxy.variable.state().class = Some(Text::new(&class.name));
    }
    Ok(Item::Reference(proxy.variable.clone()))
}

/// The value of an item that has left its variable.
fn give_up(vm: &mut Vm, item: Option<Item>) -> Result<Value> {
    match item.unwrap_or_default() {
        Item::Reference(variable) => to_value(vm, Reading::Reference(variable)),
        plain => to_value(vm, plain.read()),
    }
}

/// Drops items that have left their variable. An object gets a proxy first, in case its destructor is due.
fn discard(vm: &mut Vm, items: impl IntoIterator<Item = Item>) -> Result<Value> {
    for item in items {
        if matches!(&item, Item::Reference(variable) if variable.state().class.is_some()) && !vm.is_destructing() {
            give_up(vm, Some(item))?;
        }
    }
    Ok(Value::Undef)
}

impl ScalarMagic for Proxy {
    fn get(&self, vm: &mut Vm, scalar: &Scalar) -> Result<Value> {
        let reading = match &self.variable.state().contents {
            Contents::Scalar(item) => item.read(),
            _ => return Ok(Value::Undef),
        };
        let last = scalar.get();
        if let Reading::Reference(variable) = &reading
            && Proxy::of(vm, &last).is_some_and(|proxy| Arc::ptr_eq(&proxy.variable, variable))
        {
            let class = variable.state().class.as_ref().map(Text::to_str);
            return bless_like(vm, &last, class).map(|()| last);
        }
        to_value(vm, reading).inspect(|value| scalar.replace(value.clone()).discard())
    }

    fn set(&self, vm: &mut Vm, scalar: &Scalar, value: Value) -> Result<()> {
        let mut item = to_item(vm, &value)?;
        if let Contents::Scalar(own) = &mut self.variable.state().contents {
            std::mem::swap(own, &mut item);
        }
        scalar.replace(value).discard();
        discard(vm, [item]).map(drop)
    }
}

fn with_key<T>(key: &Str, work: impl FnOnce(&[u8]) -> T) -> T {
    if key.is_utf8() || key.bytes().is_ascii() {
        return work(key.bytes());
    }
    let mut wide = key.clone();
    wide.upgrade();
    work(wide.bytes())
}

impl Proxy {
    fn with_array<T: Default>(&self, work: impl FnOnce(&mut VecDeque<Item>) -> T) -> T {
        if let Contents::Array(items) = &mut self.variable.state().contents { work(items) } else { T::default() }
    }

    fn with_hash<T: Default>(&self, work: impl FnOnce(&mut keshi_runtime::HashMap<Box<[u8]>, Entry>) -> T) -> T {
        if let Contents::Hash(entries) = &mut self.variable.state().contents { work(entries) } else { T::default() }
    }

    fn all_keys(&self) -> Vec<Str> {
        let key = |(bytes, entry): (&[u8], &Entry)| {
            let mut key = Str::new(bytes, entry.has_utf8_key || !bytes.is_ascii());
            if !entry.has_utf8_key {
                key.downgrade();
            }
            key
        };
        self.with_hash(|entries| entries.iter().map(|(bytes, entry)| key((bytes, entry))).collect())
    }

    fn call_for_array(&self, vm: &mut Vm, method: &str, arguments: &[Value]) -> Result<Value> {
        let index = || arguments.at(0).plain_number().to_int() as usize;
        if matches!(method, "STORE" | "STORESIZE") && index() >= array::MAX_LENGTH {
            return Err(vm.error("Out of memory during array extend"));
        }
        let lengthen =
            |items: &mut VecDeque<Item>, length: usize| items.resize_with(length.max(items.len()), || Item::Hole);
        match method {
            "FETCHSIZE" => Ok(self.with_array(|items| items.len()).into()),
            "FETCH" => self
                .with_array(|items| items.get(index()).map(Item::read))
                .map_or(Ok(Value::Undef), |it| to_value(vm, it)),
            "EXISTS" => {
                Ok(self.with_array(|items| items.get(index()).is_some_and(|it| !matches!(it, Item::Hole))).into())
            }
            "SHIFT" => give_up(vm, self.with_array(VecDeque::pop_front)),
            "POP" => give_up(vm, self.with_array(VecDeque::pop_back)),
            "PUSH" | "UNSHIFT" => {
                let new = arguments.iter().map(|value| to_item(vm, value)).collect::<Result<Vec<_>>>()?;
                let add = |items: &mut VecDeque<Item>| {
                    match method {
                        "PUSH" => items.extend(new),
                        _ => new.into_iter().rev().for_each(|item| items.push_front(item)),
                    }
                    items.len()
                };
                Ok(self.with_array(add).into())
            }
            "STORE" => {
                let item = to_item(vm, arguments.at(1))?;
                let old = self.with_array(|items| {
                    lengthen(items, index() + 1);
                    std::mem::replace(&mut items[index()], item)
                });
                discard(vm, [old])
            }
            "DELETE" => {
                let old = self.with_array(|items| {
                    let old = std::mem::replace(items.get_mut(index())?, Item::Hole);
                    if index() + 1 == items.len() {
                        items.truncate(
                            items.iter().rposition(|item| !matches!(item, Item::Hole)).map_or(0, |at| at + 1),
                        );
                    }
                    Some(old)
                });
                give_up(vm, old)
            }
            "STORESIZE" => {
                let old = self.with_array(|items| {
                    lengthen(items, index());
                    items.split_off(index())
                });
                discard(vm, old)
            }
            "SPLICE" => Err(vm.error("Splice not implemented for shared arrays")),
            _ => Ok(Value::Undef),
        }
    }

    fn call_for_hash(&self, vm: &mut Vm, method: &str, arguments: &[Value]) -> Result<Value> {
        let key = arguments.first().map(|key| vm.to_str(key)).transpose()?;
        match (method, key) {
            ("FETCH", Some(key)) => {
                let reading = with_key(&key, |key| self.with_hash(|entries| entries.get(key).map(|it| it.item.read())));
                reading.map_or(Ok(Value::Undef), |reading| to_value(vm, reading))
            }
            ("STORE", Some(key)) => {
                let entry = Entry { item: to_item(vm, arguments.at(1))?, has_utf8_key: key.is_utf8() };
                let store = |key: &[u8]| {
                    self.with_hash(|entries| match entries.get_mut(key) {
                        Some(known) => Some(std::mem::replace(known, entry)),
                        None => entries.insert(key.into(), entry),
                    })
                };
                discard(vm, with_key(&key, store).map(|old| old.item))
            }
            ("EXISTS", Some(key)) => {
                Ok(with_key(&key, |key| self.with_hash(|entries| entries.contains_key(key))).into())
            }
            ("DELETE", Some(key)) => {
                give_up(vm, with_key(&key, |key| self.with_hash(|entries| entries.remove(key))).map(|old| old.item))
            }
            ("FIRSTKEY", _) => {
                self.keys.replace(self.all_keys().into_iter().rev().collect());
                Ok(self.next_key())
            }
            ("NEXTKEY", _) => Ok(self.next_key()),
            _ => Ok(Value::Undef),
        }
    }

    /// Passes over those that have been deleted meanwhile.
    fn next_key(&self) -> Value {
        let exists = |key: &Str| with_key(key, |key| self.with_hash(|entries| entries.contains_key(key)));
        std::iter::from_fn(|| self.keys.borrow_mut().pop()).find(exists).into()
    }
}

impl Tie for Proxy {
    fn call(&self, vm: &mut Vm, method: &str, arguments: &[Value], _: Context) -> Result<Value> {
        if method == "CLEAR" {
            let items = self.variable.state().contents.take_items();
            return discard(vm, items);
        }
        if self.is_array {
            self.call_for_array(vm, method, arguments)
        } else {
            self.call_for_hash(vm, method, arguments)
        }
    }

    fn keys(&self) -> Option<Ptr<Hash>> {
        let keys = Hash::new();
        self.all_keys().into_iter().for_each(|key| _ = keys.add(key, Value::Undef));
        Some(keys)
    }

    fn key_count(&self) -> Option<usize> {
        Some(self.with_hash(|entries| entries.len()))
    }

    fn is_variable(&self) -> bool {
        true
    }
}

/// Whether this is the last proxy of its variable. If it is not, it stops being one at once, so that of several that go at
/// the same moment one is still the last.
pub fn is_last(vm: &Vm, object: &Header) -> bool {
    static DECISIONS: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let is_dying = object.count() == 1;
    let Some(proxy) = Proxy::of(vm, &object.reference()) else { return true };
    let _alone = crate::threads::thread::locked(&DECISIONS);
    let is_last = Arc::strong_count(&proxy.variable) == 1;
    drop(proxy);
    if !is_last && is_dying && !object.has(flag::FOREIGN) {
        object.set_magic(None);
    }
    is_last
}
