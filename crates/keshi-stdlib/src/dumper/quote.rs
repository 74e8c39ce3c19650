//! How Data::Dumper spells scalars, keys, globs and patterns.

use keshi_runtime::{Detail, Glob, Number, Str, Value};
use std::fmt::Write;

use std::ops::Range;

pub(super) struct Style {
    /// Follow the pure-Perl implementation.
    pub is_perl: bool,
    pub uses_double_quotes: bool,
    pub quotes_keys: bool,

    /// The bytes past ASCII that double quotes escape.
    pub escaped_bytes: Range<u32>,
}

/// Whether Perl reads the text back as the same number, on any machine.
fn is_safe_number(text: &[u8]) -> bool {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    text == b"0" || matches!(digits, [b'1'..=b'9', ..]) && digits.len() <= 9 && digits.iter().all(u8::is_ascii_digit)
}

fn is_name(text: &str) -> bool {
    text.split("::").all(|part| {
        part.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    })
}

fn is_wide(text: &Str) -> bool {
    text.is_utf8() && !text.bytes().is_ascii()
}

pub(super) fn single(text: &Str) -> String {
    let (text, mut start) = (text.text(), 0);
    let mut quoted = String::with_capacity(text.len() + 2) + "'";
    for at in memchr::memchr2_iter(b'\\', b'\'', text.as_bytes()) {
        quoted.extend([&text[start..at], "\\"]);
        start = at;
    }
    quoted + &text[start..] + "'"
}

/// The bytes past ASCII that this value of `Useqq` has the pure-Perl implementation escape.
pub(super) fn escaped_bytes(mode: &Value) -> Range<u32> {
    match mode.plain_str().bytes() {
        b"iso8859" => 128..161,
        b"utf8" | b"8bit" => 0..0,
        _ => 128..256,
    }
}

pub(super) fn double(text: &Str, high: Range<u32>) -> String {
    escaped(text, Controls::Escaped, high)
}

#[derive(Clone, Copy, PartialEq)]
enum Controls {
    Escaped,
    Literal,
}

fn escaped(text: &Str, controls: Controls, high: Range<u32>) -> String {
    let (mut quoted, mut codes) = (String::with_capacity(text.len() + 2) + "\"", text.chars());
    while let Some(code) = codes.next() {
        if matches!(code, 32..127) && !matches!(code as u8, b'\\' | b'"' | b'$' | b'@') {
            quoted.push((code as u8).into());
            continue;
        }
        let letter = char::from_u32(code).unwrap_or_default();
        let _ = match code {
            128.. if text.is_utf8() => write!(quoted, "\\x{{{code:x}}}"),
            _ if "\\\"$@".contains(letter) => write!(quoted, "\\{letter}"),
            _ if controls == Controls::Literal || code > 127 && !high.contains(&code) => {
                write!(quoted, "{letter}")
            }
            7..=10 | 12 | 13 => write!(quoted, "\\{}", b"abtn.fr"[code as usize - 7] as char),
            27 => write!(quoted, "\\e"),
            _ if codes.clone().next().is_some_and(|next| (48..58).contains(&next)) => write!(quoted, "\\{code:03o}"),
            _ => write!(quoted, "\\{code:o}"),
        };
    }
    quoted + "\""
}

/// Whether the text has been used as an integer, and is that integer's usual spelling.
fn spells_its_integer(value: &Value, text: &Str) -> bool {
    let number = match value {
        Value::Numified(text) => keshi_runtime::number::parse(text.bytes()).0,
        Value::Rich(rich) if let Detail::Number(number) = rich.detail => number,
        _ => return false,
    };
    number.wide().is_some() && !matches!(number, Number::Float(_)) && Value::from(number).plain_str() == *text
}

impl Style {
    pub fn pattern(&self, source: &Str, flags: &Str) -> String {
        let (mut text, mut is_escaped, mut codes) = (String::new(), false, source.chars().peekable());
        while let Some(code) = codes.next() {
            let is_anchor = codes.peek().is_none_or(|&next| next == '|'.into() || next == ')'.into());
            match char::from_u32(code) {
                Some('/') if !is_escaped => text += "\\/",
                Some('$') if !is_escaped && !is_anchor => text += "${\\q($)}",
                Some(letter) if code < 128 || !source.is_utf8() || self.is_perl => text.push(letter),
                _ => text += &format!("\\x{{{code:x}}}"),
            }
            is_escaped = code == b'\\' as u32 && !is_escaped;
        }
        format!("qr/{text}/{flags}")
    }

    fn string(&self, text: &Str) -> String {
        if self.uses_double_quotes || is_wide(text) && (!self.is_perl || text.chars().any(|code| code > 255)) {
            let controls = if self.uses_double_quotes || self.is_perl { Controls::Escaped } else { Controls::Literal };
            escaped(text, controls, self.escaped_bytes.clone())
        } else {
            single(text)
        }
    }

    pub fn scalar(&self, value: &Value) -> String {
        let text = value.plain_str();
        match value {
            Value::Undef | Value::Hole => "undef".into(),
            Value::True => "!!1".into(),
            Value::False => "!!0".into(),
            Value::Rich(rich) if let Detail::Version(written) = &rich.detail => written.to_string(),
            _ if !self.is_perl
                && (matches!(
                    value,
                    Value::Int(_) | Value::Unsigned(_) | Value::Floated(_) | Value::Stringified(_)
                ) || spells_its_integer(value, &text)) =>
            {
                if text.len() > 10 {
                    format!("'{text}'")
                } else {
                    text.to_string()
                }
            }
            _ if (self.is_perl || self.uses_double_quotes) && is_safe_number(text.bytes()) => text.to_string(),
            _ => self.string(&text),
        }
    }

    pub fn key(&self, key: &Str) -> String {
        if !self.quotes_keys && (is_safe_number(key.bytes()) || is_name(&key.text()) && !key.bytes().contains(&b':')) {
            key.to_string()
        } else {
            self.string(key)
        }
    }

    pub fn glob(&self, glob: &Glob) -> String {
        let full_name = glob.full_name();
        let name = full_name
            .strip_prefix("main")
            .filter(|rest| rest.starts_with("::") && rest.len() > 2)
            .unwrap_or(&full_name);
        let bare = name.strip_prefix("::").unwrap_or(name);
        let is_word = |part: &str| part.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match name {
            "main::" => format!("*{{{}}}", self.string(&"".into())),
            _ if is_name(bare) || self.is_perl && bare.split("::").all(is_word) => format!("*{name}"),
            _ => format!("*{{{}}}", self.string(&super::finish(name.into()))),
        }
    }
}
