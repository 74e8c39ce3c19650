//! Patterns, native and Perl 6.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| keshi_fuzz::feed("patterns", input));
