//! Choosing the files that a frozen program may still need.

use crate::apart::{Kind, Record, Report};
use crate::mentions::{self, Mentions};
use crate::{Library, Recipe, Request, libraries};
use keshi_vm::io::{Packed, normalized};
use keshi_vm::{EMBEDDED_DIRECTORY, Pack};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// What the interpreter or a native module loads by a name that it works out.
const IMPLICIT: [&str; 9] = [
    "IO::File",
    "PerlIO",
    "charnames",
    "unicore/Name.p[lm]",
    "unicore/UCD.pl",
    "Encode::Encoding",
    "Encode::MIME::*",
    "File::Spec::Unix",
    "File::Spec",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The program's source, or a file that it loads.
    Code,
    Data,
    /// `--include-file` names it.
    Named,
    /// A C extension, or a library that one needs.
    Object,
}

pub struct File {
    pub role: Role,
    pub bytes: Vec<u8>,
    /// Each path by which the program may ask for it, and how many directories above that come with it.
    paths: BTreeMap<PathBuf, usize>,
    /// The keys of the libraries that must be loaded before it.
    needs: Vec<PathBuf>,
}

/// A `require` that the builder cannot follow.
pub struct Unresolved {
    /// `None` if the program works it out.
    pub name: Option<String>,
    pub file: PathBuf,
    pub line: usize,
    /// The file is the program's own, and no installed module.
    pub is_own: bool,
}

#[derive(Default)]
pub struct Plan {
    /// By their canonical paths.
    pub files: BTreeMap<PathBuf, File>,
    own_modules: BTreeMap<Vec<u8>, PathBuf>,
    pub homes: Vec<PathBuf>,
    pub left_out: Vec<PathBuf>,
    pub unresolved: Vec<Unresolved>,
    /// The modules that a run may load, the likeliest first, each with the package that asks for it.
    pub likely: Vec<(String, String)>,
    /// How many of them a trace has loaded.
    pub traced_count: usize,
}

pub struct Module {
    pub root: PathBuf,
    /// As `require` takes it.
    pub name: String,
    pub mentions: Mentions,
}

/// Where a name was met.
#[derive(Clone, Default)]
struct Origin {
    file: PathBuf,
    line: Option<usize>,
    is_own: bool,
}

pub struct Packer<'a> {
    library: &'a Library,
    sealed: Vec<PathBuf>,
    pub roots: Vec<PathBuf>,
    /// What the program has written is its output, and no part of it.
    written: BTreeSet<PathBuf>,
    /// Names that have been packed or looked for, and whether they were found.
    seen: BTreeMap<String, bool>,
    waiting: Vec<(String, Origin)>,
    /// Those whose companions have not been looked for yet.
    pub new_modules: Vec<Module>,
    /// How often the files that are sure to be loaded name each other one, and the package of the first that does.
    votes: BTreeMap<String, (usize, String)>,
    pub plan: Plan,
}

pub fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub fn files_under(root: &Path) -> impl Iterator<Item = walkdir::Result<walkdir::DirEntry>> + use<> {
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    entries.filter(|entry| entry.as_ref().map_or(true, |entry| entry.file_type().is_file()))
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own == *extension))
}

fn matches(pattern: &str, name: &str) -> bool {
    let (Ok(pattern), Ok(name)) = (CString::new(pattern), CString::new(name)) else { return false };
    // SAFETY: both end in a NUL.
    unsafe { libc::fnmatch(pattern.as_ptr(), name.as_ptr(), 0) == 0 }
}

fn is_searchable(name: &str) -> bool {
    !["/", "./", "../"].iter().any(|start| name.starts_with(start))
}

impl Packer<'_> {
    /// Packs the file at `source` under a path, with so many directories above it. `None` if the program wrote it.
    pub fn add(&mut self, path: &Path, source: &Path, levels: usize, role: Role) -> Result<Option<&mut File>, String> {
        let problem = |error| format!("Can't pack {}: {error}", path.display());
        let key = source.canonicalize().map_err(problem)?;
        if self.written.contains(&key) && role != Role::Named {
            return Ok(None);
        }
        if !self.plan.files.contains_key(&key) {
            let bytes = std::fs::read(&key).map_err(problem)?;
            self.plan.files.insert(key.clone(), File { role, bytes, paths: BTreeMap::new(), needs: Vec::new() });
        }
        let absolute = std::path::absolute(source).map_err(problem)?;
        let Some(file) = self.plan.files.get_mut(&key) else { return Ok(None) };
        file.paths.extend([path, &absolute, &key].map(|path| (normalized(path), levels)));
        file.role = if role == Role::Named { role } else { file.role };
        Ok(Some(file))
    }

    /// Packs a C extension, and the libraries that it needs.
    pub fn add_extension(&mut self, path: &Path, source: &Path, levels: usize) -> Result<(), String> {
        if self.add(path, source, levels, Role::Object)?.is_none_or(|file| !file.needs.is_empty()) {
            return Ok(());
        }
        let needs = libraries::needed_by(source)?;
        for library in &needs {
            self.add(library, library, 0, Role::Object)?.into_iter().for_each(|file| file.paths.clear());
        }
        self.add(path, source, levels, Role::Object)?.into_iter().for_each(|file| file.needs = needs.clone());
        Ok(())
    }

    pub fn want(&mut self, name: String) {
        self.waiting.push((name, Origin::default()));
    }

    /// Asks for the files of the library that a module's name, or a file's, matches. False if there are none.
    fn include(&mut self, pattern: &str) -> bool {
        let path = pattern.replace("::", "/");
        let (before, fixed) = (self.waiting.len(), path.split(['*', '?', '[']).next().unwrap_or_default());
        let mut names = Vec::new();
        if fixed == path {
            let given = [format!("{path}.pm"), path.clone()].into_iter();
            names.extend(given.filter(|name| self.roots.iter().any(|root| root.join(name).is_file())));
        }
        for root in self.roots.iter().filter(|_| fixed != path) {
            for entry in files_under(&root.join(fixed.rsplit_once('/').unwrap_or_default().0)).flatten() {
                let name = entry.path().strip_prefix(root).unwrap_or(entry.path()).to_string_lossy();
                if !name.ends_with(".pod") && (matches(&path, &name) || matches(&format!("{path}.pm"), &name)) {
                    names.push(name.into_owned());
                }
            }
        }
        names.into_iter().for_each(|name| self.want(name));
        self.waiting.len() > before
    }

    /// Notes what a text may load. If that is sure to be loaded itself, so are those likely to be.
    fn scan(&mut self, text: &[u8], file: &Path, is_own: bool, is_sure: bool) -> Mentions {
        let mentions = mentions::read(&String::from_utf8_lossy(text));
        for (name, line) in &mentions.files {
            self.waiting.push((name.clone(), Origin { file: file.into(), line: *line, is_own }));
            if is_sure {
                let package = || (0, mentions.package.clone().unwrap_or("main".into()));
                self.votes.entry(name.clone()).or_insert_with(package).0 += 1;
            }
        }
        let computed = mentions.computed.iter().filter(|_| is_own || is_sure);
        self.plan.unresolved.extend(computed.map(|&line| Unresolved { name: None, file: file.into(), line, is_own }));
        for directory in mentions.directories.iter().filter(|it| !it.is_empty() && is_searchable(&format!("{it}/"))) {
            self.include(&format!("{directory}/*"));
        }
        mentions
    }

    pub fn is_near_home(&self, path: &Path) -> bool {
        let path = normalized(&std::path::absolute(path).unwrap_or_default());
        let inside = self.plan.homes.iter().filter_map(|home| path.strip_prefix(home.parent().unwrap_or(home)).ok());
        inside.into_iter().any(|rest| !rest.iter().any(|part| part.as_bytes().starts_with(b".")))
    }

    /// Packs a file that is loaded, from `source`. It has a root if it is found through `@INC`.
    fn add_code(&mut self, root: Option<&Path>, name: &str, source: &Path, is_sure: bool) -> Result<(), String> {
        let (path, levels) = (root.unwrap_or(Path::new("")).join(name), root.map_or(0, |_| name.split('/').count()));
        let compiled = Some(source.with_extension("pmc")).filter(|it| name.ends_with(".pm") && it.is_file());
        let Some(file) = self.add(&path, compiled.as_deref().unwrap_or(source), levels, Role::Code)? else {
            return Ok(());
        };
        let text = file.bytes.clone();
        let is_added = root.is_none_or(|root| !self.sealed.iter().any(|sealed| sealed == root));
        let is_own = is_added || root.is_some_and(|root| root.is_relative());
        let mentions = self.scan(&text, &path, is_own, is_sure);
        if let Some(root) = root {
            if is_added {
                self.plan.own_modules.entry(name.into()).or_insert(path);
            }
            self.new_modules.push(Module { root: root.into(), name: name.into(), mentions });
        }
        Ok(())
    }

    /// Packs what a name leads to. False if there is no such file.
    fn resolve(&mut self, name: &str) -> Result<bool, String> {
        if !is_searchable(name) {
            let exists = Path::new(name).is_file();
            return if exists { self.add_code(None, name, Path::new(name), false).map(|()| true) } else { Ok(false) };
        }
        let embedded = (self.library.embedded)(name);
        let is_embedded =
            |root: &Path| embedded.is_some() && (root == EMBEDDED_DIRECTORY || keshi_vm::is_perls_library(root));
        let found = self.roots.iter().find(|root| is_embedded(root) || root.join(name).is_file()).cloned();
        match (&found, embedded) {
            (Some(root), Some(text)) if is_embedded(root) => drop(self.scan(text, Path::new(name), false, false)),
            (Some(root), _) => self.add_code(Some(root), name, &root.join(name), false)?,
            (None, _) => {}
        }
        Ok(found.is_some())
    }

    /// Packs what is waiting, and whatever that mentions.
    pub fn work(&mut self) -> Result<(), String> {
        while let Some((name, origin)) = self.waiting.pop() {
            if !self.seen.contains_key(&name) {
                self.seen.insert(name.clone(), true);
                let is_found = self.resolve(&name)?;
                self.seen.insert(name.clone(), is_found);
            }
            if let (false, Origin { file, line: Some(line), is_own }) = (self.seen[&name], origin) {
                self.plan.unresolved.push(Unresolved { name: Some(name), file, line, is_own });
            }
        }
        Ok(())
    }

    fn add_loaded(&mut self, record: &Record) -> Result<(), String> {
        let (path, source, name) = (record.path(0), record.path(1), record.text(2));
        if let Some(text) = (self.library.embedded)(&name).filter(|_| path.starts_with(EMBEDDED_DIRECTORY)) {
            if self.seen.insert(name.clone(), true).is_none() {
                self.scan(text, Path::new(&name), false, false);
            }
        } else if !source.is_file() && !source.with_extension("pmc").is_file() {
            // The program made it, and has removed it again.
        } else if let Some(root) = record.fields[0].strip_suffix(&record.fields[2][..]).filter(|_| is_searchable(&name))
        {
            let root: PathBuf = path_of(if root.is_empty() { b"." } else { root }).components().collect();
            let is_packed = self.plan.files.get(&source.canonicalize().unwrap_or_default());
            if is_packed.is_none_or(|file| !file.paths.contains_key(&normalized(path))) {
                self.seen.insert(name.clone(), true);
                self.add_code(Some(&root), &name, source, true)?;
            }
            if !self.roots.contains(&root) {
                self.roots.push(root);
            }
        } else if has_extension(path, &["pl", "pm", "ph", "al"])
            && (self.is_near_home(source) || self.roots.iter().any(|root| path.starts_with(root)))
        {
            // Any other is the user's own, as settings are.
            self.add_code(None, &name, source, true)?;
        }
        Ok(())
    }
}

pub fn plan(
    recipe: &dyn Recipe,
    request: &Request,
    library: &Library,
    compilations: &[Report],
    traces: &[Report],
) -> Result<Plan, String> {
    let all = |kind| compilations.iter().chain(traces).flat_map(move |report| report.all(kind));
    let (program, tidy) = (recipe.program(), |path: &Path| path.components().collect::<PathBuf>());
    let sources = program.path.iter().flat_map(|path| [std::path::absolute(path), path.canonicalize()]).flatten();
    let mut packer = Packer {
        library,
        sealed: recipe.library().iter().map(|directory| tidy(path_of(directory))).collect(),
        roots: compilations[0].all(Kind::Directory).map(|record| tidy(record.path(0))).collect(),
        written: all(Kind::Written).filter_map(|record| record.path(1).canonicalize().ok()).collect(),
        seen: BTreeMap::new(),
        waiting: Vec::new(),
        new_modules: Vec::new(),
        votes: BTreeMap::new(),
        plan: Plan { homes: sources.filter_map(|path| Some(normalized(path.parent()?))).collect(), ..Plan::default() },
    };
    packer.plan.homes.dedup();
    // A program may add these to `@INC` only as it runs.
    let usual = packer.plan.homes.iter().flat_map(|home| [home.join("lib"), normalized(&home.join("../lib"))]);
    let usual: Vec<_> = usual.filter(|root| root.is_dir() && !packer.roots.contains(root)).collect();
    packer.roots.extend(usual);
    if let Some(path) = program.path.as_ref().filter(|path| path.is_file()) {
        // Frameworks take the directory of their caller's file for the application's, and want it to be there.
        packer.add(path_of(&program.name), path, 1, Role::Code)?;
        packer.plan.left_out.extend(packer.plan.homes.clone());
    }
    let main = packer.scan(&[&program.prologue[..], &program.text].concat(), path_of(&program.name), true, true);
    all(Kind::Loaded).try_for_each(|record| packer.add_loaded(record))?;
    for record in all(Kind::Linked).filter(|record| record.path(1).is_file()) {
        packer.add_extension(record.path(0), record.path(1), 0)?;
    }
    for pattern in IMPLICIT.iter().chain(&library.native_modules) {
        packer.include(pattern);
    }
    for pattern in &request.modules {
        if !packer.include(pattern) && (library.embedded)(&(pattern.replace("::", "/") + ".pm")).is_none() {
            return Err(format!("No module in @INC matches --include {pattern}"));
        }
    }
    for root in &request.files {
        for entry in files_under(root) {
            let entry = entry.map_err(|error| format!("Can't pack {}: {error}", root.display()))?;
            packer.add(entry.path(), entry.path(), usize::MAX, Role::Named)?;
        }
    }
    packer.work()?;
    packer.add_companions(&main, all(Kind::Read).chain(all(Kind::Listed)))?;

    let is_early = |name: &str| compilations[0].all(Kind::Loaded).any(|record| record.fields[2] == name.as_bytes());
    let package = |name: &str| packer.votes.get(name).map_or("main".into(), |votes| votes.1.clone());
    let traced = traces.iter().flat_map(|report| report.all(Kind::Loaded)).map(|record| record.text(2));
    let mut likely: Vec<_> = traced.filter(|name| is_searchable(name) && !is_early(name)).collect();
    packer.plan.traced_count = likely.len();
    let mut guessed: Vec<_> = packer.votes.iter().filter(|(name, _)| packer.seen[*name] && !is_early(name)).collect();
    guessed.sort_by_key(|(_, votes)| std::cmp::Reverse(votes.0));
    likely.extend(guessed.into_iter().map(|(name, _)| name.clone()).filter(|name| is_searchable(name)));
    packer.plan.likely = likely.into_iter().map(|name| (name.clone(), package(&name))).collect();
    Ok(packer.plan)
}

impl Plan {
    /// Whether this is what is packed under the path.
    pub fn has_text(&self, path: &[u8], text: &[u8]) -> bool {
        let path = normalized(path_of(path));
        self.files.values().any(|file| file.paths.contains_key(&path) && file.bytes == text)
    }

    pub fn has(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|key| self.files.contains_key(&key))
    }

    /// Nothing in the result is shared with the plan.
    pub fn pack(&self, recipe: &dyn Recipe) -> Pack {
        let text = &recipe.program().text;
        let mut rest: &'static [u8] =
            self.files.values().map(|file| &file.bytes[..]).chain([&text[..]]).collect::<Vec<_>>().concat().leak();
        let mut take = |length| rest.split_off(..length).unwrap_or_default();
        let contents: BTreeMap<_, _> = self.files.iter().map(|(key, file)| (key, take(file.bytes.len()))).collect();
        let mut pack = Pack::default();
        pack.set_program(take(text.len()));
        for (key, file) in &self.files {
            let mut packed = Packed::file(contents[key]);
            packed.hides_disk = matches!(file.role, Role::Named | Role::Object);
            packed.needs = file.needs.iter().filter_map(|library| contents.get(library).copied()).collect();
            file.paths.iter().for_each(|(path, levels)| pack.add(path, *levels, packed.clone()));
        }
        self.left_out.iter().for_each(|path| pack.leave_out(path));
        (pack.sealed, pack.homes) = (recipe.library().to_vec(), self.homes.clone());
        pack.own_modules = self.own_modules.clone().into_iter().collect();
        pack
    }
}
