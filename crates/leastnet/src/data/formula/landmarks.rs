//! Finds features that are too narrow for sampling to meet.
//!
//! A spike in the output is an extreme of some part of the formula, and intervals lead straight to it.

use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::{Formula, Interval, Step};

/// Steps × boxes for all the searches together, and the most boxes of one.
const WORK: usize = 3_000_000;
const MOST_BOXES: usize = 300;
/// A side this short, as a share of its range, is not halved again.
const POINT: f64 = 1e-9;

impl Formula {
    /// The points at which each part of the formula is greatest and least, as far as a short search can tell.
    pub(crate) fn landmarks(&self) -> Vec<Vec<f64>> {
        let is_operation = |&step: &usize| matches!(self.steps[step], Step::Unary(..) | Step::Binary(..));
        let steps: Vec<usize> = (0..self.steps.len()).filter(is_operation).collect();
        let boxes = (WORK / (6 * steps.len() * self.steps.len()).max(1)).min(MOST_BOXES);
        let mut points: Vec<_> = steps
            .par_iter()
            .flat_map_iter(|&step| [1.0, -1.0].map(|sign| self.extreme(step, sign, boxes)))
            .flatten()
            .collect();
        points.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        points.dedup();
        points
    }

    /// Branch and bound for the greatest value of `sign` × a step.
    fn extreme(&self, step: usize, sign: f64, most_boxes: usize) -> Option<Vec<f64>> {
        let axes = self.inputs_of(step);
        let whole: Vec<_> =
            self.inputs.iter().map(|input| Interval::new(input.range[0], input.range[1])).collect();
        let (mut bounds, mut values, mut best) = (Vec::new(), Vec::new(), None::<(f64, Vec<f64>)>);
        // The order of f64 as integers. Among equal bounds the newest box, which is the smallest, comes first.
        let rank =
            |bound: f64| bound.to_bits() as i64 ^ (((bound.to_bits() as i64) >> 63) as u64 >> 1) as i64;
        let (mut boxes, mut open) = (vec![whole.clone()], BinaryHeap::from([(i64::MAX, 0)]));
        for _ in 0..most_boxes {
            let Some((bound, at)) = open.pop() else { break };
            let sides = std::mem::take(&mut boxes[at]);
            let centre: Vec<f64> = sides.iter().map(|side| side.middle()).collect();
            self.run(&centre, &mut values);
            if best.as_ref().is_none_or(|(highest, _)| sign * values[step] > *highest) {
                best = Some((sign * values[step], centre.clone()));
            }
            let share = |axis: usize| sides[axis].width() / whole[axis].width();
            let axis = axes.iter().copied().max_by(|&a, &b| share(a).total_cmp(&share(b)))?;
            if share(axis) < POINT || best.as_ref().is_some_and(|(highest, _)| rank(*highest) >= bound) {
                break;
            }
            for half in
                [Interval::new(sides[axis].low, centre[axis]), Interval::new(centre[axis], sides[axis].high)]
            {
                let mut sides = sides.clone();
                sides[axis] = half;
                self.run(&sides, &mut bounds);
                open.push((
                    rank(if sign > 0.0 { bounds[step].high } else { -bounds[step].low }),
                    boxes.len(),
                ));
                boxes.push(sides);
            }
        }
        best.map(|(_, point)| point)
    }
}
