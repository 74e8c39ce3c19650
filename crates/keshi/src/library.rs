//! Finding the machine's Perl library, without running `perl`.

use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

/// Whether environment variables have a say in where the library is.
#[derive(Clone, Copy, PartialEq)]
pub enum Environment {
    Trusted,
    Ignored,
}

/// Older libraries lean on interpreter details that have since changed.
const OLDEST_MINOR_VERSION: u32 = 30;

/// The directories in a list such as `PERL5LIB`, if that variable is set.
pub fn from_environment(name: &str) -> Option<Vec<Vec<u8>>> {
    let list = std::env::var_os(name)?.into_vec();
    let directories = list.split(|&byte| byte == b':').filter(|directory| !directory.is_empty());
    // As in perl, `PERLLIB` brings no subdirectories.
    Some(match name {
        "PERL5LIB" => directories.flat_map(with_subdirectories).collect(),
        _ => directories.map(Vec::from).collect(),
    })
}

/// A library directory, after those of its subdirectories for compiled and version-specific modules that exist.
pub fn with_subdirectories(directory: &[u8]) -> Vec<Vec<u8>> {
    let architecture = keshi_stdlib::ARCHITECTURE;
    let below = [format!("/5.44.0/{architecture}"), "/5.44.0".into(), format!("/{architecture}")];
    let below = below.into_iter().map(|name| [directory, name.as_bytes()].concat());
    below.filter(|path| Path::new(OsStr::from_bytes(path)).is_dir()).chain([directory.into()]).collect()
}

/// `@INC`, before `-I` and `PERL5LIB` add to it, and those of its directories that were found on the machine.
pub fn directories(environment: Environment) -> (Vec<Vec<u8>>, Vec<Vec<u8>>) {
    let ignores_environment = environment == Environment::Ignored;
    let named = from_environment("KESHI_PERL_LIB").filter(|_| !ignores_environment);
    // An installer must find what it adds to a site directory that did not exist when it started.
    let site = keshi_stdlib::site_directory().map(|site| site.join("lib"));
    let can_install = named.as_ref().is_none_or(|named| !named.is_empty());
    let site = site.filter(|site| !ignores_environment && (can_install || site.is_dir()));
    let found = if named.is_some() { Vec::new() } else { installed(ignores_environment) };
    let found: Vec<_> = found.into_iter().map(String::into_bytes).collect();
    let all = [keshi_vm::EMBEDDED_DIRECTORY.into()]
        .into_iter()
        .chain(site.map(|site| site.into_os_string().into_vec()))
        .chain(named.unwrap_or_else(|| found.clone()));
    (all.collect(), found)
}

/// Takes out the directories where the machine's perl keeps extensions from CPAN, and gives each with the directory
/// that follows it. Installers scan `@INC`, and would take what is there, which Keshi cannot load, for installed.
pub fn unlist_extensions(directories: &mut Vec<Vec<u8>>, found: &[Vec<u8>]) -> Vec<(Vec<u8>, Vec<u8>)> {
    let (mut unlisted, mut waiting) = (Vec::new(), Vec::new());
    directories.retain(|directory| {
        if found.contains(directory) && holds_extensions(&String::from_utf8_lossy(directory)) {
            waiting.push(directory.clone());
            return false;
        }
        unlisted.extend(waiting.drain(..).map(|hidden| (hidden, directory.clone())));
        true
    });
    directories.append(&mut waiting);
    unlisted
}

/// Judges by the layouts below. That of Fedora and Alpine mixes these modules with standard ones, so it has none.
fn holds_extensions(directory: &str) -> bool {
    let is_machine = |name: &str| name.starts_with(std::env::consts::ARCH);
    match directory.rsplit('/').collect::<Vec<_>>()[..] {
        [_, "perl5", machine, ..] | [_, "perl", machine, "lib", "local", ..] if is_machine(machine) => true,
        [machine, _, "site_perl" | "vendor_perl", ..] => is_machine(machine),
        ["site_perl" | "vendor_perl", version, ..] => version.starts_with("5.") && !directory.starts_with("/usr/"),
        _ => false,
    }
}

/// The newest entry of a directory that is named like `5.36` or `5.36.0`: its minor version and its name.
fn newest_version(directory: &str) -> Option<(u32, String)> {
    let names = std::fs::read_dir(directory).ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let versions = names.filter_map(|name| Some((name.strip_prefix("5.")?.split('.').next()?.parse().ok()?, name)));
    versions.filter(|(minor, _)| *minor >= OLDEST_MINOR_VERSION).max()
}

/// The first library that is there: that of a perl which the user has switched to, the system's, or one on the `PATH`.
fn installed(ignores_environment: bool) -> Vec<String> {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !ignores_environment && !value.is_empty());
    let home = |name: &str, usual: &str| variable(name).or_else(|| Some(format!("{}/{usual}", variable("HOME")?)));
    let perlbrew =
        || Some(format!("{}/perls/{}", home("PERLBREW_ROOT", "perl5/perlbrew")?, variable("PERLBREW_PERL")?));
    let plenv = || {
        let root = home("PLENV_ROOT", ".plenv")?;
        let is_active = variable("PATH")?.contains(&format!("{root}/shims"));
        let chosen = || std::fs::read_to_string(format!("{root}/version")).ok();
        Some(format!("{root}/versions/{}", variable("PLENV_VERSION").or_else(|| is_active.then(chosen)?)?.trim()))
    };
    let on_path = || {
        variable("PATH")?
            .split(':')
            .filter(|bin| bin.starts_with('/'))
            .find_map(|bin| prefix_layout(bin.strip_suffix("/bin")?))
    };
    let mut directories = [perlbrew(), plenv(), variable("CONDA_PREFIX")]
        .into_iter()
        .flatten()
        .find_map(|prefix| prefix_layout(&prefix))
        .or_else(debian_layout)
        .or_else(|| prefix_layout("/usr/local"))
        .or_else(shared_layout)
        .or_else(on_path)
        .unwrap_or_default();
    directories.retain(|directory| Path::new(directory).is_dir());
    directories
}

/// These directories, if they hold a Perl library.
fn if_library(directories: Vec<String>) -> Option<Vec<String>> {
    directories.iter().any(|directory| Path::new(directory).join("strict.pm").is_file()).then_some(directories)
}

/// Debian and its descendants.
fn debian_layout() -> Option<Vec<String>> {
    let (minor, full) = newest_version("/usr/share/perl")?;
    let machine = format!("{}-linux-gnu", std::env::consts::ARCH);
    Some(vec![
        "/etc/perl".into(),
        format!("/usr/local/lib/{machine}/perl/{full}"),
        format!("/usr/local/share/perl/{full}"),
        format!("/usr/lib/{machine}/perl5/5.{minor}"),
        "/usr/share/perl5".into(),
        format!("/usr/lib/{machine}/perl-base"),
        format!("/usr/lib/{machine}/perl/5.{minor}"),
        format!("/usr/share/perl/5.{minor}"),
        "/usr/local/lib/site_perl".into(),
    ])
}

/// A perl that was built from source, as perlbrew and plenv do it, or that conda installed.
fn prefix_layout(prefix: &str) -> Option<Vec<String>> {
    let (root, full) = ["lib/perl5", "lib"].into_iter().find_map(|lib| {
        let root = format!("{prefix}/{lib}");
        newest_version(&root).map(|(_, full)| (root, full))
    })?;
    let machine = format!("{}-linux", std::env::consts::ARCH);
    let mut directories = Vec::new();
    for (part, source) in [("site_perl", "site_perl/"), ("vendor_perl", "vendor_perl/"), ("core_perl", "")] {
        let versioned = format!("{root}/{source}{full}");
        directories.extend(["", "-gnu", "-thread-multi"].map(|variant| format!("{versioned}/{machine}{variant}")));
        directories.extend([format!("{root}/{full}/{part}"), format!("{root}/{part}"), versioned]);
    }
    if_library(directories)
}

/// Fedora, Arch, Alpine and Debian's `perl-base` alone, whose directories mostly have no version in their names.
fn shared_layout() -> Option<Vec<String>> {
    let versioned = ["/usr/local/lib64/perl5", "/usr/local/share/perl5", "/usr/lib/perl5"]
        .into_iter()
        .filter_map(|root| newest_version(root).map(|(_, name)| format!("{root}/{name}")));
    let plain =
        ["/usr/local/lib/perl5", "/usr/local/share/perl5", "/usr/lib64/perl5", "/usr/lib/perl5", "/usr/share/perl5"];
    let roots: Vec<String> = versioned.chain(plain.map(String::from)).collect();
    let parts = ["/site_perl", "/vendor_perl", "/core_perl", ""].iter();
    let directories = parts.flat_map(|part| roots.iter().map(move |root| format!("{root}{part}")));
    if_library(directories.chain([format!("/usr/lib/{}-linux-gnu/perl-base", std::env::consts::ARCH)]).collect())
}

/// What `-V` runs.
pub const REPORT: &str = r#"my @library = grep { -f "$_/strict.pm" || -f "$_/Test/More.pm" } @INC;
    print Config::myconfig(), "  Perl library: ", "@library" || "none found", "\n  \@INC:\n", map "    $_\n", @INC"#;
