//! The places in a sub that the debugger can stop at, and those that coverage counts.

use keshi_syntax::pragmas::debug;
use keshi_syntax::tree::{Kind, Site, Span, Statement, Sub, SubKind};

/// Something whose runs are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Point {
    pub start: u32,
    pub end: u32,
    pub kind: PointKind,
}

/// The first two have one count. The others count how often they were false, and how often true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum PointKind {
    Sub,
    Statement,
    /// What decides an `if`, a `?:`, or an `and` or `or` that is a whole statement.
    Branch,
    /// An operand of `&&` or `||`.
    Condition,
    /// The left side of `//`, for which true means defined.
    Definedness,
}

impl Point {
    pub(crate) fn new(kind: PointKind, Span { start, end }: Span) -> Point {
        Point { start, end, kind }
    }
}

/// A place where the debugger can stop.
pub struct Stop<'a> {
    pub site: &'a Site,
    pub line: u32,
    /// Never zero. Of those on one line, the greatest takes its breakpoint, as the last that perl compiles does.
    pub number: u32,
}

impl<'a> Stop<'a> {
    pub(crate) fn before(sub: &Sub, statement: &'a Statement) -> Option<Stop<'a>> {
        let is_seen = statement.is_written || sub.name.as_deref() == Some("BEGIN");
        let node = statement.node.filter(|_| statement.site.is_debugged(debug::STATEMENTS) && is_seen)?;
        // The line of `-M` is not the program's.
        (statement.line > 0).then(|| Stop {
            site: &statement.site,
            line: statement.line,
            number: sub.node(node).span.end + 1,
        })
    }

    /// The one that a sub has if it has a signature, or no statement.
    pub(crate) fn on_entry(sub: &'a Sub) -> Option<Stop<'a>> {
        let body = sub.node(sub.body);
        let is_empty = matches!(&body.kind, Kind::Block(statements) if statements.is_empty());
        let is_sub = matches!(sub.kind, SubKind::Named | SubKind::Anonymous);
        (sub.site.is_debugged(debug::STATEMENTS) && is_sub && (is_empty || sub.signature.is_some())).then(|| Stop {
            site: &sub.site,
            line: body.line,
            number: body.span.start + 1,
        })
    }

    /// Those of the sub itself, and not of its closures.
    pub fn all_in(sub: &'a Sub) -> impl Iterator<Item = Stop<'a>> {
        let statements =
            sub.nodes.iter().flat_map(|node| if let Kind::Block(all) = &node.kind { &all[..] } else { &[] });
        // Perl takes a breakpoint at an `elsif`, although it never stops there.
        let alternatives =
            sub.nodes.iter().filter(|_| sub.site.is_debugged(debug::STATEMENTS)).filter_map(|node| match node.kind {
                Kind::If { otherwise: Some(next), .. } if matches!(sub.node(next).kind, Kind::If { .. }) => {
                    Some(Stop { site: &sub.site, line: sub.node(next).line, number: 1 })
                }
                _ => None,
            });
        statements.filter_map(|statement| Stop::before(sub, statement)).chain(Stop::on_entry(sub)).chain(alternatives)
    }
}
