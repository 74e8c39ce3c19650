//! Handing out the processor's registers, and moving values between those and the frame.

use crate::prelude::*;

const VOLATILE: u32 = 1 << RSI.0 | 1 << RDI.0 | 1 << R8.0 | 1 << R9.0 | 1 << R10.0;
/// The last two are left for an instruction's own use.
const FLOATS: u32 = 0x3FFF << 16;

/// Sets of processor registers, as [`Held::occupies`] gives them.
pub struct Pool {
    /// Those that are taken as soon as they are wanted.
    pub usual: u32,
    /// And those too that the prologue would have to save.
    all: u32,
    /// Those that the instruction is working with.
    pub locked: u32,
    pub used: u32,
    last_uses: [u32; 32],
    clock: u32,
    /// An instruction has wanted more than there are, so the code is of no use.
    pub is_exhausted: bool,
}

impl Pool {
    pub fn new(has_loops: bool) -> Pool {
        let all = VOLATILE | FLOATS | 1 << R12.0 | 1 << R14.0 | 1 << R15.0;
        let usual = if has_loops { all } else { VOLATILE | FLOATS };
        Pool { usual, all, locked: 0, used: 0, last_uses: [0; 32], clock: 0, is_exhausted: false }
    }

    pub fn lock(&mut self, set: u32) {
        if set & self.all != 0 {
            self.clock += 1;
            self.last_uses[set.trailing_zeros() as usize] = self.clock;
            self.locked |= set;
            self.used |= set;
        }
    }

    /// Those of a set that a call would destroy.
    pub fn volatile(set: u32) -> u32 {
        set & (VOLATILE | FLOATS)
    }
}

pub fn members(mut set: u32) -> impl Iterator<Item = u8> + Clone {
    std::iter::from_fn(move || {
        let first = Some(set.trailing_zeros() as u8).filter(|_| set != 0)?;
        set &= set - 1;
        Some(first)
    })
}

impl Translator<'_> {
    /// A general register, until the instruction ends. It may change the flags.
    pub fn gpr(&mut self) -> Gpr {
        Gpr(self.allocate(0xFFFF))
    }

    pub fn xmm(&mut self) -> Xmm {
        Xmm(self.allocate(FLOATS) - 16)
    }

    fn allocate(&mut self, kind: u32) -> u8 {
        let unlocked = |set: u32| Some(set & kind & !self.pool.locked).filter(|set| *set != 0);
        let choice = unlocked(self.pool.usual).or(unlocked(self.pool.all));
        self.pool.is_exhausted |= choice.is_none();
        let choice = choice.unwrap_or(self.pool.all & kind);
        let number = match choice & !self.state.occupied() {
            0 => members(choice).min_by_key(|number| self.pool.last_uses[usize::from(*number)]).unwrap_or(0),
            free => free.trailing_zeros() as u8,
        };
        self.vacate(number);
        self.state.cached.retain(|cached| cached.gpr.0 != number);
        self.pool.lock(1 << number);
        number
    }

    /// Moves to the frame the registers that are in this one of the processor's.
    pub fn vacate(&mut self, number: u8) {
        while let Some(held) = self.state.held.iter().find(|held| held.occupies() == 1 << number) {
            self.spill(held.register);
        }
        self.state.fields.retain(|field| field.hash.0 != number);
    }

    /// Whether the instruction took it, and no value is known to be in it.
    pub fn is_scratch(&self, register: Gpr) -> bool {
        (self.pool.locked & !self.state.occupied()) >> register.0 & 1 != 0
    }

    /// A register for what is loaded through this one, which is then of no more use to the instruction.
    pub fn reuse(&mut self, register: Gpr) -> Gpr {
        if !self.is_scratch(register) {
            return self.gpr();
        }
        self.vacate(register.0);
        register
    }

    pub fn unlock(&mut self, register: Gpr) {
        self.pool.locked &= !(1 << register.0);
    }

    pub fn home(&self, register: Register) -> Memory {
        REGISTERS.plus((i32::from(register) - 8) * VALUE as i32)
    }

    fn held_value(&self, held: &Held) -> Val {
        let (register, home) = (held.register, self.home(held.register));
        let form = match held.place {
            Place::Frame => Form::Memory(home),
            Place::Constant(payload) => Form::Constant(payload),
            Place::Gpr(gpr) => Form::Gpr(gpr),
            Place::Bits(gpr) => Form::Bits(gpr),
            Place::Xmm(xmm) => Form::Xmm(xmm),
            Place::Mixed(xmm) => Form::Mixed(xmm, home.into()),
        };
        Val { register: Some(register), bound: held.bound, ..Val::new(self.state.types(register), form) }
    }

    /// The register's slot as it is, which may be a cell.
    pub fn view(&mut self, register: Register) -> Val {
        let held = self.state.find(register).copied().unwrap_or(Held::new(register, Place::Frame, Types::NONE));
        self.pool.lock(held.occupies());
        self.held_value(&held)
    }

    /// Brings the frame up to date with the register, which keeps its place.
    pub fn write_back(&mut self, register: Register) {
        let types = self.state.types(register);
        let Some(held) = self.state.find_mut(register).filter(|held| !held.is_stored) else { return };
        let old = std::mem::replace(held, Held { is_stored: true, frame_tags: types, ..*held });
        self.store(self.home(register), self.held_value(&old), old.frame_tags);
    }

    /// Moves the register to the frame.
    pub fn spill(&mut self, register: Register) {
        self.write_back(register);
        if let Some(held) = self.state.remove(register).filter(|held| held.is_borrowed) {
            self.state.held.push(Held { place: Place::Frame, clear_flags: 0, ..held });
        }
    }

    /// Gives the register a count of its own.
    pub fn own(&mut self, register: Register) {
        let Some(held) = self.state.find_mut(register).filter(|held| held.is_borrowed) else { return };
        held.is_borrowed = false;
        let held = *held;
        self.retain(self.held_value(&held));
        if held.place == Place::Frame {
            self.state.remove(register);
        }
    }

    /// Leaves the register as the interpreter would have it.
    pub fn settle(&mut self, register: Register) {
        self.own(register);
        self.spill(register);
    }

    /// The same for all of them, and for the frames.
    pub fn flush(&mut self) {
        self.link();
        self.state.cached.clear();
        self.state.fields.clear();
        while let Some(held) = self.state.held.first() {
            self.settle(held.register);
        }
    }

    /// Gives a register a new value. Whatever count it had is the caller's to give up.
    pub fn assign(&mut self, register: Register, value: Val) {
        let (home, types) = (self.home(register), value.types);
        let source = value.register.and_then(|source| self.state.find(source).copied());
        let place = match value.form {
            _ if types.is_within(Types::UNDEF | Types::BOOLEAN) && types.only().is_some() => Place::Constant(0),
            Form::Constant(payload) => Place::Constant(payload),
            Form::Bits(gpr) => Place::Bits(gpr),
            Form::Mixed(xmm, _) => Place::Mixed(xmm),
            _ if types == Types::FLOAT => Place::Xmm(self.float_register(value)),
            _ if types.only().is_some() => Place::Gpr(self.payload(value)),
            _ => Place::Frame,
        };
        let mut held = Held { bound: value.bound, ..Held::new(register, place, self.state.frame_tags(register)) };
        match value.form {
            _ if place == Place::Frame => {
                self.store(home, value, held.frame_tags);
                (held.is_stored, held.frame_tags) = (true, types);
            }
            Form::Mixed(_, tag) => {
                self.store_word(home, tag);
                held.frame_tags = types;
            }
            _ => held.clear_flags = source.map_or(0, |source| source.clear_flags),
        }
        held.is_borrowed = !value.is_owned && types.meets(Types::COUNTED);
        self.state.remove(register);
        self.state.types[usize::from(register)] = types;
        if place != Place::Frame || held.is_borrowed {
            self.state.held.push(held);
        }
    }

    /// Notes that a register's value is no longer wanted. Whatever count it had is the caller's to give up.
    pub fn forget(&mut self, register: Register) {
        let (types, frame_tags) = (self.state.types(register), self.state.frame_tags(register));
        self.state.remove(register);
        self.state.types[usize::from(register)] = match frame_tags.meets(Types::COUNTED) {
            true => {
                self.state.held.push(Held::new(register, Place::Constant(0), frame_tags));
                Types::UNDEF
            }
            false => frame_tags,
        };
        // A warning about an undefined element may still name its index.
        while let Some(index) = self.state.held.iter_mut().find(|held| held.index_of == Some(register)) {
            index.index_of = None;
            let index = index.register;
            if !types.meets(Types::UNDEF) {
                self.forget(index);
            }
        }
    }

    /// Notes that a register, which was in the frame, is in a processor register too.
    pub fn cache(&mut self, register: Register, place: Place) {
        let is_borrowed = self.state.remove(register).is_some_and(|held| held.is_borrowed);
        let held = Held::new(register, place, self.state.types(register));
        self.state.held.push(Held { is_stored: true, is_borrowed, ..held });
    }
}
