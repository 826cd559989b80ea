//! Finds the places where a formula is not finite, however narrow they are.

use super::{Binary, Formula, Interval, Step};
use crate::Result;
use crate::data::input::describe_point;
use crate::data::samples::is_usable;

/// Steps × boxes that the search may evaluate.
const WORK: usize = 2_000_000;
/// A box is a point once each side is this share of its range.
const POINT: f64 = 1e-12;

impl Formula {
    /// Runs the formula at a point, and names the step that makes an output unusable.
    pub(crate) fn run_checked(&self, point: &[f64], values: &mut Vec<f64>) -> Result<()> {
        self.run(point, values);
        let Some(&(_, output)) = self.outputs.iter().find(|&&(_, step)| !is_usable(values[step])) else {
            return Ok(());
        };
        let step = self.first_cause(output, |step| !values[step].is_finite());
        let fault = match values[step] {
            value if value.is_nan() => "has no real value",
            value if value.is_infinite() => "is infinite",
            _ => "is beyond ±3.4e38",
        };
        Err(self.not_finite(step, fault, point))
    }

    fn not_finite(&self, step: usize, fault: &str, point: &[f64]) -> crate::Error {
        let place = match point {
            [] => String::new(),
            _ if self.inputs[0].is_column() => format!(" at {}", describe_point(&self.inputs, point)),
            _ => format!(
                " at {}; narrow the range, or change the formula there",
                describe_point(&self.inputs, point)
            ),
        };
        self.error_at(step, format!("this part of the formula {fault}{place}"))
    }

    /// Follows faulty operands back from `step`.
    fn first_cause(&self, mut step: usize, faulty: impl Fn(usize) -> bool) -> usize {
        loop {
            step = match self.steps[step] {
                Step::Unary(_, a) | Step::Binary(_, a, _) if faulty(a) => a,
                Step::Binary(_, _, b) if faulty(b) => b,
                _ => return step,
            };
        }
    }

    /// Bisects the boxes that intervals cannot clear, until one shrinks to a pole or holds a bad point.
    pub(super) fn check_domain(&self) -> Result<()> {
        let whole: Vec<_> =
            self.inputs.iter().map(|input| Interval::new(input.range[0], input.range[1])).collect();
        let (mut bounds, mut values, mut boxes) = (Vec::new(), Vec::new(), vec![whole.clone()]);
        for _ in 0..WORK / self.steps.len().max(20) {
            let Some(mut sides) = boxes.pop() else { break };
            self.run(&sides, &mut bounds);
            let unbounded =
                self.outputs.iter().map(|&(_, step)| step).find(|&step| !bounds[step].is_finite());
            let Some(suspect) =
                unbounded.or_else(|| (0..bounds.len()).find(|&step| self.may_leave_domain(step, &bounds)))
            else {
                continue;
            };
            let middle = |(side, input): (&Interval, &crate::Input)| {
                if input.integer { side.middle().floor() } else { side.middle() }
            };
            let centre: Vec<f64> = sides.iter().zip(&self.inputs).map(middle).collect();
            for point in [
                &centre,
                &sides.iter().map(|side| side.low).collect(),
                &sides.iter().map(|side| side.high).collect(),
            ] {
                self.run_checked(point, &mut values)?;
            }
            let cause = self.first_cause(suspect, |step| !bounds[step].is_finite());
            let share =
                |axis: usize| sides[axis].width() / whole[axis].width().max(1e-3 * whole[axis].magnitude());
            match self
                .inputs_of(cause)
                .into_iter()
                .max_by(|&a, &b| share(a).total_cmp(&share(b)))
                .filter(|&axis| share(axis) > POINT)
            {
                Some(axis) => {
                    let mut upper = sides.clone();
                    (sides[axis].high, upper[axis].low) =
                        (centre[axis], centre[axis] + f64::from(self.inputs[axis].integer));
                    boxes.extend([upper, sides]);
                }
                None if unbounded.is_some() => return Err(self.not_finite(cause, "has a pole", &centre)),
                None => {}
            }
        }
        Ok(())
    }

    fn may_leave_domain(&self, step: usize, bounds: &[Interval]) -> bool {
        match self.steps[step] {
            Step::Unary(function, a) => bounds[a].clamp(function.domain()) != bounds[a],
            Step::Binary(Binary::Pow, a, b) => bounds[a].low < 0.0 && !bounds[b].is_whole(),
            _ => false,
        }
    }

    /// The inputs that a step depends on.
    pub(crate) fn inputs_of(&self, step: usize) -> Vec<usize> {
        let mut masks = Vec::<u64>::with_capacity(step + 1);
        for earlier in &self.steps[..=step] {
            masks.push(match *earlier {
                Step::Constant(_) => 0,
                Step::Input(at) => 1 << at,
                Step::Unary(_, a) => masks[a],
                Step::Binary(_, a, b) => masks[a] | masks[b],
            });
        }
        (0..self.inputs.len()).filter(|at| masks[step] >> at & 1 == 1).collect()
    }
}
