//! The `keshi` command.

// The unwinder comes from the static library, so that a frozen program needs no library but the C library.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
unsafe extern "C" {}

use std::os::unix::ffi::OsStringExt;

#[global_allocator]
static ALLOCATOR: keshi_image::Allocator = keshi_image::Allocator;

fn main() {
    // SAFETY: no other thread is running. Rust ignores this signal, and Perl programs expect to die of it.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    std::process::exit(keshi::run_command(std::env::args_os().skip(1).map(OsStringExt::into_vec).collect()));
}
