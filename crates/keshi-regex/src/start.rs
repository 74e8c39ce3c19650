//! Finds the places where a match could begin, so that the matcher is tried nowhere else.

use std::rc::Rc;

use crate::byte_set::{ByteSet, Needle};
use crate::caseless::Pair;
use crate::class::WideClass;
use crate::flags::Rules;
use crate::lower::{Kind, Lowering, Piece, Single, Wide};
use crate::musts::Precheck;
use crate::scan::Literal;
use crate::text;
use crate::tree::{Assertion, Node, UNLIMITED, Width};
use crate::trie::Trie;
use crate::unicode::{Boundary, Posix};
use crate::{Input, Screened};

pub(crate) struct Start {
    pub anchor: Anchor,
    first: ByteSet,
    needle: Needle,
    pub min_length: usize,
    required: Option<Box<Required>>,
    lead: Option<Lead>,
    /// The first character is in this class, if it is past ASCII.
    opening: Option<Rc<WideClass>>,
    /// Every match is empty, so none starts before the earliest end.
    takes_nothing: bool,
    /// After a failure at one of these bytes, no match starts before the next byte of another kind.
    skip: Option<ByteSet>,
    /// For a pattern that ends with the subject: the bytes it can take, and how many characters.
    tail: Option<(ByteSet, usize)>,
    /// How many bytes can come before a `\G` that is not at the front.
    before_position: usize,
    before_code: Option<Box<Precheck>>,
    utf8: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Anchor {
    None,
    Start,
    Line,
    Position,
}

/// What every match starts with, where that can be looked for better than by its first byte.
enum Lead {
    Words(Rc<Trie>),
    Letters(Pair),
    Boundary(Boundary),
    /// `\b` in UTF-8, by Unicode's rules.
    WordBoundary,
}

/// A literal that every match has.
struct Required {
    text: Literal,
    /// How far into the match it is.
    offset: Width,
    is_whole_pattern: bool,
}

/// Where the required literal was last found, plus one.
#[derive(Default)]
pub(crate) struct Sighting(usize);

impl Default for Start {
    fn default() -> Self {
        Self {
            anchor: Anchor::None,
            first: ByteSet::ANYTHING,
            needle: Needle::Many,
            min_length: 0,
            required: None,
            lead: None,
            opening: None,
            takes_nothing: false,
            skip: None,
            tail: None,
            before_position: 0,
            before_code: None,
            utf8: false,
        }
    }
}

impl Start {
    /// `observed` says that captures made so far can change how the rest matches.
    pub fn new(root: &Piece<'_>, lowering: Lowering<'_>, observed: bool) -> Self {
        let (features, utf8) = (lowering.tree.features, lowering.utf8);
        let mut start = Self { anchor: anchor(root), utf8, ..Self::default() };
        start.first = root.entry(ByteSet::ANYTHING);
        if utf8 {
            start.first = start.first & ByteSet::BOUNDARIES;
        }
        start.needle = Needle::new(start.first);
        if features.position && start.anchor != Anchor::Position {
            walk(root, Width::ZERO, &mut |piece, offset| {
                let mut note = |piece: &Piece<'_>, offset: Width| {
                    if matches!(piece.kind, Kind::Leaf(Node::Assert(Assertion::Position))) {
                        start.before_position = offset.max;
                    }
                };
                match &piece.kind {
                    Kind::Look { behind: None, negated: false, body } => walk(body, offset, &mut note),
                    _ => note(piece, offset),
                }
            });
        }
        if features.accept {
            return start;
        }
        start.min_length = root.width.min;
        let has_code = !lowering.tree.code_blocks.is_empty();
        if has_code {
            start.before_code = (!features.verbs).then(|| Box::new(Precheck::new(root)));
            // With no class to look for, perl tries one place too many.
            let takes_any = ByteSet::ASCII.is_disjoint(start.first.with(b'\n').complement());
            start.min_length = root.width.min.saturating_sub(usize::from(features.eager_code && takes_any));
        }
        if features.eager_code || matches!(start.anchor, Anchor::Start | Anchor::Position) {
            return start;
        }
        start.required = required(root, has_code || features.verbs);
        if has_code && !features.verbs && !lowering.tree.root.has(|node| matches!(node, Node::Postponed(_))) {
            let skips_runs = !(features.references || features.recursion || features.script_run);
            start.skip = skip(root, skips_runs);
        } else if !features.verbs && !has_code {
            let skips_runs = !observed && !features.script_run;
            start.skip = skip(root, skips_runs);
            start.takes_nothing = root.width.max == 0 && !features.position;
            start.lead = lead(root, lowering).filter(|lead| match lead {
                Lead::Words(_) | Lead::Letters(_) => true,
                Lead::Boundary(_) | Lead::WordBoundary => start.first.has_end() || start.first.len() > 128,
            });
            start.opening = if utf8 { opening(root) } else { None };
            if ends_with_subject(root) {
                let alphabet = alphabet(root);
                let max =
                    if utf8 && root.width.max < 1000 { lowering.tree.width(&lowering.tree.root) } else { root.width }
                        .max;
                start.tail = (alphabet.len() < 200 || max < 1000).then_some((alphabet, max));
            }
        }
        start
    }

    pub fn describe(&self) -> String {
        let Self { anchor, first, min_length, required, .. } = self;
        let required = required.as_ref().map(|required| format!(", needs \"{}\"", required.text.bytes.escape_ascii()));
        let first = crate::listing::show_set(*first);
        // Skipping a leading `.*` anchors the pattern, as perl puts it, to the start of a line or of the subject.
        let implicit = match self.skip.map(ByteSet::complement) {
            Some(stops) if stops.is_disjoint(ByteSet::BYTES) => ", anchored(SBOL) implicit",
            Some(stops) if stops.only_byte() == Some(b'\n') => ", anchored(MBOL) implicit",
            _ => "",
        };
        format!("anchor {anchor:?}{implicit}, starts with {first}, minlen {min_length}{}", required.unwrap_or_default())
    }

    /// Whether a pattern with code is sure to fail, in a way that perl sees before it runs any.
    #[inline]
    pub(crate) fn spares_code(&self, input: &Input<'_>) -> bool {
        let start = match self.anchor {
            _ if self.before_position > 0 => 0,
            Anchor::Position => input.position,
            _ => input.start,
        };
        let is_anchored = matches!(self.anchor, Anchor::Start | Anchor::Position);
        self.before_code
            .as_ref()
            .is_some_and(|check| check.rules_out(input.text.get(start..).unwrap_or_default(), is_anchored))
    }

    #[inline]
    pub(crate) fn whole_literal(&self) -> Option<&[u8]> {
        self.required.as_ref().filter(|required| required.is_whole_pattern).map(|required| &*required.text.bytes)
    }

    /// See [`crate::Regex::screen`].
    #[inline]
    pub fn screen(&self) -> Option<(Screened, [u64; 2])> {
        let place = match self.anchor {
            Anchor::Start => Screened::Start,
            Anchor::Position => Screened::Position,
            _ if self.first.has_end() => return None,
            _ => Screened::Alone,
        };
        Some((place, self.first.complement().ascii_words()))
    }

    /// What a match starts with, if nothing else narrows down the places to try.
    pub(crate) fn only_first_bytes(&self) -> Option<ByteSet> {
        let knows_more =
            self.required.is_some() || self.lead.is_some() || self.tail.is_some() || self.before_position > 0;
        (self.anchor == Anchor::None && !knows_more && !self.first.has_end()).then_some(self.first)
    }

    /// The first place to try.
    #[inline(always)]
    pub fn first(&self, input: &Input<'_>, sighting: &mut Sighting) -> Option<usize> {
        let at = match self.anchor {
            Anchor::Start if input.start > 0 => return None,
            Anchor::Start => 0,
            Anchor::Position => input.position,
            Anchor::None | Anchor::Line => return self.first_unanchored(input, sighting),
        };
        (self.first.admits(input.text, at) && at + self.min_length <= input.text.len()).then_some(at)
    }

    #[inline]
    pub(crate) fn first_unanchored(&self, input: &Input<'_>, sighting: &mut Sighting) -> Option<usize> {
        match &self.required {
            Some(literal) if literal.is_whole_pattern => {
                Some(input.start + literal.text.find(input.text.get(input.start..)?)?)
            }
            _ => self.first_likely(input, sighting),
        }
    }

    #[inline(never)]
    fn first_likely(&self, input: &Input<'_>, sighting: &mut Sighting) -> Option<usize> {
        let mut from = if self.takes_nothing { input.start.max(input.min_end) } else { input.start };
        if self.before_position > 0 && input.may_back_up {
            from = from.min(input.position.saturating_sub(self.before_position));
        }
        if let Some((alphabet, max)) = &self.tail {
            let body = input.text.strip_suffix(b"\n").unwrap_or(input.text);
            let tail = body.get(from..).unwrap_or_default();
            let mut left = *max;
            let is_taken = |&&byte: &&u8| {
                let has_room = left > 0;
                left -= usize::from(has_room && !(self.utf8 && text::is_continuation(byte)));
                has_room && alphabet.contains(byte)
            };
            let length = tail.iter().rev().take_while(is_taken).count();
            from += tail.len() - length;
        }
        self.search(input.text, from, sighting)
    }

    /// The next place to try after a failure at `failed`, which is `at_least` or more.
    #[inline(always)]
    pub fn next(&self, text: &[u8], failed: usize, at_least: usize, sighting: &mut Sighting) -> Option<usize> {
        if matches!(self.anchor, Anchor::Start | Anchor::Position) {
            return None;
        }
        self.search(text, at_least.max(self.skip_from(text, failed)), sighting)
    }

    /// The earliest place worth trying after a failure at `failed`.
    #[inline(always)]
    pub(crate) fn skip_from(&self, text: &[u8], failed: usize) -> usize {
        let skipped = match &self.skip {
            Some(skip) => text[failed..].iter().take_while(|&&byte| skip.contains(byte)).count(),
            None => 0,
        };
        failed + skipped.max(1)
    }

    /// The bytes that [`Start::skip_from`] passes over, unless [`Start::pass_wide`] has work to do too.
    pub(crate) fn skipped_bytes(&self) -> Option<ByteSet> {
        self.opening.is_none().then(|| self.skip.unwrap_or(ByteSet::EMPTY))
    }

    #[inline]
    fn search(&self, text: &[u8], mut at: usize, sighting: &mut Sighting) -> Option<usize> {
        loop {
            if text.len().checked_sub(at)? < self.min_length {
                return None;
            }
            if let Some(required) = &self.required
                && sighting.0 <= at + required.offset.min
            {
                let from = at + required.offset.min;
                let found = from + required.text.find(text.get(from..)?)?;
                sighting.0 = found + 1;
                at = at.max(found.saturating_sub(required.offset.max));
            }
            if self.anchor == Anchor::Line {
                if at > 0 && text[at - 1] != b'\n' {
                    at += memchr::memchr(b'\n', &text[at..])? + 1;
                    continue;
                } else if !self.first.admits(text, at) {
                    at = text::next_boundary(text, at, self.utf8);
                    continue;
                }
            } else if self.lead.is_some() || !self.first.admits(text, at) {
                at = self.next_opening(text, at)?;
                if let further = self.pass_wide(text, at)
                    && further > at
                {
                    at = further;
                    continue;
                }
                if self.required.as_ref().is_some_and(|required| sighting.0 <= at + required.offset.min) {
                    continue;
                }
            }
            return Some(at);
        }
    }

    #[inline]
    fn next_opening(&self, text: &[u8], at: usize) -> Option<usize> {
        match &self.lead {
            Some(Lead::Words(trie)) => trie.find(text, at),
            Some(Lead::Boundary(kind)) => kind.find(text, self.utf8, at),
            Some(Lead::Letters(pair)) => pair.find(text, at, &self.first),
            Some(Lead::WordBoundary) => next_word_boundary(text, at),
            None => match self.needle.find(&text[at..], |byte| self.first.contains(byte)) {
                Some(distance) => Some(at + distance),
                None => self.first.has_end().then_some(text.len()),
            },
        }
    }

    /// Goes past the wide characters at `at` that no match starts with.
    #[inline(always)]
    pub(crate) fn pass_wide(&self, text: &[u8], at: usize) -> usize {
        self.opening.as_ref().map_or(at, |class| class.pass_others(text, at))
    }

    /// Whether it is a boundary that finds the places to try.
    pub(crate) fn finds_boundaries(&self) -> bool {
        matches!(self.lead, Some(Lead::Boundary(_)))
    }
}

fn anchor(piece: &Piece<'_>) -> Anchor {
    match &piece.kind {
        Kind::Leaf(Node::Assert(Assertion::Start | Assertion::Caret)) => Anchor::Start,
        Kind::Leaf(Node::Assert(Assertion::LineStart)) => Anchor::Line,
        Kind::Leaf(Node::Assert(Assertion::Position)) => Anchor::Position,
        Kind::Group(_, body) | Kind::Atomic(body) | Kind::Repeat { body, min: 1.., .. } => anchor(body),
        Kind::Sequence(pieces) => {
            let leading = pieces.iter().take_while(|piece| piece.width.max == 0).count();
            pieces.iter().take(leading + 1).map(anchor).find(|&anchor| anchor != Anchor::None).unwrap_or(Anchor::None)
        }
        Kind::Alternation(branches) => {
            branches.iter().map(anchor).reduce(|a, b| if a == b { a } else { Anchor::None }).unwrap_or(Anchor::None)
        }
        _ => Anchor::None,
    }
}

fn lead(piece: &Piece<'_>, lowering: Lowering<'_>) -> Option<Lead> {
    match &piece.kind {
        Kind::Words(trie, _) if !trie.has_empty_word() => Some(Lead::Words(trie.clone())),
        Kind::Caseless(letters, rules) => Some(Lead::Letters(Pair::new(letters, lowering.utf8, *rules))),
        Kind::Leaf(Node::Assert(Assertion::Word { negated: false, charset })) => {
            (lowering.utf8 && lowering.rules(*charset) == Rules::Unicode).then_some(Lead::WordBoundary)
        }
        Kind::Leaf(Node::Assert(Assertion::Segment { negated: false, kind })) => Some(Lead::Boundary(*kind)),
        Kind::Group(_, body) | Kind::Atomic(body) | Kind::Repeat { body, min: 1.., .. } => lead(body, lowering),
        Kind::Look { behind: None, negated: false, body } => lead(body, lowering),
        Kind::Sequence(pieces) => {
            let leading = pieces.iter().take_while(|piece| piece.width.max == 0).count();
            pieces.iter().take(leading + 1).rev().find_map(|piece| lead(piece, lowering))
        }
        _ => None,
    }
}

fn opening(piece: &Piece<'_>) -> Option<Rc<WideClass>> {
    match &piece.kind {
        Kind::Single(Single { wide: Wide::Class(class), .. }) => Some(class.clone()),
        Kind::Group(_, body) | Kind::Atomic(body) | Kind::Repeat { body, min: 1.., .. } => opening(body),
        Kind::Sequence(pieces) => opening(pieces.iter().find(|piece| piece.width.max > 0)?),
        _ => None,
    }
}

/// The first `\b` of a UTF-8 text from `from` on, which may be inside a character.
fn next_word_boundary(text: &[u8], from: usize) -> Option<usize> {
    let mut at = if from == 0 { 0 } else { text::next_boundary(text, from - 1, text::UTF8) };
    let is_word = |at| {
        let (code, next) = text::decode(text, at, text::UTF8);
        (Posix::Word.contains(code), next)
    };
    let is_after_word = at > 0 && is_word(text::previous_boundary(text, at, text::UTF8)).0;
    while at < text.len() {
        match is_word(at) {
            (is_word, next) if is_word == is_after_word => at = next,
            _ => return Some(at),
        }
    }
    is_after_word.then_some(at)
}

/// Visits the pieces that every match passes through, with how far into the match each first is.
fn walk<'p, 't>(piece: &'p Piece<'t>, offset: Width, visit: &mut impl FnMut(&'p Piece<'t>, Width)) {
    match &piece.kind {
        Kind::Group(_, body) | Kind::Atomic(body) | Kind::Repeat { body, min: 1.., .. } => walk(body, offset, visit),
        Kind::Sequence(pieces) => {
            pieces.iter().fold(offset, |offset, piece| {
                walk(piece, offset, visit);
                offset.then(piece.width)
            });
        }
        _ => visit(piece, offset),
    }
}

/// Verbs and code can tell which places are tried. Perl does not pass over the best literal for a more useful one.
fn required(root: &Piece<'_>, has_effects: bool) -> Option<Box<Required>> {
    let is_whole_pattern = matches!(root.kind, Kind::Literal(_));
    let mut best: Option<(usize, &[u8], Width, bool)> = None;
    walk(root, Width::ZERO, &mut |piece, offset| {
        let Kind::Literal(bytes) = &piece.kind else { return };
        // One that also says where the match starts is worth more than a slightly longer one.
        let worth = bytes.len() * if offset.max - offset.min < 16 { 3 } else { 1 };
        // The search for a first byte already finds a lone byte at the front.
        let is_useful = (is_whole_pattern || bytes.len() > 1 || offset.max > 0) && offset.min < u32::MAX as usize;
        if (is_useful || has_effects) && best.is_none_or(|best| worth > best.0) {
            best = Some((worth, bytes, offset, is_useful));
        }
    });
    let (_, bytes, offset, _) = best.filter(|best| best.3)?;
    Some(Box::new(Required { text: Literal::new(bytes), offset, is_whole_pattern }))
}

/// A leading unlimited run has tried every end that a later start inside it could reach. A leading
/// `\b` cannot hold inside a word.
fn skip(piece: &Piece<'_>, runs: bool) -> Option<ByteSet> {
    match &piece.kind {
        Kind::Group(_, body) => skip(body, runs),
        Kind::Sequence(pieces) => skip(pieces.first()?, runs),
        Kind::Repeat { body, max: UNLIMITED, .. } if runs => {
            let single = body.as_single()?;
            Some(if matches!(single.wide, Wide::All) { single.bytes | ByteSet::HIGH } else { single.bytes })
        }
        Kind::Leaf(Node::Assert(Assertion::Word { negated: false, .. })) => Some(Posix::Word.bitmap(Rules::Native)),
        _ => None,
    }
}

pub(crate) fn ends_with_subject(piece: &Piece<'_>) -> bool {
    match &piece.kind {
        Kind::Leaf(Node::Assert(Assertion::EndOrFinalNewline)) => true,
        Kind::Peek(set) => *set == ByteSet::END,
        Kind::Group(_, body) | Kind::Atomic(body) => ends_with_subject(body),
        Kind::Sequence(pieces) => pieces.last().is_some_and(ends_with_subject),
        Kind::Alternation(branches) | Kind::Words(_, branches) => branches.iter().all(ends_with_subject),
        _ => false,
    }
}

/// Every byte that the piece might take.
pub(crate) fn alphabet(piece: &Piece<'_>) -> ByteSet {
    match &piece.kind {
        _ if piece.width.max == 0 => ByteSet::EMPTY,
        Kind::Literal(bytes) => bytes.iter().copied().fold(ByteSet::EMPTY, ByteSet::with),
        Kind::Caseless(letters, _) => letters.iter().copied().fold(ByteSet::HIGH, ByteSet::with).with_ascii_cases(),
        Kind::Single(single) if matches!(single.wide, Wide::None) => single.bytes,
        Kind::Single(single) => single.bytes | ByteSet::HIGH,
        Kind::Group(_, body) | Kind::Longest(body, _) | Kind::Atomic(body) | Kind::Repeat { body, .. } => {
            alphabet(body)
        }
        Kind::Sequence(pieces) | Kind::Alternation(pieces) => {
            pieces.iter().fold(ByteSet::EMPTY, |all, piece| all | alphabet(piece))
        }
        _ => ByteSet::BYTES,
    }
}
