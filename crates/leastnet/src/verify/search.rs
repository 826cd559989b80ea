//! Looks for the worst error: dense sampling with the faces and corners, and then local maximisation.

use rayon::prelude::*;

use super::{Subject, Truth};
use crate::fixed::{INPUT_SLACK, Simulator, Word};
use crate::random::{Purpose, Random};
use crate::{Column, Result};

/// The peaks that are climbed, and the steps and tries of each climb.
const PEAKS: usize = 96;
const STEPS: usize = 12;
const SHRINK: f64 = 0.6;

/// A point with its error.
#[derive(Clone, Debug)]
pub(crate) struct Worst {
    pub point: Vec<f64>,
    pub error: f64,
}

/// The corners, and then random points. With `to_faces`, half of those have some inputs at an end.
pub(crate) fn spread(inputs: &[Column], count: usize, to_faces: bool, random: &mut Random) -> Vec<f64> {
    let corners = if to_faces && inputs.len() + 2 <= count.ilog2() as usize { 1 << inputs.len() } else { 0 };
    let mut points = Vec::with_capacity(count * inputs.len());
    for row in 0..count {
        for (axis, input) in inputs.iter().enumerate() {
            let share = match row {
                _ if row < corners => (row >> axis & 1) as f64,
                _ if to_faces && row % 2 == 1 => {
                    0.5 + 0.5 * libm::sin(2.1 * random.signed().clamp(-0.748, 0.748)) * 1.000_01
                }
                _ => 0.5 + 0.5 * random.signed(),
            };
            let [low, high] = input.usual_range();
            points.push(input.clamped(low + share * (high - low)));
        }
    }
    points
}

impl Column {
    /// The nearest value that this input can take.
    pub(crate) fn clamped(&self, value: f64) -> f64 {
        if self.integer { value.round() } else { value }.clamp(self.range[0], self.range[1])
    }
}

/// Returns the highest peaks of the error, worst first. It takes about 1.5 × `count` values of the truth.
pub(crate) fn search(
    subject: Subject,
    truth: &Truth,
    landmarks: &[f64],
    count: usize,
    seed: u64,
) -> Result<Vec<Worst>> {
    let (inputs, mut random) = (subject.inputs, Random::new(seed, Purpose::Search));
    let mut points = spread(inputs, count, true, &mut random);
    points.extend(landmarks.iter().zip(inputs.iter().cycle()).map(|(&x, input)| input.clamped(x)));
    let errors = errors_at_edges(subject, truth, &mut points, &mut random)?;
    let mut order: Vec<usize> = (0..errors.len()).collect();
    order.select_nth_unstable_by(count / 50, |&a, &b| errors[b].total_cmp(&errors[a]));
    order[..count / 50].sort_unstable_by(|&a, &b| errors[b].total_cmp(&errors[a]).then(a.cmp(&b)));
    let mut radius = 2.0 * libm::pow(count as f64, -1.0 / inputs.len() as f64).min(0.1);
    let mut peaks = Vec::<Worst>::new();
    for &row in &order[..count / 50] {
        let point = &points[row * inputs.len()..][..inputs.len()];
        let is_near = |peak: &Worst| {
            (0..inputs.len()).all(|axis| {
                (peak.point[axis] - point[axis]).abs()
                    < radius * (inputs[axis].range[1] - inputs[axis].range[0])
            })
        };
        if peaks.len() < PEAKS && !peaks.iter().any(is_near) {
            peaks.push(Worst { point: point.to_vec(), error: errors[row] });
        }
    }
    for step in 0..STEPS {
        // Rounding makes each peak ragged, so the last steps spend all their tries on the highest ones.
        let climbing = if step < STEPS / 2 { peaks.len() } else { peaks.len().div_ceil(4) };
        let tries = (count / 2 / STEPS / climbing).max(8);
        points.clear();
        for peak in peaks[..climbing].iter().flat_map(|peak| std::iter::repeat_n(peak, tries)) {
            for (input, &x) in inputs.iter().zip(&peak.point) {
                let reach = (radius * (input.range[1] - input.range[0])).max(f64::from(input.integer));
                points.push(input.clamped(x + reach * random.signed()));
            }
        }
        let errors = errors_at_edges(subject, truth, &mut points, &mut random)?;
        for (at, (point, &error)) in points.chunks_exact(inputs.len()).zip(&errors).enumerate() {
            if error > peaks[at / tries].error {
                peaks[at / tries] = Worst { point: point.to_vec(), error };
            }
        }
        peaks.sort_by(|a, b| b.error.total_cmp(&a.error));
        radius *= SHRINK;
    }
    Ok(peaks)
}

/// Moves each point to a corner of the values that share its codes, where input rounding costs most.
fn errors_at_edges(
    subject: Subject,
    truth: &Truth,
    points: &mut [f64],
    random: &mut Random,
) -> Result<Vec<f64>> {
    let (inputs, word) = (subject.inputs, subject.program.word);
    let mut codes = Vec::with_capacity(points.len());
    for (x, input) in points.iter_mut().zip(inputs.iter().cycle()) {
        codes.push(word.encode(input, *x));
        if word != Word::F32 && !input.is_raw() {
            *x = input.clamped(
                word.decode(input, codes[codes.len() - 1])
                    + input.scale * INPUT_SLACK.copysign(random.signed_unit().into()),
            );
        }
    }
    let (mut errors, extra) = (truth.values(points, inputs.len(), subject.target)?, subject.wrapper_error());
    const ROWS_PER_TASK: usize = 1 << 14;
    errors.par_chunks_mut(ROWS_PER_TASK).zip(codes.par_chunks(ROWS_PER_TASK * inputs.len())).for_each(
        |(errors, codes)| {
            let results = Simulator::new(subject.program, subject.simd).run_codes(codes, inputs.len());
            errors.iter_mut().zip(results).for_each(|(error, code)| {
                *error = (word.decode(subject.output, code) - *error).abs() + extra
            });
        },
    );
    Ok(errors)
}

/// The RMS error on uniformly random points, and the same with four standard errors added.
pub(crate) fn sample_rms(subject: Subject, truth: &Truth, count: usize, seed: u64) -> Result<[f64; 2]> {
    let points = spread(subject.inputs, count, false, &mut Random::new(seed, Purpose::Search));
    let right = truth.values(&points, subject.inputs.len(), subject.target)?;
    let moment = |values: &[f64], power: i32| {
        values.iter().zip(&right).map(|(value, right)| (value - right).powi(power)).sum::<f64>()
            / count as f64
    };
    let values = subject.values(&points);
    let (square, fourth) = (moment(&values, 2), moment(&values, 4));
    Ok([square.sqrt(), (square + 4.0 * ((fourth - square * square).max(0.0) / count as f64).sqrt()).sqrt()])
}
