//! The GPU back end of a build without the feature: it says how to get it.

use super::job::Job;
use super::worker::Worker;
use crate::{Error, Result};

#[derive(Debug)]
pub(super) enum Gpu {}

fn absent() -> Error {
    Error::Device(
        "this build has no GPU support; get it with `cargo install --locked --path crates/leastnet-cli --features gpu`".into(),
    )
}

pub(super) fn adapters() -> Result<Vec<String>> {
    Err(absent())
}

pub(super) fn refusal(_: &Job) -> Option<String> {
    Some(absent().to_string())
}

impl Gpu {
    pub fn open() -> Result<(Self, String)> {
        Err(absent())
    }

    pub fn run(&self, _: &mut [Worker]) -> Result<()> {
        match *self {}
    }
}
