//! Walking the heap, as `arena.h` describes.

use super::prelude::*;
use keshi_runtime::foreign::FIRST_ARENA;
use std::cell::RefCell;

thread_local! {
    /// The cells that were in registers when the last walk began, which saves a search of those for every object.
    static LEXICALS: RefCell<keshi_runtime::HashSet<usize>> = RefCell::default();
}

/// `SvPADSTALE`.
pub fn keshi_is_running_lexical(current: &Perl, sv: ConstSv) -> bool {
    LEXICALS.with_borrow(|lexicals| lexicals.contains(&sv.address()))
        && current.ask(|vm| vm.cells_in_registers().any(|address| address == sv.address()))
}

/// `PL_sv_arenaroot`.
pub fn keshi_first_arena(perl: &Perl) -> Result<*mut c_void> {
    LEXICALS.set(perl.ask(|vm| vm.cells_in_registers().collect()));
    let first = FIRST_ARENA.get().and_then(|first| first()).map(|arena| arena.as_ptr().cast());
    first.ok_or_else(|| {
        perl.error("An extension tried to walk the heap, which needs the keshi command's allocator, one thread and no frozen image")
    })
}
