//! Searches for the wiring of sums, products and learned curves.
//!
//! Many lineages start from different guesses. Each grows, prunes and rewires its sketch by annealing. After each
//! round the worse half is dropped, and the others get its work.

mod curve;
mod grow;
mod hints;
mod lineage;
mod reshape;
mod survey;

use lineage::Lineage;
use rayon::prelude::*;

use super::Goal;
use super::lower::Draft;
use super::sketch::Sketch;
use crate::Method;

const WORK: f64 = 2.4e11;
/// The lineages in each round, and its share of the work.
const ROUNDS: [(usize, f64); 7] =
    [(24, 0.22), (16, 0.16), (10, 0.14), (8, 0.13), (6, 0.13), (4, 0.12), (2, 0.1)];
/// These follow for as long as the last two rounds lowered the merit by [`STILL_GAINING`].
const EXTRA_ROUNDS: [(usize, f64); 3] = [(2, 0.15); 3];
const STILL_GAINING: f64 = 0.03;
/// The search ends early if, halfway, its best is this many times worse than another family's.
const HOPELESS: f64 = 4.0;
const MOST_NODES: usize = 128;

/// Sketches that are likely to be within the limit, cheapest first. `share` is its part of the engine's progress.
pub(super) fn search(goal: &Goal, others: Vec<Sketch>, bar: f64, share: f64) -> Vec<Draft> {
    let rows = goal.core.head(
        [128, 320, 384, 448, 512][goal.ports.len().min(5) - 1] * if goal.budget.is_rms() { 2 } else { 1 },
    );
    let starts = hints::starts(goal, &rows, others);
    let begin = |(number, start): (usize, &Sketch)| Lineage::new(goal, &rows, start, number as u64);
    let mut lineages: Vec<Lineage> = starts
        .iter()
        .cycle()
        .take(ROUNDS[0].0)
        .enumerate()
        .collect::<Vec<_>>()
        .into_par_iter()
        .map(begin)
        .collect();
    let mut finalists = Vec::<lineage::Individual>::new();
    let mut merits = Vec::new();
    for (round, (count, part)) in ROUNDS.into_iter().chain(EXTRA_ROUNDS).enumerate() {
        lineages.truncate(count);
        let heat = (1.0 - round as f64 / ROUNDS.len() as f64).max(0.25);
        lineages
            .par_iter_mut()
            .with_max_len(1)
            .for_each(|lineage| lineage.evolve(goal.work(WORK) * part / count as f64, heat));
        lineages.sort_by(|a, b| a.merit().total_cmp(&b.merit()));
        finalists.extend(lineages.iter_mut().flat_map(Lineage::take_finalists));
        let leader = finalists.iter().min_by(|a, b| a.merit.total_cmp(&b.merit));
        goal.engine.show_candidates(
            leader.map(|leader| (leader.score, Method::Graph, leader.cost)).into_iter(),
            false,
        );
        goal.engine.advance(if round < ROUNDS.len() { share * part } else { 0.0 });
        merits.push(lineages[0].merit());
        let is_settled = round + 1 >= ROUNDS.len() && merits[round] > merits[round - 2] - STILL_GAINING;
        if goal.engine.stopped()
            || is_settled
            || (round == 3 && lineages[0].merit() > libm::log(HOPELESS * bar))
        {
            break;
        }
    }
    finalists.sort_by(|a, b| a.merit.total_cmp(&b.merit));
    finalists.dedup_by(|a, b| a.score == b.score && (a.merit - b.merit).abs() < 2e-3);
    finalists
        .into_iter()
        .take(20)
        .map(|finalist| Draft { sketch: finalist.sketch, method: Method::Graph, form: None })
        .collect()
}
