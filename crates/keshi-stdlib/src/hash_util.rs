//! Hash::Util. Keshi's hashes have no buckets, so the functions that describe them are absent.

use keshi_runtime::{Hash, Ptr, Str, Value, string};
use keshi_vm::{Arguments, Context, LIST, Result, Vm};

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_natives(
        "Hash::Util",
        &[
            ("_clear_placeholders \\%", |vm, arguments, _| {
                vm.to_hash(arguments.at(0)).map(|hash| (hash.take_reserved_keys(), LIST).1)
            }),
            ("hidden_ref_keys", |vm, arguments, _| {
                vm.to_hash(arguments.at(0)).and_then(|hash| vm.list(hidden_keys(&hash)))
            }),
            ("legal_ref_keys", |vm, arguments, _| {
                let hash = vm.to_hash(arguments.at(0))?;
                vm.list(hash.iter().map(|entry| entry.0).chain(hidden_keys(&hash)))
            }),
            ("all_keys \\%\\@\\@", all_keys),
            ("hash_value $;$", |vm, arguments, _| Ok(string::hash_bytes(vm.to_str(arguments.at(0))?.bytes()).into())),
        ],
    );
    vm.define_aliasing_natives(
        "Hash::Util",
        &[("hv_store \\%$$", |vm, arguments, _| {
            vm.to_hash(arguments.at(0))?.insert(&vm.to_str(arguments.at(1))?, arguments.at(2).clone());
            Ok(Value::True)
        })],
    );
    Ok(())
}

/// The keys that a locked hash allows but does not have.
pub fn hidden_keys(hash: &Ptr<Hash>) -> Vec<Str> {
    let reserved = hash.take_reserved_keys();
    reserved.iter().for_each(|key| hash.reserve_key(key));
    reserved.into_iter().filter(|key| !hash.contains(key)).collect()
}

fn all_keys(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let hash = vm.to_hash(arguments.at(0))?;
    for (index, keys) in [(1, hash.iter().map(|entry| entry.0).collect()), (2, hidden_keys(&hash))] {
        let array = vm.to_array(arguments.at(index))?;
        vm.array_assign(&array, &mut keys.into_iter().map(Value::from).collect::<Vec<_>>())?;
    }
    Ok(hash.into())
}
