//! Finding and reading source files.

use keshi_syntax::tree::Span;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

const LARGEST_FILE: u64 = 64 << 20;
const EXTENSIONS: [&str; 6] = ["pl", "pm", "t", "psgi", "plx", "PL"];

pub struct File {
    /// As the user wrote it.
    pub name: String,
    /// Without links or dots, so that it tells files apart.
    pub path: PathBuf,
    pub text: Vec<u8>,
    pub is_embedded: bool,
    line_starts: OnceLock<Vec<u32>>,
}

#[derive(Clone)]
pub struct Place {
    pub file: Arc<File>,
    pub span: Span,
}

impl File {
    pub fn new(name: String, path: PathBuf, text: Vec<u8>) -> Arc<File> {
        Arc::new(File { name, path, text, is_embedded: false, line_starts: OnceLock::new() })
    }

    pub fn embedded(name: String, path: PathBuf, text: Vec<u8>) -> Arc<File> {
        Arc::new(File { name, path, text, is_embedded: true, line_starts: OnceLock::new() })
    }

    pub fn is_module(&self) -> bool {
        self.name.ends_with(".pm")
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let first = if self.text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
            [first]
                .into_iter()
                .chain(memchr::memchr_iter(b'\n', &self.text).map(|newline| newline as u32 + 1))
                .collect()
        })
    }

    /// Counted from 1, whatever `#line` says.
    pub fn line_of(&self, offset: u32) -> usize {
        self.line_starts().partition_point(|&start| start <= offset).max(1)
    }

    /// A line without its ending.
    pub fn line(&self, number: usize) -> Span {
        let starts = self.line_starts();
        let start = starts[number.clamp(1, starts.len()) - 1];
        let rest = self.text[start as usize..].split(|&byte| byte == b'\n').next().unwrap_or_default();
        Span { start, end: start + rest.strip_suffix(b"\r").unwrap_or(rest).len() as u32 }
    }

    pub fn slice(&self, span: Span) -> &[u8] {
        self.text.get(span.start as usize..(span.end as usize).min(self.text.len())).unwrap_or_default()
    }

    pub fn has_word(&self, word: &str) -> bool {
        word_in(&self.text, word).is_some()
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Where the word first stands by itself.
pub fn word_in(text: &[u8], word: &str) -> Option<usize> {
    let continues = |position: usize| text.get(position).is_some_and(|&byte| is_word_byte(byte));
    memchr::memmem::find_iter(text, word)
        .find(|&start| !continues(start.wrapping_sub(1)) && !continues(start + word.len()))
}

/// The files that are named and the Perl files under the directories, and a message for what could not be listed.
pub fn find(paths: &[PathBuf]) -> (Vec<PathBuf>, Vec<String>) {
    let (mut files, mut failures) = (Vec::new(), Vec::new());
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let is_visible =
            |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_visible) {
            match entry {
                Ok(entry) if entry.path().is_file() && is_perl(entry.path()) => files.push(entry.into_path()),
                Ok(_) => {}
                Err(error) => failures.push(error.to_string()),
            }
        }
    }
    let mut seen = foldhash::HashSet::default();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    (files, failures)
}

fn is_perl(path: &Path) -> bool {
    if path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension == *known)) {
        return true;
    }
    let mut start = Vec::new();
    let is_read = std::fs::File::open(path).and_then(|file| file.take(256).read_to_end(&mut start)).is_ok();
    let line = start
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(&start)
        .split(|&byte| byte == b'\n')
        .next()
        .unwrap_or_default();
    is_read
        && line.starts_with(b"#!")
        && ["perl", "keshi"].iter().any(|name| memchr::memmem::find(line, name.as_bytes()).is_some())
}

pub fn read(path: &Path) -> Result<Arc<File>, String> {
    let (name, mut text) = (path.display().to_string(), Vec::new());
    let outcome = std::fs::File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut text));
    // Data after the code may be anything.
    let code = text
        .split_inclusive(|&byte| byte == b'\n')
        .take_while(|line| !line.starts_with(b"__END__") && !line.starts_with(b"__DATA__"));
    match outcome {
        Err(error) => Err(format!("{name}: can't be read: {error}")),
        Ok(length) if length as u64 > LARGEST_FILE => {
            Err(format!("{name}: not checked: it is larger than {} MiB", LARGEST_FILE >> 20))
        }
        Ok(_) if code.flatten().take(1024).any(|&byte| byte == 0) => {
            Err(format!("{name}: not checked: it is a binary file"))
        }
        Ok(_) => Ok(File::new(name, path.canonicalize().unwrap_or_else(|_| path.into()), text)),
    }
}
