//! The model file. docs/export.md describes it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Model, Training};
use crate::data::Origin;
use crate::{Activation, Column, Error, Layer, Node, Result, Shape};

const FORMAT: &str = "leastnet";
const VERSION: u32 = 1;
const MOST_BYTES: u64 = 64 << 20;

/// What every version has. It is read first, so that a later file is refused as such.
#[derive(Deserialize)]
struct Stamp {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    format: String,
    version: u32,
    inputs: Vec<Column>,
    outputs: Vec<Column>,
    #[serde(skip_serializing_if = "Option::is_none")]
    table: Option<Origin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    training: Option<Training>,
    layers: Vec<StoredLayer>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredLayer {
    node: StoredNode,
    activation: Activation,
    biases: Vec<f32>,
    /// A list for each node.
    weights: Vec<Vec<f32>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredNode {
    Dense,
}

impl Model {
    /// Reads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut text) = (path.as_ref(), Vec::new());
        File::open(path)
            .and_then(|file| file.take(MOST_BYTES).read_to_end(&mut text))
            .map_err(Error::io("read", path.display()))?;
        Self::from_json(&text).map_err(|problem| Error::Model { file: path.display().to_string(), problem })
    }

    fn from_json(text: &[u8]) -> Result<Self, String> {
        let damaged = |cause| format!("{cause}; if it is a model, restore it from a copy or train it again");
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        match serde_json::from_slice(text).map_err(damaged)? {
            Stamp { format, .. } if format != FORMAT => {
                return Err(format!("its format is `{format}`, not `{FORMAT}`"));
            }
            Stamp { version: VERSION, .. } => {}
            Stamp { version, .. } => {
                return Err(format!(
                    "it has format version {version}, and this leastnet reads version {VERSION}; upgrade leastnet"
                ));
            }
        }
        let Stored { inputs, outputs, table, training, layers, .. } =
            serde_json::from_slice(text).map_err(damaged)?;
        let nodes = layers.iter().map(|layer| (layer.biases.len(), Node::Dense(layer.activation)));
        let shape = Shape::chain(inputs.len(), nodes)
            .map_err(|_| "a layer is empty, or the net is too large".to_owned())?;
        let mut weights = Vec::with_capacity(shape.parameters());
        for (at, (stored, layer)) in layers.iter().zip(shape.layers()).enumerate() {
            if stored.weights.len() != layer.width()
                || stored.weights.iter().any(|node| node.len() != layer.fan_in())
            {
                return Err(format!(
                    "layer {} should have {} lists of {} weights",
                    at + 1,
                    layer.width(),
                    layer.fan_in()
                ));
            }
            weights.extend(&stored.biases);
            weights.extend(
                (0..layer.fan_in()).flat_map(|read| stored.weights.iter().map(move |node| node[read])),
            );
        }
        let fits_table = |origin: &Origin| {
            origin.positions.len() == inputs.len() + outputs.len()
                && origin.positions.iter().all(|&at| at < origin.columns)
        };
        if shape.outputs() != outputs.len() || !table.as_ref().is_none_or(fits_table) {
            return Err("its lists of columns do not match its layers".into());
        }
        if !weights.iter().all(|weight: &f32| weight.is_finite()) {
            return Err("a weight is beyond the range of f32".into());
        }
        Ok(Self { inputs, outputs, origin: table, shape, weights, training })
    }

    pub(crate) fn write_json(&self, to: &mut dyn Write) -> io::Result<()> {
        let store = |layer: &Layer| {
            let Node::Dense(activation) = layer.node;
            let weights =
                (0..layer.width()).map(|node| layer.column(&self.weights, node).skip(1).collect()).collect();
            StoredLayer {
                node: StoredNode::Dense,
                activation,
                biases: self.weights[layer.biases()].to_vec(),
                weights,
            }
        };
        let stored = Stored {
            format: FORMAT.into(),
            version: VERSION,
            inputs: self.inputs.clone(),
            outputs: self.outputs.clone(),
            table: self.origin.clone(),
            training: self.training.clone(),
            layers: self.shape.layers().iter().map(store).collect(),
        };
        serde_json::to_writer_pretty(&mut *to, &stored)?;
        writeln!(to)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::reference;

    proptest! {
        #![proptest_config(reference::seeded(200))]

        #[test]
        fn a_model_reads_back_exactly_and_damage_is_an_error(
            shape in reference::shapes(),
            numbers in prop::collection::vec(prop::num::f32::NORMAL | prop::num::f32::SUBNORMAL, 50),
            scale in prop::num::f64::NORMAL,
            name in "\\PC*",
            cut: prop::sample::Index,
        ) {
            let column = Column { name, range: [-scale, scale], offset: scale / 3.0, scale };
            let weights = numbers.iter().copied().cycle().take(shape.parameters()).collect();
            let (inputs, outputs) = (vec![column.clone(); shape.inputs()], vec![column; shape.outputs()]);
            let model = Model { inputs, outputs, origin: None, shape, weights, training: None };
            let mut text = Vec::new();
            model.write_json(&mut text).unwrap();
            prop_assert_eq!(Model::from_json(&text).unwrap(), model);
            prop_assert!(Model::from_json(&text[..cut.index(text.len() - 2)]).unwrap_err().contains("line"));
        }
    }
}
