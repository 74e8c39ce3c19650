//! Character classes.
//!
//! A class is kept as it was written and asked about one character at a time, so no Unicode table
//! is ever copied. The matcher uses a bitmap for the characters that are a single byte.

use crate::byte_set::ByteSet;
use crate::flags::{Charset, Depends, Rules};
use crate::text::{self, CodePoint};
use crate::unicode::{self, Posix, Property};
use std::cell::{Cell, OnceCell};
use std::sync::Arc;

#[derive(Clone, Default)]
pub(crate) struct Class {
    /// Inclusive. Sorted and disjoint after [`Class::finish`].
    pub ranges: Vec<(CodePoint, CodePoint)>,
    /// Each with whether it is negated.
    pub members: Vec<(Member, bool)>,
    pub negated: bool,
    /// Applies to `ranges` only.
    pub ignore_case: bool,
    pub charset: Charset,
}

thread_local!(pub(crate) static NON_UNICODE: Cell<Option<CodePoint>> = const { Cell::new(None) });

#[derive(Clone)]
pub(crate) enum Member {
    Posix(Posix),
    Property(Property),
    /// A property that holds past Unicode, and notes such a character in [`NON_UNICODE`] when it is asked about one.
    Boundless(Property),
    /// Applies each operator in turn, starting from the empty set.
    Combination(Vec<(Operator, Class)>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    Union,
    Intersection,
    Difference,
    SymmetricDifference,
}

/// How much a class matches past ASCII.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Nothing,
    Some,
    Everything,
}

impl Class {
    pub fn of(member: Member, charset: Charset) -> Self {
        Self { members: vec![(member, false)], charset, ..Self::default() }
    }

    pub fn perhaps_negated(member: Member, negated: bool, charset: Charset) -> Self {
        Self { members: vec![(member, negated)], charset, ..Self::default() }
    }

    pub fn finish(mut self) -> Self {
        self.ranges.sort_unstable();
        self.ranges.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1.saturating_add(1);
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        self
    }

    pub fn contains(&self, code: CodePoint, depends: Depends) -> bool {
        let rules = self.charset.rules(depends);
        let found = self.lists(code)
            || self.members.iter().any(|(member, negated)| member.contains(code, rules, depends) != *negated)
            || self.ignore_case && unicode::any_other_case(code, rules, |other| self.lists(other));
        found != self.negated
    }

    fn lists(&self, code: CodePoint) -> bool {
        let index = self.ranges.partition_point(|range| range.1 < code);
        self.ranges.get(index).is_some_and(|range| range.0 <= code)
    }

    fn lists_only_ascii(&self) -> bool {
        self.ranges.last().is_none_or(|range| range.1 < 0x80)
    }

    /// The members up to `last`.
    pub(crate) fn bitmap(&self, last: u8, depends: Depends) -> ByteSet {
        let rules = self.charset.rules(depends);
        let mut set = ByteSet::EMPTY;
        for &(low, high) in self.ranges.iter().take_while(|range| range.0 < 256) {
            set = set.with_range(low as u8, high.min(255) as u8);
        }
        if self.ignore_case && self.lists_only_ascii() {
            set = set.with_ascii_cases();
        } else if self.ignore_case {
            set |=
                ByteSet::from_test(last, |byte| unicode::any_other_case(byte.into(), rules, |other| self.lists(other)));
        }
        for (member, negated) in &self.members {
            let found = match member {
                Member::Posix(posix) => posix.bitmap(rules),
                _ => ByteSet::from_test(last, |byte| member.contains(byte.into(), rules, depends)),
            };
            set |= if *negated { found.complement() } else { found };
        }
        (if self.negated { set.complement() } else { set }) & ByteSet::EMPTY.with_range(0, last)
    }

    /// The reach in a UTF-8 subject. `Some` is always a safe answer.
    pub fn reach(&self) -> Reach {
        let rules = self.charset.rules(Depends::Unicode);
        // The Kelvin sign and the long s are the only characters that fold to one ASCII letter.
        let folds_out = self.ignore_case && b"kKsS".iter().any(|&letter| self.lists(letter.into()));
        let mut reach = if self.lists_only_ascii() && !folds_out { Reach::Nothing } else { Reach::Some };
        for (member, negated) in &self.members {
            match member {
                Member::Posix(posix) if posix.is_ascii_under(rules) && *negated => reach = Reach::Everything,
                Member::Posix(posix) if posix.is_ascii_under(rules) => {}
                _ if reach == Reach::Nothing => reach = Reach::Some,
                _ => {}
            }
        }
        match reach {
            Reach::Nothing if self.negated => Reach::Everything,
            Reach::Everything if self.negated => Reach::Nothing,
            _ => reach,
        }
    }
}

/// A class as a UTF-8 subject asks it about characters past ASCII. One that is asked often keeps its answers.
pub(crate) struct WideClass {
    class: Arc<Class>,
    questions: Cell<u32>,
    /// Two bits for each character of the first plane: whether it is known, and whether it is a member.
    answers: OnceCell<Box<[Cell<u8>]>>,
}

impl WideClass {
    /// So many that few of a program's patterns have a table, even if it has thousands.
    const BUSY: u32 = 30_000;

    pub fn new(class: Arc<Class>) -> Self {
        Self { class, questions: Cell::new(0), answers: OnceCell::new() }
    }

    /// Covers the first bytes of its members.
    pub fn leads(&self) -> ByteSet {
        let class = &self.class;
        if class.negated || class.ignore_case && !class.ranges.is_empty() {
            return ByteSet::LEADS;
        }
        let lead = |code: CodePoint| keshi_text::utf8::with_encoded(code.max(0x80), |bytes| bytes[0]);
        let wide = class.ranges.iter().filter(|range| range.1 >= 0x80);
        let listed = wide.fold(ByteSet::EMPTY, |all, range| all.with_range(lead(range.0), lead(range.1)));
        class.members.iter().fold(listed, |all, member| match member {
            (Member::Posix(Posix::Digit), false) => all.with_range(0xD9, 0xE1).with_range(0xEA, 0xF0),
            (Member::Posix(Posix::Space | Posix::Blank | Posix::Horizontal | Posix::Vertical), false) => {
                all.with(0xC2).with_range(0xE1, 0xE3)
            }
            _ => ByteSet::LEADS,
        })
    }

    /// The offset of the first character from `at` that is ASCII or a member.
    #[inline]
    pub fn pass_others(&self, subject: &[u8], mut at: usize) -> usize {
        while subject.get(at).is_some_and(|byte| !byte.is_ascii())
            && let (code, next) = text::decode(subject, at, text::UTF8)
            && !self.contains(code)
        {
            at = next;
        }
        at
    }

    #[inline]
    fn slot(&self, code: CodePoint) -> Option<(&Cell<u8>, CodePoint)> {
        Some((self.answers.get()?.get(usize::try_from(code / 4).ok()?)?, code % 4 * 2))
    }

    #[inline]
    pub fn contains(&self, code: CodePoint) -> bool {
        match self.slot(code).map_or(0, |(slot, shift)| slot.get() >> shift & 3) {
            0 => self.look_up(code),
            answer => answer == 3,
        }
    }

    #[inline(never)]
    fn look_up(&self, code: CodePoint) -> bool {
        let is_member = self.class.contains(code, Depends::Unicode);
        if let Some((slot, shift)) = self.slot(code) {
            slot.set(slot.get() | (1 + 2 * u8::from(is_member)) << shift);
        } else if self.questions.replace(self.questions.get().saturating_add(1)) == Self::BUSY {
            self.answers.get_or_init(|| vec![Cell::new(0); 0x1_0000 / 4].into());
        }
        is_member
    }
}

impl Member {
    fn contains(&self, code: CodePoint, rules: Rules, depends: Depends) -> bool {
        match self {
            Self::Posix(posix) => posix.contains_under(code, rules),
            Self::Property(property) => property.contains(code),
            Self::Boundless(property) => {
                if code > 0x10_FFFF {
                    NON_UNICODE.set(Some(code));
                }
                property.contains(code)
            }
            Self::Combination(steps) => steps.iter().fold(false, |found, (operator, class)| match operator {
                Operator::Union => found || class.contains(code, depends),
                Operator::Intersection => found && class.contains(code, depends),
                Operator::Difference => found && !class.contains(code, depends),
                Operator::SymmetricDifference => found != class.contains(code, depends),
            }),
        }
    }
}
