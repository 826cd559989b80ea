//! Where the lineages start: plain structures, the other families' results, and the formula's own wiring.

use super::curve::{self, Basis, Kinds, MOST_PIECES};
use crate::Formula;
use crate::data::{Binary, Number, Step, Unary};
use crate::fit::sketch::{Node, ONE, Sketch, Spline, Term};
use crate::fit::{Goal, Rows};
use crate::linear::extremes;
use crate::random::{Purpose, Random};
use crate::verify::Truth;

const MOST_DEGREE: usize = 14;
/// A positive value that varies by this factor is too wide for 16 bits and for an even table.
const WIDE: f64 = 200.0;

pub(super) fn starts(goal: &Goal, rows: &Rows, mut others: Vec<Sketch>) -> Vec<Sketch> {
    let inputs = goal.ports.len();
    let kinds = Kinds::of(goal);
    let basis = if kinds.splines {
        Basis::Spline(6)
    } else {
        kinds.draw(&mut Random::new(goal.seed, Purpose::Wiring))
    };
    let additive = |is_curved: bool| {
        let mut sketch = Sketch::new(inputs);
        let term = |input: usize| {
            Term::free(
                if is_curved {
                    curve::add(&mut sketch, input, [-1.0, 1.0], basis, |x| x + 0.01 * x * x * (1.0 + x))
                } else {
                    input
                },
                1.0,
            )
        };
        let terms = (1..=inputs).map(term).collect();
        sketch.push(Node::Sum(terms));
        sketch
    };
    let mut starts = vec![additive(false)];
    starts.extend((inputs <= 8).then(|| additive(true)));
    if let Truth::Formula(formula) = goal.truth() {
        starts.extend(
            [(1, WIDE), (3, WIDE), (5, WIDE), (2, 3.0)]
                .into_iter()
                .filter_map(|style| Translation::run(formula, goal, rows, style)),
        );
        starts.dedup();
    }
    others.retain(|sketch| sketch.nodes.len() < super::MOST_NODES && sketch.parameters().len() < 70);
    for sketch in others
        .iter_mut()
        .filter(|sketch| kinds.splines && sketch.count(|node| matches!(node, Node::Tanh(_))) <= 4)
    {
        for node in &mut sketch.nodes {
            if let Node::Tanh(argument) = *node {
                *node = Node::Curve(argument, Spline::through([-6.0, 6.0], 12, libm::tanh));
            }
        }
    }
    [&mut starts, &mut others]
        .into_iter()
        .for_each(|sketches| sketches.retain(|sketch| kinds.allow(&sketch.tidied(sketch.last()))));
    let room = super::ROUNDS[0].0 / 2;
    starts.extend(
        (0..room.min(others.len()))
            .map(|turn| others[others.len() - 1 - turn * others.len() / room.min(others.len())].clone()),
    );
    starts
}

/// A formula as a sketch. Each longest stretch of it that depends on one value becomes one curve.
struct Translation<'a> {
    formula: &'a Formula,
    goal: &'a Goal<'a>,
    sketch: Sketch,
    /// Each step's least and greatest value.
    ranges: Vec<[f64; 2]>,
    /// The one step that each is a function of, or `None` for a constant.
    anchors: Vec<Option<usize>>,
    nodes: Vec<Option<usize>>,
    /// A curve is a polynomial up to this degree, and beyond it a spline if there may be any.
    most_degree: usize,
    /// A curve of a product that varies by more than this factor reads its logarithm.
    widest: f64,
}

impl<'a> Translation<'a> {
    fn run(
        formula: &'a Formula,
        goal: &'a Goal<'a>,
        rows: &Rows,
        (most_degree, widest): (usize, f64),
    ) -> Option<Sketch> {
        let (steps, mut values) = (formula.steps(), Vec::new());
        if steps.len() > 400 {
            return None;
        }
        let mut ranges = vec![[f64::MAX, f64::MIN]; steps.len()];
        for row in 0..rows.len() {
            formula.run(rows.point(row), &mut values);
            ranges
                .iter_mut()
                .zip(&values)
                .for_each(|(range, &value)| *range = [range[0].min(value), range[1].max(value)]);
        }
        let mut anchors: Vec<Option<usize>> = Vec::new();
        for (at, step) in steps.iter().enumerate() {
            anchors.push(match *step {
                Step::Constant(_) => None,
                Step::Input(_) => steps.iter().position(|other| other == step),
                Step::Unary(_, a) => anchors[a],
                Step::Binary(_, a, b) if anchors[a].zip(anchors[b]).is_some_and(|(a, b)| a != b) => Some(at),
                Step::Binary(_, a, b) => anchors[a].or(anchors[b]),
            });
        }
        let most_degree = if Kinds::of(goal).splines { most_degree } else { MOST_DEGREE + 1 - most_degree };
        let mut translation = Self {
            formula,
            goal,
            sketch: Sketch::new(goal.ports.len()),
            ranges,
            anchors,
            nodes: vec![None; steps.len()],
            most_degree,
            widest,
        };
        let output = translation.node(formula.output_step(goal.target))?;
        translation.sketch.push(Node::Sum(vec![Term::free(output, goal.budget.amount().recip())]));
        Some(translation.sketch)
            .filter(|sketch| sketch.parameters().iter().all(|parameter| parameter.is_finite()))
    }

    /// A step's value when its anchor has this one.
    fn value(&self, step: usize, x: f64) -> f64 {
        let (anchor, mut values) = (self.anchors[step], Vec::<f64>::with_capacity(step + 1));
        for (at, own) in self.formula.steps()[..=step].iter().enumerate() {
            values.push(match *own {
                _ if self.anchors[at].is_none() || self.anchors[at] != anchor => self.ranges[at][0],
                Step::Unary(function, a) => values[a].unary(function),
                Step::Binary(operator, a, b) if Some(at) != anchor => values[a].binary(operator, &values[b]),
                _ => x,
            });
        }
        values[step]
    }

    /// The node for a function of a step.
    fn through(&mut self, step: usize, outer: fn(f64) -> f64) -> Option<usize> {
        let anchor = self.anchors[step]?;
        let [least, most] = self.ranges[anchor];
        let is_wide = least > 0.0
            && most > self.widest * least
            && matches!(
                self.formula.steps()[anchor],
                Step::Binary(Binary::Mul | Binary::Div | Binary::Pow, ..)
            );
        let (argument, range @ [low, high]) = if is_wide {
            (self.logarithm(anchor)?, [least, most].map(libm::log))
        } else {
            (self.node(anchor)?, [least, most])
        };
        let mut sketch = std::mem::replace(&mut self.sketch, Sketch::new(0));
        let function =
            |x: f64| outer(self.value(step, if is_wide { libm::exp(x) } else { x }.clamp(least, most)));
        let at = |share: f64| 0.5 * (low + high + share * (high - low));
        let samples: Vec<(f64, f64)> = (0..=64)
            .map(|step| f64::from(step) / 32.0 - 1.0)
            .map(|share| (share, function(at(share))))
            .collect();
        // Each part is taken to matter as much as the whole.
        let [least, most] = extremes(samples.iter().map(|&(_, value)| value));
        let whole = self.ranges[self.formula.output_step(self.goal.target)];
        let allowed = 0.5 * (most - least) * self.goal.budget.amount() / (whole[1] - whole[0]);
        let is_close = |near: &dyn Fn(f64) -> f64| {
            samples.iter().all(|&(share, value)| (near(share) - value).abs() <= allowed)
        };
        let degree = (1..=self.most_degree).find(|&degree| {
            let coefficients = curve::interpolate(degree, |share| function(at(share)));
            is_close(&|share| {
                coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * share + coefficient)
            })
        });
        let pieces = [4, 8, 16].into_iter().find(|&pieces| {
            let spline = Spline::through(range, pieces, function);
            is_close(&|share| spline.value(at(share)))
        });
        let basis = degree
            .or((!Kinds::of(self.goal).splines).then_some(self.most_degree))
            .map_or(Basis::Spline(pieces.unwrap_or(MOST_PIECES)), Basis::Polynomial);
        let node = curve::add(&mut sketch, argument, range, basis, function);
        self.sketch = sketch;
        Some(node)
    }

    /// The node for ln|step|, in which products are sums and exponentials vanish.
    fn logarithm(&mut self, step: usize) -> Option<usize> {
        let [low, high] = self.ranges[step];
        let node = match self.formula.steps()[step] {
            _ if low * high <= 0.0 => return None,
            _ if self.anchors[step].is_none() => Node::Sum(vec![Term::free(ONE, libm::log(low.abs()))]),
            Step::Unary(Unary::Exp, a) => return self.node(a),
            Step::Binary(operator @ (Binary::Mul | Binary::Div), a, b)
                if self.anchors[step] == Some(step) || self.anchors[a].and(self.anchors[b]).is_none() =>
            {
                Node::Sum(vec![
                    Term::free(self.logarithm(a)?, 1.0),
                    Term::free(self.logarithm(b)?, if operator == Binary::Mul { 1.0 } else { -1.0 }),
                ])
            }
            Step::Binary(Binary::Pow, a, b) if self.anchors[step] == Some(step) => {
                Node::Product(self.logarithm(a)?, self.node(b)?)
            }
            _ => return self.through(step, |x| libm::log(x.abs())),
        };
        Some(self.sketch.push(node))
    }

    fn node(&mut self, step: usize) -> Option<usize> {
        if self.nodes[step].is_some() {
            return self.nodes[step];
        }
        let difference = |a: usize, b: usize| Node::Sum(vec![Term::free(a, 1.0), Term::free(b, -1.0)]);
        let node = match self.formula.steps()[step] {
            _ if self.anchors[step].is_none() => Node::Sum(vec![Term::free(ONE, self.ranges[step][0])]),
            Step::Input(input) if self.anchors[step] == Some(step) => {
                let feed = self.goal.feeds[input];
                Node::Sum(vec![Term::free(ONE, feed.centre), Term::free(1 + input, feed.gain.recip())])
            }
            // A kink is no job for a smooth curve.
            Step::Unary(Unary::Abs, a) => {
                let a = self.node(a)?;
                Node::Sum(vec![Term::free(self.sketch.push(Node::Relu(a)), 2.0), Term::free(a, -1.0)])
            }
            Step::Binary(side @ (Binary::Min | Binary::Max), a, b) => {
                let (a, b) = (self.node(a)?, self.node(b)?);
                let gap = self.sketch.push(difference(a, b));
                let excess = self.sketch.push(Node::Relu(gap));
                if side == Binary::Min {
                    difference(a, excess)
                } else {
                    Node::Sum(vec![Term::free(b, 1.0), Term::free(excess, 1.0)])
                }
            }
            _ if self.anchors[step] != Some(step) => Node::Sum(vec![Term::unit(self.through(step, |x| x)?)]),
            Step::Binary(Binary::Add, a, b) => {
                Node::Sum(vec![Term::free(self.node(a)?, 1.0), Term::free(self.node(b)?, 1.0)])
            }
            Step::Binary(Binary::Sub, a, b) => difference(self.node(a)?, self.node(b)?),
            Step::Binary(Binary::Mul, a, b) => Node::Product(self.node(a)?, self.node(b)?),
            Step::Binary(Binary::Div, a, b) => Node::Product(self.node(a)?, self.through(b, f64::recip)?),
            Step::Binary(Binary::Pow, a, _) if self.ranges[a][0] > 0.0 => Node::Curve(
                self.logarithm(step)?,
                Spline::through(self.ranges[step].map(libm::log), 12, libm::exp),
            ),
            _ => return None,
        };
        self.nodes[step] = Some(self.sketch.push(node));
        self.nodes[step]
    }
}
