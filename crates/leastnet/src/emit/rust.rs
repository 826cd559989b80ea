//! A float net as a Rust module that needs only `core`.

use std::io::{self, Write};

use super::float::{FloatNet, TANH, TANH_RESULT, literals};
use crate::Activation;

pub(super) fn write(net: &FloatNet, to: &mut dyn Write) -> io::Result<()> {
    let (name, shape) = (&net.name, &net.model.shape);
    net.description().iter().try_for_each(|line| writeln!(to, "{}", format!("// {line}").trim_end()))?;
    writeln!(
        to,
        "\n/// Applies the net. The comment above describes the inputs and outputs.\n#[allow(non_snake_case)]"
    )?;
    writeln!(
        to,
        "pub fn {name}(input: &[f32; {}]) -> [f32; {}] {{\n    let v = [",
        shape.inputs(),
        shape.outputs()
    )?;
    for (at, (offset, gain)) in net.input_offsets.iter().zip(&net.input_gains).enumerate() {
        let sign = if *offset < 0.0 { '+' } else { '-' };
        writeln!(to, "        (input[{at}] {sign} {:?}) * {gain:?},", offset.abs())?;
    }
    writeln!(to, "    ];")?;
    for (depth, (_, activation)) in net.layers().enumerate() {
        let mapped = match activation {
            Activation::Sigmoid => ".map(|x| 0.5 + 0.5 * tanh(0.5 * x))",
            Activation::Tanh => ".map(tanh)",
            Activation::Relu => ".map(|x| if x < 0.0 { 0.0 } else { x })",
            Activation::Softsign => ".map(|x| x / (1.0 + x.abs()))",
            Activation::Linear => "",
        };
        writeln!(to, "    let v = weighted_sums(&{}_LAYER{}, &v){mapped};", name.to_uppercase(), depth + 1)?;
    }
    let unscale = |(at, (offset, scale)): (usize, (&f32, &f32))| format!("{offset:?} + {scale:?} * v[{at}]");
    let outputs: Vec<String> =
        net.output_offsets.iter().zip(&net.output_scales).enumerate().map(unscale).collect();
    write!(
        to,
        r#"    [{}]
}}

fn weighted_sums<const N: usize, const M: usize>(nodes: &[(f32, [f32; N]); M], values: &[f32; N]) -> [f32; M] {{
    core::array::from_fn(|i| nodes[i].1.iter().zip(values).fold(nodes[i].0, |sum, (w, v)| sum + w * v))
}}
"#,
        outputs.join(", ")
    )?;
    if net.uses(Activation::Tanh) || net.uses(Activation::Sigmoid) {
        writeln!(to, "\n// Within 4e-7: a Pade approximant at x/4, and the double-angle formula twice.")?;
        writeln!(to, "fn tanh(x: f32) -> f32 {{\n    let x = x.clamp(-9.0, 9.0);")?;
        TANH.iter()
            .try_for_each(|(local, value)| writeln!(to, "    let {local} = {};", value.replace('~', "")))?;
        writeln!(to, "    {}\n}}", TANH_RESULT.replace('~', ""))?;
    }
    for (depth, (layer, _)) in net.layers().enumerate() {
        writeln!(
            to,
            "\n// Each node's bias and weights.\n#[rustfmt::skip]\n#[allow(clippy::approx_constant)]"
        )?;
        writeln!(
            to,
            "static {}_LAYER{}: [(f32, [f32; {}]); {}] = [",
            name.to_uppercase(),
            depth + 1,
            layer.fan_in(),
            layer.width()
        )?;
        for (node, bias) in net.model.weights[layer.biases()].iter().enumerate() {
            writeln!(
                to,
                "    ({bias:?}, [{}]),",
                literals(layer.column(&net.model.weights, node).skip(1), "", "        ")
            )?;
        }
        writeln!(to, "];")?;
    }
    Ok(())
}
