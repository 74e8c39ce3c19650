//! Running one test file, in a private copy of its distribution and a bare environment.

use super::lists::{self, Repository, Test};
use super::trees::{self, read_latin1};
use crate::supervise::{LIMITS, supervise};
use anyhow::{Context, Result, ensure};
use regex_lite::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use tempfile::TempDir;

const LARGEST_OUTPUT: u64 = 256 << 20;
/// The distributions whose tests perl itself runs without `PERL_CORE`.
const OUTSIDE_CORE: [&str; 5] = ["Zlib", "Getopt", "MIME", "Test-Simple", "Normalize"];

pub struct Outcome {
    /// How many of the assertions that count.
    pub passed: usize,
    pub has_crashed: bool,
    pub note: String,
}

pub struct Workshop {
    directory: TempDir,
    repositories: BTreeMap<String, Repository>,
    library: Option<String>,
}

fn distribution(path: &str) -> &str {
    path.split('/').next().unwrap_or_default()
}

/// The numbers of the top-level assertions that are ok, and neither SKIP nor TODO.
fn passes(tap: &str) -> Result<BTreeSet<u32>> {
    let (assertion, directive) =
        (Regex::new(r"^(not )?ok\b[ \t]*(\d{1,9}\b)?")?, Regex::new(r"(?i)[^\\]#\s*(skip|todo)")?);
    let (mut good, mut bad, mut number) = (BTreeSet::new(), BTreeSet::new(), 0);
    for line in tap.split('\n') {
        let Some(parts) = assertion.captures(line) else { continue };
        number = parts.get(2).map_or(Ok(number + 1), |digits| digits.as_str().parse())?;
        if parts.get(1).is_some() || directive.is_match(line) {
            bad.insert(number)
        } else {
            good.insert(number)
        };
    }
    Ok(&good - &bad)
}

/// Leaves this process, and the tests that it starts, with only a loopback interface.
fn leave_network() -> bool {
    // SAFETY: all zeros is a valid request, and the only pointer is to it.
    unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&b"lo".map(|byte| byte as _));
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        libc::unshare(libc::CLONE_NEWNET) == 0
            && libc::ioctl(
                libc::socket(libc::AF_INET, libc::SOCK_DGRAM | libc::SOCK_CLOEXEC, 0),
                libc::SIOCSIFFLAGS,
                &request,
            ) == 0
    }
}

impl Workshop {
    pub fn new(candidate: &Path) -> Result<Workshop> {
        if !leave_network() {
            eprintln!("A network namespace is not permitted, so the tests can see this machine's network.");
        }
        let workshop = Workshop { directory: TempDir::new()?, repositories: lists::repositories()?, library: None };
        fs::create_dir(workshop.path("bin"))?;
        fs::create_dir(workshop.path("trees"))?;
        fs::copy(candidate, workshop.path("keshi")).with_context(|| format!("copying {}", candidate.display()))?;
        fs::write(
            workshop.path("bin/perl"),
            format!("#!/bin/sh\nexec '{}' \"$@\"\n", workshop.path("keshi").display()),
        )?;
        fs::set_permissions(workshop.path("bin/perl"), fs::Permissions::from_mode(0o755))?;
        Ok(workshop)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// A test's own distribution, and those that it loads.
    fn distributions<'a>(&'a self, test: &'a Test) -> impl Iterator<Item = &'a str> {
        self.repositories[distribution(&test.name)].libraries.iter().chain([&test.name]).map(|path| distribution(path))
    }

    pub fn prepare(&mut self, tests: &[Test], snapshots: &Path, library: Option<&str>) -> Result<()> {
        self.library = library.map(String::from);
        for name in tests.iter().flat_map(|test| self.distributions(test)) {
            if !self.path("trees").join(name).exists() {
                trees::unpack(snapshots, name, &self.repositories[name], &self.path("trees"))?;
            }
            if name != "perl5" && !self.path("packages").exists() {
                trees::link_packages(&self.path("packages"))?;
            }
        }
        Ok(())
    }

    fn copy_trees(&self, test: &Test, root: &Path) -> Result<()> {
        fs::create_dir_all(root)?;
        for name in self.distributions(test).filter(|name| !root.join(name).exists()) {
            ensure!(
                Command::new("cp").arg("-a").arg(self.path("trees").join(name)).arg(root).status()?.success(),
                "copying {name}"
            );
            for link in ["perl5/perl", "perl5/t/perl"].into_iter().filter(|_| name == "perl5") {
                symlink(self.path("bin/perl"), root.join(link))?;
            }
        }
        Ok(())
    }

    fn command(&self, test: &Test, root: &Path, home: &Path) -> Result<Command> {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{LIMITS}; exec \"$@\""), "sh"]).arg(self.path("bin/perl")).env_clear();
        command.envs(std::env::vars().filter(|(name, _)| name.starts_with("KESHI_") || name.starts_with("RUST_")));
        command.envs(self.library.iter().map(|library| ("KESHI_PERL_LIB", library)));
        command.env("PATH", format!("{}:/usr/bin:/bin", self.path("bin").display())).env("PERL_USE_UNSAFE_INC", "1");
        command.env("HOME", home).env("TMPDIR", home);
        if let Some(taint) = Regex::new(r"^#!.*\bperl.*\s-\w*([tT])")?.captures(&read_latin1(&root.join(&test.name))?) {
            command.arg(format!("-{}", &taint[1]));
        }
        match test.name.splitn(4, '/').collect::<Vec<_>>()[..] {
            ["perl5", kind @ ("cpan" | "dist" | "ext"), name, file] if name != "File-Glob" => {
                command.envs((!OUTSIDE_CORE.iter().any(|part| name.contains(part))).then_some(("PERL_CORE", "1")));
                command.current_dir(root.join("perl5").join(kind).join(name)).args(["-I../../t", file]);
            }
            ["perl5", ..] => {
                let file = test
                    .name
                    .strip_prefix("perl5/t/")
                    .map_or_else(|| test.name.replacen("perl5", "..", 1), String::from);
                command
                    .current_dir(root.join("perl5/t"))
                    .arg(file)
                    .envs([("PERL_CORE", "1"), ("PERL_TEST_CHARNAMES_SEED", "1")]);
            }
            _ => {
                let (name, file) = test.name.split_once('/').context("a test's name starts with its distribution")?;
                let libraries = self.repositories[name].libraries.iter().map(|library| root.join(library));
                let libraries: Vec<_> = libraries.chain([self.path("packages")]).collect();
                command.args(libraries.iter().map(|library| format!("-I{}", library.display()))).arg(file);
                command.current_dir(root.join(name)).env("PERL5LIB", std::env::join_paths(libraries)?);
            }
        }
        Ok(command)
    }

    pub fn execute(&self, test: &Test, job: usize) -> Result<Outcome> {
        let root = self.path(&format!("job{job}"));
        self.copy_trees(test, &root)?;
        let (home, logs) = (TempDir::new_in(&root)?, TempDir::new_in(&root)?);
        let logs = ["stdout", "stderr"].map(|name| logs.path().join(name));
        let [output, errors] = logs.each_ref().map(|path| File::options().append(true).create(true).open(path));
        let mut command = self.command(test, &root, home.path())?;
        let (start, limit) = (Instant::now(), Duration::from_secs_f64(20.0 + 10.0 * test.seconds));
        let status = supervise(command.stdout(output?).stderr(errors?), || {
            start.elapsed() < limit && logs.iter().flat_map(fs::metadata).all(|log| log.len() < LARGEST_OUTPUT)
        })?;
        let errors = read_latin1(&logs[1])?;
        let ending = status.map_or("stopped at its limit of time or output".into(), |status| status.to_string());
        Ok(Outcome {
            passed: passes(&read_latin1(&logs[0])?)?.intersection(&test.assertions).count(),
            has_crashed: status.is_some_and(|status| status.signal().is_some()) || errors.contains("panicked at"),
            note: format!("{ending} {:.120}", errors.trim().lines().next().unwrap_or_default()),
        })
    }
}

#[test]
fn skipped_and_expected_failures_do_not_pass() {
    let tap = "ok 1\nok 2 # SKIP\nnot ok 3 # TODO\nok\n    ok 9\nok 5 \\# skip\nnot ok 6\nok 6\n";
    assert!(passes(tap).unwrap().into_iter().eq([1, 4, 5]));
}
