//! Starting, replacing and waiting for processes.

use crate::io::{Target, error_text};
use crate::{Arguments, Category, Context, LIST, Result, Vm};
use keshi_runtime::io::{Access, check};
use keshi_runtime::{Io, Value, flag};
use std::ffi::CString;
use std::{io, ptr};

unsafe extern "C" {
    static environ: *const *mut libc::c_char;
}

pub(super) fn register(vm: &mut Vm) {
    vm.add_builtins(&[
        ("fork", |vm, _, _| Ok(vm.fork().into())),
        ("wait", |vm, _, _| vm.wait_for(-1, 0).map(Value::from)),
        ("waitpid", |vm, arguments, _| {
            let (process, flags) = (vm.to_int(arguments.at(0))?, vm.to_int(arguments.at(1))?);
            vm.wait_for(process as i32, flags as i32).map(Value::from)
        }),
        ("system", system),
        ("exec", exec),
        ("readpipe", readpipe),
        ("getppid", |_, _, _| Ok(std::os::unix::process::parent_id().into())),
        ("getpgrp", |vm, arguments, _| {
            numeric_call(vm, libc::SYS_getpgid, arguments).map(|group| group.unwrap_or(-1).into())
        }),
        ("setpgrp", |vm, arguments, _| Ok((numeric_call(vm, libc::SYS_setpgid, arguments)?.is_some() as i64).into())),
        ("setpriority", |vm, arguments, _| {
            Ok((numeric_call(vm, libc::SYS_setpriority, arguments)?.is_some() as i64).into())
        }),
        // The kernel adds an offset, to keep the priority apart from an error.
        ("getpriority", |vm, arguments, _| {
            Ok(numeric_call(vm, libc::SYS_getpriority, arguments)?.map_or(-1, |raw| 20 - raw).into())
        }),
        ("syscall", syscall),
    ]);
}

/// A system call that takes up to three integers and no memory.
fn numeric_call(vm: &mut Vm, call: i64, arguments: &[Value]) -> Result<Option<i64>> {
    let mut numbers = [0; 3];
    for (number, argument) in numbers.iter_mut().zip(arguments) {
        *number = vm.to_int(argument)?;
    }
    // SAFETY: the callers name only calls that take no pointers.
    Ok(vm.outcome(check(unsafe { libc::syscall(call, numbers[0], numbers[1], numbers[2]) })))
}

fn syscall(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    if arguments.len() > 7 {
        return Err(vm.error("Too many args to syscall"));
    }
    vm.stop_threads();
    let (mut words, mut buffers) = ([0i64; 7], Vec::new());
    for (index, argument) in arguments.iter().enumerate() {
        words[index] = match vm.fetch(argument)? {
            Value::Str(text) if index > 0 => {
                let mut buffer = [text.bytes(), b"\0"].concat();
                let address = buffer.as_mut_ptr() as i64;
                buffers.push((argument, buffer));
                address
            }
            number => number.plain_number().to_int(),
        };
    }
    // SAFETY: asking for a raw system call makes the program answerable for its arguments, as in perl.
    let result = vm
        .outcome(check(unsafe { libc::syscall(words[0], words[1], words[2], words[3], words[4], words[5], words[6]) }));
    for (argument, buffer) in buffers {
        if matches!(argument, Value::Cell(cell) if !cell.has(flag::READ_ONLY)) {
            vm.assign(argument, buffer[..buffer.len() - 1].into())?;
        }
    }
    Ok(result.unwrap_or(-1).into())
}

pub(crate) struct Command {
    program: CString,
    words: Vec<CString>,
    /// The command line ended in `2>&1`.
    merges_errors: bool,
}

fn c_string(bytes: &[u8]) -> CString {
    CString::new(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).unwrap_or_default()
}

/// `%ENV` as a child takes it, where that is not the process's environment.
fn own_environment(vm: &mut Vm) -> Result<Vec<CString>> {
    let variables = vm.glob("ENV").hash();
    let entry = |(key, value): (keshi_runtime::Str, Value)| {
        c_string(&[key.bytes(), b"=", value.read().plain_str().bytes()].concat())
    };
    Ok(vm.hash_entries(&variables)?.into_iter().map(entry).collect())
}

fn needs_shell(line: &[u8]) -> bool {
    let first = line.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    let name_length = first.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
    matches!(first, b"." | b"exec")
        || first.get(name_length) == Some(&b'=')
        || line.iter().any(|byte| b"$&*(){}[]'\";\\|?<>~`\n".contains(byte))
}

impl Command {
    /// `program` is the indirect object, or a hole. One word alone is a command line.
    pub(crate) fn new(vm: &mut Vm, program: &Value, words: &[Value]) -> Result<Command> {
        let mut words = words.iter().map(|word| Ok(c_string(vm.to_str(word)?.bytes()))).collect::<Result<Vec<_>>>()?;
        if !matches!(program, Value::Hole) {
            return Ok(Command { program: c_string(vm.to_str(program)?.bytes()), words, merges_errors: false });
        }
        let mut merges_errors = false;
        if let [line] = &words[..] {
            let whole = line.to_bytes().trim_ascii_start();
            let head = whole.trim_ascii_end().strip_suffix(b"2>&1");
            let head = head.filter(|head| head.last().is_some_and(u8::is_ascii_whitespace));
            let text = head.unwrap_or(whole.strip_suffix(b"\n").unwrap_or(whole));
            if needs_shell(text) {
                let words = vec![c"sh".into(), c"-c".into(), c_string(whole)];
                return Ok(Command { program: c"/bin/sh".into(), words, merges_errors });
            }
            merges_errors = head.is_some();
            words = text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).map(c_string).collect();
        }
        Ok(Command { program: words.first().cloned().unwrap_or_default(), words, merges_errors })
    }

    fn pointers(&self) -> Vec<*mut libc::c_char> {
        self.words.iter().map(|word| word.as_ptr().cast_mut()).chain([ptr::null_mut()]).collect()
    }

    fn report(&self, vm: &mut Vm, errno: i32) -> Result<()> {
        vm.warn(Category::Exec, format!("Can't exec \"{}\": {}", self.program.to_string_lossy(), error_text(errno)))?;
        vm.files.errno = errno;
        Ok(())
    }

    /// Starts a child, in which the first descriptor of `redirection` takes the number of the second.
    pub(crate) fn spawn(mut self, vm: &mut Vm, redirection: Option<(i32, i32)>) -> Result<Option<i32>> {
        vm.flush_all();
        let own = vm.options.has_own_environment.then(|| own_environment(vm)).transpose()?;
        let own: Option<Vec<_>> =
            own.as_ref().map(|own| own.iter().map(|it| it.as_ptr().cast_mut()).chain([ptr::null_mut()]).collect());
        let mut child = 0;
        // SAFETY: the actions are initialised before use, and both lists end in null and outlive the call.
        let errno = unsafe {
            let mut actions = std::mem::zeroed();
            libc::posix_spawn_file_actions_init(&mut actions);
            redirection.map(|(from, to)| libc::posix_spawn_file_actions_adddup2(&mut actions, from, to));
            if self.merges_errors {
                libc::posix_spawn_file_actions_adddup2(&mut actions, 1, 2);
            }
            // Left alone, the C library has the child ignore the two signals that it keeps for itself.
            let (mut attributes, mut reserved) = (std::mem::zeroed(), [0u64; 16]);
            reserved[0] = 3 << 31;
            libc::posix_spawnattr_init(&mut attributes);
            libc::posix_spawnattr_setsigdefault(&mut attributes, reserved.as_ptr().cast());
            libc::posix_spawnattr_setflags(&mut attributes, libc::POSIX_SPAWN_SETSIGDEF as i16);
            let errno = libc::posix_spawnp(
                &mut child,
                self.program.as_ptr(),
                &actions,
                &attributes,
                self.pointers().as_ptr(),
                own.as_ref().map_or(environ, Vec::as_ptr),
            );
            libc::posix_spawn_file_actions_destroy(&mut actions);
            errno
        };
        match errno {
            0 => Ok(Some(child)),
            // A script without a `#!` line is the shell's.
            libc::ENOEXEC if self.program.as_c_str() != c"/bin/sh" => {
                let script = std::mem::replace(&mut self.program, c"/bin/sh".into());
                self.words
                    .splice(..self.words.len().min(1), [c"sh".into(), c"-c".into(), c"\"$0\" \"$@\"".into(), script]);
                self.spawn(vm, redirection)
            }
            _ => self.report(vm, errno).map(|()| None),
        }
    }
}

impl Vm {
    pub(crate) fn fork(&mut self) -> Option<i32> {
        self.flush_all();
        self.stop_threads();
        // SAFETY: the interpreter has no other threads, so the child's memory is consistent.
        let child = self.outcome(check(unsafe { libc::fork() }));
        if child == Some(0) {
            self.forget_signals();
        }
        self.split_seeds(child == Some(0));
        child
    }

    /// `waitpid`, which sets `$?`.
    pub(crate) fn wait_for(&mut self, process: i32, flags: i32) -> Result<i32> {
        let mut status = 0;
        // SAFETY: the pointer is to a local.
        let found = self.patiently(|| check(unsafe { libc::waitpid(process, &mut status, flags) }))?.unwrap_or(-1);
        self.files.set_child_status(if found > 0 { status } else { -1 });
        Ok(found)
    }
}

fn system(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let command = Command::new(vm, arguments.at(0), arguments.rest(1))?;
    if command.words.is_empty() && arguments.len() == 2 {
        vm.files.set_child_status(255 << 8);
        return Ok((255 << 8).into());
    }
    let Some(child) = command.spawn(vm, None)? else {
        vm.files.set_child_status(-1);
        return Ok((-1).into());
    };
    // The keyboard's signals are for the child, and a handler for SIGCHLD must not take its status.
    // SAFETY: all zeros is a valid action and an empty set, and every pointer is to a local.
    let waited = unsafe {
        let ignore = libc::sigaction { sa_sigaction: libc::SIG_IGN, ..std::mem::zeroed() };
        let (mut saved, mut blocked, mut mask) = ([ignore; 2], std::mem::zeroed(), std::mem::zeroed());
        libc::sigaddset(&mut blocked, libc::SIGCHLD);
        libc::sigprocmask(libc::SIG_BLOCK, &blocked, &mut mask);
        libc::sigaction(libc::SIGINT, &ignore, &mut saved[0]);
        libc::sigaction(libc::SIGQUIT, &ignore, &mut saved[1]);
        let waited = vm.wait_for(child, 0);
        libc::sigaction(libc::SIGINT, &saved[0], ptr::null_mut());
        libc::sigaction(libc::SIGQUIT, &saved[1], ptr::null_mut());
        libc::sigprocmask(libc::SIG_SETMASK, &mask, ptr::null_mut());
        waited
    };
    waited.map(|_| vm.files.child_status.into())
}

fn exec(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let command = Command::new(vm, arguments.at(0), arguments.rest(1))?;
    vm.flush_all();
    // SAFETY: the list ends in null and outlives the call.
    unsafe {
        if command.merges_errors {
            libc::dup2(1, 2);
        }
        libc::execvp(command.program.as_ptr(), command.pointers().as_ptr().cast())
    };
    command.report(vm, io::Error::last_os_error().raw_os_error().unwrap_or(0)).map(|()| 0.into())
}

fn readpipe(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let command = vm.to_str(arguments.at(0))?;
    let Some(mut stream) = vm.open_pipe(&[command.into()], Access::READ)? else {
        vm.files.set_child_status(-1);
        return Ok(LIST);
    };
    let (child, io) = (stream.child.take().unwrap_or(-1), Io::new());
    let stream = vm.with_default_layers(stream)?;
    io.handle.borrow_mut().stream = stream;
    let target = Target { glob: None, io: Some(io) };
    let separator = if context == Context::List { vm.record_separator() } else { Value::Undef };
    while let Some(record) = vm.read_record(&target, &separator, context != Context::List)? {
        vm.push(record);
    }
    drop(target);
    vm.wait_for(child, 0).map(|_| LIST)
}
