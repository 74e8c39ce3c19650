//! MIME::Base64 and MIME::QuotedPrint.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig, general_purpose::STANDARD};
use keshi_runtime::{Str, Value};
use keshi_vm::{Arguments, Context, Result, Vm};

const LINE_LENGTH: usize = 76;

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_natives(
        "MIME::Base64",
        &[
            ("encode_base64 $;$", |vm, arguments, _| Ok(encode(vm, arguments)?[..].into())),
            ("encoded_base64_length $;$", |vm, arguments, _| Ok(encode(vm, arguments)?.len().into())),
            ("decode_base64 $", |vm, arguments, _| Ok(decode(vm, arguments)?[..].into())),
            ("decoded_base64_length $", |vm, arguments, _| Ok(decode(vm, arguments)?.len().into())),
        ],
    );
    vm.define_natives("MIME::QuotedPrint", &[("encode_qp $;$$", encode_quoted), ("decode_qp $", decode_quoted)]);
    Ok(())
}

fn line_ending(vm: &mut Vm, arguments: &[Value]) -> Result<Str> {
    arguments.defined(1).map_or(Ok("\n".into()), |ending| vm.to_str(ending))
}

fn encode(vm: &mut Vm, arguments: &[Value]) -> Result<Vec<u8>> {
    let (text, ending) = (STANDARD.encode(vm.to_bytes(arguments.at(0))?.bytes()), line_ending(vm, arguments)?);
    Ok(text.as_bytes().chunks(LINE_LENGTH).flat_map(|line| [line, ending.bytes()]).collect::<Vec<_>>().concat())
}

/// Other characters are skipped, and padding ends the data.
fn decode(vm: &mut Vm, arguments: &[Value]) -> Result<Vec<u8>> {
    let text = vm.to_str(arguments.at(0))?;
    let letters = text.bytes().iter().copied().take_while(|&byte| byte != b'=');
    let mut letters: Vec<u8> = letters.filter(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)).collect();
    letters.truncate(letters.len() - (letters.len() % 4 == 1) as usize);
    let lenient = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent);
    Ok(GeneralPurpose::new(&base64::alphabet::STANDARD, lenient).decode(letters).unwrap_or_default())
}

fn encode_quoted(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (data, ending) = (vm.to_bytes(arguments.at(0))?, line_ending(vm, arguments)?);
    let keeps_lines = !ending.is_empty() && !vm.is_true(arguments.at(2))?;
    let (soft_break, mut output, mut column) = ([b"=", ending.bytes()].concat(), Vec::new(), 0);
    for line in data.bytes().split_inclusive(|&byte| byte == b'\n') {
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
    Ok(output[..].into())
}

fn decode_quoted(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (text, mut output) = (vm.to_str(arguments.at(0))?, Vec::new());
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
    Ok(output[..].into())
}
