//! Layered nets: restarts of each size on the engine, then the best one fitted to the largest error and thinned out.

use super::Goal;
use super::lower::{Draft, Layout, Precision};
use super::sketch::{Fitter, Sketch};
use crate::verify::Truth;
use crate::{Activation, Method, Model, Optimizer, Result, Samples, Settings};

const TANH_SIZES: [&[usize]; 13] = [
    &[1],
    &[2],
    &[3],
    &[4],
    &[6],
    &[4, 3],
    &[9],
    &[6, 5],
    &[8, 6],
    &[10, 8],
    &[13, 10],
    &[18, 12],
    &[24, 16],
];
const RELU_SIZES: [&[usize]; 5] = [&[1], &[2], &[4], &[8], &[8, 6]];
/// A size is not tried once a smaller one scores this many times the best of another family.
const HOPELESS: f64 = 12.0;
const MOST_NOISE: f64 = 3.0;
const EPOCHS: u64 = 120;
const TRAINING_WORK: f64 = 1.2e11;
const THINNING_WORK: f64 = 1.5e10;

/// The sketches within the limit, and the best net of each size.
pub(super) fn search(goal: &Goal, bar: f64) -> Result<(Vec<Draft>, Vec<Sketch>)> {
    let (mut drafts, mut nets, samples) = (Vec::new(), Vec::new(), samples_of(goal)?);
    let mut consider = |model: &Model| {
        let (mut fitter, sketch) = (Fitter::new(goal, &goal.core), Sketch::of_net(model, goal)?);
        let mut sketch = fitter.prepared(&sketch, sketch.last());
        let rms = fitter.descend(&mut sketch, 4, 0.05);
        let score = goal.options.score(
            Layout::new(&sketch, &fitter.profile(&sketch), goal, Precision::likely(&sketch, 0.5)).cost(goal),
        );
        nets.push(sketch.clone());
        let is_within = rms < 1.0 && fitter.polish(&mut sketch, 60, 0.7 * goal.limit) <= 0.9 * goal.limit;
        if is_within {
            let (work, shape) =
                (if score < HOPELESS * bar { goal.work(THINNING_WORK) } else { 0.0 }, &model.net()?.shape);
            let form = |sketch: &Sketch| {
                Some(format!("{shape} {}, {} weights", shape.layers()[0].node, sketch.parameters().len()))
            };
            // The thinnest may leave too little for rounding, so the stages are tried in ever longer strides.
            let stages = fitter.thin(sketch, work);
            let last = stages.len() - 1;
            let tried = stages
                .into_iter()
                .enumerate()
                .filter(|&(at, _)| at == last || (at + 1).is_power_of_two() && at != 1);
            // A net whose terms cancel would not survive rounding.
            let tried =
                tried.filter(|(_, sketch)| fitter.profile(sketch).noise(sketch, goal.word) < MOST_NOISE);
            drafts.extend(tried.map(|(_, sketch)| sketch).map(|sketch| Draft {
                form: form(&sketch),
                sketch,
                method: Method::Mlp,
            }));
        }
        Some((is_within, score))
    };
    let mut bar = bar;
    if let Truth::Model(model) = goal.truth()
        && model.net().is_some_and(|net| net.weights.len() <= 1000)
    {
        consider(model);
    }
    for (activation, sizes) in [(Activation::Tanh, &TANH_SIZES[..]), (Activation::Relu, &RELU_SIZES)] {
        let mut work = goal.work(TRAINING_WORK) * if activation == Activation::Relu { 0.1 } else { 1.0 };
        for hidden in sizes {
            let size = (hidden[0] * (goal.ports.len() + 1)
                + hidden.get(1).map_or(hidden[0], |second| second * (hidden[0] + 2)))
                as f64;
            let per_restart =
                EPOCHS as f64 * (9.0 * size.powi(3) + samples.len() as f64 * (20.0 * size + 600.0));
            let restarts = ((0.15 * work / per_restart) as u64).clamp(2, 8) & !1;
            work -= per_restart * restarts as f64;
            if goal.engine.stopped()
                || (work < 0.0 && (bar.is_finite() || work < -4.0 * goal.work(TRAINING_WORK)))
            {
                break;
            }
            let (hidden, optimizer, seed) = (Some(hidden.to_vec()), Some(Optimizer::Lm), Some(goal.seed));
            let settings = Settings {
                hidden,
                activation,
                optimizer,
                decay: Some(1e-9),
                epochs: Some(EPOCHS),
                restarts: Some(restarts),
                holdout: Some(0.0),
                classify: Some(false),
                seed,
                ..Settings::default()
            };
            // An engine of its own, so that the caller's progress is left alone.
            match consider(&goal.engine.helper().train(&samples, &settings)?.model) {
                Some((false, score)) if score < HOPELESS * bar => {}
                found => {
                    bar = found
                        .filter(|(is_within, _)| *is_within)
                        .map_or(bar, |(_, score)| bar.min(score / HOPELESS));
                    break;
                }
            }
        }
    }
    drafts.sort_by_key(|draft| draft.sketch.parameters().len());
    Ok((drafts, nets))
}

fn samples_of(goal: &Goal) -> Result<Samples> {
    let rows = (0..goal.core.len()).filter(|&row| goal.core.gains[row] > 0.1);
    let cells = rows.flat_map(|row| {
        goal.core.point(row).iter().copied().chain([goal.core.targets[row] * goal.budget.amount()])
    });
    let names: Vec<&str> = goal.ports.iter().map(|port| port.name.as_str()).collect();
    Samples::new(&names, &["y"], cells.collect())
}
