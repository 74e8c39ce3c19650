//! `--profile`: the report and the flame graph.

use keshi_vm::{Samples, StackEntry, Vm};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

const INTERVAL: Duration = Duration::from_millis(1);
const ROWS: usize = 15;

pub(crate) struct Profiler {
    path: PathBuf,
    /// A forked child has no clock, and must not write over its parent's picture.
    process: u32,
}

pub(crate) fn start(vm: &mut Vm, path: &Path) -> Result<Profiler, String> {
    // It is better to fail now than after a long run.
    let path = std::path::absolute(path)
        .and_then(|path| std::fs::File::options().append(true).create(true).open(&path).map(|_| path))
        .map_err(|error| format!("Can't write {}: {error}", path.display()))?;
    vm.start_sampling(INTERVAL).map_err(|error| format!("Can't start the profiler: {error}"))?;
    Ok(Profiler { path, process: std::process::id() })
}

impl Profiler {
    pub(crate) fn finish(self, vm: &mut Vm) -> Result<(), String> {
        if self.process != std::process::id() {
            return Ok(());
        }
        let samples = vm.stop_sampling();
        eprint!("{}", report(&samples));
        let written = flame_graph(&samples).and_then(|picture| std::fs::write(&self.path, picture));
        written.map_err(|error| format!("Can't write {}: {error}", self.path.display()))?;
        eprintln!("\nThe flame graph is in {}", self.path.display());
        Ok(())
    }
}

/// For the hottest keys, the ticks in which each was innermost and those in which it was anywhere on the stack.
fn hottest(samples: &Samples, key: impl Fn(&StackEntry) -> String) -> Vec<(String, [u64; 2])> {
    let mut totals: BTreeMap<String, [u64; 2]> = BTreeMap::new();
    for (stack, ticks) in &samples.stacks {
        stack.iter().take(1).for_each(|entry| totals.entry(key(entry)).or_default()[0] += ticks);
        for name in stack.iter().map(&key).collect::<BTreeSet<_>>() {
            totals.entry(name).or_default()[1] += ticks;
        }
    }
    let mut rows: Vec<_> = totals.into_iter().filter(|(_, [own, _])| *own > 0).collect();
    rows.sort_by_key(|(_, ticks)| std::cmp::Reverse(*ticks));
    rows.truncate(ROWS);
    rows
}

fn report(samples: &Samples) -> String {
    let total: u64 = samples.stacks.values().sum();
    let mut text = format!("Profile: {total} samples, about one for each millisecond\n");
    let line = |entry: &StackEntry| format!("{} line {}", String::from_utf8_lossy(&entry.file), entry.line);
    for (title, rows) in [("sub", hottest(samples, |entry| entry.name.to_string())), ("line", hottest(samples, line))] {
        _ = writeln!(text, "\n   own  with calls  {title}");
        for (name, ticks) in rows {
            let [own, all] = ticks.map(|ticks| 100.0 * ticks as f64 / total as f64);
            _ = writeln!(text, "{own:5.1}%  {all:9.1}%  {name}");
        }
    }
    text
}

fn flame_graph(samples: &Samples) -> std::io::Result<Vec<u8>> {
    // A semicolon separates frames, and XML cannot hold control characters.
    let name = |entry: &StackEntry| entry.name.replace(|letter: char| letter == ';' || letter.is_control(), "\u{fffd}");
    let line = |(stack, ticks): (&Vec<StackEntry>, _)| {
        let names: Vec<_> = stack.iter().rev().map(name).collect();
        format!("{} {ticks}", if names.is_empty() { "(compiling)".into() } else { names.join(";") })
    };
    let mut lines: Vec<String> = samples.stacks.iter().map(line).collect();
    if lines.is_empty() {
        lines.push("(the program ended before the first sample) 1".into());
    }
    let (mut options, mut picture) = (inferno::flamegraph::Options::default(), Vec::new());
    (options.title, options.hash) = ("Keshi profile".into(), true);
    inferno::flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), &mut picture).map(|()| picture)
}
