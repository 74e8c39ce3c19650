//! The `keshi` command.

mod allocator;

use std::os::unix::ffi::OsStringExt;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

fn main() {
    // SAFETY: no other thread is running. Rust ignores this signal, and Perl programs expect to die of it.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    std::process::exit(keshi::run_command(std::env::args_os().skip(1).map(OsStringExt::into_vec).collect()));
}
