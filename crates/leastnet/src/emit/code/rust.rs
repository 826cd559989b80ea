//! A fitted program as a Rust module that needs only `core`.

use std::io::{self, Write};

use super::expression::{Language, statements};
use super::{ARGUMENTS, Listing, entry_lines, first_entry, interpolation, plus};
use crate::emit::common::rust_tanh;
use crate::fixed::{Grid, Op, Word};

const TIMES_Q15: &str = "
// a * b / 32768, rounded down, and at most 32767.
fn times_q15(a: i16, b: i16) -> i16 {
    ((i32::from(a) * i32::from(b)) >> 15).min(32767) as i16
}
";
const LERP: &str = "
// The point f/65536 of the way from a to b, rounded down.
fn lerp(a: i32, b: i32, f: i32) -> i32 {
    a + (((b - a) * f) >> 16)
}
";
const CODE: &str = "
// The nearest code. NaN gets the lowest.
fn nearest_code(steps: f32) -> i16 {
    let from_lowest = if steps > -32768.0 { steps.min(32767.0) + 32768.5 } else { 0.0 };
    (from_lowest as i32 - 32768) as i16
}
";
/// Fitted constants may look like mistakes, and `max` before `min` is what clamps NaN.
const ALLOW: &str =
    "#[allow(non_snake_case, clippy::approx_constant, clippy::let_and_return, clippy::manual_clamp)]";

pub fn write(listing: &Listing, to: &mut dyn Write) -> io::Result<()> {
    let (name, program) = (&listing.name, listing.program);
    let (inputs, outputs) = (listing.model.inputs.len(), listing.model.outputs.len());
    listing.description().iter().try_for_each(|line| writeln!(to, "{}", format!("// {line}").trim_end()))?;
    if listing.code.is_integer() {
        write_wrapper(listing, to)?;
    }
    let (suffix, port, unit) =
        if listing.code.is_integer() { ("_fixed", "i16", "codes") } else { ("", "f32", "values") };
    let input = if listing.has(|op| matches!(op, Op::Input(_))) { "input" } else { "_input" };
    writeln!(to, "\n/// From {unit} to {unit}. The comment above describes them.\n{ALLOW}")?;
    writeln!(to, "pub fn {name}{suffix}({input}: &[{port}; {inputs}]) -> [{port}; {outputs}] {{")?;
    let (lines, results) = statements(program, Language::Rust);
    lines.iter().try_for_each(|(local, value, _)| {
        writeln!(to, "    let {local}: {} = {value};", type_of(program.word))
    })?;
    let cast =
        |result: &String| if program.word == Word::I32 { format!("{result} as i16") } else { result.clone() };
    writeln!(to, "    [{}]\n}}", results.iter().map(cast).collect::<Vec<_>>().join(", "))?;
    let helpers = [
        (listing.code.is_integer(), CODE),
        (listing.has(|op| matches!(op, Op::Fraction(..))), TIMES_Q15),
        (!program.tables.is_empty(), LERP),
        (listing.has(|op| matches!(op, Op::Tanh(_))), &rust_tanh()),
    ];
    helpers.iter().filter(|(is_used, _)| *is_used).try_for_each(|(_, text)| write!(to, "{text}"))?;
    program
        .tables
        .iter()
        .enumerate()
        .try_for_each(|(number, grid)| write_lookup(program.word, number, grid, to))
}

fn type_of(word: Word) -> &'static str {
    match word {
        Word::I16 => "i16",
        Word::I32 => "i32",
        Word::F32 => "f32",
    }
}

fn write_wrapper(listing: &Listing, to: &mut dyn Write) -> io::Result<()> {
    let (name, inputs, outputs) = (&listing.name, listing.model.inputs.len(), listing.model.outputs.len());
    for (port, column) in listing.ports() {
        writeln!(
            to,
            "\n/// The value of code 0.\npub const {port}_OFFSET: f32 = {:?};",
            column.offset as f32
        )?;
        writeln!(
            to,
            "/// The value of one step of the code.\npub const {port}_STEP: f32 = {:?};",
            column.scale as f32
        )?;
    }
    writeln!(to, "\n/// From values to values, through their codes.\n{ALLOW}")?;
    writeln!(
        to,
        "pub fn {name}(input: &[f32; {inputs}]) -> [f32; {outputs}] {{\n    let results = {name}_fixed(&["
    )?;
    for (at, (port, column)) in listing.ports().take(inputs).enumerate() {
        writeln!(to, "        nearest_code((input[{at}] - {port}_OFFSET) * {:?}),", column.gain() as f32)?;
    }
    writeln!(to, "    ]);\n    [")?;
    for (at, (port, _)) in listing.ports().skip(inputs).enumerate() {
        writeln!(to, "        {port}_OFFSET + {port}_STEP * f32::from(results[{at}]),")?;
    }
    writeln!(to, "    ]\n}}")
}

fn write_lookup(word: Word, number: usize, grid: &Grid, to: &mut dyn Write) -> io::Result<()> {
    let (kind, (is_signed, bytes)) = (type_of(word), grid.entry_type());
    let arguments: Vec<String> =
        ARGUMENTS[..grid.axes.len()].iter().map(|argument| format!("{argument}: {kind}")).collect();
    writeln!(
        to,
        "\n#[allow(clippy::identity_op)]\nfn lookup{number}({}) -> {kind} {{",
        arguments.join(", ")
    )?;
    for (a, axis) in ARGUMENTS.iter().zip(&grid.axes) {
        let wide = if word == Word::I16 { format!("i32::from({a})") } else { (*a).to_owned() };
        writeln!(to, "    let p{a} = {} * {};", plus(&wide, -i32::from(axis.origin), ""), axis.gain)?;
        writeln!(
            to,
            "    let (i{a}, f{a}) = ((p{a} >> 16) as usize, p{a} & {:#x});",
            0x1_0000 - (0x1_0000 >> grid.fraction_bits)
        )?;
    }
    writeln!(
        to,
        "    let entry = |distance: usize| i32::from(TABLE{number}[{} + distance]);",
        first_entry(grid, |a| format!("i{a}"))
    )?;
    let value = interpolation(grid, "lerp", &|distance| format!("entry({distance})"));
    writeln!(to, "    {value}{}\n}}", if word == Word::I16 { " as i16" } else { "" })?;
    let entry = format!("{}{}", if is_signed { 'i' } else { 'u' }, 8 * bytes);
    write!(
        to,
        "\n#[rustfmt::skip]\nstatic TABLE{number}: [{entry}; {}] = [\n{}];\n",
        grid.entries.len(),
        entry_lines(grid)
    )
}
