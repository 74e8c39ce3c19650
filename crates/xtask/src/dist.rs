//! Makes a tarball and a Debian package, from one tree of files.

use anyhow::{Context, Result, ensure};
use pico_args::Arguments;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const USAGE: &str = "usage: cargo xtask dist

Builds a release, and writes a tarball and a Debian package to target/dist. It needs tar, gzip and dpkg-dev.";

/// Paths in the repository, and under the prefix.
const FILES: [(&str, &str); 9] = [
    ("target/release/keshi", "bin/keshi"),
    ("dist/keshi.1", "share/man/man1/keshi.1"),
    ("dist/keshi.bash", "share/bash-completion/completions/keshi"),
    ("dist/keshi.zsh", "share/zsh/vendor-completions/_keshi"),
    ("dist/keshi.fish", "share/fish/vendor_completions.d/keshi.fish"),
    ("README.md", "share/doc/keshi/README.md"),
    ("CHANGELOG.md", "share/doc/keshi/CHANGELOG.md"),
    ("LICENSE-ARTISTIC", "share/doc/keshi/LICENSE-ARTISTIC"),
    ("LICENSE-GPL", "share/doc/keshi/LICENSE-GPL"),
];

pub fn run(arguments: Arguments) -> Result<()> {
    ensure!(arguments.finish().is_empty(), "unknown argument\n{USAGE}");
    crate::cargo(&["build", "--release", "--locked"])?;
    let (scratch, output) = (tempfile::tempdir()?, crate::root().join("target/dist"));
    let (work, version) = (scratch.path(), env!("CARGO_PKG_VERSION"));
    fs::create_dir_all(&output)?;
    stage(&work.join("package/usr"))?;
    tool(work, "gzip", &["-9n", "package/usr/share/man/man1/keshi.1"])?;

    let name = format!("keshi-{version}-{}-linux", std::env::consts::ARCH);
    let (tarball, rename) = (format!("{name}.tar.gz"), format!("s/^usr/{name}/"));
    tool(work, "tar", &["-czf", &tarball, "--owner=0", "--group=0", "-C", "package", "--transform", &rename, "usr"])?;

    // `dpkg-shlibdeps` insists on a source package's control file, and reads nothing from it.
    write(&work.join("debian/control"), "")?;
    let libraries = tool(work, "dpkg-shlibdeps", &["-O", "package/usr/bin/keshi"])?;
    let (libraries, machine) =
        (libraries.replace("shlibs:Depends=", ""), tool(work, "dpkg", &["--print-architecture"])?);
    let control = format!(
        "Package: keshi\nVersion: {version}\nArchitecture: {machine}\nMaintainer: The Keshi project\n\
         Section: interpreters\nPriority: optional\nDepends: {libraries}\n\
         Recommends: perl, cpanminus, gcc | c-compiler, libc6-dev | libc-dev, make\n\
         Description: fast, drop-in Perl 5\n \
         Keshi runs Perl programs and modules unchanged, with a JIT.\n \
         Most standard modules come from the package perl. Modules written in C\n \
         are built for Keshi with: keshi -S cpanm Module\n"
    );
    write(&work.join("package/DEBIAN/control"), &control)?;
    let package = format!("keshi_{version}_{machine}.deb");
    tool(work, "dpkg-deb", &["--root-owner-group", "--build", "package", &package])?;

    for file in [tarball, package] {
        fs::copy(work.join(&file), output.join(&file))?;
        println!("target/dist/{file}");
    }
    Ok(())
}

fn stage(prefix: &Path) -> Result<()> {
    let mut files: Vec<(PathBuf, PathBuf)> = FILES.iter().map(|(from, to)| (from.into(), to.into())).collect();
    for page in fs::read_dir(crate::root().join("docs"))? {
        let page = Path::new("docs").join(page?.file_name());
        files.push((page.clone(), Path::new("share/doc/keshi").join(page)));
    }
    for (from, to) in files {
        let to = prefix.join(to);
        fs::create_dir_all(to.parent().unwrap_or(prefix))?;
        fs::copy(crate::root().join(&from), to).with_context(|| format!("can't copy {}", from.display()))?;
    }
    Ok(())
}

fn write(file: &Path, text: &str) -> Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    Ok(fs::write(file, text)?)
}

/// Runs a program, and gives what it printed.
fn tool(directory: &Path, name: &str, arguments: &[&str]) -> Result<String> {
    let output = Command::new(name).args(arguments).current_dir(directory).output();
    let output = output.with_context(|| format!("can't run {name}"))?;
    ensure!(output.status.success(), "{name} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}
