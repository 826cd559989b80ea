//! What the user asks of a fit.

use std::str::FromStr;

use strum::{Display, EnumString, VariantArray, VariantNames};

use crate::fixed::Program;
use crate::{Budget, Chip, Cost, Effort, Error, Layout, Method, NodeKind, Result};

/// On an FPGA, a DSP and a block RAM count as a quarter of the logic cells that the UP5K has for each.
const CELLS_PER_DSP: u32 = 165;
const CELLS_PER_RAM: u32 = 44;

/// An error that is allowed. It parses from `0.05`, `0.1%` or `dew=0.05`.
#[derive(Clone, Debug, PartialEq)]
pub struct Allowance {
    /// The output that it is for. Without a name it is for all outputs, or for the one in its place.
    pub output: Option<String>,
    /// In the output's units, or in hundredths of its range.
    pub amount: f64,
    /// Whether `amount` is in hundredths of the range.
    pub is_percent: bool,
}

/// Which cost to make small.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Minimize {
    /// Flash × cycles.
    #[default]
    Balanced,
    /// Bytes of flash.
    Flash,
    /// Worst-case cycles.
    Cycles,
}

/// How to fit. [`FitOptions::max_error`] and [`FitOptions::rmse`] give the defaults.
#[derive(Clone, Debug, PartialEq)]
pub struct FitOptions {
    /// One for all outputs, or one for each.
    pub allowances: Vec<Allowance>,
    /// Whether they limit the RMS error, and not the largest.
    pub rms: bool,
    /// What the code is to be cheap on.
    pub chip: Chip,
    /// For an FPGA, the layout whose cost counts.
    pub layout: Layout,
    /// Which cost to make small.
    pub minimize: Minimize,
    /// The most bytes of flash, or logic cells.
    pub max_flash: Option<u32>,
    /// The most cycles, in the chip's [`time_unit`](Chip::time_unit).
    pub max_cycles: Option<u32>,
    /// The families to try.
    pub methods: Vec<Method>,
    /// The kinds of node that a graph may use. It chooses the size of each curve itself.
    pub nodes: Vec<NodeKind>,
    /// How hard to look.
    pub effort: Effort,
    /// The share of a table's rows that only measure the result. With 0, every row must be within the budget.
    pub holdout: Option<f64>,
    /// The inputs of a table that are raw whole numbers.
    pub integer: Vec<String>,
    /// The default comes from the operating system.
    pub seed: Option<u64>,
    /// The command to record in the model and in its code.
    pub command: Option<String>,
}

impl From<f64> for Allowance {
    fn from(amount: f64) -> Self {
        Self { output: None, amount, is_percent: false }
    }
}

impl FromStr for Allowance {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (output, amount) = text
            .rsplit_once('=')
            .map_or((None, text), |(name, amount)| (Some(name.trim().to_owned()), amount));
        let number = amount.trim().strip_suffix('%').unwrap_or(amount).trim().parse();
        let unreadable = |_| {
            Error::setting("max-error", format!("`{text}` is not an error such as 0.05, 0.1% or NAME=0.05"))
        };
        Ok(Self { output, amount: number.map_err(unreadable)?, is_percent: amount.trim().ends_with('%') })
    }
}

impl FitOptions {
    /// A budget for the largest error of every output.
    pub fn max_error(allowance: impl Into<Allowance>) -> Self {
        Self {
            allowances: vec![allowance.into()],
            rms: false,
            chip: Chip::default(),
            layout: Layout::default(),
            minimize: Minimize::default(),
            max_flash: None,
            max_cycles: None,
            methods: <Method as VariantArray>::VARIANTS.to_vec(),
            nodes: NodeKind::ALL.into(),
            effort: Effort::default(),
            holdout: None,
            integer: Vec::new(),
            seed: None,
            command: None,
        }
    }

    /// A budget for the RMS error of every output.
    pub fn rmse(allowance: impl Into<Allowance>) -> Self {
        Self { rms: true, ..Self::max_error(allowance) }
    }

    pub(super) fn check(&self) -> Result<()> {
        if let Some(allowance) =
            self.allowances.iter().find(|allowance| !(1e-37..1e38).contains(&allowance.amount))
        {
            return Err(self.bad_budget(format!(
                "must be a positive number from 1e-37 to 1e38, not {}",
                allowance.amount
            )));
        }
        if self.holdout.is_some_and(|share| !(0.0..1.0).contains(&share)) {
            return Err(Error::setting("holdout", "must be a share from 0 up to 1, such as 0.2"));
        }
        match [("methods", self.methods.is_empty()), ("nodes", self.nodes.is_empty())]
            .into_iter()
            .find(|(_, is_empty)| *is_empty)
        {
            Some((option, _)) => Err(Error::setting(option, "name at least one")),
            None => Ok(()),
        }
    }

    fn bad_budget(&self, problem: String) -> Error {
        Error::setting(if self.rms { "rmse" } else { "max-error" }, problem)
    }

    /// The allowance of each output.
    pub(super) fn allowances_for(&self, names: &[String]) -> Result<Vec<&Allowance>> {
        if let Some(name) = self
            .allowances
            .iter()
            .filter_map(|allowance| allowance.output.as_ref())
            .find(|name| !names.contains(name))
        {
            return Err(self.bad_budget(format!(
                "there is no output `{name}`; {}",
                crate::error::suggest(name, names.iter().map(String::as_str))
            )));
        }
        let unnamed: Vec<&Allowance> =
            self.allowances.iter().filter(|allowance| allowance.output.is_none()).collect();
        let of_output = |(at, name): (usize, &String)| {
            let named = self.allowances.iter().rfind(|allowance| allowance.output.as_ref() == Some(name));
            let placed = if unnamed.len() == names.len() {
                Some(unnamed[at])
            } else {
                unnamed.first().copied().filter(|_| unnamed.len() == 1)
            };
            named.or(placed).ok_or_else(|| {
                self.bad_budget(format!("give one for all outputs, or one for each of {}", names.join(", ")))
            })
        };
        names.iter().enumerate().map(of_output).collect()
    }

    pub(super) fn budget(&self, allowance: &Allowance, [low, high]: [f64; 2]) -> Budget {
        // A constant has no range to take a share of.
        let span = if high > low { high - low } else { high.abs().max(1.0) };
        let amount = if allowance.is_percent { 0.01 * allowance.amount * span } else { allowance.amount };
        if self.rms { Budget::Rmse(amount) } else { Budget::MaxError(amount) }
    }

    pub(super) fn cost(&self, program: &Program) -> Cost {
        program.likely_cost(self.chip, self.layout)
    }

    /// How many times over its tightest limit a cost is.
    pub(super) fn excess(&self, cost: Cost) -> f64 {
        let limits = [
            (self.max_flash.unwrap_or(self.chip.most_flash()), cost.flash),
            (self.max_cycles.unwrap_or(u32::MAX), cost.cycles),
        ];
        limits.into_iter().map(|(most, used)| f64::from(used) / f64::from(most.max(1))).fold(0.0, f64::max)
    }

    /// Lower is better. Whatever is within the limits beats whatever is not.
    pub(super) fn score(&self, cost: Cost) -> f64 {
        let blocks =
            cost.fabric.map_or(0, |fabric| CELLS_PER_DSP * fabric.dsps + CELLS_PER_RAM * fabric.rams);
        let size = f64::from(cost.flash + blocks) * if cost.exceeds_up5k() { 4.0 } else { 1.0 };
        let (flash, cycles, excess) = (size, f64::from(cost.cycles), self.excess(cost));
        // A little of the other cost breaks ties. Squares make each ratio of scores mean about the same.
        match self.minimize {
            _ if excess > 1.0 => 1e15 * excess * excess,
            Minimize::Balanced => flash * cycles,
            Minimize::Flash => (flash + 0.01 * cycles).powi(2),
            Minimize::Cycles => (cycles + 0.0005 * flash).powi(2),
        }
    }
}
