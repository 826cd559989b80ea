//! Random streams. ChaCha gives the same numbers on every machine.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{Error, Result};

/// What a stream is for. Streams with different purposes are independent.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Weights,
    Split,
    Order,
    Extract,
    Search,
    Rows,
    Wiring,
}

pub(crate) struct Random(ChaCha8Rng);

impl Random {
    pub fn new(seed: u64, purpose: Purpose) -> Self {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(purpose as u64);
        Self(generator)
    }

    /// A stream that no seed changes, for choices that all runs on the same data share.
    pub fn shared(purpose: Purpose) -> Self {
        Self::new(0, purpose)
    }

    /// Uniform in (−1, 1). The mapping from bits is spelled out here so that no library update moves it.
    pub fn signed_unit(&mut self) -> f32 {
        ((self.0.next_u32() >> 8) as f32 - 8_388_607.5) / 8_388_608.0
    }

    /// Uniform in (−1, 1), with 52 random bits.
    pub fn signed(&mut self) -> f64 {
        ((self.0.next_u64() >> 12) as f64 + 0.5) / (1_u64 << 51) as f64 - 1.0
    }

    /// Fisher–Yates.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|end| items.swap(end, self.below(end + 1)));
    }

    /// Uniform in `0..bound`, with a bias below `bound` / 2⁶⁴.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.0.next_u64()) * bound as u128) >> 64) as usize
    }
}

/// A seed from the operating system, short enough to type again.
pub fn fresh_seed() -> Result<u64> {
    let seed = getrandom::u32().map_err(|cause| Error::setting("seed", format!("{cause}; give a seed")))?;
    Ok(seed.into())
}
