//! What is known at one point of the code.

use crate::prelude::*;
use keshi_vm::machine::MOST_LEVELS;

/// A register of the routine or of a sub inlined in it, counted from the routine's first.
pub type Register = u16;

/// A register whose value is not simply in the frame and counted there.
///
/// Invariant: unless its place is the frame, `Bits` or `Mixed`, the register has one type.
#[derive(Clone, Copy, PartialEq)]
pub struct Held {
    pub register: Register,
    pub place: Place,
    /// The frame has the value too.
    pub is_stored: bool,
    /// The value has no count of its own. It gets one before anything is freed.
    pub is_borrowed: bool,
    /// What the tag in the frame may be. If that is a counted one, the frame must be put right before anything reads it.
    pub frame_tags: Types,
    /// Flags that the object is known not to have.
    pub clear_flags: u16,
    /// It is an index that has been used up, and is kept for messages about the element in this other register.
    pub index_of: Option<Register>,
    /// See [`Val::bound`].
    pub bound: u8,
}

impl Held {
    pub fn new(register: Register, place: Place, frame_tags: Types) -> Held {
        Held {
            register,
            place,
            is_stored: false,
            is_borrowed: false,
            frame_tags,
            clear_flags: 0,
            index_of: None,
            bound: u8::MAX,
        }
    }

    /// A bit for the processor register that it takes up: the general ones, and then the floats.
    pub fn occupies(&self) -> u32 {
        match self.place {
            Place::Gpr(register) | Place::Bits(register) => 1 << register.0,
            Place::Xmm(register) | Place::Mixed(register) => 1 << (16 + register.0),
            Place::Frame | Place::Constant(_) => 0,
        }
    }
}

/// A pointer outside the frame, which only a handler or a loop's step can change.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// Of a level.
    Capture(u8, Operand),
    /// With the offset of the slot.
    Glob(*const Glob, usize),
}

/// Such a pointer, in a processor register.
#[derive(Clone, Copy, PartialEq)]
pub struct Cached {
    pub source: Source,
    pub gpr: Gpr,
    pub types: Types,
    pub clear_flags: u16,
}

/// The hash in a processor register has the key with this address at a position.
#[derive(Clone, Copy, PartialEq)]
pub struct KnownField {
    pub hash: Gpr,
    pub position: usize,
    pub key: u64,
}

#[derive(Clone, Default)]
pub struct State {
    pub types: Vec<Types>,
    pub held: Vec<Held>,
    pub cached: Vec<Cached>,
    pub fields: Vec<KnownField>,
    /// How many levels, from the outermost, have their frames among the VM's.
    pub linked: u8,
    /// For each inlined level that has not, how many arguments it has shifted.
    pub shifted: [u8; MOST_LEVELS],
    /// Neither the instruction nor its statement is tainted.
    pub is_untainted: bool,
    /// An object may have been freed since the last poll.
    pub may_be_due: bool,
}

impl State {
    pub fn types(&self, register: Register) -> Types {
        self.types[usize::from(register)]
    }

    pub fn find(&self, register: Register) -> Option<&Held> {
        self.held.iter().find(|held| held.register == register)
    }

    pub fn find_mut(&mut self, register: Register) -> Option<&mut Held> {
        self.held.iter_mut().find(|held| held.register == register)
    }

    pub fn remove(&mut self, register: Register) -> Option<Held> {
        self.held.iter().position(|held| held.register == register).map(|index| self.held.remove(index))
    }

    pub fn frame_tags(&self, register: Register) -> Types {
        self.find(register).map_or(self.types(register), |held| held.frame_tags)
    }

    /// Whether emptying the register may have to give up a count.
    pub fn owns_count(&self, register: Register) -> bool {
        self.types(register).meets(Types::COUNTED) && self.find(register).is_none_or(|held| !held.is_borrowed)
    }

    pub fn occupied(&self) -> u32 {
        self.held
            .iter()
            .map(Held::occupies)
            .chain(self.cached.iter().map(|cached| 1 << cached.gpr.0))
            .fold(0, |all, one| all | one)
    }

    /// What holds where these paths meet. Each can be brought to it. `pool` has the processor registers that may be used.
    pub fn join(paths: &[&State], pool: u32) -> State {
        let mut joined = State { held: Vec::new(), fields: Vec::new(), ..paths[0].clone() };
        for path in &paths[1..] {
            joined.types.iter_mut().zip(&path.types).for_each(|(all, own)| *all |= *own);
            joined.linked = joined.linked.max(path.linked);
            if let Some(level) = (0..MOST_LEVELS).rfind(|level| path.shifted[*level] != joined.shifted[*level]) {
                joined.linked = joined.linked.max(level as u8 + 1);
            }
            joined.is_untainted &= path.is_untainted;
            joined.may_be_due |= path.may_be_due;
            joined.cached.retain_mut(|cached| {
                let same =
                    path.cached.iter().find(|other| (other.source, other.types) == (cached.source, cached.types));
                same.inspect(|other| cached.clear_flags &= other.clear_flags).is_some()
            });
        }
        joined.shifted[..usize::from(joined.linked)].fill(0);
        let mut free = pool & !joined.occupied();
        for (position, path) in paths.iter().enumerate() {
            for held in
                path.held.iter().filter(|held| paths[..position].iter().all(|it| it.find(held.register).is_none()))
            {
                let Some(mut common) = join_register(paths, held.register, joined.types(held.register)) else {
                    continue;
                };
                if common.occupies() & !free != 0 && !relocate(&mut common, free) {
                    common = Held {
                        place: Place::Frame,
                        is_stored: true,
                        frame_tags: joined.types(held.register),
                        ..common
                    };
                }
                free &= !common.occupies();
                if common.place != Place::Frame || common.is_borrowed {
                    joined.held.push(common);
                }
            }
        }
        joined
    }
}

/// Moves it to another processor register of the same kind, if one is free.
fn relocate(held: &mut Held, free: u32) -> bool {
    let (gpr, xmm) = (Gpr((free as u16).trailing_zeros() as u8), Xmm((free >> 16).trailing_zeros() as u8));
    held.place = match held.place {
        Place::Gpr(_) if gpr.0 < 16 => Place::Gpr(gpr),
        Place::Bits(_) if gpr.0 < 16 => Place::Bits(gpr),
        Place::Xmm(_) if xmm.0 < 16 => Place::Xmm(xmm),
        Place::Mixed(_) if xmm.0 < 16 => Place::Mixed(xmm),
        _ => return false,
    };
    true
}

fn join_register(paths: &[&State], register: Register, types: Types) -> Option<Held> {
    let all = || paths.iter().map(|path| path.find(register));
    let places = || all().map(|held| held.map_or(Place::Frame, |held| held.place));
    let first = places().next()?;
    let place = match places().find(|place| matches!(place, Place::Mixed(_))) {
        Some(mixed)
            if types == Types::NUMBER && places().all(|place| matches!(place, Place::Xmm(_) | Place::Mixed(_))) =>
        {
            mixed
        }
        _ if places().all(|place| matches!(place, Place::Bits(_))) => first,
        _ if types.only().is_none() || places().any(|place| place == Place::Frame) => Place::Frame,
        _ if places().all(|place| place == first) => first,
        // The stack pointer is never free, so two constants get some other register.
        _ if let Some(place) = places().find(|place| !matches!(place, Place::Constant(_))) => place,
        _ if types == Types::FLOAT => Place::Xmm(Xmm(15)),
        _ => Place::Gpr(RSP),
    };
    let is_stored = place == Place::Frame || all().all(|held| held.is_some_and(|held| held.is_stored));
    let frame_tags = match place {
        Place::Frame | Place::Mixed(_) => types,
        _ => paths.iter().fold(Types::NONE, |tags, path| tags | path.frame_tags(register)),
    };
    let index_of = all().next()?.and_then(|held| held.index_of);
    Some(Held {
        register,
        place,
        is_stored,
        is_borrowed: types.meets(Types::COUNTED) && paths.iter().all(|path| !path.owns_count(register)),
        frame_tags,
        clear_flags: all().fold(u16::MAX, |flags, held| flags & held.map_or(0, |held| held.clear_flags)),
        bound: all().fold(0, |most, held| most.max(held.map_or(u8::MAX, |held| held.bound))),
        index_of: index_of.filter(|_| all().all(|held| held.is_some_and(|held| held.index_of == index_of))),
    })
}
