//! The state of `rand`, and where its seeds come from.

use crate::base::Vm;
use std::hash::BuildHasher;

/// A xorshift step, with these three shifts.
fn scrambled(seed: u64, [first, second, third]: [u32; 3]) -> u64 {
    let mut seed = seed as u32;
    seed ^= seed << first;
    seed ^= seed >> second;
    (seed ^ seed << third).into()
}

fn advanced(seeds: u64) -> u64 {
    scrambled(seeds >> 32, [13, 17, 5]) << 32 | seeds >> 32
}

/// The state of `drand48`, whose sequence programs that call `srand` rely on.
fn seeded(seed: u64) -> u64 {
    u64::from(seed as u32) << 16 | 0x330e
}

impl Vm {
    /// The seed for a program that has not chosen one. `PERL_RAND_SEED` makes the series of them repeatable.
    pub fn fresh_seed(&mut self) -> u64 {
        match self.next_seed() {
            0 => std::hash::RandomState::new().hash_one(std::process::id()) >> 32,
            seeds => {
                self.process.seed_series = Some(advanced(seeds));
                seeds & 0xffff_ffff
            }
        }
    }

    /// The next seed in the low half, and in the high half what those after it are made from.
    fn next_seed(&mut self) -> u64 {
        let chosen = || std::env::var("PERL_RAND_SEED").ok()?.trim().parse().ok();
        let is_trusted = !self.is_tainting();
        *self
            .process
            .seed_series
            .get_or_insert_with(|| chosen().filter(|_| is_trusted).map_or(0, |seed: u64| advanced(seed << 32)))
    }

    /// Under `PERL_RAND_SEED`, gives each side of a `fork` seeds of its own.
    pub(crate) fn split_seeds(&mut self, is_child: bool) {
        let seeds = self.next_seed();
        self.process.seed_series = Some(match is_child {
            true => advanced(scrambled(seeds >> 32, [5, 27, 8]) << 32),
            false => advanced(seeds) & !0xffff_ffff | seeds & 0xffff_ffff,
        });
        if is_child && seeds != 0 {
            self.process.random_state = None;
        }
    }

    pub fn seed_random(&mut self, seed: u64) {
        self.process.random_state = Some(seeded(seed));
    }

    /// The next number of `rand`, from 0 up to 1.
    pub fn random(&mut self) -> f64 {
        let state = match self.process.random_state {
            Some(state) => state,
            None => seeded(self.fresh_seed()),
        };
        let state = self.process.random_state.insert(state);
        *state = state.wrapping_mul(0x5_deec_e66d).wrapping_add(11) & ((1 << 48) - 1);
        *state as f64 / (1u64 << 48) as f64
    }
}
