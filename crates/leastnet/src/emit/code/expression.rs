//! A program as statements, which read nearly the same in C and Rust.

use crate::fixed::{Op, Program, Word};

/// A longer sum goes on in the next line.
const WIDTH: usize = 80;

#[derive(Clone, Copy, PartialEq)]
pub enum Language<'a> {
    /// With the prefix of its helpers' names.
    C(&'a str),
    Rust,
}

/// How tightly an expression holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Loose,
    Sum,
    Product,
    Whole,
}

/// The named values in order, as (name, expression, whether that is one term), and the name of each output.
pub fn statements(program: &Program, language: Language) -> (Vec<(String, String, bool)>, Vec<String>) {
    let named = program.named();
    let (mut texts, mut lines) = (Vec::<(String, Binding)>::new(), Vec::new());
    for (at, op) in program.ops.iter().enumerate() {
        let (text, binding) = expression(program, language, op, &texts);
        texts.push(if named[at] && !matches!(op, Op::Constant(_)) {
            let name = match op {
                Op::Input(input) if !program.ops[..at].contains(op) => format!("x{input}"),
                _ => format!(
                    "v{}",
                    lines.iter().filter(|(name, ..): &&(String, _, _)| name.starts_with('v')).count()
                ),
            };
            lines.push((name.clone(), text, binding == Binding::Whole));
            (name, Binding::Whole)
        } else {
            (text, binding)
        });
    }
    (lines, program.outputs.iter().map(|&output| texts[output].0.clone()).collect())
}

fn expression(
    program: &Program,
    language: Language,
    op: &Op,
    texts: &[(String, Binding)],
) -> (String, Binding) {
    let (is_c, is_float) = (language != Language::Rust, program.word == Word::F32);
    let literal = |value: f64| {
        if is_float {
            format!("{:?}{}", value as f32, if is_c { "f" } else { "" })
        } else {
            value.to_string()
        }
    };
    let operand = |value: usize, least: Binding| match &texts[value] {
        (text, binding) if *binding >= least => text.clone(),
        (text, _) => format!("({text})"),
    };
    let call = |function: &str, operands: &[usize]| {
        let operands: Vec<&str> = operands.iter().map(|&value| texts[value].0.as_str()).collect();
        let prefix = if let Language::C(name) = language { format!("{name}_") } else { String::new() };
        (format!("{prefix}{function}({})", operands.join(", ")), Binding::Whole)
    };
    match *op {
        Op::Input(input) if is_c => (format!("in[{input}]"), Binding::Whole),
        Op::Input(input) if program.word == Word::I32 => {
            (format!("i32::from(input[{input}])"), Binding::Whole)
        }
        Op::Input(input) => (format!("input[{input}]"), Binding::Whole),
        Op::Constant(value) => (literal(value), Binding::Whole),
        Op::Add(a, b) | Op::Subtract(a, b) => {
            let (left, negative) =
                (operand(a, Binding::Sum), program.constant_at(b).filter(|&constant| constant < 0.0));
            let right = negative.map_or_else(|| operand(b, Binding::Product), |constant| literal(-constant));
            let sign = if matches!(op, Op::Add(..)) == negative.is_none() { '+' } else { '-' };
            let gap = if left.lines().last().map_or(0, str::len) + right.len() > WIDTH {
                "\n        "
            } else {
                " "
            };
            (format!("{left}{gap}{sign} {right}"), Binding::Sum)
        }
        Op::Multiply(a, b) => (format!("{} * {}", texts[a].0, texts[b].0), Binding::Product),
        Op::Fraction(a, b) if is_c && program.is_short(b) => {
            let factor = program.constant_at(b).unwrap_or(0.0) / 256.0;
            (call("times_q7", &[a]).0.replace(')', &format!(", {factor})")), Binding::Whole)
        }
        Op::Fraction(a, b) => call("times_q15", &[a, b]),
        // In C, shifting a negative number left is undefined.
        Op::Shift(a, by) if by >= 0 => {
            (format!("{} * {}", operand(a, Binding::Product), 1 << by), Binding::Product)
        }
        Op::Shift(a, by) => (format!("{} >> {}", operand(a, Binding::Whole), -by), Binding::Loose),
        Op::Clamp(a, low, high) => {
            let (value, low, high) = (&texts[a].0, low.map(literal), high.map(literal));
            match (low, high) {
                (None, None) => (value.clone(), Binding::Whole),
                (Some(low), Some(high)) if is_c => (
                    format!("{value} > {low} ? ({value} < {high} ? {value} : {high}) : {low}"),
                    Binding::Loose,
                ),
                (Some(low), None) if is_c => (format!("{value} > {low} ? {value} : {low}"), Binding::Loose),
                (None, Some(high)) if is_c => {
                    (format!("{value} < {high} ? {value} : {high}"), Binding::Loose)
                }
                (Some(low), Some(high)) if !is_float => {
                    (format!("{value}.clamp({low}, {high})"), Binding::Whole)
                }
                (low, high) => {
                    let ends = [("max", low), ("min", high)]
                        .map(|(side, end)| end.map_or(String::new(), |end| format!(".{side}({end})")));
                    (format!("{value}{}", ends.concat()), Binding::Whole)
                }
            }
        }
        Op::Lookup(table, ref arguments) => call(&format!("lookup{table}"), arguments),
        Op::Tanh(a) => call("tanh", &[a]),
    }
}
