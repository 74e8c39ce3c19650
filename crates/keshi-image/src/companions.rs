//! What comes along with a packed module: its C half, its data, and the modules that it chooses among as it runs.

use crate::apart::{Kind, Record};
use crate::mentions::Mentions;
use crate::packing::{Module, Packer, Role, files_under, has_extension};
use keshi_vm::io::normalized;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// No program reads these as data.
const NOT_DATA: [&str; 9] = ["pm", "pmc", "pod", "so", "bs", "a", "o", "h", "xs"];
/// A larger directory is not taken for a module's own, unless a trace has read from it.
const MOST_BYTES: u64 = 256 << 20;
/// How many files of the library are looked at, to tell what has been left out.
const MOST_FILES: usize = 200_000;

fn is_data(path: &Path) -> bool {
    !has_extension(path, &NOT_DATA) && !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn entries(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = directory.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

impl Packer<'_> {
    /// Packs a file of data, with the directories between it and `base`. One that cannot be read is left out.
    fn add_data(&mut self, path: &Path, base: &Path) {
        let levels = normalized(path).components().count().saturating_sub(normalized(base).components().count());
        drop(self.add(path, path, levels, Role::Data));
    }

    /// The same for all the data in a directory, or for a file.
    fn add_tree(&mut self, path: &Path, base: &Path, takes: fn(&Path) -> bool) {
        let files: Vec<_> = files_under(path).flatten().take(MOST_FILES).filter(|entry| takes(entry.path())).collect();
        if files.iter().filter_map(|entry| entry.metadata().ok()).map(|file| file.len()).sum::<u64>() <= MOST_BYTES {
            files.iter().for_each(|entry| self.add_data(entry.path(), base));
        }
    }

    fn is_home(&self, directory: &Path) -> bool {
        directory
            .canonicalize()
            .is_ok_and(|it| self.plan.homes.contains(&it) || std::env::current_dir().is_ok_and(|here| here == it))
    }

    fn accompany(&mut self, Module { root, name, mentions }: &Module) -> Result<(), String> {
        let Some(stem) = name.strip_suffix(".pm") else { return Ok(()) };
        let (own, last) = (root.join(stem), stem.rsplit('/').next().unwrap_or(stem));
        if own.is_dir() {
            let modules =
                files_under(&own).flatten().filter(|it| mentions.finds_modules && has_extension(it.path(), &["pm"]));
            for entry in modules {
                self.want(entry.path().strip_prefix(root).unwrap_or(entry.path()).to_string_lossy().into());
            }
        }
        for root in self.roots.clone() {
            self.add_tree(&root.join(stem), &root, is_data);
            for path in entries(&root.join("auto").join(stem)).into_iter().filter(|path| path.is_file()) {
                if has_extension(&path, &["al"]) {
                    self.want(format!("auto/{stem}/{}", name_of(&path)));
                } else if name_of(&path) == format!("{last}.so") {
                    if std::fs::read(&path).is_ok_and(|bytes| keshi_xs::is_loadable(&bytes)) {
                        self.add_extension(&path, &path, 0)?;
                    }
                } else if is_data(&path) {
                    self.add_data(&path, &root);
                }
            }
            for kind in ["module", "dist"] {
                self.add_tree(&root.join("auto/share").join(kind).join(stem.replace('/', "-")), &root, |_| true);
            }
        }
        self.add_named_shares(mentions);
        if let Some(near_self) = &mentions.words_near_self {
            self.add_neighbours(root, &own, &mentions.words, near_self);
        }
        Ok(())
    }

    /// What File::ShareDir finds for the distributions that a text names.
    fn add_named_shares(&mut self, mentions: &Mentions) {
        for root in self.roots.clone() {
            let named =
                entries(&root.join("auto/share/dist")).into_iter().filter(|it| mentions.words.contains(&name_of(it)));
            named.for_each(|directory| self.add_tree(&directory, &root, |_| true));
        }
    }

    /// The data near a module that asks where it is. `own` is its path without the extension.
    fn add_neighbours(&mut self, root: &Path, own: &Path, words: &[String], near_self: &[String]) {
        let directory = own.parent().unwrap_or(root);
        // What lies beside the program may be anything.
        let takes_all = !self.is_home(directory);
        for path in entries(directory) {
            if words.contains(&name_of(&path)) || path.is_file() && (takes_all || path.with_extension("") == own) {
                self.add_tree(&path, root, is_data);
            }
        }
        let mut above = directory.to_path_buf();
        for _ in 0..own.strip_prefix(root).map_or(0, |name| name.components().count()) {
            above.push("..");
            let is_named = |word: &&String| near_self.contains(word) || *word == "share";
            for path in words.iter().filter(is_named).map(|word| normalized(&above.join(word))) {
                if !self.is_home(&path) && !normalized(root).starts_with(&path) {
                    self.add_tree(&path, &normalized(&above), is_data);
                }
            }
        }
    }

    /// The directories of the library, by their roots, that hold what has been packed.
    fn branches(&self) -> BTreeSet<(PathBuf, PathBuf)> {
        let mut found = BTreeSet::new();
        for root in &self.roots {
            let Ok(canonical) = root.canonicalize() else { continue };
            let names = self.plan.files.iter().filter(|(_, file)| file.role == Role::Code);
            let firsts = names.filter_map(|(key, _)| key.strip_prefix(&canonical).ok()?.iter().next());
            let firsts =
                firsts.map(|first| Path::new(first).with_extension("")).chain(["auto".into(), "unicore".into()]);
            found.extend(firsts.map(|first| (root.clone(), first)));
        }
        found.retain(|(root, first)| root.join(first).is_dir());
        found
    }

    fn accompany_all(&mut self) -> Result<(), String> {
        while let Some(module) = self.new_modules.pop() {
            self.accompany(&module)?;
            self.work()?;
        }
        Ok(())
    }

    /// Also packs what the program has been seen to read in the library, and notes what it has there and will lack.
    pub fn add_companions<'a>(
        &mut self,
        main: &Mentions,
        visits: impl Iterator<Item = &'a Record>,
    ) -> Result<(), String> {
        self.add_named_shares(main);
        self.accompany_all()?;
        let (branches, mut listed) = (self.branches(), BTreeSet::new());
        let installed: Vec<_> = self.roots.iter().filter(|root| keshi_vm::is_perls_library(root)).cloned().collect();
        for record in visits {
            let (path, source) = (record.path(0), record.path(1));
            let is_inside = |(root, first): &&(PathBuf, PathBuf)| path.starts_with(root.join(first));
            let is_installed = |root: &&PathBuf| record.kind == Kind::Read && path.starts_with(root);
            let root = branches.iter().find(is_inside).map(|branch| &branch.0);
            let Some(root) = root.or_else(|| installed.iter().find(is_installed)) else { continue };
            let paths = if record.kind == Kind::Listed { entries(source) } else { vec![source.into()] };
            listed.extend((record.kind == Kind::Listed).then(|| normalized(path)));
            for source in paths.into_iter().filter(|source| source.is_file()) {
                let path = if record.kind == Kind::Listed { path.join(name_of(&source)) } else { path.into() };
                match path.strip_prefix(root) {
                    Ok(name) if has_extension(name, &["pm"]) => self.want(name.to_string_lossy().into()),
                    _ if has_extension(&path, &["so"]) => {}
                    _ => self.add_data(&path, root),
                }
            }
        }
        self.work()?;
        self.accompany_all()?;
        let files = self.branches().into_iter().flat_map(|(root, first)| files_under(&root.join(first)).flatten());
        let (mut lacking, mut present) = (BTreeSet::new(), BTreeSet::new());
        for path in files.take(MOST_FILES).map(|entry| normalized(entry.path())) {
            if self.plan.has(&path) {
                present.extend(path.parent().map(Path::to_path_buf));
            } else if is_data(&path) || has_extension(&path, &["pm"]) {
                lacking.extend(path.parent().map(Path::to_path_buf));
                self.plan.left_out.extend(Some(path).filter(|path| is_data(path)));
            }
        }
        self.plan.left_out.extend(lacking.intersection(&present).filter(|it| !listed.contains(*it)).cloned());
        Ok(())
    }
}
