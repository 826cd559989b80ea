//! A sketch in `f32`, operation for operation.

use super::{Layout, Slot};
use crate::fit::Goal;
use crate::fit::sketch::{Node, ONE, Sketch};
use crate::fixed::{Op, Program, Word};

pub(super) fn lay_out(sketch: &Sketch, goal: &Goal) -> Layout {
    let (mut program, mut slots, starts) = (Program::new(Word::F32), Vec::new(), sketch.starts());
    let (mut made, uses) = (Vec::<usize>::new(), sketch.uses_under(sketch.last()));
    for (at, node) in sketch.nodes.iter().enumerate() {
        let value = match *node {
            _ if at == ONE || (uses[at] == 0 && at < sketch.last()) => usize::MAX,
            Node::Input(input) => {
                let (value, feed) = (goal.read_input(&mut program, input), goal.feeds[input]);
                let value = if feed.centre == 0.0 {
                    value
                } else {
                    program.with_constant(Op::Add, value, -feed.centre)
                };
                if feed.gain == 1.0 { value } else { program.with_constant(Op::Multiply, value, feed.gain) }
            }
            Node::Sum(ref terms) => {
                // The last sum also turns budgets into the user's units.
                let (quantum, mut parameter) =
                    (if at == sketch.last() { goal.budget.amount().recip() } else { 1.0 }, starts[at]..);
                let mut parts = Vec::new();
                for term in terms {
                    let mut value = made[term.source];
                    if term.weight.abs() != 1.0 || term.is_free() {
                        let op = program.push(Op::Constant(term.weight.abs()));
                        slots.extend(term.is_free().then(|| Slot {
                            parameter: parameter.next().unwrap_or(0),
                            op,
                            quantum,
                            is_factor: true,
                        }));
                        value = if term.source == ONE { op } else { program.push(Op::Multiply(value, op)) };
                    }
                    parts.push((value, term.weight < 0.0 && !term.is_free()));
                }
                program.total(parts)
            }
            Node::Product(a, b) => program.push(Op::Multiply(made[a], made[b])),
            Node::Tanh(a) => program.push(Op::Tanh(made[a])),
            Node::Relu(a) => program.push(Op::Clamp(made[a], Some(0.0), None)),
            Node::One | Node::Curve(..) => {
                unreachable!("searches for floats make polynomials in place of curves")
            }
        };
        made.push(value);
    }
    program.outputs.push(made[sketch.last()]);
    Layout { program, slots, curves: Vec::new(), step: 1.0, shortfall: 0.0 }
}
