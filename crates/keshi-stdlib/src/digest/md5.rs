//! Digest::MD5.

use super::state::{MD5, State};
use super::{Digester, METHODS, Newlines, Spelling, add, add_file, digest_of, new_object};
use keshi_runtime::{Str, Value};
use keshi_vm::native::{FromValue, Given, Rest};
use keshi_vm::{Category, LIST, Result, Vm, native};

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs("Digest::MD5", METHODS);
    vm.define_subs("Digest::MD5", &[NEW, ADDFILE, CONTEXT]);
    vm.define_family("Digest::MD5", &FUNCTION, Spelling::ALL.map(|it| (format!("md5{}", it.suffix()), it)));
    Ok(())
}

#[native]
fn function(vm: &mut Vm, #[shared] spelling: &Spelling, data: Rest<'_>) -> Result<Str> {
    warn_of_method_call(vm, data, spelling.suffix())?;
    Ok(spelling.of(&digest_of(vm, State::new(MD5), data)?))
}

fn warn_of_method_call(vm: &mut Vm, data: &[Value], suffix: &str) -> Result<()> {
    let is_ours = |name: &Str| name.bytes() == b"Digest::MD5";
    let is_object =
        |value: &Value| value.referent().and_then(|it| it.class()).is_some_and(|class| is_ours(&class.name));
    let problem = match data {
        [only] if is_object(only) => "called as method",
        [only] if only.is_reference() => "called with reference argument",
        [first, _, ..] if is_object(first) => "probably called as method",
        [Value::Str(class), _, ..] if is_ours(class) => "probably called as class method",
        _ => return Ok(()),
    };
    vm.warn(Category::Syntax, format!("&Digest::MD5::md5{suffix} function {problem}"))
}

/// Called on an object, it starts that afresh.
#[native]
fn new(vm: &mut Vm, invocant: &Value) -> Result<Value> {
    let state = State::new(MD5);
    if invocant.is_reference() {
        Ok(Digester { state, ..Digester::from_value(vm, invocant)? }.save())
    } else {
        new_object(vm, invocant, state)
    }
}

#[native]
fn addfile(vm: &mut Vm, digester: Digester, handle: &Value) -> Result<Value> {
    add_file(vm, digester, handle, Newlines::AsTheyAre)
}

/// Gives or takes the count of blocks, the state after them, and the bytes since.
#[native]
fn context(
    vm: &mut Vm,
    digester: Digester,
    blocks: &Value,
    Given(words): Given<&Value>,
    unprocessed: Rest<'_>,
) -> Result<Value> {
    let state = &digester.state;
    let Some(words) = words else {
        vm.list([Value::from((state.bit_count / 512) as u64), state.word_bytes()[..16].into()])?;
        return vm.list(Some(&state.block[..state.pending_bits() / 8]).filter(|rest| !rest.is_empty()));
    };
    let mut packed = vm.to_bytes(words)?.bytes().to_vec();
    packed.resize(100, 0);
    packed.extend((vm.to_int(blocks)? as u128).wrapping_mul(512).to_be_bytes());
    State::unpack(MD5, &packed).map_or(Ok(LIST), |state| add(vm, Digester { state, ..digester }, unprocessed))
}
