//! The steps of normalization, on code points.

use unicode_normalization::char as character;

#[derive(Clone, Copy, PartialEq)]
pub enum Decomposition {
    Canonical,
    Compatible,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Composition {
    Full,
    /// A mark never passes another to reach its starter.
    Contiguous,
}

/// What is not a Unicode character behaves as any inert one does.
pub fn characters(codes: &[u32]) -> impl Iterator<Item = char> {
    codes.iter().map(|&code| char::from_u32(code).unwrap_or_default())
}

pub fn class(code: u32) -> u8 {
    char::from_u32(code).map_or(0, character::canonical_combining_class)
}

pub fn composite(first: u32, second: u32) -> Option<u32> {
    character::compose(char::from_u32(first)?, char::from_u32(second)?).map(u32::from)
}

pub fn is_ordered(codes: &[u32]) -> bool {
    decompose(codes, Decomposition::Canonical)
        .windows(2)
        .all(|pair| class(pair[1]) == 0 || class(pair[0]) <= class(pair[1]))
}

pub fn decompose(codes: &[u32], kind: Decomposition) -> Vec<u32> {
    let mut parts = Vec::with_capacity(codes.len());
    for &code in codes {
        match char::from_u32(code) {
            Some(whole) if kind == Decomposition::Compatible => {
                character::decompose_compatible(whole, |part| parts.push(part.into()))
            }
            Some(whole) => character::decompose_canonical(whole, |part| parts.push(part.into())),
            None => parts.push(code),
        }
    }
    parts
}

pub fn reorder(mut codes: Vec<u32>) -> Vec<u32> {
    codes.split_mut(|&code| class(code) == 0).for_each(|marks| marks.sort_by_key(|&code| class(code)));
    codes
}

pub fn compose(codes: Vec<u32>, kind: Composition) -> Vec<u32> {
    let (mut output, mut starter) = (Vec::with_capacity(codes.len()), None);
    for code in codes {
        let is_free = |&at: &usize| {
            at + 1 == output.len() || kind == Composition::Full && class(output[output.len() - 1]) < class(code)
        };
        match starter.filter(is_free).and_then(|at| Some((at, composite(output[at], code)?))) {
            Some((at, whole)) => output[at] = whole,
            None => {
                starter = if class(code) == 0 { Some(output.len()) } else { starter };
                output.push(code);
            }
        }
    }
    output
}
