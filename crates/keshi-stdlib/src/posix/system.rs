//! System calls on descriptors, processes and names.

use super::integers;
use crate::system_result;
use keshi_runtime::Value;
use keshi_runtime::io::Descriptor;
use keshi_vm::{Arguments, Context, LIST, Result, Vm};
use std::ffi::CStr;
use std::mem::ManuallyDrop;

/// Calls that take only integers.
macro_rules! numeric_calls {
    ($vm:ident, $($name:ident($($parameter:ident),*))*) => {
        $vm.define_natives("POSIX", &[$((stringify!($name), |vm, arguments, _| {
            let [$($parameter),*] = integers(vm, arguments)?;
            // SAFETY: no memory is passed.
            let result = system_result(vm, unsafe { libc::$name($($parameter as _),*) });
            vm.poll().and(result)
        })),*])
    };
}

/// Calls that take a file name, and then integers.
macro_rules! named_calls {
    ($vm:ident, $($name:ident($($parameter:ident),*))*) => {
        $vm.define_natives("POSIX", &[$((stringify!($name), |vm, arguments, _| {
            if stringify!($name) == "mkfifo" && arguments.iter().any(Value::is_tainted) {
                vm.refuse_taint("mkfifo")?;
            }
            let Some(path) = vm.to_path(arguments.at(0), stringify!($name))? else { return Ok(Value::Undef) };
            let [$($parameter),*] = integers(vm, arguments.rest(1))?;
            // SAFETY: the name ends in a NUL.
            system_result(vm, unsafe { libc::$name(path.as_ptr(), $($parameter as _),*) })
        })),*])
    };
}

macro_rules! status_macros {
    ($vm:ident, $($name:ident)*) => {
        $vm.define_natives("POSIX", &[$((stringify!($name), |vm, arguments, _| {
            vm.check_usage(arguments, 1..=1, concat!("POSIX::", stringify!($name), "(status)"))?;
            Ok(i32::from(libc::$name(vm.to_int(&arguments[0])? as i32)).into())
        })),*])
    };
}

pub(super) fn install(vm: &mut Vm) {
    numeric_calls!(vm,
        close(file) dup(file) dup2(file, copy) fpathconf(file, name) nice(step) pause() setpgid(process, group) setsid()
        setgid(group) setuid(user) sysconf(name) tcdrain(file) tcflow(file, action) tcflush(file, queue) tcgetpgrp(file) tcsendbreak(file, duration)
        tcsetpgrp(file, group)
    );
    named_calls!(vm, access(mode) mkfifo(mode) pathconf(name));
    status_macros!(vm, WEXITSTATUS WIFEXITED WIFSIGNALED WIFSTOPPED WSTOPSIG WTERMSIG);
    vm.define_natives(
        "POSIX",
        &[
            // SAFETY: no memory is passed.
            ("_exit", |vm, arguments, _| unsafe { libc::_exit(vm.to_int(arguments.at(0))? as i32) }),
            ("abort", |_, _, _| std::process::abort()),
            ("getcwd", crate::cwd::getcwd),
            ("open", open),
            ("write", write),
            ("lseek", |vm, arguments, _| {
                let [file, offset, whence] = integers(vm, arguments)?;
                Ok(vm.outcome(borrowed(file).seek(offset, whence as i32)).unwrap_or(-1).into())
            }),
            ("pipe", |vm, _, _| {
                let Some((reader, writer)) = vm.outcome(Descriptor::pipe()) else { return Ok(LIST) };
                vm.list([reader, writer].map(released))
            }),
            ("lchown", |vm, arguments, _| {
                let ([user, group], path) =
                    (integers(vm, arguments)?, vm.to_path(arguments.at(2), "lchown")?.unwrap_or_default());
                // SAFETY: the name ends in a NUL.
                system_result(vm, unsafe { libc::lchown(path.as_ptr(), user as u32, group as u32) })
            }),
            ("uname", |vm, _, _| vm.list(system_names())),
            ("ctermid", |_, _, _| Ok("/dev/tty".into())),
            ("cuserid", |vm, _, _| {
                let user = vm.glob(">").scalar();
                vm.get_scalar(&user).and_then(|user| vm.call_builtin(keshi_vm::Builtin::Getpwuid, &[user]))
            }),
            ("ttyname", |vm, arguments, _| {
                // SAFETY: the result is null or ends in a NUL.
                let name = unsafe {
                    libc::ttyname(vm.to_int(arguments.at(0))? as i32).as_ref().map(|name| CStr::from_ptr(name))
                };
                Ok(vm.outcome(name.ok_or_else(std::io::Error::last_os_error)).map(CStr::to_bytes).into())
            }),
        ],
    );
    vm.define_aliasing_natives("POSIX", &[("read", read)]);
}

/// The system, node, release, version and machine.
pub fn system_names() -> [Value; 5] {
    // SAFETY: all zeros is a valid structure, and each field that `uname` fills ends in a NUL.
    unsafe {
        let mut it: libc::utsname = std::mem::zeroed();
        libc::uname(&mut it);
        [it.sysname, it.nodename, it.release, it.version, it.machine]
            .map(|field| CStr::from_ptr(field.as_ptr()).to_bytes().into())
    }
}

fn borrowed(number: i64) -> ManuallyDrop<Descriptor> {
    ManuallyDrop::new(Descriptor::new(number as i32))
}

/// Hands a descriptor over to the program, open across `exec` as C's would be.
fn released(file: Descriptor) -> i64 {
    file.set_close_on_exec(false);
    ManuallyDrop::new(file).number().into()
}

fn open(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let Some(path) = vm.to_path(arguments.at(0), "open")? else { return Ok(Value::Undef) };
    let flags = arguments.get(1).map_or(Ok(0), |flags| vm.to_int(flags))?;
    if flags as i32 & (libc::O_ACCMODE | libc::O_APPEND | libc::O_CREAT | libc::O_TRUNC | libc::O_EXCL) != 0
        && arguments.iter().any(Value::is_tainted)
    {
        vm.refuse_taint("open")?;
    }
    let permissions = arguments.get(2).map_or(Ok(0o666), |permissions| vm.to_int(permissions))?;
    Ok(vm
        .outcome(Descriptor::open(&path, flags as i32, permissions as u32))
        .map(released)
        .map(keshi_vm::io::true_number)
        .into())
}

fn read(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (file, length, mut bytes) = (vm.to_int(arguments.at(0))?, vm.to_int(arguments.at(2))?, Vec::new());
    let Some(count) = vm.interruptibly(|| borrowed(file).read(&mut bytes, length as usize))? else {
        return Ok(Value::Undef);
    };
    vm.assign(arguments.at(1), vm.tainted(bytes[..].into()))?;
    system_result(vm, count as i64)
}

fn write(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (file, text) = (vm.to_int(arguments.at(0))?, vm.to_str(arguments.at(1))?);
    let length = arguments.get(2).map_or(Ok(-1), |length| vm.to_int(length))? as usize;
    let written = vm.interruptibly(|| borrowed(file).write(&text.bytes()[..length.min(text.len())]))?;
    Ok(written.map(|count| keshi_vm::io::true_number(count as i64)).into())
}
