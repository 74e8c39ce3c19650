//! What an editor asks about the files that it has open.
//!
//! A file is the unit of work. An edit has that file read again, and of the others only those that load it.
//! Files are named by [`identity`], and places in them by byte offsets.

mod completion;
mod hover;
mod index;
mod meanings;
mod navigation;
mod pod;
mod rename;
mod rename_sub;
mod repair;
mod signature;
mod symbols;

pub use crate::files::identity;
pub use completion::Completion;
pub use signature::CallSignature;
pub use symbols::{Named, Sort};

use crate::files::{self, File, LARGEST_FILE, words_in};
use crate::infer::{Observed, observe};
use crate::library::{Asked, Library, Loader};
use crate::module::{Module, split_name};
use crate::reading::Reading;
use crate::vocabulary::{MOST_ENTRIES, parts};
use crate::{Options, Report};
use foldhash::{HashMap, HashSet};
use index::Occurrence;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Files on disk are looked at again no more often than this, unless the editor says that they have changed.
const DISK_INTERVAL: Duration = Duration::from_millis(500);

/// Searching takes no more than one part in this many of the time.
const SEARCH_SHARE: u32 = 50;

pub struct Workspace {
    library: Library,
    documents: HashMap<PathBuf, Document>,
    /// The documents whose findings are out of date. The last is the most urgent.
    unchecked: Vec<PathBuf>,
    disk_seen: Instant,
    /// When the workspace is next searched for files that have changed.
    search_due: Instant,
}

#[derive(Default)]
struct Document {
    analysis: Option<Rc<Analysis>>,
    asked: Asked,
    /// Whether another file defines each name that this one has seemed to lack.
    elsewhere: HashMap<String, bool>,
    /// Some file that it does not load could change its findings.
    misses_names: bool,
}

/// One version of one file.
struct Analysis {
    reading: Reading,
    observed: OnceCell<Observed>,
    occurrences: OnceCell<Vec<Occurrence>>,
}

/// Why a question has no answer.
#[derive(Debug, PartialEq)]
pub enum Refusal {
    Cancelled,
    Because(String),
}

/// Asked between files whether the answer is still wanted.
pub type IsCancelled<'a> = &'a mut dyn FnMut() -> bool;

impl Analysis {
    fn new(reading: Reading) -> Rc<Analysis> {
        Rc::new(Analysis { reading, observed: OnceCell::new(), occurrences: OnceCell::new() })
    }

    fn file(&self) -> &Arc<File> {
        &self.reading.program.own.file
    }

    fn observed(&self) -> &Observed {
        self.observed.get_or_init(|| observe(&self.reading, None))
    }
}

impl Workspace {
    /// `options.paths` are the top directories of the workspace.
    pub fn new(mut options: Options) -> Workspace {
        options.paths.iter_mut().for_each(|root| *root = identity(root));
        let library = Library::new(options);
        // A misspelling is looked up in these, and should not have to wait for them to be read.
        let (vocabulary, directories) = (library.vocabulary.clone(), library.options.all_directories(&[]));
        drop(std::thread::Builder::new().spawn(move || directories.iter().for_each(|it| _ = vocabulary.size(it))));
        Workspace {
            library,
            documents: HashMap::default(),
            unchecked: Vec::new(),
            disk_seen: Instant::now(),
            search_due: Instant::now(),
        }
    }

    pub fn set_roots(&mut self, change: impl FnOnce(&mut Vec<PathBuf>)) {
        let mut options = self.library.options.clone();
        change(&mut options.paths);
        let buffers = std::mem::take(&mut self.library.buffers);
        *self = Workspace::new(options);
        buffers.into_iter().for_each(|(path, file)| self.set_text(&path, file.text.clone()));
    }

    /// Opens a document, or gives it another text.
    pub fn set_text(&mut self, path: &Path, text: Vec<u8>) {
        let file = Arc::new(File::new(path.display().to_string(), path.into(), text));
        let earlier = self.library.buffers.insert(path.into(), file.clone()).or_else(|| files::read(path).ok());
        self.documents.entry(path.into()).or_default().analysis = None;
        if earlier.is_none_or(|earlier| earlier.text != file.text) {
            self.forget(path);
        }
        self.unchecked.retain(|other| other != path);
        self.unchecked.push(path.into());
    }

    pub fn close(&mut self, path: &Path) {
        self.documents.remove(path);
        self.unchecked.retain(|other| other != path);
        if self.library.buffers.remove(path).is_some() {
            self.forget(path);
        }
    }

    pub fn buffer(&self, path: &Path) -> Option<&Arc<File>> {
        self.library.buffers.get(path)
    }

    /// Its buffer, or else what is on disk.
    pub fn file(&self, path: &Path) -> Result<Arc<File>, String> {
        self.library.read(path)
    }

    /// Hears that a file has been saved, made or removed.
    pub fn note_change_on_disk(&mut self, path: &Path) {
        self.search_due = Instant::now();
        if !self.library.buffers.contains_key(path) {
            self.forget(path);
        }
        self.disk_seen = self.disk_seen.checked_sub(DISK_INTERVAL).unwrap_or(self.disk_seen);
    }

    /// Notices what has changed on disk without the editor saying so.
    pub fn look_at_disk(&mut self) {
        if self.disk_seen.elapsed() < DISK_INTERVAL {
            return;
        }
        let mut outdated = self.library.outdated();
        let own = self.documents.values().filter_map(|it| it.analysis.as_ref()).map(|it| &it.reading.program.own);
        let asked = self.documents.values().flat_map(|document| document.asked.values().map(|module| &**module));
        outdated.extend(own.chain(asked).filter(|it| self.library.is_outdated(it)).map(|it| it.file.path.clone()));
        outdated.iter().for_each(|path| self.renew(path));
        outdated.iter().for_each(|path| self.forget(path));
        self.disk_seen = Instant::now();

        let missing = self.documents.iter().filter(|(_, document)| document.misses_names);
        let missing: Vec<PathBuf> = missing.map(|(path, _)| path.clone()).collect();
        if !missing.is_empty() && self.search_due <= self.disk_seen {
            if self.library.vocabulary.update(&self.roots()) {
                missing.iter().for_each(|path| self.renew(path));
            }
            self.search_due = Instant::now() + self.disk_seen.elapsed() * SEARCH_SHARE;
        }
    }

    /// Drops what other files have learnt from one that has changed.
    fn forget(&mut self, changed: &Path) {
        self.library.forget(&mut HashSet::from_iter([changed.into()]));
        let is_affected = |(path, document): &(&PathBuf, &Document)| {
            let program = document.analysis.as_ref().map(|analysis| &analysis.reading.program);
            *path != changed
                && (!document.elsewhere.is_empty()
                    || program.is_none_or(|it| {
                        it.has_file(changed) || it.own.absent.iter().any(|name| changed.ends_with(name))
                    }))
        };
        let affected: Vec<PathBuf> = self.documents.iter().filter(is_affected).map(|(path, _)| path.clone()).collect();
        affected.iter().for_each(|path| self.renew(path));
    }

    fn renew(&mut self, path: &Path) {
        if let Some(document) = self.documents.get_mut(path) {
            *document = Document::default();
            if !self.unchecked.iter().any(|other| other == path) {
                self.unchecked.insert(0, path.into());
            }
        }
    }

    /// The document whose findings should be worked out next.
    pub fn next_unchecked(&mut self) -> Option<PathBuf> {
        self.unchecked.pop()
    }

    pub fn check(&mut self, path: &Path) -> Report {
        let analysis = match self.analysis(path) {
            Ok(analysis) => analysis,
            Err(message) => return Report::unreadable(message),
        };
        let mut report = crate::report_on(&analysis.reading, &self.library);
        let misses_names = report.findings.iter().any(|finding| finding.code.starts_with("missing-"));
        self.documents.entry(path.into()).and_modify(|document| document.misses_names = misses_names);
        report
            .findings
            .retain(|it| it.unless_defined.as_ref().is_none_or(|name| !self.is_defined_elsewhere(name, path)));
        report
    }

    fn analysis(&mut self, path: &Path) -> Result<Rc<Analysis>, String> {
        if let Some(known) = self.documents.get(path).and_then(|document| document.analysis.clone()) {
            return Ok(known);
        }
        let file = self.library.read(path)?;
        if file.text.len() > LARGEST_FILE {
            return Err(files::too_large(&file.name));
        }
        let analysis = self.analyse(&file);
        self.documents.get_mut(path).into_iter().for_each(|document| document.analysis = Some(analysis.clone()));
        Ok(analysis)
    }

    /// The text need not be the one that the file has.
    fn analyse(&mut self, file: &Arc<File>) -> Rc<Analysis> {
        let (mut loader, mut document) = (Loader::new(&self.library, Some(file)), self.documents.get_mut(&file.path));
        document.iter_mut().for_each(|document| loader.asked = std::mem::take(&mut document.asked));
        let reading = crate::read_whole(file, &mut loader);
        if let Some(document) = document {
            // What it no longer loads is not watched for changes.
            loader.asked.retain(|path, _| reading.program.has_file(path));
            document.asked = loader.asked;
        }
        Analysis::new(reading)
    }

    fn module(&self, path: &Path) -> Option<Arc<Module>> {
        Loader::new(&self.library, None).load_file(path)
    }

    /// The directories whose files are taken to be all that can use one another.
    fn roots(&self) -> Vec<PathBuf> {
        let mut roots = self.library.options.paths.clone();
        for project in self.documents.keys().filter_map(|path| crate::search::project_of(path)) {
            if !roots.iter().any(|root| project.starts_with(root) || root.starts_with(project)) {
                roots.push(project.into());
            }
        }
        roots
    }

    /// The Perl files of the workspace in order, and whether that is all of them.
    fn paths(&self) -> (Vec<PathBuf>, bool) {
        let (mut paths, mut is_complete) = (Vec::from_iter(self.library.buffers.keys().cloned()), true);
        for root in self.roots() {
            let mut entries = files::walk(&root);
            for entry in entries.by_ref().take(MOST_ENTRIES) {
                is_complete &= entry.is_ok();
                let entry = entry.ok().filter(|entry| entry.path().is_file() && files::is_perl(entry.path()));
                paths.extend(entry.map(|it| if it.path_is_symlink() { identity(it.path()) } else { it.into_path() }));
            }
            is_complete &= entries.next().is_none();
        }
        paths.sort();
        paths.dedup();
        (paths, is_complete)
    }

    /// Calls `visit` with each file of the workspace whose text passes a test.
    fn each_file(
        &mut self,
        is_wanted: impl Fn(&File) -> bool,
        is_cancelled: IsCancelled,
        mut visit: impl FnMut(&mut Workspace, &Path) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        for path in self.paths().0 {
            if is_cancelled() {
                return Err(Refusal::Cancelled);
            }
            if self.library.read(&path).is_ok_and(|file| file.text.len() <= LARGEST_FILE && is_wanted(&file)) {
                visit(self, &path)?;
            }
        }
        Ok(())
    }

    /// `name` is as [`Module::defined_names`] lists it.
    fn is_defined_elsewhere(&mut self, name: &str, own: &Path) -> bool {
        if let Some(&known) = self.documents.get(own).and_then(|document| document.elsewhere.get(name)) {
            return known;
        }
        let word = split_name(name).1.trim_end_matches(".pm").rsplit('/').next().unwrap_or_default();
        let is_saved = |root: &PathBuf| parts(word.as_bytes()).all(|part| self.library.vocabulary.has(root, part, own));
        let is_typed = |file: &Arc<File>| file.path != own && file.has_word(word);
        let mut is_defined = false;
        if self.roots().iter().any(is_saved) || self.library.buffers.values().any(is_typed) {
            let may_define =
                |file: &File| file.path != own && words_in(&file.text, word).any(|at| is_declaring(file, at));
            drop(self.each_file(may_define, &mut || false, |this, path| {
                is_defined =
                    is_defined || this.module(path).is_some_and(|it| it.defined_names().iter().any(|it| it == name));
                Ok(())
            }));
        }
        self.documents.get_mut(own).map(|document| document.elsewhere.insert(name.into(), is_defined));
        is_defined
    }
}

/// Whether a line may define the name that is at an offset in it. This only saves reading the file.
fn is_declaring(file: &File, offset: usize) -> bool {
    let before = &file.text[(file.line(file.line_of(offset as u32)).start as usize).min(offset)..offset];
    let signs = ["sub", "method", "package", "class", "has", "use", "qw"];
    before.trim_ascii().is_empty()
        || before.contains(&b'*')
        || signs.iter().any(|sign| files::word_in(before, sign).is_some())
}
