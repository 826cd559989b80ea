//! A sketch as equations for people.

use super::{Node, ONE, Sketch, Term};
use crate::fit::Goal;

/// A curve is shown by its values at this many points.
const POINTS: usize = 5;

/// To five digits.
fn number(value: f64) -> String {
    let rounded: f64 = format!("{value:.4e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// Such as `0.5 - 2*a + b`.
fn sum(terms: &[Term], scale: f64, texts: &[String]) -> String {
    let mut text = String::new();
    for term in terms {
        let (weight, source) = (term.weight * scale, &texts[term.source]);
        text += [["", "-"], [" + ", " - "]][usize::from(!text.is_empty())][usize::from(weight < 0.0)];
        text += &match number(weight.abs()) {
            constant if term.source == ONE => constant,
            unit if unit == "1" => source.clone(),
            factor => format!("{factor}*{source}"),
        };
    }
    text
}

impl Sketch {
    /// In the user's units, and in the notation of formulas. Sums and shared values get a line each.
    pub fn equations(&self, goal: &Goal) -> Vec<String> {
        let (uses, mut texts, mut lines, mut notes) =
            (self.uses_under(self.last()), Vec::<String>::new(), Vec::new(), Vec::new());
        let mut named = 0;
        for (at, node) in self.nodes[..self.last()].iter().enumerate() {
            let text = match *node {
                Node::One => "1".into(),
                Node::Input(input) => {
                    let (feed, name) = (goal.feeds[input], &goal.ports[input].name);
                    let centred = format!(
                        "({name} {} {})",
                        if feed.centre < 0.0 { '+' } else { '-' },
                        feed.centre.abs() as f32
                    );
                    let line = format!(
                        "{name}' = {}/{}",
                        if feed.centre == 0.0 { name } else { &centred },
                        number(feed.gain.recip())
                    );
                    let is_plain = feed.centre == 0.0 && number(feed.gain) == "1";
                    lines.extend((uses[at] > 0 && !is_plain).then_some(line));
                    texts.push(if is_plain { name.clone() } else { format!("{name}'") });
                    continue;
                }
                Node::Sum(ref terms) => sum(terms, 1.0, &texts),
                Node::Product(a, b) => format!("{}*{}", texts[a], texts[b]),
                Node::Tanh(a) => format!("tanh({})", texts[a]),
                Node::Relu(a) => format!("max(0, {})", texts[a]),
                Node::Curve(a, ref spline) => {
                    let [low, high] = spline.range;
                    let values: Vec<String> = (0..POINTS)
                        .map(|step| {
                            number(spline.value(low + (high - low) * step as f64 / (POINTS - 1) as f64))
                        })
                        .collect();
                    notes.push(format!(
                        "f{} is a table over {} to {}, through {}",
                        notes.len() + 1,
                        number(low),
                        number(high),
                        values.join(", ")
                    ));
                    format!("f{}({})", notes.len(), texts[a])
                }
            };
            if at != ONE && (uses[at] > 1 || matches!(node, Node::Sum(_))) {
                named += 1;
                lines.push(format!("n{named} = {text}"));
                texts.push(format!("n{named}"));
            } else {
                texts.push(text);
            }
        }
        lines.push(format!(
            "{} = {}",
            goal.problem.names[goal.target],
            sum(self.nodes[self.last()].terms(), goal.budget.amount(), &texts)
        ));
        lines.extend(notes);
        lines
    }
}
