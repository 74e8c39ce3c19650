//! What the embedded `Config` asks about this build and this system.

mod archlib;

use crate::dyna_loader::path_value;
use keshi_runtime::{Str, Value};
use keshi_vm::native::List;
use keshi_vm::{Result, Vm, native};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, Stdio};

pub fn install(vm: &mut Vm) {
    vm.define_subs("Config", &[DEFINE_NATIVES]);
}

/// Most programs read only the keys that need none of these.
#[native(name = "_define_natives")]
fn define_natives(vm: &mut Vm) {
    let natives = [SITE_DIRECTORY, NATIVE_MODULES, SYSTEM_NAMES, LIBC_VERSION, HEADERS, WRITE_ARCHLIB, MACROS];
    vm.define_subs("Config::Native", &natives);
}

#[native]
fn site_directory() -> Option<Value> {
    crate::site_directory().map(|path| path_value(&path))
}

#[native]
fn native_modules() -> List<impl Iterator<Item = &'static str>> {
    List(crate::native_modules())
}

#[native]
fn system_names() -> List<[Value; 5]> {
    List(keshi_os::system::names().map(|name| name[..].into()))
}

#[native]
fn libc_version() -> &'static [u8] {
    keshi_os::system::c_library_version()
}

#[native]
fn headers() -> List<impl Iterator<Item = &'static str>> {
    List(keshi_xs::HEADERS.iter().map(|header| header.0))
}

/// `borrowed` is the archlib of the machine's perl.
#[native]
fn write_archlib(vm: &mut Vm, borrowed: Option<Str>) -> Result<Option<Value>> {
    let borrowed = borrowed.as_ref().map(|path| Path::new(OsStr::from_bytes(path.bytes())));
    match archlib::write(borrowed, !vm.is_tainting()) {
        Ok(directory) => Ok(Some(path_value(&directory))),
        Err(reason) => vm.emit_warning(format!("Can't write Keshi's C headers: {reason}\n").into()).map(|()| None),
    }
}

/// The `#define` lines that the C compiler starts with, if there is one.
#[native]
fn macros(vm: &mut Vm) -> Option<Value> {
    let mut compiler = Command::new("cc");
    if vm.is_tainting() {
        compiler.env_clear().env("PATH", "/usr/bin:/bin");
    }
    let output = compiler.args(["-dM", "-E", "-"]).stdin(Stdio::null()).output().ok()?;
    Some(output.stdout[..].into())
}
