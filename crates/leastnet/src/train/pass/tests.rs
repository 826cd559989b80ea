//! Every layout, on every instruction set, against a plain f64 net and its finite differences.

use proptest::prelude::*;

use super::*;
use crate::random::{Purpose, Random};
use crate::simd::{WIDEST, zeros};
use crate::train::problem::Walk;
use crate::{Activation, Samples, reference};

struct Case {
    shape: Shape,
    problem: Problem,
    weights: Vec<f32>,
    rows: Walk,
}

impl Case {
    fn new(shape: Shape, rows: usize, seed: u64) -> Self {
        let mut random = Random::new(seed, Purpose::Weights);
        let cells =
            (0..rows * (shape.inputs() + shape.outputs())).map(|_| random.signed_unit().into()).collect();
        let samples = Samples::new(&vec!["x"; shape.inputs()], &vec!["y"; shape.outputs()], cells).unwrap();
        let weights = (0..shape.parameters()).map(|_| 0.7 * random.signed_unit()).collect();
        Self {
            shape,
            problem: Problem::new(&samples, 0, true, Activation::Linear),
            weights,
            rows: Walk::first(rows),
        }
    }

    fn context(&self, simd: Simd) -> Context<'_> {
        Context { simd, shape: &self.shape, problem: &self.problem }
    }

    fn wide_weights(&self) -> Vec<f64> {
        self.weights.iter().map(|&weight| weight.into()).collect()
    }

    fn residuals(&self, weights: &[f64], row: usize) -> Vec<f64> {
        let row: Vec<f64> = self.problem.row(row).iter().map(|&value| value.into()).collect();
        let (inputs, targets) = row.split_at(self.shape.inputs());
        reference::forward(&self.shape, weights, inputs)
            .iter()
            .zip(targets)
            .map(|(y, target)| y - target)
            .collect()
    }

    fn squares(&self, weights: &[f64]) -> f64 {
        self.rows.flat_map(|row| self.residuals(weights, row)).map(|residual| residual * residual).sum()
    }

    /// The gradient of half the squares, and then the squares.
    fn expected(&self) -> Vec<f64> {
        let mut expected =
            reference::differences(&self.wide_weights(), |weights| 0.5 * self.squares(weights));
        expected.push(self.squares(&self.wide_weights()));
        expected
    }

    /// Puts the net in the last lane, with NaN in the others, which must not reach it.
    fn in_lanes(&self, lanes: usize, run: impl FnOnce(&mut [f32], &mut [f32], &mut [f64])) -> Vec<f64> {
        let mut weights = vec![f32::NAN; self.weights.len() * lanes];
        weights
            .iter_mut()
            .skip(lanes - 1)
            .step_by(lanes)
            .zip(&self.weights)
            .for_each(|(slot, &weight)| *slot = weight);
        let (mut gradient, mut squares) =
            (zeros(weights.len() + WIDEST), vec![0.0; self.shape.outputs() * lanes]);
        run(&mut weights, &mut gradient, &mut squares);
        let own = gradient[lanes - 1..weights.len()].iter().step_by(lanes).map(|&sum| f64::from(sum));
        own.chain([squares[lanes - 1..].iter().step_by(lanes).sum()]).collect()
    }
}

fn assert_close(found: &[f64], expected: &[f64]) {
    let size = expected.iter().fold(0.1_f64, |size, value| size.max(value.abs()));
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() < 3e-5 * size, "entry {at} is {found}, not {expected}");
    }
}

/// Checks the result of each instruction set, and that they all have the same bits.
fn assert_everywhere(expected: &[f64], run: impl Fn(Simd) -> Vec<f64>) {
    let results: Vec<_> = Simd::available().into_iter().map(run).collect();
    assert_close(&results[0], expected);
    assert!(results.iter().all(|result| *result == results[0]));
}

proptest! {
    #![proptest_config(reference::seeded(60))]

    #[test]
    fn every_layout_gives_the_loss_and_its_gradient(shape in reference::shapes(), rows in 1..150_usize, seed: u64) {
        let case = Case::new(shape, rows, seed);
        let expected = case.expected();
        assert_everywhere(&expected, |simd| case.in_lanes(1, |weights, gradient, squares| {
            RowsPass::new(case.context(simd), rows).gradient(weights, case.rows, Source::Residual, squares, gradient);
        }));
        assert_everywhere(&expected, |simd| case.in_lanes(simd.lanes(), |weights, gradient, squares| {
            let mut pass = NetsPass::new(case.context(simd));
            pass.gradient(weights, case.rows, gradient);
            pass.add_squares(weights, case.rows, squares);
        }));
        for wide in [false, true].into_iter().filter(|_| case.shape.is_dense_chain()) {
            assert_everywhere(&expected, |simd| {
                let mut pass = OnlinePass::new(case.context(simd), wide);
                case.in_lanes(pass.lanes(), |weights, gradient, squares| {
                    pass.gradient(weights, case.rows, gradient);
                    pass.add_squares(weights, case.rows, squares);
                })
            });
        }
    }

    #[test]
    fn online_descent_steps_against_each_rows_gradient(shape in reference::dense_chains(), seed: u64) {
        let case = Case::new(shape, 3, seed);
        let mut expected = case.wide_weights();
        for row in case.rows {
            let half_square = |weights: &[f64]| case.residuals(weights, row).iter().map(|r| 0.5 * r * r).sum();
            let gradient = reference::differences(&expected, half_square);
            expected.iter_mut().zip(gradient).for_each(|(weight, slope)| *weight -= 0.05 * slope);
        }
        expected.push(0.0);
        assert_everywhere(&expected, |simd| {
            let mut pass = OnlinePass::new(case.context(simd), true);
            let rates = vec![0.05; pass.lanes()];
            case.in_lanes(pass.lanes(), |weights, result, _| {
                pass.descend(weights, &[case.rows], &rates);
                result[..weights.len()].copy_from_slice(weights);
            })
        });
    }

    #[test]
    fn the_jacobian_matches_finite_differences(shape in reference::shapes(), rows in 1..20_usize, seed: u64) {
        let case = Case::new(shape, rows, seed);
        let (size, outputs) = (case.shape.parameters(), case.shape.outputs());
        let stride = size + WIDEST;
        let line = |output: usize, row| reference::differences(&case.wide_weights(), |weights| case.residuals(weights, row)[output]);
        let padded = |output| case.rows.flat_map(move |row| line(output, row).into_iter().chain([0.0; WIDEST]));
        assert_everywhere(&(0..outputs).flat_map(padded).collect::<Vec<_>>(), |simd| {
            let (mut pass, mut lines) = (RowsPass::new(case.context(simd), rows), vec![0.0; outputs * rows * stride]);
            for (output, lines) in lines.chunks_mut(rows * stride).enumerate() {
                pass.jacobian(&case.weights, case.rows, output, lines, stride);
            }
            lines
        });
    }
}

#[test]
fn a_gradient_summed_in_parts_is_the_whole_gradient() {
    let tanh = crate::Node::Dense(Activation::Tanh);
    let case = Case::new(Shape::new(2, [(3, tanh), (1, tanh)], crate::Wiring::Layered).unwrap(), 30_000, 1);
    let expected: Vec<f64> = case.expected().iter().map(|sum| sum / 30_000.0).collect();
    assert_everywhere(&expected, |simd| {
        let mut found = vec![0.0; case.weights.len()];
        let loss = Objective::new(case.context(simd), 30_000).gradient(
            &case.weights,
            case.rows,
            Source::Residual,
            &mut found,
        );
        found.push(loss.scaled);
        found
    });
}
