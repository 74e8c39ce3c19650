//! What the Tab key offers.

use super::Repl;
use keshi_runtime::{Array, Hash, Value};
use rustyline::completion::Completer;
use std::cell::RefCell;

pub(super) struct Completion<'a, 'v>(pub &'a RefCell<Repl<'v>>);

impl Completer for Completion<'_, '_> {
    type Candidate = String;

    fn complete(&self, line: &str, position: usize, _: &rustyline::Context) -> rustyline::Result<(usize, Vec<String>)> {
        let (mut repl, lexicals) = (self.0.borrow_mut(), Hash::new());
        let before =
            line[..position].trim_end_matches(|letter: char| letter.is_alphanumeric() || "_:".contains(letter));
        repl.session.variables.iter().for_each(|(name, value)| lexicals.insert(&(**name).into(), value.read()));
        let builtins = keshi_ops::Builtin::KEYWORDS.iter().map(|it| Value::from(it.name));
        let arguments = [
            before.into(),
            line[before.len()..position].into(),
            (*repl.session.package()).into(),
            lexicals.into(),
            Array::from_values(builtins).into(),
        ];
        let names = repl.support("complete", &arguments).unwrap_or_default();
        Ok((before.len(), names.iter().map(|name| name.plain_str().to_string()).collect()))
    }
}

impl rustyline::hint::Hinter for Completion<'_, '_> {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Completion<'_, '_> {}
impl rustyline::validate::Validator for Completion<'_, '_> {}
impl rustyline::Helper for Completion<'_, '_> {}
