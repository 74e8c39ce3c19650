//! MIME::Base64 and MIME::QuotedPrint.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig, general_purpose::STANDARD};
use keshi_runtime::Str;
use keshi_vm::native::Bytes;
use keshi_vm::{Result, Vm, native};

const LINE_LENGTH: usize = 76;

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs("MIME::Base64", &[ENCODE_BASE64, ENCODED_BASE64_LENGTH, DECODE_BASE64, DECODED_BASE64_LENGTH]);
    vm.define_subs("MIME::QuotedPrint", &[ENCODE_QP, DECODE_QP]);
    Ok(())
}

fn line_ending(eol: Option<Str>) -> Str {
    eol.unwrap_or_else(|| "\n".into())
}

#[native(proto = "$;$")]
fn encode_base64(bytes: Bytes, eol: Option<Str>) -> Str {
    let (text, ending) = (STANDARD.encode(&*bytes), line_ending(eol));
    let lines = text.as_bytes().chunks(LINE_LENGTH).flat_map(|line| [line, ending.bytes()]);
    Str::from_bytes(&lines.collect::<Vec<_>>().concat())
}

#[native(proto = "$;$")]
fn encoded_base64_length(bytes: Bytes, eol: Option<Str>) -> usize {
    encode_base64(bytes, eol).len()
}

#[native(proto = "$")]
fn decoded_base64_length(text: Str) -> usize {
    decode_base64(text).len()
}

/// Other characters are skipped, and padding ends the data.
#[native(proto = "$")]
fn decode_base64(text: Str) -> Str {
    let letters = text.bytes().iter().copied().take_while(|&byte| byte != b'=');
    let mut letters: Vec<u8> = letters.filter(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)).collect();
    letters.truncate(letters.len() - (letters.len() % 4 == 1) as usize);
    let lenient = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent);
    Str::from_bytes(&GeneralPurpose::new(&base64::alphabet::STANDARD, lenient).decode(letters).unwrap_or_default())
}

#[native(proto = "$;$$")]
fn encode_qp(bytes: Bytes, eol: Option<Str>, binmode: bool) -> Str {
    let ending = line_ending(eol);
    let keeps_lines = !ending.is_empty() && !binmode;
    let (soft_break, mut output, mut column) = ([b"=", ending.bytes()].concat(), Vec::new(), 0);
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        let body = line.strip_suffix(b"\n").unwrap_or(line);
        let blanks_start = body.iter().rposition(|byte| !b" \t".contains(byte)).map_or(0, |at| at + 1);
        let is_hard_break = keeps_lines && body.len() < line.len();
        let bytes = if is_hard_break { body } else { line };
        for (at, &byte) in bytes.iter().enumerate() {
            let is_plain = at < blanks_start && matches!(byte, b'\t' | b' '..=b'<' | b'>'..=b'~');
            let width = if is_plain { 1 } else { 3 };
            // The last column is for the `=` of a soft break, unless the line ends here anyway.
            let room = LINE_LENGTH - !(is_hard_break && at + 1 == bytes.len()) as usize;
            if !ending.is_empty() && column + width > room {
                output.extend_from_slice(&soft_break);
                column = 0;
            }
            if is_plain {
                output.push(byte)
            } else {
                output.extend_from_slice(format!("={byte:02X}").as_bytes())
            }
            column += width;
        }
        if is_hard_break {
            output.extend_from_slice(ending.bytes());
            column = 0;
        }
    }
    if !ending.is_empty() && column > 0 {
        output.extend_from_slice(&soft_break);
    }
    Str::from_bytes(&output)
}

#[native(proto = "$")]
fn decode_qp(text: Str) -> Str {
    let mut output = Vec::new();
    for line in text.bytes().split_inclusive(|&byte| byte == b'\n') {
        let body = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n"));
        let mut rest = body.unwrap_or(line);
        while let ([shorter @ .., b' ' | b'\t'], Some(_)) = (rest, body) {
            rest = shorter;
        }
        let is_soft_break = body.is_some() && rest.ends_with(b"=");
        rest = &rest[..rest.len() - is_soft_break as usize];
        while let [first, tail @ ..] = rest {
            let digit = |at: usize| (*tail.get(at)? as char).to_digit(16);
            let escaped = digit(0).zip(digit(1)).filter(|_| *first == b'=').map(|(high, low)| (high * 16 + low) as u8);
            output.push(escaped.unwrap_or(*first));
            rest = &tail[2 * escaped.is_some() as usize..];
        }
        output.extend((body.is_some() && !is_soft_break).then_some(b'\n'));
    }
    Str::from_bytes(&output)
}
