//! An approximation before it is rounded: a graph of sums, products and functions of one value.
//!
//! Polynomials, layered nets and searched graphs are all sketches, so one solver fits them and one lowering
//! turns them into programs. Inputs run over about ±1, and the output is in budgets.

mod equations;
mod gauge;
mod net;
mod profile;
mod prune;
mod solve;
mod spline;
mod tape;
#[cfg(test)]
mod tests;
mod tidy;

pub(super) use profile::Profile;
pub(super) use solve::{Fitter, Linear};
pub(super) use spline::Spline;
pub(super) use tape::{BLOCK, Line, Tape};
pub(super) use tidy::{Builder, Monomial};

/// The node that is always 1. A term that reads it is a bias.
pub(super) const ONE: usize = 0;

/// Whether a weight may move. One that may not is ± a power of two, and needs no multiply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hold {
    /// It is ±1 at no loss, because other weights can make up for any scale.
    Gauge,
    Snapped,
    Free,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Term {
    pub source: usize,
    pub weight: f64,
    pub hold: Hold,
}

/// Operands are the numbers of other nodes.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Node {
    One,
    Input(usize),
    Sum(Vec<Term>),
    Product(usize, usize),
    Tanh(usize),
    Relu(usize),
    Curve(usize, Spline),
}

/// [`ONE`] and the inputs come first. Once tidied, each node reads only earlier ones, and the last is
/// offset + scale × one value, which costs nothing because the output's port does it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Sketch {
    pub nodes: Vec<Node>,
}

impl Term {
    pub fn free(source: usize, weight: f64) -> Self {
        Self { source, weight, hold: Hold::Free }
    }

    pub fn unit(source: usize) -> Self {
        Self { source, weight: 1.0, hold: Hold::Gauge }
    }

    pub fn is_free(&self) -> bool {
        self.hold == Hold::Free
    }
}

impl Node {
    pub fn terms(&self) -> &[Term] {
        if let Self::Sum(terms) = self { terms } else { &[] }
    }

    pub fn operands(&self) -> impl Iterator<Item = usize> {
        let direct = match *self {
            Self::Product(a, b) => [Some(a), Some(b)],
            Self::Tanh(a) | Self::Relu(a) | Self::Curve(a, _) => [Some(a), None],
            _ => [None; 2],
        };
        direct.into_iter().flatten().chain(self.terms().iter().map(|term| term.source))
    }

    pub fn operands_mut(&mut self) -> Vec<&mut usize> {
        match self {
            Self::One | Self::Input(_) => Vec::new(),
            Self::Sum(terms) => terms.iter_mut().map(|term| &mut term.source).collect(),
            Self::Product(a, b) => vec![a, b],
            Self::Tanh(a) | Self::Relu(a) | Self::Curve(a, _) => vec![a],
        }
    }

    fn parameters(&self) -> impl Iterator<Item = f64> {
        let knots = if let Self::Curve(_, spline) = self { &spline.knots[..] } else { &[] };
        self.terms().iter().filter(|term| term.is_free()).map(|term| term.weight).chain(knots.iter().copied())
    }
}

impl Sketch {
    pub fn new(inputs: usize) -> Self {
        Self { nodes: std::iter::once(Node::One).chain((0..inputs).map(Node::Input)).collect() }
    }

    pub fn push(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.last()
    }

    pub fn last(&self) -> usize {
        self.nodes.len() - 1
    }

    pub fn inputs(&self) -> usize {
        self.nodes.iter().filter(|node| matches!(node, Node::Input(_))).count()
    }

    /// The free weights and the knots, node after node.
    pub fn parameters(&self) -> Vec<f64> {
        self.nodes.iter().flat_map(Node::parameters).collect()
    }

    pub fn set_parameters(&mut self, values: &[f64]) {
        let mut values = values.iter();
        for node in &mut self.nodes {
            match node {
                Node::Sum(terms) => terms
                    .iter_mut()
                    .filter(|term| term.is_free())
                    .zip(&mut values)
                    .for_each(|(term, value)| term.weight = *value),
                Node::Curve(_, spline) => {
                    spline.knots.iter_mut().zip(&mut values).for_each(|(knot, value)| *knot = *value)
                }
                _ => {}
            }
        }
    }

    /// Where each node's parameters start, and then their number.
    pub fn starts(&self) -> Vec<usize> {
        let ends = self.nodes.iter().scan(0, |end, node| {
            *end += node.parameters().count();
            Some(*end)
        });
        std::iter::once(0).chain(ends).collect()
    }

    /// How often each node is read by those that `output` depends on.
    pub fn uses_under(&self, output: usize) -> Vec<usize> {
        let (mut uses, mut open) = (vec![0; self.nodes.len()], vec![output]);
        while let Some(node) = open.pop() {
            for operand in self.nodes[node].operands() {
                uses[operand] += 1;
                open.extend((uses[operand] == 1).then_some(operand));
            }
        }
        uses
    }

    pub fn count(&self, is_wanted: impl Fn(&Node) -> bool) -> usize {
        self.nodes.iter().filter(|node| is_wanted(node)).count()
    }
}
