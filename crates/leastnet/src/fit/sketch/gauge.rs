//! Spends the freedom to rescale each sum on making weights ±1.
//!
//! Scaling a sum by eᵍ, and its readers' weights by e⁻ᵍ, changes nothing. So each ln|weight| is linear in the
//! g, and any independent set of them can be made 0. Each one saves a multiply, and a singular direction in JᵀJ.

use super::{Hold, Node, ONE, Profile, Sketch, Spline};
use crate::linear::{add_scaled, dot};

/// A curve's range is moved when its argument's is off by this share.
const DRIFT: f64 = 0.02;

/// Linear equations in reduced form. The last number of each is its right side.
#[derive(Default)]
struct Equations(Vec<(usize, Vec<f64>)>);

impl Equations {
    /// Returns whether the equation was independent of the others, and so was taken.
    fn add(&mut self, mut equation: Vec<f64>, right: f64) -> bool {
        equation.push(right);
        for (pivot, known) in &self.0 {
            let share = equation[*pivot];
            add_scaled(&mut equation, -share, known);
        }
        let Some(pivot) = equation[..equation.len() - 1].iter().position(|value| value.abs() > 1e-9) else {
            return false;
        };
        let lead = equation[pivot];
        equation.iter_mut().for_each(|value| *value /= lead);
        for (_, known) in &mut self.0 {
            let share = known[pivot];
            add_scaled(known, -share, &equation);
        }
        self.0.push((pivot, equation));
        true
    }
}

impl Sketch {
    /// Holds the most telling weights at ±1, and moves each curve onto its argument's range.
    pub(super) fn fix_gauge(&mut self, profile: &Profile) {
        let (last, mut equations, mut wishes) = (self.last(), Equations::default(), Vec::new());
        let is_scalable = |node: &Node| matches!(node, Node::Sum(_) | Node::Curve(..));
        let (unknowns, mut next) = (self.count(is_scalable), 0);
        // A snap is a power of two only beside the weights that were held when it was made.
        let has_snaps = self.nodes.iter().flat_map(Node::terms).any(|term| term.hold == Hold::Snapped);
        let mut gauges: Vec<Vec<f64>> = Vec::new();
        for (at, node) in self.nodes.iter().enumerate() {
            let mut gauge = vec![0.0; unknowns];
            match *node {
                Node::Product(a, b) => {
                    [a, b].into_iter().for_each(|factor| add_scaled(&mut gauge, 1.0, &gauges[factor]))
                }
                Node::Relu(a) => gauge.clone_from(&gauges[a]),
                Node::Tanh(a) => _ = equations.add(gauges[a].clone(), 0.0),
                _ if is_scalable(node) && at < last => (gauge[next], next) = (1.0, next + 1),
                _ => {}
            }
            for (place, term) in
                node.terms().iter().enumerate().filter(|(_, term)| term.source != ONE && at < last)
            {
                let mut equation = gauge.clone();
                add_scaled(&mut equation, -1.0, &gauges[term.source]);
                // A term that can be rescaled inside saves a shift as well, and gives up nothing that could be pruned.
                let rank = match self.nodes[term.source] {
                    _ if has_snaps && !term.is_free() => 3,
                    Node::Curve(..) => 2,
                    Node::Product(a, b) => {
                        usize::from(is_scalable(&self.nodes[a]) || is_scalable(&self.nodes[b]))
                    }
                    _ => 0,
                };
                let influence =
                    term.weight.abs() * profile.nodes[term.source].size * profile.nodes[at].mean_effect;
                wishes.push((rank, influence, at, place, equation));
            }
            gauges.push(gauge);
        }
        wishes.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
        for (rank, _, at, place, equation) in wishes {
            let Node::Sum(terms) = &mut self.nodes[at] else { continue };
            let term = &mut terms[place];
            let is_absorbed =
                term.weight.is_normal() && equations.add(equation, -libm::log(term.weight.abs()));
            term.hold = if is_absorbed {
                Hold::Gauge
            } else if rank == 3 {
                Hold::Snapped
            } else {
                Hold::Free
            };
        }
        let mut solution = vec![0.0; unknowns];
        equations.0.iter().for_each(|(pivot, equation)| solution[*pivot] = equation[unknowns]);
        let scales: Vec<f64> = gauges.iter().map(|gauge| libm::exp(dot(gauge, &solution))).collect();
        for (node, &scale) in self.nodes.iter_mut().zip(&scales) {
            match node {
                Node::Sum(terms) => terms.iter_mut().for_each(|term| {
                    term.weight *= scale / scales[term.source];
                    let power = libm::exp2(libm::log2(term.weight.abs()).round()).copysign(term.weight);
                    match term.hold {
                        Hold::Free => {}
                        _ if (power / term.weight - 1.0).abs() < 1e-9 => term.weight = power,
                        _ => term.hold = Hold::Free,
                    }
                }),
                Node::Curve(a, spline) => {
                    let (range, old) = (profile.nodes[*a].range, spline.range);
                    if range[1] > range[0]
                        && (range[0] - old[0]).abs().max((range[1] - old[1]).abs())
                            > DRIFT * (old[1] - old[0])
                    {
                        *spline = Spline::through(range, spline.pieces(), |x| spline.value(x));
                    }
                    *spline = spline.of_inner(0.0, scales[*a].recip());
                    spline.knots.iter_mut().for_each(|knot| *knot *= scale);
                }
                _ => {}
            }
        }
    }

    /// Makes the output's scale positive, if some node can take the sign at no cost.
    pub fn turn_upright(&mut self) {
        let (last, uses) = (self.last(), self.uses_under(self.last()));
        let top = self.nodes[last].terms().get(1).filter(|term| term.weight < 0.0).map(|term| term.source);
        if top.is_some_and(|top| self.negate(top, &uses))
            && let Node::Sum(terms) = &mut self.nodes[last]
        {
            terms[1].weight *= -1.0;
        }
    }

    fn negate(&mut self, at: usize, uses: &[usize]) -> bool {
        match &mut self.nodes[at] {
            _ if uses[at] > 1 => return false,
            Node::Sum(terms) => terms.iter_mut().for_each(|term| term.weight *= -1.0),
            Node::Curve(_, spline) => spline.knots.iter_mut().for_each(|knot| *knot *= -1.0),
            &mut Node::Product(a, b) => return self.negate(b, uses) || self.negate(a, uses),
            _ => return false,
        }
        true
    }
}
