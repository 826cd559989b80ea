//! Intervals and quantiles for sweeps.

use serde::Serialize;

/// The normal quantile of a 95% interval.
const Z: f64 = 1.959_963_984_540_054;

/// The median and spread of some runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// The least value.
    pub least: f64,
    /// The 10th percentile.
    pub low: f64,
    /// The median.
    pub median: f64,
    /// The 90th percentile.
    pub high: f64,
    /// The 95% interval of the median, from order statistics. With fewer than 6 runs it is unbounded.
    pub median_interval: [f64; 2],
}

impl Spread {
    /// `None` without any values.
    pub fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<f64> = values.collect();
        values.sort_unstable_by(f64::total_cmp);
        let (least, count) = (*values.first()?, values.len());
        let quantile = |share: f64| {
            let place = share * (count - 1) as f64;
            let (below, above) = (values[place.floor() as usize], values[place.ceil() as usize]);
            if below == above { below } else { below + place.fract() * (above - below) }
        };
        // The number of values below the true median is binomial.
        let rank = (0.5 * (count as f64 + 1.0 - Z * (count as f64).sqrt())) as usize;
        let median_interval = if rank == 0 || count < 6 {
            [f64::NEG_INFINITY, f64::INFINITY]
        } else {
            [values[rank - 1], values[count - rank]]
        };
        Some(Self { least, low: quantile(0.1), median: quantile(0.5), high: quantile(0.9), median_interval })
    }
}

/// Wilson's 95% interval of a share.
pub(crate) fn share_interval(hits: u64, trials: u64) -> [f64; 2] {
    let (hits, trials) = (hits as f64, trials as f64);
    let reach = Z * (hits * (trials - hits) / trials.max(1.0) + Z * Z / 4.0).sqrt();
    [-reach, reach].map(|side| ((hits + Z * Z / 2.0 + side) / (trials + Z * Z)).clamp(0.0, 1.0))
}

/// Whether two estimates differ by more than chance, given their 95% intervals (Newcombe's method).
///
/// The lower one was picked as the best of `groups`, so the 5% is shared among all pairs (Bonferroni).
pub(super) fn clearly_below(
    (low, low_interval): (f64, [f64; 2]),
    (high, high_interval): (f64, [f64; 2]),
    groups: usize,
) -> bool {
    if high_interval[0] == f64::INFINITY {
        return low_interval[1].is_finite();
    }
    let score = Z * (high - low) / (low_interval[1] - low).hypot(high - high_interval[0]);
    libm::erfc(score / std::f64::consts::SQRT_2) < 0.05 / (groups * (groups - 1) / 2) as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Purpose, Random};

    #[test]
    fn wilson_matches_newcombes_worked_examples() {
        for (hits, trials, expected) in
            [(81, 263, [0.2553, 0.3662]), (0, 20, [0.0, 0.1611]), (1, 29, [0.0061, 0.1718])]
        {
            let found = share_interval(hits, trials);
            assert!(
                (found[0] - expected[0]).abs() < 1e-4 && (found[1] - expected[1]).abs() < 1e-4,
                "{found:?}"
            );
        }
    }

    #[test]
    fn equal_settings_are_seldom_told_apart_and_unequal_ones_are() {
        let mut random = Random::new(1, Purpose::Weights);
        let mut estimate = |shift: f64| {
            let spread = Spread::of((0..100).map(|_| f64::from(random.signed_unit()) + shift)).unwrap();
            (spread.median, spread.median_interval)
        };
        let mut told_apart = |shift: f64| {
            let trial = |_: &i32| {
                let mut groups: Vec<_> =
                    (0..5).map(|at| estimate(if at == 0 { 0.0 } else { shift })).collect();
                groups.sort_by(|a, b| a.0.total_cmp(&b.0));
                groups[1..].iter().any(|&rival| clearly_below(groups[0], rival, 5))
            };
            (0..1000).filter(trial).count()
        };
        assert!(told_apart(0.0) < 70);
        assert!(told_apart(0.6) > 950);
    }
}
