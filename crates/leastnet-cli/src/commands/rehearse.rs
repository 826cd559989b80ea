//! `leastnet rehearse`

use leastnet::text::{count, counted, figure};
use leastnet::{Model, Result, Spread, Trainer, fresh_seed};
use serde_json::json;

use super::load;
use crate::args::{Common, RehearseArgs};
use crate::console::{Report, table};
use crate::watch::with_bar;

pub fn run(args: &RehearseArgs, common: &Common) -> Result<Report> {
    let (model, seed) = (Model::load(&args.model)?, common.seed.map_or_else(fresh_seed, Ok)?);
    let trainer = Trainer::new(&model, args.words.lengths())?;
    let (samples, mut report) = (load(&args.source, Some(&model))?, Report::default());
    let seeds = seed..seed.saturating_add(args.seeds);
    let rehearsal = with_bar(common, "Training", |engine| {
        trainer.rehearse(engine, &samples, seeds, args.epochs, args.stop_loss)
    })?;
    let converged = |losses: &[f64]| {
        args.stop_loss.map(|threshold| losses.iter().filter(|&&loss| loss <= threshold).count())
    };
    let sides = [("fixed", &rehearsal.fixed), ("float", &rehearsal.float)]
        .map(|(name, losses)| (name, converged(losses), Spread::of(losses.iter().copied())));
    report.json = json!({"seed": seed, "runs": args.seeds, "nets": trainer.nets(), "cost": trainer.cost()});
    for (name, converged, loss) in sides {
        report.json[name] = json!({"converged": converged, "loss": loss});
    }
    let row = |(name, converged, loss): (&str, Option<usize>, Option<Spread>)| {
        let loss = loss
            .map(|loss| format!("{} ({} to {})", figure(loss.median), figure(loss.low), figure(loss.high)));
        let share = converged.map(|runs| format!("{:.1}%", 100.0 * runs as f64 / args.seeds as f64));
        [Some(name.to_owned()), Some(count(args.seeds)), loss, share].into_iter().flatten().collect()
    };
    let header = ["Arithmetic", "Runs", "Median loss (10th to 90th percentile)", "Converged"];
    report.paragraph(table(&header[..3 + usize::from(args.stop_loss.is_some())], sides.map(row), 1));
    report.line(
        "Core",
        format!("{} in turn; {}", counted(trainer.nets(), "net"), trainer.cost().describe_fabric()),
    );
    report.line("Seed", seed.to_string());
    Ok(report)
}
