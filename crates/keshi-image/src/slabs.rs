//! Where small blocks come from: slabs of 8 KB, each cut into blocks of one size, and shared by all threads.
//!
//! A general allocator does not know a block's size when it is freed, and keeps far larger pages for each size and
//! thread. That cost a small program a tenth of its memory.
//!
//! Invariant: a slab is on its class's list exactly while it has both free and lent blocks. One with none lent is on
//! the list of spare slabs, for any class to use.

use crate::pages;
use std::ptr::{self, null_mut};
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

#[inline(always)]
pub(crate) const fn size_of_class(class: usize) -> usize {
    if class == OBJECT_CLASS { OBJECT_SIZE } else { (class + 1) * GRAIN }
}

/// A free block. It is aligned for any small layout.
#[repr(align(16))]
pub struct Block {
    pub next: *mut Block,
}

/// The start of a slab, whose address is a multiple of its size. The blocks follow.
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
}

// SAFETY: the pointers are to slabs that only the holder of the lock touches.
unsafe impl Send for Slabs {}

static SLABS: Mutex<Slabs> = Mutex::new(Slabs { partly_lent: [null_mut(); CLASSES], spare: null_mut(), fresh: 0..0 });

pub fn lock() -> MutexGuard<'static, Slabs> {
    SLABS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Slabs {
    /// A list of free blocks and its length, or `None` if memory has run out.
    pub(crate) fn lend(&mut self, class: usize) -> Option<(*mut Block, usize)> {
        let capacity = (SLAB - size_of::<Slab>()) / size_of_class(class);
        let mut slab = self.partly_lent[class];
        // SAFETY: the slab is listed or unused, and `capacity` blocks fit after its start.
        unsafe {
            if slab.is_null() {
                slab = self.unused()?;
                let block = |index: usize| slab.add(1).byte_add(index * size_of_class(class)).cast::<Block>();
                (1..capacity).for_each(|index| (*block(index - 1)).next = block(index));
                (*block(capacity - 1)).next = null_mut();
                slab.write(Slab { free: block(0), lent: 0, previous: null_mut(), next: null_mut() });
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
            (*block).next = std::mem::replace(&mut (*slab).free, block);
            (*slab).lent -= 1;
            if (*block).next.is_null() {
                let next = std::mem::replace(&mut self.partly_lent[class], slab);
                ((*slab).previous, (*slab).next) = (null_mut(), next);
                next.as_mut().into_iter().for_each(|next| next.previous = slab);
            } else if (*slab).lent == 0 {
                self.unlink(slab, class);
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

    fn unused(&mut self) -> Option<*mut Slab> {
        // SAFETY: a spare slab points to the next.
        if let Some(next) = unsafe { self.spare.as_ref() }.map(|spare| spare.next) {
            return Some(std::mem::replace(&mut self.spare, next));
        }
        if self.fresh.is_empty() {
            let start = pages::map(CHUNK + pages::RUN)?.next_multiple_of(pages::RUN);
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
            let next = |block: &*mut Block| Some(unsafe { (**block).next }).filter(|next| !next.is_null());
            let list = std::iter::successors(Some(first), next);
            assert_eq!(list.clone().count(), count);
            blocks.extend(list);
        }
        blocks
    }

    #[test]
    fn a_block_is_lent_once_and_an_emptied_slab_serves_another_size() {
        let mut slabs = Slabs { partly_lent: [null_mut(); CLASSES], spare: null_mut(), fresh: 0..0 };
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
}
