//! Perl source, through the host that runs nothing.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    keshi_check::is_unfinished(input);
});
