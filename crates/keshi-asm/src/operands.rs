//! Registers, addresses and conditions.

use cranelift_assembler_x64::{self as x64, Amode, AmodeOffsetPlusKnownOffset, GprMem, Scale};

/// A general register, by its number in an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Gpr(pub u8);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Xmm(pub u8);

pub const RAX: Gpr = Gpr(0);
pub const RCX: Gpr = Gpr(1);
pub const RDX: Gpr = Gpr(2);
pub const RBX: Gpr = Gpr(3);
pub const RSP: Gpr = Gpr(4);
pub const RBP: Gpr = Gpr(5);
pub const RSI: Gpr = Gpr(6);
pub const RDI: Gpr = Gpr(7);
pub const R8: Gpr = Gpr(8);
pub const R9: Gpr = Gpr(9);
pub const R10: Gpr = Gpr(10);
pub const R11: Gpr = Gpr(11);
pub const R12: Gpr = Gpr(12);
pub const R13: Gpr = Gpr(13);
pub const R14: Gpr = Gpr(14);
pub const R15: Gpr = Gpr(15);

/// Where a C function takes its first arguments.
pub const ARGUMENTS: [Gpr; 6] = [RDI, RSI, RDX, RCX, R8, R9];

impl Gpr {
    /// The memory at an offset from the address in this register.
    pub fn at(self, offset: usize) -> Memory {
        self.plus(offset as i32)
    }

    pub fn plus(self, offset: i32) -> Memory {
        Memory { base: self, index: None, offset }
    }

    /// The scale is 1, 2, 4 or 8.
    pub fn indexed(self, index: Gpr, scale: u8) -> Memory {
        Memory { base: self, index: Some((index, scale)), offset: 0 }
    }

    /// Whether a C function leaves it as it was.
    pub fn survives_calls(self) -> bool {
        matches!(self, RBX | RSP | RBP | R12 | R13 | R14 | R15)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Memory {
    pub base: Gpr,
    pub index: Option<(Gpr, u8)>,
    pub offset: i32,
}

/// In place of a base register.
const NO_BASE: Gpr = Gpr(16);

impl Memory {
    /// The memory at an address, if that is low enough for any code to reach.
    pub fn absolute(address: usize) -> Option<Memory> {
        (address < (1 << 31) - (1 << 20)).then(|| NO_BASE.at(address))
    }

    pub fn at(self, offset: usize) -> Memory {
        self.plus(offset as i32)
    }

    pub fn plus(self, offset: i32) -> Memory {
        Memory { offset: self.offset + offset, ..self }
    }

    pub fn uses(self, register: Gpr) -> bool {
        self.base == register || self.index.is_some_and(|(index, _)| index == register)
    }

    pub(crate) fn encoded(self) -> Amode<u8> {
        let (base, simm32, trap) = (self.base.0, self.offset.into(), None);
        match self.index {
            _ if self.base == NO_BASE => {
                Amode::RipRelative { target: x64::DeferredTarget::Constant(x64::Constant(self.offset as u32)) }
            }
            None => Amode::ImmReg { base, simm32: AmodeOffsetPlusKnownOffset { simm32, offset: None }, trap },
            Some((index, scale)) => {
                let scale = Scale::new(scale.ilog2() as u8);
                Amode::ImmRegRegShift { base, index: index.0.into(), scale, simm32, trap }
            }
        }
    }
}

/// An operand that may be a register or in memory.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Location {
    Gpr(Gpr),
    Memory(Memory),
}

impl From<Gpr> for Location {
    fn from(register: Gpr) -> Location {
        Location::Gpr(register)
    }
}

impl From<Memory> for Location {
    fn from(memory: Memory) -> Location {
        Location::Memory(memory)
    }
}

impl Location {
    pub fn uses(self, register: Gpr) -> bool {
        match self {
            Location::Gpr(own) => own == register,
            Location::Memory(memory) => memory.uses(register),
        }
    }

    pub(crate) fn encoded(self) -> GprMem<u8, u8> {
        match self {
            Location::Gpr(register) => GprMem::Gpr(register.0),
            Location::Memory(memory) => GprMem::Mem(memory.encoded()),
        }
    }
}

/// How many bits of an operand count.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Width {
    W8,
    W16,
    W32,
    W64,
}

/// The processor's own numbers. `Below` and `Above` are unsigned, and `Less` and `Greater` signed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Condition {
    Overflow,
    NoOverflow,
    Below,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Sign,
    NoSign,
    Unordered,
    Ordered,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

impl std::ops::Not for Condition {
    type Output = Condition;

    fn not(self) -> Condition {
        use Condition::*;
        const OPPOSITES: [Condition; 16] = [
            NoOverflow,
            Overflow,
            AboveOrEqual,
            Below,
            NotEqual,
            Equal,
            Above,
            BelowOrEqual,
            NoSign,
            Sign,
            Ordered,
            Unordered,
            GreaterOrEqual,
            Less,
            Greater,
            LessOrEqual,
        ];
        OPPOSITES[self as usize]
    }
}

/// Tells the encoder that registers are plain numbers.
pub(crate) struct Numbered;

impl x64::Registers for Numbered {
    type ReadGpr = u8;
    type ReadWriteGpr = u8;
    type WriteGpr = u8;
    type ReadXmm = u8;
    type ReadWriteXmm = u8;
    type WriteXmm = u8;
}

/// Encodes an instruction by its name in Cranelift's assembler.
macro_rules! emit {
    ($assembler:ident, $name:ident($($operand:expr),*)) => {
        cranelift_assembler_x64::inst::$name::<$crate::operands::Numbered>::new($($operand),*).encode($assembler.bytes())
    };
}
pub(crate) use emit;
