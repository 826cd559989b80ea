//! The arithmetic that kernels are written in, and its implementation on each instruction set.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// An instruction set. Holding a value proves that the processor has it.
pub(crate) trait Isa: Copy {
    type F32: Interleave<Isa = Self>;
    type F64: Lanes<Isa = Self, Element = f64>;
    /// Enough vectors side by side to hide the latency of one long chain of operations.
    type Wide: Real<Isa = Self>;
    const REGISTERS: usize;

    fn enter<R>(self, body: impl FnOnce() -> R) -> R;
}

/// A vector of floats. A plain float is a vector of one.
pub(crate) trait Lanes:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
    type Isa: Isa;
    type Element: Copy + Default;
    const LEN: usize;

    fn isa(self) -> Self::Isa;
    fn splat(isa: Self::Isa, value: Self::Element) -> Self;
    /// Reads the first `LEN` elements.
    fn load(isa: Self::Isa, from: &[Self::Element]) -> Self;
    /// Writes the first `LEN` elements.
    fn store(self, to: &mut [Self::Element]);
    /// `self * b + c`, rounded once.
    fn fma(self, b: Self, c: Self) -> Self;

    #[inline(always)]
    fn zero(isa: Self::Isa) -> Self {
        Self::splat(isa, Self::Element::default())
    }

    #[inline(always)]
    fn constant(self, value: Self::Element) -> Self {
        Self::splat(self.isa(), value)
    }
}

/// What activations and optimisers need beyond [`Lanes`].
pub(crate) trait Real: Lanes<Element = f32> {
    /// NaN stays NaN, here and in `at_most`, so that a diverged net shows in its loss.
    fn at_least(self, floor: Self) -> Self;
    fn at_most(self, ceiling: Self) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn if_positive(self, then: Self, otherwise: Self) -> Self;
    /// Shifts the lowest bits of the significand into the exponent field.
    fn low_bits_to_exponent(self) -> Self;

    /// 2ˣ, on hardware that has it.
    #[inline(always)]
    fn native_exp2(self) -> Option<Self> {
        None
    }
}

/// A vector that the processor can shuffle.
pub(crate) trait Interleave: Real {
    /// The first and second halves of `self[0], other[0], self[1], other[1], …`.
    fn interleave(self, other: Self) -> (Self, Self);
}

const SIGNIFICAND_BITS: u32 = f32::MANTISSA_DIGITS - 1;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scalar;

impl Isa for Scalar {
    type F32 = f32;
    type F64 = f64;
    type Wide = f32;
    const REGISTERS: usize = 16;

    #[inline(always)]
    fn enter<R>(self, body: impl FnOnce() -> R) -> R {
        body()
    }
}

macro_rules! scalar_lanes {
    ($float:ty) => {
        impl Lanes for $float {
            type Isa = Scalar;
            type Element = $float;
            const LEN: usize = 1;

            inline_always! {
                fn isa(self) -> Scalar { Scalar }
                fn splat(_: Scalar, value: Self) -> Self { value }
                fn load(_: Scalar, from: &[Self]) -> Self { from[0] }
                fn store(self, to: &mut [Self]) { to[0] = self }
                fn fma(self, b: Self, c: Self) -> Self { self.mul_add(b, c) }
            }
        }
    };
}

/// Marks every function in the block `#[inline(always)]`.
macro_rules! inline_always {
    ($($function:item)*) => { $(#[inline(always)] $function)* };
}
pub(super) use inline_always;

scalar_lanes!(f32);
scalar_lanes!(f64);

impl Real for f32 {
    inline_always! {
        fn at_least(self, floor: f32) -> f32 { if floor > self { floor } else { self } }
        fn at_most(self, ceiling: f32) -> f32 { if ceiling < self { ceiling } else { self } }
        fn abs(self) -> f32 { f32::abs(self) }
        fn sqrt(self) -> f32 { f32::sqrt(self) }
        fn if_positive(self, then: f32, otherwise: f32) -> f32 { if self > 0.0 { then } else { otherwise } }
        fn low_bits_to_exponent(self) -> f32 { f32::from_bits(self.to_bits() << SIGNIFICAND_BITS) }
    }
}

impl Interleave for f32 {
    #[inline(always)]
    fn interleave(self, other: f32) -> (f32, f32) {
        (self, other)
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
#[derive(Clone, Copy, Debug)]
pub(crate) struct Doubled(pub(super) fearless_simd::Avx2);

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod vectors {
    use fearless_simd::{Bytes, ExtractToken, Select, Simd, SimdBase, SimdFloat};

    use super::{Interleave, Isa, Lanes, Real, SIGNIFICAND_BITS};
    use crate::simd::pack::Pack;

    /// `$wrap` and `$unwrap` convert between the token of `fearless_simd` and `$isa`.
    macro_rules! vector_isa {
        ($isa:ty, $f32:ty, $f64:ty, wide $wide:literal, registers $registers:literal, $wrap:expr, $unwrap:expr) => {
            impl Isa for $isa {
                type F32 = $f32;
                type F64 = $f64;
                type Wide = Pack<$f32, $wide>;
                const REGISTERS: usize = $registers;

                #[inline(always)]
                fn enter<R>(self, body: impl FnOnce() -> R) -> R {
                    $unwrap(self).vectorize(body)
                }
            }

            vector_isa!(@lanes $isa, $f32, f32, $wrap, $unwrap);
            vector_isa!(@lanes $isa, $f64, f64, $wrap, $unwrap);

            impl Real for $f32 {
                inline_always! {
                    // x86 returns the second operand when either is NaN.
                    fn at_least(self, floor: Self) -> Self { SimdBase::max(floor, self) }
                    fn at_most(self, ceiling: Self) -> Self { SimdBase::min(ceiling, self) }
                    fn abs(self) -> Self { SimdBase::abs(self) }
                    fn sqrt(self) -> Self { SimdFloat::sqrt(self) }
                    fn if_positive(self, then: Self, otherwise: Self) -> Self {
                        self.simd_gt(0.0).select(then, otherwise)
                    }
                    fn low_bits_to_exponent(self) -> Self {
                        (self.bitcast::<<Self as SimdFloat<_>>::Bits>() << SIGNIFICAND_BITS).bitcast()
                    }
                }
            }

            impl Interleave for $f32 {
                #[inline(always)]
                fn interleave(self, other: Self) -> (Self, Self) {
                    SimdBase::interleave(self, other)
                }
            }
        };
        (@lanes $isa:ty, $vector:ty, $float:ty, $wrap:expr, $unwrap:expr) => {
            impl Lanes for $vector {
                type Isa = $isa;
                type Element = $float;
                const LEN: usize = size_of::<Self>() / size_of::<$float>();

                inline_always! {
                    fn isa(self) -> $isa { $wrap(self.token()) }
                    fn splat(isa: $isa, value: $float) -> Self { SimdBase::splat($unwrap(isa), value) }
                    fn load(isa: $isa, from: &[$float]) -> Self {
                        Self::from_slice($unwrap(isa), &from[..<Self as Lanes>::LEN])
                    }
                    fn store(self, to: &mut [$float]) { self.store_slice(&mut to[..<Self as Lanes>::LEN]) }
                    fn fma(self, b: Self, c: Self) -> Self { self.mul_add_precise(b, c) }
                }
            }
        };
    }

    #[cfg(target_arch = "x86_64")]
    mod x86 {
        use std::convert::identity;

        use fearless_simd::{Avx2, Avx512, f32x8, f32x16, f64x4, f64x8};

        use super::*;

        vector_isa!(Avx512, f32x16<Avx512>, f64x8<Avx512>, wide 8, registers 32, identity, identity);
        vector_isa!(Avx2, f32x8<Avx2>, f64x4<Avx2>, wide 4, registers 16, identity, identity);
        #[cfg(test)]
        vector_isa!(
            super::super::Doubled, f32x16<Avx2>, f64x8<Avx2>, wide 8, registers 32,
            super::super::Doubled, |isa: super::super::Doubled| isa.0
        );
    }

    #[cfg(target_arch = "aarch64")]
    mod arm {
        use std::convert::identity;

        use fearless_simd::{Neon, f32x4, f64x2};

        use super::*;

        vector_isa!(Neon, f32x4<Neon>, f64x2<Neon>, wide 8, registers 32, identity, identity);
    }
}
