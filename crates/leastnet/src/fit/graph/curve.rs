//! A function of one value, as a spline, a polynomial or a tiny net.

use std::f64::consts::PI;

use super::grow::solve;
use crate::NodeKind;
use crate::fit::Goal;
use crate::fit::sketch::{Node, ONE, Sketch, Spline, Term};
use crate::fixed::Word;
use crate::linear::dot;
use crate::random::Random;

pub(super) const MOST_PIECES: usize = Spline::MOST_PIECES;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Basis {
    /// With this many pieces. It becomes a table.
    Spline(usize),
    /// Of this degree.
    Polynomial(usize),
    /// A line plus this many tanh nodes.
    Nested(usize),
    /// A line with one corner, at this share of the range.
    Kink(f64),
}

/// The kinds of node that a search may use.
#[derive(Clone, Copy)]
pub(super) struct Kinds {
    pub products: bool,
    pub splines: bool,
    dense: bool,
    nested: Option<usize>,
}

impl Kinds {
    pub fn of(goal: &Goal) -> Self {
        let nodes = &goal.options.nodes;
        let (products, dense) = (nodes.contains(&NodeKind::Product), nodes.contains(&NodeKind::Dense));
        let nested = nodes
            .iter()
            .find_map(|kind| if let NodeKind::Nested(inner) = kind { Some((*inner).min(8)) } else { None });
        Self {
            products,
            splines: goal.word != Word::F32 && nodes.iter().any(|kind| matches!(kind, NodeKind::Curve(_))),
            dense,
            nested,
        }
    }

    pub fn allow(self, sketch: &Sketch) -> bool {
        sketch.nodes.iter().all(|node| match node {
            Node::Product(..) => self.products,
            Node::Curve(..) => self.splines,
            Node::Tanh(_) => self.dense || self.nested.is_some(),
            Node::Relu(_) => self.dense,
            Node::One | Node::Input(_) | Node::Sum(_) => true,
        })
    }

    /// A form for a new curve. The odds follow how often each ends up in the cheapest code.
    pub fn draw(self, random: &mut Random) -> Basis {
        let odds = [
            (16 * usize::from(self.splines), Basis::Spline(6)),
            (4 * usize::from(self.products), Basis::Polynomial(3 + random.below(2))),
            (2 * usize::from(self.dense), Basis::Kink(0.5 + 0.4 * random.signed())),
            (usize::from(self.dense) * if self.splines || self.products { 1 } else { 4 }, Basis::Nested(1)),
            (usize::from(self.nested.is_some()), Basis::Nested(self.nested.unwrap_or(1))),
        ];
        let tickets: Vec<Basis> =
            odds.into_iter().flat_map(|(count, basis)| std::iter::repeat_n(basis, count)).collect();
        tickets.get(random.below(tickets.len())).copied().unwrap_or(Basis::Polynomial(1))
    }
}

/// The coefficients of the polynomial that meets a function at the Chebyshev points of −1..1, constant first.
pub(super) fn interpolate(degree: usize, function: impl Fn(f64) -> f64) -> Vec<f64> {
    let points: Vec<f64> =
        (0..=degree).map(|at| libm::cos(PI * (at as f64 + 0.5) / (degree + 1) as f64)).collect();
    let mut coefficients: Vec<f64> = points.iter().map(|&x| function(x)).collect();
    // Newton's divided differences, and then his form multiplied out (Björck and Pereyra, 1970).
    for order in 1..=degree {
        (order..=degree).rev().for_each(|at| {
            coefficients[at] = (coefficients[at] - coefficients[at - 1]) / (points[at] - points[at - order])
        });
    }
    for order in (0..degree).rev() {
        (order..degree).for_each(|at| coefficients[at] -= points[order] * coefficients[at + 1]);
    }
    coefficients
}

/// Adds the nodes for a function of `argument`, which runs over `range`.
pub(super) fn add(
    sketch: &mut Sketch,
    argument: usize,
    range: [f64; 2],
    basis: Basis,
    function: impl Fn(f64) -> f64,
) -> usize {
    let (middle, half) = (0.5 * (range[0] + range[1]), 0.5 * (range[1] - range[0]));
    match basis {
        _ if !half.is_normal() => sketch.push(Node::Sum(vec![Term::free(ONE, function(middle))])),
        Basis::Spline(pieces) => sketch.push(Node::Curve(argument, Spline::through(range, pieces, function))),
        Basis::Nested(inner) => {
            let shares: Vec<f64> = (0..inner).map(|at| (at as f64 + 0.35) / inner as f64).collect();
            add_units(sketch, argument, range, &shares, (Node::Tanh, libm::tanh), function)
        }
        Basis::Kink(share) => {
            add_units(sketch, argument, range, &[share], (Node::Relu, |x| x.max(0.0)), function)
        }
        Basis::Polynomial(degree) => {
            // The argument is centred only where powers of it would otherwise be nearly alike.
            let centre = if middle.abs() > 1.5 * half || (degree > 4 && middle.abs() > 0.2 * half) {
                middle
            } else {
                0.0
            };
            let mut coefficients = interpolate(degree, |x| function(middle + half * x));
            let shift = (middle - centre) / half;
            for order in 0..degree {
                (order..degree).rev().for_each(|at| coefficients[at] -= shift * coefficients[at + 1]);
            }
            let scaled = sketch
                .push(Node::Sum(vec![Term::free(ONE, -centre / half), Term::free(argument, half.recip())]));
            let mut sum = sketch.push(Node::Sum(vec![Term::free(ONE, coefficients[degree])]));
            for &coefficient in coefficients[..degree].iter().rev() {
                let product = sketch.push(Node::Product(scaled, sum));
                sum = sketch.push(Node::Sum(vec![Term::free(ONE, coefficient), Term::unit(product)]));
            }
            sum
        }
    }
}

/// An activation as a node, and as a function.
type Unit = (fn(usize) -> Node, fn(f64) -> f64);

/// A line, plus a unit that bends at each of these shares of the range. The outer weights are least squares.
fn add_units(
    sketch: &mut Sketch,
    argument: usize,
    range: [f64; 2],
    shares: &[f64],
    (node, unit): Unit,
    function: impl Fn(f64) -> f64,
) -> usize {
    let (middle, half) = (0.5 * (range[0] + range[1]), 0.5 * (range[1] - range[0]));
    let (gain, at) = ((0.5 + 0.5 * shares.len() as f64) / half, |share: f64| range[0] + 2.0 * half * share);
    let along = |column: &dyn Fn(f64) -> f64| {
        (0..=32).map(|step| column(at(f64::from(step) / 32.0))).collect::<Vec<f64>>()
    };
    let units = shares.iter().map(|&share| along(&|x| unit(gain * (x - at(share)))));
    let (columns, wanted): (Vec<Vec<f64>>, _) =
        ([along(&|_| 1.0), along(&|x| x - middle)].into_iter().chain(units).collect(), along(&function));
    let weights =
        solve(columns.iter().map(|a| columns.iter().chain([&wanted]).map(|b| dot(a, b)).collect()).collect());
    let mut terms = vec![Term::free(ONE, weights[0] - weights[1] * middle), Term::free(argument, weights[1])];
    for (&share, &weight) in shares.iter().zip(&weights[2..]) {
        let sum =
            sketch.push(Node::Sum(vec![Term::free(ONE, -gain * at(share)), Term::free(argument, gain)]));
        terms.push(Term::free(sketch.push(node(sum)), weight));
    }
    sketch.push(Node::Sum(terms))
}
