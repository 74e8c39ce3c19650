//! The rules that a program declares: `regex NAME { ... }`, `token` and `rule`.
//!
//! A rule is parsed when it is first called. A small one that does not call itself is then copied
//! to each call, which lets the optimiser see through it. Any other becomes a hidden group.

use super::assertion::builtin_rule;
use super::{Adverbs, Parsed, Parser, ScopeKind, Term};
use crate::tree::{Node, Reference};

/// The most nodes that are copied for a call, and for its token.
const MAX_COPY: usize = 200;

/// Where a rule's declaration is, as seen from the pattern.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Declared {
    Inside,
    Outside,
}

pub(super) struct Rule<'a> {
    name: &'a [u8],
    adverbs: Adverbs,
    /// From its keyword to its closing brace.
    text: &'a [u8],
    /// Where the body starts in the text.
    body: usize,
    /// Whether it was declared outside the pattern.
    is_outside: bool,
    /// What a call is, once that is known.
    call: Option<Term>,
}

impl<'a> Parser<'a> {
    pub(super) fn declare_rules(&mut self, declarations: &'a [u8]) -> Parsed<()> {
        self.reading(declarations, 0, |parser| {
            parser.skip_space()?;
            while parser.peek().is_some() {
                parser.eat_all(b"my ");
                parser.declare_rule(Declared::Outside)?;
            }
            Ok(())
        })
    }

    /// Checks every rule in `declarations`, whether or not anything calls it.
    pub(in crate::parse) fn check_rules(&mut self, declarations: &'a [u8]) -> Parsed<()> {
        self.flags.charset = crate::Charset::Unicode;
        self.declare_rules(declarations)?;
        (0..self.perl6.rules.len()).try_for_each(|index| self.declared_call(index).map(drop))
    }

    fn reading<T>(&mut self, text: &'a [u8], at: usize, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = (self.pattern, self.at, self.tree.features.ends_in_comment);
        (self.pattern, self.at) = (text, at);
        let result = parse(self);
        (self.pattern, self.at, self.tree.features.ends_in_comment) = outer;
        result
    }

    pub(super) fn declare_rule(&mut self, declared: Declared) -> Parsed<()> {
        let is_outside = declared == Declared::Outside;
        self.skip_space()?;
        let start = self.at;
        let adverbs = match self.identifier() {
            b"regex" => Adverbs::default(),
            b"token" => Adverbs { ratchet: true, sigspace: false },
            b"rule" => Adverbs { ratchet: true, sigspace: true },
            _ => return self.fail("Expected regex, token or rule"),
        };
        self.skip_space()?;
        let name = self.identifier();
        self.skip_space()?;
        if name.is_empty() || !self.eat(b'{') {
            return self.fail("Expected a name and then a pattern in braces");
        }
        let body = self.at - start;
        self.skip_body()?;
        let text = &self.pattern[start..self.at];
        self.perl6.rules.push(Rule { name, adverbs, text, body, is_outside, call: None });
        self.skip_space()?;
        self.eat(b';');
        self.skip_space()
    }

    /// Goes from after a `{` to after its `}`, passing over any that are quoted.
    fn skip_body(&mut self) -> Parsed<()> {
        let (start, mut depth) = (self.at, 1);
        while depth > 0 {
            self.skip_space()?;
            let Some(byte) = self.peek() else { return self.fail_at(start, "Missing '}'") };
            self.pass_character();
            match (byte, self.rest()) {
                (b'{', _) => depth += 1,
                (b'}', _) => depth -= 1,
                (b'\\', _) => self.pass_character(),
                (b'\'' | b'"', _) => drop(self.quoted(byte)?),
                (b'(', [b'?', b'^', ..]) => self.skip_embedded(),
                (b'<', [b' ', ..]) if !self.pattern[..self.at].ends_with(b"<<") => {
                    self.at = self.scan(self.at, |byte| byte != b'>');
                }
                (b'<', [b'[' | b'+' | b'-', ..] | [b'?' | b'!', b'[' | b'+' | b'-', ..]) => self.skip_class(),
                _ => {}
            }
        }
        Ok(())
    }

    /// Goes to the `>` that ends a class.
    fn skip_class(&mut self) {
        let mut is_listing = false;
        while let Some(byte) = self.peek().filter(|byte| is_listing || *byte != b'>') {
            self.at = self.pattern.len().min(self.at + 1 + usize::from(byte == b'\\'));
            is_listing = byte == b'[' || is_listing && byte != b']';
        }
    }

    /// Goes past the `)` that ends an interpolated `qr`.
    fn skip_embedded(&mut self) {
        let (mut depth, mut is_listing) = (1, false);
        while let Some(byte) = self.peek().filter(|_| depth > 0) {
            self.at = self.pattern.len().min(self.at + 1 + usize::from(byte == b'\\'));
            is_listing = byte == b'[' || is_listing && byte != b']';
            depth += i32::from(byte == b'(' && !is_listing) - i32::from(byte == b')' && !is_listing);
        }
    }

    pub(super) fn rule_call(&mut self, name: &[u8]) -> Parsed<Term> {
        match self.perl6.rules.iter().rposition(|rule| rule.name == name) {
            Some(index) => self.declared_call(index),
            None => builtin_rule(name).map_or_else(|| self.fail([b"No such rule <", name, b">"].concat()), Ok),
        }
    }

    fn declared_call(&mut self, index: usize) -> Parsed<Term> {
        let Rule { adverbs, text, body, is_outside, ref call, .. } = self.perl6.rules[index];
        if let Some(call) = call {
            return Ok(call.clone());
        } else if is_outside {
            self.tree.preamble.extend([b":my ", text, b"; "].concat());
        }
        let group = self.hidden_group();
        let recursion = Node::Recurse(Reference::Number(group));
        self.perl6.rules[index].call = Some(Term::procedural(recursion.clone()));

        let outer = (self.flags, self.perl6.adverbs);
        (self.flags.ignore_case, self.perl6.adverbs) = (false, adverbs);
        let kind = if text.contains(&b'$') { ScopeKind::Rule } else { ScopeKind::Unread };
        let mut call = self.reading(text, body, |parser| parser.in_scope(kind, |parser| parser.enclosed(b'}')))?;
        (self.flags, self.perl6.adverbs) = outer;

        if adverbs.ratchet {
            call = call.atomic();
        }
        if call.token.size() > MAX_COPY {
            call.token = Node::Fail;
        }
        if call.node.size() > MAX_COPY || call.node.has(|node| matches!(node, Node::Recurse(_))) {
            let body = Box::new(std::mem::replace(&mut call.node, recursion));
            self.perl6.definitions.push(Node::Group { index: group, body });
            self.tree.features.recursion = true;
        }
        Ok(self.perl6.rules[index].call.insert(call).clone())
    }
}
