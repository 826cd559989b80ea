//! `leastnet noise`

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};

use leastnet::{Error, Noise, Result, fresh_seed, function_name};
use serde_json::json;

use super::check_distinct;
use crate::args::{Common, NoiseArgs, misuse};
use crate::console::{Report, aside, labelled, stdout_error};

/// A device that never ends is refused after this much.
const MOST_MIXED: u64 = 16 << 20;

/// Returns no report if the bytes went to stdout.
pub fn run(args: &NoiseArgs, common: &Common) -> Result<Option<Report>> {
    let seed = common.seed.map_or_else(fresh_seed, Ok)?;
    let mut noise = Noise::new(seed, args.length)?.using(common.simd);
    if let Some(path) = &args.mix {
        let mut samples = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MOST_MIXED + 1).read_to_end(&mut samples))
            .map_err(|cause| Error::Io { action: "read", file: path.display().to_string(), cause })?;
        if !(1..=MOST_MIXED).contains(&(samples.len() as u64)) {
            return Err(misuse(
                "mix",
                format!("{} must hold 1 byte to {} MB", path.display(), MOST_MIXED >> 20),
            ));
        }
        noise.mix(&samples);
    }
    if let Some(path) = &args.output {
        check_distinct(path, args.mix.as_deref())?;
        noise.export(path)?;
        let (mut report, name) = (
            Report { json: json!({"seed": seed, "length": args.length}), ..Report::default() },
            function_name(path),
        );
        report.line(
            "Wrote",
            format!("{} and its header, with the functions {name}_fill and {name}_mix", path.display()),
        );
        report.line("Seed", seed.to_string());
        return Ok(Some(report));
    }
    if common.json || io::stdout().is_terminal() {
        return Err(misuse(
            "bytes",
            "they are raw, for a pipe or a file, without --json; try `| od -An -tx1`",
        ));
    }
    if common.seed.is_none() {
        aside(&labelled("Seed", &seed.to_string()));
    }
    let (mut buffer, mut left, mut to) =
        (vec![0; 1 << 16], args.bytes.unwrap_or(u64::MAX), io::stdout().lock());
    while left > 0 {
        buffer.truncate(left.try_into().unwrap_or(usize::MAX));
        noise.fill(&mut buffer);
        to.write_all(&buffer).and_then(|()| to.flush()).map_err(stdout_error)?;
        left -= buffer.len() as u64;
    }
    Ok(None)
}
