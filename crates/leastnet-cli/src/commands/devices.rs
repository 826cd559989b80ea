//! `leastnet devices`, and the account of a GPU's work that other commands give.

use leastnet::text::counted;
use leastnet::{Simd, adapters};
use serde_json::json;

use crate::args::Common;
use crate::console::Report;
use crate::watch::gpu_use;

pub fn run(common: &Common) -> Report {
    let (sets, gpus): (Vec<_>, _) = (Simd::available().into_iter().map(Simd::name).collect(), adapters());
    let (mut report, threads) = (Report::default(), rayon::current_num_threads());
    report.json = json!({"simd": common.simd.name(), "simd_available": sets, "threads": threads, "gpus": gpus.as_ref().ok()});
    report.line(
        "CPU",
        format!("{} with {} (it has {})", counted(threads, "thread"), common.simd, sets.join(", ")),
    );
    match gpus {
        Ok(gpus) if gpus.is_empty() => report.line("GPU", "no adapter was found"),
        Ok(gpus) => gpus.iter().for_each(|gpu| report.line("GPU", gpu)),
        Err(error) => report.line("GPU", error.to_string()),
    }
    report
}

/// Says where the runs were trained, if a GPU was asked for.
pub fn account(report: &mut Report) {
    let Some(used) = gpu_use() else { return };
    report.line("GPU", format!("{} given to {}", counted(used.runs, "run"), used.adapter));
    for (reason, &runs) in &used.on_cpu {
        report.line("CPU", format!("{}, as {reason}", counted(runs, "run")));
    }
    report.json["gpu"] = json!(used);
}
