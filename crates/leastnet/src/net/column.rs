//! The link between the user's units and the net's.

use serde::{Deserialize, Serialize};

use crate::Meaning;

/// The range of an imported column, which nothing limits.
pub(crate) const ANY_VALUE: [f64; 2] = [f32::MIN as f64, f32::MAX as f64];

/// One input or output of a model. A value in the user's units is `offset + scale * v` for the net's `v`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Column {
    /// The name in the source.
    pub name: String,
    /// The least and greatest value seen in training, or the range that code was fitted over.
    pub range: [f64; 2],
    /// The value that the net sees as 0.
    pub offset: f64,
    /// The user's units per unit of the net. It is 0 for a column that was constant, which the net ignores.
    pub scale: f64,
    /// Whether it takes whole numbers only.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub integer: bool,
    /// What its numbers stand for. A net has a value of 0 or 1 for each of three or more labels.
    #[serde(default, skip_serializing_if = "Meaning::is_number")]
    pub meaning: Meaning,
}

/// One value that a net reads from a column, or is trained to give for it.
#[derive(Clone, Copy)]
pub(crate) enum Feature {
    Scaled {
        offset: f64,
        gain: f64,
    },
    /// 1 for the label in this place, and otherwise 0.
    Is(f64),
}

impl Feature {
    #[inline(always)]
    pub fn of(self, value: f64) -> f32 {
        match self {
            Self::Scaled { offset, gain } => ((value - offset) * gain) as f32,
            Self::Is(_) if value.is_nan() => f32::NAN,
            Self::Is(place) => f32::from(value == place),
        }
    }
}

/// How a column's values are mapped for training.
#[derive(Clone, Copy)]
pub(crate) enum Scaling {
    None,
    /// To mean 0 and standard deviation 1.
    Standard,
    /// The least and greatest value go to these two.
    Onto([f64; 2]),
}

impl Column {
    pub(crate) fn fitted(
        name: &str,
        meaning: &Meaning,
        values: impl Iterator<Item = f64> + Clone,
        scaling: Scaling,
    ) -> Self {
        let start = (f64::INFINITY, f64::NEG_INFINITY, 0.0, 0.0);
        let (least, most, sum, count) = values
            .clone()
            .fold(start, |(least, most, sum, count), x| (x.min(least), x.max(most), sum + x, count + 1.0));
        let labels = meaning.labels().len();
        let (offset, scale) = match scaling {
            _ if labels > 2 => (0.0, 1.0),
            Scaling::None => (0.0, 1.0),
            _ if least == most => (least, 0.0),
            Scaling::Standard => {
                let mean = sum / count;
                (mean, (values.map(|x| (x - mean) * (x - mean)).sum::<f64>() / count).sqrt())
            }
            Scaling::Onto([low, high]) => {
                let scale = (most - least) / (high - low);
                (least - scale * low, scale)
            }
        };
        // Exports hold the offset in f32. Rounding it here, where that is harmless, keeps them exact.
        let rounded = f64::from(offset as f32);
        let offset = if (rounded - offset).abs() <= 0.01 * scale { rounded } else { offset };
        let range = if labels > 0 { [0.0, (labels - 1) as f64] } else { [least, most] };
        Self { name: name.to_owned(), range, offset, scale, integer: labels > 0, meaning: meaning.clone() }
    }

    /// Whether its range is known. That of an imported model is not, until it is given.
    pub fn has_range(&self) -> bool {
        self.range != ANY_VALUE
    }

    /// Its range or, if that is unknown, where the net's value is within ±2.
    pub(crate) fn usual_range(&self) -> [f64; 2] {
        if self.has_range() { self.range } else { [-2.0, 2.0].map(|side| self.offset + side * self.scale) }
    }

    /// Such as `T = 20`.
    pub(crate) fn describe_value(&self, value: f64) -> String {
        let label = self.meaning.labels().get(value as usize).cloned();
        format!("{} = {}", self.name, label.unwrap_or_else(|| (value as f32).to_string()))
    }

    #[inline]
    pub(crate) fn features(&self) -> impl ExactSizeIterator<Item = Feature> + use<> {
        let (labels, scaled) =
            (self.meaning.labels().len(), Feature::Scaled { offset: self.offset, gain: self.gain() });
        (0..if labels > 2 { labels } else { 1 })
            .map(move |at| if labels > 2 { Feature::Is(at as f64) } else { scaled })
    }

    /// Each with the place of its column.
    pub(crate) fn all_features(columns: &[Self]) -> Vec<(usize, Feature)> {
        columns
            .iter()
            .enumerate()
            .flat_map(|(at, column)| column.features().map(move |feature| (at, feature)))
            .collect()
    }

    /// How many values of a net these columns take.
    pub(crate) fn width(columns: &[Self]) -> usize {
        columns.iter().map(|column| column.features().len()).sum()
    }

    /// The net's units per unit of the user's.
    pub(crate) fn gain(&self) -> f64 {
        if self.scale == 0.0 { 0.0 } else { self.scale.recip() }
    }
}
