//! Where small blocks come from: slabs of 8 KB, each cut into blocks of one size, and shared by all threads.
//!
//! A general allocator does not know a block's size when it is freed, and keeps far larger pages for each size and
//! thread. That cost a small program a tenth of its memory.
//!
//! Invariant: a slab is on its class's list exactly while it has both free and lent blocks. One with none lent is on
//! the list of spare slabs, for any class to use.
//!
//! The slabs of objects are also on a chain, as the [`Arena`]s that C can walk. Once it has asked for them they stay
//! on their class's list when none is lent, since it may be anywhere in one when the last object there is freed.

use crate::pages;
use keshi_runtime::foreign::Arena;
use std::ptr::{self, NonNull, null_mut};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) const GRAIN: usize = 16;
/// The last class is for the scalars, arrays and hashes that ask for it by their alignment. Extensions keep pointers to
/// scalars that have been freed, which in perl go on pointing to scalars, and so they do here.
pub(crate) const OBJECT_CLASS: usize = 32;
pub(crate) const OBJECT_SIZE: usize = size_of::<keshi_runtime::Scalar>();
pub(crate) const CLASSES: usize = OBJECT_CLASS + 1;
const SLAB: usize = 8 << 10;
/// Address space is mapped in steps of this size.
const CHUNK: usize = 4 << 20;
/// So many lie where machine code can name an address in one instruction. Constants and globs are mostly in those.
const LOW_CHUNKS: usize = 32;

#[inline(always)]
pub(crate) const fn size_of_class(class: usize) -> usize {
    if class == OBJECT_CLASS { OBJECT_SIZE } else { (class + 1) * GRAIN }
}

/// A free block. It is aligned for any small layout.
#[repr(align(16))]
pub struct Block;

/// A free object's link is in a scalar's payload, so that a freed one is still undefined and has a count of zero.
pub(crate) const OBJECT_LINK: usize = keshi_runtime::Scalar::VALUE_OFFSET + size_of::<u64>();

/// Where a free block points to the next.
#[inline(always)]
pub(crate) fn link(block: *mut Block, class: usize) -> *mut *mut Block {
    block.wrapping_byte_add(if class == OBJECT_CLASS { OBJECT_LINK } else { 0 }).cast()
}

/// Makes a list's blocks read as freed scalars, whatever they were before they were cut.
///
/// # Safety
/// It is a list of free blocks of the objects' class.
unsafe fn blank(mut block: *mut Block) {
    while !block.is_null() {
        // SAFETY: the block is free, and has that size.
        unsafe {
            let next = *link(block, OBJECT_CLASS);
            block.cast::<u8>().write_bytes(0, OBJECT_SIZE);
            *link(block, OBJECT_CLASS) = next;
            block = next;
        }
    }
}

/// The start of a slab, whose address is a multiple of its size. The blocks follow, after an [`Arena`] if they
/// are for objects.
#[repr(align(16))]
struct Slab {
    free: *mut Block,
    lent: usize,
    previous: *mut Slab,
    next: *mut Slab,
}

pub struct Slabs {
    partly_lent: [*mut Slab; CLASSES],
    spare: *mut Slab,
    /// Mapped, and never used.
    fresh: std::ops::Range<usize>,
    chunks: usize,
    /// The newest first, so that a walk never comes to one that was made after it began.
    arenas: *mut Arena,
    are_arenas_shown: bool,
}

// SAFETY: the pointers are to slabs that only the holder of the lock touches.
unsafe impl Send for Slabs {}

static SLABS: Mutex<Slabs> = Mutex::new(Slabs::new());

pub type Locked = MutexGuard<'static, Slabs>;

pub fn lock() -> Locked {
    SLABS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Slabs {
    const fn new() -> Slabs {
        let (spare, arenas) = (null_mut(), null_mut());
        Slabs { partly_lent: [null_mut(); CLASSES], spare, fresh: 0..0, chunks: 0, arenas, are_arenas_shown: false }
    }

    /// A list of free blocks and its length, or `None` if memory has run out.
    pub(crate) fn lend(&mut self, class: usize) -> Option<(*mut Block, usize)> {
        let start = size_of::<Slab>() + if class == OBJECT_CLASS { size_of::<Arena>() } else { 0 };
        let capacity = (SLAB - start) / size_of_class(class);
        let mut slab = self.partly_lent[class];
        // SAFETY: the slab is listed or unused, and `capacity` blocks fit after its start.
        unsafe {
            if slab.is_null() {
                slab = self.unused()?;
                let block = |index: usize| slab.byte_add(start + index * size_of_class(class)).cast::<Block>();
                (1..capacity).for_each(|index| *link(block(index - 1), class) = block(index));
                *link(block(capacity - 1), class) = null_mut();
                slab.write(Slab { free: block(0), lent: 0, previous: null_mut(), next: null_mut() });
                if class == OBJECT_CLASS {
                    self.add_arena(slab, capacity);
                }
            } else {
                self.unlink(slab, class);
            }
            let count = capacity - std::mem::replace(&mut (*slab).lent, capacity);
            Some((std::mem::replace(&mut (*slab).free, null_mut()), count))
        }
    }

    /// # Safety
    /// The block was lent for this class, and is not used again.
    #[inline]
    pub(crate) unsafe fn take_back(&mut self, block: *mut Block, class: usize) {
        let slab = block.map_addr(|address| address & !(SLAB - 1)).cast::<Slab>();
        // SAFETY: the block lies in that slab, whose neighbours on a list are slabs too.
        unsafe {
            let others = std::mem::replace(&mut (*slab).free, block);
            *link(block, class) = others;
            (*slab).lent -= 1;
            if others.is_null() {
                let next = std::mem::replace(&mut self.partly_lent[class], slab);
                ((*slab).previous, (*slab).next) = (null_mut(), next);
                next.as_mut().into_iter().for_each(|next| next.previous = slab);
            } else if (*slab).lent == 0 && !(class == OBJECT_CLASS && self.are_arenas_shown) {
                self.unlink(slab, class);
                if class == OBJECT_CLASS {
                    self.remove_arena(slab);
                }
                (*slab).next = std::mem::replace(&mut self.spare, slab);
            }
        }
    }

    /// # Safety
    /// The slab is on this class's list.
    unsafe fn unlink(&mut self, slab: *mut Slab, class: usize) {
        // SAFETY: so are its neighbours.
        unsafe {
            let Slab { previous, next, .. } = *slab;
            *previous.as_mut().map_or(&mut self.partly_lent[class], |previous| &mut previous.next) = next;
            next.as_mut().into_iter().for_each(|next| next.previous = previous);
        }
    }

    /// # Safety
    /// The slab has just been cut into this many objects.
    unsafe fn add_arena(&mut self, slab: *mut Slab, capacity: usize) {
        // SAFETY: room was left for the arena, and all the blocks are on the slab's list.
        unsafe {
            let arena = slab.add(1).cast::<Arena>();
            arena.write(Arena::new(capacity, self.arenas));
            std::mem::replace(&mut self.arenas, arena).as_mut().into_iter().for_each(|next| next.previous = arena);
            if self.are_arenas_shown {
                blank((*slab).free);
            }
        }
    }

    /// # Safety
    /// The slab is one of objects.
    unsafe fn remove_arena(&mut self, slab: *mut Slab) {
        // SAFETY: so it is on the chain, as its neighbours are.
        unsafe {
            let Arena { previous, next, .. } = *slab.add(1).cast::<Arena>();
            *previous.as_mut().map_or(&mut self.arenas, |previous| &mut previous.next) = next;
            next.as_mut().into_iter().for_each(|next| next.previous = previous);
        }
    }

    /// The first arena, if any object has come from a slab.
    ///
    /// # Safety
    /// `listed` is the list of free objects that this thread keeps.
    pub(crate) unsafe fn show_arenas(&mut self, listed: *mut Block) -> Option<NonNull<Arena>> {
        if !std::mem::replace(&mut self.are_arenas_shown, true) {
            // SAFETY: those are all lists of free objects. A slab that has any is on its class's list.
            unsafe {
                blank(listed);
                let first = self.partly_lent[OBJECT_CLASS].as_ref();
                std::iter::successors(first, |slab| slab.next.as_ref()).for_each(|slab| blank(slab.free));
            }
        }
        NonNull::new(self.arenas)
    }

    fn unused(&mut self) -> Option<*mut Slab> {
        // SAFETY: a spare slab points to the next.
        if let Some(next) = unsafe { self.spare.as_ref() }.map(|spare| spare.next) {
            return Some(std::mem::replace(&mut self.spare, next));
        }
        if self.fresh.is_empty() {
            let low = (self.chunks < LOW_CHUNKS).then(|| pages::map_low(CHUNK + pages::RUN)).flatten();
            let start = low.or_else(|| pages::map(CHUNK + pages::RUN))?.next_multiple_of(pages::RUN);
            self.chunks += 1;
            self.fresh = start..start + CHUNK;
        }
        let start = self.fresh.start;
        if start.is_multiple_of(pages::RUN) {
            pages::populate(start..start + pages::RUN);
        }
        self.fresh.start += SLAB;
        Some(ptr::with_exposed_provenance_mut(start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lend_all(slabs: &mut Slabs, class: usize, times: usize) -> Vec<*mut Block> {
        let mut blocks = Vec::new();
        for _ in 0..times {
            let (first, count) = slabs.lend(class).unwrap();
            // SAFETY: the list is ours.
            let next = |block: &*mut Block| Some(unsafe { *link(*block, class) }).filter(|next| !next.is_null());
            let list = std::iter::successors(Some(first), next);
            assert_eq!(list.clone().count(), count);
            blocks.extend(list);
        }
        blocks
    }

    #[test]
    fn a_block_is_lent_once_and_an_emptied_slab_serves_another_size() {
        let mut slabs = Slabs::new();
        let blocks = lend_all(&mut slabs, 2, 5);
        let (fresh, odd) = (slabs.fresh.clone(), blocks.iter().copied().step_by(2).collect::<Vec<_>>());
        // SAFETY: they were lent above.
        odd.iter().for_each(|block| unsafe { slabs.take_back(*block, 2) });
        let mut again = lend_all(&mut slabs, 2, 5);
        again.sort();
        assert_eq!(again, odd);
        // SAFETY: all are lent again.
        blocks.iter().for_each(|block| unsafe { slabs.take_back(*block, 2) });
        lend_all(&mut slabs, OBJECT_CLASS - 1, 5);
        assert_eq!(slabs.fresh, fresh);
    }

    #[test]
    fn an_emptied_arena_leaves_the_chain_until_that_has_been_shown() {
        let mut slabs = Slabs::new();
        // SAFETY: the chain is of arenas, and each block that is given back has just been lent.
        unsafe {
            let length = |slabs: &Slabs| std::iter::successors(slabs.arenas.as_ref(), |it| it.next.as_ref()).count();
            let [_, middle, last] = [0; 3].map(|_| lend_all(&mut slabs, OBJECT_CLASS, 1));
            middle.iter().for_each(|block| slabs.take_back(*block, OBJECT_CLASS));
            assert_eq!(length(&slabs), 2);
            slabs.show_arenas(null_mut());
            last.iter().for_each(|block| slabs.take_back(*block, OBJECT_CLASS));
            assert_eq!(length(&slabs), 2);
        }
    }
}
