//! One string for each constant, so that a hash key can be recognised by its address.

use crate::{HashSet, Str};
use std::borrow::Borrow;
use std::hash::{Hash, Hasher};

#[derive(Default)]
pub struct Interner(HashSet<Bytes>);

#[derive(PartialEq, Eq)]
struct Bytes(Str);

impl Borrow<[u8]> for Bytes {
    fn borrow(&self) -> &[u8] {
        self.0.bytes()
    }
}

impl Hash for Bytes {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.bytes().hash(hasher);
    }
}

impl Interner {
    pub fn intern(&mut self, text: &[u8]) -> Str {
        if let Some(known) = self.0.get(text) {
            return known.0.clone();
        }
        // Strings that only this table holds belong to code that is gone.
        if self.0.len() == self.0.capacity() {
            self.0.retain(|known| known.0.is_shared());
            self.0.reserve(self.0.len());
        }
        let new = Str::from_bytes(text);
        self.0.insert(Bytes(new.clone()));
        new
    }
}
