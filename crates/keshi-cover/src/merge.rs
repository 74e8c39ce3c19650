//! Adding up the counts of every run, for the files as they are now.

use crate::data::{self, Kind};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub struct Point {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
    /// How often it was false, and how often true. A statement or a sub has only the second.
    pub counts: [u64; 2],
    pub name: Option<String>,
}

impl Point {
    pub fn outcomes(&self) -> &[u64] {
        &self.counts[usize::from(!self.kind.is_test())..]
    }
}

pub struct Source {
    pub path: PathBuf,
    pub text: Vec<u8>,
    pub line_starts: Vec<usize>,
    /// In the order of the text, each before those inside it. All lie inside the text.
    pub points: Vec<Point>,
}

impl Source {
    /// Counted from one.
    pub fn line(&self, point: &Point) -> usize {
        data::line_of(&self.line_starts, point.start) + 1
    }

    /// For each line on which a statement starts, how often the busiest of them ran.
    pub fn line_counts(&self) -> BTreeMap<usize, u64> {
        let mut counts = BTreeMap::new();
        for point in self.points.iter().filter(|point| point.kind == Kind::Statement) {
            let count = counts.entry(self.line(point)).or_insert(0);
            *count = point.counts[1].max(*count);
        }
        counts
    }

    /// Its path from the current directory, if it is under that.
    pub fn name(&self) -> String {
        let here = std::env::current_dir().unwrap_or_default();
        self.path.strip_prefix(here).unwrap_or(&self.path).to_string_lossy().replace(char::is_control, "\u{fffd}")
    }
}

#[derive(Default)]
pub struct Merged {
    pub sources: Vec<Source>,
    /// A message for each file of counts that was of no use.
    pub unreadable: Vec<String>,
    /// A message for each source that has counts of another text.
    pub outdated: Vec<String>,
}

/// One text of a file.
#[derive(Default)]
struct Version {
    runs: usize,
    points: BTreeMap<(usize, Reverse<usize>, Kind), Point>,
}

impl Version {
    fn add(&mut self, points: Vec<data::Point>) {
        self.runs += 1;
        for data::Point(kind, start, end, counts, name) in points {
            let point = self.points.entry((start, Reverse(end), kind)).or_insert(Point {
                kind,
                start,
                end,
                counts: [0, 0],
                name,
            });
            point.counts = [0, 1].map(|outcome| point.counts[outcome].saturating_add(counts[outcome]));
        }
    }
}

fn read(path: &Path) -> Result<data::Run, Box<dyn std::error::Error>> {
    let bytes = std::fs::read(path)?;
    match serde_json::from_slice::<data::Heading>(&bytes)?.keshi_cover {
        data::VERSION => Ok(serde_json::from_slice(&bytes)?),
        other => Err(format!("it is in format {other}, and this Keshi reads format {}", data::VERSION).into()),
    }
}

pub fn merge(directory: &Path, wanted: &[PathBuf]) -> Result<Merged, String> {
    let paths = directory.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = paths.map_err(|error| format!("Can't read {}: {error}", directory.display()))?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == data::EXTENSION));
    paths.sort();
    if paths.is_empty() {
        return Err(format!("{0} has no counts. Run a program with --cover={0} first", directory.display()));
    }
    let (mut merged, mut files) = (Merged::default(), BTreeMap::<PathBuf, BTreeMap<String, Version>>::new());
    for path in paths {
        match read(&path) {
            Ok(run) => run.files.into_iter().for_each(|file| {
                files.entry(file.path.into()).or_default().entry(file.sha256).or_default().add(file.points)
            }),
            Err(error) => merged.unreadable.push(format!("Can't read {}: {error}", path.display())),
        }
    }
    files.retain(|path, _| wanted.is_empty() || wanted.iter().any(|wanted| path.starts_with(wanted)));
    for (path, mut versions) in files {
        let text = match std::fs::read(&path) {
            Ok(text) => text,
            Err(error) => {
                merged.outdated.push(format!("{} is left out: {error}", path.display()));
                continue;
            }
        };
        let current = versions.remove(&data::digest(&text));
        if let count @ 1.. = versions.values().map(|version| version.runs).sum::<usize>() {
            let runs = if count == 1 { "1 run".into() } else { format!("{count} runs") };
            merged.outdated.push(format!("{} has changed, so its counts from {runs} are left out", path.display()));
        }
        if let Some(Version { points, .. }) = current {
            let points =
                points.into_values().filter(|point| point.start < point.end && point.end <= text.len()).collect();
            merged.sources.push(Source { path, line_starts: data::line_starts(&text), text, points });
        }
    }
    Ok(merged)
}
