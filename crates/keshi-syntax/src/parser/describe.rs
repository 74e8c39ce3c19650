//! Perl's names for operations, as its messages give them.

use super::*;

pub(super) fn binary(op: BinaryOp) -> &'static str {
    use BinaryOp::*;
    match op {
        Add => "addition (+)",
        Subtract => "subtraction (-)",
        Multiply => "multiplication (*)",
        Divide => "division (/)",
        Modulo => "modulus (%)",
        Power => "exponentiation (**)",
        Concat => "concatenation (.) or string",
        Repeat => "repeat (x)",
        ShiftLeft => "left bitshift (<<)",
        ShiftRight => "right bitshift (>>)",
        BitAnd => "bitwise and (&)",
        BitOr => "bitwise or (|)",
        BitXor => "bitwise xor (^)",
        NumericAnd => "numeric bitwise and (&)",
        NumericOr => "numeric bitwise or (|)",
        NumericXor => "numeric bitwise xor (^)",
        StringAnd => "string bitwise and (&.)",
        StringOr => "string bitwise or (|.)",
        StringXor => "string bitwise xor (^.)",
        Less => "numeric lt (<)",
        Greater => "numeric gt (>)",
        LessEqual => "numeric le (<=)",
        GreaterEqual => "numeric ge (>=)",
        Equal => "numeric eq (==)",
        NotEqual => "numeric ne (!=)",
        Compare => "numeric comparison (<=>)",
        StringLess => "string lt",
        StringGreater => "string gt",
        StringLessEqual => "string le",
        StringGreaterEqual => "string ge",
        StringEqual => "string eq",
        StringNotEqual => "string ne",
        StringCompare => "string comparison (cmp)",
        Xor => "logical xor",
        Isa => "derived class test (isa)",
        Smartmatch => "smart match",
    }
}

pub(super) fn unary(op: UnaryOp) -> &'static str {
    match op {
        UnaryOp::Negate => "negation (-)",
        UnaryOp::Not => "not",
        UnaryOp::Complement => "1's complement (~)",
        UnaryOp::NumericComplement => "numeric 1's complement (~)",
        UnaryOp::StringComplement => "string 1's complement (~)",
        UnaryOp::PreIncrement => "preincrement (++)",
        UnaryOp::PreDecrement => "predecrement (--)",
        UnaryOp::PostIncrement => "postincrement (++)",
        UnaryOp::PostDecrement => "postdecrement (--)",
    }
}

pub(super) fn logical_assignment(op: LogicalOp) -> &'static str {
    ["logical and assignment (&&=)", "logical or assignment (||=)", "defined or assignment (//=)"][op as usize]
}

pub(super) fn builtin(function: &Builtin) -> &'static str {
    match function.name {
        "defined" => "defined operator",
        "undef" => "undef operator",
        "ref" => "reference-type operator",
        "join" => "join or string",
        "pos" => "match position",
        "readline" | "readline files" => "<HANDLE>",
        "readpipe" => "quoted execution (``, qx)",
        "prototype" => "subroutine prototype",
        "select bits" => "select system call",
        "do file" => "do \"file\"",
        "reset" => "symbol reset",
        "eof all" => "eof",
        name => name,
    }
}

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
            Kind::Interpolation(_) => binary(BinaryOp::Concat),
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
            Kind::Unary(op, _) => unary(*op),
            Kind::Binary(op, ..) | Kind::BinaryAssign(op, ..) => binary(*op),
            Kind::Logical(op, ..) => ["logical and (&&)", "logical or (||)", "defined or (//)"][*op as usize],
            Kind::LogicalAssign(op, ..) => logical_assignment(*op),
            Kind::Chain(..) => "comparison chaining",
            Kind::Range { .. } => "range (or flop)",
            Kind::Conditional { .. } | Kind::If { .. } => "conditional expression",
            Kind::Assign { target, .. } if self.is_list_target(*target) => "list assignment",
            Kind::Assign { .. } => "scalar assignment",
            Kind::Call { .. } | Kind::MethodCall { .. } => "subroutine entry",
            Kind::Builtin(function, _) | Kind::Indirect { builtin: function, .. } => builtin(function),
            Kind::FileTest(..) => "file test",
            Kind::Sort { .. } => "sort",
            Kind::Iterate { op, .. } => ["map iterator", "grep iterator", "any", "all"][*op as usize],
            Kind::Match { .. } => "pattern match (m//)",
            Kind::Substitute { .. } => "substitution (s///)",
            Kind::Transliterate { .. } => "transliteration (tr///)",
            Kind::QuoteRegex(_) => "pattern quote (qr//)",
            Kind::Split { .. } => "split",
            Kind::Do(_) => "do block",
            Kind::EvalBlock(_) => "eval {block} exit",
            Kind::EvalString { .. } => "eval \"string\"",
            Kind::Return(_) => "return",
            Kind::LoopControl(op, _) => ["next", "last", "redo"][*op as usize],
            Kind::Goto(_) => "goto",
            Kind::Block(_) | Kind::Loop(_) | Kind::Foreach(_) | Kind::Try { .. } | Kind::Defer(_) => "block",
        }
    }
}
