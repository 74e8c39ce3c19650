//! From a command line to a running program.

use crate::library;
use crate::switches::{self, Query, Switches};
use keshi_os::identity::{self, Role, group, user};
use keshi_runtime::{Str, Value};
use keshi_vm::{Mount, Program, Vm, native};
use std::collections::VecDeque;
use std::ffi::OsStr;
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

/// Why nothing was run: a message and an exit status.
pub(crate) struct Refusal(pub String, pub i32);

impl Refusal {
    pub fn report(self) -> i32 {
        eprintln!("{}", self.0);
        self.1
    }
}

impl From<String> for Refusal {
    fn from(message: String) -> Refusal {
        Refusal(message + ".", 255)
    }
}

/// Does what the `keshi` command does with these arguments, and returns its exit status.
pub fn run_command(arguments: Vec<Vec<u8>>) -> i32 {
    let outcome = match keshi_image::load() {
        Some(frozen) => crate::frozen::start(frozen, arguments.into()),
        None => run_as_perl(arguments.into(), None),
    };
    outcome.unwrap_or_else(Refusal::report)
}

fn environment(name: &str) -> Option<Vec<u8>> {
    std::env::var_os(name).map(OsStringExt::into_vec)
}

fn words(text: &[u8]) -> VecDeque<Vec<u8>> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).map(Vec::from).collect()
}

/// There is a mount if this is a frozen program that has been started as `$^X`.
pub(crate) fn run_as_perl(mut arguments: VecDeque<Vec<u8>>, mount: Option<Mount>) -> Result<i32, Refusal> {
    let as_given = arguments.clone();
    if arguments.pop_front_if(|first| first == b"--check").is_some() {
        return crate::check::run(arguments).map_err(|message| Refusal(message, 2));
    }
    if arguments.pop_front_if(|first| first == b"--lsp").is_some() {
        return crate::check::serve(arguments).map_err(|message| Refusal(message, 2));
    }
    if arguments.pop_front_if(|first| first == b"--cover-report").is_some() {
        return crate::cover::report(arguments).map_err(|message| Refusal(message, 2));
    }
    let mut switches = Switches::default();
    switches.read(&mut arguments)?;
    if switches.freezing.is_some() && mount.is_some() {
        return Err(Refusal("A frozen program can't freeze another.".into(), 2));
    }
    if runs_for_another_user() {
        switches.taint_mode = Some(keshi_vm::TaintMode::Die);
    }
    let own_directories = switches.include_directories.len();
    for word in words(&environment("PERL5OPT").unwrap_or_default()) {
        if switches.taint_mode.is_some() {
            break;
        }
        let word = if word.starts_with(b"-") { word } else { [b"-", &word[..]].concat() };
        match word.get(1) {
            Some(&letter) if !b"CDIMTUWdmtw".contains(&letter) => {
                return Err(format!("Illegal switch in PERL5OPT: -{}", char::from(letter)).into());
            }
            _ => switches.read(&mut [word].into())?,
        }
    }
    switches.include_directories[own_directories..].reverse();
    switches.include_directories.rotate_left(own_directories);
    match switches.query.clone() {
        Some(Query::Help) => return Ok(show(include_str!("usage.txt"))),
        Some(Query::Version) => {
            let (machine, version) = (keshi_stdlib::ARCHITECTURE, env!("CARGO_PKG_VERSION"));
            return Ok(show(&format!(
                "\nThis is perl 5, version 44, subversion 0 (v5.44.0) built for {machine}, \
                 as Keshi {version} implements it.\n\n"
            )));
        }
        Some(Query::Configuration(names)) => {
            let show = |name: &Vec<u8>| [b"Config::config_vars(q\0", &name[..], b"\0);"].concat();
            let report =
                if names.is_empty() { library::REPORT.into() } else { names.iter().flat_map(show).collect::<Vec<_>>() };
            switches.code = Some([b"use Config;", &report[..]].concat());
        }
        None => {}
    }
    if switches.is_interactive {
        switches.code.get_or_insert_default();
    }
    switches.inherit_unicode()?;
    warn_of_locale();
    let mut program = load_program(&mut switches, &mut arguments, &as_given, mount.as_ref())?;
    (program.prologue, program.epilogue) = switches.wrapping();
    program.mode = switches.mode;
    let mut vm = crate::interpreter_with(switches.taint_mode);
    if switches.freezing.is_some() && (switches.debugging.is_some() || switches.cover.is_some()) {
        return Err(Refusal("A program can't be frozen with -d or --cover.".into(), 2));
    } else if switches.freezing.is_none() && mount.is_none() {
        crate::cover::start(&mut vm, switches.cover.take())?;
    }
    add_directories(&mut vm, &switches, mount);
    if keshi_vm::process::adopt_process() && switches.warns {
        eprintln!("Can't ignore signal CHLD, forcing to default.");
    }
    if let Some(request) = switches.freezing.take() {
        return crate::frozen::build(&mut vm, switches, program, arguments, request);
    }
    if let Some(debugging) = &switches.debugging {
        crate::debugger::start(&mut vm, debugging, &mut program.prologue)?;
    }
    configure(&mut vm, &switches, arguments, &mut program.prologue)?;
    install_jit(&mut vm, switches.jit_mode)?;
    let profiler = switches.profile.map(|path| crate::profile::start(&mut vm, &path)).transpose()?;
    let status = vm.on_large_stack(|vm| match switches.is_interactive {
        true => crate::repl::run(vm, &[program.prologue, program.text].concat()),
        false => vm.run_program(program),
    });
    profiler.map_or(Ok(()), |profiler| profiler.finish(&mut vm))?;
    // The process is about to end, and freeing everything would only delay that.
    std::mem::forget(vm);
    Ok(status)
}

pub(crate) fn warn_of_locale() {
    if let Some(warning) = keshi_vm::process::missing_locale_warning() {
        // Standard error may be closed.
        drop(std::io::stderr().write_all(warning.as_bytes()));
    }
}

#[native]
fn live_blocks() -> Option<i64> {
    keshi_image::live_blocks().map(|count| count as i64)
}

/// Objects that exist, but that nothing leads to.
#[native]
fn lost_objects(vm: &mut Vm) -> Option<i64> {
    let reachable = vm.reachable(Vec::new()).len() as isize;
    keshi_runtime::live_objects().map(|live| (live - reachable) as i64)
}

/// A set-id program always checks taint.
pub(crate) fn runs_for_another_user() -> bool {
    identity::started_with_privileges()
        && user(Role::Real) != 0
        && (user(Role::Real) != user(Role::Effective) || group(Role::Real) != group(Role::Effective))
}

pub(crate) fn install_jit(vm: &mut Vm, chosen: Option<keshi_vm::JitMode>) -> Result<(), String> {
    let inherited =
        || environment("KESHI_JIT").filter(|mode| !mode.is_empty()).map(|mode| switches::parse_jit_mode(&mode));
    vm.options.jit_mode = chosen.map(Ok).or_else(inherited).transpose()?.unwrap_or_default();
    #[cfg(feature = "jit")]
    keshi_jit::install(vm);
    Ok(())
}

fn show(text: &str) -> i32 {
    i32::from(std::io::stdout().write_all(text.as_bytes()).is_err())
}

fn load_program(
    switches: &mut Switches,
    arguments: &mut VecDeque<Vec<u8>>,
    as_given: &VecDeque<Vec<u8>>,
    mount: Option<&Mount>,
) -> Result<Program, Refusal> {
    let packed = |name: &Vec<u8>| mount?.contents(name)?.bytes();
    let mut program = match switches.code.take() {
        Some(_) if switches.extracts.is_some() => Program::default(),
        Some(text) => Program { name: b"-e".to_vec(), text, ..Program::default() },
        None if let Some(text) = arguments.front().and_then(packed) => {
            Program { name: arguments.pop_front().unwrap_or_default(), text: text.into(), ..Program::default() }
        }
        None => read_program(arguments.pop_front().unwrap_or_else(|| b"-".to_vec()), switches)?,
    };
    if let Some(directory) = &switches.extracts {
        program.skipped = program
            .text
            .split_inclusive(|&byte| byte == b'\n')
            .take_while(|line| !is_perl_line(line))
            .map(<[u8]>::len)
            .sum();
        program.text.drain(..program.skipped);
        if program.text.is_empty() {
            return Err(Refusal("No Perl script found in input".into(), 2));
        }
        program.path = program.path.and_then(|path| std::path::absolute(path).ok());
        if !directory.is_empty() && std::env::set_current_dir(OsStr::from_bytes(directory)).is_err() {
            return Err(format!("Can't chdir to {}", String::from_utf8_lossy(directory)).into());
        }
    }
    let first_line = program.text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let first_line = first_line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(first_line).trim_ascii_start();
    let first_line = first_line.strip_prefix(b":").unwrap_or(first_line);
    let outcome = if is_perl_line(first_line) {
        switches.read_first_line(first_line)
    } else if switches.mode == keshi_vm::Mode::Run && switches.freezing.is_none() {
        first_line.strip_prefix(b"#!").map_or(Ok(()), |line| hand_over(line, as_given))
    } else {
        Ok(())
    };
    outcome.map_err(|message| format!("{message} at {} line 1", String::from_utf8_lossy(&program.name)))?;
    Ok(program)
}

/// Becomes the other interpreter that a `#!` line names, unless that is this program under its present name.
fn hand_over(line: &[u8], arguments: &VecDeque<Vec<u8>>) -> Result<(), String> {
    let (own_path, mut line_words) = (PathBuf::from(std::env::args_os().next().unwrap_or_default()), words(line));
    let is_own = |word: &[u8]| Path::new(OsStr::from_bytes(word)).file_name() == own_path.file_name();
    let is_wanted = !line.split(u8::is_ascii_whitespace).any(is_own) && !line.windows(5).any(|word| word == b"indir");
    let Some(interpreter) = line_words.pop_front().filter(|_| is_wanted) else { return Ok(()) };
    let list = [&interpreter].into_iter().chain(line_words.front()).chain(arguments);
    let list: Vec<_> = list.filter_map(|word| std::ffi::CString::new(word.clone()).ok()).collect();
    if !interpreter.contains(&0) {
        keshi_os::command::exec_file(&list[0], &list);
    }
    Err(format!("Can't exec {}", String::from_utf8_lossy(&interpreter)))
}

fn is_perl_line(line: &[u8]) -> bool {
    line.starts_with(b"#!") && line.windows(4).any(|word| word == b"perl" || word == b"kesh")
}

/// Reads standard input up to the end of the program's first line, and not a byte further: the program may go on to
/// read from it, or to talk over it. Returns whether there is more of the program to come.
fn read_start(text: &mut Vec<u8>, switches: &Switches) -> std::io::Result<bool> {
    let mut input = std::fs::File::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    let (mut byte, mut line) = ([0], 0);
    // These keep the source, so they need all of it.
    let needs_all = switches.freezing.is_some() || switches.explains;
    // UTF-16 has no line that ends in one byte.
    while !needs_all && !matches!(text[..], [0 | 0xfe | 0xff] | [_, 0]) && input.read(&mut byte)? == 1 {
        text.extend(byte);
        if byte == *b"\n" {
            if switches.extracts.is_none() || is_perl_line(&text[line..]) {
                return Ok(true);
            }
            line = text.len();
        }
    }
    input.read_to_end(text).map(|_| false)
}

fn read_program(mut name: Vec<u8>, switches: &Switches) -> Result<Program, Refusal> {
    if switches.searches_path && !name.contains(&b'/') {
        let directories = library::from_environment("PATH").unwrap_or_default();
        let mut paths = directories.into_iter().map(|directory| [directory, b"/".to_vec(), name.clone()].concat());
        let found = paths.find(|path| Path::new(OsStr::from_bytes(path)).is_file());
        name = found.ok_or_else(|| Refusal(format!("Can't find {} on PATH.", String::from_utf8_lossy(&name)), 2))?;
    }
    let (path, mut text) = (PathBuf::from(OsStr::from_bytes(&name)), Vec::new());
    let mut is_unfinished = false;
    let outcome = match &name[..] {
        b"-" => read_start(&mut text, switches).map(|goes_on| is_unfinished = goes_on).map(|()| false),
        _ => std::fs::File::open(&path)
            .and_then(|mut file| file.read_to_end(&mut text).and_then(|_| Ok(file.metadata()?.is_file()))),
    };
    match outcome {
        Ok(is_file) => Ok(Program { name, text, is_unfinished, path: is_file.then_some(path), ..Program::default() }),
        Err(error) => {
            let reason = error.to_string();
            let reason = reason.split(" (os error").next().unwrap_or_default();
            Err(Refusal(
                format!("Can't open perl script \"{}\": {reason}", path.display()),
                error.raw_os_error().unwrap_or(2),
            ))
        }
    }
}

fn set_variable(vm: &mut Vm, name: &str, value: Value) -> Result<(), String> {
    let variable = vm.glob(name).scalar();
    vm.set_scalar(&variable, value).map_err(|_| format!("Can't set ${name} from the command line"))
}

/// Sets a variable of the environment, for the program and its children.
pub(crate) fn export(vm: &mut Vm, name: &str, value: &[u8]) -> Result<(), String> {
    let variables = vm.glob("ENV").hash();
    vm.hash_store(&variables, &name.into(), value.into()).map_err(|_| format!("Can't set {name}"))
}

/// Adds to `@INC` what the switches and the environment name, and what a frozen program has.
fn add_directories(vm: &mut Vm, switches: &Switches, mount: Option<Mount>) {
    let added = library::from_environment("PERL5LIB").or_else(|| library::from_environment("PERLLIB"));
    let added = added.filter(|_| !vm.is_tainting()).unwrap_or_default();
    let directories = vm.glob("INC").array();
    if let Some(mount) = mount {
        let packed = mount.pack.sealed.iter().filter(|directory| *directory != keshi_vm::EMBEDDED_DIRECTORY.as_bytes());
        directories.splice(1, 0, &packed.map(|directory| directory[..].into()).collect::<Vec<_>>());
        vm.mount(mount);
    }
    let included = switches.include_directories.iter().flat_map(|directory| library::with_subdirectories(directory));
    for directory in included.chain(added).rev() {
        directories.unshift(Str::from_bytes(&directory).into());
    }
    if !vm.is_tainting() && environment("PERL_USE_UNSAFE_INC").is_some_and(|value| value == b"1") {
        directories.push(".".into());
    }
}

pub(crate) fn configure(
    vm: &mut Vm,
    switches: &Switches,
    mut arguments: VecDeque<Vec<u8>>,
    prologue: &mut Vec<u8>,
) -> Result<(), String> {
    vm.options.is_tracing = switches.is_tracing;
    vm.provenance_mut().explainer = switches.explains.then_some(keshi_inspect::explain);
    vm.options.forced_warnings = switches.forced_warnings;
    if keshi_image::live_blocks().is_some() {
        vm.define_subs("Internals", &[LIVE_BLOCKS, LOST_OBJECTS]);
    }
    if let Some(layers) = environment("PERLIO").filter(|_| !vm.is_tainting()) {
        vm.set_base_layers(&layers);
    }
    let characters = |codes: &Vec<u32>| {
        let mut text = Str::default();
        codes.iter().for_each(|&code| text.push_char(code));
        Value::from(text)
    };
    let settings = [
        ("\x17", switches.warns.then_some(Value::Int(1))),
        ("/", switches.input_separator.as_ref().map(|separator| separator.as_ref().map(characters).into())),
        ("\\", switches.output_separator.as_ref().map(characters)),
        ("\t", switches.backup_extension.as_ref().map(|extension| Str::from_bytes(extension).into())),
    ];
    for (name, value) in settings {
        value.map_or(Ok(()), |value| set_variable(vm, name, value))?;
    }
    while let Some(switch) =
        arguments.pop_front_if(|argument| switches.sets_variables && argument.len() > 1 && argument[0] == b'-')
    {
        let mut parts = switch[1..].splitn(2, |&byte| byte == b'=');
        let (name, value) = (String::from_utf8_lossy(parts.next().unwrap_or_default()), parts.next());
        if name == "-" {
            break;
        }
        let name = name
            .char_indices()
            .map(|(index, letter)| if letter == '-' && index > 0 && value.is_none() { '_' } else { letter });
        set_variable(
            vm,
            &name.collect::<String>(),
            value.map_or(Value::Int(1), |value| Str::from_bytes(value).into()),
        )?;
    }
    let unicode = switches.unicode.map_or(0, |bits| apply_unicode(vm, bits, prologue));
    let argument = |bytes: Vec<u8>| Str::new(&bytes, unicode & 32 != 0 && str::from_utf8(&bytes).is_ok()).into();
    vm.glob("ARGV").array().extend(arguments.into_iter().map(argument));
    Ok(())
}

/// Obeys `-C`, and returns the bits that took effect.
fn apply_unicode(vm: &mut Vm, bits: u32, prologue: &mut Vec<u8>) -> u32 {
    vm.glob("\x15NICODE").scalar().set(i64::from(bits).into());
    if bits & 64 != 0 && !vm.load_locale() {
        return 0;
    }
    let mut code = String::new();
    for (_, handle) in [(1, "STDIN"), (2, "STDOUT"), (4, "STDERR")].into_iter().filter(|(bit, _)| bits & bit != 0) {
        code += &format!("binmode {handle}, ':utf8';");
    }
    if bits & 24 != 0 {
        let [input, output] = [8, 16].map(|bit| if bits & bit != 0 { ":utf8" } else { "" });
        code += &format!("${{^OPEN}} = \"{input}\\0{output}\";");
    }
    prologue.splice(0..0, format!("BEGIN {{ {code} }}").into_bytes());
    bits
}
