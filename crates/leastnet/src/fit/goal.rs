//! One output to be approximated, in one kind of arithmetic.

use super::problem::{Cases, Problem};
use super::{FitOptions, Rows};
use crate::fixed::{Op, Program, Simulator, Word};
use crate::random::{Purpose, Random};
use crate::verify::{SEARCH_MARGIN, Subject, Truth, search, spread};
use crate::{Budget, Column, Cost, Engine, Method, Result};

/// How a sketch reads an input: as (x − `centre`) × `gain`, which is also (code − `middle`) × 2^`exponent`.
#[derive(Clone, Copy)]
pub(super) struct Feed {
    pub centre: f64,
    pub gain: f64,
    pub middle: i32,
    pub exponent: i32,
}

/// Errors are in budgets throughout.
#[derive(Clone)]
pub(super) struct Goal<'a> {
    pub engine: &'a Engine,
    pub options: &'a FitOptions,
    pub problem: &'a Problem<'a>,
    pub seed: u64,
    pub word: Word,
    pub ports: Vec<Column>,
    pub feeds: Vec<Feed>,
    pub target: usize,
    pub budget: Budget,
    /// The error on the check rows that leaves room for the worse points that a search will find.
    pub limit: f64,
    /// The rows that are fitted.
    pub core: Rows,
    /// Many more rows, which judge a fit.
    pub check: Rows,
    /// Corners and faces without targets, for the ranges of values.
    pub extremes: Rows,
    /// The landmarks and the counterexamples so far, row after row.
    pub peaks: Vec<f64>,
}

/// A program for the goal, judged in the form in which it would be emitted.
#[derive(Clone)]
pub(super) struct Attempt {
    pub method: Method,
    pub form: String,
    pub equations: Vec<String>,
    pub parameters: usize,
    pub program: Program,
    pub output: Column,
    pub cost: Cost,
    pub score: f64,
    /// On the check rows.
    pub error: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Sound,
    TooCoarse,
    MayOverflow,
}

impl Feed {
    fn new(port: &Column, word: Word) -> Self {
        let [low, high] = port.range;
        if word == Word::F32 {
            let (centre, half) = (word.nearest(0.5 * (low + high)), 0.5 * (high - low));
            let gain = if (0.25..=4.0).contains(&half) { 1.0 } else { word.nearest(half.recip()) };
            return Self {
                centre: if centre.abs() < 0.2 * half { 0.0 } else { centre },
                gain,
                middle: 0,
                exponent: 0,
            };
        }
        let [first, last] = port.codes();
        let middle =
            Some((first + last + 1) >> 1).filter(|middle| 8 * middle.abs() > last - first).unwrap_or(0);
        let exponent = -1 - (last - middle).max(middle - first - 1).max(1).ilog2() as i32;
        Self { centre: word.decode(port, middle), gain: libm::ldexp(port.gain(), exponent), middle, exponent }
    }

    pub fn apply(&self, value: f64) -> f64 {
        (value - self.centre) * self.gain
    }
}

impl<'a> Goal<'a> {
    pub fn new(
        problem: &'a Problem<'a>,
        options: &'a FitOptions,
        word: Word,
        target: usize,
        budget: Budget,
    ) -> Self {
        let ports = problem.ports(word);
        let feeds: Vec<Feed> = ports.iter().map(|port| Feed::new(port, word)).collect();
        let rows = |cases: &Cases| {
            let mut rows = Rows::new(&feeds);
            for (row, point) in cases.points.chunks_exact(ports.len()).enumerate() {
                rows.push(
                    point,
                    cases.values[target][row] / budget.amount(),
                    cases.leeways[target][row] / budget.amount(),
                );
            }
            rows
        };
        let (core, check, mut extremes) = (rows(&problem.core), rows(&problem.check), Rows::new(&feeds));
        let count = 1 << (ports.len() + 2).clamp(6, 8);
        spread(&ports, count, true, &mut Random::shared(Purpose::Search))
            .chunks_exact(ports.len())
            .for_each(|point| extremes.push(point, 0.0, 0.0));
        let room = match ports.len() {
            _ if budget.is_rms() => 0.97,
            _ if problem.is_measured() => 0.995,
            1 => 0.995 / SEARCH_MARGIN,
            2 => 0.985 / SEARCH_MARGIN,
            _ => 0.96 / SEARCH_MARGIN,
        };
        let limit = room
            - word.wrapper_error(&problem.output(target), 1.5 * problem.size(target)) / budget.amount()
                * f64::from(!budget.is_rms());
        Self {
            engine: problem.engine,
            options,
            problem,
            seed: problem.seed,
            word,
            ports,
            feeds,
            target,
            budget,
            limit,
            core,
            check,
            extremes,
            peaks: problem.landmarks.clone(),
        }
    }

    pub fn truth(&self) -> Truth<'_> {
        self.problem.truth()
    }

    /// A share of the work that the effort allows.
    pub fn work(&self, normal: f64) -> f64 {
        normal * self.options.effort.factor() * if self.ports.len() == 1 { 0.03 } else { 1.0 }
            / self.options.chip.words().len() as f64
    }

    /// The right values, in budgets.
    pub fn values(&self, points: &[f64]) -> Result<Vec<f64>> {
        Ok(self
            .truth()
            .values(points, self.ports.len(), self.target)?
            .iter()
            .map(|value| value / self.budget.amount())
            .collect())
    }

    /// Counterexamples join the rows. Points around them join the check, since other constants round otherwise.
    pub fn learn(&mut self, peaks: &[Vec<f64>]) -> Result<()> {
        const AROUND: usize = 8192;
        let (mut points, mut random) =
            (peaks.concat(), Random::new(self.seed ^ self.check.len() as u64, Purpose::Rows));
        self.peaks.extend(&points);
        for turn in 0..if peaks.is_empty() { 0 } else { AROUND } {
            let (peak, reach) = (
                &peaks[turn % (1 + turn / 64 % peaks.len().min(32))],
                libm::exp2(-5.0 + 3.0 * random.signed()),
            );
            points.extend(self.ports.iter().zip(peak).map(|(port, x)| {
                port.clamped(x + reach * random.signed() * (port.range[1] - port.range[0]))
            }));
        }
        for (row, (point, value)) in
            points.chunks_exact(self.ports.len()).zip(self.values(&points)?).enumerate()
        {
            self.check.push(point, value, 0.0);
            if row < peaks.len() + 128 {
                self.core.push(point, value, 0.0);
            }
        }
        Ok(())
    }

    /// An input, clamped to its range unless every code is in it.
    pub fn read_input(&self, program: &mut Program, input: usize) -> usize {
        let (value, port) = (program.push(Op::Input(input)), &self.ports[input]);
        let [first, last] = port.codes();
        let (low, high) = match self.word {
            Word::F32 => (Some(self.word.nearest(port.range[0])), Some(self.word.nearest(port.range[1]))),
            // A real range can miss the outermost codes by the rounding of its offset.
            _ => ((first > -32_768).then_some(first.into()), (last < 32_767).then_some(last.into())),
        };
        if low.or(high).is_some() { program.push(Op::Clamp(value, low, high)) } else { value }
    }

    /// The error of the kind that the budget limits.
    pub fn error(&self, rows: &Rows, residuals: &[f64]) -> f64 {
        if !self.budget.is_rms() {
            return rows.largest(residuals);
        }
        let sum = |values: &mut dyn Iterator<Item = f64>| values.map(|value| value * value).sum::<f64>();
        let error = (sum(&mut residuals.iter().zip(&rows.gains).map(|(residual, gain)| residual * gain))
            / sum(&mut rows.gains.iter().copied()))
        .sqrt();
        if error.is_nan() { f64::INFINITY } else { error }
    }

    /// For a program whose output is offset + scale × code.
    pub fn residuals(&self, program: &Program, [offset, scale]: [f64; 2], rows: &Rows) -> Vec<f64> {
        let (mut residuals, output) = (vec![0.0; rows.len()], Column { offset, scale, ..Column::default() });
        Simulator::new(program, self.engine.simd()).apply(
            [&self.ports, &[output]],
            &rows.points,
            self.ports.len(),
            &mut residuals,
        );
        residuals.iter_mut().zip(&rows.targets).for_each(|(residual, target)| *residual -= target);
        residuals
    }

    /// Moves residuals by the offset that suits them best, and returns it. A float program has no port to take one.
    pub fn centre(&self, rows: &Rows, residuals: &mut [f64]) -> f64 {
        let pairs = || residuals.iter().zip(&rows.leeways);
        let shift = match self.word {
            Word::F32 => 0.0,
            _ if self.budget.is_rms() => {
                residuals.iter().zip(&rows.gains).map(|(residual, gain)| residual * gain * gain).sum::<f64>()
                    / rows.gains.iter().map(|gain| gain * gain).sum::<f64>()
            }
            _ => {
                0.5 * (pairs().map(|(residual, leeway)| residual - leeway).fold(f64::MIN, f64::max)
                    + pairs().map(|(residual, leeway)| residual + leeway).fold(f64::MAX, f64::min))
            }
        };
        residuals.iter_mut().for_each(|residual| *residual -= shift);
        -shift
    }

    pub fn judge(
        &self,
        program: Program,
        [offset, scale]: [f64; 2],
        method: Method,
        form: String,
        parameters: usize,
    ) -> Attempt {
        // The wrapper holds the port in f32.
        let (budget, stored) =
            (self.budget.amount(), |value: f64| f64::from((value * self.budget.amount()) as f32));
        let scale = stored(scale).max(f32::MIN_POSITIVE.into());
        let mut residuals = self.residuals(&program, [offset, scale / budget], &self.check);
        let offset = offset + self.centre(&self.check, &mut residuals);
        residuals.iter_mut().for_each(|residual| *residual += stored(offset) / budget - offset);
        let (output, cost) = (
            Column { offset: stored(offset), scale, ..self.problem.output(self.target) },
            self.options.cost(&program),
        );
        Attempt {
            method,
            form,
            equations: Vec::new(),
            parameters,
            program,
            output,
            cost,
            score: self.options.score(cost),
            error: self.error(&self.check, &residuals),
        }
    }

    /// Whether an attempt is within `limit`, even at the peaks that a short search finds, and cannot overflow.
    pub fn vet(&self, attempt: &mut Attempt, limit: f64) -> Verdict {
        const POINTS: usize = 12_000;
        let truth = self.truth();
        if attempt.error <= limit
            && !self.budget.is_rms()
            && !self.problem.is_measured()
            && !matches!(truth, Truth::Function(_))
        {
            // If the truth fails at some point, the full search will say so.
            let peaks = search(
                self.subject(attempt),
                &truth,
                &self.peaks,
                POINTS * self.ports.len().min(3),
                self.seed,
            )
            .unwrap_or_default();
            attempt.error = peaks
                .first()
                .map_or(attempt.error, |peak| attempt.error.max(peak.error / self.budget.amount()));
        }
        match attempt.error <= limit {
            false => Verdict::TooCoarse,
            true if attempt.program.never_overflows(self.ports.len()) => Verdict::Sound,
            true => Verdict::MayOverflow,
        }
    }

    pub fn subject<'s>(&'s self, attempt: &'s Attempt) -> Subject<'s> {
        Subject {
            program: &attempt.program,
            inputs: &self.ports,
            output: &attempt.output,
            target: self.target,
            simd: self.engine.simd(),
        }
    }
}
