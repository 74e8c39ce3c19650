//! The heap of a program that is being frozen. It lies at a fixed address, so its bytes are the image.
//!
//! Invariant: a free block holds nothing but zeros after its first word, so what the builder has let go of, such as its
//! environment, does not reach the file.

use std::alloc::Layout;
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Above any executable, and below where the kernel puts mappings, even with 39-bit addresses.
pub const START: usize = 0x40_0000_0000;
const MOST_BYTES: usize = 16 << 30;
/// The mapping grows in steps of this size.
const STEP: usize = 16 << 20;
const PAGE: usize = 4 << 10;
const CLASSES: usize = 64 + 8 * 26;

/// How many bytes from `START` are mapped, in the builder or in the frozen program.
static MAPPED: AtomicUsize = AtomicUsize::new(0);

struct Arena {
    /// Zero unless this thread is building.
    top: Cell<usize>,
    free: [Cell<*mut u8>; CLASSES],
}

thread_local! {
    static ARENA: Arena = const { Arena { top: Cell::new(0), free: [const { Cell::new(ptr::null_mut()) }; CLASSES] } };
}

/// From now on this thread allocates here, after the bytes that other processes have built.
///
/// Nothing that was allocated earlier may become part of the image.
pub fn open(offset: usize) {
    keshi_runtime::stop_caching_hashes();
    crate::allocator::close_lists();
    ARENA.with(|arena| arena.top.set(START + offset));
}

/// Ends allocation here, and returns all that has been allocated since [`open`], in whole pages.
///
/// # Safety
/// That was given this offset, and nothing in the arena changes afterwards.
pub unsafe fn close(offset: usize) -> &'static [u8] {
    let end = ARENA.with(|arena| arena.top.replace(0)).next_multiple_of(PAGE);
    // SAFETY: these bytes are mapped, and are never unmapped.
    unsafe { std::slice::from_raw_parts((START + offset) as *const u8, end - START - offset) }
}

/// How far the open arena reaches.
pub fn size() -> usize {
    ARENA.with(|arena| arena.top.get().saturating_sub(START))
}

/// Says that an image of this size is in place.
pub fn adopt(size: usize) {
    MAPPED.store(size, Relaxed);
}

#[inline(always)]
pub fn is_open() -> bool {
    ARENA.with(|arena| arena.top.get() != 0)
}

/// Whether this process is building an image, or runs from one.
pub fn is_in_use() -> bool {
    MAPPED.load(Relaxed) != 0
}

#[inline(always)]
pub fn contains(block: *const u8) -> bool {
    (block as usize).wrapping_sub(START) < MAPPED.load(Relaxed)
}

/// A class for each sixteen bytes up to a kilobyte and then eight for each doubling, and the size of its blocks.
fn class(size: usize) -> (usize, usize) {
    if size <= 1024 {
        return (size.div_ceil(16) - 1, size.next_multiple_of(16));
    }
    let shift = (size - 1).ilog2() as usize - 3;
    let eighths = size.div_ceil(1 << shift);
    (64 + (shift - 7) * 8 + eighths - 9, eighths << shift)
}

/// A zeroed block, or null. The arena must be open.
#[cold]
pub fn allocate(layout: Layout) -> *mut u8 {
    if layout.size() > MOST_BYTES {
        return ptr::null_mut();
    }
    let (index, size) = class(layout.size());
    ARENA.with(|arena| {
        let block = arena.free[index].get();
        if !block.is_null() && layout.align() <= 16 {
            // SAFETY: a free block starts with a pointer to the next.
            arena.free[index].set(unsafe { block.cast::<*mut u8>().replace(ptr::null_mut()) });
            return block;
        }
        // With one size to a page, the counts that a run changes lie together, and it copies fewer pages.
        let count = if layout.align() <= 16 { (PAGE / size).max(1) } else { 1 };
        let start = arena.top.get().next_multiple_of(layout.align());
        if !map_up_to(start + count * size - START) {
            return ptr::null_mut();
        }
        arena.top.set(start + count * size);
        for spare in (1..count).rev().map(|number| (start + number * size) as *mut u8) {
            // SAFETY: the block is mapped and unused.
            unsafe { spare.cast::<*mut u8>().write(arena.free[index].replace(spare)) };
        }
        start as *mut u8
    })
}

fn map_up_to(needed: usize) -> bool {
    let (old, new) = (MAPPED.load(Relaxed), needed.next_multiple_of(STEP));
    if needed > old && new <= MOST_BYTES {
        let (wanted, flags) =
            ((START + old) as *mut _, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED_NOREPLACE);
        // SAFETY: with this flag the call fails rather than replace anything.
        if unsafe { libc::mmap(wanted, new - old, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) } == wanted {
            MAPPED.store(new, Relaxed);
        }
    }
    needed <= MAPPED.load(Relaxed)
}

/// Only the builder uses a block again. A frozen program leaves it, and so need not copy its page.
///
/// # Safety
/// The block came from [`allocate`] with this size, and is not used again.
#[cold]
pub unsafe fn release(block: *mut u8, size: usize) {
    if is_open() {
        let (index, size) = class(size);
        // SAFETY: the block has its class's size, which has room for a pointer.
        unsafe {
            block.write_bytes(0, size);
            block.cast::<*mut u8>().write(ARENA.with(|arena| arena.free[index].replace(block)));
        }
    }
}
