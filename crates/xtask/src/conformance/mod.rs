//! Scores Keshi on other projects' tests, and compares each file with `tests/conformance/results.tsv`.

mod execute;
mod lists;
mod trees;

use anyhow::{Context, Result, ensure};
use execute::{Outcome, Workshop};
use lists::Test;
use pico_args::Arguments;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

pub const USAGE: &str = "\
usage: cargo xtask conformance [core] [modules] [cpan] --snapshots DIR [OPTIONS]

  --snapshots DIR   holds a git directory at OWNER+NAME/repo for each row of tests/conformance/repos.tsv
  --library DIRS    the library of perl 5.44, as for KESHI_PERL_LIB; core, modules and threads need it
  --candidate PATH  the interpreter to score; by default, Keshi is built with the profile `fast`
  --only TEXT       run only the files whose names contain TEXT
  --jobs N          how many files to run at once (default 2)
  --record          write the results to tests/conformance/results.tsv

Names each file that got better or worse, and fails if any got worse or crashed.";

const SUITES: [&str; 4] = ["core", "modules", "threads", "cpan"];

pub fn run(mut arguments: Arguments) -> Result<()> {
    let snapshots: PathBuf = arguments.value_from_str("--snapshots").context(USAGE)?;
    let library: Option<String> = arguments.opt_value_from_str("--library")?;
    let candidate: Option<PathBuf> = arguments.opt_value_from_str("--candidate")?;
    let only: String = arguments.opt_value_from_str("--only")?.unwrap_or_default();
    let (jobs, records) = (arguments.opt_value_from_str("--jobs")?.unwrap_or(2), arguments.contains("--record"));
    let named = arguments.finish();
    ensure!(named.iter().all(|name| SUITES.iter().any(|suite| name == suite)), "unknown argument\n{USAGE}");
    let suites: Vec<_> =
        SUITES.into_iter().filter(|suite| named.is_empty() || named.iter().any(|name| name == suite)).collect();
    ensure!(library.is_some() || suites == ["cpan"], "core, modules and threads need --library");

    let mut workshop = Workshop::new(&candidate.map_or_else(crate::build, Ok)?)?;
    let (mut results, mut regressions) = (lists::results()?, 0);
    for suite in suites {
        let tests: Vec<Test> = lists::tests(suite)?.into_iter().filter(|test| test.name.contains(&only)).collect();
        workshop.prepare(&tests, &snapshots, library.as_deref().filter(|_| suite != "cpan"))?;
        let outcomes = run_all(&workshop, &tests, jobs)?;
        regressions +=
            tests.iter().zip(&outcomes).filter(|(test, outcome)| compare(test, outcome, &mut results)).count();
        summarize(suite, &tests, &outcomes);
    }
    if records {
        return lists::save_results(&results);
    }
    ensure!(regressions == 0, "{regressions} files got worse or crashed");
    Ok(())
}

fn run_all(workshop: &Workshop, tests: &[Test], jobs: usize) -> Result<Vec<Outcome>> {
    let (next, (sender, receiver)) = (AtomicUsize::new(0), std::sync::mpsc::channel());
    std::thread::scope(|scope| {
        for job in 0..jobs.max(1) {
            let (sender, claim) =
                (sender.clone(), || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&it| it < tests.len()));
            scope.spawn(move || {
                std::iter::from_fn(claim)
                    .try_for_each(|index| sender.send((index, workshop.execute(&tests[index], job))))
            });
        }
    });
    drop(sender);
    receiver.into_iter().collect::<BTreeMap<_, _>>().into_values().collect()
}

/// Prints any change, and notes the new result. Returns whether it is bad news.
fn compare(test: &Test, outcome: &Outcome, results: &mut BTreeMap<String, usize>) -> bool {
    let total = test.assertions.len();
    let before = results.remove(&test.name).unwrap_or(total);
    if outcome.passed < total {
        results.insert(test.name.clone(), outcome.passed);
    }
    if outcome.passed != before || outcome.has_crashed {
        let change = if outcome.has_crashed {
            "crashed"
        } else if outcome.passed > before {
            "better"
        } else {
            "worse"
        };
        println!("{change:7} {}: {before} -> {} of {total}; {}", test.name, outcome.passed, outcome.note);
    }
    outcome.passed < before || outcome.has_crashed
}

fn summarize(suite: &str, tests: &[Test], outcomes: &[Outcome]) {
    let fractions: Vec<f64> =
        tests.iter().zip(outcomes).map(|(test, it)| it.passed as f64 / test.assertions.len() as f64).collect();
    let whole = fractions.iter().filter(|&&fraction| fraction == 1.0).count();
    if !tests.is_empty() {
        let score = (1e4 * fractions.iter().sum::<f64>() / tests.len() as f64).floor() / 100.0;
        println!("{suite}: {score:.2}, with {whole} of {} files whole", tests.len());
    }
}
