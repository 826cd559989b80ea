//! `leastnet demo`

use leastnet::{Activation, Classic, End, Optimizer, Result, Samples, Settings, Trained, fresh_seed};
use serde_json::json;

use super::train::history_table;
use crate::args::{Common, Experiment};
use crate::console::{Report, table};
use crate::watch::with_bar;
use leastnet::text::{count, figure};

const TEXTBOOK: &str = "--plain --activation sigmoid --output-activation sigmoid --optimizer sgd --batch 1";
const XOR_SOURCE: &str = r"printf 'a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n' | leastnet train -";
const SINE_SOURCE: &str = "leastnet train --formula 'sin(x)' --range x=0.1..1 --samples 10";

pub fn run(experiment: Experiment, common: &Common) -> Result<Report> {
    let seed = common.seed.map_or_else(fresh_seed, Ok)?;
    let train = |samples: &Samples, settings| {
        with_bar(common, "Training", |engine| {
            engine.train(samples, &Settings { seed: Some(seed), ..settings })
        })
    };
    let mut report = Report::default();
    match experiment {
        Experiment::Xor => {
            let samples = Classic::Xor.samples();
            let trained = train(&samples, Settings { log_every: Some(1000), ..Classic::Xor.settings() })?;
            report.json = trained.summary(&samples);
            xor(&samples, &trained, &mut report)?;
            let options = "--hidden 2 --lr 0.1 --epochs 1000000 --stop-loss 1e-4 --log-every 1000";
            report.paragraph(format!(
                "The same run:\n  {XOR_SOURCE} \\\n    {TEXTBOOK} \\\n    {options} --seed {seed}"
            ));
        }
        Experiment::Sine => {
            let (samples, textbook) = (Classic::Sine.samples(), Classic::Sine.settings());
            let by_lm = Settings {
                hidden: Some(vec![1]),
                activation: Activation::Sigmoid,
                optimizer: Some(Optimizer::Lm),
                ..Settings::default()
            };
            let (first, second) = (train(&samples, textbook)?, train(&samples, by_lm)?);
            report.json = json!({"backpropagation": first.summary(&samples), "lm": second.summary(&samples)});
            report.paragraph("A 1-1-1 sigmoid net, after 10,000 epochs of online backpropagation at rate 1:");
            sine(&samples, &first, "sigmoid", &mut report)?;
            report.paragraph(format!("The same run:\n  {SINE_SOURCE} \\\n    {TEXTBOOK} \\\n    --hidden 1 --lr 1 --epochs 10000 --seed {seed}"));
            report.paragraph(format!(
                "The same net with a linear output, after {} epochs of Levenberg-Marquardt:",
                count(second.epochs)
            ));
            sine(&samples, &second, "", &mut report)?;
            report.paragraph(format!(
                "The same run:\n  {SINE_SOURCE} --hidden 1 --activation sigmoid --seed {seed}"
            ));
        }
    }
    Ok(report)
}

fn xor(samples: &Samples, trained: &Trained, report: &mut Report) -> Result<()> {
    report.paragraph(history_table(trained));
    let (epochs, loss) = (count(trained.epochs), figure(trained.train.rmse.powi(2)));
    report.paragraph(match trained.end {
        End::Converged => format!("It converged after {epochs} epochs, with loss {loss}."),
        End::Interrupted => format!("It was interrupted after {epochs} epochs, with loss {loss}."),
        _ => format!(
            "It did not converge: the loss is still {loss} after {epochs} epochs.\n\
             About one run in six gets stuck like this. Run it again, from other starting weights."
        ),
    });
    let row = |row: &[f64]| {
        let output = trained.model.predict(&row[..2])?[0];
        Ok([row[0], row[1], row[2]]
            .map(|bit| bit.to_string())
            .into_iter()
            .chain([format!("{output:.4}"), output.round().to_string()])
            .collect())
    };
    report.paragraph(table(
        &["a", "b", "a XOR b", "Output", "Rounded"],
        samples.rows().map(row).collect::<Result<Vec<_>>>()?,
        0,
    ));
    Ok(())
}

fn sine(samples: &Samples, trained: &Trained, outer: &str, report: &mut Report) -> Result<()> {
    let model = &trained.model;
    // The scaling is folded into the four parameters, so that the equation is in x and y themselves.
    let (x, y, parameter) = (&model.inputs()[0], &model.outputs()[0], |at: usize| {
        model.net().map_or(0.0, |net| f64::from(net.parameters()[at]))
    });
    let (w1, w2) = (parameter(1) / x.scale, parameter(3) * y.scale);
    let (b1, b2) = (parameter(0) - w1 * x.offset, y.offset + parameter(2) * y.scale);
    report.paragraph(
        format!("  y = {outer}({w2:.4} * sigmoid({w1:.4} * x + {b1:.4}) + {b2:.4})").replace("+ -", "- "),
    );
    let (mut rows, mut worst) = (Vec::new(), 0.0_f64);
    for row in samples.rows() {
        let output = model.predict(&row[..1])?[0];
        let error = 100.0 * (output / row[1] - 1.0);
        worst = worst.max(error.abs());
        rows.push(vec![
            format!("{:.1}", row[0]),
            format!("{:.4}", row[1]),
            format!("{output:.4}"),
            format!("{error:+.2}%"),
        ]);
    }
    report.paragraph(
        table(&["x", "sin(x)", "Net", "Error"], rows, 0) + &format!("\nThe worst error is {worst:.2}%."),
    );
    Ok(())
}
