//! Results in words, for the terminal and for the head of a report.

use crate::text::{count, counted, figure, list};
use crate::{
    Chip, Code, Confusion, Cost, Diagnosis, End, Evidence, Fit, Model, Score, Sweep, Trained, Wiring,
};

/// Lines of text, each with a label for the margin. A line without one goes on from the line before.
pub type Facts = Vec<(&'static str, String)>;

impl Diagnosis {
    fn facts(&self, about: &str) -> Facts {
        vec![("Diagnosis", format!("{about}{self}")), ("Try", self.remedy.clone())]
    }
}

impl Score {
    /// Under this label. `remark` follows the number of rows.
    pub fn facts(&self, model: &Model, label: &'static str, remark: &str) -> Facts {
        let rows = counted(self.rows, "row");
        if let Some(Confusion { accuracy, cross_entropy, labels, counts }) = &self.classes {
            let wrong =
                count(self.rows as u64 - (0..labels.len()).map(|class| counts[class][class]).sum::<u64>());
            let (share, loss) = (100.0 * accuracy, figure(*cross_entropy));
            return vec![(
                label,
                format!("accuracy {share:.2}% ({wrong} wrong), cross-entropy {loss}, on {rows}{remark}"),
            )];
        }
        let errors = |rmse, worst| format!("RMSE {}, largest error {}", figure(rmse), figure(worst));
        let of_target = |at: usize| {
            (
                "",
                format!(
                    "  {}: {}",
                    model.outputs[at].name,
                    errors(self.rmse_by_target[at], self.max_error_by_target[at])
                ),
            )
        };
        let mut facts = vec![(label, format!("{}, on {rows}{remark}", errors(self.rmse, self.max_error)))];
        facts.extend((0..model.outputs.len()).filter(|_| model.outputs.len() > 1).map(of_target));
        facts
    }
}

impl Evidence {
    /// An error, with what stands behind it.
    pub fn describe(self, error: f64) -> String {
        match self {
            // Rounded up, so that a bound stays one.
            Self::Proved => format!("at most {}, proved", figure(error * 1.000_51)),
            Self::Searched => format!("up to {}, searched but not proved", figure(error)),
            Self::Measured => format!("up to {}, measured", figure(error)),
        }
    }
}

impl Model {
    /// What it is, and how it came about.
    pub fn facts(&self) -> Facts {
        let mut facts = self.code_facts("");
        facts.extend(self.net().map(|_| ("Net", self.describe_net())));
        if let Some(code) = self.code() {
            facts.extend(code.command().map(|command| ("Command", command.to_owned())));
            facts.push(("Seed", code.seed().to_string()));
        }
        if let Some(training) = self.training() {
            facts.extend([
                ("Training", format!("{}; {}", training.recipe, counted(training.restarts, "restart"))),
                (
                    "Data",
                    format!(
                        "{}, with {} in a holdout",
                        counted(training.rows, "row"),
                        count(training.held_out)
                    ),
                ),
                ("Seed", training.seed.to_string()),
            ]);
        }
        facts
    }

    /// Such as "at T = 20, H = 5".
    pub fn describe_point(&self, point: &[f64]) -> String {
        let parts = self.inputs.iter().zip(point).map(|(input, &value)| input.describe_value(value));
        format!("at {}", parts.collect::<Vec<_>>().join(", "))
    }

    /// Such as "2-8-1 tanh, linear output, 33 parameters".
    fn describe_net(&self) -> String {
        let Some((shape, (last, hidden))) =
            self.net().and_then(|net| Some((net.shape(), net.shape().layers().split_last()?)))
        else {
            return String::new();
        };
        let mut kinds: Vec<String> = hidden.iter().map(|layer| layer.node().to_string()).collect();
        kinds.dedup();
        kinds.push(match self.classes().len() {
            0 => format!("{}{}", last.node(), if hidden.is_empty() { "" } else { " output" }),
            classes => format!("{classes} classes"),
        });
        let wiring = if shape.wiring() == Wiring::Cascade { " cascade of" } else { "" };
        format!("{shape}{wiring} {}, {}", kinds.join(", "), counted(shape.parameters(), "parameter"))
    }

    /// `on` says which rows the error was measured on.
    fn code_facts(&self, on: &str) -> Facts {
        let mut facts = Facts::new();
        for (claim, output) in self.code().map_or(&[][..], Code::claims).iter().zip(&self.outputs) {
            let (error, rmse) = (claim.evidence.describe(claim.max_error), figure(claim.rmse));
            facts.push((
                "Code",
                format!("{}: {}, {}; the cheapest found", output.name, claim.method, claim.form),
            ));
            facts.push(("Error", format!("{error}{on}; RMS {rmse}; the budget is {}", claim.budget)));
        }
        facts.extend(self.code().map(|code| ("Cost", describe_cost(code))));
        facts
    }
}

fn describe_cost(code: &Code) -> String {
    let (cost @ Cost { flash, ram, cycles, .. }, chip, word) = (code.cost(), code.chip(), code.word());
    let [flash, cycles] = [flash, cycles].map(count);
    match chip {
        Chip::Ice40 => format!(
            "{}; {} of latency in the {} layout",
            cost.describe_fabric(),
            counted(cost.cycles, "clock"),
            code.layout()
        ),
        Chip::Host => format!("{flash} bytes of constants and {cycles} operations; all in {word}"),
        _ => format!(
            "about {flash} bytes of flash, {ram} of stack and {cycles} {} on {chip}; all in {word}",
            chip.time_unit()
        ),
    }
}

impl Trained {
    /// The net, its training and its errors.
    pub fn facts(&self) -> Facts {
        let mut facts = vec![("Net", self.model.describe_net())];
        if let Some(training) = self.model.training() {
            let restarts = match training.merged {
                Some(members) => {
                    format!("the mean of the best {members} of {} restarts; ", count(training.restarts))
                }
                None if training.restarts > 1 => format!("best of {} restarts; ", count(training.restarts)),
                None => String::new(),
            };
            let epochs = counted(self.epochs, "epoch");
            let missed =
                if training.recipe.stop_loss.is_some() { ", without reaching --stop-loss" } else { "" };
            let end = match self.end {
                End::Converged => format!("reached its goal in {epochs}"),
                End::Interrupted => format!("interrupted after {epochs}"),
                End::Stalled => format!("settled after {epochs}{missed}"),
                End::EarlyStop => format!("stopped by the holdout after {epochs}{missed}"),
                End::EpochCap | End::Diverged => format!("ran {epochs}{missed}"),
            };
            facts.extend([
                ("Training", format!("{}; {restarts}{end}", training.recipe)),
                ("Seed", training.seed.to_string()),
            ]);
        }
        let remark = match self.folds {
            _ if self.stopped_by_holdout => " that chose the net, so it leans low".into(),
            2.. => format!(", held out in {} parts; the model was then trained on all", self.folds),
            _ if self.refitted => " that were held out; the model was then trained on all".into(),
            _ => " that were held out".to_owned(),
        };
        facts.extend(self.holdout.iter().flat_map(|score| score.facts(&self.model, "Holdout", &remark)));
        facts.extend(self.train.facts(&self.model, "Train", ""));
        facts.extend(self.diagnosis.iter().flat_map(|diagnosis| diagnosis.facts("")));
        facts
    }
}

impl Sweep {
    /// The best setting and run, and why the worst settings failed.
    pub fn facts(&self) -> Facts {
        let (varied, mut facts) = (self.varied(), Facts::new());
        let name = |at: usize| self.groups[at].name(&varied);
        if let Some(verdict) = self.verdict().filter(|_| !varied.is_empty()) {
            let rivals: Vec<String> = verdict.within_noise.iter().map(|&at| name(at)).collect();
            facts.push(("Best", format!("{}, by {}", name(verdict.best), verdict.measure)));
            facts.push(match rivals.len() {
                0 => ("", "It is ahead of every other setting by more than noise.".into()),
                _ => {
                    ("", format!("Its lead is within noise for {}. More --seeds would tell.", list(&rivals)))
                }
            });
        }
        if let Some((model, training)) = self.best.as_ref().and_then(|model| Some((model, model.training()?)))
        {
            facts.push((
                "Best run",
                format!("seed {}: {}; {}", training.seed, model.describe_net(), training.recipe),
            ));
        }
        facts.push((
            "Seeds",
            format!(
                "{} from {}",
                counted(self.groups.iter().map(|group| group.outcomes.len()).max().unwrap_or(0), "seed"),
                self.seed
            ),
        ));
        for (at, (seed, diagnosis)) in
            self.groups.iter().enumerate().filter_map(|(at, group)| Some((at, group.diagnosis.as_ref()?)))
        {
            facts.extend(diagnosis.facts(format!("{} seed {seed}: ", name(at)).trim_start()));
        }
        facts
    }
}

impl Fit {
    /// The code and its error, or why there is none.
    pub fn facts(&self) -> Facts {
        let on = match (self.measured_rows, &self.noise) {
            (Some(rows), _) if self.is_interpolated => {
                format!(" on {}, against a smooth curve through the rows", counted(rows, "code"))
            }
            (Some(rows), Some(_)) => format!(" on {} that the search never saw", counted(rows, "row")),
            (Some(rows), None) => format!(" on all {}", counted(rows, "row")),
            (None, _) => String::new(),
        };
        let mut facts = match &self.model {
            Ok(model) => model.code_facts(&on),
            Err(shortfall) => vec![
                ("Not met", format!("{}: {}", shortfall.output, shortfall.budget)),
                ("Reason", shortfall.reason.clone()),
                (
                    "Best",
                    shortfall.best_error.map_or("no code was found".into(), |error| {
                        format!("the least error found is {}", figure(error))
                    }),
                ),
                ("Try", shortfall.remedy.clone()),
            ],
        };
        if let Some(noise) = &self.noise {
            let each = noise.rmse_by_target.iter().zip(&noise.max_error_by_target);
            let each: Vec<String> = each
                .map(|(&rmse, &most)| format!("RMS {}, largest {}", figure(rmse), figure(most)))
                .collect();
            facts.push(("Noise", format!("the rows scatter around a smooth net by {}", each.join("; "))));
        }
        // Evenly scattered rows leave about 5% by this measure.
        if let (Some(coverage), Ok(model)) =
            (self.coverage.as_ref().filter(|coverage| coverage.uncovered > 0.12), &self.model)
        {
            let (share, place) = (100.0 * coverage.uncovered, model.describe_point(&coverage.farthest));
            facts.push(("Gaps", format!("{share:.0}% of the ranges is far from any row, and the error there is unknown; most of all {place}")));
        }
        facts.push(("Seed", self.seed.to_string()));
        if self.formula_is_cheaper {
            facts.push(("Note", format!("keeping the formula would probably be cheaper on {}", self.chip)));
        }
        facts
    }
}
