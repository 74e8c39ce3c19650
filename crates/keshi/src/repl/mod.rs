//! `keshi --repl`: reads code, runs it and prints its value, in one scope that lasts.

mod completion;

use completion::Completion;
use keshi_runtime::{Str, Value};
use keshi_syntax::tree::Text;
use keshi_vm::{Body, CallKind, Context, Declarations, Result, Session, Unwind, Vm};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};
use std::cell::{Cell, RefCell};
use std::io::IsTerminal;
use std::rc::Rc;

const LONGEST_HISTORY: usize = 5000;

struct Repl<'a> {
    vm: &'a mut Vm,
    session: Session,
    entries: u32,
    /// Set by Ctrl-C, which unwinds as `exit` does so that no `eval` catches it.
    was_interrupted: Rc<Cell<bool>>,
}

/// Runs `prologue` and then what is typed, and returns the exit status.
pub fn run(vm: &mut Vm, prologue: &[u8]) -> i32 {
    let mut repl = Repl { vm, session: Session::default(), entries: 0, was_interrupted: Rc::default() };
    let outcome = repl.start(prologue).and_then(|()| read_entries(repl));
    vm.end_program(outcome)
}

fn read_entries(repl: Repl) -> Result<()> {
    let (repl, is_terminal) = (RefCell::new(repl), std::io::stdin().is_terminal());
    let fail = |error: ReadlineError| Box::new(Unwind::Die(format!("Can't read from the terminal: {error}\n").into()));
    let config =
        Config::builder().completion_type(CompletionType::List).max_history_size(LONGEST_HISTORY).map_err(fail)?;
    let mut editor = Editor::<Completion, FileHistory>::with_config(config.build()).map_err(fail)?;
    editor.set_helper(Some(Completion(&repl)));
    let history = keshi_stdlib::site_directory().filter(|site| is_terminal && std::fs::create_dir_all(site).is_ok());
    let history = history.map(|site| site.join("history"));
    // The session is of use without its history, so failing to read or write that is not reported.
    history.iter().for_each(|path| _ = editor.load_history(path));
    let mut entry = String::new();
    loop {
        let is_last = match editor.readline(if entry.is_empty() { "keshi> " } else { "   ... " }) {
            Ok(line) => {
                entry = entry + &line + "\n";
                false
            }
            Err(ReadlineError::Interrupted) => {
                entry.clear();
                continue;
            }
            Err(ReadlineError::Eof) if entry.is_empty() => return Ok(()),
            Err(ReadlineError::Eof) => true,
            Err(error) => return Err(fail(error)),
        };
        if is_last || !keshi_check::is_unfinished(entry.as_bytes()) {
            let entry = std::mem::take(&mut entry);
            if !entry.trim().is_empty() {
                editor.add_history_entry(entry.trim_end()).map_err(fail)?;
                history.iter().for_each(|path| _ = editor.append_history(path));
                repl.borrow_mut().answer(&entry)?;
            }
        }
    }
}

impl Repl<'_> {
    fn start(&mut self, prologue: &[u8]) -> Result<()> {
        self.vm.glob("0").scalar().set("keshi".into());
        let interrupt = Body::native(self.was_interrupted.clone(), |_, _, _, was_interrupted| {
            was_interrupted.set(true);
            Err(Box::new(Unwind::Exit(128 + keshi_os::signal::SIGINT)))
        });
        self.vm.define("Keshi::REPL::interrupt", None, interrupt);
        self.evaluate("Keshi::REPL", include_bytes!("support.pl"), Declarations::Forgotten)?;
        self.evaluate("-", &[b"use feature ':5.44'; use builtin ':5.44';", prologue].concat(), Declarations::Kept)
            .map(drop)
    }

    fn evaluate(&mut self, name: &str, code: &[u8], declarations: Declarations) -> Result<Vec<Value>> {
        let code = Text { bytes: code.into(), utf8: false };
        self.vm.with_frame(self.vm.place(), Some(CallKind::EvalBlock), Context::List, |vm| {
            vm.list_result(|vm| vm.run_piece(&mut self.session, name, code, declarations, Context::List))
        })
    }

    /// Calls a sub of `support.pl`.
    fn support(&mut self, name: &str, arguments: &[Value]) -> Result<Vec<Value>> {
        let code = self.vm.to_code(&format!("Keshi::REPL::{name}").into())?;
        self.vm.call_list(&code, arguments)
    }

    /// Runs an entry and shows what came of it. Only `exit` is an error.
    fn answer(&mut self, entry: &str) -> Result<()> {
        self.entries += 1;
        let values = self.evaluate(&format!("(entry {})", self.entries), entry.as_bytes(), Declarations::Kept);
        self.vm.flush_all();
        let outcome = values.and_then(|values| self.support("show", &values)).and_then(|_| self.vm.poll());
        let mut message = match outcome.map_err(|unwind| *unwind) {
            Ok(()) => Str::default(),
            Err(Unwind::Exit(_)) if self.was_interrupted.take() => "Interrupted".into(),
            Err(Unwind::Die(exception)) => {
                self.vm.set_error(exception.clone());
                self.vm.to_str(&exception).unwrap_or_else(|_| exception.plain_str())
            }
            Err(other) => return Err(Box::new(other)),
        };
        self.vm.flush_all();
        if !message.is_empty() && !message.bytes().ends_with(b"\n") {
            message.push_bytes(b"\n");
        }
        // There is nowhere left to report a failure to write.
        drop(self.vm.write_error(&message));
        Ok(())
    }
}
