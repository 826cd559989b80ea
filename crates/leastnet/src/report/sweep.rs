//! The report of a sweep.

use std::collections::{BTreeMap, HashMap};

use maud::{Markup, html};

use super::axis::Axis;
use super::plot::{Plot, colour, histogram, level};
use super::{page, table};
use crate::linear::extremes;
use crate::text::{count, counted, figure};
use crate::train::share_interval;
use crate::{End, Group, Outcome, Spread, Sweep};

/// Quantiles and histograms are of about this many runs, evenly spread.
const MOST_RUNS: usize = 200_000;
/// More values of an option than this are pooled with their neighbours.
const MOST_VALUES: usize = 100;
const MOST_OPTIONS: usize = 6;
const MOST_CURVES: usize = 6;
const MOST_TABLE_ROWS: usize = 300;

/// An option that varies.
struct Dimension {
    name: String,
    values: Vec<String>,
    /// For each group, the place of its value.
    places: Vec<usize>,
}

/// The runs of some groups, taken together.
#[derive(Clone, Default)]
struct Pool {
    runs: u64,
    converged: u64,
    epochs: Vec<f64>,
    losses: Vec<f64>,
}

impl Dimension {
    fn new(name: &str, spelled: Vec<&str>) -> Self {
        let mut known = HashMap::new();
        let mut values: Vec<&str> =
            spelled.iter().copied().filter(|value| known.insert(*value, 0).is_none()).collect();
        values.sort_by(|a, b| a.parse().unwrap_or(f64::MAX).total_cmp(&b.parse().unwrap_or(f64::MAX)));
        let step = values.len().div_ceil(MOST_VALUES);
        known.extend(values.iter().enumerate().map(|(at, value)| (*value, at / step)));
        let name_of = |run: &[&str]| {
            Some(run[run.len() / 2]).filter(|value| !value.is_empty()).unwrap_or("unused").to_owned()
        };
        Self {
            name: name.to_owned(),
            values: values.chunks(step).map(name_of).collect(),
            places: spelled.iter().map(|value| known[value]).collect(),
        }
    }

    /// With the position of each value on it.
    fn axis(&self) -> (Axis, Vec<f64>) {
        let numbers: Option<Vec<f64>> = self.values.iter().map(|value| value.parse().ok()).collect();
        match numbers.filter(|numbers| numbers.len() > 6) {
            Some(numbers)
                if numbers[0] > 0.0 && numbers[numbers.len() - 1] > 4.0 * numbers[numbers.len() / 2] =>
            {
                (Axis::log(&self.name, numbers.clone()), numbers)
            }
            Some(numbers) => (Axis::around(&self.name, numbers.clone()), numbers),
            None => {
                (Axis::names(&self.name, &self.values), (0..self.values.len()).map(|at| at as f64).collect())
            }
        }
    }
}

impl Pool {
    fn add(&mut self, group: &Group, step: usize) {
        (self.runs, self.converged) = (self.runs + group.runs, self.converged + group.converged);
        for outcome in group.outcomes.iter().step_by(step).filter(|outcome| outcome.end != End::Interrupted) {
            self.epochs.extend(group.is_timed(outcome).then_some(outcome.epochs as f64));
            self.losses.push(Outcome::score(outcome));
        }
    }

    /// In percent: the low end of the interval, the share, and the high end.
    fn share(&self) -> Option<[f64; 3]> {
        let [low, high] = share_interval(self.converged, self.runs);
        (self.runs > 0)
            .then(|| [low, self.converged as f64 / self.runs as f64, high].map(|share| 100.0 * share))
    }
}

fn percentiles(values: &[f64]) -> Option<[f64; 3]> {
    Spread::of(values.iter().copied()).map(|spread| [spread.low, spread.median, spread.high])
}

/// Something that is plotted against the options.
struct Measure {
    title: &'static str,
    name: &'static str,
    bars: &'static str,
    is_share: bool,
    of: fn(&Pool) -> Option<[f64; 3]>,
}

impl Measure {
    fn axis(&self, values: impl Iterator<Item = f64>) -> Axis {
        if self.is_share { Axis::around(self.name, [0.0, 100.0]) } else { Axis::log(self.name, values) }
    }
}

impl Sweep {
    /// An HTML page of plots.
    pub fn report(&self) -> String {
        let varied = self.varied();
        let spelled: Vec<Vec<String>> = self.groups.iter().map(|group| group.spelled(&varied)).collect();
        let dimension = |(at, name): (usize, &String)| {
            Dimension::new(name, spelled.iter().map(|values| values[at].as_str()).collect())
        };
        let mut dimensions: Vec<Dimension> = varied.iter().enumerate().map(dimension).collect();
        // An option that only follows an earlier one, as the default rate follows the optimiser, adds nothing.
        dimensions = dimensions.into_iter().fold(Vec::new(), |mut kept: Vec<Dimension>, next| {
            let decides = |earlier: &Dimension| {
                let mut pairs = HashMap::new();
                earlier
                    .places
                    .iter()
                    .zip(&next.places)
                    .all(|(own, its)| *pairs.entry(own).or_insert(its) == its)
            };
            let is_new = !kept.iter().any(decides);
            kept.extend(is_new.then_some(next));
            kept
        });
        dimensions.sort_by_key(|dimension| std::cmp::Reverse(dimension.values.len()));
        let (has_threshold, all) = (
            self.groups.iter().any(|group| group.recipe.stop_loss.is_some()),
            self.pools(|_| 0).remove(&0).unwrap_or_default(),
        );
        let loss = if self.groups.iter().all(|group| group.holdout_loss.is_some()) {
            "holdout loss"
        } else {
            "loss"
        };
        let percentile = "Medians, with bars from the 10th to the 90th percentile.";
        let timed = if has_threshold { "epochs to converge" } else { "epochs" };
        let measures = [
            has_threshold.then_some(Measure {
                title: "Share converged",
                name: "converged (%)",
                bars: "The bars are 95% intervals.",
                is_share: true,
                of: Pool::share,
            }),
            Some(Measure {
                title: "Loss",
                name: loss,
                bars: percentile,
                is_share: false,
                of: |pool| percentiles(&pool.losses),
            }),
            (!all.epochs.is_empty()).then_some(Measure {
                title: "Epochs",
                name: timed,
                bars: percentile,
                is_share: false,
                of: |pool| percentiles(&pool.epochs),
            }),
        ];
        let measures: Vec<Measure> = measures.into_iter().flatten().collect();
        let (header, rows, remark) = self.statistics();
        let body = html! {
            div.plots {
                @for (at, dimension) in dimensions.iter().enumerate().take(MOST_OPTIONS) {
                    @let other = dimensions.iter().enumerate().find(|(other, dimension)| *other != at && dimension.values.len() <= MOST_CURVES);
                    @let pools = self.pools(|group| (other.map_or(0, |(_, other)| other.places[group]), dimension.places[group]));
                    @for measure in &measures { (curves(measure, dimension, other.map(|(_, other)| other), &pools, dimensions.len())) }
                }
                @if let [across, up, ..] = &dimensions[..] { (self.heat_map(&measures[0], across, up)) }
                (histogram("Spread of epochs, over all settings", Axis::log(timed, all.epochs.clone()), "runs", all.epochs.iter().copied()))
                (histogram("Spread of the loss, over all settings", Axis::log(loss, all.losses.clone()), "runs", all.losses.iter().copied().filter(|loss| loss.is_finite())))
            }
            h2 { "Settings" @if self.groups.len() > MOST_TABLE_ROWS { " (the first " (MOST_TABLE_ROWS) ")" } }
            (table(&header, rows.take(MOST_TABLE_ROWS)))
            p { (remark) }
        };
        page(
            &format!(
                "A sweep of {} × {}",
                counted(self.groups.len(), "setting"),
                counted(self.groups[0].outcomes.len(), "seed")
            ),
            &self.facts(),
            body,
        )
    }

    /// `key` says which pool each group, given by its place, belongs to.
    fn pools<K: Ord>(&self, key: impl Fn(usize) -> K) -> BTreeMap<K, Pool> {
        let (mut pools, step) = (
            BTreeMap::<K, Pool>::new(),
            (self.groups.len() * self.groups[0].outcomes.len()).div_ceil(MOST_RUNS),
        );
        self.groups
            .iter()
            .enumerate()
            .for_each(|(at, group)| pools.entry(key(at)).or_default().add(group, step));
        pools
    }

    fn heat_map(&self, measure: &Measure, across: &Dimension, up: &Dimension) -> Markup {
        let (columns, pools) = (
            across.values.len(),
            self.pools(|group| up.places[group] * across.values.len() + across.places[group]),
        );
        let values: Vec<f64> = (0..columns * up.values.len())
            .map(|at| pools.get(&at).and_then(measure.of).map_or(f64::NAN, |[_, middle, _]| middle))
            .collect();
        let mut scale = measure.axis(values.iter().copied());
        scale.range = Some(extremes(
            values.iter().copied().filter(|value| value.is_finite() && (measure.is_share || *value > 0.0)),
        ))
        .filter(|[low, high]| low < high)
        .unwrap_or(scale.range);
        let levels: Vec<_> = values.iter().map(|&value| level(scale.share(value))).collect();
        let plot = Plot::new(Axis::names(&across.name, &across.values), Axis::names(&up.name, &up.values));
        let has_room = columns <= if measure.is_share { 10 } else { 5 } && up.values.len() <= 12;
        let content = html! {
            (plot.heat(&levels, columns))
            @for (at, (value, level)) in values.iter().zip(&levels).enumerate().filter(|_| has_room) { @if let Some(level) = level {
                (plot.cell_text([(at % columns) as f64, (at / columns) as f64], *level, &if measure.is_share { format!("{value:.0}") } else { format!("{value:.1e}") }))
            } }
        };
        plot.ramp(&scale).figure(&format!("{} by {} and {}", measure.title, across.name, up.name), content)
    }

    /// A header, a row for each setting, and what the figures mean. The options that vary come first.
    pub fn statistics(&self) -> (Vec<String>, impl Iterator<Item = Vec<String>>, &'static str) {
        let (varied, any) = (self.varied(), |test: fn(&Group) -> bool| self.groups.iter().any(test));
        let (thresholds, holdouts) =
            (any(|group| group.recipe.stop_loss.is_some()), any(|group| group.holdout_loss.is_some()));
        let names = [
            Some("Runs"),
            thresholds.then_some("Converged"),
            Some("Epochs"),
            Some("Loss"),
            holdouts.then_some("Holdout loss"),
            Some("Diverged"),
        ];
        let header = varied.iter().cloned().chain(names.into_iter().flatten().map(String::from)).collect();
        let spread = |spread: Option<Spread>, show: fn(f64) -> String| {
            spread.map_or("-".into(), |spread| {
                format!("{} ({} to {})", show(spread.median), show(spread.low), show(spread.high))
            })
        };
        let row = move |group: &Group| {
            let [share, low, high] =
                [group.converged as f64 / group.runs.max(1) as f64, group.interval[0], group.interval[1]]
                    .map(|share| 100.0 * share);
            let statistics = [
                Some(count(group.runs)),
                thresholds.then(|| format!("{share:.1}% ({low:.1} to {high:.1})")),
                Some(spread(group.epochs, |epochs| count(epochs.round() as u64))),
                Some(spread(group.loss, figure)),
                holdouts.then(|| spread(group.holdout_loss, figure)),
                Some(count(group.diverged)),
            ];
            group.spelled(&varied).into_iter().chain(statistics.into_iter().flatten()).collect()
        };
        let remark = match thresholds {
            true => {
                "Converged has its 95% interval. The rest are medians (10th to 90th percentile); epochs are of converged runs."
            }
            false => {
                "These are medians (10th to 90th percentile). Give --stop-loss to see what share converges."
            }
        };
        (header, self.groups.iter().map(row), remark)
    }
}

/// `pools` are keyed by the places of `other` and of `dimension`, among `options` that vary.
fn curves(
    measure: &Measure,
    dimension: &Dimension,
    other: Option<&Dimension>,
    pools: &BTreeMap<(usize, usize), Pool>,
    options: usize,
) -> Markup {
    let ((axis, positions), count) = (dimension.axis(), other.map_or(1, |other| other.values.len()));
    let marks: Vec<(usize, usize, [f64; 3])> =
        pools.iter().filter_map(|(&(curve, at), pool)| Some((curve, at, (measure.of)(pool)?))).collect();
    let plot = Plot::new(axis, measure.axis(marks.iter().flat_map(|mark| mark.2)));
    let draw = |curve: usize| {
        // The curves stand a little apart, so that their bars do not hide each other.
        let place = |at: usize| {
            plot.x.value(plot.x.share(positions[at]) + 0.014 * (curve as f64 - 0.5 * (count - 1) as f64))
        };
        let marks = || {
            marks
                .iter()
                .filter(|mark| mark.0 == curve)
                .map(|&(_, at, heights)| heights.map(|height| [place(at), height]))
        };
        let (class, middles) = (colour(curve), || marks().map(|[_, middle, _]| middle));
        html! { (plot.line(&format!("{class} dashed"), middles())) (plot.lines(&class, marks())) (plot.dots(&class, middles(), false)) }
    };
    let content = html! { @for curve in 0..count { (draw(curve)) } };
    let legend = other.iter().flat_map(|other| {
        other.values.iter().enumerate().map(|(at, value)| (colour(at), format!("{} {value}", other.name)))
    });
    let pooled = if options > 1 + usize::from(other.is_some()) {
        " The values of the other options are pooled."
    } else {
        ""
    };
    plot.legend(legend)
        .note(&format!("{}{pooled}", measure.bars))
        .figure(&format!("{} by {}", measure.title, dimension.name), content)
}
