//! A sketch's values and derivatives on a block of rows. The loops are left for the compiler to vectorise.

use super::{Node, ONE, Sketch};
use crate::Activation;
use crate::linear::Columns;
use crate::simd::Buffer;

pub(in crate::fit) const BLOCK: usize = 64;
pub(in crate::fit) type Line = [f64; BLOCK];

pub(in crate::fit) struct Tape {
    pub values: Buffer<Line>,
    /// The derivative of the output by each node.
    pub adjoints: Buffer<Line>,
    /// The derivative of each curve by its argument.
    slopes: Buffer<Line>,
}

#[inline(always)]
fn each(line: &mut Line, value: impl Fn(usize, f64) -> f64) {
    // Through a copy, so that the compiler need not fear an overlap with what `value` reads.
    let mut result = *line;
    for (row, slot) in result.iter_mut().enumerate() {
        *slot = value(row, *slot);
    }
    *line = result;
}

impl Tape {
    pub fn new(sketch: &Sketch) -> Self {
        let curves = sketch.count(|node| matches!(node, Node::Curve(..)));
        let ones = |count: usize| Buffer::from_iter(64, std::iter::repeat_n([1.0; BLOCK], count));
        Self { values: ones(sketch.nodes.len()), adjoints: ones(0), slopes: ones(curves) }
    }

    /// Returns the output.
    #[inline(always)]
    pub fn forward(&mut self, sketch: &Sketch, inputs: &[Line]) -> &Line {
        let mut slopes = self.slopes.iter_mut();
        for (at, node) in sketch.nodes.iter().enumerate() {
            let (earlier, rest) = self.values.split_at_mut(at);
            let line = &mut rest[0];
            match *node {
                Node::One => {}
                Node::Input(input) => *line = inputs[input],
                Node::Sum(ref terms) => {
                    let mut sum = [0.0; BLOCK];
                    for term in terms {
                        let source = &earlier[term.source];
                        each(
                            &mut sum,
                            #[inline(always)]
                            |row, sum| sum + term.weight * source[row],
                        );
                    }
                    *line = sum;
                }
                Node::Product(a, b) => each(
                    line,
                    #[inline(always)]
                    |row, _| earlier[a][row] * earlier[b][row],
                ),
                Node::Tanh(a) => each(
                    line,
                    #[inline(always)]
                    |row, _| Activation::Tanh.apply(earlier[a][row] as f32).into(),
                ),
                Node::Relu(a) => each(
                    line,
                    #[inline(always)]
                    |row, _| earlier[a][row].max(0.0),
                ),
                Node::Curve(a, ref spline) => {
                    let Some(slopes) = slopes.next() else { continue };
                    spline.along(&earlier[a], line, slopes);
                }
            }
        }
        &self.values[sketch.last()]
    }

    #[inline(always)]
    pub fn backward(&mut self, sketch: &Sketch) {
        self.adjoints.clear();
        self.adjoints.resize(sketch.last(), [0.0; BLOCK]);
        self.adjoints.push([1.0; BLOCK]);
        let (values, mut slopes) = (&self.values, self.slopes.iter().rev());
        for (at, node) in sketch.nodes.iter().enumerate().rev() {
            let (earlier, rest) = self.adjoints.split_at_mut(at);
            let own = &rest[0];
            match *node {
                Node::One | Node::Input(_) => {}
                Node::Sum(ref terms) => {
                    for term in terms.iter().filter(|term| term.source != ONE) {
                        each(
                            &mut earlier[term.source],
                            #[inline(always)]
                            |row, sum| sum + term.weight * own[row],
                        );
                    }
                }
                Node::Product(a, b) => {
                    each(
                        &mut earlier[a],
                        #[inline(always)]
                        |row, sum| sum + own[row] * values[b][row],
                    );
                    each(
                        &mut earlier[b],
                        #[inline(always)]
                        |row, sum| sum + own[row] * values[a][row],
                    );
                }
                Node::Tanh(a) => each(
                    &mut earlier[a],
                    #[inline(always)]
                    |row, sum| sum + own[row] * (1.0 - values[at][row] * values[at][row]),
                ),
                Node::Relu(a) => each(
                    &mut earlier[a],
                    #[inline(always)]
                    |row, sum| sum + if values[at][row] > 0.0 { own[row] } else { 0.0 },
                ),
                Node::Curve(a, _) => {
                    let Some(slopes) = slopes.next() else { continue };
                    each(
                        &mut earlier[a],
                        #[inline(always)]
                        |row, sum| sum + own[row] * slopes[row],
                    );
                }
            }
        }
    }

    /// Writes `emphasis` × the derivatives by the parameters into columns of zeros, from the row `first` on.
    #[inline(always)]
    pub fn jacobian(&self, sketch: &Sketch, emphasis: &[f64], columns: &mut Columns, first: usize) {
        let (mut parameter, stride, mut felt) = (0, columns.stride(), [0.0; BLOCK]);
        for (node, adjoints) in sketch
            .nodes
            .iter()
            .zip(self.adjoints.iter())
            .filter(|(node, _)| matches!(node, Node::Sum(_) | Node::Curve(..)))
        {
            felt.iter_mut()
                .zip(emphasis)
                .zip(adjoints)
                .for_each(|((felt, emphasis), adjoint)| *felt = emphasis * adjoint);
            for term in node.terms().iter().filter(|term| term.is_free()) {
                let slots = &mut columns.at_mut(parameter)[first..first + emphasis.len()];
                slots
                    .iter_mut()
                    .zip(&felt)
                    .zip(&self.values[term.source])
                    .for_each(|((slot, felt), value)| *slot = felt * value);
                parameter += 1;
            }
            if let Node::Curve(a, spline) = node {
                let (pieces, weights) = spline.weights(&self.values[*a]);
                for row in 0..emphasis.len() {
                    let slots = &mut columns.entries
                        [(parameter + pieces[row] as usize) * stride + first + row..][..=3 * stride];
                    (0..4).for_each(|near| slots[near * stride] = felt[row] * weights[near][row]);
                }
                parameter += spline.knots.len();
            }
        }
    }
}
