//! Forking, waiting, process groups and priorities.
//!
//! Zero and negative ids have the meanings that the kernel gives them, which `rustix`'s ids cannot hold.

use crate::errno::{check, watch};
use std::io;

pub use libc::{WEXITSTATUS, WIFEXITED, WIFSIGNALED, WIFSTOPPED, WSTOPSIG, WTERMSIG};

/// Returns the child's id, or zero in the child.
///
/// The child has no other thread, and would wait for ever for a lock that one held. So each of those is taken first.
pub fn fork() -> io::Result<i32> {
    // SAFETY: no memory is passed, and the C library keeps its own state right in the child.
    check(crate::environment::across_fork(|| crate::databases::undisturbed(|| unsafe { libc::fork() })))
}

/// `waitpid`. Returns the process that it found, or zero if none is ready, and its status.
pub fn wait(process: i32, flags: i32) -> io::Result<(i32, i32)> {
    let mut status = 0;
    // SAFETY: the pointer is to a local.
    check(unsafe { libc::waitpid(process, &mut status, flags) }).map(|found| (found, status))
}

pub fn group(process: i32) -> io::Result<i32> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::getpgid(process) })
}

pub fn set_group(process: i32, group: i32) -> io::Result<()> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::setpgid(process, group) }).map(drop)
}

pub fn priority(which: i32, who: i32) -> io::Result<i32> {
    // The kernel adds an offset, which keeps a priority of -1 apart from an error. The C library would take it off.
    // SAFETY: no memory is passed.
    check(unsafe { libc::syscall(libc::SYS_getpriority, which, who) }).map(|raw| 20 - raw as i32)
}

pub fn set_priority(which: i32, who: i32, priority: i32) -> io::Result<()> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::setpriority(which as _, who as _, priority) }).map(drop)
}

/// `nice`. Returns the new priority.
pub fn add_to_priority(step: i32) -> io::Result<i32> {
    // SAFETY: no memory is passed.
    match watch(|| unsafe { libc::nice(step) }) {
        (-1, Some(error)) => Err(error),
        (priority, _) => Ok(priority),
    }
}

/// `setsid`. Returns the session's id.
pub fn start_session() -> io::Result<i32> {
    Ok(rustix::process::setsid()?.as_raw_nonzero().get())
}

/// `_exit`: nothing is flushed, and no handler runs.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: no memory is passed.
    unsafe { libc::_exit(status) }
}

/// The calling thread's `pthread_t`, which is never zero.
pub fn thread_handle() -> usize {
    // SAFETY: it takes nothing, and cannot fail.
    unsafe { libc::pthread_self() as usize }
}

/// Has every `fork` call `before`, and then `after` in both processes.
pub fn around_forks(before: extern "C" fn(), after: extern "C" fn()) {
    // SAFETY: the functions are safe, and last as long as the process.
    unsafe { libc::pthread_atfork(Some(before), Some(after), Some(after)) };
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::errno::{self, ECHILD, EINVAL, ESRCH};

    #[test]
    fn zero_is_this_process() {
        assert_eq!(group(0).unwrap(), group(std::process::id() as i32).unwrap());
        assert_eq!(priority(0, 0).unwrap(), rustix::process::getpriority_process(None).unwrap());
    }

    #[test]
    fn the_kernel_judges_ids() {
        assert_eq!(errno::of(group(-5)), Some(ESRCH));
        assert_eq!(errno::of(priority(99, 0)), Some(EINVAL));
        assert_eq!(errno::of(wait(i32::MAX, 0)), Some(ECHILD));
    }
}
