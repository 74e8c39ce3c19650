//! Making, changing and removing files and directories, and `chdir` and `umask`.

use super::status::Precision;
use keshi_ops::Builtin;
use keshi_os::errno;
use keshi_os::file::{self, File, Timespec, as_path};
use keshi_runtime::{Str, Value};
use keshi_vm::{Arguments, Context, Result, Vm};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::{fs, io};

pub(crate) fn unlink(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    each_file(vm, arguments, Builtin::Unlink, |path| fs::remove_file(path))
}

pub(crate) fn rmdir(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    each_file(vm, arguments, Builtin::Rmdir, |path| fs::remove_dir(path))
}

pub(crate) fn chroot(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    each_file(vm, arguments, Builtin::Chroot, |path| std::os::unix::fs::chroot(path))
}

pub(crate) fn rename(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    two_names(vm, arguments, Builtin::Rename, |old, new| fs::rename(old, new))
}

pub(crate) fn link(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    two_names(vm, arguments, Builtin::Link, |old, new| fs::hard_link(old, new))
}

pub(crate) fn symlink(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    two_names(vm, arguments, Builtin::Symlink, |old, new| std::os::unix::fs::symlink(old, new))
}

pub(crate) fn utime(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    set_file_times(vm, arguments, Precision::Seconds)
}

pub(crate) fn readlink(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let target = vm.to_path(arguments.at(0), "readlink")?.and_then(|path| vm.outcome(fs::read_link(as_path(&path))));
    Ok(target.map(|target| Value::from(target.as_os_str().as_bytes())).into())
}

pub(crate) fn mkdir(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let mode = arguments.get(1).map_or(Ok(0o777), |mode| vm.to_int(mode))? as u32;
    each_file(vm, std::slice::from_ref(arguments.at(0)), Builtin::Mkdir, |path| {
        fs::DirBuilder::new().mode(mode).create(path)
    })
}

pub(crate) fn chdir(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let mut directory = arguments.first().cloned();
    for name in ["HOME", "LOGDIR"].map(Str::from) {
        if directory.is_none()
            && let variables = vm.glob("ENV").hash()
            && vm.hash_exists(&variables, &name)?
        {
            directory = Some(vm.hash_fetch(&variables, &name)?);
        }
    }
    if directory.as_ref().is_some_and(Value::is_tainted) && arguments.is_empty() {
        vm.refuse_taint("chdir")?;
    }
    let Some(directory) = directory else {
        vm.set_errno(errno::EINVAL);
        return Ok(Value::False);
    };
    if let Some(target) = vm.as_handle(&directory).filter(|target| target.any_descriptor().is_none()) {
        vm.fetch_referred_glob(&directory)?;
        return vm.warn_of_closed(&target, "chdir", "filehandle").map(|()| Value::False);
    }
    each_file_or_handle(vm, &[directory], Builtin::Chdir, |file| file.enter()).map(|count| count.plain_truth().into())
}

pub(crate) fn chmod(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let mode = vm.to_int(arguments.at(0))? as u32;
    each_file_or_handle(vm, arguments.rest(1), Builtin::Chmod, |file| file.set_permissions(mode))
}

pub(crate) fn chown(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (user, group) = (vm.to_int(arguments.at(0))? as u32, vm.to_int(arguments.at(1))? as u32);
    each_file_or_handle(vm, arguments.rest(2), Builtin::Chown, |file| file.set_owner(user, group))
}

pub(crate) fn truncate(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let length = vm.to_int(arguments.at(1))?;
    vm.as_handle(arguments.at(0)).map(|target| target.with_stream(|stream| stream.flush()));
    let count = each_file_or_handle(vm, std::slice::from_ref(arguments.at(0)), Builtin::Truncate, |file| {
        file.set_length(length)
    })?;
    Ok(count.plain_truth().then_some(true).into())
}

pub(crate) fn umask(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let new = arguments.defined(0).map(|mask| vm.to_int(mask)).transpose()?;
    // The system tells the mask only in exchange for another.
    let old = file::replace_creation_mask(new.map_or(0o022, |mask| mask as u32));
    if new.is_none() && old != 0o022 {
        file::replace_creation_mask(old);
    }
    Ok(old.into())
}

/// `utime`.
pub fn set_file_times(vm: &mut Vm, arguments: &[Value], precision: Precision) -> Result<Value> {
    let mut times = [file::NOW; 2];
    if arguments.defined(0).or(arguments.defined(1)).is_some() {
        for (time, value) in times.iter_mut().zip(arguments) {
            let seconds = vm.to_float(value)?;
            let nanoseconds = if precision == Precision::Fractions {
                (seconds.fract() * 1e9).round().clamp(0.0, 999_999_999.0)
            } else {
                0.0
            };
            *time = Timespec { tv_sec: seconds as i64, tv_nsec: nanoseconds as i64 };
        }
    }
    each_file_or_handle(vm, arguments.rest(2), Builtin::Utime, |file| file.set_times(times[0], times[1]))
}

/// Returns how many calls succeeded.
fn each_file(vm: &mut Vm, names: &[Value], builtin: Builtin, call: impl Fn(&Path) -> io::Result<()>) -> Result<Value> {
    let mut count = 0;
    for name in names {
        count += vm.to_path(name, builtin.name)?.and_then(|path| vm.outcome(call(as_path(&path)))).is_some() as i64;
    }
    Ok(count.into())
}

/// The same, where a file may also be given by its handle.
fn each_file_or_handle(
    vm: &mut Vm,
    files: &[Value],
    builtin: Builtin,
    call: impl Fn(File) -> io::Result<()>,
) -> Result<Value> {
    let mut count = 0;
    for file in files {
        let result = match vm.as_fetched_handle(file)? {
            Some(target) => Some(call(File::Open(target.any_descriptor().unwrap_or(-1)))),
            None => vm.to_path(file, builtin.name)?.map(|path| call(File::Named(&path))),
        };
        count += result.and_then(|result| vm.outcome(result)).is_some() as i64;
    }
    Ok(count.into())
}

/// Calls with an old name and a new one, and returns 1 or 0.
fn two_names(
    vm: &mut Vm,
    arguments: &[Value],
    builtin: Builtin,
    call: fn(&Path, &Path) -> io::Result<()>,
) -> Result<Value> {
    let Some(old) = vm.to_path(arguments.at(0), builtin.name)? else { return Ok(0.into()) };
    each_file(vm, arguments.rest(1), builtin, |new| call(as_path(&old), new))
}
