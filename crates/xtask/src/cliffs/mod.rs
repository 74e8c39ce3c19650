//! Looks for operations that are slower than perl's, with the micro-benchmarks of `benches/cliffs/`.

mod measure;
mod missing;
mod table;
mod verdict;

use anyhow::{Result, ensure};
pub use measure::Interpreter;
use pico_args::Arguments;
use regex_lite::Regex;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Mutex;
use table::{Benchmark, Table};
use verdict::{Kind, Verdict};

pub const USAGE: &str =
    "cargo xtask cliffs --perl PERL [--keshi KESHI] [--only REGEX] [--jobs N] [--all] [--show] [--missing]

Runs the micro-benchmarks of benches/cliffs/ under both, and lists those that are slower than under perl, grow faster or
give another result. Keshi is by default built for release.

--only     the benchmarks whose file/name:variant matches
--all      lists every ratio
--show     prints the program, to be profiled, and runs nothing
--missing  lists the operations and native functions that no table covers";

/// How many benchmarks share a process.
const BATCH: usize = 24;

pub fn run(mut arguments: Arguments) -> Result<()> {
    let perl: PathBuf = arguments.value_from_str("--perl")?;
    let keshi: Option<PathBuf> = arguments.opt_value_from_str("--keshi")?;
    let only: Option<Regex> = arguments.opt_value_from_str("--only")?;
    let jobs: NonZero<usize> = arguments.opt_value_from_str("--jobs")?.unwrap_or(std::thread::available_parallelism()?);
    let [all, show, missing] = ["--all", "--show", "--missing"].map(|flag| arguments.contains(flag));
    ensure!(arguments.finish().is_empty(), "usage: {USAGE}");
    let mut tables = table::read_all()?;
    if missing {
        return list_missing(&tables, &interpreters(perl, keshi)?[1], only);
    }
    for table in &mut tables {
        table.benchmarks.retain(|benchmark| only.as_ref().is_none_or(|only| only.is_match(&benchmark.name)));
    }
    tables.retain(|table| !table.benchmarks.is_empty());
    ensure!(!tables.is_empty(), "no benchmark matches");
    if show {
        ensure!(tables.len() == 1, "--show needs an --only that picks from one table");
        print!("{}", measure::program(&tables[0].head, &tables[0].benchmarks.iter().collect::<Vec<_>>()));
        return Ok(());
    }
    list(judge_all(&tables, &interpreters(perl, keshi)?, jobs.get())?, all)
}

/// Perl, and Keshi with perl's library.
pub fn interpreters(perl: PathBuf, keshi: Option<PathBuf>) -> Result<[Interpreter; 2]> {
    let locate = |path: PathBuf| if path.components().count() > 1 { std::path::absolute(path) } else { Ok(path) };
    let perl = Interpreter { path: locate(perl)?, library: String::new() };
    let library = perl.ask("print join ':', @INC", &[])?;
    let keshi = Interpreter { path: locate(keshi.map_or_else(build_release, Ok)?)?, library };
    keshi.ask("require Time::HiRes", &[])?;
    Ok([perl, keshi])
}

/// Runs every benchmark briefly. The large sizes show the compiler which loops are long.
pub fn exercise(keshi: &Interpreter) -> Result<()> {
    const SECONDS: f64 = 0.001;
    for table in table::read_all()? {
        for batch in table.benchmarks.chunks(BATCH) {
            keshi.measure(&table.head, &batch.iter().collect::<Vec<_>>(), SECONDS)?;
        }
    }
    Ok(())
}

fn judge_all<'a>(tables: &'a [Table], pair: &[Interpreter; 2], jobs: usize) -> Result<Vec<(&'a Benchmark, Verdict)>> {
    let batches = tables.iter().flat_map(|table| table.benchmarks.chunks(BATCH).map(move |batch| (&table.head, batch)));
    let batches = Mutex::new(batches);
    let work = || -> Result<Vec<_>> {
        let mut judged = Vec::new();
        while let Some((head, batch)) = batches.lock().ok().and_then(|mut batches| batches.next()) {
            judged.extend(batch.iter().zip(verdict::judge(pair, head, &batch.iter().collect::<Vec<_>>())?));
        }
        Ok(judged)
    };
    std::thread::scope(|scope| {
        let mut judged = Vec::new();
        for worker in (0..jobs).map(|_| scope.spawn(work)).collect::<Vec<_>>() {
            judged.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(judged)
    })
}

fn list(judged: Vec<(&Benchmark, Verdict)>, all: bool) -> Result<()> {
    let mut rows: Vec<_> =
        judged.iter().map(|(benchmark, verdict)| (verdict.kind(benchmark), &benchmark.name, verdict)).collect();
    rows.sort_by_key(|row| (row.0, row.1));
    for (kind, name, verdict) in rows.iter().filter(|row| all || row.0 != Kind::Fine) {
        println!("{:<6} {name:<56} {}", format!("{kind:?}").to_lowercase(), verdict.details());
    }
    let [fails, grows, slower, waits] = [Kind::Fails, Kind::Grows, Kind::Slower, Kind::Waits]
        .map(|kind| rows.iter().filter(|row| row.0 == kind).count());
    println!(
        "{} benchmarks: {fails} fail, {grows} grow faster, {slower} are slower, and {waits} more only wait for the system",
        rows.len()
    );
    ensure!(fails + grows + slower == 0, "Keshi is not as fast as perl in every benchmark");
    Ok(())
}

fn list_missing(tables: &[Table], keshi: &Interpreter, only: Option<Regex>) -> Result<()> {
    let mut missing = missing::find(tables, keshi)?;
    missing.retain(|package, _| only.as_ref().is_none_or(|only| only.is_match(package)));
    for (package, names) in &missing {
        println!("{package}: {}", names.join(" "));
    }
    ensure!(missing.is_empty(), "{} have no benchmark", missing.values().map(Vec::len).sum::<usize>());
    Ok(())
}

/// The profile `fast` inlines less, which doubles the time of some single operations.
fn build_release() -> Result<PathBuf> {
    crate::cargo(&["build", "--release"]).map(|()| crate::root().join("target/release/keshi"))
}
