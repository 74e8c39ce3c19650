//! From names to socket addresses, and back.

use crate::text::{copy, pointer};
use std::ffi::CStr;
use std::{mem, ptr, slice};

/// One of the `EAI_` codes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Failure(pub i32);

impl Failure {
    pub fn message(self) -> Vec<u8> {
        // SAFETY: the message is a constant that ends in a NUL.
        unsafe { copy(libc::gai_strerror(self.0)) }.unwrap_or_default()
    }
}

fn check(code: i32) -> Result<(), Failure> {
    if code == 0 { Ok(()) } else { Err(Failure(code)) }
}

#[derive(Clone, Copy, Default)]
pub struct Hints {
    pub flags: i32,
    pub family: i32,
    pub kind: i32,
    pub protocol: i32,
}

pub struct Entry {
    pub family: i32,
    pub kind: i32,
    pub protocol: i32,
    pub address: Vec<u8>,
    pub canonical_name: Option<Vec<u8>>,
}

/// `getaddrinfo`.
pub fn addresses(host: Option<&CStr>, service: Option<&CStr>, hints: Hints) -> Result<Vec<Entry>, Failure> {
    let Hints { flags: ai_flags, family: ai_family, kind: ai_socktype, protocol: ai_protocol } = hints;
    let mut first = ptr::null_mut();
    let _steady = crate::environment::reading();
    // SAFETY: all zeros is valid for the hints, the names are null or end in a NUL, and the list is copied before it is
    // freed.
    unsafe {
        let hints = libc::addrinfo { ai_flags, ai_family, ai_socktype, ai_protocol, ..mem::zeroed() };
        check(libc::getaddrinfo(pointer(host), pointer(service), &hints, &mut first))?;
        let entries = std::iter::successors(first.as_ref(), |entry| entry.ai_next.as_ref()).map(|entry| Entry {
            family: entry.ai_family,
            kind: entry.ai_socktype,
            protocol: entry.ai_protocol,
            address: slice::from_raw_parts(entry.ai_addr.cast::<u8>(), entry.ai_addrlen as usize).into(),
            canonical_name: copy(entry.ai_canonname),
        });
        let entries = entries.collect();
        libc::freeaddrinfo(first);
        Ok(entries)
    }
}

/// Which names to look up.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub host: bool,
    pub service: bool,
}

/// `getnameinfo`: the names of the host and of the service, where they are wanted.
pub fn names(address: &[u8], flags: i32, wanted: Wanted) -> Result<[Option<Vec<u8>>; 2], Failure> {
    const ROOM: usize = 1024;
    // The library reads a path up to its NUL, whatever the length, and expects the structure to be aligned.
    let mut padded = vec![0u64; (address.len() + size_of::<libc::sockaddr_storage>()) / 8];
    let (mut host, mut service) = ([0u8; ROOM + 1], [0u8; ROOM + 1]);
    let size = |is_wanted| if is_wanted { ROOM as u32 } else { 0 };
    // SAFETY: `padded` is longer than the address, and each buffer than the size that goes with it.
    check(unsafe {
        padded.as_mut_ptr().cast::<u8>().copy_from(address.as_ptr(), address.len());
        let (start, length) = (padded.as_ptr().cast(), address.len() as u32);
        let (host, service) = (host.as_mut_ptr().cast(), service.as_mut_ptr().cast());
        libc::getnameinfo(start, length, host, size(wanted.host), service, size(wanted.service), flags)
    })?;
    let name = |buffer: &[u8]| crate::c_string(buffer).into_bytes();
    Ok([wanted.host.then(|| name(&host)), wanted.service.then(|| name(&service))])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_numeric_address_comes_back() {
        let hints = Hints { flags: libc::AI_NUMERICHOST | libc::AI_NUMERICSERV, ..Hints::default() };
        let address = &addresses(Some(c"127.0.0.1"), Some(c"80"), hints).unwrap()[0].address;
        let (flags, wanted) = (libc::NI_NUMERICHOST | libc::NI_NUMERICSERV, Wanted { host: true, service: false });
        assert_eq!(names(address, flags, wanted), Ok([Some(b"127.0.0.1".into()), None]));
        assert_eq!(names(&address[..3], flags, wanted), Err(Failure(libc::EAI_FAMILY)));
    }
}
