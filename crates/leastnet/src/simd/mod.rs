//! Instruction sets, chosen at run time, and the vector kernels that everything else is built on.
//!
//! Every kernel adds in an order that does not depend on the vector width, and uses only operations
//! that IEEE 754 defines exactly. So every instruction set gives the same bits.

mod lanes;
pub(crate) mod matmul;
mod pack;
pub(crate) mod transpose;

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

pub(crate) use lanes::{Isa, Lanes, Real, Scalar};

use crate::Error;

/// Lanes in the widest f32 vector. Buffers are padded to it, and sums keep this many partial sums.
pub(crate) const WIDEST: usize = 16;

/// A buffer aligned to a cache line, so that no vector straddles two.
pub(crate) type Buffer<T> = aligned_vec::AVec<T, aligned_vec::ConstAlign<64>>;

pub(crate) fn zeros<T: Default>(len: usize) -> Buffer<T> {
    Buffer::from_iter(64, (0..len).map(|_| T::default()))
}

/// Adds [`WIDEST`] partial sums pairwise.
#[inline(always)]
pub(crate) fn total(partial: &[f32; WIDEST]) -> f32 {
    let mut quarter = [0.0; 4];
    for i in 0..4 {
        quarter[i] = (partial[i] + partial[i + 8]) + (partial[i + 4] + partial[i + 12]);
    }
    (quarter[0] + quarter[2]) + (quarter[1] + quarter[3])
}

/// An instruction set that this processor has. The default is the widest one.
#[derive(Clone, Copy, Debug)]
pub struct Simd(pub(crate) Level);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Level {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
    /// AVX-512's lane count and register tiles on AVX2, so that any x86 machine tests them.
    #[cfg(all(test, target_arch = "x86_64"))]
    Doubled(lanes::Doubled),
    Scalar,
}

impl Simd {
    /// Every instruction set that this processor has, widest first.
    pub fn available() -> Vec<Self> {
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        let found = fearless_simd::Level::new();
        let levels = [
            #[cfg(target_arch = "x86_64")]
            found.as_avx512().map(Level::Avx512),
            #[cfg(target_arch = "x86_64")]
            found.as_avx2().map(Level::Avx2),
            #[cfg(target_arch = "aarch64")]
            found.as_neon().map(Level::Neon),
            #[cfg(all(test, target_arch = "x86_64"))]
            found.as_avx2().map(|avx2| Level::Doubled(lanes::Doubled(avx2))),
            Some(Level::Scalar),
        ];
        levels.into_iter().flatten().map(Self).collect()
    }

    /// The name that `--simd` and [`FromStr`] take.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(_) => "avx2",
            #[cfg(target_arch = "aarch64")]
            Level::Neon(_) => "neon",
            #[cfg(all(test, target_arch = "x86_64"))]
            Level::Doubled(_) => "doubled",
            Level::Scalar => "scalar",
        }
    }

    /// The lanes in a vector of f32.
    pub(crate) fn lanes(self) -> usize {
        dispatch!(self, isa => lane_counts(isa)[0])
    }

    /// The lanes in [`Isa::Wide`].
    pub(crate) fn wide_lanes(self) -> usize {
        dispatch!(self, isa => lane_counts(isa)[1])
    }
}

fn lane_counts<I: Isa>(_: I) -> [usize; 2] {
    [I::F32::LEN, I::Wide::LEN]
}

impl Default for Simd {
    fn default() -> Self {
        static WIDEST_SET: LazyLock<Simd> = LazyLock::new(|| Simd::available()[0]);
        *WIDEST_SET
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Simd {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let available = Self::available();
        available.iter().copied().find(|simd| name == "auto" || simd.name() == name).ok_or_else(|| {
            let names: Vec<_> = available.iter().map(|simd| simd.name()).collect();
            Error::setting("simd", format!("this processor has {}, but not {name}", names.join(", ")))
        })
    }
}

/// Runs `$body` compiled for the instruction set `$simd`, with `$isa` bound to its token.
///
/// Whatever the body calls must be `#[inline(always)]` or call [`Isa::enter`] itself. Anything else
/// is compiled for the baseline, and silently runs many times slower.
macro_rules! dispatch {
    ($simd:expr, $isa:ident => $body:expr) => {
        match $simd.0 {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx512($isa) => $crate::simd::enter!($isa, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx2($isa) => $crate::simd::enter!($isa, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::simd::Level::Neon($isa) => $crate::simd::enter!($isa, $body),
            #[cfg(all(test, target_arch = "x86_64"))]
            $crate::simd::Level::Doubled($isa) => $crate::simd::enter!($isa, $body),
            $crate::simd::Level::Scalar => {
                let $isa = $crate::simd::Scalar;
                $body
            }
        }
    };
}

/// Compiles `$body` with the instructions of `$isa`.
macro_rules! enter {
    ($isa:expr, $body:expr) => {
        $crate::simd::Isa::enter(
            $isa,
            #[inline(always)]
            || $body,
        )
    };
}

pub(crate) use {dispatch, enter};
