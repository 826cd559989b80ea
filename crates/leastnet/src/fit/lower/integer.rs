//! Chooses a binary point for each value of a sketch.
//!
//! A value is its code × 2^exponent, and every operand fits 16 bits. Each node has a span of exponents at which it
//! fits, is precise enough and needs no shift of its own. Its reader picks the one that saves the reader a shift.

use super::curves::Curve;
use super::{Layout, Precision, Slot};
use crate::fit::Goal;
use crate::fit::sketch::{Node, ONE, Profile, Sketch, Term};
use crate::fixed::{Op, Program, Word};

/// The exponents of the argument and the value in the table of tanh.
pub(super) const TANH_EXPONENTS: [i32; 2] = [-12, -14];

/// The finest and the coarsest exponent.
type Span = [i32; 2];

pub(super) struct Lowering<'a> {
    pub sketch: &'a Sketch,
    pub profile: &'a Profile,
    pub goal: &'a Goal<'a>,
    pub precision: Precision,
    pub program: Program,
    pub curves: Vec<Curve>,
    /// The number of the table of tanh, once there is one.
    pub tanh: Option<usize>,
    pub spans: Vec<Span>,
    pub shortfall: f64,
    slots: Vec<Slot>,
    uses: Vec<usize>,
    starts: Vec<usize>,
    /// Each node's operation and exponent, once it is made.
    made: Vec<Option<(usize, i32)>>,
}

pub(super) fn lay_out(sketch: &Sketch, profile: &Profile, goal: &Goal, precision: Precision) -> Layout {
    let (program, uses, made) =
        (Program::new(goal.word), sketch.uses_under(sketch.last()), vec![None; sketch.nodes.len()]);
    let (curves, spans, slots) = (Vec::new(), Vec::new(), Vec::new());
    let mut lowering = Lowering {
        sketch,
        profile,
        goal,
        precision,
        program,
        curves,
        tanh: None,
        spans,
        shortfall: 0.0,
        slots,
        uses,
        starts: sketch.starts(),
        made,
    };
    for at in 0..sketch.last() {
        let span = lowering.span(at);
        lowering.spans.push(if lowering.uses[at] > 1 { [lowering.preferred(span); 2] } else { span });
    }
    let (output, step) = match sketch.nodes[sketch.last()].terms().get(1) {
        None => (lowering.program.push(Op::Constant(0.0)), 1.0),
        Some(top) => {
            // The output's own rounding is the one that no other can make up for.
            let span = lowering.spans[top.source];
            let exponent = (lowering.preferred(span) - 1)
                .max(span[0])
                .max(lowering.finest(top.source, top.weight < 0.0));
            let value = lowering.make(top.source, exponent);
            (lowering.program.total(vec![(value, top.weight < 0.0)]), power(exponent).copysign(top.weight))
        }
    };
    lowering.program.outputs.push(output);
    Layout {
        program: lowering.program,
        slots: lowering.slots,
        curves: lowering.curves,
        step,
        shortfall: lowering.shortfall,
    }
}

pub(super) fn power(exponent: i32) -> f64 {
    libm::ldexp(1.0, exponent)
}

/// log₂, kept far from overflow for 0 and infinity.
fn bits(value: f64) -> f64 {
    libm::log2(value.abs()).clamp(-2000.0, 2000.0)
}

fn shift_of(term: &Term) -> i32 {
    bits(term.weight).round() as i32
}

impl Lowering<'_> {
    fn is_narrow(&self) -> bool {
        self.goal.word == Word::I16
    }

    /// Precision is free in 16 bits. In 32, coarse values have small constants, which are cheaper.
    fn preferred(&self, span: Span) -> i32 {
        span[usize::from(!self.is_narrow())]
    }

    /// The finest exponent at which a node fits 16 bits.
    pub fn finest(&self, at: usize, is_negated: bool) -> i32 {
        let behaviour = &self.profile.nodes[at];
        let size = match self.sketch.nodes[at] {
            Node::Input(input) => return self.goal.feeds[input].exponent + i32::from(is_negated),
            Node::Product(..) if self.is_narrow() => return self.product_span(at)[0],
            Node::Sum(_) if self.is_narrow() => behaviour.peak,
            _ => behaviour.magnitude(),
        };
        bits(size * (1.0 + 2.0 * self.precision.headroom) / 32_700.0).ceil() as i32
    }

    /// The coarsest exponent at which a node is precise enough.
    fn coarsest(&self, at: usize) -> i32 {
        bits(self.precision.rounding / self.profile.nodes[at].effect.max(1e-300)).floor() as i32
    }

    /// The exponents that a product can have before any shift.
    fn product_span(&self, at: usize) -> Span {
        let operands = self.sketch.nodes[at].operands().map(|operand| self.spans[operand]);
        operands.fold([if self.is_narrow() { 15 } else { 0 }; 2], |sum, span| {
            [sum[0] + span[0], sum[1] + span[1]]
        })
    }

    fn span(&self, at: usize) -> Span {
        let finest = self.finest(at, false);
        let coarsest = self.coarsest(at).clamp(finest, finest + 14);
        match self.sketch.nodes[at] {
            Node::One => [0, 0],
            // Raw readings use few bits, and 16-bit fractions need them at the top.
            Node::Input(_) if self.is_narrow() => [-15; 2],
            Node::Input(_) => [finest; 2],
            Node::Tanh(_) => [TANH_EXPONENTS[1]; 2],
            Node::Relu(a) => self.spans[a],
            Node::Curve(..) => [
                finest + i32::from(self.precision.rounding > 0.0),
                coarsest.max(finest + i32::from(self.precision.rounding > 0.0)),
            ],
            Node::Product(..) if self.is_narrow() => [finest, coarsest.min(self.product_span(at)[1])],
            Node::Product(..) => [finest, coarsest].map(|end| end.max(self.product_span(at)[0])),
            Node::Sum(ref terms) if self.is_narrow() => {
                let natural = |term: &Term| {
                    self.spans[term.source][0]
                        + if term.is_free() { bits(1.02 * term.weight).ceil() as i32 } else { shift_of(term) }
                };
                [
                    terms
                        .iter()
                        .filter(|term| term.source != ONE)
                        .map(natural)
                        .fold(finest, i32::max)
                        .min(coarsest),
                    coarsest,
                ]
            }
            Node::Sum(_) => [finest, coarsest],
        }
    }

    /// The operation that gives a node at this exponent.
    pub fn make(&mut self, at: usize, exponent: i32) -> usize {
        let (value, has) = self.made[at].unwrap_or_else(|| {
            let natural = exponent.clamp(self.spans[at][0], self.spans[at][1]);
            (self.build(at, natural), natural)
        });
        self.made[at] = Some((value, has));
        self.shifted(value, has - exponent)
    }

    pub fn shifted(&mut self, value: usize, by: i32) -> usize {
        match by {
            0 => value,
            // An 8-bit chip would shift in a loop.
            -7..=-3 if self.is_narrow() => self.program.with_constant(Op::Fraction, value, power(15 + by)),
            _ => self
                .program
                .push(Op::Shift(value, if self.is_narrow() { by.clamp(-14, 14) } else { by.clamp(-30, 30) })),
        }
    }

    fn build(&mut self, at: usize, exponent: i32) -> usize {
        match self.sketch.nodes[at] {
            Node::One => self.program.push(Op::Constant(1.0)),
            Node::Input(input) => {
                let (code, feed) = (self.goal.read_input(&mut self.program, input), self.goal.feeds[input]);
                let centred = if feed.middle == 0 {
                    code
                } else {
                    self.program.with_constant(Op::Add, code, -f64::from(feed.middle))
                };
                self.shifted(centred, feed.exponent - exponent)
            }
            Node::Sum(ref terms) => self.sum(at, terms, exponent),
            Node::Product(..) => {
                let span = self.product_span(at);
                let unshifted = exponent.clamp(span[0], span[1]);
                let product = self.product(at, unshifted);
                self.shifted(product, unshifted - exponent)
            }
            Node::Relu(a) => {
                let argument = self.make(a, exponent);
                self.program.push(Op::Clamp(argument, Some(0.0), None))
            }
            Node::Tanh(a) => self.tanh(a),
            Node::Curve(a, _) => self.curve(at, a, exponent),
        }
    }

    /// For an exponent within the product's span.
    fn product(&mut self, at: usize, exponent: i32) -> usize {
        let Node::Product(a, b) = self.sketch.nodes[at] else {
            unreachable!("only products have a product's span")
        };
        let both = exponent - if self.is_narrow() { 15 } else { 0 };
        let of_a = ((both + self.spans[a][0] - self.spans[b][0]) / 2)
            .clamp(both - self.spans[b][1], both - self.spans[b][0])
            .clamp(self.spans[a][0], self.spans[a][1]);
        // The later node is the deeper one. Making it first keeps fewer values alive.
        let (b, a) = (self.make(b, both - of_a), self.make(a, of_a));
        self.program.push(if self.is_narrow() { Op::Fraction(b, a) } else { Op::Multiply(b, a) })
    }

    fn slot(&mut self, at: usize, place: usize, quantum: f64) -> usize {
        let (terms, op) = (self.sketch.nodes[at].terms(), self.program.push(Op::Constant(0.0)));
        let parameter = self.starts[at] + terms[..place].iter().filter(|term| term.is_free()).count();
        self.slots.push(Slot { parameter, op, quantum, is_factor: terms[place].source != ONE });
        op
    }

    fn is_lone_product(&self, at: usize) -> bool {
        matches!(self.sketch.nodes[at], Node::Product(..)) && self.uses[at] == 1
    }

    /// In 32 bits, the terms that are finer than the result are added first, and shifted once.
    fn sum(&mut self, at: usize, terms: &[Term], exponent: i32) -> usize {
        let mut order: Vec<usize> = (0..terms.len()).collect();
        order.sort_by_key(|&place| std::cmp::Reverse(terms[place].source));
        let wide_span = |term: &Term| match self.spans[term.source] {
            _ if term.source == ONE || self.is_narrow() => None,
            [_, source] if term.is_free() => {
                let effect = self.profile.nodes[at].effect * self.profile.nodes[term.source].magnitude();
                Some([
                    i32::MIN,
                    source
                        + bits(self.precision.rounding * self.precision.weights / effect.max(1e-300)).floor()
                            as i32,
                ])
            }
            _ if self.is_lone_product(term.source) => {
                Some(self.product_span(term.source).map(|end| end + shift_of(term)))
            }
            span => Some(span.map(|end| end + shift_of(term))).filter(|span| span[1] < exponent),
        };
        let spans: Vec<Option<Span>> = terms.iter().map(wide_span).collect();
        let wide = self.wide_exponent(at, terms, &spans, exponent);
        let (early, late): (Vec<usize>, Vec<usize>) =
            order.into_iter().partition(|&place| spans[place].is_some());
        let mut total = None;
        for (places, exponent, shift) in [(early, wide, wide - exponent), (late, exponent, 0)] {
            // Terms with a plus sign go first, so that nothing needs negating.
            let is_negative = |place: usize| terms[place].weight < 0.0 && !terms[place].is_free();
            let lead = places.iter().position(|&place| !is_negative(place)).filter(|_| total.is_none());
            let places = lead
                .into_iter()
                .chain((0..places.len()).filter(|&turn| Some(turn) != lead))
                .map(|turn| places[turn]);
            for place in places {
                let value = self.term(at, place, exponent, spans[place].is_some());
                total = Some(
                    self.program.total(
                        total
                            .map(|total| (total, false))
                            .into_iter()
                            .chain([(value, is_negative(place))])
                            .collect(),
                    ),
                );
            }
            total = total.map(|total| self.shifted(total, shift));
        }
        total.unwrap_or_else(|| self.program.push(Op::Constant(0.0)))
    }

    /// The exponent of a 32-bit sum with the fewest shifts and large constants.
    fn wide_exponent(&self, at: usize, terms: &[Term], spans: &[Option<Span>], result: i32) -> i32 {
        let finest = bits(self.profile.nodes[at].peak * (1.0 + 2.0 * self.precision.headroom) / power(31))
            .ceil() as i32;
        let wide = || terms.iter().zip(spans).filter_map(|(term, span)| Some((term, (*span)?)));
        let coarsest = wide()
            .filter(|(term, _)| term.is_free())
            .map(|(_, span)| span[1])
            .fold(result, i32::min)
            .max(finest);
        let price = |exponent: i32| {
            let of_term = |(term, span): (&Term, Span)| match term.is_free() {
                true => usize::from(term.weight.abs() * power(self.spans[term.source][1] - exponent) > 255.0),
                false => 2 * usize::from(exponent < span[0] || exponent > span[1]),
            };
            wide().map(of_term).sum::<usize>() + 2 * usize::from(exponent != result)
        };
        (finest.max(coarsest - 24)..=coarsest)
            .rev()
            .min_by_key(|&exponent| price(exponent))
            .unwrap_or(coarsest)
    }

    /// A term at this exponent. One that is held comes without its sign.
    fn term(&mut self, at: usize, place: usize, exponent: i32, is_wide: bool) -> usize {
        let term = self.sketch.nodes[at].terms()[place];
        let (wanted, source) = (exponent - shift_of(&term), self.preferred(self.spans[term.source]));
        if term.source == ONE {
            self.slot(at, place, power(exponent))
        } else if term.is_free() && self.is_narrow() {
            let excess = (source + bits(1.02 * term.weight).ceil() as i32 - exponent).max(0);
            let (value, factor) = (
                self.make(term.source, source),
                self.slot(at, place, power(exponent + excess - source - 15)),
            );
            let product = self.program.push(Op::Fraction(value, factor));
            self.shifted(product, excess)
        } else if term.is_free() {
            let (value, factor) =
                (self.make(term.source, source), self.slot(at, place, power(exponent - source)));
            self.program.push(Op::Multiply(value, factor))
        } else if is_wide && self.is_lone_product(term.source) {
            let span = self.product_span(term.source);
            let product = self.product(term.source, wanted.clamp(span[0], span[1]));
            self.shifted(product, wanted.clamp(span[0], span[1]) - wanted)
        } else {
            self.make(term.source, wanted)
        }
    }
}
