//! `$1`, `$&`, `@-`, `%+` and the other variables that describe the last match.

use super::{Pattern, Program, Record};
use crate::base::{Context, LIST, Result, Vm};
use crate::magic::{ScalarMagic, Tie};
use keshi_regex::UNSET;
use keshi_runtime::{Array, Glob, Scalar, Str, Value};
use std::rc::Rc;

/// Which of the named groups are meant.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NamedGroups {
    /// Those of `%+`.
    Captured,
    /// Those of `%-`.
    All,
}

impl NamedGroups {
    pub(super) fn all_if(all: bool) -> NamedGroups {
        if all { NamedGroups::All } else { NamedGroups::Captured }
    }
}

pub(super) fn install(vm: &mut Vm, glob: &Glob, name: &str) {
    let scalar = match name {
        "&" | "\rATCH" => Some(Part::Group(0)),
        "`" | "\x10REMATCH" => Some(Part::Before),
        "'" | "\x10OSTMATCH" => Some(Part::After),
        "+" => Some(Part::HighestGroup),
        "\x0e" | "\x0cAST_SUBMATCH_RESULT" => Some(Part::LastClosed),
        "\x0cAST_SUCCESSFUL_PATTERN" => Some(Part::Pattern),
        _ if name.starts_with(['0', '+']) => None,
        _ => name.parse().ok().map(Part::Group),
    };
    vm.patterns.needs_postmatch |= matches!(scalar, Some(Part::After));
    if let Some(part) = scalar {
        match name {
            "\rATCH" | "\x10REMATCH" | "\x10OSTMATCH" => vm.add_scalar_magic(&glob.scalar(), Preserved(part)),
            _ => vm.add_scalar_magic(&glob.scalar(), part),
        }
    }
    let (array, all) = match name {
        "+" => (Some(Groups::Ends), false),
        "-" => (Some(Groups::Starts), true),
        "\x03APTURE" => (Some(Groups::Texts), false),
        "\x03APTURE_ALL" => (None, true),
        _ => return,
    };
    if let Some(array) = array {
        vm.add_tie(&glob.array(), array);
    }
    let (object, class) = (Value::ScalarRef(Scalar::new(all.into())), vm.package("Tie::Hash::NamedCapture"));
    let object = vm.bless(&object, &class).map_or(Value::Undef, |()| object);
    vm.add_tie(&glob.hash(), Names { all, object });
}

impl Vm {
    fn last_record(&self) -> Option<(&Record, &Rc<Pattern>, &Str)> {
        let record = self.patterns.records.get(self.last_match as usize)?;
        if record.is_marked {
            record.stand_in(None);
        }
        record.source.as_ref().map(|(pattern, subject)| (record, pattern, subject))
    }

    #[inline]
    pub(super) fn group_value(&mut self, record: u32, group: usize) -> Value {
        let Some(record @ Record { source: Some((_, subject)), .. }) = self.patterns.records.get(record as usize)
        else {
            return Value::Undef;
        };
        let Some(range) = record.captures().get(group) else { return Value::Undef };
        match subject.bytes().get(range.clone()) {
            None => Value::Undef,
            Some(_) if record.is_marked => {
                record.stand_in(Some(group)).unwrap_or_else(|| self.tainted(subject.part(range).into()))
            }
            Some(&[byte]) if !subject.is_utf8() => self.character(byte).into(),
            Some([]) if !subject.is_utf8() => self.empty_string().into(),
            Some(bytes) if bytes.len() == subject.len() => subject.clone().into(),
            Some(_) => subject.part(range).into(),
        }
    }

    /// `$1` and its kin; group 0 is `$&`.
    #[inline]
    pub fn capture(&mut self, group: usize) -> Result<Value> {
        if !self.patterns.engines.is_empty()
            && let Some(custom) = self.last_custom_pattern()
            && let Some(value) = custom.capture(self, group)?
        {
            return Ok(value);
        }
        let is_numbered =
            self.patterns.records.get(self.last_match as usize).is_some_and(|record| group < record.numbered);
        Ok(if is_numbered { self.group_value(self.last_match, group) } else { Value::Undef })
    }

    /// The same, unless an engine or taint has a say.
    #[inline]
    pub(crate) fn plain_capture(&mut self, group: usize) -> Option<Value> {
        let record = self.patterns.records.get(self.last_match as usize).filter(|record| !record.is_marked)?;
        let is_numbered = self.patterns.engines.is_empty().then_some(group < record.numbered)?;
        Some(if is_numbered { self.group_value(self.last_match, group) } else { Value::Undef })
    }

    fn last_custom_pattern(&self) -> Option<Rc<dyn super::CustomPattern>> {
        if let Program::Custom(custom) = &self.last_record()?.1.program { Some(custom.clone()) } else { None }
    }

    /// The number of the last group that captured, or 0.
    fn highest_group(&self) -> Option<usize> {
        let record = self.last_record()?.0;
        record.offsets.chunks(2).take(record.numbered).rposition(|pair| pair[1] != UNSET)
    }

    /// The group names of the last match: all of them, or those that captured.
    pub(super) fn group_names(&self, which: NamedGroups) -> Vec<Str> {
        let Some((record, ..)) = self.last_record() else { return Vec::new() };
        let names = record.names().iter();
        let has_captured = |groups: &[u32]| groups.iter().any(|group| record.captures().get(*group as usize).is_some());
        names
            .filter(|name| which == NamedGroups::All || has_captured(&name.groups))
            .map(|name| Str::new(&name.name, !name.name.is_ascii()))
            .collect()
    }

    /// `$+{name}` or `$-{name}`.
    pub(super) fn named_group(&mut self, name: &Str, which: NamedGroups) -> Value {
        let mut name = name.clone();
        if !name.is_utf8() && !name.bytes().is_ascii() {
            name.upgrade();
        }
        let Some((record, pattern, _)) = self.last_record() else { return Value::Undef };
        let known = match pattern.regex() {
            Some(regex) => regex.groups_named(name.bytes()),
            None => record.names.iter().find(|known| *known.name == *name.bytes()).map(|known| &known.groups[..]),
        };
        let Some(groups) = known else { return Value::Undef };
        if which == NamedGroups::All {
            let groups = groups.to_vec();
            return Array::from_values(groups.iter().map(|group| self.group_value(self.last_match, *group as usize)))
                .into();
        }
        let group = groups.iter().map(|group| *group as usize).find(|group| record.captures().get(*group).is_some());
        group.map_or(Value::Undef, |group| self.group_value(self.last_match, group))
    }
}

#[derive(Clone, Copy)]
enum Part {
    Group(usize),
    Before,
    After,
    HighestGroup,
    LastClosed,
    Pattern,
}

keshi_runtime::plain_data!(Part);

impl ScalarMagic for Part {
    fn get(&self, vm: &mut Vm, _: &Scalar) -> Result<Value> {
        if let Part::Group(group) = self {
            return vm.capture(*group);
        }
        let Some((record, pattern, subject)) = vm.last_record() else { return Ok(Value::Undef) };
        let part = |bytes: Option<&[u8]>| {
            let value = bytes.map(|bytes| Str::new(bytes, subject.is_utf8())).into();
            Ok(if record.is_marked { vm.tainted(value) } else { value })
        };
        let group = match self {
            Part::Group(group) => *group,
            Part::Before => return part(subject.bytes().get(..record.offsets[0])),
            Part::After => return part(subject.bytes().get(record.offsets[1]..)),
            Part::Pattern => return vm.quote_pattern(pattern.clone()),
            Part::HighestGroup => vm.highest_group().unwrap_or(0),
            Part::LastClosed if record.last_closed >= record.numbered => {
                let group = record.last_closed;
                return Ok(vm.group_value(vm.last_match, group));
            }
            Part::LastClosed => record.last_closed,
        };
        if group == 0 { Ok(Value::Undef) } else { vm.capture(group) }
    }

    fn set(&self, vm: &mut Vm, _: &Scalar, value: Value) -> Result<()> {
        match (self, vm.last_custom_pattern()) {
            (Part::Group(group), Some(custom)) => custom.set_capture(vm, *group, value),
            _ => Err(vm.read_only()),
        }
    }

    fn is_pure(&self) -> bool {
        matches!(self, Part::Group(_))
    }
}

/// A part that is undefined without `/p`.
struct Preserved(Part);

keshi_runtime::travellers! { Preserved { 0 } }

impl ScalarMagic for Preserved {
    fn get(&self, vm: &mut Vm, scalar: &Scalar) -> Result<Value> {
        let is_preserved = vm.last_record().is_some_and(|(record, pattern, _)| {
            record.preserves
                || pattern.modifiers.preserve
                || pattern.regex().is_some_and(|regex| regex.preserves_subject())
        });
        if is_preserved { self.0.get(vm, scalar) } else { Ok(Value::Undef) }
    }

    fn set(&self, vm: &mut Vm, _: &Scalar, _: Value) -> Result<()> {
        Err(vm.read_only())
    }
}

/// `@-`, `@+` and `@{^CAPTURE}`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Groups {
    Starts,
    Ends,
    Texts,
}

keshi_runtime::plain_data!(Groups);

impl Tie for Groups {
    fn call(&self, vm: &mut Vm, method: &str, arguments: &[Value], _: Context) -> Result<Value> {
        let size = match self {
            Groups::Starts => vm.highest_group().map_or(0, |group| group + 1),
            Groups::Ends => vm.last_record().map_or(0, |last| last.0.numbered),
            Groups::Texts => vm.highest_group().unwrap_or(0),
        };
        let index = arguments.first().map_or(0, |index| index.plain_number().to_unsigned() as usize);
        match method {
            "FETCHSIZE" => Ok(size.into()),
            "EXISTS" => Ok((index < size).into()),
            "FETCH" if index >= size => Ok(Value::Undef),
            "FETCH" if *self == Groups::Texts => vm.capture(index + 1),
            "FETCH" => {
                let Some((record, _, subject)) = vm.last_record() else { return Ok(Value::Undef) };
                let offset = record
                    .captures()
                    .get(index)
                    .map(|range| if *self == Groups::Starts { range.start } else { range.end });
                let in_bytes = subject.is_utf8() && vm.has_hint(keshi_syntax::pragmas::hint::BYTES);
                Ok(offset.map(|offset| if in_bytes { offset } else { subject.char_offset(offset) }).into())
            }
            _ => Err(vm.read_only()),
        }
    }
}

/// `%+`, or with `all` `%-`.
pub(super) struct Names {
    pub(super) all: bool,
    pub(super) object: Value,
}

keshi_runtime::travellers! { Names { all, object } }

impl Tie for Names {
    fn object(&self) -> Value {
        self.object.clone()
    }

    fn call(&self, vm: &mut Vm, method: &str, arguments: &[Value], _: Context) -> Result<Value> {
        let key = arguments.first().map(|key| vm.to_str(key)).transpose()?;
        match (method, key) {
            ("FETCH", Some(key)) => Ok(vm.named_group(&key, NamedGroups::all_if(self.all))),
            ("EXISTS", Some(key)) => Ok(vm.named_group(&key, NamedGroups::all_if(self.all)).is_defined().into()),
            ("FIRSTKEY", _) => Ok(vm.group_names(NamedGroups::all_if(self.all)).into_iter().next().into()),
            ("NEXTKEY", Some(key)) => Ok(vm
                .group_names(NamedGroups::all_if(self.all))
                .into_iter()
                .skip_while(|name| *name != key)
                .nth(1)
                .into()),
            ("SCALAR", _) => Ok(vm.group_names(NamedGroups::all_if(self.all)).len().into()),
            ("UNTIE", _) => Ok(LIST),
            _ => Err(vm.read_only()),
        }
    }
}
