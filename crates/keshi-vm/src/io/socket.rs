//! The built-in functions of sockets. Addresses are the packed structures that Socket makes.

use super::open::owned;
use crate::{Arguments, Context, Result, Vm};
use keshi_runtime::Value;
use keshi_runtime::io::{Access, Descriptor, check};
use libc::{sockaddr, socklen_t};
use std::io;

pub(super) fn register(vm: &mut Vm) {
    vm.add_builtins(&[
        ("socket", socket),
        ("socketpair", socketpair),
        ("bind", |vm, arguments, _| give_address(vm, arguments, "bind", libc::bind)),
        ("connect", |vm, arguments, _| give_address(vm, arguments, "connect", libc::connect)),
        ("listen", |vm, arguments, _| give_number(vm, arguments, "listen", libc::listen)),
        ("shutdown", |vm, arguments, _| give_number(vm, arguments, "shutdown", libc::shutdown)),
        ("getsockname", |vm, arguments, _| ask_address(vm, arguments, "getsockname", libc::getsockname)),
        ("getpeername", |vm, arguments, _| ask_address(vm, arguments, "getpeername", libc::getpeername)),
        ("accept", accept),
        ("getsockopt", getsockopt),
        ("setsockopt", setsockopt),
        ("send", send),
        ("recv", recv),
    ]);
}

/// Returns from the built-in if the handle is not open.
macro_rules! descriptor {
    ($vm:ident, $handle:expr, $name:expr) => {{
        let target = $vm.to_handle($handle)?;
        match target.descriptor() {
            Some(file) => file.number(),
            None => return $vm.warn_of_closed(&target, $name, "socket").map(|()| Value::Undef),
        }
    }};
}

fn integers<const COUNT: usize>(vm: &mut Vm, values: &[Value]) -> Result<[i32; COUNT]> {
    let mut numbers = [0; COUNT];
    for (index, number) in numbers.iter_mut().enumerate() {
        *number = vm.to_int(values.at(index))? as i32;
    }
    Ok(numbers)
}

/// Lets `call` fill a buffer, given its address and size, and gives the part that it used.
fn filled<T>(call: impl FnOnce(*mut sockaddr, &mut socklen_t) -> io::Result<T>) -> io::Result<(T, Value)> {
    let (mut buffer, mut length) = ([0u8; 1024], 1024);
    let result = call(buffer.as_mut_ptr().cast(), &mut length)?;
    Ok((result, buffer[..buffer.len().min(length as usize)].into()))
}

fn socket(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let [domain, kind, protocol] = integers(vm, arguments.rest(1))?;
    // SAFETY: no memory is passed.
    let file = vm.outcome(owned(unsafe { libc::socket(domain, kind | libc::SOCK_CLOEXEC, protocol) }));
    file.map_or(Ok(Value::Undef), |file| vm.open_descriptor(arguments.at(0), file, Access::BOTH).map(Value::from))
}

fn socketpair(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let ([domain, kind, protocol], mut ends) = (integers(vm, arguments.rest(2))?, [0; 2]);
    // SAFETY: `ends` has room for both.
    let status = unsafe { libc::socketpair(domain, kind | libc::SOCK_CLOEXEC, protocol, ends.as_mut_ptr()) };
    if vm.outcome(check(status)).is_none() {
        return Ok(Value::Undef);
    }
    for (handle, file) in arguments.iter().zip(ends.map(Descriptor::new)) {
        vm.open_descriptor(handle, file, Access::BOTH)?;
    }
    Ok(Value::True)
}

type AddressReader = unsafe extern "C" fn(i32, *const sockaddr, socklen_t) -> i32;
type AddressWriter = unsafe extern "C" fn(i32, *mut sockaddr, *mut socklen_t) -> i32;

fn give_address(vm: &mut Vm, arguments: &[Value], name: &str, call: AddressReader) -> Result<Value> {
    let (file, address) = (descriptor!(vm, arguments.at(0), name), vm.to_bytes(arguments.at(1))?);
    // SAFETY: the pointer and length come from one string.
    let attempt = || check(unsafe { call(file, address.bytes().as_ptr().cast(), address.len() as socklen_t) });
    let result = vm.interruptibly(attempt)?;
    vm.poll().map(|()| result.map(|_| true).into())
}

fn give_number(
    vm: &mut Vm,
    arguments: &[Value],
    name: &str,
    call: unsafe extern "C" fn(i32, i32) -> i32,
) -> Result<Value> {
    let (file, [number]) = (descriptor!(vm, arguments.at(0), name), integers(vm, arguments.rest(1))?);
    // SAFETY: no memory is passed.
    Ok(vm.outcome(check(unsafe { call(file, number) })).map(|_| true).into())
}

fn ask_address(vm: &mut Vm, arguments: &[Value], name: &str, call: AddressWriter) -> Result<Value> {
    let file = descriptor!(vm, arguments.at(0), name);
    // SAFETY: `filled` gives a buffer and its size.
    Ok(vm.outcome(filled(|buffer, length| check(unsafe { call(file, buffer, length) }))).map(|found| found.1).into())
}

fn accept(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let file = descriptor!(vm, arguments.at(1), "accept");
    // SAFETY: `filled` gives a buffer and its size.
    let attempt = || filled(|buffer, length| owned(unsafe { libc::accept4(file, buffer, length, libc::SOCK_CLOEXEC) }));
    let Some((file, address)) = vm.interruptibly(attempt)? else { return vm.poll().map(|()| Value::Undef) };
    vm.open_descriptor(arguments.at(0), file, Access::BOTH).map(|_| address)
}

fn getsockopt(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (file, [level, option]) = (descriptor!(vm, arguments.at(0), "getsockopt"), integers(vm, arguments.rest(1))?);
    // SAFETY: `filled` gives a buffer and its size.
    let found = filled(|buffer, length| check(unsafe { libc::getsockopt(file, level, option, buffer.cast(), length) }));
    Ok(vm.outcome(found).map(|found| found.1).into())
}

fn setsockopt(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (file, [level, option]) = (descriptor!(vm, arguments.at(0), "setsockopt"), integers(vm, arguments.rest(1))?);
    let bytes = match arguments.at(3) {
        text @ Value::Str(_) => vm.to_bytes(text)?.bytes().to_vec(),
        number => (vm.to_int(number)? as i32).to_ne_bytes().to_vec(),
    };
    // SAFETY: the pointer and length come from one vector.
    let result = unsafe { libc::setsockopt(file, level, option, bytes.as_ptr().cast(), bytes.len() as socklen_t) };
    Ok(vm.outcome(check(result)).map(|_| true).into())
}

fn refuse_utf8(vm: &mut Vm, handle: &Value, name: &str) -> Result<()> {
    match vm.to_handle(handle)?.with_stream(|stream| stream.is_utf8()) {
        Some(true) => Err(vm.error(format!("{name}() isn't allowed on :utf8 handles"))),
        _ => Ok(()),
    }
}

fn send(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    refuse_utf8(vm, arguments.at(0), "send")?;
    let (file, data) = (descriptor!(vm, arguments.at(0), "send"), vm.to_bytes(arguments.at(1))?);
    let [flags] = integers(vm, arguments.rest(2))?;
    let address = arguments.get(3).map(|address| vm.to_bytes(address)).transpose()?;
    let (to, size) =
        address.as_ref().map_or((std::ptr::null(), 0), |address| (address.bytes().as_ptr(), address.len()));
    // SAFETY: each pointer and length come from one string, or are null and zero.
    let attempt =
        || unsafe { libc::sendto(file, data.bytes().as_ptr().cast(), data.len(), flags, to.cast(), size as socklen_t) };
    let sent = vm.interruptibly(|| check(attempt()))?;
    vm.poll().map(|()| sent.map(|count| count as i64).into())
}

fn recv(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    refuse_utf8(vm, arguments.at(0), "recv")?;
    let (file, [length, flags]) = (descriptor!(vm, arguments.at(0), "recv"), integers(vm, arguments.rest(2))?);
    let mut data = vec![0u8; usize::try_from(length).map_err(|_| vm.error("Negative length"))?];
    let attempt = || {
        filled(|from, size| {
            // SAFETY: `filled` gives a buffer and its size, and the other pair comes from one vector.
            check(unsafe { libc::recvfrom(file, data.as_mut_ptr().cast(), data.len(), flags, from, size) })
        })
    };
    let Some((count, address)) = vm.interruptibly(attempt)? else { return vm.poll().map(|()| Value::Undef) };
    vm.assign(arguments.at(1), data[..data.len().min(count as usize)].into()).map(|()| address)
}
