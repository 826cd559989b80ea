//! Walks an ONNX graph, following one row of the batch through it.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use prost::Message;

use super::circuit::{Circuit, Hinges, Sum};
use crate::data::MOST_LABELS;
use crate::onnx::{Attribute, DOUBLE, FLOAT, Graph, ModelProto, Operation, STRING, Tensor, ValueInfo};
use crate::{Activation, Model, Node};

#[derive(Clone)]
enum Value {
    /// Its dimensions and its numbers.
    Constant(Vec<usize>, Vec<f64>),
    Texts(Vec<String>),
    /// One row's values. Their arrangement in dimensions changes nothing that a dense net does.
    Row(Vec<Sum>),
    /// The softmax of these scores.
    Probabilities(Vec<Sum>),
    /// The label with the highest score.
    Class(Vec<Sum>, Vec<String>),
}

/// A failure counts only if an output depends on it, so the arithmetic that makes shapes is never a problem.
type Outcome = Result<Rc<Value>, String>;

struct Walk<'a> {
    folder: &'a Path,
    circuit: Circuit,
    values: HashMap<&'a str, Outcome>,
}

pub(super) fn read(bytes: &[u8], folder: &Path) -> Result<Model, String> {
    let graph =
        ModelProto::decode(bytes).ok().map(|model| model.graph).filter(|graph| !graph.output.is_empty());
    let graph = graph.ok_or("it is neither a FANN .net file nor a whole ONNX model")?;
    let mut walk = Walk::new(&graph, folder)?;
    for operation in &graph.node {
        let value = walk.apply(operation);
        walk.values.extend(operation.output.first().map(|name| (name.as_str(), value)));
    }
    let outputs: Vec<Outcome> = graph.output.iter().map(|output| walk.get(&output.name)).collect();
    let class = outputs.iter().flatten().find(|value| matches!(***value, Value::Class(..)));
    match &*class.cloned().map_or_else(|| outputs[0].clone(), Ok)? {
        Value::Class(scores, _) | Value::Probabilities(scores)
            if !(2..=MOST_LABELS).contains(&scores.len()) =>
        {
            Err(format!("a classifier must have 2 to {MOST_LABELS} classes, not {}", scores.len()))
        }
        Value::Class(scores, labels) => walk.circuit.classifier(scores.clone(), labels.clone()),
        Value::Probabilities(scores) => walk.circuit.classifier(scores.clone(), numbered(scores.len())),
        _ => {
            let rows: Vec<Vec<Sum>> =
                graph.output.iter().map(|output| walk.row(&output.name)).collect::<Result<_, _>>()?;
            walk.circuit.regressor(rows.concat())
        }
    }
}

fn numbered(count: usize) -> Vec<String> {
    (0..count).map(|class| class.to_string()).collect()
}

/// The values in one row of an input. Of several dimensions, the first is the batch.
fn width(input: &ValueInfo) -> Result<usize, String> {
    let dims = &input.kind.tensor_type.shape.dim;
    let size =
        |size: usize, dim: &crate::onnx::Dimension| size.checked_mul(usize::try_from(dim.dim_value?).ok()?);
    let width = dims[usize::from(dims.len() > 1)..]
        .iter()
        .try_fold(1, size)
        .filter(|&width| width > 0 && width < 1 << 32);
    width.ok_or_else(|| {
        format!("the input `{}` has no fixed width; export it with only the batch left free", input.name)
    })
}

impl Operation {
    fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attribute.iter().find(|attribute| attribute.name == name)
    }

    fn number(&self, name: &str, default: f64) -> f64 {
        self.attribute(name).map_or(default, |attribute| f64::from(attribute.f) + attribute.i as f64)
    }

    fn operand(&self, at: usize) -> &str {
        self.input.get(at).map_or("", String::as_str)
    }

    fn refusal(&self, why: &str) -> String {
        let place = if self.name.is_empty() { String::new() } else { format!(" (node `{}`)", self.name) };
        format!("the operator `{}`{place} {why}", self.op_type)
    }
}

impl<'a> Walk<'a> {
    fn new(graph: &'a Graph, folder: &'a Path) -> Result<Self, String> {
        let mut values: HashMap<&str, Outcome> = graph
            .initializer
            .iter()
            .map(|tensor| (tensor.name.as_str(), constant(tensor, folder).map(Rc::new)))
            .collect();
        let inputs: Vec<&ValueInfo> =
            graph.input.iter().filter(|input| !values.contains_key(&*input.name)).collect();
        let widths: Vec<usize> = inputs.iter().copied().map(width).collect::<Result<_, _>>()?;
        // A data frame's columns arrive as an input each.
        let names = (widths.len() > 1 && widths.iter().all(|&width| width == 1))
            .then(|| inputs.iter().map(|input| input.name.clone()).collect());
        let (circuit, sums) = Circuit::new(widths.iter().sum(), names)?;
        let mut sums = sums.into_iter();
        for (input, width) in inputs.into_iter().zip(widths) {
            values.insert(&input.name, Ok(Rc::new(Value::Row(sums.by_ref().take(width).collect()))));
        }
        Ok(Self { folder, circuit, values })
    }

    fn get(&self, name: &str) -> Outcome {
        self.values
            .get(name)
            .cloned()
            .unwrap_or_else(|| Err(format!("the value `{name}` is used but never made")))
    }

    fn row(&mut self, name: &str) -> Result<Vec<Sum>, String> {
        let row = match &*self.get(name)? {
            Value::Row(sums) => sums.clone(),
            Value::Constant(_, numbers) => numbers.iter().copied().map(Sum::constant).collect(),
            _ => {
                return Err(format!(
                    "`{name}` comes from a `Softmax` or an `ArgMax`, which must end the net"
                ));
            }
        };
        self.circuit.spend(&row)?;
        Ok(row)
    }

    fn numbers(&mut self, operation: &Operation, at: usize) -> Result<Vec<f64>, String> {
        let numbers: Option<Vec<f64>> =
            self.row(operation.operand(at))?.iter().map(Sum::as_constant).collect();
        numbers
            .filter(|numbers| !numbers.is_empty())
            .ok_or_else(|| operation.refusal(&format!("needs constants as its operand {}", at + 1)))
    }

    fn apply(&mut self, operation: &Operation) -> Outcome {
        let first = || self.get(operation.operand(0));
        Ok(Rc::new(match operation.op_type.as_str() {
            "Identity" | "Dropout" | "Reshape" | "Flatten" | "Squeeze" | "Unsqueeze" | "ZipMap" => {
                return first();
            }
            "Cast"
                if matches!(*first()?, Value::Class(..))
                    || [FLOAT, DOUBLE].contains(&(operation.number("to", 0.0) as i32)) =>
            {
                return first();
            }
            "Constant" => match operation.attribute.first() {
                Some(Attribute { t: Some(tensor), .. }) => constant(tensor, self.folder)?,
                Some(Attribute { name, f, .. }) if name == "value_float" => {
                    Value::Constant(Vec::new(), vec![f64::from(*f)])
                }
                _ => return Err(operation.refusal("holds no tensor")),
            },
            "Transpose" => match &*first()? {
                Value::Constant(dims, numbers) if dims.len() == 2 => {
                    let turned = (0..numbers.len()).map(|at| numbers[at % dims[0] * dims[1] + at / dims[0]]);
                    Value::Constant(vec![dims[1], dims[0]], turned.collect())
                }
                _ => return Err(operation.refusal("is supported only on a matrix of weights")),
            },
            "Softmax" | "LogSoftmax" => Value::Probabilities(self.row(operation.operand(0))?),
            "ArgMax" => {
                let scores = match &*first()? {
                    Value::Probabilities(scores) => scores.clone(),
                    _ => self.row(operation.operand(0))?,
                };
                // Two classes come as 1 − p and p.
                let logit = scores.last().filter(|p| scores.len() == 2 && scores[0] == p.mapped(-1.0, 1.0));
                let labels = numbered(scores.len());
                Value::Class(
                    logit
                        .and_then(|p| self.circuit.logit(p))
                        .map_or(scores, |logit| vec![Sum::default(), logit]),
                    labels,
                )
            }
            "ArrayFeatureExtractor" | "Gather" => match (&*first()?, &*self.get(operation.operand(1))?) {
                (Value::Texts(labels), Value::Class(scores, _)) if labels.len() == scores.len() => {
                    Value::Class(scores.clone(), labels.clone())
                }
                (Value::Constant(_, labels), Value::Class(scores, _)) if labels.len() == scores.len() => {
                    Value::Class(scores.clone(), labels.iter().map(f64::to_string).collect())
                }
                (Value::Row(sums), Value::Constant(_, places))
                    if operation.op_type != "Gather" || operation.number("axis", 0.0) != 0.0 =>
                {
                    let pick = |&place: &f64| {
                        sums.get(if place < 0.0 { place + sums.len() as f64 } else { place } as usize)
                    };
                    let picked: Vec<&Sum> = places
                        .iter()
                        .map(pick)
                        .collect::<Option<_>>()
                        .ok_or_else(|| operation.refusal("picks a column that is not there"))?;
                    self.circuit.spend(picked.iter().copied())?;
                    Value::Row(picked.into_iter().cloned().collect())
                }
                _ => return Err(operation.refusal("is supported only to pick columns or labels")),
            },
            _ => Value::Row(self.compute(operation)?),
        }))
    }

    fn compute(&mut self, operation: &Operation) -> Result<Vec<Sum>, String> {
        let dense = |walk: &mut Self, activation| {
            walk.row(operation.operand(0)).map(|sums| walk.circuit.layer(Node::Dense(activation), sums))
        };
        let constants = |name: &str| {
            operation
                .attribute(name)
                .map_or(&[][..], |list| &list.floats)
                .iter()
                .map(|&number| Sum::constant(number.into()))
                .collect()
        };
        match operation.op_type.as_str() {
            "Relu" => dense(self, Activation::Relu),
            "Tanh" => dense(self, Activation::Tanh),
            "Sigmoid" => dense(self, Activation::Sigmoid),
            "Softsign" => dense(self, Activation::Softsign),
            "LeakyRelu" | "PRelu" | "Abs" | "Clip" | "HardSigmoid" => self.hinged(operation),
            "Gemm" | "MatMul" => self.matrix_product(operation),
            "Add" | "Sub" | "Mul" | "Div" => {
                let operands = [self.row(operation.operand(0))?, self.row(operation.operand(1))?];
                self.elementwise(operation, &operation.op_type, operands)
            }
            "Neg" => Ok(self.row(operation.operand(0))?.iter().map(|sum| sum.mapped(-1.0, 0.0)).collect()),
            "Concat" => {
                Ok(operation.input.iter().map(|name| self.row(name)).collect::<Result<Vec<_>, _>>()?.concat())
            }
            "Scaler" => [("Sub", constants("offset")), ("Mul", constants("scale"))]
                .into_iter()
                .try_fold(self.row(operation.operand(0))?, |sums, (operator, other)| {
                    self.elementwise(operation, operator, [sums, other])
                }),
            "BatchNormalization" => {
                let deviation =
                    |variance: f64| Sum::constant((variance + operation.number("epsilon", 1e-5)).sqrt());
                let deviations = self.numbers(operation, 4)?.into_iter().map(deviation).collect();
                let [sums, gains, offsets, means] = [0, 1, 2, 3].map(|at| self.row(operation.operand(at)));
                [("Sub", means?), ("Div", deviations), ("Mul", gains?), ("Add", offsets?)]
                    .into_iter()
                    .try_fold(sums?, |sums, (operator, other)| {
                        self.elementwise(operation, operator, [sums, other])
                    })
            }
            _ => {
                // The first unsupported operator is the one to name.
                operation
                    .input
                    .iter()
                    .filter(|name| !name.is_empty())
                    .try_for_each(|name| self.get(name).map(drop))?;
                Err(operation.refusal("is not supported; leastnet imports dense layers, with ReLU and its kin, tanh, sigmoid, softsign and a final softmax"))
            }
        }
    }

    fn elementwise(
        &mut self,
        operation: &Operation,
        operator: &str,
        [a, b]: [Vec<Sum>; 2],
    ) -> Result<Vec<Sum>, String> {
        let width = a.len().max(b.len());
        if ![&a, &b].iter().all(|side| [1, width].contains(&side.len())) {
            return Err(operation.refusal(&format!("joins {} values with {}", a.len(), b.len())));
        }
        let pairs = || a.iter().cycle().zip(b.iter().cycle()).take(width);
        self.circuit.spend(pairs().flat_map(|(a, b)| [a, b]))?;
        let linear = pairs().map(|(a, b)| match (operator, a.as_constant(), b.as_constant()) {
            ("Add" | "Sub", ..) => {
                let mut sum = a.mapped(1.0, 0.0);
                sum.add(if operator == "Add" { 1.0 } else { -1.0 }, b);
                Some(sum)
            }
            ("Mul", _, Some(factor)) => Some(a.mapped(factor, 0.0)),
            ("Mul", Some(factor), _) => Some(b.mapped(factor, 0.0)),
            (_, _, divisor) => divisor.map(|divisor| a.mapped(divisor.recip(), 0.0)),
        });
        match linear.collect() {
            Some(sums) => Ok(sums),
            // PyTorch spells softsign out.
            None if operator == "Div" && pairs().all(|(a, b)| self.circuit.is_one_plus_abs(b, a)) => {
                Ok(self.circuit.layer(Node::Dense(Activation::Softsign), a))
            }
            None if operator == "Div" => Err(operation.refusal("divides by something other than a constant")),
            None => Ok(self.circuit.layer(
                Node::Product,
                pairs().map(|pair| pair.0).chain(pairs().map(|pair| pair.1)).cloned().collect(),
            )),
        }
    }

    fn matrix_product(&mut self, operation: &Operation) -> Result<Vec<Sum>, String> {
        let (row, matrix) = (self.row(operation.operand(0))?, self.get(operation.operand(1))?);
        let is_turned = operation.number("transB", 0.0) != 0.0;
        let (weights, width) = match &*matrix {
            Value::Constant(dims, weights)
                if dims.len() <= 2
                    && dims.get(usize::from(is_turned)) == Some(&row.len())
                    && !row.is_empty()
                    && operation.number("transA", 0.0) == 0.0 =>
            {
                (weights, weights.len() / row.len())
            }
            _ => {
                return Err(operation
                    .refusal(&format!("must multiply its {} values by a constant matrix", row.len())));
            }
        };
        let (steps, gain) =
            (if is_turned { [1, row.len()] } else { [width, 1] }, operation.number("alpha", 1.0));
        let sum = |node: usize| {
            self.circuit.weighted(
                row.iter()
                    .enumerate()
                    .map(|(read, value)| (gain * weights[read * steps[0] + node * steps[1]], value)),
            )
        };
        let sums = (0..width).map(sum).collect::<Result<_, _>>()?;
        if operation.operand(2).is_empty() {
            return Ok(sums);
        }
        let biases = self
            .row(operation.operand(2))?
            .iter()
            .map(|bias| bias.mapped(operation.number("beta", 1.0), 0.0))
            .collect();
        self.elementwise(operation, "Add", [sums, biases])
    }

    fn hinged(&mut self, operation: &Operation) -> Result<Vec<Sum>, String> {
        let sums = self.row(operation.operand(0))?;
        let leaks = match operation.op_type.as_str() {
            "PRelu" => self.numbers(operation, 1)?,
            "Abs" => vec![-1.0],
            "LeakyRelu" => vec![operation.number("alpha", 0.01)],
            "HardSigmoid" => {
                let (slope, middle) = (operation.number("alpha", 0.2), operation.number("beta", 0.5));
                return self.circuit.hinged(&sums, |_| Hinges {
                    base: 0.0,
                    hinges: vec![[1.0, slope, middle], [-1.0, slope, middle - 1.0]],
                });
            }
            _ => {
                let mut limit = |at, name| match operation.operand(at) {
                    "" => Ok(operation.number(name, f64::INFINITY)),
                    _ => self.numbers(operation, at).map(|numbers| numbers[0]),
                };
                let (base, hinges) = match [limit(1, "min")?, limit(2, "max")?]
                    .map(|end| (end.abs() < 1e30).then_some(end))
                {
                    [Some(low), high] => (low, [Some([1.0, 1.0, -low]), high.map(|high| [-1.0, 1.0, -high])]),
                    [None, Some(high)] => (high, [Some([-1.0, -1.0, high]), None]),
                    [None, None] => return Ok(sums),
                };
                return self
                    .circuit
                    .hinged(&sums, |_| Hinges { base, hinges: hinges.into_iter().flatten().collect() });
            }
        };
        self.circuit.hinged(&sums, |at| Hinges {
            base: 0.0,
            hinges: vec![[1.0, 1.0, 0.0], [-leaks[at % leaks.len()], -1.0, 0.0]],
        })
    }
}

fn constant(tensor: &Tensor, folder: &Path) -> Result<Value, String> {
    if tensor.data_type == STRING {
        return Ok(Value::Texts(
            tensor.string_data.iter().map(|text| String::from_utf8_lossy(text).into_owned()).collect(),
        ));
    }
    tensor
        .numbers(folder)
        .map(|numbers| Value::Constant(tensor.dims.iter().map(|&size| size as usize).collect(), numbers))
}
