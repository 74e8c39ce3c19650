//! Real code passes the verifier.

use keshi_syntax::{Source, SourceKind, inert::InertHost, parse};
use std::path::Path;

/// How many files under `path` could be parsed without running them.
fn verify_all(path: &Path) -> usize {
    if let Ok(entries) = path.read_dir() {
        return entries.map(|entry| verify_all(&entry.unwrap().path())).sum();
    }
    if !path.extension().is_some_and(|extension| extension == "pm" || extension == "t") {
        return 0;
    }
    let (text, mut host) = (std::fs::read(path).unwrap(), InertHost::default());
    let source = Source::new(SourceKind::File, path.as_os_str().as_encoded_bytes(), text.as_slice().into());
    let Ok(parsed) = parse(source, &mut host) else { return 0 };
    host.definitions.iter().chain([&parsed.unit]).for_each(|sub| keshi_bytecode::lower_every_way(sub));
    1
}

#[test]
#[ignore = "needs perl 5.44's library, in LIB544"]
fn every_sub_of_the_standard_library_is_verified() {
    let count: usize = std::env::split_paths(&std::env::var_os("LIB544").unwrap()).map(|path| verify_all(&path)).sum();
    assert!(count > 400, "only {count} files were parsed");
}
