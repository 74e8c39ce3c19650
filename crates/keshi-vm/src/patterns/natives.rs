//! The functions of `re` and `Tie::Hash::NamedCapture`, which exist without loading either.

use super::Pattern;
use super::variables::{NamedGroups, Names};
use crate::base::{Context, LIST, Result, Vm};
use crate::magic::Tie;
use keshi_runtime::{Scalar, Value};

pub(super) fn register(vm: &mut Vm) {
    vm.define_natives(
        "re",
        &[
            ("is_regexp $", |vm, arguments, _| Ok(only_pattern(vm, arguments, "is_regexp")?.is_some().into())),
            ("regexp_pattern $", regexp_pattern),
            ("regname ;$$", regname),
            ("regmust $", regmust),
            ("regnames ;$", |vm, arguments, _| {
                let all = arguments.first().map_or(Ok(false), |all| vm.is_true(all))?;
                vm.list(vm.group_names(NamedGroups::all_if(all)))
            }),
            ("regnames_count ", |vm, _, _| {
                Ok(Some(vm.group_names(NamedGroups::All).len()).filter(|count| *count > 0).into())
            }),
        ],
    );
    vm.define_natives(
        "Tie::Hash::NamedCapture",
        &[
            ("TIEHASH", tie_hash),
            ("FETCH", |vm, arguments, _| forward(vm, "FETCH", arguments)),
            ("EXISTS", |vm, arguments, _| forward(vm, "EXISTS", arguments)),
            ("FIRSTKEY", |vm, arguments, _| forward(vm, "FIRSTKEY", arguments)),
            ("NEXTKEY", |vm, arguments, _| forward(vm, "NEXTKEY", arguments)),
            ("SCALAR", |vm, arguments, _| forward(vm, "SCALAR", arguments)),
            ("STORE", |vm, arguments, _| forward(vm, "STORE", arguments)),
            ("DELETE", |vm, arguments, _| forward(vm, "DELETE", arguments)),
            ("CLEAR", |vm, arguments, _| forward(vm, "CLEAR", arguments)),
        ],
    );
}

fn only_pattern(vm: &mut Vm, arguments: &[Value], name: &str) -> Result<Option<std::rc::Rc<Pattern>>> {
    if let [only] = arguments { Ok(Pattern::of(only)) } else { Err(vm.error(format!("Usage: re::{name}(sv)"))) }
}

fn regexp_pattern(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    match (only_pattern(vm, arguments, "regexp_pattern")?, context) {
        (Some(pattern), Context::List) => vm.list([pattern.source.clone(), pattern.letters().into()]),
        (Some(pattern), _) => Ok(pattern.text().clone().into()),
        (None, Context::List) => Ok(LIST),
        (None, _) => Ok(Value::False),
    }
}

fn regmust(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    match only_pattern(vm, arguments, "regmust")?.and_then(|pattern| Some(pattern.regex()?.musts())) {
        Some((texts, utf8)) => vm.list(texts.map(|text| keshi_runtime::Str::new(&text, utf8))),
        None => Ok(Value::Undef),
    }
}
fn regname(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let ([name] | [name, _]) = arguments else { return Err(vm.error("Usage: re::regname(name[, all ])")) };
    let (name, all) = (vm.to_str(name)?, arguments.get(1).map_or(Ok(false), |all| vm.is_true(all))?);
    Ok(vm.named_group(&name, NamedGroups::all_if(all)))
}

fn tie_hash(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let [class, options @ ..] = arguments else {
        return Err(vm.error("Usage: Tie::Hash::NamedCapture::TIEHASH(package, ...)"));
    };
    let all = options.chunks_exact(2).any(|pair| pair[0].plain_str().bytes() == b"all" && pair[1].plain_truth());
    let (object, class) = (Value::ScalarRef(Scalar::new(all.into())), vm.to_text(class)?);
    let class = vm.package(&class);
    vm.bless(&object, &class).map(|()| object)
}

fn forward(vm: &mut Vm, method: &str, arguments: &[Value]) -> Result<Value> {
    let parameters: &[&str] = match method {
        "STORE" => &["$key", "$value"],
        "FETCH" | "EXISTS" | "DELETE" => &["$key"],
        "NEXTKEY" => &["$lastkey"],
        _ => &[],
    };
    if arguments.len() != parameters.len() + 1 {
        return Err(vm.error(format!("Usage: Tie::Hash::NamedCapture::{method}({})", parameters.join(", "))));
    }
    if matches!(method, "STORE" | "DELETE" | "CLEAR") {
        return Err(vm.read_only());
    }
    let [Value::ScalarRef(all), rest @ ..] = arguments else { return Ok(Value::Undef) };
    Names { all: all.get().plain_truth(), object: Value::Undef }.call(vm, method, rest, Context::Scalar)
}
