//! A float net as an ONNX graph.

use prost::Message;

use super::FloatNet;
use crate::net::Feature;
use crate::onnx::{
    Dimension, FLOAT, Graph, ModelProto, Operation, OperatorSet, Tensor, TensorShape, TensorType, Type,
    ValueInfo,
};
use crate::{Activation, Layer, Node, Wiring};

const IR_VERSION: i64 = 7;
const OPSET: i64 = 13;

pub fn encode(net: &FloatNet) -> Vec<u8> {
    let shape = net.shape;
    let (input, output) =
        (vec![port("input", net.model.inputs.len())], vec![port("output", shape.outputs())]);
    let mut graph = Graph { name: net.name.clone(), input, output, ..Graph::default() };
    // Each layer's values, with their number.
    let mut groups = vec![(graph.features(net), shape.inputs())];
    for layer in shape.layers() {
        let read = &groups[if shape.wiring() == Wiring::Layered { groups.len() - 1 } else { 0 }..];
        let sums: Vec<String> =
            (0..layer.node.sums()).map(|turn| graph.sums(layer, net.weights, turn, read)).collect();
        groups.push((graph.nodes(layer, net.weights, &sums), layer.width()));
    }
    let last = &groups[groups.len() - 1].0;
    match net.model.classes().len() {
        0 => {
            let scaled = graph.with("Mul", last, &net.output_scales);
            graph.with("Add", &scaled, &net.output_offsets)
        }
        2 => graph.apply("Sigmoid", &[last]),
        _ => graph.apply("Softmax", &[last]),
    };
    if let Some(last) = graph.node.last_mut() {
        last.output = vec!["output".into()];
    }
    let (producer_name, doc_string) = ("leastnet".into(), net.description().join("\n"));
    ModelProto {
        ir_version: IR_VERSION,
        producer_name,
        doc_string,
        graph,
        opset_import: vec![OperatorSet { version: OPSET }],
    }
    .encode_to_vec()
}

fn port(name: &str, width: usize) -> ValueInfo {
    let dim = vec![
        Dimension { dim_value: None, dim_param: Some("batch".into()) },
        Dimension { dim_value: Some(width as i64), dim_param: None },
    ];
    ValueInfo {
        name: name.into(),
        kind: Type { tensor_type: TensorType { elem_type: FLOAT, shape: TensorShape { dim } } },
    }
}

/// Each method adds operations, and returns the name of their result.
impl Graph {
    fn apply(&mut self, operator: &str, operands: &[&str]) -> String {
        let (input, result) =
            (operands.iter().map(|&name| name.into()).collect(), format!("value{}", self.node.len()));
        self.node.push(Operation {
            input,
            output: vec![result.clone()],
            op_type: operator.into(),
            ..Operation::default()
        });
        result
    }

    fn constant(&mut self, dims: &[usize], float_data: Vec<f32>) -> String {
        let (name, dims) =
            (format!("constant{}", self.initializer.len()), dims.iter().map(|&size| size as i64).collect());
        self.initializer.push(Tensor {
            dims,
            data_type: FLOAT,
            float_data,
            name: name.clone(),
            ..Tensor::default()
        });
        name
    }

    /// With a number for each column, or one for all.
    fn with(&mut self, operator: &str, value: &str, numbers: &[f32]) -> String {
        let constant = self.constant(&[numbers.len()], numbers.to_vec());
        self.apply(operator, &[value, &constant])
    }

    /// The values that the first layer reads.
    fn features(&mut self, net: &FloatNet) -> String {
        let (columns, mut values) = (net.model.inputs.len(), "input".to_owned());
        let each = |part: fn(Feature) -> f64| {
            net.features.iter().map(|&(_, feature)| part(feature) as f32).collect::<Vec<_>>()
        };
        if net.features.len() > columns {
            let copies = (0..columns)
                .flat_map(|column| net.features.iter().map(move |&(from, _)| f32::from(from == column)));
            let copies = self.constant(&[columns, net.features.len()], copies.collect());
            values = self.apply("MatMul", &[&values, &copies]);
        }
        let centred =
            self.with("Sub", &values, &each(|(Feature::Scaled { offset, .. } | Feature::Is(offset))| offset));
        let scaled = self.with(
            "Mul",
            &centred,
            &each(|feature| if let Feature::Scaled { gain, .. } = feature { gain } else { 0.0 }),
        );
        if net.features.len() == columns {
            return scaled;
        }
        // Between whole numbers, (1 − |x − place|)₊ tells whether x is that place.
        let distance = self.apply("Abs", &[&centred]);
        let one = self.constant(&[1], vec![1.0]);
        let nearness = self.apply("Sub", &[&one, &distance]);
        let nearness = self.apply("Relu", &[&nearness]);
        let matches = self.with("Mul", &nearness, &each(|feature| matches!(feature, Feature::Is(_)).into()));
        self.apply("Add", &[&scaled, &matches])
    }

    /// Each node's first or second sum, over some groups of values.
    fn sums(&mut self, layer: &Layer, parameters: &[f32], turn: usize, groups: &[(String, usize)]) -> String {
        let width = layer.width();
        let mut rows = parameters[layer.sums.weights.clone()]
            .chunks(layer.sums.width())
            .map(|row| &row[turn * width..][..width]);
        let biases = self.constant(&[width], rows.next().unwrap_or_default().to_vec());
        groups.iter().fold(biases, |sums, (values, count)| {
            let matrix =
                self.constant(&[*count, width], rows.by_ref().take(*count).flatten().copied().collect());
            self.apply("Gemm", &[values, &matrix, &sums])
        })
    }

    fn activated(&mut self, activation: Activation, sums: &str) -> String {
        match activation {
            Activation::Sigmoid => self.apply("Sigmoid", &[sums]),
            Activation::Tanh => self.apply("Tanh", &[sums]),
            Activation::Relu => self.apply("Relu", &[sums]),
            Activation::Softsign => self.apply("Softsign", &[sums]),
            Activation::Linear => sums.into(),
        }
    }

    fn nodes(&mut self, layer: &Layer, parameters: &[f32], sums: &[String]) -> String {
        let (sum, own): (_, Vec<&[f32]>) =
            (&sums[0], parameters[layer.own.weights.clone()].chunks(layer.width()).collect());
        let mut terms = Vec::new();
        match layer.node {
            Node::Dense(activation) => terms.push(self.activated(activation, sum)),
            Node::Product => terms.push(self.apply("Mul", &[sum, &sums[1]])),
            Node::Curve(knots) => {
                let [gain, offset] = Node::knot_scale(knots);
                let place = self.with("Mul", sum, &[gain]);
                terms.push(sum.clone());
                for (knot, heights) in own.iter().enumerate() {
                    let gap = self.with("Add", &place, &[offset - knot as f32]);
                    let distance = self.apply("Abs", &[&gap]);
                    // The cubic B-spline is ((2 − |t|)₊³ − 4(1 − |t|)₊³) / 6.
                    for (reach, share) in [(2.0, 1.0 / 6.0), (1.0, -4.0 / 6.0)] {
                        let reach = self.constant(&[1], vec![reach]);
                        let within = self.apply("Sub", &[&reach, &distance]);
                        let within = self.apply("Relu", &[&within]);
                        let cube = self.with("Pow", &within, &[3.0]);
                        terms.push(self.with(
                            "Mul",
                            &cube,
                            &heights.iter().map(|height| share * height).collect::<Vec<_>>(),
                        ));
                    }
                }
            }
            Node::Nested(activation, _) => {
                for inner in own.chunks(3) {
                    let scaled = self.with("Mul", sum, inner[0]);
                    let shifted = self.with("Add", &scaled, inner[1]);
                    let output = self.activated(activation, &shifted);
                    terms.push(self.with("Mul", &output, inner[2]));
                }
            }
        }
        terms.into_iter().reduce(|total, term| self.apply("Add", &[&total, &term])).unwrap_or_default()
    }
}
