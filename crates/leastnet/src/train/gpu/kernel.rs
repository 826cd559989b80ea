//! WGSL for one job: the passes over its shape, printed from the CPU's definitions, around the loops of the .wgsl files.
//!
//! Values `v`, errors `e`, weights `w` and their gradient `g` are laid out as on the CPU.

use std::fmt::Write;
use std::ops::Range;

use strum::VariantArray;

use super::script::Action;
use super::slots::ENDS;
use super::trace::{Traced, trace};
use crate::net::Softmax;
use crate::simd::Lanes;
use crate::train::descent::{is_online_descent, update};
use crate::train::job::Job;
use crate::train::lm;
use crate::{Node, Optimizer, Wiring};

pub(super) const THREADS: usize = 64;
/// A net has a thread to itself while its weights and values fit in registers, of which a thread may have 255.
/// The optimiser's state may spill, since it is touched only once in a batch.
const MOST_IN_THREAD: usize = 192;

pub(super) struct Kernel {
    pub source: String,
    /// Whether a workgroup shares each net.
    pub is_shared: bool,
    /// The numbers in a slot, and those of them that go to and from the host: the weights, and the best so far.
    pub numbers: usize,
    pub passed: usize,
    /// The loop iterations in all the passes together.
    pub cost: usize,
    /// What the kernel's `shown` loss is to be multiplied by. In the user's units it might not fit in an f32.
    pub unit: f64,
}

struct Printer<'a> {
    job: &'a Job<'a>,
    is_shared: bool,
    cost: usize,
}

impl Kernel {
    pub fn new(job: &Job) -> Self {
        let (shape, recipe, n) = (job.shape, &job.recipes[0], job.shape.parameters());
        let (is_lm, triangle) = (recipe.optimizer == Optimizer::Lm, n * (n + 1) / 2);
        let state = match recipe.optimizer {
            Optimizer::Lm => vec![
                ("w", n),
                ("gradient", n),
                ("velocity", n),
                ("acceleration", n),
                ("gram", triangle),
                ("factor", triangle),
            ],
            _ if is_online_descent(recipe) => vec![("w", n)],
            Optimizer::Sgd => vec![("w", n), ("g", n), ("first", n)],
            _ => vec![("w", n), ("g", n), ("first", n), ("second", n)],
        };
        let is_shared = !is_lm && n + shape.values() > MOST_IN_THREAD;
        let (mut printer, passed) =
            (Printer { job, is_shared, cost: 1 }, if job.task.holdout.len() > 0 { 2 * n } else { n });
        let weigh =
            |output| job.task.problem.loss((0..shape.outputs()).map(|at| f64::from(at == output)), 1).user;
        let unit = (0..shape.outputs()).map(weigh).fold(f64::MIN_POSITIVE, f64::max);
        let mut source = printer.constants() + include_str!("common.wgsl");
        source += &printer.forward(if is_lm {
            |at| format!("fma(reach, velocity[{at}], w[{at}])")
        } else {
            |at| format!("w[{at}]")
        });
        source += &printer.loss(|output| (weigh(output) / unit) as f32);
        source += &printer.backward();
        source += &printer.gradient(match recipe.optimizer {
            Optimizer::Lm => "g[k] = value * error;",
            _ if is_online_descent(recipe) => "w[k] = fma(value, -run.rate * error, w[k]);",
            _ => "g[k] = fma(value, error, g[k]);",
        });
        source += &if is_lm {
            include_str!("lm.wgsl").to_owned()
        } else {
            printer.update() + include_str!("descent.wgsl")
        };
        let keep = printer.each(0..passed - n, &format!("slots[slot].numbers[{n}u + j] = w[j];"));
        let (mut load, mut store, mut numbers) = (String::new(), String::new(), 0);
        for (name, len) in state {
            let place = format!("slots[slot].numbers[{numbers}u + ");
            let copy = |printer: &mut Printer, body: String| {
                if len > n {
                    format!("for (var j = 0u; j < {len}u; j++) {{ {body} }}\n")
                } else {
                    printer.each(0..len, &body)
                }
            };
            if is_shared {
                source = source
                    .replace(&format!(" {name}["), &format!(" {place}"))
                    .replace(&format!("\n{name}["), &format!("\n{place}"));
            } else {
                writeln!(source, "var<private> {name}: array<f32, {len}>;").ok();
                load += &copy(&mut printer, format!("{name}[j] = {place}j];"));
                store += &copy(&mut printer, format!("{place}j] = {name}[j];"));
            }
            numbers = (numbers + len).max(passed);
        }
        let (space, values) = (if is_shared { "workgroup" } else { "private" }, shape.values());
        let keep = if is_shared { keep.replace(" w[", " slots[slot].numbers[") } else { keep };
        write!(
            source,
            "var<{space}> v: array<f32, {values}>;\nvar<{space}> e: array<f32, {values}>;\n\
             const NUMBERS = {numbers}u;\nconst PASSED = {passed}u;\nfn keep_weights() {{\n{keep}}}\n\
             fn load_state() {{\n{load}{}}}\nfn store_state() {{\n{store}}}\n",
            printer.barrier()
        )
        .ok();
        Self { source, is_shared, numbers, passed, cost: printer.cost, unit }
    }
}

impl Printer<'_> {
    fn barrier(&self) -> &'static str {
        if self.is_shared { "workgroupBarrier();\nstorageBarrier();\n" } else { "" }
    }

    /// `body` for each `j`: unrolled in a thread, or spread over a workgroup.
    fn each(&mut self, range: Range<usize>, body: &str) -> String {
        self.each_costing(range, 0, body)
    }

    fn each_costing(&mut self, range: Range<usize>, inner: usize, body: &str) -> String {
        if !self.is_shared || range.is_empty() {
            return range.map(|j| format!("{{\nconst j = {j}u;\n{body}\n}}\n")).collect();
        }
        self.cost += range.len().div_ceil(THREADS) * (inner + 2) + 1;
        let Range { start, end } = range;
        format!(
            "for (var j = {start}u + lane; j < {end}u; j += {THREADS}u) {{\n{body}\n}}\n{}",
            self.barrier()
        )
    }

    /// For each `j`, sets `place` to `start` plus the sum over `i` of the product of `factors`.
    fn sums(&mut self, [width, terms]: [usize; 2], place: &str, start: &str, [a, b]: [String; 2]) -> String {
        let term = format!("sum = fma({b}, {a}, sum);");
        let all: String = if self.is_shared {
            format!("for (var i = 0u; i < {terms}u; i++) {{ {term} }}\n")
        } else {
            (0..terms).map(|i| format!("{{ const i = {i}u; {term} }}\n")).collect()
        };
        self.each_costing(0..width, terms, &format!("var sum = {start};\n{all}{place} = sum;"))
    }

    fn constants(&self) -> String {
        let (Job { shape, task, recipes, hasty, .. }, mut text) = (self.job, String::new());
        let counts = [
            ("THREADS", THREADS),
            ("LANES", if self.is_shared { THREADS } else { 1 }),
            ("N", shape.parameters()),
            ("INPUTS", shape.inputs()),
            ("OUTPUTS", shape.outputs()),
            ("FIRST_OUTPUT", shape.last().writes.start),
            ("BATCH", recipes[0].batch.unwrap_or(usize::MAX).min(task.training.len())),
            ("HASTY", usize::from(*hasty)),
        ];
        let actions = Action::VARIANTS.iter().map(|&action| (action.to_string(), action as usize));
        let ends = ENDS.iter().zip(2..).map(|(end, code)| (end.to_string().to_uppercase(), code));
        for (name, count) in
            counts.into_iter().map(|(name, count)| (name.to_owned(), count)).chain(actions).chain(ends)
        {
            writeln!(text, "const {name} = {count}u;").ok();
        }
        let rows = [("ROWS", task.training.len() as f64), ("HELD_OUT", task.holdout.len() as f64)];
        for (name, value) in rows.into_iter().chain(lm::CONSTANTS) {
            writeln!(text, "const {name} = {value:e}f;").ok();
        }
        if recipes[0].optimizer == Optimizer::Lm {
            let decays: Vec<&str> = shape.decays().map(|decays| if decays { "1.0" } else { "0.0" }).collect();
            writeln!(text, "var<private> decays = array<f32, N>({});", decays.join(", ")).ok();
        }
        text
    }

    fn forward(&mut self, weight: fn(String) -> String) -> String {
        let shape = self.job.shape;
        let ones: String =
            shape.layers().iter().map(|layer| format!("v[{}] = 1.0;", layer.sums.reads.start)).collect();
        let mut body = self.barrier().to_owned() + &self.each(0..1, &ones);
        body += &self.each(0..shape.inputs(), "v[1u + j] = cell(row, j);");
        for layer in shape.layers() {
            for matrix in layer.matrices() {
                let (first, width) = (matrix.weights.start, matrix.width());
                let factors = [
                    weight(format!("{}u + i * {width}u + j", first + width)),
                    format!("v[{}u + i]", matrix.reads.start + 1),
                ];
                let place = format!("v[{}u + j]", matrix.writes.start);
                body += &self.sums(
                    [width, matrix.reads.len() - 1],
                    &place,
                    &weight(format!("{first}u + j")),
                    factors,
                );
            }
            let part =
                |part| Traced::of(format_args!("v[{}u + j]", layer.sums.writes.start + part * layer.width()));
            let node =
                trace(|| layer.node.apply(part).assign(format_args!("v[{}u + j]", layer.writes.start)));
            body += &self.each(0..layer.width(), &node);
        }
        format!("fn forward(row: u32, reach: f32) {{\n{body}}}\n")
    }

    /// `loss` gives a row's scaled and shown loss, and `set_errors` the derivatives by the outputs.
    fn loss(&mut self, weight: impl Fn(usize) -> f32) -> String {
        let outputs = self.job.shape.outputs();
        let output = |at| Traced::of(format_args!("v[FIRST_OUTPUT + {at}u]"));
        let target = |at| Traced::of(format_args!("cell(row, INPUTS + {at}u)"));
        let loss = trace(|| {
            let zero = Traced::of("0.0f");
            let squares = if self.job.task.problem.classes {
                vec![Softmax::with_loss(outputs, output, target).1]
            } else {
                (0..outputs).map(|at| output(at) - target(at)).map(|error| error * error).collect()
            };
            squares.iter().fold(zero, |sum, &square| sum + square).assign("let scaled");
            (0..)
                .zip(squares)
                .fold(zero, |sum, (at, square)| square.fma(zero.constant(weight(at)), sum))
                .assign("let shown");
        });
        let errors = trace(|| {
            let (own, softmax) = (
                Traced::of("v[FIRST_OUTPUT + j]"),
                self.job.task.problem.classes.then(|| Softmax::new(outputs, output)),
            );
            let answer = softmax.map_or(own, |softmax| softmax.probability(own));
            (answer - Traced::of("cell(row, INPUTS + j)")).assign("e[FIRST_OUTPUT + j]");
        });
        let errors = self.each(0..outputs, &errors);
        format!(
            "fn loss(row: u32) -> vec2f {{\n{loss}return vec2f(scaled, shown);\n}}\nfn set_errors(row: u32) {{\n{errors}}}\n"
        )
    }

    fn backward(&mut self) -> String {
        let (shape, mut body) = (self.job.shape, String::new());
        for (depth, layer) in shape.layers().iter().enumerate().rev() {
            let (matrix, own) = (&layer.sums, layer.writes.start);
            let at = |part: usize| matrix.writes.start + part * layer.width();
            let chain = trace(|| {
                let (error, part) = (Traced::of(format_args!("e[{own}u + j]")), |part| {
                    Traced::of(format_args!("v[{}u + j]", at(part)))
                });
                let set = |part, delta: Traced| delta.assign(format_args!("e[{}u + j]", at(part)));
                match layer.node {
                    // Its value has replaced its sum.
                    Node::Dense(activation) => set(0, activation.chain(part(0), error)),
                    node => node.chain(part, error, set),
                }
            });
            body += &self.each(0..layer.width(), &chain);
            if depth > 0 {
                let place = format!("e[{}u + j]", matrix.reads.start + 1);
                let gathers = shape.wiring() == Wiring::Cascade && layer != shape.last();
                let factors = [
                    format!("w[{}u + j * {}u + i]", matrix.biases().end, matrix.width()),
                    format!("e[{}u + i]", matrix.writes.start),
                ];
                body += &self.sums(
                    [layer.fan_in(), matrix.width()],
                    &place,
                    if gathers { &place } else { "0.0f" },
                    factors,
                );
            }
        }
        format!("fn backward() {{\n{body}}}\n")
    }

    /// `statement` takes weight `k`, the `value` that it multiplies and the `error` of its sum.
    fn gradient(&mut self, statement: &str) -> String {
        let mut body = String::new();
        for matrix in self.job.shape.matrices() {
            let (width, declare) = (matrix.width(), if self.is_shared { "let" } else { "const" });
            let operands = format!(
                "{declare} k = {}u + j;\nlet value = v[{}u + j / {width}u];\nlet error = e[{}u + j % {width}u];\n",
                matrix.weights.start, matrix.reads.start, matrix.writes.start
            );
            body += &self.each(0..matrix.weights.len(), &(operands + statement));
        }
        format!("fn take_gradient() {{\n{body}}}\n")
    }

    /// A step of the optimiser, on the gradient summed over `1 / share` rows.
    fn update(&mut self) -> String {
        let (recipe, of) = (&self.job.recipes[0], Traced::of);
        if is_online_descent(recipe) {
            return "fn update(share: f32) {}\n".into();
        }
        let mut body = trace(|| {
            if recipe.optimizer == Optimizer::Adam {
                let (powers, pace) =
                    update::adam_pace(of("run.rate"), [of("run.powers[0]"), of("run.powers[1]")]);
                let places = ["run.powers[0]", "run.powers[1]", "let pace", "let epsilon"];
                powers.into_iter().chain(pace).zip(places).for_each(|(value, place)| value.assign(place));
            }
        });
        let step = |decay| {
            let (weight, first) = (of("w[j]"), of("first[j]"));
            let gradient = of(decay).fma(weight, of("g[j] * share"));
            let new = match recipe.optimizer {
                Optimizer::Adam => {
                    update::adam([weight, first, of("second[j]")], gradient, [of("pace"), of("epsilon")])
                        .to_vec()
                }
                // Steps are positive, once they have been set.
                Optimizer::Rprop => update::rprop(
                    [weight, first, of("select(run.rate, second[j], 0.0 < second[j])")],
                    gradient,
                )
                .to_vec(),
                _ => update::sgd([weight, first], gradient, of("run.rate"), of("run.momentum")).to_vec(),
            };
            new.into_iter()
                .zip(["w[j]", "first[j]", "second[j]"])
                .for_each(|(value, place)| value.assign(place));
            of("0.0f").assign("g[j]");
        };
        let [exempt, decayed] = ["0.0f", "run.decay"].map(|decay| trace(|| step(decay)));
        for layer in self.job.shape.layers() {
            body += &self.each(layer.sums.biases(), &exempt);
            body += &self.each(layer.sums.biases().end..layer.own.weights.end, &decayed);
        }
        format!("fn update(share: f32) {{\n{body}}}\n")
    }
}
