//! One net in each lane of several vectors, on one row at a time. It takes only chains of dense layers.

use super::{Context, ROWS_PER_SUM};
use crate::net::Softmax;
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
            match (pass.wide, pass.context.problem.classes) {
                (true, false) => run::<I::Wide, false>(isa, pass.context, values, errors, walks, work),
                (true, true) => run::<I::Wide, true>(isa, pass.context, values, errors, walks, work),
                (false, false) => run::<I::F32, false>(isa, pass.context, values, errors, walks, work),
                (false, true) => run::<I::F32, true>(isa, pass.context, values, errors, walks, work),
            }
        }
        dispatch!(self.context.simd, isa => either(self, isa, walks, work));
    }
}

#[inline(never)]
fn run<V: Real, const CLASSES: bool>(
    isa: V::Isa,
    context: Context,
    values: &mut [f32],
    errors: &mut [f32],
    walks: &[Walk],
    work: Work,
) {
    let Context { shape, problem, .. } = context;
    let Some((last, hidden)) = shape.layers().split_last() else { return };
    let mut net = Net::<V> { isa, values, errors, inputs: &[] };
    // Runs the nets forward on each row, then `$each` on each output node, and then `$then`.
    macro_rules! each_row {
        ($weights:expr, |$node:ident, $y:ident, $residual:ident, $loss:ident| $each:expr, $then:expr) => {
            enter!(isa, {
                for walk in walks {
                    for row in *walk {
                        let targets;
                        (net.inputs, targets) = problem.row(row).split_at(shape.inputs());
                        for layer in hidden {
                            for node in 0..layer.width() {
                                put(net.output(layer, node, $weights), net.values, layer.writes.start + node);
                            }
                        }
                        let classes =
                            if CLASSES { Some(net.classify(last, $weights, targets)) } else { None };
                        for ($node, &target) in targets.iter().enumerate() {
                            let ($y, answer, $loss) = match classes {
                                Some((softmax, loss)) => {
                                    let score = get::<V>(isa, net.values, last.writes.start + $node);
                                    (score, softmax.probability(score), Some(loss))
                                }
                                None => {
                                    let y = net.output(last, $node, $weights);
                                    (y, y, None)
                                }
                            };
                            let $residual = answer - V::splat(isa, target);
                            $each;
                        }
                        $then;
                    }
                }
            })
        };
    }
    match work {
        Work::Square { weights, squares } => {
            net.errors[..squares.len()].fill(0.0);
            each_row!(
                weights,
                |node, _y, residual, loss| match loss {
                    Some(loss) if node == 0 => put(loss + get(isa, net.errors, 0), net.errors, 0),
                    Some(_) => {}
                    None => put(residual.fma(residual, get(isa, net.errors, node)), net.errors, node),
                },
                {}
            );
            squares.iter_mut().zip(&*net.errors).for_each(|(square, &sum)| *square += f64::from(sum));
        }
        Work::Sum { weights, gradient } => each_row!(
            weights,
            |node, y, residual, _loss| net.receive(last, node, y, residual, gradient),
            net.backward(shape.layers(), Some(weights), gradient)
        ),
        // Every delta is linear in the output's, so scaling that by −rate turns the gradient into the step.
        Work::Descend { weights, rates } => each_row!(
            weights,
            |node, y, residual, _loss| net.receive(last, node, y, -residual * V::load(isa, rates), weights),
            net.backward(shape.layers(), None, weights)
        ),
    }
}

/// Stores bound this layout, so the inputs, the outputs and the first layer's deltas are never stored.
struct Net<'a, V: Real> {
    isa: V::Isa,
    inputs: &'a [f32],
    values: &'a mut [f32],
    errors: &'a mut [f32],
}

impl<V: Real> Net<'_, V> {
    #[inline(always)]
    fn output(&self, layer: &Layer, node: usize, weights: &[f32]) -> V {
        let (isa, activation, width) = (self.isa, activation_of(layer), layer.width());
        let mut at = layer.sums.weights.start + node;
        let mut sum = get::<V>(isa, weights, at);
        if layer.sums.reads.start == 0 {
            for &input in self.inputs {
                at += width;
                sum = get::<V>(isa, weights, at).fma(V::splat(isa, input), sum);
            }
        } else {
            for read in layer.sums.reads.start + 1..layer.sums.reads.end {
                at += width;
                sum = get::<V>(isa, weights, at).fma(get(isa, self.values, read), sum);
            }
        }
        activation.apply(sum)
    }

    /// Stores the scores of the classes, and returns their softmax and its loss.
    #[inline(always)]
    fn classify(&mut self, last: &Layer, weights: &[f32], targets: &[f32]) -> (Softmax<V>, V) {
        for node in 0..last.width() {
            put(self.output(last, node, weights), self.values, last.writes.start + node);
        }
        Softmax::with_loss(
            last.width(),
            #[inline(always)]
            |node| get::<V>(self.isa, self.values, last.writes.start + node),
            #[inline(always)]
            |node| V::splat(self.isa, targets[node]),
        )
    }

    /// Turns the error of a node's output `y` into its delta, and adds that to the sum for its bias.
    #[inline(always)]
    fn receive(&mut self, layer: &Layer, node: usize, y: V, error: V, sums: &mut [f32]) {
        let (isa, activation, width) = (self.isa, activation_of(layer), layer.width());
        let (delta, mut at) = (activation.chain(y, error), layer.sums.weights.start + node);
        put(get::<V>(isa, sums, at) + delta, sums, at);
        if layer.sums.reads.start == 0 {
            for &input in self.inputs {
                at += width;
                put(delta.fma(V::splat(isa, input), get(isa, sums, at)), sums, at);
            }
        } else {
            put(delta, self.errors, layer.writes.start + node);
        }
    }

    /// Adds value × delta to `sums`. Without separate `weights`, `sums` are the weights themselves.
    #[inline(always)]
    fn backward(&mut self, layers: &[Layer], weights: Option<&[f32]>, sums: &mut [f32]) {
        let isa = self.isa;
        for pair in layers.windows(2).rev() {
            let (layer, next) = (&pair[0], &pair[1]);
            let mut at = next.sums.biases().end;
            for node in 0..layer.width() {
                let (y, mut error) = (get::<V>(isa, self.values, layer.writes.start + node), V::zero(isa));
                for reader in next.writes.clone() {
                    let (delta, sum) = (get::<V>(isa, self.errors, reader), get::<V>(isa, sums, at));
                    error = delta
                        .fma(if let Some(weights) = weights { get(isa, weights, at) } else { sum }, error);
                    put(delta.fma(y, sum), sums, at);
                    at += 1;
                }
                self.receive(layer, node, y, error, sums);
            }
        }
    }
}

#[inline(always)]
fn activation_of(layer: &Layer) -> Activation {
    if let Node::Dense(activation) = layer.node { activation } else { Activation::Linear }
}

#[inline(always)]
fn get<V: Real>(isa: V::Isa, from: &[f32], entry: usize) -> V {
    V::load(isa, &from[entry * V::LEN..])
}

#[inline(always)]
fn put<V: Real>(value: V, to: &mut [f32], entry: usize) {
    value.store(&mut to[entry * V::LEN..]);
}
