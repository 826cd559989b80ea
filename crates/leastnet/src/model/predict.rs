//! Applying a model to rows.

use std::io::Write;

use super::{Body, Code, Model, Net};
use crate::emit::csv_text;
use crate::fixed::Simulator;
use crate::net::Tile;
use crate::simd::matmul::SHARED;
use crate::simd::{WIDEST, dispatch};
use crate::{Error, Result, Simd, Table};

/// Rows read, computed and written at once.
const ROWS_PER_BLOCK: usize = 1024;

/// Applies a model again and again without allocating.
pub struct Predictor<'a> {
    model: &'a Model,
    simd: Simd,
    runner: Runner<'a>,
}

enum Runner<'a> {
    Net(&'a Net, Tile),
    Code(Simulator<'a>),
}

/// What [`Model::predict_table`] met.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Predicted {
    /// The rows written.
    pub rows: u64,
    /// The rows with a missing input, whose outputs are NaN.
    pub missing: u64,
    /// For each input, the rows in which it lay outside the range seen in training.
    pub outside: Vec<u64>,
}

impl<'a> Predictor<'a> {
    /// Every instruction set gives the same results.
    pub fn new(model: &'a Model, simd: Simd) -> Self {
        let runner = match &model.body {
            Body::Net(net) => Runner::Net(net, Tile::new(&net.shape, Tile::rows_for(&net.shape))),
            Body::Code(code) => Runner::Code(Simulator::new(&code.program, simd)),
        };
        Self { model, simd, runner }
    }

    /// Fills `outputs` from `inputs`. Both hold row after row.
    pub fn predict(&mut self, inputs: &[f64], outputs: &mut [f64]) -> Result<()> {
        let (reads, writes) = (self.model.inputs.len(), self.model.outputs.len());
        if inputs.len() * writes != outputs.len() * reads || !inputs.len().is_multiple_of(reads) {
            let (given, room) = (inputs.len(), outputs.len());
            return Err(Error::Data(format!(
                "a row has {reads} inputs and {writes} outputs, which does not fit {given} and {room} values"
            )));
        }
        self.run(inputs, reads, outputs);
        Ok(())
    }

    /// Rows of `inputs` start `pitch` apart.
    pub(crate) fn run(&mut self, inputs: &[f64], pitch: usize, outputs: &mut [f64]) {
        let (Net { shape, weights, .. }, tile) = match &mut self.runner {
            Runner::Net(net, tile) => (*net, tile),
            Runner::Code(simulator) => {
                return simulator.apply([&self.model.inputs, &self.model.outputs], inputs, pitch, outputs);
            }
        };
        let stride = tile.stride;
        let blocks = inputs.chunks(stride * pitch).zip(outputs.chunks_mut(stride * shape.outputs()));
        dispatch!(self.simd, isa => for (inputs, outputs) in blocks {
            for (at, (line, column)) in tile.inputs_mut(shape).chunks_exact_mut(stride).zip(&self.model.inputs).enumerate() {
                let gain = column.gain();
                for (slot, row) in line.iter_mut().zip(inputs.chunks_exact(pitch)) {
                    *slot = ((row[at] - column.offset) * gain) as f32;
                }
            }
            tile.forward::<_, SHARED>(isa, shape, weights, (inputs.len() / pitch).next_multiple_of(WIDEST));
            for (at, (line, column)) in tile.outputs(shape).chunks_exact(stride).zip(&self.model.outputs).enumerate() {
                for (row, &value) in outputs.chunks_exact_mut(shape.outputs()).zip(line) {
                    row[at] = column.offset + column.scale * f64::from(value);
                }
            }
        });
    }
}

impl Model {
    /// The outputs for these inputs. Both hold row after row.
    pub fn predict(&self, inputs: &[f64]) -> Result<Vec<f64>> {
        let mut outputs = vec![0.0; inputs.len() / self.inputs.len() * self.outputs.len()];
        Predictor::new(self, Simd::default()).predict(inputs, &mut outputs)?;
        Ok(outputs)
    }

    /// Streams CSV to `to`: the targets' names, and then a line for each row of `table`.
    ///
    /// `inputs` names the columns to read. If it is empty, they are matched as in [`samples_from`](Self::samples_from).
    pub fn predict_table(
        &self,
        mut table: Table,
        inputs: &[String],
        simd: Simd,
        to: impl Write,
    ) -> Result<Predicted> {
        let (columns, mut predictor) = (self.locate(&table, inputs, false)?, Predictor::new(self, simd));
        let mut to = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(to);
        let failed = |cause: csv::Error| match cause.into_kind() {
            csv::ErrorKind::Io(cause) => Error::io("write", "the predictions")(cause),
            other => Error::Data(format!("{other:?}")),
        };
        to.write_record(self.outputs.iter().map(|column| csv_text(&column.name))).map_err(failed)?;
        let mut seen = Predicted { outside: vec![0; columns.len()], ..Predicted::default() };
        let (mut block, mut outputs) =
            (vec![0.0; ROWS_PER_BLOCK * columns.len()], vec![0.0; ROWS_PER_BLOCK * self.outputs.len()]);
        let (mut digits, mut more) = (zmij::Buffer::new(), Ok(true));
        let negligible = if self.code().is_some_and(Code::is_integer) { 0.01 } else { 2e-7 };
        while matches!(more, Ok(true)) {
            let mut rows = 0;
            for row in block.chunks_exact_mut(columns.len()) {
                more = table.next_row(&columns, row);
                if !matches!(more, Ok(true)) {
                    break;
                }
                rows += 1;
                seen.count(self, row);
            }
            let outputs = &mut outputs[..rows * self.outputs.len()];
            predictor.run(&block[..rows * columns.len()], columns.len(), outputs);
            for (inputs, row) in
                block.chunks_exact(columns.len()).zip(outputs.chunks_exact_mut(self.outputs.len()))
            {
                // Fitted code would clamp a missing input into its range.
                if inputs.iter().any(|value| value.is_nan()) {
                    row.fill(f64::NAN);
                }
                for (&value, column) in row.iter().zip(&self.outputs) {
                    // The net computes in f32, so more digits mean something only beside a large offset.
                    let short = (f64::from(value as f32) - value).abs() <= negligible * column.scale;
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

impl Predicted {
    fn count(&mut self, model: &Model, row: &[f64]) {
        self.rows += 1;
        self.missing += u64::from(row.iter().any(|value| value.is_nan()));
        for ((outside, &value), column) in self.outside.iter_mut().zip(row).zip(&model.inputs) {
            *outside += u64::from(value < column.range[0] || value > column.range[1]);
        }
    }
}
