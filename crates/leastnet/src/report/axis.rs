//! One axis of a plot: its range, its scale and its ticks.

use super::short;
use crate::Column;
use crate::linear::extremes;

/// About the width of a character, in a plot's units.
pub(super) const CHARACTER: f64 = 8.0;

#[derive(Clone)]
pub(super) struct Axis {
    pub name: String,
    pub range: [f64; 2],
    scale: Scale,
}

#[derive(Clone)]
enum Scale {
    Linear,
    Log,
    /// At 0, 1, 2, …
    Names(Vec<String>),
}

impl Axis {
    /// Exactly this range, unless it is a single value.
    pub fn linear(name: &str, [low, high]: [f64; 2]) -> Self {
        let range = match high - low {
            span if span > 1e-12 * high.abs() && span.is_finite() => [low, high],
            _ if low.is_finite() && low != 0.0 => [low - 0.1 * low.abs(), low + 0.1 * low.abs()],
            _ => [-1.0, 1.0],
        };
        Self { name: name.to_owned(), range, scale: Scale::Linear }
    }

    /// With a margin around the values.
    pub fn around(name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let [low, high] =
            Self::linear(name, extremes(values.into_iter().filter(|value| value.is_finite()))).range;
        Self::linear(name, [low - 0.04 * (high - low), high + 0.04 * (high - low)])
    }

    /// Logarithmic, over the positive values.
    pub fn log(name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let logs = values.into_iter().map(libm::log10).filter(|value| value.is_finite());
        let [low, high] = Some(extremes(logs)).filter(|[low, high]| low <= high).unwrap_or([0.0; 2]);
        let margin = (0.05 * (high - low)).max(0.25 - 0.5 * (high - low));
        Self {
            name: name.to_owned(),
            range: [low - margin, high + margin].map(libm::exp10),
            scale: Scale::Log,
        }
    }

    pub fn names(name: &str, names: &[String]) -> Self {
        Self {
            name: name.to_owned(),
            range: [-0.5, names.len() as f64 - 0.5],
            scale: Scale::Names(names.to_vec()),
        }
    }

    pub fn of_input(column: &Column) -> Self {
        match column.meaning.labels() {
            [] if column.meaning.is_number() => Self::linear(&column.name, column.usual_range()),
            [] => Self::linear(&format!("{} (seconds)", column.name), column.range),
            labels => Self::names(&column.name, labels),
        }
    }

    /// From 0 at its start to 1 at its end.
    pub fn share(&self, value: f64) -> f64 {
        let [low, high, value] = [self.range[0], self.range[1], value]
            .map(|x| if let Scale::Log = self.scale { libm::log10(x.max(0.0)) } else { x });
        (value - low) / (high - low)
    }

    pub fn value(&self, share: f64) -> f64 {
        let [low, high] = self.range;
        if let Scale::Log = self.scale {
            low * libm::pow(high / low, share)
        } else {
            low + share * (high - low)
        }
    }

    /// As many ticks as fit into `length` without their labels touching.
    pub fn ticks(&self, length: f64, is_across: bool) -> Vec<(f64, String)> {
        let fit = |ticks: &Vec<(f64, String)>| {
            ticks.windows(2).all(|pair| {
                let halves = 0.5 * CHARACTER * (pair[0].1.chars().count() + pair[1].1.chars().count()) as f64;
                length * (self.share(pair[1].0) - self.share(pair[0].0))
                    >= if is_across { halves + 10.0 } else { 15.0 }
            })
        };
        let [low, high] = self.range;
        let choices: Vec<Vec<(f64, String)>> = match &self.scale {
            Scale::Names(names) => {
                let every = |step: usize| {
                    names
                        .iter()
                        .enumerate()
                        .step_by(step)
                        .map(|(at, name)| (at as f64, short(name, 14)))
                        .collect()
                };
                return (1..=names.len()).map(every).find(fit).unwrap_or_default();
            }
            Scale::Log if high > 6.0 * low => {
                let decades = libm::log10(low).floor() as i32..=libm::log10(high).ceil() as i32;
                let ticks = |(step, digits): (i32, &[f64])| {
                    let values = decades.clone().filter(|decade| decade % step == 0).flat_map(|decade| {
                        digits.iter().map(move |digit| digit * libm::exp10(decade.into()))
                    });
                    values
                        .filter(|value| (low..=high).contains(value))
                        .map(|value| (value, label(value, value)))
                        .collect()
                };
                let coarse = [1, 2, 3, 5, 10, 20, 50].map(|step| (step, &[1.0][..]));
                [(1, &[1.0, 2.0, 5.0][..]), (1, &[1.0, 3.0])].into_iter().chain(coarse).map(ticks).collect()
            }
            _ => {
                let unit = libm::exp10(libm::log10((high - low) / 8.0).floor());
                let ticks = |step: f64| {
                    ((low / step).ceil() as i64..=(high / step).floor() as i64)
                        .map(|at| (at as f64 * step, label(at as f64 * step, step)))
                        .collect()
                };
                [1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0].map(|factor| ticks(factor * unit)).into()
            }
        };
        choices.into_iter().find(|ticks| ticks.len() <= 8 && fit(ticks)).unwrap_or_default()
    }
}

/// With just the digits that tell it from a value `step` away.
fn label(value: f64, step: f64) -> String {
    let [size, last] = [value, step].map(|x| (libm::log10(x.abs()) + 1e-9).floor());
    match () {
        () if value == 0.0 => "0".into(),
        () if last < -3.0 && size < -2.0 || last >= 5.0 => {
            format!("{value:.*e}", (size - last).max(0.0) as usize)
        }
        () => format!("{value:.*}", (-last).max(0.0) as usize),
    }
    .replace('-', "−")
}
