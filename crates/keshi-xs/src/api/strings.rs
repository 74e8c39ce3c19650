//! Scalars as strings.

use super::prelude::*;
use keshi_runtime::string::MAX_LENGTH;
use keshi_text::utf8;

// Flags, as in `sv.h`.
const SET_MAGIC: u32 = 128;
const UNDEF_RETURNS_NULL: u32 = 2048;
const DROP_STRING: u32 = 4;
const APPEND_BYTES: u32 = 16384;
const APPEND_UTF8: u32 = 32768;

pub fn sv_2pv_flags(perl: &Perl, sv: Sv, length: Out<usize>, flags: u32) -> Result<*mut c_char> {
    if let Some(scalar) = sv.scalar().filter(|_| !sv.has(flag::MAGIC | flag::FOREIGN))
        && let Some(number) = peek(scalar, |value| if let Value::Int(number) = value { Some(*number) } else { None })
    {
        let text = Value::Int(number).plain_str();
        length.set(text.len());
        return Ok(perl.mirrors.open(scalar).show(text).cast());
    }
    let value = sv.read(perl, flags)?;
    if let (Value::Str(_) | Value::Numified(_), Some(scalar)) = (&value, sv.scalar())
        && scalar.mirror().is_none()
    {
        sv::terminate(scalar);
        let (start, size) =
            peek(scalar, |it| it.as_str().map(|text| (text.first_byte(), text.len()))).unwrap_or_default();
        length.set(size);
        return Ok(start.cast());
    }
    let (start, size) = match (&value, sv.scalar()) {
        (Value::Undef, _) if flags & UNDEF_RETURNS_NULL != 0 => (std::ptr::null_mut(), 0),
        (Value::False | Value::True, _) => (sv::truth_text(value.plain_truth()), value.plain_truth().into()),
        (Value::Str(_) | Value::Numified(_) | Value::Rich(_), Some(scalar)) if sv::flags_of(&value) & sv::POK != 0 => {
            drop(value);
            let view = perl.mirrors.open(scalar).view.get();
            (view.pv.cast(), view.cur)
        }
        (_, Some(scalar)) if value.is_number() || value.untainted().is_number() => {
            let text = sv.text(perl, 0)?;
            let size = text.len();
            (perl.mirrors.open(scalar).show(text).cast(), size)
        }
        _ => {
            let text = sv.text(perl, 0)?;
            // `SvUTF8` is to describe the text of an object that has just been converted.
            if let Some(scalar) = sv.scalar().filter(|_| value.is_defined()) {
                perl.mirrors.open(scalar).describe_text(text.is_utf8());
            }
            (perl.mortal_chars(&text), text.len())
        }
    };
    length.set(size);
    Ok(start)
}

/// `SvPVbyte` and `SvPVutf8`, which convert the scalar itself unless it is not to be changed.
pub fn keshi_encoded(perl: &Perl, sv: Sv, length: Out<usize>, is_utf8: bool, flags: u32) -> Result<*mut c_char> {
    let value = sv.read(perl, flags)?;
    if !value.is_defined() || value.as_str().is_some_and(|text| text.is_utf8() == is_utf8) || value.is_number() {
        drop(value);
        return sv_2pv_flags(perl, sv, length, flags & UNDEF_RETURNS_NULL);
    }
    if !sv.has(flag::READ_ONLY) && sv::flags_of(&value) & sv::POK != 0 {
        drop(value);
        if is_utf8 {
            sv_utf8_upgrade_flags_grow(perl, sv, 0, 0)?;
        } else {
            sv_utf8_downgrade_flags(perl, sv, false, 0)?;
        }
        return sv_2pv_flags(perl, sv, length, 0);
    }
    let mut text = sv.text(perl, 0)?;
    if is_utf8 {
        text.upgrade();
    } else if !text.downgrade() {
        return Err(perl.error("Wide character in subroutine entry"));
    }
    length.set(text.len());
    Ok(perl.mortal_chars(&text))
}

pub fn sv_pvn_force_flags(perl: &Perl, sv: Sv, length: Out<usize>, flags: u32) -> Result<*mut c_char> {
    let is_defined = sv.read(perl, flags)?.is_defined();
    sv.check_writable(perl)?;
    if !is_defined {
        sv.text(perl, 0)?;
    }
    sv.edit(perl, Start::Text, |text| text.make_room(text.len() + 1))?;
    let Some(scalar) = sv.scalar() else { return sv_2pv_flags(perl, sv, length, 0) };
    let view = perl.mirrors.open(scalar).view.get();
    length.set(view.cur);
    Ok(view.pv.cast())
}

pub fn sv_force_normal_flags(perl: &Perl, sv: Sv, flags: u32) -> Result<()> {
    sv.check_writable(perl)?;
    match sv.value() {
        Value::Str(_) | Value::Numified(_) if flags & DROP_STRING != 0 => sv.overwrite(perl, Value::Undef),
        text @ (Value::Str(_) | Value::Numified(_)) => {
            drop(text);
            sv_grow(perl, sv, 0)?;
        }
        Value::Glob(_) if sv.scalar().is_some() => sv.edit(perl, Start::Text, |_| {})?,
        _ => super::scalars::sv_unref_flags(perl, sv, flags),
    }
    Ok(())
}

pub fn sv_grow(perl: &Perl, sv: Sv, room: usize) -> Result<*mut c_char> {
    let Some(scalar) = sv.scalar().filter(|_| room < MAX_LENGTH) else {
        return Err(perl.error(if room < MAX_LENGTH { "Can't grow what is not a scalar" } else { "Out of memory!" }));
    };
    super::scalars::sv_unref_flags(perl, sv, 0);
    Ok(perl.mirrors.open(scalar).grow(scalar, room).cast())
}

/// Lets `edit` have bytes of C's, which are copied first if they are in the scalar's own buffer.
#[inline(always)]
fn edit_with(perl: &Perl, sv: Sv, start: Start, bytes: &[u8], edit: impl FnOnce(&mut Str, &[u8])) -> Result<()> {
    let is_inside = |value: &Value| {
        value.as_str().is_some_and(|text| bytes.as_ptr().addr().wrapping_sub(text.first_byte().addr()) < text.room())
    };
    if sv.scalar().is_some_and(|scalar| scalar.mirror().is_some() || peek(scalar, is_inside)) {
        let copy = Str::from_bytes(bytes);
        return sv.edit(perl, start, |text| edit(text, copy.bytes()));
    }
    sv.edit(perl, start, |text| edit(text, bytes))
}

/// Overwrites a plain string that has the room. False if the scalar has anything else.
#[inline(always)]
fn refill(scalar: &Scalar, bytes: &[u8]) -> bool {
    !scalar.has(flag::SLOW_WRITE | flag::FOREIGN)
        && peek(scalar, |value| match value {
            Value::Str(own) if !own.is_shared() && bytes.len() < own.room() => {
                // SAFETY: only the scalar has the string, which has the room. The bytes may be its own.
                unsafe {
                    own.first_byte().copy_from(bytes.as_ptr(), bytes.len());
                    own.accept(bytes.len(), own.is_utf8());
                }
                own.terminated().is_some()
            }
            _ => false,
        })
}

/// As in perl, it leaves the UTF-8 flag as it is.
pub fn sv_setpvn(perl: &Perl, sv: Sv, text: Chars, length: usize) -> Result<()> {
    let is_new = |scalar: &Scalar| scalar.mirror().is_none() && peek(scalar, |value| value.as_str().is_none());
    match sv.scalar() {
        _ if text.is_null() => sv.store(perl, Value::Undef),
        Some(scalar) if !perl.tainted.get() && refill(scalar, text.bytes(length)) => Ok(()),
        Some(scalar) if is_new(scalar) => {
            let is_utf8 = peek(scalar, sv::flags_of) & sv::UTF8 != 0;
            sv.store(perl, perl.taint(Str::for_c(text.bytes(length), is_utf8).into()))
        }
        _ => {
            let is_utf8 = super::fields::keshi_flags_of(perl, sv) & sv::UTF8 != 0;
            edit_with(perl, sv, Start::Empty, text.bytes(length), |text, bytes| {
                text.set_utf8(is_utf8);
                text.make_room(bytes.len() + 1);
                text.push_bytes(bytes);
            })
        }
    }
}

fn finish(perl: &Perl, sv: Sv, flags: u32) -> Result<()> {
    if flags & SET_MAGIC != 0 { super::magic::mg_set(perl, sv).map(drop) } else { Ok(()) }
}

pub fn sv_catpvn_flags(perl: &Perl, sv: Sv, text: Chars, length: usize, flags: i32) -> Result<()> {
    let flags = flags as u32;
    sv.read(perl, flags)?;
    edit_with(perl, sv, Start::Text, text.bytes(length), |text, bytes| match flags & (APPEND_BYTES | APPEND_UTF8) {
        0 => text.push_bytes(bytes),
        encoding => text.push_text(bytes, encoding == APPEND_UTF8),
    })?;
    finish(perl, sv, flags)
}

pub fn sv_catsv_flags(perl: &Perl, sv: Sv, source: Option<Sv>, flags: i32) -> Result<()> {
    let Some(source) = source else { return Ok(()) };
    let more = source.text(perl, flags as u32)?;
    sv.read(perl, flags as u32)?;
    sv.edit(perl, Start::Text, |text| text.push(&more))?;
    finish(perl, sv, flags as u32)
}

pub fn sv_copypv_flags(perl: &Perl, sv: Sv, source: Sv, flags: i32) -> Result<()> {
    let text = source.text(perl, flags as u32)?;
    sv.store(perl, perl.taint(Str::for_c(text.bytes(), text.is_utf8()).into()))
}

pub fn sv_insert_flags(
    perl: &Perl,
    sv: Sv,
    at: usize,
    count: usize,
    text: Chars,
    length: usize,
    flags: u32,
) -> Result<()> {
    sv.read(perl, flags)?;
    edit_with(perl, sv, Start::Text, text.bytes(length), |text, bytes| {
        // The offsets are of bytes, and need not be at the starts of characters.
        let is_utf8 = text.is_utf8();
        text.set_utf8(false);
        text.resize(text.len().max(at.saturating_add(count)));
        text.splice(at, at + count, bytes);
        text.set_utf8(is_utf8);
    })?;
    finish(perl, sv, SET_MAGIC)
}

pub fn sv_chop(perl: &Perl, sv: Sv, end: Chars) -> Result<()> {
    let Some(scalar) = sv.scalar().filter(|_| !end.is_null() && sv::flags_of(&sv.value()) & sv::POK != 0) else {
        return Ok(());
    };
    let view = perl.mirrors.open(scalar).view.get();
    let Some(count) = end.address().checked_sub(view.pv.addr()).filter(|count| *count <= view.cur) else {
        return Err(perl.error("panic: sv_chop was given a pointer outside the string"));
    };
    sv.edit(perl, Start::Text, |text| {
        let is_utf8 = text.is_utf8();
        text.set_utf8(false);
        text.splice(0, count, b"");
        text.set_utf8(is_utf8);
    })
}

/// Changes how a string is encoded and keeps all else, even in a read-only scalar.
fn recode(perl: &Perl, sv: Sv, change: impl FnOnce(&mut Str) -> bool) -> bool {
    let value = sv.value();
    let mut text = match &value {
        Value::Str(text) | Value::Numified(text) => text.clone(),
        Value::Rich(rich) if !matches!(rich.detail, Detail::Pattern(_)) => rich.text(),
        _ => return true,
    };
    let before = text.clone();
    let is_changed = change(&mut text);
    if is_changed && !text.same(&before) {
        sv.overwrite(
            perl,
            match &value {
                Value::Numified(_) => Value::Numified(text),
                Value::Rich(rich) if let Detail::Number(number) = rich.detail => {
                    Value::rich(text, Detail::Number(number))
                }
                Value::Rich(rich) if let Detail::Tainted(number) = rich.detail => {
                    Value::rich(text, Detail::Tainted(number))
                }
                _ => text.into(),
            },
        );
    }
    is_changed
}

pub fn sv_utf8_upgrade_flags_grow(perl: &Perl, sv: Sv, flags: i32, extra: usize) -> Result<usize> {
    if sv::flags_of(&sv.read(perl, flags as u32)?) & sv::POK == 0 && !sv.has(flag::READ_ONLY) {
        sv_pvn_force_flags(perl, sv, Out::NOWHERE, 0)?;
    }
    recode(perl, sv, |text| {
        text.upgrade();
        true
    });
    let length = sv.value().plain_str().len();
    if extra > 0 {
        sv_grow(perl, sv, length.saturating_add(extra).saturating_add(1))?;
    }
    Ok(length)
}

pub fn sv_utf8_downgrade_flags(perl: &Perl, sv: Sv, may_fail: bool, flags: u32) -> Result<bool> {
    sv.read(perl, flags)?;
    let is_done = recode(perl, sv, Str::downgrade);
    if is_done || may_fail { Ok(is_done) } else { Err(perl.error("Wide character in subroutine entry")) }
}

pub fn sv_utf8_encode(perl: &Perl, sv: Sv) -> Result<()> {
    sv.check_writable(perl)?;
    sv_utf8_upgrade_flags_grow(perl, sv, sv::WITH_GET_MAGIC as i32, 0)?;
    keshi_set_utf8(perl, sv, false);
    Ok(())
}

pub fn sv_utf8_decode(perl: &Perl, sv: Sv) -> bool {
    let is_valid = |text: &mut Str| {
        let is_valid = utf8::is_valid(text.bytes());
        text.set_utf8(is_valid && !text.bytes().is_ascii());
        is_valid
    };
    recode(perl, sv, Str::downgrade) && recode(perl, sv, is_valid)
}

/// `SvUTF8_on` and `SvUTF8_off`, which leave a buffer of the scalar's own where it is.
pub fn keshi_set_utf8(current: &Perl, sv: Sv, is_utf8: bool) {
    let Some(scalar) = sv.scalar() else { return };
    if scalar.mirror().is_none() && peek(scalar, |value| matches!(value, Value::Str(text) if !text.is_shared())) {
        if let Value::Str(mut text) = scalar.replace(Value::Undef) {
            text.set_utf8(is_utf8);
            scalar.replace(text.into());
        }
        return;
    }
    let mirror = current.mirrors.open(scalar);
    match mirror.view.get() {
        view if view.flags & (sv::ROK | sv::GLOB) != 0 => mirror.describe_text(is_utf8),
        view => {
            let flags = if is_utf8 { view.flags | sv::UTF8 } else { view.flags & !sv::UTF8 };
            mirror.view.set(crate::mirror::View { flags, ..view });
        }
    }
}

pub fn sv_len_utf8_flags(perl: &Perl, sv: Option<Sv>, flags: u32) -> Result<usize> {
    sv.map_or(Ok(0), |sv| Ok(sv.text(perl, flags)?.char_count()))
}

fn texts(perl: &Perl, operands: [Option<Sv>; 2], flags: u32) -> Result<[Str; 2]> {
    let [left, right] = operands.map(|sv| move || sv.map_or_else(|| Ok(Str::default()), |sv| sv.text(perl, flags)));
    Ok([left()?, right()?])
}

pub fn sv_cmp_flags(perl: &Perl, left: Option<Sv>, right: Option<Sv>, flags: u32) -> Result<i32> {
    texts(perl, [left, right], flags).map(|[left, right]| left.cmp(&right) as i32)
}

pub fn sv_eq_flags(perl: &Perl, left: Option<Sv>, right: Option<Sv>, flags: u32) -> Result<i32> {
    texts(perl, [left, right], flags).map(|[left, right]| i32::from(left == right))
}

pub fn sv_cmp_locale_flags(perl: &Perl, left: Option<Sv>, right: Option<Sv>, flags: u32) -> Result<i32> {
    let order =
        perl.call_helper("use locale; $_[0] cmp $_[1]", &texts(perl, [left, right], flags)?.map(Value::from))?;
    Ok(order.first().map_or(0, |order| order.plain_number().clamped() as i32))
}

pub fn keshi_sprintf(
    perl: &Perl,
    pattern: Chars,
    length: usize,
    is_utf8: bool,
    items: Items,
    count: usize,
) -> Result<Sv> {
    let mut arguments = vec![Str::new(pattern.bytes(length), is_utf8).into()];
    for item in items.first(count) {
        arguments.push(item.unwrap_or(perl.undef()).fetch(perl)?);
    }
    Ok(perl.mortal(perl.run(|vm| vm.call_builtin(keshi_vm::Builtin::Sprintf, &arguments))?))
}

pub fn keshi_has_property(_perl: &Perl, code: u64, property: Chars) -> bool {
    let name = String::from_utf8_lossy(property.until_nul().unwrap_or_default());
    keshi_regex::unicode::Property::named(&name, false).is_some_and(|property| property.contains(code))
}

/// Writes the UTF-8 of the whole mapping, and gives its length.
pub fn keshi_change_case(_perl: &Perl, code: u64, kind: c_char, output: Out<u8>) -> usize {
    use keshi_text::case::Case;
    let cases = [(b'u', Case::Upper), (b'l', Case::Lower), (b't', Case::Title)];
    let case = cases.into_iter().find(|case| case.0 == kind as u8).map_or(Case::Fold, |case| case.1);
    let mut bytes = Vec::new();
    case.of(code).iter().for_each(|code| utf8::encode(*code, &mut bytes));
    output.fill(&bytes);
    bytes.len()
}

/// `SvPV_shrink_to_cur`.
pub fn keshi_shrink(current: &Perl, sv: Sv) {
    if let Value::Str(text) = sv.value()
        && text.room() > text.len() + text.len() / 4 + 16
    {
        sv.overwrite(current, Str::for_c(text.bytes(), text.is_utf8()).into());
    }
}
