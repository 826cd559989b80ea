//! Several vectors treated as one wider vector.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::lanes::{Lanes, Real, inline_always};

/// `N` independent vectors. Their chains of operations overlap in the processor's pipeline.
#[derive(Clone, Copy)]
pub(crate) struct Pack<V, const N: usize>([V; N]);

/// A copy of `$pack` whose vector `$i` is `$value`. A closure might not be inlined, so this is a macro.
macro_rules! each {
    ($pack:expr, $i:ident => $value:expr) => {{
        let mut result = $pack;
        for $i in 0..N {
            result.0[$i] = $value;
        }
        result
    }};
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<V: Lanes, const N: usize> $operator for Pack<V, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                each!(self, i => self.0[i].$method(other.0[i]))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl<V: Lanes, const N: usize> Neg for Pack<V, N> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        each!(self, i => -self.0[i])
    }
}

impl<V: Lanes, const N: usize> Lanes for Pack<V, N> {
    type Isa = V::Isa;
    type Element = V::Element;
    const LEN: usize = N * V::LEN;

    inline_always! {
        fn isa(self) -> V::Isa { self.0[0].isa() }
        fn splat(isa: V::Isa, value: V::Element) -> Self { Self([V::splat(isa, value); N]) }
        fn load(isa: V::Isa, from: &[V::Element]) -> Self {
            let from = &from[..Self::LEN];
            each!(Self::zero(isa), i => V::load(isa, &from[i * V::LEN..]))
        }
        fn store(self, to: &mut [V::Element]) {
            let to = &mut to[..Self::LEN];
            for i in 0..N {
                self.0[i].store(&mut to[i * V::LEN..]);
            }
        }
        fn fma(self, b: Self, c: Self) -> Self { each!(self, i => self.0[i].fma(b.0[i], c.0[i])) }
    }
}

impl<V: Real, const N: usize> Real for Pack<V, N> {
    inline_always! {
        fn at_least(self, floor: Self) -> Self { each!(self, i => self.0[i].at_least(floor.0[i])) }
        fn at_most(self, ceiling: Self) -> Self { each!(self, i => self.0[i].at_most(ceiling.0[i])) }
        fn abs(self) -> Self { each!(self, i => self.0[i].abs()) }
        fn sqrt(self) -> Self { each!(self, i => self.0[i].sqrt()) }
        fn if_positive(self, then: Self, otherwise: Self) -> Self {
            each!(self, i => self.0[i].if_positive(then.0[i], otherwise.0[i]))
        }
        fn low_bits_to_exponent(self) -> Self { each!(self, i => self.0[i].low_bits_to_exponent()) }
    }
}
