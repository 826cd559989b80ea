//! A model's errors at many points, to look at.

use super::{Subject, Truth, Worst, search, spread};
use crate::model::Reference;
use crate::random::{Purpose, Random};
use crate::{Error, Model, Result, Simd};

const POINTS: usize = 60_000;

pub(crate) struct Errors {
    /// Row after row. The first is the worst.
    pub points: Vec<f64>,
    /// The code's value less the right one.
    pub errors: Vec<f64>,
    pub worst: Worst,
}

impl Model {
    /// Of one output of fitted code, against what it holds of its source.
    pub(crate) fn errors(&self, target: usize) -> Result<Errors> {
        let code =
            self.code().ok_or_else(|| Error::Data("a trained net holds nothing of its source".into()))?;
        let (program, inputs) = (&code.program.only(target), self.inputs.len());
        let subject = Subject {
            program,
            inputs: &self.inputs,
            output: &self.outputs[target],
            target,
            simd: Simd::default(),
        };
        let sample = |truth: &Truth, landmarks: &[f64]| -> Result<_> {
            let peak = search(subject, truth, landmarks, POINTS, code.seed)?.swap_remove(0).point;
            let points =
                [peak, spread(&self.inputs, POINTS, false, &mut Random::shared(Purpose::Search))].concat();
            Ok((truth.values(&points, inputs, target)?, points))
        };
        let (right, mut points): (Vec<f64>, Vec<f64>) = match &code.reference {
            Reference::Formula(text) => self
                .formula(text)
                .and_then(|formula| sample(&Truth::Formula(&formula), &formula.landmarks().concat()))?,
            Reference::Model(source) => sample(&Truth::Model(source), &[])?,
            Reference::Rows(cells) => {
                let rows = cells.chunks_exact(inputs + self.outputs.len());
                (
                    rows.clone().map(|row| row[inputs + target]).collect(),
                    rows.flat_map(|row| &row[..inputs]).copied().collect(),
                )
            }
        };
        let mut errors: Vec<f64> =
            subject.values(&points).iter().zip(right).map(|(value, right)| value - right).collect();
        let worst =
            (0..errors.len()).max_by(|&a, &b| errors[a].abs().total_cmp(&errors[b].abs())).unwrap_or(0);
        errors.swap(0, worst);
        (0..inputs).for_each(|input| points.swap(input, worst * inputs + input));
        Ok(Errors {
            worst: Worst { point: points[..inputs].to_vec(), error: errors[0].abs() },
            points,
            errors,
        })
    }
}
