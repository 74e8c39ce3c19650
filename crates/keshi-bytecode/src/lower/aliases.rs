//! Expressions that hand on a scalar itself, where a sub or a loop may change it.

use super::places::Element;
use super::*;
use keshi_syntax::tree::LogicalOp;

impl Lowerer<'_> {
    /// Whether the node is a choice, one of whose outcomes has an identity that `passing` keeps.
    #[inline]
    pub(super) fn chooses_place(&self, node: NodeId, passing: Passing) -> bool {
        let yields = |side: &NodeId| self.has_identity(*side, passing) || self.chooses_place(*side, passing);
        if passing == Passing::Values {
            return false;
        }
        match self.kind(self.unwrapped(node)) {
            Kind::Conditional { .. } if matches!(passing, Passing::Cells { .. }) => true,
            Kind::Conditional { then: left, otherwise: right, .. } | Kind::Logical(_, left, right) => {
                yields(right) || yields(left)
            }
            _ => false,
        }
    }

    fn has_identity(&self, node: NodeId, passing: Passing) -> bool {
        let wants_cells = matches!(passing, Passing::Cells { .. });
        match self.kind(self.unwrapped(node)) {
            Kind::Builtin(builtin, _) => wants_cells && builtin.alias == Alias::Part,
            Kind::Call { .. } | Kind::MethodCall { .. } => wants_cells,
            _ => self.is_place(node),
        }
    }

    /// If the left side of `op` settles it, pushes that side and jumps to `end`.
    pub(super) fn push_if_settling(&mut self, op: LogicalOp, left: NodeId, passing: Passing, end: Label) {
        let (left, other) = (self.unwrapped(left), self.label());
        let goes_on = |this: &mut Self, value: Operand| {
            this.emit(match op {
                LogicalOp::DefinedOr => Ins::JumpDefined { when: false, value, target: other },
                _ => Ins::JumpIf { when: op == LogicalOp::And, value, target: other },
            })
        };
        let item = match self.kind(left) {
            Kind::Logical(inner, first, second) if *inner == op => {
                self.push_if_settling(op, *first, passing, end);
                return self.push_if_settling(op, *second, passing, end);
            }
            Kind::Logical(LogicalOp::And, first, second) if op == LogicalOp::Or => {
                self.branch_unless(*first, other);
                self.push_if_settling(op, *second, passing, end);
                return self.bind(other);
            }
            _ if self.argument_index(left).is_some() => {
                let value = self.scalar(left);
                goes_on(self, value);
                self.item(left, passing)
            }
            // An element that does not exist costs nothing, and is not created.
            _ if let Some(Element { sigil, container, key }) = self.element(left) => {
                let value =
                    self.at(left, |this| this.load(Element { sigil, container, key: key.shared() }, Vivify::No, NONE));
                goes_on(self, value);
                self.emit_to(NONE, |dst| match passing {
                    Passing::Arguments(callee) => {
                        Ins::ElementArgument { sigil, dst, container, key: key.shared(), callee }
                    }
                    _ => Ins::Element { sigil, access: Access::Deferred, dst, container, key: key.shared() },
                })
            }
            _ => {
                let slot = match self.has_identity(left, passing) {
                    true => self.lvalue(left),
                    false => self.scalar(left).shared(),
                };
                goes_on(self, slot);
                if let Passing::Arguments(_) = passing { slot } else { self.cell_of(slot) }
            }
        };
        let aliases = matches!(passing, Passing::Arguments(_));
        let items = self.operands(&[if aliases { item } else { item.raw() }]);
        self.emit(if aliases { Ins::PushAliases { items } } else { Ins::Push { items } });
        self.jump(end);
        self.bind(other);
    }

    /// The one expression of a `do` block that needs no scope, and so hands its value on without a copy.
    pub(super) fn sole_place(&self, block: NodeId) -> Option<NodeId> {
        let Kind::Block(statements) = self.kind(block) else { return None };
        let [tree::Statement { node: Some(only), labels, site, .. }] = &statements[..] else { return None };
        if self.options.is_tainting || !std::rc::Rc::ptr_eq(site, &self.place().site) {
            return None;
        }
        let is_place =
            self.is_container(*only) || self.is_place(*only) || self.chooses_place(*only, Passing::Arguments(NONE));
        (labels.is_empty() && is_place && self.survey([*only].into_iter()).is_empty()).then_some(*only)
    }
}
