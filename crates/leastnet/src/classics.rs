//! The two experiments that most people meet first.

use crate::{Activation, Optimizer, Samples, Settings};

/// A textbook experiment: sigmoid nodes, trained by online backpropagation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Classic {
    /// Exclusive or on a 2-2-1 net.
    Xor,
    /// sin(x) at 0.1, 0.2, … 1.0 on a 1-1-1 net.
    Sine,
}

impl Classic {
    /// Its table.
    pub fn samples(self) -> Samples {
        let names = |names: &[&str]| names.iter().map(ToString::to_string).collect();
        let (inputs, cells) = match self {
            Self::Xor => (&["a", "b"][..], vec![0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 0.0]),
            Self::Sine => {
                (&["x"][..], (1..=10).map(|i| f64::from(i) / 10.0).flat_map(|x| [x, libm::sin(x)]).collect())
            }
        };
        Samples::unchecked(names(inputs), names(&["y"]), cells)
    }

    /// Its net and its training.
    pub fn settings(self) -> Settings {
        let (hidden, lr, epochs, stop_loss) = match self {
            Self::Xor => (2, 0.1, 1_000_000, Some(1e-4)),
            Self::Sine => (1, 1.0, 10_000, None),
        };
        Settings {
            hidden: Some(vec![hidden]),
            activation: Activation::Sigmoid,
            output_activation: Activation::Sigmoid,
            optimizer: Some(Optimizer::Sgd),
            lr: Some(lr),
            batch: Some(1),
            epochs: Some(epochs),
            stop_loss,
            plain: true,
            ..Settings::default()
        }
    }
}
