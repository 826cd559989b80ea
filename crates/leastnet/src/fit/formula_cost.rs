//! Roughly what a formula costs as it stands, in `f32` with the chip's own maths library.

use std::collections::BTreeSet;

use strum::EnumCount;

use crate::data::{Binary, Step, Unary};
use crate::{Chip, Cost, Formula};

/// Routines of about one cost.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, EnumCount)]
enum Routine {
    Add,
    Multiply,
    Divide,
    Root,
    Logarithm,
    Exponential,
    Circular,
    Inverse,
    Power,
}

/// Bytes of flash, and time for each call. `benchmarks/run prices library` prints these.
type Prices = [[u32; 2]; Routine::COUNT];

const AVR: Prices = [
    [400, 154],
    [400, 178],
    [410, 522],
    [268, 522],
    [1080, 2674],
    [1328, 2986],
    [914, 1882],
    [1066, 2970],
    [1876, 5826],
];
const CORTEX_M0: Prices = [
    [842, 83],
    [706, 127],
    [770, 399],
    [3902, 343],
    [4634, 3114],
    [4542, 2677],
    [7702, 2730],
    [4122, 3350],
    [6610, 9267],
];
/// The first three are single instructions.
const CORTEX_M4F: Prices =
    [[0, 1], [0, 1], [0, 1], [218, 18], [762, 85], [774, 78], [4162, 103], [486, 70], [2542, 261]];
/// A guess at the bytes of constants and the operations in a desktop library.
const HOST: Prices = [[0, 1], [0, 1], [0, 1], [0, 1], [300, 20], [300, 20], [300, 25], [100, 30], [600, 50]];

pub(super) fn estimate(formula: &Formula, chip: Chip) -> Option<Cost> {
    use Routine::{Add, Circular, Divide, Exponential, Inverse, Logarithm, Multiply, Power, Root};
    // With the bytes to call a routine or load a constant, and the share of a routine that no other one uses too.
    let (prices, call, own_share) = match chip {
        Chip::Avr => (AVR, 12, 0.3),
        Chip::CortexM0 => (CORTEX_M0, 6, 0.3),
        Chip::CortexM4f => (CORTEX_M4F, 4, 0.8),
        Chip::Host => (HOST, 0, 1.0),
        Chip::Ice40 => return None,
    };
    let (steps, mut varies, mut calls, mut constants) = (formula.steps(), Vec::new(), Vec::new(), 0);
    for step in steps {
        let operands = match *step {
            Step::Unary(_, a) => vec![a],
            Step::Binary(_, a, b) => vec![a, b],
            Step::Constant(_) | Step::Input(_) => Vec::new(),
        };
        varies.push(matches!(step, Step::Input(_)) || operands.iter().any(|&operand| varies[operand]));
        if !varies[varies.len() - 1] {
            continue;
        }
        constants += operands.iter().filter(|&&operand| !varies[operand]).count() as u32;
        calls.extend_from_slice(match *step {
            Step::Constant(_) | Step::Input(_) | Step::Unary(Unary::Neg | Unary::Abs, _) => &[],
            Step::Binary(Binary::Add | Binary::Sub | Binary::Min | Binary::Max, ..)
            | Step::Unary(Unary::Floor, _) => &[Add],
            Step::Binary(Binary::Mul, ..) => &[Multiply],
            Step::Binary(Binary::Div, ..) => &[Divide],
            Step::Binary(Binary::Pow, _, b) if steps[b] == Step::Constant(2.0) => &[Multiply],
            Step::Binary(Binary::Pow, _, b) if [3.0, 4.0].map(Step::Constant).contains(&steps[b]) => {
                &[Multiply, Multiply]
            }
            Step::Binary(Binary::Pow, ..) | Step::Unary(Unary::Cbrt, _) => &[Power],
            Step::Unary(Unary::Sqrt, _) => &[Root],
            Step::Unary(Unary::Ln | Unary::Log10 | Unary::Log2, _) => &[Logarithm],
            Step::Unary(Unary::Exp, _) => &[Exponential],
            Step::Unary(Unary::Sinh | Unary::Cosh | Unary::Tanh | Unary::Erf, _) => {
                &[Exponential, Divide, Add]
            }
            Step::Unary(Unary::Sin | Unary::Cos | Unary::Tan, _) => &[Circular],
            Step::Unary(Unary::Asin | Unary::Acos | Unary::Atan, _) | Step::Binary(Binary::Atan2, ..) => {
                &[Inverse]
            }
            // Two Newton steps from a logarithm.
            Step::Unary(Unary::Lambertw, _) => {
                &[Logarithm, Logarithm, Logarithm, Divide, Divide, Divide, Divide]
            }
        });
    }
    let sizes: Vec<u32> =
        BTreeSet::from_iter(&calls).into_iter().map(|&routine| prices[routine as usize][0]).collect();
    let (largest, all) = (sizes.iter().copied().max().unwrap_or(0), sizes.iter().sum::<u32>());
    let flash = largest
        + (own_share * f64::from(all - largest)) as u32
        + call * (calls.len() as u32 + constants)
        + 4 * constants;
    let loads = if chip == Chip::Host { 0 } else { constants + formula.inputs().len() as u32 + 2 };
    Some(Cost {
        fabric: None,
        flash: flash.max(2),
        ram: 0,
        cycles: (calls.iter().map(|&routine| prices[routine as usize][1]).sum::<u32>() + loads).max(1),
    })
}
