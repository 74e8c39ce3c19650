//! Numbers, strings and the values of constants.

use super::{Level, level};
use crate::quote;
use keshi_runtime::{Detail, Str, Value};

/// A constant that refers to itself is cut off here.
const DEEPEST: usize = 32;

pub fn value(constant: &Value, level: Level) -> String {
    let text = nested_value(constant, 0);
    if text.starts_with(['-', '!', '\\']) && level > level::PREFIX { format!("({text})") } else { text }
}

fn nested_value(constant: &Value, depth: usize) -> String {
    let inner = |value: &Value| nested_value(&value.read(), depth + 1);
    let text = match constant {
        _ if depth > DEEPEST || !constant.is_defined() => return "undef".into(),
        Value::True => "!0".into(),
        Value::False => "!1".into(),
        &Value::Float(number) => float(number),
        Value::Int(_) | Value::Unsigned(_) | Value::Floated(_) | Value::Stringified(_) => {
            constant.plain_str().to_string()
        }
        Value::Rich(rich) if let Detail::Version(written) = &rich.detail => written.to_string(),
        Value::ArrayRef(array) => format!("[{}]", array.to_vec().iter().map(inner).collect::<Vec<_>>().join(", ")),
        Value::HashRef(hash) => {
            let pairs = hash.iter().map(|(key, value)| format!("{}, {}", string(&key), inner(&value)));
            format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
        }
        Value::ScalarRef(scalar) => format!("\\{}", inner(&scalar.get())),
        Value::CodeRef(code) => format!("\\&{}", code.full_name()),
        Value::GlobRef(glob) => format!("\\*{}", glob.full_name()),
        Value::Glob(glob) => format!("*{}", glob.full_name()),
        _ => string(&constant.plain_str()),
    };
    match constant.referent().and_then(|object| object.class()) {
        Some(class) => format!("bless({text}, {})", string(&class.name)),
        None => text,
    }
}

fn float(number: f64) -> String {
    let usual = Value::Float(number).plain_str().to_string();
    match number {
        f64::INFINITY => "(9**9**9)".into(),
        f64::NEG_INFINITY => "(-9**9**9)".into(),
        _ if number.is_nan() => "sin(9**9**9)".into(),
        _ if usual.parse() != Ok(number) || number == 0.0 => format!("{number:?}"),
        _ if usual.contains(['.', 'e']) => usual,
        _ => usual + ".0",
    }
}

pub fn string(text: &Str) -> String {
    match quote::codes(text).map(quote::printable).collect::<Option<String>>() {
        Some(plain) => {
            let plain = plain.replace('\\', "\\\\");
            delimited("q", '\'', &plain).unwrap_or_else(|| format!("'{}'", plain.replace('\'', "\\'")))
        }
        None => {
            let escaped = escaped(text);
            delimited("qq", '"', &escaped).unwrap_or_else(|| format!("\"{}\"", escaped.replace('"', "\\\"")))
        }
    }
}

/// The text for the inside of double quotes, with any delimiter left as it is.
pub fn escaped(text: &Str) -> String {
    let mut out = String::new();
    for code in quote::codes(text) {
        match (quote::printable(code), code) {
            (Some(special @ ('\\' | '$' | '@')), _) => out.extend(['\\', special]),
            (Some(plain), _) => out.push(plain),
            (_, 0x1b) => out.push_str("\\e"),
            (_, 1..=6 | 0x0b | 0x0e..=0x1a) => out.extend(['\\', 'c', char::from(code as u8 + 64)]),
            _ => quote::push_escape(&mut out, code, text.is_utf8()),
        }
    }
    out
}

/// A pair of delimiters that can go around each of these texts with no escapes.
pub fn delimiters(usual: char, texts: &[&str]) -> Option<(char, char)> {
    let fits = |&(open, close): &(char, char), text: &str| {
        if open == close {
            return !text.contains(open);
        }
        let step = |depth: usize, letter| {
            if letter == close { depth.checked_sub(1) } else { Some(depth + usize::from(letter == open)) }
        };
        !text.contains(&format!("\\{open}"))
            && !text.contains(&format!("\\{close}"))
            && text.chars().try_fold(0, step) == Some(0)
    };
    let pairs = [(usual, usual), ('[', ']'), ('{', '}'), ('(', ')'), ('<', '>')].into_iter();
    pairs
        .chain("/\"#!|~%^,;:`\x01".chars().map(|mark| (mark, mark)))
        .find(|pair| texts.iter().all(|text| fits(pair, text)))
}

/// The text between the usual delimiters, or else after the operator's name between others.
pub fn delimited(operator: &str, usual: char, text: &str) -> Option<String> {
    let (open, close) = delimiters(usual, &[text])?;
    Some(format!("{}{open}{text}{close}", if open == usual { "" } else { operator }))
}
