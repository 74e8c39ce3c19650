//! Walking the heap, as `arena.h` describes.

use super::prelude::*;
use keshi_runtime::foreign::FIRST_ARENA;

/// `PL_sv_arenaroot`.
pub fn keshi_first_arena(perl: &Perl) -> Result<*mut c_void> {
    let first = FIRST_ARENA.get().and_then(|first| first()).map(|arena| arena.as_ptr().cast());
    first.ok_or_else(|| {
        perl.error("An extension tried to walk the heap, which needs the keshi command's allocator and no frozen image")
    })
}
