//! Runs generated programs in each of Keshi's tiers and in perl, and shrinks those whose output differs.

mod grammar;

use anyhow::{Context, Result, ensure};
use grammar::{Grammar, Node};
use pico_args::Arguments;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};

pub const USAGE: &str = "\
usage: cargo xtask fuzz [OPTIONS]

  --perl PATH       a perl 5.44 to compare with; without it, only Keshi's tiers are compared
  --candidate PATH  the Keshi to test; by default, it is built with the profile `fast`
  --seed N          the first program (default 0)
  --count N         how many programs (default 1000)
  --jobs N          how many to run at once (default 2)
  --failures N      stop after this many differ (default 1)

A program that differs is shrunk and saved in target/fuzz.";

/// One program in so many warms up until the JIT compiles it from feedback. The others are compiled at once.
const HOT_EVERY: u64 = 8;
const WARMING_PASSES: u32 = 20_000;
const FROZEN_EVERY: u64 = 500;

/// The interpreters to compare.
pub struct Contest {
    pub keshi: PathBuf,
    pub perl: Option<PathBuf>,
}

pub fn run(mut arguments: Arguments) -> Result<()> {
    let (perl, keshi) = (arguments.opt_value_from_str("--perl")?, arguments.opt_value_from_str("--candidate")?);
    let mut number = |name, default: u64| arguments.opt_value_from_str(name).map(|value| value.unwrap_or(default));
    let (first, count) = (number("--seed", 0)?, number("--count", 1000)?);
    let (jobs, most_failures) = (number("--jobs", 2)?, number("--failures", 1)?);
    ensure!(arguments.finish().is_empty(), "unknown argument\n{USAGE}");
    let contest = Contest { keshi: keshi.map_or_else(crate::build, Ok)?, perl };
    let saved = crate::root().join("target/fuzz");
    std::fs::create_dir_all(&saved)?;

    let (next, failures) = (AtomicU64::new(first), AtomicU64::new(0));
    let work = || loop {
        let seed = next.fetch_add(1, Ordering::Relaxed);
        if seed >= first + count || failures.load(Ordering::Relaxed) >= most_failures {
            return Ok(());
        }
        if let Some((program, report)) = contest.try_seed(seed)? {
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

impl Contest {
    /// If the seed's program differs: the smallest program that still does, and a report.
    pub fn try_seed(&self, seed: u64) -> Result<Option<(String, String)>> {
        let (grammar, scratch) = (Grammar::new(), tempfile::tempdir()?);
        let differs = |program: &Node| self.difference(program, seed, scratch.path());
        let program = grammar.program(seed);
        if differs(&program)?.is_none() {
            return Ok(None);
        }
        let program = grammar.shrink(program, |program| differs(program).is_ok_and(|it| it.is_some()));
        let report =
            format!("{}\n{}", program.text(), differs(&program)?.unwrap_or("It differs only sometimes.".into()));
        Ok(Some((source(&program, seed), report)))
    }

    fn difference(&self, program: &Node, seed: u64, directory: &Path) -> Result<Option<String>> {
        std::fs::write(directory.join("program.pl"), source(program, seed))?;
        let output = |command: &Path, switches: &[&str]| -> Result<String> {
            let mut run = Command::new(command);
            run.args(switches).arg("program.pl").current_dir(directory).env_clear().env("KESHI_PERL_LIB", "");
            let output =
                run.stdin(Stdio::null()).output().with_context(|| format!("can't run {}", command.display()))?;
            let [printed, complaints] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
            Ok(format!("{printed}{complaints}{}", output.status))
        };
        let interpreted = output(&self.keshi, &["--jit=off"])?;
        let jit = if seed.is_multiple_of(HOT_EVERY) { "--jit=on" } else { "--jit=always" };
        let mut others = vec![(jit, output(&self.keshi, &[jit])?)];
        if let Some(perl) = &self.perl {
            others.push(("perl", output(perl, &[])?));
        }
        if seed.is_multiple_of(FROZEN_EVERY) {
            output(&self.keshi, &["--compile", "-o", "frozen"])?;
            others.push(("frozen", output(&directory.join("frozen"), &[])?));
        }
        let difference = others.iter().find_map(|(name, other)| {
            let (ours, theirs) = interpreted.lines().zip(other.lines()).find(|(ours, theirs)| ours != theirs)?;
            Some(format!("{:>13}: {ours}\n{name:>13}: {theirs}", "--jit=off"))
        });
        Ok(difference.or_else(|| (!interpreted.ends_with("exit status: 0")).then_some(interpreted)))
    }
}

fn source(program: &Node, seed: u64) -> String {
    let passes = if seed.is_multiple_of(HOT_EVERY) { WARMING_PASSES } else { 0 };
    format!("{}$WARMING = {passes};\n{}\n", include_str!("prelude.pl"), program.text())
}
