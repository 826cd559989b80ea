//! FANN's .net format, versions 2.0 and 2.1: lines of `key=value` that end with all neurons and connections.

use std::collections::HashMap;

use super::circuit::{Circuit, Hinges, Sum};
use crate::{Activation, Model, Node};

/// FANN's activation functions, by their codes.
const NAMES: [&str; 18] = [
    "linear",
    "threshold",
    "symmetric threshold",
    "sigmoid",
    "stepwise sigmoid",
    "symmetric sigmoid",
    "stepwise symmetric sigmoid",
    "Gaussian",
    "symmetric Gaussian",
    "stepwise Gaussian",
    "Elliott",
    "symmetric Elliott",
    "linear piece",
    "symmetric linear piece",
    "symmetric sine",
    "symmetric cosine",
    "sine",
    "cosine",
];
/// The stepwise sigmoids are straight between the points where tanh has these values and their negatives.
const STEPS: [f64; 3] = [0.5, 0.9, 0.99];
/// Beyond those they jump to their limits. A ramp as narrow as this stands in for the jump.
const RAMP: f64 = 1.0 / 1024.0;

struct Fields<'a>(HashMap<&'a str, &'a str>);

impl Fields<'_> {
    fn numbers(&self, key: &str) -> Result<Vec<f64>, String> {
        let text = self.0.get(key).ok_or_else(|| format!("it has no line `{key}`; is it cut short?"))?;
        let words =
            text.split(|c: char| c.is_whitespace() || "()".contains(c)).filter(|word| !word.is_empty());
        // FANN writes numbers in the locale's way, so a comma within one is its decimal mark.
        let number = |word: &str| {
            word.trim_end_matches(',')
                .replace(',', ".")
                .parse()
                .map_err(|_| format!("`{word}` in the line `{key}` is not a number"))
        };
        words.map(number).collect()
    }

    /// For each column of a side, the gain and offset from the user's units to the net's.
    fn scaling(&self, side: &str, count: usize) -> Result<Vec<[f64; 2]>, String> {
        if self.0.get("scale_included").is_none_or(|flag| flag.trim() != "1") {
            return Ok(vec![[1.0, 0.0]; count]);
        }
        let list = |part: &str| {
            let key = format!("scale_{part}_{side}");
            Some(self.numbers(&key)?)
                .filter(|list| list.len() == count)
                .ok_or(format!("the line `{key}` should have {count} numbers"))
        };
        let (means, deviations, minima, factors) =
            (list("mean")?, list("deviation")?, list("new_min")?, list("factor")?);
        // ((x − mean) / deviation + 1) × factor + minimum
        let gain = |at: usize| if deviations[at] == 0.0 { 0.0 } else { factors[at] / deviations[at] };
        Ok((0..count).map(|at| [gain(at), factors[at] + minima[at] - gain(at) * means[at]]).collect())
    }
}

pub(super) fn read(text: &str) -> Result<Model, String> {
    match text.lines().next().unwrap_or_default().trim() {
        "FANN_FLO_2.0" | "FANN_FLO_2.1" => {}
        version => {
            return Err(format!(
                "its version is `{version:.40}`; save it with `fann_save` of FANN 2, in floating point"
            ));
        }
    }
    let fields = text.lines().filter_map(|line| line.split_once('='));
    let fields = Fields(fields.map(|(key, value)| (key.split(' ').next().unwrap_or(key), value)).collect());
    let sizes: Vec<usize> =
        fields.numbers("layer_sizes")?.into_iter().map(|size| size as u32 as usize).collect();
    let (neurons, connections) = (fields.numbers("neurons")?, fields.numbers("connections")?);
    let (mut neurons, mut connections) = (neurons.as_chunks::<3>().0, connections.as_chunks::<2>().0);
    if sizes.len() < 2 || sizes[0] < 2 || sizes.iter().sum::<usize>() != neurons.len() {
        return Err("its layer sizes do not match its neurons".into());
    }
    // Every layer ends in a bias neuron, except that with shortcuts only the first does.
    let has_shortcuts = fields.0.get("network_type").is_some_and(|kind| kind.trim() == "1");
    let (mut circuit, inputs) = Circuit::new(sizes[0] - 1, None)?;
    let scaled = inputs
        .iter()
        .zip(fields.scaling("in", inputs.len())?)
        .map(|(input, [gain, offset])| input.mapped(gain, offset));
    let (mut values, mut outputs): (Vec<Sum>, _) = (scaled.chain([Sum::constant(1.0)]).collect(), Vec::new());
    neurons = &neurons[sizes[0]..];
    for &size in &sizes[1..] {
        let (layer, mut sums) = (&neurons[..size.saturating_sub(usize::from(!has_shortcuts))], Vec::new());
        for &[count, _, steepness] in layer {
            let own = connections
                .split_off(..count as usize)
                .ok_or("it has too few connections; is it cut short?")?;
            let terms =
                own.iter().map(|&[from, weight]| Some((steepness * weight, values.get(from as usize)?)));
            let terms: Vec<_> = terms
                .collect::<Option<_>>()
                .ok_or("a connection comes from a neuron that is not an earlier one")?;
            sums.push(circuit.weighted(terms)?);
        }
        let mut sums = sums.into_iter();
        outputs.clear();
        for alike in layer.chunk_by(|a, b| a[1] == b[1]) {
            outputs.extend(activate(
                &mut circuit,
                alike[0][1] as usize,
                sums.by_ref().take(alike.len()).collect(),
            )?);
        }
        values.extend(outputs.iter().cloned().chain((!has_shortcuts).then(|| Sum::constant(1.0))));
        neurons = &neurons[size..];
    }
    let unscaled = outputs.iter().zip(fields.scaling("out", outputs.len())?);
    circuit.regressor(
        unscaled.map(|(output, [gain, offset])| output.mapped(gain.recip(), -offset / gain)).collect(),
    )
}

fn activate(circuit: &mut Circuit, code: usize, sums: Vec<Sum>) -> Result<Vec<Sum>, String> {
    let mut dense = |activation| circuit.layer(Node::Dense(activation), sums.clone());
    let values = match code {
        0 => sums,
        3 | 5 => dense(Activation::Tanh),
        10 | 11 => dense(Activation::Softsign),
        4 | 6 => circuit.hinged(&sums, |_| stepwise())?,
        12 => circuit.hinged(&sums, |_| Hinges::through(&[[0.0, 0.0], [1.0, 1.0]]))?,
        13 => circuit.hinged(&sums, |_| Hinges::through(&[[-1.0, -1.0], [1.0, 1.0]]))?,
        _ => {
            return Err(format!(
                "FANN's {} activation (code {code}) is not supported",
                NAMES.get(code).unwrap_or(&"unknown")
            ));
        }
    };
    // These run from 0 to 1, and are otherwise their symmetric forms.
    Ok(if matches!(code, 3 | 4 | 10) {
        values.iter().map(|value| value.mapped(0.5, 0.5)).collect()
    } else {
        values
    })
}

fn stepwise() -> Hinges {
    let upper = STEPS.map(|y| [libm::atanh(y), y]);
    let points: Vec<[f64; 2]> = upper.iter().rev().map(|[x, y]| [-x, -y]).chain(upper).collect();
    let (mut function, [end, height]) = (Hinges::through(&points), upper[2]);
    for side in [-1.0, 1.0] {
        let (jump, offset) = (side * (1.0 - height), -(end / RAMP).round());
        function.hinges.extend([[jump, side / RAMP, offset + 0.5], [-jump, side / RAMP, offset - 0.5]]);
    }
    function
}
