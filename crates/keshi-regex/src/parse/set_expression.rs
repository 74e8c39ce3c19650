//! Extended bracketed character classes, `(?[ ])`. See perlrecharclass.

use std::sync::Arc;

use super::escape::Escape;
use super::{Parsed, Parser, Within};
use crate::class::{Class, Member, Operator};
use crate::flags::{Charset, Flags};
use crate::tree::Node;

const INCOMPLETE: &str = "Incomplete expression within '(?[ ])'";
const SYNTAX_ERROR: &str = "Syntax error in (?[...])";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Precedence {
    /// `+`, `|`, `-` and `^`
    Loose,
    /// `&`
    Tight,
}

impl Parser<'_> {
    /// Parses from after the `(?[` to after the `])`.
    pub(super) fn set_expression(&mut self) -> Parsed<Node> {
        let outer = self.flags;
        let charset =
            if matches!(outer.charset, Charset::Depends | Charset::Locale) { Charset::Unicode } else { outer.charset };
        self.flags = Flags { extended: true, extended_more: true, strict: true, charset, ..outer };
        self.tree.features.unicode = true;
        let was_inside = std::mem::replace(&mut self.in_set_expression, true);
        let class = self.set_operations(Precedence::Loose)?;
        self.in_set_expression = was_inside;
        if self.peek() == Some(b')') && self.pattern[self.at - 1] == b']' {
            return self.fail_at(self.pattern.len(), SYNTAX_ERROR);
        } else if self.eat(b')') {
            return self.fail("Unexpected ')'");
        } else if !self.eat(b']') {
            return self.fail(SYNTAX_ERROR);
        } else if !self.eat(b')') {
            return self.fail("Unexpected ']' with no following ')' in (?[...");
        }
        self.flags = outer;
        Ok(Node::Class(Arc::new(class)))
    }

    /// Parses a chain of the operators of one precedence.
    fn set_operations(&mut self, precedence: Precedence) -> Parsed<Class> {
        let tight = precedence == Precedence::Tight;
        let mut steps = Vec::new();
        let mut operator = Operator::Union;
        loop {
            steps.push((operator, if tight { self.set_operand()? } else { self.set_operations(Precedence::Tight)? }));
            self.skip_ignored()?;
            operator = match self.peek() {
                Some(b'&') => Operator::Intersection,
                Some(b'+' | b'|') if !tight => Operator::Union,
                Some(b'-') if !tight => Operator::Difference,
                Some(b'^') if !tight => Operator::SymmetricDifference,
                None | Some(b']' | b')' | b'+' | b'|' | b'-' | b'^') => break,
                Some(b'(') => return self.fail_at(self.at + 1, "Unexpected '(' with no preceding operator"),
                Some(first) => {
                    self.set_operand()?;
                    return self.fail_at(self.at - usize::from(first == b'['), "Operand with no preceding operator");
                }
            };
            self.at += 1;
        }
        Ok(if steps.len() == 1 { steps.remove(0).1 } else { Class::of(Member::Combination(steps), self.flags.charset) })
    }

    fn set_operand(&mut self) -> Parsed<Class> {
        let mut negated = false;
        self.skip_ignored()?;
        while self.eat(b'!') {
            negated = !negated;
            self.skip_ignored()?;
        }
        let mut class = self.empty_class();
        match self.rest() {
            [] | [b'\\'] => return self.fail(SYNTAX_ERROR),
            [b']', ..] => return self.fail(INCOMPLETE),
            [b')', ..] => {
                return self.fail_at(self.at + 1, if self.set_brackets == 0 { "Unexpected ')'" } else { INCOMPLETE });
            }
            [b'[', ..] if let Some(item) = self.posix_class()? => self.add_item(&mut class, item),
            [b'[', ..] => {
                self.at += 1;
                self.warn_of_near_posix(self.at);
                class = self.class(None)?;
            }
            [b'\\', ..] => {
                let start = self.at;
                self.at += 1;
                let item = self.common_escape(Within::Brackets)?;
                if let Escape::Character(code) = item {
                    self.warn_of_doubtful_range((code, start), (code, start));
                }
                if let Escape::String(codes) = &item {
                    self.first_of_string(codes)?;
                }
                self.add_item(&mut class, item);
            }
            // An interpolated `qr/(?[ ])/`.
            [b'(', b'?', b'^' | b'a'..=b'z', ..] => {
                self.at += 1;
                match self.group()? {
                    Some(Node::Class(inner)) => class = Arc::unwrap_or_clone(inner),
                    _ => return self.fail("Expecting interpolated extended charclass"),
                }
                // Perl passes over a stray character here.
                if self.peek().is_some_and(|byte| byte.is_ascii_graphic() && !b"&+|-^])#(".contains(&byte)) {
                    self.at += 1;
                }
            }
            [b'(', ..] => {
                self.at += 1;
                self.descend()?;
                self.set_brackets += 1;
                class = self.set_operations(Precedence::Loose)?;
                self.set_brackets -= 1;
                self.depth -= 1;
                if !self.eat(b')') {
                    return self.fail("Unmatched (");
                }
            }
            [operator @ (b'&' | b'+' | b'|' | b'-' | b'^'), ..] => {
                let message =
                    format!("Unexpected binary operator '{}' with no preceding operand", char::from(*operator));
                return self.fail_at(self.at + 1, message);
            }
            _ => {
                self.pass_character();
                return self.fail(if self.rest().is_empty() { SYNTAX_ERROR } else { "Unexpected character" });
            }
        }
        class.negated ^= negated;
        Ok(class)
    }
}
