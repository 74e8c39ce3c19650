//! Running another program, in a child or in place of this one.
//!
//! `std::process::Command` would reset the signal mask and `SIGPIPE`, which a child is to inherit. In each list of
//! words, the first is the name that the program is told it has.

use crate::errno::error;
use std::ffi::{CStr, CString, c_char};
use std::os::fd::RawFd;
use std::{io, mem, ptr};

unsafe extern "C" {
    static environ: *const *mut c_char;
}

/// In the child, descriptor `to` becomes a copy of `from`.
#[derive(Clone, Copy)]
pub struct Redirection {
    pub from: RawFd,
    pub to: RawFd,
}

fn pointers(strings: &[CString]) -> Vec<*mut c_char> {
    strings.iter().map(|string| string.as_ptr().cast_mut()).chain([ptr::null_mut()]).collect()
}

/// Starts a program that `PATH` leads to, and returns the child's id. Without an environment, it gets this process's.
pub fn spawn(
    program: &CStr,
    words: &[CString],
    environment: Option<&[CString]>,
    redirections: impl IntoIterator<Item = Redirection>,
) -> io::Result<i32> {
    let (words, environment, mut child) = (pointers(words), environment.map(pointers), 0);
    // Left alone, the C library has the child ignore the two signals that it keeps for itself. They are
    // set by hand, because `sigaddset` refuses them.
    let mut reserved = [0u64; 16];
    reserved[0] = 3 << 31;
    let _steady = crate::environment::reading();
    // SAFETY: the actions and attributes are initialised before use, `reserved` is as large as a set of signals, and
    // both lists end in null and outlive the call.
    let errno = unsafe {
        let (mut actions, mut attributes) = (mem::zeroed(), mem::zeroed());
        libc::posix_spawn_file_actions_init(&mut actions);
        for Redirection { from, to } in redirections {
            libc::posix_spawn_file_actions_adddup2(&mut actions, from, to);
        }
        libc::posix_spawnattr_init(&mut attributes);
        libc::posix_spawnattr_setsigdefault(&mut attributes, reserved.as_ptr().cast());
        libc::posix_spawnattr_setflags(&mut attributes, libc::POSIX_SPAWN_SETSIGDEF as i16);
        let environment = environment.as_ref().map_or(environ, Vec::as_ptr);
        let errno =
            libc::posix_spawnp(&mut child, program.as_ptr(), &actions, &attributes, words.as_ptr(), environment);
        libc::posix_spawn_file_actions_destroy(&mut actions);
        errno
    };
    if errno == 0 { Ok(child) } else { Err(error(errno)) }
}

/// Becomes a program that `PATH` leads to, or tells why it could not.
pub fn exec(program: &CStr, words: &[CString]) -> io::Error {
    let words = pointers(words);
    let _steady = crate::environment::reading();
    // SAFETY: the list ends in null and outlives the call.
    unsafe { libc::execvp(program.as_ptr(), words.as_ptr().cast()) };
    io::Error::last_os_error()
}

/// The same without a search.
pub fn exec_file(path: &CStr, words: &[CString]) -> io::Error {
    let words = pointers(words);
    let _steady = crate::environment::reading();
    // SAFETY: the list ends in null and outlives the call.
    unsafe { libc::execv(path.as_ptr(), words.as_ptr().cast()) };
    io::Error::last_os_error()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::errno::{self, ENOENT};
    use std::os::fd::AsRawFd;

    #[test]
    fn a_child_gets_its_words_environment_and_descriptors() {
        let (reader, writer) = crate::descriptor::pipe().unwrap();
        let words = [c"sh", c"-c", c"echo $WORD; exit 3"].map(CString::from);
        let output = Redirection { from: writer.as_raw_fd(), to: 1 };
        let child = spawn(c"/bin/sh", &words, Some(&[c"WORD=hello".into()]), [output]).unwrap();
        drop(writer);
        assert_eq!(io::read_to_string(std::fs::File::from(reader)).unwrap(), "hello\n");
        assert_eq!(crate::process::wait(child, 0).unwrap(), (child, 3 << 8));
    }

    #[test]
    fn a_missing_program_is_an_error() {
        assert_eq!(errno::of(spawn(c"/no/such/program", &[c"x".into()], None, [])), Some(ENOENT));
        assert_eq!(exec(c"/no/such/program", &[c"x".into()]).raw_os_error(), Some(ENOENT));
    }
}
