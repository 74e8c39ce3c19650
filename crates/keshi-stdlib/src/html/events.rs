//! Filtering events, and handing them to their handlers with the arguments that each asks for.

use super::markup::{EVENTS, Kind, option::*};
use super::{Parser, entities};
use keshi_runtime::{Array, Hash, Str, Value};
use keshi_vm::{Context, Result, Vm};
use std::ops::Range;
use std::rc::Rc;

const FIELDS: [&str; 20] = [
    "self",
    "tokens",
    "tokenpos",
    "token0",
    "tagname",
    "tag",
    "attr",
    "@attr",
    "attrseq",
    "text",
    "dtext",
    "skipped_text",
    "is_cdata",
    "offset",
    "offset_end",
    "length",
    "line",
    "column",
    "event",
    "undef",
];

pub enum Field {
    Named(&'static str),
    Literal(Str),
}

#[derive(Clone, Default)]
pub struct Handler {
    pub callback: Value,
    pub fields: Rc<[Field]>,
    /// The fields go straight into the array, without one of their own.
    pub is_flat: bool,
}

keshi_runtime::holders! { Handler { callback } }

impl Handler {
    pub fn set_fields(&mut self, specification: &str) -> std::result::Result<(), String> {
        let flat = specification
            .trim()
            .strip_prefix("@{")
            .map(|rest| rest.strip_suffix('}').ok_or("Missing closing '}' in argspec"))
            .transpose()?;
        let (mut rest, mut fields) = (flat.unwrap_or(specification).trim(), Vec::new());
        while let Some(first) = rest.chars().next() {
            let length = if first == '"' || first == '\'' {
                let end = 1 + rest[1..].find([first, '\\']).ok_or("Unterminated literal string in argspec")?;
                if rest[end..].starts_with('\\') {
                    return Err("Backslash reserved for literal string in argspec".into());
                }
                if end > 256 {
                    return Err("Literal string is longer than 255 chars in argspec".into());
                }
                fields.push(Field::Literal(rest[1..end].into()));
                end + 1
            } else if first.is_ascii_alphabetic() || first == '_' || first == '@' {
                let end = rest[1..]
                    .find(|it: char| !it.is_ascii_alphanumeric() && !"_.-:".contains(it))
                    .map_or(rest.len(), |at| at + 1);
                let name = FIELDS.iter().find(|name| **name == &rest[..end]);
                fields.push(Field::Named(
                    name.ok_or_else(|| format!("Unrecognized identifier {} in argspec", &rest[..end]))?,
                ));
                end
            } else {
                return Err(format!("Bad argspec ({rest})"));
            };
            rest = rest[length..].trim_start();
            if !rest.is_empty() {
                rest = rest.strip_prefix(',').ok_or("Missing comma separator in argspec")?.trim_start();
            }
        }
        (self.fields, self.is_flat) = (fields.into(), flat.is_some());
        Ok(())
    }

    pub fn wants(&self, names: &[&str]) -> bool {
        self.fields.iter().any(|field| matches!(field, Field::Named(name) if names.contains(name)))
    }
}

#[derive(Clone, Copy, Default)]
pub struct Position {
    offset: usize,
    lines: usize,
    column: usize,
}

pub struct Event<'a> {
    pub kind: Kind,
    pub text: Str,
    /// The tokens are parts of this, which is the text unless the parser made the event up.
    pub source: &'a Str,
    pub tokens: &'a [Option<Range<usize>>],
    pub is_cdata: bool,
}

/// Text that waits for more under `unbroken_text`.
pub struct Pending {
    text: Str,
    start: Position,
    is_cdata: bool,
}

impl Parser {
    /// Reports an event whose text is `source`.
    pub fn report(
        &self,
        vm: &mut Vm,
        object: &Value,
        kind: Kind,
        source: &Str,
        tokens: &[Option<Range<usize>>],
    ) -> Result<()> {
        self.deliver(vm, object, Event { kind, text: source.clone(), source, tokens, is_cdata: self.is_cdata() })
    }

    /// Reports an end tag that the document does not have.
    pub fn imply_end(&self, vm: &mut Vm, object: &Value, name: &Str) -> Result<()> {
        let tokens = [Some(0..name.len())];
        self.deliver(
            vm,
            object,
            Event { kind: Kind::End, text: Str::default(), source: name, tokens: &tokens, is_cdata: false },
        )
    }

    fn deliver(&self, vm: &mut Vm, object: &Value, event: Event) -> Result<()> {
        if self.is_stopped.get() {
            return Ok(());
        }
        if !matches!(event.kind, Kind::Text | Kind::Comment)
            && let Some(name) = self.unclosed.take()
        {
            self.imply_end(vm, object, &name)?;
        }
        let start = self.advance(&event.text);
        let Some(handler) = self.handler(event.kind).filter(|_| !self.is_filtered(&event)) else {
            if self.skipped.borrow().is_some() {
                if event.kind != Kind::Text {
                    self.flush_text(vm, object)?;
                }
                self.skipped.borrow_mut().iter_mut().for_each(|skipped| skipped.push(&event.text));
            }
            return Ok(());
        };
        if !handler.callback.is_reference() && !handler.callback.plain_truth() {
            return Ok(());
        }
        let is_held = event.kind == Kind::Text && self.has(UNBROKEN_TEXT);
        if !is_held || self.pending.borrow().as_ref().is_some_and(|pending| pending.is_cdata != event.is_cdata) {
            self.flush_text(vm, object)?;
        }
        if is_held {
            self.pending
                .borrow_mut()
                .get_or_insert_with(|| Pending { text: Str::default(), start, is_cdata: event.is_cdata })
                .text
                .push(&event.text);
            return Ok(());
        }
        self.call(vm, object, &handler, &event, start)
    }

    pub fn flush_text(&self, vm: &mut Vm, object: &Value) -> Result<()> {
        let (Some(Pending { text, start, is_cdata }), Some(handler)) = (self.pending.take(), self.handler(Kind::Text))
        else {
            return Ok(());
        };
        self.call(
            vm,
            object,
            &handler,
            &Event { kind: Kind::Text, text: text.clone(), source: &text, tokens: &[], is_cdata },
            start,
        )
    }

    fn handler(&self, kind: Kind) -> Option<Handler> {
        let handlers = self.handlers.borrow();
        [handlers.get(kind as usize)?, &handlers[Kind::Default as usize]]
            .into_iter()
            .find(|handler| handler.callback.is_defined())
            .cloned()
    }

    /// Moves past `text`, and returns where it starts.
    fn advance(&self, text: &Str) -> Position {
        let (start, length) = (self.position.get(), text.char_count());
        let column =
            memchr::memrchr(b'\n', text.bytes()).map_or(start.column + length, |at| length - text.char_offset(at + 1));
        self.position.replace(Position {
            offset: start.offset + length,
            lines: start.lines + memchr::memchr_iter(b'\n', text.bytes()).count(),
            column,
        })
    }

    fn name(&self, event: &Event, index: usize) -> Option<Str> {
        let range = event.tokens.get(index)?.clone()?;
        let mut name = event.source.slice(range.start, range.end);
        if !self.has(CASE_SENSITIVE | XML_MODE) {
            name.bytes_mut().make_ascii_lowercase();
        }
        Some(name)
    }

    fn is_filtered(&self, event: &Event) -> bool {
        let ([reported, ignored, ignored_elements], mut inside) =
            (&*self.filters.borrow(), self.ignored_element.borrow_mut());
        if self.is_in_ignored_section() {
            return true;
        }
        let Some(name) = self.name(event, 0).filter(|_| matches!(event.kind, Kind::Start | Kind::End)) else {
            return inside.is_some();
        };
        if let Some((element, depth)) = &mut *inside {
            if *element == name {
                *depth += if event.kind == Kind::Start { 1 } else { -1 };
            }
            inside.take_if(|(_, depth)| *depth == 0);
            return true;
        } else if ignored_elements.contains(&name) {
            *inside = (event.kind == Kind::Start).then_some((name, 1));
            return true;
        }
        ignored.contains(&name) || !reported.is_empty() && !reported.contains(&name)
    }

    fn decoded(&self, vm: &mut Vm, text: &Str, expands_prefixes: bool) -> Str {
        if memchr::memchr(b'&', text.bytes()).is_none() {
            return text.clone();
        }
        entities::decode(text, &entities::standard_names(vm), expands_prefixes, self.has(UTF8_MODE))
    }

    fn token(&self, event: &Event, index: usize) -> Value {
        match &event.tokens[index] {
            Some(range) => event.source.slice(range.start, range.end).into(),
            None => self.boolean_value.borrow().clone().unwrap_or_else(|| self.token(event, index - 1)),
        }
    }

    fn attributes(&self, vm: &mut Vm, event: &Event) -> Vec<(Str, Value)> {
        let value = |vm: &mut Vm, index: usize| {
            let Some(range) = &event.tokens[index] else { return self.token(event, index) };
            let quote = usize::from(match event.source.bytes()[range.clone()] {
                [b'"' | b'\'', ..] => true,
                [b'`', ..] => self.has(BACKQUOTE),
                _ => false,
            });
            let text = event.source.slice(range.start + quote, range.end - quote);
            if self.has(ATTR_ENCODED) { text } else { self.decoded(vm, &text, false) }.into()
        };
        (1..event.tokens.len())
            .step_by(2)
            .map(|index| (self.name(event, index).unwrap_or_default(), value(vm, index + 1)))
            .collect()
    }

    fn field(&self, vm: &mut Vm, name: &str, event: &Event, start: Position) -> Value {
        let (is_start, count) = (event.kind == Kind::Start, event.tokens.len());
        match name {
            "tokens" if count > 0 => Array::from_values((0..count).map(|index| self.token(event, index))).into(),
            "tokenpos" if count > 0 && !event.text.is_empty() => {
                let characters = |range: Range<usize>| [range.start, range.end].map(|at| event.text.char_offset(at));
                let spans = event.tokens.iter().map(|range| range.clone().map_or([0, 0], characters));
                Array::from_values(
                    spans.flat_map(|[start, end]| [start.into(), (end - start).into()]).collect::<Vec<Value>>(),
                )
                .into()
            }
            "token0" if count > 0 => self.token(event, 0),
            "tagname" => self.name(event, 0).into(),
            "tag" if let Some(name) = self.name(event, 0) => {
                let mut tag = Str::from(match event.kind {
                    Kind::Declaration => "!",
                    Kind::Comment => "#",
                    Kind::End => "/",
                    Kind::Process => "?",
                    _ => "",
                });
                tag.push(&name);
                tag.into()
            }
            "attr" if is_start => {
                let hash = Hash::new();
                for (name, value) in self.attributes(vm, event) {
                    if !hash.contains(&name) {
                        hash.insert(&name, value);
                    }
                }
                hash.into()
            }
            "attrseq" if is_start => {
                Array::from_values((1..count).step_by(2).map(|index| self.name(event, index).into())).into()
            }
            "text" => event.text.clone().into(),
            "dtext" if event.kind == Kind::Text => {
                if event.is_cdata { event.text.clone() } else { self.decoded(vm, &event.text, true) }.into()
            }
            "skipped_text" => self.skipped.borrow().clone().into(),
            "is_cdata" if event.kind == Kind::Text => event.is_cdata.into(),
            "offset" => start.offset.into(),
            "offset_end" => (start.offset + event.text.char_count()).into(),
            "length" => event.text.char_count().into(),
            "line" => (start.lines + 1).into(),
            "column" => start.column.into(),
            "event" => EVENTS[event.kind as usize].into(),
            _ => Value::Undef,
        }
    }

    fn call(&self, vm: &mut Vm, object: &Value, handler: &Handler, event: &Event, start: Position) -> Result<()> {
        let mut arguments = Vec::with_capacity(handler.fields.len());
        for field in handler.fields.iter() {
            match field {
                Field::Literal(text) => arguments.push(text.clone().into()),
                Field::Named("self") => arguments.push(object.clone()),
                Field::Named("@attr") if event.kind == Kind::Start => arguments
                    .extend(self.attributes(vm, event).into_iter().flat_map(|(name, value)| [name.into(), value])),
                Field::Named("@attr") => {}
                Field::Named(name) => arguments.push(self.field(vm, name, event, start)),
            }
        }
        self.skipped.borrow_mut().iter_mut().for_each(|skipped| *skipped = Str::default());
        match &handler.callback {
            Value::ArrayRef(list) if handler.is_flat => vm.array_push(list, &arguments),
            Value::ArrayRef(list) => vm.array_push(list, &[Array::from_values(arguments).into()]),
            name if !name.is_reference() && matches!(handler.fields.first(), Some(Field::Named("self"))) => {
                vm.call_method(&name.plain_str().text(), &arguments, Context::Void).map(drop)
            }
            code => vm.to_code(code).and_then(|code| vm.call(&code, &arguments, Context::Void)).map(drop),
        }
    }
}
