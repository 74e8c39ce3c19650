//! Asking the kernel for memory. In a virtual machine a page that faults in alone costs three times one of a run.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A multiple of every page size.
pub(crate) const RUN: usize = 64 << 10;

/// The address of new, zeroed memory that is never unmapped.
pub fn map(size: usize) -> Option<usize> {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a mapping at an address of the kernel's choosing touches no existing memory.
    let start = unsafe { libc::mmap(std::ptr::null_mut(), size, access, flags, -1, 0) };
    (start != libc::MAP_FAILED).then(|| start.expose_provenance())
}

/// The same in the first 2 GB.
pub(crate) fn map_low(size: usize) -> Option<usize> {
    keshi_os::memory::Mapping::low(size)
        .ok()
        .map(|pages| std::mem::ManuallyDrop::new(pages).start().expose_provenance())
}

/// Has these pages supplied now. Before Linux 5.14 this does nothing.
pub(crate) fn populate(range: Range<usize>) {
    // SAFETY: it changes no contents, and fails for what is not mapped.
    unsafe { libc::madvise(range.start as *mut _, range.len(), libc::MADV_POPULATE_WRITE) };
}

/// A block this large wastes little by being supplied in huge pages, and then faults once for each 2 MB.
pub(crate) const VAST: usize = 4 << 20;

#[cold]
pub(crate) fn prefer_huge(block: Range<usize>) {
    // SAFETY: it only reads a number.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    // Advice for only a part of a mapping would split it, and it could no longer grow by being moved.
    let start = block.start - block.start % page;
    // SAFETY: it changes no contents.
    unsafe { libc::madvise(start as *mut _, block.end - start, libc::MADV_HUGEPAGE) };
}

/// Populates the run in which a block from the C library ends, if its heap has just grown to there.
#[inline]
pub(crate) fn follow_heap(end: usize) {
    static REACHED: AtomicUsize = AtomicUsize::new(0);
    // SAFETY: with zero it only reports where that heap ends.
    if end > REACHED.load(Relaxed) && end < unsafe { libc::sbrk(0) }.addr() {
        REACHED.store(end.next_multiple_of(RUN), Relaxed);
        populate(end.next_multiple_of(RUN) - RUN..end.next_multiple_of(RUN));
    }
}

/// Notes that a large block is freed. A program that does so is likely to want the memory again, and often somewhat more,
/// so the C library is told to keep blocks of up to four times that size. It has the same upper bound when left alone.
pub(crate) fn note_release(size: usize) {
    const MOST: usize = 32 << 20;
    static RELEASES: AtomicUsize = AtomicUsize::new(0);
    static KEPT: AtomicUsize = AtomicUsize::new(0);
    let wanted = match size {
        _ if RELEASES.fetch_add(1, Relaxed) == 200 => MOST,
        ..0x10_0000 => return,
        _ => size.saturating_mul(4).min(MOST),
    };
    if KEPT.fetch_max(wanted, Relaxed) < wanted {
        #[cfg(target_env = "gnu")]
        // SAFETY: it only sets numbers.
        unsafe {
            libc::mallopt(libc::M_MMAP_THRESHOLD, wanted as i32);
            libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * wanted as i32);
        }
    }
}
