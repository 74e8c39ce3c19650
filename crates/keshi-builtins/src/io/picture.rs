//! The pictures of `formline`, read into lines of fields. See perlform.

use keshi_runtime::Str;
use keshi_vm::{Extension, Vm};
use std::rc::Rc;

const PAIRS: usize = 128;

pub(super) struct Line {
    pub parts: Vec<Part>,
    /// A line without fields has its newline in its text.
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

/// The pictures that have been read lately. Each may be in either of two places, which its hash code chooses.
struct Pictures(Vec<[Option<Known>; 2]>);

type Known = (Str, Rc<[Line]>);

impl Default for Pictures {
    fn default() -> Pictures {
        Pictures(vec![[None, None]; PAIRS])
    }
}

keshi_runtime::holders! { Pictures {} }

impl Extension for Pictures {}

pub(super) fn lines(vm: &mut Vm, picture: &Str) -> Rc<[Line]> {
    let pair = &mut vm.extension::<Pictures>().0[picture.hash_code() as usize % PAIRS];
    for known in &*pair {
        if let Some((text, lines)) = known
            && text == picture
            && text.is_utf8() == picture.is_utf8()
        {
            return lines.clone();
        }
    }
    let lines = picture.bytes().split_inclusive(|&byte| byte == b'\n');
    let lines: Rc<[Line]> = lines.map(|line| read_line(line, picture.is_utf8())).collect();
    pair[1] = pair[0].replace((picture.clone(), lines.clone()));
    lines
}

fn read_line(text: &[u8], utf8: bool) -> Line {
    let mut rest = text.strip_suffix(b"\n").unwrap_or(text);
    let (mut parts, mut has_newline) = (Vec::new(), rest.len() < text.len());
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
    if let ([Part::Literal(literal)], true) = (&mut parts[..], has_newline && !is_optional) {
        literal.push_bytes(b"\n");
        has_newline = false;
    }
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
