//! An interpreter's mirrors: those that are open, those that the running calls into C have attached, and spare ones.

use super::{Link, Mirror, View, live, words_of};
use crate::handles::peek;
use keshi_runtime::{Scalar, Str, Value};
use std::cell::{Cell, RefCell};
use std::ptr::{self, NonNull};

#[derive(Default)]
pub struct Mirrors {
    open: Cell<Link>,
    attached: Cell<Link>,
    spare: Cell<Link>,
    spare_count: Cell<usize>,
    /// Buffers that C has taken out of their scalars.
    orphans: RefCell<Vec<Str>>,
    /// The last integer, float and string that the API overwrote with another kind of value, with their scalars'
    /// addresses. Perl keeps those, and C makes a dualvar by turning an old flag on again.
    overwritten: [(Cell<usize>, Cell<Value>); 3],
    has_leftovers: Cell<bool>,
}

fn free(mirror: NonNull<Mirror>) {
    // SAFETY: callers pass one that has no scalar and is in no list.
    drop(unsafe { Box::from_raw(mirror.as_ptr()) });
}

impl Drop for Mirrors {
    fn drop(&mut self) {
        std::iter::from_fn(|| self.take_spare()).for_each(free);
    }
}

impl Mirrors {
    /// What [`Mirrors::finish`] takes, for a call that starts now.
    #[inline]
    pub fn mark(&self) -> Link {
        self.attached.get()
    }

    /// The scalar's mirror, up to date and open.
    #[inline]
    pub fn open<'a>(&self, scalar: &'a Scalar) -> &'a Mirror {
        let pointer = match scalar.mirror() {
            Some(pointer) => live(pointer.cast()).refresh(scalar),
            None => self.attach(scalar),
        };
        let mirror = live(pointer);
        if mirror.owner.replace(self).is_null() {
            mirror.next_attached.set(self.attached.replace(Some(pointer)));
        }
        if !mirror.is_in_open.replace(true) {
            mirror.next_open.set(self.open.replace(Some(pointer)));
        }
        mirror.set_open(true);
        mirror
    }

    #[inline]
    fn take_spare(&self) -> Link {
        let pointer = self.spare.get()?;
        self.spare.set(live(pointer).next_spare.get());
        self.spare_count.update(|count| count - 1);
        Some(pointer)
    }

    #[inline]
    fn attach(&self, scalar: &Scalar) -> NonNull<Mirror> {
        let pointer = self.take_spare().unwrap_or_else(new_mirror);
        let mirror = live(pointer);
        mirror.scalar.set(scalar.pointer().as_ptr().cast());
        // SAFETY: it is freed only once it has been taken away again.
        unsafe { scalar.set_mirror(Some(pointer.cast())) };
        if self.has_leftovers.get() && self.overwritten.iter().any(|old| old.0.get() == scalar.address()) {
            self.recall(scalar, mirror);
        } else if mirror.load_string(scalar) || mirror.load_integer(scalar) {
            return pointer;
        } else {
            mirror.settle(View::default());
        }
        mirror.load(scalar);
        pointer
    }

    /// Remembers the value that the API has just taken out of a scalar.
    #[inline(always)]
    pub fn remember(&self, scalar: &Scalar, old: Value) {
        let kind = match old {
            _ if old.tag() == peek(scalar, Value::tag) => return old.discard(),
            Value::Int(_) | Value::Unsigned(_) => 0,
            Value::Float(_) => 1,
            Value::Str(_) if peek(scalar, Value::is_number) => 2,
            _ => return old.discard(),
        };
        self.overwritten[kind].0.set(scalar.address());
        self.overwritten[kind].1.replace(old).discard();
        self.has_leftovers.set(true);
    }

    #[cold]
    fn recall(&self, scalar: &Scalar, mirror: &Mirror) {
        let mut view = View::default();
        for (address, old) in self.overwritten.iter().filter(|old| old.0.get() == scalar.address()) {
            address.set(0);
            match old.take() {
                Value::Str(_) if !peek(scalar, Value::is_number) => {}
                Value::Str(text) => mirror.lend(&mut view, Str::for_c(text.bytes(), text.is_utf8())),
                Value::Float(float) => view.nv = float.to_bits(),
                old => view.iv = old.plain_number().to_int(),
            }
        }
        mirror.settle(view);
    }

    /// Keeps a buffer until the call ends.
    pub(super) fn adopt_orphan(&self, buffer: Str) {
        self.orphans.borrow_mut().push(buffer);
        self.has_leftovers.set(true);
    }

    /// Writes the open mirrors back, and closes them.
    #[inline]
    pub fn flush(&self) {
        while let Some(mirror) = self.open.get().map(live) {
            self.open.set(mirror.next_open.get());
            if let Some(scalar) = mirror.scalar().filter(|_| mirror.is_open.get()) {
                mirror.write_back(scalar);
            }
            mirror.set_open(false);
            mirror.is_in_open.set(false);
        }
    }

    /// Ends a call into C.
    #[inline]
    pub fn finish(&self, mark: Link) {
        if self.attached.get() != mark || self.open.get().is_some() || self.has_leftovers.get() {
            self.detach_above(mark);
        }
    }

    fn detach_above(&self, mark: Link) {
        const MOST_SPARE: usize = 1024;
        while let Some(mirror) = self.attached.get().filter(|newest| Some(*newest) != mark).map(live) {
            self.attached.set(mirror.next_attached.get());
            if let Some(scalar) = mirror.scalar() {
                mirror.write_back(scalar);
                mirror.set_open(false);
                if !mirror.has_more_than(scalar) {
                    detach(scalar, mirror);
                }
            }
            mirror.owner.set(ptr::null());
        }
        self.flush();
        while mark.is_none() && self.spare_count.get() > MOST_SPARE {
            self.take_spare().into_iter().for_each(free);
        }
        if self.has_leftovers.take() {
            self.overwritten.iter().for_each(|old| old.0.set(0));
            self.overwritten[2].1.take().discard();
            self.orphans.borrow_mut().clear();
        }
    }

    /// How large the string's buffer is that starts here, if a macro has given it to C.
    pub fn room_at(&self, start: *const u8) -> Option<usize> {
        let room = |text: &Str| (text.first_byte().cast_const() == start).then(|| text.room());
        let mut attached = std::iter::successors(self.attached.get(), |mirror| live(*mirror).next_attached.get());
        let lent = attached.find_map(|mirror| live(mirror).buffer.borrow().as_ref().and_then(room));
        lent.or_else(|| self.orphans.borrow().iter().find_map(room))
    }
}

#[cold]
pub(super) fn new_mirror() -> NonNull<Mirror> {
    NonNull::from(Box::leak(Box::new(Mirror::new())))
}

/// Brings the scalar up to date, and takes its mirror away.
pub fn release(scalar: &Scalar) {
    super::sync(scalar).inspect(|mirror| detach(scalar, mirror));
}

#[inline]
fn detach(scalar: &Scalar, mirror: &Mirror) {
    let Some(pointer) = scalar.mirror().map(NonNull::cast) else { return };
    mirror.drop_buffer(&mut mirror.view.get());
    mirror.held.take().discard();
    mirror.set_open(false);
    mirror.scalar.set(ptr::null());
    // SAFETY: there is none now.
    unsafe { scalar.set_mirror(None) };
    let Some(owner) = mirror.owner() else { return free(pointer) };
    mirror.next_spare.set(owner.spare.replace(Some(pointer)));
    owner.spare_count.update(|count| count + 1);
}

impl Mirror {
    #[inline]
    fn refresh(&self, scalar: &Scalar) -> NonNull<Mirror> {
        self.write_back(scalar);
        if self.words.get() == words_of(scalar) {
            self.note_sharing(scalar)
        } else {
            self.load(scalar)
        }
        scalar.mirror().map_or(NonNull::from(self), NonNull::cast)
    }
}
