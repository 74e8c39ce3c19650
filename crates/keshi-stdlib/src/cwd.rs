//! Cwd.

use keshi_os::errno::{self, ELOOP};
use keshi_os::file::as_path;
use keshi_runtime::{Str, Value};
use keshi_vm::{Result, Vm, native};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs("Cwd", &[GETCWD, BSD_REALPATH]);
    crate::file_spec::install(vm);
    Ok(())
}

fn to_value(path: PathBuf) -> Str {
    Str::from_bytes(path.as_os_str().as_encoded_bytes())
}

#[native]
pub fn getcwd(vm: &mut Vm) -> Value {
    let path = vm.outcome(std::env::current_dir()).map(to_value);
    vm.tainted(path.into())
}

#[native]
fn bsd_realpath(vm: &mut Vm, path: Option<&Value>) -> Result<Value> {
    let name = path.filter(|name| !name.plain_str().is_empty()).cloned().unwrap_or(".".into());
    let Some(name) = vm.to_path(&name, "abs_path")? else { return Ok(Value::Undef) };
    let resolved = resolve(as_path(&name)).or_else(|error| match vm.pack().and_then(|it| it.find(name.to_bytes())) {
        Some(_) => std::path::absolute(as_path(&name)).map(|path| keshi_vm::io::normalized(&path)),
        None => Err(error),
    });
    let resolved = vm.outcome(resolved);
    Ok(vm.tainted(resolved.map(to_value).into()))
}

/// Unlike `realpath`, this lets the last part be missing, and steps back from a file as from a directory.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let parts = |path: &Path| -> Vec<_> {
        path.as_os_str().as_bytes().rsplit(|&byte| byte == b'/').map(<[u8]>::to_vec).collect()
    };
    let mut resolved = if path.is_absolute() { "/".into() } else { std::env::current_dir()? };
    let (mut pending, mut links) = (parts(path), 0);
    while let Some(part) = pending.pop() {
        match &*part {
            b"" | b"." => continue,
            b".." => {
                resolved.pop();
                continue;
            }
            name => resolved.push(OsStr::from_bytes(name)),
        }
        match fs::symlink_metadata(&resolved) {
            Err(error) if error.kind() != io::ErrorKind::NotFound || !pending.is_empty() => return Err(error),
            Ok(found) if found.is_symlink() => {
                links += 1;
                if links > MOST_LINKS {
                    return Err(errno::error(ELOOP));
                }
                let target = fs::read_link(&resolved)?;
                resolved.pop();
                if target.is_absolute() {
                    resolved = "/".into();
                }
                pending.extend(parts(&target));
            }
            _ => {}
        }
    }
    Ok(resolved)
}
