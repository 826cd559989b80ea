//! Random programs for the tests. None can overflow, and many come close.

use super::{Axis, Grid, Op, Program, Word};
use crate::random::{Purpose, Random};

pub const INPUTS: usize = 3;

fn random_grid(word: Word, spans: &[[f64; 2]], random: &mut Random) -> Grid {
    let most_cells = if spans.len() == 1 { 400 } else { 5 };
    let axes: Vec<Axis> = spans
        .iter()
        .map(|span| Axis::covering(span.map(|end| end as i32), 1 + random.below(most_cells)))
        .collect();
    let [low, high] = [[0, 255], [-128, 127], [0, 32_759], [-16_379, 16_379]][random.below(4)];
    let entries = (0..axes.iter().map(|axis| axis.cells + 1).product())
        .map(|_| [low, high, low + random.below((high - low) as usize) as i16][random.below(3)])
        .collect();
    Grid { axes, fraction_bits: word.fraction_bits()[random.below(word.fraction_bits().len())], entries }
}

/// It has two outputs, and every operation counts toward one of them or is left out.
pub fn program(word: Word, seed: u64) -> Program {
    let (mut random, mut program) = (Random::new(seed, Purpose::Wiring), Program::new(word));
    let mut values: Vec<usize> = (0..INPUTS).map(|input| program.push(Op::Input(input))).collect();
    if word == Word::F32 {
        values =
            values.into_iter().map(|input| program.push(Op::Clamp(input, Some(-2.0), Some(1.5)))).collect();
    }
    let fits = |span: [f64; 2], most: f64| span[0] >= -most - 1.0 && span[1] <= most;
    while values.len() < 24 {
        let (mut trial, spans) = (program.clone(), program.spans(INPUTS));
        let [a, b] = [3, values.len()].map(|among| values[values.len() - 1 - random.below(among)]);
        let size = if word == Word::F32 { 3.0 } else { libm::exp2(15.0 * random.signed().abs()) };
        let constant = word.nearest(size * random.signed());
        let product = if word == Word::I16 && random.below(4) > 0 { Op::Fraction } else { Op::Multiply };
        let value = match random.below(10) {
            0 => trial.push(Op::Add(a, b)),
            1 => trial.push(Op::Subtract(a, b)),
            2 => trial.with_constant(Op::Add, a, constant),
            3 | 4 => trial.push(product(a, b)),
            5 => trial.with_constant(
                product,
                a,
                if word == Word::F32 || random.below(2) == 0 {
                    constant
                } else {
                    256.0 * (127.0 * random.signed()).round()
                },
            ),
            6 => trial.push(Op::Clamp(
                a,
                (random.below(3) > 0).then_some(-constant.abs()),
                Some(word.nearest(size)),
            )),
            _ if word == Word::F32 => trial.push(Op::Tanh(a)),
            7 | 8 => {
                trial.push(Op::Shift(a, 3 - random.below(if word == Word::I16 { 12 } else { 22 }) as i32))
            }
            _ => {
                let arguments: Vec<usize> = [a, b, values[0], values[1]]
                    .into_iter()
                    .take(1 + random.below(4))
                    .filter(|&value| fits(spans[value], 32_767.0))
                    .collect();
                trial.tables.push(random_grid(
                    word,
                    &arguments.iter().map(|&value| spans[value]).collect::<Vec<_>>(),
                    &mut random,
                ));
                trial.push(Op::Lookup(trial.tables.len() - 1, arguments))
            }
        };
        let most = [32_767.0, 2_147_483_647.0, 100.0][word as usize];
        if trial.is_well_formed(INPUTS)
            && Some(trial.spans(INPUTS)[value]).is_some_and(|span| fits(span, most) && span[1] > span[0])
        {
            program = trial;
            values.push(value);
        }
    }
    let spans = program.spans(INPUTS);
    program.outputs =
        values.into_iter().rev().filter(|&value| fits(spans[value], 32_767.0)).take(2).collect();
    program.tidied()
}
