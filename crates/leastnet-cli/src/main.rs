//! The `leastnet` program. The Python package runs the same code.

use std::process::ExitCode;

fn main() -> ExitCode {
    leastnet_cli::run(std::env::args_os().collect()).into()
}
