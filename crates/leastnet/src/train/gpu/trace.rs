//! A number that prints WGSL in place of computing, so that kernels come from the CPU's own definitions.

use std::cell::RefCell;
use std::fmt::{self, Display};
use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::simd::{Lanes, Real, Scalar};

thread_local! {
    /// The statements so far. Operators take no argument that could carry them.
    static TAPE: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// The value that this statement of the tape defines.
#[derive(Clone, Copy)]
pub(super) struct Traced(usize);

/// The statements for what `work` computes and assigns.
pub(super) fn trace(work: impl FnOnce()) -> String {
    work();
    TAPE.take().concat()
}

impl Traced {
    pub fn of(expression: impl Display) -> Self {
        TAPE.with_borrow_mut(|tape| {
            tape.push(format!("let t{} = {expression};\n", tape.len()));
            Self(tape.len() - 1)
        })
    }

    pub fn assign(self, place: impl Display) {
        TAPE.with_borrow_mut(|tape| tape.push(format!("{place} = {self};\n")));
    }
}

impl Display for Traced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "t{}", self.0)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $sign:literal),*) => {$(
        impl $operator for Traced {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::of(format_args!("{self} {} {other}", $sign))
            }
        }
    )*};
}
operators!(Add add '+', Sub sub '-', Mul mul '*', Div div '/');

impl Neg for Traced {
    type Output = Self;

    fn neg(self) -> Self {
        Self::of(format_args!("-{self}"))
    }
}

impl Lanes for Traced {
    type Isa = Scalar;
    type Element = f32;
    const LEN: usize = 1;

    fn isa(self) -> Scalar {
        Scalar
    }

    fn splat(_: Scalar, value: f32) -> Self {
        Self::of(format_args!("{value:e}f"))
    }

    fn load(isa: Scalar, from: &[f32]) -> Self {
        Self::splat(isa, from[0])
    }

    fn store(self, _: &mut [f32]) {
        unreachable!("the definitions that are traced touch no memory")
    }

    fn fma(self, b: Self, c: Self) -> Self {
        Self::of(format_args!("fma({self}, {b}, {c})"))
    }
}

impl Real for Traced {
    fn at_least(self, floor: Self) -> Self {
        Self::of(format_args!("select({self}, {floor}, {floor} > {self})"))
    }

    fn at_most(self, ceiling: Self) -> Self {
        Self::of(format_args!("select({self}, {ceiling}, {ceiling} < {self})"))
    }

    fn abs(self) -> Self {
        Self::of(format_args!("abs({self})"))
    }

    fn sqrt(self) -> Self {
        Self::of(format_args!("sqrt({self})"))
    }

    fn if_positive(self, then: Self, otherwise: Self) -> Self {
        Self::of(format_args!("select({otherwise}, {then}, {self} > 0.0)"))
    }

    fn low_bits_to_exponent(self) -> Self {
        Self::of(format_args!("bitcast<f32>(bitcast<u32>({self}) << 23u)"))
    }

    fn native_exp2(self) -> Option<Self> {
        Some(Self::of(format_args!("exp2({self})")))
    }
}
