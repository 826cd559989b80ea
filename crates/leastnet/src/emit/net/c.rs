//! A float net as C99 that also compiles as C++, with no library, no heap and no `double`.

use std::io::{self, Write};

use super::{FloatNet, literals};
use crate::emit::common::{Header, c_tanh};
use crate::{Activation, Node};

pub fn write_header(net: &FloatNet, to: &mut dyn Write) -> io::Result<()> {
    let size = [net.model.inputs.len(), net.shape.outputs()];
    Header { name: &net.name, description: net.description(), size, fixed: None, labels: net.model.classes() }
        .write(to)
}

pub fn write_source(net: &FloatNet, header: &str, to: &mut dyn Write) -> io::Result<()> {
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

/* A line for each node: the bias and the weights of each of its sums, and then any parameters of its own. */
"#
    )?;
    for (depth, (layer, ..)) in net.layers().enumerate() {
        let size = net.node_parameters(layer, 0).len();
        writeln!(
            to,
            "static const float {name}_layer{}[{} * {size}] {upper}_ROM = {{",
            depth + 1,
            layer.width()
        )?;
        for node in 0..layer.width() {
            writeln!(to, "    {},", literals(net.node_parameters(layer, node), "f", "        "))?;
        }
        writeln!(to, "}};")?;
    }
    write_helpers(net, to)?;
    write_function(net, to)
}

fn write_helpers(net: &FloatNet, to: &mut dyn Write) -> io::Result<()> {
    let (name, upper) = (&net.name, net.name.to_uppercase());
    if net.uses_tanh() {
        write!(to, "{}", c_tanh(name))?;
    }
    if net.uses(|node| matches!(node, Node::Curve(_))) {
        write!(
            to,
            r#"
/* The cubic B-spline. */
static float {name}_bump(float t) {{
    const float wide = 2.0f - (t < 0.0f ? -t : t), narrow = wide - 1.0f;
    return wide > 0.0f ? (wide * wide * wide - (narrow > 0.0f ? 4.0f * narrow * narrow * narrow : 0.0f)) / 6.0f : 0.0f;
}}
"#
        )?;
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
    let (name, upper, shape) = (&net.name, net.name.to_uppercase(), net.shape);
    writeln!(
        to,
        "\nvoid {name}(const float in[{}], float out[{}]) {{",
        net.model.inputs.len(),
        shape.outputs()
    )?;
    writeln!(to, "    float v[{}];", net.values())?;
    write!(to, "{}", net.input_lines("in", "f", |test| format!("{test} ? 1.0f : 0.0f")))?;
    let activated = |activation: Activation, x: &str| match activation {
        Activation::Sigmoid => format!("0.5f + 0.5f * {name}_tanh(0.5f * {x})"),
        Activation::Tanh => format!("{name}_tanh({x})"),
        Activation::Relu => format!("{x} < 0.0f ? 0.0f : {x}"),
        Activation::Softsign => format!("{x} / (1.0f + ({x} < 0.0f ? -{x} : {x}))"),
        Activation::Linear => x.into(),
    };
    for (depth, (layer, read, write)) in net.layers().enumerate() {
        let (reads, size, value) =
            (layer.fan_in(), net.node_parameters(layer, 0).len(), format!("v[{write} + i]"));
        let own = |place: &str| format!("{upper}_READ(node + {} + {place})", reads + 1);
        let body = match layer.node {
            Node::Dense(activation) => format!("{value} = {};", activated(activation, "x")),
            Node::Product => format!("{value} = x * {name}_sum(node + {}, v + {read}, {reads});", reads + 1),
            Node::Curve(knots) => {
                let [gain, offset] = Node::knot_scale(knots);
                format!(
                    "{value} = x;\nfor (int k = 0; k < {knots}; k++) {{\n    {value} += {} * {name}_bump({gain:?}f * x + {offset:?}f - (float)k);\n}}",
                    own("k")
                )
            }
            Node::Nested(activation, inner) => {
                let inner_sum = format!("const float z = {} * x + {};", own("k"), own("k + 1"));
                format!(
                    "{value} = 0.0f;\nfor (int k = 0; k < 3 * {inner}; k += 3) {{\n    {inner_sum}\n    {value} += {} * ({});\n}}",
                    own("k + 2"),
                    activated(activation, "z")
                )
            }
        };
        writeln!(to, "    for (int i = 0; i < {}; i++) {{", layer.width())?;
        writeln!(to, "        const float *const node = &{name}_layer{}[i * {size}];", depth + 1)?;
        writeln!(to, "        const float x = {name}_sum(node, v + {read}, {reads});")?;
        writeln!(to, "        {}\n    }}", body.replace('\n', "\n        "))?;
    }
    if !net.model.classes().is_empty() {
        return write_classes(net, to);
    }
    for (at, (offset, scale)) in net.output_offsets.iter().zip(&net.output_scales).enumerate() {
        writeln!(
            to,
            "    out[{at}] = {offset:?}f + {scale:?}f * v[{}];",
            net.values() - shape.outputs() + at
        )?;
    }
    writeln!(to, "}}")
}

/// Ends the function with the probabilities, and adds one that picks the class.
fn write_classes(net: &FloatNet, to: &mut dyn Write) -> io::Result<()> {
    let (name, inputs, outputs) = (&net.name, net.model.inputs.len(), net.shape.outputs());
    let first = net.values() - outputs;
    let (probabilities, choice) = if outputs == 1 {
        (
            format!("    out[0] = 0.5f + 0.5f * {name}_tanh(0.5f * v[{first}]);"),
            "    return out[0] > 0.5f;".to_owned(),
        )
    } else {
        let softmax = format!(
            r"    /* Softmax, with exp(x) = (1 + tanh(x/2)) / (1 - tanh(x/2)). */
    float most = v[{first}], total = 0.0f;
    for (int i = 1; i < {outputs}; i++) {{
        most = v[{first} + i] > most ? v[{first} + i] : most;
    }}
    for (int i = 0; i < {outputs}; i++) {{
        const float t = {name}_tanh(0.5f * (v[{first} + i] - most));
        out[i] = t < -1.0f ? 0.0f : (1.0f + t) / (1.0f - t);
        total += out[i];
    }}
    for (int i = 0; i < {outputs}; i++) {{
        out[i] /= total;
    }}"
        );
        let best = format!(
            r"    int best = 0;
    for (int i = 1; i < {outputs}; i++) {{
        best = out[i] > out[best] ? i : best;
    }}
    return best;"
        );
        (softmax, best)
    };
    writeln!(to, "{probabilities}\n}}\n\nint {name}_class(const float in[{inputs}]) {{")?;
    writeln!(to, "    float out[{outputs}];\n    {name}(in, out);\n{choice}\n}}")
}
