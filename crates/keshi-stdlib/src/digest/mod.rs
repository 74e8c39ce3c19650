//! The objects of Digest::MD5 and Digest::SHA, and the methods that both have.

pub mod md5;
pub mod sha;
mod state;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use keshi_runtime::{Str, Value};
use keshi_vm::native::{FromValue, Native, ObjectState, Rest};
use keshi_vm::{Result, Vm, native};
use state::{Digest, State};
use std::cell::RefCell;
use std::rc::Rc;

const METHODS: &[Native] = &[ADD, CLONE, DIGEST, HEXDIGEST, B64DIGEST];

#[derive(Clone, Copy)]
enum Spelling {
    Binary,
    Hex,
    Base64,
}

keshi_runtime::plain_data!(Spelling);

impl Spelling {
    const ALL: [Spelling; 3] = [Spelling::Binary, Spelling::Hex, Spelling::Base64];

    /// What ends the name of a function that spells a digest this way.
    fn suffix(self) -> &'static str {
        match self {
            Spelling::Binary => "",
            Spelling::Hex => "_hex",
            Spelling::Base64 => "_base64",
        }
    }

    fn of(self, digest: &[u8]) -> Str {
        const DIGITS: &[u8; 16] = b"0123456789abcdef";
        let mut text = [0; 128];
        let length = match self {
            Spelling::Binary => return Str::from_bytes(digest),
            Spelling::Hex => {
                for (digits, byte) in text.as_chunks_mut().0.iter_mut().zip(digest) {
                    *digits = [DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]];
                }
                2 * digest.len()
            }
            Spelling::Base64 => STANDARD_NO_PAD.encode_slice(digest, &mut text).expect("a digest has at most 64 bytes"),
        };
        Str::from_bytes(&text[..length])
    }
}

keshi_runtime::plain_data!(State);

impl ObjectState for State {
    const CLASS: &'static str = "Digest::MD5";
}

/// An object, and a copy of its state. A change to that counts only once it is saved.
struct Digester {
    object: Value,
    saved: Rc<RefCell<State>>,
    state: State,
}

impl FromValue for Digester {
    fn from_value(vm: &mut Vm, object: &Value) -> Result<Digester> {
        let saved: Option<Rc<RefCell<State>>> = object.referent().and_then(|it| keshi_runtime::downcast(it.magic()?));
        let saved = saved.ok_or_else(|| vm.error("Not a reference to a Digest::MD5 object"))?;
        let state = saved.borrow().clone();
        Ok(Digester { object: object.clone(), saved, state })
    }
}

impl Digester {
    /// Returns the object.
    fn save(self) -> Value {
        *self.saved.borrow_mut() = self.state;
        self.object
    }

    /// Also starts the object afresh.
    fn finish(self, spelling: Spelling) -> Str {
        *self.saved.borrow_mut() = State::new(self.state.algorithm);
        spelling.of(&self.state.finish())
    }
}

fn new_object(vm: &mut Vm, invocant: &Value, state: State) -> Result<Value> {
    let class = invocant.referent().and_then(|object| object.class());
    let class = class.map_or_else(|| invocant.plain_str(), |class| class.name.clone());
    vm.native_object(RefCell::new(state), &class.text())
}

fn add_values(vm: &mut Vm, state: &mut State, data: &[Value]) -> Result<()> {
    for value in data {
        let mut text = vm.to_str(value)?;
        if !text.downgrade() {
            return Err(vm.error("Wide character in subroutine entry"));
        }
        state.add(text.bytes());
    }
    Ok(())
}

fn digest_of(vm: &mut Vm, mut state: State, data: &[Value]) -> Result<Digest> {
    add_values(vm, &mut state, data)?;
    Ok(state.finish())
}

#[native]
fn add(vm: &mut Vm, mut digester: Digester, data: Rest<'_>) -> Result<Value> {
    add_values(vm, &mut digester.state, data)?;
    Ok(digester.save())
}

#[native]
fn clone(vm: &mut Vm, digester: Digester) -> Result<Value> {
    new_object(vm, &digester.object, digester.state)
}

#[native]
fn digest(digester: Digester) -> Str {
    digester.finish(Spelling::Binary)
}

#[native]
fn hexdigest(digester: Digester) -> Str {
    digester.finish(Spelling::Hex)
}

#[native]
fn b64digest(digester: Digester) -> Str {
    digester.finish(Spelling::Base64)
}

#[derive(Clone, Copy, PartialEq)]
enum Newlines {
    AsTheyAre,
    /// Every kind of line ending counts as a line feed.
    Universal,
}

fn add_file(vm: &mut Vm, mut digester: Digester, handle: &Value, newlines: Newlines) -> Result<Value> {
    let target = vm.to_handle(handle)?;
    if target.io.is_none() {
        return Err(vm.error(format!(
            "Bad filehandle: {}",
            if target.glob.is_some() { target.name() } else { handle.plain_str().to_string() }
        )));
    } else if !target.is_open() {
        return Err(vm.error("No filehandle passed"));
    }
    let (mut bytes, mut was_return) = (Vec::new(), false);
    loop {
        bytes.clear();
        vm.use_stream(&target, |stream| stream.read(1 << 16, &mut bytes))?
            .ok_or_else(|| vm.error("Reading from filehandle failed"))?;
        if bytes.is_empty() {
            return Ok(digester.save());
        }
        if newlines == Newlines::Universal {
            bytes.retain(|&byte| !(std::mem::replace(&mut was_return, byte == b'\r') && byte == b'\n'));
            bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        digester.state.add(&bytes);
    }
}
