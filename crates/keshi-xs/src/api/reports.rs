//! Exceptions and warnings.

use super::prelude::*;

/// The scalar as a message: with the place, unless it is a reference or ends a line.
fn located(perl: &Perl, sv: Sv) -> Result<Value> {
    let value = sv.fetch(perl)?;
    if value.is_reference() {
        return Ok(value);
    }
    let mut text = value.plain_str();
    if text.bytes().last() != Some(&b'\n') {
        text.push(&perl.ask(Vm::location_text));
    }
    Ok(text.into())
}

pub fn keshi_throw(perl: &Perl, sv: Sv) -> Result<()> {
    let exception = located(perl, sv)?;
    perl.run(|vm| Err(vm.throw(exception)))
}

pub fn warn_sv(perl: &Perl, sv: Sv) -> Result<()> {
    let warning = located(perl, sv)?;
    perl.run(|vm| vm.emit_warning(warning))
}

pub fn keshi_location(perl: &Perl) -> Sv {
    perl.mortal(perl.ask(Vm::location_text).into())
}

/// Whether any of up to four packed categories has a bit: 0 to be on, and 1 to be fatal. `None` outside any pragma.
fn has_bit(perl: &Perl, categories: u32, bit: usize) -> Option<bool> {
    if super::contexts::are_warnings_silenced(perl) {
        return Some(false);
    }
    let bits = perl.ask(|vm| vm.pragmas()?.warnings.0.clone())?;
    let mut named = categories.to_le_bytes().into_iter().enumerate().filter(|(index, it)| *index == 0 || *it != 0);
    Some(named.any(|(_, it)| {
        bits.get(usize::from(it) / 4).is_some_and(|byte| byte >> (usize::from(it) % 4 * 2 + bit) & 1 != 0)
    }))
}

pub fn ckwarn(perl: &Perl, categories: u32) -> bool {
    has_bit(perl, categories, 0).unwrap_or_else(|| perl.ask(|vm| vm.globs.warn_flag.scalar().get().plain_truth()))
}

pub fn ckwarn_d(perl: &Perl, categories: u32) -> bool {
    has_bit(perl, categories, 0).unwrap_or(true)
}

pub fn keshi_warner(perl: &Perl, categories: u32, message: Sv) -> Result<()> {
    if has_bit(perl, categories, 1) == Some(true) { keshi_throw(perl, message) } else { warn_sv(perl, message) }
}
