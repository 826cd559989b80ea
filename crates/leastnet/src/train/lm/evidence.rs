//! Weight decay chosen by the data (MacKay, "A practical Bayesian framework for backpropagation
//! networks", 1992). The decay is the ratio of the noise's variance to the weights', and each is
//! estimated from the number of parameters that the data determines.

use super::Lm;
use crate::train::job::Evidence;
use crate::train::settings::Extent;

/// At its likeliest weights a classifier is too sure of itself, and would get too little decay. This much more
/// gave the lowest cross-entropy on held-out rows.
const CLASS_CAUTION: f64 = 2.0;
/// Without a floor, weights on exact data grow until they cancel, and rounding them ruins the net.
pub(super) const DECAY_LIMITS: [f64; 2] = [1e-12, 1.0];
/// Until the fit has settled, misfit would pass for noise. So the decay moves by at most this factor.
pub(super) const MOST_CHANGE: f64 = 3.0;
pub(super) const SETTLED_CHANGE: f64 = 0.2;
pub(super) const FIRST_REVISION: u64 = 4;

pub(in crate::train) fn start(classes: bool) -> Evidence {
    Evidence { decay: if classes { 1e-4 } else { 1e-6 }, merit: f64::MAX }
}

pub(super) fn is_due(epoch: u64) -> bool {
    epoch >= FIRST_REVISION && epoch.is_multiple_of(2)
}

impl Lm<'_> {
    /// Updates the decay, and returns whether it has settled. It overwrites the Gram matrix.
    pub(super) fn revise(
        &mut self,
        evidence: &mut Evidence,
        Extent { rows, outputs, classes, .. }: Extent,
    ) -> bool {
        let (decay, observations) = (evidence.decay, (rows * if classes { 1 } else { outputs }) as f64);
        if !self.factor.factor(&self.gram, (self.sample.len() as f64).recip(), |_| decay) {
            return true;
        }
        // The likelihood of the data with the noise level integrated out, as a loss:
        // objective × det(I + JᵀJ / decay)^(1 / observations). Classes have no noise level.
        let stiffness = |at| libm::log(self.factor.at(at, at).powi(2) / decay);
        let complexity = (0..self.weights.len()).map(stiffness).sum::<f64>() / observations;
        let objective = self.objective(self.loss, &self.weights);
        evidence.merit = if classes { objective + complexity } else { objective * libm::exp(complexity) };

        let variances = &mut self.acceleration;
        self.factor.inverse_diagonal(&mut self.gram, variances);
        let determined = variances.iter().map(|variance| 1.0 - decay * variance).sum::<f64>().max(0.1);
        let noise = if classes {
            CLASS_CAUTION / observations
        } else {
            self.loss.scaled / (observations - determined).max(0.1)
        };
        let spread = self.weights.iter().map(|&weight| f64::from(weight).powi(2)).sum::<f64>() / determined;
        let wanted = if spread > 0.0 { noise / spread } else { decay };
        evidence.decay =
            wanted.clamp(decay / MOST_CHANGE, decay * MOST_CHANGE).clamp(DECAY_LIMITS[0], DECAY_LIMITS[1]);
        self.penalty.fill(evidence.decay);
        (evidence.decay / decay - 1.0).abs() < SETTLED_CHANGE
    }
}
