//! Literals, anchors, escapes and groups in Perl 6 syntax.

use std::sync::Arc;

use keshi_text::escape::digits;

use super::class::named_class;
use super::{Adverbs, Parsed, Parser, Term};
use crate::class::Class;
use crate::text::CodePoint;
use crate::tree::{Assertion, Node, Reference, Sense, Side, look};
use crate::unicode;

/// What a backslash sequence stands for.
pub(super) enum Escaped {
    Characters(Vec<CodePoint>),
    Class(Class),
}

/// What must be on one side of a place. An end of the subject counts as `Other`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Neighbour {
    Word,
    Other,
}

pub(super) fn word_sides(before: Neighbour, after: Neighbour) -> Node {
    let require = |side, neighbour| {
        look(side, if neighbour == Neighbour::Word { Sense::Positive } else { Sense::Negative }, class_node(b"word"))
    };
    Node::Sequence(vec![require(Side::Behind, before), require(Side::Ahead, after)])
}

pub(super) fn class_node(name: &[u8]) -> Node {
    named_class(name).map_or(Node::Fail, |class| Node::Class(Arc::new(class)))
}

impl<'a> Parser<'a> {
    /// Takes `alias` if the atom is one that captures.
    pub(super) fn perl6_atom(&mut self, alias: &mut Option<&'a [u8]>) -> Parsed<Term> {
        if self.peek().is_none() {
            return self.fail("Missing atom");
        }
        let code = self.next_character();
        let line_break = || class_node(b"\\v");
        Ok(match u8::try_from(code).unwrap_or(b'a') {
            b'(' if self.rest().starts_with(b"?^") => self.embedded()?,
            b'(' => self.capture(alias.take())?,
            b'[' => self.enclosed(b']')?,
            b'<' if self.eat(b'<') => Term::anchor(word_sides(Neighbour::Other, Neighbour::Word)),
            b'>' if self.eat(b'>') => Term::anchor(word_sides(Neighbour::Word, Neighbour::Other)),
            0xAB => Term::anchor(word_sides(Neighbour::Other, Neighbour::Word)),
            0xBB => Term::anchor(word_sides(Neighbour::Word, Neighbour::Other)),
            // Without `use utf8`, those two arrive as their UTF-8 bytes.
            0xC2 if !self.utf8 && matches!(self.peek(), Some(0xAB | 0xBB)) => return self.perl6_atom(alias),
            b'<' => self.assertion(alias)?,
            b'.' => Term::declarative(Node::Any { newline: true }),
            b'^' if self.eat(b'^') => {
                let inside = vec![
                    look(Side::Behind, Sense::Positive, line_break()),
                    look(Side::Ahead, Sense::Negative, Node::Assert(Assertion::End)),
                ];
                let inside = Node::Sequence(inside.into_iter().chain([self.outside_line_break()]).collect());
                Term::anchor(Node::Alternation(vec![Node::Assert(Assertion::Start), inside]))
            }
            b'^' => Term::anchor(Node::Assert(Assertion::Start)),
            b'$' if self.eat(b'$') => {
                let inside =
                    Node::Sequence(vec![look(Side::Ahead, Sense::Positive, line_break()), self.outside_line_break()]);
                let end = Node::Sequence(vec![
                    Node::Assert(Assertion::End),
                    look(Side::Behind, Sense::Negative, line_break()),
                ]);
                Term::anchor(Node::Alternation(vec![inside, end]))
            }
            b'$' => self.after_dollar()?,
            quote @ (b'\'' | b'"') => {
                let codes = self.quoted(quote)?;
                self.text(&codes)
            }
            b'\\' if self.eat(b'n') => Term::declarative(Node::Linebreak),
            b'\\' => match self.perl6_escape()? {
                Escaped::Characters(codes) => self.text(&codes),
                Escaped::Class(class) => Term::declarative(Node::Class(Arc::new(class))),
            },
            b'*' | b'+' | b'?' => return self.fail("Quantifier quantifies nothing"),
            b'%' => return self.fail("Missing quantifier on the left of %"),
            b'{' => return self.fail("Code in a Perl 6 pattern is not supported"),
            b'&' => return self.fail("Conjunction in a Perl 6 pattern is not supported"),
            _ if unicode::is_word(code) || code > 0x7F && !self.utf8 => self.text(&[code]),
            _ => return self.fail("Unrecognized metacharacter (must be quoted to match literally)"),
        })
    }

    pub(super) fn text(&mut self, codes: &[CodePoint]) -> Term {
        Term::declarative(if codes.is_empty() { Node::Empty } else { self.literal(codes) })
    }

    /// Forbids the middle of a CR LF.
    fn outside_line_break(&mut self) -> Node {
        let (before, after) = (self.literal(&[13]), self.literal(&[10]));
        look(Side::Ahead, Sense::Negative, Node::Sequence(vec![look(Side::Behind, Sense::Positive, before), after]))
    }

    /// Parses an interpolated `qr` of either syntax, from after its `(`.
    fn embedded(&mut self) -> Parsed<Term> {
        let Some(ignore_case) = self.perl6_opening(b"?^6") else {
            self.last_group = self.tree.group_count;
            return Ok(Term::procedural(self.group()?.unwrap_or(Node::Empty)));
        };
        let (flags, adverbs, rules) = (self.flags, self.perl6.adverbs, self.perl6.rules.len());
        (self.flags.ignore_case, self.perl6.adverbs) = (ignore_case, Adverbs::default());
        let term = self.in_scope(self.perl6.scope.kind, Self::whole_pattern)?;
        (self.flags, self.perl6.adverbs) = (flags, adverbs);
        self.perl6.rules.truncate(rules);
        self.expect(b')').map(|()| term)
    }

    /// Reads `prefix`, then `:` or `i:`, and says whether there was an `i`.
    pub(in crate::parse) fn perl6_opening(&mut self, prefix: &[u8]) -> Option<bool> {
        let ignore_case = match self.rest().strip_prefix(prefix)? {
            [b':', ..] => false,
            [b'i', b':', ..] => true,
            _ => return None,
        };
        self.at += prefix.len() + 1 + usize::from(ignore_case);
        Some(ignore_case)
    }

    /// A reference to a capture, or the end of the subject.
    fn after_dollar(&mut self) -> Parsed<Term> {
        let group = if let Some(number) = self.number() {
            self.perl6.scope.numbered.get(number as usize).copied()
        } else if self.eat(b'<') {
            let name = self.identifier();
            let name = self.to_string(name);
            self.expect(b'>')?;
            self.perl6.scope.named.iter().rfind(|entry| *entry.0 == *name.as_bytes()).map(|entry| entry.1)
        } else if self.identifier().is_empty() {
            return Ok(Term::anchor(Node::Assert(Assertion::End)));
        } else {
            return self.fail("A variable must be interpolated before the pattern is compiled");
        };
        let Some(group) = group else { return self.fail("Reference to nonexistent capture") };
        self.tree.features.references = true;
        Ok(Term::procedural(Node::Backreference { target: Reference::Number(group), fold: self.fold() }))
    }

    /// Reads from after a quote to after the one that closes it.
    pub(super) fn quoted(&mut self, quote: u8) -> Parsed<Vec<CodePoint>> {
        let (start, mut codes) = (self.at, Vec::new());
        while !self.eat(quote) {
            match self.rest() {
                [] | [b'\\'] => return self.fail_at(start, "Unterminated string"),
                [b'\\', b'\\' | b'\'', ..] => {
                    self.at += 1;
                    codes.push(self.next_character());
                }
                [b'\\', letter @ (b'n' | b'0'), ..] if quote == b'"' => {
                    self.at += 2;
                    codes.push(if *letter == b'n' { 10 } else { 0 });
                }
                [b'\\', ..] if quote == b'"' => {
                    self.at += 1;
                    let Escaped::Characters(more) = self.perl6_escape()? else {
                        return self.fail("Unrecognized backslash sequence");
                    };
                    codes.extend(more);
                }
                _ => codes.push(self.next_character()),
            }
        }
        Ok(codes)
    }

    /// Parses from after a `\`.
    pub(super) fn perl6_escape(&mut self) -> Parsed<Escaped> {
        if self.peek().is_none() {
            return self.fail("Trailing \\");
        }
        let code = self.next_character();
        let Some(letter) = u8::try_from(code).ok().filter(u8::is_ascii_alphanumeric) else {
            return Ok(Escaped::Characters(vec![code]));
        };
        let (small, negated) = (letter.to_ascii_lowercase(), letter.is_ascii_uppercase());
        let codes = match small {
            b't' => vec![9],
            b'f' => vec![12],
            b'r' => vec![13],
            b'e' => vec![27],
            b'0' => vec![0],
            b'x' => self.numbered_characters(16)?,
            b'o' => self.numbered_characters(8)?,
            b'c' => self.numbered_characters(10)?,
            _ => {
                return match named_class(&[b'\\', small]) {
                    Some(class) => Ok(Escaped::Class(Class { negated, ..class })),
                    None => self.fail(format!("Unrecognized backslash sequence \\{}", char::from(letter))),
                };
            }
        };
        Ok(match negated {
            true => Escaped::Class(Class { ranges: vec![(codes[0], codes[0])], negated, ..Class::default() }),
            false => Escaped::Characters(codes),
        })
    }

    /// Reads a number, or a list in square brackets. A decimal list may have names too.
    fn numbered_characters(&mut self, radix: u32) -> Parsed<Vec<CodePoint>> {
        let list = if self.eat(b'[') {
            let list = &self.pattern[self.at..self.scan(self.at, |byte| byte != b']')];
            self.at += list.len();
            self.expect(b']').map(|()| list)?
        } else {
            let list = &self.rest()[..digits(self.rest(), radix).1];
            self.at += list.len();
            list
        };
        let character = |item: &[u8]| match digits(item, radix) {
            (code, length @ 1..) if length == item.len() => code,
            _ if radix == 10 => unicode::character_named(&self.to_string(item)),
            _ => None,
        };
        let codes: Option<Vec<_>> = list.split(|&byte| byte == b',').map(|item| character(item.trim_ascii())).collect();
        codes.map_or_else(|| self.fail("Unrecognized character number or name"), Ok)
    }
}
