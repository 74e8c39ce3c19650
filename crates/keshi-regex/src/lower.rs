//! Turns the tree into pieces for one subject encoding.
//!
//! Character rules and case folding are settled here, and each piece learns what it can start with
//! and how many bytes it can span. Those facts may be loose, but never exclude a real match.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use keshi_text::utf8;

use crate::byte_set::ByteSet;
use crate::caseless;
use crate::class::{Class, Member, Reach, WideClass};
use crate::flags::{Charset, Depends, Rules};
use crate::longest::Tokens;
use crate::text::{self, CodePoint};
use crate::tree::{Assertion, Condition, Node, Tree, UNLIMITED, Verb, Width};
use crate::trie::{Trie, Words};
use crate::unicode::{self, Posix};

/// From this many branches that start with a literal, a trie is quicker than a table of first bytes.
const TRIE_BRANCHES: usize = 12;

pub(crate) struct Piece<'t> {
    pub kind: Kind<'t>,
    /// What must come next for the piece to match, unless it `passes`.
    pub first: ByteSet,
    /// Whether it can match nothing, whatever comes next.
    pub passes: bool,
    /// In bytes.
    pub width: Width,
    /// Covers the numbers of the groups inside.
    pub groups: Range<u32>,
}

pub(crate) enum Kind<'t> {
    Literal(Vec<u8>),
    /// Text whose fold is these small ASCII letters, of which there are at least two.
    Caseless(Vec<u8>, Rules),
    /// Text whose fold is these characters.
    Folded(Vec<CodePoint>, Rules),
    Single(Single),
    /// Requires a member next, and takes nothing.
    Peek(ByteSet),
    Sequence(Vec<Piece<'t>>),
    Alternation(Vec<Piece<'t>>),
    /// An alternation, with the literal that each branch starts with taken off it.
    Words(Rc<Trie>, Vec<Piece<'t>>),
    /// The piece is an alternation, unless that came down to one character.
    Longest(Box<Piece<'t>>, &'t Arc<Tokens>),
    Group(u32, Box<Piece<'t>>),
    Repeat {
        body: Box<Piece<'t>>,
        min: u32,
        max: u32,
        greedy: bool,
    },
    Atomic(Box<Piece<'t>>),
    ScriptRun(Box<Piece<'t>>),
    /// `behind` has the body's width in characters.
    Look {
        behind: Option<Width>,
        negated: bool,
        body: Box<Piece<'t>>,
    },
    /// `look` is the piece of a [`Condition::Look`].
    Conditional {
        condition: &'t Condition,
        look: Option<Box<Piece<'t>>>,
        branches: Box<[Piece<'t>; 2]>,
    },
    /// A leaf that needs no lowering.
    Leaf(&'t Node),
}

/// One character out of a set.
#[derive(Clone)]
pub(crate) struct Single {
    /// The members that are one byte long.
    pub bytes: ByteSet,
    pub wide: Wide,
}

/// The members of a [`Single`] that are several bytes long.
#[derive(Clone)]
pub(crate) enum Wide {
    None,
    All,
    Class(Rc<WideClass>),
}

impl Single {
    pub fn first(&self) -> ByteSet {
        match &self.wide {
            Wide::None => self.bytes,
            Wide::All => self.bytes | ByteSet::LEADS,
            Wide::Class(class) => self.bytes | class.leads(),
        }
    }

    /// The offset after the character at `at`, if it is a member.
    #[inline]
    pub fn step(&self, subject: &[u8], at: usize) -> Option<usize> {
        let byte = *subject.get(at)?;
        match &self.wide {
            Wide::All if byte >= 0x80 => Some(text::next_boundary(subject, at, text::UTF8)),
            Wide::Class(class) if byte >= 0x80 => {
                let (code, next) = text::decode(subject, at, text::UTF8);
                class.contains(code).then_some(next)
            }
            _ => self.bytes.contains(byte).then_some(at + 1),
        }
    }
}

impl<'t> Piece<'t> {
    /// What must come next for the piece, and then something that needs `follow`, to match.
    pub fn entry(&self, follow: ByteSet) -> ByteSet {
        if self.passes { self.first | follow } else { self.first }
    }

    fn new(kind: Kind<'t>, first: ByteSet, width: Width) -> Self {
        Self { kind, first, passes: false, width, groups: 0..0 }
    }

    fn passing(self) -> Self {
        Self { passes: true, ..self }
    }

    fn literal(bytes: Vec<u8>) -> Self {
        let (first, width) = (ByteSet::single(bytes[0]), Width::exactly(bytes.len()));
        Self::new(Kind::Literal(bytes), first, width)
    }

    fn single(bytes: ByteSet, wide: Wide) -> Self {
        let width = Width { min: 1, max: if matches!(wide, Wide::None) { 1 } else { utf8::LONGEST } };
        let single = Single { bytes, wide };
        let first = single.first();
        Self::new(Kind::Single(single), first, width)
    }

    fn peek(set: ByteSet) -> Self {
        Self::new(Kind::Peek(set), set, Width::ZERO)
    }

    /// The piece as one character out of a set, if it is that.
    pub(crate) fn as_single(&self) -> Option<Single> {
        match &self.kind {
            Kind::Single(single) => Some(single.clone()),
            Kind::Literal(bytes) if bytes.len() == 1 => Some(Single { bytes: self.first, wide: Wide::None }),
            _ => None,
        }
    }

    /// Whether a `\K` in it can move the start of the match.
    pub(crate) fn has_keep(&self) -> bool {
        match &self.kind {
            Kind::Sequence(pieces) | Kind::Alternation(pieces) | Kind::Words(_, pieces) => {
                pieces.iter().any(Self::has_keep)
            }
            Kind::Conditional { branches, .. } => branches.iter().any(Self::has_keep),
            Kind::Longest(body, _) | Kind::Group(_, body) | Kind::Repeat { body, .. } | Kind::Atomic(body) => {
                body.has_keep()
            }
            kind => matches!(kind, Kind::Leaf(Node::Keep)),
        }
    }

    fn wrap(self, kind: impl FnOnce(Box<Self>) -> Kind<'t>) -> Self {
        let (first, passes, width, groups) = (self.first, self.passes, self.width, self.groups.clone());
        Self { kind: kind(Box::new(self)), first, passes, width, groups }
    }

    fn repeated(self, min: u32, max: u32, greedy: bool) -> Self {
        let piece = self.wrap(|body| Kind::Repeat { body, min, max, greedy });
        Self { passes: piece.passes || min == 0, width: piece.width.times(min, max), ..piece }
    }

    /// Makes it atomic, inside any group that it is.
    fn sealed(self) -> Self {
        match self.kind {
            Kind::Group(index, body) if body.as_single().is_none() => {
                Self { kind: Kind::Group(index, Box::new(body.wrap(Kind::Atomic))), ..self }
            }
            Kind::Group(..) => self,
            _ => self.wrap(Kind::Atomic),
        }
    }

    fn sequence(mut pieces: Vec<Self>) -> Self {
        if pieces.len() == 1 {
            return pieces.remove(0);
        }
        let (mut first, mut passes, mut width, mut groups) = (ByteSet::EMPTY, true, Width::ZERO, 0..0);
        for piece in pieces.iter().rev() {
            first = piece.entry(first);
            passes &= piece.passes;
            width = width.then(piece.width);
            groups = cover(&groups, &piece.groups);
        }
        Self { kind: Kind::Sequence(pieces), first, passes, width, groups }
    }

    /// The facts about a choice of `pieces`, with the kind still to be filled in.
    fn any_of(pieces: &[Self]) -> Self {
        let mut either = Self::new(Kind::Sequence(Vec::new()), ByteSet::EMPTY, pieces[0].width);
        for piece in pieces {
            either.first |= piece.first;
            either.passes |= piece.passes;
            either.width = either.width.or(piece.width);
            either.groups = cover(&either.groups, &piece.groups);
        }
        either
    }

    fn alternation(branches: Vec<Self>) -> Self {
        let either = Self::any_of(&branches);
        if branches.iter().all(|branch| branch.width.max == 1 && branch.as_single().is_some()) {
            return Self::single(either.first, Wide::None);
        }
        Self { kind: Kind::Alternation(branches), ..either }
    }
}

pub(crate) fn cover(a: &Range<u32>, b: &Range<u32>) -> Range<u32> {
    match (a.is_empty(), b.is_empty()) {
        (true, _) => b.clone(),
        (_, true) => a.clone(),
        _ => a.start.min(b.start)..a.end.max(b.end),
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Lowering<'t> {
    pub tree: &'t Tree,
    pub utf8: bool,
    in_loop: bool,
}

impl<'t> Lowering<'t> {
    pub fn new(tree: &'t Tree, utf8: bool) -> Self {
        Self { tree, utf8, in_loop: false }
    }

    fn depends(self) -> Depends {
        if self.utf8 || self.tree.features.unicode { Depends::Unicode } else { Depends::Native }
    }

    pub fn rules(self, charset: Charset) -> Rules {
        charset.rules(self.depends())
    }

    /// The characters that are one byte long.
    fn narrow(self) -> ByteSet {
        if self.utf8 { ByteSet::ASCII } else { ByteSet::BYTES }
    }

    pub fn lower(self, node: &'t Node) -> Piece<'t> {
        match node {
            Node::Sequence(nodes) => Piece::sequence(self.lower_all(nodes)),
            Node::Alternation(nodes) => self.words(nodes).unwrap_or_else(|| Piece::alternation(self.lower_all(nodes))),
            Node::Group { index, body } => {
                let mut piece = self.lower(body).wrap(|body| Kind::Group(*index, body));
                piece.groups = cover(&piece.groups, &(*index..index + 1));
                piece
            }
            Node::Repeat { body, min, max, greedy } => self.repeat(body, *min, *max, *greedy),
            Node::Longest(body, tokens) => self.lower(body).wrap(|body| Kind::Longest(body, tokens)),
            Node::Atomic(body) => self.lower(body).wrap(Kind::Atomic),
            Node::ScriptRun(body) => self.lower(body).wrap(Kind::ScriptRun),
            Node::Look { behind, negated, body } => self.look(*behind, *negated, body),
            Node::Conditional(parts) => self.conditional(&parts.0, &parts.1, &parts.2),
            _ => self.leaf(node),
        }
    }

    fn repeat(self, body: &'t Node, min: u32, max: u32, greedy: bool) -> Piece<'t> {
        let mut pass = Self { in_loop: self.in_loop || max > 1, ..self }.lower(body);
        if let Kind::Group(_, inner) = &pass.kind
            && (min <= 1 && max == UNLIMITED && greedy && !self.in_loop && self.tree.has_no_history())
            && let Some(Single { bytes, wide }) = inner.as_single()
        {
            // Only the last character stays captured, so those before it are a plain run.
            let run = Piece::single(bytes, wide).repeated(0, UNLIMITED, greedy);
            return Piece::sequence(vec![run, pass]).repeated(min, 1, greedy);
        } else if max > 1 && !self.tree.has_no_history() && pass.as_single().is_none() && self.has_one_end(body) {
            pass = pass.sealed();
        }
        pass.repeated(min, max, greedy)
    }

    fn lower_all(self, nodes: &'t [Node]) -> Vec<Piece<'t>> {
        nodes.iter().map(|node| self.lower(node)).collect()
    }

    /// Whether the body of a loop has choices that all come to the same. Perl never goes back into such a pass.
    #[inline(never)]
    fn has_one_end(self, body: &Node) -> bool {
        let body = if let Node::Group { body, .. } = body { body } else { body };
        let leaves_trace = |node: &Node| {
            matches!(node, Node::Group { .. } | Node::Code(_) | Node::Verb(..) | Node::Keep | Node::Recurse(_))
                || matches!(node, Node::Conditional(_) | Node::Postponed(_))
        };
        body.has(|node| matches!(node, Node::Alternation(_)))
            && !body.has(leaves_trace)
            && matches!(self.tree.width(body), Width { min: min @ 1.., max } if min == max)
    }

    /// Lowers an alternation to a trie, if nearly all of its many branches start with a literal.
    #[inline(never)]
    fn words(self, branches: &'t [Node]) -> Option<Piece<'t>> {
        let features = self.tree.features;
        if branches.len() < TRIE_BRANCHES || features.then || features.perl6 {
            return None;
        }
        let nodes = |branch: &'t Node| match branch {
            Node::Sequence(nodes) => &nodes[..],
            _ => std::slice::from_ref(branch),
        };
        let fold_of = |branch: &'t Node| match nodes(branch) {
            [Node::Literal { fold, .. }, ..] if *fold != Some(Charset::Locale) => Some(fold.map(|it| self.rules(it))),
            _ => None,
        };
        let fold = branches[branches.len() / 2..].iter().find_map(fold_of)?;
        let is_character = |branch: &Node| matches!(branch, Node::Literal { characters, .. } if characters.len() == 1);
        if branches.iter().filter(|branch| fold_of(branch) != Some(fold)).count() > branches.len() / 8
            || branches.iter().all(is_character) && !self.utf8
            // In a loop, the branches that are passed over lose their captures.
            || self.in_loop && branches.iter().any(|branch| branch.has(|node| matches!(node, Node::Group { .. })))
        {
            return None;
        }
        let (mut words, mut rests) = (Words::new(fold, self.utf8), Vec::with_capacity(branches.len()));
        let mut all = Piece::new(Kind::Sequence(Vec::new()), ByteSet::EMPTY, Width { min: usize::MAX, max: 0 });
        for (index, branch) in branches.iter().enumerate() {
            let (word, rest) = match nodes(branch) {
                [Node::Literal { characters, .. }, rest @ ..] if fold_of(branch) == Some(fold) => {
                    (self.tree.literal(characters), rest)
                }
                whole => (&[][..], whole),
            };
            let ((first, width), rest) = (words.add(index, word), Piece::sequence(self.lower_all(rest)));
            all.first |= if word.is_empty() { rest.first } else { first };
            all.passes |= word.is_empty() && rest.passes;
            all.width = all.width.or(width.then(rest.width));
            all.groups = cover(&all.groups, &rest.groups);
            rests.push(rest);
        }
        Some(Piece { kind: Kind::Words(Rc::new(words.finish()), rests), ..all })
    }

    /// Whether merely trying a part of the pattern might be seen from outside.
    fn has_effects(self) -> bool {
        self.tree.features.verbs || !self.tree.code_blocks.is_empty()
    }

    #[inline(never)]
    fn look(self, behind: bool, negated: bool, body: &'t Node) -> Piece<'t> {
        let behind = behind.then(|| self.tree.width(body));
        let body = self.lower(body);
        if behind.is_none()
            && let Some(single @ Single { wide: Wide::None | Wide::All, .. }) = body.as_single()
        {
            return match negated {
                true => Piece {
                    passes: true,
                    first: ByteSet::EMPTY,
                    ..Piece::peek(single.first().complement() | ByteSet::END)
                },
                false => Piece::peek(single.first()),
            };
        }
        let mut piece = body.wrap(|body| Kind::Look { behind, negated, body });
        piece.width = Width::ZERO;
        if behind.is_some() || negated || piece.passes {
            piece.passes = true;
            piece.first = if self.has_effects() { ByteSet::ANYTHING } else { ByteSet::EMPTY };
        }
        piece
    }

    #[inline(never)]
    fn conditional(self, condition: &'t Condition, yes: &'t Node, no: &'t Node) -> Piece<'t> {
        let look = if let Condition::Look(look) = condition { Some(Box::new(self.lower(look))) } else { None };
        let branches = Box::new([self.lower(yes), self.lower(no)]);
        let mut facts = Piece::any_of(&branches[usize::from(matches!(condition, Condition::Define))..]);
        if self.has_effects() {
            facts.first = ByteSet::ANYTHING;
        }
        if let Some(look) = &look {
            facts.groups = cover(&facts.groups, &look.groups);
        }
        Piece { kind: Kind::Conditional { condition, look, branches }, ..facts }
    }

    #[inline(never)]
    fn leaf(self, node: &'t Node) -> Piece<'t> {
        let leaf = |first, width| Piece::new(Kind::Leaf(node), first, width);
        let newline_or_end = ByteSet::END.with(b'\n');
        match node {
            Node::Empty => Piece::sequence(Vec::new()),
            Node::Literal { characters, fold: None } => self.literal(self.tree.literal(characters)),
            Node::Literal { characters, fold: Some(charset) } => {
                self.folded(self.tree.literal(characters), self.rules(*charset))
            }
            Node::Any { newline } => {
                let excluded = if *newline { ByteSet::EMPTY } else { ByteSet::single(b'\n') };
                Piece::single(self.narrow() & excluded.complement(), if self.utf8 { Wide::All } else { Wide::None })
            }
            Node::Posix { class, negated, charset } if self.utf8 => {
                self.class(&Arc::new(Class::perhaps_negated(Member::Posix(*class), *negated, *charset)))
            }
            Node::Posix { class, negated, charset } => {
                let set = class.bitmap(self.rules(*charset));
                Piece::single(if *negated { set.complement() } else { set }, Wide::None)
            }
            Node::Class(class) => self.class(class),
            Node::Linebreak => {
                let vertical = self.class(&Arc::new(Class::of(Member::Posix(Posix::Vertical), Charset::Unicode)));
                Piece::alternation(vec![Piece::literal(b"\r\n".into()), vertical]).wrap(Kind::Atomic)
            }
            Node::Grapheme => leaf(ByteSet::BYTES, Width { min: 1, max: usize::MAX }),
            Node::Assert(Assertion::End) => Piece::peek(ByteSet::END),
            Node::Assert(Assertion::LineEnd) => Piece::peek(newline_or_end),
            Node::Assert(Assertion::EndOrFinalNewline) => leaf(newline_or_end, Width::ZERO),
            Node::Assert(_) | Node::Keep => leaf(ByteSet::EMPTY, Width::ZERO).passing(),
            Node::Fail | Node::Verb(Verb::Fail, None) => Piece::peek(ByteSet::EMPTY),
            Node::Verb(..) | Node::Code(_) => leaf(ByteSet::ANYTHING, Width::ZERO).passing(),
            _ => leaf(ByteSet::ANYTHING, Width::UNKNOWN).passing(),
        }
    }

    fn class(self, class: &Arc<Class>) -> Piece<'t> {
        let wide = match if self.utf8 { class.reach() } else { Reach::Nothing } {
            Reach::Nothing => Wide::None,
            Reach::Everything => Wide::All,
            Reach::Some => Wide::Class(Rc::new(WideClass::new(class.clone()))),
        };
        Piece::single(class.bitmap(if self.utf8 { 0x7F } else { 0xFF }, self.depends()), wide)
    }

    fn literal(self, codes: &[CodePoint]) -> Piece<'t> {
        if codes.iter().fold(0, |all, code| all | code) < 0x80 {
            return Piece::literal(codes.iter().map(|&code| code as u8).collect());
        }
        let mut bytes = Vec::with_capacity(codes.len());
        for &code in codes {
            match u8::try_from(code) {
                _ if self.utf8 => text::encode(code, &mut bytes),
                Ok(byte) => bytes.push(byte),
                Err(_) => return Piece::peek(ByteSet::EMPTY),
            }
        }
        Piece::literal(bytes)
    }

    /// Lowers a literal under `/i`. Wherever no character of the subject could match several of the
    /// pattern's, it becomes a row of sets, and its caseless stretches stay literals.
    fn folded(self, codes: &[CodePoint], rules: Rules) -> Piece<'t> {
        if rules != Rules::Locale && codes.iter().all(|&code| code < 0x80) {
            return self.folded_ascii(codes, rules);
        }
        let mut folded = Vec::with_capacity(codes.len());
        codes.iter().for_each(|&code| folded.extend(&*unicode::fold_under(code, rules)));
        let joins = |&first: &CodePoint, &second: &CodePoint| match rules {
            Rules::Native => false,
            _ if self.utf8 => unicode::may_fold_from_one(first, second),
            _ => first == second && matches!(first, 0x73 | 0x17F),
        };
        let mut pieces: Vec<Piece<'t>> = Vec::with_capacity(folded.len());
        for part in folded.chunk_by(joins) {
            let piece = match *part {
                [code] => self.folded_character(code, rules),
                _ => {
                    let first = self.folded_character(part[0], rules).first | ByteSet::HIGH;
                    let width = Width { min: part.len().div_ceil(3), max: part.len() * 4 };
                    Piece::new(Kind::Folded(part.into(), rules), first, width)
                }
            };
            match (pieces.last_mut(), &piece.kind) {
                (Some(Piece { kind: Kind::Literal(bytes), width, .. }), Kind::Literal(more)) => {
                    bytes.extend(more);
                    *width = width.then(piece.width);
                }
                _ => pieces.push(piece),
            }
        }
        Piece::sequence(pieces)
    }

    fn folded_ascii(self, codes: &[CodePoint], rules: Rules) -> Piece<'t> {
        let is_letter = |code: &CodePoint| (*code as u8).is_ascii_alphabetic();
        let piece = |part: &[CodePoint]| match *part {
            _ if !is_letter(&part[0]) => self.literal(part),
            [letter] => self.folded_character(letter | 0x20, rules),
            _ => {
                let letters: Vec<u8> = part.iter().map(|&letter| letter as u8 | 0x20).collect();
                let (first, width) = caseless::outline(&letters, self.utf8, rules);
                Piece::new(Kind::Caseless(letters, rules), first, width)
            }
        };
        if codes.iter().all(is_letter) {
            return piece(codes);
        }
        Piece::sequence(codes.chunk_by(|a, b| is_letter(a) == is_letter(b)).map(piece).collect())
    }

    fn folded_character(self, code: CodePoint, rules: Rules) -> Piece<'t> {
        if code < 0x80 && !(self.utf8 && matches!(code as u8, b'k' | b's')) {
            return match code as u8 {
                letter @ b'a'..=b'z' => Piece::single(ByteSet::single(letter).with_ascii_cases(), Wide::None),
                other => Piece::literal(vec![other]),
            };
        }
        let mut ranges = vec![(code, code)];
        unicode::any_other_case(code, rules, |other| {
            ranges.push((other, other));
            false
        });
        if ranges.len() == 1 {
            return self.literal(&[code]);
        }
        self.class(&Arc::new(Class { ranges, ..Class::default() }.finish()))
    }
}
