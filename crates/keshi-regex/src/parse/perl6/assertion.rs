//! Everything in angle brackets, in Perl 6 syntax.

use std::sync::Arc;

use super::atom::{Neighbour, class_node, word_sides};
use super::class::named_class;
use super::{Appetite, Parsed, Parser, ScopeKind, Term};
use crate::text;
use crate::tree::{Node, Reference, Sense, Side, UNLIMITED, look};

impl<'a> Parser<'a> {
    /// Parses from after a `<` to after its `>`. Takes `alias` if this calls a rule.
    pub(super) fn assertion(&mut self, alias: &mut Option<&'a [u8]>) -> Parsed<Term> {
        self.descend()?;
        let term = match self.rest() {
            [b'(', ..] => {
                self.at += 1;
                Term::procedural(Node::Keep)
            }
            [b' ' | b'\t' | b'\n', ..] => self.word_list()?,
            [b'?' | b'!', b'>', ..] => {
                self.at += 2;
                Term::anchor(if self.pattern[self.at - 2] == b'?' { Node::Empty } else { Node::Fail })
            }
            [sign @ (b'?' | b'!'), ..] => {
                self.at += 1;
                self.peeking(if *sign == b'!' { Sense::Negative } else { Sense::Positive })?
            }
            [b'[' | b'+' | b'-' | b':', ..] => {
                let (class, is_declarative) = self.class_expression()?;
                let node = Node::Class(Arc::new(class));
                if is_declarative { Term::declarative(node) } else { Term::procedural(node) }
            }
            _ if self.eat_all(b"|w>") => self.rule_call(b"wb")?,
            _ if self.eat_all(b"~~>") => {
                self.tree.features.recursion = true;
                Term::procedural(Node::Recurse(Reference::Number(0)))
            }
            _ => self.subrule(alias.take())?,
        };
        self.depth -= 1;
        Ok(term)
    }

    /// Parses from after `<?` or `<!`.
    fn peeking(&mut self, sense: Sense) -> Parsed<Term> {
        let start = self.at;
        let name = self.identifier();
        if !matches!(name, b"before" | b"after") {
            self.at = start;
            let body = self.in_scope(ScopeKind::Unread, |parser| parser.assertion(&mut None))?;
            return Ok(Term::procedural(look(Side::Ahead, sense, body.node)));
        }
        // What is captured inside is not part of the match, but a reference can read the captures outside.
        let kind = self.perl6.scope.kind;
        self.perl6.scope.kind = ScopeKind::Unread;
        let next = std::mem::replace(&mut self.perl6.scope.next, self.perl6.scope.numbered.len());
        let body = self.enclosed(b'>')?;
        (self.perl6.scope.kind, self.perl6.scope.next) = (kind, next);
        let is_token = name == b"before" && sense == Sense::Positive;
        let token = if is_token { Node::Sequence(vec![body.token, Node::Fail]) } else { Node::Fail };
        let side = if name == b"after" { Side::Behind } else { Side::Ahead };
        Ok(Term { node: look(side, sense, body.node), token })
    }

    /// Parses `name>`, `.name>`, `&name>` or `alias=name>`.
    fn subrule(&mut self, alias: Option<&[u8]>) -> Parsed<Term> {
        let mut names = Vec::from_iter(alias);
        let mut term = loop {
            let prefix = self.peek().filter(|byte| matches!(byte, b'.' | b'&'));
            self.at += usize::from(prefix.is_some());
            let start = self.at;
            let name = self.identifier();
            if name.is_empty() {
                return self.fail("Unrecognized assertion");
            } else if matches!(name, b"before" | b"after") && self.peek() != Some(b'>') {
                self.at = start;
                break self.peeking(Sense::Positive)?;
            }
            names.extend(prefix.is_none().then_some(name));
            if prefix.is_some() || !self.eat(b'=') {
                let term = self.rule_call(name)?;
                self.expect(b'>')?;
                break if prefix == Some(b'&') { Term::procedural(term.node) } else { term };
            } else if matches!(self.peek(), Some(b'[' | b'+' | b'-' | b':')) {
                break self.assertion(&mut None)?;
            }
        };
        for name in names {
            term = term.captured(self.named_capture(name));
        }
        Ok(term)
    }

    /// Parses `< one two >`.
    fn word_list(&mut self) -> Parsed<Term> {
        let list = &self.pattern[self.at..self.scan(self.at, |byte| byte != b'>')];
        self.at += list.len();
        self.expect(b'>')?;
        let words = list.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        let terms: Vec<_> = words.map(|word| self.text(&Vec::from_iter(text::characters(word, self.utf8)))).collect();
        if terms.is_empty() { self.fail("Null pattern not allowed") } else { Ok(self.longest_of(terms)) }
    }
}

/// As in Rakudo, most of these end a token.
pub(super) fn builtin_rule(name: &[u8]) -> Option<Term> {
    let any = |name| Term::declarative(class_node(name)).repeat(0, UNLIMITED, Appetite::Greedy).atomic();
    Some(match name {
        b"alpha" | b"word" => Term::declarative(class_node(name)),
        b"ident" => Term::sequence(vec![Term::declarative(class_node(b"alpha")), any(b"word")]),
        b"ws" => Term::procedural(Node::Sequence(vec![
            look(Side::Ahead, Sense::Negative, word_sides(Neighbour::Word, Neighbour::Word)),
            any(b"space").node,
        ])),
        b"ww" => Term::procedural(word_sides(Neighbour::Word, Neighbour::Word)),
        b"wb" => Term::procedural(Node::Alternation(vec![
            word_sides(Neighbour::Other, Neighbour::Word),
            word_sides(Neighbour::Word, Neighbour::Other),
        ])),
        _ => Term::procedural(Node::Class(Arc::new(named_class(name)?))),
    })
}
