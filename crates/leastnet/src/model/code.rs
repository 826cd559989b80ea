//! Code that was fitted to an error budget, with what is claimed of it.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray, VariantNames};

use super::Model;
use crate::fixed::{Program, Word};
use crate::{Chip, Column, Layout};

/// What stands behind an error figure, from weakest to strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Evidence {
    /// It is the error on the rows of a table, or on a sample. It says nothing of other points.
    Measured,
    /// A search for the worst case found no more, and a margin was added. It is not a guarantee.
    Searched,
    /// It holds at every point of the ranges.
    Proved,
}

/// A family of approximations.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray, VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Method {
    /// A sparse polynomial in Horner form.
    Polynomial,
    /// An interpolated table.
    Table,
    /// Sums, products and learned curves, with searched wiring.
    Graph,
    /// A layered net.
    Mlp,
}

/// The error that an output may have, in its own units.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Budget {
    /// The largest absolute error.
    MaxError(f64),
    /// The root of the mean squared error.
    Rmse(f64),
}

/// What is claimed of one output. Errors include the rounding of the inputs and of the output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    /// The family of its code.
    pub method: Method,
    /// Its size and form, in words.
    pub form: String,
    /// What it computes before rounding, to five digits. A table has none.
    pub equations: Vec<String>,
    /// The fitted constants, table entries included.
    pub parameters: usize,
    /// What was asked for.
    pub budget: Budget,
    /// The largest absolute error.
    pub max_error: f64,
    /// What stands behind `max_error`.
    pub evidence: Evidence,
    /// The RMS error, which is always measured on a sample.
    pub rmse: f64,
}

/// The result of [`Engine::fit`](crate::Engine::fit): a straight-line program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Code {
    pub(crate) chip: Chip,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) layout: Option<Layout>,
    pub(crate) seed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) command: Option<String>,
    pub(crate) claims: Vec<Claim>,
    pub(crate) program: Program,
    pub(crate) reference: Reference,
}

/// What the claims are checked against.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reference {
    /// Its statements have the names of the outputs.
    Formula(String),
    Model(Box<Model>),
    /// Row after row, inputs and then targets.
    Rows(Vec<f64>),
}

impl Budget {
    /// The error allowed.
    pub fn amount(self) -> f64 {
        let (Self::MaxError(amount) | Self::Rmse(amount)) = self;
        amount
    }

    pub(crate) fn with_amount(self, amount: f64) -> Self {
        if self.is_rms() { Self::Rmse(amount) } else { Self::MaxError(amount) }
    }

    /// Whether it limits the RMS error.
    pub fn is_rms(self) -> bool {
        matches!(self, Self::Rmse(_))
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", if self.is_rms() { "RMS error" } else { "largest error" }, self.amount() as f32)
    }
}

impl Claim {
    /// The error of the kind that the budget limits.
    pub fn error(&self) -> f64 {
        if self.budget.is_rms() { self.rmse } else { self.max_error }
    }
}

impl Code {
    /// The chip that it was made cheap for.
    pub fn chip(&self) -> Chip {
        self.chip
    }

    /// The seed that repeats the fit.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The command that made it, if that was recorded.
    pub fn command(&self) -> Option<&str> {
        self.command.as_deref()
    }

    /// One for each output.
    pub fn claims(&self) -> &[Claim] {
        &self.claims
    }

    /// The layout that it was made cheap in, or else the default.
    pub fn layout(&self) -> Layout {
        self.layout.unwrap_or_default()
    }

    /// What the cost is made of: each item's name, how often it is in the code, and how often it is run.
    pub fn cost_items(&self) -> Vec<(&'static str, f64, f64)> {
        self.program.cost_items()
    }

    /// Whether it computes with integers alone. Each [`Column`] then gives the value of a code.
    pub fn is_integer(&self) -> bool {
        self.program.word != Word::F32
    }

    /// The type that it computes with: `i16`, `i32` or `f32`.
    pub fn word(&self) -> &'static str {
        self.program.word.into()
    }

    /// Whether its model file holds rows of the source, to check it against.
    pub fn holds_rows(&self) -> bool {
        match &self.reference {
            Reference::Formula(_) => false,
            Reference::Model(model) => model.code().is_some_and(Self::holds_rows),
            Reference::Rows(_) => true,
        }
    }

    /// Code from a file gets no more trust than new code: it is proved again not to overflow.
    pub(super) fn check(&self, inputs: &[Column], outputs: &[Column]) -> Result<(), String> {
        let is_port = |column: &Column| {
            (column.scale as f32).is_normal()
                && column.scale > 0.0
                && (column.offset as f32).is_finite()
                && column.range[0] <= column.range[1]
        };
        let matches_reference = match &self.reference {
            Reference::Formula(_) => true,
            Reference::Model(model) => {
                (model.inputs.len(), model.outputs.len()) == (inputs.len(), outputs.len())
            }
            Reference::Rows(cells) => {
                !cells.is_empty() && cells.len().is_multiple_of(inputs.len() + outputs.len())
            }
        };
        let counts = [self.claims.len(), self.program.outputs.len()];
        if inputs.is_empty()
            || outputs.is_empty()
            || counts != [outputs.len(); 2]
            || !matches_reference
            || !inputs.iter().chain(outputs).all(is_port)
        {
            return Err("its lists of columns do not match its fit".into());
        }
        if !self.program.is_well_formed(inputs.len()) || !self.chip.can_use(self.program.word) {
            return Err("its program is malformed".into());
        }
        if !(0..outputs.len()).all(|output| self.program.only(output).never_overflows(inputs.len())) {
            return Err("its program could overflow".into());
        }
        Ok(())
    }
}
