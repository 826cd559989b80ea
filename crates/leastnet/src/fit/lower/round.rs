//! Rounds the constants one at a time, and lets those still open make up for each (Babai's nearest plane).

use super::{Layout, Precision, Slot};
use crate::fit::sketch::{Fitter, Linear, Sketch};
use crate::fixed::{Program, Word};
use crate::linear::{add_scaled, dot};

/// Keeps the compensation within the reach of the linear model.
const DAMPING: f64 = 1e-9;

/// Whole constants, and their error on the rows that were fitted.
pub(super) struct Rounded {
    pub program: Program,
    pub port: [f64; 2],
    pub parameters: usize,
    pub score: f64,
    pub error: f64,
}

pub(super) struct Rounder<'a> {
    fitter: Fitter<'a>,
    sketch: &'a Sketch,
    /// The sketch's own residuals, which the program should reproduce.
    aim: Vec<f64>,
    linear: Linear,
    inverse: Vec<Vec<f64>>,
}

impl<'a> Rounder<'a> {
    pub fn new<'g: 'a>(fitter: &mut Fitter<'g>, sketch: &'a Sketch) -> Option<Self> {
        let mut fitter = fitter.clone();
        // Any row may be the worst once it is rounded, so half of the emphasis is spread evenly.
        let even = (fitter.rows.len() as f64).recip();
        fitter.emphasis = fitter
            .emphasis
            .iter()
            .zip(&fitter.rows.gains)
            .map(|(emphasis, gain)| (0.5 * (emphasis * emphasis + gain * gain * even)).sqrt())
            .collect();
        let (aim, linear) = (fitter.residuals(sketch), fitter.linearise(sketch));
        Some(Self { fitter, sketch, aim, inverse: linear.inverse(DAMPING)?, linear })
    }

    /// `None` if the error is above `limit` even on the rows that were fitted.
    pub fn round(&mut self, mut layout: Layout, precision: Precision, limit: f64) -> Option<Rounded> {
        let (goal, mut sketch, mut best) = (self.fitter.goal, self.sketch.clone(), None);
        let (mut parameters, mut factors, mut least) = (sketch.parameters(), None, limit);
        // The second pass keeps the factors, and moves the rest against what the simulator shows: shifts round down.
        for _ in 0..2 {
            self.settle(&layout, &mut parameters, factors.as_deref(), precision);
            sketch.set_parameters(&parameters);
            layout.fill(&sketch);
            let (program, port) = (layout.program.clone().tidied(), layout.port(&sketch, goal));
            if !(program.is_well_formed(goal.ports.len()) && port[1] > 0.0) {
                return None;
            }
            let mut residuals = goal.residuals(&program, port, &self.fitter.rows);
            let drift = residuals
                .iter()
                .zip(&self.aim)
                .zip(&self.fitter.emphasis)
                .map(|((residual, aim), emphasis)| (aim - residual) * emphasis);
            let pull = self.linear.pull_back(drift);
            goal.centre(&self.fitter.rows, &mut residuals);
            let error = goal.error(&self.fitter.rows, &residuals);
            if error <= least {
                let score = goal.options.score(goal.options.cost(&program));
                (least, best) =
                    (error, Some(Rounded { program, port, parameters: layout.parameters(), score, error }));
            }
            if error > 4.0 * limit || goal.word == Word::F32 {
                break;
            }
            factors = Some(parameters.clone());
            parameters
                .iter_mut()
                .zip(&self.inverse)
                .for_each(|(parameter, line)| *parameter += dot(line, &pull));
        }
        best
    }

    /// The constants whose rounding does most harm go first, while there are most left to make up for it.
    fn settle(&self, layout: &Layout, parameters: &mut [f64], factors: Option<&[f64]>, precision: Precision) {
        let (word, mut inverse) = (layout.program.word, self.inverse.clone());
        let harm = |slot: &Slot| slot.quantum * self.linear.gram.at(slot.parameter, slot.parameter).sqrt();
        let mut order: Vec<&Slot> = layout.slots.iter().collect();
        order.sort_by(|a, b| b.is_factor.cmp(&a.is_factor).then(harm(b).total_cmp(&harm(a))));
        // On an 8-bit chip, factors get the chance to be one byte long, as far as this mean square error allows.
        let mut allowance = if word == Word::I16 {
            0.02 * precision.weights * precision.rounding * precision.rounding
        } else {
            0.0
        };
        while !order.is_empty() {
            let change_to = |slot: &Slot, unit: f64| {
                word.nearest((parameters[slot.parameter] / slot.quantum / unit).round() * unit) * slot.quantum
                    - parameters[slot.parameter]
            };
            let harm_if_short =
                |slot: &Slot| change_to(slot, 256.0).powi(2) / inverse[slot.parameter][slot.parameter];
            let open = (0..order.len())
                .filter(|&turn| order[turn].is_factor && factors.is_none() && word == Word::I16);
            let short = open
                .min_by(|&a, &b| harm_if_short(order[a]).total_cmp(&harm_if_short(order[b])))
                .filter(|&turn| harm_if_short(order[turn]) < allowance);
            let slot = order.remove(short.unwrap_or(0));
            allowance -= short.map_or(0.0, |_| harm_if_short(slot));
            let change = match factors {
                Some(factors) if slot.is_factor => factors[slot.parameter] - parameters[slot.parameter],
                _ if word == Word::F32 => {
                    word.nearest(parameters[slot.parameter] / slot.quantum) * slot.quantum
                        - parameters[slot.parameter]
                }
                _ => change_to(slot, if short.is_some() { 256.0 } else { 1.0 }),
            };
            let line = inverse[slot.parameter].clone();
            let pivot = line[slot.parameter].max(f64::MIN_POSITIVE);
            add_scaled(parameters, change / pivot, &line);
            inverse
                .iter_mut()
                .zip(&line)
                .for_each(|(other, &share)| add_scaled(other, -share / pivot, &line));
            inverse.iter_mut().for_each(|other| other[slot.parameter] = 0.0);
        }
    }
}
