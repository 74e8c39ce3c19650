//! The project's chores. Each task is a module with a `USAGE` and a `run`.

mod bench;
mod conformance;

use anyhow::{Result, bail};
use pico_args::Arguments;
use std::path::Path;

type Task = fn(Arguments) -> Result<()>;

const TASKS: &[(&str, &str, Task)] =
    &[("bench", bench::USAGE, bench::run), ("conformance", conformance::USAGE, conformance::run)];

/// The top of the repository.
fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

fn main() -> Result<()> {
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
