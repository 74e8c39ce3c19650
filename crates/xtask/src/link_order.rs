//! Lists the functions that programs really run, so that the linker can put them side by side.
//!
//! The kernel maps an executable in runs of 64 KB. Left scattered, a fifth of the code makes nearly all of it resident.

use crate::bench::{GROUPS, arguments_of};
use anyhow::{Context, Result, ensure};
use pico_args::Arguments;
use regex_lite::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Mutex;

pub const USAGE: &str = "cargo xtask link-order

Runs the workloads and the cases with target/release/keshi under valgrind, and rewrites crates/keshi/link-order.txt.
A list that is out of date costs memory, and nothing else.";

/// A case gives each function that it runs one vote, and a workload this many.
const WORKLOAD_VOTES: usize = 10;
const FEWEST_VOTES: usize = 4;

/// The functions, by their addresses. Valgrind has no names for the parts that the profile has split off.
type Symbols = BTreeMap<u64, String>;

fn symbols(keshi: &Path) -> Result<Symbols> {
    let table = Command::new("nm").arg("--defined-only").arg(keshi).output().context("can't run nm")?;
    let symbol = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
        [address, "t" | "T" | "W", name] => Some((u64::from_str_radix(address, 16).ok()?, name.into())),
        _ => None,
    };
    Ok(String::from_utf8(table.stdout)?.lines().filter_map(symbol).collect())
}

#[derive(PartialEq)]
enum Library {
    Inherited,
    Searched,
}

/// The symbols that a run enters.
fn functions_run<'a>(
    keshi: &Path,
    symbols: &'a Symbols,
    arguments: &[String],
    library: Library,
) -> Result<BTreeSet<&'a str>> {
    let scratch = tempfile::tempdir()?;
    let log = scratch.path().join("blocks");
    // These make valgrind give the address of each block that it translates.
    let tracing = ["--demangle=no", "--vex-guest-chase=no", "--trace-flags=10000000", "--trace-notbelow=999999999"];
    let mut command = Command::new("valgrind");
    command.args(["--tool=none", "--fair-sched=yes", "--child-silent-after-fork=yes"]).args(tracing);
    command.arg(format!("--log-file={}", log.display())).arg(keshi).args(arguments);
    command.current_dir(&scratch).env("TMPDIR", scratch.path()).stdin(Stdio::null());
    if library == Library::Searched {
        command.env_remove("KESHI_PERL_LIB");
    }
    command.output().context("can't run valgrind")?;
    let log = std::fs::read_to_string(log)?;
    let addresses =
        log.lines().filter_map(|line| u64::from_str_radix(line.split_once("] 0x")?.1.split(' ').next()?, 16).ok());
    let own = addresses.filter(|address| symbols.last_key_value().is_some_and(|(last, _)| address < last));
    Ok(own.filter_map(|address| Some(symbols.range(..=address).next_back()?.1.as_str())).collect())
}

/// A pattern for each symbol. It has a wildcard for a hash that another compiler would change, unless only the hash
/// tells the instances of a generic function apart.
fn patterns<'a>(all: &Symbols, chosen: impl Iterator<Item = &'a str>) -> Result<String> {
    let hash = Regex::new(r"(17h)[0-9a-f]{16}E(?:\.llvm\.\d+)?|(Cs)[0-9A-Za-z]{9,11}_")?;
    let loosely = |symbol: &str| hash.replace_all(symbol, "$1$2*").into_owned();
    let mut instances = BTreeMap::<String, usize>::new();
    all.values().for_each(|symbol| *instances.entry(loosely(symbol)).or_default() += 1);
    let pattern = |symbol: &str| if instances[&loosely(symbol)] == 1 { loosely(symbol) } else { symbol.into() } + "\n";
    Ok(chosen.map(pattern).collect())
}

pub fn run(arguments: Arguments) -> Result<()> {
    ensure!(arguments.finish().is_empty(), "usage: {USAGE}");
    let keshi = crate::root().join("target/release/keshi").canonicalize()?;
    let mut programs = Vec::new();
    for (group, _) in GROUPS {
        programs.extend(crate::entries(format!("benches/{group}"))?.into_iter().map(|path| (path, WORKLOAD_VOTES)));
    }
    for group in crate::entries("tests/cases")?.iter().filter(|path| path.is_dir()) {
        let cases = crate::entries(group)?.into_iter().filter(|path| path.extension().is_some_and(|it| it == "pl"));
        programs.extend(cases.map(|path| (path, 1)));
    }
    let (symbols, programs) = (symbols(&keshi)?, Mutex::new(programs.into_iter()));
    // Every program starts by looking for a library, unless it is told where one is, as the workloads may be.
    let start = functions_run(&keshi, &symbols, &["-e1".into()], Library::Searched)?;
    let votes = Mutex::new(BTreeMap::from_iter(start.into_iter().map(|name| (name, (0, WORKLOAD_VOTES)))));
    let work = || -> Result<()> {
        while let Some((path, weight)) = programs.lock().ok().and_then(|mut programs| programs.next()) {
            let names = functions_run(&keshi, &symbols, &arguments_of(&path)?, Library::Inherited)?;
            let size = if weight == WORKLOAD_VOTES { names.len() } else { usize::MAX };
            let mut votes = votes.lock().expect("a worker panicked");
            for name in names {
                let (smallest, count) = votes.entry(name).or_insert((size, 0));
                (*smallest, *count) = (size.min(*smallest), *count + weight);
            }
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..std::thread::available_parallelism()?.get()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker panicked"))
    })?;
    let votes = votes.into_inner().expect("a worker panicked");
    let mut ranked: Vec<_> = votes.into_iter().filter(|(_, (_, votes))| *votes >= FEWEST_VOTES).collect();
    // A short program never reaches the JIT, so that stays together.
    let is_jit = |name: &str| ["cranelift", "keshi_asm", "keshi_jit"].iter().any(|part| name.contains(part));
    // Each function goes with the smallest workload that runs it, so that one finds all that it needs near the start.
    ranked.sort_by_key(|&(name, (smallest, votes))| (is_jit(name), smallest, std::cmp::Reverse(votes)));
    let list = patterns(&symbols, ranked.into_iter().map(|(name, _)| name))?;
    Ok(std::fs::write(crate::root().join("crates/keshi/link-order.txt"), list)?)
}
