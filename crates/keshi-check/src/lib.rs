//! `keshi --check`: finds faults in Perl without running any of it.
//!
//! Invariant: a finding means that the code fails if it is reached. Whatever the checker cannot work out is unknown,
//! and the unknown is never reported.

mod facts;
mod files;
mod host;
mod imports;
mod infer;
mod library;
mod module;
mod program;
mod reading;
mod report;
mod types;

use foldhash::HashSet;
use infer::Goal;
use library::{Library, Loader};
use report::Report;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

/// Enough for code that is nested as deeply as the parser allows. It is address space, and mostly never touched.
const STACK_SIZE: usize = 1 << 30;

type Embedded = fn(&str) -> Option<&'static [u8]>;

#[derive(Default)]
pub struct Options {
    pub paths: Vec<PathBuf>,
    /// Where modules are looked for first.
    pub include_directories: Vec<PathBuf>,
    /// Where they are looked for last.
    pub library_directories: Vec<PathBuf>,
    /// The source of a module that is part of Keshi, by a path such as `List/Util.pm`.
    pub embedded: Option<Embedded>,
    pub is_json: bool,
    pub shows_types: bool,
}

/// Checks the files, prints what it finds, and returns the exit status.
pub fn run(options: &Options) -> i32 {
    let (paths, unlisted) = files::find(&options.paths);
    let mut reports = check_all(&paths, &Library::new(options), options.shows_types);
    reports.extend(unlisted.into_iter().map(Report::unreadable));
    // A name that seemed to be missing may come from a subclass or a caller among the other files.
    let defined: HashSet<String> = reports.iter_mut().flat_map(|report| std::mem::take(&mut report.defined)).collect();
    let (mut output, mut status) = (std::io::stdout().lock(), 0);
    for report in &mut reports {
        report.findings.retain(|finding| finding.unless_defined.as_ref().is_none_or(|name| !defined.contains(name)));
        report.notes.iter().chain(&report.failure).for_each(|note| eprintln!("{note}"));
        if let Err(error) = output.write_all(report.render(options.is_json).as_bytes()) {
            eprintln!("Can't write the findings: {error}");
            return 2;
        }
        status = status.max(if report.failure.is_some() { 2 } else { i32::from(!report.findings.is_empty()) });
    }
    status
}

/// Whether code stops inside a statement or a quotation, so that more lines could complete it.
pub fn is_unfinished(code: &[u8]) -> bool {
    let (options, text) = (Options::default(), [b"use feature ':all';\n", code].concat());
    let file = files::File::new("-".into(), "-".into(), text);
    reading::is_unfinished(&file, &mut Loader::new(&Library::new(&options), None))
}

/// One report for each path, in their order.
fn check_all(paths: &[PathBuf], library: &Library, shows_types: bool) -> Vec<Report> {
    let next = AtomicUsize::new(0);
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.map_while(|index| Some((index, check(paths.get(index)?, library, shows_types)))).collect::<Vec<_>>()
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

fn check(path: &Path, library: &Library, shows_types: bool) -> Report {
    let file = match files::read(path) {
        Ok(file) => file,
        Err(message) => return Report::unreadable(message),
    };
    let mut reading = reading::read(&file, &mut Loader::new(library, Some(&file)));
    Loader::new(library, None).add_required(&mut reading.program);
    let inferred = infer::infer(&reading, if shows_types { Goal::FindingsAndTypes } else { Goal::Findings });
    let mut findings = reading.parse_findings();
    findings.extend(inferred.findings);
    findings.retain(|finding| !finding.is_silenced());
    findings.sort_by_key(|finding| (finding.place.span.start, finding.code));
    findings.dedup_by_key(|finding| (finding.place.span.start, finding.code));
    Report {
        findings,
        defined: reading.program.own.defined_names(),
        notes: reading.notes,
        signatures: inferred.signatures,
        failure: None,
    }
}
