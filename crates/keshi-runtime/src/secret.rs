//! The key of the hash function, which is drawn anew for each process so that nobody can choose colliding strings.

use foldhash::SharedSeed;
use foldhash::fast::{FixedState, FoldHasher};
use std::hash::{BuildHasher, Hasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The interpreter's own tables. Their key is the same in every process, so they still work in a frozen program.
pub type HashMap<K, V> = std::collections::HashMap<K, V, FixedState>;
pub type HashSet<T> = std::collections::HashSet<T, FixedState>;

pub(crate) struct Secret {
    pub seed: u64,
    expanded: SharedSeed,
}

pub(crate) static CURRENT: LazyLock<Secret> = LazyLock::new(|| Secret::new(RandomState::new().hash_one(0)));
static IS_CACHING: AtomicBool = AtomicBool::new(true);

/// Keeps strings from remembering their hashes, because another process is going to use them.
pub fn stop_caching_hashes() {
    IS_CACHING.store(false, Relaxed);
}

pub(crate) fn is_caching() -> bool {
    IS_CACHING.load(Relaxed)
}

impl Secret {
    pub fn new(seed: u64) -> Secret {
        Secret { seed, expanded: SharedSeed::from_u64(seed) }
    }

    /// Never zero, and the same for the same characters in either encoding.
    #[inline]
    pub fn hash(&self, bytes: &[u8], utf8: bool) -> u32 {
        let mut hasher = FoldHasher::with_seed(self.seed, &self.expanded);
        match (utf8 && !bytes.is_ascii()).then(|| crate::utf8::downgrade(bytes)).flatten() {
            Some(downgraded) => hasher.write(&downgraded),
            None => hasher.write(bytes),
        }
        let hash = hasher.finish();
        (hash >> 32) as u32 ^ hash as u32 | 1 << 31
    }
}
