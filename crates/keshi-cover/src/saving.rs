//! Writing what one process or thread has counted.

use crate::data::{self, Kind, line_of, line_starts};
use keshi_vm::{Counts, CoveragePlan, PointKind, Vm};
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Makes the directory, and returns its absolute path. The files under those that are `installed` are not measured.
pub fn start(vm: &mut Vm, directory: &Path, installed: Vec<PathBuf>) -> Result<PathBuf, String> {
    let absolute = std::fs::create_dir_all(directory).and_then(|()| directory.canonicalize());
    let absolute = absolute.map_err(|error| format!("Can't keep coverage in {}: {error}", directory.display()))?;
    let directory = absolute.clone();
    let save = move |counts: Vec<Counts>| {
        if let Err(error) = write(&directory, &counts) {
            // The program may have closed standard error.
            _ = writeln!(io::stderr(), "Can't save coverage in {}: {error}", directory.display());
        }
    };
    let ignored = installed.iter().filter_map(|directory| directory.canonicalize().ok()).collect();
    vm.start_coverage(CoveragePlan { ignored, save: Box::new(save) });
    Ok(absolute)
}

fn write(directory: &Path, counts: &[Counts]) -> io::Result<()> {
    let run = data::Run { keshi_cover: data::VERSION, files: counts.iter().map(describe).collect() };
    let time = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let thread = format!("{:?}", std::thread::current().id()).replace(|letter: char| !letter.is_ascii_digit(), "");
    let path = directory.join(format!("{time}-{}-{thread}.part", std::process::id()));
    std::fs::create_dir_all(directory)?;
    std::fs::File::create_new(&path)?.write_all(&serde_json::to_vec(&run)?)?;
    std::fs::rename(&path, path.with_extension(data::EXTENSION))
}

fn describe(Counts { file, points }: &Counts) -> data::File {
    let own = file.contents.get(file.skipped..).unwrap_or_default();
    let compiled = file.compiled.get().and_then(|text| text.bytes.get(file.added..)).unwrap_or(own);
    // After a source filter, or a change of encoding, only the lines still correspond.
    let lines = (!own.starts_with(compiled)).then(|| (line_starts(compiled), line_starts(own)));
    let locate = |start: u32, end: u32| {
        let (start, end) = ((start as usize).checked_sub(file.added)?, (end as usize).checked_sub(file.added)?);
        let Some((from, to)) = &lines else { return Some((start, end.min(own.len()))) };
        let line = line_of(from, start);
        Some((*to.get(line)?, to.get(line + 1).map_or(own.len(), |next| next - 1)))
    };
    // In `a && b && c`, the counts of `b` say all that those of `a && b` would.
    let conditions = points.iter().filter(|(point, ..)| point.kind == PointKind::Condition);
    let shortest: HashMap<u32, u32> = conditions.map(|(point, ..)| (point.end, point.start)).collect();
    let points = points.iter().filter_map(|(point, name, counts)| {
        let kind = match point.kind {
            PointKind::Sub => Kind::Sub,
            PointKind::Statement => Kind::Statement,
            PointKind::Branch => Kind::Branch,
            PointKind::Condition if shortest[&point.end] != point.start => return None,
            PointKind::Condition => Kind::Condition,
            PointKind::Definedness => Kind::Definedness,
        };
        let (start, end) = locate(point.start, point.end).filter(|(start, end)| start < end)?;
        Some(data::Point(kind, file.skipped + start, file.skipped + end, *counts, name.clone()))
    });
    data::File { path: file.path.clone().into(), sha256: data::digest(&file.contents), points: points.collect() }
}
