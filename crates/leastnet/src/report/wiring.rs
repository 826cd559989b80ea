//! A net's nodes and weights as a diagram, and as equations.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::plot::{RAMP, level, regions};
use super::slice::Slice;
use super::{frames, short};
use crate::linear::extremes;
use crate::net::Feature;
use crate::text::figure;
use crate::{Activation, Column, Layer, Model, Net, Node, Predictor, Shape, Simd, Wiring};

const MOST_NODES: usize = 12;
const MOST_LAYERS: usize = 8;
const MOST_IN_EQUATIONS: usize = 600;
/// A node's square, the distance between nodes and between layers, and the room for headings.
const SIDE: usize = 32;
const PITCH: [usize; 2] = [150, 40];
const TOP: usize = 26;
const MOST_LETTERS: usize = 18;
const WIDTHS: usize = 8;

/// What the net reads or writes for these columns.
fn names(columns: &[Column]) -> Vec<String> {
    let name = |(at, feature): (usize, Feature)| match feature {
        Feature::Is(place) => columns[at].meaning.labels()[place as usize].clone(),
        Feature::Scaled { .. } => columns[at].name.clone(),
    };
    Column::all_features(columns).into_iter().map(name).collect()
}

/// The (layer, node) of each value that a layer reads, with the inputs as layer 0.
fn sources(shape: &Shape, depth: usize) -> impl Iterator<Item = (usize, usize)> {
    let width =
        move |layer: usize| if layer == 0 { shape.inputs() } else { shape.layers()[layer - 1].width() };
    (if shape.wiring() == Wiring::Cascade { 0 } else { depth }..=depth)
        .flat_map(move |layer| (0..width(layer)).map(move |node| (layer, node)))
}

/// A frame for each model. They all have one shape.
pub(super) fn diagram(models: &[&Model], slice: &Slice, remark: &str) -> Markup {
    let Some((model, Net { shape, .. })) = models.last().and_then(|model| Some((*model, model.net()?)))
    else {
        return html! {};
    };
    let layers = &shape.layers()[..shape.layers().len().min(MOST_LAYERS)];
    let widths: Vec<usize> = [shape.inputs()].into_iter().chain(layers.iter().map(Layer::width)).collect();
    let tallest = widths.iter().map(|&width| width.min(MOST_NODES)).max().unwrap_or(1);
    let ends = [(0, names(&model.inputs)), (shape.layers().len(), names(&model.outputs))];
    let margins = ends.each_ref().map(|(_, names)| {
        14 + 8 * names.iter().map(|name| name.chars().count().min(MOST_LETTERS)).max().unwrap_or(0)
    });
    let corner = |layer: usize, node: usize| {
        [
            margins[0] + layer * PITCH[0],
            TOP + (2 * node + tallest - widths[layer].min(MOST_NODES)) * PITCH[1] / 2,
        ]
    };
    let size = [margins[0] + margins[1] + layers.len() * PITCH[0] + SIDE, TOP + tallest * PITCH[1] + 14];
    let strongest: Vec<f32> = layers
        .iter()
        .map(|layer| {
            let weights = model
                .net()
                .into_iter()
                .flat_map(|net| &net.weights[layer.sums.biases().end..layer.sums.weights.end]);
            weights.fold(f32::MIN_POSITIVE, |most, weight| most.max(weight.abs()))
        })
        .collect();
    let points = slice.grid(if slice.axes.len() == 1 { SIDE / 2 + 1 } else { 8 });
    let frame = |model: &&Model| {
        let mut wires = BTreeMap::<(usize, bool), String>::new();
        for (depth, layer) in layers.iter().enumerate() {
            for sum in (0..layer.sums.width()).filter(|sum| sum % layer.width() < MOST_NODES) {
                let weights =
                    model.net().into_iter().flat_map(|net| layer.sums.column(&net.weights, sum).skip(1));
                for ((from, node), weight) in
                    sources(shape, depth).zip(weights).filter(|((_, node), _)| *node < MOST_NODES)
                {
                    let ([x, y], [end, height]) =
                        (corner(from, node), corner(depth + 1, sum % layer.width()));
                    let (reach, rise) = (end - x - SIDE, height as i64 - y as i64);
                    let width =
                        ((WIDTHS as f32 * weight.abs() / strongest[depth]).round() as usize).min(WIDTHS + 2);
                    *wires.entry((width, weight < 0.0)).or_default() +=
                        &format!("M{} {}c50 0 {} {rise} {reach} {rise}", x + SIDE, y + SIDE / 2, reach - 50);
                }
            }
        }
        let values = Predictor::new(model, Simd::default()).trace(&points);
        html! {
            @for ((width, is_negative), path) in wires {
                path.dots.(if is_negative { "c1" } else { "c0" }) d=(path) stroke-width=(0.2 + 0.5 * width as f64) opacity="0.65" {}
            }
            @for (layer, lines) in values.iter().enumerate().take(widths.len()) { @for (node, line) in lines.iter().enumerate().take(MOST_NODES) {
                @let [x, y] = corner(layer, node);
                g transform={"translate(" (x) " " (y) ")"} { (picture(line, layer.checked_sub(1).and_then(|depth| layers[depth].node.activation()), slice.axes.len())) }
            } }
        }
    };
    html! { figure.wide {
        figcaption { "The wiring" }
        div.scroll { svg viewBox={"0 0 " (size[0]) " " (size[1])} style={"width:100%;max-width:" (size[0] * 5 / 4) "px;min-width:" (size[0] * 4 / 5) "px"} role="img" aria-label="The wiring" {
            (frames(models.iter().map(frame)))
            @for (layer, &width) in widths.iter().enumerate() {
                @let middle = corner(layer, 0)[0] + SIDE / 2;
                text x=(middle) y="14" text-anchor="middle" { @if layer == 0 { "inputs" } @else { (layers[layer - 1].node) } }
                @if width > MOST_NODES { text x=(middle) y=(size[1] - 6) text-anchor="middle" { "and " (width - MOST_NODES) " more" } }
            }
            @for (layer, names) in ends.iter().filter(|(layer, _)| *layer < widths.len()) { @for (node, name) in names.iter().enumerate().take(MOST_NODES) {
                @let [x, y] = corner(*layer, node);
                text.name x=(if *layer == 0 { x - 6 } else { x + SIDE + 6 }) y=(y + SIDE / 2 + 4) text-anchor=(if *layer == 0 { "end" } else { "start" }) { (short(name, MOST_LETTERS)) }
            } }
        } }
        div.legend { span { i.c0 {} "positive weight" } span { i.c1 {} "negative weight" } }
        p {
            "A line's width shows its weight, beside the largest of its layer. Each square shows what the node computes, over the same inputs as the model's own plot. "
            (remark) @if layers.len() < shape.layers().len() { " Only the first " (MOST_LAYERS) " layers are drawn." }
        }
        @if shape.parameters() <= MOST_IN_EQUATIONS { details { summary { "What each node computes, as equations" } pre { (equations(model)) } } }
    } }
}

/// A node's values over a slice: a curve for one axis, and colours for two.
fn picture(values: &[f32], activation: Option<Activation>, axes: usize) -> Markup {
    let [low, high] = match activation {
        Some(Activation::Tanh | Activation::Softsign) => [-1.0, 1.0],
        Some(Activation::Sigmoid) => [0.0, 1.0],
        _ => extremes(values.iter().map(|&value| value.into())),
    };
    let shares = values.iter().map(|&value| {
        if high > low { ((f64::from(value) - low) / (high - low)).clamp(0.0, 1.0) } else { 0.5 }
    });
    if axes == 2 {
        let levels: Vec<_> = shares.map(level).collect();
        return html! { g.cells transform={"scale(" (SIDE / 8) ")"} { @for (level, path) in regions(&levels, 8) { path d=(path) fill=(RAMP[level]) {} } } };
    }
    let places = shares
        .enumerate()
        .filter(|(_, share)| !share.is_nan())
        .map(|(at, share)| format!("{} {:.1} ", 2 * at, 3.0 + (SIDE - 6) as f64 * (1.0 - share)));
    html! { rect.grid width=(SIDE) height=(SIDE) style="fill:var(--panel)" {} polyline.line.ink points=(places.collect::<String>()) {} }
}

fn equations(model: &Model) -> String {
    let Some(Net { shape, weights, .. }) = model.net() else { return String::new() };
    let name = |(layer, node): (usize, usize)| match layer {
        0 => format!("x{}", node + 1),
        _ if layer == shape.layers().len() => format!("out{}", node + 1),
        _ => format!("h{layer}_{}", node + 1),
    };
    let mut lines = Vec::new();
    for (at, (column, feature)) in Column::all_features(&model.inputs).into_iter().enumerate() {
        let column = &model.inputs[column];
        lines.push(match feature {
            Feature::Scaled { offset, gain } => {
                format!("x{} = ({} - {}) * {}", at + 1, short(&column.name, 60), offset as f32, figure(gain))
            }
            Feature::Is(place) => {
                format!("x{} = 1 if {}, else 0", at + 1, short(&column.describe_value(place), 80))
            }
        });
    }
    for (depth, layer) in shape.layers().iter().enumerate() {
        let sum = |sum: usize| {
            let factors = [String::new()]
                .into_iter()
                .chain(sources(shape, depth).map(|source| format!(" * {}", name(source))));
            layer
                .sums
                .column(weights, sum)
                .zip(factors)
                .map(|(weight, factor)| figure(weight.into()) + &factor)
                .collect::<Vec<_>>()
                .join(" + ")
        };
        lines.extend((0..layer.width()).map(|node| {
            let value = match layer.node {
                Node::Dense(Activation::Linear) => sum(node),
                Node::Product => format!("({}) * ({})", sum(node), sum(layer.width() + node)),
                Node::Dense(activation) => format!("{activation}({})", sum(node)),
                _ => format!("its own curve of ({})", sum(node)),
            };
            format!("{} = {value}", name((depth + 1, node)))
        }));
    }
    lines.extend(model.outputs.iter().enumerate().map(|(at, output)| match model.classes() {
        [] => format!(
            "{} = {} + {} * out{}",
            short(&output.name, 60),
            output.offset as f32,
            figure(output.scale),
            at + 1
        ),
        [_, second] => format!("P({}) = sigmoid(out1)", short(second, 60)),
        _ => "probabilities = softmax(out)".into(),
    }));
    lines.join("\n").replace("+ -", "- ").replace("- -", "+ ")
}
