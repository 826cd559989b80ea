//! Two-dimensional maps, whose first row and first column are the axes.

use super::Separator;
use super::cell::Cell;
use super::dialect::{Line, is_comment};
use super::kind::TableColumn;
use super::layout::{Layout, is_numbering};

/// A map is read as a row for each of its entries.
pub(super) struct Map {
    /// The field that holds a line's place on the vertical axis. The entries follow it.
    pub first: usize,
    pub axis: Vec<f64>,
}

impl Map {
    /// Unless `is_certain`, the corner must hold no number, and both axes must rise or fall throughout.
    pub fn find(lines: &[Line], separator: Separator, is_certain: bool) -> Option<(Self, Layout)> {
        let lines: Vec<&Line> = lines.iter().filter(|line| !is_comment(&line.texts[0])).collect();
        let last = lines.iter().rposition(|line| line.numbers() > 2)?;
        let first = lines[last].cells.iter().position(|cell| cell.number().is_some())?;
        let width = lines[last.saturating_sub(8)..=last].iter().map(|line| line.filled()).max()?;
        let place = |line: &Line| line.cells.get(first).and_then(|cell| cell.number());
        // Below another line of numbers, a line without its place is a row with a gap or a typo.
        let follows_numbers = |at: usize| at > 0 && lines[at - 1].numbers() + first + 1 >= width.max(4);
        let is_row =
            |at: usize| (place(lines[at]).is_some() || follows_numbers(at)) && lines[at].texts.len() >= width;
        let axis_of = |line: &Line| -> Option<Vec<f64>> {
            // Between spaces, an empty corner is no field at all.
            let start = if separator == Separator::Space && width > 3 && line.texts.len() + 1 == width {
                first
            } else {
                first + 1
            };
            line.cells.get(start..start + width - first - 1)?.iter().map(|cell| cell.number()).collect()
        };
        let above = (0..=last).rfind(|&at| !is_row(at));
        let (top, axis) = above.and_then(|at| Some((at, axis_of(lines[at])?))).or_else(|| {
            let at = above.map_or(0, |at| at + 1);
            axis_of(lines.get(at).filter(|_| is_certain)?).map(|axis| (at, axis))
        })?;
        let rows = &lines[top + 1..=last];
        let places: Vec<f64> = rows.iter().filter_map(|line| place(line)).collect();
        // In a table, a header would stand above the first row, and that row could have a gap or a typo.
        let has_header = top > 0 && lines[top - 1].numbers() == 0 && lines[top - 1].filled() >= width.max(3);
        let is_frame = is_numbering(&lines[top].texts) && places.first() == Some(&0.0) && is_steps(&places);
        let is_plausible = is_monotonic(&axis)
            && is_monotonic(&places)
            && rows.iter().all(|line| !line.cells[first..width].contains(&Cell::Text) || rows.len() > 3)
            && !has_header
            && !is_frame;
        if rows.is_empty() || !(is_certain || is_plausible) {
            return None;
        }
        let corner = lines[top].texts[first].split_once(['\\', '/']).map(|(down, across)| [down, across]);
        let [down, across] = corner
            .map(|names| names.map(str::trim))
            .filter(|[down, across]| down != across && down.len().min(across.len()) > 1)
            .unwrap_or(["row", "column"]);
        let layout = Layout {
            columns: [down, across, "value"].map(TableColumn::numbers).into(),
            header: Some(lines[top].clone()),
            first_data_line: lines[top].number + 1,
            width,
            fields: width,
        };
        Some((Self { first, axis }, layout))
    }
}

fn is_monotonic(values: &[f64]) -> bool {
    values.len() > 1 && (values.is_sorted_by(|a, b| a < b) || values.is_sorted_by(|a, b| a > b))
}

fn is_steps(values: &[f64]) -> bool {
    values.is_sorted_by(|a, b| a + 1.0 == *b)
}
