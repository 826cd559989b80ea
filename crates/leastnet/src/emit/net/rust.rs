//! A float net as a Rust module that needs only `core`.

use std::io::{self, Write};

use super::{FloatNet, literals};
use crate::emit::common::rust_tanh;
use crate::{Activation, Node};

const WEIGHTED_SUM: &str = "
// `node` starts with a bias, and then a weight for each value.
fn weighted_sum(node: &[f32], values: &[f32]) -> f32 {
    node[1..].iter().zip(values).fold(node[0], |sum, (weight, value)| sum + weight * value)
}
";
const BUMP: &str = "
// The cubic B-spline.
fn bump(t: f32) -> f32 {
    let (wide, narrow) = ((2.0 - t.abs()).max(0.0), (1.0 - t.abs()).max(0.0));
    (wide * wide * wide - 4.0 * narrow * narrow * narrow) / 6.0
}
";

fn activated(activation: Activation, x: &str) -> String {
    match activation {
        Activation::Sigmoid => format!("0.5 + 0.5 * tanh(0.5 * {x})"),
        Activation::Tanh => format!("tanh({x})"),
        Activation::Relu => format!("if {x} < 0.0 {{ 0.0 }} else {{ {x} }}"),
        Activation::Softsign => format!("{x} / (1.0 + {x}.abs())"),
        Activation::Linear => x.into(),
    }
}

pub fn write(net: &FloatNet, to: &mut dyn Write) -> io::Result<()> {
    let (name, upper, shape) = (&net.name, net.name.to_uppercase(), net.shape);
    net.description().iter().try_for_each(|line| writeln!(to, "{}", format!("// {line}").trim_end()))?;
    writeln!(
        to,
        "\n/// Applies the net. The comment above describes the inputs and outputs.\n#[allow(non_snake_case)]"
    )?;
    writeln!(
        to,
        "pub fn {name}(input: &[f32; {}]) -> [f32; {}] {{",
        net.model.inputs.len(),
        shape.outputs()
    )?;
    writeln!(to, "    let mut v = [0.0; {}];", net.values())?;
    write!(to, "{}", net.input_lines("input", "", |test| format!("f32::from({test})")))?;
    for (depth, (layer, read, write)) in net.layers().enumerate() {
        let (values, rest) = (format!("&v[{read}..{write}]"), format!("node[{}..]", layer.fan_in() + 1));
        let value = match layer.node {
            Node::Dense(activation) => activated(activation, "x"),
            Node::Product => format!("x * weighted_sum(&{rest}, {values})"),
            Node::Curve(knots) => {
                let [gain, offset] = Node::knot_scale(knots);
                format!(
                    "{rest}.iter().enumerate().fold(x, |y, (k, knot)| y + knot * bump({gain:?} * x + {offset:?} - k as f32))"
                )
            }
            Node::Nested(activation, _) => {
                format!(
                    "{rest}.chunks(3).map(|own| (own[0] * x + own[1], own[2])).map(|(z, weight)| weight * ({})).sum()",
                    activated(activation, "z")
                )
            }
        };
        writeln!(to, "    for (i, node) in {upper}_LAYER{}.iter().enumerate() {{", depth + 1)?;
        writeln!(
            to,
            "        let x = weighted_sum(node, {values});\n        v[{write} + i] = {value};\n    }}"
        )?;
    }
    let unscale = |(at, (offset, scale)): (usize, (&f32, &f32))| {
        format!("{offset:?} + {scale:?} * v[{}]", net.values() - shape.outputs() + at)
    };
    let outputs: Vec<String> =
        net.output_offsets.iter().zip(&net.output_scales).enumerate().map(unscale).collect();
    if net.model.classes().is_empty() {
        writeln!(to, "    [{}]\n}}", outputs.join(", "))?;
    } else {
        write_classes(net, to)?;
    }
    let helpers = [
        (true, WEIGHTED_SUM),
        (net.uses(|node| matches!(node, Node::Curve(_))), BUMP),
        (net.uses_tanh(), &rust_tanh()),
    ];
    helpers.iter().filter(|(is_used, _)| *is_used).try_for_each(|(_, text)| write!(to, "{text}"))?;
    for (depth, (layer, ..)) in net.layers().enumerate() {
        writeln!(
            to,
            "\n// For each node, the bias and the weights of each of its sums, and then any parameters of its own."
        )?;
        writeln!(to, "#[rustfmt::skip]\n#[allow(clippy::approx_constant)]")?;
        writeln!(
            to,
            "static {upper}_LAYER{}: [[f32; {}]; {}] = [",
            depth + 1,
            net.node_parameters(layer, 0).len(),
            layer.width()
        )?;
        (0..layer.width()).try_for_each(|node| {
            writeln!(to, "    [{}],", literals(net.node_parameters(layer, node), "", "        "))
        })?;
        writeln!(to, "];")?;
    }
    Ok(())
}

/// Ends the function with the probabilities, and adds the labels and a function that picks the class.
fn write_classes(net: &FloatNet, to: &mut dyn Write) -> io::Result<()> {
    let (name, upper, labels) = (&net.name, net.name.to_uppercase(), net.model.classes());
    let (outputs, first) = (net.shape.outputs(), net.values() - net.shape.outputs());
    let (probabilities, choice) = if outputs == 1 {
        (format!("    [0.5 + 0.5 * tanh(0.5 * v[{first}])]"), "usize::from(output[0] > 0.5)".to_owned())
    } else {
        let softmax = format!(
            r"    // Softmax, with exp(x) = (1 + tanh(x/2)) / (1 - tanh(x/2)).
    let most = v[{first}..].iter().copied().fold(f32::MIN, f32::max);
    let halves: [f32; {outputs}] = core::array::from_fn(|i| tanh(0.5 * (v[{first} + i] - most)));
    let odds = halves.map(|t| if t < -1.0 {{ 0.0 }} else {{ (1.0 + t) / (1.0 - t) }});
    let total: f32 = odds.iter().sum();
    odds.map(|odd| odd / total)"
        );
        (
            softmax,
            format!("(1..{outputs}).fold(0, |best, i| if output[i] > output[best] {{ i }} else {{ best }})"),
        )
    };
    writeln!(
        to,
        r"{probabilities}
}}

/// The classes.
#[allow(dead_code)]
pub const {upper}_LABELS: [&str; {}] = {labels:?};

/// The place of the likeliest class among the labels.
#[allow(dead_code, non_snake_case)]
pub fn {name}_class(input: &[f32; {}]) -> usize {{
    let output = {name}(input);
    {choice}
}}",
        labels.len(),
        net.model.inputs.len()
    )
}
