//! The operations that refuse tainted data.

use crate::base::{Builtin, Category, Result, TaintMode, Vm};
use keshi_ops::Refuses;
use keshi_runtime::Value;

impl Vm {
    /// Refuses, or warns of, tainted data in `operation`.
    pub fn refuse_taint(&mut self, operation: &str) -> Result<()> {
        self.report_taint(&format!("Insecure dependency in {operation}"))
    }

    /// The text that `eval` is to compile, which a tie or an object may show to be tainted only when it is read.
    pub(crate) fn trusted_code(&mut self, code: &Value) -> Result<keshi_runtime::Str> {
        let text = self.to_str(code)?;
        if self.taint.is_seen || self.taint.in_statement {
            self.refuse_taint("eval")?;
        }
        Ok(text)
    }

    fn report_taint(&mut self, problem: &str) -> Result<()> {
        match self.options.taint_mode {
            Some(TaintMode::Die) => Err(self.error(format!("{problem} while running with -T switch"))),
            _ => self.warn_by_default(Category::Taint, format!("{problem} while running with -t switch")),
        }
    }

    /// The variables that decide which program runs, and how a shell behaves, must be the program's own.
    fn check_environment(&mut self) -> Result<()> {
        use std::os::unix::{ffi::OsStrExt, fs::PermissionsExt};
        let glob = self.glob("ENV");
        let variables = glob.hash();
        if self.tie_of(&variables).is_none() {
            let name = glob.effective_name().to_string();
            let name = name.strip_prefix("main::").filter(|name| *name != "ENV");
            let alias = name.map_or("another variable".into(), |name| format!("%{name}"));
            self.report_taint(&format!("%ENV is aliased to {alias}"))?;
        }
        let path = self.hash_fetch(&variables, &"PATH".into())?;
        if path.is_tainted() {
            self.report_taint("Insecure $ENV{PATH}")?;
        }
        let is_open_to_all = |directory: &[u8]| {
            let status = std::fs::metadata(std::ffi::OsStr::from_bytes(directory));
            !directory.starts_with(b"/") || status.is_ok_and(|status| status.permissions().mode() & 0o002 != 0)
        };
        let directories = path.plain_str();
        if path.is_defined() && directories.bytes().split(|&byte| byte == b':').any(is_open_to_all) {
            self.report_taint("Insecure directory in $ENV{PATH}")?;
        }
        let terminal = self.hash_fetch(&variables, &"TERM".into())?;
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.+".contains(byte);
        if terminal.is_tainted() && !terminal.plain_str().bytes().iter().all(is_plain) {
            self.report_taint("Insecure $ENV{TERM}")?;
        }
        for name in ["IFS", "CDPATH", "ENV", "BASH_ENV"] {
            if self.hash_fetch(&variables, &name.into())?.is_tainted() {
                self.report_taint(&format!("Insecure $ENV{{{name}}}"))?;
            }
        }
        Ok(())
    }

    /// Whether the argument is tainted. An object is replaced by its string, so that what is checked is what is used.
    fn settle_argument(&mut self, argument: &mut Value) -> Result<bool> {
        if let Value::Cell(cell) = argument
            && !cell.has(keshi_runtime::flag::LITERAL)
        {
            *argument = self.fetch(argument)?;
        }
        if !self.is_overloaded(argument) {
            return Ok(argument.is_tainted());
        }
        let was_seen = std::mem::take(&mut self.taint.is_seen);
        let text = self.to_str(argument)?;
        let is_tainted = self.taint.is_seen;
        self.taint.is_seen |= was_seen;
        if matches!(argument, Value::ArrayRef(_) | Value::HashRef(_)) && self.as_handle(argument).is_none() {
            *argument = if is_tainted { self.tainted(text.into()) } else { text.into() };
        }
        Ok(is_tainted)
    }

    /// Refuses a call if its row does, and its arguments or its statement are tainted. Returns the arguments that were
    /// checked, if they are not the same.
    pub(super) fn check_function(&mut self, function: Builtin, given: &[Value]) -> Result<Option<Vec<Value>>> {
        if let Refuses::Format(position) = function.refuses {
            let is_tainted = given.get(position).is_some_and(Value::is_tainted);
            return if is_tainted { self.refuse_taint(function.name).map(|()| None) } else { Ok(None) };
        }
        let (mut arguments, mut has_taint) = (given.to_vec(), self.taint.in_statement);
        for argument in arguments.iter_mut().skip((function.refuses == Refuses::AfterFirst).into()) {
            has_taint |= self.settle_argument(argument)?;
        }
        let mode = arguments.get(1).map(Value::plain_str).unwrap_or_default();
        let mode = mode.bytes().trim_ascii();
        let opens_pipe =
            function == Builtin::Open && (mode.starts_with(b"|") || mode.starts_with(b"-|") || mode.ends_with(b"|"));
        let is_fork = arguments.len() == 2 && matches!(mode, b"|-" | b"-|");
        let is_harmless = match function {
            Builtin::Open => !(opens_pipe || mode.starts_with(b">") || mode.starts_with(b"+")),
            Builtin::Sysopen => {
                let writes = keshi_os::file::O_WRONLY
                    | keshi_os::file::O_RDWR
                    | keshi_os::file::O_APPEND
                    | keshi_os::file::O_CREAT
                    | keshi_os::file::O_TRUNC;
                arguments[2].plain_number().to_int() as i32 & writes == 0
            }
            Builtin::Umask => arguments.is_empty(),
            Builtin::Require if has_taint => {
                let loaded = self.glob("INC").hash();
                self.hash_fetch(&loaded, &arguments[0].plain_str())?.is_defined()
            }
            _ => false,
        };
        let runs_program = (opens_pipe && !is_fork) || function.refuses == Refuses::Command;
        // Perl looks at a command in backticks before the environment, and at any other after it.
        if runs_program && function != Builtin::Readpipe {
            self.check_environment()?;
        }
        match function {
            _ if is_harmless || !has_taint => {}
            _ if opens_pipe => self.refuse_taint("piped open")?,
            Builtin::Readpipe => self.refuse_taint("``")?,
            _ => self.refuse_taint(function.word())?,
        }
        if function == Builtin::Readpipe {
            self.check_environment()?;
        }
        Ok(Some(arguments))
    }
}
