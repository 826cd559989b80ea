//! JᵀJ plus a diagonal, and its Cholesky factor, in whichever of two forms is smaller.

use crate::Shape;
use crate::linear::{Columns, RoughGram, Upper};
use crate::simd::{Buffer, Simd, WIDEST, zeros};
use crate::train::pass::RowsPass;
use crate::train::problem::Walk;

/// JᵀJ is summed in f32 for a net this large, if its rounding is well below every weight's penalty.
const ROUGH_WEIGHTS: usize = 80;
const ROUGH_PENALTY: f64 = 1e-5;

pub(super) struct Curvature {
    simd: Simd,
    form: Form,
    gram: Upper,
    factor: Upper,
    outputs: usize,
    /// One over the rows that the Gram matrix is summed over.
    share: f64,
}

enum Form {
    /// The Gram matrix is JᵀJ, summed a tile of J at a time.
    ByWeights(Buffer<f64>, Option<RoughGram>),
    /// With fewer lines than weights it is JJᵀ, and Woodbury's identity gives
    /// (sJᵀJ + λ)⁻¹ = (1 − sJᵀ(sJJᵀ + λ)⁻¹J) / λ. That takes one λ for all weights.
    ByLines { jacobian: Columns, shift: f64 },
}

/// Whether all the lines of J are few enough for JJᵀ to be the cheaper matrix.
fn has_few_lines(shape: &Shape, rows: usize) -> bool {
    10 * rows * shape.outputs() <= 8 * shape.parameters()
}

impl Curvature {
    pub fn new(simd: Simd, shape: &Shape, rows: usize, tile_rows: usize) -> Self {
        let (weights, outputs) = (shape.parameters(), shape.outputs());
        let size = if has_few_lines(shape, rows) { rows * outputs } else { weights };
        let (gram, factor) = (Upper::new(simd, size), Upper::new(simd, size));
        let form = match has_few_lines(shape, rows) {
            // A line is written in whole vectors.
            true => Form::ByLines { jacobian: Columns::new(simd, size, weights + WIDEST / 2), shift: 0.0 },
            false => Form::ByWeights(zeros(tile_rows * gram.stride()), None),
        };
        Self { simd, form, gram, factor, outputs, share: 0.0 }
    }

    /// With few lines, `sample` must be all the rows.
    pub fn measure(&mut self, pass: &mut RowsPass, weights: &[f32], sample: Walk, penalty: &[f64]) {
        self.share = (sample.len() as f64).recip();
        let tiles = sample
            .chunks(pass.tile_rows())
            .flat_map(|rows| (0..self.outputs).map(move |output| (rows, output)));
        match &mut self.form {
            Form::ByWeights(tile, rough)
                if weights.len() >= ROUGH_WEIGHTS
                    && penalty.iter().all(|&penalty| penalty >= ROUGH_PENALTY) =>
            {
                let (rough, stride) = (
                    rough.get_or_insert_with(|| RoughGram::new(self.simd, weights.len(), pass.tile_rows())),
                    self.gram.stride(),
                );
                for (rows, output) in tiles {
                    pass.jacobian(weights, rows, output, tile, stride);
                    rough.add(&tile[..rows.len() * stride], stride);
                }
                rough.drain_into(&mut self.gram);
            }
            Form::ByWeights(tile, _) => {
                self.gram.clear();
                for (rows, output) in tiles {
                    pass.jacobian(weights, rows, output, tile, self.gram.stride());
                    self.gram.add_gram(&tile[..rows.len() * self.gram.stride()]);
                }
            }
            Form::ByLines { jacobian, .. } => {
                let (stride, mut line) = (jacobian.stride(), 0);
                for (rows, output) in tiles {
                    pass.jacobian(weights, rows, output, &mut jacobian.entries[line * stride..], stride);
                    line += rows.len();
                }
                self.gram = jacobian.gram();
            }
        }
    }

    /// Factors the mean of JᵀJ plus `penalty` + `damping` on the diagonal. Returns false if that fails.
    pub fn factor(&mut self, penalty: &[f64], damping: f64) -> bool {
        match &mut self.form {
            Form::ByWeights(..) => self.factor.factor(&self.gram, self.share, |at| penalty[at] + damping),
            Form::ByLines { shift, .. } => {
                *shift = penalty.iter().copied().fold(0.0, f64::max) + damping;
                self.factor.factor(&self.gram, self.share, |_| *shift)
            }
        }
    }

    /// Multiplies `x` by the inverse of the matrix that was factored.
    pub fn solve(&self, x: &mut [f64]) {
        let Form::ByLines { jacobian, shift } = &self.form else { return self.factor.solve(x) };
        let mut along_lines = jacobian.dots(x);
        self.factor.solve(&mut along_lines);
        jacobian.add_combination(x, -self.share, &along_lines);
        x.iter_mut().for_each(|entry| *entry /= shift);
    }

    /// For H, the mean of JᵀJ: ln det(1 + H / decay), and the trace of H(H + decay)⁻¹, which counts the
    /// parameters that the data determines. Both are the same for JJᵀ. It overwrites the Gram matrix.
    pub fn complexity(&mut self, decay: f64, scratch: &mut [f64]) -> Option<[f64; 2]> {
        self.factor.factor(&self.gram, self.share, |_| decay).then_some(())?;
        let variances = &mut scratch[..self.factor.size()];
        self.factor.inverse_diagonal(&mut self.gram, variances);
        let stiffness = |at| libm::log(self.factor.at(at, at).powi(2) / decay);
        Some([
            (0..variances.len()).map(stiffness).sum(),
            variances.iter().map(|variance| 1.0 - decay * variance).sum(),
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Purpose, Random};
    use crate::train::pass::Context;
    use crate::train::problem::Problem;
    use crate::{Activation, Node, Samples, Wiring};

    #[test]
    fn every_form_solves_the_same_system_and_has_the_same_complexity() {
        let mut random = Random::new(1, Purpose::Weights);
        let samples =
            Samples::new(&["a", "b", "c"], &["y", "z"], (0..350).map(|_| random.signed()).collect());
        let problem = Problem::new(&samples.unwrap(), 0, true, Activation::Linear).unwrap();
        let layers = [(33, Node::Dense(Activation::Tanh)), (2, Node::Dense(Activation::Linear))];
        let shape = Shape::new(3, layers, Wiring::Layered).unwrap();
        let weights: Vec<f32> = (0..shape.parameters()).map(|_| random.signed_unit()).collect();
        let (right, decay) = (Vec::from_iter(weights.iter().map(|_| random.signed())), 1e-2);
        for simd in Simd::available() {
            let mut pass = RowsPass::new(Context { simd, shape: &shape, problem: &problem }, 64);
            // The rows that it is told of choose its form, and the penalty chooses its precision.
            let [exact, others @ ..] = [(1000, 0.0), (1000, decay), (70, decay)].map(|(rows, penalty)| {
                let (mut curvature, mut x) =
                    (Curvature::new(simd, &shape, rows, pass.tile_rows()), right.clone());
                assert_eq!(matches!(curvature.form, Form::ByLines { .. }), rows == 70);
                curvature.measure(&mut pass, &weights, Walk::first(70), &[penalty]);
                assert!(curvature.factor(&vec![0.0; x.len()], decay));
                curvature.solve(&mut x);
                x.extend(curvature.complexity(decay, &mut right.clone()).unwrap());
                x
            });
            for (other, tolerance) in others.iter().zip([2e-2, 1e-9]) {
                assert!(other.iter().zip(&exact).all(|(a, b)| (a - b).abs() < tolerance) && *other != exact);
            }
        }
    }
}
