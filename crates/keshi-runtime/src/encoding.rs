//! Character encodings under the names that Encode gives them. See `perldoc Encode::Supported`.
//!
//! Invariant: text on the Perl side is always UTF-8, and a conversion stops before the first
//! thing that it cannot convert, so that the caller chooses the substitute.

use crate::codepoint;
use encoding_rs::{DecoderResult, EncoderResult};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Big,
    Little,
    /// Told by a byte order mark.
    Marked,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scheme {
    Utf8 {
        strict: bool,
    },
    /// Each byte up to this one is its own code point.
    Direct(u8),
    Ucs2(Order),
    Utf16(Order),
    Utf32(Order),
    /// The label of the table in `encoding_rs`.
    Table(&'static str),
}

#[derive(Clone, PartialEq, Eq)]
pub struct Encoding {
    name: &'static str,
    scheme: Scheme,
}

/// Why decoding stopped.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Problem {
    /// This many bytes make no character.
    Malformed(usize),
    /// The input ends inside a character.
    Incomplete,
}

/// Name, scheme and aliases. Case and punctuation do not count in a look-up.
const ENCODINGS: &[(&str, Scheme, &str)] = &[
    ("utf-8-strict", Scheme::Utf8 { strict: true }, "utf8 cp65001"),
    ("ascii", Scheme::Direct(0x7f), "usascii c ansix341968 646 iso646us"),
    ("iso-8859-1", Scheme::Direct(0xff), "latin1 l1"),
    ("UCS-2BE", Scheme::Ucs2(Order::Big), "ucs2 iso106461"),
    ("UCS-2LE", Scheme::Ucs2(Order::Little), ""),
    ("UTF-16", Scheme::Utf16(Order::Marked), ""),
    ("UTF-16BE", Scheme::Utf16(Order::Big), ""),
    ("UTF-16LE", Scheme::Utf16(Order::Little), ""),
    ("UTF-32", Scheme::Utf32(Order::Marked), "ucs4"),
    ("UTF-32BE", Scheme::Utf32(Order::Big), "ucs4be"),
    ("UTF-32LE", Scheme::Utf32(Order::Little), "ucs4le"),
    ("iso-8859-2", Scheme::Table("iso-8859-2"), "latin2"),
    ("iso-8859-3", Scheme::Table("iso-8859-3"), "latin3"),
    ("iso-8859-4", Scheme::Table("iso-8859-4"), "latin4"),
    ("iso-8859-5", Scheme::Table("iso-8859-5"), "cyrillic"),
    ("iso-8859-6", Scheme::Table("iso-8859-6"), "arabic"),
    ("iso-8859-7", Scheme::Table("iso-8859-7"), "greek"),
    ("iso-8859-8", Scheme::Table("iso-8859-8"), "hebrew"),
    ("iso-8859-9", Scheme::Table("windows-1254"), "latin5"),
    ("iso-8859-10", Scheme::Table("iso-8859-10"), "latin6"),
    ("iso-8859-11", Scheme::Table("windows-874"), "thai tis620"),
    ("iso-8859-13", Scheme::Table("iso-8859-13"), "latin7"),
    ("iso-8859-14", Scheme::Table("iso-8859-14"), "latin8"),
    ("iso-8859-15", Scheme::Table("iso-8859-15"), "latin9 latin0"),
    ("iso-8859-16", Scheme::Table("iso-8859-16"), "latin10"),
    ("cp866", Scheme::Table("ibm866"), "ibm866"),
    ("cp874", Scheme::Table("windows-874"), "windows874"),
    ("cp1250", Scheme::Table("windows-1250"), "windows1250 winlatin2"),
    ("cp1251", Scheme::Table("windows-1251"), "windows1251 wincyrillic"),
    ("cp1252", Scheme::Table("windows-1252"), "windows1252 winlatin1"),
    ("cp1253", Scheme::Table("windows-1253"), "windows1253 wingreek"),
    ("cp1254", Scheme::Table("windows-1254"), "windows1254 winturkish"),
    ("cp1255", Scheme::Table("windows-1255"), "windows1255 winhebrew"),
    ("cp1256", Scheme::Table("windows-1256"), "windows1256 winarabic"),
    ("cp1257", Scheme::Table("windows-1257"), "windows1257 winbaltic"),
    ("cp1258", Scheme::Table("windows-1258"), "windows1258 winvietnamese"),
    ("koi8-r", Scheme::Table("koi8-r"), ""),
    ("koi8-u", Scheme::Table("koi8-u"), ""),
    ("MacRoman", Scheme::Table("macintosh"), "macintosh"),
    ("MacCyrillic", Scheme::Table("x-mac-cyrillic"), ""),
    ("shiftjis", Scheme::Table("shift_jis"), "sjis"),
    ("cp932", Scheme::Table("shift_jis"), "windows31j"),
    ("euc-jp", Scheme::Table("euc-jp"), "ujis"),
    ("euc-kr", Scheme::Table("euc-kr"), ""),
    ("cp949", Scheme::Table("euc-kr"), "uhc ksc56011987"),
    ("euc-cn", Scheme::Table("gbk"), "gb2312"),
    ("cp936", Scheme::Table("gbk"), "gbk"),
    ("big5-eten", Scheme::Table("big5"), "big5"),
    ("big5-hkscs", Scheme::Table("big5"), ""),
    ("cp950", Scheme::Table("big5"), ""),
];

impl Encoding {
    pub fn find(name: &[u8]) -> Option<Encoding> {
        // Only the hyphen tells Perl's lax form from the standard one.
        if name.trim_ascii().eq_ignore_ascii_case(b"utf8") {
            return Some(Encoding { name: "utf8", scheme: Scheme::Utf8 { strict: false } });
        }
        fn letters(text: &[u8]) -> impl Iterator<Item = u8> {
            text.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase)
        }
        let matches = |known: &str| letters(known.as_bytes()).eq(letters(name));
        let found =
            ENCODINGS.iter().find(|(name, _, aliases)| matches(name) || aliases.split_whitespace().any(matches));
        found.map(|&(name, scheme, _)| Encoding { name, scheme })
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        ENCODINGS.iter().map(|entry| entry.0).chain(["utf8"])
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn name_in_messages(&self) -> &'static str {
        if matches!(self.scheme, Scheme::Utf8 { .. }) { "utf8" } else { self.name }
    }

    pub fn name_in_encode_messages(&self) -> &'static str {
        if self.scheme == (Scheme::Utf8 { strict: true }) { "UTF-8" } else { self.name }
    }

    /// Whether it is UTF-16 or one of its relatives.
    pub fn is_wide(&self) -> bool {
        matches!(self.scheme, Scheme::Ucs2(_) | Scheme::Utf16(_) | Scheme::Utf32(_))
    }

    /// What output in this encoding starts with.
    pub fn byte_order_mark(&self) -> &'static [u8] {
        match self.scheme {
            Scheme::Utf16(Order::Marked) => b"\xfe\xff",
            Scheme::Utf32(Order::Marked) => b"\0\0\xfe\xff",
            _ => b"",
        }
    }

    /// The encoding of data that begins with `start`, and the length of its byte order mark.
    pub fn settle_byte_order(&self, start: &[u8]) -> (Encoding, usize) {
        let mark = self.byte_order_mark();
        let (order, length) = match start.get(..mark.len()) {
            Some(first) if first == mark => (Order::Big, mark.len()),
            Some(first) if first.iter().rev().eq(mark) => (Order::Little, mark.len()),
            _ => (Order::Big, 0),
        };
        let scheme = match self.scheme {
            Scheme::Utf16(Order::Marked) => Scheme::Utf16(order),
            Scheme::Utf32(Order::Marked) => Scheme::Utf32(order),
            other => other,
        };
        (Encoding { name: self.name, scheme }, length)
    }

    /// Appends the text that `input` encodes. Returns how much was used, and why not all of it.
    pub fn decode(&self, input: &[u8], output: &mut Vec<u8>) -> (usize, Option<Problem>) {
        match self.scheme {
            Scheme::Utf8 { strict } => {
                let used = valid_utf8_prefix(input, strict);
                output.extend_from_slice(&input[..used]);
                let problem = input[used..].split_first().map(|(&first, rest)| {
                    let wanted = codepoint::sequence_length(first) - 1;
                    let present = rest.iter().take(wanted).take_while(|&&byte| byte & 0xc0 == 0x80).count();
                    if present < wanted && present == rest.len() {
                        Problem::Incomplete
                    } else {
                        Problem::Malformed(1 + present)
                    }
                });
                (used, problem)
            }
            Scheme::Direct(last) => {
                let bad = input.iter().position(|&byte| byte > last);
                let used = bad.unwrap_or(input.len());
                codepoint::append_upgraded(&input[..used], output);
                (used, bad.map(|_| Problem::Malformed(1)))
            }
            Scheme::Ucs2(order) | Scheme::Utf16(order) => self.decode_units(2, order, input, output),
            Scheme::Utf32(order) => self.decode_units(4, order, input, output),
            Scheme::Table(label) => self.decode_by_table(table(label), input, output),
        }
    }

    fn decode_units(&self, width: usize, order: Order, input: &[u8], output: &mut Vec<u8>) -> (usize, Option<Problem>) {
        let unit = |at: usize| {
            let bytes = input.get(at..at + width)?.iter();
            let join = |code: u64, &byte: &u8| code << 8 | byte as u64;
            Some(if order == Order::Little { bytes.rev().fold(0, join) } else { bytes.fold(0, join) })
        };
        let mut used = 0;
        while let Some(mut code) = unit(used) {
            let mut length = width;
            if matches!(self.scheme, Scheme::Utf16(_)) && (0xd800..0xdc00).contains(&code) {
                let Some(low) = unit(used + 2) else { break };
                if (0xdc00..0xe000).contains(&low) {
                    (code, length) = (0x10000 + ((code & 0x3ff) << 10 | low & 0x3ff), 4);
                }
            }
            if !is_scalar_value(code) {
                return (used, Some(Problem::Malformed(length)));
            }
            codepoint::encode(code, output);
            used += length;
        }
        (used, (used < input.len()).then_some(Problem::Incomplete))
    }

    fn decode_by_table(&self, table: Table, input: &[u8], output: &mut Vec<u8>) -> (usize, Option<Problem>) {
        let mut used = 0;
        'characters: while let Some(&first) = input.get(used) {
            if first < 0x80 || first < 0xa0 && self.has_control_range() {
                codepoint::encode(first as u64, output);
                used += 1;
                continue;
            }
            let (mut decoder, mut text) = (table.new_decoder_without_bom_handling(), [0; 16]);
            for end in (used..).take(input.len() - used) {
                match decoder.decode_to_utf8_without_replacement(&input[end..=end], &mut text, false) {
                    (DecoderResult::InputEmpty, _, 0) => {}
                    // The web's tables fill the holes of a code page with control characters.
                    (DecoderResult::InputEmpty, _, length) if !matches!(text, [0xc2, ..0xa0, ..]) => {
                        output.extend_from_slice(&text[..length]);
                        used = end + 1;
                        continue 'characters;
                    }
                    _ => return (used, Some(Problem::Malformed(1))),
                }
            }
            return (used, Some(Problem::Incomplete));
        }
        (used, None)
    }

    fn has_control_range(&self) -> bool {
        self.name.starts_with("iso-8859")
    }

    /// Appends the encoded form of `input`. Returns how much was used, and the code and length of
    /// the character that stopped it.
    pub fn encode(&self, input: &[u8], output: &mut Vec<u8>) -> (usize, Option<(u64, usize)>) {
        let mut used = 0;
        if let Scheme::Utf8 { strict } = self.scheme {
            used = if strict { valid_utf8_prefix(input, true) } else { input.len() };
            output.extend_from_slice(&input[..used]);
        }
        while let Some((code, length)) = codepoint::decode_lossily(&input[used..]) {
            if !self.encode_character(code, output) {
                return (used, Some((code, length)));
            }
            used += length;
        }
        (used, None)
    }

    fn encode_character(&self, code: u64, output: &mut Vec<u8>) -> bool {
        let mut unit = |code: u64, width: usize, order| match order {
            Order::Little => output.extend_from_slice(&code.to_le_bytes()[..width]),
            _ => output.extend_from_slice(&code.to_be_bytes()[8 - width..]),
        };
        match self.scheme {
            _ if !is_scalar_value(code) => return false,
            Scheme::Direct(last) if code <= last as u64 => output.push(code as u8),
            Scheme::Ucs2(order) | Scheme::Utf16(order) if code < 0x10000 => unit(code, 2, order),
            Scheme::Utf16(order) => {
                unit(0xd800 | (code - 0x10000) >> 10, 2, order);
                unit(0xdc00 | code & 0x3ff, 2, order);
            }
            Scheme::Utf32(order) => unit(code, 4, order),
            Scheme::Table(_) if code < 0x80 || code < 0xa0 && self.has_control_range() => output.push(code as u8),
            Scheme::Table(label) if code >= 0xa0 => {
                let (mut text, mut bytes) = ([0; 4], [0; 16]);
                let text = char::from_u32(code as u32).unwrap_or_default().encode_utf8(&mut text);
                match table(label).new_encoder().encode_from_utf8_without_replacement(text, &mut bytes, true) {
                    (EncoderResult::InputEmpty, _, length) if bytes[0] >= 0xa0 || !self.has_control_range() => {
                        output.extend_from_slice(&bytes[..length]);
                    }
                    _ => return false,
                }
            }
            _ => return false,
        }
        true
    }
}

type Table = &'static encoding_rs::Encoding;

fn table(label: &str) -> Table {
    encoding_rs::Encoding::for_label(label.as_bytes()).unwrap_or(encoding_rs::WINDOWS_1252)
}

fn is_scalar_value(code: u64) -> bool {
    u32::try_from(code).is_ok_and(|code| char::from_u32(code).is_some())
}

/// Strict UTF-8 has no surrogates, non-characters or code points beyond Unicode.
fn valid_utf8_prefix(input: &[u8], strict: bool) -> usize {
    let mut used = 0;
    loop {
        used += encoding_rs::Encoding::ascii_valid_up_to(&input[used..]);
        match codepoint::decode(&input[used..]) {
            Some((code, length))
                if !strict || is_scalar_value(code) && code & 0xfffe != 0xfffe && !(0xfdd0..0xfdf0).contains(&code) =>
            {
                used += length;
            }
            _ => return used,
        }
    }
}
