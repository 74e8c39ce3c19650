//! Parses files without running anything, and reports their errors and warnings. With `--tree` it prints their trees.

use keshi_syntax::{Source, SourceKind, inert::InertHost, parse, print};

fn main() -> std::io::Result<()> {
    let shows_trees = std::env::args().any(|argument| argument == "--tree");
    for path in std::env::args().skip(1).filter(|argument| argument != "--tree") {
        let mut host = InertHost::default();
        let result = parse(Source::new(SourceKind::File, path.as_bytes(), std::fs::read(&path)?), &mut host);
        host.warnings.iter().for_each(|warning| print!("warning: {warning}"));
        match result {
            Ok(parsed) if shows_trees => {
                host.definitions.iter().chain([&parsed.unit]).for_each(|sub| print!("{}", print::tree(sub)))
            }
            Ok(_) => {}
            Err(failure) => print!("{}", failure.messages.to_unicode()),
        }
    }
    Ok(())
}
