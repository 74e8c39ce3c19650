//! Reading and writing the value of what C holds, and the flags by which C knows it.

use crate::handles::{Sv, peek};
use crate::interpreter::Perl;
use crate::mirror;
use keshi_runtime::{Detail, Kind, Number, Scalar, Str, Value, flag};
use keshi_vm::Result;

// As in `sv.h`. Each of the first three is a public flag with its private one.
pub const IOK: u32 = 0x1100;
pub const NOK: u32 = 0x2200;
pub const POK: u32 = 0x4400;
pub const PUBLIC_IOK: u32 = 0x100;
pub const ROK: u32 = 0x800;
pub const GLOB: u32 = 0x8000;
pub const TYPE: u32 = 0xff;
pub const TEMP: u32 = 0x8_0000;
pub const OBJECT: u32 = 0x10_0000;
pub const GET_MAGIC: u32 = 0x20_0000;
pub const SET_MAGIC: u32 = 0x40_0000;
pub const OTHER_MAGIC: u32 = 0x80_0000;
pub const READ_ONLY: u32 = 0x800_0000;
pub const COW: u32 = 0x1000_0000;
pub const UTF8: u32 = 0x2000_0000;
pub const NEW_REFERENT: u32 = 0x4000_0000;
/// In a reference it means that it is weak.
pub const IS_UV: u32 = 0x8000_0000;
/// Those that say what the value is.
pub const VALUE: u32 = IOK | NOK | POK | ROK | GLOB | UTF8 | IS_UV;

/// The flag of a function's `flags` that asks for get magic.
pub const WITH_GET_MAGIC: u32 = 2;

pub fn flags_of(value: &Value) -> u32 {
    let of_number = |number: Number| match number {
        Number::Int(_) => IOK,
        Number::Unsigned(_) => IOK | IS_UV,
        Number::Float(_) => NOK,
    };
    let of_text = |text: &Str| POK | if text.is_utf8() { UTF8 } else { 0 };
    match value {
        Value::False | Value::True => IOK | NOK | POK,
        Value::Str(text) => of_text(text),
        Value::Numified(text) => match text.number() {
            (_, true) if text.bytes().contains(&b'.') => of_text(text) | NOK,
            (number, true) if text.bytes().iter().any(u8::is_ascii_alphabetic) => {
                of_text(text) | NOK | of_number(number)
            }
            (number, true) => of_text(text) | of_number(number),
            _ => of_text(text),
        },
        Value::Rich(rich) => match rich.detail {
            Detail::Tainted(Some(number)) if value.untainted().is_number() => of_number(number),
            Detail::Number(number) | Detail::Tainted(Some(number)) => of_text(&rich.text()) | of_number(number),
            _ => of_text(&rich.text()),
        },
        Value::Glob(_) => GLOB,
        _ if value.is_reference() => ROK,
        _ if value.is_number() => of_number(value.plain_number()),
        _ => 0,
    }
}

/// C tells a boolean by the address of its text.
pub fn truth_text(truth: bool) -> *mut std::ffi::c_char {
    unsafe extern "C" {
        static PL_Yes: std::ffi::c_char;
        static PL_No: std::ffi::c_char;
    }
    if truth { &raw const PL_Yes } else { &raw const PL_No }.cast_mut()
}

/// Puts a NUL after a scalar's string, in a new buffer if need be.
#[inline]
pub fn terminate(scalar: &Scalar) {
    let roomy = peek(scalar, |value| {
        let text = value.as_str().filter(|text| text.terminated().is_none())?;
        let roomy = Str::for_c(text.bytes(), text.is_utf8());
        Some(if let Value::Str(_) = value { Value::Str(roomy) } else { Value::Numified(roomy) })
    });
    roomy.into_iter().for_each(|roomy| scalar.replace(roomy).discard());
}

/// What assigning the value gives.
#[inline]
pub fn copied(value: Value) -> Value {
    match value {
        Value::Glob(glob) if !glob.is_copy() => Value::Glob(glob.copy()),
        value => value,
    }
}

impl Sv {
    /// Without magic. An array, a hash or a sub gives a reference to itself.
    #[inline(always)]
    pub fn value(self) -> Value {
        let Some(scalar) = self.scalar() else { return self.whole_value() };
        mirror::sync(scalar);
        // `SvRV` can be assigned a referent of another kind.
        peek(scalar, |value| value.referent().map_or_else(|| value.clone(), |referent| referent.reference()))
    }

    #[cold]
    fn whole_value(self) -> Value {
        match self.reference() {
            Value::GlobRef(glob) => Value::Glob(glob),
            reference => reference,
        }
    }

    /// `mg_get`.
    pub fn run_get_magic(self, perl: &Perl) -> Result<()> {
        let Some(scalar) = self.scalar().filter(|scalar| scalar.has(flag::MAGIC)) else { return Ok(()) };
        mirror::sync(scalar);
        let value = perl.run(|vm| vm.get_scalar(scalar))?;
        if !scalar.has(flag::WEAK) {
            self.overwrite(perl, value);
        }
        Ok(())
    }

    /// With get magic.
    #[inline(always)]
    pub fn fetch(self, perl: &Perl) -> Result<Value> {
        self.read(perl, WITH_GET_MAGIC)
    }

    #[inline(always)]
    pub fn read(self, perl: &Perl, flags: u32) -> Result<Value> {
        if self.has(flag::MAGIC) && flags & WITH_GET_MAGIC != 0 {
            self.run_get_magic(perl)?;
        }
        let value = self.value();
        if perl.tainting.get() && flags & WITH_GET_MAGIC != 0 && value.is_tainted() {
            perl.tainted.set(true);
        }
        Ok(value)
    }

    /// The value as a string, with overloading and warnings.
    #[inline]
    pub fn text(self, perl: &Perl, flags: u32) -> Result<Str> {
        match self.read(perl, flags)? {
            Value::Str(text) | Value::Numified(text) => Ok(text),
            Value::Rich(rich) => Ok(rich.text()),
            value @ Value::Int(_) => Ok(value.plain_str()),
            value => perl.run(|vm| vm.to_str(&value)),
        }
    }

    /// Changes a scalar, whatever its flags.
    #[inline(always)]
    pub fn overwrite(self, perl: &Perl, value: Value) {
        let Some(scalar) = self.scalar() else { return };
        match mirror::sync(scalar) {
            Some(mirror) => {
                // The old value's fields stay in the view.
                perl.mirrors.open(scalar);
                scalar.replace(value).discard();
                mirror.close();
            }
            None if scalar.has(flag::WEAK) => scalar.replace(value).discard(),
            // SAFETY: nothing borrows the slot, and its value is counted. Two words are moved one by one.
            None => perl.mirrors.remember(scalar, unsafe {
                let old = (*scalar.slot()).take();
                value.put(scalar.slot());
                old
            }),
        }
    }

    #[inline(always)]
    pub fn check_writable(self, perl: &Perl) -> Result<()> {
        if self.has(flag::READ_ONLY) { Err(perl.error("Modification of a read-only value attempted")) } else { Ok(()) }
    }

    /// Assigns, without set magic.
    #[inline(always)]
    pub fn store(self, perl: &Perl, value: Value) -> Result<()> {
        if self.kind() != Kind::Scalar || self.has(flag::READ_ONLY | flag::WATCHED) {
            return self.store_with_care(perl, value);
        }
        self.clear_flag(flag::ABSENT);
        self.overwrite(perl, value);
        Ok(())
    }

    #[cold]
    fn store_with_care(self, perl: &Perl, value: Value) -> Result<()> {
        match self.reference() {
            Value::ScalarRef(scalar) if scalar.has(flag::MAGIC) => {
                self.check_writable(perl).map(|()| self.overwrite(perl, value))
            }
            Value::ScalarRef(scalar) => perl.run(|vm| vm.set_scalar(&scalar, value)),
            Value::GlobRef(glob) => perl.run(|vm| vm.assign_glob(&glob, value)),
            // A sub's string is its prototype.
            Value::CodeRef(code) => {
                let prototype = value.is_defined().then(|| value.plain_str().text().into());
                code.describe(|description| description.prototype = prototype);
                Ok(())
            }
            other => {
                Err(perl.error(format!("Can't coerce {} to a scalar", other.reference_type().unwrap_or_default())))
            }
        }
    }

    /// Lets `edit` change the scalar's string in place, once it has been made one. Without set magic.
    #[inline]
    pub fn edit<T>(self, perl: &Perl, start: Start, edit: impl FnOnce(&mut Str) -> T) -> Result<T> {
        let Some(scalar) = self.scalar().filter(|scalar| !scalar.has(flag::READ_ONLY | flag::WATCHED)) else {
            let mut text = if start == Start::Empty { Str::default() } else { self.text(perl, 0)? };
            let result = edit(&mut text);
            return self.store(perl, text.into()).map(|()| result);
        };
        let mirror = mirror::sync(scalar);
        let needs_text = start == Start::Text && peek(scalar, |value| value.is_defined() && value.as_str().is_none());
        let converted = if needs_text { Some(self.text(perl, 0)?) } else { None };
        let spare = mirror.and_then(|_| perl.mirrors.open(scalar).give_up_buffer(scalar));
        let was_tainted = peek(scalar, |value| matches!(value, Value::Rich(_)) && value.is_tainted());
        let mut text = match scalar.replace(Value::Undef) {
            Value::Str(text) | Value::Numified(text) => text,
            old => {
                perl.mirrors.remember(scalar, old);
                let emptied = |mut spare: Str| {
                    spare.clear();
                    spare.set_utf8(false);
                    spare
                };
                converted.or(spare.map(emptied)).unwrap_or_default()
            }
        };
        if start == Start::Empty {
            text.clear();
        }
        let result = edit(&mut text);
        if text.terminated().is_none() {
            text.make_room(text.len() + 1);
            text.terminated();
        }
        scalar.clear_flag(flag::ABSENT);
        let keeps_taint = was_tainted && start == Start::Text;
        scalar.replace(if keeps_taint { Value::rich(text, Detail::Tainted(None)) } else { perl.taint(text.into()) });
        Ok(result)
    }

    /// What a container holds for it. This takes over one of C's counts.
    #[inline(always)]
    pub fn into_slot(self, is_in_stash: bool) -> Value {
        let cell = match self.adopt() {
            Value::ScalarRef(cell) => cell,
            Value::GlobRef(glob) if is_in_stash => return Value::Glob(glob),
            // C keeps arrays, hashes and subs themselves in its containers.
            other => {
                let holder = Scalar::new(if let Value::GlobRef(glob) = other { Value::Glob(glob) } else { other });
                holder.lend();
                holder
            }
        };
        cell.set_flag(if is_in_stash { flag::REFERENCED | flag::WATCHED } else { flag::REFERENCED });
        Value::Cell(cell)
    }
}

/// What [`Sv::edit`] starts from.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    Empty,
    Text,
}
