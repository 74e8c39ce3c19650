//! Users, groups, hosts, networks, protocols and services.
//!
//! The C library returns each record in a buffer of its own, which is copied under a lock before the next call.

use libc::{c_char, hostent, netent, protoent};
use std::ffi::CStr;
use std::sync::{Mutex, MutexGuard, PoisonError};

unsafe extern "C" {
    fn gethostbyname(name: *const c_char) -> *mut hostent;
    fn gethostbyaddr(address: *const u8, length: u32, family: i32) -> *mut hostent;
    fn gethostent() -> *mut hostent;
    fn sethostent(stay_open: i32);
    fn endhostent();
    fn getprotoent() -> *mut protoent;
    fn setprotoent(stay_open: i32);
    fn endprotoent();
    fn getnetbyname(name: *const c_char) -> *mut netent;
    fn getnetbyaddr(network: u32, family: i32) -> *mut netent;
    fn getnetent() -> *mut netent;
    fn setnetent(stay_open: i32);
    fn endnetent();
}

pub struct User {
    pub name: Vec<u8>,
    pub password: Vec<u8>,
    pub id: u32,
    pub group: u32,
    pub description: Vec<u8>,
    pub home: Vec<u8>,
    pub shell: Vec<u8>,
}

pub struct Group {
    pub name: Vec<u8>,
    pub password: Vec<u8>,
    pub id: u32,
    pub members: Vec<Vec<u8>>,
}

pub struct Host {
    pub name: Vec<u8>,
    pub aliases: Vec<Vec<u8>>,
    pub family: i32,
    pub address_length: i32,
    pub addresses: Vec<Vec<u8>>,
}

pub struct Network {
    pub name: Vec<u8>,
    pub aliases: Vec<Vec<u8>>,
    pub family: i32,
    pub number: u32,
}

pub struct Protocol {
    pub name: Vec<u8>,
    pub aliases: Vec<Vec<u8>>,
    pub number: i32,
}

pub struct Service {
    pub name: Vec<u8>,
    pub aliases: Vec<Vec<u8>>,
    pub port: u16,
    pub protocol: Vec<u8>,
}

/// Gives a record's type its look-ups, and a scan: `start_scan`, `next_in_scan` and `end_scan`.
macro_rules! database {
    ($record:ident {
        $(fn $lookup:ident($($parameter:ident: $kind:ty),*) = $call:expr;)*
        scan = $start:expr, $next:expr, $end:expr;
        copy = |$it:ident| $copy:expr;
    }) => {
        impl $record {
            $(database!(@lookup $lookup($($parameter: $kind),*) = $call, $it, $copy);)*
            database!(@lookup next_in_scan() = $next, $it, $copy);

            pub fn start_scan() {
                let _lock = lock();
                // SAFETY: no memory is passed.
                unsafe { $start };
            }

            pub fn end_scan() {
                let _lock = lock();
                // SAFETY: no memory is passed.
                unsafe { $end };
            }
        }
    };
    (@lookup $lookup:ident($($parameter:ident: $kind:ty),*) = $call:expr, $it:ident, $copy:expr) => {
        pub fn $lookup($($parameter: $kind),*) -> Option<Self> {
            let _lock = lock();
            // SAFETY: the arguments outlive the call. The result is null or a complete record, whose strings and
            // lists are terminated, and the lock keeps it until it has been copied.
            unsafe { $call.as_ref().map(|$it| $copy) }
        }
    };
}

database!(User {
    fn named(name: &CStr) = libc::getpwnam(name.as_ptr());
    fn numbered(id: u32) = libc::getpwuid(id);
    scan = libc::setpwent(), libc::getpwent(), libc::endpwent();
    copy = |it| User {
        name: text(it.pw_name),
        password: text(it.pw_passwd),
        id: it.pw_uid,
        group: it.pw_gid,
        description: text(it.pw_gecos),
        home: text(it.pw_dir),
        shell: text(it.pw_shell),
    };
});

database!(Group {
    fn named(name: &CStr) = libc::getgrnam(name.as_ptr());
    fn numbered(id: u32) = libc::getgrgid(id);
    scan = libc::setgrent(), libc::getgrent(), libc::endgrent();
    copy = |it| Group {
        name: text(it.gr_name),
        password: text(it.gr_passwd),
        id: it.gr_gid,
        members: words(it.gr_mem),
    };
});

database!(Host {
    fn named(name: &CStr) = gethostbyname(name.as_ptr());
    fn at(address: &[u8], family: i32) = gethostbyaddr(address.as_ptr(), address.len() as u32, family);
    scan = sethostent(1), gethostent(), endhostent();
    copy = |it| Host {
        name: text(it.h_name),
        aliases: words(it.h_aliases),
        family: it.h_addrtype,
        address_length: it.h_length,
        addresses: items(it.h_addr_list)
            .map(|address| std::slice::from_raw_parts(address.cast::<u8>(), it.h_length as usize).to_vec())
            .collect(),
    };
});

database!(Network {
    fn named(name: &CStr) = getnetbyname(name.as_ptr());
    fn numbered(number: u32, family: i32) = getnetbyaddr(number, family);
    scan = setnetent(1), getnetent(), endnetent();
    copy = |it| Network {
        name: text(it.n_name),
        aliases: words(it.n_aliases),
        family: it.n_addrtype,
        number: it.n_net,
    };
});

database!(Protocol {
    fn named(name: &CStr) = libc::getprotobyname(name.as_ptr());
    fn numbered(number: i32) = libc::getprotobynumber(number);
    scan = setprotoent(1), getprotoent(), endprotoent();
    copy = |it| Protocol { name: text(it.p_name), aliases: words(it.p_aliases), number: it.p_proto };
});

database!(Service {
    fn named(name: &CStr, protocol: Option<&CStr>) = libc::getservbyname(name.as_ptr(), or_null(protocol));
    fn at(port: u16, protocol: Option<&CStr>) = libc::getservbyport(port.to_be().into(), or_null(protocol));
    scan = libc::setservent(1), libc::getservent(), libc::endservent();
    copy = |it| Service {
        name: text(it.s_name),
        aliases: words(it.s_aliases),
        port: u16::from_be(it.s_port as u16),
        protocol: text(it.s_proto),
    };
});

/// The password in the shadow file, if this process may read that.
pub fn shadow_password(user: &CStr) -> Option<Vec<u8>> {
    let _lock = lock();
    // SAFETY: the name ends in a NUL, and the result is null or a complete record.
    unsafe { libc::getspnam(user.as_ptr()).as_ref().map(|shadow| text(shadow.sp_pwdp)) }
}

/// `getlogin`.
pub fn login_name() -> Option<Vec<u8>> {
    let _lock = lock();
    // SAFETY: the result is null or ends in a NUL.
    unsafe { Some(libc::getlogin()).filter(|name| !name.is_null()).map(|name| text(name)) }
}

pub(crate) fn undisturbed<T>(work: impl FnOnce() -> T) -> T {
    let _lock = lock();
    work()
}

fn lock() -> MutexGuard<'static, ()> {
    static BUFFERS: Mutex<()> = Mutex::new(());
    BUFFERS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn or_null(text: Option<&CStr>) -> *const c_char {
    text.map_or(std::ptr::null(), CStr::as_ptr)
}

/// # Safety
/// The pointer is null or to a string that ends in a NUL.
unsafe fn text(pointer: *const c_char) -> Vec<u8> {
    // SAFETY: as the caller promises.
    if pointer.is_null() { Vec::new() } else { unsafe { CStr::from_ptr(pointer) }.to_bytes().into() }
}

/// # Safety
/// The list ends in null, and outlives the iterator.
unsafe fn items(list: *mut *mut c_char) -> impl Iterator<Item = *mut c_char> {
    // SAFETY: as the caller promises.
    (0..).map(move |index| unsafe { *list.add(index) }).take_while(|item| !item.is_null())
}

/// # Safety
/// As for `items`, and each is a string.
unsafe fn words(list: *mut *mut c_char) -> Vec<Vec<u8>> {
    // SAFETY: as the caller promises.
    unsafe { items(list).map(|word| text(word)).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_user_is_found_by_number_and_by_name() {
        let root = User::numbered(0).unwrap();
        assert_eq!(User::named(&crate::c_string(&root.name)).map(|user| (user.id, user.home)), Some((0, root.home)));
        assert!(User::named(c"no such user").is_none());
    }
}
