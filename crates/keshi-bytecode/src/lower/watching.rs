//! What is emitted for the debugger and for coverage, which is nothing unless one of them is on.

use super::*;
use keshi_syntax::tree::{LogicalOp, Statement, SubKind};

impl Lowerer<'_> {
    fn count(&mut self, point: Point, outcome: bool) {
        let target = self.constant(Constant::Counter(point, outcome));
        self.emit(Ins::Step { delta: 1, old: NONE, target });
    }

    /// The variables in scope at `node` are those that the debugger will see.
    fn offer_stop(&mut self, stop: &Stop, node: NodeId) {
        let number = self.integer(stop.number.into());
        self.at(node, |this| this.native(Builtin::OfferStop, &[number], Want::Void));
    }

    #[inline]
    pub(super) fn watch_statement(&mut self, statement: &Statement, node: NodeId) {
        if let Some(stop) = Stop::before(self.sub, statement) {
            self.offer_stop(&stop, node);
        }
        if self.options.counts && statement.is_written {
            self.count(Point::new(PointKind::Statement, self.sub.node(node).span), true);
        }
    }

    pub(super) fn count_call(&mut self) {
        let sub = self.sub;
        if self.options.counts
            && matches!(sub.kind, SubKind::Named | SubKind::Anonymous)
            && sub.name.as_deref() != Some("BEGIN")
        {
            self.count(Point::new(PointKind::Sub, sub.span), true);
        }
    }

    /// Perl stops on each side of a signature, and at each default. Here the parameters have their values at them all.
    pub(super) fn stop_on_entry(&mut self) {
        let sub = self.sub;
        let (Some(stop), Kind::Block(statements)) = (Stop::on_entry(sub), self.kind(sub.body)) else { return };
        let node = statements.iter().find_map(|statement| statement.node).unwrap_or(sub.body);
        let defaults =
            |signature: &tree::Signature| signature.parameters.iter().filter(|it| it.default.is_some()).count();
        self.origin.place = self.chunk.places.len() as u32;
        self.chunk.places.push(Place { site: sub.site.clone(), line: stop.line });
        for _ in 0..sub.signature.as_ref().map_or(0, |signature| 1 + defaults(signature)) {
            self.offer_stop(&Stop { number: u32::MAX, ..stop }, node);
        }
        self.offer_stop(&stop, node);
    }

    /// Counts both outcomes of `node`, for which `jump` emits code that goes to a label if its truth is `when`.
    #[inline]
    pub(super) fn counted(
        &mut self,
        (kind, node): (PointKind, NodeId),
        when: bool,
        target: Label,
        jump: impl FnOnce(&mut Self, Label),
    ) {
        let node = self.unwrapped(node);
        if !self.options.counts || matches!(self.kind(node), Kind::Integer(_) | Kind::Constant(_) | Kind::String(_)) {
            return jump(self, target);
        }
        let (point, taken, end) = (Point::new(kind, self.sub.node(node).span), self.label(), self.label());
        jump(self, taken);
        self.count(point, !when);
        self.jump(end);
        self.bind(taken);
        self.count(point, when);
        self.jump(target);
        self.bind(end);
    }

    pub(super) fn counted_branch(&mut self, kind: PointKind, node: NodeId, when: bool, target: Label) {
        self.counted((kind, node), when, target, |this, target| this.branch(node, when, target));
    }

    /// Jumps to the second arm of a `?:`.
    pub(super) fn choose_arm(&mut self, condition: NodeId, otherwise: Label) {
        self.counted_branch(PointKind::Branch, condition, false, otherwise);
    }

    /// What the left side of the operator that is being lowered counts as.
    pub(super) fn left_point(&self, op: LogicalOp, left: NodeId) -> (PointKind, NodeId) {
        let kind = match op {
            LogicalOp::DefinedOr => PointKind::Definedness,
            _ if self.origin.node == self.whole_statement
                && matches!(self.kind(self.origin.node), Kind::Logical(..)) =>
            {
                PointKind::Branch
            }
            _ => PointKind::Condition,
        };
        (kind, left)
    }

    /// [`Self::short_circuit`] on the value of `left`.
    pub(super) fn settle_on(&mut self, op: LogicalOp, left: NodeId, value: Operand, target: Label) {
        self.counted(self.left_point(op, left), op != LogicalOp::And, target, |this, target| {
            this.short_circuit(op, value, target)
        });
    }
}
