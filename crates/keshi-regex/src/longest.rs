//! Longest-token matching, which orders the branches of Perl 6's `|`.
//!
//! A branch's token is its start, as far as that is a plain regular expression. In the tree of a
//! token, [`Node::Fail`] marks where it ends. One automaton measures all the tokens at once.

use std::sync::Arc;

use crate::byte_set::ByteSet;
use crate::class::{Class, Member};
use crate::flags::{Charset, Depends};
use crate::text;
use crate::tree::{Node, Tree, UNLIMITED};
use crate::unicode::Posix;

/// A token is cut short once counted repetitions have made this many states.
const MAX_STATES: usize = 5000;

pub(crate) struct Tokens {
    states: Vec<State>,
    /// For each branch, its first state and the length of the literal that it starts with.
    branches: Vec<(usize, usize)>,
}

enum State {
    /// The set has the members of the class below 256.
    Take(Arc<Class>, ByteSet, usize),
    Either(usize, usize),
    Accept(usize),
}

impl Tokens {
    pub fn new(tree: &Tree, tokens: &[Node]) -> Self {
        let mut this = Self { states: Vec::new(), branches: Vec::new() };
        for (branch, token) in tokens.iter().enumerate() {
            let accept = this.add(State::Accept(branch));
            let first = this.build(tree, token, accept, accept);
            this.branches.push((first, leading_literal(token).0));
        }
        this
    }

    fn add(&mut self, state: State) -> usize {
        self.states.push(state);
        self.states.len() - 1
    }

    fn take(&mut self, class: Arc<Class>, next: usize) -> usize {
        let narrow = class.bitmap(0xFF, Depends::Unicode);
        self.add(State::Take(class, narrow, next))
    }

    /// The state from which `node` leads to `next`.
    fn build(&mut self, tree: &Tree, node: &Node, next: usize, accept: usize) -> usize {
        let one = |code, fold: Option<Charset>| {
            let ignore_case = fold.is_some();
            Arc::new(Class { ranges: vec![(code, code)], ignore_case, charset: Charset::Unicode, ..Class::default() })
        };
        match node {
            Node::Empty => next,
            Node::Literal { characters, fold } => {
                tree.literal(characters).iter().rfold(next, |next, &code| self.take(one(code, *fold), next))
            }
            Node::Class(class) => self.take(class.clone(), next),
            Node::Any { .. } => self.take(Arc::new(Class { negated: true, ..Class::default() }), next),
            Node::Linebreak => {
                let last = self.take(Arc::new(Class::of(Member::Posix(Posix::Vertical), Charset::Unicode)), next);
                let pair = self.take(one(13, None), last);
                self.add(State::Either(pair, last))
            }
            Node::Group { body, .. } => self.build(tree, body, next, accept),
            Node::Sequence(nodes) => nodes.iter().rfold(next, |next, node| self.build(tree, node, next, accept)),
            Node::Alternation(nodes) => {
                let starts: Vec<_> = nodes.iter().map(|node| self.build(tree, node, next, accept)).collect();
                starts.into_iter().reduce(|a, b| self.add(State::Either(a, b))).unwrap_or(next)
            }
            Node::Repeat { body, min, max, .. } => {
                let mut first = next;
                if *max == UNLIMITED {
                    first = self.add(State::Accept(0));
                    self.states[first] = State::Either(self.build(tree, body, first, accept), next);
                }
                for pass in (0..if *max == UNLIMITED { *min } else { *max }).rev() {
                    if self.states.len() > accept + MAX_STATES {
                        return accept;
                    }
                    let start = self.build(tree, body, first, accept);
                    first = self.add(State::Either(start, if pass < *min { start } else { next }));
                }
                first
            }
            _ => accept,
        }
    }

    /// The branches in the order to try them at `at`.
    pub fn order(&self, subject: &[u8], utf8: bool, mut at: usize) -> Vec<usize> {
        let mut ends = vec![None; self.branches.len()];
        let mut seen_at = vec![usize::MAX; self.states.len()];
        let mut current: Vec<usize> = self.branches.iter().map(|branch| branch.0).collect();
        let mut following = Vec::new();
        while !current.is_empty() {
            let character = (at < subject.len()).then(|| text::decode(subject, at, utf8));
            while let Some(index) = current.pop() {
                match (&self.states[index], character) {
                    _ if std::mem::replace(&mut seen_at[index], at) == at => {}
                    (State::Accept(branch), _) => ends[*branch] = Some(at),
                    (State::Either(a, b), _) => current.extend([*a, *b]),
                    (State::Take(class, narrow, next), Some((code, _))) => {
                        if u8::try_from(code)
                            .map_or_else(|_| class.contains(code, Depends::Unicode), |byte| narrow.contains(byte))
                        {
                            following.push(*next);
                        }
                    }
                    (State::Take(..), None) => {}
                }
            }
            std::mem::swap(&mut current, &mut following);
            at = character.map_or(at, |character| character.1);
        }
        current.extend(0..ends.len());
        current.sort_by_key(|&branch| std::cmp::Reverse((ends[branch], self.branches[branch].1)));
        current
    }
}

/// The length of the literal that a token starts with, and whether that is all of it.
fn leading_literal(token: &Node) -> (usize, bool) {
    match token {
        Node::Empty => (0, true),
        Node::Literal { characters, .. } => (characters.len(), true),
        Node::Sequence(nodes) => nodes.iter().map(leading_literal).fold((0, true), |sum, part| match sum {
            (length, true) => (length + part.0, part.1),
            ended => ended,
        }),
        _ => (0, false),
    }
}
