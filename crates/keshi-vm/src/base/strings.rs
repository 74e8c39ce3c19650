//! The strings and scalars that an interpreter makes once, and shares.

use super::Vm;
use keshi_runtime::{Interner, Ptr, Scalar, Str, Value};

pub(crate) struct Strings {
    /// Short constants, so that equal hash keys are usually the same pointer.
    interned: Interner,
    characters: [Option<Str>; 256],
    empty: Str,
    /// What `\undef` refers to.
    undefined: Ptr<Scalar>,
    /// What `\!1` and `\!0` refer to.
    truths: [Ptr<Scalar>; 2],
    /// `ARRAY` and `HASH`.
    pub(crate) type_names: [Str; 2],
}

impl Default for Strings {
    fn default() -> Strings {
        Strings {
            interned: Interner::default(),
            characters: [const { None }; 256],
            empty: Str::default(),
            undefined: Scalar::literal(Value::Undef),
            truths: [Value::False, Value::True].map(Scalar::literal),
            type_names: ["ARRAY".into(), "HASH".into()],
        }
    }
}

impl Vm {
    /// The one scalar that is undef, true or false, wherever an operator gives that.
    pub fn immortal(&self, value: &Value) -> Option<Ptr<Scalar>> {
        match value {
            Value::Undef => Some(self.strings.undefined.clone()),
            Value::False | Value::True => Some(self.strings.truths[usize::from(value.plain_truth())].clone()),
            _ => None,
        }
    }

    #[inline]
    pub fn empty_string(&self) -> Str {
        self.strings.empty.clone()
    }

    pub fn intern(&mut self, text: &[u8]) -> Str {
        self.strings.interned.intern(text)
    }

    /// The string of one Latin-1 character.
    #[inline]
    pub fn character(&mut self, byte: u8) -> Str {
        match &self.strings.characters[byte as usize] {
            Some(known) => known.clone(),
            None => self.add_character(byte),
        }
    }

    /// Like [`Str::new`], but allocates nothing for an empty string or a single byte.
    #[inline]
    pub fn string(&mut self, bytes: &[u8], utf8: bool) -> Str {
        match bytes {
            [] if !utf8 => self.strings.empty.clone(),
            [byte] if !utf8 => self.character(*byte),
            _ => Str::new(bytes, utf8),
        }
    }

    /// The same for a range of bytes of another string.
    #[inline(always)]
    pub fn substring(&mut self, text: &Str, range: std::ops::Range<usize>) -> Str {
        if range.len() > 1 { text.part(range) } else { self.string(&text.bytes()[range], text.is_utf8()) }
    }

    #[cold]
    fn add_character(&mut self, byte: u8) -> Str {
        let text = self.intern(&[byte]);
        self.strings.characters[byte as usize].insert(text).clone()
    }
}
