//! System calls on descriptors, processes and names.

use crate::cwd::GETCWD;
use crate::system::{number, success};
use keshi_os::file::{self, O_ACCMODE, O_APPEND, O_CREAT, O_EXCL, O_TRUNC, as_path};
use keshi_os::{descriptor, identity, process, system};
use keshi_runtime::{Str, Value};
use keshi_vm::io::true_number;
use keshi_vm::native::{FromValue, Given, List};
use keshi_vm::{Builtin, Result, Vm, native};
use std::io;
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};

pub(super) fn install(vm: &mut Vm) {
    vm.define_subs("POSIX", &[OPEN, READ, WRITE, LSEEK, PIPE, CLOSE, DUP, DUP2, ACCESS, MKFIFO, LCHOWN, GETCWD]);
    vm.define_subs("POSIX", &[SYSCONF, PATHCONF, FPATHCONF, UNAME, CUSERID]);
    vm.define_subs("POSIX", &[NICE, SETPGID, SETSID, SETGID, SETUID, EXIT, ABORT]);
    vm.define_subs("POSIX", &[WEXITSTATUS, WIFEXITED, WIFSIGNALED, WIFSTOPPED, WSTOPSIG, WTERMSIG]);
}

/// An argument that a call which changes a file must not be given if it is tainted.
struct Suspect<T> {
    value: T,
    is_tainted: bool,
}

impl<T: FromValue> FromValue for Suspect<T> {
    fn from_value(vm: &mut Vm, argument: &Value) -> Result<Suspect<T>> {
        Ok(Suspect { is_tainted: argument.is_tainted(), value: T::from_value(vm, argument)? })
    }
}

impl<T> Suspect<T> {
    fn trusted(value: T) -> Suspect<T> {
        Suspect { value, is_tainted: false }
    }
}

/// Hands a descriptor over to the program, open across `exec` as C's would be.
fn released(file: OwnedFd) -> i32 {
    drop(descriptor::keep_on_exec(file.as_raw_fd()));
    file.into_raw_fd()
}

#[native]
fn open(vm: &mut Vm, path: Suspect<Str>, flags: Given<Suspect<i32>>, mode: Given<Suspect<u32>>) -> Result<Value> {
    let (flags, mode) = (flags.or(Suspect::trusted(0)), mode.or(Suspect::trusted(0o666)));
    let Some(name) = vm.to_path(&path.value.into(), "open")? else { return Ok(Value::Undef) };
    let may_change = flags.value & (O_ACCMODE | O_APPEND | O_CREAT | O_TRUNC | O_EXCL) != 0;
    if may_change && (path.is_tainted || flags.is_tainted || mode.is_tainted) {
        vm.refuse_taint("open")?;
    }
    Ok(number(vm, file::open(&name, flags.value, mode.value).map(released)))
}

#[native(aliases)]
fn read(vm: &mut Vm, fd: i32, buffer: &Value, length: i64) -> Result<Value> {
    let mut bytes = Vec::new();
    let Some(count) = vm.interruptibly(|| descriptor::read_onto(fd, &mut bytes, length as usize))? else {
        return Ok(Value::Undef);
    };
    vm.assign(buffer, vm.tainted(bytes[..].into()))?;
    Ok(true_number(count as i64))
}

#[native]
fn write(vm: &mut Vm, fd: i32, buffer: Str, length: Given<i64>) -> Result<Option<Value>> {
    let bytes = &buffer.bytes()[..buffer.len().min(length.or(-1) as usize)];
    Ok(vm.interruptibly(|| descriptor::write(fd, bytes))?.map(|count| true_number(count as i64)))
}

#[native]
fn lseek(vm: &mut Vm, fd: i32, offset: i64, whence: i32) -> i64 {
    vm.outcome(descriptor::seek(fd, offset, whence)).unwrap_or(-1)
}

#[native]
fn pipe(vm: &mut Vm) -> List<impl Iterator<Item = i32> + use<>> {
    List(vm.outcome(descriptor::pipe()).into_iter().flat_map(|(reader, writer)| [reader, writer].map(released)))
}

#[native]
fn close(vm: &mut Vm, fd: i32) -> Value {
    success(vm, descriptor::close(fd))
}

#[native]
fn dup(vm: &mut Vm, fd: i32) -> Value {
    number(vm, descriptor::copy(fd).map(IntoRawFd::into_raw_fd))
}

#[native]
fn dup2(vm: &mut Vm, fd: i32, target: i32) -> Value {
    number(vm, descriptor::copy_to(fd, target).map(|()| target))
}

#[native]
fn access(vm: &mut Vm, path: Str, mode: u32) -> Result<Option<Value>> {
    Ok(vm.to_path(&path.into(), "access")?.map(|path| success(vm, file::check_real_access(&path, mode))))
}

#[native]
fn mkfifo(vm: &mut Vm, path: Suspect<Str>, mode: Suspect<u32>) -> Result<Option<Value>> {
    if path.is_tainted || mode.is_tainted {
        vm.refuse_taint("mkfifo")?;
    }
    Ok(vm.to_path(&path.value.into(), "mkfifo")?.map(|path| success(vm, file::create_fifo(&path, mode.value))))
}

#[native]
fn lchown(vm: &mut Vm, uid: u32, gid: u32, path: &Value) -> Result<Option<Value>> {
    let path = vm.to_path(path, "lchown")?;
    Ok(path.map(|path| success(vm, std::os::unix::fs::lchown(as_path(&path), Some(uid), Some(gid)))))
}

/// Where there is no limit the result is undef, and `$!` stays as it was.
fn limit(vm: &mut Vm, answer: io::Result<Option<i64>>) -> Value {
    vm.outcome(answer).flatten().map(true_number).into()
}

#[native]
fn sysconf(vm: &mut Vm, name: i32) -> Value {
    limit(vm, system::limit(name))
}

#[native]
fn fpathconf(vm: &mut Vm, fd: i32, name: i32) -> Value {
    limit(vm, system::file_limit(fd, name))
}

#[native]
fn pathconf(vm: &mut Vm, path: Str, name: i32) -> Result<Option<Value>> {
    Ok(vm.to_path(&path.into(), "pathconf")?.map(|path| limit(vm, system::path_limit(&path, name))))
}

#[native]
fn uname() -> List<[Str; 5]> {
    List(system::names().map(|name| Str::from_bytes(&name)))
}

#[native]
fn cuserid(vm: &mut Vm) -> Result<Value> {
    let user = vm.glob(">").scalar();
    vm.get_scalar(&user).and_then(|user| vm.call_builtin(Builtin::Getpwuid, &[user]))
}

#[native]
fn nice(vm: &mut Vm, increment: i32) -> Value {
    number(vm, process::add_to_priority(increment))
}

#[native]
fn setpgid(vm: &mut Vm, pid: i32, pgid: i32) -> Value {
    success(vm, process::set_group(pid, pgid))
}

#[native]
fn setsid(vm: &mut Vm) -> i32 {
    vm.outcome(process::start_session()).unwrap_or(-1)
}

#[native]
fn setgid(vm: &mut Vm, gid: u32) -> Value {
    success(vm, identity::become_group(gid))
}

#[native]
fn setuid(vm: &mut Vm, uid: u32) -> Value {
    success(vm, identity::become_user(uid))
}

#[native(name = "_exit")]
fn exit(vm: &mut Vm, status: i32) {
    vm.save_counts();
    process::exit_at_once(status)
}

#[native]
fn abort() {
    std::process::abort()
}

#[native(name = "WEXITSTATUS", usage = "POSIX::WEXITSTATUS(status)")]
fn wexitstatus(status: i32) -> i32 {
    process::WEXITSTATUS(status)
}

#[native(name = "WIFEXITED", usage = "POSIX::WIFEXITED(status)")]
fn wifexited(status: i32) -> i32 {
    process::WIFEXITED(status).into()
}

#[native(name = "WIFSIGNALED", usage = "POSIX::WIFSIGNALED(status)")]
fn wifsignaled(status: i32) -> i32 {
    process::WIFSIGNALED(status).into()
}

#[native(name = "WIFSTOPPED", usage = "POSIX::WIFSTOPPED(status)")]
fn wifstopped(status: i32) -> i32 {
    process::WIFSTOPPED(status).into()
}

#[native(name = "WSTOPSIG", usage = "POSIX::WSTOPSIG(status)")]
fn wstopsig(status: i32) -> i32 {
    process::WSTOPSIG(status)
}

#[native(name = "WTERMSIG", usage = "POSIX::WTERMSIG(status)")]
fn wtermsig(status: i32) -> i32 {
    process::WTERMSIG(status)
}
