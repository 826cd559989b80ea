//! Trained nets, in floating point.

pub(super) mod c;
pub(super) mod onnx;
pub(super) mod rust;

use super::common::describe_column;
use super::names::comment_text;
use crate::net::Feature;
use crate::{Activation, Column, Layer, Model, Net, Node, Shape};

/// A model whose scaling is known to fit f32.
pub(super) struct FloatNet<'a> {
    pub name: String,
    pub model: &'a Model,
    pub shape: &'a Shape,
    pub weights: &'a [f32],
    /// What the net reads, each with the input that it comes from.
    pub features: Vec<(usize, Feature)>,
    /// The user gets offset + scale × output.
    pub output_offsets: Vec<f32>,
    pub output_scales: Vec<f32>,
}

impl<'a> FloatNet<'a> {
    pub fn new(model: &'a Model, net: &'a Net, name: String) -> Result<Self, String> {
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
            shape: &net.shape,
            weights: &net.weights,
            features: Column::all_features(&model.inputs),
            output_offsets: each(&model.outputs, |column| column.offset),
            output_scales: each(&model.outputs, |column| column.scale),
        })
    }

    pub fn uses(&self, is_wanted: impl Fn(Node) -> bool) -> bool {
        self.shape.layers().iter().any(|layer| is_wanted(layer.node))
    }

    pub fn uses_tanh(&self) -> bool {
        !self.model.classes().is_empty()
            || self.uses(|node| matches!(node.activation(), Some(Activation::Tanh | Activation::Sigmoid)))
    }

    /// The statements that set the first values. `is` spells 1 or 0 from a test, and `suffix` ends a literal.
    pub fn input_lines(&self, array: &str, suffix: &str, is: impl Fn(String) -> String) -> String {
        let line = |(at, &(from, feature)): (usize, &(usize, Feature))| match feature {
            Feature::Scaled { offset, gain } => {
                let sign = if offset < 0.0 { '+' } else { '-' };
                format!(
                    "    v[{at}] = ({array}[{from}] {sign} {:?}{suffix}) * {:?}{suffix};\n",
                    offset.abs() as f32,
                    gain as f32
                )
            }
            Feature::Is(place) => {
                format!("    v[{at}] = {};\n", is(format!("{array}[{from}] == {place:?}{suffix}")))
            }
        };
        self.features.iter().enumerate().map(line).collect()
    }

    /// Each layer, with where its reads and its writes start in one list of the inputs and all the nodes.
    pub fn layers(&self) -> impl Iterator<Item = (&Layer, usize, usize)> {
        self.shape.layers().iter().scan(self.shape.inputs(), |end, layer| {
            *end += layer.width();
            Some((layer, *end - layer.width() - layer.fan_in(), *end - layer.width()))
        })
    }

    /// The length of that list.
    pub fn values(&self) -> usize {
        self.shape.inputs() + self.shape.layers().iter().map(Layer::width).sum::<usize>()
    }

    /// One node's parameters: each sum's bias and weights, and then its own.
    pub fn node_parameters(&self, layer: &Layer, node: usize) -> Vec<f32> {
        let sums = (node..layer.sums.width())
            .step_by(layer.width())
            .flat_map(|sum| layer.sums.column(self.weights, sum));
        sums.chain(layer.own_of(self.weights, node)).collect()
    }

    /// Lines for the comment at the top.
    pub fn description(&self) -> Vec<String> {
        let (Model { inputs, outputs, .. }, shape) = (self.model, self.shape);
        let activations: Vec<String> = shape.layers().iter().map(|layer| layer.node.to_string()).collect();
        let mut lines = vec![format!(
            "A {shape} {} net ({}) with {} parameters.",
            shape.wiring(),
            activations.join(", "),
            shape.parameters()
        )];
        let trained = self.model.training().map_or(String::new(), |training| {
            format!(" from {} rows, with seed {}", training.rows, training.seed)
        });
        lines.extend([format!("Made by leastnet {}{trained}.", env!("CARGO_PKG_VERSION")), String::new()]);
        lines.push("Values are in the units of the training data. Outside the ranges seen there, the net extrapolates.".into());
        lines.extend(
            inputs.iter().enumerate().map(|(at, input)| format!("  input {at}: {}", describe_column(input))),
        );
        let name = comment_text(&outputs[0].name);
        let chance = |(at, label): (usize, &String)| {
            format!("  output {at}: the probability that {name} is {}", comment_text(label))
        };
        match self.model.classes() {
            [] => lines.extend(
                outputs
                    .iter()
                    .enumerate()
                    .map(|(at, output)| format!("  output {at}: {}", describe_column(output))),
            ),
            [first, second] => {
                lines.push(format!("{}, and not {}", chance((0, second)), comment_text(first)))
            }
            labels => lines.extend(labels.iter().enumerate().map(chance)),
        }
        lines
    }
}

/// Numbers that read back exactly, wrapped into lines that start with `indent`.
fn literals(values: impl IntoIterator<Item = f32>, suffix: &str, indent: &str) -> String {
    let texts: Vec<String> = values.into_iter().map(|value| format!("{value:?}{suffix}")).collect();
    texts.chunks(7).map(|line| line.join(", ")).collect::<Vec<_>>().join(&format!(",\n{indent}"))
}
