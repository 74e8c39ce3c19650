//! The pictures of `formline`, read into lines of fields. See perlform.

use keshi_runtime::{HashMap, Str};
use keshi_vm::{Extension, Vm};
use std::rc::Rc;

/// A program that builds its pictures may never use one twice.
const MOST_KEPT: usize = 256;

pub(super) struct Line {
    pub parts: Vec<Part>,
    pub has_newline: bool,
    /// `~`
    pub is_optional: bool,
    /// `~~`
    pub repeats: bool,
}

pub(super) enum Part {
    /// In the encoding of the picture.
    Literal(Str),
    Text(TextField),
    Number(NumberField),
    /// `@*` or `^*`
    Multiline {
        consumes: bool,
    },
}

pub(super) struct TextField {
    pub width: usize,
    /// `<`, `>` or `|`.
    pub alignment: u8,
    /// It starts with `^`.
    pub consumes: bool,
    pub has_dots: bool,
}

pub(super) struct NumberField {
    pub width: usize,
    /// `None` without a point.
    pub places: Option<usize>,
    pub has_zeros: bool,
    /// It starts with `^`.
    pub may_be_blank: bool,
    /// The least size that does not fit, without a minus sign and with one.
    pub limits: [f64; 2],
}

/// The pictures that have been read, by their hash codes.
#[derive(Default)]
struct Pictures(HashMap<u32, (Str, Rc<[Line]>)>);

keshi_runtime::holders! { Pictures {} }

impl Extension for Pictures {}

pub(super) fn lines(vm: &mut Vm, picture: &Str) -> Rc<[Line]> {
    let (Pictures(known), code) = (vm.extension(), picture.hash_code());
    if let Some((text, lines)) = known.get(&code)
        && text == picture
        && text.is_utf8() == picture.is_utf8()
    {
        return lines.clone();
    }
    if known.len() == MOST_KEPT {
        known.clear();
    }
    let lines = picture.bytes().split_inclusive(|&byte| byte == b'\n');
    let lines: Rc<[Line]> = lines.map(|line| read_line(line, picture.is_utf8())).collect();
    known.insert(code, (picture.clone(), lines.clone()));
    lines
}

fn read_line(text: &[u8], utf8: bool) -> Line {
    let mut rest = text.strip_suffix(b"\n").unwrap_or(text);
    let (mut parts, has_newline) = (Vec::new(), rest.len() < text.len());
    while let [start @ .., b' ' | b'\t' | b'~'] = rest {
        rest = start;
    }
    while !rest.is_empty() {
        let (part, length) = match rest.iter().position(|byte| matches!(byte, b'@' | b'^')).unwrap_or(rest.len()) {
            0 => read_field(rest),
            length => {
                let mut literal = Str::new(&rest[..length], utf8);
                literal.bytes_mut().iter_mut().for_each(|byte| *byte = if *byte == b'~' { b' ' } else { *byte });
                (Part::Literal(literal), length)
            }
        };
        parts.push(part);
        rest = &rest[length..];
    }
    let is_optional = text.contains(&b'~');
    Line { parts, has_newline, is_optional, repeats: is_optional && text.windows(2).any(|pair| pair == b"~~") }
}

/// The field that `text` starts with, and its width.
fn read_field(text: &[u8]) -> (Part, usize) {
    let run = |from: usize, byte: u8| text[from..].iter().take_while(|&&next| next == byte).count();
    let consumes = text[0] == b'^';
    match &text[1..] {
        [b'*', ..] => (Part::Multiline { consumes }, 2),
        [b'#', ..] | [b'.' | b'0', b'#', ..] => {
            let has_zeros = text[1] == b'0';
            let whole = 1 + has_zeros as usize + run(1 + has_zeros as usize, b'#');
            let places = (text.get(whole) == Some(&b'.')).then(|| run(whole + 1, b'#'));
            let width = whole + places.map_or(0, |places| places + 1);
            let limit = |digits: usize| 10f64.powi(digits as i32) - 0.5 / 10f64.powi(places.unwrap_or(0) as i32);
            let limits = [whole, whole - 1].map(limit);
            (Part::Number(NumberField { width, places, has_zeros, may_be_blank: consumes, limits }), width)
        }
        rest => {
            let alignment = rest.first().copied().filter(|byte| matches!(byte, b'>' | b'|')).unwrap_or(b'<');
            let end = 1 + run(1, alignment);
            let has_dots = text[end..].starts_with(b"...");
            let width = end + 3 * has_dots as usize;
            (Part::Text(TextField { width, alignment, consumes, has_dots }), width)
        }
    }
}
