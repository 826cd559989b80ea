//! The `leastnet` command: arguments and presentation. The library does the work.

mod args;
mod commands;
mod console;
mod watch;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;
use leastnet::Error;

use args::Cli;

const FAILED: u8 = 1;
const BAD_USAGE: u8 = 2;
const BUDGET_NOT_MET: u8 = 3;
/// 128 + SIGINT, as shells report it.
const INTERRUPTED: u8 = 130;

fn main() -> ExitCode {
    let Cli { command, common } = Cli::parse();
    let outcome = commands::run(command, &common);
    // A GPU that fails stops the work, and whatever follows from that is not the cause.
    let failure = watch::gpu_use().and_then(|used| used.failure);
    let error = match failure.map_or(outcome, |failure| Err(Error::Device(failure).into())) {
        Ok(_) if watch::was_interrupted() => return INTERRUPTED.into(),
        Ok(is_met) => return if is_met { ExitCode::SUCCESS } else { BUDGET_NOT_MET.into() },
        Err(error) => error,
    };
    let status = match error.downcast_ref() {
        // A reader such as `head` has all that it wants.
        Some(Error::Io { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
        Some(Error::Setting { .. }) => BAD_USAGE,
        Some(Error::Interrupted) => INTERRUPTED,
        _ => FAILED,
    };
    console::aside(&format!("error: {error:#}"));
    status.into()
}
