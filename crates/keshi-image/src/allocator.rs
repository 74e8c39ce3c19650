//! The command's allocator: mimalloc, behind a short list of recently freed blocks for each small size.
//!
//! Perl programs free and allocate small things in quick turns. mimalloc works through a whole page before it reuses a
//! block, and these lists hand back the one that is still in the processor's cache. While a program is being frozen the
//! lists are out of use, and blocks come from the [`arena`].

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use crate::arena;
#[cfg(not(feature = "memcheck"))]
use mimalloc::MiMalloc as Heap;
#[cfg(feature = "memcheck")]
use std::alloc::System as Heap;

const GRAIN: usize = 16;
const CLASSES: usize = 20;
/// Longer lists would keep memory from the other sizes.
const MOST_BLOCKS: usize = 128;

/// Invariant: each listed block is free, has its class's layout, and starts with a pointer to the next.
struct List {
    first: Cell<*mut u8>,
    length: Cell<usize>,
}

thread_local! {
    static LISTS: [List; CLASSES] = const { [const { List { first: Cell::new(ptr::null_mut()), length: Cell::new(0) } }; CLASSES] };
}

pub struct Allocator;

static LIVE_BLOCKS: AtomicIsize = AtomicIsize::new(0);

/// Only a debug build counts them, for the tests of leaks.
pub fn live_blocks() -> Option<isize> {
    cfg!(debug_assertions).then(|| LIVE_BLOCKS.load(Relaxed))
}

#[inline(always)]
fn count(change: isize) {
    if cfg!(debug_assertions) {
        LIVE_BLOCKS.fetch_add(change, Relaxed);
    }
}

/// Makes each list seem empty to an allocation and full to a release.
pub(crate) fn bypass_lists() {
    LISTS.with(|lists| {
        for list in lists {
            list.first.set(ptr::null_mut());
            list.length.set(MOST_BLOCKS);
        }
    });
}

/// # Safety
/// As for [`GlobalAlloc::alloc`].
#[inline(never)]
unsafe fn obtain(layout: Layout) -> *mut u8 {
    // SAFETY: the caller's.
    checked(if arena::is_open() { arena::allocate(layout) } else { unsafe { Heap.alloc(layout) } }, layout.size())
}

/// A failure ends the program as in perl, where Rust would abort. Only an absurd size is left for the caller to refuse.
fn checked(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() && size <= u32::MAX as usize { keshi_runtime::out_of_memory() } else { block }
}

/// # Safety
/// As for [`GlobalAlloc::dealloc`].
#[inline(never)]
unsafe fn give_back(block: *mut u8, layout: Layout) {
    // SAFETY: the address tells where the block came from.
    unsafe { if arena::contains(block) { arena::release(block, layout.size()) } else { Heap.dealloc(block, layout) } }
}

/// The index of a small layout's list, and the layout of the blocks in it.
#[inline(always)]
fn class(layout: Layout) -> Option<(usize, Layout)> {
    let index = layout.size().wrapping_sub(1) / GRAIN;
    // SAFETY: the alignment is a power of two, and the size is small.
    (index < CLASSES && !cfg!(feature = "memcheck") && layout.align() <= GRAIN)
        .then(|| (index, unsafe { Layout::from_size_align_unchecked((index + 1) * GRAIN, GRAIN) }))
}

// SAFETY: every block goes back to where it came from, with the layout that it came with. A listed block is
// handed out once, for a layout that it can hold.
unsafe impl GlobalAlloc for Allocator {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(1);
        // SAFETY: the caller's layout is not empty, and a listed block starts with a pointer.
        unsafe {
            let Some((index, rounded)) = class(layout) else { return obtain(layout) };
            LISTS.with(|lists| {
                let (list, block) = (&lists[index], lists[index].first.get());
                if block.is_null() {
                    return obtain(rounded);
                }
                list.first.set(block.cast::<*mut u8>().read());
                list.length.set(list.length.get() - 1);
                block
            })
        }
    }

    #[inline(always)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-1);
        // SAFETY: the caller gives the block up, and a small one has room for a pointer.
        unsafe {
            let Some((index, rounded)) = class(layout) else { return give_back(block, layout) };
            LISTS.with(|lists| {
                let list = &lists[index];
                if list.length.get() == MOST_BLOCKS {
                    return give_back(block, rounded);
                }
                block.cast::<*mut u8>().write(list.first.replace(block));
                list.length.set(list.length.get() + 1);
            })
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(1);
        if arena::is_open() {
            return arena::allocate(layout);
        }
        // SAFETY: as for `alloc`.
        checked(unsafe { Heap.alloc_zeroed(class(layout).map_or(layout, |(_, rounded)| rounded)) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the block and the new size, and the copy fits both blocks.
        unsafe {
            let new = Layout::from_size_align_unchecked(size, layout.align());
            match (class(layout), class(new)) {
                (None, None) if !arena::is_open() && !arena::contains(block) => {
                    checked(Heap.realloc(block, layout, size), size)
                }
                (Some(old), Some(new)) if old == new => block,
                _ => {
                    let moved = self.alloc(new);
                    if !moved.is_null() {
                        ptr::copy_nonoverlapping(block, moved, size.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}
