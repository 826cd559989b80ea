//! Trains on numbers that the program holds, and predicts in the same units.

use leastnet::{Engine, Samples, Settings};

fn main() -> leastnet::Result<()> {
    // The speed of sound in air, in m/s, from the temperature in °C.
    let cells = (-40..=60).map(f64::from).flat_map(|t| [t, 331.3 * (1.0 + t / 273.15).sqrt()]).collect();
    let samples = Samples::new(&["celsius"], &["speed"], cells)?;

    let trained = Engine::default().train(&samples, &Settings::default())?;
    println!("a {} net, within {:.1e} m/s", trained.shape, trained.train.max_error);
    println!("at 21.5 °C: {:.2} m/s", trained.model.predict(&[21.5])?[0]);
    Ok(())
}
