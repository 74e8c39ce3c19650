//! The checks behind `re::engine::Linear`. They refuse whatever the matcher's table of failures
//! cannot hold to a bounded amount of work at each position: see `matcher/memory.rs`.

use super::{Parsed, Parser};
use crate::tree::{Condition, MAX_UNROLLED, Node, UNLIMITED};

/// The most ways through a lookbehind, in which failures are not remembered.
const MAX_PATHS: usize = 1000;

impl Parser<'_> {
    /// Checks a node whose parts have been checked.
    pub(super) fn check_linear(&self, node: &Node) -> Parsed<()> {
        let is_endless = |body: &Node| body.has(|node| matches!(node, Node::Repeat { max: UNLIMITED, .. }));
        let captures = |body: &Node| body.has(|node| matches!(node, Node::Group { .. }));
        let culprit = match node {
            Node::Backreference { .. } => "A backreference",
            Node::Recurse(_) => "Recursion",
            Node::Code(_) | Node::Postponed(_) => "Code",
            Node::Verb(..) => "A backtracking verb",
            Node::ScriptRun(_) => "A script run",
            Node::Grapheme => "\\X",
            Node::Conditional(parts) => match &parts.0 {
                Condition::Look(look) => return self.check_linear(look),
                _ => "A condition other than a look-around",
            },
            Node::Look { behind: true, body, .. } if paths(body) > MAX_PATHS => "A lookbehind with so many choices",
            Node::Look { body, .. } | Node::Atomic(body) if is_endless(body) && captures(body) => {
                "A capture with an unlimited repetition in one look-around or atomic group"
            }
            Node::Atomic(body) if is_endless(body) && body.has(|node| matches!(node, Node::Keep)) => {
                "\\K with an unlimited repetition in one atomic group"
            }
            _ if node.unrolled_size() > MAX_UNROLLED => "So large a pattern",
            _ => return Ok(()),
        };
        self.refuse(culprit)
    }

    pub(super) fn refuse<T>(&self, culprit: &str) -> Parsed<T> {
        self.fail(format!("{culprit} cannot be matched in linear time"))
    }
}

/// A bound on the ways in which `node` can match from one place.
fn paths(node: &Node) -> usize {
    match node {
        Node::Sequence(nodes) => nodes.iter().map(paths).fold(1, usize::saturating_mul),
        Node::Alternation(nodes) => nodes.iter().map(paths).fold(0, usize::saturating_add),
        Node::Conditional(parts) => paths(&parts.1).saturating_add(paths(&parts.2)),
        Node::Group { body, .. } => paths(body),
        Node::Repeat { body, min, max, .. } => {
            paths(body).saturating_pow(*max).saturating_mul((max - min) as usize + 1)
        }
        _ => 1,
    }
}
