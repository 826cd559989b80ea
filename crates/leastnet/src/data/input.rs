//! The ranges that a formula or a program is sampled over.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::formula;
use super::samples::is_usable;
use crate::{Error, Result};

const MOST_INPUTS: usize = 64;
/// Samples × inputs. They then take 400 MB.
const MOST_CELLS: usize = 50_000_000;

/// One input of a formula or a program, with its range. It parses from `x=0..pi/2`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    pub(crate) name: String,
    pub(crate) range: [f64; 2],
    pub(crate) integer: bool,
}

impl Input {
    /// An input that takes any value from `low` to `high`.
    pub fn new(name: &str, low: f64, high: f64) -> Result<Self> {
        if !(low < high && is_usable(low) && is_usable(high)) {
            let problem =
                format!("`{name}` runs from {low} to {high}; give two finite ends, the lower one first");
            return Err(Error::setting("range", problem));
        }
        Ok(Self { name: name.to_owned(), range: [low, high], integer: false })
    }

    /// Makes it take whole numbers only, as a raw reading does.
    pub fn integer(self) -> Result<Self> {
        if self.range.iter().any(|end| end.fract() != 0.0) {
            return Err(Error::setting(
                "integer",
                format!("the range of `{}` must have whole ends", self.name),
            ));
        }
        Ok(Self { integer: true, ..self })
    }

    /// A column of a table, whose values are not known yet.
    pub(crate) fn column(name: &str) -> Self {
        Self { name: name.to_owned(), range: [0.0; 2], integer: false }
    }

    pub(crate) fn is_column(&self) -> bool {
        self.range[0] == self.range[1]
    }

    /// Its name in the formula.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its least and greatest value.
    pub fn range(&self) -> [f64; 2] {
        self.range
    }

    /// The value at a share, from 0 to 1, of the way through the range.
    pub(crate) fn at(&self, share: f64) -> f64 {
        let [low, high] = self.range;
        let value = if self.integer {
            (low + share * (high - low + 1.0)).floor()
        } else {
            low * (1.0 - share) + high * share
        };
        value.clamp(low, high)
    }
}

impl FromStr for Input {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.split_once('=').and_then(|(name, ends)| Some((name.trim(), ends.split_once("..")?)));
        // In `0...5` the third dot could belong to either end.
        let Some((name, (low, high))) = parts.filter(|(name, _)| !name.is_empty() && !text.contains("..."))
        else {
            return Err(Error::setting(
                "range",
                format!("`{text}` is not NAME=LOW..HIGH, such as x=0..pi/2"),
            ));
        };
        Self::new(name, formula::constant(low)?, formula::constant(high)?)
    }
}

pub(super) fn check_names(inputs: &[Input]) -> Result<()> {
    if inputs.len() > MOST_INPUTS {
        return Err(Error::setting("range", format!("the limit is {MOST_INPUTS} inputs")));
    }
    match inputs
        .iter()
        .enumerate()
        .find(|&(at, input)| inputs[..at].iter().any(|other| other.name == input.name))
    {
        Some((_, input)) => Err(Error::setting("range", format!("`{}` has two ranges", input.name))),
        None => Ok(()),
    }
}

/// Points that cover the ranges evenly, row after row. They are the same on every call.
pub(super) fn spread_points(inputs: &[Input], count: Option<usize>) -> Result<Vec<f64>> {
    let count = match (count, inputs) {
        (_, []) => return Err(Error::setting("range", "give one for each input, such as --range x=0..1")),
        (Some(count), _) => count,
        (None, [only]) if only.integer => {
            ((only.range[1] - only.range[0]) as usize).saturating_add(1).min(1024)
        }
        (None, [_]) => 1024,
        (None, [_, _]) => 4096,
        (None, _) => 8192,
    };
    let most = MOST_CELLS / (inputs.len() + 1);
    if !(2..=most).contains(&count) {
        return Err(Error::setting("samples", format!("must be from 2 to {most}")));
    }
    if let [only] = inputs {
        return Ok((0..count).map(|i| only.at(i as f64 / (count - 1) as f64)).collect());
    }
    let corners = if inputs.len() + 2 <= count.ilog2() as usize { 1 << inputs.len() } else { 0 };
    let strides = even_strides(inputs.len());
    let share = |i: usize, axis: usize| {
        if i < corners { (i >> axis & 1) as f64 } else { (0.5 + i as f64 * strides[axis]).fract() }
    };
    Ok((0..count)
        .flat_map(|i| inputs.iter().enumerate().map(move |(axis, input)| input.at(share(i, axis))))
        .collect())
}

/// The steps of a Kronecker sequence: the inverse powers of the root of xᵈ⁺¹ = x + 1.
pub(crate) fn even_strides(axes: usize) -> Vec<f64> {
    let root = (0..60).fold(2.0, |x: f64, _| libm::pow(1.0 + x, 1.0 / (axes + 1) as f64));
    (1..=axes).map(|power| libm::pow(root, -(power as f64))).collect()
}

/// Such as `x = 0.5, y = 2`, to seven digits.
pub(crate) fn describe_point(inputs: &[Input], point: &[f64]) -> String {
    let describe = |(input, &value): (&Input, &f64)| {
        let negligible = value.abs() < 1e-10 * (input.range[1] - input.range[0]);
        format!("{} = {}", input.name, if negligible { 0.0 } else { value as f32 })
    };
    inputs.iter().zip(point).map(describe).collect::<Vec<_>>().join(", ")
}
