//! A fitted program as C99 that also compiles as C++.
//!
//! The helpers are C files beside this one. In them `NAME` stands for the function's name, and `UPPER` for its capitals.

use std::io::{self, Write};

use super::expression::{Language, statements};
use super::{ARGUMENTS, Listing, entry_lines, first_entry, interpolation, plus};
use crate::emit::common::{Header, c_tanh};
use crate::fixed::{Grid, Op, Word};

pub fn write_header(listing: &Listing, to: &mut dyn Write) -> io::Result<()> {
    let macros = |(port, column): (String, &crate::Column)| {
        format!(
            "#define {port}_OFFSET ({:?}f)\n#define {port}_STEP ({:?}f)\n",
            column.offset as f32, column.scale as f32
        )
    };
    let fixed = listing.code.is_integer().then(|| listing.ports().map(macros).collect());
    let size = [listing.model.inputs.len(), listing.model.outputs.len()];
    Header { labels: &[], name: &listing.name, description: listing.description(), size, fixed }.write(to)
}

pub fn write_source(listing: &Listing, header: &str, to: &mut dyn Write) -> io::Result<()> {
    let (name, program) = (&listing.name, listing.program);
    writeln!(
        to,
        "/* Made by leastnet. The header describes the inputs, the outputs and the error. */\n#include \"{header}\""
    )?;
    let (tables, is_narrow) = (&program.tables, program.word == Word::I16);
    let has_fraction = |bits: u32| tables.iter().any(|grid| grid.fraction_bits == bits);
    let has_product =
        |short: bool| listing.has(|op| matches!(*op, Op::Fraction(_, b) if program.is_short(b) == short));
    let helpers = [
        (listing.code.is_integer(), include_str!("c/prelude.c")),
        (!tables.is_empty(), include_str!("c/flash.c")),
        (has_product(false) || has_fraction(15), include_str!("c/times_q15.c")),
        (has_product(true), include_str!("c/times_q7.c")),
        (
            is_narrow && tables.iter().flat_map(|grid| &grid.axes).any(|axis| axis.cells <= 256),
            include_str!("c/position.c"),
        ),
        (has_fraction(8), include_str!("c/lerp8.c")),
        (has_fraction(15), include_str!("c/lerp15.c")),
        (has_fraction(16), include_str!("c/lerp16.c")),
    ];
    let named = |text: &str| {
        text.split("NAME")
            .map(|part| part.replace("UPPER", &name.to_uppercase()))
            .collect::<Vec<_>>()
            .join(name)
    };
    helpers
        .iter()
        .filter(|(is_used, _)| *is_used)
        .try_for_each(|(_, text)| write!(to, "\n{}", named(text)))?;
    if listing.has(|op| matches!(op, Op::Tanh(_))) {
        write!(to, "{}", c_tanh(name))?;
    }
    tables.iter().enumerate().try_for_each(|(number, grid)| write_lookup(listing, number, grid, to))?;
    write_program(listing, to)?;
    if listing.code.is_integer() {
        write!(to, "\n{}", named(include_str!("c/code.c")))?;
        write_wrapper(listing, to)?;
    }
    Ok(())
}

fn type_of(word: Word) -> &'static str {
    match word {
        Word::I16 => "int16_t",
        Word::I32 => "int32_t",
        Word::F32 => "float",
    }
}

fn write_lookup(listing: &Listing, number: usize, grid: &Grid, to: &mut dyn Write) -> io::Result<()> {
    let (name, upper, word) = (&listing.name, listing.name.to_uppercase(), type_of(listing.program.word));
    let (is_signed, bytes) = grid.entry_type();
    let entry = format!("{}int{}_t", if is_signed { "" } else { "u" }, 8 * bytes);
    let size: Vec<String> = grid.axes.iter().map(|axis| (axis.cells + 1).to_string()).collect();
    write!(
        to,
        "\nstatic const {entry} {name}_table{number}[{}] {upper}_ROM = {{\n{}}};\n\n",
        size.join(" * "),
        entry_lines(grid)
    )?;
    let arguments: Vec<String> =
        ARGUMENTS[..grid.axes.len()].iter().map(|argument| format!("{word} {argument}")).collect();
    writeln!(to, "static {word} {name}_lookup{number}({}) {{", arguments.join(", "))?;
    for (a, axis) in ARGUMENTS.iter().zip(&grid.axes) {
        let (gain, from_origin) = (axis.gain, -i32::from(axis.origin));
        if listing.program.word == Word::I16 && axis.cells <= 256 {
            let from_zero = if from_origin == 0 {
                (*a).to_owned()
            } else {
                plus(&format!("(uint16_t){a}"), from_origin, "u")
            };
            writeln!(to, "    const uint16_t u{a} = (uint16_t){from_zero};")?;
            writeln!(to, "    const uint16_t p{a} = {name}_position(u{a}, {}, {});", gain >> 8, gain & 255)?;
            writeln!(to, "    const unsigned i{a} = p{a} >> 8;")?;
            match grid.fraction_bits {
                8 => writeln!(to, "    const uint8_t f{a} = (uint8_t)p{a};")?,
                _ => writeln!(
                    to,
                    "    const uint16_t f{a} = (uint16_t)(p{a} << 8 | (uint8_t)((uint8_t)u{a} * {}u));",
                    gain & 255
                )?,
            }
        } else {
            writeln!(
                to,
                "    const uint32_t p{a} = (uint32_t){} * {gain}u;",
                plus(&format!("{}{a}", if word == "int32_t" { "" } else { "(int32_t)" }), from_origin, "")
            )?;
            writeln!(to, "    const unsigned i{a} = (unsigned)(p{a} >> 16);")?;
            match grid.fraction_bits {
                8 => writeln!(to, "    const uint8_t f{a} = (uint8_t)(p{a} >> 8);")?,
                _ => writeln!(to, "    const uint16_t f{a} = (uint16_t)p{a};")?,
            }
        }
    }
    writeln!(
        to,
        "    const {entry} *const cell = &{name}_table{number}[{}];",
        first_entry(grid, |a| format!("i{a}"))
    )?;
    let read = |distance: usize| {
        let address = if distance == 0 { "cell".to_owned() } else { format!("cell + {distance}") };
        let cast =
            if listing.program.word == Word::I16 && !is_signed && bytes == 2 { "(int16_t)" } else { "" };
        format!("{cast}{upper}_READ{}({entry}, {address})", 8 * bytes)
    };
    writeln!(
        to,
        "    return {};\n}}",
        interpolation(grid, &format!("{name}_lerp{}", grid.fraction_bits), &read)
    )
}

fn write_program(listing: &Listing, to: &mut dyn Write) -> io::Result<()> {
    let (name, program, word) = (&listing.name, listing.program, type_of(listing.program.word));
    let (suffix, port) = if listing.code.is_integer() { ("_fixed", "int16_t") } else { ("", "float") };
    writeln!(
        to,
        "\nvoid {name}{suffix}(const {port} in[{}], {port} out[{}]) {{",
        listing.model.inputs.len(),
        program.outputs.len()
    )?;
    if !listing.has(|op| matches!(op, Op::Input(_))) {
        writeln!(to, "    (void)in;")?;
    }
    let (lines, outputs) = statements(program, Language::C(name));
    for (local, value, is_whole) in lines {
        let value =
            if program.word == Word::I16 && !is_whole { format!("(int16_t)({value})") } else { value };
        writeln!(to, "    const {word} {local} = {value};")?;
    }
    let cast = if program.word == Word::I32 { "(int16_t)" } else { "" };
    outputs.iter().enumerate().try_for_each(|(at, value)| writeln!(to, "    out[{at}] = {cast}{value};"))?;
    writeln!(to, "}}")
}

fn write_wrapper(listing: &Listing, to: &mut dyn Write) -> io::Result<()> {
    let (name, inputs, outputs) = (&listing.name, listing.model.inputs.len(), listing.model.outputs.len());
    writeln!(
        to,
        "\nvoid {name}(const float in[{inputs}], float out[{outputs}]) {{\n    int16_t codes[{inputs}], results[{outputs}];"
    )?;
    for (at, (port, column)) in listing.ports().take(inputs).enumerate() {
        writeln!(
            to,
            "    codes[{at}] = {name}_code((in[{at}] - {port}_OFFSET) * {:?}f);",
            column.gain() as f32
        )?;
    }
    writeln!(to, "    {name}_fixed(codes, results);")?;
    for (at, (port, _)) in listing.ports().skip(inputs).enumerate() {
        writeln!(to, "    out[{at}] = {port}_OFFSET + {port}_STEP * (float)results[{at}];")?;
    }
    writeln!(to, "}}")
}
