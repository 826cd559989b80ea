//! Proves a bound on the error against a formula, by bisection.
//!
//! A box is settled if the enclosures of the program and the formula are close enough. Those allow for
//! the worst of every rounding at once, so a small box that they cannot settle is simulated code by code.

use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::{Subject, Worst};
use crate::data::Interval;
use crate::fixed::{Enclosure, SLOPES};
use crate::fixed::{INPUT_SLACK, Simulator, Word};
use crate::{Engine, Formula};

/// Boxes of up to this many codes are simulated.
const LEAF_CODES: f64 = 4096.0;
/// Simulating a code costs this share of enclosing a box, operation for operation.
const CODE_WORK: f64 = 0.003;
/// The boxes with the highest bounds are split first, this many times. That finds narrow spikes.
const HUNT_SPLITS: usize = 1500;
/// The rest are taken this many at a time, whatever the number of threads.
const BOXES_AT_ONCE: usize = 16;
/// The range of an f32 input is cut into this many pieces, which stand in for its codes.
const FLOAT_PIECES: i32 = 1 << 26;

pub(crate) enum Proof {
    /// The error is at most this everywhere.
    Holds(f64),
    /// The error cannot be shown to be within the limit around this point.
    Fails(Worst),
    OutOfWork,
}

/// The first and last code of each input.
type Region = Vec<[i32; 2]>;

/// Tries to prove `aim`, and settles for any bound up to `limit`. `work` counts operations on enclosures.
pub(crate) fn prove(
    subject: Subject,
    formula: &Formula,
    [aim, limit]: [f64; 2],
    mut work: f64,
    engine: &Engine,
) -> Proof {
    let codes = |input: &crate::Column| match subject.program.word {
        Word::F32 if input.integer => [0, (input.range[1] - input.range[0]).min(FLOAT_PIECES.into()) as i32],
        Word::F32 => [0, FLOAT_PIECES],
        _ => input.codes(),
    };
    let whole: Region = subject.inputs.iter().map(codes).collect();
    let mut hunter = Prover::new(subject, formula, &whole, aim, limit, work);
    let open = match hunter.hunt() {
        Ok(open) => open,
        Err(failure) => return failure,
    };
    let mut proved = hunter.proved;
    work = hunter.work;
    for (done, regions) in open.chunks(BOXES_AT_ONCE).enumerate() {
        if engine.stopped() {
            return Proof::OutOfWork;
        }
        // The hardest boxes come first. If they take far more than their share, the rest is hopeless.
        let allowed = work * (40.0 / (open.len() - done * BOXES_AT_ONCE) as f64).min(0.25);
        let settle = |region: &Region| {
            let mut prover = Prover::new(subject, formula, &whole, aim.max(proved), limit, allowed);
            prover.settle(region.clone()).map(|()| (prover.proved, allowed - prover.work))
        };
        for result in regions.par_iter().map(settle).collect::<Vec<_>>() {
            match result {
                Ok((bound, spent)) => (proved, work) = (proved.max(bound), work - spent),
                Err(failure) => return failure,
            }
        }
    }
    Proof::Holds(proved)
}

struct Prover<'a> {
    subject: Subject<'a>,
    formula: &'a Formula,
    whole: &'a Region,
    simulator: Simulator<'a>,
    aim: f64,
    limit: f64,
    work: f64,
    /// The highest bound of any box that is settled.
    proved: f64,
    values: Vec<Enclosure>,
}

impl<'a> Prover<'a> {
    fn new(
        subject: Subject<'a>,
        formula: &'a Formula,
        whole: &'a Region,
        aim: f64,
        limit: f64,
        work: f64,
    ) -> Self {
        Self {
            subject,
            formula,
            whole,
            simulator: Simulator::new(subject.program, subject.simd),
            aim,
            limit,
            work,
            proved: 0.0,
            values: Vec::new(),
        }
    }

    /// Returns the boxes that are still open, hardest first.
    fn hunt(&mut self) -> Result<Vec<Region>, Proof> {
        // Bounds are not negative, so their bits are in the same order.
        let mut open = BinaryHeap::from([(f64::INFINITY.to_bits(), self.whole.clone())]);
        for _ in 0..HUNT_SPLITS {
            let Some((_, region)) = open.pop() else { break };
            let (bound, truth) = self.bound(&region);
            if self.is_settled(&region, bound, &truth)? {
                continue;
            }
            let mut splits = Vec::new();
            for axis in (0..region.len()).filter(|&axis| region[axis][0] < region[axis][1]) {
                let halves = halves(&region, axis).map(|half| (self.bound(&half).0, half));
                // Where no cut helps, the longest side is cut.
                splits.push((
                    (halves[0].0 + halves[1].0).min(1e300) * (1.0 - 0.02 * self.share(&region, axis)),
                    halves,
                ));
            }
            let best = splits.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
            open.extend(
                best.into_iter().flat_map(|(_, halves)| halves).map(|(bound, half)| (bound.to_bits(), half)),
            );
        }
        Ok(open.into_sorted_vec().into_iter().rev().map(|(_, region)| region).collect())
    }

    fn settle(&mut self, region: Region) -> Result<(), Proof> {
        let mut open = vec![region];
        while let Some(region) = open.pop() {
            if self.work < 0.0 {
                return Err(Proof::OutOfWork);
            }
            let (bound, truth) = self.bound(&region);
            if !self.is_settled(&region, bound, &truth)? {
                let steepest =
                    truth.slopes.iter().fold(f64::MIN_POSITIVE, |most, slope| most.max(slope.abs()));
                let urgency = |axis: usize| {
                    self.share(&region, axis)
                        * (0.1 + truth.slopes.get(axis).map_or(1.0, |slope| slope.abs() / steepest))
                };
                let axis = (0..region.len()).max_by(|&a, &b| urgency(a).total_cmp(&urgency(b))).unwrap_or(0);
                open.extend(halves(&region, axis));
            }
        }
        Ok(())
    }

    fn share(&self, region: &Region, axis: usize) -> f64 {
        f64::from(region[axis][1] - region[axis][0])
            / f64::from(self.whole[axis][1] - self.whole[axis][0]).max(1.0)
    }

    fn is_settled(&mut self, region: &Region, mut bound: f64, truth: &Enclosure) -> Result<bool, Proof> {
        let codes: f64 = region.iter().map(|[first, last]| f64::from(last - first + 1)).product();
        if bound > self.aim
            && codes <= LEAF_CODES
            && self.subject.program.word != Word::F32
            && (truth.radius < self.aim || codes == 1.0)
        {
            bound = self.simulate(region, truth, codes as usize);
        }
        if bound > self.aim && codes > 1.0 {
            // The middle of a box may already break the limit.
            if codes > LEAF_CODES && bound > 4.0 * self.limit {
                let middle = self.middle(region);
                return if middle.error > self.limit { Err(Proof::Fails(middle)) } else { Ok(false) };
            }
            return Ok(false);
        }
        if bound > self.limit {
            return Err(Proof::Fails(Worst { error: bound, ..self.middle(region) }));
        }
        if bound > self.aim {
            self.aim = (1.002 * bound).min(self.limit);
        }
        self.proved = self.proved.max(bound);
        Ok(true)
    }

    fn middle(&mut self, region: &Region) -> Worst {
        let inputs = self.subject.inputs;
        let point: Vec<f64> = (0..region.len())
            .map(|axis| inputs[axis].clamped(self.input(region, axis).1.span.middle()))
            .collect();
        let (mut steps, mut value) = (Vec::new(), [0.0]);
        self.formula.run(&point, &mut steps);
        self.simulator.apply(
            [inputs, std::slice::from_ref(self.subject.output)],
            &point,
            point.len(),
            &mut value,
        );
        self.work -= self.subject.program.ops.len() as f64;
        let error = self
            .formula
            .results(&steps)
            .nth(self.subject.target)
            .map_or(0.0, |right| (value[0] - right).abs());
        Worst { point, error }
    }

    /// What the program reads, and the real values that give it that.
    fn input(&self, region: &Region, axis: usize) -> (Enclosure, Enclosure) {
        let column = &self.subject.inputs[axis];
        let (range, codes) = (
            Interval::new(column.range[0], column.range[1]),
            Interval::new(region[axis][0].into(), region[axis][1].into()),
        );
        let (codes, around) = (Enclosure::along(axis, codes), |size: f64| Interval::new(-size, size));
        if self.subject.program.word == Word::F32 {
            let pieces = f64::from(self.whole[axis][1]);
            let slack = if column.integer && pieces == range.width() { 0.0 } else { 0.51 };
            let real = codes
                .shifted(around(slack))
                .scaled(range.width() / pieces)
                .shifted(Interval::point(range.low))
                .within(range);
            return (real.shifted(around(0.5 * f64::from(f32::EPSILON) * real.span.magnitude())), real);
        }
        let slack = if column.is_raw() { 0.0 } else { INPUT_SLACK };
        // The rounding of an input gets a slope of its own, so that it too cancels where the input is read twice.
        (
            codes,
            codes
                .plus(&Enclosure::along(region.len() + axis, around(slack)))
                .scaled(column.scale)
                .shifted(Interval::point(column.offset))
                .within(range),
        )
    }

    /// A bound on the error over a box, and the formula's enclosure there.
    fn bound(&mut self, region: &Region) -> (f64, Enclosure) {
        let Subject { program, output, target, .. } = self.subject;
        let (codes, reals): (Vec<_>, Vec<_>) = (0..region.len()).map(|axis| self.input(region, axis)).unzip();
        self.formula.run(&reals, &mut self.values);
        let truth =
            self.formula.results(&self.values).nth(target).copied().unwrap_or(Enclosure::of(Interval::ALL));
        self.work -= (2 * self.values.len() + program.ops.len() + 20 * program.tables.len()) as f64;
        program.enclose(&codes, &mut self.values);
        let value =
            self.values[program.outputs[0]].scaled(output.scale).shifted(Interval::point(output.offset));
        let bound = value.plus(&truth.scaled(-1.0)).span.magnitude()
            + program.word.wrapper_error(output, value.span.magnitude());
        (if bound.is_nan() { f64::INFINITY } else { bound }, truth)
    }

    /// Compares the program's result for every code of a box with the formula's plane.
    fn simulate(&mut self, region: &Region, truth: &Enclosure, count: usize) -> f64 {
        let Subject { program, output, .. } = self.subject;
        self.work -= CODE_WORK * (count * (program.ops.len() + 30 * program.tables.len() + 10)) as f64;
        let sides: Vec<usize> = region.iter().map(|[first, last]| (last - first + 1) as usize).collect();
        let (mut codes, mut plane) =
            (vec![Vec::with_capacity(count); sides.len()], Vec::with_capacity(count));
        // In output codes. The lists grow an axis at a time, by repeating what they hold.
        plane.push((truth.centre - output.offset) / output.scale);
        for (axis, &side) in sides.iter().enumerate() {
            let (known, slope) = (
                plane.len(),
                if axis < SLOPES && side > 1 { truth.slopes[axis] / output.scale } else { 0.0 },
            );
            plane.iter_mut().for_each(|value| *value -= slope);
            codes[axis].resize(known, region[axis][0]);
            for step in 1..side {
                let rise = 2.0 * slope * step as f64 / (side - 1) as f64;
                plane.extend_from_within(..known);
                plane[step * known..].iter_mut().for_each(|value| *value += rise);
                codes[..axis].iter_mut().for_each(|codes| codes.extend_from_within(..known));
                codes[axis].resize(plane.len(), region[axis][0] + step as i32);
            }
        }
        let (mut worst, mut last) = ([0.0_f64; 8], 0);
        let fill = |input: usize, first: usize, line: &mut [i32]| {
            line.copy_from_slice(&codes[input][first..][..line.len()])
        };
        self.simulator.run(count, fill, |_, first, line| {
            for (codes, plane) in line.chunks(8).zip(plane[first..].chunks(8)) {
                for ((worst, &code), plane) in worst.iter_mut().zip(codes).zip(plane) {
                    let gap = (f64::from(code) - plane).abs();
                    *worst = if gap > *worst { gap } else { *worst };
                }
            }
            last = line[0];
        });
        let rounding: f64 = truth.slopes.iter().skip(region.len()).map(|slope| slope.abs()).sum();
        let mut bound =
            (worst.into_iter().fold(0.0, f64::max) + 1e-7) * output.scale + truth.radius + rounding;
        if count == 1 {
            bound = bound.min((Interval::point(program.word.decode(output, last)) - truth.span).magnitude());
        }
        bound + program.word.wrapper_error(output, truth.span.magnitude() + bound)
    }
}

fn halves(region: &Region, axis: usize) -> [Region; 2] {
    let middle = (region[axis][0] + region[axis][1]) >> 1;
    let mut halves = [region.clone(), region.clone()];
    (halves[0][axis][1], halves[1][axis][0]) = (middle, middle + 1);
    halves
}
