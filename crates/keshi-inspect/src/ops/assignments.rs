//! Ops for assignments, and the cases in which perl lets the right side store its own result.

use super::*;
use keshi_syntax::tree::{BinaryOp, LogicalOp, Origin};

impl Builder<'_> {
    pub(super) fn assignment(&mut self, target: NodeId, value: NodeId) -> OpId {
        let (left, right) = (self.expression(target), self.expression(value));
        let assignment = match self.kind(target) {
            Kind::Reference(_) => self.counted("refassign", &[right, left]),
            _ if self.sub.is_list_target(target) => self.list_assignment(left, right),
            _ => self.scalar_assignment(left, right),
        };
        match *self.kind(target) {
            Kind::Declare(variable) if self.sub.variable(variable).origin == Origin::State => {
                let kids = vec![self.leaf("null"), assignment, self.lexical(variable)];
                self.branch("once", kids)
            }
            _ => assignment,
        }
    }

    fn scalar_assignment(&mut self, left: OpId, right: OpId) -> OpId {
        self.scalar(left);
        self.scalar(right);
        self.change(left, Role::Assigned);
        if self.name(right) == "readline" && self[right].flags & flag::STACKED == 0 {
            self.marked(right, flag::STACKED, 0);
            return self.counted("null", &[left, right]);
        }
        let can_store = self[right].entry.has('l')
            && !self[right].is_null
            && self[right].flags & flag::STACKED == 0
            && self[right].private & private::TARGET_IS_LEXICAL == 0;
        if can_store && self.name(left) == "padsv" && self[left].private == 0 {
            self[right].target = self[left].target;
            return self.marked(right, 0, private::TARGET_IS_LEXICAL);
        }
        let op = self.counted("sassign", &[right, left]);
        self.marked(op, flag::STACKED, 0)
    }

    fn list_assignment(&mut self, left: OpId, right: OpId) -> OpId {
        if self.name(right) == "split" && self[right].flags & flag::STACKED == 0 {
            match self.name(left) {
                "padav" => self[right].target = self[left].target,
                "rv2av" if self.name(self.kid(left, 0)) == "gv" => {}
                "rv2av" => {
                    self.change(left, Role::Assigned);
                    self.marked(right, flag::STACKED, 0);
                    self[right].kids.push(left);
                }
                _ => return self.general_list_assignment(left, right),
            }
            return self.marked(right, 0, 16);
        }
        self.general_list_assignment(left, right)
    }

    fn general_list_assignment(&mut self, left: OpId, right: OpId) -> OpId {
        self.change(left, Role::Assigned);
        let kids = [right, left].map(|side| {
            let list = self.with_mark(side);
            self.list(list)
        });
        let op = self.op("aassign", kids.to_vec());
        self.marked(op, flag::STACKED, 0)
    }

    pub(super) fn update(&mut self, op: BinaryOp, target: NodeId, value: NodeId) -> OpId {
        let kids = [self.operand(target), self.operand(value)];
        let op = self.counted(op.op, &kids);
        self.marked(op, flag::STACKED, 0)
    }

    pub(super) fn logical_update(&mut self, op: LogicalOp, target: NodeId, value: NodeId) -> OpId {
        let (target, value) = (self.operand(target), self.operand(value));
        let store = self.op("sassign", vec![value]);
        self.marked(store, 0, 64 | 2);
        self.branch(op.assignment().0, vec![target, store])
    }
}
