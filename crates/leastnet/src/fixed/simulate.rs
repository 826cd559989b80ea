//! Runs a program on many rows at once, with the bits that the emitted code gives.

use super::{Grid, MOST_AXES, Op, Program, Word};
use crate::simd::dispatch;
use crate::{Column, Simd};

/// Rows at once. A short program's values then stay in the first-level cache.
const BLOCK: usize = 128;

type Line = [i32; BLOCK];

pub(crate) struct Simulator<'a> {
    program: &'a Program,
    simd: Simd,
    /// A line for each operation. An `f32` is held as its bits.
    lines: Vec<Line>,
    /// Each table's entries, widened for gathering, and its strides.
    tables: Vec<(Vec<i32>, Vec<usize>)>,
}

impl<'a> Simulator<'a> {
    pub fn new(program: &'a Program, simd: Simd) -> Self {
        let line = |at| [program.constant_at(at).map_or(0, |value| literal(program.word, value)); BLOCK];
        let widen = |grid: &Grid| (grid.entries.iter().map(|&entry| entry.into()).collect(), grid.strides());
        Self {
            program,
            simd,
            lines: (0..program.ops.len()).map(line).collect(),
            tables: program.tables.iter().map(widen).collect(),
        }
    }

    /// `fill` gets an input, the first row of a block and room for its codes. `take` gets an output's likewise.
    #[inline(always)]
    pub fn run(
        &mut self,
        rows: usize,
        mut fill: impl FnMut(usize, usize, &mut [i32]),
        mut take: impl FnMut(usize, usize, &[i32]),
    ) {
        for first in (0..rows).step_by(BLOCK) {
            let count = BLOCK.min(rows - first);
            for (op, line) in self.program.ops.iter().zip(&mut self.lines) {
                if let Op::Input(input) = *op {
                    fill(input, first, &mut line[..count]);
                }
            }
            self.run_block();
            for (output, &value) in self.program.outputs.iter().enumerate() {
                take(output, first, &self.lines[value][..count]);
            }
        }
    }

    /// The codes of the outputs, for the codes of this many inputs. Both hold row after row.
    pub fn run_codes(&mut self, codes: &[i32], inputs: usize) -> Vec<i32> {
        let (rows, outputs) = (codes.len() / inputs, self.program.outputs.len());
        let mut results = vec![0; rows * outputs];
        let fill = |input: usize, first: usize, line: &mut [i32]| {
            line.iter_mut()
                .zip(codes[first * inputs..].chunks_exact(inputs))
                .for_each(|(slot, row)| *slot = row[input]);
        };
        self.run(rows, fill, |output, first, line| {
            results[first * outputs..]
                .chunks_exact_mut(outputs)
                .zip(line)
                .for_each(|(row, &code)| row[output] = code);
        });
        results
    }

    /// In the user's units. Rows of `points` start `pitch` apart, and `results` holds row after row.
    pub fn apply<T: Copy + Into<f64>>(
        &mut self,
        [inputs, outputs]: [&[Column]; 2],
        points: &[T],
        pitch: usize,
        results: &mut [f64],
    ) {
        let word = self.program.word;
        let fill = |input: usize, first: usize, codes: &mut [i32]| {
            for (code, row) in codes.iter_mut().zip(points[first * pitch..].chunks_exact(pitch)) {
                *code = word.encode(&inputs[input], row[input].into());
            }
        };
        let take = |output: usize, first: usize, codes: &[i32]| {
            for (&code, row) in
                codes.iter().zip(results[first * outputs.len()..].chunks_exact_mut(outputs.len()))
            {
                row[output] = word.decode(&outputs[output], code);
            }
        };
        self.run(points.len() / pitch, fill, take);
    }

    /// Nothing is checked here: the verifier proves that no value leaves its word.
    fn run_block(&mut self) {
        let (word, is_float) = (self.program.word, self.program.word == Word::F32);
        dispatch!(self.simd, _isa => for (at, op) in self.program.ops.iter().enumerate() {
            let (earlier, rest) = self.lines.split_at_mut(at);
            let line = &mut rest[0];
            match *op {
                Op::Input(_) | Op::Constant(_) => {}
                Op::Add(a, b) if is_float => floats(line, &earlier[a], &earlier[b], |a, b| a + b),
                Op::Add(a, b) => each(line, &earlier[a], &earlier[b], i32::wrapping_add),
                Op::Subtract(a, b) if is_float => floats(line, &earlier[a], &earlier[b], |a, b| a - b),
                Op::Subtract(a, b) => each(line, &earlier[a], &earlier[b], i32::wrapping_sub),
                Op::Multiply(a, b) if is_float => floats(line, &earlier[a], &earlier[b], |a, b| a * b),
                Op::Multiply(a, b) => each(line, &earlier[a], &earlier[b], i32::wrapping_mul),
                Op::Fraction(a, b) => each(line, &earlier[a], &earlier[b], |a, b| (a.wrapping_mul(b) >> 15).min(32_767)),
                Op::Shift(a, by) => each(line, &earlier[a], &earlier[a], |a, _| (a << by.max(0)) >> (-by).max(0)),
                Op::Clamp(a, low, high) if is_float => {
                    let (low, high) = (low.unwrap_or(f64::NEG_INFINITY) as f32, high.unwrap_or(f64::INFINITY) as f32);
                    floats(line, &earlier[a], &earlier[a], |a, _| if a > low { a.min(high) } else { low });
                }
                Op::Clamp(a, low, high) => {
                    let (low, high) = (low.map_or(i32::MIN, |low| literal(word, low)), high.map_or(i32::MAX, |high| literal(word, high)));
                    each(line, &earlier[a], &earlier[a], |a, _| a.max(low).min(high));
                }
                Op::Lookup(table, ref arguments) => look_up(&self.program.tables[table], &self.tables[table], arguments, earlier, line),
                Op::Tanh(a) => floats(line, &earlier[a], &earlier[a], |a, _| rational_tanh(a)),
            }
        });
    }
}

fn literal(word: Word, value: f64) -> i32 {
    if word == Word::F32 { (value as f32).to_bits() as i32 } else { value as i32 }
}

#[inline(always)]
fn each(line: &mut Line, a: &Line, b: &Line, operation: impl Fn(i32, i32) -> i32) {
    for row in 0..BLOCK {
        line[row] = operation(a[row], b[row]);
    }
}

#[inline(always)]
fn floats(line: &mut Line, a: &Line, b: &Line, operation: impl Fn(f32, f32) -> f32) {
    each(
        line,
        a,
        b,
        #[inline(always)]
        |a, b| operation(f32::from_bits(a as u32), f32::from_bits(b as u32)).to_bits() as i32,
    );
}

/// The tanh of the emitted code, operation for operation.
#[inline(always)]
pub(crate) fn rational_tanh(x: f32) -> f32 {
    let u = 0.25 * x.clamp(-9.0, 9.0);
    let s = u * u;
    let (p, q) = (u * (945.0 + s * (105.0 + s)), 945.0 + s * (420.0 + s * 15.0));
    let (p2, q2) = (2.0 * p * q, p * p + q * q);
    2.0 * p2 * q2 / (p2 * p2 + q2 * q2)
}

#[inline(always)]
fn look_up(
    grid: &Grid,
    (entries, strides): &(Vec<i32>, Vec<usize>),
    arguments: &[usize],
    earlier: &[Line],
    line: &mut Line,
) {
    let (mut places, mut fractions, axes) = ([0; BLOCK], [[0; BLOCK]; MOST_AXES], arguments.len());
    let mask = 0x1_0000 - (0x1_0000 >> grid.fraction_bits);
    for axis in 0..axes {
        let ([first, last], gain, stride) =
            (grid.axes[axis].domain(), grid.axes[axis].gain as i32, strides[axis] as i32);
        for row in 0..BLOCK {
            let position = (earlier[arguments[axis]][row].max(first).min(last) - first) * gain;
            places[row] += (position >> 16) * stride;
            fractions[axis][row] = position & mask;
        }
    }
    // Corners come in binary order. Each pair is merged as soon as it is complete, as in a counter.
    let mut waiting = [[0_i32; BLOCK]; MOST_AXES];
    for corner in 0..1_usize << axes {
        let offset: usize = (0..axes).map(|bit| (corner >> bit & 1) * strides[axes - 1 - bit]).sum();
        let entries = &entries[offset..];
        for row in 0..BLOCK {
            line[row] = entries[(places[row] as usize).min(entries.len() - 1)];
        }
        let merges = corner.trailing_ones() as usize;
        for (lower, fraction) in waiting[..merges].iter().zip(fractions[..axes].iter().rev()) {
            for row in 0..BLOCK {
                line[row] = lower[row]
                    .wrapping_add(line[row].wrapping_sub(lower[row]).wrapping_mul(fraction[row]) >> 16);
            }
        }
        if merges < axes {
            waiting[merges] = *line;
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_emitted_tanh_is_within_its_stated_error() {
        let errors = (0..12_f32.to_bits())
            .step_by(97)
            .map(f32::from_bits)
            .map(|x| f64::from(super::rational_tanh(x)) - f64::from(x).tanh());
        assert!(errors.fold(0.0_f64, |worst, error| worst.max(error.abs())) < 4e-7);
    }
}
