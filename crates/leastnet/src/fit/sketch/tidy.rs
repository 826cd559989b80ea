//! Puts a sketch in order, and in Horner form, without changing its function.

use super::{Hold, Node, ONE, Sketch, Term};

/// A weight times some nodes.
#[derive(Clone, Debug)]
pub(in crate::fit) struct Monomial {
    pub weight: f64,
    pub hold: Hold,
    /// In rising order.
    pub factors: Vec<usize>,
}

/// Makes the nodes for sums of monomials.
pub(in crate::fit) struct Builder(pub Sketch);

impl Monomial {
    fn of(node: usize) -> Self {
        Self { weight: 1.0, hold: Hold::Gauge, factors: vec![node] }
    }

    fn constant(weight: f64) -> Self {
        Self { weight, hold: Hold::Free, factors: Vec::new() }
    }

    fn times(mut self, weight: f64, hold: Hold) -> Self {
        (self.weight, self.hold) = (self.weight * weight, self.hold.max(hold));
        self
    }
}

impl Builder {
    /// Ends the sketch with this as its output.
    pub fn finish(mut self, mut form: Vec<Monomial>) -> Sketch {
        let offset = take_constant(&mut form);
        let top = self.collapse(form);
        let scaled = (!top.factors.is_empty()).then(|| Term::free(self.product(&top.factors), top.weight));
        self.0.push(Node::Sum(std::iter::once(Term::free(ONE, offset)).chain(scaled).collect()));
        self.0
    }

    fn product(&mut self, factors: &[usize]) -> usize {
        let multiply = |a: usize, b: usize| {
            let node = Node::Product(a.min(b), a.max(b));
            self.0.nodes.iter().position(|known| *known == node).unwrap_or_else(|| self.0.push(node))
        };
        factors.iter().copied().reduce(multiply).unwrap_or(ONE)
    }

    fn term(&mut self, monomial: &Monomial) -> Term {
        let source = self.product(&monomial.factors);
        Term { source, weight: monomial.weight, hold: if source == ONE { Hold::Free } else { monomial.hold } }
    }

    /// One monomial that equals their sum. The commonest factor is taken out first, which is Horner's rule.
    fn collapse(&mut self, form: Vec<Monomial>) -> Monomial {
        let (mut rest, mut done) = (Vec::<Monomial>::new(), Vec::new());
        for monomial in form {
            match rest.iter_mut().find(|known| known.factors == monomial.factors) {
                Some(known) => (known.weight, known.hold) = (known.weight + monomial.weight, Hold::Free),
                None => rest.push(monomial),
            }
        }
        rest.retain(|monomial| monomial.weight != 0.0);
        loop {
            let holders =
                |factor: &usize| rest.iter().filter(|monomial| monomial.factors.contains(factor)).count();
            let commonest = rest
                .iter()
                .flat_map(|monomial| &monomial.factors)
                .max_by_key(|factor| (holders(factor), usize::MAX - **factor));
            let Some(factor) = commonest.copied().filter(|factor| holders(factor) > 1) else { break };
            let mut inner: Vec<Monomial> =
                rest.extract_if(.., |monomial| monomial.factors.contains(&factor)).collect();
            let power = inner
                .iter()
                .map(|monomial| monomial.factors.iter().filter(|&&other| other == factor).count())
                .min()
                .unwrap_or(1);
            for monomial in &mut inner {
                let first = monomial.factors.partition_point(|&other| other < factor);
                monomial.factors.drain(first..first + power);
            }
            let mut outer = self.collapse(inner);
            outer.factors.extend(std::iter::repeat_n(factor, power));
            outer.factors.sort_unstable();
            done.push(outer);
        }
        done.append(&mut rest);
        if done.len() < 2 {
            return done.pop().unwrap_or(Monomial::constant(0.0));
        }
        let terms = done.iter().map(|monomial| self.term(monomial)).collect();
        Monomial::of(self.0.push(Node::Sum(terms)))
    }
}

fn take_constant(form: &mut Vec<Monomial>) -> f64 {
    form.extract_if(.., |monomial| monomial.factors.is_empty()).map(|monomial| monomial.weight).sum()
}

struct Rebuild<'a> {
    old: &'a Sketch,
    uses: Vec<usize>,
    builder: Builder,
    /// The nodes that are read more than once, and so stay whole.
    shared: Vec<Option<Monomial>>,
}

impl Rebuild<'_> {
    fn form(&mut self, at: usize) -> Vec<Monomial> {
        if let Some(known) = &self.shared[at] {
            return vec![known.clone()];
        }
        let form = match self.old.nodes[at] {
            Node::One => vec![Monomial::constant(1.0)],
            Node::Input(_) => vec![Monomial::of(at)],
            Node::Sum(ref terms) => {
                let scaled = |term: &Term| {
                    self.form(term.source)
                        .into_iter()
                        .map(|monomial| monomial.times(term.weight, term.hold))
                        .collect::<Vec<_>>()
                };
                terms.iter().filter(|term| term.weight != 0.0).flat_map(scaled).collect()
            }
            Node::Product(a, b) => {
                let (a, b) = (self.value(a), self.value(b));
                let mut factors = [a.factors, b.factors].concat();
                factors.sort_unstable();
                vec![Monomial { factors, ..a }.times(b.weight, b.hold)]
            }
            Node::Tanh(a) => vec![self.activated(a, Node::Tanh, libm::tanh)],
            Node::Relu(a) => vec![self.activated(a, Node::Relu, |x| x.max(0.0))],
            Node::Curve(a, ref spline) => {
                let mut argument = self.form(a);
                let offset = take_constant(&mut argument);
                vec![match self.builder.collapse(argument) {
                    inner if inner.factors.is_empty() => Monomial::constant(spline.value(offset)),
                    inner => {
                        let argument = self.builder.product(&inner.factors);
                        Monomial::of(
                            self.builder.0.push(Node::Curve(argument, spline.of_inner(offset, inner.weight))),
                        )
                    }
                }]
            }
        };
        if self.uses[at] < 2 {
            return form;
        }
        let mut whole = self.builder.collapse(form);
        if whole.factors.len() > 1 {
            whole.factors = vec![self.builder.product(&whole.factors)];
        }
        vec![self.shared[at].insert(whole).clone()]
    }

    fn value(&mut self, at: usize) -> Monomial {
        let form = self.form(at);
        self.builder.collapse(form)
    }

    fn activated(&mut self, at: usize, node: fn(usize) -> Node, function: fn(f64) -> f64) -> Monomial {
        let argument = self.value(at);
        let argument = match self.builder.term(&argument) {
            Term { source: ONE, weight, .. } => return Monomial::constant(function(weight)),
            term if term == Term::unit(term.source) => term.source,
            term => self.builder.0.push(Node::Sum(vec![term])),
        };
        Monomial::of(self.builder.0.push(node(argument)))
    }
}

impl Sketch {
    /// The sketch of one node. The nodes may be in any order. Sums that are read once merge into their readers.
    pub fn tidied(&self, output: usize) -> Self {
        let rebuild = |old: &Self, output: usize| {
            let builder = Builder(Self::new(old.inputs()));
            let mut rebuild =
                Rebuild { old, uses: old.uses_under(output), builder, shared: vec![None; old.nodes.len()] };
            let form = rebuild.form(output);
            rebuild.builder.finish(form)
        };
        // Taking a factor out can leave a sum within a sum, and a product by 0 can leave nodes unread.
        let once = rebuild(self, output);
        let twice = rebuild(&once, once.last());
        if twice.nodes.len() == once.nodes.len() { twice } else { twice.tidied(twice.last()) }
    }
}
