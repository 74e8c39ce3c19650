//! Coverage. Each process and thread writes what it has counted to a file of its own, and a report merges them.

#![forbid(unsafe_code)]

mod data;
mod html;
mod lcov;
mod merge;
mod saving;
mod table;

pub use saving::start;

use std::io::Write;
use std::path::{Path, PathBuf};

/// Prints the table, writes the other two reports, and returns the exit status. If any files or directories are
/// `wanted`, the rest are left out.
pub fn report(directory: &Path, wanted: &[PathBuf]) -> Result<i32, String> {
    let find = |path: &PathBuf| path.canonicalize().map_err(|error| format!("Can't find {}: {error}", path.display()));
    let merged = merge::merge(directory, &wanted.iter().map(find).collect::<Result<Vec<_>, _>>()?)?;
    let notes = [&merged.unreadable[..], &merged.outdated].concat();
    notes.iter().for_each(|note| eprintln!("{note}"));
    for (name, contents) in
        [("lcov.info", lcov::render(&merged.sources)), ("index.html", html::render(&merged.sources, &notes).into())]
    {
        let path = directory.join(name);
        std::fs::write(&path, contents).map_err(|error| format!("Can't write {}: {error}", path.display()))?;
    }
    let text = format!(
        "{}\nThe marked source is in {}\n",
        table::render(&merged.sources),
        directory.join("index.html").display()
    );
    let is_printed = std::io::stdout().write_all(text.as_bytes()).is_ok();
    Ok(i32::from(!is_printed || !merged.unreadable.is_empty()))
}
