//! From a table's sizes to its program.

use super::super::Goal;
use super::super::goal::Attempt;
use super::oracle;
use crate::fixed::{Axis, Grid, MOST_CELLS, MOST_RISE, Op, Program};
use crate::linear::extremes;
use crate::{Method, Result};

#[derive(Clone)]
pub(super) struct Plan {
    /// Each input, with the cells in each of its equal segments.
    pub axes: Vec<(usize, Vec<usize>)>,
    /// The steps from the least entry to the greatest.
    pub levels: f64,
    /// Of the main table's fractions.
    pub bits: u32,
}

impl Plan {
    pub fn entries(&self) -> usize {
        self.axes.iter().map(|(_, cells)| cells.iter().sum::<usize>() + 1).fold(1, usize::saturating_mul)
    }

    pub fn score(&self, goal: &Goal) -> f64 {
        if self.entries() > 4 * super::MOST_ENTRIES {
            return 1e30 * self.entries() as f64;
        }
        goal.options.score(goal.options.cost(&self.frame(goal).0))
    }

    /// The program without its main entries, and for each axis the input's code at each half of a cell.
    fn frame(&self, goal: &Goal) -> (Program, Vec<Vec<f64>>) {
        let (mut program, mut arguments, mut places) = (Program::new(goal.word), Vec::new(), Vec::new());
        let mut main = Grid { axes: Vec::new(), fraction_bits: self.bits, entries: Vec::new() };
        for (input, segments) in &self.axes {
            let (mut value, codes, cells) = (
                goal.read_input(&mut program, *input),
                goal.ports[*input].codes(),
                segments.iter().sum::<usize>().min(MOST_CELLS),
            );
            let (even, lag) = (Axis::covering(codes, segments.len()), main.lag());
            let halves = |axis: Axis| (0..=2 * axis.cells).map(move |half| 0.5 * half as f64 + lag);
            if segments.len() > 1 && even.cells == segments.len() && cells < MOST_CELLS {
                // Whole cells in each segment, so that the kinks of the stretch fall on entries of the main table.
                let (width, ends) = (1 << (MOST_RISE as usize / cells).ilog2(), running_totals(segments));
                let entries = ends.iter().map(|end| (end * width).min(cells * width - 1) as i16).collect();
                program.tables.push(Grid {
                    axes: vec![even],
                    fraction_bits: goal.word.fraction_bits()[0],
                    entries,
                });
                value = program.push(Op::Lookup(program.tables.len() - 1, vec![value]));
                let axis = Axis::covering([0, (cells * width - 1) as i32], cells);
                let code = |place: f64| {
                    let place = place + 0.5 / width as f64;
                    let segment = ends.partition_point(|&end| end as f64 <= place).min(segments.len()) - 1;
                    even.code_at(segment as f64 + (place - ends[segment] as f64) / segments[segment] as f64)
                };
                places.push(halves(axis).map(code).collect());
                main.axes.push(axis);
            } else {
                let axis = Axis::covering(codes, cells);
                places.push(halves(axis).map(|place| axis.code_at(place)).collect());
                main.axes.push(axis);
            }
            arguments.push(value);
        }
        main.entries = vec![0; main.axes.iter().map(|axis| axis.cells + 1).product()];
        main.entries[0] = if self.levels > MOST_RISE.into() { -1000 } else { self.levels as i16 };
        program.tables.push(main);
        let output = program.push(Op::Lookup(program.tables.len() - 1, arguments));
        program.outputs.push(output);
        (program, places)
    }

    pub fn build(&self, goal: &Goal) -> Result<Option<Attempt>> {
        let (mut program, places) = self.frame(goal);
        let last = program.tables.len() - 1;
        let main = &mut program.tables[last];
        let (strides, count, axes) = (main.strides(), main.entries.len(), main.axes.clone());
        let index = |entry: usize, axis: usize| entry / strides[axis] % (axes[axis].cells + 1);
        // The entries' points, and then for each axis the middles of the cells that follow them.
        let mut points = Vec::with_capacity((axes.len() + 1) * count * goal.ports.len());
        for (moved, entry) in (0..=axes.len()).flat_map(|moved| (0..count).map(move |entry| (moved, entry))) {
            let first = points.len();
            points.extend(goal.ports.iter().map(|port| port.clamped(0.5 * (port.range[0] + port.range[1]))));
            for (axis, (input, _)) in self.axes.iter().enumerate() {
                let half =
                    (2 * index(entry, axis) + usize::from(moved == axis + 1)).min(2 * axes[axis].cells);
                points[first + input] =
                    goal.ports[*input].offset + goal.ports[*input].scale * places[axis][half];
            }
        }
        let values = oracle(goal, &points)?;
        // Chords lie to one side of a curve. Half of their sag centres the largest error, and two thirds the mean.
        let share = if goal.budget.is_rms() { 2.0 / 3.0 } else { 0.5 };
        let sag = |entry: usize, axis: usize| {
            values[(axis + 1) * count + entry] - 0.5 * (values[entry] + values[entry + strides[axis]])
        };
        let centred = |entry: usize| {
            let beside = |axis: usize| {
                let (at, stride) = (index(entry, axis), strides[axis]);
                sag(entry - stride * usize::from(at > 0), axis)
                    + sag(entry - stride * usize::from(at == axes[axis].cells), axis)
            };
            values[entry] + 0.5 * share * (0..axes.len()).map(beside).sum::<f64>()
        };
        let entries: Vec<f64> = (0..count).map(centred).collect();
        let [low, high] = extremes(entries.iter().copied());
        let step = ((high - low) / self.levels).max(1e-6);
        let offset = if self.levels > MOST_RISE.into() { 0.5 * (low + high) } else { low };
        main.entries = entries.iter().map(|entry| ((entry - offset) / step).round() as i16).collect();
        let sizes: Vec<String> = axes.iter().map(|axis| (axis.cells + 1).to_string()).collect();
        let form =
            format!("{} entries{}", sizes.join(" x "), if last > 0 { ", unevenly spaced" } else { "" });
        let parameters = program.tables.iter().map(|grid| grid.entries.len()).sum::<usize>() + 2;
        Ok(program
            .is_well_formed(goal.ports.len())
            .then(|| goal.judge(program, [offset, step], Method::Table, form, parameters)))
    }
}

/// From 0 to the sum of all.
fn running_totals(counts: &[usize]) -> Vec<usize> {
    (0..=counts.len()).map(|end| counts[..end].iter().sum()).collect()
}
