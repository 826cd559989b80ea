//! What the floating-point exports share.

use super::names::comment_text;
use crate::{Activation, Column, Layer, Model, Node};

/// A model whose scaling is known to fit f32.
pub(super) struct FloatNet<'a> {
    pub name: String,
    pub model: &'a Model,
    /// The net reads (input − offset) × gain.
    pub input_offsets: Vec<f32>,
    pub input_gains: Vec<f32>,
    /// The user gets offset + scale × output.
    pub output_offsets: Vec<f32>,
    pub output_scales: Vec<f32>,
}

/// tanh without a maths library, as (name, value) pairs that read the same in C and Rust.
///
/// p/q is the [5/4] Padé approximant of tanh(x/4), and tanh 2u = 2t / (1 + t²) is applied twice.
/// The caller clamps x to ±9, where tanh is ±1 in f32. `~` stands for the suffix of a literal.
pub(super) const TANH: [(&str, &str); 6] = [
    ("u", "0.25~ * x"),
    ("s", "u * u"),
    ("p", "u * (945.0~ + s * (105.0~ + s))"),
    ("q", "945.0~ + s * (420.0~ + s * 15.0~)"),
    ("p2", "2.0~ * p * q"),
    ("q2", "p * p + q * q"),
];
pub(super) const TANH_RESULT: &str = "2.0~ * p2 * q2 / (p2 * p2 + q2 * q2)";

impl<'a> FloatNet<'a> {
    pub fn new(model: &'a Model, name: String) -> Result<Self, String> {
        for column in model.inputs.iter().chain(&model.outputs).filter(|column| column.scale != 0.0) {
            let drift = (f64::from(column.offset as f32) - column.offset).abs();
            if drift > 1e-4 * column.scale
                || !(column.scale as f32).is_normal()
                || !(column.gain() as f32).is_normal()
            {
                let [low, high] = column.range;
                return Err(format!(
                    "a 32-bit float cannot resolve `{}`, which runs from {low:e} to {high:e}; shift or rescale it, and train again",
                    column.name
                ));
            }
        }
        let each = |columns: &[Column], part: fn(&Column) -> f64| {
            columns.iter().map(|column| part(column) as f32).collect()
        };
        Ok(Self {
            name,
            model,
            input_offsets: each(&model.inputs, |column| column.offset),
            input_gains: each(&model.inputs, Column::gain),
            output_offsets: each(&model.outputs, |column| column.offset),
            output_scales: each(&model.outputs, |column| column.scale),
        })
    }

    pub fn layers(&self) -> impl Iterator<Item = (&Layer, Activation)> {
        self.model.shape.layers().iter().map(|layer| {
            let Node::Dense(activation) = layer.node;
            (layer, activation)
        })
    }

    pub fn uses(&self, wanted: Activation) -> bool {
        self.layers().any(|(_, activation)| activation == wanted)
    }

    /// Lines for the comment at the top.
    pub fn description(&self) -> Vec<String> {
        let Model { shape, inputs, outputs, training, .. } = self.model;
        let activations: Vec<String> = self.layers().map(|(_, activation)| activation.to_string()).collect();
        let mut lines = vec![format!(
            "A {shape} net ({}) with {} parameters.",
            activations.join(", "),
            shape.parameters()
        )];
        let trained = training.as_ref().map_or(String::new(), |training| {
            format!(" from {} rows, with seed {}", training.rows, training.seed)
        });
        lines.extend([format!("Made by leastnet {}{trained}.", env!("CARGO_PKG_VERSION")), String::new()]);
        lines.push("Values are in the units of the training data. Outside the ranges seen there, the net extrapolates.".into());
        for (port, columns) in [("input", inputs), ("output", outputs)] {
            let describe = |(at, Column { name, range, .. }): (usize, &Column)| {
                format!(
                    "  {port} {at}: {}, {:?} to {:?}",
                    comment_text(name),
                    range[0] as f32,
                    range[1] as f32
                )
            };
            lines.extend(columns.iter().enumerate().map(describe));
        }
        lines
    }
}

/// Numbers that read back exactly, wrapped into lines that start with `indent`.
pub(super) fn literals(values: impl IntoIterator<Item = f32>, suffix: &str, indent: &str) -> String {
    let texts: Vec<String> = values.into_iter().map(|value| format!("{value:?}{suffix}")).collect();
    texts.chunks(7).map(|line| line.join(", ")).collect::<Vec<_>>().join(&format!(",\n{indent}"))
}
