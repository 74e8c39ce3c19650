//! The 16-byte value that registers, arrays and hashes hold inline.

use crate::number::{self, Number};
use crate::object::{self, Header, Kind, flag};
use crate::{Array, Code, Glob, Hash, Holder, Input, Io, Ptr, Scalar, Str, string};
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::rc::Rc;

/// A value is *plain* unless it is a `Hole`, `Alias`, `Literal` or `Cell`. Those four describe slots, and the VM
/// resolves them before other code sees a value.
#[derive(Default)]
#[repr(u64)]
pub enum Value {
    #[default]
    Undef = tag::UNDEF,
    /// An array element that does not exist.
    Hole = tag::HOLE,
    False = tag::FALSE,
    True = tag::TRUE,
    Int(i64) = tag::INT,
    /// Only above `i64::MAX`.
    Unsigned(u64) = tag::UNSIGNED,
    Float(f64) = tag::FLOAT,
    /// An integer of 2⁵³ or more in size that has been used as a float. With a float, even a whole one, `+`, `-` and
    /// `*` then give a rounded result.
    Floated(i64) = tag::FLOATED,
    /// An integer that has been used as a string, in a program that can tell.
    Stringified(i64) = tag::STRINGIFIED,
    /// An argument that stands for a slot of its caller. Only the VM follows the pointer.
    Alias(Borrowed) = tag::ALIAS,
    /// An argument that stands for a constant.
    Literal(Borrowed) = tag::LITERAL,
    Str(Str) = tag::STR,
    /// A string that has been used as a number, which the bitwise operators can tell.
    Numified(Str) = tag::NUMIFIED,
    Rich(Ptr<Rich>) = tag::RICH,
    Glob(Ptr<Glob>) = tag::GLOB,
    /// A slot whose value has moved to the heap, because something needs its identity.
    Cell(Ptr<Scalar>) = tag::CELL,
    ScalarRef(Ptr<Scalar>) = tag::SCALAR_REF,
    ArrayRef(Ptr<Array>) = tag::ARRAY_REF,
    HashRef(Ptr<Hash>) = tag::HASH_REF,
    CodeRef(Ptr<Code>) = tag::CODE_REF,
    GlobRef(Ptr<Glob>) = tag::GLOB_REF,
    IoRef(Ptr<Io>) = tag::IO_REF,
}

/// A pointer to a slot that is known to be alive, so that the VM can follow any that it is given.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Borrowed(*mut Value);

impl Borrowed {
    /// # Safety
    /// The slot holds no `Alias` or `Literal`, and stays where it is for as long as a copy of the result can be
    /// reached. Unless the result is for a `Literal`, the slot may be written through it.
    #[inline(always)]
    pub unsafe fn new(slot: *const Value) -> Borrowed {
        Borrowed(slot.cast_mut())
    }

    #[inline(always)]
    pub fn pointer(self) -> *mut Value {
        self.0
    }
}

/// The first word of a [`Value`]. From `STR` on, the second word points to a 32-bit count.
pub mod tag {
    pub const UNDEF: u64 = 0;
    pub const HOLE: u64 = 1;
    pub const FALSE: u64 = 2;
    pub const TRUE: u64 = 3;
    pub const INT: u64 = 4;
    pub const UNSIGNED: u64 = 5;
    pub const FLOAT: u64 = 6;
    pub const FLOATED: u64 = 7;
    pub const STRINGIFIED: u64 = 8;
    pub const ALIAS: u64 = 9;
    pub const LITERAL: u64 = 10;
    pub const STR: u64 = 11;
    pub const NUMIFIED: u64 = 12;
    pub const RICH: u64 = 13;
    pub const GLOB: u64 = 14;
    pub const CELL: u64 = 15;
    pub const SCALAR_REF: u64 = 16;
    pub const ARRAY_REF: u64 = 17;
    pub const HASH_REF: u64 = 18;
    pub const CODE_REF: u64 = 19;
    pub const GLOB_REF: u64 = 20;
    pub const IO_REF: u64 = 21;
}

/// A string that carries something more.
#[repr(C)]
pub struct Rich {
    pub(crate) header: Header,
    text: Str,
    pub detail: Detail,
}

impl Rich {
    pub fn text(&self) -> Str {
        if let Detail::Input(input) = &self.detail { input.read().plain_str() } else { self.text.clone() }
    }

    #[inline(never)]
    fn is_true(&self) -> bool {
        !matches!(self.text().bytes(), b"" | b"0")
    }
}

pub enum Detail {
    /// A dualvar.
    Number(Number),
    /// From outside the program, under taint checks. With the number, if it is one.
    Tainted(Option<Number>),
    /// A v-string, as it was written.
    Version(Str),
    /// A compiled pattern, which `qr` refers to.
    Pattern(Rc<dyn Holder>),
    /// It stands for a plain value, in a program that is frozen.
    Input(Box<Input>),
}

/// Around the pattern of a [`Detail::Pattern`] that was made of tainted text.
pub struct TaintedPattern(pub Rc<dyn Holder>);

crate::travellers! { TaintedPattern { 0 } }

impl Value {
    pub fn rich(text: Str, detail: Detail) -> Value {
        Value::Rich(Ptr::new(Rich { header: Header::new(Kind::Rich), text, detail }))
    }

    #[inline(always)]
    pub fn tag(&self) -> u64 {
        // SAFETY: a `repr(u64)` enum starts with its discriminant.
        unsafe { *(self as *const Value).cast::<u64>() }
    }

    #[inline(always)]
    pub fn is_counted(&self) -> bool {
        self.tag() >= tag::STR
    }

    /// The second word, for machine code. It is zero where the tag is all.
    pub fn payload(&self) -> u64 {
        // SAFETY: every variant from `Int` on has one word after its tag.
        if self.tag() < tag::INT { 0 } else { unsafe { *(self as *const Value).cast::<u64>().add(1) } }
    }

    /// # Safety
    /// The value is counted.
    #[inline(always)]
    unsafe fn pointer(&self) -> NonNull<u8> {
        // SAFETY: every counted variant holds one non-null pointer in its second word.
        unsafe { *(self as *const Value).cast::<NonNull<u8>>().add(1) }
    }

    #[inline(always)]
    pub(crate) fn object_pointer(&self) -> Option<NonNull<Header>> {
        // SAFETY: these variants are counted.
        (self.tag() >= tag::RICH).then(|| unsafe { self.pointer().cast() })
    }

    #[inline(always)]
    pub(crate) fn object(&self) -> Option<&Header> {
        // SAFETY: objects start with a header, and this value's count keeps it alive.
        self.object_pointer().map(|object| unsafe { object.as_ref() })
    }

    /// What a reference points to.
    #[inline]
    pub fn referent(&self) -> Option<&Header> {
        if self.is_reference() { self.object() } else { None }
    }

    #[inline]
    pub fn is_reference(&self) -> bool {
        self.tag() >= tag::SCALAR_REF
    }

    #[inline]
    pub fn is_blessed(&self) -> bool {
        self.referent().is_some_and(Header::is_blessed)
    }

    #[inline]
    pub fn is_defined(&self) -> bool {
        self.tag() > tag::HOLE
    }

    /// Looks through a cell, without its magic.
    pub fn is_tainted(&self) -> bool {
        match self {
            Value::Rich(rich) if let Detail::Pattern(pattern) = &rich.detail => {
                (&**pattern as &dyn std::any::Any).is::<TaintedPattern>()
            }
            Value::Rich(rich) => matches!(rich.detail, Detail::Tainted(_)),
            Value::Cell(cell) => cell.get().is_tainted(),
            Value::ScalarRef(scalar) => {
                let held = scalar.get();
                matches!(&held, Value::Rich(rich) if matches!(rich.detail, Detail::Pattern(_))) && held.is_tainted()
            }
            _ => false,
        }
    }

    pub fn as_input(&self) -> Option<&Input> {
        match self {
            Value::Rich(rich) if let Detail::Input(input) = &rich.detail => Some(input),
            _ => None,
        }
    }

    /// Whether it stands for the plain value that [`Value::untainted`] gives.
    pub fn is_marked(&self) -> bool {
        matches!(self, Value::Rich(rich) if matches!(rich.detail, Detail::Tainted(_) | Detail::Input(_)))
    }

    /// The same value without its taint, or the value of an input.
    pub fn untainted(&self) -> Value {
        match self {
            Value::Rich(rich) if let Detail::Input(input) = &rich.detail => input.read(),
            Value::Rich(rich) if let Detail::Tainted(number) = rich.detail => match number.map(Value::from) {
                Some(plain) if plain.plain_str() == rich.text => plain,
                Some(plain) => Value::rich(rich.text.clone(), Detail::Number(plain.plain_number())),
                None => rich.text.clone().into(),
            },
            _ => self.clone(),
        }
    }

    /// Whether it began as a number.
    pub fn is_number(&self) -> bool {
        matches!(self, Value::Int(_) | Value::Unsigned(_) | Value::Float(_) | Value::Floated(_) | Value::Stringified(_))
    }

    /// The string, if that needs no conversion.
    #[inline]
    pub fn as_str(&self) -> Option<&Str> {
        match self {
            Value::Str(text) | Value::Numified(text) => Some(text),
            _ => None,
        }
    }

    /// Drops the value with one test, where the compiler's own drop code would be a call.
    #[inline(always)]
    pub fn discard(self) {
        let value = std::mem::ManuallyDrop::new(self);
        if value.is_counted() {
            // SAFETY: counted values point to their count, and this one is not used again.
            unsafe {
                let count = value.pointer().cast::<Cell<u32>>().as_ref();
                count.set(count.get().wrapping_sub(1));
                if count.get() == 0 {
                    free(value.tag(), value.pointer());
                }
            }
        }
    }

    /// Writes the value a word at a time. Values are built from two separate stores, and the one 16-byte load of an
    /// ordinary move would stall the processor until both had finished.
    ///
    /// # Safety
    /// `slot` is valid for writing. What it held is not dropped.
    #[inline(always)]
    pub unsafe fn put(self, slot: *mut Value) {
        // SAFETY: a value is two words, of which the second may be padding.
        unsafe {
            let [tag, payload] = std::mem::transmute::<Value, [MaybeUninit<u64>; 2]>(self);
            slot.cast::<MaybeUninit<u64>>().write_volatile(tag);
            slot.cast::<MaybeUninit<u64>>().add(1).write_volatile(payload);
        }
    }

    /// Overwrites the slot, even if it is a cell.
    #[inline(always)]
    pub fn overwrite(&mut self, value: Value) {
        // SAFETY: the old value is moved out before the new one is written.
        unsafe {
            let old = std::ptr::read(self);
            value.put(self);
            old.discard();
        }
    }

    #[inline(always)]
    pub fn take(&mut self) -> Value {
        let slot = std::ptr::from_mut(self).cast::<MaybeUninit<u64>>();
        // SAFETY: the two words are moved out one by one, for the reason given at `put`, and undef takes their place.
        unsafe {
            let words = [slot.read_volatile(), slot.add(1).read_volatile()];
            slot.write(MaybeUninit::new(tag::UNDEF));
            std::mem::transmute::<[MaybeUninit<u64>; 2], Value>(words)
        }
    }

    /// Looks through a cell, unless it has magic.
    #[inline(always)]
    pub fn read(&self) -> Value {
        match self {
            Value::Cell(cell) if !cell.has(flag::MAGIC) => cell.get(),
            Value::Hole => Value::Undef,
            _ => self.clone(),
        }
    }

    /// Gives this slot an identity, if it has none.
    #[inline]
    pub fn promote(&mut self) -> Ptr<Scalar> {
        if let Value::Cell(cell) = self {
            return cell.clone();
        }
        let cell = Scalar::new(self.take());
        self.overwrite(Value::Cell(cell.clone()));
        cell
    }

    /// `SCALAR`, `ARRAY` and so on, whatever the class.
    pub fn reference_type(&self) -> Option<&'static str> {
        Some(match self {
            Value::ScalarRef(scalar) if scalar.has(flag::LVALUE) => "LVALUE",
            Value::ScalarRef(scalar) => match &scalar.get() {
                Value::Glob(_) => "GLOB",
                Value::Rich(rich) if matches!(rich.detail, Detail::Pattern(_)) => "REGEXP",
                Value::Rich(rich) if matches!(rich.detail, Detail::Version(_)) => "VSTRING",
                value if value.is_reference() => "REF",
                _ => "SCALAR",
            },
            Value::ArrayRef(array) if array.has(flag::INSTANCE) => "OBJECT",
            Value::ArrayRef(_) => "ARRAY",
            Value::HashRef(_) => "HASH",
            Value::CodeRef(code) if code.has(flag::FORMAT) => "FORMAT",
            Value::CodeRef(_) => "CODE",
            Value::GlobRef(_) => "GLOB",
            Value::IoRef(_) => "IO",
            _ => return None,
        })
    }

    /// The string form, without overloading, magic or warnings.
    pub fn plain_str(&self) -> Str {
        match self {
            Value::Str(text) | Value::Numified(text) => text.clone(),
            Value::True => Str::from("1"),
            Value::Int(number) | Value::Floated(number) | Value::Stringified(number) => {
                Str::from_bytes(itoa::Buffer::new().format(*number).as_bytes())
            }
            Value::Unsigned(number) => Str::from_bytes(itoa::Buffer::new().format(*number).as_bytes()),
            Value::Float(number) => number::format_float(*number),
            Value::Rich(rich) => rich.text(),
            Value::Glob(glob) => ["*", &glob.effective_name()].concat().into(),
            Value::Cell(cell) => cell.get().plain_str(),
            _ => match (self.referent(), self.reference_type()) {
                (Some(object), Some(kind)) => reference_text(object, kind),
                _ => Str::default(),
            },
        }
    }

    /// The numeric form, without overloading, magic or warnings.
    pub fn plain_number(&self) -> Number {
        match self {
            Value::Int(number) | Value::Floated(number) | Value::Stringified(number) => Number::Int(*number),
            Value::Unsigned(number) => Number::Unsigned(*number),
            Value::Float(number) => Number::Float(*number),
            Value::True => Number::Int(1),
            Value::Str(text) | Value::Numified(text) => text.number().0,
            Value::Rich(rich) => match rich.detail {
                Detail::Number(number) | Detail::Tainted(Some(number)) => number,
                Detail::Input(ref input) => input.read().plain_number(),
                _ => number::parse(rich.text.bytes()).0,
            },
            Value::Cell(cell) => cell.get().plain_number(),
            _ => Number::Int(self.referent().map_or(0, |object| object.address() as i64)),
        }
    }

    /// Truth, without overloading or magic.
    #[inline]
    pub fn plain_truth(&self) -> bool {
        match self {
            Value::Undef | Value::Hole | Value::False => false,
            Value::Int(number) | Value::Stringified(number) => *number != 0,
            Value::Float(number) => *number != 0.0,
            Value::Str(text) | Value::Numified(text) => !matches!(text.bytes(), b"" | b"0"),
            Value::Rich(rich) => rich.is_true(),
            Value::Cell(cell) => cell.get().plain_truth(),
            _ => true,
        }
    }
}

/// As in `Class=HASH(0x55d0c8)`.
fn reference_text(object: &Header, kind: &str) -> Str {
    let class = object.class();
    let mut text = Str::with_byte_capacity(class.as_ref().map_or(0, |class| class.name.len() + 1) + kind.len() + 16);
    if let Some(class) = class {
        text.push(&class.name);
        text.push_bytes(b"=");
    }
    text.push_bytes(kind.as_bytes());
    text.push_bytes(b"(0x");
    let address = object.address() as u64;
    let digits: [u8; 16] =
        std::array::from_fn(|place| b"0123456789abcdef"[(address >> (60 - 4 * place)) as usize & 15]);
    text.push_bytes(&digits[address.leading_zeros() as usize / 4..]);
    text.push_bytes(b")");
    text
}

/// Frees what a counted value pointed to.
///
/// # Safety
/// `tag` and `pointer` are the two words of a value whose count has reached zero.
#[inline(never)]
pub unsafe extern "C" fn free(tag: u64, pointer: NonNull<u8>) {
    // SAFETY: the tag tells strings from objects.
    unsafe { if tag < tag::RICH { string::free(pointer.as_ptr()) } else { object::free(pointer.cast()) } }
}

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Value {
        // SAFETY: the copy is paid for by the count that goes up.
        unsafe {
            if self.is_counted() {
                let count = self.pointer().cast::<Cell<u32>>().as_ref();
                count.set(count.get().wrapping_add(1));
            }
            std::ptr::read(self)
        }
    }
}

macro_rules! conversions {
    ($($source:ty: |$name:ident| $value:expr;)*) => {$(
        impl From<$source> for Value {
            #[inline]
            fn from($name: $source) -> Value {
                $value
            }
        }
    )*};
}

conversions! {
    bool: |truth| if truth { Value::True } else { Value::False };
    i64: |number| Value::Int(number);
    i32: |number| Value::Int(number.into());
    u32: |number| Value::Int(number.into());
    u64: |number| Number::from(number).into();
    usize: |number| Value::from(number as u64);
    f64: |number| Value::Float(number);
    Number: |number| match number {
        Number::Int(number) => Value::Int(number),
        Number::Unsigned(number) => Value::Unsigned(number),
        Number::Float(number) => Value::Float(number),
    };
    Str: |text| Value::Str(text);
    &str: |text| Value::Str(text.into());
    String: |text| Value::Str(text.into());
    &[u8]: |bytes| Value::Str(Str::from_bytes(bytes));
    Ptr<Array>: |array| Value::ArrayRef(array);
    Ptr<Hash>: |hash| Value::HashRef(hash);
    Ptr<Code>: |code| Value::CodeRef(code);
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::Undef, Into::into)
    }
}
