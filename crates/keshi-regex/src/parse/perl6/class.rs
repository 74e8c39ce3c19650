//! Character classes in Perl 6 syntax: `<[a..z] - [aeiou] + digit + :Lu>`.

use super::atom::Escaped;
use super::{Parsed, Parser};
use crate::class::{Class, Member, Operator};
use crate::flags::Charset;
use crate::text::CodePoint;
use crate::unicode::{Posix, Property};

/// A built-in class, by the name of its rule or by its escape.
pub(super) fn named_class(name: &[u8]) -> Option<Class> {
    let categories = |names: &[&str]| {
        let members = names.iter().filter_map(|name| Some((Member::Property(Property::minding_case(name)?), false)));
        Class { members: members.collect(), charset: Charset::Unicode, ..Class::default() }
    };
    let with_underscore = |class| Class { ranges: vec![(0x5F, 0x5F)], ..class };
    let posix = |posix, charset| Class::of(Member::Posix(posix), charset);
    Some(match name {
        b"alpha" => with_underscore(categories(&["gc=L"])),
        b"alnum" | b"word" | b"\\w" => with_underscore(categories(&["gc=L", "gc=Nd"])),
        b"upper" => categories(&["gc=Lu"]),
        b"lower" => categories(&["gc=Ll"]),
        b"punct" => categories(&["gc=P"]),
        b"graph" => categories(&["gc=L", "gc=Nd", "gc=P"]),
        b"digit" | b"\\d" => posix(Posix::Digit, Charset::Unicode),
        b"xdigit" => posix(Posix::HexDigit, Charset::Ascii),
        b"space" | b"\\s" => posix(Posix::Space, Charset::Unicode),
        b"blank" | b"\\h" => posix(Posix::Horizontal, Charset::Unicode),
        b"\\v" | b"\\n" => posix(Posix::Vertical, Charset::Unicode),
        b"cntrl" => posix(Posix::Control, Charset::Unicode),
        b"print" => Class { negated: true, ..posix(Posix::Control, Charset::Unicode) },
        _ => return None,
    })
}

impl Parser<'_> {
    /// Parses from after a `<` to after its `>`. Also says whether Rakudo counts the class as part of a token.
    pub(super) fn class_expression(&mut self) -> Parsed<(Class, bool)> {
        let (mut steps, mut is_declarative) = (Vec::new(), true);
        while steps.is_empty() || !self.eat(b'>') {
            let is_removed = self.eat(b'-');
            if !is_removed && !self.eat(b'+') && !steps.is_empty() {
                return self.fail("Missing '>', '+' or '-' after a character class");
            }
            self.skip_space()?;
            let is_listed = self.peek() == Some(b'[');
            let mut class = self.class_operand()?;
            is_declarative &= match is_removed {
                true => is_listed && steps.is_empty(),
                false => is_listed || self.pattern[..self.at].ends_with(b"alpha") || !steps.is_empty(),
            };
            class.negated ^= is_removed && steps.is_empty();
            steps.push((if is_removed && !steps.is_empty() { Operator::Difference } else { Operator::Union }, class));
            self.skip_space()?;
        }
        let class = match steps.len() {
            1 => steps.remove(0).1,
            _ => Class::of(Member::Combination(steps), Charset::Unicode),
        };
        Ok((class, is_declarative))
    }

    fn class_operand(&mut self) -> Parsed<Class> {
        if self.eat(b'[') {
            return self.listed_class();
        }
        let is_property = self.eat(b':');
        let negated = is_property && self.eat(b'!');
        let name = &self.pattern[self.at..self.scan(self.at, |byte| byte.is_ascii_alphanumeric() || byte == b'_')];
        self.at += name.len();
        if !is_property {
            return match self.rule_call(name)?.node {
                crate::tree::Node::Class(class) => Ok((*class).clone()),
                _ => self.fail([b"The rule <", name, b"> is not a character class"].concat()),
            };
        }
        let mut name = self.to_string(name);
        if let Some(close) = [b"<>", b"()"].into_iter().find(|pair| self.eat(pair[0])).map(|pair| pair[1]) {
            let value = &self.pattern[self.at..self.scan(self.at, |byte| byte != close)];
            self.at += value.len();
            self.expect(close)?;
            name = format!("{name}={}", self.to_string(value).trim_matches(['\'', '"']));
        }
        match Property::minding_case(&name) {
            Some(property) => Ok(Class::perhaps_negated(Member::Property(property), negated, Charset::Unicode)),
            None => self.fail("Unknown Unicode property"),
        }
    }

    /// Parses from after a `[` to after its `]`.
    fn listed_class(&mut self) -> Parsed<Class> {
        let (start, mut class) = (self.at, self.empty_class());
        let skip_blanks = |parser: &mut Self| parser.at = parser.scan(parser.at, |byte| byte.is_ascii_whitespace());
        skip_blanks(self);
        while !self.eat(b']') {
            let is_first = class.ranges.is_empty() && class.members.is_empty();
            if self.peek() == Some(b'-') && !is_first && !self.rest()[1..].trim_ascii_start().starts_with(b"]") {
                return self.fail_at(self.at + 1, "Unsupported use of - as a range; use .. or \\-");
            }
            let item = self.listed_item(start)?;
            skip_blanks(self);
            match item {
                Escaped::Class(member) => {
                    class.members.push((Member::Combination(vec![(Operator::Union, member)]), false));
                }
                Escaped::Characters(low) if self.eat_all(b"..") => {
                    skip_blanks(self);
                    match self.listed_item(start)? {
                        Escaped::Characters(high) if low[0] <= high[0] => class.ranges.push((low[0], high[0])),
                        _ => return self.fail("Illegal range"),
                    }
                    skip_blanks(self);
                }
                Escaped::Characters(codes) => class.ranges.extend(codes.iter().map(|&code: &CodePoint| (code, code))),
            }
        }
        Ok(class.finish())
    }

    fn listed_item(&mut self, class_start: usize) -> Parsed<Escaped> {
        match self.peek() {
            None => self.fail_at(class_start, "Missing ']'"),
            _ if self.eat(b'\\') => self.perl6_escape(),
            _ => Ok(Escaped::Characters(vec![self.next_character()])),
        }
    }
}
