//! Runs generated programs in each of Keshi's tiers and in perl, and shrinks those whose output differs.

mod grammar;

use anyhow::{Context, Result, ensure};
use grammar::{Grammar, Node};
use pico_args::Arguments;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};

pub const USAGE: &str = "\
usage: cargo xtask fuzz [OPTIONS]

  --perl PATH       a perl 5.44 to compare with; without it, only Keshi's tiers are compared
  --candidate PATH  the Keshi to test; by default, a debug build, which verifies its bytecode
  --seed N          the first program (default 0)
  --count N         how many programs (default 1000)
  --jobs N          how many to run at once (default 2)
  --failures N      stop after this many differ (default 1)

A program that differs is shrunk and saved in target/fuzz.";

/// This many programs share a process, because compiling the prelude takes longer than running any of them.
const BATCH: u64 = 50;
/// One batch in so many warms up until the JIT compiles it from feedback. The others are compiled at once. Each also
/// runs with its guards forced to fail.
const HOT_EVERY: u64 = 5;
const WARMING_PASSES: u32 = 1000;
const FROZEN_EVERY: u64 = 25;
/// One batch in so many runs under `-T`. It is never one that is hot or frozen.
const TAINTED_EVERY: u64 = 5;

/// The interpreters to compare.
pub struct Contest {
    pub keshi: PathBuf,
    pub perl: Option<PathBuf>,
}

fn build() -> Result<PathBuf> {
    crate::cargo(&["build"]).map(|()| crate::root().join("target/debug/keshi"))
}

pub fn run(mut arguments: Arguments) -> Result<()> {
    let (perl, keshi) = (arguments.opt_value_from_str("--perl")?, arguments.opt_value_from_str("--candidate")?);
    let mut number = |name, default: u64| arguments.opt_value_from_str(name).map(|value| value.unwrap_or(default));
    let (first, count) = (number("--seed", 0)?, number("--count", 1000)?);
    let (jobs, most_failures) = (number("--jobs", 2)?, number("--failures", 1)?);
    ensure!(arguments.finish().is_empty(), "unknown argument\n{USAGE}");
    let contest = Contest { keshi: keshi.map_or_else(build, Ok)?, perl };
    let saved = crate::root().join("target/fuzz");
    std::fs::create_dir_all(&saved)?;

    let (next, failures) = (AtomicU64::new(first), AtomicU64::new(0));
    let work = || loop {
        let start = next.fetch_add(BATCH, Ordering::Relaxed);
        if start >= first + count || failures.load(Ordering::Relaxed) >= most_failures {
            return Ok(());
        }
        if let Some(Failure { seed, program, report }) = contest.try_seeds(start..(start + BATCH).min(first + count))? {
            failures.fetch_add(1, Ordering::Relaxed);
            let file = saved.join(format!("{seed}.pl"));
            std::fs::write(&file, program)?;
            println!("{}:\n{report}\n", file.display());
        }
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| -> Result<()> { worker.join().expect("a worker panicked") })
    })?;
    let failures = failures.into_inner();
    ensure!(failures == 0, "{failures} programs differ");
    println!("{count} programs from seed {first} agree");
    Ok(())
}

/// A program that differs, made as small as it can be.
pub struct Failure {
    pub seed: u64,
    pub program: String,
    pub report: String,
}

impl Contest {
    pub fn try_seeds(&self, seeds: Range<u64>) -> Result<Option<Failure>> {
        let (grammar, scratch, batch) = (Grammar::new(), tempfile::tempdir()?, seeds.start / BATCH);
        let differs = |text: &str| self.difference(text, batch, scratch.path());
        let programs: Vec<_> = seeds.clone().map(|seed| grammar.program(seed)).collect();
        let mut text = programs.iter().map(Node::text).collect::<Vec<_>>().join("\n");
        let (Some(mut report), mut seed) = (differs(&text)?, seeds.start) else { return Ok(None) };
        let fails = |program: &Node| differs(&program.text()).is_ok_and(|difference| difference.is_some());
        if let Some(culprit) = seeds.zip(programs).find(|(_, program)| fails(program)) {
            (seed, text) = (culprit.0, grammar.shrink(culprit.1, fails).text());
            report = format!("{text}\n{}", differs(&text)?.unwrap_or(report));
        }
        Ok(Some(Failure { seed, program: source(&text, batch), report }))
    }

    fn difference(&self, text: &str, batch: u64, directory: &Path) -> Result<Option<String>> {
        std::fs::write(directory.join("program.pl"), source(text, batch))?;
        let output = |command: &Path, switches: &[&str]| -> Result<String> {
            let mut run = Command::new(command);
            run.args((batch % TAINTED_EVERY == 2).then_some("-T"));
            run.args(switches).arg("program.pl").current_dir(directory).env_clear().env("KESHI_PERL_LIB", "");
            let output =
                run.stdin(Stdio::null()).output().with_context(|| format!("can't run {}", command.display()))?;
            let [printed, complaints] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
            Ok(format!("{printed}{complaints}{}", output.status))
        };
        let interpreted = output(&self.keshi, &["--jit=off"])?;
        let jit = if batch.is_multiple_of(HOT_EVERY) { "--jit=on" } else { "--jit=always" };
        let mut others =
            vec![(jit, output(&self.keshi, &[jit])?), ("--jit=stress", output(&self.keshi, &["--jit=stress"])?)];
        if let Some(perl) = &self.perl {
            others.push(("perl", output(perl, &[])?));
        }
        if batch.is_multiple_of(FROZEN_EVERY) {
            output(&self.keshi, &["--compile", "-o", "frozen"])?;
            others.push(("frozen", output(&directory.join("frozen"), &[])?));
        }
        let difference = others.iter().find_map(|(name, other)| {
            // Warnings are compared only among the tiers: docs/compatibility.md says how perl's differ.
            let counts = |line: &&str| *name != "perl" || !line.starts_with("warning: ");
            let mut pairs = interpreted.lines().filter(counts).zip(other.lines().filter(counts));
            let (ours, theirs) = pairs.find(|(ours, theirs)| ours != theirs)?;
            Some(format!("{:>13}: {ours}\n{name:>13}: {theirs}", "--jit=off"))
        });
        Ok(difference.or_else(|| (!interpreted.ends_with("exit status: 0")).then_some(interpreted)))
    }
}

fn source(text: &str, batch: u64) -> String {
    let passes = if batch.is_multiple_of(HOT_EVERY) { WARMING_PASSES } else { 0 };
    format!("{}$WARMING = {passes};\n{text}\n", include_str!("prelude.pl"))
}
