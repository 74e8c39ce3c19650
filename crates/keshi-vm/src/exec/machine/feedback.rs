//! What the instructions of a routine have met. All of it only grows, and none of it need be true next time.

use crate::base::Routine;
use keshi_bytecode::{Chunk, Field, Operand};
use keshi_runtime::number::{EXACT, SAME_AS_INTEGER};
use keshi_runtime::{HashMap, Value, flag, tag};
use std::cell::{Cell, Ref, RefCell};
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};
use std::rc::{Rc, Weak};

/// A set of tags.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct Types(pub u32);

impl Types {
    pub const NONE: Types = Types(0);
    pub const UNDEF: Types = Types::of(tag::UNDEF);
    pub const HOLE: Types = Types::of(tag::HOLE);
    pub const BOOLEAN: Types = Types::of(tag::FALSE).or(Types::of(tag::TRUE));
    pub const INT: Types = Types::of(tag::INT);
    pub const UNSIGNED: Types = Types::of(tag::UNSIGNED);
    pub const FLOAT: Types = Types::of(tag::FLOAT);
    pub const NUMBER: Types = Types::INT.or(Types::FLOAT);
    /// What stands for another slot.
    pub const POINTER: Types = Types::of(tag::ALIAS).or(Types::of(tag::LITERAL));
    pub const STR: Types = Types::of(tag::STR);
    pub const NUMIFIED: Types = Types::of(tag::NUMIFIED);
    pub const TEXT: Types = Types::STR.or(Types::NUMIFIED);
    pub const CELL: Types = Types::of(tag::CELL);
    pub const ARRAY: Types = Types::of(tag::ARRAY_REF);
    pub const HASH: Types = Types::of(tag::HASH_REF);
    pub const CODE: Types = Types::of(tag::CODE_REF);
    pub const ALL: Types = Types((2 << tag::IO_REF) - 1);
    pub const UNCOUNTED: Types = Types((1 << tag::STR) - 1);
    pub const COUNTED: Types = Types(Types::ALL.0 & !Types::UNCOUNTED.0);
    /// What may have a destructor, or hold something that has.
    pub const OBJECT: Types = Types(Types::COUNTED.0 & !Types::TEXT.0);
    pub const REFERENCE: Types = Types(Types::ALL.0 >> tag::SCALAR_REF << tag::SCALAR_REF);
    pub const PLAIN: Types = Types(Types::ALL.0 & !(Types::HOLE.0 | Types::POINTER.0 | Types::CELL.0));

    pub const fn of(tag: u64) -> Types {
        Types(1 << tag)
    }

    pub const fn or(self, other: Types) -> Types {
        Types(self.0 | other.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn is_within(self, other: Types) -> bool {
        self.0 & !other.0 == 0
    }

    pub fn meets(self, other: Types) -> bool {
        self.0 & other.0 != 0
    }

    /// The tag, if there is just one.
    pub fn only(self) -> Option<u64> {
        self.0.is_power_of_two().then(|| self.0.ilog2().into())
    }
}

impl BitOr for Types {
    type Output = Types;
    fn bitor(self, other: Types) -> Types {
        self.or(other)
    }
}

impl BitOrAssign for Types {
    fn bitor_assign(&mut self, other: Types) {
        self.0 |= other.0;
    }
}

impl BitAnd for Types {
    type Output = Types;
    fn bitand(self, other: Types) -> Types {
        Types(self.0 & other.0)
    }
}

impl Sub for Types {
    type Output = Types;
    fn sub(self, other: Types) -> Types {
        Types(self.0 & !other.0)
    }
}

/// What a slot has held: the tags, also of what was inside a cell, and some more about the values.
#[derive(Clone, Copy, PartialEq, Default)]
pub struct Seen(pub u32);

impl Seen {
    pub const CELL: u32 = Types::CELL.0;
    /// A value that was not in a cell.
    pub const DIRECT: u32 = 1 << 22;
    pub const MAGIC_CELL: u32 = 1 << 23;
    /// A cell to which assigning is more than a store.
    pub const GUARDED_CELL: u32 = 1 << 24;
    /// A reference to something that is not plain to read or to change.
    pub const SPECIAL: u32 = 1 << 25;
    pub const BLESSED: u32 = 1 << 26;
    pub const OVERLOADED: u32 = 1 << 27;
    /// A string in UTF-8.
    pub const WIDE: u32 = 1 << 28;
    pub const NEGATIVE: u32 = 1 << 29;
    /// A number where integers and floats part ways, or a long string.
    pub const LARGE: u32 = 1 << 30;
    /// A float or an integer of more bits than these, or text that was used as a number and is no short integer.
    pub const IMMODEST: u32 = 1 << 31;
    pub const MODEST_BITS: u8 = 15;
    pub const MODEST_INTEGER_BITS: u8 = 29;
    const LONG: usize = 128;

    #[inline]
    pub(super) fn of(slot: &Value) -> Seen {
        let when = |holds: bool, bit: u32| if holds { bit } else { 0 };
        let (value, outer) = match slot {
            Value::Cell(cell) => (
                &*crate::base::Slot::inside(cell).get(),
                Seen::CELL
                    | when(cell.has(flag::MAGIC), Seen::MAGIC_CELL)
                    | when(cell.has(flag::SLOW_WRITE), Seen::GUARDED_CELL),
            ),
            _ => (slot, Seen::DIRECT),
        };
        let more = match value {
            Value::Int(number) => {
                when(*number < 0, Seen::NEGATIVE)
                    | when(number.unsigned_abs() >> Seen::MODEST_INTEGER_BITS != 0, Seen::IMMODEST)
                    | when(number.unsigned_abs() >= EXACT as u64, Seen::LARGE)
            }
            Value::Float(number) if number.abs() < f64::from(1 << Seen::MODEST_BITS) => 0,
            Value::Float(number) => {
                Seen::IMMODEST | when(number.is_nan() || number.abs() >= SAME_AS_INTEGER, Seen::LARGE)
            }
            Value::Numified(text)
                if text.len() < 16 && !text.is_empty() && text.bytes().iter().all(u8::is_ascii_digit) =>
            {
                when(text.is_utf8(), Seen::WIDE)
            }
            Value::Str(text) | Value::Numified(text) => {
                when(text.is_utf8(), Seen::WIDE)
                    | when(text.len() >= Seen::LONG, Seen::LARGE)
                    | when(value.tag() == tag::NUMIFIED, Seen::IMMODEST)
            }
            _ => value.referent().map_or(0, |object| {
                when(object.has(flag::SLOW_READ | flag::SLOW_WRITE), Seen::SPECIAL)
                    | when(object.is_blessed(), Seen::BLESSED)
                    | when(object.may_overload(), Seen::OVERLOADED)
            }),
        };
        Seen(1 << value.tag() | outer | more)
    }

    /// That of a constant.
    pub fn value(value: &Value) -> Seen {
        Seen::of(value)
    }

    pub fn has(self, bits: u32) -> bool {
        self.0 & bits != 0
    }

    /// Those of the values, wherever they were.
    pub fn types(self) -> Types {
        Types(self.0) & (Types::ALL - Types::CELL)
    }

    /// Those of the slot itself.
    pub fn slot_types(self) -> Types {
        (Types(self.0) & Types::CELL) | if self.has(Seen::DIRECT) { self.types() } else { Types::NONE }
    }

    /// Returns whether that was news.
    #[inline]
    pub(super) fn add(&mut self, other: Seen) -> bool {
        let old = self.0;
        self.0 |= other.0;
        self.0 != old
    }
}

/// One instruction.
#[derive(Default)]
pub struct Site {
    /// Its run of [`Profile::sightings`], of which those that it writes come first.
    first: Cell<u32>,
    count: Cell<u16>,
    written: Cell<u8>,
    flags: Cell<u8>,
    element: Cell<Seen>,
    visits: Cell<u16>,
    /// How many versions had been compiled when it last met something new.
    pub(super) learned_at: Cell<u32>,
    /// Guards that have failed here since then.
    pub(super) failures: Cell<u8>,
}

impl Site {
    /// Its container, its scope or the like has been such that only the handler will do.
    pub const UNUSUAL: u8 = 1;
    /// Its element or its argument has not been there.
    pub const MISSING: u8 = 2;
    /// It has called something other than the routines that [`super::Request::callees`] lists.
    pub const OTHER_CALLEES: u8 = 4;
    pub const NATIVE_CALLEES: u8 = 8;
    /// Something has jumped back to it.
    pub const HEAD: u8 = 16;
    /// Its key has been at more than one position.
    pub const MOVED: u8 = 32;
    /// It has called a native sub that has a shortcut.
    pub const SHORTCUTS: u8 = 64;
    /// Its pattern has been ruled out by one character.
    pub const SCREENED: u8 = 128;
    const MOST_FAILURES: u8 = 6;

    pub fn has(&self, flags: u8) -> bool {
        self.flags.get() & flags != 0
    }

    pub fn visits(&self) -> u32 {
        self.visits.get().into()
    }

    /// The element, the package variable or the arguments that it reads or replaces.
    pub fn element(&self) -> Seen {
        self.element.get()
    }

    /// Whether its guards keep failing for a reason that feedback does not show.
    pub fn is_unruly(&self) -> bool {
        self.failures.get() >= Site::MOST_FAILURES
    }

    pub fn has_failed(&self) -> bool {
        self.failures.get() > 0
    }

    #[inline]
    pub(super) fn flag(&self, flags: u8) -> bool {
        self.flags.replace(self.flags.get() | flags) != self.flags.get()
    }

    #[inline]
    pub(super) fn meet(&self, slot: &Value) -> bool {
        self.meet_all(Seen::of(slot))
    }

    #[inline]
    pub(super) fn meet_all(&self, seen: Seen) -> bool {
        self.element.replace(Seen(self.element.get().0 | seen.0)) != self.element.get()
    }
}

pub(super) struct Sighting {
    pub operand: Operand,
    pub before: Seen,
    pub after: Seen,
}

/// What a register has held at the head of a loop.
#[derive(Clone, Copy, Default)]
pub struct Arrivals {
    /// For the first pass.
    pub first: Seen,
    pub later: Seen,
}

pub struct Profile {
    pub sites: Box<[Site]>,
    pub(super) sightings: RefCell<Vec<Sighting>>,
    /// For the head of each loop, what each register has held there.
    pub(super) heads: RefCell<HashMap<u32, Box<[Arrivals]>>>,
    callees: RefCell<HashMap<u32, Vec<Weak<Routine>>>>,
    /// How many instructions have been observed, and how many different ones.
    pub(super) work: Cell<u64>,
    pub(super) reached: Cell<u32>,
    pub(super) calls: Cell<u32>,
}

impl Profile {
    const MOST_CALLEES: usize = 3;

    pub(super) fn new(chunk: &Chunk) -> Profile {
        Profile {
            sites: chunk.code.iter().map(|_| Site::default()).collect(),
            sightings: RefCell::default(),
            heads: RefCell::default(),
            callees: RefCell::default(),
            work: 0.into(),
            reached: 0.into(),
            calls: 0.into(),
        }
    }

    /// How many different instructions have run.
    pub fn reached(&self) -> usize {
        self.reached.get() as usize
    }

    /// Counts a visit. Returns the site's sightings, and how many of them are of operands that it writes.
    #[inline]
    pub(super) fn visit(&self, chunk: &Chunk, index: usize) -> (std::ops::Range<usize>, usize) {
        let site = &self.sites[index];
        if site.visits.replace(site.visits.get().saturating_add(1)) == 0 {
            self.list_operands(chunk, index);
        }
        self.work.set(self.work.get() + 1);
        let first = site.first.get() as usize;
        (first..first + usize::from(site.count.get()), site.written.get().into())
    }

    #[inline(never)]
    fn list_operands(&self, chunk: &Chunk, index: usize) {
        let (site, mut sightings) = (&self.sites[index], self.sightings.borrow_mut());
        let first = sightings.len();
        for writes in [true, false] {
            chunk.code[index].instruction.for_each_field(|field| {
                if matches!(field, Field::Out(_) | Field::Targets(_) | Field::Mut(_)) == writes {
                    let slots = chunk.operands_of(&field).iter().filter(|it| !it.is_none() && !it.is_constant());
                    sightings.extend(slots.map(|&operand| Sighting { operand, before: Seen(0), after: Seen(0) }));
                }
            });
            if writes {
                site.written.set((sightings.len() - first).min(u8::MAX.into()) as u8);
            }
        }
        site.first.set(first as u32);
        site.count.set((sightings.len() - first) as u16);
        self.reached.set(self.reached.get() + 1);
    }

    /// What an operand of the instruction has held as that began, and if it is written, as that ended.
    pub fn operand(&self, index: usize, operand: Operand) -> (Seen, Seen) {
        let (site, sightings) = (&self.sites[index], self.sightings.borrow());
        let own = &sightings[site.first.get() as usize..][..site.count.get().into()];
        own.iter().find(|it| it.operand.same_slot(operand)).map_or_else(Default::default, |it| (it.before, it.after))
    }

    /// What the registers have held at the head of a loop.
    pub fn head(&self, index: usize) -> Option<Ref<'_, [Arrivals]>> {
        Ref::filter_map(self.heads.borrow(), |heads| heads.get(&(index as u32)).map(|seen| &**seen)).ok()
    }

    pub(super) fn callees(&self, index: usize) -> Vec<Weak<Routine>> {
        self.callees.borrow().get(&(index as u32)).cloned().unwrap_or_default()
    }

    /// Returns whether that was news.
    pub(super) fn note_callee(
        &self,
        index: usize,
        routine: &Routine,
        share: impl FnOnce() -> Option<Rc<Routine>>,
    ) -> bool {
        let mut callees = self.callees.borrow_mut();
        let known = callees.entry(index as u32).or_default();
        if known.iter().any(|known| std::ptr::eq(known.as_ptr(), routine)) {
            return false;
        }
        match share().filter(|_| known.len() < Profile::MOST_CALLEES) {
            Some(routine) => known.push(Rc::downgrade(&routine)),
            None => return self.sites[index].flag(Site::OTHER_CALLEES),
        }
        true
    }
}
