//! The command's two ends of coverage: `--cover` and `--cover-report`.

use keshi_vm::Vm;
use std::collections::VecDeque;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

const VARIABLE: &str = "KESHI_COVER";

fn path(bytes: &[u8]) -> PathBuf {
    OsString::from_vec(bytes.into()).into()
}

/// Starts counting if the switch or the environment asks for it. `@INC` has only the installed library so far.
pub(crate) fn start(vm: &mut Vm, chosen: Option<PathBuf>) -> Result<(), String> {
    // A set-id program must not write where its caller says.
    let inherited =
        || std::env::var_os(VARIABLE).filter(|it| !it.is_empty() && !keshi_os::identity::started_with_privileges());
    let Some(directory) = chosen.or_else(|| inherited().map(PathBuf::from)) else { return Ok(()) };
    let listed = vm.glob("INC").array().to_vec().into_iter().map(|entry| path(entry.plain_str().bytes()));
    let installed = listed.chain(vm.options.unlisted_library.iter().map(|(directory, _)| path(directory))).collect();
    let directory = keshi_cover::start(vm, &directory, installed)?;
    crate::command::export(vm, VARIABLE, directory.as_os_str().as_bytes())
}

/// Takes the arguments after `--cover-report`, and returns the exit status.
pub(crate) fn report(arguments: VecDeque<Vec<u8>>) -> Result<i32, String> {
    let paths: Vec<PathBuf> = arguments.iter().map(|argument| path(argument)).collect();
    let (directory, wanted) =
        paths.split_first().ok_or("Usage: keshi --cover-report DIRECTORY [FILE-OR-DIRECTORY...]")?;
    keshi_cover::report(directory, wanted)
}
