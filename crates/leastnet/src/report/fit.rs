//! The report of fitted code.

use maud::{Markup, html};

use super::axis::Axis;
use super::plot::{Plot, colour, histogram, level};
use super::rows::Rows;
use super::slice::Slice;
use super::{MOST_OUTPUTS, page, short, table};
use crate::text::{count, figure, tame};
use crate::verify::{Errors, Worst};
use crate::{Candidate, Claim, Cost, Evidence, Fit, Model, Result};

const BINS: usize = 300;
const SIDE: usize = 40;
const MOST_CODE: usize = 150_000;

impl Fit {
    /// An HTML page of the error, the candidates and the code, whose function is called `name`.
    pub fn report(&self, name: &str) -> Result<String> {
        let (header, rows) = self.candidates_table();
        let listed = html! { @if !self.candidates.is_empty() { h2 { "Candidates" } (table(&header, rows)) } };
        Ok(match &self.model {
            Ok(model) => page(&model.title(), &self.facts(), of_code(model, name, self.costs(), listed)?),
            Err(_) => {
                page("The budget was not met", &self.facts(), html! { div.plots { (self.costs()) } (listed) })
            }
        })
    }

    /// A header, and a row for each family. A star marks the chosen one.
    pub fn candidates_table(&self) -> (Vec<String>, Vec<Vec<String>>) {
        let costs = |cost: Cost| [count(cost.flash), count(cost.cycles)];
        let row = |candidate: &Candidate| {
            [self.name_of(candidate), candidate.form.clone().unwrap_or_else(|| "none found".into())]
                .into_iter()
                .chain(candidate.cost.into_iter().flat_map(costs))
                .chain(candidate.error.map(figure))
                .collect()
        };
        let formula = self.formula_cost.map(|cost| {
            ["the formula".into(), "f32 and libm, roughly".into()].into_iter().chain(costs(cost)).collect()
        });
        let [size, time] =
            [self.chip.size_name(), self.chip.time_unit()].map(|unit| unit[..1].to_uppercase() + &unit[1..]);
        (
            ["Candidate", "Form", &size, &time, "Sampled error"].map(String::from).into(),
            self.candidates.iter().map(row).chain(formula).collect(),
        )
    }

    fn name_of(&self, candidate: &Candidate) -> String {
        let is_many = self.candidates.iter().any(|other| other.output != candidate.output);
        let output = if is_many { format!("{}: ", candidate.output) } else { String::new() };
        format!(
            "{output}{}{}{}",
            candidate.method,
            if candidate.float { ", f32" } else { "" },
            if candidate.chosen { " *" } else { "" }
        )
    }

    fn costs(&self) -> Markup {
        let costs = self
            .candidates
            .iter()
            .filter_map(|candidate| Some((self.name_of(candidate), candidate.cost?, candidate.chosen)));
        let costs: Vec<_> =
            costs.chain(self.formula_cost.map(|cost| ("the formula, roughly".into(), cost, false))).collect();
        let place = |cost: &Cost| [cost.flash, cost.cycles].map(f64::from);
        let [x, y] = [(0, self.chip.size_unit()), (1, self.chip.time_unit())]
            .map(|(at, unit)| Axis::log(unit, costs.iter().map(|(_, cost, _)| place(cost)[at])));
        let plot = Plot::new(x, y);
        let content = html! { @for (at, (_, cost, chosen)) in costs.iter().enumerate() {
            (plot.dots(&colour(at), [place(cost)], true)) @if *chosen { (plot.ring(place(cost))) }
        } };
        let plot = plot
            .legend(costs.iter().enumerate().map(|(at, (name, ..))| (colour(at), name)))
            .note("The best of each family. The chosen one has a ring.");
        html! { @if !costs.is_empty() { (plot.figure(&format!("Predicted cost on {}", self.chip), content)) } }
    }
}

/// `costs` goes among the plots, and `listed` after the evidence.
pub(super) fn of_code(model: &Model, name: &str, costs: Markup, listed: Markup) -> Result<Markup> {
    let (claims, rows) = (model.code().map_or(&[][..], |code| code.claims()), Rows::made_up(model, 501));
    let errors: Vec<Errors> =
        (0..claims.len().min(MOST_OUTPUTS)).map(|target| model.errors(target)).collect::<Result<_>>()?;
    let evidence = |(at, claim): (usize, &Claim)| {
        let worst = errors.get(at).map(|Errors { worst, .. }| {
            format!(
                " The worst point that this page found has the error {}, {}.",
                figure(worst.error),
                model.describe_point(&worst.point)
            )
        });
        let meaning = match claim.evidence {
            Evidence::Proved => {
                "Interval arithmetic shows that the bound holds at every point of the ranges, roundings included."
            }
            Evidence::Searched => {
                "A search for the worst case found no more, and a margin was added. That is not a guarantee."
            }
            Evidence::Measured => "That is the error on rows of the source. It says nothing of other points.",
        };
        format!(
            "{}: the error is {}. {meaning}{}",
            model.outputs[at].name,
            claim.evidence.describe(claim.max_error),
            worst.unwrap_or_default()
        )
    };
    Ok(html! {
        div.plots {
            @for (target, errors) in errors.iter().enumerate() {
                @let slice = Slice::new(model, &rows, target)?;
                @let axis = Axis::around(&format!("error of {}", model.outputs[target].name), errors.errors.iter().flat_map(|&error| [-error, error]));
                (error_map(model, &slice, errors, target))
                (histogram("Spread of the error", axis, "points", errors.errors.iter().copied()))
                (slice.figure(&[model], &rows, target)?)
            }
            (costs)
        }
        h2 { "Evidence" }
        @for claim in claims.iter().enumerate() { p { (short(&evidence(claim), 2000)) } }
        p { "No input can make a value overflow or an index leave its table: that is proved." }
        (listed)
        h2 { "The code" }
        @for (file, text) in model.listings(name)? {
            details open { summary { (file) } pre { (tame(&text.chars().take(MOST_CODE).collect::<String>())) @if text.len() > MOST_CODE { "\n…" } } }
        }
    })
}

fn error_map(
    model: &Model,
    slice: &Slice,
    Errors { points, errors, worst }: &Errors,
    target: usize,
) -> Markup {
    let Some(budget) = model.code().map(|code| code.claims()[target].budget) else { return html! {} };
    let (name, Worst { point, error }) = (format!("error of {}", model.outputs[target].name), worst);
    let (rows, amount) = (points.chunks_exact(model.inputs.len()).zip(errors), budget.amount());
    let bin =
        |axis: &Axis, value: f64, bins: usize| ((axis.share(value) * bins as f64) as usize).min(bins - 1);
    let ring = "The ring marks the worst point found.";
    if let [across, up] = slice.axes[..] {
        let (plot, scale) = (
            Plot::new(slice.axis(0), slice.axis(1)),
            Axis::linear(&format!("largest {name}"), [0.0, amount.max(*error)]),
        );
        let most = (errors.len() / 4).isqrt().clamp(6, SIDE);
        let [columns, lines] = [across, up].map(|at| {
            Some(model.inputs[at].meaning.labels().len()).filter(|&labels| labels > 0).unwrap_or(most)
        });
        let mut largest = vec![f64::NAN; columns * lines];
        for (point, error) in rows {
            let cell =
                &mut largest[bin(&plot.y, point[up], lines) * columns + bin(&plot.x, point[across], columns)];
            *cell = cell.max(error.abs());
        }
        let content = html! { (plot.heat(&largest.iter().map(|&error| level(scale.share(error))).collect::<Vec<_>>(), columns)) (plot.ring([point[across], point[up]])) };
        let others =
            if model.inputs.len() > 2 { " Each cell takes in all values of the other inputs." } else { "" };
        return plot
            .ramp(&scale)
            .note(&format!("Budget: {budget}. {ring}{others}"))
            .figure("Error map", content);
    }
    let (across, reach) = (slice.axes[0], 1.08 * amount.max(*error));
    let (plot, mut spans) =
        (Plot::new(slice.axis(0), Axis::around(&name, [-reach, reach])), [[f64::NAN; 2]; BINS]);
    for (point, &error) in rows.clone() {
        let [low, high] = &mut spans[bin(&plot.x, point[across], BINS)];
        (*low, *high) = (low.min(error), high.max(error));
    }
    let content = html! {
        @if errors.len() < 2 * BINS { (plot.dots("c0", rows.map(|(point, &error)| [point[across], error]), false)) } @else {
            (plot.lines("c0", spans.iter().enumerate().map(|(at, span)| span.map(|error| [plot.x.value((at as f64 + 0.5) / BINS as f64), error]))))
        }
        @for side in [-amount, amount] { (plot.level_line("ink dashed", side)) }
        (plot.ring([point[across], errors[0].signum() * error]))
    };
    plot.note(&format!("The dashed lines are the budget: {budget}. {ring}")).figure("Error map", content)
}
