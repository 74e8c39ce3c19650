//! Converting a whole string, with a substitute or a complaint for each part that does not convert.
//!
//! Each direction gives the result, and the part of the source that is left.

use super::check::{Check, HTMLCREF, PERLQQ, STOP_AT_PARTIAL, XMLCREF};
use keshi_runtime::Str;
use keshi_runtime::encoding::{Encoding, Problem};
use keshi_vm::{Result, Vm};

pub fn decode(vm: &mut Vm, named: &Encoding, mut source: Str, check: &Check) -> Result<(Str, Str)> {
    if !source.downgrade() {
        return Err(vm.error("Wide character"));
    }
    let (encoding, mark) = named.settle_byte_order(source.bytes());
    let (mut rest, mut output) = (&source.bytes()[mark..], Vec::with_capacity(source.len()));
    loop {
        let (used, problem) = encoding.decode(rest, &mut output);
        rest = &rest[used..];
        let bad = match problem {
            Some(Problem::Malformed(length)) => &rest[..length],
            // Encodings that work from a table drop an incomplete last character without a word.
            Some(Problem::Incomplete) if check.flags & STOP_AT_PARTIAL == 0 && encoding.is_unicode() => rest,
            Some(Problem::Incomplete) if encoding.is_wide() => &rest[..1],
            _ => break,
        };
        if encoding.is_wide() {
            // These go on whatever the check says, and leave only a last incomplete unit.
            let width = encoding.unit_width();
            let is_unpaired = bad.len() == 2 && rest.len() >= 4;
            check.complain(vm, || encoding.decoding_complaint(if is_unpaired { &rest[..4] } else { bad }))?;
            if bad.len() < width {
                break;
            }
            output.extend_from_slice("\u{fffd}".as_bytes());
            rest = &rest[bad.len() / width * width..];
            continue;
        }
        let spelled = |spell: fn(&u8) -> String| Str::from(bad.iter().map(spell).collect::<String>());
        if check.complain(vm, || encoding.decoding_complaint(bad))? {
            break;
        }
        let mut substitute = match check.ask(vm, bad.iter().map(|&byte| byte.into()))? {
            Some(text) => text,
            None if check.flags & HTMLCREF != 0 && encoding.is_unicode() => spelled(|byte| format!("&#{byte};")),
            None if check.flags & XMLCREF != 0 && encoding.is_unicode() => spelled(|byte| format!("&#x{byte:02X};")),
            None if check.flags & (PERLQQ | HTMLCREF | XMLCREF) != 0 => spelled(|byte| format!("\\x{byte:02X}")),
            None => {
                output.extend_from_slice("\u{fffd}".as_bytes());
                rest = &rest[bad.len()..];
                continue;
            }
        };
        substitute.upgrade();
        output.extend_from_slice(substitute.bytes());
        rest = &rest[bad.len()..];
    }
    Ok((Str::new(&output, true), Str::from_bytes(rest)))
}

pub fn encode(vm: &mut Vm, named: &Encoding, mut source: Str, check: &Check) -> Result<(Str, Str)> {
    let leaves_bytes = !source.is_utf8() && named.is_unicode() && !named.is_wide();
    source.upgrade();
    let (encoding, mut rest) = (named.settle_byte_order(b"").0, source.bytes());
    let mut output = Vec::with_capacity(rest.len());
    output.extend_from_slice(named.byte_order_mark());
    loop {
        let (used, problem) = encoding.encode(rest, &mut output);
        rest = &rest[used..];
        let Some((code, length)) = problem else { break };
        if check.complain(vm, || encoding.encoding_complaint(code))? && !encoding.is_wide() {
            break;
        }
        rest = &rest[length..];
        if encoding.is_wide() {
            encoding.write_substitute(&mut output);
            continue;
        } else if let Some(mut substitute) = check.ask(vm, [code])? {
            if !substitute.downgrade() {
                return Err(vm.error("Wide character"));
            }
            output.extend_from_slice(substitute.bytes());
            continue;
        }
        let substitute = match check.flags {
            flags if flags & PERLQQ != 0 && encoding.is_unicode() => format!("\\x{{{code:04X}}}"),
            flags if flags & PERLQQ != 0 => format!("\\x{{{code:04x}}}"),
            flags if flags & HTMLCREF != 0 => format!("&#{code};"),
            flags if flags & XMLCREF != 0 => format!("&#x{code:x};"),
            _ => {
                encoding.write_substitute(&mut output);
                continue;
            }
        };
        encoding.encode(substitute.as_bytes(), &mut output);
    }
    Ok((Str::from_bytes(&output), Str::new(rest, !leaves_bytes || !rest.is_empty())))
}
