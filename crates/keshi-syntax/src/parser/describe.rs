//! Perl's names for operations, as its messages give them.

use super::*;

impl Parser<'_> {
    pub(super) fn describe(&self, id: NodeId) -> &'static str {
        const DEREFERENCES: [&str; 5] = [
            "scalar dereference",
            "array dereference",
            "hash dereference",
            "subroutine dereference",
            "ref-to-glob cast",
        ];
        let id = self.unwrapped(id);
        match self.kind(id) {
            Kind::Integer(_) | Kind::Unsigned(_) | Kind::Float(_) => "constant item",
            Kind::String(_) | Kind::Version(..) | Kind::Constant(_) => "constant item",
            Kind::Interpolation(parts) if parts.len() == 1 => "string",
            Kind::Interpolation(_) => BinaryOp::Concat.description,
            Kind::Lexical(_) | Kind::Declare(_) => match self.sigil_of(id) {
                Some(Sigil::Array) => "private array",
                Some(Sigil::Hash) => "private hash",
                Some(Sigil::Code) => "private subroutine",
                _ => "private variable",
            },
            Kind::Global(sigil, _) | Kind::Deref(sigil, _) => DEREFERENCES[*sigil as usize],
            Kind::Local(inner) => self.describe(*inner),
            Kind::ArrayElement { .. } => "array element",
            Kind::HashElement { .. } => "hash element",
            Kind::Slice { container, pairs, .. } => match (self.sigil_of(*container), pairs) {
                (Some(Sigil::Array), false) => "array slice",
                (Some(Sigil::Array), true) => "index/value array slice",
                (_, false) => "hash slice",
                (_, true) => "key/value hash slice",
            },
            Kind::ListSlice { .. } => "list slice",
            Kind::LastIndex(_) => "array length",
            Kind::GlobSlot { .. } => "glob elem",
            Kind::List(items) if items.is_empty() => "stub",
            Kind::List(_) => "list",
            Kind::Reference(inner) if self.is_list_target(*inner) && self.sigil_of(*inner).is_none() => {
                "reference constructor"
            }
            Kind::Reference(_) => "single ref constructor",
            Kind::AnonymousArray(_) => "anonymous array ([])",
            Kind::AnonymousHash(_) => "anonymous hash ({})",
            Kind::Closure(_) => "anonymous subroutine",
            Kind::Unary(op, _) => op.description,
            Kind::Binary(op, ..) | Kind::BinaryAssign(op, ..) => op.description,
            Kind::Logical(op, ..) => op.description,
            Kind::LogicalAssign(op, ..) => op.assignment().1,
            Kind::Chain(..) => "comparison chaining",
            Kind::Range { .. } => "range (or flop)",
            Kind::Conditional { .. } | Kind::If { .. } => "conditional expression",
            Kind::Assign { target, .. } if self.is_list_target(*target) => "list assignment",
            Kind::Assign { .. } => "scalar assignment",
            Kind::Call { .. } | Kind::MethodCall { .. } => "subroutine entry",
            Kind::Builtin(function, _) | Kind::Indirect { builtin: function, .. } => function.description,
            Kind::FileTest(..) => "file test",
            Kind::Sort { .. } => "sort",
            Kind::Iterate { op, .. } => op.description,
            Kind::Match { .. } => "pattern match (m//)",
            Kind::Substitute { .. } => "substitution (s///)",
            Kind::Transliterate { .. } => "transliteration (tr///)",
            Kind::QuoteRegex(_) => "pattern quote (qr//)",
            Kind::Split { .. } => "split",
            Kind::Do(_) => "do block",
            Kind::EvalBlock(_) => "eval {block} exit",
            Kind::EvalString { .. } => "eval \"string\"",
            Kind::Return(_) => "return",
            Kind::LoopControl(op, _) => op.description,
            Kind::Goto(_) => "goto",
            Kind::Block(_) | Kind::Loop(_) | Kind::Foreach(_) | Kind::Try { .. } | Kind::Defer(_) => "block",
        }
    }
}
