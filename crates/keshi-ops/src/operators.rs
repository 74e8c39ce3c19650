//! The tables of operators.

use crate::{Alias, Effects, Gives, Taint};

/// All that is known of an operator without running it.
pub struct Operator {
    /// As it is written. For a binary operator this is also its key for `use overload`.
    pub symbol: &'static str,
    /// The name of its op in `B`.
    pub op: &'static str,
    /// What messages call it.
    pub description: &'static str,
    pub gives: Gives,
    pub effects: Effects,
    pub alias: Alias,
    pub taint: Taint,
}

/// What an operator does with its operands.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Family {
    Arithmetic,
    Shift,
    /// On numbers or on strings.
    Bitwise,
    /// Makes a string of strings.
    Joining,
    NumericOrder,
    StringOrder,
    /// Asks something of values of any kind.
    Test,
    /// `++` and `--`.
    Step,
    /// Decides what runs next.
    Control,
}

macro_rules! operators {
    ($($kind:ident {
        $($(#[$doc:meta])* $variant:ident $symbol:literal $op:literal $description:literal
            $family:ident $gives:ident $effects:ident $alias:ident $taint:ident;)*
    })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum $kind {
            $($(#[$doc])* $variant,)*
        }

        impl $kind {
            pub const ALL: &[$kind] = &[$($kind::$variant),*];

            /// A match and not a column of the row, so that a fast path's test of it becomes a comparison.
            #[inline(always)]
            pub const fn family(self) -> Family {
                match self {
                    $($kind::$variant => Family::$family,)*
                }
            }
        }

        impl std::ops::Deref for $kind {
            type Target = Operator;

            #[inline]
            fn deref(&self) -> &Operator {
                static ROWS: [Operator; $kind::ALL.len()] = [$(Operator {
                    symbol: $symbol,
                    op: $op,
                    description: $description,
                    gives: Gives::$gives,
                    effects: Effects::$effects,
                    alias: Alias::$alias,
                    taint: Taint::$taint,
                }),*];
                &ROWS[*self as usize]
            }
        }
    )*};
}

// Each row has the variant, its symbol, its op, its description, its family, what it gives, its effects, what its result
// is an alias of, and how it treats taint.
operators! {
    BinaryOp {
        Add "+" "add" "addition (+)" Arithmetic Arithmetic Pure Fresh Passes;
        Subtract "-" "subtract" "subtraction (-)" Arithmetic Arithmetic Pure Fresh Passes;
        Multiply "*" "multiply" "multiplication (*)" Arithmetic Arithmetic Pure Fresh Passes;
        Divide "/" "divide" "division (/)" Arithmetic Arithmetic Pure Fresh Passes;
        Modulo "%" "modulo" "modulus (%)" Arithmetic Arithmetic Pure Fresh Passes;
        Power "**" "pow" "exponentiation (**)" Arithmetic Arithmetic Pure Fresh Passes;
        Concat "." "concat" "concatenation (.) or string" Joining Text Pure Fresh Passes;
        Repeat "x" "repeat" "repeat (x)" Joining Text Pure Fresh Passes;
        ShiftLeft "<<" "left_shift" "left bitshift (<<)" Shift Arithmetic Pure Fresh Passes;
        ShiftRight ">>" "right_shift" "right bitshift (>>)" Shift Arithmetic Pure Fresh Passes;
        BitAnd "&" "bit_and" "bitwise and (&)" Bitwise Scalar Pure Fresh Passes;
        BitOr "|" "bit_or" "bitwise or (|)" Bitwise Scalar Pure Fresh Passes;
        BitXor "^" "bit_xor" "bitwise xor (^)" Bitwise Scalar Pure Fresh Passes;
        /// `&` under the `bitwise` feature.
        NumericAnd "&" "nbit_and" "numeric bitwise and (&)" Bitwise Scalar Pure Fresh Passes;
        NumericOr "|" "nbit_or" "numeric bitwise or (|)" Bitwise Scalar Pure Fresh Passes;
        NumericXor "^" "nbit_xor" "numeric bitwise xor (^)" Bitwise Scalar Pure Fresh Passes;
        StringAnd "&." "sbit_and" "string bitwise and (&.)" Bitwise Scalar Pure Fresh Passes;
        StringOr "|." "sbit_or" "string bitwise or (|.)" Bitwise Scalar Pure Fresh Passes;
        StringXor "^." "sbit_xor" "string bitwise xor (^.)" Bitwise Scalar Pure Fresh Passes;
        Less "<" "lt" "numeric lt (<)" NumericOrder Truth Pure Fresh Passes;
        Greater ">" "gt" "numeric gt (>)" NumericOrder Truth Pure Fresh Passes;
        LessEqual "<=" "le" "numeric le (<=)" NumericOrder Truth Pure Fresh Passes;
        GreaterEqual ">=" "ge" "numeric ge (>=)" NumericOrder Truth Pure Fresh Passes;
        Equal "==" "eq" "numeric eq (==)" NumericOrder Truth Pure Fresh Passes;
        NotEqual "!=" "ne" "numeric ne (!=)" NumericOrder Truth Pure Fresh Passes;
        Compare "<=>" "ncmp" "numeric comparison (<=>)" NumericOrder Arithmetic Pure Fresh Passes;
        StringLess "lt" "slt" "string lt" StringOrder Truth Pure Fresh Passes;
        StringGreater "gt" "sgt" "string gt" StringOrder Truth Pure Fresh Passes;
        StringLessEqual "le" "sle" "string le" StringOrder Truth Pure Fresh Passes;
        StringGreaterEqual "ge" "sge" "string ge" StringOrder Truth Pure Fresh Passes;
        StringEqual "eq" "seq" "string eq" StringOrder Truth Pure Fresh Passes;
        StringNotEqual "ne" "sne" "string ne" StringOrder Truth Pure Fresh Passes;
        StringCompare "cmp" "scmp" "string comparison (cmp)" StringOrder Arithmetic Pure Fresh Passes;
        /// `xor` and `^^`.
        Xor "xor" "xor" "logical xor" Test Truth Pure Fresh Passes;
        Isa "isa" "isa" "derived class test" Test Truth Program Fresh Passes;
        Smartmatch "~~" "smartmatch" "smart match" Test Scalar Program Fresh Passes;
    }
    UnaryOp {
        Negate "-" "negate" "negation (-)" Arithmetic Scalar Pure Fresh Passes;
        Not "!" "not" "not" Test Truth Pure Fresh Passes;
        Complement "~" "complement" "1's complement (~)" Bitwise Scalar Pure Fresh Passes;
        /// `~` under the `bitwise` feature.
        NumericComplement "~" "ncomplement" "numeric 1's complement (~)" Bitwise Scalar Pure Fresh Passes;
        StringComplement "~." "scomplement" "string 1's complement (~)" Bitwise Scalar Pure Fresh Passes;
        PreIncrement "++" "preinc" "preincrement (++)" Step Scalar Operands Operand Passes;
        PreDecrement "--" "predec" "predecrement (--)" Step Scalar Operands Operand Passes;
        PostIncrement "++" "postinc" "postincrement (++)" Step Scalar Operands Fresh Passes;
        PostDecrement "--" "postdec" "postdecrement (--)" Step Scalar Operands Fresh Passes;
    }
    LogicalOp {
        And "&&" "and" "logical and (&&)" Control List Pure Operand HandsOn;
        Or "||" "or" "logical or (||)" Control List Pure Operand HandsOn;
        DefinedOr "//" "dor" "defined or (//)" Control List Pure Operand HandsOn;
    }
    IterateOp {
        Map "map" "mapwhile" "map iterator" Control List Program Fresh HandsOn;
        Grep "grep" "grepwhile" "grep iterator" Control List Program Items HandsOn;
        Any "any" "grepwhile" "any" Control Truth Program Fresh HandsOn;
        All "all" "grepwhile" "all" Control Truth Program Fresh HandsOn;
    }
    LoopOp {
        Next "next" "next" "next" Control Scalar Leaves Fresh HandsOn;
        Last "last" "last" "last" Control Scalar Leaves Fresh HandsOn;
        Redo "redo" "redo" "redo" Control Scalar Leaves Fresh HandsOn;
    }
}

impl LogicalOp {
    /// The op and the description of its assignment, such as `||=`.
    pub fn assignment(self) -> (&'static str, &'static str) {
        match self {
            LogicalOp::And => ("andassign", "logical and assignment (&&=)"),
            LogicalOp::Or => ("orassign", "logical or assignment (||=)"),
            LogicalOp::DefinedOr => ("dorassign", "defined or assignment (//=)"),
        }
    }
}

impl BinaryOp {
    /// Whether `use integer` gives it another op and another description, as it does the numeric comparisons.
    #[inline(always)]
    pub const fn is_integer_arithmetic(self) -> bool {
        matches!(self.family(), Family::Arithmetic) && !matches!(self, BinaryOp::Power)
    }
}
