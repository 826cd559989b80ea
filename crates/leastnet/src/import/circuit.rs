//! Builds a net from operations on vectors. All that is linear folds into the weights of the next layer.

use std::collections::BTreeMap;

use crate::data::Origin;
use crate::model::Body;
use crate::net::ANY_VALUE;
use crate::{Activation, Column, MOST_PARAMETERS, Meaning, Model, Net, Node, Shape, Wiring};

/// The place of the constant 1 among the values. The inputs follow it, and then the nodes.
const ONE: usize = 0;
/// The terms that an import may compute in all.
const MOST_TERMS: usize = 200 * MOST_PARAMETERS;

/// A weight for some of the values.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Sum(BTreeMap<usize, f64>);

impl Sum {
    pub fn constant(value: f64) -> Self {
        Self([(ONE, value)].into())
    }

    fn value(place: usize) -> Self {
        Self([(place, 1.0)].into())
    }

    pub fn add(&mut self, weight: f64, other: &Self) {
        other.0.iter().for_each(|(&place, term)| *self.0.entry(place).or_default() += weight * term);
    }

    /// `gain` × self + `offset`.
    pub fn mapped(&self, gain: f64, offset: f64) -> Self {
        let mut mapped = Self::constant(offset);
        mapped.add(gain, self);
        mapped
    }

    fn bias(&self) -> f64 {
        self.0.get(&ONE).copied().unwrap_or(0.0)
    }

    fn terms(&self) -> impl Iterator<Item = (usize, f64)> {
        self.0.range(ONE + 1..).map(|(&place, &weight)| (place, weight))
    }

    pub fn as_constant(&self) -> Option<f64> {
        self.terms().next().is_none().then(|| self.bias())
    }

    /// Its one term, if it has just one beside the bias.
    fn lone(&self) -> Option<(usize, f64)> {
        self.terms().next().filter(|_| self.terms().nth(1).is_none())
    }
}

/// A piecewise linear function: `base` + Σ gain × relu(slope × x + offset), with (gain, slope, offset) for each hinge.
pub(super) struct Hinges {
    pub base: f64,
    pub hinges: Vec<[f64; 3]>,
}

impl Hinges {
    /// Straight between the points, and flat beyond them.
    pub fn through(points: &[[f64; 2]]) -> Self {
        let slope =
            |at: usize| points.get(at + 1).map_or(0.0, |[x, y]| (y - points[at][1]) / (x - points[at][0]));
        let hinge = |at: usize| [slope(at) - at.checked_sub(1).map_or(0.0, slope), 1.0, -points[at][0]];
        Self { base: points[0][1], hinges: (0..points.len()).map(hinge).collect() }
    }
}

struct Draft {
    node: Node,
    /// The place of its first value.
    first: usize,
    sums: Vec<Sum>,
}

impl Draft {
    fn places(&self) -> std::ops::Range<usize> {
        self.first..self.first + self.sums.len() / self.node.sums()
    }
}

pub(super) struct Circuit {
    inputs: Vec<Column>,
    has_names: bool,
    layers: Vec<Draft>,
    terms: usize,
}

fn too_large() -> String {
    format!("the net has more than {MOST_PARAMETERS} parameters")
}

fn column(name: String) -> Column {
    Column { name, range: ANY_VALUE, scale: 1.0, ..Column::default() }
}

impl Circuit {
    /// Returns the inputs too. Without `names` they are `c1`, `c2`, …
    pub fn new(count: usize, names: Option<Vec<String>>) -> Result<(Self, Vec<Sum>), String> {
        if count > MOST_PARAMETERS {
            return Err(too_large());
        }
        let has_names = names.is_some();
        let names = names.unwrap_or_else(|| (1..=count).map(|at| format!("c{at}")).collect());
        let circuit =
            Self { inputs: names.into_iter().map(column).collect(), has_names, layers: Vec::new(), terms: 0 };
        Ok((circuit, (1..=count).map(Sum::value).collect()))
    }

    /// Counts work, so that no file can ask for an endless amount.
    pub fn spend<'a>(&mut self, sums: impl IntoIterator<Item = &'a Sum>) -> Result<(), String> {
        self.terms += sums.into_iter().map(|sum| sum.0.len()).sum::<usize>();
        if self.terms > MOST_TERMS { Err(too_large()) } else { Ok(()) }
    }

    /// Σ weight × value.
    pub fn weighted<'a>(&mut self, terms: impl IntoIterator<Item = (f64, &'a Sum)>) -> Result<Sum, String> {
        let mut sum = Sum::default();
        for (weight, value) in terms {
            self.spend([value])?;
            // An input that arrives scaled keeps that scaling apart, since in f32 its offset would cancel.
            if let Some((place, gain)) = value.lone().filter(|&(_, gain)| gain != 0.0)
                && let Some(input) = self.inputs.get_mut(place - 1)
            {
                (input.offset, input.scale) =
                    (f64::from((-value.bias() / gain) as f32) + 0.0, gain.abs().recip());
            }
            sum.add(weight, value);
        }
        Ok(sum)
    }

    /// For products, `sums` has each node's first factor, and then each one's second.
    pub fn layer(&mut self, node: Node, sums: Vec<Sum>) -> Vec<Sum> {
        if node == Node::Dense(Activation::Linear) { sums } else { self.push(node, sums) }
    }

    fn push(&mut self, node: Node, sums: Vec<Sum>) -> Vec<Sum> {
        let first = self.layers.last().map_or(1 + self.inputs.len(), |last| last.places().end);
        let draft = Draft { node, first, sums };
        let values = draft.places().map(Sum::value).collect();
        self.layers.push(draft);
        values
    }

    /// Applies `function(at)` to sum `at`, exactly, with a ReLU node for each hinge.
    pub fn hinged(&mut self, sums: &[Sum], function: impl Fn(usize) -> Hinges) -> Result<Vec<Sum>, String> {
        let functions: Vec<Hinges> = (0..sums.len()).map(function).collect();
        let arguments = sums.iter().zip(&functions).flat_map(|(sum, function)| {
            function.hinges.iter().map(move |&[_, slope, offset]| sum.mapped(slope, offset))
        });
        let nodes = self.push(Node::Dense(Activation::Relu), arguments.collect());
        let mut nodes = nodes.iter();
        let results = functions.iter().map(|Hinges { base, hinges }| {
            Ok(self.weighted(hinges.iter().map(|hinge| hinge[0]).zip(&mut nodes))?.mapped(1.0, *base))
        });
        let results = results.collect::<Result<_, String>>()?;
        // With many hinges, a layer that gathers them saves more weights than it adds.
        let is_many = functions.iter().any(|function| function.hinges.len() > 2);
        Ok(if is_many { self.push(Node::Dense(Activation::Linear), results) } else { results })
    }

    /// If `value` is just a sigmoid node, the sum that it takes.
    pub fn logit(&self, value: &Sum) -> Option<Sum> {
        self.argument(value.lone().filter(|_| value.bias() == 0.0)?, Activation::Sigmoid).cloned()
    }

    /// Whether `value` is 1 + |`sum`|.
    pub fn is_one_plus_abs(&self, value: &Sum, sum: &Sum) -> bool {
        let halves = [1.0, -1.0].map(|side| sum.mapped(side, 0.0));
        value.bias() == 1.0
            && value.terms().map(|term| self.argument(term, Activation::Relu)).eq(halves.iter().map(Some))
    }

    /// The sum of the node in a term, if the weight is 1 and the node has this activation.
    fn argument(&self, (place, weight): (usize, f64), activation: Activation) -> Option<&Sum> {
        let layer =
            self.layers.get(self.layers.partition_point(|layer| layer.first <= place).checked_sub(1)?)?;
        (weight == 1.0 && layer.node == Node::Dense(activation)).then(|| &layer.sums[place - layer.first])
    }

    /// A classifier, given a score for each label.
    pub fn classifier(mut self, mut scores: Vec<Sum>, labels: Vec<String>) -> Result<Model, String> {
        if let [first, second] = &mut scores[..] {
            second.add(-1.0, first);
            scores.remove(0);
        }
        self.push(Node::Dense(Activation::Linear), scores);
        let range = [0.0, labels.len() as f64 - 1.0];
        self.model(vec![Column {
            range,
            integer: true,
            meaning: Meaning::Labels(labels),
            ..column("y".into())
        }])
    }

    pub fn regressor(mut self, sums: Vec<Sum>) -> Result<Model, String> {
        let name = |at: usize| if sums.len() == 1 { "y".into() } else { format!("y{}", at + 1) };
        let mut outputs: Vec<Column> = (0..sums.len()).map(name).map(column).collect();
        let lone = sums.iter().map(|sum| sum.lone().filter(|&(_, gain)| gain > 0.0).map(|(place, _)| place));
        if self
            .layers
            .last()
            .is_some_and(|last| matches!(last.node, Node::Dense(_)) && last.places().map(Some).eq(lone))
        {
            for (output, sum) in outputs.iter_mut().zip(&sums) {
                (output.offset, output.scale) =
                    (f64::from(sum.bias() as f32), sum.lone().map_or(1.0, |(_, gain)| gain));
            }
        } else {
            self.push(Node::Dense(Activation::Linear), sums);
        }
        self.model(outputs)
    }

    fn model(self, outputs: Vec<Column>) -> Result<Model, String> {
        let Self { inputs, has_names, mut layers, .. } = self;
        let (mut needed, mut live) = (std::collections::BTreeSet::new(), Vec::<Draft>::new());
        while let Some(layer) = layers.pop() {
            if live.is_empty() || needed.range(layer.places()).next().is_some() {
                needed.extend(layer.sums.iter().flat_map(Sum::terms).map(|(place, _)| place));
                live.push(layer);
            }
        }
        live.reverse();
        let groups: Vec<_> =
            std::iter::once(1..1 + inputs.len()).chain(live.iter().map(Draft::places)).collect();
        let is_chain = live.iter().zip(&groups).all(|(layer, before)| {
            layer.sums.iter().flat_map(Sum::terms).all(|(place, _)| before.contains(&place))
        });
        let wiring = if is_chain { Wiring::Layered } else { Wiring::Cascade };
        let shape =
            Shape::new(inputs.len(), live.iter().map(|layer| (layer.places().len(), layer.node)), wiring)
                .map_err(|_| format!("a layer is empty, or {}", too_large()))?;
        let mut weights = Vec::new();
        for (depth, layer) in live.iter().enumerate() {
            let offset = |(place, weight): (usize, f64)| {
                inputs.get(place - 1).map_or(0.0, |input| weight * input.offset)
            };
            weights.extend(
                layer.sums.iter().map(|sum| (sum.bias() + sum.terms().map(offset).sum::<f64>()) as f32),
            );
            for place in groups[if is_chain { depth } else { 0 }..=depth].iter().cloned().flatten() {
                let scale = inputs.get(place - 1).map_or(1.0, |input| input.scale);
                weights
                    .extend(layer.sums.iter().map(|sum| (sum.0.get(&place).unwrap_or(&0.0) * scale) as f32));
            }
        }
        let scalings =
            inputs.iter().chain(&outputs).flat_map(|column| [column.offset as f32, column.scale as f32]);
        if !weights.iter().copied().chain(scalings).all(f32::is_finite) {
            return Err("a weight is not a finite f32; did its training diverge?".into());
        }
        let origin = Origin::in_order(inputs.len() + outputs.len(), has_names);
        Ok(Model {
            inputs,
            outputs,
            origin: Some(origin),
            body: Body::Net(Net { shape, weights, training: None }),
        })
    }
}
