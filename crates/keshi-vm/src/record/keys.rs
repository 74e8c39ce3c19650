//! Inputs as the keys of hashes, as in a table of what has been seen, or of the objects that are in use.
//!
//! What matters then is only which other key each one equals. Its text counts if the keys are listed, or if it is still
//! in the hash at the end.

use super::instructions::is_simple;
use super::peek;
use super::steps::Action;
use crate::base::{BinaryOp, Builtin, Result, Sigil, Vm, Window};
use crate::exec::Flow;
use crate::exec::machine::handlers::run_current;
use keshi_bytecode::{Access, Instruction, Part};
use keshi_runtime::{Hash, Ptr, Scalar, Str, Value, flag};

/// Comparing with more keys than this would be slow.
const MOST_KEYS: usize = 64;

pub(super) struct Key {
    /// A weak reference.
    hash: Ptr<Scalar>,
    text: Str,
    input: Value,
}

impl Key {
    fn hash(&self) -> Option<Ptr<Hash>> {
        if let Value::HashRef(hash) = self.hash.get() {
            Some(hash).filter(|hash| hash.contains(&self.text))
        } else {
            None
        }
    }
}

/// Where the first argument is among the others.
fn position(_: &mut Vm, arguments: &[Value]) -> Result<Value> {
    let key = arguments[0].plain_str();
    Ok(arguments[1..].iter().position(|other| other.plain_str() == key).into())
}

impl Vm {
    /// Pins each input that is a key now.
    pub(super) fn pin_keys(&mut self) {
        let keys = self.recorder.as_mut().map(|recorder| std::mem::take(&mut recorder.keys)).unwrap_or_default();
        keys.iter().filter(|key| key.hash().is_some()).for_each(|key| drop(key.input.plain_str()));
    }

    pub(super) fn follow_key(&mut self, at: Window, instruction: Instruction) -> Result<Option<Flow>> {
        use Instruction::*;
        let Some(recorder) = self.recording() else { return Ok(None) };
        recorder.keys.retain(|key| key.hash().is_some());
        let (operand, key) = match instruction {
            HashGet { hash, key, .. } | FieldGet { hash, key, .. } => (hash, Some(key)),
            HashSet { hash, key, .. } | FieldSet { hash, key, .. } => (hash, Some(key)),
            Update { sigil: Sigil::Hash, container, key, .. }
            | Element { sigil: Sigil::Hash, container, key, .. }
            | ElementArgument { sigil: Sigil::Hash, container, key, .. } => (container, Some(key)),
            PushHash { part: Part::Keys | Part::Pairs, hash, .. } => (hash, None),
            Slice { sigil: Sigil::Hash, container, .. } | AssignSlice { sigil: Sigil::Hash, container, .. } => {
                (container, None)
            }
            Native { function: Builtin::Each, .. } | Binary { op: BinaryOp::Smartmatch, .. } => {
                self.pin_keys();
                return Ok(None);
            }
            _ => return Ok(None),
        };
        let Some(hash) = at.hash(operand, flag::OPAQUE) else {
            // It may be a name or an object that leads to any hash.
            if at.peek(operand).is_defined() {
                self.pin_keys();
            }
            return Ok(None);
        };
        let is_here = |key: &&Key| key.hash().is_some_and(|own| own.address() == hash.address());
        let known: Vec<_> =
            recorder.keys.iter().filter(is_here).map(|key| (key.text.clone(), key.input.clone())).collect();
        let key = key.map(|key| at.peek(key).clone()).filter(is_simple);
        let is_input = key.as_ref().is_some_and(|key| key.as_input().is_some());
        let is_plain = !hash.has(flag::MAGIC | flag::READ_ONLY | flag::WATCHED) && hash.len() <= MOST_KEYS;
        let Some(key) = key.filter(|_| is_plain && (is_input || !known.is_empty())) else {
            known.iter().for_each(|(_, input)| drop(input.plain_str()));
            return Ok(None);
        };
        let written =
            |(text, _): (Str, Value)| known.iter().find(|it| it.0 == text).map_or(text.into(), |it| it.1.clone());
        let others = hash.iter().map(written).filter(|other| is_input || other.as_input().is_some());
        let arguments: Vec<_> = [key.clone()].into_iter().chain(others).collect();
        let found = self.record_one(Action::Function(position), &arguments, None);
        found.as_ref().map(Value::plain_str);
        self.take_reads();
        let Some(number) = key.as_input().map(|input| input.number) else { return Ok(None) };
        let (hash, count) = (Ptr::to(hash), self.recording().map(|recorder| recorder.instruction_count));
        let flow = run_current(self, at)?;
        // If other code has run, there is no telling whose read it was.
        if let Some(recorder) = self.recording().filter(|recorder| Some(recorder.instruction_count) == count) {
            // An update may read the input as an operand too, and a deferred element may be made at any time.
            let mut reads = recorder.reads.borrow_mut();
            let is_deferred = matches!(instruction, ElementArgument { .. } | Element { access: Access::Deferred, .. });
            match instruction {
                Update { .. } => drop(reads.iter().position(|read| *read == number).map(|place| reads.remove(place))),
                _ if is_deferred && !hash.contains(&peek(&key).plain_str()) => {}
                _ => reads.retain(|read| *read != number),
            }
            if found.is_some_and(|found| !found.is_defined()) {
                let (hash, text) = (crate::io::weak(hash.into()), peek(&key).plain_str());
                recorder.keys.push(Key { hash, text, input: key });
            }
        }
        Ok(Some(flow))
    }
}
