//! Designs as plain Verilog-2005.

mod datapath;
pub(super) mod inference;
pub(super) mod trainer;

use std::path::Path;

use super::function_name;

/// The keywords of Verilog and SystemVerilog that are not those of C, C++ or Rust, and the names of the ports.
const RESERVED: &str = "alias always always_comb always_ff always_latch assert assign assume automatic before begin bind bins \
    binsof bit buf bufif0 bufif1 byte casex casez cell chandle checker clocking cmos config constraint context cover covergroup \
    coverpoint cross deassign defparam design disable dist edge end endcase endfunction endmodule endtask event eventually \
    expect extends first_match force foreach forever fork function generate genvar global highz0 highz1 iff ifnone implements \
    implies import incdir include initial inout input inside instance integer interconnect interface intersect join large liblist \
    library local localparam logic longint macromodule matches medium modport module nand negedge nettype nexttime nmos nor \
    notif0 notif1 null output package packed parameter pmos posedge primitive priority program property pull0 pull1 pulldown \
    pullup pure randc randcase rcmos real realtime reg release repeat rnmos rpmos rtran scalared sequence shortint shortreal small \
    soft solve specify specparam string strong strong0 strong1 supply0 supply1 table tagged task throughout timeprecision \
    timeunit tran tranif0 tranif1 tri tri0 tri1 triand trior trireg unique unique0 until untyped use uwire var vectored wait \
    wand weak weak0 weak1 wildcard wire with within wor xnor clk rst in_valid in_ready in_data out_valid out_data";

/// The name of the module that an export to `path` defines: its stem, mended to suit Verilog.
pub fn module_name(path: &Path) -> String {
    let name = function_name(path);
    if RESERVED.split_whitespace().any(|known| known == name) { name + "_net" } else { name }
}

fn comment(lines: &[String]) -> String {
    // Tools obey comments that start with words such as `synthesis`, so users' text never starts one.
    lines.iter().map(|line| format!("// | {line}").trim_end().to_owned() + "\n").collect()
}

/// A literal of these values side by side, the first in the lowest bits.
fn packed(fields: impl IntoIterator<Item = (i64, usize)>) -> String {
    let bits: Vec<u32> = fields
        .into_iter()
        .flat_map(|(value, width)| (0..width).map(move |at| (value >> at & 1) as u32))
        .collect();
    let digit = |bits: &[u32]| char::from_digit(bits.iter().rev().fold(0, |digit, bit| 2 * digit + bit), 16);
    format!("{}'h{}", bits.len(), bits.chunks(4).rev().filter_map(digit).collect::<String>())
}
