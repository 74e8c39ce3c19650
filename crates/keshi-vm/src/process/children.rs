//! Starting, replacing and waiting for processes.

use super::error_text;
use crate::base::{Category, Result, Vm};
use keshi_os::command::{self, Redirection};
use keshi_os::{c_string, descriptor, errno, process};
use keshi_runtime::Value;
use std::ffi::CString;
use std::io;

/// What `2>&1` asks for.
const ERRORS_TO_OUTPUT: Redirection = Redirection { from: 1, to: 2 };

pub struct Command {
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
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Replaces the process, and so returns only after a failure.
    pub fn execute(self, vm: &mut Vm) -> Result<()> {
        vm.flush_all();
        vm.save_counts();
        if self.merges_errors {
            drop(descriptor::copy_to(ERRORS_TO_OUTPUT.from, ERRORS_TO_OUTPUT.to));
        }
        self.report(vm, command::exec(&self.program, &self.words))
    }

    /// `program` is the indirect object, or a hole. One word alone is a command line.
    pub fn new(vm: &mut Vm, program: &Value, words: &[Value]) -> Result<Command> {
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
        vm.set_errno(errno);
        Ok(())
    }

    /// Starts a child, and returns its id.
    pub fn spawn(mut self, vm: &mut Vm, redirection: Option<Redirection>) -> Result<Option<i32>> {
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
    pub fn fork_process(&mut self) -> Option<i32> {
        self.flush_all();
        let child = self.outcome(process::fork());
        if child == Some(0) {
            self.forget_signals();
            self.forget_counts();
        }
        self.split_seeds(child == Some(0));
        child
    }

    /// `waitpid`, which sets `$?`.
    pub fn wait_for(&mut self, process: i32, flags: i32) -> Result<i32> {
        let (found, status) = self.patiently(|| process::wait(process, flags))?.unwrap_or((-1, 0));
        self.set_child_status(if found > 0 { status } else { -1 });
        Ok(found)
    }
}
