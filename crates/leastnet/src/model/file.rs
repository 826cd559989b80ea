//! The model file. docs/export.md describes it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Body, Code, Model, Net, Training};
use crate::data::{MOST_LABELS, Origin};
use crate::{Activation, Column, Error, Layer, Meaning, NodeKind, Result, Shape, Wiring};

const FORMAT: &str = "leastnet";
const VERSION: u32 = 1;
/// Fitted code can hold 250,000 rows of 48 numbers.
const MOST_BYTES: u64 = 512 << 20;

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
    #[serde(skip_serializing_if = "Option::is_none")]
    wiring: Option<Wiring>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    layers: Vec<StoredLayer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fit: Option<Code>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredLayer {
    node: NodeKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    activation: Option<Activation>,
    biases: Vec<f32>,
    /// A list for each sum.
    weights: Vec<Vec<f32>>,
    /// A list for each node.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    own: Vec<Vec<f32>>,
}

impl Model {
    /// Reads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut text) = (path.as_ref(), Vec::new());
        let unusable = |problem| Error::Model { file: path.display().to_string(), problem };
        if path.metadata().is_ok_and(|file| file.len() > MOST_BYTES) {
            return Err(unusable("it is larger than 512 MB".into()));
        }
        File::open(path)
            .and_then(|file| file.take(MOST_BYTES).read_to_end(&mut text))
            .map_err(Error::io("read", path.display()))?;
        Self::from_json(&text).map_err(unusable)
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
        serde_json::from_slice::<Stored>(text).map_err(damaged)?.try_into()
    }

    pub(crate) fn write_json(&self, to: &mut dyn Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut *to, &Stored::from(self))?;
        writeln!(to)
    }
}

impl Serialize for Model {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored::from(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Stored::deserialize(deserializer)?.try_into().map_err(serde::de::Error::custom)
    }
}

impl TryFrom<Stored> for Model {
    type Error = String;

    fn try_from(
        Stored { inputs, outputs, table, training, wiring, layers, fit, .. }: Stored,
    ) -> Result<Self, String> {
        let (body, writes) = match fit {
            Some(_) if !layers.is_empty() => return Err("it has both layers and a fit".into()),
            Some(code) => {
                code.check(&inputs, &outputs)?;
                (Body::Code(code), Column::width(&outputs))
            }
            None => {
                let net = read_layers(Column::width(&inputs), &layers, wiring.unwrap_or_default(), training)?;
                let writes = net.shape.outputs();
                (Body::Net(net), writes)
            }
        };
        let fits_table = |origin: &Origin| {
            origin.positions.len() == inputs.len() + outputs.len()
                && origin.positions.iter().all(|&at| at < origin.columns)
        };
        let is_labelled = |column: &Column| matches!(column.meaning, Meaning::Labels(_));
        let has_usable_classes = matches!((&outputs[..], &body), ([only], Body::Net(_)) if (2..=MOST_LABELS).contains(&only.meaning.labels().len()));
        if writes != Column::width(&outputs)
            || (outputs.iter().any(is_labelled) && !has_usable_classes)
            || !table.as_ref().is_none_or(fits_table)
        {
            return Err("its lists of columns do not match its layers".into());
        }
        Ok(Self { inputs, outputs, origin: table, body })
    }
}

fn read_layers(
    inputs: usize,
    layers: &[StoredLayer],
    wiring: Wiring,
    training: Option<Training>,
) -> Result<Net, String> {
    let nodes = layers
        .iter()
        .map(|layer| (layer.biases.len(), layer.node.with(layer.activation.unwrap_or(Activation::Linear))));
    let shape = Shape::new(inputs, nodes.map(|(sums, node)| (sums / node.sums(), node)), wiring)
        .map_err(|_| "a layer is empty, or the net is too large".to_owned())?;
    let mut weights = Vec::with_capacity(shape.parameters());
    for (at, (stored, layer)) in layers.iter().zip(shape.layers()).enumerate() {
        if stored.activation != layer.node.activation() || stored.biases.len() != layer.sums.width() {
            return Err(format!(
                "the activation or the biases of layer {} do not suit its kind of node",
                at + 1
            ));
        }
        weights.extend(&stored.biases);
        let own = layer.node.own_parameters();
        for (lists, count, length) in [
            (&stored.weights, layer.sums.width(), layer.fan_in()),
            (&stored.own, layer.width() * own.min(1), own),
        ] {
            if lists.len() != count || lists.iter().any(|list| list.len() != length) {
                return Err(format!("layer {} should have {count} lists of {length} weights", at + 1));
            }
            weights.extend((0..length).flat_map(|place| lists.iter().map(move |list| list[place])));
        }
    }
    if !weights.iter().all(|weight: &f32| weight.is_finite()) {
        return Err("a weight is beyond the range of f32".into());
    }
    Ok(Net { shape, weights, training })
}

impl From<&Model> for Stored {
    fn from(model: &Model) -> Self {
        let store = |net: &Net, layer: &Layer| StoredLayer {
            node: layer.node.kind(),
            activation: layer.node.activation(),
            biases: net.weights[layer.sums.biases()].to_vec(),
            weights: (0..layer.sums.width())
                .map(|sum| layer.sums.column(&net.weights, sum).skip(1).collect())
                .collect(),
            own: (0..layer.width())
                .map(|node| layer.own_of(&net.weights, node).collect())
                .filter(|own: &Vec<f32>| !own.is_empty())
                .collect(),
        };
        Self {
            format: FORMAT.into(),
            version: VERSION,
            inputs: model.inputs.clone(),
            outputs: model.outputs.clone(),
            table: model.origin.clone(),
            training: model.training().cloned(),
            wiring: model.net().map(|net| net.shape.wiring()),
            layers: model
                .net()
                .into_iter()
                .flat_map(|net| net.shape.layers().iter().map(|layer| store(net, layer)))
                .collect(),
            fit: model.code().cloned(),
        }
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
            let column = Column { name, range: [-scale, scale], offset: scale / 3.0, scale, ..Column::default() };
            let weights = numbers.iter().copied().cycle().take(shape.parameters()).collect();
            let (inputs, outputs) = (vec![column.clone(); shape.inputs()], vec![column; shape.outputs()]);
            let model = Model { inputs, outputs, origin: None, body: Body::Net(Net { shape, weights, training: None }) };
            let mut text = Vec::new();
            model.write_json(&mut text).unwrap();
            prop_assert_eq!(Model::from_json(&text).unwrap(), model);
            prop_assert!(Model::from_json(&text[..cut.index(text.len() - 2)]).unwrap_err().contains("line"));
        }
    }
}
