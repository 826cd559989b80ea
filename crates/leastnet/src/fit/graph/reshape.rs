//! Changes that the first-order model cannot rank: another kind of node, or another node in its place.

use super::curve::{self, Basis, Kinds, MOST_PIECES};
use super::grow::solve;
use super::survey::Survey;
use crate::fit::sketch::{Node, ONE, Sketch, Term};
use crate::linear::dot;
use crate::random::Random;

/// Gives a curve more or fewer pieces or makes it a polynomial, or frees the shape of a fixed activation.
pub(super) fn change_kind(survey: &Survey, kinds: Kinds, random: &mut Random) -> Option<(Sketch, usize)> {
    let nodes = &survey.sketch.nodes;
    let curves: Vec<usize> = survey
        .targets
        .iter()
        .copied()
        .filter(|&at| matches!(nodes[at], Node::Curve(..) | Node::Tanh(_) | Node::Relu(_)))
        .collect();
    let target = *curves.get(random.below(curves.len()))?;
    let argument = nodes[target].operands().next()?;
    let pieces = if let Node::Curve(_, spline) = &nodes[target] { spline.pieces() } else { 6 };
    let basis = match random.below(8) {
        0..=2 if kinds.splines && pieces < MOST_PIECES => {
            Basis::Spline((pieces + 1 + pieces / 2).min(MOST_PIECES))
        }
        3 if kinds.splines => Basis::Spline((2 * pieces / 3).max(2)),
        4 => kinds.draw(random),
        _ => Basis::Polynomial(1 + random.below(if kinds.products { 5 } else { 1 })),
    };
    let function = |x: f64| match &nodes[target] {
        Node::Curve(_, spline) => spline.value(x),
        Node::Tanh(_) => libm::tanh(x),
        _ => x.max(0.0),
    };
    Some(
        survey.replacing(target, |sketch| {
            curve::add(sketch, argument, survey.range(argument), basis, function)
        }),
    )
}

/// Replaces a node by the weighted sum of a few others that is most like it, which can free all that fed it.
pub(super) fn substitute(survey: &Survey, random: &mut Random) -> Option<(Sketch, usize)> {
    let inner = &survey.targets[survey.targets.partition_point(|&at| at <= survey.sketch.inputs())..];
    let mut draw = || inner.get(random.below(inner.len())).copied().filter(|at| survey.sources.contains(at));
    let target = draw().or_else(&mut draw).or_else(&mut draw)?;
    let felt = |node: usize| {
        survey.values[node]
            .iter()
            .zip(&survey.effects[target])
            .map(|(value, effect)| value * effect)
            .collect::<Vec<f64>>()
    };
    let (wanted, mut chosen) = (felt(target), vec![(ONE, felt(ONE))]);
    let fit = |columns: &[&[f64]]| {
        let line = |(row, a): (usize, &&[f64])| {
            columns
                .iter()
                .enumerate()
                .map(|(at, b)| dot(a, b) * if at == row { 1.0 + 1e-10 } else { 1.0 })
                .chain([dot(a, &wanted)])
                .collect()
        };
        let weights = solve(columns.iter().enumerate().map(line).collect());
        (
            columns.iter().zip(&weights).map(|(column, weight)| weight * dot(column, &wanted)).sum::<f64>(),
            weights,
        )
    };
    let mut weights = fit(&[&chosen[0].1]).1;
    // A sum would only be rebuilt from its own terms.
    let is_other = |source: &usize| {
        *source != target
            && survey.may_read(target, *source)
            && survey.sketch.nodes[target]
                .terms()
                .iter()
                .all(|term| term.source != *source || *source <= survey.sketch.inputs())
    };
    for _ in 0..[0, 1, 1, 1, 2, 2][random.below(6)] {
        let with = |source: usize| {
            let column = felt(source);
            let (explained, weights) =
                fit(&chosen.iter().map(|(_, column)| &column[..]).chain([&column[..]]).collect::<Vec<_>>());
            explained.is_finite().then_some((explained, weights, (source, column)))
        };
        let best = survey
            .sources
            .iter()
            .copied()
            .filter(is_other)
            .filter_map(with)
            .max_by(|a, b| a.0.total_cmp(&b.0))?;
        weights = best.1;
        chosen.push(best.2);
    }
    let terms = chosen.iter().zip(weights).map(|((source, _), weight)| Term::free(*source, weight)).collect();
    Some(survey.replacing(target, |sketch| sketch.push(Node::Sum(terms))))
}

/// Replaces a node by a curve of one value that it depends on, or that is at hand.
pub(super) fn condense(survey: &Survey, kinds: Kinds, random: &mut Random) -> Option<(Sketch, usize)> {
    const DEGREE: usize = 5;
    let target = survey
        .targets
        .get(random.below(survey.targets.len()))
        .copied()
        .filter(|&at| at > survey.sketch.inputs())?;
    let felt = &survey.effects[target];
    let wanted: Vec<f64> =
        survey.values[target].iter().zip(felt).map(|(value, effect)| value * effect).collect();
    let fit = |source: usize| {
        let [low, high] = survey.range(source);
        let mut powers = vec![felt.clone()];
        for degree in 0..DEGREE {
            powers.push(
                powers[degree]
                    .iter()
                    .zip(&survey.values[source])
                    .map(|(power, x)| power * (2.0 * (x - low) / (high - low) - 1.0))
                    .collect(),
            );
        }
        let weights = solve(
            powers.iter().map(|a| powers.iter().chain([&wanted]).map(|b| dot(a, b)).collect()).collect(),
        );
        let explained =
            powers.iter().zip(&weights).map(|(power, weight)| weight * dot(power, &wanted)).sum::<f64>();
        explained.is_finite().then_some((explained, source, weights))
    };
    let is_other =
        |source: &usize| *source != target && survey.may_read(target, *source) && random.below(2) == 0;
    let (_, source, weights) =
        survey.sources.iter().copied().filter(is_other).filter_map(fit).max_by(|a, b| a.0.total_cmp(&b.0))?;
    let range @ [low, high] = survey.range(source);
    let function = |x: f64| {
        weights.iter().rev().fold(0.0, |sum, weight| sum * (2.0 * (x - low) / (high - low) - 1.0) + weight)
    };
    Some(survey.replacing(target, |sketch| curve::add(sketch, source, range, kinds.draw(random), function)))
}
