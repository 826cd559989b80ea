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
            problem: Problem::new(&samples, 0, true, Activation::Linear).unwrap(),
            weights,
            rows: Walk::first(rows),
        }
    }

    /// The net's outputs become the scores of classes, of which there are two if it has one or two.
    fn of_classes(shape: &Shape, rows: usize, seed: u64) -> Self {
        let outputs = if shape.outputs() == 2 { 5 } else { shape.outputs() };
        let hidden =
            shape.layers()[..shape.layers().len() - 1].iter().map(|layer| (layer.width(), layer.node));
        let layers = hidden.chain([(outputs, crate::Node::Dense(Activation::Linear))]);
        let case = Self::new(Shape::new(shape.inputs(), layers, shape.wiring()).unwrap(), rows, seed);
        let row = |row: usize| {
            case.problem.row(row)[..shape.inputs()]
                .iter()
                .map(|&x| x.into())
                .chain([(row * 7 % outputs.max(2)) as f64])
        };
        let samples =
            Samples::new(&vec!["x"; shape.inputs()], &["y"], (0..rows).flat_map(row).collect()).unwrap();
        let samples = samples.with_labels(shape.inputs(), &(0..outputs.max(2)).collect::<Vec<_>>()).unwrap();
        Self { problem: Problem::new(&samples, 0, true, Activation::Linear).unwrap(), ..case }
    }

    /// A row's squared errors, or twice its cross-entropy.
    fn loss(&self, weights: &[f64], row: usize) -> f64 {
        let (residuals, targets) =
            (self.residuals(weights, row), &self.problem.row(row)[self.shape.inputs()..]);
        if !self.problem.classes {
            return residuals.iter().map(|residual| residual * residual).sum();
        }
        let scores = || {
            residuals
                .iter()
                .zip(targets)
                .map(|(residual, &target)| (residual + f64::from(target), f64::from(target)))
        };
        let total = scores().map(|(score, _)| score.exp()).sum::<f64>() + f64::from(targets.len() == 1);
        2.0 * (total.ln() - scores().map(|(score, target)| score * target).sum::<f64>())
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
        self.rows.map(|row| self.loss(weights, row)).sum()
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
    #![proptest_config(reference::seeded(90))]

    #[test]
    fn every_layout_gives_the_loss_and_its_gradient(shape in reference::shapes(), rows in 1..150_usize, seed: u64, classes: bool) {
        let case = if classes { Case::of_classes(&shape, rows, seed) } else { Case::new(shape, rows, seed) };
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
    fn online_descent_steps_against_each_rows_gradient(shape in reference::dense_chains(), seed: u64, classes: bool) {
        let case = if classes { Case::of_classes(&shape, 3, seed) } else { Case::new(shape, 3, seed) };
        let mut expected = case.wide_weights();
        for row in case.rows {
            let half_square = |weights: &[f64]| 0.5 * case.loss(weights, row);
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
fn for_a_linear_classifier_the_gram_matrix_is_the_curvature_of_the_cross_entropy() {
    for outputs in [1, 3] {
        let shape =
            Shape::new(2, [(outputs, crate::Node::Dense(Activation::Linear))], crate::Wiring::Layered)
                .unwrap();
        let (case, size) = (Case::of_classes(&shape, 9, 1), shape.parameters());
        let (mut pass, mut lines) =
            (RowsPass::new(case.context(Simd::default()), 9), vec![0.0; outputs * 9 * (size + WIDEST)]);
        for (output, lines) in lines.chunks_mut(9 * (size + WIDEST)).enumerate() {
            pass.jacobian(&case.weights, case.rows, output, lines, size + WIDEST);
        }
        for (a, b) in (0..size).flat_map(|a| (0..size).map(move |b| (a, b))) {
            let at = |[along_a, along_b]: [f64; 2]| {
                let mut weights = case.wide_weights();
                weights[a] += 1e-3 * along_a;
                weights[b] += 1e-3 * along_b;
                0.5 * case.squares(&weights) * along_a * along_b
            };
            let curvature =
                [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]].map(at).iter().sum::<f64>() / 4e-6;
            let gram: f64 = lines.chunks(size + WIDEST).map(|line| line[a] * line[b]).sum();
            assert!((gram - curvature).abs() < 1e-4, "{gram}, not {curvature}");
        }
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
