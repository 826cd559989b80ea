//! The program as users call it.

mod faults;
mod fit;
mod limits;
mod nets;
mod shell;
mod sweeps;
mod tables;
mod views;
