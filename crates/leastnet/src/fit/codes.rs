//! A curve whose input is a raw reading, but whose rows lie between the whole codes.

use crate::Samples;

/// The rows that a cubic passes through.
const NEIGHBOURS: usize = 4;
const MOST_CODES: f64 = 65_536.0;

/// A row for each whole code within the range, on cubics through the rows. To round the input alone would
/// add half a code of noise. `None` unless there is one input, with fractions, and each target only rises or only falls.
pub(super) fn on_whole_codes(samples: &Samples) -> Option<Samples> {
    if samples.input_names().len() > 1 || samples.rows().all(|row| row[0].fract() == 0.0) {
        return None;
    }
    let mut rows: Vec<&[f64]> = samples.rows().collect();
    rows.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let is_monotonic =
        |at: usize| rows.is_sorted_by(|a, b| a[at] < b[at]) || rows.is_sorted_by(|a, b| a[at] > b[at]);
    let (low, high, width) = (rows[0][0].ceil(), rows[rows.len() - 1][0].floor(), rows[0].len());
    if !(1.0..MOST_CODES).contains(&(high - low)) || !(0..width).all(is_monotonic) {
        return None;
    }
    let value = |code: f64, at: usize| {
        let above = rows.partition_point(|row| row[0] < code).max(1);
        let first = above.saturating_sub(NEIGHBOURS / 2).min(rows.len().saturating_sub(NEIGHBOURS));
        let near = &rows[first..rows.len().min(first + NEIGHBOURS)];
        // Lagrange's form.
        let weight = |own: f64| {
            near.iter()
                .filter(|row| row[0] != own)
                .map(|row| (code - row[0]) / (own - row[0]))
                .product::<f64>()
        };
        let [a, b] = [rows[above - 1][at], rows[above][at]];
        near.iter().map(|row| weight(row[0]) * row[at]).sum::<f64>().clamp(a.min(b), a.max(b))
    };
    let cells = (0..=(high - low) as u32)
        .map(|step| low + f64::from(step))
        .flat_map(|code| (0..width).map(move |at| if at == 0 { code } else { value(code, at) }));
    Some(samples.with_cells(cells.collect()))
}
