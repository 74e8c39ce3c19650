//! Expressions whose truth only decides a jump.

use super::*;
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::{BinaryOp, LogicalOp, UnaryOp};

impl<'a> Lowerer<'a> {
    pub(super) fn branch_if(&mut self, node: NodeId, target: Label) {
        self.branch(node, true, target);
    }

    pub(super) fn branch_unless(&mut self, node: NodeId, target: Label) {
        self.branch(node, false, target);
    }

    /// Jumps to `target` if the node's truth is `when`.
    pub(super) fn branch(&mut self, node: NodeId, when: bool, target: Label) {
        let node = self.unwrapped(node);
        self.at(node, |this| match this.kind(node) {
            Kind::Integer(number) if (*number != 0) == when => this.jump(target),
            Kind::Integer(_) => {}
            Kind::Unary(UnaryOp::Not, inner) => this.branch(*inner, !when, target),
            Kind::Logical(op @ (LogicalOp::And | LogicalOp::Or), left, right) => {
                let (settles_when, end) = (*op == LogicalOp::Or, this.label());
                let settled = if settles_when == when { target } else { end };
                this.counted_branch(PointKind::Condition, *left, settles_when, settled);
                this.counted_branch(PointKind::Condition, *right, when, target);
                this.bind(end);
            }
            Kind::Binary(op, left, right)
                if is_comparison(*op) && !this.has_hint(hint::INTEGER | hint::BYTES | hint::LOCALE) =>
            {
                let (op, (left, right)) = (*op, this.both_operands(*left, *right));
                this.emit(match op {
                    BinaryOp::StringEqual | BinaryOp::StringNotEqual => {
                        Ins::JumpEqual { op, when, left, right, target }
                    }
                    _ => Ins::JumpCompare { op, when, left, right, target },
                });
            }
            Kind::Builtin(..) if let Some(hash) = this.counted_hash(node) => {
                let value = this.has_keys(hash);
                this.emit(Ins::JumpIf { when, value, target });
            }
            Kind::Match { target: subject, pattern } => this.branch_on_match(*subject, pattern, when, target),
            Kind::Builtin(Builtin::Defined, arguments)
                if this
                    .sigil_of(this.unwrapped(arguments[0]))
                    .is_none_or(|sigil| !matches!(sigil, Sigil::Code | Sigil::Glob)) =>
            {
                this.test(arguments[0], |value| Ins::JumpDefined { when, value, target })
            }
            _ => this.test(node, |value| Ins::JumpIf { when, value, target }),
        });
    }

    /// An object that a sub returns outlasts its test, since it may guard the code that the test leads to.
    fn test(&mut self, node: NodeId, jump: impl FnOnce(Operand) -> Instruction) {
        let value = if self.has_call(node) { self.scalar(node) } else { self.last_operand(node) };
        let keeps = self.has_call(node) && value.is_temporary();
        self.emit(jump(if keeps { value.raw() } else { value }));
        if keeps {
            self.dirty[value.index() as usize] = true;
        }
    }

    /// Clears what the condition in `code` has left, but for the results of its calls. Perl keeps those
    /// to the end of the `if`, and has no counterpart of the others.
    pub(super) fn clear_condition(&mut self, first: u32, code: std::ops::Range<u32>) {
        let result = |op: &Op| match op.instruction {
            Ins::Call { dst, .. } | Ins::CallMethod { dst, .. } if dst.is_temporary() => dst.as_register(),
            _ => None,
        };
        let mut kept: Vec<u32> =
            self.chunk.code[code.start as usize..code.end as usize].iter().filter_map(result).collect();
        kept.retain(|register| (first..self.live()).contains(register) && self.dirty[*register as usize]);
        kept.sort_unstable();
        kept.dedup();
        let mut from = first;
        for end in kept {
            self.clear_between(from, end);
            from = end + 1;
        }
        self.clear_between(from, self.live());
    }

    /// The hash, if the node is `keys` of one.
    pub(super) fn counted_hash(&self, node: NodeId) -> Option<NodeId> {
        let Kind::Builtin(builtin, arguments) = self.kind(self.unwrapped(node)) else { return None };
        arguments
            .first()
            .copied()
            .filter(|hash| *builtin == Builtin::Keys && self.container_sigil(*hash) == Sigil::Hash)
    }

    /// `keys` for its truth, for which a tied hash need not be gone through.
    pub(super) fn has_keys(&mut self, hash: NodeId) -> Operand {
        let hash = self.container_to_read(hash);
        self.native_scalar(Builtin::HasKeys, &[hash], NONE)
    }

    /// `a < b <= c`.
    pub(super) fn chain(&mut self, first: NodeId, rest: &[(BinaryOp, NodeId)]) -> Operand {
        let (result, end) = (self.temporary(), self.label());
        let mut left = self.scalar(first);
        for (op, right) in rest {
            let right = self.scalar(*right).shared();
            self.arithmetic(*op, Mode::PLAIN, result, left.shared(), right);
            self.emit(Ins::JumpIf { when: false, value: result.shared(), target: end });
            left = right;
        }
        self.bind(end);
        result
    }

    /// `..` in scalar context.
    pub(super) fn flip_flop(&mut self, from: NodeId, to: NodeId, deferred: bool) -> Operand {
        // The state belongs to the closure, whatever the context or the depth of its call.
        let count = match self.sub.kind {
            tree::SubKind::Named | tree::SubKind::Anonymous => {
                let key = self.integer(from.0.into());
                self.native_cell(Builtin::OwnState, &[key]).shared()
            }
            _ => self.constant(Constant::Cell),
        };
        let result = self.variable_register();
        let [active, check, end] = [(); 3].map(|()| self.label());
        let (one, empty, ending) = (self.integer(1), self.string(""), self.string("E0"));
        self.emit(Ins::JumpIf { when: true, value: count, target: active });
        self.copy(result.temporary(), empty);
        self.range_condition(from, end);
        self.copy(count, one);
        self.copy(result, one);
        self.jump(if deferred { end } else { check });
        self.bind(active);
        self.emit(Ins::Step { delta: 1, old: NONE, target: count });
        self.copy(result.temporary(), count);
        self.bind(check);
        self.range_condition(to, end);
        let parts = self.operands(&[ending]);
        self.emit(Ins::Append { target: result, parts });
        self.copy(count, undef());
        self.bind(end);
        result
    }

    /// Jumps if one end of a flip-flop is false. A constant is compared with `$.`.
    fn range_condition(&mut self, node: NodeId, target: Label) {
        if !matches!(self.kind(node), Kind::Integer(_) | Kind::Float(_) | Kind::String(_) | Kind::Constant(_)) {
            return self.branch_unless(node, target);
        }
        let line = self.scalar(node);
        let value = self.native_scalar(Builtin::LineNumberIs, &[line], NONE);
        self.emit(Ins::JumpIf { when: false, value, target });
    }
}

fn is_comparison(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(op, Less | Greater | LessEqual | GreaterEqual | Equal | NotEqual | StringEqual | StringNotEqual)
}
