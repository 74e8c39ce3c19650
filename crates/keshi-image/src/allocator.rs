//! The command's allocator. Each thread has a short list of free blocks for each small size, which it fills from the
//! [`slabs`]. Larger blocks are the C library's, which joins them when they are freed.
//!
//! Perl programs free and allocate small things in quick turns, and a list hands back the one that is still in the
//! processor's cache. While a program is being frozen the lists are out of use, and blocks come from the [`arena`].

use crate::slabs::{self, Block, CLASSES, GRAIN, OBJECT_CLASS, OBJECT_LINK, OBJECT_SIZE, link, size_of_class};
use crate::{arena, pages};
use keshi_runtime::out_of_memory;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

/// Longer lists would keep memory from the other sizes.
const MOST_BYTES: usize = 16 << 10;

/// Invariant: each listed block is free, and of the list's class.
struct List {
    first: Cell<*mut Block>,
    /// How many more blocks it may take. None, until it is first filled or emptied.
    room: Cell<isize>,
}

/// Empties the lists of a thread that ends.
struct Farewell;

impl Drop for Farewell {
    fn drop(&mut self) {
        close_lists();
    }
}

thread_local! {
    static LISTS: [List; CLASSES] = const { [const { List { first: Cell::new(ptr::null_mut()), room: Cell::new(0) } }; CLASSES] };
    static FAREWELL: Farewell = const { Farewell };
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

/// Lets C walk the objects. Only for a program that has this allocator, and one thread that makes objects.
pub fn offer_arenas() {
    _ = keshi_runtime::foreign::FIRST_ARENA.set(|| {
        if arena::is_in_use() || keshi_os::environment::has_threads() {
            return None;
        }
        // SAFETY: that is this thread's list.
        unsafe { slabs::lock().show_arenas(LISTS.with(|lists| lists[OBJECT_CLASS].first.get())) }
    });
}

/// Keeps the child of a `fork` from waiting for slabs that another thread had locked.
pub fn guard_forks() {
    thread_local!(static HELD: Cell<Option<ManuallyDrop<slabs::Locked>>> = const { Cell::new(None) });
    extern "C" fn before() {
        HELD.set(Some(ManuallyDrop::new(slabs::lock())));
    }
    extern "C" fn after() {
        HELD.take().map(ManuallyDrop::into_inner);
    }
    keshi_os::process::around_forks(before, after);
}

/// Makes each list seem empty to an allocation and full to a release. While the arena is open they stay so.
pub(crate) fn close_lists() {
    (0..CLASSES).for_each(|class| empty_list(class, 0));
}

fn most_blocks(class: usize) -> usize {
    MOST_BYTES / size_of_class(class)
}

fn empty_list(class: usize, room: usize) {
    let mut block = LISTS.with(|lists| {
        lists[class].room.set(room as isize);
        lists[class].first.replace(ptr::null_mut())
    });
    let mut slabs = slabs::lock();
    while !block.is_null() {
        // SAFETY: the block is free and of this class, and its address tells where it came from.
        unsafe {
            let next = *link(block, class);
            match arena::contains(block.cast()) {
                true => arena::release(block.cast(), size_of_class(class)),
                false => slabs.take_back(block, class),
            }
            block = next;
        }
    }
}

/// Whether this thread's lists have been emptied for the last time. Asking arranges for that to happen.
fn is_ending() -> bool {
    FAREWELL.try_with(|_| ()).is_err()
}

#[inline(never)]
fn refill(class: usize) -> *mut u8 {
    if arena::is_open() {
        // SAFETY: the alignment is a power of two, and the size is small.
        let layout = unsafe { Layout::from_size_align_unchecked(size_of_class(class), GRAIN) };
        return checked(arena::allocate(layout), 0);
    }
    let lent = slabs::lock().lend(class);
    let (block, count) = lent.unwrap_or_else(|| out_of_memory());
    LISTS.with(|lists| {
        // SAFETY: the block is the first of a list.
        lists[class].first.set(unsafe { *link(block, class) });
        lists[class].room.set((most_blocks(class) - count) as isize);
    });
    if is_ending() {
        empty_list(class, 0);
    }
    block.cast()
}

#[inline(never)]
fn overflow(class: usize) {
    empty_list(class, if arena::is_open() || is_ending() { 0 } else { most_blocks(class) });
}

/// # Safety
/// As for [`GlobalAlloc::alloc`].
#[inline(never)]
unsafe fn obtain_large(layout: Layout) -> *mut u8 {
    // SAFETY: the caller's.
    checked(if arena::is_open() { arena::allocate(layout) } else { unsafe { System.alloc(layout) } }, layout.size())
}

/// A failure ends the program as in perl, where Rust would abort. Only an absurd size is left for the caller to refuse.
fn checked(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() && size <= u32::MAX as usize {
        out_of_memory();
    }
    if size <= pages::RUN {
        pages::follow_heap(block.addr() + size);
    } else if size >= pages::VAST && !block.is_null() {
        pages::prefer_huge(block.addr()..block.addr() + size);
    }
    block
}

/// # Safety
/// As for [`GlobalAlloc::dealloc`].
#[inline(never)]
unsafe fn release_large(block: *mut u8, layout: Layout) {
    if layout.size() >= pages::RUN {
        pages::note_release(layout.size());
    }
    // SAFETY: the address tells where the block came from.
    unsafe { if arena::contains(block) { arena::release(block, layout.size()) } else { System.dealloc(block, layout) } }
}

/// Objects are told apart here, so that the place of the link is a constant wherever a list is used.
#[derive(PartialEq)]
enum Source {
    /// With the index of its list.
    Small(usize),
    Object,
    Large,
}

/// valgrind sees only the C library's blocks.
#[inline(always)]
fn source(layout: Layout) -> Source {
    let class = layout.size().wrapping_sub(1) / GRAIN;
    match layout.align() {
        _ if cfg!(feature = "memcheck") => Source::Large,
        ..GRAIN if class < OBJECT_CLASS => Source::Small(class),
        GRAIN if layout.size() == OBJECT_SIZE => Source::Object,
        GRAIN if class < OBJECT_CLASS => Source::Small(class),
        _ => Source::Large,
    }
}

/// # Safety
/// The offset is that of the class's link.
#[inline(always)]
unsafe fn take(class: usize, offset: usize) -> *mut u8 {
    LISTS.with(|lists| {
        let (list, block) = (&lists[class], lists[class].first.get());
        if block.is_null() {
            return refill(class);
        }
        // SAFETY: a listed block points to the next.
        list.first.set(unsafe { *block.byte_add(offset).cast() });
        list.room.set(list.room.get() + 1);
        block.cast()
    })
}

/// # Safety
/// As for [`take`]. The block is of this class, and is not used again.
#[inline(always)]
unsafe fn give(block: *mut Block, class: usize, offset: usize) {
    LISTS.with(|lists| {
        let list = &lists[class];
        // SAFETY: it has room for a pointer there.
        unsafe { *block.byte_add(offset).cast() = list.first.replace(block) };
        list.room.set(list.room.get() - 1);
        if list.room.get() < 0 {
            overflow(class);
        }
    })
}

// SAFETY: every block goes back to where it came from, with the layout that it came with. A listed block is
// handed out once, for a layout that it can hold.
unsafe impl GlobalAlloc for Allocator {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(1);
        // SAFETY: the caller's layout is not empty.
        unsafe {
            match source(layout) {
                Source::Object => take(OBJECT_CLASS, OBJECT_LINK),
                Source::Small(class) => take(class, 0),
                Source::Large => obtain_large(layout),
            }
        }
    }

    #[inline(always)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-1);
        // SAFETY: the caller gives the block up, with the layout that it came with.
        unsafe {
            match source(layout) {
                Source::Object => give(block.cast(), OBJECT_CLASS, OBJECT_LINK),
                Source::Small(class) => give(block.cast(), class, 0),
                Source::Large => release_large(block, layout),
            }
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as for `alloc`. The arena's blocks are zeroed already.
        unsafe {
            if source(layout) == Source::Large && !arena::is_open() {
                count(1);
                return checked(System.alloc_zeroed(layout), layout.size());
            }
            let block = self.alloc(layout);
            if !arena::is_open() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the block and the new size, and the copy fits both blocks.
        unsafe {
            let new = Layout::from_size_align_unchecked(size, layout.align());
            match (source(layout), source(new)) {
                (Source::Large, Source::Large) if !arena::is_open() && !arena::contains(block) => {
                    checked(System.realloc(block, layout, size), size)
                }
                (old, new) if old == new && new != Source::Large => block,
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
