//! Perl source, through the hosts that run nothing, and then through lowering, which verifies its own bytecode.
#![no_main]

use keshi_syntax::{Source, SourceKind, inert::InertHost, parse};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    keshi_check::is_unfinished(input);
    let mut host = InertHost::default();
    if let Ok(parsed) = parse(Source::new(SourceKind::File, b"-", input.into()), &mut host) {
        host.definitions.iter().chain([&parsed.unit]).for_each(|sub| keshi_bytecode::lower_every_way(sub));
    }
});
