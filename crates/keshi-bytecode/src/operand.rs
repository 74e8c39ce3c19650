//! What instructions name: slots, labels, lists of slots, and modes.

use std::fmt;

pub use keshi_ops::Context;

/// A register, a constant or a captured variable. The high bits are its byte offset in that table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Operand(u32);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Table {
    Registers = 0,
    Constants = 1,
    Captures = 2,
}

impl Operand {
    pub const NONE: Operand = Operand(3);
    const TEMPORARY: u32 = 4;
    const RAW: u32 = 8;

    pub fn new(table: Table, index: u32) -> Operand {
        Operand(index << 4 | table as u32)
    }

    pub fn register(index: u32) -> Operand {
        Operand::new(Table::Registers, index)
    }

    #[inline(always)]
    pub fn table(self) -> usize {
        self.0 as usize & 3
    }

    #[inline(always)]
    pub fn offset(self) -> usize {
        self.0 as usize & !15
    }

    pub fn bits(self) -> u32 {
        self.0
    }

    pub fn index(self) -> u32 {
        self.0 >> 4
    }

    #[inline(always)]
    pub fn is_none(self) -> bool {
        self.table() == 3
    }

    #[inline(always)]
    pub fn is_constant(self) -> bool {
        self.table() == Table::Constants as usize
    }

    pub fn as_register(self) -> Option<u32> {
        (self.table() == Table::Registers as usize).then_some(self.index())
    }

    /// As a source, its value may be moved out. As a destination it is overwritten, where a variable is assigned to
    /// through its cell.
    #[inline(always)]
    pub fn is_temporary(self) -> bool {
        self.0 & Operand::TEMPORARY != 0
    }

    /// The slot itself is meant: an array or hash and not a reference to one, or a cell and not its value.
    #[inline(always)]
    pub fn is_raw(self) -> bool {
        self.0 & Operand::RAW != 0
    }

    /// For the operand of `JumpIf` or `JumpDefined`: it is used up unless it is a reference, which a `Clear` ends.
    #[inline(always)]
    pub fn keeps_reference(self) -> bool {
        self.is_temporary() && self.is_raw()
    }

    pub fn temporary(self) -> Operand {
        Operand(self.0 | Operand::TEMPORARY)
    }

    /// The same slot, to be used again.
    pub fn shared(self) -> Operand {
        Operand(self.0 & !Operand::TEMPORARY)
    }

    pub fn raw(self) -> Operand {
        Operand(self.0 | Operand::RAW)
    }

    /// The same slot, as a scalar that may hold a reference.
    pub fn cooked(self) -> Operand {
        Operand(self.0 & !Operand::RAW)
    }

    /// The slot after this one.
    #[inline(always)]
    pub fn following(self) -> Operand {
        Operand(self.0 + 16)
    }

    pub fn same_slot(self, other: Operand) -> bool {
        self.shared().cooked() == other.shared().cooked()
    }
}

impl fmt::Debug for Operand {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.table() {
            0 => write!(formatter, "{}{}", if self.is_temporary() { 't' } else { 'r' }, self.index()),
            1 => write!(formatter, "k{}", self.index()),
            2 => write!(formatter, "c{}", self.index()),
            _ => formatter.write_str("-"),
        }
    }
}

/// An instruction's index. While a sub is being lowered, a label's number.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Label(pub u32);

/// A run of [`crate::Chunk::operands`]: up to 255 operands from a start.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct List(u32);

impl List {
    pub const EMPTY: List = List(0);
    pub const MAX_LENGTH: usize = 255;
    pub(crate) const MAX_START: usize = (1 << 24) - 1;

    pub(crate) fn new(start: usize, length: usize) -> List {
        List((start as u32) << 8 | length as u32)
    }

    #[inline(always)]
    pub fn range(self) -> std::ops::Range<usize> {
        let start = self.0 as usize >> 8;
        start..start + (self.0 as usize & 255)
    }
}

/// What a call wants of an lvalue sub.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Lvalue {
    No,
    /// Its cells, if it is one.
    Alias,
    /// It must be one, and a container stands for itself.
    Assign,
}

/// What an undefined element becomes, because it is about to be dereferenced.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Vivify {
    No,
    Array,
    Hash,
}

/// What to do with an element, or with each element of a slice.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Access {
    Value,
    /// Its cell, creating the element.
    Cell,
    /// Its cell, or a stand-in that creates the element if it is assigned to.
    Deferred,
    Local,
    Exists,
    Delete,
    DeleteLocal,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Part {
    Keys,
    Values,
    Pairs,
}

/// How an operator was written.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Mode(u8);

impl Mode {
    pub const PLAIN: Mode = Mode(0);
    /// As in `+=`.
    pub const ASSIGN: Mode = Mode(1);
    /// Under `use integer`.
    pub const INTEGER: Mode = Mode(2);
    /// `++` or `--`, standing as an addition or subtraction of one.
    pub const STEP: Mode = Mode(4);

    #[inline(always)]
    pub fn has(self, other: Mode) -> bool {
        self.0 & other.0 != 0
    }

    pub fn with(self, other: Mode) -> Mode {
        Mode(self.0 | other.0)
    }
}

/// A function of one scalar.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Function {
    Negate,
    IntegerNegate,
    Not,
    Complement,
    IntegerComplement,
    NumericComplement,
    StringComplement,
    Defined,
    Stringify,
    Length,
    Ord,
    Ref,
    Int,
    Abs,
    Sqrt,
}
