//! The `keshi` command.
//!
//! It has C's entry point, because Rust's would change what the process inherits: it ignores `SIGPIPE`, and makes
//! closed standard descriptors writable.
#![cfg_attr(not(test), no_main)]

// The unwinder comes from the static library, so that a frozen program needs no library but the C library.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
unsafe extern "C" {}

use std::os::unix::ffi::OsStringExt;

#[global_allocator]
static ALLOCATOR: keshi_image::Allocator = keshi_image::Allocator;

// SAFETY: nothing else in the program has this name.
#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn main() -> i32 {
    // No file may take the number of a closed standard descriptor, and with it what is meant for that. Writing still
    // fails, and reading finds the end, as in perl, whose program file takes the number.
    drop(keshi_os::descriptor::fill_standard_numbers());
    keshi_image::offer_arenas();
    keshi_image::guard_forks();
    std::process::exit(keshi::run_command(std::env::args_os().skip(1).map(OsStringExt::into_vec).collect()));
}
