//! One net in each lane of several vectors, on one row at a time.

use super::{Context, ROWS_PER_SUM};
use crate::net::with_constant;
use crate::simd::{Buffer, Isa, Real, dispatch, enter, zeros};
use crate::train::problem::Walk;
use crate::{Activation, Layer, Node};

/// Weights, gradients and squares hold [`lanes`](Self::lanes) numbers, one per net, for each entry.
pub(in crate::train) struct OnlinePass<'a> {
    context: Context<'a>,
    wide: bool,
    values: Buffer<f32>,
    errors: Buffer<f32>,
}

/// What to do on each row, after the forward pass.
enum Work<'w> {
    Square { weights: &'w [f32], squares: &'w mut [f64] },
    Sum { weights: &'w [f32], gradient: &'w mut [f32] },
    Descend { weights: &'w mut [f32], rates: &'w [f32] },
}

impl<'a> OnlinePass<'a> {
    /// A `wide` pass takes several vectors of nets at once: slower for one net, much faster for each of many.
    pub fn new(context: Context<'a>, wide: bool) -> Self {
        let len =
            context.shape.values() * if wide { context.simd.wide_lanes() } else { context.simd.lanes() };
        Self { context, wide, values: zeros(len), errors: zeros(len) }
    }

    pub fn lanes(&self) -> usize {
        self.values.len() / self.context.shape.values()
    }

    /// Adds each output's squared errors to `squares`.
    pub fn add_squares(&mut self, weights: &[f32], rows: Walk, squares: &mut [f64]) {
        for rows in rows.chunks(ROWS_PER_SUM) {
            self.run(&[rows], Work::Square { weights, squares });
        }
    }

    /// Sets `gradient` to the sum over the rows of ∇½(output − target)².
    pub fn gradient(&mut self, weights: &[f32], rows: Walk, gradient: &mut [f32]) {
        gradient.fill(0.0);
        self.run(&[rows], Work::Sum { weights, gradient });
    }

    /// Online gradient descent: after each row, every weight moves against its gradient.
    pub fn descend(&mut self, weights: &mut [f32], epochs: &[Walk], rates: &[f32]) {
        self.run(epochs, Work::Descend { weights, rates });
    }

    fn run(&mut self, walks: &[Walk], work: Work) {
        fn either<I: Isa>(pass: &mut OnlinePass, isa: I, walks: &[Walk], work: Work) {
            let (values, errors) = (&mut pass.values[..], &mut pass.errors[..]);
            if pass.wide {
                run::<I::Wide>(isa, pass.context, values, errors, walks, work);
            } else {
                run::<I::F32>(isa, pass.context, values, errors, walks, work);
            }
        }
        dispatch!(self.context.simd, isa => either(self, isa, walks, work));
    }
}

#[inline(never)]
fn run<V: Real>(
    isa: V::Isa,
    context: Context,
    values: &mut [f32],
    errors: &mut [f32],
    walks: &[Walk],
    work: Work,
) {
    let Context { shape, problem, .. } = context;
    let (layers, outputs) = (shape.layers(), shape.last().writes.clone());
    let mut net = Net::<V> { isa, values, errors };
    macro_rules! each_row {
        ($weights:expr, |$output:ident, $residual:ident| $seed:expr, $then:expr) => {
            enter!(isa, {
                for walk in walks {
                    for row in *walk {
                        let (inputs, targets) = problem.row(row).split_at(shape.inputs());
                        net.forward(layers, $weights, inputs);
                        for ($output, &target) in outputs.clone().zip(targets) {
                            let $residual = get::<V>(isa, net.values, $output) - V::splat(isa, target);
                            put($seed, net.errors, $output);
                        }
                        $then;
                    }
                }
            })
        };
    }
    match work {
        Work::Square { weights, squares } => {
            let sums = outputs.start * V::LEN..outputs.end * V::LEN;
            net.errors[sums.clone()].fill(0.0);
            each_row!(weights, |output, residual| residual.fma(residual, get(isa, net.errors, output)), {});
            squares.iter_mut().zip(&net.errors[sums]).for_each(|(square, &sum)| *square += f64::from(sum));
        }
        Work::Sum { weights, gradient } => {
            each_row!(weights, |output, residual| residual, net.backward(layers, Some(weights), gradient));
        }
        // Every delta is linear in the output's, so scaling that by −rate turns the gradient into the step.
        Work::Descend { weights, rates } => {
            each_row!(
                weights,
                |output, residual| -residual * V::load(isa, rates),
                net.backward(layers, None, weights)
            );
        }
    }
}

struct Net<'a, V: Real> {
    isa: V::Isa,
    values: &'a mut [f32],
    errors: &'a mut [f32],
}

impl<V: Real> Net<'_, V> {
    #[inline(always)]
    fn forward(&mut self, layers: &[Layer], weights: &[f32], inputs: &[f32]) {
        let isa = self.isa;
        for (slot, &input) in self.values[V::LEN..].chunks_exact_mut(V::LEN).zip(inputs) {
            V::splat(isa, input).store(slot);
        }
        for layer in layers {
            let Node::Dense(activation) = layer.node;
            let (earlier, nodes) = self.values.split_at_mut(layer.writes.start * V::LEN);
            let (read, width) =
                (&earlier[(layer.reads.start + 1) * V::LEN..layer.reads.end * V::LEN], layer.width());
            with_constant!(activation, activation => {
                for (bias, node) in layer.biases().zip(nodes.chunks_exact_mut(V::LEN)) {
                    let (mut sum, mut at) = (get::<V>(isa, weights, bias), bias);
                    for value in read.chunks_exact(V::LEN) {
                        at += width;
                        sum = get::<V>(isa, weights, at).fma(V::load(isa, value), sum);
                    }
                    activation.apply(sum).store(node);
                }
            });
        }
    }

    /// Adds value × delta to `sums`. Without separate `weights`, `sums` are the weights themselves.
    #[inline(always)]
    fn backward(&mut self, layers: &[Layer], weights: Option<&[f32]>, sums: &mut [f32]) {
        let isa = self.isa;
        for (depth, layer) in layers.iter().enumerate().rev() {
            let Node::Dense(activation): Node = layer.node;
            let (earlier, deltas) =
                self.errors[..layer.writes.end * V::LEN].split_at_mut(layer.writes.start * V::LEN);
            let outputs = self.values[layer.writes.start * V::LEN..].chunks_exact(V::LEN);
            let mut at = layer.weights.start;
            for (delta, y) in deltas.chunks_exact_mut(V::LEN).zip(outputs) {
                let chained = Activation::chain(activation, V::load(isa, y), V::load(isa, delta));
                chained.store(delta);
                put(get::<V>(isa, sums, at) + chained, sums, at);
                at += 1;
            }
            for read in layer.reads.start + 1..layer.reads.end {
                let (value, mut error) = (get::<V>(isa, self.values, read), V::zero(isa));
                for delta in deltas.chunks_exact(V::LEN) {
                    let (delta, sum) = (V::load(isa, delta), get::<V>(isa, sums, at));
                    if depth > 0 {
                        error = delta.fma(
                            if let Some(weights) = weights { get(isa, weights, at) } else { sum },
                            error,
                        );
                    }
                    put(delta.fma(value, sum), sums, at);
                    at += 1;
                }
                if depth > 0 {
                    put(error, earlier, read);
                }
            }
        }
    }
}

#[inline(always)]
fn get<V: Real>(isa: V::Isa, from: &[f32], entry: usize) -> V {
    V::load(isa, &from[entry * V::LEN..])
}

#[inline(always)]
fn put<V: Real>(value: V, to: &mut [f32], entry: usize) {
    value.store(&mut to[entry * V::LEN..]);
}
