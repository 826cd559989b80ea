//! Functions of one value as tables.

use super::integer::{Lowering, TANH_EXPONENTS, power};
use crate::fit::sketch::{Node, Sketch};
use crate::fixed::{Axis, Grid, Op, Program, Word};

/// The largest second derivative of tanh.
const TANH_BEND: f64 = 0.77;

/// The table of a learned curve.
pub(super) struct Curve {
    node: usize,
    pub table: usize,
    /// Of the argument and of the entries.
    exponents: [i32; 2],
}

impl Curve {
    pub fn fill(&self, sketch: &Sketch, program: &mut Program) {
        if let Node::Curve(_, spline) = &sketch.nodes[self.node] {
            tabulate(&mut program.tables[self.table], self.exponents, |x| spline.value(x));
        }
    }
}

/// Each entry is moved toward the curve's middle points beside it, which halves the worst error of the chords.
fn tabulate(grid: &mut Grid, [argument, value]: [i32; 2], function: impl Fn(f64) -> f64) {
    let (axis, lag, scales) = (grid.axes[0], grid.lag(), [power(argument), power(-value)]);
    let halves: Vec<f64> = (0..=2 * axis.cells)
        .map(|half| function(axis.code_at(0.5 * half as f64 + lag) * scales[0]) * scales[1])
        .collect();
    let sag = |cell: usize| halves[2 * cell + 1] - 0.5 * (halves[2 * cell] + halves[2 * cell + 2]);
    let entry =
        |node: usize| halves[2 * node] + 0.25 * (sag(node.max(1) - 1) + sag(node.min(axis.cells - 1))) + 0.5;
    grid.entries = (0..=axis.cells).map(|node| entry(node).round() as i16).collect();
}

impl Lowering<'_> {
    /// An empty table over these codes. `bend` and `slope` are the output's, per code.
    fn table(&mut self, codes: [i32; 2], bend: f64, slope: f64) -> usize {
        let (width, word) = (f64::from(codes[1] - codes[0] + 1), self.goal.word);
        // The chord over a cell of width h is within h²·bend/16 of the curve, once it is centred.
        let cells = (width * (bend / (16.0 * self.precision.interpolation)).sqrt()).ceil().max(2.0);
        let axis = Axis::covering(codes, (cells as usize).min(if word == Word::I16 { 255 } else { 1024 }));
        self.shortfall += ((cells / axis.cells as f64).powi(2) - 1.0).max(0.0) * self.precision.interpolation;
        let is_fine = |bits: &u32| {
            slope * width / axis.cells as f64 / f64::from(1 << bits) <= 2.0 * self.precision.rounding
        };
        let fraction_bits =
            word.fraction_bits().iter().copied().rfind(is_fine).unwrap_or(word.fraction_bits()[0]);
        self.program.tables.push(Grid { axes: vec![axis], fraction_bits, entries: Vec::new() });
        self.program.tables.len() - 1
    }

    pub(super) fn curve(&mut self, at: usize, argument: usize, exponent: i32) -> usize {
        let (inner, scale) = (self.spans[argument][0], power(self.spans[argument][0]));
        let [low, high] = self.profile.nodes[argument].range.map(|end| end / scale);
        let margin = if let Node::Input(_) = self.sketch.nodes[argument] {
            1.0
        } else {
            8.0 + self.precision.headroom * (high - low)
        };
        let codes =
            [(low - margin).floor(), (high + margin).ceil()].map(|code| f64::from(code as i16) as i32);
        let value = self.make(argument, inner);
        let table = self.table(
            codes,
            self.profile.nodes[at].bend * scale * scale,
            self.profile.nodes[argument].effect * scale,
        );
        self.curves.push(Curve { node: at, table, exponents: [inner, exponent] });
        self.program.push(Op::Lookup(table, vec![value]))
    }

    /// All tanh nodes share one table, which ends where tanh is flat enough or no argument reaches.
    pub(super) fn tanh(&mut self, argument: usize) -> usize {
        let (nodes, headroom, scale) =
            (&self.profile.nodes, 1.0 + 2.0 * self.precision.headroom, power(TANH_EXPONENTS[0]));
        let table = self.tanh.unwrap_or_else(|| {
            let tanhs = self.sketch.nodes.iter().zip(nodes).filter_map(|(node, own)| {
                if let Node::Tanh(a) = *node { Some((own.effect, nodes[a].magnitude())) } else { None }
            });
            let (effect, reach) = tanhs
                .fold((0.0_f64, 0.0_f64), |most, (effect, reach)| (most.0.max(effect), most.1.max(reach)));
            let flat = 0.5 * libm::log(4.0 * effect / self.precision.interpolation).max(1.0);
            let end = (flat.min(reach * headroom + 0.01).min(7.0) / scale) as i32;
            let table = self.table([-end, end], TANH_BEND * effect * scale * scale, effect * scale);
            tabulate(&mut self.program.tables[table], TANH_EXPONENTS, libm::tanh);
            table
        });
        self.tanh = Some(table);
        let exponent = self.spans[argument][0].max(TANH_EXPONENTS[0]);
        let end = -f64::from(self.program.tables[table].axes[0].origin) * scale;
        let clamp = |side: usize| {
            (nodes[argument].range[side].abs() * headroom + 0.01 > end + scale)
                .then(|| (end / power(exponent)).floor())
        };
        let mut value = self.make(argument, exponent);
        if let ends @ ((Some(_), _) | (_, Some(_))) = (clamp(0), clamp(1)) {
            value = self.program.push(Op::Clamp(value, ends.0.map(|end| -end), ends.1));
        }
        value = self.shifted(value, exponent - TANH_EXPONENTS[0]);
        self.program.push(Op::Lookup(table, vec![value]))
    }
}
