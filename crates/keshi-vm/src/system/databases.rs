//! Users, groups, hosts, networks, protocols and services.
//!
//! The C library returns each record in a buffer of its own, which is copied before the next call.

use crate::{Arguments, Context, LIST, Result, Vm};
use keshi_runtime::Value;
use libc::{c_char, group, hostent, netent, passwd, protoent, servent};
use std::ffi::{CStr, CString};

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

/// A built-in that looks a record up, and in scalar context gives field number `$scalar`.
macro_rules! lookup {
    ($scalar:literal, |$vm:ident, $arguments:pat_param| $call:expr) => {
        |$vm, arguments, context| {
            let $arguments = arguments;
            // SAFETY: strings end in a NUL and outlive the call, and the result is null or a complete record.
            let fields = unsafe { $call.as_ref().map(|record| record.fields()) };
            match fields {
                Some(fields) if context != Context::List => Ok(fields.at($scalar).clone()),
                fields => $vm.list(fields.unwrap_or_default()),
            }
        }
    };
}

/// A built-in that starts or ends a scan.
macro_rules! scan {
    ($call:expr) => {
        |_, _, _| {
            // SAFETY: no memory is passed.
            unsafe { $call };
            Ok(Value::True)
        }
    };
}

pub(super) fn register(vm: &mut Vm) {
    vm.add_builtins(&[
        ("getpwnam", lookup!(2, |vm, it| libc::getpwnam(name(vm, it.at(0))?.as_ptr()))),
        ("getpwuid", lookup!(0, |vm, it| libc::getpwuid(vm.to_int(it.at(0))? as u32))),
        ("getpwent", lookup!(0, |vm, _| libc::getpwent())),
        ("getgrnam", lookup!(2, |vm, it| libc::getgrnam(name(vm, it.at(0))?.as_ptr()))),
        ("getgrgid", lookup!(0, |vm, it| libc::getgrgid(vm.to_int(it.at(0))? as u32))),
        ("getgrent", lookup!(0, |vm, _| libc::getgrent())),
        ("gethostbyname", lookup!(4, |vm, it| gethostbyname(name(vm, it.at(0))?.as_ptr()))),
        ("gethostbyaddr", lookup!(0, |vm, it| host_by_address(vm, it)?)),
        ("gethostent", lookup!(0, |vm, _| gethostent())),
        ("getnetbyname", lookup!(3, |vm, it| getnetbyname(name(vm, it.at(0))?.as_ptr()))),
        ("getnetbyaddr", lookup!(0, |vm, it| getnetbyaddr(vm.to_int(it.at(0))? as u32, vm.to_int(it.at(1))? as i32))),
        ("getnetent", lookup!(0, |vm, _| getnetent())),
        ("getprotobyname", lookup!(2, |vm, it| libc::getprotobyname(name(vm, it.at(0))?.as_ptr()))),
        ("getprotobynumber", lookup!(0, |vm, it| libc::getprotobynumber(vm.to_int(it.at(0))? as i32))),
        ("getprotoent", lookup!(0, |vm, _| getprotoent())),
        (
            "getservbyname",
            lookup!(2, |vm, it| libc::getservbyname(name(vm, it.at(0))?.as_ptr(), or_any(&name(vm, it.at(1))?))),
        ),
        (
            "getservbyport",
            lookup!(0, |vm, it| libc::getservbyport(
                (vm.to_int(it.at(0))? as u16).to_be().into(),
                or_any(&name(vm, it.at(1))?)
            )),
        ),
        ("getservent", lookup!(0, |vm, _| libc::getservent())),
        ("setpwent", scan!(libc::setpwent())),
        ("endpwent", scan!(libc::endpwent())),
        ("setgrent", scan!(libc::setgrent())),
        ("endgrent", scan!(libc::endgrent())),
        ("sethostent", scan!(sethostent(1))),
        ("endhostent", scan!(endhostent())),
        ("setnetent", scan!(setnetent(1))),
        ("endnetent", scan!(endnetent())),
        ("setprotoent", scan!(setprotoent(1))),
        ("endprotoent", scan!(endprotoent())),
        ("setservent", scan!(libc::setservent(1))),
        ("endservent", scan!(libc::endservent())),
        ("getlogin", |_, _, _| {
            // SAFETY: the result is null or ends in a NUL.
            Ok(unsafe { Some(libc::getlogin()).filter(|name| !name.is_null()).map_or(LIST, |name| text(name)) })
        }),
    ]);
}

fn name(vm: &mut Vm, value: &Value) -> Result<CString> {
    Ok(CString::new(vm.to_str(value)?.bytes()).unwrap_or_default())
}

/// An empty protocol stands for any.
fn or_any(protocol: &CStr) -> *const c_char {
    if protocol.is_empty() { std::ptr::null() } else { protocol.as_ptr() }
}

fn host_by_address(vm: &mut Vm, arguments: &[Value]) -> Result<*mut hostent> {
    let (address, family) = (vm.to_bytes(arguments.at(0))?, vm.to_int(arguments.at(1))?);
    // SAFETY: the pointer and length come from one string.
    Ok(unsafe { gethostbyaddr(address.bytes().as_ptr(), address.len() as u32, family as i32) })
}

/// For `~` and `~user` in a pattern.
pub(super) fn home_directory(user: &[u8]) -> Option<Vec<u8>> {
    if let Some(home) = std::env::var_os("HOME").filter(|_| user.is_empty()) {
        return Some(home.into_encoded_bytes());
    }
    let name = CString::new(user).ok()?;
    // SAFETY: the name ends in a NUL, and the result is null or a complete record.
    unsafe {
        let record = if user.is_empty() { libc::getpwuid(libc::getuid()) } else { libc::getpwnam(name.as_ptr()) };
        Some(CStr::from_ptr(record.as_ref()?.pw_dir).to_bytes().into())
    }
}

/// # Safety
/// The pointer is null or to a string that ends in a NUL.
unsafe fn text(pointer: *const c_char) -> Value {
    // SAFETY: as the caller promises.
    if pointer.is_null() { "".into() } else { unsafe { CStr::from_ptr(pointer) }.to_bytes().into() }
}

/// # Safety
/// The list ends in null, and outlives the iterator.
unsafe fn items(list: *mut *mut c_char) -> impl Iterator<Item = *mut c_char> {
    // SAFETY: as the caller promises.
    (0..).map(move |index| unsafe { *list.add(index) }).take_while(|item| !item.is_null())
}

/// # Safety
/// As for `items`, and each is a string.
unsafe fn words(list: *mut *mut c_char) -> Value {
    // SAFETY: as the caller promises.
    unsafe { items(list).map(|word| CStr::from_ptr(word).to_bytes()).collect::<Vec<_>>().join(&b' ')[..].into() }
}

trait Record {
    /// # Safety
    /// The record came from the C library, in its latest call.
    unsafe fn fields(&self) -> Vec<Value>;
}

macro_rules! records {
    ($($kind:ty: |$it:ident| $fields:expr;)*) => {$(
        impl Record for $kind {
            unsafe fn fields(&self) -> Vec<Value> {
                let $it = self;
                // SAFETY: the library's strings and lists are terminated.
                unsafe { $fields.into_iter().collect() }
            }
        }
    )*};
}

records! {
    passwd: |it| [
        text(it.pw_name), text(libc::getspnam(it.pw_name).as_ref().map_or(it.pw_passwd, |shadow| shadow.sp_pwdp)), it.pw_uid.into(), it.pw_gid.into(), "".into(), "".into(),
        text(it.pw_gecos), text(it.pw_dir), text(it.pw_shell),
    ];
    group: |it| [text(it.gr_name), text(it.gr_passwd), it.gr_gid.into(), words(it.gr_mem)];
    hostent: |it| [text(it.h_name), words(it.h_aliases), it.h_addrtype.into(), it.h_length.into()].into_iter().chain(
        items(it.h_addr_list).map(|address| std::slice::from_raw_parts(address.cast::<u8>(), it.h_length as usize).into()),
    );
    netent: |it| [text(it.n_name), words(it.n_aliases), it.n_addrtype.into(), it.n_net.into()];
    protoent: |it| [text(it.p_name), words(it.p_aliases), it.p_proto.into()];
    servent: |it| [text(it.s_name), words(it.s_aliases), i32::from(u16::from_be(it.s_port as u16)).into(), text(it.s_proto)];
}
