//! Runs every program under `tests/cases` in each tier, and compares its output with what perl printed.

use std::fs;
use std::path::{Path, PathBuf};

#[test]
fn cases_that_need_only_the_embedded_library() {
    run_cases(Library::Embedded);
}

#[test]
#[ignore = "needs an installed Perl library, such as Debian's perl package"]
fn cases_that_need_an_installed_library() {
    run_cases(Library::Installed);
}

#[test]
#[ignore = "needs the library directories of perl 5.44 in LIB544"]
fn cases_that_need_the_library_of_perl_5_44() {
    run_cases(Library::Current);
}

#[derive(Clone, Copy, PartialEq)]
enum Library {
    Embedded,
    Installed,
    /// That of perl 5.44 itself, for the group `exact`, which relies on recent versions of modules.
    Current,
}

fn library_for(case: &Path) -> Library {
    match needs_library(case) {
        false => Library::Embedded,
        true if case.parent().is_some_and(|group| group.ends_with("exact")) => Library::Current,
        true => Library::Installed,
    }
}

fn entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().map(|entry| entry.unwrap().path())
}

/// Whether the program names a module that is not embedded.
fn needs_library(case: &Path) -> bool {
    let text = String::from_utf8_lossy(&fs::read(case).unwrap()).into_owned();
    let code: Vec<&str> = text.lines().filter(|line| !line.starts_with('#')).collect();
    let words: Vec<&str> = code.iter().flat_map(|line| line.split([' ', ';', '(', '\'', '"'])).collect();
    let is_module = |word: &str| word.starts_with(char::is_alphabetic) && !word.starts_with("v5");
    // These load `PerlIO`, `IO::File` or a table of names without naming the module.
    ["\\N{", "STDOUT->", "STDERR->", "$fh->"].iter().any(|hint| text.contains(hint))
        || words.windows(2).any(|pair| {
            matches!(pair[0], "use" | "no" | "require")
                && is_module(pair[1])
                && keshi_stdlib::embedded(&(pair[1].replace("::", "/") + ".pm")).is_none()
        })
}

fn run_cases(library: Library) {
    let root = crate::root().join("tests/cases");
    let wanted = std::env::var("CASE").unwrap_or_default();
    let mut cases: Vec<PathBuf> = entries(&root).flat_map(|group| entries(&group)).collect();
    cases.retain(|case| case.extension().is_some_and(|extension| extension == "pl") && library_for(case) == library);
    assert!(!cases.is_empty(), "no cases under {}", root.display());
    cases.retain(|case| case.to_string_lossy().contains(&wanted));
    cases.sort();
    let failures: Vec<String> = std::thread::scope(|scope| {
        let run_all = |tier| cases.iter().filter_map(|case| failure(case, tier, library)).collect::<Vec<_>>();
        let tiers = ["off", "on", "always", "stress"].map(|tier| scope.spawn(move || run_all(tier)));
        tiers.into_iter().flat_map(|tier| tier.join().unwrap()).collect()
    });
    assert!(failures.is_empty(), "{} runs failed:\n{}", failures.len(), failures.join("\n"));
}

fn failure(case: &Path, tier: &str, library: Library) -> Option<String> {
    let (directory, name) = (case.parent()?, case.file_name()?);
    let title = format!("{}/{} with the JIT {tier}", directory.file_name()?.display(), name.display());
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join(title.replace([' ', '/'], "-"));
    fs::create_dir_all(&scratch).unwrap();
    let mut command = crate::keshi();
    command.arg(name).current_dir(directory).env("TMPDIR", &scratch).env("KESHI_JIT", tier);
    match library {
        Library::Embedded => _ = command.env("KESHI_PERL_LIB", ""),
        Library::Installed => {}
        Library::Current => _ = command.env("KESHI_PERL_LIB", std::env::var_os("LIB544").expect("LIB544 is not set")),
    }
    let (output, expected) = (command.output().unwrap(), fs::read(case.with_extension("out")).unwrap());
    fs::remove_dir_all(&scratch).unwrap();
    if output.stdout == expected && output.status.success() {
        return None;
    }
    let same = expected.iter().zip(&output.stdout).take_while(|(left, right)| left == right).count();
    let start = expected[..same].iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
    let first_line = |bytes: &[u8]| String::from_utf8_lossy(bytes).lines().next().unwrap_or_default().to_string();
    let [wanted, got, complaint] = [&expected[start..], &output.stdout[start..], &output.stderr].map(first_line);
    Some(format!("{title} ({})\n  expected: {wanted}\n  got:      {got}\n  stderr:   {complaint}", output.status))
}
