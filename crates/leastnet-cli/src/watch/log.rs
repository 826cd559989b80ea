//! The watched figures as plain lines, and as CSV.

use std::io::{self, Write};

use leastnet::csv_text;
use leastnet::text::{count, figure};

use super::{Moment, Work};

pub fn duration(seconds: f64) -> String {
    match seconds as u64 {
        ..10 => format!("{seconds:.1} s"),
        whole @ ..120 => format!("{whole} s"),
        whole @ ..7200 => format!("{} min", whole / 60),
        whole => format!("{} h", whole / 3600),
    }
}

/// Such as "42% after 3.1 s, about 4.3 s left".
pub fn pace(moment: &Moment) -> String {
    let left = moment
        .seconds_left()
        .filter(|&left| left > 0.0)
        .map_or(String::new(), |left| format!(", about {} left", duration(left)));
    format!("{:.0}% after {}{left}", (100.0 * moment.snapshot.progress).floor(), duration(moment.seconds))
}

/// How many runs are in each state.
pub fn states(Moment { snapshot, .. }: &Moment) -> [(&'static str, u64); 5] {
    [
        ("converged", snapshot.converged),
        ("stuck", snapshot.stuck),
        ("diverged", snapshot.diverged),
        ("finished", snapshot.finished),
        ("running", snapshot.running),
    ]
}

pub fn line(moment: &Moment, work: Work) -> String {
    let (snapshot, mut parts) = (&moment.snapshot, vec![pace(moment)]);
    parts.push(snapshot.stage.clone());
    parts.extend(snapshot.loss.map(|loss| {
        format!(
            "loss {} at best, median {} ({} to {})",
            figure(loss.least),
            figure(loss.median),
            figure(loss.low),
            figure(loss.high)
        )
    }));
    let states = states(moment)
        .into_iter()
        .filter(|(_, runs)| *runs > 0)
        .map(|(state, runs)| format!("{} {state}", count(runs)));
    parts.push(states.collect::<Vec<_>>().join(", "));
    if !snapshot.layers.is_empty() {
        let (saturated, gradients): (Vec<_>, Vec<_>) = snapshot
            .layers
            .iter()
            .map(|layer| (format!("{:.0}%", 100.0 * layer.saturated), format!("{:.1e}", layer.gradient)))
            .unzip();
        parts.push(format!("saturated {}; gradients {}", saturated.join(" "), gradients.join(" ")));
    }
    parts.extend(snapshot.candidates.first().zip(work.chip).map(|((method, cost), chip)| {
        format!(
            "best so far: {method}, {} {} and {} {}",
            count(cost.flash),
            chip.size_unit(),
            count(cost.cycles),
            chip.time_unit()
        )
    }));
    parts.retain(|part| !part.is_empty());
    parts.join("; ")
}

pub fn write(moments: &[Moment], work: Work, to: &mut dyn Write) -> io::Result<()> {
    let (mut to, layers) = (
        csv::Writer::from_writer(to),
        moments.iter().map(|moment| moment.snapshot.layers.len()).max().unwrap_or(0),
    );
    let text = |value: Option<f64>| value.map_or(String::new(), |value| format!("{:?}", value as f32));
    for (at, moment) in moments.iter().enumerate() {
        let snapshot = &moment.snapshot;
        let times = [
            ("seconds", Some(moment.seconds)),
            ("progress", Some(snapshot.progress)),
            ("seconds_left", moment.seconds_left()),
        ];
        let mut cells: Vec<(String, String)> = times.map(|(name, value)| (name.into(), text(value))).into();
        cells.push(("stage".into(), csv_text(&snapshot.stage)));
        cells.extend(
            [("runs", snapshot.runs)]
                .into_iter()
                .chain(states(moment))
                .map(|(name, runs)| (name.into(), runs.to_string())),
        );
        let losses =
            snapshot.loss.map_or([None; 4], |loss| [loss.least, loss.low, loss.median, loss.high].map(Some));
        cells.extend(
            ["best", "p10", "median", "p90"]
                .into_iter()
                .zip(losses)
                .map(|(name, loss)| (format!("loss_{name}"), text(loss))),
        );
        for depth in 0..layers {
            let layer = snapshot.layers.get(depth);
            cells.push((format!("layer{}_saturated", depth + 1), text(layer.map(|layer| layer.saturated))));
            cells.push((format!("layer{}_gradient", depth + 1), text(layer.map(|layer| layer.gradient))));
        }
        if work.chip.is_some() {
            let best = snapshot
                .candidates
                .first()
                .map(|(method, cost)| [method.to_string(), cost.flash.to_string(), cost.cycles.to_string()]);
            cells.extend(
                ["method", "flash", "cycles"].map(String::from).into_iter().zip(best.unwrap_or_default()),
            );
        }
        if at == 0 {
            to.write_record(cells.iter().map(|(name, _)| name))?;
        }
        to.write_record(cells.iter().map(|(_, cell)| cell))?;
    }
    to.flush()
}
