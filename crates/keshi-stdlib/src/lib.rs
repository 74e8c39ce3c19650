//! Keshi's native modules and embedded Perl library.

static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// The source of a file of the embedded library, such as `List/Util.pm`.
pub fn embedded(path: &str) -> Option<&'static [u8]> {
    FILES.binary_search_by_key(&path, |file| file.0).ok().map(|index| FILES[index].1)
}
