//! The shared libraries that a C extension needs, as the system's own loader finds them.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The parts of the C library, which belong to the machine that a program runs on.
const C_LIBRARY: [&str; 10] =
    ["libc", "libm", "libmvec", "libdl", "libpthread", "librt", "libutil", "libresolv", "libanl", "libBrokenLocale"];

/// All that an object needs, itself or through others, beyond the C library.
fn listed(object: &Path) -> Result<Vec<PathBuf>, String> {
    let problem = |reason: &str| format!("Can't pack the libraries that {} needs: {}", object.display(), reason.trim());
    let loader = crate::executable::loader().ok_or_else(|| problem("this keshi has no dynamic loader"))?;
    let output = std::path::absolute(object)
        .and_then(|it| Command::new(loader).arg("--list").arg(it).stdin(Stdio::null()).output());
    let output = output.map_err(|error| problem(&error.to_string()))?;
    if !output.status.success() {
        return Err(problem(&String::from_utf8_lossy(&output.stderr)));
    }
    // Each is on a line like `libz.so.1 => /lib/libz.so.1 (0x7f00)`.
    let text = String::from_utf8_lossy(&output.stdout);
    let pairs = text.lines().filter_map(|line| line.trim().split_once(" => "));
    let pairs = pairs
        .filter(|(name, _)| !C_LIBRARY.contains(&name.split(".so").next().unwrap_or_default()) && !name.contains('/'));
    let path = |(name, place): (&str, &str)| {
        let path = place.rsplit_once(" (").map_or(place, |parts| parts.0);
        Path::new(path).canonicalize().map_err(|_| problem(&format!("{name} is not found")))
    };
    pairs.map(path).collect()
}

/// In an order in which they can be loaded.
pub fn needed_by(object: &Path) -> Result<Vec<PathBuf>, String> {
    // A library needs more than any that it needs.
    let mut counted =
        listed(object)?.into_iter().map(|it| (listed(&it).map_or(0, |needs| needs.len()), it)).collect::<Vec<_>>();
    counted.sort();
    Ok(counted.into_iter().map(|(_, library)| library).collect())
}
