//! A pattern as it was written, before the subject's encoding is known.

use std::ops::Range;
use std::sync::Arc;

use crate::class::{Class, Member};
use crate::flags::{Charset, Depends, Flags};
use crate::longest::Tokens;
use crate::names::Names;
use crate::text::CodePoint;
use crate::unicode::{self, Boundary, Posix};

/// The maximum of a quantifier that has none.
pub(crate) const UNLIMITED: u32 = u32::MAX;

/// The largest [`Node::unrolled_size`] at which counted loops are written out.
pub(crate) const MAX_UNROLLED: usize = 20_000;

#[derive(Clone)]
pub(crate) struct Tree {
    pub root: Node,
    /// The characters of every literal.
    pub characters: Vec<CodePoint>,
    pub group_count: u32,
    /// How many of those, at the end, have no number that Perl can see.
    pub hidden_count: u32,
    /// See [`crate::Regex::perl6_preamble`].
    pub preamble: Vec<u8>,
    pub names: Names,
    pub code_blocks: Vec<Range<usize>>,
    /// The modifiers in force at each code block.
    pub block_flags: Vec<Flags>,
    pub features: Features,
    /// The other case of each byte, in a [`crate::Locale`].
    pub other_cases: Option<Box<[u8; 256]>>,
    /// See [`crate::Regex::take_non_unicode`].
    pub non_unicode: bool,
}

/// What the pattern uses, anywhere in it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Features {
    pub unicode: bool,
    pub locale: bool,
    pub provisional: bool,
    pub ends_in_comment: bool,
    pub preserve: bool,
    /// `\G`
    pub position: bool,
    /// A backreference, or a condition on a group.
    pub references: bool,
    pub recursion: bool,
    pub verbs: bool,
    pub accept: bool,
    pub then: bool,
    /// A `(?{ })` block, which runs even where an earlier attempt has shown that the rest must fail.
    pub eager_code: bool,
    pub script_run: bool,
    /// A call such as `(?-1)`, which means one of the groups that share a number in `(?|...)`.
    pub relative_call: bool,
    pub branch_reset: bool,
    /// The pattern as a whole is in Perl 6 syntax.
    pub perl6: bool,
    /// A pass of a loop never unsets what an earlier one captured, and a group may stand twice.
    pub keeps_captures: bool,
}

#[derive(Clone)]
pub(crate) enum Node {
    Empty,
    Fail,
    /// `fold` is set under `/i`.
    Literal {
        characters: Range<u32>,
        fold: Option<Charset>,
    },
    Any {
        newline: bool,
    },
    Posix {
        class: Posix,
        negated: bool,
        charset: Charset,
    },
    Class(Arc<Class>),
    /// `\R`
    Linebreak,
    /// `\X`
    Grapheme,
    Assert(Assertion),
    /// `\K`
    Keep,
    Sequence(Vec<Node>),
    Alternation(Vec<Node>),
    /// An alternation that tries the branch with the longest token first.
    Longest(Box<Node>, Arc<Tokens>),
    Group {
        index: u32,
        body: Box<Node>,
    },
    Repeat {
        body: Box<Node>,
        min: u32,
        max: u32,
        greedy: bool,
    },
    Atomic(Box<Node>),
    ScriptRun(Box<Node>),
    Look {
        behind: bool,
        negated: bool,
        body: Box<Node>,
    },
    Backreference {
        target: Reference,
        fold: Option<Charset>,
    },
    Recurse(Reference),
    Conditional(Box<(Condition, Node, Node)>),
    Verb(Verb, Option<Arc<[u8]>>),
    Code(u32),
    Postponed(u32),
}

/// Which way a look-around looks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Ahead,
    Behind,
}

/// Whether a look-around needs its body to match or to fail.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sense {
    Positive,
    Negative,
}

pub(crate) fn look(side: Side, sense: Sense, body: Node) -> Node {
    Node::Look { behind: side == Side::Behind, negated: sense == Sense::Negative, body: Box::new(body) }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Assertion {
    /// `\A`
    Start,
    /// `^` without `/m`
    Caret,
    LineStart,
    /// `\z`
    End,
    /// `\Z`
    EndOrFinalNewline,
    LineEnd,
    /// `\G`
    Position,
    Word {
        negated: bool,
        charset: Charset,
    },
    Segment {
        negated: bool,
        kind: Boundary,
    },
}

#[derive(Clone)]
pub(crate) enum Reference {
    Number(u32),
    Name(Box<[u8]>),
}

#[derive(Clone)]
pub(crate) enum Condition {
    Captured(Reference),
    /// In a call of that group, or of any.
    Recursing(Option<Reference>),
    Define,
    Look(Node),
    Code(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    Accept,
    Commit,
    Fail,
    Mark,
    Prune,
    Skip,
    Then,
}

/// Bounds on a length; `usize::MAX` stands for no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Width {
    pub min: usize,
    pub max: usize,
}

impl Width {
    pub const ZERO: Self = Self::exactly(0);
    pub(crate) const UNKNOWN: Self = Self { min: 0, max: usize::MAX };

    pub const fn exactly(length: usize) -> Self {
        Self { min: length, max: length }
    }

    pub fn then(self, next: Self) -> Self {
        Self { min: self.min.saturating_add(next.min), max: self.max.saturating_add(next.max) }
    }

    pub fn or(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn times(self, min: u32, max: u32) -> Self {
        let max = if max == UNLIMITED { usize::MAX } else { max as usize };
        Self { min: self.min.saturating_mul(min as usize), max: self.max.saturating_mul(max) }
    }
}

impl Node {
    /// The first node, in the order written, for which `test` gives something.
    pub fn find<'a, T>(&'a self, test: &mut impl FnMut(&'a Self) -> Option<T>) -> Option<T> {
        test(self).or_else(|| match self {
            Self::Sequence(nodes) | Self::Alternation(nodes) => nodes.iter().find_map(|node| node.find(test)),
            Self::Group { body, .. }
            | Self::Repeat { body, .. }
            | Self::Longest(body, _)
            | Self::Atomic(body)
            | Self::ScriptRun(body)
            | Self::Look { body, .. } => body.find(test),
            Self::Conditional(parts) => {
                let in_condition = if let Condition::Look(look) = &parts.0 { look.find(test) } else { None };
                in_condition.or_else(|| parts.1.find(test)).or_else(|| parts.2.find(test))
            }
            _ => None,
        })
    }

    pub fn has(&self, test: impl Fn(&Self) -> bool) -> bool {
        self.find(&mut |node| test(node).then_some(())).is_some()
    }

    /// The number of nodes.
    pub fn size(&self) -> usize {
        let mut count = 0;
        self.find(&mut |_| {
            count += 1;
            None::<()>
        });
        count
    }

    /// The size if every counted repetition were written out.
    pub(crate) fn unrolled_size(&self) -> usize {
        let inside = match self {
            Self::Sequence(nodes) | Self::Alternation(nodes) => {
                nodes.iter().map(Self::unrolled_size).fold(0, usize::saturating_add)
            }
            Self::Repeat { body, min, max, .. } => {
                body.unrolled_size().saturating_mul(if *max == UNLIMITED { *min } else { *max }.max(1) as usize)
            }
            Self::Group { body, .. } | Self::Longest(body, _) | Self::Atomic(body) | Self::Look { body, .. } => {
                body.unrolled_size()
            }
            Self::Conditional(parts) => {
                let look = if let Condition::Look(look) = &parts.0 { look.unrolled_size() } else { 0 };
                look.saturating_add(parts.1.unrolled_size()).saturating_add(parts.2.unrolled_size())
            }
            _ => 0,
        };
        inside.saturating_add(1)
    }
}

impl Tree {
    /// Whether the way a match goes on from a place depends on nothing that happened before.
    pub(crate) fn has_no_history(&self) -> bool {
        let Features { references, recursion, verbs, script_run, .. } = self.features;
        !(references || recursion || verbs || script_run) && self.code_blocks.is_empty()
    }

    /// Whether the node itself has a class or a case that is the locale's to decide.
    pub(crate) fn asks_locale(&self, node: &Node) -> bool {
        let varies = |class: &Posix| !matches!(class, Posix::Horizontal | Posix::Vertical);
        match node {
            Node::Posix { class, charset: Charset::Locale, .. } => varies(class),
            Node::Assert(Assertion::Word { charset: Charset::Locale, .. }) => true,
            Node::Literal { characters, fold: Some(Charset::Locale) } => {
                self.literal(characters).iter().any(|&code| code < 0x100 || unicode::foldcase(code)[0] < 0x100)
            }
            Node::Class(class) if class.charset == Charset::Locale => {
                class.ignore_case && class.ranges.first().is_some_and(|range| range.0 < 0x100)
                    || class.members.iter().any(|member| matches!(&member.0, Member::Posix(class) if varies(class)))
            }
            _ => false,
        }
    }
    pub fn literal(&self, characters: &Range<u32>) -> &[CodePoint] {
        &self.characters[characters.start as usize..characters.end as usize]
    }

    /// The groups that `reference` stands for; none if the name is unknown.
    pub fn groups<'a>(&'a self, reference: &'a Reference) -> &'a [u32] {
        match reference {
            Reference::Number(number) => std::slice::from_ref(number),
            Reference::Name(name) => self.names.get(name).unwrap_or_default(),
        }
    }

    /// How many characters `node` can match.
    pub fn width(&self, node: &Node) -> Width {
        // Enough for the calls in any real lookbehind, and an end to the ones that never return.
        let width = self.width_within(node, &mut 8);
        let accepts = self.features.accept && node.has(|node| matches!(node, Node::Verb(Verb::Accept, _)));
        if accepts { Width { min: 0, ..width } } else { width }
    }

    fn width_within(&self, node: &Node, calls: &mut u32) -> Width {
        match node {
            Node::Literal { characters, fold: None } => Width::exactly(characters.len()),
            Node::Literal { characters, fold: Some(charset) } => {
                let rules = charset.rules(Depends::Unicode);
                let mut folded = Vec::new();
                self.literal(characters).iter().for_each(|&code| folded.extend(&*unicode::fold_under(code, rules)));
                let joins = folded.windows(2).filter(|pair| unicode::may_fold_from_one(pair[0], pair[1])).count();
                Width { min: folded.len() - joins, max: folded.len() }
            }
            Node::Any { .. } | Node::Posix { .. } | Node::Class(_) => Width::exactly(1),
            Node::Linebreak => Width { min: 1, max: 2 },
            Node::Grapheme => Width { min: 1, max: usize::MAX },
            Node::Sequence(nodes) => {
                nodes.iter().map(|node| self.width_within(node, calls)).fold(Width::ZERO, Width::then)
            }
            Node::Alternation(nodes) => {
                nodes.iter().map(|node| self.width_within(node, calls)).reduce(Width::or).unwrap_or(Width::ZERO)
            }
            Node::Group { body, .. } | Node::Longest(body, _) | Node::Atomic(body) | Node::ScriptRun(body) => {
                self.width_within(body, calls)
            }
            Node::Repeat { body, min, max, .. } => self.width_within(body, calls).times(*min, *max),
            Node::Conditional(parts) if matches!(parts.0, Condition::Define) => Width::ZERO,
            Node::Conditional(parts) => self.width_within(&parts.1, calls).or(self.width_within(&parts.2, calls)),
            Node::Recurse(target) if *calls > 0 => {
                *calls -= 1;
                let wanted = self.groups(target).first();
                let group = self.root.find(&mut |node| match node {
                    Node::Group { index, body } if Some(index) == wanted => Some(body),
                    _ => None,
                });
                group.map_or(Width::UNKNOWN, |body| self.width_within(body, calls))
            }
            Node::Recurse(_) | Node::Backreference { .. } | Node::Postponed(_) => Width::UNKNOWN,
            Node::Empty
            | Node::Fail
            | Node::Assert(_)
            | Node::Keep
            | Node::Look { .. }
            | Node::Verb(..)
            | Node::Code(_) => Width::ZERO,
        }
    }
}
