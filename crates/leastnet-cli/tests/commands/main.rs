//! The program as users call it.

mod fit;
mod nets;
mod shell;
mod tables;
mod views;
