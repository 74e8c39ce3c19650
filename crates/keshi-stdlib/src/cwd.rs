//! Cwd.

use keshi_runtime::{Str, Value};
use keshi_vm::{Arguments, Context, Result, Vm};
use std::path::{Path, PathBuf};
use std::{fs, io};

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_natives("Cwd", &[("getcwd", getcwd), ("bsd_realpath", abs_path)]);
    crate::file_spec::install(vm);
    Ok(())
}
fn to_value(path: PathBuf) -> Str {
    Str::from_bytes(path.as_os_str().as_encoded_bytes())
}

pub fn getcwd(vm: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    let path = vm.outcome(std::env::current_dir()).map(to_value);
    Ok(vm.tainted(path.into()))
}

fn abs_path(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let name = arguments.defined(0).filter(|name| !name.plain_str().is_empty()).cloned().unwrap_or(".".into());
    let resolved =
        vm.to_path(&name, "abs_path")?.and_then(|name| vm.outcome(resolve(keshi_vm::system::as_path(&name))));
    Ok(vm.tainted(resolved.map(to_value).into()))
}

/// Unlike `realpath`, this lets the last part be missing. A loop of links fails with another error, so this ends.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    match (fs::canonicalize(path), path.parent(), path.file_name()) {
        (Err(error), Some(parent), Some(name)) if error.kind() == io::ErrorKind::NotFound => {
            let parent = fs::canonicalize(Path::new(".").join(parent))?;
            fs::read_link(parent.join(name))
                .map_or_else(|_| Ok(parent.join(name)), |target| resolve(&parent.join(target)))
        }
        (result, ..) => result,
    }
}
