//! `$!` and `$?`.

use crate::base::{Result, Vm};
use keshi_os::errno;
use keshi_runtime::Value;
use std::io;

impl Vm {
    /// `$!`
    pub fn errno(&self) -> i32 {
        self.process.errno
    }

    /// Sets `$!` and returns undef.
    pub fn fail_with(&mut self, errno: i32) -> Value {
        self.process.errno = errno;
        Value::Undef
    }

    #[inline]
    pub fn set_errno(&mut self, errno: i32) {
        self.process.errno = errno;
    }

    /// `$?`
    pub fn child_status(&self) -> i32 {
        self.process.child_status
    }

    /// `${^CHILD_ERROR_NATIVE}`
    pub(crate) fn native_child_status(&self) -> i32 {
        self.process.native_status
    }

    /// Sets `$?` and `${^CHILD_ERROR_NATIVE}`.
    pub fn set_child_status(&mut self, status: i32) {
        (self.process.child_status, self.process.native_status) = (status, status);
    }

    /// `$?`, which is also the status that the program is to exit with.
    pub(crate) fn exit_status(&mut self) -> &mut i32 {
        &mut self.process.child_status
    }

    /// Sets `$!` from a failure.
    pub fn outcome<T>(&mut self, result: io::Result<T>) -> Option<T> {
        result.map_err(|error| self.process.errno = error.raw_os_error().unwrap_or(errno::EINVAL)).ok()
    }

    /// Runs a call that may block, with signal handlers in between its attempts.
    pub(crate) fn patiently<T>(&mut self, mut attempt: impl FnMut() -> io::Result<T>) -> Result<Option<T>> {
        loop {
            match attempt() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => self.poll()?,
                result => return Ok(self.outcome(result)),
            }
        }
    }
}
