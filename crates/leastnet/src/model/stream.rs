//! A model's answers for each row of a table, as CSV.

use std::io::Write;

use super::predict::Answer;
use super::{Code, Model, Predictor};
use crate::text::csv_text;
use crate::{Error, Result, Simd, Table};

/// Rows read, computed and written at once.
const ROWS_PER_BLOCK: usize = 1024;

/// What [`Model::predict_table`] met.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Predicted {
    /// The rows written.
    pub rows: u64,
    /// The rows with a missing input, whose outputs are NaN.
    pub missing: u64,
    /// For each input, the rows in which it lay outside the range seen in training.
    /// Those with a category that training never saw get NaN.
    pub outside: Vec<u64>,
}

impl Model {
    /// Streams CSV to `to`: the targets' names, and then a line for each row of `table`.
    ///
    /// `inputs` names the columns to read. If it is empty, they are matched as in [`samples_from`](Self::samples_from).
    pub fn predict_table(
        &self,
        table: Table,
        inputs: &[String],
        simd: Simd,
        to: impl Write,
    ) -> Result<Predicted> {
        self.stream(table, inputs, simd, Answer::Value, to)
    }

    /// As [`predict_table`](Self::predict_table), with the probability of each class after the label.
    pub fn predict_table_with_probabilities(
        &self,
        table: Table,
        inputs: &[String],
        simd: Simd,
        to: impl Write,
    ) -> Result<Predicted> {
        if self.classes().is_empty() {
            return Err(Error::setting("probabilities", "the model predicts numbers, not classes"));
        }
        self.stream(table, inputs, simd, Answer::Probabilities, to)
    }

    fn stream(
        &self,
        mut table: Table,
        inputs: &[String],
        simd: Simd,
        answer: Answer,
        to: impl Write,
    ) -> Result<Predicted> {
        let (columns, mut predictor) = (self.locate(&mut table, inputs, false)?, Predictor::new(self, simd));
        let (reads, writes) = (columns.len(), self.writes(answer));
        let mut to = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(to);
        let failed = |cause: csv::Error| match cause.into_kind() {
            csv::ErrorKind::Io(cause) => Error::io("write", "the predictions")(cause),
            other => Error::Data(format!("{other:?}")),
        };
        let labels: Vec<String> = self.classes().iter().map(|label| csv_text(label)).collect();
        let chances = self
            .classes()
            .iter()
            .filter(|_| answer == Answer::Probabilities)
            .map(|label| format!("P({label})"));
        let names = self.outputs.iter().map(|column| column.name.clone()).chain(chances);
        to.write_record(names.map(|name| csv_text(&name))).map_err(failed)?;
        let mut seen = Predicted { outside: vec![0; reads], ..Predicted::default() };
        let (mut block, mut outputs) =
            (vec![0.0; ROWS_PER_BLOCK * reads], vec![0.0; ROWS_PER_BLOCK * writes]);
        let (mut digits, mut more) = (zmij::Buffer::new(), Ok(true));
        let negligible = if self.code().is_some_and(Code::is_integer) { 0.01 } else { 2e-7 };
        while matches!(more, Ok(true)) {
            let mut rows = 0;
            for row in block.chunks_exact_mut(reads) {
                more = table.next_row(&columns, row);
                if !matches!(more, Ok(true)) {
                    break;
                }
                rows += 1;
                seen.count(self, row);
            }
            let outputs = &mut outputs[..rows * writes];
            predictor.run(&block[..rows * reads], reads, outputs, answer);
            for (inputs, row) in block.chunks_exact(reads).zip(outputs.chunks_exact_mut(writes)) {
                // Fitted code would clamp a missing input into its range.
                if inputs.iter().any(|value| value.is_nan()) {
                    row.fill(f64::NAN);
                }
                if !labels.is_empty() {
                    let class = if answer == Answer::Value { row[0] as usize } else { likeliest(row) };
                    to.write_field(if row[0].is_nan() { "NaN" } else { &labels[class] }).map_err(failed)?;
                }
                for (at, &value) in
                    row.iter().enumerate().filter(|_| labels.is_empty() || answer != Answer::Value)
                {
                    // The net computes in f32, so more digits mean something only beside a large offset.
                    let slack = negligible * self.outputs.get(at).map_or(1.0, |column| column.scale.abs());
                    let short = (f64::from(value as f32) - value).abs() <= slack;
                    to.write_field(if short { digits.format(value as f32) } else { digits.format(value) })
                        .map_err(failed)?;
                }
                to.write_record(None::<&str>).map_err(failed)?;
            }
        }
        to.flush().map_err(Error::io("write", "the predictions"))?;
        more.map(|_| seen)
    }
}

/// The first of the greatest.
pub(crate) fn likeliest(probabilities: &[f64]) -> usize {
    (1..probabilities.len())
        .fold(0, |best, at| if probabilities[at] > probabilities[best] { at } else { best })
}

impl Predicted {
    /// Also turns a category that the model lacks into a gap.
    fn count(&mut self, model: &Model, row: &mut [f64]) {
        self.rows += 1;
        self.missing += u64::from(row.iter().any(|value| value.is_nan()));
        for ((outside, value), column) in self.outside.iter_mut().zip(row).zip(&model.inputs) {
            if *value < column.range[0] || *value > column.range[1] {
                *outside += 1;
                *value = if column.meaning.labels().is_empty() { *value } else { f64::NAN };
            }
        }
    }
}
