//! Building one image: the interpreter as it is after the compile phase, for one `$0` and one list of arguments.

use crate::apart::{self, Kind, Report};
use crate::{Recipe, arena};
use keshi_runtime::Str;
use keshi_vm::{Mode, Program, Settings, Vm};
use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStrExt;

/// A shorter value could be found from its digest anyway.
const SHORTEST_SECRET: usize = 6;
/// A trial that takes longer is given up.
const MOST_SECONDS: u32 = 60;

/// How a program is started.
#[derive(Clone, PartialEq)]
pub struct Start {
    pub name: Option<Vec<u8>>,
    pub arguments: Vec<Vec<u8>>,
}

pub struct Image {
    pub bytes: Vec<u8>,
    pub address: usize,
    pub fingerprint: usize,
    pub tests_name: bool,
    pub tests_arguments: bool,
    pub pins_arguments: bool,
}

impl Start {
    pub fn interpreter(&self, recipe: &dyn Recipe, is_trial: bool) -> Result<(Box<Vm>, Program), i32> {
        let (mut vm, program) = recipe.start(self.arguments.clone()).map_err(|message| {
            eprintln!("{message}.");
            2
        })?;
        vm.options.own_name = self.name.as_deref().map(Str::from_bytes);
        vm.options.journal = Some(apart::note_visit);
        if is_trial {
            // SAFETY: it only sets a timer.
            unsafe { libc::alarm(MOST_SECONDS) };
        }
        Ok((vm, program))
    }
}

/// The report has a record of what was built, or of an obstacle, unless the program ended. Without settings it is baked.
pub fn build(
    recipe: &dyn Recipe,
    start: &Start,
    settings: Option<Settings>,
    offset: usize,
) -> io::Result<(Report, Option<Image>)> {
    let mut report = apart::run(|| compile(recipe, start, settings, offset).unwrap_or_else(|status| status))?;
    let image = report.take(Kind::Built).map(|mut built| {
        let (address, fingerprint) = (built.number(1), built.number(2));
        let [tests_name, tests_arguments, pins_arguments] = std::array::from_fn(|index| built.fields[3][index] != 0);
        Image { bytes: built.fields.swap_remove(0), address, fingerprint, tests_name, tests_arguments, pins_arguments }
    });
    Ok((report, image))
}

fn compile(recipe: &dyn Recipe, start: &Start, settings: Option<Settings>, offset: usize) -> Result<i32, i32> {
    let (environment, process): (Vec<_>, _) = (std::env::vars_os().collect(), std::process::id());
    let is_trial = settings.is_some_and(|settings| settings.is_trial);
    arena::open(offset);
    let (mut vm, program) = start.interpreter(recipe, is_trial)?;
    if !arena::contains((&raw const *vm).cast()) {
        eprintln!("Only the keshi command can freeze a program.");
        return Err(2);
    }
    let findings = vm.on_large_stack(|vm| {
        let stops = program.mode != Mode::Run;
        match vm.compile_for_freezing(program, settings) {
            _ if std::process::id() != process => Err(0),
            Ok(()) if !stops && !vm.provenance().stops_after_checks => Ok(vm.freeze()),
            _ if is_trial => Err(1),
            outcome => Err(vm.end_program(outcome)),
        }
    })?;
    findings.directories.iter().for_each(|directory| apart::write(Kind::Directory, &[directory]));
    findings.inputs.iter().for_each(|input| apart::write(Kind::Input, &input.each_ref().map(String::as_bytes)));
    if let Some(obstacle) = findings.obstacle.as_deref().or(recipe.obstacle().filter(|_| settings.is_some())) {
        apart::write(Kind::Obstacle, &[obstacle.as_bytes()]);
        return Ok(0);
    }
    for (name, _) in std::env::vars_os().filter(|variable| settings.is_none() && !environment.contains(variable)) {
        apart::write(Kind::Note, &[format!("the change to $ENV{{{}}} is not kept", name.display()).as_bytes()]);
    }
    // What was made of a value cannot be looked for. A path of the library is in the image whatever the environment was.
    let is_secret = |(name, value): &&(OsString, OsString)| {
        let is_in = |path: &Vec<u8>| memchr::memmem::find(path, value.as_bytes()).is_some();
        findings.exposed_variables.iter().any(|exposed| **exposed == *name)
            && value.len() >= SHORTEST_SECRET
            && !findings.directories.iter().chain(&start.name).any(is_in)
    };
    if let Some((name, _)) = environment.iter().find(is_secret) {
        let obstacle = format!("it might hold the value of $ENV{{{}}}, which is set here", name.display());
        apart::write(Kind::Obstacle, &[obstacle.as_bytes()]);
        return Ok(0);
    }
    let flags = [findings.tests_name, findings.tests_arguments, findings.pins_arguments].map(u8::from);
    let (fingerprint, address) = (findings.fingerprint.to_ne_bytes(), Box::into_raw(vm).expose_provenance());
    drop(findings);
    // The values that the program has set were allocated in the arena.
    std::env::vars_os().for_each(|(name, _)| drop(keshi_os::environment::remove(&keshi_os::c_string(name.as_bytes()))));
    // SAFETY: the interpreter is never used again.
    let bytes = unsafe { arena::close(offset) };
    apart::write(Kind::Built, &[bytes, &address.to_ne_bytes(), &fingerprint, &flags]);
    Ok(0)
}
