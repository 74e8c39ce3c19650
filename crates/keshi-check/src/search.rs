//! Where modules are looked for.

use crate::Options;
use crate::files::File;
use crate::slips::is_one_edit;
use std::path::{Path, PathBuf};

/// A directory that has one of these is the top of a project.
const PROJECT_SIGNS: [&str; 6] = ["Makefile.PL", "Build.PL", "cpanfile", "dist.ini", "META.json", ".git"];

/// Where a project keeps modules, for its own tests and programs.
const PROJECT_DIRECTORIES: [&str; 5] = ["lib", "t/lib", "blib/lib", "local/lib/perl5", ""];

pub fn project_of(file: &Path) -> Option<&Path> {
    let is_top = |directory: &&Path| PROJECT_SIGNS.iter().any(|sign| directory.join(sign).exists());
    file.ancestors().skip(1).filter(|directory| directory.is_absolute()).find(is_top)
}

/// The directories that a file's own modules are likely to be in, before it says anything.
pub fn near(file: &File) -> Vec<PathBuf> {
    let mut directories = Vec::new();
    if let Some(here) = file.path.parent().filter(|_| !file.is_module()) {
        directories.extend(from_first_line(file));
        directories.extend([here.join("lib"), here.join("../lib"), here.into()]);
    }
    directories.extend(project_of(&file.path).into_iter().flat_map(|top| PROJECT_DIRECTORIES.map(|it| top.join(it))));
    directories.retain(|directory| directory.is_dir());
    directories
}

/// The switches on the `#!` line.
pub fn switches(file: &File) -> impl Iterator<Item = &str> {
    let line = str::from_utf8(file.slice(file.line(1))).ok().filter(|line| line.starts_with("#!"));
    line.unwrap_or_default().split_whitespace().filter_map(|word| word.strip_prefix('-'))
}

fn from_first_line(file: &File) -> impl Iterator<Item = PathBuf> {
    switches(file).filter_map(|switch| Some(switch.split_once('I')?.1.into()))
}

/// A distribution may keep its main module beside `Makefile.PL`, without the directories of its name.
pub fn beside_makefile(name: &str, nearby: &[PathBuf]) -> Option<PathBuf> {
    let (package, last) = (name.strip_suffix(".pm")?.replace('/', "::"), name.rsplit_once('/')?.1);
    let declares = |path: &PathBuf| {
        crate::files::read(path)
            .is_ok_and(|it| memchr::memmem::find(&it.text, format!("package {package};").as_bytes()).is_some())
    };
    nearby
        .iter()
        .map(|it| it.join(last))
        .filter(|it| it.is_file() && it.with_file_name("Makefile.PL").exists())
        .find(declares)
}

/// Whether one of the programs that build a file's project writes a module.
pub fn is_generated(package: &str, user: &File) -> bool {
    let entries = project_of(&user.path).into_iter().flat_map(Path::read_dir).flatten().flatten().map(|it| it.path());
    let mut programs = entries.filter(|path| path.extension().is_some_and(|it| it == "PL") && path.is_file());
    programs.any(|path| crate::files::read(&path).is_ok_and(|it| it.has_word(&format!("package {package}"))))
}

impl Options {
    /// The directories that come before Keshi's own modules.
    pub(crate) fn first_directories(&self, nearby: &[PathBuf]) -> Vec<PathBuf> {
        let named =
            self.paths.iter().filter(|path| path.extension().is_none_or(|it| it != "pm" && it != "pl" && it != "t"));
        let named = named.flat_map(|path| [path.clone(), path.join("lib")]);
        self.include_directories.iter().chain(nearby).cloned().chain(named).collect()
    }

    pub(crate) fn all_directories(&self, nearby: &[PathBuf]) -> Vec<PathBuf> {
        [self.first_directories(nearby), self.library_directories.clone()].concat()
    }

    /// The modules directly in a namespace such as `Text::`, and with `::` after them the namespaces in it.
    pub(crate) fn modules_in(&self, namespace: &str, nearby: &[PathBuf]) -> Vec<String> {
        let below = namespace.replace("::", "/");
        let entries =
            self.all_directories(nearby).into_iter().flat_map(|it| it.join(&below).read_dir()).flatten().flatten();
        let on_disk = entries.filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            Some(if entry.path().is_dir() { name + "/" } else { name })
        });
        let embedded = self.embedded.iter().filter_map(|file| file.0.strip_prefix(&below));
        let embedded = embedded.filter_map(|rest| Some(rest.split_inclusive('/').next()?.to_string()));
        let named = |entry: String| {
            let name =
                entry.strip_suffix(".pm").or(entry.strip_suffix('/')).filter(|it| crate::files::is_identifier(it))?;
            Some(format!("{namespace}{name}{}", if entry.ends_with('/') { "::" } else { "" }))
        };
        let mut names: Vec<String> = on_disk.chain(embedded).filter_map(named).collect();
        names.sort();
        names.dedup();
        names
    }

    /// The installed module whose name is one letter from this one, or differs only in case.
    pub(crate) fn nearest_module(&self, name: &str, nearby: &[PathBuf]) -> Option<String> {
        let starts = [0].into_iter().chain(name.match_indices("::").map(|(end, _)| end + 2));
        let mut candidates = Vec::new();
        for start in starts {
            let end = name[start..].find("::").map_or(name.len(), |length| start + length + 2);
            let siblings = self.modules_in(&name[..start], nearby);
            // Short names and numbers are alike by design, as `DB` and `DBI` or `Run` and `Run3` are.
            let written = &name[start..end];
            let is_plain = |part: &str| part.trim_end_matches(':').len() > 3 && !part.contains(char::is_numeric);
            let is_near = |part: &&str| {
                part.eq_ignore_ascii_case(written) && *part != written
                    || is_one_edit(part, written) && is_plain(part) && is_plain(written)
            };
            let parts = siblings.iter().map(|sibling| &sibling[start..]).filter(is_near);
            candidates.extend(parts.map(|part| [&name[..start], part, &name[end..]].concat()));
        }
        candidates.into_iter().rfind(|candidate| {
            self.modules_in(candidate.rfind("::").map_or("", |end| &candidate[..end + 2]), nearby).contains(candidate)
        })
    }
}
