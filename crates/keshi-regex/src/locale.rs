//! `/l` in a locale of one byte to a character.
//!
//! The rest of the engine knows only the C locale, so the tree is rewritten to list what this one adds past ASCII.

use std::sync::Arc;

use crate::class::{Class, Member, Operator};
use crate::flags::Charset;
use crate::text::CodePoint;
use crate::tree::{self, Assertion, Condition, Node, Sense, Side, Tree};
use crate::unicode::Posix;

pub trait Locale {
    fn contains(&self, class: Posix, byte: u8) -> bool;

    /// The byte itself if it has none.
    fn other_case(&self, byte: u8) -> u8;
}

pub(crate) fn localize(tree: &mut Tree, locale: &dyn Locale) {
    Rewriter { characters: &tree.characters, locale }.rewrite(&mut tree.root);
    tree.other_cases = Some(Box::new(std::array::from_fn(|byte| locale.other_case(byte as u8))));
}

struct Rewriter<'a> {
    characters: &'a [CodePoint],
    locale: &'a dyn Locale,
}

impl Rewriter<'_> {
    fn rewrite(&self, node: &mut Node) {
        match node {
            Node::Sequence(nodes) | Node::Alternation(nodes) => nodes.iter_mut().for_each(|node| self.rewrite(node)),
            Node::Group { body, .. }
            | Node::Repeat { body, .. }
            | Node::Atomic(body)
            | Node::ScriptRun(body)
            | Node::Look { body, .. } => self.rewrite(body),
            Node::Conditional(parts) => {
                let (condition, yes, no) = &mut **parts;
                let look = if let Condition::Look(look) = condition { Some(look) } else { None };
                look.into_iter().chain([yes, no]).for_each(|node| self.rewrite(node));
            }
            Node::Posix { class, negated, charset: Charset::Locale } => {
                *node = Node::Class(Arc::new(Class { negated: *negated, ..self.members(*class) }));
            }
            Node::Class(class) if class.charset == Charset::Locale => {
                *class = Arc::new(self.class(Class::clone(class)))
            }
            Node::Literal { characters, fold: Some(Charset::Locale) } => {
                *node = Node::Sequence(characters.clone().map(|index| self.caseless(index)).collect());
            }
            Node::Assert(Assertion::Word { negated, charset: Charset::Locale }) => *node = self.boundary(*negated),
            _ => {}
        }
    }

    fn members(&self, class: Posix) -> Class {
        let added = (0x80..=0xFF).filter(|byte| self.locale.contains(class, *byte));
        let ranges = added.map(|byte| (byte.into(), byte.into())).collect();
        Class { ranges, ..Class::of(Member::Posix(class), Charset::Locale) }.finish()
    }

    fn class(&self, mut class: Class) -> Class {
        for (member, _) in &mut class.members {
            if let Member::Posix(posix) = *member {
                *member = Member::Combination(vec![(Operator::Union, self.members(posix))]);
            }
        }
        if class.ignore_case {
            let listed = class.ranges.iter().flat_map(|range| range.0..=range.1.min(0xFF));
            let others: Vec<CodePoint> = listed.map(|code| self.locale.other_case(code as u8).into()).collect();
            class.ranges.extend(others.into_iter().map(|code| (code, code)));
        }
        class.finish()
    }

    /// One character of a literal under `/i`.
    fn caseless(&self, index: u32) -> Node {
        let code = self.characters[index as usize];
        match u8::try_from(code).map(|byte| self.locale.other_case(byte).into()) {
            Ok(other) => {
                Node::Class(Arc::new(Class { ranges: vec![(code, code), (other, other)], ..Class::default() }.finish()))
            }
            Err(_) => Node::Literal { characters: index..index + 1, fold: Some(Charset::Locale) },
        }
    }

    fn boundary(&self, negated: bool) -> Node {
        let word = Node::Class(Arc::new(self.members(Posix::Word)));
        let look = |side, sense| tree::look(side, sense, word.clone());
        let (word_next, other_next) = (look(Side::Ahead, Sense::Positive), look(Side::Ahead, Sense::Negative));
        let (after_word, after_other) = if negated { (word_next, other_next) } else { (other_next, word_next) };
        Node::Conditional(Box::new((Condition::Look(look(Side::Behind, Sense::Positive)), after_word, after_other)))
    }
}
