//! Times `Noise` beside ChaCha8. With the argument `chacha`, it writes ChaCha8's stream for a test suite to read.

use std::hint::black_box;
use std::io::{self, Write};
use std::time::Instant;

use leastnet::Noise;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn megabytes_per_second(mut generator: impl Rng, buffer: &mut [u8]) -> f64 {
    let (start, turns) = (Instant::now(), 16_384);
    (0..turns).for_each(|_| generator.fill_bytes(black_box(&mut *buffer)));
    (turns * buffer.len()) as f64 / start.elapsed().as_secs_f64() / 1e6
}

fn main() {
    let (mut buffer, mut chacha) = (vec![0; 1 << 16], ChaCha8Rng::seed_from_u64(0));
    if std::env::args().any(|argument| argument == "chacha") {
        loop {
            chacha.fill_bytes(&mut buffer);
            if io::stdout().write_all(&buffer).is_err() {
                return;
            }
        }
    }
    println!("Noise    {:.0} MB/s", megabytes_per_second(Noise::seed_from_u64(0), &mut buffer));
    println!("ChaCha8  {:.0} MB/s", megabytes_per_second(chacha, &mut buffer));
}
