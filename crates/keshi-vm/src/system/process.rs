//! Starting, replacing and waiting for processes.

use crate::io::{Target, error_text};
use crate::{Arguments, Category, Context, LIST, Result, Vm};
use keshi_os::command::{self, Redirection};
use keshi_os::unchecked::{self, Operand};
use keshi_os::{c_string, descriptor, errno, process, signal};
use keshi_runtime::io::Access;
use keshi_runtime::{Io, Value, flag};
use std::ffi::CString;
use std::io;

/// What `2>&1` asks for.
const ERRORS_TO_OUTPUT: Redirection = Redirection { from: 1, to: 2 };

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
        ("getpgrp", |vm, arguments, _| ask(vm, arguments, |[id, ..]| process::group(id))),
        ("setpgrp", |vm, arguments, _| change(vm, arguments, |[id, group, _]| process::set_group(id, group))),
        ("getpriority", |vm, arguments, _| ask(vm, arguments, |[which, who, _]| process::priority(which, who))),
        ("setpriority", |vm, arguments, _| {
            change(vm, arguments, |[which, who, priority]| process::set_priority(which, who, priority))
        }),
        ("syscall", syscall),
    ]);
}

/// Those that are left out are zero.
fn integers(vm: &mut Vm, arguments: &[Value]) -> Result<[i32; 3]> {
    let mut numbers = [0; 3];
    for (number, argument) in numbers.iter_mut().zip(arguments) {
        *number = vm.to_int(argument)? as i32;
    }
    Ok(numbers)
}

/// Gives the answer, or -1.
fn ask(vm: &mut Vm, arguments: &[Value], call: fn([i32; 3]) -> io::Result<i32>) -> Result<Value> {
    let result = call(integers(vm, arguments)?);
    Ok(vm.outcome(result).unwrap_or(-1).into())
}

/// Gives 1 or 0.
fn change(vm: &mut Vm, arguments: &[Value], call: fn([i32; 3]) -> io::Result<()>) -> Result<Value> {
    let result = call(integers(vm, arguments)?);
    Ok(i64::from(vm.outcome(result).is_some()).into())
}

fn syscall(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    if arguments.rest(1).len() > unchecked::MOST_OPERANDS {
        return Err(vm.error("Too many args to syscall"));
    }
    vm.stop_threads();
    let (call, mut operands) = (vm.fetch(arguments.at(0))?.plain_number().to_int(), Vec::new());
    for argument in arguments.rest(1) {
        operands.push(match vm.fetch(argument)? {
            Value::Str(text) => Operand::Buffer(text.bytes().into()),
            number => Operand::Number(number.plain_number().to_int()),
        });
    }
    let result = vm.outcome(unchecked::system_call(call, &mut operands));
    for (argument, operand) in arguments.rest(1).iter().zip(operands) {
        if let Operand::Buffer(buffer) = operand
            && matches!(argument, Value::Cell(cell) if !cell.has(flag::READ_ONLY))
        {
            vm.assign(argument, buffer[..].into())?;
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

    fn report(&self, vm: &mut Vm, error: io::Error) -> Result<()> {
        let errno = error.raw_os_error().unwrap_or(0);
        vm.warn(Category::Exec, format!("Can't exec \"{}\": {}", self.program.to_string_lossy(), error_text(errno)))?;
        vm.files.errno = errno;
        Ok(())
    }

    /// Starts a child, and returns its id.
    pub(crate) fn spawn(mut self, vm: &mut Vm, redirection: Option<Redirection>) -> Result<Option<i32>> {
        vm.flush_all();
        let own = vm.options.has_own_environment.then(|| own_environment(vm)).transpose()?;
        let redirections = redirection.into_iter().chain(self.merges_errors.then_some(ERRORS_TO_OUTPUT));
        match command::spawn(&self.program, &self.words, own.as_deref(), redirections) {
            Ok(child) => Ok(Some(child)),
            // A script without a `#!` line is the shell's.
            Err(error) if error.raw_os_error() == Some(errno::ENOEXEC) && self.program.as_c_str() != c"/bin/sh" => {
                let script = std::mem::replace(&mut self.program, c"/bin/sh".into());
                self.words
                    .splice(..self.words.len().min(1), [c"sh".into(), c"-c".into(), c"\"$0\" \"$@\"".into(), script]);
                self.spawn(vm, redirection)
            }
            Err(error) => self.report(vm, error).map(|()| None),
        }
    }
}

impl Vm {
    pub(crate) fn fork(&mut self) -> Option<i32> {
        self.flush_all();
        self.stop_threads();
        let child = self.outcome(process::fork());
        if child == Some(0) {
            self.forget_signals();
        }
        self.split_seeds(child == Some(0));
        child
    }

    /// `waitpid`, which sets `$?`.
    pub(crate) fn wait_for(&mut self, process: i32, flags: i32) -> Result<i32> {
        let (found, status) = self.patiently(|| process::wait(process, flags))?.unwrap_or((-1, 0));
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
    let waited = signal::with_child_in_foreground(|| vm.wait_for(child, 0));
    waited.map(|_| vm.files.child_status.into())
}

fn exec(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let command = Command::new(vm, arguments.at(0), arguments.rest(1))?;
    vm.flush_all();
    if command.merges_errors {
        drop(descriptor::copy_to(ERRORS_TO_OUTPUT.from, ERRORS_TO_OUTPUT.to));
    }
    command.report(vm, command::exec(&command.program, &command.words)).map(|()| 0.into())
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
