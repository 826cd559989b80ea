//! A float net as C99 that also compiles as C++, with no library, no heap and no `double`.

use std::io::{self, Write};
use std::path::Path;

use super::float::{FloatNet, TANH, TANH_RESULT, literals};
use super::refusal;
use crate::{Activation, Result};

pub(super) fn header_name(source: &Path) -> Result<String> {
    let name = source.with_extension("h").file_name().unwrap_or_default().to_string_lossy().into_owned();
    if name.contains(|c: char| c.is_control() || "\"\\?\u{fffd}".contains(c)) {
        return Err(refusal(source, "C cannot include a header of that name; choose a plainer one".into()));
    }
    Ok(name)
}

pub(super) fn write_header(net: &FloatNet, to: &mut dyn Write) -> io::Result<()> {
    let (name, shape, upper) = (&net.name, &net.model.shape, net.name.to_uppercase());
    let (inputs, outputs) = (shape.inputs(), shape.outputs());
    writeln!(to, "/*")?;
    net.description().iter().try_for_each(|line| writeln!(to, "{}", format!(" * {line}").trim_end()))?;
    write!(
        to,
        r#" */
#ifndef LEASTNET_{name}_H
#define LEASTNET_{name}_H

#define {upper}_INPUTS {inputs}
#define {upper}_OUTPUTS {outputs}

#ifdef __cplusplus
extern "C" {{
#endif

void {name}(const float in[{inputs}], float out[{outputs}]);

#ifdef __cplusplus
}}
#endif

#endif
"#
    )
}

pub(super) fn write_source(net: &FloatNet, header: &str, to: &mut dyn Write) -> io::Result<()> {
    let (name, upper) = (&net.name, net.name.to_uppercase());
    write!(
        to,
        r#"/* Made by leastnet. The header describes the inputs and outputs. */
#include "{header}"

#ifdef __AVR__
#include <avr/pgmspace.h>
#define {upper}_ROM PROGMEM
#define {upper}_READ(address) pgm_read_float(address)
#else
#define {upper}_ROM
#define {upper}_READ(address) (*(address))
#endif

/* A line for each node: its bias, and then its weights. */
"#
    )?;
    for (depth, (layer, _)) in net.layers().enumerate() {
        writeln!(
            to,
            "static const float {name}_layer{}[{} * {}] {upper}_ROM = {{",
            depth + 1,
            layer.width(),
            layer.fan_in() + 1
        )?;
        for node in 0..layer.width() {
            writeln!(to, "    {},", literals(layer.column(&net.model.weights, node), "f", "        "))?;
        }
        writeln!(to, "}};")?;
    }
    write_helpers(net, to)?;
    write_function(net, to)
}

fn write_helpers(net: &FloatNet, to: &mut dyn Write) -> io::Result<()> {
    let (name, upper) = (&net.name, net.name.to_uppercase());
    if net.uses(Activation::Tanh) || net.uses(Activation::Sigmoid) {
        writeln!(to, "\n/* Within 4e-7: a Pade approximant at x/4, and the double-angle formula twice. */")?;
        writeln!(
            to,
            "static float {name}_tanh(float x) {{\n    x = x > 9.0f ? 9.0f : x < -9.0f ? -9.0f : x;"
        )?;
        TANH.iter().try_for_each(|(local, value)| {
            writeln!(to, "    const float {local} = {};", value.replace('~', "f"))
        })?;
        writeln!(to, "    return {};\n}}", TANH_RESULT.replace('~', "f"))?;
    }
    write!(
        to,
        r#"
static float {name}_sum(const float *node, const float *values, int count) {{
    float sum = {upper}_READ(node);
    for (int i = 0; i < count; i++) {{
        sum += {upper}_READ(node + 1 + i) * values[i];
    }}
    return sum;
}}
"#
    )
}

fn write_function(net: &FloatNet, to: &mut dyn Write) -> io::Result<()> {
    let (name, shape) = (&net.name, &net.model.shape);
    writeln!(to, "\nvoid {name}(const float in[{}], float out[{}]) {{", shape.inputs(), shape.outputs())?;
    let layers: String = net
        .layers()
        .enumerate()
        .map(|(depth, (layer, _))| format!(", v{}[{}]", depth + 1, layer.width()))
        .collect();
    writeln!(to, "    float v0[{}]{layers};", shape.inputs())?;
    for (at, (offset, gain)) in net.input_offsets.iter().zip(&net.input_gains).enumerate() {
        let sign = if *offset < 0.0 { '+' } else { '-' };
        writeln!(to, "    v0[{at}] = (in[{at}] {sign} {:?}f) * {gain:?}f;", offset.abs())?;
    }
    for (depth, (layer, activation)) in net.layers().enumerate() {
        let (next, width, reads) = (depth + 1, layer.width(), layer.fan_in());
        let value = match activation {
            Activation::Sigmoid => format!("0.5f + 0.5f * {name}_tanh(0.5f * x)"),
            Activation::Tanh => format!("{name}_tanh(x)"),
            Activation::Relu => "x < 0.0f ? 0.0f : x".into(),
            Activation::Softsign => "x / (1.0f + (x < 0.0f ? -x : x))".into(),
            Activation::Linear => "x".into(),
        };
        writeln!(to, "    for (int i = 0; i < {width}; i++) {{")?;
        writeln!(
            to,
            "        const float x = {name}_sum(&{name}_layer{next}[i * {}], v{depth}, {reads});",
            reads + 1
        )?;
        writeln!(to, "        v{next}[i] = {value};\n    }}")?;
    }
    for (at, (offset, scale)) in net.output_offsets.iter().zip(&net.output_scales).enumerate() {
        writeln!(to, "    out[{at}] = {offset:?}f + {scale:?}f * v{}[{at}];", shape.layers().len())?;
    }
    writeln!(to, "}}")
}
