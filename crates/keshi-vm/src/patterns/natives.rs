//! The functions of `re` and `Tie::Hash::NamedCapture`, which exist without loading either.

use super::Pattern;
use super::variables::{NamedGroups, Names};
use crate::base::{Context, LIST, Result, Vm};
use crate::magic::Tie;
use crate::native;
use crate::native::{Given, List, Rest};
use keshi_runtime::{Scalar, Str, Value};

pub(super) fn register(vm: &mut Vm) {
    vm.define_subs("re", &[IS_REGEXP, REGEXP_PATTERN, REGNAME, REGMUST, REGNAMES, REGNAMES_COUNT]);
    vm.define_subs(
        "Tie::Hash::NamedCapture",
        &[TIE_HASH, FETCH, EXISTS, FIRST_KEY, NEXT_KEY, SCALAR, STORE, DELETE, CLEAR],
    );
}

#[native(proto = "$", usage = "re::is_regexp(sv)")]
fn is_regexp(reference: &Value) -> bool {
    Pattern::of(reference).is_some()
}

#[native(proto = "$", usage = "re::regexp_pattern(sv)")]
fn regexp_pattern(vm: &mut Vm, context: Context, reference: &Value) -> Result<Value> {
    match (Pattern::of(reference), context) {
        (Some(pattern), Context::List) => vm.list([pattern.source.clone(), pattern.letters().into()]),
        (Some(pattern), _) => Ok(pattern.text().clone().into()),
        (None, Context::List) => Ok(LIST),
        (None, _) => Ok(Value::False),
    }
}

#[native(proto = "$", usage = "re::regmust(sv)")]
fn regmust(vm: &mut Vm, reference: &Value) -> Result<Value> {
    match Pattern::of(reference).and_then(|pattern| Some(pattern.regex()?.musts())) {
        Some((texts, utf8)) => vm.list(texts.map(|text| Str::new(&text, utf8))),
        None => Ok(Value::Undef),
    }
}

#[native(proto = ";$$", usage = "re::regname(name[, all ])")]
fn regname(vm: &mut Vm, name: Str, all: Given<bool>) -> Value {
    vm.named_group(&name, NamedGroups::all_if(all.or(false)))
}

#[native(proto = ";$")]
fn regnames(vm: &mut Vm, all: Given<bool>) -> List<Vec<Str>> {
    List(vm.group_names(NamedGroups::all_if(all.or(false))))
}

#[native(proto = "")]
fn regnames_count(vm: &mut Vm) -> Option<usize> {
    Some(vm.group_names(NamedGroups::All).len()).filter(|count| *count > 0)
}

#[native(name = "TIEHASH", usage = "Tie::Hash::NamedCapture::TIEHASH(package, ...)")]
fn tie_hash(vm: &mut Vm, class: String, options: Rest<'_>) -> Result<Value> {
    let all = options.chunks_exact(2).any(|pair| pair[0].plain_str().bytes() == b"all" && pair[1].plain_truth());
    let (object, class) = (Value::ScalarRef(Scalar::new(all.into())), vm.package(&class));
    vm.bless(&object, &class).map(|()| object)
}

/// Asks the tie that `%+` or `%-` has.
fn forward(vm: &mut Vm, object: &Value, method: &str, key: Option<&Value>) -> Result<Value> {
    let Value::ScalarRef(all) = object else { return Ok(Value::Undef) };
    let names = Names { all: all.get().plain_truth(), object: Value::Undef };
    names.call(vm, method, key.map_or(&[], std::slice::from_ref), Context::Scalar)
}

#[native(name = "FETCH", usage = "Tie::Hash::NamedCapture::FETCH($key)")]
fn fetch(vm: &mut Vm, object: &Value, key: &Value) -> Result<Value> {
    forward(vm, object, "FETCH", Some(key))
}

#[native(name = "EXISTS", usage = "Tie::Hash::NamedCapture::EXISTS($key)")]
fn exists(vm: &mut Vm, object: &Value, key: &Value) -> Result<Value> {
    forward(vm, object, "EXISTS", Some(key))
}

#[native(name = "FIRSTKEY", usage = "Tie::Hash::NamedCapture::FIRSTKEY()")]
fn first_key(vm: &mut Vm, object: &Value) -> Result<Value> {
    forward(vm, object, "FIRSTKEY", None)
}

#[native(name = "NEXTKEY", usage = "Tie::Hash::NamedCapture::NEXTKEY($lastkey)")]
fn next_key(vm: &mut Vm, object: &Value, key: &Value) -> Result<Value> {
    forward(vm, object, "NEXTKEY", Some(key))
}

#[native(name = "SCALAR", usage = "Tie::Hash::NamedCapture::SCALAR()")]
fn scalar(vm: &mut Vm, object: &Value) -> Result<Value> {
    forward(vm, object, "SCALAR", None)
}

#[native(name = "STORE", usage = "Tie::Hash::NamedCapture::STORE($key, $value)")]
fn store(vm: &mut Vm, _object: &Value, _key: &Value, _value: &Value) -> Result<()> {
    Err(vm.read_only())
}

#[native(name = "DELETE", usage = "Tie::Hash::NamedCapture::DELETE($key)")]
fn delete(vm: &mut Vm, _object: &Value, _key: &Value) -> Result<()> {
    Err(vm.read_only())
}

#[native(name = "CLEAR", usage = "Tie::Hash::NamedCapture::CLEAR()")]
fn clear(vm: &mut Vm, _object: &Value) -> Result<()> {
    Err(vm.read_only())
}
