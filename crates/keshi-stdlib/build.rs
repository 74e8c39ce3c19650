//! Lists the files under `lib/` for `embedded`, sorted by path.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn collect(directory: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if path.is_dir() { collect(&path, files)? } else { files.push(path) }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=lib");
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("lib");
    let mut files = Vec::new();
    collect(&root, &mut files)?;
    files.sort_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
    let mut table = String::new();
    for path in files {
        writeln!(table, "({:?}, include_bytes!({path:?})),", path.strip_prefix(&root)?)?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("embedded.rs"), format!("&[{table}]"))?)
}
