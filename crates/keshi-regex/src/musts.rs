//! The texts that every match has, as perl reckons them. Programs see them through `re::regmust`, and in how often
//! their code blocks run.

use crate::lower::{Kind, Piece};
use crate::scan::Literal;
use crate::start::ends_with_subject;
use crate::tree::{Node, Width};

struct Must {
    text: Vec<u8>,
    /// How far into the match it is.
    offset: Width,
    /// The subject ends with it, or with it and a newline.
    is_last: bool,
}

fn musts(root: &Piece<'_>) -> impl Iterator<Item = Must> {
    let mut musts = vec![Must { text: Vec::new(), offset: Width::ZERO, is_last: false }];
    collect(root, Width::ZERO, &mut musts);
    musts.into_iter().filter(|must| !must.text.is_empty())
}

fn collect(piece: &Piece<'_>, offset: Width, musts: &mut Vec<Must>) {
    match (&piece.kind, musts.last_mut()) {
        (Kind::Group(_, body), _) => collect(body, offset, musts),
        (Kind::Sequence(pieces), _) => {
            pieces.iter().fold(offset, |offset, piece| {
                collect(piece, offset, musts);
                offset.then(piece.width)
            });
        }
        // Code takes nothing, so the literals on both sides of it are one.
        (Kind::Leaf(Node::Code(_)), _) => {}
        (Kind::Literal(bytes), Some(Must { text, is_last: false, .. })) => text.extend(bytes),
        (_, Some(must)) if piece.width.max == 0 && ends_with_subject(piece) => must.is_last = true,
        _ => musts.push(Must { text: Vec::new(), offset: offset.then(piece.width), is_last: false }),
    }
}

/// The longest text at a fixed offset, and the longest at any other. A newline stands for the end of the subject.
pub(crate) fn longest(root: &Piece<'_>) -> [Vec<u8>; 2] {
    [true, false].map(|is_fixed| {
        let candidates = musts(root).filter(|must| (must.offset.min == must.offset.max) == is_fixed);
        let must = candidates.max_by_key(|must| must.text.len());
        must.map_or_else(Vec::new, |must| must.text.into_iter().chain(must.is_last.then_some(b'\n')).collect())
    })
}

/// What perl makes sure of before it tries a pattern.
pub(crate) struct Precheck {
    min_length: usize,
    musts: Box<[(Literal, Must)]>,
}

impl Precheck {
    /// Looks for the longest text, which is all that comes before code runs.
    pub fn new(root: &Piece<'_>) -> Self {
        Self::of(root, musts(root).max_by_key(|must| must.text.len()).into_iter())
    }

    /// Looks for the last two texts and the longest, to spare a search that is likely to be long and to fail.
    pub fn thorough(root: &Piece<'_>) -> Self {
        let mut all: Vec<Must> = musts(root).collect();
        let last = all.split_off(all.len().saturating_sub(2));
        Self::of(root, last.into_iter().rev().chain(all.into_iter().max_by_key(|must| must.text.len())))
    }

    fn of(root: &Piece<'_>, musts: impl Iterator<Item = Must>) -> Self {
        let musts = musts.map(|must| (Literal::new(&must.text), must)).collect();
        Self { min_length: root.width.min, musts }
    }

    /// Whether there can be no match in `text`, or at its start if `is_anchored`.
    #[inline]
    pub fn rules_out(&self, text: &[u8], is_anchored: bool) -> bool {
        text.len() < self.min_length
            || self.musts.iter().any(|(finder, must)| must.is_missing(finder, text, is_anchored))
    }
}

impl Must {
    fn is_missing(&self, finder: &Literal, text: &[u8], is_anchored: bool) -> bool {
        if self.is_last {
            return !text.ends_with(&self.text)
                && !text.strip_suffix(b"\n").is_some_and(|text| text.ends_with(&self.text));
        }
        let end =
            if is_anchored { self.offset.max.saturating_add(self.text.len()).min(text.len()) } else { text.len() };
        text.get(self.offset.min..end).is_none_or(|text| finder.find(text).is_none())
    }
}
