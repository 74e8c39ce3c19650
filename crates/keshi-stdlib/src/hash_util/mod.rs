//! Hash::Util: the keys of restricted hashes.

mod buckets;

use keshi_runtime::{Array, Hash, Ptr, Str, Value};
use keshi_vm::native::List;
use keshi_vm::{Result, Vm, native};

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs("Hash::Util", &[CLEAR_PLACEHOLDERS, HIDDEN_REF_KEYS, LEGAL_REF_KEYS, ALL_KEYS, HV_STORE]);
    vm.define_subs("Hash::Util", buckets::SUBS);
    Ok(())
}

/// The keys that a locked hash allows but does not have.
pub fn hidden_keys(hash: &Ptr<Hash>) -> Vec<Str> {
    hash.reserved_keys().into_iter().filter(|key| !hash.contains(key)).collect()
}

#[native(name = "_clear_placeholders", proto = r"\%")]
fn clear_placeholders(hash: Ptr<Hash>) {
    hash.forget_reserved_keys();
}

#[native]
fn hidden_ref_keys(hash: Ptr<Hash>) -> List<Vec<Str>> {
    List(hidden_keys(&hash))
}

#[native]
fn legal_ref_keys(hash: Ptr<Hash>) -> List<Vec<Str>> {
    List(hash.iter().map(|entry| entry.0).chain(hidden_keys(&hash)).collect())
}

#[native(proto = r"\%\@\@")]
fn all_keys(vm: &mut Vm, hash: Ptr<Hash>, keys: Ptr<Array>, hidden: Ptr<Array>) -> Result<Ptr<Hash>> {
    for (array, names) in [(keys, hash.iter().map(|entry| entry.0).collect()), (hidden, hidden_keys(&hash))] {
        vm.array_assign(&array, &mut names.into_iter().map(Value::from).collect::<Vec<_>>())?;
    }
    Ok(hash)
}

#[native(proto = r"\%$$", aliases)]
fn hv_store(hash: Ptr<Hash>, key: Str, variable: &Value) -> bool {
    hash.insert(&key, variable.clone());
    true
}
