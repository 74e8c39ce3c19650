//! The built-in functions of sockets. Addresses are the packed structures that Socket makes.

use keshi_ops::Builtin;
use keshi_os::socket;
use keshi_runtime::io::{Access, Descriptor};
use keshi_runtime::{Str, Value};
use keshi_vm::{Arguments, Context, Result, Vm};
use std::io;
use std::os::fd::{IntoRawFd, OwnedFd};

/// Returns from the built-in if the handle is not open.
macro_rules! descriptor {
    ($vm:ident, $handle:expr, $builtin:expr) => {{
        let target = $vm.to_handle($handle)?;
        match target.descriptor() {
            Some(file) => file.number(),
            None => return $vm.warn_of_closed(&target, $builtin.name, "socket").map(|()| Value::Undef),
        }
    }};
}

pub(crate) fn socket(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let [domain, kind, protocol] = integers(vm, arguments.rest(1))?;
    let Some(socket) = vm.outcome(socket::new(domain, kind, protocol)) else { return Ok(Value::Undef) };
    vm.open_descriptor(arguments.at(0), owner(socket), Access::BOTH).map(Value::from)
}

pub(crate) fn socketpair(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let [domain, kind, protocol] = integers(vm, arguments.rest(2))?;
    let Some(ends) = vm.outcome(socket::pair(domain, kind, protocol)) else { return Ok(Value::Undef) };
    for (handle, file) in arguments.iter().zip(ends.map(owner)) {
        vm.open_descriptor(handle, file, Access::BOTH)?;
    }
    Ok(Value::True)
}

pub(crate) fn bind(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    give_address(vm, arguments, Builtin::Bind, socket::bind)
}

pub(crate) fn connect(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    give_address(vm, arguments, Builtin::Connect, socket::connect)
}

pub(crate) fn listen(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    give_number(vm, arguments, Builtin::Listen, socket::listen)
}

pub(crate) fn accept(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let file = descriptor!(vm, arguments.at(1), Builtin::Accept);
    let Some((socket, address)) = vm.interruptibly(|| socket::accept(file))? else {
        return vm.poll().map(|()| Value::Undef);
    };
    vm.open_descriptor(arguments.at(0), owner(socket), Access::BOTH).map(|_| address[..].into())
}

pub(crate) fn shutdown(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    give_number(vm, arguments, Builtin::Shutdown, socket::shutdown)
}

pub(crate) fn getsockname(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    ask_address(vm, arguments, Builtin::Getsockname, socket::own_address)
}

pub(crate) fn getpeername(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    ask_address(vm, arguments, Builtin::Getpeername, socket::peer_address)
}

pub(crate) fn getsockopt(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (file, [level, option]) =
        (descriptor!(vm, arguments.at(0), Builtin::Getsockopt), integers(vm, arguments.rest(1))?);
    Ok(vm.outcome(socket::option(file, level, option)).as_deref().into())
}

pub(crate) fn setsockopt(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (file, [level, option]) =
        (descriptor!(vm, arguments.at(0), Builtin::Setsockopt), integers(vm, arguments.rest(1))?);
    let bytes = match arguments.at(3) {
        text @ Value::Str(_) => vm.to_bytes(text)?.bytes().to_vec(),
        number => (vm.to_int(number)? as i32).to_ne_bytes().to_vec(),
    };
    Ok(vm.outcome(socket::set_option(file, level, option, &bytes)).map(|()| true).into())
}

pub(crate) fn send(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    refuse_utf8(vm, arguments.at(0), Builtin::Send)?;
    let (file, data) = (descriptor!(vm, arguments.at(0), Builtin::Send), vm.to_bytes(arguments.at(1))?);
    let [flags] = integers(vm, arguments.rest(2))?;
    let address = arguments.get(3).map(|address| vm.to_bytes(address)).transpose()?;
    let sent = vm.interruptibly(|| socket::send(file, data.bytes(), flags, address.as_ref().map(Str::bytes)))?;
    vm.poll().map(|()| sent.map(|count| count as i64).into())
}

pub(crate) fn recv(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    refuse_utf8(vm, arguments.at(0), Builtin::Recv)?;
    let (file, [length, flags]) = (descriptor!(vm, arguments.at(0), Builtin::Recv), integers(vm, arguments.rest(2))?);
    let (mut data, length) = (vm.take_buffer(), usize::try_from(length).map_err(|_| vm.error("Negative length"))?);
    let received = vm.interruptibly(|| socket::receive(file, &mut data, length, flags))?;
    let text = Str::from_bytes(&data);
    vm.recycle(data);
    let Some(address) = received else { return vm.poll().map(|()| Value::Undef) };
    vm.assign(arguments.at(1), text.into()).map(|()| address[..].into())
}

fn integers<const COUNT: usize>(vm: &mut Vm, values: &[Value]) -> Result<[i32; COUNT]> {
    let mut numbers = [0; COUNT];
    for (index, number) in numbers.iter_mut().enumerate() {
        *number = vm.to_int(values.at(index))? as i32;
    }
    Ok(numbers)
}

fn owner(socket: OwnedFd) -> Descriptor {
    Descriptor::new(socket.into_raw_fd())
}

fn give_address(
    vm: &mut Vm,
    arguments: &[Value],
    builtin: Builtin,
    call: fn(i32, &[u8]) -> io::Result<()>,
) -> Result<Value> {
    let (file, address) = (descriptor!(vm, arguments.at(0), builtin), vm.to_bytes(arguments.at(1))?);
    let result = vm.interruptibly(|| call(file, address.bytes()))?;
    vm.poll().map(|()| result.map(|()| true).into())
}

fn give_number(
    vm: &mut Vm,
    arguments: &[Value],
    builtin: Builtin,
    call: fn(i32, i32) -> io::Result<()>,
) -> Result<Value> {
    let (file, [number]) = (descriptor!(vm, arguments.at(0), builtin), integers(vm, arguments.rest(1))?);
    Ok(vm.outcome(call(file, number)).map(|()| true).into())
}

fn ask_address(
    vm: &mut Vm,
    arguments: &[Value],
    builtin: Builtin,
    call: fn(i32) -> io::Result<Vec<u8>>,
) -> Result<Value> {
    let file = descriptor!(vm, arguments.at(0), builtin);
    Ok(vm.outcome(call(file)).as_deref().into())
}

fn refuse_utf8(vm: &mut Vm, handle: &Value, builtin: Builtin) -> Result<()> {
    match vm.to_handle(handle)?.with_stream(|stream| stream.is_utf8()) {
        Some(true) => Err(vm.error(format!("{}() isn't allowed on :utf8 handles", builtin.name))),
        _ => Ok(()),
    }
}
