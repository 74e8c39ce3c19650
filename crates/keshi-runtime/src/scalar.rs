//! A scalar with an identity. These methods ignore magic and the read-only flag, which the VM honours.
//!
//! Invariant: the value is plain. With the `WEAK` flag it is an uncounted reference, and its target lists this scalar.

use crate::foreign::Mirror;
use crate::object::{Header, Kind, flag};
use crate::{Ptr, Str, Value};
use std::cell::{Cell, UnsafeCell};
use std::ptr::NonNull;

#[repr(C, align(16))]
pub struct Scalar {
    pub(crate) header: Header,
    value: UnsafeCell<Value>,
    /// It lies in what the allocator would round the size up by.
    pub(crate) mirror: Cell<Option<NonNull<Mirror>>>,
}

/// Where the next `//g` match starts.
#[derive(Clone, Copy, Default)]
pub struct Position {
    /// In bytes.
    pub offset: usize,
    /// The last match was empty, so the next may not be.
    pub after_empty_match: bool,
}

impl Scalar {
    pub const VALUE_OFFSET: usize = std::mem::offset_of!(Scalar, value);
    /// Of its `pos`, from where [`Header::EXTRA_OFFSET`] points. That is there if it has [`flag::POSITION`].
    pub const POSITION_OFFSET: usize = std::mem::offset_of!(crate::object::Extra, position.offset);

    #[inline]
    pub fn new(value: Value) -> Ptr<Scalar> {
        let value = if matches!(value, Value::Hole) { Value::Undef } else { value };
        let scalar =
            Ptr::new(Scalar { header: Header::new(Kind::Scalar), value: Value::Undef.into(), mirror: Cell::new(None) });
        // SAFETY: the slot is new, and holds nothing to drop.
        unsafe { value.put(scalar.slot()) };
        scalar
    }

    pub fn read_only(value: Value) -> Ptr<Scalar> {
        let scalar = Scalar::new(value);
        scalar.set_flag(flag::READ_ONLY);
        scalar
    }

    pub fn literal(value: Value) -> Ptr<Scalar> {
        let scalar = Scalar::new(value);
        scalar.set_flag(flag::READ_ONLY | flag::LITERAL);
        scalar
    }

    /// For fast paths. It may be written only if none of [`flag::SLOW_WRITE`] is set.
    #[inline(always)]
    pub fn slot(&self) -> *mut Value {
        self.value.get()
    }

    #[inline(always)]
    pub fn get(&self) -> Value {
        // SAFETY: no reference to the value outlives the method that made it.
        unsafe { (*self.slot()).clone() }
    }

    #[inline]
    pub fn set(&self, value: Value) {
        self.replace(value).discard();
        self.clear_flag(flag::POSITION | flag::ABSENT);
    }

    /// Keeps `pos`. Taking a string out, changing it and putting it back avoids a copy.
    #[inline]
    pub fn replace(&self, value: Value) -> Value {
        if self.has(flag::WEAK) {
            self.unweaken();
        }
        // SAFETY: as in `get`.
        unsafe { self.slot().replace(value) }
    }

    /// If this is a plain string, removes `last` from its end, and says whether that was there.
    #[inline]
    pub fn chomp(&self, last: u8) -> Option<bool> {
        // SAFETY: as in `get`.
        let Value::Str(text) = (unsafe { &mut *self.slot() }) else { return None };
        let has_ending = (!self.has(flag::SLOW_WRITE)).then(|| text.bytes().last() == Some(&last))?;
        if has_ending {
            text.drop_last_byte();
        }
        Some(has_ending)
    }

    /// If this is a plain string, lets `edit` change it, and forgets `pos` unless that declines.
    #[inline(always)]
    pub fn edit_text<T>(&self, edit: impl FnOnce(&mut Str) -> Option<T>) -> Option<T> {
        // SAFETY: as in `get`. The string is out of the slot while `edit` runs.
        unsafe {
            if self.has(flag::SLOW_WRITE & !flag::POSITION) || !matches!(*self.slot(), Value::Str(_)) {
                return None;
            }
            let Value::Str(mut text) = (*self.slot()).take() else { return None };
            let result = edit(&mut text);
            (*self.slot()).overwrite(text.into());
            result.inspect(|_| self.set_position(None))
        }
    }

    #[inline]
    pub fn position(&self) -> Option<Position> {
        if self.has(flag::POSITION) { self.stored_position() } else { None }
    }

    #[inline]
    pub fn set_position(&self, position: Option<Position>) {
        self.set_flag_to(flag::POSITION, position.is_some());
        if let Some(position) = position {
            self.with_extra(|extra| extra.position = position);
        }
    }

    pub fn weaken(&self) {
        let value = self.get();
        if let Some(target) = value.referent()
            && !self.has(flag::WEAK)
        {
            target.with_extra(|extra| extra.weak_holders.insert(NonNull::from(self)));
            self.set_weak(true);
            // SAFETY: this gives up the slot's count; the target now clears the slot before it goes away.
            drop(unsafe { self.slot().read() });
        }
    }

    #[inline(never)]
    pub fn unweaken(&self) {
        if self.has(flag::WEAK) {
            let value = self.get();
            if let Some(target) = value.referent() {
                target.with_extra(|extra| extra.weak_holders.remove(NonNull::from(self)));
            }
            self.set_weak(false);
            // The slot owns this count from now on.
            std::mem::forget(value);
        }
    }

    pub(crate) fn forget_weak_target(&self) {
        self.set_weak(false);
        // SAFETY: as in `get`. The old value held no count, so it is not dropped.
        unsafe { self.slot().write(Value::Undef) };
    }
}
