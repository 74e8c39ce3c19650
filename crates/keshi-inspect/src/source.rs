//! `Keshi::Source`: the text that code was compiled from.

use crate::op_objects::OpObject;
use keshi_runtime::{Hash, Str, Value};
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::Span;
use keshi_vm::{Body, Excerpt, Result, Vm, native};

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs("Keshi::Source", &[OF_SUB, OF_OP, OF_CALLER, LAST_EVAL, LAST_DIE]);
    Ok(())
}

#[native]
fn of_op(vm: &mut Vm, OpObject(op): OpObject) -> Result<Value> {
    span_object(vm, Some(op.excerpt()))
}

#[native]
fn of_caller(vm: &mut Vm, level: Option<&Value>) -> Result<Value> {
    let Ok(level) = level.map_or(Ok(0), |level| level.plain_str().text().parse()) else {
        return Err(vm.error("Keshi::Source::of_caller needs a level of 0 or more"));
    };
    span_object(vm, vm.caller(level).and_then(|caller| caller.excerpt))
}

#[native]
fn last_eval(vm: &mut Vm) -> Result<Value> {
    span_object(vm, vm.provenance().last_catch.clone().map(|catch| catch.0))
}

#[native]
fn last_die(vm: &mut Vm) -> Result<Value> {
    span_object(vm, vm.provenance().last_catch.clone().and_then(|catch| catch.1))
}

#[native]
fn of_sub(vm: &mut Vm, code: &Value) -> Result<Value> {
    let Value::CodeRef(code) = code else {
        return Err(vm.error("Keshi::Source::of_sub needs a code reference"));
    };
    let body = Body::of(code);
    let Some(Body::Perl(function)) = body.as_deref() else { return Ok(Value::Undef) };
    let sub = &function.sub;
    let mut excerpt =
        Excerpt { source: function.unit.source.clone(), site: sub.site.clone(), span: sub.span, line: sub.line };
    if let Some([_, text, _]) = lines_around(&excerpt)
        && let Some(rest) = ["my", "our", "state"].iter().find_map(|word| text.strip_prefix(word.as_bytes()))
    {
        let skipped = &text[..text.len() - rest.trim_ascii_start().len()];
        (excerpt.span.start, excerpt.line) = (sub.span.start + skipped.len() as u32, sub.line + newlines(skipped));
    }
    span_object(vm, Some(excerpt))
}

fn newlines(text: &[u8]) -> u32 {
    text.iter().filter(|&&byte| byte == b'\n').count() as u32
}

/// The start of the excerpt's first line, the excerpt, and the rest of its last line.
pub fn lines_around(excerpt: &Excerpt) -> Option<[&[u8]; 3]> {
    let (source, Span { start, end }) = (&excerpt.source.get()?.bytes, excerpt.span);
    let (before, rest) = source.split_at_checked(start as usize)?;
    let (text, after) = rest.split_at_checked(end.saturating_sub(start) as usize)?;
    let before = before.strip_prefix("\u{feff}".as_bytes()).unwrap_or(before);
    Some([before.rsplit(|&byte| byte == b'\n').next()?, text, after.split(|&byte| byte == b'\n').next()?])
}

fn span_object(vm: &mut Vm, excerpt: Option<Excerpt>) -> Result<Value> {
    let Some((excerpt, [before, text, _])) = excerpt.as_ref().and_then(|it| Some((it, lines_around(it)?))) else {
        return Ok(Value::Undef);
    };
    let width = |bytes: &[u8]| str::from_utf8(bytes).map_or(bytes.len(), |text| text.chars().count()) as i64;
    let end_column = match text.iter().rposition(|&byte| byte == b'\n') {
        Some(newline) => width(&text[newline + 1..]),
        None => width(before) + width(text),
    };
    let is_characters = excerpt.site.pragmas.has(hint::UTF8) || excerpt.source.get().is_some_and(|source| source.utf8);
    let fields = [
        ("text", Str::new(text, is_characters && !text.is_ascii() && str::from_utf8(text).is_ok()).into()),
        ("file", Str::from_bytes(&excerpt.site.file).into()),
        ("line", excerpt.line.into()),
        ("column", Value::Int(width(before) + 1)),
        ("end_line", excerpt.line.saturating_add(newlines(text)).into()),
        ("end_column", Value::Int(end_column)),
    ];
    let hash = Hash::new();
    fields.into_iter().for_each(|(name, value)| hash.insert(&name.into(), value));
    let (object, class) = (Value::from(hash), vm.package("Keshi::Source::Span"));
    vm.bless(&object, &class).map(|()| object)
}
