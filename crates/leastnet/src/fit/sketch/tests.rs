use proptest::prelude::*;

use super::*;
use crate::fit::Goal;
use crate::fit::problem::Problem;
use crate::fixed::Word;
use crate::random::{Purpose, Random};
use crate::{Budget, Engine, FitOptions, Formula, Source};

/// Nodes of every kind, on three inputs. Later ones read recent ones more often, so that most are used.
fn random_sketch(seed: u64) -> Sketch {
    let (mut random, mut sketch) = (Random::new(seed, Purpose::Wiring), Sketch::new(3));
    for _ in 0..4 + random.below(14) {
        let count = sketch.nodes.len();
        let [a, b, c] = [count.min(3), count, count].map(|among| count - 1 - random.below(among));
        let bend = random.signed();
        sketch.push(match random.below(9) {
            0..=3 => Node::Sum([a, b, c].map(|source| Term::free(source, random.signed())).into()),
            4..=6 => Node::Product(a, b),
            7 => Node::Tanh(a),
            _ => Node::Curve(a, Spline::through([-30.0, 30.0], 4, |x| x * (1.0 + 0.02 * bend * x))),
        });
    }
    sketch
}

/// One node at one point, with none of the code under test but the spline.
fn plain_value(sketch: &Sketch, at: usize, point: &[f64]) -> f64 {
    let value = |node: usize| plain_value(sketch, node, point);
    match &sketch.nodes[at] {
        Node::One => 1.0,
        Node::Input(input) => point[*input],
        Node::Sum(terms) => terms.iter().map(|term| term.weight * value(term.source)).sum(),
        Node::Product(a, b) => value(*a) * value(*b),
        Node::Tanh(a) => value(*a).tanh(),
        Node::Relu(a) => value(*a).max(0.0),
        Node::Curve(a, spline) => spline.value(value(*a)),
    }
}

#[test]
fn tidying_keeps_the_function_and_the_jacobian_matches_finite_differences() {
    let inputs = ["a=-1..1", "b=-1..1", "c=-1..1"].map(|range| range.parse().unwrap());
    let (formula, engine) = (Formula::parse("0*(a + b + c)", inputs.into(), &[]).unwrap(), Engine::default());
    let options = FitOptions::max_error(1.0);
    let problem = Problem::new(&engine, Source::Formula(&formula), &options, 1).unwrap();
    let goal = Goal::new(&problem, &options, Word::F32, 0, Budget::MaxError(1.0));
    let rows = goal.core.head(70);
    proptest!(crate::reference::seeded(300), |(seed: u64)| {
        let (raw, mut fitter) = (random_sketch(seed), Fitter::new(&goal, &rows));
        let mut sketch = fitter.prepared(&raw, raw.last());
        sketch.turn_upright();
        prop_assert!(sketch.nodes.iter().flat_map(Node::terms).all(|term| term.is_free() || term.weight.abs() == 1.0));
        for (row, value) in fitter.residuals(&sketch).iter().enumerate() {
            let right = plain_value(&raw, raw.last(), rows.point(row));
            prop_assert!((value - right).abs() < 1e-5 * (1.0 + right.abs()), "{value}, not {right}");
        }
        let (linear, parameters) = (fitter.linearise(&sketch), sketch.parameters());
        for (at, row) in (0..parameters.len()).zip((0..rows.len()).rev().cycle()) {
            let (slope, mut moved) = (linear.jacobian.at(at)[row] / fitter.emphasis[row], parameters.clone());
            let step = 1e-6 * parameters[at].abs().max(1e-3).min(1.0 / slope.abs());
            let [ahead, behind] = [step, -step].map(|step| {
                moved[at] = parameters[at] + step;
                sketch.set_parameters(&moved);
                plain_value(&sketch, sketch.last(), rows.point(row))
            });
            prop_assert!(((ahead - behind) / (2.0 * step) - slope).abs() < 1e-3 * (1.0 + slope.abs()));
        }
    });
}

#[test]
fn a_trained_net_of_any_kind_becomes_a_sketch_of_the_same_function() {
    let (engine, options) = (Engine::default(), FitOptions::max_error(1.0));
    proptest!(crate::reference::seeded(40), |(shape in crate::reference::shapes(), seed: u64)| {
        let mut random = Random::new(seed, Purpose::Weights);
        let column = crate::Column { name: "x".into(), range: [1.0, 4.0], offset: 2.0, scale: 0.7, ..Default::default() };
        let (inputs, outputs) = (vec![column.clone(); shape.inputs()], vec![column; shape.outputs()]);
        let has_softsign = shape.layers().iter().any(|layer| layer.node.activation() == Some(crate::Activation::Softsign));
        let weights = (0..shape.parameters()).map(|_| 0.5 * random.signed_unit()).collect();
        let model = crate::Model { inputs, outputs, origin: None, body: crate::model::Body::Net(crate::Net { shape, weights, training: None }) };
        let problem = Problem::new(&engine, Source::Model(&model), &options, 1).unwrap();
        let goal = Goal::new(&problem, &options, Word::I32, model.outputs.len() - 1, Budget::MaxError(1.0));
        let sketch = Sketch::of_net(&model, &goal);
        prop_assert_eq!(sketch.is_none(), has_softsign);
        for sketch in sketch.iter().map(|sketch| sketch.tidied(sketch.last())) {
            prop_assert!(goal.core.largest(&sketch.residuals(&goal.core, engine.simd())) < 1e-4 * problem.size(goal.target).max(1.0));
        }
    });
}
