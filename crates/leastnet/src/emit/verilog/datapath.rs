//! A design's registers. Every operand is cut or extended to its exact width, so no rule of sizing applies.
//!
//! The module around it supplies `clk` and the input port and, where the design needs them, `step` and `counter`.

use std::io::{self, Write};

use super::packed;
use crate::fpga::{Bit, Design, Logic, Signal};

fn literal(value: i64, width: usize) -> String {
    packed([(value, width)])
}

/// Writes the registers, with inputs from `port`. Returns the expression of the outputs, and the signals with unread bits.
pub fn write(design: &Design, port: &str, to: &mut dyn Write) -> io::Result<(String, Vec<String>)> {
    let (used, between_dsps) = (design.used_bits(), design.between_dsps());
    for (at, Signal { width, is_wire, .. }) in design.signals.iter().enumerate() {
        // Left to itself, yosys 0.23 moves such a register into both DSPs, which cuts the path between them.
        let register = if between_dsps.contains(&at) { "(* keep *) reg" } else { "reg" };
        writeln!(to, "    {} [{}:0] v{at};", if *is_wire { "wire" } else { register }, width - 1)?;
    }
    for (at, signal) in design.signals.iter().enumerate() {
        write_memory(design, at, signal, to)?;
        if signal.is_wire {
            writeln!(to, "    assign v{at} = {};", expression(design, at, port))?;
        }
    }
    writeln!(to, "\n    always @(posedge clk) begin")?;
    for (at, Signal { logic, when, .. }) in
        design.signals.iter().enumerate().filter(|(_, signal)| !signal.is_wire)
    {
        if let Logic::Delay(value, _) = logic {
            writeln!(to, "        memory{at}[counter] <= {};", wires(design, value))?;
        }
        let condition = match (logic, design.layout) {
            (Logic::Input(_), crate::Layout::Serial) => "if (idle) ".to_owned(),
            _ if when.is_empty() => String::new(),
            _ => format!("if ({}) ", any_of(when)),
        };
        writeln!(to, "        {condition}v{at} <= {};", expression(design, at, port))?;
    }
    writeln!(to, "    end")?;
    let unread = (0..used.len()).filter(|&at| (used[at].count_ones() as usize) < design.signals[at].width);
    Ok((wires(design, &design.outputs), unread.map(|at| format!("v{at}")).collect()))
}

fn write_memory(
    design: &Design,
    at: usize,
    Signal { width, logic, .. }: &Signal,
    to: &mut dyn Write,
) -> io::Result<()> {
    let (table, style) = match *logic {
        Logic::Delay(_, clocks) => {
            let bits = design.counter_bits();
            writeln!(
                to,
                "    (* ram_style = \"block\", no_rw_check *) reg [{}:0] memory{at} [0:{}];",
                width - 1,
                (1 << bits) - 1
            )?;
            return writeln!(to, "    wire [{}:0] earlier{at} = counter - {bits}'d{};", bits - 1, clocks - 1);
        }
        Logic::Read(table, _) if design.table_rams(table, *width) == 0 => (table, "logic"),
        Logic::Read(table, _) | Logic::ReadByStep(table) => (table, "block"),
        _ => return Ok(()),
    };
    let entries = &design.tables[table];
    writeln!(
        to,
        "    (* ram_style = \"{style}\" *) reg [{}:0] memory{at} [0:{}];\n    initial begin",
        width - 1,
        entries.len() - 1
    )?;
    let statements: Vec<String> = entries
        .iter()
        .enumerate()
        .map(|(place, &entry)| format!("memory{at}[{place}] = {};", literal(entry, *width)))
        .collect();
    statements.chunks(4).try_for_each(|line| writeln!(to, "        {}", line.join(" ")))?;
    writeln!(to, "    end")
}

fn any_of(steps: &[usize]) -> String {
    steps.iter().map(|step| format!("step[{step}]")).collect::<Vec<_>>().join(" | ")
}

fn expression(design: &Design, at: usize, port: &str) -> String {
    let (Signal { width, logic, .. }, wires) = (&design.signals[at], |bits: &[Bit]| wires(design, bits));
    match logic {
        Logic::Input(first) => format!("{port}[{}:{first}]", first + width - 1),
        Logic::Copy(value) => wires(value),
        Logic::Delay(..) => format!("memory{at}[earlier{at}]"),
        Logic::Sum([a, b], subtracts) => {
            format!("{} {} {}", wires(a), if *subtracts { '-' } else { '+' }, wires(b))
        }
        Logic::Product([a, b]) => format!("$signed({}) * $signed({})", wires(a), wires(b)),
        Logic::Gate([value, bit]) => format!("{} ? {} : {}", wires(bit), wires(value), literal(0, *width)),
        Logic::Clamp(value, low, high) => {
            let (sign, count) = (wires(&value[value.len() - 1..]), value.len());
            // At a power of two, the upper bits tell without a comparison.
            let upper = |size: i64| {
                (size > 0 && size.count_ones() == 1)
                    .then(|| wires(&value[(size.ilog2() as usize).min(count - 1)..]))
            };
            let compared = |side: char, end: i64| {
                format!("$signed({}) {side} $signed({})", wires(value), literal(end, count))
            };
            let below = low.map(|low| {
                (
                    low,
                    if low == 0 {
                        sign.clone()
                    } else {
                        upper(-low)
                            .map_or_else(|| compared('<', low), |upper| format!("{sign} & ~(&{upper})"))
                    },
                )
            });
            let above = high.map(|high| {
                (
                    high,
                    upper(high + 1)
                        .map_or_else(|| compared('>', high), |upper| format!("~{sign} & (|{upper})")),
                )
            });
            let within: Vec<Bit> = (0..*width).map(|at| value[at.min(count - 1)]).collect();
            below
                .into_iter()
                .chain(above)
                .map(|(end, test)| format!("{test} ? {} : ", literal(end, *width)))
                .collect::<String>()
                + &wires(&within)
        }
        Logic::Read(_, address) => format!("memory{at}[{}]", wires(address)),
        Logic::ReadByStep(_) => format!("memory{at}[counter]"),
        Logic::Select(choices) => {
            let choice = |(steps, value): &(Vec<usize>, Vec<Bit>)| {
                if steps.is_empty() {
                    wires(value)
                } else {
                    format!("{{{width}{{{}}}}} & {}", any_of(steps), wires(value))
                }
            };
            choices.iter().map(choice).collect::<Vec<_>>().join("\n            | ")
        }
    }
}

/// A concatenation of constants, repeated signs and slices.
fn wires(design: &Design, bits: &[Bit]) -> String {
    let (mut parts, mut rest) = (Vec::new(), bits);
    while let Some(&first) = rest.first() {
        let length = |holds: &dyn Fn(usize, Bit) -> bool| {
            rest.iter().enumerate().take_while(|&(at, &bit)| holds(at, bit)).count()
        };
        let (length, part) = match first {
            Bit::Of(signal, low) => {
                match [length(&|at, bit| bit == Bit::Of(signal, low + at)), length(&|_, bit| bit == first)] {
                    [run, _] if run == design.signals[signal].width => (run, format!("v{signal}")),
                    [1, 1] => (1, format!("v{signal}[{low}]")),
                    [1, copies] => (copies, format!("{{{copies}{{v{signal}[{low}]}}}}")),
                    [run, _] => (run, format!("v{signal}[{}:{low}]", low + run - 1)),
                }
            }
            _ => {
                let run = length(&|_, bit| bit.place().is_none());
                (run, packed(rest[..run].iter().map(|&bit| ((bit == Bit::One).into(), 1))))
            }
        };
        parts.insert(0, part);
        rest = &rest[length..];
    }
    if let [only] = &parts[..] { only.clone() } else { format!("{{{}}}", parts.join(", ")) }
}
