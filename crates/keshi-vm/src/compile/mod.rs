//! Compiling and running files and strings: the parser's host, `eval`, `require` and the phases of a program.
//!
//! It owns the compilations that are open, and the blocks that wait for later phases.
//!
//! Invariant: while something is being compiled, `$^H`, `%^H` and `${^WARNING_BITS}` are the pragmas of the innermost
//! block that is being parsed. Each compilation, and each block that changes them, puts them back at its end.

mod constants;
mod core_subs;
mod debugging;
mod eval;
mod filter;
mod freezing;
mod hints;
mod hooks;
mod host;
mod kept;
mod program;
mod require;
mod session;
mod signatures;
mod variables;

pub use constants::{sub_constant, sub_settled};
pub use kept::Noted;
pub use program::{Mode, Program};
pub use require::{do_file, is_perls_library, require, require_version};
pub use session::{Declarations, Session};
pub use signatures::{signature_check, signature_named};

use crate::base::parts::{self, Part};
use crate::base::{Builtin, Context, Place, Result, Unit, Unwind, Vm, from_opaque, text_to_str};
use crate::io::Direction;
use crate::report::Definition;
use crate::symbols::Localized;
use host::VmHost;
use keshi_runtime::{Code, Glob, HashMap, Ptr, Scalar, Str, Value};
use keshi_runtime::{Packer, Unpacker};
use keshi_syntax::host::LexicalExport;
use keshi_syntax::pragmas::Pragmas;
use keshi_syntax::{Cause, Parsed, Source, SourceKind};
use std::os::unix::ffi::OsStrExt;
use std::rc::Rc;

/// Sees each sub before it can run, and may refuse it with a line and a message.
pub trait CompileFilter: keshi_runtime::Holder + ErasedFilter {
    fn refusal(&self, vm: &mut Vm, sub: &keshi_syntax::tree::Sub) -> Option<(u32, String)>;
}

keshi_runtime::erasable!(CompileFilter, ErasedFilter);

#[derive(Default)]
pub(crate) struct Compiler {
    /// The compilations that have begun and not ended, outermost first.
    open: Vec<Compilation>,
    /// Whether the innermost of them is being parsed, as opposed to running a file that one of its blocks asked for.
    pub is_parsing: bool,
    pub phase: program::Phase,
    /// The blocks that wait for each later phase.
    check_blocks: Vec<Ptr<Code>>,
    init_blocks: Vec<Ptr<Code>>,
    end_blocks: Vec<Ptr<Code>>,
    eval_count: u32,
    /// Whether the program has mentioned `$^P`, and whether `${^MAX_NESTED_EVAL_BEGIN_BLOCKS}` or `%{^HOOK}`.
    has_wishes: bool,
    has_controls: bool,
    /// `*^H` and `*{^WARNING_BITS}`, once they have been needed.
    pragma_globs: [Option<Ptr<Glob>>; 2],
    /// How many subs and blocks have been compiled.
    sub_count: u32,
    /// How many `BEGIN` blocks are running.
    begin_depth: i64,
    /// The addresses of the subs that `attributes` has given `:const`, and of the one whose handlers are running.
    const_subs: Vec<usize>,
    attributed_sub: usize,
    filter: Option<Rc<dyn CompileFilter>>,
    /// The files that failed for want of their native half, and why. They are not compiled again.
    unloadable: HashMap<Vec<u8>, String>,
    /// The objects that were in `%^H` where an `eval STRING` was compiled, by how each prints.
    kept_hints: HashMap<String, Value>,
    /// Globs that the program's text has named only once so far, by address.
    lone_globs: HashMap<usize, (Ptr<Glob>, Place)>,
    /// The last snapshot of the pragmas, which is shared for as long as they stay the same.
    snapshot: Rc<Pragmas>,
    freezing: Option<Box<freezing::Freezing>>,
    /// Set in a trial, to each file that has been parsed.
    noted: Option<Vec<Noted>>,
}

impl Part for parts::Compiler {
    type State = Compiler;
}

impl keshi_runtime::Holder for Compiler {
    fn visit(&self, walk: &mut keshi_runtime::Walk) {
        [&self.check_blocks, &self.init_blocks, &self.end_blocks].into_iter().for_each(|blocks| blocks.visit(walk));
        self.pragma_globs.visit(walk);
        self.kept_hints.visit(walk);
        self.lone_globs.values().for_each(|(glob, _)| glob.visit(walk));
        self.snapshot.hint_hash.as_ref().map(from_opaque).visit(walk);
    }
}

#[derive(Default)]
struct Compilation {
    exports: Vec<LexicalExport>,
    filters: filter::Filters,
}

/// A file or string that is ready to run.
struct Compiled {
    code: Ptr<Code>,
    parsed: Parsed,
    definitions: Vec<Definition>,
}

pub(crate) fn register(vm: &mut Vm) {
    hints::register(vm);
    hooks::register(vm);
    variables::register(vm);
}

impl Vm {
    /// Makes a name visible in the scope that is being compiled, as `builtin::export_lexically` does.
    pub fn export_lexically(&mut self, name: &str, reference: Value) -> Result<()> {
        if !self.compiler.is_parsing {
            return Err(self.error("export_lexically can only be called at compile time"));
        }
        let export = host::lexical_export(self, name, reference)?;
        if let Some(open) = self.compiler.open.last_mut() {
            open.exports.push(export);
        }
        Ok(())
    }

    pub fn set_compile_filter(&mut self, filter: Option<Rc<dyn CompileFilter>>) {
        self.compiler.filter = filter;
    }

    fn check_permitted(&mut self, sub: &keshi_syntax::tree::Sub) -> Result<()> {
        let Some((line, message)) = self.compiler.filter.clone().and_then(|filter| filter.refusal(self, sub)) else {
            return Ok(());
        };
        Err(self.with_frame(Place { site: sub.site.clone(), line }, None, Context::Void, |vm| vm.error(message)))
    }

    /// Parses a unit under these pragmas, running its `BEGIN` and `UNITCHECK` blocks.
    fn compile(&mut self, source: Source, pragmas: &Rc<Pragmas>, unit: &Rc<Unit>, origin: Origin) -> Result<Compiled> {
        self.check_depth()?;
        let (file, kind) = (Str::from_bytes(&source.file), source.kind);
        self.trace(format_args!("compiling {file}"));
        // A `BEGIN` block may change the directory before `DATA` is opened.
        let path = origin.path.filter(|path| path.is_relative()).and_then(|path| std::path::absolute(path).ok());
        let origin = Origin { path: path.as_deref().or(origin.path), ..origin };
        let is_characters = source.text.utf8;
        self.keep_lines(file.bytes(), &source.text.bytes, source.first_line, kind == SourceKind::Eval);
        if let Some(path) = origin.path {
            self.measure_file(path, unit, origin.prologue_length, origin.skipped);
        }
        let explained = self.provenance().explainer.map(|_| (source.text.clone(), source.first_line));
        let outer_hints = self.enter_pragmas(pragmas);
        let was_parsing = std::mem::replace(&mut self.compiler.is_parsing, true);
        let mut compilation = Compilation::default();
        compilation.filters.input = source.is_unfinished.then(|| crate::io::Target::of(self.glob("STDIN")));
        self.compiler.open.push(compilation);
        let mut host = VmHost::new(self, unit.clone(), &source, origin.purpose);
        let (outcome, is_kept) = host.parse(source, origin);
        let VmHost { failure, error_span, unit_checks, definitions, .. } = host;
        let compilation = self.compiler.open.pop().unwrap_or_default();
        self.compiler.is_parsing = was_parsing;
        self.restore_hints(outer_hints);
        if outcome.is_err() && kind == SourceKind::Program {
            self.compiler.check_blocks.extend(unit_checks.iter().cloned());
        }
        let mut parsed = match (outcome, failure) {
            (Ok(parsed), None) => parsed,
            (Ok(_), Some(unwind)) => return Err(unwind),
            (Err(errors), Some(unwind)) if errors.messages.bytes.is_empty() => return Err(unwind),
            (Err(errors), failure) => {
                let (mut message, last_file) = (text_to_str(&errors.messages), Str::from_bytes(&errors.site.file));
                match (errors.cause, failure.map(|unwind| *unwind)) {
                    (_, Some(Unwind::Die(exception))) => message.push(&self.to_str(&exception)?),
                    (_, Some(other)) => return Err(Box::new(other)),
                    (Cause::Errors, _) if kind != SourceKind::Program => {}
                    (Cause::Errors | Cause::Syntax, _) if origin.only_checks => {
                        message.push(&format!("{last_file} had compilation errors.\n").into());
                    }
                    (Cause::Errors | Cause::Syntax, _) => {
                        message.push(&format!("Execution of {last_file} aborted due to compilation errors.\n").into());
                    }
                    _ => {}
                }
                let place = Place { site: errors.site, line: errors.line };
                let unwind = self.with_frame(place, None, Context::Void, |vm| vm.throw(message.into()));
                if let (Some((text, first_line)), Some(span)) = (explained, error_span) {
                    self.explain_compilation(text, file.bytes(), first_line, span);
                }
                return Err(unwind);
            }
        };
        self.check_permitted(&parsed.unit)?;
        self.open_data(&parsed, compilation.filters, origin)?;
        if kind == SourceKind::File && !(is_kept && parsed.data.is_none()) {
            drop_manual(&mut parsed);
        }
        unit.source
            .get_or_init(|| keshi_syntax::tree::Text { bytes: std::mem::take(&mut parsed.text), utf8: is_characters });
        let code = self.instantiate(parsed.unit.clone(), unit);
        self.poll()?;
        if kind != SourceKind::Eval {
            self.drop_data_lines(&parsed.unit);
        }
        if origin.purpose == Purpose::Require {
            self.announce_file(file.bytes())?;
        }
        for (count, block) in unit_checks.iter().enumerate().rev() {
            if let Err(unwind) = self.run_phase_block(block) {
                if kind == SourceKind::Program {
                    self.compiler.check_blocks.extend(unit_checks[..count].iter().cloned());
                }
                return Err(unwind);
            }
        }
        Ok(Compiled { code, parsed, definitions })
    }

    /// Runs a file or string that has been compiled.
    fn run_unit(&mut self, code: &Code, context: Context) -> Result<Value> {
        let was_parsing = std::mem::replace(&mut self.compiler.is_parsing, false);
        let result = self.call_block(code, context);
        self.compiler.is_parsing = was_parsing;
        result
    }

    fn open_data(&mut self, parsed: &Parsed, filters: filter::Filters, origin: Origin) -> Result<()> {
        let Some(data) = &parsed.data else { return Ok(()) };
        // A frozen program no longer has the file.
        let is_packed = origin.is_packed || origin.path.is_some() && self.compiler.freezing.is_some();
        let origin = Origin { path: origin.path.filter(|_| !is_packed), ..origin };
        let glob = self.glob(&format!("{}::DATA", data.package));
        self.compiler.lone_globs.remove(&glob.address());
        if filters.input.is_some() {
            self.lend_standard(&glob, Direction::Input);
            self.glob_io(&glob).handle.borrow_mut().is_trusted = true;
            if data.utf8 {
                self.call_builtin(Builtin::Binmode, &[Value::Glob(glob), ":utf8".into()])?;
            }
            return Ok(());
        }
        let handle = Value::Glob(glob);
        let target = match (origin.path.filter(|path| path.exists()), filters.into_unread()) {
            (Some(path), None) => Some(Str::from_bytes(path.as_os_str().as_bytes()).into()),
            (_, None) if is_packed => None,
            (_, rest) => {
                let text = [&parsed.text[origin.prologue_length..], &rest.unwrap_or_default()].concat();
                Some(Value::ScalarRef(Scalar::new(Str::from_bytes(&text).into())))
            }
        };
        let skipped = if origin.path.is_some() { origin.skipped } else { 0 };
        match target {
            Some(target) => {
                let mode = if data.utf8 { "<:utf8" } else { "<" };
                self.call_builtin(Builtin::Open, &[handle.clone(), mode.into(), target])?;
            }
            None => {
                self.open_packed_data(&handle, &parsed.text[origin.prologue_length..], origin.is_program)?;
                if data.utf8 {
                    self.call_builtin(Builtin::Binmode, &[handle.clone(), ":utf8".into()])?;
                }
            }
        }
        self.to_handle(&handle)?.io.inspect(|io| io.handle.borrow_mut().is_trusted = true);
        // `seek` makes its handle the last one read, which would change `$.`.
        let line_number = self.glob(".");
        self.scoped(|vm| {
            vm.local_scalar(&line_number, Localized::ToBeAssigned)?;
            vm.call_builtin(Builtin::Seek, &[handle, (data.offset + skipped - origin.prologue_length).into(), 0.into()])
        })
        .map(drop)
    }
}

/// A module's manual usually follows its code, and is often the larger part.
fn drop_manual(parsed: &mut Parsed) {
    let ends = parsed.unit.nodes.iter().map(|node| node.span.end);
    let end = ends.chain([parsed.unit.span.end]).max().unwrap_or(0) as usize;
    parsed.text.truncate(end + parsed.text.iter().skip(end).take_while(|byte| **byte != b'\n').count());
    parsed.text.shrink_to_fit();
}

/// Where a unit's text came from.
#[derive(Clone, Copy, Default)]
struct Origin<'a> {
    /// The file, if `DATA` can be opened on it.
    path: Option<&'a std::path::Path>,
    /// It is one of a frozen program's own files.
    is_packed: bool,
    is_program: bool,
    /// How many bytes of the file come before the text.
    skipped: usize,
    /// How many bytes at the start of the text are not in the file.
    prologue_length: usize,
    only_checks: bool,
    purpose: Purpose,
}

/// What a unit is compiled for, where the parser needs to know.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Purpose {
    #[default]
    Other,
    Require,
    ScalarEval,
}

impl Compiler {
    /// Packs what a new thread starts with, for [`inherit`].
    pub(crate) fn bequeath(&self, packer: &mut Packer) {
        packer.put(&self.kept_hints);
        packer.put(&self.filter);
        packer.plain((self.phase, self.eval_count, self.has_wishes, self.has_controls, self.unloadable.clone()));
    }
}

pub(crate) fn inherit(unpacker: &mut Unpacker) -> Option<()> {
    let (kept_hints, filter, (phase, eval_count, has_wishes, has_controls, unloadable)) =
        (unpacker.take()?, unpacker.take()?, unpacker.plain()?);
    unpacker.destination::<Vm>().compiler =
        Compiler { kept_hints, filter, phase, eval_count, has_wishes, has_controls, unloadable, ..Compiler::default() };
    Some(())
}
