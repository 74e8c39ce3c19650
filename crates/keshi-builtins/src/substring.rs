//! `substr`, `vec` and `pos`: the functions that can stand for a part of a scalar.

use crate::strings::release;
use keshi_runtime::{Position, Ptr, Scalar, Str, Value, flag, string};
use keshi_syntax::pragmas::hint;
use keshi_vm::{Category, Context, Result, ScalarMagic, Vm, is_cut_short};
use std::cell::Cell;

const OUTSIDE: &str = "substr outside of string";

pub(crate) fn substr(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let span = Span::new(vm, arguments)?;
    let Some(new) = arguments.get(3) else { return span.read(vm, &arguments[0]) };
    if let (Value::Cell(target), Value::Str(new)) = (&arguments[0], new)
        && let Some(old) = span.replace_plainly(vm, target, new, context != Context::Void)
    {
        return Ok(old);
    }
    let (new, target) = (vm.to_characters(new)?, vm.modifiable(&arguments[0])?);
    span.replace(vm, target, new, context != Context::Void)
}

pub(crate) fn substr_cell(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let span = Cell::new(Span::new(vm, arguments)?);
    let target = vm.modifiable(&arguments[0])?.clone();
    Ok(part(vm, SubstrMagic { target, span }))
}

pub(crate) fn vec(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Field::new(vm, arguments)?.read(vm, &arguments[0])
}

pub(crate) fn plain_vec(_: &mut Vm, arguments: &[Value]) -> Option<Value> {
    let [Value::Str(ref text), Value::Int(index), Value::Int(bits @ (1 | 2 | 4 | 8 | 16 | 32))] = *arguments else {
        return None;
    };
    (!text.is_utf8()).then(|| Field { index, bits: bits as usize }.number_in(text).into())
}

pub(crate) fn vec_cell(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (field, target) = (Field::new(vm, arguments)?, vm.modifiable(&arguments[0])?.clone());
    if vm.tie_of(&target).is_some() {
        vm.get_scalar(&target)?;
    }
    Ok(part(vm, VecMagic { target, field }))
}

/// `vec(...) = VALUE`, with the value last.
pub(crate) fn set_vec(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let field = Field::new(vm, arguments)?;
    if let (Value::Cell(target), &Value::Int(number), false) = (&arguments[0], &arguments[3], vm.is_tainting())
        && target.edit_text(|text| field.write_within(text, number as u64)).is_some()
    {
        return Ok(Value::Undef);
    }
    let target = vm.modifiable(&arguments[0])?.clone();
    if vm.tie_of(&target).is_some() {
        vm.get_scalar(&target)?;
    }
    VecMagic { target: target.clone(), field }.set(vm, &target, arguments[3].clone()).map(|()| Value::Undef)
}

pub(crate) fn pos(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    positioned(vm, &arguments[0]).and_then(|scalar| position_of(vm, &scalar))
}

pub(crate) fn set_pos(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let target = positioned(vm, &arguments[0])?;
    set_position(vm, &target, &arguments[1]).map(|()| Value::Undef)
}

pub(crate) fn pos_cell(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let target = positioned(vm, &arguments[0])?;
    Ok(part(vm, PosMagic(target)))
}

/// The scalar whose position `pos` means.
fn positioned(vm: &mut Vm, argument: &Value) -> Result<Ptr<Scalar>> {
    let cell = vm.modifiable(argument)?;
    let Value::Glob(glob) = cell.get() else { return Ok(vm.position_holder(cell)) };
    // A glob has a position of its own, in its name.
    let own = vm.find_glob(&glob.full_name()).unwrap_or(glob.clone()).own_scalar(0);
    own.replace(Value::Glob(glob).plain_str().into());
    Ok(own)
}

/// A reference to a new scalar that stands for a part of another.
fn part(vm: &mut Vm, magic: impl ScalarMagic + 'static) -> Value {
    let scalar = vm.magic_scalar(magic);
    scalar.set_flag(flag::LVALUE);
    Value::ScalarRef(scalar)
}

/// The offset and length given to `substr`.
#[derive(Clone, Copy)]
struct Span {
    offset: i64,
    length: Option<i64>,
}

impl Span {
    fn new(vm: &mut Vm, arguments: &[Value]) -> Result<Span> {
        let length = arguments.get(2).map(|length| vm.to_int(length)).transpose()?;
        Ok(Span { offset: vm.to_int(&arguments[1])?, length })
    }

    /// In bytes; `None` if it is wholly outside the string.
    #[inline]
    fn within(self, text: &Str) -> Option<(usize, usize)> {
        let size = text.char_count() as i64;
        let start = if self.offset < 0 { self.offset + size } else { self.offset };
        let end = match self.length {
            Some(length @ 0..) => start.saturating_add(length),
            from_end => size + from_end.unwrap_or(0),
        };
        if start > size || start < 0 && end < 0 {
            return None;
        }
        let start = start.max(0);
        Some((text.byte_offset(start as usize), text.byte_offset(end.clamp(start, size) as usize)))
    }

    fn read(self, vm: &mut Vm, value: &Value) -> Result<Value> {
        let text = vm.to_characters(value)?;
        check_last_character(vm, &text)?;
        match self.within(&text) {
            Some((start, end)) => {
                let part = vm.substring(&text, start..end);
                Ok(vm.taint_if_seen(part.into()))
            }
            None => vm.warn(Category::Substr, OUTSIDE).map(|()| Value::Undef),
        }
    }

    /// [`Span::replace`] where nothing has to be converted, and no code can run.
    #[inline(always)]
    fn replace_plainly(self, vm: &mut Vm, target: &Scalar, new: &Str, wanted: bool) -> Option<Value> {
        target.edit_text(|text| {
            let fits = text.is_utf8() == new.is_utf8() || text.is_utf8() && new.bytes().is_ascii();
            let (start, end) = (fits && !vm.is_tainting() && !(text.is_utf8() && vm.has_hint(hint::BYTES)))
                .then(|| self.within(text))??;
            let old = if wanted { vm.substring(text, start..end).into() } else { Value::Undef };
            text.splice(start, end, new.bytes());
            Some(old)
        })
    }

    /// Returns what was there, if it is `wanted`.
    fn replace(self, vm: &mut Vm, target: &Scalar, mut new: Str, wanted: bool) -> Result<Value> {
        vm.check_writable(target)?;
        let value = vm.get_scalar(target)?;
        if value.is_reference() {
            vm.warn(Category::Substr, "Attempt to use reference as lvalue in substr")?;
        }
        let mut text = vm.to_characters(&value)?;
        let was_utf8 = value.untainted().as_str().is_some_and(Str::is_utf8);
        drop(value);
        if new.is_utf8() && !text.is_utf8() {
            text.upgrade();
        } else if text.is_utf8() && !new.bytes().is_ascii() {
            new.upgrade();
        }
        let Some((start, end)) = self.within(&text) else { return Err(vm.error(OUTSIDE)) };
        let old = if wanted { vm.substring(&text, start..end).into() } else { Value::Undef };
        release(target);
        text.splice(start, end, new.bytes());
        if was_utf8 {
            text.set_utf8(true);
        }
        vm.set_scalar(target, vm.taint_if_seen(text.into())).map(|()| old)
    }
}

/// `substr` as something to assign to.
struct SubstrMagic {
    target: Ptr<Scalar>,
    span: Cell<Span>,
}

keshi_runtime::travellers! { SubstrMagic { target, span } }

impl ScalarMagic for SubstrMagic {
    fn get(&self, vm: &mut Vm, _: &Scalar) -> Result<Value> {
        self.span.get().read(vm, &Value::Cell(self.target.clone()))
    }

    fn set(&self, vm: &mut Vm, _: &Scalar, value: Value) -> Result<()> {
        let (new, Span { offset, length }) = (vm.to_characters(&value)?, self.span.get());
        let size = new.char_count() as i64;
        let old = self.span.get().replace(vm, &self.target, new, offset < 0)?;
        // The span goes on standing for what was assigned, counted from the same ends as before.
        let growth = size - old.as_str().map_or(size, |old| old.char_count() as i64);
        self.span.set(Span {
            offset: offset.saturating_sub(growth),
            length: length.map(|length| if length < 0 { length } else { size }),
        });
        Ok(())
    }
}

/// The offset and width given to `vec`.
#[derive(Clone, Copy)]
struct Field {
    index: i64,
    bits: usize,
}

impl Field {
    fn new(vm: &mut Vm, arguments: &[Value]) -> Result<Field> {
        let (bits, index) = (vm.to_int(&arguments[2])?, vm.to_int(&arguments[1])?);
        if !matches!(bits, 1 | 2 | 4 | 8 | 16 | 32 | 64) {
            return Err(vm.error("Illegal number of bits in vec"));
        } else if bits == 64 {
            vm.warn(Category::Portable, "Bit vector size > 32 non-portable")?;
        }
        Ok(Field { index, bits: bits as usize })
    }

    /// The bytes that hold it, and how far up in the first it starts.
    fn place(self) -> Option<(std::ops::Range<usize>, usize)> {
        let bit = usize::try_from(self.index).ok()?.checked_mul(self.bits)?;
        Some((bit / 8..bit / 8 + self.bits.div_ceil(8), bit % 8))
    }

    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    fn bytes_of(vm: &mut Vm, value: &Value) -> Result<Str> {
        let mut text = vm.to_characters(value)?;
        if text.downgrade() {
            return Ok(text);
        }
        Err(vm.error("Use of strings with code points over 0xFF as arguments to vec is forbidden"))
    }

    fn read(self, vm: &mut Vm, value: &Value) -> Result<Value> {
        let found = match value {
            Value::Str(text) if !text.is_utf8() => self.number_in(text),
            _ => self.number_in(&Field::bytes_of(vm, value)?),
        };
        Ok(vm.taint_if_seen(found.into()))
    }

    #[inline]
    fn number_in(self, text: &Str) -> u64 {
        let Some((range, shift)) = self.place() else { return 0 };
        // A field that is cut short by the end of the string goes on with zeros.
        let bytes = range.map(|at| text.bytes().get(at).copied().unwrap_or(0));
        bytes.fold(0, |sum, byte| sum << 8 | u64::from(byte)) >> shift & self.mask()
    }

    /// Fails unless the string is of bytes, and long enough.
    #[inline]
    fn write_within(self, text: &mut Str, number: u64) -> Option<()> {
        let (range, shift) = self.place().filter(|place| place.0.end <= text.len() && !text.is_utf8())?;
        let number = number & self.mask();
        match &mut text.bytes_mut()[range] {
            [byte] => *byte = *byte & !(self.mask() << shift) as u8 | (number << shift) as u8,
            bytes => bytes.iter_mut().rev().zip(number.to_le_bytes()).for_each(|(byte, new)| *byte = new),
        }
        Some(())
    }
}

/// `vec` as something to assign to.
struct VecMagic {
    target: Ptr<Scalar>,
    field: Field,
}

impl VecMagic {
    fn value(&self, vm: &mut Vm) -> Result<Value> {
        let value = vm.get_scalar(&self.target)?;
        Ok(if value.is_defined() { value } else { vm.empty_string().into() })
    }
}

keshi_runtime::travellers! { VecMagic { target, field } Field { index, bits } }

impl ScalarMagic for VecMagic {
    fn get(&self, vm: &mut Vm, _: &Scalar) -> Result<Value> {
        let value = vm.get_scalar(&self.target)?;
        self.field.read(vm, &value)
    }

    fn set(&self, vm: &mut Vm, _: &Scalar, value: Value) -> Result<()> {
        let number = vm.to_number(&value)?.to_unsigned();
        let Some((range, _)) = self.field.place().filter(|place| place.0.end < string::MAX_LENGTH) else {
            let is_negative = self.field.index < 0;
            return Err(vm.error(if is_negative {
                "Negative offset to vec in lvalue context"
            } else {
                "Out of memory during vec in lvalue context"
            }));
        };
        let mut text = self.value(vm).and_then(|value| Field::bytes_of(vm, &value))?;
        release(&self.target);
        if text.len() < range.end {
            text.resize(range.end);
        }
        self.field.write_within(&mut text, number);
        vm.set_scalar(&self.target, vm.taint_if_seen(text.into()))
    }
}

/// `pos` as something to assign to.
struct PosMagic(Ptr<Scalar>);

keshi_runtime::travellers! { PosMagic { 0 } }

impl ScalarMagic for PosMagic {
    fn get(&self, vm: &mut Vm, _: &Scalar) -> Result<Value> {
        position_of(vm, &self.0)
    }

    fn set(&self, vm: &mut Vm, _: &Scalar, value: Value) -> Result<()> {
        set_position(vm, &self.0, &value)
    }
}

/// Warns if the last character of a string is cut short.
fn check_last_character(vm: &mut Vm, text: &Str) -> Result<()> {
    if !is_cut_short(text) {
        return Ok(());
    }
    vm.warn_by_default(
        Category::Utf8,
        format!("Malformed UTF-8 character (unexpected end of string) in {}", vm.operation()),
    )
}

/// The string whose characters `pos` counts.
fn position_text(vm: &mut Vm, scalar: &Scalar) -> Result<Str> {
    let value = vm.get_scalar(scalar)?;
    if value.is_defined() { vm.to_str(&value) } else { Ok(vm.empty_string()) }
}

fn position_of(vm: &mut Vm, scalar: &Scalar) -> Result<Value> {
    let Some(Position { offset, .. }) = scalar.position() else { return Ok(Value::Undef) };
    // A reference's text can change, so its position is kept in characters.
    if scalar.get().is_reference() {
        return Ok(offset.into());
    }
    let text = position_text(vm, scalar)?;
    Ok(if text.is_utf8() && !vm.has_hint(hint::BYTES) { text.char_offset(offset) } else { offset }.into())
}

fn set_position(vm: &mut Vm, scalar: &Scalar, value: &Value) -> Result<()> {
    if !value.is_defined() {
        scalar.set_position(None);
        return Ok(());
    }
    let (index, mut text) = (vm.to_int(value)?, position_text(vm, scalar)?);
    if text.is_utf8() && vm.has_hint(hint::BYTES) {
        text.set_utf8(false);
    }
    let index = if index < 0 { index + text.char_count() as i64 } else { index };
    let index = (index.max(0) as usize).min(text.char_count());
    let offset = if scalar.get().is_reference() { index } else { text.byte_offset(index) };
    scalar.set_position(Some(Position { offset, after_empty_match: false }));
    Ok(())
}
