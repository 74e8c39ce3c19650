//! Hash::Util.
//!
//! Keshi's hashes have no chains of buckets. The functions that describe those report how the keys' hash values spread
//! over as many buckets as perl would have.

use keshi_runtime::{Array, Hash, Ptr, Str, Value};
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
            ("hash_seed ", |_, _, _| Ok(seed()[..].into())),
            ("hash_value $;$", hash_value),
            ("hash_traversal_mask", |vm, arguments, _| match arguments.len() {
                ..=1 => Ok(0.into()),
                _ => Err(vm.not_implemented("Changing the order of a hash")),
            }),
            ("num_buckets \\%", |vm, arguments, _| Ok(buckets(vm, arguments)?.len().into())),
            ("used_buckets \\%", |vm, arguments, _| Ok(used(&buckets(vm, arguments)?).into())),
            ("bucket_ratio \\%", |vm, arguments, _| {
                let buckets = buckets(vm, arguments)?;
                Ok(if used(&buckets) == 0 { 0.into() } else { format!("{}/{}", used(&buckets), buckets.len()).into() })
            }),
            ("bucket_info", bucket_info),
            ("bucket_array", bucket_array),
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

/// Stands for the process's key, which stays secret.
fn seed() -> Vec<u8> {
    [b"0", b"1"].into_iter().flat_map(|text| Str::from_bytes(text).hash_code().to_le_bytes()).collect()
}

fn hash_value(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let salt = Some(arguments.at(1).plain_str()).filter(|salt| salt.bytes() != seed()).unwrap_or_default();
    Ok(Str::from_bytes(&[salt.bytes(), vm.to_str(arguments.at(0))?.bytes()].concat()).hash_code().into())
}

fn buckets(vm: &mut Vm, arguments: &[Value]) -> Result<Vec<Vec<Str>>> {
    let hash = vm.to_hash(arguments.at(0))?;
    let count = hash.claim_buckets(0);
    let mut buckets = vec![Vec::new(); count];
    hash.iter().for_each(|(key, _)| buckets[key.hash_code() as usize % count].push(key));
    Ok(buckets)
}

fn used(buckets: &[Vec<Str>]) -> usize {
    buckets.iter().filter(|bucket| !bucket.is_empty()).count()
}

/// Keys, buckets, used buckets, and then how many buckets have each length.
fn bucket_info(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let buckets = buckets(vm, arguments)?;
    let lengths = || buckets.iter().map(Vec::len);
    vm.list([lengths().sum(), buckets.len(), used(&buckets)])?;
    vm.list(
        (0..lengths().max().filter(|&longest| longest > 0).map_or(0, |longest| longest + 1))
            .map(|length| lengths().filter(|&it| it == length).count()),
    )
}

/// The keys of each bucket, with a count in place of each run of empty ones.
fn bucket_array(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let describe = |run: &[Vec<Str>]| match run {
        [keys] if !keys.is_empty() => Value::from(Array::from_values(keys.iter().cloned().map(Value::from))),
        _ => run.len().into(),
    };
    Ok(Array::from_values(
        buckets(vm, arguments)?.chunk_by(|left, right| left.is_empty() && right.is_empty()).map(describe),
    )
    .into())
}
