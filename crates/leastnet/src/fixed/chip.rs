//! The chips that code is fitted for.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use super::Word;

/// What the code is to run on. The code is portable; the chip decides which code is cheapest.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Chip {
    /// An Arm Cortex-M0 or M0+.
    #[default]
    CortexM0,
    /// An 8-bit AVR with a multiplier, such as the ATmega328P.
    Avr,
    /// An Arm Cortex-M4 with its floating-point unit.
    #[serde(rename = "cortex-m4f")]
    #[strum(serialize = "cortex-m4f")]
    CortexM4f,
    /// A Lattice iCE40 UltraPlus FPGA, such as the UP5K.
    Ice40,
    /// A desktop or server processor.
    Host,
}

impl Chip {
    /// What [`Cost::cycles`](super::Cost::cycles) counts on it.
    pub fn time_unit(self) -> &'static str {
        match self {
            Self::Avr => "cycles",
            Self::CortexM0 | Self::CortexM4f => "instructions",
            Self::Ice40 => "clocks",
            Self::Host => "operations",
        }
    }

    /// What [`Cost::flash`](super::Cost::flash) is of on it.
    pub fn size_name(self) -> &'static str {
        if self == Self::Ice40 { "cells" } else { "flash" }
    }

    /// What [`Cost::flash`](super::Cost::flash) counts on it.
    pub fn size_unit(self) -> &'static str {
        match self {
            Self::Ice40 => "logic cells",
            Self::Host => "bytes of constants",
            _ => "bytes of flash",
        }
    }

    /// Beyond this, an AVR could not address its tables.
    pub(crate) fn most_flash(self) -> u32 {
        if self == Self::Avr { 30_000 } else { u32::MAX }
    }

    /// Whether code for it may compute with this kind of value. Any takes 32 bits where 16 are too coarse.
    pub(crate) fn can_use(self, word: Word) -> bool {
        word == Word::I32 || self.words().contains(&word)
    }

    /// The kinds of value that it computes with cheaply.
    pub(crate) fn words(self) -> &'static [Word] {
        match self {
            Self::Avr | Self::Ice40 => &[Word::I16],
            Self::CortexM0 => &[Word::I32],
            Self::CortexM4f | Self::Host => &[Word::I32, Word::F32],
        }
    }
}

/// How a program is laid out in logic.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Layout {
    /// One result at a time, on one multiplier.
    #[default]
    Serial,
    /// A result on every clock.
    Pipeline,
}
