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
const WARY_DECAY: f64 = 0.1;

pub(in crate::train) fn start(classes: bool) -> Evidence {
    Evidence { decay: if classes { 1e-4 } else { 1e-6 }, merit: f64::MAX }
}

/// A net with nearly as many weights as observations can learn the noise before the decay has grown, and the
/// rule then finds none. So this starts high for such a net, and lets the decay fall.
pub(super) fn wary_start(weights: usize, extent: Extent) -> Evidence {
    let (usual, load) = (start(extent.classes), (weights as f64 / extent.observations() as f64).min(1.0));
    Evidence { decay: usual.decay.max(WARY_DECAY * load * load), ..usual }
}

pub(super) fn is_due(epoch: u64) -> bool {
    epoch >= FIRST_REVISION && epoch.is_multiple_of(2)
}

impl Lm<'_> {
    /// Updates the decay, and returns whether it has settled. It overwrites the Gram matrix.
    pub(super) fn revise(&mut self, evidence: &mut Evidence, extent: Extent) -> bool {
        let (decay, observations, classes) = (evidence.decay, extent.observations() as f64, extent.classes);
        let Some([stiffness, determined]) = self.curvature.complexity(decay, &mut self.acceleration) else {
            return true;
        };
        // The likelihood of the data with the noise level integrated out, as a loss:
        // objective × det(I + JᵀJ / decay)^(1 / observations). Classes have no noise level.
        let (complexity, determined) = (stiffness / observations, determined.max(0.1));
        let objective = self.objective(self.loss, &self.weights);
        evidence.merit = if classes { objective + complexity } else { objective * libm::exp(complexity) };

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
