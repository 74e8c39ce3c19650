//! The project's chores. Each task is a module with a `USAGE` and a `run`.

mod bench;
mod cliffs;
mod conformance;
mod dist;
pub mod fuzz;
#[cfg(test)]
mod layout;
mod link_order;
mod profile;
mod supervise;

use anyhow::{Result, bail, ensure};
use pico_args::Arguments;
use std::path::{Path, PathBuf};
use std::process::Command;

type Task = fn(Arguments) -> Result<()>;

const TASKS: &[(&str, &str, Task)] = &[
    ("bench", bench::USAGE, bench::run),
    ("cliffs", cliffs::USAGE, cliffs::run),
    ("conformance", conformance::USAGE, conformance::run),
    ("dist", dist::USAGE, dist::run),
    ("fuzz", fuzz::USAGE, fuzz::run),
    ("link-order", link_order::USAGE, link_order::run),
    ("profile", profile::USAGE, profile::run),
];

/// The top of the repository.
fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

fn cargo(arguments: &[&str]) -> Result<()> {
    let status = Command::new(env!("CARGO")).args(arguments).current_dir(root()).status()?;
    ensure!(status.success(), "cargo {} failed", arguments.join(" "));
    Ok(())
}

/// Builds Keshi with the profile `fast`.
fn build() -> Result<PathBuf> {
    cargo(&["build", "--profile", "fast"]).map(|()| root().join("target/fast/keshi"))
}

/// What is in a folder of the repository, in order.
fn entries(folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
    let mut paths =
        std::fs::read_dir(root().join(folder))?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// Does the task that the command line names.
pub fn run() -> Result<()> {
    let mut arguments = Arguments::from_env();
    let name = arguments.subcommand()?.unwrap_or_default();
    let Some((_, usage, run)) = TASKS.iter().find(|task| task.0 == name) else {
        let names: Vec<_> = TASKS.iter().map(|task| task.0).collect();
        bail!("usage: cargo xtask TASK [--help], where TASK is one of: {}", names.join(", "));
    };
    if arguments.contains("--help") {
        println!("{usage}");
        return Ok(());
    }
    run(arguments)
}
