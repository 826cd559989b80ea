//! The mean of several nets as one wider net.

use crate::{Layer, Result, Shape};

/// The members share the inputs, and stand side by side in each hidden layer. The output layer averages them.
///
/// For more than one, the shape must be a chain of dense layers with a linear output.
pub(super) fn shape(member: &Shape, count: usize) -> Result<Shape> {
    let widen = |layer: &Layer| {
        (layer.width().saturating_mul(if layer == member.last() { 1 } else { count }), layer.node)
    };
    Shape::new(member.inputs(), member.layers().iter().map(widen), member.wiring())
}

pub(super) fn mean(shape: &Shape, members: &[&[f32]]) -> Result<(Shape, Vec<f32>)> {
    if let [only] = members {
        return Ok((shape.clone(), only.to_vec()));
    }
    let (count, last, wide) = (members.len(), shape.layers().len() - 1, self::shape(shape, members.len())?);
    let mut weights = vec![0.0; wide.parameters()];
    for (depth, (layer, into)) in shape.layers().iter().zip(wide.layers()).enumerate() {
        let share = if depth < last { 1.0 } else { (count as f32).recip() };
        for (member, own) in members.iter().enumerate() {
            let first_sum = if depth < last { member * layer.width() } else { 0 };
            for (read, line) in own[layer.sums.weights.clone()].chunks(layer.width()).enumerate() {
                let read = if read == 0 || depth == 0 { read } else { read + member * layer.fan_in() };
                let slots = &mut weights[into.sums.weights.start + read * into.width() + first_sum..];
                slots.iter_mut().zip(line).for_each(|(slot, weight)| *slot += share * weight);
            }
        }
    }
    Ok((wide, weights))
}
