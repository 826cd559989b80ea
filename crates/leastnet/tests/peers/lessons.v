// Loads each net of the module `core` with its weights, feeds all of them the rows in turn, and prints a net's
// weights after each of its updates. It uses only the ports, except to print all weights at once.
module lessons;
    reg [23:0] weights [0:`NETS * `WEIGHTS - 1];
    reg [16 * `VALUES - 1:0] rows [0:`ROWS - 1];
    reg clk = 0, rst = 1;
    integer clock = 0;
    wire [31:0] round = clock / `NETS, step = round - `WEIGHTS;
    wire is_loading = round < `WEIGHTS;
    wire out_valid;

    core dut (.clk(clk), .rst(rst), .in_valid(!is_loading), .in_data(rows[step % `ROWS]), .rate_write(1'b0), .rate_in(16'd0),
        .weight_index(round[$clog2(`WEIGHTS) - 1:0]), .weight_write(is_loading), .weight_in(weights[clock % `NETS * `WEIGHTS + round]),
        .out_valid(out_valid));

    initial $readmemh("weights.hex", weights);
    initial $readmemh("rows.hex", rows);
    always #1 clk = !clk;
    always @(posedge clk) begin
        {rst, clock} <= rst ? 0 : clock + 1;
        if (!rst && out_valid) $display("%h", dut.weights);
        if (clock + 1 == `NETS * (`WEIGHTS + `ROWS * `EPOCHS + 1)) $finish;
    end
endmodule
