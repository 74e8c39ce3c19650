//! Counts which way each branch of Keshi goes, for the compiler to use in a release build.

use crate::bench::{GROUPS, arguments_of};
use anyhow::{Context, Result, ensure};
use pico_args::Arguments;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const USAGE: &str = "cargo xtask profile --perl PERL

Builds a Keshi that counts, runs the workloads, the micro-benchmarks and --check with PERL's library, and
rewrites .cargo/keshi.profdata. It needs the Debian packages in benches/packages.txt, and an llvm-profdata as new as
rustc's LLVM. A profile that is out of date costs speed, and nothing else.";

/// The micro-benchmarks are there so that no operation looks cold. They must not outvote real programs.
const WORKLOAD_WEIGHT: usize = 4;

fn run_workloads(keshi: &Path, library: &str) -> Result<()> {
    for (group, repeats) in GROUPS {
        for workload in crate::entries(format!("benches/{group}"))?.iter().flat_map(|path| vec![path; repeats]) {
            let (scratch, mut command) = (tempfile::tempdir()?, Command::new(keshi));
            command.args(arguments_of(workload)?).current_dir(&scratch).stdin(Stdio::null());
            let output = command.env("TMPDIR", scratch.path()).env("KESHI_PERL_LIB", library).output()?;
            ensure!(output.status.success(), "{}: {}", workload.display(), String::from_utf8_lossy(&output.stderr));
        }
    }
    Ok(())
}

pub fn run(mut arguments: Arguments) -> Result<()> {
    let perl: PathBuf = arguments.value_from_str("--perl")?;
    ensure!(arguments.finish().is_empty(), "usage: {USAGE}");
    let target = crate::root().canonicalize()?.join("target/counting");
    let (counts, keshi) = (target.join("counts"), target.join("release/keshi"));
    let mut build = Command::new(env!("CARGO"));
    build.args(["build", "--release", "--target-dir"]).arg(&target).current_dir(crate::root());
    ensure!(build.env("KESHI_COUNTS", &counts).status()?.success(), "the build failed");

    // Each process adds its counts to one file in that folder.
    let scratch = tempfile::tempdir_in(&target)?;
    let [_, keshi] = crate::cliffs::interpreters(perl, Some(keshi))?;
    let collect = |name: &str| fs::rename(&counts, scratch.path().join(name));
    collect("stale")?;
    run_workloads(&keshi.path, &keshi.library)?;
    collect("workloads")?;
    crate::cliffs::exercise(&keshi)?;
    // Or the checker would be taken for cold code. What it finds does not matter.
    let mut check = Command::new(&keshi.path);
    check.arg("--check").arg(crate::root().join("tests")).env("KESHI_PERL_LIB", &keshi.library).output()?;
    collect("operations")?;

    let mut merge = Command::new("llvm-profdata");
    merge.args(["merge", "--sparse", &format!("--weighted-input={WORKLOAD_WEIGHT},workloads"), "operations", "-o"]);
    merge.arg(crate::root().join(".cargo/keshi.profdata")).current_dir(&scratch);
    ensure!(merge.status().context("can't run llvm-profdata")?.success(), "llvm-profdata failed");
    Ok(())
}
