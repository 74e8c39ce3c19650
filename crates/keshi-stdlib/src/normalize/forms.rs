//! The steps of normalization, on code points. What is not a Unicode character behaves as any inert one does.

use super::traits::{MAY_COMPOSE, NOT_NFC, NOT_NFD, NOT_NFKC, NOT_NFKD, Traits};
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

#[inline]
pub fn class(code: u32) -> u8 {
    Traits::of(code).class()
}

#[inline]
pub fn composite(first: u32, second: u32) -> Option<u32> {
    if !Traits::of(second).has(MAY_COMPOSE) {
        return None;
    }
    character::compose(char::from_u32(first)?, char::from_u32(second)?).map(u32::from)
}

/// Whether the text is in the form that has none of the `refused` traits; `None` if only normalizing can tell.
#[inline]
pub fn check(codes: impl Iterator<Item = u32>, refused: u16) -> Option<bool> {
    let (mut previous, mut is_doubtful) = (0, false);
    for traits in codes.map(Traits::of) {
        if traits.has(refused) || traits.class() != 0 && traits.class() < previous {
            return Some(false);
        }
        is_doubtful |= traits.has(MAY_COMPOSE);
        previous = traits.class();
    }
    (!is_doubtful || refused & (NOT_NFC | NOT_NFKC) == 0).then_some(true)
}

/// Whether decomposing it leaves the marks in order.
pub fn is_ordered(mut codes: impl Iterator<Item = u32>) -> bool {
    let (mut previous, mut is_ordered) = (0, true);
    codes.all(|code| {
        each_part(code, Decomposition::Canonical, |part| {
            let class = class(part);
            is_ordered &= class == 0 || previous <= class;
            previous = class;
        });
        is_ordered
    })
}

#[inline]
fn each_part(code: u32, kind: Decomposition, mut take: impl FnMut(u32)) {
    let is_compatible = kind == Decomposition::Compatible;
    match Some(code)
        .filter(|_| Traits::of(code).has(if is_compatible { NOT_NFKD } else { NOT_NFD }))
        .and_then(char::from_u32)
    {
        Some(whole) if is_compatible => character::decompose_compatible(whole, |part| take(part.into())),
        Some(whole) => character::decompose_canonical(whole, |part| take(part.into())),
        None => take(code),
    }
}

/// `room` is a guess at how many parts there will be.
pub fn decompose(codes: impl IntoIterator<Item = u32>, room: usize, kind: Decomposition) -> Vec<u32> {
    let mut parts = Vec::with_capacity(room);
    codes.into_iter().for_each(|code| each_part(code, kind, |part| parts.push(part)));
    parts
}

pub fn reorder(mut codes: Vec<u32>) -> Vec<u32> {
    for marks in codes.split_mut(|&code| class(code) == 0).filter(|marks| marks.len() > 1) {
        marks.sort_by_key(|&code| class(code));
    }
    codes
}

pub fn compose(mut codes: Vec<u32>, kind: Composition) -> Vec<u32> {
    let (mut kept, mut starter) = (0, None::<usize>);
    for index in 0..codes.len() {
        let (code, traits) = (codes[index], Traits::of(codes[index]));
        if traits.has(MAY_COMPOSE)
            && let Some(at) = starter
            && (at + 1 == kept || kind == Composition::Full && class(codes[kept - 1]) < traits.class())
            && let Some(whole) = composite(codes[at], code)
        {
            codes[at] = whole;
        } else {
            starter = if traits.class() == 0 { Some(kept) } else { starter };
            codes[kept] = code;
            kept += 1;
        }
    }
    codes.truncate(kept);
    codes
}
