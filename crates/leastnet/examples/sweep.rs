//! Does a wider net get stuck on XOR less often?

use leastnet::{Classic, Engine, Settings};

fn main() -> leastnet::Result<()> {
    let with_width = |width| Settings {
        hidden: Some(vec![width]),
        lr: Some(5.0),
        epochs: Some(20_000),
        ..Classic::Xor.settings()
    };
    let sweep = Engine::default().sweep(&Classic::Xor.samples(), &[2, 3, 4].map(with_width), 2000)?;
    for group in &sweep.groups {
        let [low, high] = group.interval.map(|share| 100.0 * share);
        println!("{} hidden nodes: {low:.1}% to {high:.1}% converge", group.recipe.hidden[0]);
    }
    Ok(())
}
