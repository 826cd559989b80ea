//! How large each node gets, and how much the output feels it. Scales and table sizes follow from that.

use super::{BLOCK, Line, Node, Sketch, Tape};
use crate::fit::{Goal, Rows};
use crate::fixed::Word;
use crate::simd::dispatch;

#[derive(Clone, Copy, Debug)]
pub(in crate::fit) struct Behaviour {
    pub range: [f64; 2],
    /// The most that a sum reaches on the way, in any order of its terms.
    pub peak: f64,
    /// The RMS value.
    pub size: f64,
    /// The output's change for a unit change of it: the largest, or the RMS under an RMS budget.
    pub effect: f64,
    pub mean_effect: f64,
    /// As `effect`, times a curve's second derivative.
    pub bend: f64,
}

pub(in crate::fit) struct Profile {
    pub nodes: Vec<Behaviour>,
}

impl Behaviour {
    pub fn magnitude(&self) -> f64 {
        self.range[0].abs().max(self.range[1].abs())
    }
}

/// Running figures for eight lanes of rows.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Lanes {
    most: [f64; 8],
    squares: [f64; 8],
}

impl Lanes {
    #[inline(always)]
    fn take(&mut self, line: &Line, change: impl Fn(f64) -> f64) {
        let mut changed = [[0.0; BLOCK]; 2];
        for (row, &value) in line.iter().enumerate() {
            (changed[0][row], changed[1][row]) = (change(value), value * value);
        }
        // Halving keeps every step a plain vector operation.
        let [mut most, mut squares] = changed;
        for half in [32, 16, 8] {
            for row in 0..half {
                most[row] = if most[row] > most[row + half] { most[row] } else { most[row + half] };
                squares[row] += squares[row + half];
            }
        }
        for lane in 0..8 {
            self.most[lane] = if most[lane] > self.most[lane] { most[lane] } else { self.most[lane] };
            self.squares[lane] += squares[lane];
        }
    }

    fn most(&self) -> f64 {
        self.most.into_iter().fold(f64::MIN, f64::max)
    }
}

impl Profile {
    /// About the largest error that rounding would cause if every value used all its bits.
    pub fn noise(&self, sketch: &Sketch, word: Word) -> f64 {
        // In 16 bits each term of a sum is rounded on its own.
        let of_node = |(node, own): (&Node, &Behaviour)| match word {
            Word::I16 => (own.effect * own.peak).powi(2) * node.terms().len().saturating_sub(1).max(1) as f64,
            _ => (own.effect * own.magnitude()).powi(2),
        };
        let squares: f64 = sketch.nodes[..sketch.last()].iter().zip(&self.nodes).skip(1).map(of_node).sum();
        squares.sqrt() / if word == Word::F32 { 1e7 } else { 28_000.0 }
    }

    /// Effects come from `rows`. Ranges also cover the goal's extremes, where nothing may overflow.
    pub fn new(sketch: &Sketch, rows: &Rows, goal: &Goal) -> Self {
        let lowest = Lanes { most: [f64::MIN; 8], ..Lanes::default() };
        let mut figures =
            vec![[lowest, lowest, Lanes::default(), Lanes::default(), Lanes::default()]; sketch.nodes.len()];
        let (mut tape, mut line) = (Tape::new(sketch), [0.0; BLOCK]);
        dispatch!(goal.engine.simd(), _isa => for (inputs, gains) in rows.blocks().zip(rows.gains.chunks(BLOCK)).chain(goal.extremes.blocks().zip(std::iter::repeat(&[][..]))) {
            tape.forward(sketch, inputs);
            if !gains.is_empty() {
                tape.backward(sketch);
            }
            for (at, (node, [high, low, peak, effect, bend])) in sketch.nodes.iter().zip(&mut figures).enumerate() {
                high.take(&tape.values[at], |value| value);
                low.take(&tape.values[at], |value| -value);
                // The larger of the sums of the positive and of the negative terms is (Σ|t| + |Σt|) / 2.
                line.iter_mut().zip(&tape.values[at]).for_each(|(slot, value)| *slot = value.abs());
                for term in node.terms() {
                    line.iter_mut().zip(&tape.values[term.source]).for_each(|(sum, value)| *sum += (term.weight * value).abs());
                }
                peak.take(&line, |value| 0.5 * value);
                if !gains.is_empty() {
                    line = [0.0; BLOCK];
                    line.iter_mut().zip(gains).zip(&tape.adjoints[at]).for_each(|((slot, gain), adjoint)| *slot = gain * adjoint);
                    effect.take(&line, f64::abs);
                    if let Node::Curve(a, spline) = node {
                        spline.times_bend(&tape.values[*a], &mut line);
                        bend.take(&line, f64::abs);
                    }
                }
            }
        });
        let rms = |lanes: &Lanes, count: usize| (lanes.squares.iter().sum::<f64>() / count as f64).sqrt();
        let norm =
            |lanes: &Lanes| if goal.budget.is_rms() { 0.5 * rms(lanes, rows.len()) } else { lanes.most() };
        let behaviour = |[high, low, peak, effect, bend]: &[Lanes; 5]| Behaviour {
            range: [-low.most(), high.most()],
            peak: peak.most(),
            size: rms(high, rows.len() + goal.extremes.len()),
            effect: norm(effect),
            mean_effect: rms(effect, rows.len()),
            bend: norm(bend),
        };
        Self { nodes: figures.iter().map(behaviour).collect() }
    }
}
