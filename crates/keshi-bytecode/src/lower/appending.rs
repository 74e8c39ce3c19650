//! `PLACE = PLACE . MORE` and `PLACE = MORE . PLACE`, which must not copy what the place already has.

use super::places::Element;
use super::*;
use keshi_syntax::tree::BinaryOp;

impl Lowerer<'_> {
    /// Lowers such an assignment to an element, a global or a dereference. False if it is not one.
    pub(super) fn extend_target(&mut self, target: NodeId, value: NodeId) -> bool {
        let value = self.unwrapped(value);
        let is_place = match self.kind(target) {
            Kind::Global(sigil, _) | Kind::Deref(sigil, _) => *sigil == Sigil::Scalar,
            kind => matches!(kind, Kind::ArrayElement { .. } | Kind::HashElement { .. }),
        };
        if !is_place || !self.has_part(value, target) {
            return false;
        }
        let parts = self.at(value, |this| this.concatenation_parts(value));
        let parts = self.operands(&parts);
        if let Some(element @ Element { sigil, container, key }) = self.changed_element(target) {
            self.emit(Ins::Vacate { sigil, container, key: key.shared(), parts });
            let text = self.at(value, |this| this.emit_to(NONE, |dst| Ins::Concat { dst, parts }));
            self.store(element, text);
        } else {
            let dst = self.target(target);
            self.at(value, |this| this.emit(Ins::Concat { dst, parts }));
        }
        true
    }

    /// Whether the node is a concatenation, of which the place is a part.
    fn has_part(&self, mut node: NodeId, place: NodeId) -> bool {
        let whole = node;
        while let Kind::Binary(BinaryOp::Concat, left, right) = self.kind(node) {
            if self.is_same_place(place, *right) {
                return true;
            }
            node = *left;
        }
        match self.kind(node) {
            Kind::Interpolation(parts) if parts.len() > 1 => parts.iter().any(|part| self.is_same_place(place, *part)),
            _ => node != whole && self.is_same_place(place, node),
        }
    }

    /// Whether the nodes are written alike, and of nothing but variables, literals, elements and dereferences.
    fn is_same_place(&self, one: NodeId, other: NodeId) -> bool {
        let (one, other) = (self.unwrapped(one), self.unwrapped(other));
        if let Some((one, other)) = self.element_parts(one).zip(self.element_parts(other)) {
            return one.0 == other.0 && self.is_same_place(one.1, other.1) && self.is_same_place(one.2, other.2);
        }
        match (self.kind(one), self.kind(other)) {
            (Kind::Lexical(one), Kind::Lexical(other)) => one == other,
            (Kind::Integer(one), Kind::Integer(other)) => one == other,
            (Kind::String(one), Kind::String(other)) => one.bytes == other.bytes,
            (Kind::Global(sigil, one), Kind::Global(its, other)) => sigil == its && one == other,
            (Kind::Deref(sigil, one), Kind::Deref(its, other)) => sigil == its && self.is_same_place(*one, *other),
            (Kind::Unary(tree::UnaryOp::Negate, one), Kind::Unary(tree::UnaryOp::Negate, other)) => {
                self.is_same_place(*one, *other)
            }
            (Kind::Do(one), Kind::Do(other)) => self
                .sole_place(*one)
                .zip(self.sole_place(*other))
                .is_some_and(|(one, other)| self.is_same_place(one, other)),
            (Kind::Constant(_), Kind::Constant(_)) => true,
            _ => false,
        }
    }
}
