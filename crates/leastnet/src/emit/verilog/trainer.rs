//! The training core as a module, and its test bench.

use std::io::{self, Write};

use super::{comment, datapath, packed};
use crate::emit::names::comment_text;
use crate::net::Feature;
use crate::random::{Purpose, Random};
use crate::{Column, Trainer};

/// Turns of each net in a test bench.
const ROUNDS: usize = 24;

/// The widths of the ports.
struct Ports {
    data: usize,
    weight: usize,
    weights: usize,
    index: usize,
    net: usize,
    errors: usize,
    deltas: usize,
}

impl Ports {
    fn of(Trainer { net, words, design, .. }: &Trainer) -> Self {
        let (shape, bits) = (&net.shape, |count: usize| (count - 1).max(1).ilog2() as usize + 1);
        Self {
            data: 16 * (shape.inputs() + shape.outputs()),
            weight: words.weights as usize,
            weights: words.weights as usize * shape.parameters(),
            index: bits(shape.parameters()),
            net: bits(design.latency),
            errors: 16 * shape.outputs(),
            deltas: 16 * shape.layers().iter().map(crate::Layer::width).sum::<usize>(),
        }
    }

    /// Each port after `clk` and `rst`: whether it is an input, its name, its width, and what it is for.
    fn listed(&self) -> [(bool, &'static str, usize, &'static str); 13] {
        [
            (false, "in_net", self.net, "The net whose turn it is."),
            (true, "in_valid", 1, "Whether in_data holds a sample for it. If not, it keeps its weights."),
            (false, "in_ready", 1, "High except in reset."),
            (true, "in_data", self.data, "The inputs and then the targets, 16 bits each."),
            (true, "rate_write", 1, "Sets the rate, from the next clock on."),
            (true, "rate_in", 16, ""),
            (true, "weight_index", self.index, "A weight of the net whose turn it is."),
            (true, "weight_write", 1, "Replaces it, before this turn's update."),
            (true, "weight_in", self.weight, ""),
            (false, "weight_out", self.weight, "Its value before the turn, a clock later."),
            (false, "out_valid", 1, "Whether the net whose turn it is was updated on its last turn."),
            (false, "out_errors", self.errors, "Target - output in that update, 16 bits each."),
            (
                false,
                "out_deltas",
                self.deltas,
                "Each node's delta in it, times the rate: layer after layer, 16 bits each.",
            ),
        ]
    }
}

fn span(width: usize) -> String {
    if width == 1 { String::new() } else { format!("[{}:0] ", width - 1) }
}

fn description(trainer: &Trainer) -> Vec<String> {
    let (Trainer { model, net, words, .. }, nets, [value, rate, weight]) =
        (trainer, trainer.nets(), trainer.steps());
    let kinds: Vec<String> = net.shape.layers().iter().map(|layer| layer.node.to_string()).collect();
    let mut lines = vec![
        format!(
            "Made by leastnet {}. It trains {nets} nets of shape {} ({}) by online SGD.",
            env!("CARGO_PKG_VERSION"),
            net.shape,
            kinds.join(", ")
        ),
        String::new(),
        format!(
            "Latency: {nets} clocks. The nets take turns, one on each clock, so each update is done by the net's next turn."
        ),
        format!(
            "To give all of them one sample, hold it for {nets} clocks. rst gives every net the model's weights and rate."
        ),
        String::new(),
        format!(
            "Codes are signed. In in_data and rate_in, only the lowest {} bits of each count. Sums saturate.",
            words.values
        ),
    ];
    let columns: Vec<Column> = model.inputs.iter().chain(&model.outputs).cloned().collect();
    lines.extend(Column::all_features(&columns).into_iter().enumerate().map(|(at, (column, feature))| {
        let column = &columns[column];
        match feature {
            Feature::Scaled { offset, .. } => format!(
                "  in_data {at}: {} = {:?} + {:?} * code",
                comment_text(&column.name),
                offset as f32,
                (column.scale * value) as f32
            ),
            Feature::Is(place) => format!(
                "  in_data {at}: {} if {}, and otherwise 0",
                value.recip(),
                comment_text(&column.describe_value(place))
            ),
        }
    }));
    lines.extend([
        format!("  rate = {:?} * code, at first {}", rate as f32, trainer.rate()),
        format!("  weight = {:?} * code. Layer after layer: the biases, and then the weights from each value read.", weight as f32),
        format!("  error = {:?} * code, in the net's units", value as f32),
    ]);
    lines.extend(
        trainer
            .delta_exponents
            .iter()
            .enumerate()
            .map(|(depth, exponent)| format!("  delta of layer {} = 2^{exponent} * code", depth + 1)),
    );
    lines.extend([String::new(), format!("Predicted for an iCE40: {}.", trainer.cost().describe_fabric())]);
    lines
}

fn weight_literal(trainer: &Trainer, weights: &[i32]) -> String {
    packed(weights.iter().map(|&weight| (weight.into(), trainer.words.weights as usize)))
}

pub fn write(trainer: &Trainer, name: &str, to: &mut dyn Write) -> io::Result<()> {
    let (ports, nets, count) = (Ports::of(trainer), trainer.nets(), trainer.net.weights.len());
    let Ports { data, weight, weights, index, net, errors, deltas } = ports;
    let port = |(at, (is_input, name, width, purpose)): (usize, (bool, &str, usize, &str))| {
        let declared = format!(
            "    {} {}{name}{}",
            if is_input { "input" } else { "output" },
            span(width),
            if at + 1 < ports.listed().len() { "," } else { "" }
        );
        if purpose.is_empty() { declared + "\n" } else { format!("{declared:<34}// {purpose}\n") }
    };
    write!(
        to,
        r"{}module {name} (
    input clk,
    input rst,
{});
    localparam [{top}:0] FIRST_WEIGHTS = {};
    localparam [15:0] FIRST_RATE = 16'd{};

    reg [{}:0] turn;
    // Until every net has had a turn, the pipeline holds no weights.
    reg is_first_round;
    reg [15:0] rate;
    reg [{nets}:1] updates;
    reg [{}:0] read;
    wire [{top}:0] updated;
    wire [{top}:0] weights = is_first_round ? FIRST_WEIGHTS : updated;
    wire [{top}:0] written;
    wire is_last = turn == {net}'d{};
    integer i;
    always @(posedge clk) begin
        turn <= rst | is_last ? {net}'d0 : turn + {net}'d1;
        is_first_round <= rst | (is_first_round & ~is_last);
        rate <= rst ? FIRST_RATE : rate_write ? rate_in : rate;
        updates <= rst ? {nets}'d0 : {{updates[{}:1], in_valid}};
        read <= {weight}'d0;
        for (i = 0; i < {count}; i = i + 1) if (weight_index == i[{}:0]) read <= weights[{weight} * i +: {weight}];
    end
    genvar k;
    generate for (k = 0; k < {count}; k = k + 1) begin : writing
        localparam [{}:0] INDEX = k;
        assign written[{weight} * k +: {weight}] = weight_write && weight_index == INDEX ? weight_in : weights[{weight} * k +: {weight}];
    end endgenerate
    assign {{in_net, in_ready, out_valid, weight_out}} = {{turn, ~rst, updates[{nets}], read}};

    // One update. A turn without a sample has the rate 0.
    wire [{}:0] given = {{written, in_valid ? {{rate, in_data}} : {}'d0}};
",
        comment(&description(trainer)),
        ports.listed().into_iter().enumerate().map(port).collect::<String>(),
        weight_literal(trainer, &trainer.weights(None)),
        trainer.rate(),
        net - 1,
        weight - 1,
        nets - 1,
        nets - 1,
        index - 1,
        index - 1,
        weights + data + 15,
        data + 16,
        top = weights - 1,
    )?;
    let counter = trainer.design.counter_bits();
    if counter > 0 {
        writeln!(
            to,
            "    reg [{}:0] counter;\n    always @(posedge clk) counter <= rst ? {counter}'d0 : counter + {counter}'d1;",
            counter - 1
        )?;
    }
    let (outputs, unread) = datapath::write(&trainer.design, "given", to)?;
    debug_assert_eq!(trainer.design.outputs.len(), weights + errors + deltas);
    writeln!(to, "    assign {{out_deltas, out_errors, updated}} = {outputs};")?;
    writeln!(
        to,
        "    wire unused = &{{{}}};\nendmodule",
        ["given".to_owned()].into_iter().chain(unread).collect::<Vec<_>>().join(", ")
    )
}

/// Random samples with gaps and extreme codes, writes of weights and rates, and a reset in mid-stream.
pub fn write_testbench(trainer: &Trainer, name: &str, to: &mut dyn Write) -> io::Result<()> {
    let (ports, nets, mut random) = (Ports::of(trainer), trainer.nets(), Random::shared(Purpose::Search));
    let (clocks, count) = (ROUNDS * nets, trainer.net.weights.len());
    // Mostly within about ±1, and now and then at an end of the word.
    let code = |random: &mut Random, bits: u32, shrink: u32| match random.below(40) {
        0 => -1 << (bits - 1),
        1 => (1 << (bits - 1)) - 1,
        _ => (random.signed() * f64::from(1 << (bits - shrink))) as i32,
    };
    let (mut cases, mut state, mut rate, mut turn) = (String::new(), Vec::new(), 0, 0);
    for clock in 0..clocks {
        let rst = clock == 0 || clock == clocks * 2 / 3 + 3;
        let (is_valid, sample): (_, Vec<i32>) = (
            random.below(5) > 0,
            (0..ports.data / 16).map(|_| code(&mut random, trainer.words.values, 4)).collect(),
        );
        let (sets_rate, new_rate) = (random.below(30) == 0, code(&mut random, trainer.words.values, 2));
        let (index, writes, new_weight) =
            (random.below(count), random.below(4) == 0, code(&mut random, trainer.words.weights, 6));
        let mut fields = vec![(rst.into(), 1), (is_valid.into(), 1)];
        fields.extend(sample.iter().map(|&code| (code.into(), 16)));
        fields.extend([
            (sets_rate.into(), 1),
            (new_rate.into(), 16),
            (index as i64, ports.index),
            (writes.into(), 1),
            (new_weight.into(), ports.weight),
        ]);
        if rst {
            (state, rate, turn) = (vec![(trainer.weights(None), None::<Vec<i32>>); nets], trainer.rate(), 0);
            cases += &format!("        given[{clock}] = {};\n", packed(fields));
            continue;
        }
        let (weights, watched) = &mut state[turn];
        let mut expected = vec![(turn as i64, ports.net), (watched.is_some().into(), 1)];
        expected.extend(
            (0..(ports.errors + ports.deltas) / 16)
                .map(|at| (watched.as_ref().map_or(0, |codes| codes[at].into()), 16)),
        );
        expected.extend(weights.iter().map(|&weight| (weight.into(), ports.weight)));
        cases += &format!(
            "        given[{clock}] = {}; expected[{clock}] = {};\n",
            packed(fields),
            packed(expected)
        );
        weights[index] = if writes { new_weight } else { weights[index] };
        *watched =
            is_valid.then(|| trainer.update(weights, &sample, rate)).transpose().map_err(io::Error::other)?;
        (rate, turn) = (if sets_rate { new_rate } else { rate }, (turn + 1) % nets);
    }
    let listed = ports.listed();
    let inputs: Vec<_> = listed.iter().filter(|port| port.0).collect();
    write!(
        to,
        r#"// Made by leastnet. It prints PASS or FAIL. On every clock it compares all the weights of a net with the
// software model's, through gaps, extreme codes, writes of weights and rates, and a reset in mid-stream.
module {name}_tb;
    reg [{}:0] given [0:{last}];
    reg [{}:0] expected [0:{last}];
    integer clock = 0;
    reg clk = 0, has_read = 0;
    reg [{}:0] read;
    wire rst;
{}    assign {{{}, rst}} = given[clock];
    wire [{}:0] watched = out_valid ? {{out_deltas, out_errors}} : 0;

    {name} dut (.clk(clk), .rst(rst){});

    always #1 clk = !clk;
    always @(posedge clk) begin
        if (!rst && {{dut.weights, watched, out_valid, in_net}} !== expected[clock] || has_read && weight_out !== read) begin
            $display("FAIL: clock %0d", clock);
            $finish;
        end else if (clock == {last}) begin
            $display("PASS");
            $finish;
        end
        {{has_read, read}} <= {{!rst, dut.weights[{weight} * weight_index +: {weight}]}};
        clock <= clock + 1;
    end

    initial begin
{cases}    end
endmodule
"#,
        inputs.iter().map(|port| port.2).sum::<usize>(),
        ports.net + ports.errors + ports.deltas + ports.weights,
        ports.weight - 1,
        listed
            .iter()
            .map(|(_, name, width, _)| format!("    wire {}{name};\n", span(*width)))
            .collect::<String>(),
        inputs.iter().rev().map(|port| port.1).collect::<Vec<_>>().join(", "),
        ports.errors + ports.deltas - 1,
        listed.iter().map(|(_, name, ..)| format!(",\n        .{name}({name})")).collect::<String>(),
        last = clocks - 1,
        weight = ports.weight,
    )
}
