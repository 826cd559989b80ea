//! What the exports of nets and of fitted code share.

use std::io::{self, Write};
use std::path::Path;

use super::names::{c_string, comment_text};
use super::refusal;
use crate::{Column, Meaning, Result};

/// tanh without a maths library, as (name, value) pairs that read the same in C and Rust.
///
/// p/q is the [5/4] Padé approximant of tanh(x/4), and tanh 2u = 2t / (1 + t²) is applied twice.
/// x is first clamped to ±9, where tanh is ±1 in f32. `~` stands for the suffix of a literal.
const TANH: [(&str, &str); 6] = [
    ("u", "0.25~ * x"),
    ("s", "u * u"),
    ("p", "u * (945.0~ + s * (105.0~ + s))"),
    ("q", "945.0~ + s * (420.0~ + s * 15.0~)"),
    ("p2", "2.0~ * p * q"),
    ("q2", "p * p + q * q"),
];
const TANH_RESULT: &str = "2.0~ * p2 * q2 / (p2 * p2 + q2 * q2)";
const TANH_COMMENT: &str = "Within 4e-7: a Pade approximant at x/4, and the double-angle formula twice.";

pub fn c_tanh(name: &str) -> String {
    let locals: String =
        TANH.iter().map(|(local, value)| format!("    const float {local} = {value};\n")).collect();
    let body =
        format!("    x = x > 9.0f ? 9.0f : x < -9.0f ? -9.0f : x;\n{locals}    return {TANH_RESULT};\n");
    format!("\n/* {TANH_COMMENT} */\nstatic float {name}_tanh(float x) {{\n{}}}\n", body.replace('~', "f"))
}

pub fn rust_tanh() -> String {
    let locals: String = TANH.iter().map(|(local, value)| format!("    let {local} = {value};\n")).collect();
    let body = format!("    let x = x.clamp(-9.0, 9.0);\n{locals}    {TANH_RESULT}\n");
    format!("\n// {TANH_COMMENT}\nfn tanh(x: f32) -> f32 {{\n{}}}\n", body.replace('~', ""))
}

/// Its name and what it may hold, for a comment.
pub fn describe_column(column: &Column) -> String {
    let (name, [low, high]) = (comment_text(&column.name), column.range.map(|end| end as f32));
    match &column.meaning {
        Meaning::Labels(labels) => {
            let codes =
                labels.iter().enumerate().map(|(at, label)| format!("{at} for {}", comment_text(label)));
            format!("{name}, {}", codes.collect::<Vec<_>>().join(", "))
        }
        Meaning::Date(_) => format!("{name}, {low:?} to {high:?} seconds since 1970"),
        Meaning::TimeOfDay => format!("{name}, {low:?} to {high:?} seconds since midnight"),
        Meaning::Number if !column.has_range() => name,
        Meaning::Number if column.integer => format!("{name}, {low:?} to {high:?}, whole numbers"),
        Meaning::Number => format!("{name}, {low:?} to {high:?}"),
    }
}

pub fn header_name(source: &Path) -> Result<String> {
    let name = source.with_extension("h").file_name().unwrap_or_default().to_string_lossy().into_owned();
    if name.contains(|c: char| c.is_control() || "\"\\?\u{fffd}".contains(c)) {
        return Err(refusal(source, "C cannot include a header of that name; choose a plainer one".into()));
    }
    Ok(name)
}

/// Items in lines that start with `indent`, each with a comma after it.
pub fn wrapped(items: &[String], per_line: usize, indent: &str) -> String {
    items.chunks(per_line).map(|line| format!("{indent}{},\n", line.join(", "))).collect()
}

/// A C header.
pub struct Header<'a> {
    pub name: &'a str,
    pub description: Vec<String>,
    /// The inputs and outputs.
    pub size: [usize; 2],
    /// The macros of the integer function, if there is one.
    pub fixed: Option<String>,
    /// Of a classifier.
    pub labels: &'a [String],
}

impl Header<'_> {
    pub fn write(&self, to: &mut dyn Write) -> io::Result<()> {
        let (name, upper, [inputs, outputs]) = (self.name, self.name.to_uppercase(), self.size);
        let [include, mut macros, mut more] = self.fixed.as_ref().map_or_else(Default::default, |macros| {
            let function =
                format!("void {name}_fixed(const int16_t in[{inputs}], int16_t out[{outputs}]);\n");
            ["\n#include <stdint.h>\n".to_owned(), format!("\n{macros}"), function]
        });
        if !self.labels.is_empty() {
            let labels: Vec<String> = self.labels.iter().map(|label| c_string(label)).collect();
            macros += &format!(
                "#define {upper}_CLASSES {}\n#define {upper}_LABELS {{{}}}\n",
                labels.len(),
                labels.join(", ")
            );
            more += &format!(
                "/* The place of the likeliest class in {upper}_LABELS. */\nint {name}_class(const float in[{inputs}]);\n"
            );
        }
        writeln!(to, "/*")?;
        self.description.iter().try_for_each(|line| writeln!(to, "{}", format!(" * {line}").trim_end()))?;
        write!(
            to,
            r#" */
#ifndef LEASTNET_{name}_H
#define LEASTNET_{name}_H
{include}
#define {upper}_INPUTS {inputs}
#define {upper}_OUTPUTS {outputs}
{macros}
#ifdef __cplusplus
extern "C" {{
#endif

void {name}(const float in[{inputs}], float out[{outputs}]);
{more}
#ifdef __cplusplus
}}
#endif

#endif
"#
        )
    }
}
