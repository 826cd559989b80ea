//! A register for every cell, and delays between them, so that a new input can come on every clock.

use std::collections::{BTreeMap, HashMap};

use super::design::rewired;
use super::netlist::Netlist;
use super::resources::block_rams;
use super::{Bit, Design, Layout, Logic};
use crate::Fabric;

/// A multiply gets a DSP only if it would otherwise take more logic cells than this.
const WORTH_A_DSP: usize = 45;
/// A delay goes through a block RAM if each RAM saves this many flip-flops.
const WORTH_A_RAM: usize = 72;

/// `widths` are those of the outputs.
pub(super) fn lay_out(netlist: &Netlist, widths: &[usize]) -> Design {
    let soft_size = |cell: usize| netlist.soft_rows(cell).map(|[rows, width]| (rows * width, cell));
    let mut multiplies: Vec<_> =
        netlist.live().into_iter().filter_map(soft_size).filter(|(size, _)| *size > WORTH_A_DSP).collect();
    multiplies.sort_unstable_by(|a, b| b.cmp(a));
    // If not even the logic could take the rest, the design is for a larger part, which has the DSPs too.
    if multiplies.iter().skip(Fabric::UP5K.dsps as usize).map(|(size, _)| size).sum::<usize>()
        < Fabric::UP5K.luts as usize / 2
    {
        multiplies.truncate(Fabric::UP5K.dsps as usize);
    }
    let netlist =
        &netlist.softened(|cell| multiplies.iter().all(|&(_, hard)| hard != cell)).with_trimmed_tables(false);
    let live = netlist.live();
    let (latency, ready) = clocks(netlist, &live);
    let logics: Vec<(Logic, usize)> = live.iter().map(|&cell| netlist.logic(cell)).collect();
    let outputs: Vec<Bit> = netlist
        .outputs
        .iter()
        .zip(widths)
        .flat_map(|(&output, &width)| netlist.wires(output, width))
        .collect();

    // For each cell, the bits that are read at each clock.
    let mut reads = vec![BTreeMap::<usize, u64>::new(); netlist.cells.len()];
    let by_cells = live
        .iter()
        .zip(&logics)
        .flat_map(|(&cell, (logic, _))| logic.reads().into_iter().zip(std::iter::repeat(ready[cell] - 1)));
    for ((cell, at), clock) in by_cells.chain(outputs.iter().filter_map(|bit| Some((bit.place()?, latency))))
    {
        *reads[cell].entry(clock).or_default() |= 1 << at;
    }
    let mut design = Design {
        layout: Layout::Pipeline,
        signals: Vec::new(),
        tables: netlist.tables.clone(),
        outputs: Vec::new(),
        latency,
    };
    let of_table = |(logic, width): &(Logic, usize)| {
        if let Logic::Read(table, _) = logic { design.table_rams(*table, *width) } else { 0 }
    };
    let mut spare_rams = (Fabric::UP5K.rams as usize).saturating_sub(logics.iter().map(of_table).sum());
    let mut placed = HashMap::<(usize, usize, usize), Bit>::new();
    for (&cell, (logic, width)) in live.iter().zip(logics) {
        let signal = design.push(logic.rewired(|source, at| placed[&(source, at, ready[cell] - 1)]), width);
        let (mut bits, mut now): (Vec<(usize, Bit)>, _) =
            ((0..width).map(|at| (at, Bit::Of(signal, at))).collect(), ready[cell]);
        for &clock in reads[cell].keys() {
            let wanted = reads[cell].range(clock..).fold(0, |all, (_, mask)| all | mask);
            bits.retain(|&(at, _)| wanted >> at & 1 == 1);
            let rams = block_rams(clock - now + 1, bits.len());
            let in_ram = (clock - now) * bits.len() >= WORTH_A_RAM * rams && rams <= spare_rams;
            spare_rams -= if in_ram { rams } else { 0 };
            for _ in 0..if in_ram { 1 } else { clock - now } {
                let wires = bits.iter().map(|&(_, bit)| bit).collect();
                let later = design.push(
                    if in_ram { Logic::Delay(wires, clock - now) } else { Logic::Copy(wires) },
                    bits.len(),
                );
                bits.iter_mut().enumerate().for_each(|(at, (_, bit))| *bit = Bit::Of(later, at));
            }
            placed.extend(bits.iter().map(|&(at, bit)| ((cell, at, clock), bit)));
            now = clock;
        }
    }
    design.outputs = rewired(&outputs, |source, at| placed[&(source, at, latency)]);
    design
}

/// The latency, and the clock at which each cell has its value. Cells work as late as they can, so that what
/// waits is mostly the narrow inputs.
fn clocks(netlist: &Netlist, live: &[usize]) -> (usize, Vec<usize>) {
    let mut ready = vec![1; netlist.cells.len()];
    live.iter().for_each(|&cell| {
        ready[cell] = 1 + netlist.sources(cell).map(|source| ready[source]).max().unwrap_or(0)
    });
    let latency = live.iter().map(|&cell| ready[cell]).max().unwrap_or(1);
    let mut latest = vec![latency; netlist.cells.len()];
    for &cell in live.iter().rev() {
        ready[cell] = if ready[cell] == 1 { 1 } else { latest[cell] };
        netlist.sources(cell).for_each(|source| latest[source] = latest[source].min(ready[cell] - 1));
    }
    (latency, ready)
}
