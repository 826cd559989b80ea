//! Fits a sketch: Levenberg–Marquardt for least squares, and Lawson's reweighting on top for the largest error.

use std::borrow::Cow;

use super::{BLOCK, Node, Profile, Sketch, Tape};
use crate::Simd;
use crate::fit::{Goal, Rows};
use crate::fixed::Word;
use crate::linear::{Columns, Upper, add_scaled, dot};
use crate::simd::dispatch;

const FIRST_DAMPING: f64 = 1e-6;
const DAMPING_LIMITS: [f64; 2] = [1e-14, 1e3];
/// The finite difference for the second derivative along a step reaches this share of it.
const PROBE: f64 = 0.1;
/// Each reweighting keeps this share of the emphasis spread evenly, so that no row is forgotten.
const EVEN_SHARE: f64 = 0.004;
/// The rows with the worst errors among those that check a fit join those that train it, so many at a time.
const ROWS_PER_EXCHANGE: usize = 96;

/// A sketch's derivatives at its present parameters.
pub(in crate::fit) struct Linear {
    simd: Simd,
    /// Each row is times its emphasis.
    pub jacobian: Columns,
    pub gram: Upper,
    /// The natural unit of each parameter's damping.
    scales: Vec<f64>,
    /// The objective has Σ ridge × parameter², which stands for the noise of rounding large terms that cancel.
    ridge: Vec<f64>,
}

/// Rows to fit, with an emphasis on each. The squares of the emphases sum to 1, before each row's gain.
#[derive(Clone)]
pub(in crate::fit) struct Fitter<'a> {
    pub goal: &'a Goal<'a>,
    pub rows: Cow<'a, Rows>,
    pub emphasis: Vec<f64>,
    /// Roughly the multiply-adds spent.
    pub work: f64,
    /// A fit is given up once it is sure to stay above this error.
    pub patience: f64,
}

impl Sketch {
    /// Its value less the target, on each row.
    pub fn residuals(&self, rows: &Rows, simd: Simd) -> Vec<f64> {
        let (mut tape, mut residuals) = (Tape::new(self), rows.targets.clone());
        dispatch!(simd, _isa => for (inputs, residuals) in rows.blocks().zip(residuals.chunks_mut(BLOCK)) {
            residuals.iter_mut().zip(tape.forward(self, inputs)).for_each(|(residual, value)| *residual = value - *residual);
        });
        residuals
    }

    fn work_per_row(&self) -> f64 {
        self.nodes
            .iter()
            .map(|node| {
                if let Node::Curve(..) | Node::Tanh(_) = node {
                    130.0
                } else {
                    10.0 + 6.0 * node.terms().len() as f64
                }
            })
            .sum()
    }
}

impl Linear {
    /// The Cholesky factor of the damped system.
    pub fn factor(&self, damping: f64) -> Option<Upper> {
        let mut factor = Upper::new(self.simd, self.scales.len());
        factor.factor(&self.gram, 1.0, |at| self.ridge[at] + damping * self.scales[at]).then_some(factor)
    }

    /// Its inverse, line after line.
    pub fn inverse(&self, damping: f64) -> Option<Vec<Vec<f64>>> {
        let (factor, size) = (self.factor(damping)?, self.scales.len());
        let column = |unit: usize| {
            let mut column: Vec<f64> = (0..size).map(|at| f64::from(at == unit)).collect();
            factor.solve(&mut column);
            column
        };
        Some((0..size).map(column).collect())
    }

    /// Jᵀv
    pub fn pull_back(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        self.jacobian.dots(&values.collect::<Vec<_>>())
    }
}

impl<'a> Fitter<'a> {
    pub fn new(goal: &'a Goal<'a>, rows: &'a Rows) -> Self {
        Self::even(goal, Cow::Borrowed(rows))
    }

    pub fn owning(goal: &'a Goal<'a>, rows: Rows) -> Self {
        Self::even(goal, Cow::Owned(rows))
    }

    fn even(goal: &'a Goal<'a>, rows: Cow<'a, Rows>) -> Self {
        let even = (rows.len() as f64).sqrt().recip();
        Self {
            goal,
            emphasis: rows.gains.iter().map(|gain| gain * even).collect(),
            rows,
            work: 0.0,
            patience: 1.05,
        }
    }

    pub fn profile(&mut self, sketch: &Sketch) -> Profile {
        self.work += 6.0 * sketch.work_per_row() * (self.rows.len() + self.goal.extremes.len()) as f64 + 5e5;
        Profile::new(sketch, &self.rows, self.goal)
    }

    /// The sketch of a node, ready to be fitted.
    pub fn prepared(&mut self, sketch: &Sketch, output: usize) -> Sketch {
        let mut sketch = sketch.tidied(output);
        let profile = self.profile(&sketch);
        sketch.fix_gauge(&profile);
        sketch
    }

    pub fn residuals(&mut self, sketch: &Sketch) -> Vec<f64> {
        self.work += sketch.work_per_row() * self.rows.len() as f64;
        sketch.residuals(&self.rows, self.goal.engine.simd())
    }

    pub fn linearise(&mut self, sketch: &Sketch) -> Linear {
        let (simd, starts) = (self.goal.engine.simd(), sketch.starts());
        let (size, mut tape) = (starts[sketch.nodes.len()], Tape::new(sketch));
        let mut jacobian = Columns::new(simd, size, self.rows.len());
        dispatch!(simd, _isa => for (block, (inputs, emphasis)) in self.rows.blocks().zip(self.emphasis.chunks(BLOCK)).enumerate() {
            tape.forward(sketch, inputs);
            tape.backward(sketch);
            tape.jacobian(sketch, emphasis, &mut jacobian, block * BLOCK);
        });
        let gram = jacobian.gram();
        self.work += self.rows.len() as f64 * (3.0 * sketch.work_per_row() + (size * (size + 30)) as f64)
            + (size * size * (300 + size) + 200_000) as f64;
        let resolution = if self.goal.word == Word::F32 { f64::from(f32::EPSILON) } else { 1.0 / 65_536.0 };
        let mut scales: Vec<f64> = (0..size).map(|at| gram.at(at, at) + f64::MIN_POSITIVE).collect();
        let mut ridge: Vec<f64> = scales.iter().map(|scale| scale * resolution * resolution).collect();
        ridge[starts[sketch.last()]..].fill(0.0);
        for (_, span) in
            sketch.nodes.iter().zip(starts.windows(2)).filter(|(node, _)| matches!(node, Node::Curve(..)))
        {
            // A knot that few rows touch must not be the freer for it.
            let knots = &mut scales[span[0]..span[1]];
            knots.fill(knots.iter().copied().fold(0.0, f64::max));
        }
        Linear { simd, jacobian, gram, scales, ridge }
    }

    /// The emphasised mean square.
    pub fn loss(&self, residuals: &[f64]) -> f64 {
        let weighted: Vec<f64> =
            residuals.iter().zip(&self.emphasis).map(|(residual, emphasis)| residual * emphasis).collect();
        dot(&weighted, &weighted)
    }

    /// One step with geodesic acceleration. Returns the objective before and after it.
    fn step(&mut self, sketch: &mut Sketch, residuals: &mut Vec<f64>, damping: &mut f64) -> [f64; 2] {
        let (linear, start) = (self.linearise(sketch), sketch.parameters());
        let penalty = |parameters: &[f64]| {
            parameters.iter().zip(&linear.ridge).map(|(value, ridge)| ridge * value * value).sum::<f64>()
        };
        let mut gradient = linear
            .pull_back(residuals.iter().zip(&self.emphasis).map(|(residual, emphasis)| residual * emphasis));
        let plain = gradient.clone();
        (0..start.len()).for_each(|at| gradient[at] += linear.ridge[at] * start[at]);
        let before = self.loss(residuals) + penalty(&start);
        while *damping < DAMPING_LIMITS[1] {
            if let Some(factor) = linear.factor(*damping) {
                let (mut velocity, mut trial): (Vec<f64>, _) =
                    (gradient.iter().map(|slope| -slope).collect(), start.clone());
                factor.solve(&mut velocity);
                add_scaled(&mut trial, PROBE, &velocity);
                sketch.set_parameters(&trial);
                // Jᵀr″/2 = (Jᵀr(w + hv) − Jᵀr(w) − h·JᵀJv) / h², and JᵀJv comes from the system that v solves.
                let ahead = self.residuals(sketch);
                let mut bend = linear.pull_back(
                    ahead.iter().zip(&self.emphasis).map(|(residual, emphasis)| residual * emphasis),
                );
                for at in 0..start.len() {
                    let along =
                        -gradient[at] - (linear.ridge[at] + *damping * linear.scales[at]) * velocity[at];
                    bend[at] = (bend[at] - plain[at] - PROBE * along) / (PROBE * PROBE);
                }
                factor.solve(&mut bend);
                (0..start.len()).for_each(|at| trial[at] = start[at] + velocity[at] - bend[at]);
                sketch.set_parameters(&trial);
                let moved = self.residuals(sketch);
                let after = self.loss(&moved) + penalty(&trial);
                if after <= before {
                    (*residuals, *damping) = (moved, (*damping / 10.0).max(DAMPING_LIMITS[0]));
                    return [before, after];
                }
                if after < before * (1.0 + 1e-9) {
                    break;
                }
            }
            *damping *= 12.0;
        }
        *damping = FIRST_DAMPING;
        sketch.set_parameters(&start);
        [before, before]
    }

    /// Least squares, until a step gains less than `least_gain` of the objective. Returns the objective's root.
    pub fn descend(&mut self, sketch: &mut Sketch, most_steps: usize, least_gain: f64) -> f64 {
        let (mut residuals, mut damping, mut objective) =
            (self.residuals(sketch), FIRST_DAMPING, f64::INFINITY);
        for step in 0..most_steps {
            let [before, after] = self.step(sketch, &mut residuals, &mut damping);
            objective = after;
            if after.is_nan() || after == before || (step > 0 && after > (1.0 - least_gain) * before) {
                break;
            }
        }
        if objective.is_nan() { f64::INFINITY } else { objective.sqrt() }
    }

    /// Lowers the error that the budget limits, until it is `enough` or sure to stay too large. Returns it.
    pub fn minimise(&mut self, sketch: &mut Sketch, most_steps: usize, enough: f64) -> f64 {
        if self.goal.budget.is_rms() {
            return self.descend(sketch, most_steps, 1e-3);
        }
        let (mut residuals, mut damping) = (self.residuals(sketch), FIRST_DAMPING);
        let mut best = (self.rows.largest(&residuals), sketch.parameters());
        for _ in 0..most_steps {
            if best.0 <= enough {
                break;
            }
            let [before, after] = self.step(sketch, &mut residuals, &mut damping);
            let error = self.rows.largest(&residuals);
            if error < best.0 {
                best = (error, sketch.parameters());
            }
            // At a minimum, any weighted RMS error is a floor under the largest error.
            let is_settled = after > 0.9 * before;
            if !error.is_finite() || (is_settled && after.sqrt() > (0.98 * best.0).min(self.patience)) {
                break;
            }
            if is_settled {
                self.reweigh(&residuals, error);
            }
        }
        sketch.set_parameters(&best.1);
        best.0
    }

    fn reweigh(&mut self, residuals: &[f64], largest: f64) {
        let gains = &self.rows.gains;
        let raised = |row: usize| {
            (self.emphasis[row] / gains[row]
                * (0.05 + gains[row] * residuals[row].abs() / largest.max(1e-300)))
            .powi(2)
        };
        let shares: Vec<f64> = (0..gains.len()).map(raised).collect();
        let total = shares.iter().sum::<f64>() / (1.0 - EVEN_SHARE);
        self.emphasis = shares
            .iter()
            .zip(gains)
            .map(|(share, gain)| gain * (share / total + EVEN_SHARE / gains.len() as f64).sqrt())
            .collect();
    }

    /// As [`minimise`](Self::minimise), but the error is that on the goal's check rows.
    pub fn polish(&mut self, sketch: &mut Sketch, most_steps: usize, enough: f64) -> f64 {
        let (check, mut error) = (&self.goal.check, f64::INFINITY);
        for _ in 0..4 {
            let own = self.minimise(sketch, most_steps, enough);
            if own > self.patience {
                return own;
            }
            let residuals = sketch.residuals(check, self.goal.engine.simd());
            self.work += sketch.work_per_row() * check.len() as f64;
            error = self.goal.error(check, &residuals);
            if self.goal.budget.is_rms() || error <= enough.max(1.02 * own) {
                break;
            }
            let worst = check.worst(&residuals, ROWS_PER_EXCHANGE, own);
            self.emphasis
                .extend(worst.iter().map(|&row| check.gains[row] * (0.1 / worst.len() as f64).sqrt()));
            self.emphasis.iter_mut().for_each(|emphasis| *emphasis /= 1.1_f64.sqrt());
            self.rows.to_mut().take(check, &worst);
        }
        error
    }
}
