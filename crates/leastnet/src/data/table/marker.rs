//! Finds numbers that stand for a gap, such as −200 or 9999.

use std::collections::HashSet;

/// A column with fewer other values holds the levels of an experiment, which may lie anywhere.
const MANY_VALUES: usize = 10;
/// What a converter or a 16-bit or 32-bit field reads at its limit.
const LIMITS: [f64; 5] = [32_767.0, 32_768.0, 65_535.0, 2_147_483_647.0, 2_147_483_648.0];

/// A value at an end of its column, and far from the others.
pub(super) struct Marker {
    pub column: usize,
    pub value: f64,
    pub rows: usize,
    /// The least and greatest of the others.
    pub others: [f64; 2],
}

impl Marker {
    pub fn describe(&self, name: &str) -> String {
        let Self { value, rows, others: [low, high], .. } = self;
        format!(
            "{value} is in {rows} of the rows of `{name}`, whose other values run from {low} to {high}; if it marks a gap give --missing {value}, and if it is real give --keep {value}"
        )
    }
}

/// The three greatest distinct values, and how often the greatest occurs.
#[derive(Clone, Copy)]
struct Top {
    values: [f64; 3],
    rows: usize,
}

impl Top {
    #[inline]
    fn add(&mut self, value: f64) {
        let [first, second, third] = self.values;
        if value <= third {
        } else if value > first {
            *self = Self { values: [value, first, second], rows: 1 };
        } else if value == first {
            self.rows += 1;
        } else if value > second {
            self.values = [first, value, second];
        } else if value < second {
            self.values[2] = value;
        }
    }
}

/// The markers among `cells`, which holds row after row.
pub(super) fn find(cells: &[f64], width: usize) -> impl Iterator<Item = Marker> {
    let mut tops = vec![[Top { values: [f64::NEG_INFINITY; 3], rows: 0 }; 2]; width];
    for row in cells.chunks_exact(width) {
        for ([low, high], &value) in tops.iter_mut().zip(row) {
            low.add(-value);
            high.add(value);
        }
    }
    (0..2 * width).filter_map(move |at| {
        // The low end is mirrored, so that the marker is always above the others.
        let (column, side, sign) = (at / 2, at % 2, [-1.0, 1.0][at % 2]);
        let (Top { values: [end, next, third], rows }, least) =
            (tops[column][side], -tops[column][1 - side].values[0]);
        let others =
            cells[column..].iter().step_by(width).map(|value| sign * value).filter(|&value| value != end);
        let has_values = |count| {
            let mut seen = HashSet::new();
            others.clone().filter(|value| seen.insert(value.to_bits())).nth(count - 1).is_some()
        };
        let (gap, span) = (end - next, next - least);
        // One step of a series such as 1, 10, 100.
        let is_step = third > 0.0 && end / next <= 1.5 * next / third;
        if end == 0.0 || span <= 0.0 || is_step || gap < 0.02 * span {
            return None;
        }
        let is_usual = is_usual_marker(end.abs());
        let is_marker = (is_usual && gap > 10.0 * span && end.abs() > 900.0 && has_values(2))
            || (rows > 1
                && gap > 3.0 * (next - third).min(0.1 * span)
                && match is_usual || (next <= 0.0 && end > 0.0 && end.fract() == 0.0) {
                    // Such a value need not be so far out to be suspect.
                    true => gap > 0.5 * deviation(others.clone()),
                    false => gap > span,
                }
                && has_values(MANY_VALUES));
        let others = if side == 0 { [-next, -least] } else { [least, next] };
        is_marker.then_some(Marker { column, value: sign * end, rows, others })
    })
}

/// 99, 999.9, 9999, …, or the limit of a field.
fn is_usual_marker(size: f64) -> bool {
    size >= 99.0
        && (LIMITS.contains(&size) || size.to_string().chars().all(|digit| matches!(digit, '9' | '.')))
}

fn deviation(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let count = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / count;
    (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt()
}
