//! The functions that describe hashing.
//!
//! Keshi's hashes have no chains of buckets. The functions that describe those report how the keys' hash values spread
//! over as many buckets as perl would have.

use keshi_runtime::{Array, Hash, Ptr, Str, Value};
use keshi_vm::native::{Given, List, Native};
use keshi_vm::{Result, Vm, native};

pub const SUBS: &[Native] =
    &[HASH_SEED, HASH_VALUE, HASH_TRAVERSAL_MASK, NUM_BUCKETS, USED_BUCKETS, BUCKET_RATIO, BUCKET_INFO, BUCKET_ARRAY];

/// Stands for the process's key, which stays secret.
#[native(proto = "")]
fn hash_seed() -> Str {
    Str::from_bytes([b"0", b"1"].map(|text| Str::from_bytes(text).hash_code().to_le_bytes()).as_flattened())
}

#[native(proto = "$;$")]
fn hash_value(string: Str, seed: &Value) -> Value {
    if !seed.is_defined() && !string.is_utf8() {
        return string.hash_code().into();
    }
    let salt = Some(seed.plain_str()).filter(|salt| salt.bytes() != hash_seed().bytes()).unwrap_or_default();
    Str::from_bytes(&[salt.bytes(), string.bytes()].concat()).hash_code().into()
}

#[native]
fn hash_traversal_mask(vm: &mut Vm, _hash: &Value, Given(mask): Given<&Value>) -> Result<i64> {
    if mask.is_none() { Ok(0) } else { Err(vm.not_implemented("Changing the order of a hash")) }
}

fn buckets(hash: &Ptr<Hash>) -> Vec<Vec<Str>> {
    let count = hash.claim_buckets(0);
    let mut buckets = vec![Vec::new(); count];
    hash.iter().for_each(|(key, _)| buckets[key.hash_code() as usize % count].push(key));
    buckets
}

/// How many keys each bucket has.
fn lengths(hash: &Ptr<Hash>) -> Vec<u32> {
    let mut lengths = vec![0; hash.claim_buckets(0)];
    let mask = lengths.len() - 1;
    hash.iter().for_each(|(key, _)| lengths[key.hash_code() as usize & mask] += 1);
    lengths
}

fn used(lengths: &[u32]) -> usize {
    lengths.iter().filter(|&&length| length != 0).count()
}

#[native(proto = r"\%")]
fn num_buckets(hash: Ptr<Hash>) -> usize {
    hash.claim_buckets(0)
}

#[native(proto = r"\%")]
fn used_buckets(hash: Ptr<Hash>) -> usize {
    used(&lengths(&hash))
}

#[native(proto = r"\%")]
fn bucket_ratio(hash: Ptr<Hash>) -> Value {
    let lengths = lengths(&hash);
    if hash.is_empty() { 0.into() } else { format!("{}/{}", used(&lengths), lengths.len()).into() }
}

/// Keys, buckets, used buckets, and then how many buckets have each length.
#[native]
fn bucket_info(hash: Ptr<Hash>) -> List<Vec<usize>> {
    let lengths = lengths(&hash);
    let mut counts = vec![hash.len(), lengths.len(), used(&lengths)];
    if let Some(longest @ 1..) = lengths.iter().copied().max() {
        counts.resize(4 + longest as usize, 0);
        lengths.iter().for_each(|&length| counts[3 + length as usize] += 1);
    }
    List(counts)
}

/// The keys of each bucket, with a count in place of each run of empty ones.
#[native]
fn bucket_array(hash: Ptr<Hash>) -> Ptr<Array> {
    let describe = |run: &[Vec<Str>]| match run {
        [keys] if !keys.is_empty() => Value::from(Array::from_values(keys.iter().cloned().map(Value::from))),
        _ => run.len().into(),
    };
    Array::from_values(buckets(&hash).chunk_by(|left, right| left.is_empty() && right.is_empty()).map(describe))
}
