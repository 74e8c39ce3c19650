//! The command's two ends of `--compile`: building a frozen program, and being one.

use crate::command::{self, Refusal};
use crate::switches::Switches;
use keshi_image::{Failure, Frozen, Library, Recipe, Request};
use keshi_vm::{Mount, Program, TaintMode, Vm};
use std::collections::VecDeque;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

#[derive(Clone)]
struct Launch {
    switches: Switches,
    program: Program,
    library: Vec<Vec<u8>>,
    borrowed_library: Vec<Vec<u8>>,
}

impl Recipe for Launch {
    fn start(&self, arguments: Vec<Vec<u8>>) -> Result<(Box<Vm>, Program), String> {
        let (mut switches, mut program) = (self.switches.clone(), self.program.clone());
        switches.inherit_unicode()?;
        let taint_mode = if command::runs_for_another_user() { Some(TaintMode::Die) } else { switches.taint_mode };
        let mut vm = crate::bare_interpreter(taint_mode, &self.library);
        vm.options.borrowed_library = self.borrowed_library.clone();
        command::configure(&mut vm, &switches, arguments.into(), &mut program.prologue)?;
        Ok((vm, program))
    }

    fn run(&self, vm: Box<Vm>, program: Program) -> i32 {
        finish(Box::leak(vm), |vm| vm.run_program(program)).unwrap_or_else(Refusal::report)
    }

    fn copy(&self) -> Box<dyn Recipe> {
        Box::new(Launch { program: Program { path: None, ..self.program.clone() }, ..self.clone() })
    }

    fn program(&self) -> &Program {
        &self.program
    }

    fn library(&self) -> &[Vec<u8>] {
        &self.library
    }

    fn obstacle(&self) -> Option<&'static str> {
        self.switches.sets_variables.then_some("-s makes variables of its arguments")
    }
}

fn finish(vm: &mut Vm, run: impl FnOnce(&mut Vm) -> i32) -> Result<i32, Refusal> {
    command::install_jit(vm, None)?;
    Ok(vm.on_large_stack(run))
}

/// `vm` is only asked for its library.
pub(crate) fn build(
    vm: &mut Vm,
    switches: Switches,
    program: Program,
    arguments: VecDeque<Vec<u8>>,
    mut request: Request,
) -> Result<i32, Refusal> {
    let refuse = |message: String| Refusal(message + ".", 2);
    request.output = std::path::absolute(&request.output)
        .map_err(|_| refuse("Name the executable with -o, as in: keshi --compile -o app app.pl".into()))?;
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    if identity(&request.output).is_some_and(|output| Some(output) == program.path.as_deref().and_then(identity)) {
        return Err(refuse(format!("Can't write {}: it is the program's source", request.output.display())));
    }
    let borrowed_library = std::mem::take(&mut vm.options.borrowed_library);
    let launch = Launch { switches, program, library: vm.library_to_freeze(), borrowed_library };
    let native_modules = keshi_stdlib::native_modules().collect();
    let library = Library { embedded: keshi_stdlib::embedded, native_modules, contact: keshi_stdlib::contact };
    match keshi_image::freeze(&launch, arguments.into(), &request, &library) {
        Ok(summary) => eprint!("{summary}"),
        Err(Failure::Message(message)) => return Err(refuse(message)),
        Err(Failure::Status(status)) => return Ok(status),
    }
    Ok(0)
}

/// Whether this process was started as `$^X`, and so is to be a plain Perl.
///
/// It goes by the path that was executed. The caller chooses the first argument, and would gain by that whatever the
/// program is allowed to do, so that counts only in the `#!` line of a script.
fn is_plain_perl(name: &Path) -> bool {
    let is_script = || {
        let mut start = [0; 2];
        std::fs::File::open(name).and_then(|file| file.read_exact_at(&mut start, 0)).is_ok() && start == *b"#!"
    };
    let first = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    (Mount::is_interpreter(name) || Mount::is_interpreter(&first) && is_script())
        && !keshi_os::identity::started_with_privileges()
}

pub(crate) fn start(loaded: Result<&'static Frozen, &str>, mut arguments: VecDeque<Vec<u8>>) -> Result<i32, Refusal> {
    let name = keshi_image::started_as();
    let frozen = loaded.map_err(|problem| Refusal(format!("{}: {problem}.", name.display()), 126))?;
    let executable = std::env::current_exe().or_else(|_| name.canonicalize()).unwrap_or_else(|_| name.clone());
    let mut mount = Mount { pack: &frozen.pack, runs_program: !is_plain_perl(&name), name, executable };
    if !mount.runs_program {
        let Some(own) = arguments.pop_front_if(|script| mount.is_executable(script)) else {
            return command::run_as_perl(arguments, Some(mount));
        };
        (mount.name, mount.runs_program) = (keshi_os::file::as_path(&keshi_os::c_string(&own)).into(), true);
    }
    let arguments = Vec::from(arguments);
    let is_tracing = std::env::var_os("KESHI_DEBUG").is_some();
    command::warn_of_locale();
    keshi_vm::process::adopt_process();
    for vm in frozen.images() {
        vm.options.is_tracing |= is_tracing;
        if command::runs_for_another_user() && !vm.is_tainting() && !frozen.is_baked {
            break;
        }
        match vm.thaw(mount.clone(), &arguments) {
            Ok(()) => return finish(vm, Vm::resume_program),
            Err(reason) => vm.trace(format_args!("an image is not used, because {reason}")),
        }
    }
    if frozen.is_baked {
        return Err(Refusal(
            format!("{}: it was baked on a processor with AVX2, which this one lacks.", mount.name.display()),
            126,
        ));
    }
    let (mut vm, program) = frozen.recipe.start(arguments)?;
    vm.options.is_tracing |= is_tracing;
    vm.mount(mount);
    Ok(frozen.recipe.run(vm, program))
}
