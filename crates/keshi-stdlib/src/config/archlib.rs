//! `$Config{archlibexp}`: a directory with the C headers in `CORE`, written when it is first asked for.
//!
//! Its name is a digest of its contents, each entry appears atomically, and missing entries are put back. So versions
//! of Keshi share nothing, and neither parallel builds nor a cleaner of caches can leave one with half a directory.
//! What is in it gets compiled and run, so no other user may be able to change it or anything above it.

use keshi_os::identity::{Role, user};
use sha2::{Digest, Sha256};
use std::ffi::OsString;
use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};

struct Contents {
    files: Vec<(PathBuf, &'static [u8])>,
    /// Tools take archlib and privlib together for the standard library, so archlib links to the modules in perl's.
    links: Vec<(OsString, PathBuf)>,
}

pub fn write(borrowed: Option<&Path>, trusts_environment: bool) -> Result<PathBuf, String> {
    let contents = Contents::new(borrowed.and_then(|path| path.canonicalize().ok()));
    let variable = |name| {
        let path = std::env::var_os(name).filter(|_| trusts_environment).map(PathBuf::from);
        path.filter(|path| path.is_absolute())
    };
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let temporary = variable("TMPDIR").unwrap_or_else(|| "/tmp".into());
    let spare = temporary.join(format!("keshi-{}", user(Role::Effective)));
    let mut problems = Vec::new();
    for root in cache.map(|cache| cache.join("keshi")).into_iter().chain([spare]) {
        match private_directory(&root.join(contents.name())).and_then(|path| contents.fill(&path).map(|()| path)) {
            Ok(directory) => return Ok(directory),
            Err(error) => problems.push(format!("{}: {error}", root.display())),
        }
    }
    Err(format!("{}; set XDG_CACHE_HOME to a directory of your own", problems.join("; ")))
}

/// Makes a directory, and returns a path to it that only this user and root can affect.
fn private_directory(path: &Path) -> io::Result<PathBuf> {
    // Checking first keeps root from leaving files in the home of whoever ran `sudo`.
    let existing = path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(path);
    checked(existing)?;
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    let path = checked(path)?;
    if path.metadata()?.mode() & 0o022 != 0 {
        return Err(io::Error::other(format!("other users can change {}", path.display())));
    }
    Ok(path)
}

fn checked(path: &Path) -> io::Result<PathBuf> {
    let path = path.canonicalize()?;
    for directory in path.ancestors() {
        let status = directory.symlink_metadata()?;
        // In a sticky directory such as /tmp, only its owner can replace an entry.
        let is_open = status.mode() & 0o022 != 0 && status.mode() & 0o1000 == 0;
        if is_open || !status.is_dir() || ![0, user(Role::Effective)].contains(&status.uid()) {
            return Err(io::Error::other(format!("other users can change {}", directory.display())));
        }
    }
    Ok(path)
}

impl Contents {
    fn new(borrowed: Option<PathBuf>) -> Contents {
        let headers = keshi_xs::HEADERS.iter().map(|&(name, text)| (Path::new("CORE").join(name), text));
        let own = ["Config.pm", "Config_heavy.pl"].map(|name| Some((name.into(), crate::embedded(name)?)));
        let files: Vec<_> = headers.chain(own.into_iter().flatten()).collect();
        let entries = borrowed.into_iter().flat_map(fs::read_dir).flatten().flatten();
        let mut links: Vec<_> = entries.map(|entry| (entry.file_name(), entry.path())).collect();
        links.retain(|(name, _)| !files.iter().any(|(own, _)| own.starts_with(name)));
        links.sort();
        Contents { files, links }
    }

    fn name(&self) -> String {
        let mut digest = Sha256::new();
        let files = self.files.iter().flat_map(|(name, text)| [name.as_os_str().as_bytes(), text]);
        for part in files.chain(self.links.iter().map(|(_, target)| target.as_os_str().as_bytes())) {
            digest.update(part);
            digest.update([0]);
        }
        digest.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
    }

    fn fill(&self, directory: &Path) -> io::Result<()> {
        for (name, text) in &self.files {
            let path = directory.join(name);
            if !path.metadata().is_ok_and(|file| file.len() == text.len() as u64) {
                DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap_or(directory))?;
                let mut file = tempfile::NamedTempFile::new_in(directory)?;
                file.write_all(text)?;
                // With one date for all, a file that is put back makes no Makefile out of date.
                file.as_file().set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30))?;
                file.persist(path)?;
            }
        }
        for (name, target) in &self.links {
            match symlink(target, directory.join(name)) {
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }
}
