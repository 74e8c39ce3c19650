//! The templates of `pack`, `unpack` and `sprintf`.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| keshi_fuzz::feed("templates", input));
