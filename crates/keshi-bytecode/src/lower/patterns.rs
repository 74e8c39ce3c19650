//! Matching, substitution, transliteration, `qr` and `split`.

use super::*;

impl<'a> Lowerer<'a> {
    /// For `Want::Scalar(hint)`, returns where the value is; the hint may be none. A list is pushed.
    pub(super) fn pattern(&mut self, _: NodeId, _: Want) -> Operand {
        self.fail("Pattern matching is not implemented in Keshi")
    }
}
