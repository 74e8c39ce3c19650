//! Finding and reading source files.

use keshi_syntax::tree::Span;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

pub const LARGEST_FILE: usize = 64 << 20;
const EXTENSIONS: [&str; 6] = ["pl", "pm", "t", "psgi", "plx", "PL"];

pub struct File {
    /// As the user wrote it.
    pub name: String,
    /// Without links or dots, so that it tells files apart.
    pub path: PathBuf,
    pub text: Vec<u8>,
    pub is_embedded: bool,
    /// It was in UTF-16, so its text is characters with or without `use utf8`.
    pub(crate) is_characters: bool,
    /// When it was last changed, if it was read from a disk.
    modified: Option<SystemTime>,
    line_starts: OnceLock<Vec<u32>>,
}

#[derive(Clone)]
pub struct Place {
    pub file: Arc<File>,
    pub span: Span,
}

impl File {
    pub(crate) fn new(name: String, path: PathBuf, text: Vec<u8>) -> File {
        let decoded = keshi_syntax::from_utf16(&text);
        let (is_characters, text) = (decoded.is_some(), decoded.map_or(text, String::into_bytes));
        File { name, path, text, is_embedded: false, is_characters, modified: None, line_starts: OnceLock::new() }
    }

    pub(crate) fn embedded(path: &str, text: &[u8]) -> File {
        File { is_embedded: true, ..File::new(path.into(), path.into(), text.into()) }
    }

    /// The same file after an edit.
    pub(crate) fn with_text(&self, text: Vec<u8>) -> File {
        File { is_characters: self.is_characters, ..File::new(self.name.clone(), self.path.clone(), text) }
    }

    pub fn is_from_disk(&self) -> bool {
        self.modified.is_some()
    }

    pub(crate) fn has_changed_on_disk(&self) -> bool {
        self.modified.is_some_and(|known| self.path.metadata().and_then(|it| it.modified()).ok() != Some(known))
    }

    /// Perl takes a NUL for a space, so this only explains why a file did not parse.
    pub(crate) fn looks_binary(&self) -> bool {
        let lines = self.text.split_inclusive(|&byte| byte == b'\n');
        let code = lines.take_while(|line| !line.starts_with(b"__END__") && !line.starts_with(b"__DATA__"));
        let start: Vec<u8> = code.flatten().take(1024).copied().collect();
        start.contains(&0) && !start.starts_with(b"#!")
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

    /// Where a word first stands in a part of the file.
    pub(crate) fn find_word(&self, within: Span, word: &str) -> Option<Span> {
        let start = within.start + word_in(self.slice(within), word)? as u32;
        Some(Span { start, end: start + word.len() as u32 })
    }

    pub(crate) fn has_word_once(&self, word: &str) -> bool {
        words_in(&self.text, word).take(2).count() == 1
    }

    pub fn has_word(&self, word: &str) -> bool {
        word_in(&self.text, word).is_some()
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn is_identifier(word: &str) -> bool {
    word.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && word.chars().all(keshi_syntax::continues_name)
}

/// Each place where the word stands by itself.
pub fn words_in<'a>(text: &'a [u8], word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let continues = |position: usize| text.get(position).is_some_and(|&byte| is_word_byte(byte));
    memchr::memmem::find_iter(text, word)
        .filter(move |&start| !continues(start.wrapping_sub(1)) && !continues(start + word.len()))
}

pub fn word_in(text: &[u8], word: &str) -> Option<usize> {
    words_in(text, word).next()
}

/// What tells a file from others, whether or not it has been saved yet.
pub fn identity(path: &Path) -> PathBuf {
    let in_directory = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_directory).unwrap_or_else(|| path.into())
}

/// The directories and files below one, apart from hidden ones.
pub fn walk(directory: &Path) -> impl Iterator<Item = walkdir::Result<walkdir::DirEntry>> + use<> {
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    walkdir::WalkDir::new(directory).sort_by_file_name().into_iter().filter_entry(is_visible)
}

/// The files that are named and the Perl files under the directories, and a message for what could not be listed.
pub fn find(paths: &[PathBuf]) -> (Vec<PathBuf>, Vec<String>) {
    let (mut files, mut failures) = (Vec::new(), Vec::new());
    for path in paths {
        if path == Path::new("-") || !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        for entry in walk(path) {
            match entry {
                Ok(entry) if entry.path().is_file() && is_perl(entry.path()) => files.push(entry.into_path()),
                Ok(_) => {}
                Err(error) => failures.push(error.to_string()),
            }
        }
    }
    let mut seen = foldhash::HashSet::default();
    files.retain(|file| seen.insert(identity(file)));
    (files, failures)
}

pub fn is_perl(path: &Path) -> bool {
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
    let name = path.display().to_string();
    let opened = std::fs::File::open(path).map_err(|error| format!("{name}: can't be read: {error}"))?;
    let modified = opened.metadata().and_then(|it| it.modified()).ok();
    Ok(Arc::new(File { modified, ..read_from(opened, name, identity(path))? }))
}

/// Its modules are looked for as though it were a file in the current directory.
pub fn read_standard_input() -> Result<Arc<File>, String> {
    read_from(std::io::stdin(), "-".into(), identity(Path::new("./-"))).map(Arc::new)
}

fn read_from(source: impl Read, name: String, path: PathBuf) -> Result<File, String> {
    let mut text = Vec::new();
    match source.take(LARGEST_FILE as u64 + 1).read_to_end(&mut text) {
        Err(error) => Err(format!("{name}: can't be read: {error}")),
        Ok(length) if length > LARGEST_FILE => Err(too_large(&name)),
        Ok(_) => Ok(File::new(name, path, text)),
    }
}

pub fn too_large(name: &str) -> String {
    format!("{name}: not checked: it is larger than {} MiB", LARGEST_FILE >> 20)
}
