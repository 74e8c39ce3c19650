//! Making, assigning and freeing scalars, and references.

use super::prelude::*;

/// For an object whose count C is about to take to zero.
pub fn keshi_free(current: &Perl, sv: Sv) -> Result<()> {
    if sv.count() == 0 {
        return Err(current.error("Attempt to free unreferenced scalar"));
    }
    sv.adopt().discard();
    Ok(())
}

pub fn newSV(perl: &Perl, length: usize) -> Result<Sv> {
    let sv = Sv::new(Value::Undef);
    if length > 0 {
        super::strings::sv_grow(perl, sv, length.saturating_add(1)).inspect_err(|_| drop(sv.adopt()))?;
    }
    Ok(sv)
}

pub fn sv_newmortal(perl: &Perl) -> Sv {
    perl.mortal(Value::Undef)
}

pub fn newSViv(perl: &Perl, number: i64) -> Sv {
    if perl.tainted.get() { Sv::new(perl.taint(number.into())) } else { Sv::new(number.into()) }
}

pub fn newSVuv(perl: &Perl, number: u64) -> Sv {
    Sv::new(perl.taint(number.into()))
}

pub fn newSVnv(perl: &Perl, number: f64) -> Sv {
    Sv::new(perl.taint(number.into()))
}

pub fn newSVpvn_flags(perl: &Perl, text: Chars, length: usize, flags: u32) -> Sv {
    let copy = || Value::Str(Str::for_c(text.bytes(length), flags & sv::UTF8 != 0));
    let sv = match perl.tainted.get() {
        _ if text.is_null() => Sv::new(Value::Undef),
        true => Sv::new(perl.taint(copy())),
        false => Sv::new(copy()),
    };
    if flags & sv::TEMP != 0 { perl.mortalize(sv) } else { sv }
}

/// C may write into a copy's buffer, so only a longer string is shared.
const LONGEST_COPIED: usize = 256;

/// A new scalar, if the source has one of the commonest values and nothing else.
#[inline(always)]
fn plain_copy(perl: &Perl, source: Sv) -> Option<Sv> {
    let scalar = source.scalar().filter(|_| !source.has(flag::MAGIC | flag::FOREIGN) && !perl.tainting.get())?;
    peek(scalar, |value| match value {
        Value::Int(number) => Some(Sv::new(Value::Int(*number))),
        Value::Str(text) if text.len() <= LONGEST_COPIED => {
            Some(Sv::new(Str::for_c(text.bytes(), text.is_utf8()).into()))
        }
        _ => None,
    })
}

fn own_copy(perl: &Perl, source: Sv, flags: u32) -> Result<Value> {
    if matches!(source.kind(), Kind::Array | Kind::Hash) {
        let kind = source.reference().reference_type().unwrap_or_default();
        return Err(perl.error(format!("Bizarre copy of {kind} in subroutine entry")));
    }
    Ok(perl.taint(match source.read(perl, flags)? {
        Value::Str(text) if text.len() <= LONGEST_COPIED => Str::for_c(text.bytes(), text.is_utf8()).into(),
        value => sv::copied(value),
    }))
}

pub fn newSVsv_flags(perl: &Perl, source: Option<Sv>, flags: i32) -> Result<Option<Sv>> {
    source
        .map(|source| plain_copy(perl, source).map_or_else(|| own_copy(perl, source, flags as u32).map(Sv::new), Ok))
        .transpose()
}

pub fn newRV_noinc(_perl: &Perl, referent: Sv) -> Sv {
    Sv::new(referent.adopt())
}

pub fn sv_setiv(perl: &Perl, sv: Sv, number: i64) -> Result<()> {
    if perl.tainted.get() { sv.store(perl, perl.taint(number.into())) } else { sv.store(perl, number.into()) }
}

pub fn sv_setuv(perl: &Perl, sv: Sv, number: u64) -> Result<()> {
    sv.store(perl, perl.taint(number.into()))
}

pub fn sv_setnv(perl: &Perl, sv: Sv, number: f64) -> Result<()> {
    sv.store(perl, perl.taint(number.into()))
}

pub fn sv_set_bool(perl: &Perl, sv: Sv, truth: bool) -> Result<()> {
    sv.store(perl, truth.into())
}

pub fn sv_set_undef(perl: &Perl, sv: Sv) -> Result<()> {
    if sv == perl.undef() { Ok(()) } else { sv.store(perl, Value::Undef) }
}

pub fn sv_setrv_noinc(perl: &Perl, sv: Sv, referent: Sv) -> Result<()> {
    sv.store(perl, referent.adopt())
}

pub fn sv_setsv_flags(perl: &Perl, target: Sv, source: Option<Sv>, flags: i32) -> Result<()> {
    if source == Some(target) {
        return Ok(());
    }
    target.store(perl, own_copy(perl, source.unwrap_or(perl.undef()), flags as u32)?)
}

pub fn sv_unref_flags(perl: &Perl, sv: Sv, flags: u32) {
    const AT_ONCE: u32 = 1;
    let old = sv.value();
    if old.is_reference() {
        sv.overwrite(perl, Value::Undef);
        if flags & AT_ONCE == 0 && old.referent().is_some_and(|referent| referent.count() == 1) {
            perl.mortal(old);
        }
    }
}

pub fn sv_rvweaken(perl: &Perl, sv: Sv) -> Result<Sv> {
    change_strength(perl, sv, "weaken", Scalar::weaken)
}

pub fn sv_rvunweaken(perl: &Perl, sv: Sv) -> Result<Sv> {
    change_strength(perl, sv, "unweaken", Scalar::unweaken)
}

fn change_strength(perl: &Perl, sv: Sv, name: &str, change: fn(&Scalar)) -> Result<Sv> {
    let (is_defined, is_reference) = (sv.value().is_defined(), sv.value().is_reference());
    let Some(scalar) = sv.scalar().filter(|_| is_reference) else {
        return if is_defined { Err(perl.error(format!("Can't {name} a nonreference"))) } else { Ok(sv) };
    };
    sv.check_writable(perl)?;
    change(scalar);
    crate::mirror::sync(scalar).inspect(|mirror| mirror.close());
    Ok(sv)
}

pub fn sv_2bool_flags(perl: &Perl, sv: Sv, flags: i32) -> Result<bool> {
    match sv.read(perl, flags as u32)? {
        value if value.is_blessed() => perl.run(|vm| vm.is_true(&value)),
        value => Ok(value.plain_truth()),
    }
}

pub fn keshi_is_bool(_current: &Perl, sv: ConstSv) -> bool {
    matches!(sv.value(), Value::False | Value::True)
}

pub fn sv_tainted(_perl: &Perl, sv: Sv) -> bool {
    sv.value().is_tainted()
}

pub fn sv_untaint(perl: &Perl, sv: Sv) {
    if sv.value().is_tainted() {
        sv.overwrite(perl, sv.value().untainted());
    }
}

pub fn keshi_taint(perl: &Perl, sv: Sv) {
    if perl.tainting.get() {
        sv.overwrite(perl, perl.ask(|vm| vm.tainted(sv.value())));
    }
}

pub fn keshi_refuse_taint(perl: &Perl, operation: Chars) -> Result<()> {
    perl.run(|vm| vm.refuse_taint(&Str::from_bytes(operation.until_nul().unwrap_or_default()).text()))
}

pub fn sv_dump(perl: &Perl, sv: Option<Sv>) -> Result<()> {
    let reference = sv.unwrap_or(perl.undef()).reference();
    let target = if let Value::ScalarRef(_) = reference { "${$_[0]}" } else { "$_[0]" };
    perl.call_helper(&format!("require Devel::Peek; &Devel::Peek::Dump({target})"), &[reference]).map(drop)
}
