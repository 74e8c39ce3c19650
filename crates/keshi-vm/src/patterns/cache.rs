//! The patterns that were compiled lately, by their source.

use super::{BySource, Pattern};
use keshi_runtime::Str;
use std::rc::Rc;

/// At either limit the cache starts again, so that it takes bounded memory.
const MOST_SOURCES: usize = 2048;
const MOST_BYTES: usize = 256 << 10;

/// Past this many sources or bytes, a pattern is kept only when it comes a second time. A stream of new ones then
/// keeps using the same memory.
const FEW_SOURCES: usize = 64;
const FEW_BYTES: usize = 32 << 10;

#[derive(Default)]
pub(super) struct Cache {
    patterns: BySource<Rc<Pattern>>,
    /// Of the sources, in all.
    length: usize,
    /// The hashes of sources that were not kept, two to each of the places that they pick.
    refused: Vec<[u32; 2]>,
}

keshi_runtime::holders! { Cache { patterns } }

impl Cache {
    pub fn get(&self, source: &Str) -> &[Rc<Pattern>] {
        self.patterns.get(source.bytes()).map_or(&[], |known| known)
    }

    pub fn offer(&mut self, pattern: &Rc<Pattern>) {
        let source = &pattern.source;
        if pattern.engine == 0 && (self.patterns.len() >= FEW_SOURCES || self.length >= FEW_BYTES) {
            self.refused.resize(2 * MOST_SOURCES, [0; 2]);
            let hash = source.hash_code();
            let place = &mut self.refused[hash as usize % (2 * MOST_SOURCES)];
            if !place.contains(&hash) {
                *place = [hash, place[0]];
                return;
            }
        }
        if self.patterns.len() >= MOST_SOURCES || self.length >= MOST_BYTES {
            self.patterns.clear();
            self.length = 0;
        }
        self.length += source.len();
        self.patterns.entry(source.bytes().into()).or_default().push(pattern.clone());
    }
}
