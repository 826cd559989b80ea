//! The strongest statement about an output's error that the work allows.

use serde::Serialize;
use strum::{Display, EnumString, VariantNames};

use super::prove::{Proof, prove};
use super::search::{sample_rms, search};
use super::{Subject, Truth, Worst};
use crate::Evidence;
use crate::model::Reference;
use crate::{Budget, Engine, Error, Formula, Input, Model, Result};

/// What a search finds is raised by this factor.
pub(crate) const SEARCH_MARGIN: f64 = 1.02;

/// How hard to look. It is counted in arithmetic, never in seconds, so one seed gives one result.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Display,
    EnumString,
    VariantNames,
    serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Effort {
    /// About a sixth of the normal work.
    Quick,
    /// Seconds on two cores.
    #[default]
    Normal,
    /// About six times the normal work, and far more for a proof.
    Thorough,
}

/// One output's error, as a check found it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// The largest absolute error: a bound if it is proved, and with a margin if it is searched.
    pub max_error: f64,
    /// What stands behind `max_error`.
    pub evidence: Evidence,
    /// The RMS error on a sample.
    pub rmse: f64,
    /// The largest error that was met.
    pub worst_error: f64,
    /// The inputs at which it was met.
    pub worst_point: Vec<f64>,
    /// Whether the error is within the budget.
    pub met: bool,
    /// The points with the largest errors, worst first.
    #[serde(skip)]
    pub(crate) peaks: Vec<Vec<f64>>,
}

impl Effort {
    pub(crate) fn factor(self) -> f64 {
        match self {
            Self::Quick => 1.0 / 6.0,
            Self::Normal => 1.0,
            Self::Thorough => 6.0,
        }
    }

    /// In operations on enclosures. One or two inputs get enough to finish.
    fn proof_work(self, inputs: usize) -> f64 {
        match (self, inputs) {
            (Self::Thorough, _) => 4e9,
            (_, ..=2) => 6e8,
            (Self::Normal, _) => 3e7,
            (Self::Quick, _) => 5e6,
        }
    }
}

impl Finding {
    /// The error of the kind that a budget limits.
    pub fn error(&self, budget: Budget) -> f64 {
        if budget.is_rms() { self.rmse } else { self.max_error }
    }
}

impl Subject<'_> {
    /// Searches for the worst case. `landmarks` are points, row after row, that must not be missed.
    pub fn examine(
        self,
        truth: &Truth,
        landmarks: &[f64],
        budget: Budget,
        effort: Effort,
        seed: u64,
    ) -> Result<Finding> {
        let most = if matches!(truth, Truth::Function(_)) {
            40_000.0
        } else {
            [150_000.0, 300_000.0, 700_000.0][self.inputs.len().min(3) - 1]
        };
        let count = (most * effort.factor()) as usize;
        let [rmse, rmse_at_most] =
            sample_rms(self, truth, if budget.is_rms() { count / 2 } else { count / 16 }, seed)?;
        let peaks = search(self, truth, landmarks, count, seed)?;
        let Worst { point, error } = peaks[0].clone();
        let max_error = SEARCH_MARGIN * error;
        let met = if budget.is_rms() { rmse_at_most } else { max_error } <= budget.amount();
        let peaks = peaks.into_iter().map(|peak| peak.point).collect();
        Ok(Finding {
            max_error,
            evidence: Evidence::Searched,
            rmse,
            worst_error: error,
            worst_point: point,
            met,
            peaks,
        })
    }

    /// Tries to turn what a search found into a proof. That may meet a worse point, and so fail the budget.
    pub fn strengthen(
        self,
        finding: &mut Finding,
        formula: &Formula,
        budget: Budget,
        effort: Effort,
        engine: &Engine,
    ) {
        let limit = if budget.is_rms() { 1.25 * finding.max_error } else { budget.amount() };
        // A looser aim is proved far sooner, and beyond two inputs only a loose one is proved at all.
        let share = [0.05, 0.5, 0.9][self.inputs.len().min(3) - 1];
        let aim = finding.worst_error + share * (limit - finding.worst_error);
        match prove(self, formula, [aim, limit], effort.proof_work(self.inputs.len()), engine) {
            Proof::Holds(bound) => {
                (finding.max_error, finding.evidence) = (bound, Evidence::Proved);
                finding.met |= !budget.is_rms();
            }
            Proof::Fails(Worst { point, error }) => {
                finding.max_error = finding.max_error.max(error);
                finding.met &= budget.is_rms();
                finding.peaks.insert(0, point.clone());
                finding.worst_point = point;
            }
            Proof::OutOfWork => {}
        }
    }

    /// The errors on these rows, each of which holds the inputs and then all the targets.
    pub fn measure(self, cells: &[f64], targets: usize, budget: Budget) -> Finding {
        let (inputs, rows) = (self.inputs.len(), cells.chunks_exact(self.inputs.len() + targets));
        let points: Vec<f64> = rows.clone().flat_map(|row| &row[..inputs]).copied().collect();
        let errors: Vec<f64> = self
            .values(&points)
            .iter()
            .zip(rows)
            .map(|(value, row)| (value - row[inputs + self.target]).abs())
            .collect();
        let worst = (0..errors.len()).max_by(|&a, &b| errors[a].total_cmp(&errors[b])).unwrap_or(0);
        let rmse = (errors.iter().map(|error| error * error).sum::<f64>() / errors.len() as f64).sqrt();
        let (max_error, worst_point) =
            (errors[worst] + self.wrapper_error(), points[worst * inputs..][..inputs].to_vec());
        let met = if budget.is_rms() { rmse } else { max_error } <= budget.amount();
        Finding {
            max_error,
            evidence: Evidence::Measured,
            rmse,
            worst_error: errors[worst],
            worst_point,
            met,
            peaks: Vec::new(),
        }
    }
}

impl Model {
    /// The formula that it was fitted to, given its text.
    pub(super) fn formula(&self, text: &str) -> Result<Formula> {
        let names: Vec<String> = self.outputs.iter().map(|column| column.name.clone()).collect();
        Formula::parse(text, self.inputs.iter().map(Input::of).collect::<Result<_>>()?, &names)
    }
}

impl Engine {
    /// Checks each output of fitted code again, against what its model holds of the source.
    pub fn verify(&self, model: &Model, effort: Effort, seed: u64) -> Result<Vec<Finding>> {
        let Some(code) = model.code() else {
            return Err(Error::Data(
                "a trained net has no error bound; score it with `eval`, or give it one with `fit`".into(),
            ));
        };
        let check = |target: usize, how: &dyn Fn(Subject, Budget) -> Result<Finding>| {
            let (program, claim) = (&code.program.only(target), &code.claims[target]);
            let subject = Subject {
                program,
                inputs: &model.inputs,
                output: &model.outputs[target],
                target,
                simd: self.simd(),
            };
            let finding = how(subject, claim.budget)?;
            if self.stopped() { Err(Error::Interrupted) } else { Ok(finding) }
        };
        let each = |how: &dyn Fn(Subject, Budget) -> Result<Finding>| {
            (0..model.outputs.len()).map(|target| check(target, how)).collect()
        };
        // The fit kept a margin for this: a new search fails only by an error that it really meets.
        let examine =
            |subject: Subject, truth: &Truth, landmarks: &[f64], budget: Budget| -> Result<Finding> {
                let finding = subject.examine(truth, landmarks, budget, effort, seed)?;
                Ok(Finding {
                    met: if budget.is_rms() { finding.rmse } else { finding.worst_error } <= budget.amount(),
                    ..finding
                })
            };
        match &code.reference {
            Reference::Rows(cells) => {
                each(&|subject, budget| Ok(subject.measure(cells, model.outputs.len(), budget)))
            }
            Reference::Model(source) => {
                each(&|subject, budget| examine(subject, &Truth::Model(source), &[], budget))
            }
            Reference::Formula(text) => {
                let formula = model.formula(text)?;
                let landmarks = formula.landmarks().concat();
                each(&|subject, budget| {
                    let mut finding = examine(subject, &Truth::Formula(&formula), &landmarks, budget)?;
                    if finding.met {
                        subject.strengthen(&mut finding, &formula, budget, effort, self);
                    }
                    Ok(finding)
                })
            }
        }
    }
}
