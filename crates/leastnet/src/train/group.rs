//! The runs of one setting in a sweep, with their statistics and options.

use serde_json::{Map, Value};

use super::runs::Setting;
use super::statistics::{Spread, share_interval};
use super::{Diagnosis, End, Outcome, Sweep};
use crate::{NodeKind, Recipe};

/// The runs of one setting. The statistics leave out runs that were interrupted.
#[derive(Clone, Debug)]
pub struct Group {
    /// The setting, with its defaults filled in.
    pub recipe: Recipe,
    /// The share of the rows held out, if that was given.
    pub holdout: Option<f64>,
    /// For a few of the settings that failed most, the seed of a run that failed, and why it did.
    pub diagnosis: Option<(u64, Diagnosis)>,
    /// Each run, in order of seed.
    pub outcomes: Vec<Outcome>,
    /// The runs that ended by themselves.
    pub runs: u64,
    /// The runs that reached the loss threshold.
    pub converged: u64,
    /// The 95% interval of their share.
    pub interval: [f64; 2],
    /// The runs that blew up.
    pub diverged: u64,
    /// The epochs of the runs that converged or, without a threshold, of all that did not diverge.
    pub epochs: Option<Spread>,
    /// The training loss. A diverged run counts as infinite.
    pub loss: Option<Spread>,
    /// The same on the holdout, if there is one.
    pub holdout_loss: Option<Spread>,
}

impl Group {
    /// Every option by name.
    pub fn options(&self) -> Map<String, Value> {
        Setting { recipe: self.recipe.clone(), holdout: self.holdout }.options()
    }

    /// These options as they would be typed. One that the optimiser does not use is empty.
    pub fn spelled(&self, names: &[String]) -> Vec<String> {
        let options = self.options();
        names.iter().map(|name| options.get(name).map_or_else(String::new, spell)).collect()
    }

    /// Whether a run's epochs count toward the statistics.
    pub(crate) fn is_timed(&self, outcome: &Outcome) -> bool {
        is_timed(&self.recipe, outcome)
    }

    /// Such as `hidden 4,4 lr 0.5`.
    pub(crate) fn name(&self, varied: &[String]) -> String {
        let given = varied.iter().zip(self.spelled(varied)).filter(|(_, value)| !value.is_empty());
        given.map(|(name, value)| format!("{name} {value}")).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn new(Setting { recipe, holdout }: Setting, outcomes: Vec<Outcome>) -> Self {
        let ended = || outcomes.iter().filter(|outcome| outcome.end != End::Interrupted);
        let count = |end| ended().filter(|outcome| outcome.end == end).count() as u64;
        let (runs, converged) = (ended().count() as u64, count(End::Converged));

        Self {
            runs,
            converged,
            interval: share_interval(converged, runs),
            diverged: count(End::Diverged),
            epochs: Spread::of(
                ended().filter(|outcome| is_timed(&recipe, outcome)).map(|outcome| outcome.epochs as f64),
            ),
            loss: Spread::of(
                ended()
                    .map(|outcome| if outcome.end == End::Diverged { f64::INFINITY } else { outcome.loss }),
            ),
            holdout_loss: Spread::of(
                ended().filter(|outcome| outcome.holdout_loss.is_some()).map(Outcome::score),
            ),
            recipe,
            holdout,
            diagnosis: None,
            outcomes,
        }
    }
}

fn is_timed(recipe: &Recipe, outcome: &Outcome) -> bool {
    if recipe.stop_loss.is_some() { outcome.end == End::Converged } else { outcome.end != End::Diverged }
}

pub(super) fn spell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(widths) if widths.is_empty() => "0".into(),
        Value::Array(widths) => widths.iter().map(spell).collect::<Vec<_>>().join(","),
        other => other.to_string().trim_end_matches(".0").to_owned(),
    }
}

impl Sweep {
    /// The names of the options in which its settings differ.
    pub fn varied(&self) -> Vec<String> {
        let (first, mut varied) = (self.groups[0].options(), std::collections::BTreeSet::new());
        for group in &self.groups[1..] {
            varied.extend(
                group
                    .options()
                    .into_iter()
                    .filter(|(name, value)| first[name] != *value)
                    .map(|(name, _)| name),
            );
        }
        // These follow from others.
        let is_dense =
            self.groups.iter().flat_map(|group| &group.recipe.nodes).all(|kind| *kind == NodeKind::Dense);
        let is_implied =
            |name: &str| (name == "patience" && varied.len() > 1) || (name == "nodes" && is_dense);
        first
            .into_iter()
            .map(|(name, _)| name)
            .filter(|name| varied.contains(name) && !is_implied(name))
            .collect()
    }
}
