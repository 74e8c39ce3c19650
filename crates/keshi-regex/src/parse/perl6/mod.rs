//! Perl 6 (Raku) syntax: alternatives, sequences, quantifiers and captures. It builds the same tree
//! as Perl 5 syntax, and each can hold the other as `(?^6:...)` or `(?^:...)`.
//!
//! Only a capture at the top level has a number that Perl can see. The others are hidden groups.

mod assertion;
mod atom;
mod class;
mod rules;

use std::sync::Arc;

use super::{MAX_REPEAT, Parsed, Parser};
use crate::flags::{Charset, Flags};
use crate::longest::Tokens;
use crate::text;
use crate::tree::{Node, UNLIMITED};
use crate::unicode;

/// A separator copies what it separates, and this bounds the nodes that nesting can make.
const MAX_SIZE: usize = 100_000;

#[derive(Default)]
pub(super) struct State<'a> {
    adverbs: Adverbs,
    scope: Scope,
    rules: Vec<rules::Rule<'a>>,
    /// The groups of the rules that are called instead of copied.
    definitions: Vec<Node>,
}

#[derive(Clone, Copy, Default)]
struct Adverbs {
    sigspace: bool,
    ratchet: bool,
}

/// The captures of the pattern, of a rule or of the inside of a capture.
#[derive(Default)]
struct Scope {
    kind: ScopeKind,
    numbered: Vec<u32>,
    /// The number of the next capture, which each alternative winds back.
    next: usize,
    named: Vec<(Box<[u8]>, u32)>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum ScopeKind {
    #[default]
    Top,
    /// Inside a capture, where only names can be seen from Perl.
    Nested,
    /// In a rule, whose captures only its own references can read.
    Rule,
    /// In a rule that has no references.
    Unread,
}

/// A part of a pattern.
#[derive(Clone)]
struct Term {
    node: Node,
    /// What it adds to the token by which `|` chooses. See [`Tokens`].
    token: Node,
}

impl Term {
    fn declarative(node: Node) -> Self {
        Self { token: node.clone(), node }
    }

    /// One that ends the token.
    fn procedural(node: Node) -> Self {
        Self { node, token: Node::Fail }
    }

    /// One that the token passes over.
    fn anchor(node: Node) -> Self {
        Self { node, token: Node::Empty }
    }

    fn sequence(mut terms: Vec<Self>) -> Self {
        if terms.len() < 2 {
            return terms.pop().unwrap_or(Self::anchor(Node::Empty));
        }
        let (nodes, tokens) = terms.into_iter().map(|term| (term.node, term.token)).unzip();
        Self { node: Node::Sequence(nodes), token: Node::Sequence(tokens) }
    }

    /// Ratcheting is left to [`Term::atomic`].
    fn repeat(self, min: u32, max: u32, appetite: Appetite) -> Self {
        let greedy = appetite != Appetite::Frugal;
        let repeat = |body| Node::Repeat { body: Box::new(body), min, max, greedy };
        Self { node: repeat(self.node), token: repeat(self.token) }
    }

    fn atomic(self) -> Self {
        let node = match self.node {
            Node::Literal { .. } | Node::Class(_) | Node::Any { .. } | Node::Assert(_) | Node::Atomic(_) => self.node,
            node => Node::Atomic(Box::new(node)),
        };
        Self { node, ..self }
    }

    fn captured(self, group: Option<u32>) -> Self {
        match group {
            Some(index) => Self { node: Node::Group { index, body: Box::new(self.node) }, ..self },
            None => self,
        }
    }

    /// In a tie between tokens, a literal counts for nothing once a capture has opened.
    fn opaque(self) -> Self {
        Self { token: Node::Group { index: 0, body: Box::new(self.token) }, ..self }
    }
}

/// A quantifier's attitude to backtracking.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Appetite {
    Greedy,
    Frugal,
    Ratchet,
}

impl<'a> Parser<'a> {
    /// Parses a pattern, up to the end or a closing bracket. `rules` has the declarations in scope.
    pub(super) fn perl6(&mut self, rules: &'a [u8]) -> Parsed<Node> {
        let outer = std::mem::take(&mut self.perl6);
        self.declare_rules(rules)?;
        let mut nodes = vec![self.whole_pattern()?.node];
        let definitions = std::mem::replace(&mut self.perl6, outer).definitions;
        if definitions.is_empty() {
            return Ok(nodes.remove(0));
        }
        nodes.push(Node::Repeat { body: Box::new(Node::Sequence(definitions)), min: 0, max: 0, greedy: true });
        Ok(Node::Sequence(nodes))
    }

    fn whole_pattern(&mut self) -> Parsed<Term> {
        self.flags = Flags { ignore_case: self.flags.ignore_case, charset: Charset::Unicode, ..Flags::default() };
        self.tree.features.keeps_captures = true;
        self.skip_space()?;
        if matches!(self.peek(), None | Some(b')')) { Ok(Term::anchor(Node::Empty)) } else { self.choices() }
    }

    /// Parses `a || b`. Adverbs last to its end.
    fn choices(&mut self) -> Parsed<Term> {
        self.descend()?;
        let (flags, adverbs) = (self.flags, self.perl6.adverbs);
        self.skip_space()?;
        let _ = self.eat_all(b"||") || self.eat(b'|');
        let mut terms = self.branches(Self::longest_choice, |parser| parser.eat_all(b"||"))?;
        (self.flags, self.perl6.adverbs) = (flags, adverbs);
        self.depth -= 1;
        if terms.len() == 1 {
            return Ok(terms.remove(0));
        }
        let token = Node::Alternation(vec![terms[0].token.clone(), Node::Empty]);
        Ok(Term { node: Node::Alternation(terms.into_iter().map(|term| term.node).collect()), token })
    }

    /// Parses `a | b`.
    fn longest_choice(&mut self) -> Parsed<Term> {
        let terms = self.branches(Self::terms, |parser| !parser.rest().starts_with(b"||") && parser.eat(b'|'))?;
        Ok(self.longest_of(terms))
    }

    fn longest_of(&self, mut terms: Vec<Term>) -> Term {
        if terms.len() == 1 {
            return terms.remove(0);
        }
        let length = |term: &Term| match (&term.node, &term.token) {
            (Node::Literal { characters, .. }, Node::Literal { .. }) => Some(characters.len()),
            _ => None,
        };
        let is_word_list = terms.iter().all(|term| length(term).is_some());
        if is_word_list {
            terms.sort_by_key(|term| std::cmp::Reverse(length(term)));
        }
        let (nodes, tokens): (_, Vec<_>) = terms.into_iter().map(|term| (term.node, term.token)).unzip();
        let mut node = Node::Alternation(nodes);
        if !is_word_list {
            node = Node::Longest(Box::new(node), Arc::new(Tokens::new(&self.tree, &tokens)));
        }
        Term { node, token: Node::Alternation(tokens) }
    }

    fn branches(&mut self, branch: fn(&mut Self) -> Parsed<Term>, bar: fn(&mut Self) -> bool) -> Parsed<Vec<Term>> {
        let first = self.perl6.scope.next;
        let (mut terms, mut highest) = (Vec::new(), first);
        while terms.is_empty() || bar(self) {
            self.perl6.scope.next = first;
            terms.push(branch(self)?);
            highest = highest.max(self.perl6.scope.next);
        }
        self.perl6.scope.next = highest;
        Ok(terms)
    }

    fn terms(&mut self) -> Parsed<Term> {
        let (mut terms, start) = (Vec::<Term>::new(), self.at);
        loop {
            self.skip_space()?;
            let term = match self.rest() {
                [b')', b'>', ..] if self.depth == 1 => {
                    self.at += 2;
                    self.skip_space()?;
                    let rest = if self.peek().is_none() { Node::Empty } else { self.terms()?.node };
                    Term::procedural(Node::Look { behind: false, negated: false, body: Box::new(rest) })
                }
                [b'>', b'>', ..] if self.open_angles == 0 || self.pattern[..self.at].ends_with(b" ") => self.item()?,
                [] | [b'|' | b')' | b']' | b'}' | b'>', ..] => break,
                [b':', ..] => {
                    self.adverb()?;
                    continue;
                }
                [b'~', ..] => {
                    self.at += 1;
                    let (goal, inside) = (self.required_item()?, self.required_item()?);
                    Term::sequence(vec![inside, goal])
                }
                _ => self.item()?,
            };
            match (terms.last_mut(), &term) {
                (
                    Some(Term { node: Node::Literal { characters, fold }, token: token @ Node::Literal { .. } }),
                    Term { node: Node::Literal { characters: more, fold: same }, token: Node::Literal { .. } },
                ) if characters.end == more.start && fold == same => {
                    characters.end = more.end;
                    *token = Node::Literal { characters: characters.clone(), fold: *fold };
                }
                _ => terms.push(term),
            }
        }
        if terms.is_empty() && !self.pattern[start..self.at].contains(&b':') {
            return self.fail("Null pattern not allowed");
        }
        Ok(Term::sequence(terms))
    }

    /// Parses `:i`, `:!i`, `:i(0)` or `:0i`, or a declaration.
    fn adverb(&mut self) -> Parsed<()> {
        self.at += 1;
        let mut is_on = !self.eat(b'!') && self.number() != Some(0);
        let name = self.identifier();
        if self.eat(b'(') {
            is_on = self.number() != Some(0);
            self.expect(b')')?;
        }
        match name {
            b"i" | b"ignorecase" => self.flags.ignore_case = is_on,
            b"s" | b"sigspace" => self.perl6.adverbs.sigspace = is_on,
            b"r" | b"ratchet" => self.perl6.adverbs.ratchet = is_on,
            b"my" => self.declare_rule(rules::Declared::Inside)?,
            _ => return self.fail([b"Unsupported adverb :", name].concat()),
        }
        Ok(())
    }

    fn required_item(&mut self) -> Parsed<Term> {
        self.skip_space()?;
        if self.peek().is_none() { self.fail("Missing atom") } else { self.item() }
    }

    /// Parses an atom with its name, quantifier and significant space.
    fn item(&mut self) -> Parsed<Term> {
        self.descend()?;
        let mut alias = self.alias()?;
        // A capture or a rule takes the name for each repetition, and anything else for all of them.
        let atom = self.perl6_atom(&mut alias)?;
        let mut space = self.significant_space()?;
        let mut term = match self.quantifier()? {
            Some((min, max, appetite)) => {
                let atom = Term::sequence([atom].into_iter().chain(space).collect());
                space = self.significant_space()?;
                let term = self.separated(atom, min, max, appetite)?;
                if appetite == Appetite::Ratchet { term.atomic() } else { term }
            }
            None if matches!(self.rest(), [b':'] | [b':', b' ' | b'\t' | b'\n' | b')' | b']' | b'|' | b'}', ..]) => {
                self.at += 1;
                space = space.or(self.significant_space()?);
                atom.atomic()
            }
            None if self.perl6.adverbs.ratchet => atom.atomic(),
            None => atom,
        };
        if let Some(name) = alias {
            term = term.captured(self.named_capture(name)).opaque();
        }
        self.depth -= 1;
        Ok(Term::sequence([term].into_iter().chain(space).collect()))
    }

    /// Reads `$<name>=`.
    fn alias(&mut self) -> Parsed<Option<&'a [u8]>> {
        let start = self.at;
        if self.eat_all(b"$<") {
            let name = self.identifier();
            self.expect(b'>')?;
            self.skip_space()?;
            if self.eat(b'=') {
                self.skip_space()?;
                return Ok(Some(name));
            }
        }
        self.at = start;
        Ok(None)
    }

    fn significant_space(&mut self) -> Parsed<Option<Term>> {
        let start = self.at;
        self.skip_space()?;
        if self.at > start && self.perl6.adverbs.sigspace { self.rule_call(b"ws").map(Some) } else { Ok(None) }
    }

    fn quantifier(&mut self) -> Parsed<Option<(u32, u32, Appetite)>> {
        let is_counted = self.eat_all(b"**");
        let bounds = match self.peek() {
            _ if is_counted => None,
            Some(b'*') => Some((0, UNLIMITED)),
            Some(b'+') => Some((1, UNLIMITED)),
            Some(b'?') => Some((0, 1)),
            _ => return Ok(None),
        };
        self.at += usize::from(!is_counted);
        let has_colon = !self.pattern.get(self.at + 1).is_some_and(u8::is_ascii_alphabetic) && self.eat(b':');
        let appetite = match () {
            _ if self.eat(b'?') => Appetite::Frugal,
            _ if self.eat(b'!') => Appetite::Greedy,
            _ if has_colon || self.perl6.adverbs.ratchet => Appetite::Ratchet,
            _ => Appetite::Greedy,
        };
        let (min, max) = bounds.map_or_else(|| self.count(), Ok)?;
        Ok(Some((min, max, appetite)))
    }

    /// Reads what follows `**`: a number or a range, perhaps in braces.
    fn count(&mut self) -> Parsed<(u32, u32)> {
        self.skip_space()?;
        let is_braced = self.eat(b'{');
        let skip = |parser: &mut Self| if is_braced { parser.skip_space() } else { Ok(()) };
        skip(self)?;
        let (min, max) = if self.eat(b'^') {
            (0, self.count_bound()?.checked_sub(1))
        } else {
            let low = self.count_bound()?;
            skip(self)?;
            let min = low + u32::from(self.eat(b'^'));
            if self.eat_all(b"..") {
                let is_open = self.eat(b'^');
                skip(self)?;
                let is_endless = self.eat(b'*') || self.eat_all(b"Inf");
                (min, if is_endless { Some(UNLIMITED) } else { self.count_bound()?.checked_sub(is_open.into()) })
            } else {
                (min, Some(low))
            }
        };
        skip(self)?;
        if is_braced && !self.eat(b'}') {
            return self.fail("A count in braces must be a number or a range");
        }
        max.filter(|max| *max >= min).map_or_else(|| self.fail("Empty range"), |max| Ok((min, max)))
    }

    fn count_bound(&mut self) -> Parsed<u32> {
        match self.number() {
            Some(number @ ..=MAX_REPEAT) => Ok(number),
            Some(_) => self.fail(format!("Count bigger than {MAX_REPEAT}")),
            None => self.fail("Malformed count after **"),
        }
    }

    /// Repeats `atom`, with the separator of `%` or `%%` if one follows.
    fn separated(&mut self, atom: Term, min: u32, max: u32, appetite: Appetite) -> Parsed<Term> {
        // Perl 6 has code between the braces of a count, and code ends a token.
        let is_code = self.pattern[..self.at].trim_ascii_end().ends_with(b"}");
        let mut term = if self.eat(b'%') {
            let may_trail = self.eat(b'%');
            let separator = self.required_item()?;
            if atom.node.size() + separator.node.size() > MAX_SIZE {
                return self.fail("Pattern too large");
            }
            let more = if max == UNLIMITED { max } else { max.saturating_sub(1) };
            let rest =
                Term::sequence(vec![separator.clone(), atom.clone()]).repeat(min.saturating_sub(1), more, appetite);
            let list = Term::sequence(vec![atom, rest]).repeat(min.min(1), max.min(1), appetite);
            if may_trail { Term::sequence(vec![list, separator.repeat(0, 1, Appetite::Greedy)]) } else { list }
        } else {
            atom.repeat(min, max, appetite)
        };
        if is_code {
            term.token = Node::Fail;
        }
        Ok(term)
    }

    /// Parses from after a `(` to after its `)`.
    fn capture(&mut self, alias: Option<&[u8]>) -> Parsed<Term> {
        let group = match alias {
            Some(name) => self.named_capture(name),
            None => self.numbered_capture(),
        };
        let kind = if self.perl6.scope.kind == ScopeKind::Top { ScopeKind::Nested } else { self.perl6.scope.kind };
        let body = self.in_scope(kind, |parser| parser.enclosed(b')'))?;
        Ok(body.captured(group).opaque())
    }

    fn in_scope(&mut self, kind: ScopeKind, parse: impl FnOnce(&mut Self) -> Parsed<Term>) -> Parsed<Term> {
        let outer = std::mem::replace(&mut self.perl6.scope, Scope { kind, ..Scope::default() });
        let term = parse(self);
        self.perl6.scope = outer;
        term
    }

    /// Parses from after an opening bracket to after `close`.
    fn enclosed(&mut self, close: u8) -> Parsed<Term> {
        let (start, angles) = (self.at, self.open_angles);
        self.open_angles = if close == b'>' { angles + 1 } else { 0 };
        let body = self.choices()?;
        self.open_angles = angles;
        if self.eat(close) { Ok(body) } else { self.fail_at(start, format!("Missing '{}'", char::from(close))) }
    }

    fn numbered_capture(&mut self) -> Option<u32> {
        if self.perl6.scope.next == self.perl6.scope.numbered.len() {
            let group = match self.perl6.scope.kind {
                ScopeKind::Top => self.new_group(),
                ScopeKind::Nested | ScopeKind::Rule => self.hidden_group(),
                ScopeKind::Unread => return None,
            };
            self.perl6.scope.numbered.push(group);
        }
        let scope = &mut self.perl6.scope;
        scope.next += 1;
        Some(scope.numbered[scope.next - 1])
    }

    fn named_capture(&mut self, name: &[u8]) -> Option<u32> {
        let kind = Some(self.perl6.scope.kind).filter(|kind| *kind != ScopeKind::Unread)?;
        let (group, name) = (self.hidden_group(), Box::<[u8]>::from(self.to_string(name).into_bytes()));
        self.perl6.scope.named.push((name.clone(), group));
        if kind != ScopeKind::Rule {
            self.tree.names.add(name, group);
        }
        Some(group)
    }

    /// Reads a name, which may have a `-` before a letter. It is empty if there is none.
    fn identifier(&mut self) -> &'a [u8] {
        let start = self.at;
        let character = |at: usize| (at < self.pattern.len()).then(|| text::decode(self.pattern, at, self.utf8));
        let mut end = start;
        while let Some((code, next)) = character(end) {
            let is_letter_next = character(next).is_some_and(|after| unicode::is_identifier_start(after.0));
            let continues = end > start && (unicode::is_word(code) || code == b'-'.into() && is_letter_next);
            if !continues && !unicode::is_identifier_start(code) {
                break;
            }
            end = next;
        }
        self.at = end;
        &self.pattern[start..end]
    }

    fn expect(&mut self, byte: u8) -> Parsed<()> {
        if self.eat(byte) { Ok(()) } else { self.fail(format!("Missing '{}'", char::from(byte))) }
    }

    /// Skips white space and comments.
    fn skip_space(&mut self) -> Parsed<()> {
        loop {
            match self.rest() {
                [b'#', b'`', open @ (b'(' | b'[' | b'{' | b'<'), inside @ ..] => {
                    let (close, mut depth) = (if *open == b'(' { b')' } else { open + 2 }, 1);
                    let end = inside.iter().position(|byte| {
                        depth += i32::from(byte == open) - i32::from(*byte == close);
                        depth == 0
                    });
                    self.at += end.map_or_else(|| self.fail("Unterminated comment"), Ok)? + 4;
                }
                [b'#', ..] => {
                    self.at = self.scan(self.at, |byte| byte != b'\n');
                    self.tree.features.ends_in_comment |= !self.eat(b'\n');
                }
                [_, ..] if unicode::is_pattern_space(text::decode(self.pattern, self.at, self.utf8).0) => {
                    self.pass_character();
                }
                _ => return Ok(()),
            }
        }
    }
}
