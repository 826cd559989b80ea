//! Several values for each option, and all their combinations.

use serde::Deserialize;

use super::Settings;
use crate::{Activation, Error, NodeKind, Optimizer, Result, Schedule, Wiring};

/// The values to try for each option of [`Settings`]. An empty list leaves the default.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(missing_docs, reason = "the fields are those of `Settings`")]
pub struct Grid {
    pub hidden: Vec<Vec<usize>>,
    pub nodes: Vec<Vec<NodeKind>>,
    pub wiring: Vec<Wiring>,
    pub activation: Vec<Activation>,
    pub output_activation: Vec<Activation>,
    pub optimizer: Vec<Optimizer>,
    pub batch: Vec<usize>,
    pub lr: Vec<f64>,
    pub schedule: Vec<Schedule>,
    pub momentum: Vec<f64>,
    pub decay: Vec<f64>,
    pub epochs: Vec<u64>,
    pub stop_loss: Vec<f64>,
    pub patience: Vec<u64>,
    pub holdout: Vec<f64>,
    pub restarts: Option<u64>,
    pub ensemble: Option<usize>,
    pub classify: Option<bool>,
    pub plain: bool,
    pub seed: Option<u64>,
    pub log_every: Option<u64>,
}

struct Product {
    settings: Vec<Settings>,
    most: usize,
}

impl Product {
    fn vary<T: Clone>(
        &mut self,
        option: &'static str,
        values: &[T],
        set: impl Fn(&mut Settings, T),
    ) -> Result<()> {
        if self.settings.len().saturating_mul(values.len()) > self.most {
            return Err(match self.most {
                1 => Error::setting(
                    option,
                    "`train` takes one value, with no commas in it; `sweep` takes several",
                ),
                most => Error::setting(option, format!("a sweep takes up to {most} settings")),
            });
        }
        let with = |settings: &Settings, value: &T| {
            let mut settings = settings.clone();
            set(&mut settings, value.clone());
            settings
        };
        if !values.is_empty() {
            self.settings = self
                .settings
                .iter()
                .flat_map(|settings| values.iter().map(|value| with(settings, value)))
                .collect();
        }
        Ok(())
    }
}

impl Grid {
    /// The most combinations that a grid may have.
    pub const MOST_SETTINGS: usize = 100_000;

    /// Every combination. Later fields vary faster.
    pub fn settings(&self) -> Result<Vec<Settings>> {
        self.combinations(Self::MOST_SETTINGS)
    }

    /// The one combination, or an error if an option has several values.
    pub fn only_setting(&self) -> Result<Settings> {
        Ok(self.combinations(1)?.remove(0))
    }

    fn combinations(&self, most: usize) -> Result<Vec<Settings>> {
        let Self { restarts, ensemble, classify, plain, seed, log_every, .. } = *self;
        let first = Settings { restarts, ensemble, classify, plain, seed, log_every, ..Settings::default() };
        let mut all = Product { settings: vec![first], most };
        all.vary("hidden", &self.hidden, |settings, value| settings.hidden = Some(value))?;
        all.vary("nodes", &self.nodes, |settings, value| settings.nodes = value)?;
        all.vary("wiring", &self.wiring, |settings, value| settings.wiring = value)?;
        all.vary("activation", &self.activation, |settings, value| settings.activation = value)?;
        all.vary("output-activation", &self.output_activation, |settings, value| {
            settings.output_activation = value
        })?;
        all.vary("optimizer", &self.optimizer, |settings, value| settings.optimizer = Some(value))?;
        all.vary("batch", &self.batch, |settings, value| settings.batch = Some(value))?;
        all.vary("lr", &self.lr, |settings, value| settings.lr = Some(value))?;
        all.vary("schedule", &self.schedule, |settings, value| settings.schedule = Some(value))?;
        all.vary("momentum", &self.momentum, |settings, value| settings.momentum = Some(value))?;
        all.vary("decay", &self.decay, |settings, value| settings.decay = Some(value))?;
        all.vary("epochs", &self.epochs, |settings, value| settings.epochs = Some(value))?;
        all.vary("stop-loss", &self.stop_loss, |settings, value| settings.stop_loss = Some(value))?;
        all.vary("patience", &self.patience, |settings, value| settings.patience = Some(value))?;
        all.vary("holdout", &self.holdout, |settings, value| settings.holdout = Some(value))?;
        Ok(all.settings)
    }
}
