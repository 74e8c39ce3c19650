//! The process's user and group ids.
//!
//! The kernel keeps ids for each thread. Changes go through the C library, which makes them in all of them.

use crate::errno::check;
use rustix::process::{getegid, geteuid, getgid, getgroups, getuid};
use std::io;

/// An id that is not to change.
pub const SAME: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Real,
    Effective,
}

pub fn user(role: Role) -> u32 {
    if role == Role::Real { getuid() } else { geteuid() }.as_raw()
}

pub fn group(role: Role) -> u32 {
    if role == Role::Real { getgid() } else { getegid() }.as_raw()
}

pub fn supplementary_groups() -> io::Result<Vec<u32>> {
    Ok(getgroups()?.into_iter().map(|group| group.as_raw()).collect())
}

/// Setting the real id also gives up the saved one.
pub fn set_user(role: Role, id: u32) -> io::Result<()> {
    // SAFETY: no memory is passed.
    if role == Role::Real { check(unsafe { libc::setreuid(id, SAME) }).map(drop) } else { set_users(SAME, id) }
}

/// Setting the real id also gives up the saved one.
pub fn set_group(role: Role, id: u32) -> io::Result<()> {
    // SAFETY: no memory is passed.
    if role == Role::Real { check(unsafe { libc::setregid(id, SAME) }).map(drop) } else { set_groups(SAME, id) }
}

/// Sets both at once, and keeps the saved id.
pub fn set_users(real: u32, effective: u32) -> io::Result<()> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::setresuid(real, effective, SAME) }).map(drop)
}

/// Sets both at once, and keeps the saved id.
pub fn set_groups(real: u32, effective: u32) -> io::Result<()> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::setresgid(real, effective, SAME) }).map(drop)
}

/// `setuid`.
pub fn become_user(id: u32) -> io::Result<()> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::setuid(id) }).map(drop)
}

/// `setgid`.
pub fn become_group(id: u32) -> io::Result<()> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::setgid(id) }).map(drop)
}

pub fn set_supplementary_groups(groups: &[u32]) -> io::Result<()> {
    // SAFETY: the pointer and length come from one slice.
    check(unsafe { libc::setgroups(groups.len(), groups.as_ptr()) }).map(drop)
}

/// Whether the kernel says that starting this program changed the process's privileges, as a set-id file does.
pub fn started_with_privileges() -> bool {
    // SAFETY: no memory is passed.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::MetadataExt;

    #[test]
    fn a_new_file_belongs_to_the_effective_user() {
        assert_eq!(tempfile::tempfile().unwrap().metadata().unwrap().uid(), user(Role::Effective));
    }
}
