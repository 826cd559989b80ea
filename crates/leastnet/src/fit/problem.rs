//! A source made ready for fitting: something to ask for values, and cases to fit and to check.

use super::{Coverage, FitOptions, Source};
use crate::fixed::Word;
use crate::linear::extremes;
use crate::random::{Purpose, Random};
use crate::verify::{Interpolant, Truth, changed_outputs, spread};
use crate::{Column, Engine, Error, Input, Model, Result, Score};

const MOST_INPUTS: usize = 32;
const MOST_OUTPUTS: usize = 16;
pub(super) const CHECK_ROWS: usize = 32_768;

/// Points, row after row, with each output's value and leeway in its own units.
#[derive(Clone)]
pub(super) struct Cases {
    pub points: Vec<f64>,
    pub values: Vec<Vec<f64>>,
    pub leeways: Vec<Vec<f64>>,
}

pub(super) enum Oracle<'a> {
    Given(Truth<'a>),
    /// Between the rows of a complete grid.
    Grid(Interpolant),
    /// A net that was trained on scattered rows, and so leaves out their noise.
    Teacher(Box<Model>),
}

/// The rows of a table that the claim is measured on.
pub(super) struct Measure {
    /// Row after row, inputs and then targets.
    pub cells: Vec<f64>,
    /// Of each target, over the whole table.
    pub ranges: Vec<[f64; 2]>,
    /// The teacher's errors, if those rows are held out. If not, they are fitted too.
    pub noise: Option<Score>,
    pub coverage: Option<Coverage>,
    pub is_interpolated: bool,
}

pub(super) struct Problem<'a> {
    pub engine: &'a Engine,
    pub seed: u64,
    pub inputs: Vec<Input>,
    pub names: Vec<String>,
    pub oracle: Oracle<'a>,
    pub core: Cases,
    pub check: Cases,
    /// Points, row after row, that no search may miss.
    pub landmarks: Vec<f64>,
    pub measure: Option<Measure>,
}

impl Cases {
    pub fn new(outputs: usize) -> Self {
        Self { points: Vec::new(), values: vec![Vec::new(); outputs], leeways: vec![Vec::new(); outputs] }
    }

    /// `known` gives each output's value and leeway.
    pub fn push(&mut self, point: &[f64], known: impl Fn(usize) -> (f64, f64)) {
        self.points.extend(point);
        for (target, (values, leeways)) in self.values.iter_mut().zip(&mut self.leeways).enumerate() {
            let (value, leeway) = known(target);
            values.push(value);
            leeways.push(leeway);
        }
    }
}

pub(super) fn core_rows(inputs: usize) -> usize {
    [512, 1536, 2560][inputs.min(3) - 1]
}

pub(super) fn check_size(inputs: usize, outputs: usize) -> Result<()> {
    if inputs == 0 {
        return Err(Error::setting("range", "give one for each input, such as --range x=0..1"));
    }
    if inputs > MOST_INPUTS || outputs > MOST_OUTPUTS {
        return Err(Error::Data(format!(
            "`fit` takes up to {MOST_INPUTS} inputs and {MOST_OUTPUTS} outputs, not {inputs} and {outputs}; choose some with --inputs and --target"
        )));
    }
    Ok(())
}

/// A column that never varies gets a range around its value, so that it has codes.
pub(super) fn input_over(name: &str, [low, high]: [f64; 2]) -> Result<Input> {
    let pad = if high > low { 0.0 } else { (0.5 * high.abs()).ceil().max(1.0) };
    Input::new(name, low - pad, high + pad)
}

impl<'a> Problem<'a> {
    pub fn new(engine: &'a Engine, source: Source<'a>, options: &FitOptions, seed: u64) -> Result<Self> {
        let (truth, inputs, names) = match source {
            Source::Samples(samples) => return Self::of_table(engine, samples, options, seed),
            Source::Formula(formula) => {
                (Truth::Formula(formula), formula.inputs().to_vec(), formula.output_names())
            }
            Source::Function(function) => (
                Truth::Function(function),
                function.inputs().to_vec(),
                function.samples(Some(4))?.target_names().to_vec(),
            ),
            Source::Command { .. } => unreachable!("`fit` makes a function of it"),
            Source::Model(model) => {
                let input = |column: &Column| {
                    if column.range[0] < column.range[1] {
                        Input::of(column)
                    } else {
                        Ok(Input { integer: column.integer, ..input_over(&column.name, column.range)? })
                    }
                };
                (
                    Truth::Model(model),
                    model.inputs.iter().map(input).collect::<Result<_>>()?,
                    model.outputs.iter().map(|column| column.name.clone()).collect(),
                )
            }
        };
        check_size(inputs.len(), names.len())?;
        let (core, check) = (Cases::new(names.len()), Cases::new(names.len()));
        let mut problem = Self {
            engine,
            seed,
            inputs,
            names,
            oracle: Oracle::Given(truth),
            core,
            check,
            landmarks: Vec::new(),
            measure: None,
        };
        let (ports, mut random) = (problem.ports(Word::I32), Random::new(seed, Purpose::Rows));
        let mut points = spread(
            &ports,
            if ports.len() == 1 { CHECK_ROWS / 2 } else { CHECK_ROWS },
            !options.rms,
            &mut random,
        );
        if let Source::Formula(formula) = source {
            problem.landmarks = formula.landmarks().concat();
            points.extend(if options.rms { Vec::new() } else { around(&problem.landmarks, &ports) });
        }
        let results = problem.results(&points)?;
        for (row, (point, results)) in
            points.chunks_exact(ports.len()).zip(results.chunks_exact(problem.names.len())).enumerate()
        {
            problem.check.push(point, |target| (results[target], 0.0));
            if row < core_rows(ports.len()) {
                problem.core.push(point, |target| (results[target], 0.0));
            }
        }
        Ok(problem)
    }

    /// Every output, row after row.
    fn results(&self, points: &[f64]) -> Result<Vec<f64>> {
        let samples = match self.truth() {
            Truth::Model(model) => return model.predict(points),
            Truth::Formula(formula) => formula.samples_at(points)?,
            Truth::Function(function) => function.samples_at(points)?,
            Truth::Table(_) => unreachable!("a table's cases are its rows"),
        };
        if samples.target_names().len() != self.names.len() {
            return Err(changed_outputs());
        }
        Ok(samples.rows().flat_map(|row| &row[self.inputs.len()..]).copied().collect())
    }

    pub fn truth(&self) -> Truth<'_> {
        match self.oracle {
            Oracle::Given(truth) => truth,
            Oracle::Grid(ref grid) => Truth::Table(grid),
            Oracle::Teacher(ref teacher) => Truth::Model(teacher),
        }
    }

    pub fn is_measured(&self) -> bool {
        self.measure.is_some()
    }

    pub fn noise(&self) -> Option<&Score> {
        self.measure.as_ref()?.noise.as_ref()
    }

    pub fn ports(&self, word: Word) -> Vec<Column> {
        self.inputs.iter().map(|input| Column::for_input(input, word)).collect()
    }

    /// An output with its range, and an offset in the middle of that.
    pub fn output(&self, target: usize) -> Column {
        let of_cases = || extremes(self.check.values[target].iter().copied());
        let [low, high] = self.measure.as_ref().map_or_else(of_cases, |measure| measure.ranges[target]);
        Column {
            name: self.names[target].clone(),
            range: [low, high],
            offset: 0.5 * (low + high),
            scale: 1.0,
            ..Column::default()
        }
    }

    /// An output's largest absolute value.
    pub fn size(&self, target: usize) -> f64 {
        self.output(target).range.into_iter().fold(0.0, |size, end| end.abs().max(size))
    }
}

/// Each landmark, and points at growing distances from it along each axis.
fn around(landmarks: &[f64], ports: &[Column]) -> Vec<f64> {
    const MOST_POINTS: usize = 8192;
    let distances = (MOST_POINTS / (2 * landmarks.len()).max(1)).clamp(1, 16);
    let mut points = Vec::new();
    for landmark in landmarks.chunks_exact(ports.len()) {
        let centre: Vec<f64> = ports.iter().zip(landmark).map(|(port, &x)| port.clamped(x)).collect();
        points.extend(&centre);
        for (axis, port) in ports.iter().enumerate() {
            for step in 0..2 * distances {
                let share = libm::exp2(-18.0 + 13.0 * (step / 2) as f64 / distances as f64)
                    * if step % 2 == 0 { 1.0 } else { -1.0 };
                let moved = port.clamped(centre[axis] + share * (port.range[1] - port.range[0]));
                points.extend(
                    centre
                        .iter()
                        .enumerate()
                        .map(|(other, &x)| if other == axis { moved } else { x })
                        .filter(|_| moved != centre[axis]),
                );
            }
        }
    }
    points
}
