//! Levenberg–Marquardt with geodesic acceleration (Transtrum and Sethna, 2012).
//!
//! The gradient and the loss are exact. JᵀJ only shapes the step, so it is summed over a sample of
//! the rows, a tile at a time: the Jacobian is held only if it has fewer lines than the net has weights.

mod curvature;
pub(super) mod evidence;

use curvature::Curvature;

use super::job::{Evidence, Wary};
use super::pass::{RowsPass, Source};
use super::problem::{Loss, Walk};
use super::referee::{End, Referee};
use super::worker::Worker;
use crate::Shape;
use crate::linear::dot;

/// Rows × outputs in the sample for JᵀJ. It grows if the run stalls.
const SAMPLE_PER_PARAMETER: usize = 6;
const LEAST_SAMPLE: usize = 256;
const FIRST_DAMPING: f64 = 1e-2;
const DAMPING_GROWTH: f64 = 2.0;
const DAMPING_FALL: f64 = 3.0;
const DAMPING_LIMITS: [f64; 2] = [1e-13, 1e8];
/// The finite difference for the second derivative along a step reaches this share of it each way.
const PROBE: f64 = 0.25;
/// A step is refused if its second-order part is longer than this share of its first.
const MOST_BEND: f64 = 0.75;
/// A run has stalled when this many epochs lower its objective by less than [`STALL_GAIN`].
const STALL_EPOCHS: u64 = 10;
const STALL_GAIN: f64 = 1e-3;
/// The same for a run that has a threshold to reach.
const PATIENT_GAIN: f64 = STALL_GAIN / 100.0;
/// The same for the merit of a hasty run, once it has had time to leave the first plateau.
const HASTY_GAIN: f64 = 2e-3;
const HASTY_EPOCHS: u64 = 30;

/// By their names in the GPU's kernel.
#[cfg(feature = "gpu")]
pub(super) const CONSTANTS: [(&str, f64); 17] = [
    ("FIRST_DAMPING", FIRST_DAMPING),
    ("DAMPING_GROWTH", DAMPING_GROWTH),
    ("DAMPING_FALL", DAMPING_FALL),
    ("LEAST_DAMPING", DAMPING_LIMITS[0]),
    ("MOST_DAMPING", DAMPING_LIMITS[1]),
    ("PROBE", PROBE),
    ("MOST_BEND", MOST_BEND),
    ("STALL_EPOCHS", STALL_EPOCHS as f64),
    ("STALL_GAIN", STALL_GAIN),
    ("PATIENT_GAIN", PATIENT_GAIN),
    ("HASTY_GAIN", HASTY_GAIN),
    ("HASTY_EPOCHS", HASTY_EPOCHS as f64),
    ("LEAST_DECAY", evidence::DECAY_LIMITS[0]),
    ("MOST_DECAY", evidence::DECAY_LIMITS[1]),
    ("MOST_CHANGE", evidence::MOST_CHANGE),
    ("SETTLED_CHANGE", evidence::SETTLED_CHANGE),
    ("FIRST_REVISION", evidence::FIRST_REVISION as f64),
];

pub(super) fn bytes(shape: &Shape) -> usize {
    2 * shape.parameters().pow(2) * size_of::<f64>()
}

/// For classes, most of the curvature comes from the few rows near a boundary.
pub(super) fn sample_lines(shape: &Shape, classes: bool) -> usize {
    ((1 + usize::from(classes)) * SAMPLE_PER_PARAMETER * shape.parameters())
        .max(LEAST_SAMPLE * shape.outputs())
}

struct Lm<'a> {
    pass: RowsPass<'a>,
    /// It is measured on `sample`.
    curvature: Curvature,
    sample: Walk,
    weights: Vec<f32>,
    loss: Loss,
    /// Of half the loss, without the penalty.
    gradient: Vec<f64>,
    /// The objective is half of: the loss + Σ penalty × weight².
    penalty: Vec<f64>,
    damping: f64,
    velocity: Vec<f64>,
    acceleration: Vec<f64>,
    probes: [Vec<f32>; 2],
}

pub(super) fn work(worker: &mut Worker) {
    let (job, context) = (worker.job, worker.context);
    let n = job.shape.parameters();
    let pass = RowsPass::new(context, job.task.training.len().min(64));
    let mut lm = Lm {
        curvature: Curvature::new(context.simd, job.shape, job.task.training.len(), pass.tile_rows()),
        pass,
        sample: job.task.training,
        weights: vec![0.0; n],
        loss: Loss { scaled: 0.0, user: 0.0 },
        gradient: vec![0.0; n],
        penalty: vec![0.0; n],
        damping: 0.0,
        velocity: vec![0.0; n],
        acceleration: vec![0.0; n],
        probes: [vec![0.0; n], vec![0.0; n]],
    };
    let mut referee = Referee::new(job);
    while worker.begin(&mut referee, &mut lm.weights) {
        let (end, epochs, evidence) = lm.run(worker, &mut referee);
        worker.finish(&mut referee, end, epochs, &mut lm.weights, evidence);
    }
}

impl Lm<'_> {
    fn run(&mut self, worker: &mut Worker, referee: &mut Referee) -> (End, u64, Option<Evidence>) {
        let (job, recipe) = (worker.job, referee.recipe());
        let resumed = job.resume.get(referee.run as usize).and_then(|earlier| earlier.evidence);
        let first = match job.wary {
            Wary::Never => evidence::start(job.task.problem.classes),
            Wary::EveryOther if job.first_seed.wrapping_add(referee.run).is_multiple_of(2) => {
                evidence::start(job.task.problem.classes)
            }
            _ => evidence::wary_start(self.weights.len(), job.task.extent()),
        };
        let mut evidence = recipe.decay.is_none().then(|| resumed.unwrap_or(first));
        for (penalty, decays) in self.penalty.iter_mut().zip(job.shape.decays()) {
            *penalty = evidence.map_or(f64::from(decays) * recipe.decay.unwrap_or(0.0), |found| found.decay);
        }
        self.damping = FIRST_DAMPING;
        let mut sample_rows = sample_lines(job.shape, job.task.problem.classes).div_ceil(job.shape.outputs());
        let mut merit = f64::INFINITY;
        let (mut epoch, mut gain, mut reviewed) = (0, 0.0, 0);
        let end = loop {
            self.loss = worker.objective.gradient(
                &self.weights,
                job.task.training,
                Source::Residual,
                &mut self.gradient,
            );
            self.measure_curvature(worker, sample_rows, epoch);
            let before = self.objective(self.loss, &self.weights);
            let moved = self.step(worker);
            let mut settled = true;
            if moved {
                gain += 1.0 - self.objective(self.loss, &self.weights) / before;
                epoch += 1;
            }
            if let Some(evidence) = evidence.as_mut().filter(|_| !moved || evidence::is_due(epoch)) {
                settled = self.revise(evidence, job.task.extent());
            }
            if let Some(end) =
                moved.then(|| worker.after_epoch(referee, epoch, self.loss, &self.weights)).flatten()
            {
                break end;
            }
            if !moved || epoch - reviewed >= STALL_EPOCHS {
                if let Some(now) = evidence.filter(|_| job.hasty && moved).map(|evidence| evidence.merit) {
                    if now > (1.0 - HASTY_GAIN) * merit && (epoch >= HASTY_EPOCHS || !job.resume.is_empty()) {
                        break End::Stalled;
                    }
                    merit = now;
                }
                let eager = recipe.stop_loss.is_none();
                if (!moved && epoch == reviewed)
                    || (settled && gain < if eager { STALL_GAIN } else { PATIENT_GAIN })
                {
                    if self.sample.len() >= job.task.training.len().min(100 * self.weights.len()) {
                        break End::Stalled;
                    }
                    sample_rows *= 4;
                }
                if !moved {
                    self.damping = FIRST_DAMPING;
                }
                (gain, reviewed) = (0.0, epoch);
            }
        };
        (end, epoch, evidence)
    }

    fn measure_curvature(&mut self, worker: &Worker, sample_rows: usize, epoch: u64) {
        let all = worker.job.task.training;
        // Steps of the golden ratio spread evenly, even over rows that are sorted.
        let step = (all.len() as f64 * 0.618_033_988_7) as usize;
        self.sample = match all.len() {
            rows if 2 * rows <= 3 * sample_rows => all,
            rows => Walk::scattered(rows, epoch as usize % rows * (rows / 7 + 1), step).cut(sample_rows),
        };
        self.curvature.measure(&mut self.pass, &self.weights, self.sample, &self.penalty);
    }

    fn objective(&self, loss: Loss, weights: &[f32]) -> f64 {
        let terms =
            weights.iter().zip(&self.penalty).map(|(&w, penalty)| penalty * f64::from(w) * f64::from(w));
        loss.scaled + terms.sum::<f64>()
    }

    /// Raises the damping until a step lowers the objective, and takes it. Returns false if none does.
    fn step(&mut self, worker: &mut Worker) -> bool {
        let before = self.objective(self.loss, &self.weights);
        let mut growth = DAMPING_GROWTH;
        while self.damping < DAMPING_LIMITS[1] {
            if self.propose(worker) {
                let loss = worker.objective.loss(&self.probes[0], worker.job.task.training);
                if self.objective(loss, &self.probes[0]) < before {
                    std::mem::swap(&mut self.weights, &mut self.probes[0]);
                    (self.loss, self.damping) = (loss, (self.damping / DAMPING_FALL).max(DAMPING_LIMITS[0]));
                    return true;
                }
            }
            self.damping *= growth;
            growth *= 1.5;
        }
        false
    }

    /// Puts the weights after a step in the first probe. Returns false if the damping is too low to trust it.
    fn propose(&mut self, worker: &mut Worker) -> bool {
        if !self.curvature.factor(&self.penalty, self.damping) {
            return false;
        }
        for (at, velocity) in self.velocity.iter_mut().enumerate() {
            *velocity = -(self.gradient[at] + self.penalty[at] * f64::from(self.weights[at]));
        }
        self.curvature.solve(&mut self.velocity);
        let [ahead, behind] = &mut self.probes;
        for (at, &weight) in self.weights.iter().enumerate() {
            ahead[at] = (f64::from(weight) + PROBE * self.velocity[at]) as f32;
            // Mirrored after rounding, so that the first derivative cancels.
            behind[at] = weight - (ahead[at] - weight);
        }
        worker.objective.gradient(
            &self.weights,
            self.sample,
            Source::Bend { ahead, behind },
            &mut self.acceleration,
        );
        self.curvature.solve(&mut self.acceleration);
        // The path is w + v + a/2, where a = −(JᵀJ + λ)⁻¹ Jᵀ r″.
        let half = -0.5 / (PROBE * PROBE);
        for (at, &weight) in self.weights.iter().enumerate() {
            ahead[at] = (f64::from(weight) + self.velocity[at] + half * self.acceleration[at]) as f32;
        }
        half * half * dot(&self.acceleration, &self.acceleration)
            <= MOST_BEND * MOST_BEND * dot(&self.velocity, &self.velocity)
    }
}
