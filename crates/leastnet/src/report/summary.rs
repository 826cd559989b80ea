//! Results as JSON, for scripts.

use serde_json::{Value, json};

use crate::{Claim, Column, Fit, Group, Model, Samples, Spread, Sweep, Trained, Trial};

impl Model {
    /// Its columns, and its net or code.
    pub fn summary(&self) -> Value {
        let mut json = code_json(self);
        if let Some(code) = self.code() {
            json["cost_items"] = json!(code.cost_items());
        }
        if let Some(shape) = self.net().map(|net| net.shape()) {
            json = json!({"shape": shape.to_string(), "parameters": shape.parameters(), "training": self.training()});
        }
        (json["inputs"], json["outputs"]) = (json!(self.inputs()), json!(self.outputs()));
        json
    }
}

impl Trained {
    /// The net, its errors on the samples that it was trained on, and the sizes tried.
    pub fn summary(&self, samples: &Samples) -> Value {
        let training = self.model.training();
        let trial = |trial: &Trial| json!({"shape": trial.shape.to_string(), "restarts": trial.restarts, "loss": trial.outcome.loss, "holdout_loss": trial.outcome.holdout_loss, "mean_holdout_loss": trial.mean_loss, "chosen": trial.chosen});
        json!({
            "seed": training.map(|training| training.seed),
            "rows": samples.len(),
            "rows_skipped": samples.skipped(),
            "inputs": samples.input_names(),
            "targets": samples.target_names(),
            "shape": self.shape.to_string(),
            "parameters": self.shape.parameters(),
            "epochs": self.epochs,
            "end": self.end.to_string(),
            "train": self.train,
            "holdout": self.holdout,
            "refitted": self.refitted,
            "folds": self.folds,
            "merged": training.and_then(|training| training.merged),
            "classes": self.model.classes(),
            "settings": training.map(|training| &training.recipe),
            "trials": self.trials.iter().map(trial).collect::<Vec<_>>(),
            "diagnosis": self.diagnosis,
            "history": self.history,
            "notes": samples.notes(),
        })
    }
}

impl Sweep {
    /// Each setting with its statistics.
    pub fn summary(&self) -> Value {
        let group = |group: &Group| {
            let median = |spread: Option<Spread>| spread.map(|spread| spread.median);
            let statistics = [
                ("runs", json!(group.runs)),
                ("converged", json!(group.converged)),
                ("interval", json!(group.interval)),
                ("diverged", json!(group.diverged)),
                ("diagnosis", json!(group.diagnosis.as_ref().map(|(_, diagnosis)| diagnosis))),
                ("median_epochs", json!(median(group.epochs))),
                ("median_loss", json!(median(group.loss))),
                ("median_holdout_loss", json!(median(group.holdout_loss))),
                (
                    "spread",
                    json!({"epochs": group.epochs, "loss": group.loss, "holdout_loss": group.holdout_loss}),
                ),
            ];
            Value::Object(
                group
                    .options()
                    .into_iter()
                    .chain(statistics.map(|(key, value)| (key.to_owned(), value)))
                    .collect(),
            )
        };
        json!({
            "seed": self.seed,
            "groups": self.groups.iter().map(group).collect::<Vec<_>>(),
            "best": self.verdict().map(|verdict| json!({"group": verdict.best, "by": verdict.measure, "within_noise": verdict.within_noise})),
            "best_run_seed": self.best.as_ref().and_then(|model| model.training()).map(|training| training.seed),
            "interrupted": self.groups.iter().any(|group| group.runs < group.outcomes.len() as u64),
        })
    }
}

impl Fit {
    /// The code or the shortfall, and what each family came to.
    pub fn summary(&self) -> Value {
        let mut json = match &self.model {
            Ok(model) => code_json(model),
            Err(shortfall) => {
                let max_error = shortfall.best_error.filter(|_| !shortfall.budget.is_rms());
                json!({"method": null, "parameters": null, "max_error": max_error, "evidence": null, "cost": null, "fixed": null, "chip": self.chip})
            }
        };
        let more = [
            ("met", json!(self.model.is_ok())),
            ("shortfall", json!(self.model.as_ref().err())),
            ("seed", json!(self.seed)),
            ("candidates", json!(self.candidates)),
            ("formula_cost", json!(self.formula_cost)),
            ("formula_is_cheaper", json!(self.formula_is_cheaper)),
            ("measured_rows", json!(self.measured_rows)),
            ("interpolated", json!(self.is_interpolated)),
            ("noise", json!(self.noise)),
            ("coverage", json!(self.coverage)),
        ];
        more.into_iter().for_each(|(key, value)| json[key] = value);
        json
    }
}

/// With several outputs, the single figures are the worst of them, and `claims` has each.
fn code_json(model: &Model) -> Value {
    let Some(code) = model.code() else { return Value::Null };
    let ports = |columns: &[Column]| -> Value {
        columns
            .iter()
            .map(|column| json!({"name": column.name, "offset": column.offset, "step": column.scale}))
            .collect()
    };
    let (claims, worst) =
        (code.claims(), |error: fn(&Claim) -> f64| code.claims().iter().map(error).fold(0.0, f64::max));
    json!({
        "method": if claims.iter().all(|claim| claim.method == claims[0].method) { claims[0].method.to_string() } else { "mixed".into() },
        "parameters": claims.iter().map(|claim| claim.parameters).sum::<usize>(),
        "max_error": worst(|claim| claim.max_error),
        "rmse": worst(|claim| claim.rmse),
        "evidence": claims.iter().map(|claim| claim.evidence).min(),
        "chip": code.chip(),
        "word": code.word(),
        "cost": code.cost(),
        "cycles_are": code.chip().time_unit(),
        "fixed": code.is_integer().then(|| json!({"inputs": ports(model.inputs()), "outputs": ports(model.outputs())})),
        "claims": claims,
    })
}
