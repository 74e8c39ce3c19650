//! The native half of HTML::Parser, on which HTML::Entities, LWP, CGI and most web libraries depend.
//!
//! Invariant: no part of a parser is borrowed while a handler runs, since that may call any of its methods.

mod document;
mod entities;
mod events;
mod markup;

use events::Handler;
use keshi_runtime::{Hash, Ptr, Str, Value};
use keshi_vm::native::{FromValue, Given, ObjectState, Rest};
use keshi_vm::{Context, Result, Vm, native};
use markup::{EVENTS, Kind, OPTIONS, option};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

const PACKAGE: &str = "HTML::Parser";
const STATE_KEY: &str = "_hparser_xs_state";

#[derive(Default)]
struct Parser {
    options: Cell<u32>,
    boolean_value: RefCell<Option<Value>>,
    handlers: RefCell<[Handler; EVENTS.len()]>,
    /// The names given to `report_tags`, `ignore_tags` and `ignore_elements`.
    filters: RefCell<[Vec<Str>; 3]>,
    /// The input that has not been reported.
    rest: RefCell<Str>,
    position: Cell<events::Position>,
    pending: RefCell<Option<events::Pending>>,
    /// Kept only once a handler asks for it.
    skipped: RefCell<Option<Str>>,
    /// The open element that holds only text, and whether that is CDATA.
    literal: Cell<Option<(&'static str, bool)>>,
    /// An element that the next tag is taken to close.
    unclosed: RefCell<Option<Str>>,
    /// With how many of that name are open.
    ignored_element: RefCell<Option<(Str, i64)>>,
    sections: RefCell<Vec<document::Section>>,
    has_started: Cell<bool>,
    is_parsing: Cell<bool>,
    /// A handler has called `eof`.
    is_stopped: Cell<bool>,
}

keshi_runtime::holders! { Parser { boolean_value, handlers } }

pub fn install(vm: &mut Vm) -> Result<()> {
    entities::install(vm);
    vm.define_subs(PACKAGE, &[ALLOCATE, PARSE, EOF, HANDLER, BOOLEAN_ATTRIBUTE_VALUE]);
    vm.define_family(PACKAGE, &SET_FILTER, ["report_tags", "ignore_tags", "ignore_elements"].into_iter().zip(0..));
    vm.define_family(PACKAGE, &SWITCH, OPTIONS.iter().enumerate().map(|(index, name)| (name, 1 << index)));
    Ok(())
}

impl ObjectState for Parser {
    const CLASS: &'static str = "HTML::Parser::_State";
}

/// The hash that a program holds, and the parser in it.
struct Invocant {
    object: Value,
    parser: Rc<Parser>,
}

impl FromValue for Invocant {
    fn from_value(vm: &mut Vm, object: &Value) -> Result<Invocant> {
        let Value::HashRef(fields) = object else { return Err(vm.error("Not a reference to a hash")) };
        let parser = match vm.hash_fetch(fields, &STATE_KEY.into())? {
            Value::Undef => Err(vm.error(format!("Can't find '{STATE_KEY}' element in {PACKAGE} hash"))),
            state if state.is_reference() => {
                Rc::from_value(vm, &state).map_err(|_| vm.error("Bad signature in parser state object"))
            }
            _ => Err(vm.error(format!("{STATE_KEY} element is not a reference"))),
        }?;
        Ok(Invocant { object: object.clone(), parser })
    }
}

#[native(name = "_alloc_pstate")]
fn allocate(vm: &mut Vm, fields: Ptr<Hash>) -> Result<()> {
    let state = vm.native_object(Parser::default(), Parser::CLASS)?;
    vm.hash_store(&fields, &STATE_KEY.into(), state)
}

#[native]
fn boolean_attribute_value(Invocant { parser, .. }: Invocant, Given(value): Given<Value>) -> Option<Value> {
    let old = parser.boolean_value.borrow().clone();
    parser.boolean_value.replace(value.or(old.clone()));
    old
}

#[native]
fn switch(#[shared] &bit: &u32, Invocant { parser, .. }: Invocant, Given(setting): Given<bool>) -> bool {
    let was_on = parser.has(bit);
    if let Some(is_on) = setting {
        parser.options.update(|options| if is_on { options | bit } else { options & !bit });
    }
    was_on
}

#[native]
fn set_filter(vm: &mut Vm, #[shared] &which: &usize, Invocant { parser, .. }: Invocant, tags: Rest<'_>) -> Result<()> {
    let mut names = Vec::new();
    for tag in tags {
        match tag {
            Value::ArrayRef(list) => names.extend(vm.array_values(list)?.iter().map(Value::plain_str)),
            other if other.is_reference() => return Err(vm.error("Tag list must be plain scalars and arrays")),
            name => names.push(name.plain_str()),
        }
    }
    parser.filters.borrow_mut()[which] = names;
    Ok(())
}

#[native]
fn handler(
    vm: &mut Vm,
    Invocant { parser, .. }: Invocant,
    name: String,
    Given(callback): Given<&Value>,
    Given(argspec): Given<String>,
) -> Result<Value> {
    let index = EVENTS
        .iter()
        .position(|event| *event == name)
        .ok_or_else(|| vm.error(format!("No handler for {name} events")))?;
    let mut handler = parser.handlers.borrow()[index].clone();
    let old = handler.callback.clone();
    if let Some(fields) = argspec {
        handler.set_fields(&fields).map_err(|problem| vm.error(problem))?;
    }
    match callback {
        Some(other) if other.is_reference() && !matches!(other, Value::CodeRef(_) | Value::ArrayRef(_)) => {
            return Err(vm.error("Only code or array references allowed as handler"));
        }
        Some(callback) => handler.callback = callback.clone(),
        None => {}
    }
    if handler.wants(&["skipped_text"]) {
        parser.skipped.borrow_mut().get_or_insert_default();
    }
    parser.handlers.borrow_mut()[index] = handler;
    Ok(old)
}

impl Parser {
    fn has(&self, options: u32) -> bool {
        self.options.get() & options != 0
    }

    fn start(&self, vm: &mut Vm, object: &Value) -> Result<()> {
        if self.has_started.replace(true) {
            Ok(())
        } else {
            self.report(vm, object, Kind::StartDocument, &Str::default(), &[])
        }
    }

    fn feed(&self, vm: &mut Vm, object: &Value, mut chunk: Str) -> Result<()> {
        if self.has(option::UTF8_MODE) && !chunk.downgrade() {
            return Err(vm.error("Wide character in subroutine entry"));
        }
        if !self.has_started.get() {
            self.warn_of_encoding(vm, &chunk)?;
        }
        self.start(vm, object)?;
        self.rest.borrow_mut().push(&chunk);
        self.consume(vm, object, 0)
    }

    fn warn_of_encoding(&self, vm: &mut Vm, chunk: &Str) -> Result<()> {
        let decodes = !self.has(option::UTF8_MODE)
            && self.handlers.borrow().iter().any(|handler| {
                handler.wants(if self.has(option::ATTR_ENCODED) { &["dtext"] } else { &["attr", "@attr", "dtext"] })
            });
        let problem = match chunk.chars().take(4).collect::<Vec<_>>()[..] {
            _ if !vm.globs.warn_flag.scalar().get().plain_truth() => return Ok(()),
            [0xfffe, ..] => "Parsing string decoded with wrong endianness",
            [0, 0, 0xfe, 0xff] | [0xff, 0xfe, 0, 0] => "Parsing of undecoded UTF-32",
            [0xfe, 0xff, ..] | [0xff, 0xfe, ..] => "Parsing of undecoded UTF-16",
            ref start
                if decodes
                    && (start.starts_with(&[0xef, 0xbb, 0xbf])
                        || !chunk.is_utf8() && entities::looks_like_utf8(chunk.bytes())) =>
            {
                "Parsing of undecoded UTF-8 will give garbage when decoding entities"
            }
            _ => return Ok(()),
        };
        let message = format!("{problem}{}", vm.location());
        vm.emit_warning(message.into())
    }

    fn end(&self, vm: &mut Vm, object: &Value) -> Result<()> {
        let outcome = self.start(vm, object).and_then(|()| self.finish(vm, object));
        self.position.take();
        self.literal.take();
        self.has_started.take();
        outcome
    }

    /// Returns the object, unless a handler stopped the work.
    fn run(&self, vm: &mut Vm, object: &Value, work: impl FnOnce(&mut Vm) -> Result<()>) -> Result<Value> {
        if self.is_parsing.replace(true) {
            return Err(vm.error("Parse loop not allowed"));
        }
        let outcome = work(vm);
        self.is_parsing.set(false);
        let is_stopped = self.is_stopped.take();
        if is_stopped {
            self.rest.take();
        }
        outcome.map(|()| (!is_stopped).then(|| object.clone()).into())
    }
}

#[native(usage = "HTML::Parser::parse(self, chunk)")]
fn parse(vm: &mut Vm, Invocant { ref object, parser }: Invocant, chunk: &Value) -> Result<Value> {
    parser.run(vm, object, |vm| {
        let Value::CodeRef(source) = chunk else {
            return vm.to_str(chunk).and_then(|chunk| parser.feed(vm, object, chunk));
        };
        while !parser.is_stopped.get() {
            match vm.call(source, &[], Context::Scalar)?.plain_str() {
                chunk if chunk.is_empty() => return parser.end(vm, object),
                chunk => parser.feed(vm, object, chunk)?,
            }
        }
        Ok(())
    })
}

#[native]
fn eof(vm: &mut Vm, Invocant { ref object, parser }: Invocant) -> Result<Value> {
    if parser.is_parsing.get() {
        parser.is_stopped.set(true)
    } else {
        drop(parser.run(vm, object, |vm| parser.end(vm, object))?)
    }
    Ok(object.clone())
}
