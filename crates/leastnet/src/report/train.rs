//! The report of a trained net.

use maud::{Markup, PreEscaped, html};

use super::axis::Axis;
use super::plot::{Plot, histogram, level};
use super::rows::Rows;
use super::slice::Slice;
use super::{MOST_OUTPUTS, frames, page, short, table, wiring};
use crate::text::{count, figure};
use crate::{Confusion, Frame, Model, Result, Samples, Trained};

const MOST_ROWS: usize = 20_000;
const MOST_DOTS: usize = 500;
const MOST_FRAMES: usize = 40;
/// Frames are dropped until the plots fit in this.
const MOST_BYTES: usize = 1_500_000;

pub(super) fn of_net(model: &Model) -> Result<Markup> {
    let rows = Rows::made_up(model, 501);
    let slices = (0..model.outputs.len().min(MOST_OUTPUTS))
        .map(|target| Slice::new(model, &rows, target))
        .collect::<Result<Vec<_>>>()?;
    Ok(html! { div.plots {
        @for (target, slice) in slices.iter().enumerate() { (slice.figure(&[model], &rows, target)?) }
        (wiring::diagram(&[model], &slices[0], ""))
    } })
}

impl Trained {
    /// An HTML page of plots. `samples` are those that it was trained on.
    ///
    /// With [`Settings::record`](crate::Settings::record) it has the loss curves, and a slider that replays the training.
    pub fn report(&self, samples: &Samples) -> Result<String> {
        let (rows, mut most) = (Rows::of(&self.model, samples, MOST_ROWS)?, MOST_FRAMES);
        loop {
            let (last, count) = (self.replay.len().saturating_sub(1), self.replay.len().min(most));
            let shown: Vec<&Frame> =
                (0..count).map(|at| &self.replay[at * last / (count - 1).max(1)]).collect();
            let body = self.plots(&rows, &shown)?;
            if body.0.len() < MOST_BYTES || most == 2 {
                return Ok(page(&self.model.title(), &self.facts(), html! { (body) (self.trials_table()) }));
            }
            most = (most * 2 / 3).max(2);
        }
    }

    fn plots(&self, rows: &Rows, shown: &[&Frame]) -> Result<Markup> {
        let (model, merged) = (&self.model, self.model.training().and_then(|training| training.merged));
        let mut models: Vec<&Model> = shown.iter().map(|frame| &frame.model).collect();
        let mut captions: Vec<String> =
            shown.iter().map(|frame| format!("epoch {}", count(frame.epoch))).collect();
        let mut nets = models.clone();
        if merged.is_some() || shown.is_empty() {
            nets.push(models.last().copied().unwrap_or(model));
            models.push(model);
            captions.push("the average".into());
        }
        let remark = merged.filter(|_| !shown.is_empty()).map_or(String::new(), |members| {
            format!("This is the best of the {members} nets that the model averages.")
        });
        let first = Slice::new(model, rows, 0)?;
        let [against, residuals] =
            if model.classes().is_empty() { errors(&models, rows, 0)? } else { self.class_errors(rows)? };
        Ok(html! { section {
            @if models.len() > 1 { label.replay {
                "Replay"
                input type="range" min="0" max=(models.len() - 1) value=(models.len() - 1) autocomplete="off";
                output { @for (at, caption) in captions.iter().enumerate() { span.off[at + 1 < captions.len()] data-frame=(at) { (caption) } } }
            } }
            div.plots {
                @if !shown.is_empty() { (self.loss_curves(shown, models.len())) }
                (first.figure(&models, rows, 0)?)
                (against)
                (wiring::diagram(&nets, &first, &remark))
                (residuals)
                @for target in 1..model.outputs.len().min(MOST_OUTPUTS) {
                    (Slice::new(model, rows, target)?.figure(&[model], rows, target)?)
                    @for plot in errors(&[model], rows, target)? { (plot) }
                }
            }
            @if models.len() > 1 { script { (PreEscaped(include_str!("replay.js"))) } }
        } })
    }

    fn loss_curves(&self, shown: &[&Frame], frame_count: usize) -> Markup {
        let name = match &self.model.outputs[..] {
            _ if !self.model.classes().is_empty() => "cross-entropy".into(),
            [only] => format!("mean squared error of {}", only.name),
            _ => "mean squared error".to_owned(),
        };
        let losses = self.replay.iter().flat_map(|frame| [Some(frame.loss), frame.holdout_loss]).flatten();
        let epochs = self.replay.iter().map(|frame| frame.epoch as f64);
        let is_long = epochs.clone().any(|epoch| epoch > 300.0);
        let plot = Plot::new(
            if is_long { Axis::log("epoch", epochs) } else { Axis::around("epoch", epochs) },
            Axis::log(&name, losses),
        );
        let curve = |loss: fn(&Frame) -> Option<f64>| {
            self.replay
                .iter()
                .skip(is_long.into())
                .filter_map(move |frame| Some([frame.epoch as f64, loss(frame)?]))
        };
        let cursor = |at: usize| {
            let epoch = (shown[at.min(shown.len() - 1)].epoch as f64).max(if is_long { 1.0 } else { 0.0 });
            plot.line("ink dashed", plot.y.range.map(|loss| [epoch, loss]))
        };
        let content = html! { (plot.line("c0", curve(|frame| Some(frame.loss)))) (plot.line("c1", curve(|frame| frame.holdout_loss))) (frames((0..frame_count).map(cursor))) };
        plot.legend(
            [("c0", "training rows"), ("c1", "held-out rows")]
                .into_iter()
                .take(1 + usize::from(self.holdout.is_some())),
        )
        .note(if self.refitted { "The held-out rows join the training where their curve ends." } else { "" })
        .figure("Loss of the best run", content)
    }

    fn class_errors(&self, rows: &Rows) -> Result<[Markup; 2]> {
        let (score, which) =
            self.holdout.as_ref().map_or((&self.train, "training"), |score| (score, "held-out"));
        let Some(Confusion { labels, counts, .. }) = &score.classes else { return Ok(Default::default()) };
        let plot = Plot::new(Axis::names("predicted", labels), Axis::names("actual", labels));
        let share =
            |counts: &Vec<u64>, at: usize| counts[at] as f64 / counts.iter().sum::<u64>().max(1) as f64;
        let levels: Vec<_> = counts
            .iter()
            .flat_map(|counts| (0..labels.len()).map(move |at| level(share(counts, at))))
            .collect();
        let has_room =
            labels.len() * counts.iter().flatten().max().map_or(1, |most| 1 + most.to_string().len()) <= 36
                && labels.len() <= 12;
        let content = html! {
            (plot.heat(&levels, labels.len()))
            @for (at, rows) in counts.iter().flatten().enumerate().filter(|_| has_room) {
                (plot.cell_text([(at % labels.len()) as f64, (at / labels.len()) as f64], levels[at].unwrap_or(0), &rows.to_string()))
            }
        };
        let chances = self.model.probabilities(&rows.points)?;
        let right = chances
            .chunks(labels.len())
            .zip(&rows.targets[0])
            .map(|(chances, &class)| chances.get(class as usize).copied().unwrap_or(0.0));
        Ok([
            plot.ramp(&Axis::linear("% of the actual class", [0.0, 100.0]))
                .note(&format!("On {which} rows."))
                .figure("Predicted against actual", content),
            histogram(
                "How sure the model is",
                Axis::linear("probability given to the actual class", [0.0, 1.0]),
                "rows",
                right,
            ),
        ])
    }

    fn trials_table(&self) -> Markup {
        let (header, rows) = self.sizes_tried();
        html! { @if rows.len() > 1 { h2 { "Sizes tried" } (table(&header, rows)) } }
    }

    /// A header, and a row for each size. A star marks the chosen one.
    pub fn sizes_tried(&self) -> (Vec<String>, Vec<Vec<String>>) {
        let measure = if self.model.classes().is_empty() { "RMSE" } else { "loss" };
        let row = |trial: &crate::Trial| {
            let errors =
                [Some(trial.outcome.loss), trial.outcome.holdout_loss, trial.mean_loss].into_iter().flatten();
            [
                format!("{}{}", trial.shape, if trial.chosen { " *" } else { "" }),
                count(trial.shape.parameters()),
                count(trial.restarts),
            ]
            .into_iter()
            .chain(errors.map(|loss| figure(if measure == "RMSE" { loss.sqrt() } else { loss })))
            .collect()
        };
        let rows: Vec<Vec<String>> = self.trials.iter().map(row).collect();
        let header = [
            "Size tried",
            "Parameters",
            "Restarts",
            &format!("Train {measure}"),
            &format!("Holdout {measure}"),
            "Averaged",
        ]
        .map(String::from);
        (header[..rows.iter().map(Vec::len).max().unwrap_or(0)].to_vec(), rows)
    }
}

/// Predicted against actual for each model, and the residuals of the last.
fn errors(models: &[&Model], rows: &Rows, target: usize) -> Result<[Markup; 2]> {
    let (model, actual) = (models[models.len() - 1], &rows.targets[target]);
    let (name, predicted) = (short(&model.outputs[target].name, 22), model.output_at(&rows.points, target)?);
    let [x, y] = ["actual", "predicted"]
        .map(|side| Axis::around(&format!("{side} {name}"), actual.iter().chain(&predicted).copied()));
    let against = Plot::new(x, y.clone());
    let dots = |model: &&Model| {
        Ok(against.dots(
            "c0",
            actual.iter().zip(model.output_at(rows.head(MOST_DOTS), target)?).map(|(&x, y)| [x, y]),
            false,
        ))
    };
    let dots: Vec<Markup> = models.iter().map(dots).collect::<Result<_>>()?;
    let content = html! { (against.line("ink dashed", against.x.range.map(|end| [end, end]))) (frames(dots.into_iter())) };
    let residuals = || actual.iter().zip(&predicted).map(|(actual, predicted)| actual - predicted);
    let size =
        Axis::around(&format!("{name} − predicted"), residuals().flat_map(|residual| [-residual, residual]));
    let scatter = Plot::new(y, size.clone());
    let scattered = html! { (scatter.level_line("ink dashed", 0.0)) (scatter.dots("c0", predicted.iter().zip(residuals()).take(4 * MOST_DOTS).map(|(&x, y)| [x, y]), false)) };
    let extract = if rows.len() > MOST_DOTS { "The dots are a random extract of the rows." } else { "" };
    Ok([
        against.note(extract).figure("Predicted against actual", content),
        html! { (scatter.figure("Residuals of the final model", scattered)) (histogram("Spread of the residuals", size, "rows", residuals())) },
    ])
}
