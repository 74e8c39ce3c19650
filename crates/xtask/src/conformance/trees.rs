//! Unpacking the distributions whose tests are run.

use super::lists::{self, Repository};
use anyhow::{Context, Result, ensure};
use regex_lite::Regex;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const PERL_PATHS: [&str; 8] = ["t", "lib", "ext", "dist", "cpan", "pod", "regen", "MANIFEST"];

/// Makes the code in perl's tests that replaces `@INC` prepend to it. No line moves.
const INC_EDITS: [(&str, &str); 2] = [
    (r"@INC = \(\) (unless is_miniperl|if defined &DynaLoader::boot_DynaLoader);", ""),
    (r"(?m)((?:^|[{;])[ \t]*)@INC\s*=( '\.'| 'lib'|[^;\n@]*(?:\.\./lib|updir))", "${1}unshift @INC,${2}"),
];

/// One character for each byte, as test files and their output come in any encoding.
pub fn read_latin1(path: &Path) -> Result<String> {
    Ok(fs::read(path).with_context(|| format!("reading {}", path.display()))?.into_iter().map(char::from).collect())
}

fn edit(path: &Path, change: impl FnOnce(String) -> String) -> Result<()> {
    Ok(fs::write(path, change(read_latin1(path)?).chars().map(|character| character as u8).collect::<Vec<_>>())?)
}

fn collect_files(directory: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if path.is_dir() { collect_files(&path, files)? } else { files.push(path) }
    }
    Ok(())
}

/// Creates `parent/distribution`.
pub fn unpack(snapshots: &Path, distribution: &str, repository: &Repository, parent: &Path) -> Result<()> {
    let source = snapshots.join(repository.name.replace('/', "+")).join("repo");
    let mut git = Command::new("git");
    git.arg("--git-dir").arg(&source).args(["archive", &format!("--prefix={distribution}/"), &repository.commit]);
    let mut git = git.args(PERL_PATHS.iter().filter(|_| distribution == "perl5")).stdout(Stdio::piped()).spawn()?;
    let tar = Command::new("tar")
        .args(["--no-same-owner", "-xC"])
        .arg(parent)
        .stdin(git.stdout.take().context("no pipe")?)
        .status()?;
    ensure!(git.wait()?.success() && tar.success(), "need commit {} in {}", repository.commit, source.display());
    let tree = parent.join(distribution);
    for setting in &repository.edits {
        if let [file, old, new] = setting.split_whitespace().collect::<Vec<_>>()[..] {
            edit(&tree.join(file), |text| text.replace(old, new))?;
        }
    }
    if distribution == "perl5" { remove_library(&tree) } else { Ok(()) }
}

/// Leaves perl's tests with only the interpreter's own modules.
fn remove_library(tree: &Path) -> Result<()> {
    let edits = INC_EDITS.iter().map(|(pattern, new)| Ok((Regex::new(pattern)?, *new))).collect::<Result<Vec<_>>>()?;
    let mut files = Vec::new();
    collect_files(tree, &mut files)?;
    for path in files {
        let (inner, extension) = (path.strip_prefix(tree)?, path.extension().unwrap_or_default());
        if !inner.iter().any(|part| part == "t") && (extension == "pm" || extension == "pl" && inner.starts_with("lib"))
        {
            fs::remove_file(&path)?;
        } else if (extension == "t" || extension == "pl") && read_latin1(&path)?.contains("@INC") {
            edit(&path, |text| {
                edits.iter().fold(text, |text, (pattern, new)| pattern.replace_all(&text, *new).into_owned())
            })?;
        }
    }
    Ok(())
}

/// Exposes the modules of the listed Debian packages, and no others that happen to be installed.
pub fn link_packages(target: &Path) -> Result<()> {
    let packages = lists::rows("packages.txt")?.into_iter().map(|row| row[0].clone());
    let listing = Command::new("dpkg-query").arg("-L").args(packages).output()?;
    ensure!(listing.status.success(), "install the Debian packages in tests/conformance/packages.txt");
    for path in String::from_utf8(listing.stdout)?.lines().map(Path::new).filter(|path| path.is_file()) {
        if let Ok(link) = path.strip_prefix("/usr/share/perl5").map(|module| target.join(module)) {
            fs::create_dir_all(link.parent().unwrap_or(target))?;
            std::os::unix::fs::symlink(path, link)?;
        }
    }
    Ok(())
}
