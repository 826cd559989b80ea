//! Fitted code as a module, and its test bench.

use std::io::{self, Write};

use super::{comment, datapath, packed};
use crate::emit::code::Listing;
use crate::emit::testbench::integer_rows;
use crate::fpga::Design;
use crate::{Layout, Model};

/// Rows in a test bench.
const ROWS: usize = 256;

pub fn write(listing: &Listing, design: &Design, to: &mut dyn Write) -> io::Result<()> {
    let (Listing { name, model, .. }, latency, counter) = (listing, design.latency, design.counter_bits());
    let mut lines = listing.claims();
    lines.extend([
        String::new(),
        "Port i is bits 16*i to 16*i + 15, a signed code: value = offset + step * code.".into(),
    ]);
    for (side, columns) in [("input", &model.inputs), ("output", &model.outputs)] {
        lines.extend(columns.iter().enumerate().map(|(at, column)| {
            format!("  {side} {at}: offset {:?}, step {:?}", column.offset as f32, column.scale as f32)
        }));
    }
    let pace = if design.layout == Layout::Serial {
        format!("every {latency} clocks")
    } else {
        "on every clock".into()
    };
    lines.extend([
        "The codes are those of the C function, bit for bit. No input can make a value overflow.".into(),
        String::new(),
        format!("Latency: {latency} clocks. An input is taken on a clock with in_valid and in_ready, and {latency} clocks"),
        format!("later out_valid is high for one clock. This {} layout can take an input {pace}.", design.layout),
        "rst is synchronous and active high. It drops the results in progress.".into(),
        format!("Predicted for an iCE40: {}.", design.cost().describe_fabric()),
    ]);
    write!(
        to,
        r"{}module {name} (
    input clk,
    input rst,
    input in_valid,
    output in_ready,
    input [{}:0] in_data,
    output out_valid,
    output [{}:0] out_data
);
    // Bit n is set n clocks after an input was taken.
    reg [{latency}:1] step;
",
        comment(&lines),
        16 * model.inputs.len() - 1,
        16 * model.outputs.len() - 1
    )?;
    let shifted = if latency > 1 { format!("{{step[{}:1], take}}", latency - 1) } else { "take".into() };
    let (ready, count) = match design.layout {
        Layout::Serial => {
            let ends =
                if latency > 1 { format!("idle ? ~in_valid : step[{}]", latency - 1) } else { "1'b1".into() };
            writeln!(to, "    reg idle;\n    always @(posedge clk) idle <= rst | ({ends});")?;
            ("idle & ~rst", format!("rst | (idle ? ~in_valid : step[{}])", latency.max(2) - 1))
        }
        Layout::Pipeline => ("~rst", "rst".into()),
    };
    writeln!(to, "    assign in_ready = {ready};\n    wire take = in_valid & in_ready;")?;
    writeln!(
        to,
        "    always @(posedge clk) step <= rst ? {latency}'d0 : {shifted};\n    assign out_valid = step[{latency}];"
    )?;
    if counter > 0 {
        writeln!(
            to,
            "    reg [{}:0] counter;\n    always @(posedge clk) counter <= {count} ? {counter}'d0 : counter + {counter}'d1;",
            counter - 1
        )?;
    }
    writeln!(to)?;
    let (outputs, unread) = datapath::write(design, "in_data", to)?;
    writeln!(
        to,
        "    assign out_data = {outputs};\n    wire unused = &{{{}}};\nendmodule",
        ["in_data".to_owned()].into_iter().chain(unread).collect::<Vec<_>>().join(", ")
    )
}

pub fn write_testbench(
    Listing { name, model, code, .. }: &Listing,
    latency: usize,
    to: &mut dyn Write,
) -> io::Result<()> {
    let (Model { inputs, outputs, .. }, rows) = (model, integer_rows(model, code, ROWS));
    let [input_bits, output_bits] = [inputs, outputs].map(|columns| 16 * columns.len());
    let case = |(at, row): (usize, &[i32])| {
        format!("        cases[{at}] = {};\n", packed(row.iter().map(|&code| (code.into(), 16))))
    };
    write!(
        to,
        r#"// Made by leastnet. It prints PASS or FAIL. It leaves gaps between inputs, and resets in mid-stream.
module {name}_tb;
    localparam ROWS = {ROWS}, LATENCY = {latency};
    // The outputs that each case must give, above its inputs.
    reg [{case_top}:0] cases [0:ROWS - 1];
    integer taken_at [0:ROWS - 1];
    integer clock = 0, sent = 0, received = 0, seed = 1;
    reg clk = 0, rst = 1, offered = 0, was_reset = 0;
    wire in_valid = offered && sent < ROWS;
    wire [{input_top}:0] in_data = in_valid ? cases[sent][{input_top}:0] : {input_bits}'bx;
    wire in_ready, out_valid;
    wire [{output_top}:0] out_data;

    {name} dut (.clk(clk), .rst(rst), .in_valid(in_valid), .in_ready(in_ready), .in_data(in_data),
        .out_valid(out_valid), .out_data(out_data));

    always #1 clk = !clk;
    always @(posedge clk) begin
        clock <= clock + 1;
        offered <= sent < ROWS / 4 || $random(seed) % 3 != 0;
        rst <= 0;
        if (in_valid && in_ready) begin
            taken_at[sent] <= clock;
            sent <= sent + 1;
            if (sent == ROWS / 2 && !was_reset) {{rst, was_reset}} <= 2'b11;
        end
        if (rst) sent <= received;
        else if (out_valid !== 1'b0) begin
            received <= received + 1;
            if (out_data !== cases[received][{case_top}:{input_bits}] || received == sent || clock != taken_at[received] + LATENCY) begin
                $display("FAIL: case %0d gives %h at clock %0d", received, out_data, clock);
                $finish;
            end
        end
        if (received == ROWS || clock > 4 * ROWS * (LATENCY + 1)) begin
            if (received == ROWS) $display("PASS"); else $display("FAIL: only %0d results came", received);
            $finish;
        end
    end

    initial begin
{}    end
endmodule
"#,
        rows.chunks(inputs.len() + outputs.len()).enumerate().map(case).collect::<String>(),
        case_top = input_bits + output_bits - 1,
        input_top = input_bits - 1,
        output_top = output_bits - 1,
    )
}
