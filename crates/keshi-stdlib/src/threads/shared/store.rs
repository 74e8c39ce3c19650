//! The variables that threads share. Nothing here belongs to an interpreter.
//!
//! Invariant: a thread holds one variable's mutex at a time, and runs no Perl code meanwhile.

use super::locks::Locks;
use crate::threads::thread::locked;
use keshi_runtime::{Detail, HashMap, Number, Str, Value};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

#[derive(Clone)]
pub struct Text {
    bytes: Box<[u8]>,
    is_utf8: bool,
}

impl Text {
    pub fn new(text: &Str) -> Text {
        Text { bytes: text.bytes().into(), is_utf8: text.is_utf8() }
    }

    pub fn to_str(&self) -> Str {
        Str::new(&self.bytes, self.is_utf8)
    }
}

/// What a shared scalar or element holds.
#[derive(Default)]
pub enum Item {
    #[default]
    Undef,
    Hole,
    Truth(bool),
    Number(Number),
    Text(Text),
    Numified(Text),
    /// A dualvar, or with `true` a tainted value.
    Rich(Box<(Text, Option<Number>, bool)>),
    Reference(Arc<Variable>),
}

impl Item {
    /// Of any value but a reference.
    pub fn new(value: &Value) -> Item {
        match value {
            Value::Undef | Value::Hole => Item::Undef,
            Value::False | Value::True => Item::Truth(value.plain_truth()),
            Value::Numified(text) => Item::Numified(Text::new(text)),
            Value::Rich(rich) => match rich.detail {
                Detail::Number(number) => Item::Rich(Box::new((Text::new(&rich.text()), Some(number), false))),
                Detail::Tainted(number) => Item::Rich(Box::new((Text::new(&rich.text()), number, true))),
                Detail::Input(_) => Item::new(&value.untainted()),
                _ => Item::Text(Text::new(&rich.text())),
            },
            _ if value.is_number() => Item::Number(value.plain_number()),
            _ => Item::Text(Text::new(&value.plain_str())),
        }
    }

    pub fn read(&self) -> Reading {
        Reading::Plain(match self {
            Item::Undef | Item::Hole => Value::Undef,
            Item::Truth(truth) => (*truth).into(),
            Item::Number(number) => (*number).into(),
            Item::Text(text) => text.to_str().into(),
            Item::Numified(text) => Value::Numified(text.to_str()),
            Item::Rich(rich) => match **rich {
                (ref text, Some(number), false) => Value::rich(text.to_str(), Detail::Number(number)),
                (ref text, number, _) => Value::rich(text.to_str(), Detail::Tainted(number)),
            },
            Item::Reference(variable) => return Reading::Reference(variable.clone()),
        })
    }
}

/// An item, taken from under its variable's mutex.
pub enum Reading {
    Plain(Value),
    Reference(Arc<Variable>),
}

pub struct Entry {
    pub item: Item,
    /// Its key is in UTF-8 whatever this says.
    pub has_utf8_key: bool,
}

pub enum Contents {
    Scalar(Item),
    Array(VecDeque<Item>),
    Hash(HashMap<Box<[u8]>, Entry>),
}

impl Contents {
    /// Leaves it empty.
    pub fn take_items(&mut self) -> Vec<Item> {
        match self {
            Contents::Scalar(item) => vec![std::mem::take(item)],
            Contents::Array(items) => std::mem::take(items).into(),
            Contents::Hash(entries) => std::mem::take(entries).into_values().map(|entry| entry.item).collect(),
        }
    }

    fn move_references(&mut self, found: &mut Vec<Arc<Variable>>) {
        let take = |item: &mut Item| {
            if let Item::Reference(variable) = std::mem::take(item) {
                found.push(variable);
            }
        };
        match self {
            Contents::Scalar(item) => [item].into_iter().for_each(take),
            Contents::Array(items) => items.iter_mut().for_each(take),
            Contents::Hash(entries) => entries.values_mut().map(|entry| &mut entry.item).for_each(take),
        }
    }
}

pub struct State {
    pub contents: Contents,
    pub class: Option<Text>,
}

pub struct Variable {
    state: Mutex<State>,
    locks: OnceLock<Box<Locks>>,
}

impl Variable {
    pub fn new(contents: Contents) -> Arc<Variable> {
        Arc::new(Variable { state: Mutex::new(State { contents, class: None }), locks: OnceLock::new() })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    pub fn locks(&self) -> &Locks {
        self.locks.get_or_init(Box::default)
    }

    fn move_references(&mut self, found: &mut Vec<Arc<Variable>>) {
        self.state.get_mut().into_iter().for_each(|state| state.contents.move_references(found));
    }
}

/// A long chain takes no stack.
impl Drop for Variable {
    fn drop(&mut self) {
        let mut waiting = Vec::new();
        self.move_references(&mut waiting);
        while let Some(variable) = waiting.pop() {
            Arc::into_inner(variable).iter_mut().for_each(|last| last.move_references(&mut waiting));
        }
    }
}
