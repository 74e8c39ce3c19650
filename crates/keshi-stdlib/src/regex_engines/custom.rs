//! `re::engine::Custom`: an engine that is a Perl sub, which compiles a pattern into another sub.
//!
//! Nothing that a matcher returns reaches the VM until it has been checked against the subject.

use keshi_regex::{Charset, GroupName, Input, UNSET, text};
use keshi_runtime::{Code, Ptr, Str, Value, number};
use keshi_vm::patterns::{CustomPattern, Found, Modifiers, Program, RegexEngine};
use keshi_vm::{Context, Result, Unwind, Vm, native};
use std::rc::Rc;

pub(crate) fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs("re::engine::Custom", &[REGISTER]);
    Ok(())
}

#[native(name = "_register")]
fn register(vm: &mut Vm, compile: Ptr<Code>) -> Value {
    vm.add_regex_engine(Rc::new(Engine(compile))).into()
}

struct Engine(Ptr<Code>);

keshi_runtime::travellers! { Engine { 0 } }

impl RegexEngine for Engine {
    fn compile(&self, vm: &mut Vm, source: &Str, mut modifiers: Modifiers) -> Result<Program> {
        if !modifiers.has_charset {
            modifiers.flags.charset = Charset::Depends;
        }
        let matcher = vm.call(&self.0, &[source.clone().into(), modifiers.letters().into()], Context::Scalar)?;
        if !matches!(matcher, Value::CodeRef(_)) && vm.overload_method(&matcher, "&{}")?.is_none() {
            return Err(
                vm.error(format!("re::engine::Custom: the compile sub must return a code reference for m/{source}/"))
            );
        }
        Ok(Program::Custom(Rc::new(Matcher { code: vm.to_code(&matcher)?, source: source.clone() })))
    }
}

struct Matcher {
    code: Ptr<Code>,
    source: Str,
}

keshi_runtime::travellers! { Matcher { code, source } }

impl CustomPattern for Matcher {
    fn search(&self, vm: &mut Vm, subject: &Str, input: &Input<'_>) -> Result<Option<Found>> {
        let mut start = input.start;
        // An empty match where the last one ended does not count, and the search goes on a character later.
        while start <= subject.len() {
            let from = subject.char_offset(start);
            let result = vm.call(&self.code, &[subject.clone().into(), from.into()], Context::Scalar)?;
            if !vm.is_true(&result)? {
                break;
            }
            let found = self.read_match(vm, &result, subject, from)?;
            if found.offsets[1] >= input.min_end {
                return Ok(Some(found));
            }
            start = text::next_boundary(subject.bytes(), start, subject.is_utf8());
        }
        Ok(None)
    }

    fn class(&self) -> &str {
        "Regexp"
    }
}

impl Matcher {
    fn fault(&self, vm: &mut Vm, what: &str) -> Box<Unwind> {
        vm.error(format!("re::engine::Custom: the matcher for m/{}/ {what}", self.source))
    }

    fn read_match(&self, vm: &mut Vm, result: &Value, subject: &Str, from: usize) -> Result<Found> {
        let Value::HashRef(result) = result else {
            return Err(self.fault(vm, "must return a hash reference with spans, or nothing"));
        };
        let spans = match vm.hash_fetch(result, &"spans".into())? {
            Value::ArrayRef(spans) => vm.array_values(&spans)?,
            _ => return Err(self.fault(vm, "must return spans as an array reference")),
        };
        if !spans.first().is_some_and(Value::is_defined) {
            return Err(self.fault(vm, "returned spans without that of the whole match"));
        }
        let mut offsets = Vec::with_capacity(2 * spans.len());
        for (group, span) in spans.iter().enumerate() {
            let Some([start, end]) = self.read_span(vm, span, subject.char_count())? else {
                offsets.extend([UNSET; 2]);
                continue;
            };
            if group == 0 && start < from {
                return Err(self.fault(
                    vm,
                    &format!("returned a span that starts at {start}, before offset {from} where the search began"),
                ));
            }
            offsets.extend([subject.byte_offset(start), subject.byte_offset(end)]);
        }
        let names = vm.hash_fetch(result, &"names".into())?;
        Ok(Found { offsets, names: self.read_names(vm, &names, spans.len())? })
    }

    fn read_span(&self, vm: &mut Vm, span: &Value, length: usize) -> Result<Option<[usize; 2]>> {
        let pair = match span {
            Value::ArrayRef(pair) => vm.array_values(pair)?,
            _ if !span.is_defined() => return Ok(None),
            _ => Vec::new(),
        };
        let Some([Some(start), Some(end)]) = pair.as_array().map(|pair| pair.each_ref().map(integer)) else {
            return Err(self.fault(vm, "returned a span that is neither undef nor an array of two integer offsets"));
        };
        let problem = match (usize::try_from(start), usize::try_from(end)) {
            (Ok(start), Ok(end)) if start <= end && end <= length => return Ok(Some([start, end])),
            (Ok(start), Ok(end)) if start.max(end) <= length => "whose end offset is before its start".into(),
            _ => format!("whose offsets are outside the subject (length {length})"),
        };
        Err(self.fault(vm, &format!("returned the span [{start}, {end}], {problem}")))
    }

    fn read_names(&self, vm: &mut Vm, names: &Value, count: usize) -> Result<Vec<GroupName>> {
        let entries = match names {
            Value::HashRef(names) => vm.hash_entries(names)?,
            _ if !names.is_defined() => Vec::new(),
            _ => return Err(self.fault(vm, "must return names as a hash reference")),
        };
        let read =
            |(mut name, group): (Str, Value)| match integer(&group) {
                Some(group @ 0..) if (group as usize) < count => {
                    name.upgrade();
                    Ok(GroupName { name: name.bytes().into(), groups: vec![group as u32] })
                }
                _ => Err(self
                    .fault(vm, &format!("returned names in which \"{name}\" is not the number of a group in spans"))),
            };
        entries.into_iter().map(read).collect()
    }
}

fn integer(value: &Value) -> Option<i64> {
    let is_numeric = value.is_number() || value.as_str().is_some_and(|text| number::parse(text.bytes()).1);
    let number = is_numeric.then(|| value.plain_number())?;
    (number.to_float().fract() == 0.0).then(|| number.clamped())
}
