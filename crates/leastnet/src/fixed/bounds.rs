//! Encloses a program's values over a box, roundings included, and proves that none overflows.

use super::enclosure::Enclosure;
use super::{Axis, Grid, MOST_AXES, Op, Program, Simulator, Word};
use crate::Simd;
use crate::data::{Binary, Interval, Number, Unary};
use crate::linear::extremes;
use crate::random::{Purpose, Random};

/// Operations × boxes that a proof against overflow may take.
const WORK: usize = 600_000;
/// Beyond this many entries, a lookup is bounded by its whole table.
const MOST_ENTRIES: usize = 600;
/// The emitted tanh is within 4e-7 of the true one on every f32. The rest allows for fused multiply-adds.
const TANH_ERROR: f64 = 1e-6;

impl Program {
    /// Sets `values` to an enclosure of each operation's result.
    pub(crate) fn enclose(&self, inputs: &[Enclosure], values: &mut Vec<Enclosure>) {
        let floor = |value: Enclosure| value.shifted(Interval::new(-1.0, 0.0));
        values.clear();
        for op in &self.ops {
            let value = match *op {
                Op::Input(input) => inputs[input],
                Op::Constant(value) => Enclosure::constant(value),
                Op::Add(a, b) => values[a].plus(&values[b]),
                Op::Subtract(a, b) => values[a].binary(Binary::Sub, &values[b]),
                Op::Multiply(a, b) => values[a].times(&values[b]),
                Op::Fraction(a, b) => {
                    // The one product that is cut, 32768, is within the floor's allowance of 32767.
                    floor(values[a].times(&values[b]).scaled(1.0 / 32_768.0))
                        .within(Interval::new(-32_767.0, 32_767.0))
                }
                Op::Shift(a, by) if by >= 0 => values[a].scaled(f64::from(1 << by)),
                Op::Shift(a, by) => floor(values[a].scaled(f64::from(1 << -by).recip())),
                Op::Clamp(a, low, high) => [(Binary::Max, low), (Binary::Min, high)].into_iter().fold(
                    values[a],
                    |value, (side, end)| {
                        end.map_or(value, |end| value.binary(side, &Enclosure::constant(end)))
                    },
                ),
                Op::Lookup(table, ref arguments) => look_up(&self.tables[table], arguments, values),
                Op::Tanh(a) => values[a].unary(Unary::Tanh).shifted(Interval::new(-TANH_ERROR, TANH_ERROR)),
            };
            values.push(match (self.word, op) {
                (Word::F32, Op::Add(..) | Op::Subtract(..) | Op::Multiply(..)) => {
                    let rounding =
                        0.5 * f64::from(f32::EPSILON) * value.span.magnitude() + f64::from(f32::MIN_POSITIVE);
                    value.shifted(Interval::new(-rounding, rounding))
                }
                (Word::F32, _) => value,
                _ => Enclosure {
                    span: Interval::new(
                        value.span.low.ceil(),
                        value.span.high.floor().max(value.span.low.ceil()),
                    ),
                    ..value
                },
            });
        }
    }

    /// Whether no value can leave its type or its table, whatever the inputs.
    pub(crate) fn never_overflows(&self, inputs: usize) -> bool {
        let short = Interval::new(-32_768.0, 32_767.0);
        let (any_input, word) = match self.word {
            Word::I16 => (short, short),
            Word::I32 => (short, Interval::new(i32::MIN.into(), i32::MAX.into())),
            Word::F32 => (
                Interval::new(f32::MIN.into(), f32::MAX.into()),
                Interval::new(f32::MIN.into(), f32::MAX.into()),
            ),
        };
        let mut limits = vec![word; self.ops.len()];
        self.outputs.iter().for_each(|&value| limits[value] = any_input);
        for op in &self.ops {
            let Op::Lookup(table, arguments) = op else { continue };
            for (axis, &value) in self.tables[*table].axes.iter().zip(arguments) {
                let [first, last] = axis.domain().map(f64::from);
                limits[value] = limits[value].clamp(Interval::new(first, last));
            }
        }
        self.stays_within(&limits, vec![any_input; inputs], WORK)
    }

    /// For an integer program that never overflows, a range of each value. It has the fewest bits that a short proof reaches.
    pub(crate) fn proved_ranges(&self) -> Vec<[i64; 2]> {
        const SAMPLES: usize = 4096;
        let inputs = self
            .ops
            .iter()
            .filter_map(|op| if let Op::Input(input) = op { Some(input + 1) } else { None })
            .max()
            .unwrap_or(1);
        let (whole, mut values) = (vec![Interval::new(-32_768.0, 32_767.0); inputs], Vec::new());
        self.enclose_box(&self.telling_inputs(whole.clone()), &mut values);
        let word = Interval::new(f64::from(i32::MIN), f64::from(i32::MAX));
        let word = if self.word == Word::I16 { whole[0] } else { word };
        let mut ranges: Vec<Interval> = values.iter().map(|value| value.span.clamp(word)).collect();
        // The box ends where an input's clamp does, but the input itself can be anything.
        ranges
            .iter_mut()
            .zip(&self.ops)
            .filter(|(_, op)| matches!(op, Op::Input(_)))
            .for_each(|(range, _)| *range = whole[0]);
        // A sample shows how many bits each value may need. Each is then proved by itself, since one may fail.
        let mut random = Random::shared(Purpose::Search);
        let codes: Vec<i32> =
            (0..SAMPLES * inputs).map(|_| ((1.5 * 32_768.0 * random.signed()) as i16).into()).collect();
        let every = Self { outputs: (0..self.ops.len()).collect(), ..self.clone() };
        let results = Simulator::new(&every, Simd::default()).run_codes(&codes, inputs);
        let mut doubtful = Vec::new();
        for (at, range) in ranges.iter().enumerate() {
            let [low, high] =
                extremes(results[at..].iter().step_by(self.ops.len()).map(|&value| value.into()));
            let reach = ((high + 1.0).max(-low) as u64).next_power_of_two() as f64;
            doubtful.extend(
                (range.low < -reach || range.high >= reach)
                    .then_some((at, Interval::new(-reach, reach - 1.0))),
            );
        }
        for &(at, aim) in &doubtful {
            let part = every.only(at);
            let mut limits = vec![Interval::new(f64::MIN, f64::MAX); part.ops.len()];
            limits[part.outputs[0]] = aim;
            if part.stays_within(&limits, whole.clone(), WORK / doubtful.len().max(4)) {
                ranges[at] = ranges[at].clamp(aim);
            }
        }
        ranges.into_iter().map(|range| [range.low as i64, range.high as i64]).collect()
    }

    fn enclose_box(&self, sides: &[Interval], values: &mut Vec<Enclosure>) {
        self.enclose(
            &sides.iter().enumerate().map(|(axis, &side)| Enclosure::along(axis, side)).collect::<Vec<_>>(),
            values,
        );
    }

    /// Whether each value stays within its limit over a box of inputs. Boxes in doubt are halved.
    fn stays_within(&self, limits: &[Interval], whole: Vec<Interval>, work: usize) -> bool {
        let (inputs, mut boxes, mut values) = (whole.len(), vec![self.telling_inputs(whole)], Vec::new());
        let mut excess = |sides: &[Interval]| {
            self.enclose_box(sides, &mut values);
            values
                .iter()
                .zip(limits)
                .map(|(value, limit)| {
                    ((value.span.high - limit.high).max(limit.low - value.span.low) / limit.width().max(1.0))
                        .max(0.0)
                })
                .sum::<f64>()
        };
        if excess(&boxes[0]) == 0.0 {
            return true;
        }
        for _ in 0..work / (2 * inputs * self.ops.len()) {
            let Some(sides) = boxes.pop() else { return true };
            let halve = |axis: usize| {
                let mut halves = [sides.clone(), sides.clone()];
                (halves[0][axis].high, halves[1][axis].low) = (sides[axis].middle(), sides[axis].middle());
                halves.map(|half| (excess(&half), half))
            };
            let splits =
                (0..inputs).map(halve).min_by(|a, b| (a[0].0 + a[1].0).total_cmp(&(b[0].0 + b[1].0)));
            boxes.extend(
                splits.into_iter().flatten().filter(|(excess, _)| *excess != 0.0).map(|(_, half)| half),
            );
        }
        boxes.is_empty()
    }

    /// An input that is read only through one clamp gives nothing new beyond the clamp's ends.
    fn telling_inputs(&self, mut sides: Vec<Interval>) -> Vec<Interval> {
        let uses = self.uses();
        for op in &self.ops {
            if let Op::Clamp(a, Some(low), Some(high)) = *op
                && let Op::Input(input) = self.ops[a]
                && uses[a] == 1
                && self.ops.iter().filter(|other| **other == Op::Input(input)).count() == 1
            {
                sides[input] = sides[input].clamp(Interval::new(low, high));
            }
        }
        sides
    }
}

/// The interpolated surface has its slopes among the differences of the entries that the box touches.
fn look_up(grid: &Grid, arguments: &[usize], values: &[Enclosure]) -> Enclosure {
    let (axes, strides) = (arguments.len(), grid.strides());
    let mut positions = [Enclosure::constant(0.0); MOST_AXES];
    let (mut first, mut counts) = ([0; MOST_AXES], [1; MOST_AXES]);
    for (axis, &Axis { origin, gain, cells }) in grid.axes.iter().enumerate() {
        let exact = values[arguments[axis]]
            .shifted(Interval::point(-f64::from(origin)))
            .scaled(f64::from(gain) / 65_536.0);
        let position =
            exact.shifted(Interval::new(1.0 / 65_536.0 - f64::from(1 << grid.fraction_bits).recip(), 0.0));
        positions[axis] = position.within(Interval::new(0.0, cells as f64));
        let [low, high] =
            [positions[axis].span.low, positions[axis].span.high].map(|end| (end as usize).min(cells - 1));
        (first[axis], counts[axis]) = (low, high - low + 2);
    }
    if counts.iter().product::<usize>() > MOST_ENTRIES {
        let [low, high] = grid.span();
        return Enclosure::of(Interval::new(low.into(), high.into()));
    }
    let nothing = Interval::new(f64::INFINITY, f64::NEG_INFINITY);
    let widen =
        |span: &mut Interval, value: f64| *span = Interval::new(span.low.min(value), span.high.max(value));
    let (mut span, mut slopes, mut at_anchor) = (nothing, [nothing; MOST_AXES], 0.0);
    for number in 0..counts.iter().product() {
        let (mut rest, mut place, mut weight, mut is_inner) = (number, 0, 1.0, [false; MOST_AXES]);
        for axis in 0..axes {
            let index = first[axis] + rest % counts[axis];
            (is_inner[axis], rest) = (rest % counts[axis] + 1 < counts[axis], rest / counts[axis]);
            place += index * strides[axis];
            weight *= (1.0 - (positions[axis].anchor() - index as f64).abs()).max(0.0);
        }
        let entry = f64::from(grid.entries[place]);
        widen(&mut span, entry);
        at_anchor += weight * entry;
        (0..axes).filter(|&axis| is_inner[axis]).for_each(|axis| {
            widen(&mut slopes[axis], f64::from(grid.entries[place + strides[axis]]) - entry)
        });
    }
    // Each axis floors once. 1e-6 covers the rounding of the sum above.
    let start = Enclosure::of(Interval::new(at_anchor - axes as f64 - 1e-6, at_anchor + 1e-6));
    (0..axes).fold(start, |sum, axis| sum.plus(&positions[axis].leaning(slopes[axis]))).within(span)
}

#[cfg(test)]
impl Program {
    /// Each operation's least and greatest value, for any inputs.
    pub(crate) fn spans(&self, inputs: usize) -> Vec<[f64; 2]> {
        let mut values = Vec::new();
        self.enclose(&vec![Enclosure::of(Interval::new(-32_768.0, 32_767.0)); inputs], &mut values);
        values.iter().map(|value| [value.span.low, value.span.high]).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixed::random::{INPUTS, program};

    proptest! {
        #![proptest_config(crate::reference::seeded(600))]

        #[test]
        fn enclosures_hold_what_the_simulator_gives(seed: u64, is_narrow: bool, codes: [i16; INPUTS], reaches in [0..15_u32, 0..15, 0..15]) {
            let program = program(if is_narrow { Word::I16 } else { Word::I32 }, seed);
            let side = |axis: usize| [-(1_i16 << reaches[axis]), 5].map(|reach: i16| f64::from(codes[axis].saturating_add(reach)));
            let (sides, mut values) = ([0, 1, 2].map(side).map(|[low, high]| Interval::new(low, high)), Vec::new());
            program.enclose(&[0, 1, 2].map(|axis| Enclosure::along(axis, sides[axis])), &mut values);
            let results = Simulator::new(&program, crate::Simd::default()).run_codes(&codes.map(i32::from), INPUTS);
            for (found, result) in program.outputs.iter().map(|&output| values[output]).zip(results) {
                let lean = |axis: usize| found.slopes[axis] * (f64::from(codes[axis]) - sides[axis].middle()) / (0.5 * sides[axis].width());
                prop_assert!((found.centre + (0..INPUTS).map(lean).sum::<f64>() - f64::from(result)).abs() <= found.radius + 1e-6);
                prop_assert!(found.span.contains(result.into()));
            }
        }
    }

    #[test]
    fn an_overflow_at_one_corner_is_not_proved_away() {
        for (bias, is_safe) in [(0.0, false), (-1.0, true)] {
            // Only −32768 × −32768 reaches 32768.
            let ops = vec![
                Op::Input(0),
                Op::Input(1),
                Op::Multiply(0, 1),
                Op::Constant(bias),
                Op::Add(2, 3),
                Op::Shift(4, -15),
            ];
            assert_eq!(
                Program { word: Word::I32, ops, tables: Vec::new(), outputs: vec![5] }.never_overflows(2),
                is_safe
            );
        }
    }
}
