//! Finds the operations and the native functions that no table covers.

use super::measure::Interpreter;
use super::table::Table;
use anyhow::Result;
use keshi_ops::{BinaryOp, IterateOp, LogicalOp, LoopOp, UnaryOp};
use regex_lite::Regex;
use std::collections::{BTreeMap, BTreeSet};

/// The name of each row, and the word or symbol that shows its use.
fn rows() -> Vec<(String, &'static str)> {
    let mut rows = Vec::new();
    macro_rules! functions {
        ($($(#[$doc:meta])* $row:ident $function:tt $name:literal $parameters:literal $gives:ident $effects:ident
            $({ $($columns:tt)* })?;)*) => { rows.extend([$((stringify!($row).to_string(), $name)),*]) };
    }
    macro_rules! operators {
        ($($kind:ident),*) => { $(rows.extend($kind::ALL.iter().map(|row| (format!("{row:?}"), row.symbol)));)* };
    }
    keshi_ops::for_each_builtin!(functions);
    operators!(BinaryOp, UnaryOp, LogicalOp, IterateOp, LoopOp);
    // A symbol stands only for the first row that has it.
    let mut seen = BTreeSet::new();
    rows.into_iter().map(|(name, spelling)| (name, if seen.insert(spelling) { spelling } else { " " })).collect()
}

/// The names, by package or table.
pub fn find(tables: &[Table], keshi: &Interpreter) -> Result<BTreeMap<String, Vec<String>>> {
    let (mut words, mut named) = (BTreeSet::new(), BTreeSet::new());
    let word = Regex::new(r"[$@%]?\w+")?;
    for table in tables {
        named.extend(table.untimed.iter().map(String::as_str));
        for benchmark in &table.benchmarks {
            named.extend(benchmark.covers.iter().map(String::as_str));
            words.extend(benchmark.body.split_whitespace());
            words.extend(word.find_iter(&benchmark.body).map(|found| found.as_str()));
        }
    }
    let prefixes: Vec<_> = named.iter().filter_map(|name| name.strip_suffix('*')).collect();
    let is_covered = |name: &str, spelling: &str| {
        words.contains(spelling)
            || named.contains(name)
            || named.contains(spelling)
            || prefixes.iter().any(|prefix| name.starts_with(prefix))
    };
    let mut missing = BTreeMap::<_, Vec<_>>::new();
    for (name, _) in rows().into_iter().filter(|(name, spelling)| !is_covered(name, spelling)) {
        missing.entry("(operations)".into()).or_default().push(name);
    }
    // Reading the list spares this crate a build of the whole interpreter.
    let source = std::fs::read_to_string(crate::root().join("crates/keshi-stdlib/src/lib.rs"))?;
    let entry = Regex::new(r#"(?m)^    \("([\w:]+)", "#)?;
    let modules: Vec<_> = entry.captures_iter(&source).filter_map(|found| Some(found.get(1)?.as_str())).collect();
    for name in keshi.ask(include_str!("natives.pl"), &modules)?.lines() {
        if let Some((package, sub)) = name.rsplit_once("::").filter(|(_, sub)| !is_covered(name, sub)) {
            missing.entry(package.into()).or_default().push(sub.into());
        }
    }
    Ok(missing)
}
