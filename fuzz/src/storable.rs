//! Storable's data.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| keshi_fuzz::feed("storable", input));
