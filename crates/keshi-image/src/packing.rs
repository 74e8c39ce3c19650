//! Choosing the files that a frozen program may still need.

use crate::{Request, mentions};
use keshi_vm::{Pack, Vm};
use std::collections::BTreeSet;
use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// What the interpreter or a native module loads by a name that it works out.
const IMPLICIT: [&str; 10] = [
    "IO::File",
    "PerlIO",
    "charnames",
    "unicore/Name.p[lm]",
    "unicore/UCD.pl",
    "Encode::Encoding",
    "Encode::MIME::*",
    "File::Spec::Unix",
    "File::Spec",
    "Unicode/Collate/*keys.txt",
];

#[derive(Default)]
pub struct Totals {
    pub modules: (usize, usize),
    pub data: (usize, usize),
}

struct Packer {
    directories: Vec<PathBuf>,
    /// Names that have been loaded or looked for.
    seen: BTreeSet<String>,
    waiting: Vec<String>,
    pack: Pack,
    totals: Totals,
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| format!("Can't read {}: {error}", path.display()))
}

fn files_under(root: &Path) -> impl Iterator<Item = walkdir::Result<walkdir::DirEntry>> + use<> {
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    entries.filter(|entry| entry.as_ref().map_or(true, |entry| entry.file_type().is_file()))
}

fn matches(pattern: &str, name: &str) -> bool {
    let (Ok(pattern), Ok(name)) = (CString::new(pattern), CString::new(name)) else { return false };
    // SAFETY: both end in a NUL.
    unsafe { libc::fnmatch(pattern.as_ptr(), name.as_ptr(), 0) == 0 }
}

impl Packer {
    /// Asks for the files of the library that a module's name, or a file's, matches. False if there are none.
    fn include(&mut self, pattern: &str) -> bool {
        let path = pattern.replace("::", "/");
        let (before, fixed) = (self.waiting.len(), path.split(['*', '?', '[']).next().unwrap_or_default());
        if fixed == path {
            let names = [format!("{path}.pm"), path].into_iter();
            self.waiting.extend(names.filter(|name| self.directories.iter().any(|root| root.join(name).is_file())));
            return self.waiting.len() > before;
        }
        for directory in &self.directories {
            for entry in files_under(&directory.join(fixed.rsplit_once('/').unwrap_or_default().0)).flatten() {
                let name = entry.path().strip_prefix(directory).unwrap_or(entry.path()).to_string_lossy();
                if !name.ends_with(".pod") && (matches(&path, &name) || matches(&format!("{path}.pm"), &name)) {
                    self.waiting.push(name.into_owned());
                }
            }
        }
        self.waiting.len() > before
    }

    fn add_data(&mut self, root: &Path) -> Result<(), String> {
        for entry in files_under(root) {
            let entry = entry.map_err(|error| format!("Can't pack {}: {error}", root.display()))?;
            let contents = read(entry.path())?;
            self.totals.data = (self.totals.data.0 + 1, self.totals.data.1 + contents.len());
            self.pack.add_data(entry.path(), contents);
        }
        Ok(())
    }

    fn note_mentions(&mut self, source: &[u8]) {
        self.waiting.extend(crate::arena::outside(|| mentions::files(&String::from_utf8_lossy(source))));
    }

    /// Packs what is waiting, and whatever that mentions.
    fn work(&mut self, vm: &Vm) -> Result<(), String> {
        while let Some(name) = self.waiting.pop() {
            if !self.seen.insert(name.clone()) {
                continue;
            }
            let embedded = vm.options.embedded_library.and_then(|find| find(&name));
            if name.starts_with(['.', '/']) {
                if let Ok(text) = std::fs::read(&name) {
                    self.note_mentions(&text);
                    self.add_data(Path::new(&name))?;
                }
                continue;
            }
            let is_embedded = |root: &Path| root == Path::new(keshi_vm::EMBEDDED_DIRECTORY) && embedded.is_some();
            let has_it = |root: &&PathBuf| is_embedded(root) || root.join(&name).is_file();
            let Some(root) = self.directories.iter().find(has_it).cloned() else { continue };
            if let Some(text) = embedded.filter(|_| is_embedded(&root)) {
                self.note_mentions(text);
                continue;
            }
            let text = read(&root.join(&name))?;
            self.note_mentions(&text);
            self.totals.modules = (self.totals.modules.0 + 1, self.totals.modules.1 + text.len());
            self.pack.add_module(&root, Path::new(&name), text);
        }
        Ok(())
    }
}

/// `sources` are the texts that have been compiled.
pub fn pack(vm: &mut Vm, request: &Request, sources: &[keshi_vm::SourceText]) -> Result<(Pack, Totals), String> {
    let inc = vm.glob("INC");
    let entries = inc.array().to_vec();
    let directories = entries.iter().filter_map(|entry| Some(OsStr::from_bytes(entry.as_str()?.bytes()).into()));
    let mut packer = Packer {
        directories: directories.collect(),
        seen: inc.hash().iter().map(|(name, _)| name.to_string()).collect(),
        waiting: Vec::new(),
        pack: Pack::default(),
        totals: Totals::default(),
    };
    for text in sources.iter().filter_map(|source| source.get()) {
        packer.note_mentions(&text.bytes);
    }
    for pattern in IMPLICIT.iter().chain(&request.native_modules) {
        packer.include(pattern);
    }
    for pattern in &request.modules {
        let is_embedded = vm.options.embedded_library.and_then(|find| find(&(pattern.replace("::", "/") + ".pm")));
        if !packer.include(pattern) && is_embedded.is_none() {
            return Err(format!("No module in @INC matches --include {pattern}"));
        }
    }
    request.files.iter().try_for_each(|path| packer.add_data(path))?;
    packer.work(vm)?;
    Ok((packer.pack, packer.totals))
}
