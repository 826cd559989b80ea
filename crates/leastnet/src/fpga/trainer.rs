//! A core that trains on the chip. The simulator runs its program as the software model, and the pipeline layout makes logic of it.

use super::netlist::Netlist;
use super::step::{VALUE_REACH, WEIGHT_REACH, build, limits};
use super::{Design, pipeline};
use crate::fixed::{Op, Program, Simulator};
use crate::train::starting_weights;
use crate::{Column, Cost, Error, Model, Net, Result, Simd};

const MOST_PARAMETERS: usize = 256;
/// The rate of a model that was not trained with one.
const DEFAULT_RATE: f64 = 0.05;

/// The sizes of a trainer's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WordLengths {
    /// Of inputs, activations and errors, and of the part of a weight that a multiplier reads: 10 to 16.
    pub values: u32,
    /// Of the weights, whose lower bits gather small steps: from `values` to 30.
    pub weights: u32,
}

impl Default for WordLengths {
    fn default() -> Self {
        Self { values: 16, weights: 24 }
    }
}

/// A core that trains a model's shape on an FPGA, and its bit-exact software model.
#[derive(Clone, Debug)]
pub struct Trainer<'a> {
    pub(crate) model: &'a Model,
    pub(crate) net: &'a Net,
    pub(crate) words: WordLengths,
    /// It reads the inputs, the targets, the rate and the weights. It gives the weights, the errors and the deltas.
    pub(super) program: Program,
    pub(crate) design: Design,
    rate_exponent: i32,
    /// For each layer, its deltas are their codes times 2 to this power.
    pub(crate) delta_exponents: Vec<i32>,
}

impl<'a> Trainer<'a> {
    /// It takes its shape, its first weights and its rate from a trained net of dense layers.
    pub fn new(model: &'a Model, words: WordLengths) -> Result<Self> {
        if !(10..=16).contains(&words.values) {
            return Err(Error::setting("value-bits", "must be from 10 to 16"));
        }
        if !(words.values..=30).contains(&words.weights) {
            return Err(Error::setting("weight-bits", format!("must be from {} to 30", words.values)));
        }
        let refusal = |problem: String| Err(Error::Data(format!("the trainer {problem}")));
        let Some(net) = model.net().filter(|net| {
            net.shape.is_dense_chain() && net.weights.len() <= MOST_PARAMETERS && model.classes().len() <= 2
        }) else {
            return refusal(format!(
                "takes a trained chain of dense layers, with up to {MOST_PARAMETERS} parameters and at most two classes; train one with --hidden"
            ));
        };
        let is_beyond = |column: &&Column| {
            column.has_range()
                && column
                    .features()
                    .any(|feature| column.range.iter().any(|&end| feature.of(end).abs() > 8.0))
        };
        if let Some(column) = model.inputs.iter().chain(&model.outputs).find(is_beyond) {
            return refusal(format!(
                "holds values within ±8, and the net sees more of `{}`; train without --plain, or remove its outliers",
                column.name
            ));
        }
        if net.weights.iter().any(|weight| weight.abs() >= 32.0) {
            return refusal("holds weights within ±32, and this net has larger ones; train it with --decay, or for fewer --epochs".into());
        }
        let (bits, rate) = (words.values as i32, rate_of(model));
        if !(1e-5..=64.0).contains(&rate) {
            return refusal(format!("takes rates from 1e-5 to 64, not {rate}"));
        }
        // The model's rate gets a code from an eighth to a quarter of the greatest.
        let rate_exponent = libm::log2(rate).floor() as i32 + 4 - bits;
        let (program, delta_exponents) = build(model, net, words, rate_exponent);
        let (before, weight_bits) = (net.shape.inputs() + net.shape.outputs() + 1, words.weights as usize);
        let range = |op: &Op| match *op {
            Op::Input(input) => limits(if input < before { bits } else { words.weights as i32 }),
            _ => [i64::MIN, i64::MAX],
        };
        let place = |input: usize| 16 * input.min(before) + weight_bits * input.saturating_sub(before);
        let netlist = Netlist::new(&program, &program.ops.iter().map(range).collect::<Vec<_>>(), &place);
        if netlist.ranges.iter().flatten().any(|&end| i32::try_from(end).is_err()) {
            return refusal(format!(
                "would overflow at the rate {rate} with weights of {weight_bits} bits; lower --weight-bits"
            ));
        }
        let widths: Vec<usize> = (0..program.outputs.len())
            .map(|output| if output < net.weights.len() { weight_bits } else { 16 })
            .collect();
        Ok(Self {
            model,
            net,
            words,
            design: pipeline::lay_out(&netlist, &widths),
            program,
            rate_exponent,
            delta_exponents,
        })
    }

    /// The nets that the core trains in turn, which is also its latency in clocks.
    pub fn nets(&self) -> usize {
        self.design.latency
    }

    /// What the core is predicted to take of an iCE40.
    pub fn cost(&self) -> Cost {
        // The ports select and mask each bit on its way in, in the cell of its first register, and one weight on its way out.
        let (mut cost, weights) = (self.design.cost(), self.net.weights.len() as u32 * self.words.weights);
        cost.flash += weights + 2 * self.words.weights + 40;
        cost.fabric.iter_mut().for_each(|fabric| fabric.luts += 2 * weights + 40);
        cost
    }

    /// What one step of a code is worth: of the net's values, of the rate, and of a weight.
    pub fn steps(&self) -> [f64; 3] {
        [VALUE_REACH - self.words.values as i32, self.rate_exponent, WEIGHT_REACH - self.words.weights as i32]
            .map(|exponent| libm::ldexp(1.0, exponent))
    }

    fn encode(value: f64, step: f64, bits: u32) -> i32 {
        let [low, high] = limits(bits as i32);
        ((value / step).round() as i64).clamp(low, high) as i32
    }

    /// The code of the model's rate.
    pub fn rate(&self) -> i32 {
        Self::encode(rate_of(self.model), self.steps()[1], self.words.values)
    }

    /// The codes of the model's weights, in the order of [`Net::parameters`]. With a seed, of the weights that `train` starts from.
    pub fn weights(&self, seed: Option<u64>) -> Vec<i32> {
        let mut weights = self.net.weights.clone();
        seed.inspect(|&seed| starting_weights(&self.net.shape, seed, self.is_plain(), &mut weights));
        weights
            .iter()
            .map(|&weight| Self::encode(weight.into(), self.steps()[2], self.words.weights))
            .collect()
    }

    pub(super) fn is_plain(&self) -> bool {
        self.model.training().is_some_and(|training| training.recipe.plain)
    }

    /// The codes of a row in the user's units: the inputs, and then the targets.
    pub fn sample(&self, row: &[f64]) -> Vec<i32> {
        let features = self
            .model
            .inputs
            .iter()
            .chain(&self.model.outputs)
            .zip(row)
            .flat_map(|(column, &value)| column.features().map(move |feature| feature.of(value)));
        features.map(|value| Self::encode(value.into(), self.steps()[0], self.words.values)).collect()
    }

    /// One update, exactly as the core makes it. Returns target − output for each output, and then each node's delta.
    pub fn update(&self, weights: &mut [i32], sample: &[i32], rate: i32) -> Result<Vec<i32>> {
        let (shape, is_within) = (&self.net.shape, |codes: &[i32], bits: u32| {
            codes.iter().all(|&code| Self::encode(code.into(), 1.0, bits) == code)
        });
        let sizes = [shape.parameters(), shape.inputs() + shape.outputs()];
        if [weights.len(), sample.len()] != sizes
            || !is_within(weights, self.words.weights)
            || !is_within(&[sample, &[rate]].concat(), self.words.values)
        {
            return Err(Error::Data(format!(
                "an update takes {} weights and {} values, each within its word",
                sizes[0], sizes[1]
            )));
        }
        let codes = [sample, &[rate], weights].concat();
        let mut results = Simulator::new(&self.program, Simd::default()).run_codes(&codes, codes.len());
        let watched = results.split_off(weights.len());
        weights.copy_from_slice(&results);
        Ok(watched)
    }
}

pub(super) fn rate_of(model: &Model) -> f64 {
    let recipe = model
        .training()
        .map(|training| &training.recipe)
        .filter(|recipe| recipe.optimizer == crate::Optimizer::Sgd);
    recipe.and_then(|recipe| recipe.lr).unwrap_or(DEFAULT_RATE)
}
