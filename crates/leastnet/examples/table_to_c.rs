//! Reads a table and writes C: `cargo run --release --example table_to_c -- data.csv model.c`

use std::path::PathBuf;

use leastnet::{Engine, Selection, Settings, Table, TableOptions};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [table, code] = &paths[..] else { return Err("give a table, and a file to write".into()) };

    let samples = Table::open(table, &TableOptions::default())?.samples(&Selection::default())?;
    let trained = Engine::default().train(&samples, &Settings::default())?;
    trained.model.export(code)?;
    println!("RMSE {:.3}", trained.holdout.unwrap_or(trained.train).rmse);
    Ok(())
}
