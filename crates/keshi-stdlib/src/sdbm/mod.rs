//! SDBM_File: the methods of the tied hash, and its filters.
//!
//! Invariant: the database is never borrowed while a filter runs.

mod database;
mod page;

use database::{Database, LONGEST_PAIR};
use keshi_os::errno::EPERM;
use keshi_os::file::{O_ACCMODE, O_RDONLY, O_RDWR, O_WRONLY};
use keshi_runtime::io::{Access, Descriptor, Stream};
use keshi_runtime::{Io, Ptr, Scalar, Str, Value};
use keshi_vm::native::{Bytes, Given, ObjectState};
use keshi_vm::{Context, Result, Vm, native};
use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;

const PAGES_EXTENSION: &str = ".pag";
const DIRECTORY_EXTENSION: &str = ".dir";

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_constant("SDBM_File::PAGFEXT", PAGES_EXTENSION.into());
    vm.define_constant("SDBM_File::DIRFEXT", DIRECTORY_EXTENSION.into());
    vm.define_constant("SDBM_File::PAIRMAX", LONGEST_PAIR.into());
    vm.define_subs(
        Tied::CLASS,
        &[TIEHASH, FETCH, EXISTS, STORE, DELETE, FIRSTKEY, NEXTKEY, DESTROY, ERROR, CLEAR_ERROR],
    );
    let filters = [Filter::FetchKey, Filter::StoreKey, Filter::FetchValue, Filter::StoreValue];
    vm.define_family(Tied::CLASS, &SET_FILTER, filters.map(|filter| (filter.name(), filter)));
    Ok(())
}

#[derive(Clone, Copy)]
enum Filter {
    FetchKey,
    StoreKey,
    FetchValue,
    StoreValue,
}

impl Filter {
    fn name(self) -> &'static str {
        ["filter_fetch_key", "filter_store_key", "filter_fetch_value", "filter_store_value"][self as usize]
    }
}

struct Tied {
    database: RefCell<Database>,
    /// The two files as handles, so that a program is not frozen with them open.
    handles: [Ptr<Io>; 2],
    is_writable: bool,
    has_failed: Cell<bool>,
    filters: RefCell<[Value; 4]>,
    is_filtering: Cell<bool>,
    /// The page that `each` reads next, and the keys that are left of the one before, last first.
    walk: RefCell<(u64, Vec<Str>)>,
}

keshi_runtime::plain_data!(Filter);
keshi_runtime::holders! { Tied { handles, filters } }

impl ObjectState for Tied {
    const CLASS: &'static str = "SDBM_File";
}

impl Tied {
    /// `None` if there is no such filter.
    fn filter(&self, vm: &mut Vm, filter: Filter, value: &Value) -> Result<Option<Value>> {
        let code = self.filters.borrow()[filter as usize].clone();
        if !code.is_defined() {
            return Ok(None);
        } else if self.is_filtering.get() {
            return Err(vm.error(format!("recursion detected in {}", filter.name())));
        }
        let (code, subject, topic) = (vm.to_code(&code)?, Scalar::new(vm.fetch(value)?), vm.globs.topic.clone());
        self.is_filtering.set(true);
        let outcome = vm.scoped(|vm| {
            vm.local_alias(&topic, subject.clone());
            vm.call(&code, &[], Context::Void)
        });
        self.is_filtering.set(false);
        outcome.and_then(|_| vm.get_scalar(&subject)).map(Some)
    }

    fn to_stored(&self, vm: &mut Vm, filter: Filter, value: &Value) -> Result<Bytes> {
        let filtered = self.filter(vm, filter, value)?;
        let mut text = vm.to_str(filtered.as_ref().unwrap_or(value))?;
        if text.downgrade() { Ok(Bytes(text)) } else { Err(vm.error("Wide character in subroutine entry")) }
    }

    fn to_fetched(&self, vm: &mut Vm, filter: Filter, found: Option<Str>) -> Result<Value> {
        let value = found.into();
        Ok(self.filter(vm, filter, &value)?.unwrap_or(value))
    }

    /// `None`, with `$!` set, if the work fails.
    fn attempt<T>(&self, vm: &mut Vm, work: impl FnOnce(&mut Database) -> io::Result<T>) -> Option<T> {
        let result = vm.outcome(work(&mut self.database.borrow_mut()));
        self.has_failed.set(self.has_failed.get() || result.is_none());
        result
    }

    fn find(&self, vm: &mut Vm, key: &[u8]) -> Option<Str> {
        self.attempt(vm, |database| Ok(database.get(key)?.map(Str::from_bytes)))?
    }

    fn next_key(&self, vm: &mut Vm) -> Option<Str> {
        let (number, keys) = &mut *self.walk.borrow_mut();
        while keys.is_empty() {
            let page = self.attempt(vm, |database| database.read_page(*number))??;
            keys.extend(page.pairs().map(|[key, _]| Str::from_bytes(key)));
            keys.reverse();
            *number += 1;
        }
        keys.pop()
    }
}

fn open(vm: &mut Vm, name: Str, flags: i32, mode: u32) -> Result<Option<(Rc<Descriptor>, Ptr<Io>)>> {
    let Some(file) = vm.open_path(&keshi_os::c_string(name.bytes()), flags, mode)? else { return Ok(None) };
    let (file, handle) = (Rc::new(file), Io::new());
    vm.attach(&handle, Stream::on_descriptor(file.clone(), Access::BOTH));
    vm.note_opening(&handle, &name);
    Ok(Some((file, handle)))
}

#[native(name = "TIEHASH", usage = "SDBM_File::TIEHASH(dbtype, filename, flags, mode, pagname=NULL)")]
fn tiehash(vm: &mut Vm, class: String, name: Str, flags: i32, mode: u32, pages: Option<Str>) -> Result<Value> {
    // A page is read before it is changed.
    let flags = if flags & O_ACCMODE == O_WRONLY { flags & !O_ACCMODE | O_RDWR } else { flags };
    let extended = |extension: &str| Str::from_bytes(&[name.bytes(), extension.as_bytes()].concat());
    let (pages, directory) = match pages {
        Some(pages) => (pages, name),
        None => (extended(PAGES_EXTENSION), extended(DIRECTORY_EXTENSION)),
    };
    let Some(pages) = open(vm, pages, flags, mode)? else { return Ok(Value::Undef) };
    let Some(directory) = open(vm, directory, flags, mode)? else { return Ok(Value::Undef) };
    let tied = Tied {
        database: Database::new(pages.0, directory.0).into(),
        handles: [pages.1, directory.1],
        is_writable: flags & O_ACCMODE != O_RDONLY,
        has_failed: false.into(),
        filters: RefCell::default(),
        is_filtering: false.into(),
        walk: RefCell::default(),
    };
    vm.native_object(tied, &class)
}

#[native(name = "FETCH", usage = "SDBM_File::FETCH(db, key)")]
fn fetch(vm: &mut Vm, tied: Rc<Tied>, key: &Value) -> Result<Value> {
    let key = tied.to_stored(vm, Filter::StoreKey, key)?;
    let found = tied.find(vm, &key);
    tied.to_fetched(vm, Filter::FetchValue, found)
}

#[native(name = "EXISTS", usage = "SDBM_File::EXISTS(db, key)")]
fn exists(vm: &mut Vm, tied: Rc<Tied>, key: &Value) -> Result<i64> {
    let key = tied.to_stored(vm, Filter::StoreKey, key)?;
    Ok(tied.attempt(vm, |database| Ok(database.get(&key)?.is_some())).map_or(-1, i64::from))
}

#[native(name = "STORE", usage = "SDBM_File::STORE(db, key, value, flags = DBM_REPLACE)")]
fn store(vm: &mut Vm, tied: Rc<Tied>, key: &Value, value: &Value, replaces: Given<bool>) -> Result<i64> {
    let key = tied.to_stored(vm, Filter::StoreKey, key)?;
    let value = tied.to_stored(vm, Filter::StoreValue, value)?;
    if !tied.is_writable {
        vm.set_errno(EPERM);
        return Err(vm.error("No write permission to sdbm file"));
    }
    let status = if !replaces.or(true) && tied.find(vm, &key).is_some() {
        1
    } else if vm.outcome(tied.database.borrow_mut().insert(&key, &value)).is_some() {
        return Ok(0);
    } else {
        -1
    };
    Err(vm.error(format!("sdbm store returned {status}, errno {}, key \"{}\"", vm.errno(), key.0)))
}

#[native(name = "DELETE", usage = "SDBM_File::DELETE(db, key)")]
fn delete(vm: &mut Vm, tied: Rc<Tied>, key: &Value) -> Result<i64> {
    let key = tied.to_stored(vm, Filter::StoreKey, key)?;
    if !tied.is_writable {
        vm.set_errno(EPERM);
        return Ok(-1);
    }
    Ok(if tied.attempt(vm, |database| database.remove(&key)) == Some(true) { 0 } else { -1 })
}

#[native(name = "FIRSTKEY", usage = "SDBM_File::FIRSTKEY(db)")]
fn firstkey(vm: &mut Vm, tied: Rc<Tied>) -> Result<Value> {
    tied.walk.take();
    nextkey(vm, tied, &Value::Undef)
}

#[native(name = "NEXTKEY", usage = "SDBM_File::NEXTKEY(db, key)")]
fn nextkey(vm: &mut Vm, tied: Rc<Tied>, _last: &Value) -> Result<Value> {
    let key = tied.next_key(vm);
    tied.to_fetched(vm, Filter::FetchKey, key)
}

/// The files close when the object is freed. This is for the subclasses that call it.
#[native(name = "DESTROY", usage = "SDBM_File::DESTROY(db)")]
fn destroy(_object: &Value) {}

/// Gives sdbm's flag for a failure to read or write.
#[native]
fn error(tied: Rc<Tied>) -> i64 {
    2 * i64::from(tied.has_failed.get())
}

#[native(name = "sdbm_clearerr")]
fn clear_error(tied: Rc<Tied>) -> i64 {
    tied.has_failed.set(false);
    i64::from(!tied.is_writable)
}

/// Gives the filter that there was.
#[native]
fn set_filter(#[shared] &filter: &Filter, tied: Rc<Tied>, code: Value) -> Value {
    std::mem::replace(&mut tied.filters.borrow_mut()[filter as usize], code)
}
