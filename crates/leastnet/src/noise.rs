//! A stream of bytes from chains of 1-1-1 nets. docs/noise.md gives the design and its tests.

use std::convert::Infallible;
use std::path::Path;

use rand::{SeedableRng, TryRng};

use crate::emit::header_name;
use crate::simd::dispatch;
use crate::{Error, FileBatch, Format, Result, Simd, function_name};

/// They run side by side, one in each lane.
const CHAINS: usize = 8;
const BLOCK: usize = 4 * CHAINS;
/// Rounds whose outputs are dropped, so that neighbouring seeds give unrelated streams.
const WARM_UP: usize = 32;

/// The hidden node's bias and weight, and the output's weight and bias, for each chain.
type Net = [[u32; CHAINS]; 4];

/// Pseudo-random bytes from chains of tiny integer nets, the same on every machine.
///
/// It creates no entropy: it only spreads what the seed and the mixed samples hold. **It is not for keys.**
#[derive(Clone, Debug)]
pub struct Noise {
    simd: Simd,
    nets: Vec<Net>,
    /// The input of every net.
    clock: u64,
    block: [u8; BLOCK],
    used: usize,
}

/// Each net's output shifts into the weights of the next, and the last one's into the first's. A net never changes
/// its own weights, so a round can be undone: no two states merge.
#[inline(always)]
fn round(nets: &mut [Net], clock: &mut u64) -> [u8; BLOCK] {
    let (low, high, mut outputs) = (*clock as u32, (*clock >> 32) as u32, [0; CHAINS]);
    *clock = clock.wrapping_add(1);
    let mut net = nets[0];
    for next in (1..nets.len()).chain([0]) {
        let ([b1, w1, w2, b2], [first, second, third, mut newest]) = (net, nets[next]);
        for chain in 0..CHAINS {
            let sum = (w1[chain] | 1).wrapping_mul(low).wrapping_add(b1[chain]).wrapping_add(high);
            // The activation is a sawtooth of 65,536 teeth.
            outputs[chain] = (w2[chain] | 1).wrapping_mul(sum.rotate_left(16)).wrapping_add(b2[chain]);
            newest[chain] = newest[chain].wrapping_add(outputs[chain]);
        }
        net = [newest, first, second, third];
        nets[next] = net;
    }
    let mut block = [0; BLOCK];
    block.as_chunks_mut().0.iter_mut().zip(outputs).for_each(|(bytes, output)| *bytes = output.to_le_bytes());
    block
}

impl Noise {
    /// The nets in a chain, unless another number is given.
    pub const DEFAULT_LENGTH: usize = 4;

    /// Each chain has `length` nets, from 2 to 64.
    pub fn new(seed: u64, length: usize) -> Result<Self> {
        if !(2..=64).contains(&length) {
            return Err(Error::setting("length", format!("a chain has 2 to 64 nets, not {length}")));
        }
        Ok(Self::seeded(seed, length))
    }

    fn seeded(seed: u64, length: usize) -> Self {
        let numbers = std::array::from_fn(|chain| chain as u32);
        let net =
            |at: usize| [[seed as u32; CHAINS], [(seed >> 32) as u32; CHAINS], numbers, [at as u32; CHAINS]];
        let nets = (0..length).map(net).collect();
        let mut noise = Self { simd: Simd::default(), nets, clock: 0, block: [0; BLOCK], used: BLOCK };
        noise.fill(&mut [0; WARM_UP * BLOCK]);
        noise
    }

    /// The same stream, from this instruction set.
    pub fn using(self, simd: Simd) -> Self {
        Self { simd, ..self }
    }

    /// Adds each byte to a weight in every chain, with a round after each. All later bytes depend on them.
    pub fn mix(&mut self, samples: &[u8]) {
        dispatch!(self.simd, _isa => for &sample in samples {
            self.nets[0][0] = self.nets[0][0].map(|bias| bias.wrapping_add(sample.into()));
            round(&mut self.nets, &mut self.clock);
            self.used = BLOCK;
        });
    }

    /// The next bytes. How the stream is cut into calls does not change it.
    pub fn fill(&mut self, bytes: &mut [u8]) {
        let (head, rest) = bytes.split_at_mut(bytes.len().min(BLOCK - self.used));
        head.copy_from_slice(&self.block[self.used..][..head.len()]);
        self.used += head.len();
        let (blocks, tail) = rest.as_chunks_mut();
        dispatch!(self.simd, _isa => {
            for block in blocks {
                *block = round(&mut self.nets, &mut self.clock);
            }
            if !tail.is_empty() {
                (self.block, self.used) = (round(&mut self.nets, &mut self.clock), tail.len());
                tail.copy_from_slice(&self.block[..tail.len()]);
            }
        });
    }

    /// Writes C99, and its header, that goes on with this stream. The file's stem names the functions.
    pub fn export(&self, path: impl AsRef<Path>) -> Result<()> {
        let (path, mut batch) = (path.as_ref(), FileBatch::default());
        if !matches!(Format::of(path), Ok(Format::C)) {
            return Err(Error::Export {
                file: path.display().to_string(),
                problem: "the name must end in .c".into(),
            });
        }
        let words =
            |words: &[u32; CHAINS]| format!("{{{}}}", words.map(|word| format!("{word:#010x}")).join(", "));
        let nets: String = self
            .nets
            .iter()
            .map(|net| format!("    {{{}}},\n", net.each_ref().map(words).join(",\n     ")))
            .collect();
        let (name, header) = (function_name(path), header_name(path)?);
        let declarations = format!(
            r#"/* Made by leastnet: pseudo-random bytes from chains of tiny nets.
 * It creates no entropy, and is NOT FOR KEYS. After a reset, the stream repeats unless fresh samples are mixed in.
 * The state is static, so do not call it from both an interrupt and the main loop. */
#ifndef LEASTNET_{name}_H
#define LEASTNET_{name}_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

void {name}_fill(uint8_t *bytes, size_t count);
/* Feeds outside samples, such as ADC noise, into the weights. */
void {name}_mix(const uint8_t *samples, size_t count);

#ifdef __cplusplus
}}
#endif
#endif
"#
        );
        let source = format!(
            r#"#include "{header}"

enum {{ LENGTH = {length}, CHAINS = {CHAINS} }};

/* Each net is y = w2 * saw(w1 * x + b1) + b2, and its rows are b1, w1, w2 and b2. */
static uint32_t nets[LENGTH][4][CHAINS] = {{
{nets}}};
static uint32_t low = {low}UL, high = {high}UL;
static uint8_t block[4 * CHAINS] = {{{block}}};
static uint8_t used = {used};

static void run_chains(void) {{
    for (int chain = 0; chain < CHAINS; chain++) {{
        uint32_t y = 0;
        for (int at = 0; at < LENGTH; at++) {{
            uint32_t (*net)[CHAINS] = nets[at], (*next)[CHAINS] = nets[at + 1 < LENGTH ? at + 1 : 0];
            uint32_t sum = (net[1][chain] | 1) * low + net[0][chain] + high, oldest = next[3][chain];
            y = (net[2][chain] | 1) * (sum << 16 | sum >> 16) + net[3][chain];
            for (int row = 3; row > 0; row--) next[row][chain] = next[row - 1][chain];
            next[0][chain] = oldest + y;
        }}
        for (int at = 0; at < 4; at++, y >>= 8) block[4 * chain + at] = (uint8_t)y;
    }}
    if (++low == 0) high++;
}}

void {name}_fill(uint8_t *bytes, size_t count) {{
    for (size_t at = 0; at < count; at++) {{
        if (used == sizeof block) {{
            run_chains();
            used = 0;
        }}
        bytes[at] = block[used++];
    }}
}}

void {name}_mix(const uint8_t *samples, size_t count) {{
    for (size_t at = 0; at < count; at++) {{
        for (int chain = 0; chain < CHAINS; chain++) nets[0][0][chain] += samples[at];
        run_chains();
        used = sizeof block;
    }}
}}
"#,
            length = self.nets.len(),
            low = self.clock as u32,
            high = self.clock >> 32,
            block = self.block.map(|byte| byte.to_string()).join(", "),
            used = self.used,
        );
        batch.add(&path.with_extension("h"), |to| to.write_all(declarations.as_bytes()))?;
        batch.add(path, |to| to.write_all(source.as_bytes()))?;
        batch.commit()
    }

    fn next<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.fill(&mut bytes);
        bytes
    }
}

impl TryRng for Noise {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(u32::from_le_bytes(self.next()))
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(u64::from_le_bytes(self.next()))
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.fill(bytes);
        Ok(())
    }
}

impl SeedableRng for Noise {
    type Seed = [u8; 8];

    fn from_seed(seed: [u8; 8]) -> Self {
        Self::seed_from_u64(u64::from_le_bytes(seed))
    }

    fn seed_from_u64(seed: u64) -> Self {
        Self::seeded(seed, Self::DEFAULT_LENGTH)
    }
}
