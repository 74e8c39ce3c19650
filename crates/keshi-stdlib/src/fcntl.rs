//! Fcntl.

use keshi_os::constants::{OTHER_FILE_FLAGS, STANDARD_FILE_FLAGS};
use keshi_os::file::{S_IFBLK, S_IFCHR, S_IFDIR, S_IFIFO, S_IFLNK, S_IFMT, S_IFREG, S_IFSOCK};
use keshi_vm::native::Given;
use keshi_vm::{Result, Vm, native};

const KINDS: [(&str, u32); 7] = [
    ("S_ISREG", S_IFREG),
    ("S_ISDIR", S_IFDIR),
    ("S_ISLNK", S_IFLNK),
    ("S_ISSOCK", S_IFSOCK),
    ("S_ISBLK", S_IFBLK),
    ("S_ISCHR", S_IFCHR),
    ("S_ISFIFO", S_IFIFO),
];

pub fn install(vm: &mut Vm) -> Result<()> {
    crate::define_constants(vm, "Fcntl", STANDARD_FILE_FLAGS);
    vm.define_family("Fcntl", &IS_OF_KIND, KINDS);
    crate::define_constants(vm, "Fcntl", OTHER_FILE_FLAGS);
    vm.define_subs("Fcntl", &[PERMISSIONS, KIND]);
    crate::declare_missing_exports(vm, "Fcntl");

    // This one is a function.
    vm.glob("Fcntl::S_ISWHT").replace_code(None);
    Ok(())
}

/// The part that POSIX has too. They are the same subs, so that importing from both modules redefines nothing.
pub fn share_standard(vm: &mut Vm, package: &str) {
    let (source, target) = (vm.package("Fcntl"), vm.package(package));
    for name in STANDARD_FILE_FLAGS.iter().map(|flag| flag.0).chain(KINDS.map(|kind| kind.0)) {
        let code = vm.glob_in(&source, name).code();
        vm.glob_in(&target, name).replace_code(code);
    }
}

#[native]
fn is_of_kind(#[shared] &kind: &u32, mode: u32) -> bool {
    mode & S_IFMT == kind
}

#[native(name = "S_IMODE")]
fn permissions(mode: u32) -> u32 {
    mode & 0o7777
}

/// Without a mode it gives the mask.
#[native(name = "S_IFMT")]
fn kind(mode: Given<u32>) -> u32 {
    mode.or(u32::MAX) & S_IFMT
}
