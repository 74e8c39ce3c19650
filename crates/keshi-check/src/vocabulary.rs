//! The words that stand anywhere in the modules and manuals under a directory.

use crate::files::{self, File};
use foldhash::HashMap;
use foldhash::fast::FixedState;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

/// A directory with more below it, such as a home directory, is not searched to its end.
pub const MOST_ENTRIES: usize = 100_000;

const EXTENSIONS: [&str; 5] = ["pm", "pod", "pl", "t", "xs"];

/// In place of a file's number.
const SEVERAL_FILES: u32 = u32::MAX;

/// Each directory is read when it is first asked about.
#[derive(Default)]
pub struct Vocabulary(Mutex<HashMap<PathBuf, Arc<OnceLock<Mutex<Words>>>>>);

#[derive(Default)]
struct Words {
    /// For the hash of each word, the number of the file that has it.
    owners: HashMap<u64, u32>,
    files: Vec<PathBuf>,
    /// For each file, its number and when it was last changed.
    stamps: HashMap<PathBuf, (u32, Option<SystemTime>)>,
}

/// The runs of letters in a name, in which a capital after a small letter starts another.
pub fn parts(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    let joins = |left: &u8, right: &u8| {
        left.is_ascii_alphabetic()
            && (right.is_ascii_lowercase() || right.is_ascii_uppercase() && left.is_ascii_uppercase())
    };
    name.chunk_by(joins).filter(|part| part[0].is_ascii_alphabetic())
}

fn hash(lowercase: &[u8]) -> u64 {
    FixedState::default().hash_one(lowercase)
}

impl Words {
    /// Reads the files that are new or have changed, and returns whether there were any. No word is ever taken out.
    fn update(&mut self, directory: &Path) -> bool {
        let mut has_changed = false;
        for entry in files::walk(directory).take(MOST_ENTRIES).flatten().filter(|entry| entry.file_type().is_file()) {
            let path = entry.path();
            if path.extension().map_or_else(|| files::is_perl(path), |own| EXTENSIONS.iter().any(|it| own == *it)) {
                has_changed |= self.update_file(path);
            }
        }
        has_changed
    }

    fn update_file(&mut self, path: &Path) -> bool {
        let modified = path.metadata().and_then(|it| it.modified()).ok();
        let (number, known) = self.stamps.entry(path.into()).or_insert_with(|| {
            self.files.push(path.into());
            (self.files.len() as u32 - 1, None)
        });
        let (number, has_changed) = (*number, std::mem::replace(known, modified) != modified);
        has_changed && files::read(path).map(|file| self.add(&file, number)).is_ok()
    }

    fn add(&mut self, file: &File, number: u32) {
        let mut lowercase = Vec::new();
        for part in parts(&file.text).filter(|part| part.len() > 2) {
            lowercase.clear();
            lowercase.extend(part.iter().map(u8::to_ascii_lowercase));
            let owner = self.owners.entry(hash(&lowercase)).or_insert(number);
            *owner = if *owner == number { number } else { SEVERAL_FILES };
        }
    }
}

impl Vocabulary {
    fn with<T>(&self, directory: &Path, ask: impl FnOnce(&mut Words) -> T) -> T {
        let directory = files::identity(directory);
        let cell = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(directory.clone()).or_default().clone();
        let words = cell.get_or_init(|| {
            let mut words = Words::default();
            words.update(&directory);
            Mutex::new(words)
        });
        ask(&mut words.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// How many different words there are.
    pub fn size(&self, directory: &Path) -> usize {
        self.with(directory, |words| words.owners.len())
    }

    /// Whether a file other than `own` may have this part of a name. The shortest are taken to be everywhere.
    pub fn has(&self, directory: &Path, part: &[u8], own: &Path) -> bool {
        part.len() <= 2
            || self.with(directory, |words| {
                let owner = words.owners.get(&hash(&part.to_ascii_lowercase()));
                owner.is_some_and(|&owner| words.files.get(owner as usize).is_none_or(|file| file != own))
            })
    }

    /// Adds the words of what has been saved below these directories, and returns whether anything has.
    pub fn update(&self, roots: &[PathBuf]) -> bool {
        let known: Vec<PathBuf> = self.0.lock().unwrap_or_else(PoisonError::into_inner).keys().cloned().collect();
        let inside = known.iter().filter(|directory| roots.iter().any(|root| directory.starts_with(root)));
        inside.filter(|directory| self.with(directory, |words| words.update(directory))).count() > 0
    }
}
