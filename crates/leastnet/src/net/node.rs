//! The kinds of node, each beside its derivatives.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Activation;
use crate::Error;
use crate::simd::Real;

/// A curve's knots are spread evenly from minus this to plus this.
const CURVE_REACH: f32 = 2.5;
const DEFAULT_KNOTS: usize = 8;
const DEFAULT_INNER: usize = 2;
const MOST_PARTS: usize = 64;

/// What the nodes of a layer compute from their weighted sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Node {
    /// An activation of one sum.
    Dense(Activation),
    /// One sum times another.
    Product,
    /// One sum, plus a learned cubic spline of it with this many knots.
    Curve(usize),
    /// A 1-k-1 net of one sum, with this activation and this k.
    Nested(Activation, usize),
}

/// A kind of node before its activation is chosen. It parses from `dense`, `product`, `curve:12` or `nested:3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub enum NodeKind {
    /// [`Node::Dense`]
    Dense,
    /// [`Node::Product`]
    Product,
    /// [`Node::Curve`]
    Curve(usize),
    /// [`Node::Nested`]
    Nested(usize),
}

impl NodeKind {
    /// Every kind, at its default size.
    pub const ALL: [Self; 4] =
        [Self::Dense, Self::Product, Self::Curve(DEFAULT_KNOTS), Self::Nested(DEFAULT_INNER)];

    pub(crate) fn with(self, activation: Activation) -> Node {
        match self {
            Self::Dense => Node::Dense(activation),
            Self::Product => Node::Product,
            Self::Curve(knots) => Node::Curve(knots),
            Self::Nested(inner) => Node::Nested(activation, inner),
        }
    }

    pub(crate) fn is_valid(self) -> bool {
        match self {
            Self::Curve(knots) => (2..=MOST_PARTS).contains(&knots),
            Self::Nested(inner) => (1..=MOST_PARTS).contains(&inner),
            _ => true,
        }
    }
}

impl FromStr for NodeKind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let kind = match text
            .trim()
            .split_once(':')
            .map_or((text.trim(), None), |(name, size)| (name, Some(size.parse().unwrap_or(0))))
        {
            ("dense", None) => Some(Self::Dense),
            ("product", None) => Some(Self::Product),
            ("curve", knots) => Some(Self::Curve(knots.unwrap_or(DEFAULT_KNOTS))),
            ("nested", inner) => Some(Self::Nested(inner.unwrap_or(DEFAULT_INNER))),
            _ => None,
        };
        let problem = || {
            format!(
                "`{text}` is not dense, product, curve, curve:2 to curve:{MOST_PARTS}, nested, or nested:1 to nested:{MOST_PARTS}"
            )
        };
        kind.filter(|kind| kind.is_valid()).ok_or_else(|| Error::setting("nodes", problem()))
    }
}

impl fmt::Display for NodeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dense => write!(f, "dense"),
            Self::Product => write!(f, "product"),
            Self::Curve(knots) => write!(f, "curve:{knots}"),
            Self::Nested(inner) => write!(f, "nested:{inner}"),
        }
    }
}

impl From<NodeKind> for String {
    fn from(kind: NodeKind) -> Self {
        kind.to_string()
    }
}

impl TryFrom<String> for NodeKind {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

/// Such as `tanh`, `product` or `nested:2 tanh`.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dense(activation) => write!(f, "{activation}"),
            Self::Nested(activation, _) => write!(f, "{} {activation}", self.kind()),
            _ => write!(f, "{}", self.kind()),
        }
    }
}

impl Node {
    /// Without its activation.
    pub fn kind(self) -> NodeKind {
        match self {
            Self::Dense(_) => NodeKind::Dense,
            Self::Product => NodeKind::Product,
            Self::Curve(knots) => NodeKind::Curve(knots),
            Self::Nested(_, inner) => NodeKind::Nested(inner),
        }
    }

    /// Its activation, if it has one.
    pub fn activation(self) -> Option<Activation> {
        if let Self::Dense(activation) | Self::Nested(activation, _) = self { Some(activation) } else { None }
    }

    /// The weighted sums that it takes.
    pub(crate) fn sums(self) -> usize {
        if self == Self::Product { 2 } else { 1 }
    }

    /// The parameters of its own: a curve's knots, or each inner node's gain, bias and weight.
    pub(crate) fn own_parameters(self) -> usize {
        match self {
            Self::Dense(_) | Self::Product => 0,
            Self::Curve(knots) => knots,
            Self::Nested(_, inner) => 3 * inner,
        }
    }

    /// A curve's sum s is at `gain` × s + `offset` among its knots, which lie at 0, 1, 2, …
    pub(crate) fn knot_scale(knots: usize) -> [f32; 2] {
        let offset = 0.5 * (knots - 1) as f32;
        [offset / CURVE_REACH, offset]
    }

    /// `part` gives its sums, and then its own parameters.
    #[inline(always)]
    pub(crate) fn apply<V: Real>(self, part: impl Fn(usize) -> V) -> V {
        let sum = part(0);
        match self {
            Self::Dense(activation) => activation.apply(sum),
            Self::Product => sum * part(1),
            Self::Curve(knots) => {
                let (place, mut value) = (place_of(sum, knots), sum);
                for knot in 0..knots {
                    value = part(1 + knot).fma(bump(place - sum.constant(knot as f32))[0], value);
                }
                value
            }
            Self::Nested(activation, inner) => {
                let mut value = sum.constant(0.0);
                for at in (1..3 * inner).step_by(3) {
                    value = part(at + 2).fma(activation.apply(part(at).fma(sum, part(at + 1))), value);
                }
                value
            }
        }
    }

    /// Gives `set` each part's number, with `error` times the derivative by it.
    #[inline(always)]
    pub(crate) fn chain<V: Real>(self, part: impl Fn(usize) -> V, error: V, mut set: impl FnMut(usize, V)) {
        let sum = part(0);
        match self {
            Self::Dense(activation) => set(0, activation.chain(activation.apply(sum), error)),
            Self::Product => {
                set(0, error * part(1));
                set(1, error * sum);
            }
            Self::Curve(knots) => {
                let (place, mut slope) = (place_of(sum, knots), sum.constant(0.0));
                for knot in 0..knots {
                    let [height, rise] = bump(place - sum.constant(knot as f32));
                    set(1 + knot, error * height);
                    slope = part(1 + knot).fma(rise, slope);
                }
                set(0, error * slope.fma(sum.constant(Self::knot_scale(knots)[0]), sum.constant(1.0)));
            }
            Self::Nested(activation, inner) => {
                let mut by_sum = sum.constant(0.0);
                for at in (1..3 * inner).step_by(3) {
                    let output = activation.apply(part(at).fma(sum, part(at + 1)));
                    let delta = activation.chain(output, error * part(at + 2));
                    set(at, delta * sum);
                    set(at + 1, delta);
                    set(at + 2, error * output);
                    by_sum = delta.fma(part(at), by_sum);
                }
                set(0, by_sum);
            }
        }
    }
}

#[inline(always)]
fn place_of<V: Real>(sum: V, knots: usize) -> V {
    let [gain, offset] = Node::knot_scale(knots);
    sum.fma(sum.constant(gain), sum.constant(offset))
}

/// The cubic B-spline, ((2 − |t|)₊³ − 4(1 − |t|)₊³) / 6, and its slope.
#[inline(always)]
fn bump<V: Real>(t: V) -> [V; 2] {
    let zero = t.constant(0.0);
    let (wide, narrow) =
        ((t.constant(2.0) - t.abs()).at_least(zero), (t.constant(1.0) - t.abs()).at_least(zero));
    let (wide_square, narrow_square) = (wide * wide, narrow * narrow * t.constant(4.0));
    let fall = (wide_square - narrow_square) * t.constant(0.5);
    [(wide_square * wide - narrow_square * narrow) * t.constant(1.0 / 6.0), t.if_positive(-fall, fall)]
}
