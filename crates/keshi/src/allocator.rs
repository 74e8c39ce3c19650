//! The command's allocator: mimalloc, behind a short list of recently freed blocks for each small size.
//!
//! Perl programs free and allocate small things in quick turns. mimalloc works through a whole page before it reuses a
//! block, and these lists hand back the one that is still in the processor's cache.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ptr;

use mimalloc::MiMalloc;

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

/// The index of a small layout's list, and the layout of the blocks in it.
#[inline(always)]
fn class(layout: Layout) -> Option<(usize, Layout)> {
    let index = layout.size().wrapping_sub(1) / GRAIN;
    // SAFETY: the alignment is a power of two, and the size is small.
    (index < CLASSES && layout.align() <= GRAIN)
        .then(|| (index, unsafe { Layout::from_size_align_unchecked((index + 1) * GRAIN, GRAIN) }))
}

// SAFETY: every block comes from mimalloc, and goes back to it with the layout that it came with. A listed block is
// handed out once, for a layout that it can hold.
unsafe impl GlobalAlloc for Allocator {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's layout is not empty, and a listed block starts with a pointer.
        unsafe {
            let Some((index, rounded)) = class(layout) else { return MiMalloc.alloc(layout) };
            LISTS.with(|lists| {
                let (list, block) = (&lists[index], lists[index].first.get());
                if block.is_null() {
                    return MiMalloc.alloc(rounded);
                }
                list.first.set(block.cast::<*mut u8>().read());
                list.length.set(list.length.get() - 1);
                block
            })
        }
    }

    #[inline(always)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller gives the block up, and a small one has room for a pointer.
        unsafe {
            let Some((index, rounded)) = class(layout) else { return MiMalloc.dealloc(block, layout) };
            LISTS.with(|lists| {
                let list = &lists[index];
                if list.length.get() == MOST_BLOCKS {
                    return MiMalloc.dealloc(block, rounded);
                }
                block.cast::<*mut u8>().write(list.first.replace(block));
                list.length.set(list.length.get() + 1);
            })
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as for `alloc`.
        unsafe { MiMalloc.alloc_zeroed(class(layout).map_or(layout, |(_, rounded)| rounded)) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the block and the new size, and the copy fits both blocks.
        unsafe {
            let new = Layout::from_size_align_unchecked(size, layout.align());
            match (class(layout), class(new)) {
                (None, None) => MiMalloc.realloc(block, layout, size),
                (old, new) if old == new => block,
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
