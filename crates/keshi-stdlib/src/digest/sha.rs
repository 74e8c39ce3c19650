//! Digest::SHA.

use super::state::{ALGORITHMS, State};
use super::{Digester, METHODS, Newlines, Spelling, add_file, digest_of, new_object};
use keshi_runtime::{Str, Value};
use keshi_vm::native::{Bytes, Rest};
use keshi_vm::{Result, Vm, native};

const PACKAGE: &str = "Digest::SHA";

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs(PACKAGE, METHODS);
    vm.define_subs(PACKAGE, &[NEW, SHAINIT, SHAREWIND, ALGORITHM, HASHSIZE, SHAWRITE]);
    vm.define_subs(PACKAGE, &[GET_STATE, PUT_STATE, ADD_BINARY_FILE, ADD_TEXT_FILE]);
    for (prefix, native) in [("sha", SHA), ("hmac_sha", HMAC)] {
        let variants = ALGORITHMS.map(|algorithm| Spelling::ALL.map(|spelling| Variant { algorithm, spelling }));
        let name = |variant: Variant| format!("{prefix}{}{}", variant.algorithm, variant.spelling.suffix());
        vm.define_family(PACKAGE, &native, variants.as_flattened().iter().map(|&variant| (name(variant), variant)));
    }
    Ok(())
}

/// What the name of a function such as `sha256_hex` says.
#[derive(Clone, Copy)]
struct Variant {
    algorithm: u32,
    spelling: Spelling,
}

keshi_runtime::plain_data!(Variant);

#[native(proto = ";@")]
fn sha(vm: &mut Vm, #[shared] variant: &Variant, data: Rest<'_>) -> Result<Str> {
    Ok(variant.spelling.of(&digest_of(vm, State::new(variant.algorithm), data)?))
}

#[native(proto = ";@")]
fn hmac(vm: &mut Vm, #[shared] variant: &Variant, data_and_key: Rest<'_>) -> Result<Str> {
    let (key, data) = data_and_key.split_last().unwrap_or((&Value::False, &[]));
    let (fresh, key) = (State::new(variant.algorithm), vm.to_bytes(key)?);
    let mut padded = [0; 128];
    if key.len() > fresh.block_size() {
        let mut shortened = fresh.clone();
        shortened.add(key.bytes());
        padded[..fresh.digest_size()].copy_from_slice(&shortened.finish());
    } else {
        padded[..key.len()].copy_from_slice(key.bytes());
    }
    let [inner, mut outer] = [0x36, 0x5c].map(|pad| {
        let mut state = fresh.clone();
        state.add(&padded.map(|byte| byte ^ pad)[..fresh.block_size()]);
        state
    });
    outer.add(&digest_of(vm, inner, data)?);
    Ok(variant.spelling.of(&outer.finish()))
}

fn fresh_state(algorithm: i64) -> Option<State> {
    ALGORITHMS.into_iter().find(|&known| i64::from(known) == algorithm).map(State::new)
}

#[native(name = "newSHA", proto = "$$")]
fn new(vm: &mut Vm, class: &Value, algorithm: i64) -> Result<Option<Value>> {
    fresh_state(algorithm).map(|state| new_object(vm, class, state)).transpose()
}

#[native(proto = "$$")]
fn shainit(digester: Digester, algorithm: i64) -> i64 {
    let Some(state) = fresh_state(algorithm) else { return 0 };
    Digester { state, ..digester }.save();
    1
}

#[native(proto = "$")]
fn sharewind(digester: Digester) -> Value {
    Digester { state: State::new(digester.state.algorithm), ..digester }.save()
}

#[native(proto = "$")]
fn algorithm(digester: Digester) -> u32 {
    digester.state.algorithm
}

#[native(proto = "$")]
fn hashsize(digester: Digester) -> usize {
    8 * digester.state.digest_size()
}

#[native(proto = "$$$")]
fn shawrite(data: Bytes, bit_count: u64, mut digester: Digester) -> u64 {
    let (whole, rest) = data.split_at(data.len().min(bit_count as usize / 8));
    digester.state.add(whole);
    digester.state.add_bits(rest, bit_count as usize % 8);
    digester.save();
    bit_count
}

#[native(name = "_getstate", proto = "$")]
fn get_state(digester: Digester) -> Str {
    Str::from_bytes(&digester.state.pack())
}

#[native(name = "_putstate", proto = "$$")]
fn put_state(digester: Digester, packed: Bytes) -> Option<Value> {
    State::unpack(digester.state.algorithm, &packed).map(|state| Digester { state, ..digester }.save())
}

#[native(name = "_addfilebin", proto = "$$")]
fn add_binary_file(vm: &mut Vm, digester: Digester, handle: &Value) -> Result<Value> {
    add_file(vm, digester, handle, Newlines::AsTheyAre)
}

#[native(name = "_addfileuniv", proto = "$$")]
fn add_text_file(vm: &mut Vm, digester: Digester, handle: &Value) -> Result<Value> {
    add_file(vm, digester, handle, Newlines::Universal)
}
