//! A float net as an ONNX graph. The messages hold the fields of onnx.proto that it needs.

use prost::Message;

use super::float::FloatNet;
use crate::Activation;

const IR_VERSION: i64 = 7;
const OPSET: i64 = 13;
const FLOAT: i32 = 1;

#[derive(Message)]
struct ModelProto {
    #[prost(int64, tag = "1")]
    ir_version: i64,
    #[prost(string, tag = "2")]
    producer_name: String,
    #[prost(string, tag = "6")]
    doc_string: String,
    #[prost(message, required, tag = "7")]
    graph: Graph,
    #[prost(message, repeated, tag = "8")]
    opset_import: Vec<OperatorSet>,
}

#[derive(Message)]
struct OperatorSet {
    #[prost(int64, tag = "2")]
    version: i64,
}

#[derive(Message)]
struct Graph {
    #[prost(message, repeated, tag = "1")]
    node: Vec<Operation>,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(message, repeated, tag = "5")]
    initializer: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    output: Vec<ValueInfo>,
}

#[derive(Message)]
struct Operation {
    #[prost(string, repeated, tag = "1")]
    input: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    output: Vec<String>,
    #[prost(string, tag = "4")]
    op_type: String,
}

#[derive(Message)]
struct Tensor {
    #[prost(int64, repeated, tag = "1")]
    dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    data_type: i32,
    #[prost(float, repeated, tag = "4")]
    float_data: Vec<f32>,
    #[prost(string, tag = "8")]
    name: String,
}

#[derive(Message)]
struct ValueInfo {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, required, tag = "2")]
    kind: Type,
}

#[derive(Message)]
struct Type {
    #[prost(message, required, tag = "1")]
    tensor_type: TensorType,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = "1")]
    elem_type: i32,
    #[prost(message, required, tag = "2")]
    shape: TensorShape,
}

#[derive(Message)]
struct TensorShape {
    #[prost(message, repeated, tag = "1")]
    dim: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(int64, optional, tag = "1")]
    dim_value: Option<i64>,
    #[prost(string, optional, tag = "2")]
    dim_param: Option<String>,
}

pub(super) fn encode(net: &FloatNet) -> Vec<u8> {
    let (shape, weights) = (&net.model.shape, &net.model.weights);
    let (input, output) = (vec![port("input", shape.inputs())], vec![port("output", shape.outputs())]);
    let mut graph = Graph { name: net.name.clone(), input, output, ..Graph::default() };
    graph.apply("Sub", &[(&[shape.inputs()], &net.input_offsets)]);
    graph.apply("Mul", &[(&[shape.inputs()], &net.input_gains)]);
    for (layer, activation) in net.layers() {
        let (biases, matrix) = weights[layer.weights.clone()].split_at(layer.width());
        graph.apply("Gemm", &[(&[layer.fan_in(), layer.width()], matrix), (&[layer.width()], biases)]);
        match activation {
            Activation::Sigmoid => graph.apply("Sigmoid", &[]),
            Activation::Tanh => graph.apply("Tanh", &[]),
            Activation::Relu => graph.apply("Relu", &[]),
            Activation::Softsign => graph.apply("Softsign", &[]),
            Activation::Linear => {}
        }
    }
    graph.apply("Mul", &[(&[shape.outputs()], &net.output_scales)]);
    graph.apply("Add", &[(&[shape.outputs()], &net.output_offsets)]);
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

impl Graph {
    /// Appends an operation on the latest value and on some constants, each given with its dimensions.
    fn apply(&mut self, operator: &str, constants: &[(&[usize], &[f32])]) {
        let mut input = vec![self.node.last().map_or("input".into(), |last| last.output[0].clone())];
        for (dims, values) in constants {
            let (name, dims) = (
                format!("constant{}", self.initializer.len()),
                dims.iter().map(|&size| size as i64).collect(),
            );
            input.push(name.clone());
            self.initializer.push(Tensor { dims, data_type: FLOAT, float_data: values.to_vec(), name });
        }
        self.node.push(Operation {
            input,
            output: vec![format!("value{}", self.node.len())],
            op_type: operator.into(),
        });
    }
}
