//! Points with one output's right values, in budgets.

use super::goal::Feed;
use super::sketch::{BLOCK, Line};
use crate::simd::Buffer;

#[derive(Clone)]
pub(super) struct Rows {
    feeds: Vec<Feed>,
    /// Row after row, in the user's units.
    pub points: Vec<f64>,
    pub targets: Vec<f64>,
    /// How much more than the budget a row may be off, where its target is only an estimate.
    pub leeways: Vec<f64>,
    /// 1 / (1 + leeway)
    pub gains: Vec<f64>,
    /// What sketches read: for each block of rows, a line for each input.
    lines: Buffer<Line>,
}

impl Rows {
    pub fn new(feeds: &[Feed]) -> Self {
        Self {
            feeds: feeds.to_vec(),
            points: Vec::new(),
            targets: Vec::new(),
            leeways: Vec::new(),
            gains: Vec::new(),
            lines: Buffer::new(64),
        }
    }

    pub fn len(&self) -> usize {
        self.targets.len()
    }

    pub fn point(&self, row: usize) -> &[f64] {
        &self.points[row * self.feeds.len()..][..self.feeds.len()]
    }

    pub fn push(&mut self, point: &[f64], target: f64, leeway: f64) {
        let (lane, values) =
            (self.len() % BLOCK, self.feeds.iter().zip(point).map(|(feed, &x)| feed.apply(x)));
        if lane == 0 {
            // Lanes without a row repeat the first, so that they add nothing to any range.
            values.for_each(|value| self.lines.push([value; BLOCK]));
        } else {
            let first = self.lines.len() - point.len();
            self.lines[first..].iter_mut().zip(values).for_each(|(line, value)| line[lane] = value);
        }
        self.points.extend(point);
        self.targets.push(target);
        self.leeways.push(leeway);
        self.gains.push((1.0 + leeway).recip());
    }

    pub fn take(&mut self, other: &Self, rows: &[usize]) {
        rows.iter().for_each(|&row| self.push(other.point(row), other.targets[row], other.leeways[row]));
    }

    /// The first rows alone.
    pub fn head(&self, count: usize) -> Self {
        let mut head = Self::new(&self.feeds);
        head.take(self, &Vec::from_iter(0..count.min(self.len())));
        head
    }

    pub fn blocks(&self) -> impl Iterator<Item = &[Line]> {
        self.lines.chunks_exact(self.feeds.len())
    }

    /// The largest residual, as a share of what its row allows.
    pub fn largest(&self, residuals: &[f64]) -> f64 {
        let sizes = residuals.iter().zip(&self.gains).map(|(residual, gain)| (residual * gain).abs());
        // The bits of sizes are in their order, with NaN on top.
        let largest = f64::from_bits(sizes.map(f64::to_bits).max().unwrap_or(0));
        if largest.is_nan() { f64::INFINITY } else { largest }
    }

    /// Up to `count` of the rows with residuals beyond `least`: the worst, and an even spread of the others.
    pub fn worst(&self, residuals: &[f64], count: usize, least: f64) -> Vec<usize> {
        let size = |row: usize| residuals[row].abs() * self.gains[row];
        let mut beyond: Vec<usize> = (0..self.len()).filter(|&row| size(row) > least).collect();
        beyond.sort_unstable_by(|&a, &b| size(b).total_cmp(&size(a)).then(a.cmp(&b)));
        let rest = beyond.split_off((count / 2).min(beyond.len()));
        beyond.extend(rest.iter().step_by(rest.len().div_ceil(count / 2).max(1)));
        beyond
    }
}
