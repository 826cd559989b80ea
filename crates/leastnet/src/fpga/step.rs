//! One step of online SGD as an integer program: from a sample, a rate and the weights to the new weights.

use super::{Range, WordLengths};
use crate::fixed::{Axis, Grid, Op, Program, Word};
use crate::{Activation, Layer, Model, Net};

/// The bits before the point, with the sign: values are within ±8, and weights within ±32.
pub(super) const VALUE_REACH: i32 = 4;
pub(super) const WEIGHT_REACH: i32 = 6;
/// Sums keep this many bits more than values do.
const GUARD: i32 = 2;
/// An activation's table has 2 to this power of cells.
const CELL_BITS: i32 = 8;

/// An operation whose result is its code times 2 to `exponent`.
#[derive(Clone, Copy)]
struct Value {
    op: usize,
    exponent: i32,
}

struct Builder {
    program: Program,
    bits: i32,
    tables: Vec<(Activation, [usize; 2])>,
}

pub(super) fn limits(bits: i32) -> Range {
    [-(1 << (bits - 1)), (1 << (bits - 1)) - 1]
}

impl Builder {
    fn times(&mut self, a: Value, b: Value) -> Value {
        Value { op: self.program.push(Op::Multiply(a.op, b.op)), exponent: a.exponent + b.exponent }
    }

    /// Rounded down.
    fn at(&mut self, value: Value, exponent: i32) -> Value {
        Value { op: self.program.push(Op::Shift(value.op, (value.exponent - exponent).max(-31))), exponent }
    }

    /// Rounded to the nearest. Steps that were rounded down would add up to a drift.
    fn rounded(&mut self, value: Value, exponent: i32) -> Value {
        if exponent <= value.exponent {
            return self.at(value, exponent);
        }
        let halves = self.at(value, exponent - 1);
        let op = self.program.with_constant(Op::Add, halves.op, 1.0);
        self.at(Value { op, ..halves }, exponent)
    }

    fn saturated(&mut self, value: Value, bits: i32) -> Value {
        let [low, high] = limits(bits).map(|end| Some(end as f64));
        Value { op: self.program.push(Op::Clamp(value.op, low, high)), ..value }
    }

    /// As a tree, which takes fewest clocks.
    fn total(&mut self, terms: &[Value]) -> Value {
        if let [only] = terms {
            return *only;
        }
        let [a, b] = [&terms[..terms.len() / 2], &terms[terms.len() / 2..]].map(|half| self.total(half));
        Value { op: self.program.push(Op::Add(a.op, b.op)), ..a }
    }

    /// Σ value × weight, with the guard bits below `exponent`.
    fn products(&mut self, pairs: impl Iterator<Item = (Value, Value)>, exponent: i32) -> Vec<Value> {
        let term = |(value, weight)| {
            let upper = self.at(weight, WEIGHT_REACH - self.bits);
            let product = self.times(value, upper);
            self.at(product, exponent - GUARD)
        };
        pairs.map(term).collect()
    }

    /// A node's value, and its slope unless that is 1.
    fn activated(&mut self, activation: Activation, sum: Value) -> (Value, Option<Value>) {
        let (bits, sum) = (self.bits, self.saturated(sum, self.bits));
        if activation == Activation::Linear {
            return (sum, None);
        }
        if activation == Activation::Relu {
            let [value, slope] =
                [None, Some(1.0)].map(|high| self.program.push(Op::Clamp(sum.op, Some(0.0), high)));
            return (Value { op: value, ..sum }, Some(Value { op: slope, exponent: 0 }));
        }
        let slope_exponent = 2 - bits - if activation == Activation::Sigmoid { 2 } else { 0 };
        let known = self.tables.iter().find(|(known, _)| *known == activation).map(|(_, tables)| *tables);
        let tables = known.unwrap_or_else(|| {
            let (cells, value) = (1 << CELL_BITS, |place: f32| {
                activation.apply(libm::ldexpf(place, VALUE_REACH - CELL_BITS) - 8.0)
            });
            let grid = |bits: i32, exponent: i32, entry: &dyn Fn(f32) -> f32| Grid {
                axes: vec![Axis {
                    origin: limits(bits)[0] as i16,
                    gain: 1 << (16 + CELL_BITS - bits),
                    cells,
                }],
                fraction_bits: 16,
                entries: (0..=cells)
                    .map(|place| libm::ldexpf(entry(place as f32), -exponent).round() as i16)
                    .collect(),
            };
            // The slope is that in the middle of the cell.
            let slopes = grid(CELL_BITS, slope_exponent, &|place| activation.chain(value(place + 0.5), 1.0));
            self.program.tables.extend([grid(bits, sum.exponent, &value), slopes]);
            let tables = [self.program.tables.len() - 2, self.program.tables.len() - 1];
            self.tables.push((activation, tables));
            tables
        });
        let cell = self.at(sum, VALUE_REACH - CELL_BITS);
        let [value, slope] = [(tables[0], sum), (tables[1], cell)]
            .map(|(table, argument)| self.program.push(Op::Lookup(table, vec![argument.op])));
        (Value { op: value, ..sum }, Some(Value { op: slope, exponent: slope_exponent }))
    }
}

/// Returns the program, and the exponent of each layer's deltas. The rate is folded into the deltas at the output.
pub(super) fn build(model: &Model, net: &Net, words: WordLengths, rate_exponent: i32) -> (Program, Vec<i32>) {
    let (shape, bits, weight_exponent) =
        (&net.shape, words.values as i32, WEIGHT_REACH - words.weights as i32);
    let (mut builder, exponent) =
        (Builder { program: Program::new(Word::I32), bits, tables: Vec::new() }, VALUE_REACH - bits);
    let mut read = |count: usize, exponent: i32| -> Vec<Value> {
        (0..count)
            .map(|_| Value { op: builder.program.push(Op::Input(builder.program.ops.len())), exponent })
            .collect()
    };
    let (inputs, targets, rate) =
        (read(shape.inputs(), exponent), read(shape.outputs(), exponent), read(1, rate_exponent)[0]);
    let mut weights = read(shape.parameters(), weight_exponent);
    let place =
        |layer: &Layer, read: usize, node: usize| layer.sums.weights.start + read * layer.width() + node;
    let is_class = |layer: &Layer| layer == shape.last() && !model.classes().is_empty();
    let activation = |layer: &Layer| {
        if is_class(layer) {
            Activation::Sigmoid
        } else {
            layer.node.activation().unwrap_or(Activation::Linear)
        }
    };

    let (mut values, mut slopes) = (vec![inputs], Vec::<Vec<Option<Value>>>::new());
    for layer in shape.layers() {
        let node = |node: usize| {
            let pairs = values[values.len() - 1]
                .iter()
                .enumerate()
                .map(|(read, &value)| (value, weights[place(layer, read + 1, node)]));
            let mut terms = builder.products(pairs, exponent);
            terms.insert(0, builder.at(weights[place(layer, 0, node)], exponent - GUARD));
            let sum = builder.total(&terms);
            let sum = builder.at(sum, exponent);
            let (value, slope) = builder.activated(activation(layer), sum);
            // The slope of the sigmoid cancels in the gradient of the cross-entropy.
            (value, slope.filter(|_| !is_class(layer)))
        };
        let (own, own_slopes) = (0..layer.width()).map(node).unzip();
        values.push(own);
        slopes.push(own_slopes);
    }
    let error = |(target, output): (&Value, &Value)| {
        let op = builder.program.push(Op::Subtract(target.op, output.op));
        builder.saturated(Value { op, exponent }, bits)
    };
    let errors: Vec<Value> = targets.iter().zip(&values[values.len() - 1]).map(error).collect();
    // At the model's rate, an error of 1 takes up to half of the word after a sigmoid, and otherwise an eighth.
    let scaled = rate_exponent - if activation(shape.last()) == Activation::Sigmoid { 1 } else { -1 };
    let scale = |&error: &Value| {
        let product = builder.times(error, rate);
        builder.rounded(product, scaled)
    };
    let (mut incoming, mut deltas): (Vec<Value>, Vec<Vec<Value>>) =
        (errors.iter().map(scale).collect(), Vec::new());
    for (depth, layer) in shape.layers().iter().enumerate().rev() {
        let delta = |(&error, &slope): (&Value, &Option<Value>)| {
            let error = builder.saturated(error, bits);
            let Some(slope) = slope else { return error };
            let product = builder.times(error, slope);
            // A slope's greatest value has the code 2^(bits − 2), or for ReLU 1.
            let delta =
                builder.rounded(product, product.exponent + if slope.exponent == 0 { 0 } else { bits - 2 });
            builder.saturated(delta, bits)
        };
        let own: Vec<Value> = incoming.iter().zip(&slopes[depth]).map(delta).collect();
        let back = |read: usize| {
            let terms = builder.products(
                own.iter().enumerate().map(|(node, &delta)| (delta, weights[place(layer, read + 1, node)])),
                own[0].exponent - 2,
            );
            let sum = builder.total(&terms);
            builder.rounded(sum, own[0].exponent + 1)
        };
        incoming = (0..if depth > 0 { layer.fan_in() } else { 0 }).map(back).collect();
        for (node, &delta) in own.iter().enumerate() {
            for read in 0..=layer.fan_in() {
                let step = if read == 0 { delta } else { builder.times(delta, values[depth][read - 1]) };
                let (step, weight) =
                    (builder.rounded(step, weight_exponent), &mut weights[place(layer, read, node)]);
                let sum = builder.total(&[*weight, step]);
                *weight = builder.saturated(sum, words.weights as i32);
            }
        }
        deltas.insert(0, own);
    }
    builder.program.outputs =
        weights.iter().chain(&errors).chain(deltas.iter().flatten()).map(|value| value.op).collect();
    (builder.program, deltas.iter().map(|own| own[0].exponent).collect())
}
