//! A C program that checks an export against the model, on the host or on the chip.

use std::io::{self, Write};

use super::common::wrapped;
use crate::fixed::Simulator;
use crate::random::{Purpose, Random};
use crate::verify::spread;
use crate::{Code, Column, Model, Simd};

/// Numbers in all the rows. Integer rows then fit the RAM of a small chip.
const CELLS: usize = 512;
/// Floats may differ by this share of an output's size, since compilers fuse and reorder.
const TOLERANCE: f64 = 1e-4;

pub fn write(model: &Model, name: &str, header: &str, to: &mut dyn Write) -> io::Result<()> {
    let (inputs, outputs) = (model.inputs.len(), Column::width(&model.outputs));
    let rows = (CELLS / (inputs + outputs)).max(8);
    let (kind, function, slack, cells) = match model.code().filter(|code| code.is_integer()) {
        Some(code) => (
            "int16_t",
            format!("{name}_fixed"),
            String::new(),
            integer_rows(model, code, rows).iter().map(i32::to_string).collect::<Vec<_>>(),
        ),
        None => {
            let mut points = spread(&model.inputs, rows, true, &mut Random::shared(Purpose::Search));
            points.iter_mut().for_each(|value| *value = (*value as f32).into());
            let results = match model.classes().len() {
                0 => model.predict(&points),
                2 => model.probabilities(&points).map(|pairs| pairs.into_iter().skip(1).step_by(2).collect()),
                _ => model.probabilities(&points),
            }
            .map_err(io::Error::other)?;
            let cells = points
                .chunks(inputs)
                .zip(results.chunks(outputs))
                .flat_map(|(point, results)| point.iter().chain(results));
            let size = |at: usize| {
                results[at..].iter().step_by(outputs).fold(0.0, |size, result| result.abs().max(size))
            };
            let least = if model.classes().is_empty() { 0.0 } else { 1.0 };
            let sizes = (0..outputs).map(|at| (TOLERANCE * size(at).max(least)) as f32);
            let slack = format!(
                "static const float slack[{outputs}] = {{{}}};\n",
                sizes.map(|size| format!("{size:?}f")).collect::<Vec<_>>().join(", ")
            );
            ("float", name.to_owned(), slack, cells.map(|&value| format!("{:?}f", value as f32)).collect())
        }
    };
    let differs = if slack.is_empty() {
        "out[i] != right[i]"
    } else {
        "!(out[i] <= right[i] + slack[i] && out[i] >= right[i] - slack[i])"
    };
    write!(
        to,
        r#"/* Made by leastnet. Link this with the code that it tests. It prints PASS or FAIL. */
#include <stdio.h>

#include "{header}"

/* A line for each case: the inputs, and then the outputs that they must give. */
static const {kind} cases[{rows} * {width}] = {{
{cells}}};
{slack}
int main(void) {{
    for (int row = 0; row < {rows}; row++) {{
        const {kind} *const in = &cases[row * {width}], *const right = in + {inputs};
        {kind} out[{outputs}];
        {function}(in, out);
        for (int i = 0; i < {outputs}; i++) {{
            if ({differs}) {{
                printf("FAIL: case %d, output %d\n", row, i);
                return 1;
            }}
        }}
    }}
    puts("PASS");
    return 0;
}}
"#,
        width = inputs + outputs,
        cells = wrapped(&cells, inputs + outputs, "    ")
    )
}

/// Inputs, each followed by their outputs. The last two rows hold the extreme codes, which may lie outside the ranges.
pub fn integer_rows(model: &Model, code: &Code, rows: usize) -> Vec<i32> {
    let points = spread(&model.inputs, rows, true, &mut Random::shared(Purpose::Search));
    let (inputs, width) = (model.inputs.len(), model.inputs.len() + model.outputs.len());
    let mut codes: Vec<i32> = points
        .iter()
        .zip(model.inputs.iter().cycle())
        .map(|(&value, input)| code.program.word.encode(input, value))
        .collect();
    codes.truncate(points.len() - 2 * inputs);
    codes.extend([-32_768, 32_767].into_iter().flat_map(|end| std::iter::repeat_n(end, inputs)));
    let results = Simulator::new(&code.program, Simd::default()).run_codes(&codes, inputs);
    let rows = codes.chunks(inputs).zip(results.chunks(width - inputs));
    rows.flat_map(|(codes, results)| codes.iter().chain(results)).copied().collect()
}
