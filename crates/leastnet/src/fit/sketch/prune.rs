//! Removes or snaps the weights that matter least, by the optimal brain surgeon (Hassibi and Stork, 1993).

use super::{Fitter, Hold, Node, ONE, Sketch};
use crate::fixed::Word;
use crate::linear::add_scaled;

/// Keeps the compensation for a cut within the reach of the linear model.
const DAMPING: f64 = 1e-10;
/// Thinning ends when this many cuts in a row break the budget.
const FAILURES: usize = 3;

/// One weight set to 0 or to a power of two.
pub(in crate::fit) struct Cut {
    /// The predicted rise of the loss.
    pub harm: f64,
    node: usize,
    place: usize,
    weight: f64,
    /// The others, moved to make up for it.
    parameters: Vec<f64>,
}

impl Cut {
    pub fn applied(&self, sketch: &Sketch) -> Sketch {
        let mut cut = sketch.clone();
        cut.set_parameters(&self.parameters);
        if let Node::Sum(terms) = &mut cut.nodes[self.node] {
            (terms[self.place].weight, terms[self.place].hold) = (self.weight, Hold::Snapped);
        }
        cut
    }
}

impl Fitter<'_> {
    /// The least harmful first.
    pub fn cuts(&mut self, sketch: &Sketch) -> Vec<Cut> {
        let Some(inverse) = self.linearise(sketch).inverse(DAMPING) else { return Vec::new() };
        let (start, starts, mut cuts) = (sketch.parameters(), sketch.starts(), Vec::new());
        for (node, terms) in sketch.nodes[..sketch.last()].iter().map(Node::terms).enumerate() {
            for (parameter, (place, term)) in
                (starts[node]..).zip(terms.iter().enumerate().filter(|(_, term)| term.is_free()))
            {
                let power = if self.goal.word == Word::F32 {
                    1.0
                } else {
                    libm::exp2(libm::log2(term.weight.abs()).round())
                };
                // A snap saves less than a removal, so it must harm less.
                for (weight, dearness) in [(0.0, 1.0), (power.copysign(term.weight), 4.0)]
                    .into_iter()
                    .take(if term.source == ONE { 1 } else { 2 })
                {
                    let (change, mut parameters) = (weight - term.weight, start.clone());
                    add_scaled(&mut parameters, change / inverse[parameter][parameter], &inverse[parameter]);
                    cuts.push(Cut {
                        harm: dearness * change * change / inverse[parameter][parameter],
                        node,
                        place,
                        weight,
                        parameters,
                    });
                }
            }
        }
        cuts.sort_by(|a, b| a.harm.total_cmp(&b.harm));
        cuts
    }

    /// Cuts while the error stays within the goal's limit and the work lasts. Returns each stage, the last first.
    pub fn thin(&mut self, sketch: Sketch, most_work: f64) -> Vec<Sketch> {
        let (mut stages, limit, end) = (vec![sketch], self.goal.limit, self.work + most_work);
        while self.work < end && !self.goal.engine.stopped() {
            let latest = &stages[stages.len() - 1];
            let (mut scout, mut spent, mut found) = (Self { work: 0.0, ..self.clone() }, 0.0, None);
            // Tidying can give a snapped weight its freedom back.
            let cuts = scout
                .cuts(latest)
                .into_iter()
                .take(4 * FAILURES)
                .map(|cut| scout.prepared(&cut.applied(latest), latest.last()));
            for mut thinner in
                cuts.filter(|thinner| thinner.parameters().len() < latest.parameters().len()).take(FAILURES)
            {
                let mut trial = self.clone();
                let is_within = trial.polish(&mut thinner, 24, 0.9 * limit) <= limit;
                spent += trial.work - self.work;
                if is_within {
                    found = Some((thinner, trial));
                    break;
                }
            }
            let work = self.work + scout.work + spent;
            let Some((thinner, trial)) = found else { break };
            *self = Self { work, ..trial };
            stages.push(thinner);
        }
        stages.reverse();
        stages
    }
}
