//! `%ENV`.

use crate::base::{Arguments, Category, Context, Result, Vm};
use crate::magic::Tie;
use keshi_os::environment;
use keshi_runtime::{Glob, Hash, Ptr, Str, Value};
use keshi_runtime::{Packer, Unpacker, Walk};
use std::os::unix::ffi::OsStrExt;

/// A special hash that tells the system about each change.
pub(crate) struct Mirror {
    pub contents: Ptr<Hash>,
    /// Runs before anything reads a key, or without one the whole hash.
    pub prepare: fn(&Hash, Option<&Str>),
    /// Applies a store or, without a value, a deletion, and returns what to keep.
    pub apply: fn(&mut Vm, &Str, Option<Value>) -> Result<Value>,
}

impl keshi_runtime::Holder for Mirror {
    fn visit(&self, walk: &mut Walk) {
        self.contents.visit(walk);
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.put(&self.contents);
        packer.plain((self.prepare, self.apply));
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        let (contents, (prepare, apply)) = (unpacker.take()?, unpacker.plain()?);
        Some(Mirror { contents, prepare, apply })
    }
}

impl Tie for Mirror {
    fn fetch(&self, vm: &mut Vm, key: &Value) -> Result<Value> {
        let key = vm.to_str(key)?;
        (self.prepare)(&self.contents, Some(&key));
        Ok(self.contents.get(&key).into())
    }

    fn keys(&self) -> Option<Ptr<Hash>> {
        (self.prepare)(&self.contents, None);
        Some(self.contents.clone())
    }

    fn call(&self, vm: &mut Vm, method: &str, arguments: &[Value], _: Context) -> Result<Value> {
        let (contents, key) = (&self.contents, arguments.first().map(|key| vm.to_str(key)).transpose()?);
        (self.prepare)(contents, key.as_ref());
        Ok(match (method, key) {
            ("FETCH", Some(key)) => contents.get(&key).into(),
            ("EXISTS", Some(key)) => contents.contains(&key).into(),
            ("STORE", Some(key)) => {
                contents.insert(&key, (self.apply)(vm, &key, Some(arguments.at(1).clone()))?);
                Value::Undef
            }
            ("DELETE", Some(key)) => (self.apply)(vm, &key, None).map(|_| contents.remove(&key).into())?,
            ("CLEAR", _) => {
                contents.iter().try_for_each(|(key, _)| (self.apply)(vm, &key, None).map(drop))?;
                contents.clear();
                Value::Undef
            }
            ("FIRSTKEY", _) => {
                contents.cursor.set(0);
                vm.hash_next_key(contents)?.into()
            }
            ("NEXTKEY", _) => vm.hash_next_key(contents)?.into(),
            ("SCALAR", _) => contents.len().into(),
            _ => Value::Undef,
        })
    }
}

pub(super) fn install(vm: &mut Vm, glob: &Glob, name: &str) {
    match name {
        "0" => vm.add_scalar_magic(&glob.scalar(), super::title::Title),
        "ENV" if !vm.symbols.is_confined() => {
            let contents = vm.process.environment.insert(Hash::new()).clone();
            vm.load_environment();
            if vm.options.has_own_environment {
                return drop(glob.replace_hash(Some(contents)));
            }
            vm.add_tie(&glob.hash(), Mirror { contents, prepare: |_, _| {}, apply: set_variable });
        }
        _ => super::identity::install(vm, glob, name),
    }
}

impl Vm {
    /// Empties `%ENV`, if it exists yet, without telling the system.
    pub(crate) fn clear_environment(&mut self) {
        self.process.environment.iter().for_each(|contents| contents.clear());
    }

    /// Reads `%ENV` afresh from the system, if it exists yet.
    pub(crate) fn load_environment(&mut self) {
        let Some(contents) = self.process.environment.clone() else { return };
        contents.clear();
        for (key, value) in std::env::vars_os() {
            contents.insert(&Str::from_bytes(key.as_bytes()), self.tainted(value.as_bytes().into()));
        }
    }
}

fn set_variable(vm: &mut Vm, key: &Str, value: Option<Value>) -> Result<Value> {
    let c_string = |text: &Str| {
        let mut text = text.clone();
        text.downgrade();
        keshi_os::c_string(text.bytes())
    };
    // The locale is the one that the process started with.
    if [&b"LC_"[..], b"LANG", b"LOCPATH"].iter().any(|start| key.bytes().starts_with(start)) {
        vm.load_locale();
    }
    let Some(value) = value else {
        if !vm.options.is_thread {
            drop(environment::remove(&c_string(key)));
        }
        return Ok(Value::Undef);
    };
    if !key.clone().downgrade() {
        vm.warn_by_default(Category::Utf8, "Wide character in setenv key (encoding to utf8)")?;
    }
    let mut text = if value.is_defined() { vm.to_str(&value)? } else { Str::default() };
    if !text.downgrade() {
        vm.warn_by_default(Category::Utf8, "Wide character in setenv")?;
        text.set_utf8(false);
    }
    // `%ENV` keeps even a name that the system refuses.
    if !vm.options.is_thread {
        drop(environment::set(c_string(key), &c_string(&text)));
    }
    Ok(if value.is_tainted() { vm.tainted(text.into()) } else { value.is_defined().then_some(text).into() })
}
