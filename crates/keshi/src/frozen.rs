//! The command's two ends of `--compile`: building a frozen program, and being one.

use crate::command::{Refusal, install_jit};
use keshi_image::Request;
use keshi_vm::{Program, Vm};
use std::collections::VecDeque;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

pub(crate) fn build(vm: Box<Vm>, program: Program, mut request: Request) -> Result<i32, Refusal> {
    let refuse = |message: String| Refusal(message + ".", 2);
    // The program may change directory while it is compiled.
    request.output = std::path::absolute(&request.output)
        .map_err(|_| refuse("Name the executable with -o, as in: keshi --compile -o app app.pl".into()))?;
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    if identity(&request.output).is_some_and(|output| Some(output) == program.path.as_deref().and_then(identity)) {
        return Err(refuse(format!("Can't write {}: it is the program's source", request.output.display())));
    }
    request.native_modules.extend(keshi_stdlib::native_modules());
    match keshi_image::freeze(vm, program, &request) {
        Ok(summary) => eprint!("{summary}"),
        Err((Some(message), _)) => return Err(refuse(message)),
        Err((None, status)) => return Ok(status),
    }
    Ok(0)
}

pub(crate) fn resume(loaded: Result<Box<Vm>, &str>, arguments: VecDeque<Vec<u8>>) -> Result<i32, Refusal> {
    let name = std::env::args_os().next().unwrap_or_default();
    let vm = Box::leak(loaded.map_err(|problem| Refusal(format!("{}: {problem}.", name.display()), 126))?);
    vm.thaw(name.as_bytes(), arguments.into_iter());
    install_jit(vm, None)?;
    Ok(vm.on_large_stack(Vm::resume_program))
}
