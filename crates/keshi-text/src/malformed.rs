//! What is wrong with a sequence that is not well-formed UTF-8, in perl's words.

use crate::utf8::{self, is_continuation};

/// The length of the faulty sequence that `bytes` starts with, and a message for each of its faults.
pub fn describe(bytes: &[u8]) -> (usize, Vec<String>) {
    let dump = |bytes: &[u8]| bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect::<String>();
    let fault = |shown: &[u8], what: String| format!("Malformed UTF-8 character: {} ({what})", dump(shown));
    let Some(&first) = bytes.first() else { return (0, Vec::new()) };
    if is_continuation(first) {
        let what = format!("unexpected continuation byte {first:#04x}, with no preceding start byte");
        return (1, vec![fault(&bytes[..1], what)]);
    }
    let needed = utf8::sequence_length(first);
    let available = &bytes[..needed.min(bytes.len())];
    let length = 1 + available[1..].iter().take_while(|byte| is_continuation(**byte)).count();
    // The value of the first `count` bytes, if `filler` made up the rest.
    let completed = |count: usize, filler: u8| {
        let rest = bytes[1..count].iter().map(|byte| byte & 0x3f).chain(std::iter::repeat_n(filler, needed - count));
        rest.fold(u128::from(first) & (0x7f >> needed), |code, bits| code << 6 | u128::from(bits))
    };
    let shortest = u128::from(utf8::least_of_length(needed));

    let mut faults = Vec::new();
    if completed(length, 0) > i64::MAX as u128 {
        faults.push(fault(&bytes[..length], "overflows".into()));
    }
    if available.len() < needed {
        let plural = if available.len() == 1 { "" } else { "s" };
        faults.push(fault(available, format!("too short; {} byte{plural} available, need {needed}", available.len())));
    }
    if let Some(stray) = available.get(length) {
        let place = if length == 1 { "immediately".into() } else { format!("{length} bytes") };
        let what = format!("unexpected non-continuation byte {stray:#04x}, {place} after start byte {first:#04x}");
        faults.push(fault(available, format!("{what}; need {needed} bytes, got {length}")));
    }
    match (1..=length).find(|count| completed(*count, 0x3f) < shortest) {
        Some(_) if length == needed => {
            let (code, mut proper) = (completed(length, 0) as u64, Vec::new());
            utf8::encode(code, &mut proper);
            let (prefix, width) = (if code > 0x10_FFFF { "0x" } else { "U+" }, if code < 256 { 2 } else { 4 });
            let what = format!("overlong; instead use {} to represent {prefix}{code:0width$X}", dump(&proper));
            faults.push(fault(available, what));
        }
        Some(count) => {
            let what = format!("any UTF-8 sequence that starts with \"{}\" is overlong", dump(&bytes[..count]));
            let advice = "which can and should be represented with a different, shorter sequence";
            faults.push(fault(&bytes[..length], format!("{what} {advice}")));
        }
        None => {}
    }
    (length, faults)
}
