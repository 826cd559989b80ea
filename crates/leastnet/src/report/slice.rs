//! What a model computes, along the one or two inputs that matter most.

use maud::{Markup, html};

use super::axis::Axis;
use super::plot::{Plot, colour, level};
use super::rows::Rows;
use super::{frames, short};
use crate::linear::extremes;
use crate::model::likeliest;
use crate::{Column, Model, Result};

const CURVE_POINTS: usize = 160;
const SURFACE_SIDE: usize = 72;
const MOST_DOTS: usize = 600;
/// How pale a class's region is, where the net is in doubt, fairly sure and sure.
const SHADES: [f64; 3] = [0.12, 0.28, 0.45];

pub(super) struct Slice<'a> {
    model: &'a Model,
    /// The inputs that vary.
    pub axes: Vec<usize>,
    /// Where the others stand: at their medians.
    base: Vec<f64>,
}

impl<'a> Slice<'a> {
    pub fn new(model: &'a Model, rows: &Rows, target: usize) -> Result<Self> {
        let (points, inputs) = (rows.head((20_000 / rows.inputs).clamp(2, 200)), rows.inputs);
        let usual = model.output_at(points, target)?;
        // How far the output moves when each row takes one input from the next row.
        let influence = |input: usize| {
            let mut moved = points.to_vec();
            (input..moved.len())
                .step_by(inputs)
                .for_each(|at| moved[at] = points[(at + inputs) % points.len()]);
            let change = |(a, b): (&f64, f64)| {
                if model.classes().is_empty() { (a - b).abs() } else { f64::from(*a != b) }
            };
            Ok((usual.iter().zip(model.output_at(&moved, target)?).map(change).sum(), input))
        };
        let varying =
            (0..inputs.min(256)).filter(|&at| model.inputs[at].range[0] < model.inputs[at].range[1]);
        let mut ranked: Vec<(f64, usize)> = varying.map(influence).collect::<Result<_>>()?;
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut axes: Vec<usize> =
            ranked.iter().take(2).map(|&(_, input)| input).chain(ranked.is_empty().then_some(0)).collect();
        axes.sort_by_key(|&at| (!model.inputs[at].meaning.labels().is_empty(), at));
        let median = |input: usize| {
            let mut values: Vec<f64> = rows.input(input).take(2001).collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        Ok(Self { model, axes, base: (0..inputs).map(median).collect() })
    }

    pub fn axis(&self, at: usize) -> Axis {
        Axis::of_input(&self.model.inputs[self.axes[at]])
    }

    /// The points of a grid, row after row from the bottom, with `side` along each axis.
    pub fn grid(&self, side: usize) -> Vec<f64> {
        let (axes, mut points): (Vec<Axis>, _) =
            ((0..self.axes.len()).map(|at| self.axis(at)).collect(), Vec::new());
        for cell in 0..side.pow(axes.len() as u32) {
            let start = points.len();
            points.extend(&self.base);
            for ((&input, axis), step) in self.axes.iter().zip(&axes).zip([cell % side, cell / side]) {
                let share = if axes.len() == 1 {
                    step as f64 / (side - 1) as f64
                } else {
                    (step as f64 + 0.5) / side as f64
                };
                points[start + input] = self.model.inputs[input].clamped(axis.value(share));
            }
        }
        points
    }

    /// Whether rows can be drawn on it, since no other input varies.
    fn is_whole(&self) -> bool {
        self.model
            .inputs
            .iter()
            .enumerate()
            .all(|(at, Column { range, .. })| self.axes.contains(&at) || range[0] == range[1])
    }

    fn held(&self) -> String {
        let others = (0..self.base.len()).filter(|at| !self.axes.contains(at));
        let held: Vec<String> =
            others.map(|at| self.model.inputs[at].describe_value(self.base[at])).collect();
        if self.is_whole() {
            String::new()
        } else {
            format!("The other inputs are at their medians: {}.", crate::text::list(&held))
        }
    }

    /// A frame for each model, of which the last is the slice's own.
    pub fn figure(&self, models: &[&Model], rows: &Rows, target: usize) -> Result<Markup> {
        let (model, name) = (self.model, &self.model.outputs[target].name);
        let side = if self.axes.len() == 1 { CURVE_POINTS } else { SURFACE_SIDE };
        let (points, classes) = (self.grid(side), model.classes());
        let answer = |model: &&Model| {
            if classes.is_empty() { model.output_at(&points, target) } else { model.probabilities(&points) }
        };
        let answers: Vec<Vec<f64>> = models.iter().map(answer).collect::<Result<_>>()?;
        let targets =
            rows.targets.get(target).map_or(&[][..], |targets| &targets[..targets.len().min(MOST_DOTS)]);
        let shown = if self.is_whole() { targets } else { &[] };
        let last = answers.last().map_or(&[][..], |last| last);
        let places = || points[self.axes[0]..].iter().step_by(rows.inputs).copied();
        let dots = |heights: Vec<f64>, class: Option<usize>| {
            let rows = rows.input(self.axes[0]).zip(heights).zip(shown);
            rows.filter(|(_, target)| class.is_none_or(|class| **target == class as f64))
                .map(|((x, y), _)| [x, y])
                .collect::<Vec<_>>()
        };
        let legend = || classes.iter().enumerate().take(16).map(|(at, label)| (colour(at), label));
        let values = || last.iter().chain(shown).copied();
        let (title, plot, content) = match (self.axes.len(), classes.len()) {
            (1, 0) => {
                let plot = Plot::new(self.axis(0), Axis::around(name, values()));
                let curves = answers
                    .iter()
                    .map(|answers| plot.line("c1", places().zip(answers).map(|(x, &y)| [x, y])));
                let content = html! { (plot.dots("c0", dots(shown.to_vec(), None), false)) (frames(curves)) };
                (
                    "The fitted curve",
                    if shown.is_empty() { plot } else { plot.legend([("c0", "rows"), ("c1", "model")]) },
                    content,
                )
            }
            (1, count) => {
                let plot = Plot::new(self.axis(0), Axis::around("probability", [0.0, 1.0]));
                let curves = |answers: &Vec<f64>| {
                    html! { @for class in 0..count.min(16) {
                        (plot.line(&colour(class), places().zip(answers[class..].iter().step_by(count)).map(|(x, &y)| [x, y])))
                    } }
                };
                let content = frames(answers.iter().map(curves));
                ("The probability of each class", plot.legend(legend()), content)
            }
            (_, 0) => {
                let (plot, scale) = (
                    Plot::new(self.axis(0), self.axis(1)),
                    Axis::linear(name, extremes(last.iter().copied())),
                );
                let surface = |answers: &Vec<f64>| {
                    plot.heat(
                        &answers.iter().map(|&value| level(scale.share(value))).collect::<Vec<_>>(),
                        side,
                    )
                };
                let content = html! { (frames(answers.iter().map(surface))) (plot.dots("rim", dots(rows.input(self.axes[1]).collect(), None), false)) };
                (
                    "The fitted surface",
                    plot.ramp(&scale).note(if shown.is_empty() { "" } else { "The dots are rows." }),
                    content,
                )
            }
            (_, count) => {
                let plot = Plot::new(self.axis(0), self.axis(1));
                let region = |chances: &[f64]| {
                    let class = likeliest(chances);
                    Some(
                        SHADES.len() * class
                            + usize::from(chances[class] > 0.7)
                            + usize::from(chances[class] > 0.9),
                    )
                };
                let paint = |level: usize, path: &str| html! { path.area.(colour(level / SHADES.len())) d=(path) opacity=(SHADES[level % SHADES.len()]) {} };
                let regions = |answers: &Vec<f64>| {
                    plot.cells(&answers.chunks(count).map(region).collect::<Vec<_>>(), side, paint)
                };
                let content = html! {
                    (frames(answers.iter().map(regions)))
                    @for class in 0..count { (plot.dots(&colour(class), dots(rows.input(self.axes[1]).collect(), Some(class)), true)) }
                };
                (
                    "The decision boundary",
                    plot.legend(legend()).note("The shade deepens at probabilities of 0.7 and 0.9."),
                    content,
                )
            }
        };
        let title =
            if model.outputs.len() > 1 { format!("{title} of {}", short(name, 30)) } else { title.into() };
        Ok(plot.note(&self.held()).figure(&title, content))
    }
}
