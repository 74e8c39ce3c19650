//! What the embedded `Config` and `DynaLoader` ask about this build and this system.

use keshi_runtime::Value;
use keshi_vm::native::List;
use keshi_vm::{Vm, native};

pub fn install(vm: &mut Vm) {
    vm.define_subs("DynaLoader", &[BOOT, SITE_DIRECTORY, NATIVE_MODULES, SYSTEM_NAMES, LIBC_VERSION]);
}

/// Programs look for this to learn whether the interpreter can load native modules.
#[native(name = "boot_DynaLoader")]
fn boot() -> bool {
    true
}

#[native(name = "_site_directory")]
fn site_directory() -> Option<Value> {
    crate::site_directory().map(|path| path.as_os_str().as_encoded_bytes().into())
}

#[native(name = "_native_modules")]
fn native_modules() -> List<impl Iterator<Item = &'static str>> {
    List(crate::native_modules())
}

#[native(name = "_system_names")]
fn system_names() -> List<[Value; 5]> {
    List(keshi_os::system::names().map(|name| name[..].into()))
}

#[native(name = "_libc_version")]
fn libc_version() -> &'static [u8] {
    keshi_os::system::c_library_version()
}
