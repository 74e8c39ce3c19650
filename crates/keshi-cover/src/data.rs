//! The format of a file of counts. `docs/coverage.md` describes it, and every later release must read it.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::ffi::OsString;

pub const VERSION: u32 = 1;
/// A file has another extension until it is whole.
pub const EXTENSION: &str = "counts";

/// What every version starts with.
#[derive(Deserialize)]
pub struct Heading {
    pub keshi_cover: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Run {
    pub keshi_cover: u32,
    pub files: Vec<File>,
}

#[derive(Serialize, Deserialize)]
pub struct File {
    pub path: OsString,
    pub sha256: String,
    pub points: Vec<Point>,
}

/// Its kind, its first byte and the byte after its last, how often it was false and true, and its name if it is a sub.
#[derive(Serialize, Deserialize)]
pub struct Point(pub Kind, pub usize, pub usize, pub [u64; 2], pub Option<String>);

/// Of two points with the same text, the one that is listed first holds the other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Sub,
    Statement,
    Branch,
    Condition,
    Definedness,
}

impl Kind {
    pub fn is_test(self) -> bool {
        self > Kind::Statement
    }
}

pub fn digest(contents: &[u8]) -> String {
    Sha256::digest(contents).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The offset at which each line starts.
pub fn line_starts(text: &[u8]) -> Vec<usize> {
    std::iter::once(0).chain((1..text.len()).filter(|&offset| text[offset - 1] == b'\n')).collect()
}

/// The line that has an offset, counted from zero.
pub fn line_of(starts: &[usize], offset: usize) -> usize {
    starts.partition_point(|start| *start <= offset) - 1
}
