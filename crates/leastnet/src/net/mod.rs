//! What a net is: shapes, node kinds, activations, scaling and the forward pass.

mod activation;
mod column;
mod node;
mod shape;
mod softmax;
mod tile;

pub use activation::Activation;
pub(crate) use activation::with_constant;
pub use column::Column;
pub(crate) use column::{ANY_VALUE, Feature, Scaling};
pub use node::{Node, NodeKind};
pub(crate) use shape::Matrix;
pub use shape::{Layer, MOST_PARAMETERS, Shape, Wiring};
pub(crate) use softmax::Softmax;
pub(crate) use tile::Tile;
