//! Plots as inline SVG. Colours are classes of the page's style sheet, so that they suit light and dark.

use std::fmt::Write;

use maud::{Markup, html};

use super::axis::{Axis, CHARACTER};
use super::short;
use crate::text::figure;

const SIZE: [f64; 2] = [380.0, 280.0];
const TOP: f64 = 10.0;
const BOTTOM: f64 = 44.0;
/// Evenly spaced colours of the viridis map (van der Walt and Smith, CC0).
pub(super) const RAMP: [&str; 10] = [
    "#440154", "#482878", "#3e4989", "#31688e", "#26828e", "#1f9e89", "#35b779", "#6ece58", "#b5de2b",
    "#fde725",
];

pub(super) type Point = [f64; 2];

pub(super) struct Plot {
    pub x: Axis,
    pub y: Axis,
    left: f64,
    size: [f64; 2],
    /// What goes below it.
    notes: Vec<Markup>,
}

/// The class of the nth colour.
pub(super) fn colour(at: usize) -> String {
    format!("c{}", at % 8)
}

/// The place in [`RAMP`] of a share from 0 to 1.
pub(super) fn level(share: f64) -> Option<usize> {
    (!share.is_nan()).then(|| ((share * RAMP.len() as f64) as usize).min(RAMP.len() - 1))
}

/// A path for each level that occurs in a grid, whose rows run upward. A cell is a unit square.
pub(super) fn regions(levels: &[Option<usize>], columns: usize) -> std::collections::BTreeMap<usize, String> {
    let mut paths = std::collections::BTreeMap::<usize, String>::new();
    for (y, row) in levels.chunks(columns).rev().enumerate() {
        let mut x = 0;
        for run in row.chunk_by(|a, b| a == b) {
            if let Some(level) = run[0] {
                _ = write!(paths.entry(level).or_default(), "M{x} {y}h{0}v1h-{0}z", run.len());
            }
            x += run.len();
        }
    }
    paths
}

impl Plot {
    pub fn new(x: Axis, y: Axis) -> Self {
        let height = SIZE[1] - TOP - BOTTOM;
        let widest = |ticks: &[(f64, String)]| {
            CHARACTER * ticks.iter().map(|(_, label)| label.chars().count()).max().unwrap_or(0) as f64
        };
        let left = 30.0 + widest(&y.ticks(height, false));
        let right = (0.5 * widest(&x.ticks(SIZE[0] - left - 40.0, true))).max(12.0);
        Self { x, y, left, size: [SIZE[0] - left - right, height], notes: Vec::new() }
    }

    /// Far points are drawn just outside, where they are clipped.
    fn place(&self, [x, y]: Point) -> String {
        let [x, y] = [self.x.share(x), 1.0 - self.y.share(y)].map(|share| share.clamp(-2.0, 3.0));
        format!("{:.1} {:.1}", x * self.size[0], y * self.size[1])
    }

    fn path(&self, points: impl IntoIterator<Item = Point>) -> String {
        let places: Vec<String> = points
            .into_iter()
            .filter(|point| !point.iter().any(|x| x.is_nan()))
            .map(|point| self.place(point))
            .collect();
        if places.is_empty() { String::new() } else { format!("M{}", places.join(" ")) }
    }

    pub fn line(&self, class: &str, points: impl IntoIterator<Item = Point>) -> Markup {
        self.lines(class, [points])
    }

    pub fn lines(
        &self,
        class: &str,
        lines: impl IntoIterator<Item = impl IntoIterator<Item = Point>>,
    ) -> Markup {
        html! { path.line.(class) d=(lines.into_iter().map(|line| self.path(line)).collect::<String>()) {} }
    }

    /// Across the whole plot, at this height.
    pub fn level_line(&self, class: &str, y: f64) -> Markup {
        self.line(class, self.x.range.map(|x| [x, y]))
    }

    /// Many dots are small and pale. A rim sets them off from a coloured ground.
    pub fn dots(&self, class: &str, points: impl IntoIterator<Item = Point>, has_rim: bool) -> Markup {
        let dots: Vec<String> =
            points.into_iter().map(|point| self.path([point])).filter(|dot| !dot.is_empty()).collect();
        let (width, path) = (
            if dots.len() < 40 {
                7.0
            } else if dots.len() < 400 {
                4.5
            } else {
                3.0
            },
            dots.join("h0") + if dots.is_empty() { "" } else { "h0" },
        );
        html! {
            @if has_rim { path.rim d=(path) stroke-width=(width + 2.0) {} }
            path.dots.(class) d=(path) stroke-width=(width) opacity=[(!has_rim && dots.len() >= 40).then_some(0.7)] {}
        }
    }

    pub fn ring(&self, point: Point) -> Markup {
        let ring = format!("M{}m-7 0a7 7 0 1 0 14 0a7 7 0 1 0-14 0", self.place(point));
        html! { path.rim d=(ring) stroke-width="4" {} path.line.c1 d=(ring) {} }
    }

    /// Each is given by two opposite corners.
    pub fn boxes(&self, class: &str, boxes: impl IntoIterator<Item = [Point; 2]>) -> Markup {
        let outline = |[[left, low], [right, high]]: [Point; 2]| {
            self.path([[left, low], [right, low], [right, high], [left, high]]) + "z"
        };
        html! { path.area.(class) d=(boxes.into_iter().map(outline).collect::<String>()) {} }
    }

    /// A grid over the whole plot, row after row from the bottom. `paint` draws the path of a level.
    pub fn cells(
        &self,
        levels: &[Option<usize>],
        columns: usize,
        paint: impl Fn(usize, &str) -> Markup,
    ) -> Markup {
        let scale = format!(
            "scale({} {})",
            (self.size[0] / columns as f64) as f32,
            (self.size[1] / (levels.len() / columns) as f64) as f32
        );
        html! { g.cells transform=(scale) { @for (level, path) in regions(levels, columns) { (paint(level, &path)) } } }
    }

    pub fn heat(&self, levels: &[Option<usize>], columns: usize) -> Markup {
        self.cells(levels, columns, |level, path| html! { path d=(path) fill=(RAMP[level]) {} })
    }

    /// A text in the middle of a cell of this level.
    pub fn cell_text(&self, point: Point, level: usize, text: &str) -> Markup {
        let style = if level > 5 { "fill:#000" } else { "fill:#fff" };
        html! { text transform={"translate(" (self.place(point)) ")"} dy="4" text-anchor="middle" style=(style) { (text) } }
    }

    /// Each entry is a colour's class and what it stands for.
    pub fn legend(mut self, entries: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        self.notes.push(html! { div.legend { @for (class, name) in entries { span { i.(class.as_ref()) {} (short(name.as_ref(), 40)) } } } });
        self
    }

    pub fn ramp(mut self, scale: &Axis) -> Self {
        let [low, high] = scale
            .range
            .map(|end| format!("{:?}", figure(end).parse().unwrap_or(end)).trim_end_matches(".0").to_owned());
        self.notes.push(html! { div.legend {
            span { (short(&scale.name, 40)) }
            span.ramp { (low) " " @for colour in RAMP { i style={"color:" (colour)} {} } " " (high) }
        } });
        self
    }

    pub fn note(mut self, text: &str) -> Self {
        self.notes.extend((!text.is_empty()).then(|| html! { p { (short(text, 400)) } }));
        self
    }

    pub fn figure(&self, title: &str, content: Markup) -> Markup {
        let (Self { left, size: [width, height], .. }, title) = (self, short(title, 80));
        let across: Vec<_> = self
            .x
            .ticks(*width, true)
            .into_iter()
            .map(|(x, label)| ((left + width * self.x.share(x)) as f32, label))
            .collect();
        let up: Vec<_> = self
            .y
            .ticks(*height, false)
            .into_iter()
            .map(|(y, label)| ((TOP + height * (1.0 - self.y.share(y))) as f32, label))
            .collect();
        let rules = across
            .iter()
            .map(|(x, _)| format!("M{x} {TOP}v{}", height + 4.0))
            .chain(up.iter().map(|(y, _)| format!("M{} {y}h{}", left - 4.0, width + 4.0)));
        html! { figure {
            figcaption { (title) }
            svg viewBox={"0 0 " (SIZE[0]) " " (SIZE[1])} role="img" aria-label=(title) {
                path.grid d={(rules.collect::<String>()) "M" (left) " " (TOP) "h" (width) "v" (height) "H" (left) "z"} {}
                @for (x, label) in &across { text x=(x) y=(TOP + height + 18.0) text-anchor="middle" { (label) } }
                @for (y, label) in &up { text x=(left - 7.0) y=(y + 4.0) text-anchor="end" { (label) } }
                text.name x=(left + 0.5 * width) y=(SIZE[1] - 7.0) text-anchor="middle" { (short(&self.x.name, 40)) }
                text.name transform={"translate(13 " (TOP + 0.5 * height) ")rotate(-90)"} text-anchor="middle" { (short(&self.y.name, 34)) }
                svg x=(left) y=(TOP) width=(width) height=(height) { (content) }
            }
            @for note in &self.notes { (note) }
        } }
    }
}

/// Bars of how many values fall into each of some equal parts of the axis. `counted` names the values.
pub(super) fn histogram(title: &str, axis: Axis, counted: &str, values: impl Iterator<Item = f64>) -> Markup {
    let shares: Vec<f64> = values.map(|value| axis.share(value)).filter(|share| !share.is_nan()).collect();
    let mut heights = vec![0.0; (shares.len().isqrt() + 2).clamp(10, 36)];
    let bins = heights.len();
    shares.iter().for_each(|share| {
        heights[((share * bins as f64) as usize).min(bins - 1)] += 100.0 / shares.len() as f64
    });
    let plot = Plot::new(
        axis,
        Axis::linear(
            &format!("share of {counted} (%)"),
            [0.0, 1.05 * heights.iter().copied().fold(1.0, f64::max)],
        ),
    );
    let bar = |at: usize| {
        [(0.06, 0.0), (0.94, heights[at])]
            .map(|(edge, height)| [plot.x.value((at as f64 + edge) / bins as f64), height])
    };
    plot.figure(title, plot.boxes("c0", (0..bins).map(bar)))
}
