//! Character encodings under the names that Encode gives them. See `perldoc Encode::Supported`.
//!
//! Invariant: text on the Perl side is always UTF-8, and a conversion stops before the first
//! thing that it cannot convert, so that the caller chooses the substitute.

mod table;

use keshi_text::utf8;
use table::Table;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Big,
    Little,
    /// Told by a byte order mark.
    Marked,
}

#[derive(Clone, Copy)]
enum Scheme {
    Utf8 {
        strict: bool,
    },
    /// Each byte up to this one is its own code point.
    Direct(u8),
    Ucs2(Order),
    Utf16(Order),
    Utf32(Order),
    Table(&'static Table),
}

#[derive(Clone)]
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
        found.map(|&(name, scheme, _)| Encoding { name, scheme }).or_else(|| {
            let table = Table::all().iter().find(|table| table.name.as_bytes().eq_ignore_ascii_case(name))?;
            Some(Encoding { name: table.name, scheme: Scheme::Table(table) })
        })
    }

    pub fn table_names() -> impl Iterator<Item = &'static str> {
        Table::all().iter().map(|table| table.name)
    }

    /// Appends what stands for a character that the encoding lacks.
    pub fn write_substitute(&self, output: &mut Vec<u8>) {
        match self.scheme {
            Scheme::Table(table) => table.write_substitute(output),
            Scheme::Direct(_) => output.push(b'?'),
            _ => drop(self.encode("\u{fffd}".as_bytes(), output)),
        }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What Encode says of bytes that `decode` has refused. After half a surrogate pair, the next unit may be included.
    pub fn decoding_complaint(&self, bytes: &[u8]) -> String {
        let (width, order) = match self.scheme {
            Scheme::Ucs2(order) | Scheme::Utf16(order) => (2, order),
            Scheme::Utf32(order) => (4, order),
            _ => {
                let escaped: String = bytes.iter().map(|byte| format!("\\x{byte:02X}")).collect();
                return format!("{} \"{escaped}\" does not map to Unicode", self.name_in_encode_messages());
            }
        };
        let Some(first) = unit(bytes, width, order) else { return format!("{}:Partial character", self.name) };
        let second = unit(&bytes[width..], width, order);
        let second = second.filter(|_| matches!((self.scheme, first), (Scheme::Utf16(_), 0xd800..0xdc00)));
        let code = second.filter(|low| (0xdc00..0xe000).contains(low)).map_or(first, |low| from_surrogates(first, low));
        let problem = match code {
            0xd800..0xe000 if !matches!(self.scheme, Scheme::Utf16(_)) => format!("no surrogates allowed {code:x}"),
            0xd800..0xe000 if second.is_some() => format!("Malformed LO surrogate {code:x}"),
            0xd800..0xe000 => format!("Malformed HI surrogate {code:x}"),
            _ if is_noncharacter(code) => format!("Unicode character {code:x} is illegal"),
            _ => return not_interchangeable(code),
        };
        format!("{}:{problem}", self.name)
    }

    /// What Encode says of a character that `encode` has refused.
    pub fn encoding_complaint(&self, code: u64) -> String {
        match self.is_wide() {
            true if is_interchangeable(code) => format!("{}:code point \"\\x{{{code:x}}}\" too high", self.name),
            true => not_interchangeable(code),
            false => format!("\"\\x{{{code:04x}}}\" does not map to {}", self.name_in_encode_messages()),
        }
    }

    pub fn name_in_encode_messages(&self) -> &'static str {
        if matches!(self.scheme, Scheme::Utf8 { strict: true }) { "UTF-8" } else { self.name }
    }

    pub(crate) fn is_utf8(&self) -> bool {
        matches!(self.scheme, Scheme::Utf8 { .. })
    }

    pub fn is_unicode(&self) -> bool {
        self.is_wide() || matches!(self.scheme, Scheme::Utf8 { .. })
    }

    /// Whether it is UTF-16 or one of its relatives.
    pub fn is_wide(&self) -> bool {
        matches!(self.scheme, Scheme::Ucs2(_) | Scheme::Utf16(_) | Scheme::Utf32(_))
    }

    /// How many bytes the shortest character takes.
    pub fn unit_width(&self) -> usize {
        if matches!(self.scheme, Scheme::Utf32(_)) { 4 } else { 1 + self.is_wide() as usize }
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
                    let wanted = utf8::sequence_length(first) - 1;
                    let present = rest.iter().take(wanted).take_while(|&&byte| utf8::is_continuation(byte)).count();
                    // Between them these two continuations complete every start that can be completed.
                    let completes = |filler| {
                        valid_utf8_prefix(&[&input[used..], &vec![filler; wanted - present]].concat(), strict) > 0
                    };
                    if present < wanted && present == rest.len() && (completes(0x80) || completes(0xb0)) {
                        Problem::Incomplete
                    } else {
                        Problem::Malformed(1 + present)
                    }
                });
                (used, problem)
            }
            Scheme::Direct(last) => {
                let bad = if last == u8::MAX { None } else { input.iter().position(|&byte| byte > last) };
                let used = bad.unwrap_or(input.len());
                utf8::append_upgraded(&input[..used], output);
                (used, bad.map(|_| Problem::Malformed(1)))
            }
            Scheme::Ucs2(order) | Scheme::Utf16(order) => self.decode_units::<2>(order, input, output),
            Scheme::Utf32(order) => self.decode_units::<4>(order, input, output),
            Scheme::Table(table) => table.decode(input, output),
        }
    }

    fn decode_units<const WIDTH: usize>(
        &self,
        order: Order,
        input: &[u8],
        output: &mut Vec<u8>,
    ) -> (usize, Option<Problem>) {
        let unit = |at: usize| unit(&input[at..], WIDTH, order);
        let mut used = 0;
        while let Some(mut code) = unit(used) {
            let mut length = WIDTH;
            if matches!(self.scheme, Scheme::Utf16(_)) && (0xd800..0xdc00).contains(&code) {
                let Some(low) = unit(used + 2) else { break };
                if (0xdc00..0xe000).contains(&low) {
                    (code, length) = (from_surrogates(code, low), 4);
                }
            }
            if code >= 0xd800 && !is_interchangeable(code) {
                return (used, Some(Problem::Malformed(length)));
            }
            utf8::encode(code, output);
            used += length;
        }
        (used, (used < input.len()).then_some(Problem::Incomplete))
    }

    /// Appends the encoded form of `input`. Returns how much was used, and the code and length of
    /// the character that stopped it.
    pub fn encode(&self, input: &[u8], output: &mut Vec<u8>) -> (usize, Option<(u64, usize)>) {
        let used = match self.scheme {
            Scheme::Utf8 { strict } => {
                let used = if strict { valid_utf8_prefix(input, strict) } else { input.len() };
                output.extend_from_slice(&input[..used]);
                used
            }
            Scheme::Table(table) => table.encode(input, output),
            Scheme::Direct(last) => {
                each_character(input, |code| (code <= last.into()).then(|| output.push(code as u8)))
            }
            Scheme::Utf32(order) => {
                each_character(input, |code| is_interchangeable(code).then(|| push_unit::<4>(code, order, output)))
            }
            Scheme::Ucs2(order) | Scheme::Utf16(order) => each_character(input, |code| match code {
                0xd800.. if !is_interchangeable(code) => None,
                ..0x10000 => {
                    push_unit::<2>(code, order, output);
                    Some(())
                }
                _ => matches!(self.scheme, Scheme::Utf16(_)).then(|| {
                    push_unit::<2>(0xd800 | (code - 0x10000) >> 10, order, output);
                    push_unit::<2>(0xdc00 | code & 0x3ff, order, output);
                }),
            }),
        };
        (used, utf8::decode_lossily(&input[used..]))
    }
}

/// Returns how many bytes come before the first character that `take` refuses.
#[inline(always)]
fn each_character(input: &[u8], mut take: impl FnMut(u64) -> Option<()>) -> usize {
    let mut used = 0;
    while let Some((code, length)) = utf8::decode_lossily(&input[used..])
        && take(code).is_some()
    {
        used += length;
    }
    used
}

#[inline(always)]
fn push_unit<const WIDTH: usize>(code: u64, order: Order, output: &mut Vec<u8>) {
    match order {
        Order::Little => output.extend_from_slice(&code.to_le_bytes()[..WIDTH]),
        _ => output.extend_from_slice(&code.to_be_bytes()[8 - WIDTH..]),
    }
}

#[inline(always)]
fn unit(bytes: &[u8], width: usize, order: Order) -> Option<u64> {
    let (bytes, join) = (bytes.get(..width)?.iter(), |code: u64, &byte: &u8| code << 8 | byte as u64);
    Some(if order == Order::Little { bytes.rev().fold(0, join) } else { bytes.fold(0, join) })
}

fn from_surrogates(high: u64, low: u64) -> u64 {
    0x10000 + ((high & 0x3ff) << 10 | low & 0x3ff)
}

fn not_interchangeable(code: u64) -> String {
    match code {
        0xd800..0xe000 => format!("UTF-16 surrogate U+{code:04X}"),
        ..0x11_0000 => format!("Unicode non-character U+{code:04X} is not recommended for open interchange"),
        0x11_0000..0x8000_0000 => format!("Code point 0x{code:04X} is not Unicode, may not be portable"),
        _ => format!("Code point 0x{code:04X} is not Unicode, requires a Perl extension, and so is not portable"),
    }
}

fn is_noncharacter(code: u64) -> bool {
    code & 0xfffe == 0xfffe || (0xfdd0..0xfdf0).contains(&code)
}

fn is_scalar_value(code: u64) -> bool {
    u32::try_from(code).is_ok_and(|code| char::from_u32(code).is_some())
}

/// False for surrogates, non-characters and code points beyond Unicode, which strict UTF-8 refuses.
pub fn is_interchangeable(code: u64) -> bool {
    is_scalar_value(code) && !is_noncharacter(code)
}

/// How many bytes at the start are well-formed, in Perl's extended UTF-8.
#[inline]
pub fn well_formed_length(input: &[u8]) -> usize {
    let is_strict = false;
    if input.is_ascii() || simdutf8::basic::from_utf8(input).is_ok() {
        input.len()
    } else {
        valid_utf8_prefix(input, is_strict)
    }
}

/// Whether strict UTF-8 takes all of the text.
pub(crate) fn is_strict_utf8(text: &[u8]) -> bool {
    let is_strict = true;
    text.is_ascii() || valid_utf8_prefix(text, is_strict) == text.len()
}

/// Whether there may be a character that is not fit for interchange, in text that is otherwise well-formed.
#[inline]
pub fn may_be_unfit(text: &[u8]) -> bool {
    text.iter().fold(0, |most, &byte| most.max(byte)) >= 0xed
}

fn valid_utf8_prefix(input: &[u8], strict: bool) -> usize {
    // A caller that goes on after each fault must not have all the rest looked at each time.
    const STEP: usize = 512;
    let mut used = 0;
    while used < input.len() {
        let part = &input[used..input.len().min(used + STEP)];
        let valid = match part.is_ascii() {
            true => part.len(),
            false if strict && may_be_unfit(part) => 0,
            false => simdutf8::compat::from_utf8(part).map_or_else(|error| error.valid_up_to(), str::len),
        };
        let end = used + part.len();
        used += valid;
        while used < end {
            match utf8::decode(&input[used..]) {
                Some((code, length)) if !strict || code < 0xd800 || is_interchangeable(code) => used += length,
                _ => return used,
            }
        }
    }
    used
}
