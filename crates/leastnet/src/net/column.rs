//! The link between the user's units and the net's.

use serde::{Deserialize, Serialize};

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
    pub(crate) fn fitted(name: &str, values: impl Iterator<Item = f64> + Clone, scaling: Scaling) -> Self {
        let start = (f64::INFINITY, f64::NEG_INFINITY, 0.0, 0.0);
        let (least, most, sum, count) = values
            .clone()
            .fold(start, |(least, most, sum, count), x| (x.min(least), x.max(most), sum + x, count + 1.0));
        let (offset, scale) = match scaling {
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
        Self { name: name.to_owned(), range: [least, most], offset, scale, integer: false }
    }

    /// The net's units per unit of the user's.
    pub(crate) fn gain(&self) -> f64 {
        if self.scale == 0.0 { 0.0 } else { self.scale.recip() }
    }
}
