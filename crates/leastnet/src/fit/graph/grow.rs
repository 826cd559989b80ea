//! Finds where a new wire, product or curve would help most.
//!
//! To first order, each adds columns to the Jacobian. Its gain is the part of the residual that they explain beyond
//! what the present parameters can.

use super::curve::{self, Basis, Kinds};
use super::survey::Survey;
use crate::fit::sketch::{Fitter, Node, ONE, Sketch, Term};
use crate::linear::{Columns, dot};
use crate::random::Random;
use crate::simd::dispatch;

/// The columns that are scored at a time, drawn at random from all that are possible.
const COLUMNS: usize = 320;
/// The powers that stand for a curve while it is scored.
const POWERS: usize = 4;
/// A new part starts at this share of its predicted weight. The solver does the rest.
const START: f64 = 0.05;

/// What is added to the value of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Wire(usize),
    Product(usize, usize),
    /// Of the second, times the first.
    Curve(usize, usize),
}

pub(super) struct Growth {
    target: usize,
    part: Part,
    weights: Vec<f64>,
    /// The predicted share of the loss that it removes.
    pub gain: f64,
    /// Roughly, in multiplies.
    pub size: f64,
}

impl Part {
    fn columns(self) -> usize {
        if let Self::Curve(..) = self { POWERS } else { 1 }
    }
}

/// Onto −1..1.
fn centred([low, high]: [f64; 2]) -> impl Fn(f64) -> f64 {
    let (middle, gain) = (0.5 * (low + high), 2.0 / (high - low).max(f64::MIN_POSITIVE));
    move |x| (x - middle) * gain
}

impl Growth {
    pub fn applied(&self, survey: &Survey, basis: Basis) -> (Sketch, usize) {
        survey.replacing(self.target, |sketch| {
            let own = Term::unit(self.target);
            let term = match self.part {
                Part::Wire(source) => Term::free(source, START * self.weights[0]),
                Part::Product(a, b) => Term::free(sketch.push(Node::Product(a, b)), START * self.weights[0]),
                Part::Curve(factor, source) => {
                    let range = survey.range(source);
                    let added = |x: f64| {
                        START
                            * self
                                .weights
                                .iter()
                                .rev()
                                .fold(0.0, |sum, weight| (sum + weight) * centred(range)(x))
                    };
                    if (factor, source) == (ONE, self.target) {
                        return curve::add(sketch, source, range, basis, |x| x + added(x));
                    }
                    let curve = curve::add(sketch, source, range, basis, added);
                    Term::unit(sketch.push(Node::Product(factor, curve)))
                }
            };
            sketch.push(Node::Sum(vec![own, term]))
        })
    }
}

fn draw(survey: &Survey, kinds: Kinds, random: &mut Random) -> Option<(usize, Part)> {
    let mut pick = |among: &[usize]| among.get(random.below(among.len())).copied();
    let target = pick(&survey.targets)?;
    // Inputs are read more often than inner values.
    let inputs = &survey.sources[..survey.sketch.inputs()];
    let (source, input, other) = (pick(&survey.sources)?, pick(inputs)?, pick(&survey.sources)?);
    let terms: Vec<usize> = survey.sketch.nodes[target]
        .terms()
        .iter()
        .map(|term| term.source)
        .filter(|&source| source != ONE)
        .collect();
    let (term, source) = (pick(&terms).unwrap_or(target), pick(&[source, input])?);
    let part = match random.below(32) {
        0 => Part::Wire(ONE),
        1..=10 => Part::Wire(source),
        11..=18 => Part::Product(term, source),
        19..=23 => Part::Product(target, source),
        24..=28 => Part::Product(other.min(source), other.max(source)),
        29 => Part::Curve(ONE, target),
        30 => Part::Curve(ONE, source),
        _ => Part::Curve(if other % 2 == 0 { term } else { target }, source),
    };
    let part = match part {
        Part::Product(..) | Part::Curve(1.., _) if !kinds.products => Part::Curve(ONE, source),
        part => part,
    };
    let (Part::Wire(a @ b) | Part::Product(a, b) | Part::Curve(a, b)) = part;
    (survey.may_read(target, a) && survey.may_read(target, b) && part != Part::Wire(target))
        .then_some((target, part))
}

pub(super) fn options(
    sketch: &Sketch,
    survey: &Survey,
    fitter: &mut Fitter,
    random: &mut Random,
) -> Vec<Growth> {
    let mut parts: Vec<(usize, Part)> =
        (0..COLUMNS).filter_map(|_| draw(survey, Kinds::of(fitter.goal), random)).collect();
    parts.sort_unstable();
    parts.dedup();
    let (simd, rows, linear) = (fitter.goal.engine.simd(), fitter.rows.len(), fitter.linearise(sketch));
    let Some(factor) = linear.factor(1e-11) else { return Vec::new() };
    let count = 1 + parts.iter().map(|(_, part)| part.columns()).sum::<usize>();
    // The first column is the residual, which is projected like the others.
    let (mut columns, mut next) = (Columns::new(simd, count, rows), 1);
    columns
        .at_mut(0)
        .iter_mut()
        .zip(fitter.residuals(sketch))
        .zip(&fitter.emphasis)
        .for_each(|((slot, residual), emphasis)| *slot = -residual * emphasis);
    dispatch!(simd, _isa => for &(target, part) in &parts {
        let (Part::Product(a, b) | Part::Curve(a, b) | Part::Wire(a @ b)) = part;
        let (factors, scaled) = (&survey.values[if let Part::Wire(_) = part { ONE } else { a }], centred(if part.columns() > 1 { survey.range(b) } else { [-1.0, 1.0] }));
        let mut column: Vec<f64> = survey.effects[target].iter().zip(factors).map(|(effect, factor)| effect * factor).collect();
        for _ in 0..part.columns() {
            column.iter_mut().zip(&survey.values[b]).for_each(|(power, &value)| *power *= scaled(value));
            columns.at_mut(next)[..rows].copy_from_slice(&column);
            next += 1;
        }
    });
    let (size, mut known) = (sketch.parameters().len(), columns.products(&linear.jacobian));
    known.chunks_exact_mut(size).for_each(|line| factor.solve_half(line));
    fitter.work += (count * (rows * (size + 40) + 8 * size * size)) as f64;
    let whole = |a: usize, b: usize| dispatch!(simd, _isa => dot(columns.at(a), columns.at(b)));
    let beyond = |a: usize, b: usize| whole(a, b) - dot(&known[a * size..][..size], &known[b * size..]);
    let (loss, mut next) = (whole(0, 0), 1);
    let score = |&(target, part): &(usize, Part)| {
        let own = next..next + part.columns();
        next = own.end;
        let system = own.clone().map(|a| {
            own.clone()
                .map(|b| beyond(a, b) + if a == b { 1e-7 * whole(a, a) } else { 0.0 })
                .chain([beyond(a, 0)])
                .collect()
        });
        let weights = solve(system.collect());
        let gain = own.zip(&weights).map(|(column, weight)| weight * beyond(column, 0)).sum::<f64>() / loss;
        let size = match part {
            Part::Wire(ONE) => 0.5,
            Part::Wire(_) => 1.0,
            Part::Product(a, _)
                if a == target || survey.sketch.nodes[target].operands().any(|operand| operand == a) =>
            {
                1.3
            }
            Part::Product(..) => 1.8,
            Part::Curve(factor, _) => 4.0 + f64::from(factor != ONE),
        };
        (gain > 0.0 && gain < 1.01).then_some(Growth { target, part, weights, gain, size })
    };
    parts.iter().filter_map(score).collect()
}

/// Gauss–Jordan for a small positive definite system, whose lines end in their right sides.
pub(super) fn solve(mut system: Vec<Vec<f64>>) -> Vec<f64> {
    let size = system.len();
    for pivot in 0..size {
        let line = system[pivot].clone();
        for (_, other) in system.iter_mut().enumerate().filter(|(row, _)| *row != pivot) {
            let share = other[pivot] / line[pivot];
            crate::linear::add_scaled(other, -share, &line);
        }
    }
    (0..size).map(|row| system[row][size] / system[row][row]).collect()
}
