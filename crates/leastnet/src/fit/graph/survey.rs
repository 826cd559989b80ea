//! A sketch opened up for editing, with every node's values and effects on the rows.

use crate::fit::sketch::{BLOCK, Fitter, Node, ONE, Sketch, Tape, Term};
use crate::linear::extremes;
use crate::simd::dispatch;

pub(super) struct Survey {
    /// It has a sum of one term wherever a shared value enters a product or a curve, so that one use can change alone.
    pub sketch: Sketch,
    pub values: Vec<Vec<f64>>,
    /// The derivative of the output by each node, times each row's emphasis.
    pub effects: Vec<Vec<f64>>,
    /// The nodes that the output depends on, without the constant and the last.
    pub targets: Vec<usize>,
    /// The nodes that are worth reading, unused inputs included.
    pub sources: Vec<usize>,
    /// For each node, which nodes it depends on, itself included.
    ancestry: Vec<Vec<bool>>,
}

impl Survey {
    pub fn new(old: &Sketch, fitter: &mut Fitter) -> Self {
        let (uses, mut sketch, mut moved) =
            (old.uses_under(old.last()), Sketch { nodes: Vec::new() }, Vec::new());
        for node in &old.nodes {
            let (mut node, is_sum) = (node.clone(), matches!(node, Node::Sum(_)));
            for operand in node.operands_mut() {
                let is_shared = uses[*operand] > 1 && !is_sum;
                *operand = if is_shared {
                    sketch.push(Node::Sum(vec![Term::unit(moved[*operand])]))
                } else {
                    moved[*operand]
                };
            }
            moved.push(sketch.push(node));
        }
        let (count, mut tape) = (sketch.nodes.len(), Tape::new(&sketch));
        let [mut values, mut effects] = [(); 2].map(|()| vec![Vec::with_capacity(fitter.rows.len()); count]);
        dispatch!(fitter.goal.engine.simd(), _isa => for (inputs, emphasis) in fitter.rows.blocks().zip(fitter.emphasis.chunks(BLOCK)) {
            tape.forward(&sketch, inputs);
            tape.backward(&sketch);
            for at in 0..count {
                values[at].extend_from_slice(&tape.values[at][..emphasis.len()]);
                effects[at].extend(tape.adjoints[at].iter().zip(emphasis).map(|(adjoint, emphasis)| adjoint * emphasis));
            }
        });
        fitter.work += (60 * count * fitter.rows.len()) as f64;
        let mut ancestry: Vec<Vec<bool>> = Vec::new();
        for (at, node) in sketch.nodes.iter().enumerate() {
            ancestry.push(
                (0..count)
                    .map(|other| other == at || node.operands().any(|operand| ancestry[operand][other]))
                    .collect(),
            );
        }
        let targets = (ONE + 1..sketch.last()).filter(|&at| ancestry[sketch.last()][at]).collect();
        Self { sketch, values, effects, targets, sources: moved[ONE + 1..old.last()].to_vec(), ancestry }
    }

    /// Whether a new value for `target` may be made from `source`.
    pub fn may_read(&self, target: usize, source: usize) -> bool {
        source == target || !self.ancestry[source][target]
    }

    pub fn range(&self, node: usize) -> [f64; 2] {
        extremes(self.values[node].iter().copied())
    }

    /// The sketch, untidied, in which all that read `target` read what `make` adds instead. Its output is unmoved.
    pub fn replacing(&self, target: usize, make: impl FnOnce(&mut Sketch) -> usize) -> (Sketch, usize) {
        let mut sketch = self.sketch.clone();
        let new = make(&mut sketch);
        let readers = sketch.nodes[..self.sketch.nodes.len()].iter_mut().flat_map(Node::operands_mut);
        readers.filter(|operand| **operand == target).for_each(|operand| *operand = new);
        (sketch, self.sketch.last())
    }
}
