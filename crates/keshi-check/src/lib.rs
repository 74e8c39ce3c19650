//! `keshi --check`: finds faults in Perl without running any of it.
//!
//! Invariant: a finding means that the code fails if it is reached. Whatever the checker cannot work out is unknown,
//! and the unknown is never reported.

mod absences;
mod classes;
pub mod editor;
mod exports;
mod facts;
mod files;
mod host;
mod imports;
mod infer;
mod library;
mod module;
mod native;
mod pragmas;
mod program;
mod reading;
mod report;
mod sarif;
mod search;
mod slips;
mod syntax_errors;
mod templates;
mod types;
mod vocabulary;

pub use files::{File, Place};
pub use keshi_syntax::tree::Span;
pub use native::Native;
pub use report::{Finding, Report};
pub use sarif::uri;

use foldhash::HashSet;
use infer::Goal;
use library::{Library, Loader};
use reading::Reading;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Enough for code that is nested as deeply as the parser allows. It is address space, and mostly never touched.
pub const STACK_SIZE: usize = 1 << 30;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
}

#[derive(Clone, Default)]
pub struct Options {
    /// `-` is standard input.
    pub paths: Vec<PathBuf>,
    /// Where modules are looked for first.
    pub include_directories: Vec<PathBuf>,
    /// Where they are looked for last.
    pub library_directories: Vec<PathBuf>,
    /// The modules that are part of Keshi, by paths such as `List/Util.pm`.
    pub embedded: &'static [(&'static str, &'static [u8])],
    /// Loads a module of Keshi's, or its native half, and nothing else. The name "" is the interpreter itself.
    pub native: Option<fn(&str) -> Option<Native>>,
    pub format: Format,
    pub shows_types: bool,
}

/// Checks the files, prints what it finds, and returns the exit status.
pub fn run(options: &Options) -> i32 {
    let (paths, unlisted) = files::find(&options.paths);
    let mut reports = check_all(&paths, &Library::new(options.clone()));
    reports.extend(unlisted.into_iter().map(Report::unreadable));
    // A name that seemed to be missing may come from a subclass or a caller among the other files.
    let defined: HashSet<String> = reports.iter_mut().flat_map(|report| std::mem::take(&mut report.defined)).collect();
    let hosts = reports.iter().filter(|report| report.is_host).count();
    for report in &mut reports {
        // A program that compiles the text of others can give them any of the subs there are.
        let has_host = hosts > usize::from(report.is_host);
        let is_defined = |name: &String| {
            defined.contains(name) || has_host && name.strip_prefix("main::").is_some_and(|it| defined.contains(it))
        };
        report.findings.retain(|finding| !finding.unless_defined.as_ref().is_some_and(is_defined));
        report.notes.iter().chain(&report.failure).for_each(|note| eprintln!("{note}"));
    }
    let mut output = std::io::stdout().lock();
    let written = match options.format {
        Format::Sarif => output.write_all(sarif::log(&reports).as_bytes()),
        format => {
            reports.iter().try_for_each(|report| output.write_all(report.render(format == Format::Json).as_bytes()))
        }
    };
    if let Err(error) = written {
        eprintln!("Can't write the findings: {error}");
        return 2;
    }
    let status = |report: &Report| if report.failure.is_some() { 2 } else { i32::from(!report.findings.is_empty()) };
    reports.iter().map(status).max().unwrap_or(0)
}

/// Whether code stops inside a statement or a quotation, so that more lines could complete it.
pub fn is_unfinished(code: &[u8]) -> bool {
    let file = File::new("-".into(), "-".into(), [b"use feature ':all';\n", code].concat());
    reading::is_unfinished(&file.into(), &mut Loader::new(&Library::new(Options::default()), None))
}

/// One report for each path, in their order.
fn check_all(paths: &[PathBuf], library: &Library) -> Vec<Report> {
    let next = AtomicUsize::new(0);
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.map_while(|index| Some((index, check(paths.get(index)?, library)))).collect::<Vec<_>>()
    };
    let count = std::thread::available_parallelism().map_or(1, usize::from).min(paths.len());
    let mut reports: Vec<_> = std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work).ok();
        let workers: Vec<_> = (0..count).filter_map(spawn).collect();
        let finish = |worker: std::thread::ScopedJoinHandle<_>| {
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        if workers.is_empty() { work() } else { workers.into_iter().flat_map(finish).collect() }
    });
    reports.sort_by_key(|(index, _)| *index);
    reports.into_iter().map(|(_, report)| report).collect()
}

fn check(path: &Path, library: &Library) -> Report {
    let file = match if path == Path::new("-") { files::read_standard_input() } else { files::read(path) } {
        Ok(file) => file,
        Err(message) => return Report::unreadable(message),
    };
    let reading = read_whole(&file, &mut Loader::new(library, Some(&file)));
    let own = &reading.program.own;
    Report {
        defined: own.defined_names(),
        is_host: own.is_script && own.evaluates_anything,
        ..report_on(&reading, library)
    }
}

/// Reads a file with all that it may load.
fn read_whole(file: &Arc<File>, loader: &mut Loader) -> Reading {
    let mut reading = reading::read(file, loader);
    loader.add_required(&mut reading.program);
    reading
}

fn report_on(reading: &Reading, library: &Library) -> Report {
    let (program, file) = (&reading.program, &reading.program.own.file);
    if (reading.subs.is_empty() || !reading.skipped.is_empty()) && file.looks_binary() {
        return Report::unreadable(format!("{}: not checked: it is a binary file", file.name));
    }
    let inferred =
        infer::infer(reading, if library.options.shows_types { Goal::FindingsAndTypes } else { Goal::Findings });
    let mut findings = syntax_errors::find(reading);
    findings.extend(reading.findings.iter().cloned().chain(inferred.findings));
    findings.extend(absences::find(inferred.loads, program, library));
    findings.extend(classes::obligations::find(program));
    findings.extend(templates::pattern_findings(reading));
    findings.extend(slips::find(&inferred.doubts, program, library));
    findings.retain(|finding| !finding.is_silenced());
    findings.sort_by_key(|finding| (finding.place.span.start, finding.code));
    findings.dedup_by_key(|finding| (finding.place.span.start, finding.code));
    let mut notes = reading.notes.clone();
    if findings.len() > report::MOST_FINDINGS {
        findings.truncate(report::MOST_FINDINGS);
        notes.push(format!("{}: note: only {} of its findings are shown", file.name, findings.len()));
    }
    Report { findings, notes, signatures: inferred.signatures, ..Report::default() }
}
