//! The life of a main program: compiling, `CHECK`, `INIT`, running, `END` and global destruction.

use super::{Compiled, Origin};
use crate::base::{Body, Builtin, CallKind, Category, Context, Place, Result, Unit, Unwind, Vm};
use crate::report::{Definition, MainProgram};
use keshi_runtime::{Code, Str};
use keshi_syntax::{Parsed, Source, SourceKind, print};
use std::path::PathBuf;
use std::rc::Rc;

/// `${^GLOBAL_PHASE}`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    #[default]
    Start,
    Check,
    Init,
    Run,
    End,
    Destruct,
}

/// How far to take a program. All but `Run` stop once it is compiled, as `-c` does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Run,
    Check,
    Tokenize,
    Parse,
    Disassemble,
}

#[derive(Clone, Default)]
pub struct Program {
    /// What messages call it, which is `$0` unless it is frozen.
    pub name: Vec<u8>,
    pub text: Vec<u8>,
    /// The text is only the first line, and the rest is to be read from standard input.
    pub is_unfinished: bool,
    /// The file that holds the text, if `DATA` can be opened on it.
    pub path: Option<PathBuf>,
    /// How many bytes of that file come before the text.
    pub skipped: usize,
    /// Code that comes before the first line, on one line of its own.
    pub prologue: Vec<u8>,
    pub epilogue: &'static str,
    pub mode: Mode,
}

impl Vm {
    /// Runs a program to its very end, and returns its exit status.
    pub fn run_program(&mut self, program: Program) -> i32 {
        let outcome = self.compile_main(program).and_then(|()| self.run_main());
        self.end_program(outcome)
    }

    /// The same, for a frozen program that has been thawed.
    pub fn resume_program(&mut self) -> i32 {
        let outcome = self.run_main();
        self.end_program(outcome)
    }

    /// Reports how the main program ended, runs `END` blocks and destructors, and returns the exit status.
    pub fn end_program(&mut self, outcome: Result<()>) -> i32 {
        self.provenance_mut().main = None;
        let runs = !self.provenance().stops_after_checks;
        self.set_exit_status(outcome.and(Err(Box::new(Unwind::Exit(0)))));
        self.compiler.is_parsing = false;
        self.compiler.phase = Phase::End;
        while let Some(block) = self.compiler.end_blocks.pop().filter(|_| runs) {
            let outcome = self.poll().and_then(|()| self.run_phase_block(&block));
            self.set_exit_status(outcome);
        }
        let outcome = self.poll();
        self.set_exit_status(outcome);
        self.compiler.phase = Phase::Destruct;
        let is_allowed = self.options.allows_destruction.map_or(Ok(true), |allows| allows(self));
        let outcome = is_allowed.and_then(|is_allowed| if is_allowed { self.destroy_survivors() } else { Ok(()) });
        self.set_exit_status(outcome);
        let status = *self.exit_status() & 0xff;
        self.save_counts();
        self.finish_io(status)
    }

    /// Whether global destruction has begun.
    pub fn is_destructing(&self) -> bool {
        self.compiler.phase == Phase::Destruct
    }

    fn special_number(&mut self, name: &str) -> i64 {
        let variable = self.glob(name).scalar();
        self.get_scalar(&variable).map_or(0, |value| value.plain_number().to_float() as i64)
    }

    /// Reports what ended a phase early, and sets `$?` to match.
    fn set_exit_status(&mut self, outcome: Result<()>) {
        let status = match outcome.map_err(|unwind| *unwind) {
            Ok(()) => return,
            Err(Unwind::Exit(status)) => i64::from(status),
            Err(unwind) => {
                let explanation = self.provenance_mut().explanation.take();
                let causes = [self.special_number("!"), self.special_number("?") >> 8];
                let message = match unwind {
                    Unwind::Die(exception) => self.to_str(&exception).unwrap_or_else(|_| exception.plain_str()),
                    _ => "Can't find the target of a jump out of the program.\n".into(),
                };
                // There is nowhere left to report a failure to write.
                drop(self.write_error(&message));
                if let Some(explanation) = explanation {
                    drop(self.write_error(&Str::from_bytes(explanation.as_bytes())));
                }
                causes.into_iter().find(|cause| cause & 0xff != 0).unwrap_or(255)
            }
        };
        let variable = self.glob("?").scalar();
        drop(self.set_scalar(&variable, if status == -1 { status } else { status & 0xffff }.into()));
    }

    /// Reports a failure now, although more blocks are to run before the program ends with its status.
    fn report_early(&mut self, unwind: Box<Unwind>) -> Box<Unwind> {
        self.set_exit_status(Err(unwind));
        Box::new(Unwind::Exit(self.special_number("?") as i32))
    }

    /// Everything before the `INIT` blocks.
    pub(super) fn compile_main(&mut self, program: Program) -> Result<()> {
        self.provenance_mut().stops_after_checks = program.mode != Mode::Run;
        let Program { name, mut text, is_unfinished, path, mut skipped, mut prologue, epilogue, mode } = program;
        self.glob("0").scalar().set(self.options.own_name.clone().unwrap_or_else(|| Str::from_bytes(&name)).into());
        if self.is_tainting() {
            self.taint_arguments();
        }
        self.glob("\x03").scalar().set(i64::from(mode != Mode::Run).into());
        let has_prologue = !prologue.is_empty();
        if has_prologue {
            if text.starts_with("\u{feff}".as_bytes()) {
                skipped += text.drain(..3).len();
            }
            prologue.push(b'\n');
        }
        let origin = Origin {
            path: path.as_deref(),
            is_packed: self.options.own_name.is_some(),
            is_program: true,
            skipped,
            prologue_length: prologue.len(),
            only_checks: mode != Mode::Run,
            ..Origin::default()
        };
        text.splice(0..0, prologue);
        let source = Source {
            first_line: u32::from(!has_prologue),
            epilogue,
            is_unfinished,
            record_tokens: !matches!(mode, Mode::Run | Mode::Check),
            ..Source::new(SourceKind::Program, &name, text)
        };
        self.provenance_mut().keeps_definitions = source.record_tokens;
        let unit = Rc::new(Unit::default());
        let compiled = self.compile(source, &self.initial_pragmas(), &unit, origin);
        let compiled = compiled.and_then(|Compiled { code, parsed, definitions }| {
            let data = parsed.data.as_ref().map(|data| (data.package.clone(), data.offset));
            let main = self.provenance_mut().main.insert(Rc::new(MainProgram { code, definitions, data })).clone();
            self.announce_file(&name)?;
            self.warn_of_lone_globs().map(|()| (main, parsed))
        });
        let mut compiled = compiled.map_err(|unwind| self.report_early(unwind));
        self.glob("\x08").scalar().set(i64::from(self.initial_pragmas().hints).into());
        self.compiler.phase = Phase::Check;
        while let Some(block) = self.compiler.check_blocks.pop() {
            if let Err(unwind) = self.run_phase_block(&block) {
                compiled = Err(self.report_early(unwind));
            }
        }
        let (main, parsed) = compiled?;
        if self.provenance().stops_after_checks {
            return self.report(&main, &parsed, unit.source.get().map_or(&[], |text| &text.bytes), mode);
        }
        Ok(())
    }

    fn run_main(&mut self) -> Result<()> {
        let Some(main) = self.provenance().main.clone().filter(|_| !self.provenance().stops_after_checks) else {
            return Ok(());
        };
        self.compiler.phase = Phase::Init;
        self.start_stepping();
        while !self.compiler.init_blocks.is_empty() {
            let block = self.compiler.init_blocks.remove(0);
            self.run_phase_block(&block)?;
        }
        self.compiler.phase = Phase::Run;
        let result = self.run_unit(&main.code, Context::Void);
        self.provenance_mut().main = None;
        drop(main);
        result.and_then(|_| self.poll())
    }

    fn report(&mut self, main: &MainProgram, parsed: &Parsed, source: &[u8], mode: Mode) -> Result<()> {
        let subs = main.definitions.iter().filter_map(Definition::sub).chain([&parsed.unit]);
        let text: String = match mode {
            Mode::Tokenize => print::tokens(&parsed.tokens, source),
            Mode::Parse => subs.map(|sub| print::tree(sub)).collect(),
            Mode::Disassemble => subs.map(|sub| keshi_bytecode::disassemble(sub) + "\n").collect(),
            _ => return self.write_error(&Str::from_bytes(&[&parsed.unit.site.file[..], b" syntax OK\n"].concat())),
        };
        let output = keshi_runtime::Value::Glob(self.glob("STDOUT"));
        self.call_builtin(Builtin::Printf, &[output, "%s".into(), Str::from_bytes(text.as_bytes()).into()]).map(drop)
    }

    fn warn_of_lone_globs(&mut self) -> Result<()> {
        let mut lone: Vec<_> = std::mem::take(&mut self.compiler.lone_globs).into_values().collect();
        lone.sort_by_key(|(glob, _)| glob.full_name());
        for (glob, place) in lone {
            let name = glob.name.to_string();
            let is_special = matches!(
                &*name,
                "a" | "b" | "CLONE" | "ISA" | "VERSION" | "EXPORT" | "EXPORT_FAIL" | "EXPORT_OK" | "EXPORT_TAGS"
            ) || matches!(
                (glob.package.bytes(), &*name),
                (b"main", "ARGV" | "ARGVOUT" | "ENV" | "INC") | (b"DB", "args")
            ) || name.ends_with("::")
                || !name.starts_with(|first: char| first.is_alphabetic());
            if !is_special && glob.imported.get() == 0 && glob.code().is_none() {
                let message = format!("Name \"{}\" used only once: possible typo", glob.full_name());
                self.with_frame(place, None, Context::Void, |vm| vm.warn_by_default(Category::Once, message))?;
            }
        }
        Ok(())
    }

    /// Runs a block as perl does, inside an `eval`, and passes on a `die` with one more line.
    pub(super) fn run_phase_block(&mut self, block: &Code) -> Result<()> {
        let body = Body::of(block);
        let Some(Body::Perl(function)) = body.as_deref() else { return Ok(()) };
        let place = Place { site: function.sub.site.clone(), line: function.sub.last_line };
        let line = if function.sub.name.as_deref() == Some("BEGIN") { place.line } else { 0 };
        let result = self.with_frame(Place { line, ..place.clone() }, Some(CallKind::EvalBlock), Context::Void, |vm| {
            vm.call(block, &[], Context::Void)
        });
        match result.map_err(|unwind| *unwind) {
            Ok(_) => Ok(()),
            Err(Unwind::Die(exception)) => {
                let line = match block.description().name.bytes() {
                    b"BEGIN" => "BEGIN failed--compilation aborted".to_string(),
                    name => format!("{} failed--call queue aborted", Str::from_bytes(name)),
                };
                let place = if self.compiler.open.is_empty() { Place { line: 0, ..place } } else { place };
                Err(self.with_frame(place, None, Context::Void, |vm| vm.die_again(&exception, &line)))
            }
            Err(other) => Err(Box::new(other)),
        }
    }
}
