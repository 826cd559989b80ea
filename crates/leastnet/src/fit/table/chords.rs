//! How many cells an axis needs, from the errors of chords along sample lines.

use super::super::Goal;
use super::oracle;
use crate::Result;
use crate::fixed::MOST_CELLS;
use crate::linear::extremes;

/// The function along one axis, at several settings of the other inputs.
pub(super) struct Lines {
    pub input: usize,
    values: Vec<Vec<f64>>,
    /// The intervals in each line.
    steps: usize,
    /// More cells than codes gain nothing.
    most_cells: usize,
}

impl Lines {
    pub fn new(goal: &Goal, input: usize) -> Result<Self> {
        let (inputs, [first, last]) = (goal.ports.len(), goal.ports[input].codes());
        let steps = if inputs == 1 { 16_384 } else { 512 }.min((last - first) as usize).max(1);
        // The corners, then some rows, and the latest, which are counterexamples.
        let corners = (0..goal.extremes.len().min(1 << inputs.min(4))).map(|row| goal.extremes.point(row));
        let rows = (0..goal.core.len()).rev().step_by(3).take(16).map(|row| goal.core.point(row));
        let mut points = Vec::new();
        for base in corners.chain(rows).take(if inputs == 1 { 1 } else { usize::MAX }) {
            for step in 0..=steps {
                let (port, code) = (
                    &goal.ports[input],
                    f64::from(first) + f64::from(last - first) * step as f64 / steps as f64,
                );
                points.extend(
                    base.iter()
                        .enumerate()
                        .map(|(axis, &x)| if axis == input { port.offset + port.scale * code } else { x }),
                );
            }
        }
        let values = oracle(goal, &points)?.chunks(steps + 1).map(<[f64]>::to_vec).collect();
        Ok(Self { input, values, steps, most_cells: MOST_CELLS.min((last - first + 1) as usize) })
    }

    /// The largest change along any line.
    pub fn variation(&self) -> f64 {
        self.values
            .iter()
            .map(|line| extremes(line.iter().copied()))
            .map(|[low, high]| high - low)
            .fold(0.0, f64::max)
    }

    /// Half of the largest gap between the function and its chords, for these cells over part of the axis.
    pub fn error(&self, [segment, segments]: [usize; 2], cells: usize) -> f64 {
        let width = self.steps as f64 / (segments * cells) as f64;
        // Cells finer than the lines follow the square law.
        if width < 2.0 && cells > 1 {
            let coarser = (self.steps / (2 * segments)).max(1);
            return self.error([segment, segments], coarser) * (coarser as f64 / cells as f64).powi(2);
        }
        let mut worst = 0.0_f64;
        for line in &self.values {
            let at = |place: f64| {
                let step = (place as usize).min(self.steps - 1);
                line[step] + (place - step as f64) * (line[step + 1] - line[step])
            };
            for cell in segment * cells..(segment + 1) * cells {
                let (from, to) = (cell as f64 * width, (cell + 1) as f64 * width);
                let (start, slope) = (at(from), (at(to) - at(from)) / width);
                for step in
                    (from as usize + 1..(to.ceil() as usize).min(self.steps)).step_by(1 + width as usize / 48)
                {
                    worst = worst.max((line[step] - start - slope * (step as f64 - from)).abs());
                }
            }
        }
        0.5 * worst
    }

    /// For each of some equal segments, about the fewest cells that keep the error within `allowed`.
    pub fn cells(&self, segments: usize, allowed: f64) -> Vec<usize> {
        let of_segment = |segment: usize| {
            let (mut too_few, mut enough) = (0, 1);
            while enough < self.most_cells && self.error([segment, segments], enough) > allowed {
                (too_few, enough) = (enough, (2 * enough).min(self.most_cells));
            }
            while enough - too_few > 1 + enough / 64 {
                let middle = (too_few + enough) / 2;
                (too_few, enough) = if self.error([segment, segments], middle) > allowed {
                    (middle, enough)
                } else {
                    (too_few, middle)
                };
            }
            enough
        };
        (0..segments).map(of_segment).collect()
    }
}
