//! The tab-separated lists in `tests/conformance`.

use anyhow::{Context, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

pub struct Test {
    /// `DISTRIBUTION/path/to/file.t`.
    pub name: String,
    /// The numbers of the assertions that perl passes.
    pub assertions: BTreeSet<u32>,
    /// What perl took.
    pub seconds: f64,
}

pub struct Repository {
    pub name: String,
    pub commit: String,
    /// Each starts with the name of a distribution.
    pub libraries: Vec<String>,
    /// `FILE OLD NEW`: settings that its Makefile.PL would make.
    pub edits: Vec<String>,
}

fn path(file: &str) -> PathBuf {
    crate::root().join("tests/conformance").join(file)
}

/// Every row has at least four fields.
pub fn rows(file: &str) -> Result<Vec<Vec<String>>> {
    let text = fs::read_to_string(path(file)).with_context(|| format!("reading {file}"))?;
    let row = |line: &str| line.split('\t').chain([""; 3]).map(String::from).collect();
    Ok(text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(row).collect())
}

/// Reads `1-4,7`.
fn numbers(spans: &str) -> Result<BTreeSet<u32>> {
    let mut numbers = BTreeSet::new();
    for span in spans.split(',') {
        let (first, last) = span.split_once('-').unwrap_or((span, span));
        numbers.extend(first.parse::<u32>()?..=last.parse()?);
    }
    Ok(numbers)
}

pub fn tests(suite: &str) -> Result<Vec<Test>> {
    let test =
        |row: &Vec<String>| Ok(Test { name: row[0].clone(), seconds: row[2].parse()?, assertions: numbers(&row[3])? });
    let listed = rows(&format!("{suite}.tsv"))?;
    listed.iter().filter(|row| !row[3].is_empty()).map(test).collect()
}

/// By distribution.
pub fn repositories() -> Result<BTreeMap<String, Repository>> {
    let entry = |row: Vec<String>| {
        let libraries = row[3].split_whitespace().map(String::from).collect();
        let edits = row[4..].iter().filter(|edit| !edit.is_empty()).cloned().collect();
        (row[0].clone(), Repository { name: row[1].clone(), commit: row[2].clone(), libraries, edits })
    };
    Ok(rows("repos.tsv")?.into_iter().map(entry).collect())
}

/// How many assertions pass in each file that does not pass whole.
pub fn results() -> Result<BTreeMap<String, usize>> {
    rows("results.tsv")?.into_iter().map(|row| Ok((row[0].clone(), row[1].parse()?))).collect()
}

pub fn save_results(results: &BTreeMap<String, usize>) -> Result<()> {
    let lines: String = results.iter().map(|(name, passed)| format!("{name}\t{passed}\n")).collect();
    Ok(fs::write(path("results.tsv"), format!("# file that does not pass whole\tassertions that pass\n{lines}"))?)
}

#[test]
fn spans_are_inclusive() {
    assert!(numbers("1-3,7").unwrap().into_iter().eq([1, 2, 3, 7]));
}
