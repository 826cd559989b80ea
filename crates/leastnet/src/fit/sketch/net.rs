//! A trained net as a sketch.

use super::{Node, ONE, Sketch, Spline, Term};
use crate::fit::Goal;
use crate::fixed::Word;
use crate::{Activation, Model, Wiring};

impl Sketch {
    /// `None` for a net with a node that programs lack, or an input of many categories.
    pub fn of_net(model: &Model, goal: &Goal) -> Option<Self> {
        let (net, mut sketch) = (
            model.net().filter(|net| net.shape.inputs() == model.inputs.len())?,
            Self::new(model.inputs.len()),
        );
        let scaled = |at: usize| {
            let (column, feed) = (&model.inputs[at], goal.feeds[at]);
            sketch.weighted([
                (ONE, (feed.centre - column.offset) * column.gain()),
                (1 + at, column.gain() / feed.gain),
            ])
        };
        let mut values: Vec<usize> = (0..model.inputs.len()).map(scaled).collect();
        for layer in net.shape.layers() {
            let mut next = Vec::new();
            for node in 0..layer.width() {
                let weights = |sum: usize| {
                    [ONE]
                        .into_iter()
                        .chain(values.iter().copied())
                        .zip(layer.sums.column(&net.weights, sum).map(f64::from))
                };
                let (sum, own): (_, Vec<f32>) =
                    (sketch.weighted(weights(node)), layer.own_of(&net.weights, node).collect());
                next.push(match layer.node {
                    crate::Node::Dense(activation) => sketch.activated(activation, sum)?,
                    crate::Node::Product => {
                        let other = sketch.weighted(weights(layer.width() + node));
                        sketch.push(Node::Product(sum, other))
                    }
                    crate::Node::Curve(knots) if goal.word != Word::F32 => {
                        // Beyond its knots and two more places each way, the curve is straight.
                        let [gain, offset] = crate::Node::knot_scale(knots).map(f64::from);
                        let curve = |x: f64| {
                            layer.node.apply(|part| if part == 0 { x as f32 } else { own[part - 1] }).into()
                        };
                        let range = [-offset - 2.0, offset + 2.0].map(|end| end / gain);
                        sketch.push(Node::Curve(
                            sum,
                            Spline::through(range, (knots + 3).min(Spline::MOST_PIECES), curve),
                        ))
                    }
                    crate::Node::Curve(_) => return None,
                    crate::Node::Nested(activation, _) => {
                        let inner = |own: &[f32]| {
                            let argument = sketch.weighted([(sum, own[0].into()), (ONE, own[1].into())]);
                            Some((sketch.activated(activation, argument)?, own[2].into()))
                        };
                        let terms: Option<Vec<(usize, f64)>> = own.chunks(3).map(inner).collect();
                        sketch.weighted(terms?)
                    }
                });
            }
            values = if net.shape.wiring() == Wiring::Cascade { [values, next].concat() } else { next };
        }
        let target = if model.outputs.len() > 1 { goal.target } else { 0 };
        let (output, budget) = (&model.outputs[target], goal.budget.amount());
        sketch.weighted([
            (ONE, output.offset / budget),
            (values[values.len() - model.outputs.len() + target], output.scale / budget),
        ]);
        Some(sketch)
    }

    /// A sum in which values that are only scaled and shifted are written out, so that they cost nothing.
    fn weighted(&mut self, terms: impl IntoIterator<Item = (usize, f64)>) -> usize {
        let spread = |(source, weight): (usize, f64)| match &self.nodes[source] {
            Node::Sum(inner) if inner.len() <= 2 => {
                inner.iter().map(|term| Term::free(term.source, term.weight * weight)).collect()
            }
            _ => vec![Term::free(source, weight)],
        };
        self.push(Node::Sum(terms.into_iter().flat_map(spread).collect()))
    }

    fn activated(&mut self, activation: Activation, sum: usize) -> Option<usize> {
        Some(match activation {
            Activation::Linear => sum,
            Activation::Tanh => self.push(Node::Tanh(sum)),
            Activation::Relu => self.push(Node::Relu(sum)),
            // (1 + tanh(x/2)) / 2
            Activation::Sigmoid => {
                let half = self.weighted([(sum, 0.5)]);
                let tanh = self.push(Node::Tanh(half));
                self.weighted([(ONE, 0.5), (tanh, 0.5)])
            }
            Activation::Softsign => return None,
        })
    }
}
