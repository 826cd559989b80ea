//! The `leastnet` command: arguments and presentation. The library does the work.

mod args;
mod commands;
mod console;
mod watch;

use std::ffi::OsString;
use std::io::ErrorKind;

use clap::Parser;
use leastnet::Error;

use args::Cli;

const DONE: u8 = 0;
const FAILED: u8 = 1;
const BAD_USAGE: u8 = 2;
const BUDGET_NOT_MET: u8 = 3;
/// 128 + SIGINT, as shells report it.
const INTERRUPTED: u8 = 130;

/// Runs a command line, whose first word is the name of the program, and returns the exit status.
///
/// It takes over Ctrl-C, and may end the process, so call it once.
pub fn run(words: Vec<OsString>) -> u8 {
    let Cli { command, mut common } = Cli::parse_from(&words);
    common.words = words.iter().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let outcome = commands::run(command, &common);
    // A GPU that fails stops the work, and whatever follows from that is not the cause.
    let failure = watch::gpu_use().and_then(|used| used.failure);
    let error = match failure.map_or(outcome, |failure| Err(Error::Device(failure).into())) {
        Ok(_) if watch::was_interrupted() => return INTERRUPTED,
        Ok(is_met) => return if is_met { DONE } else { BUDGET_NOT_MET },
        Err(error) => error,
    };
    let status = match error.downcast_ref() {
        // A reader such as `head` has all that it wants.
        Some(Error::Io { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => return DONE,
        Some(Error::Setting { .. }) => BAD_USAGE,
        Some(Error::Interrupted) => INTERRUPTED,
        _ => FAILED,
    };
    console::aside(&format!("error: {error:#}"));
    status
}
