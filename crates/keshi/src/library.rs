//! Finding the machine's Perl library, without running `perl`.

use std::os::unix::ffi::OsStringExt;
use std::path::Path;

/// Older libraries lean on interpreter details that have since changed.
const OLDEST_MINOR_VERSION: u32 = 30;

/// The directories in a list such as `PERL5LIB`, if that variable is set.
pub fn from_environment(name: &str) -> Option<Vec<Vec<u8>>> {
    let list = std::env::var_os(name)?.into_vec();
    Some(list.split(|&byte| byte == b':').filter(|directory| !directory.is_empty()).map(Vec::from).collect())
}

/// `@INC`, before `-I` and `PERL5LIB` add to it.
pub fn directories(ignores_environment: bool) -> Vec<Vec<u8>> {
    let named = from_environment("KESHI_PERL_LIB").filter(|_| !ignores_environment);
    // An installer must find what it adds to a site directory that did not exist when it started.
    let site = keshi_stdlib::site_directory().map(|site| site.join("lib"));
    let site = site.filter(|site| !ignores_environment && (named.is_none() || site.is_dir()));
    let installed = named.unwrap_or_else(|| installed().into_iter().map(String::into_bytes).collect());
    [keshi_vm::EMBEDDED_DIRECTORY.into()]
        .into_iter()
        .chain(site.map(|site| site.into_os_string().into_vec()))
        .chain(installed)
        .collect()
}

/// The newest entry of a directory that is named like `5.36` or `5.36.0`: its minor version and its name.
fn newest_version(directory: &str) -> Option<(u32, String)> {
    let names = std::fs::read_dir(directory).ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let versions = names.filter_map(|name| Some((name.strip_prefix("5.")?.split('.').next()?.parse().ok()?, name)));
    versions.filter(|(minor, _)| *minor >= OLDEST_MINOR_VERSION).max()
}

fn installed() -> Vec<String> {
    let mut directories = debian_layout().or_else(source_layout).unwrap_or_else(shared_layout);
    directories.retain(|directory| Path::new(directory).is_dir());
    directories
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

/// A perl built from source with its default prefix.
fn source_layout() -> Option<Vec<String>> {
    let (_, full) = newest_version("/usr/local/lib/perl5")?;
    let machine = format!("{}-linux", std::env::consts::ARCH);
    let roots = ["/site_perl", "/vendor_perl", ""].map(|part| format!("/usr/local/lib/perl5{part}/{full}"));
    let variants = |root: String| {
        [format!("{root}/{machine}"), format!("{root}/{machine}-gnu"), format!("{root}/{machine}-thread-multi"), root]
    };
    Some(roots.into_iter().flat_map(variants).collect())
}

/// Fedora, Arch and Alpine, whose directories mostly have no version in their names.
fn shared_layout() -> Vec<String> {
    let versioned = newest_version("/usr/lib/perl5").map(|(_, name)| format!("/usr/lib/perl5/{name}"));
    let roots =
        versioned.into_iter().chain(["/usr/lib64/perl5", "/usr/lib/perl5", "/usr/share/perl5"].map(String::from));
    let roots: Vec<String> = roots.collect();
    ["/site_perl", "/vendor_perl", "/core_perl", ""]
        .iter()
        .flat_map(|part| roots.iter().map(move |root| format!("{root}{part}")))
        .collect()
}
