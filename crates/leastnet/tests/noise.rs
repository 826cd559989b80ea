//! The random source, against C compilers and plain statistics.

mod tools;

use leastnet::{Noise, Simd};
use rand::{Rng, SeedableRng};
use tools::Folder;

fn take(noise: &mut Noise, count: usize) -> Vec<u8> {
    let mut bytes = vec![0; count];
    noise.fill_bytes(&mut bytes);
    bytes
}

#[test]
fn the_stream_is_the_same_however_it_is_cut_and_on_every_instruction_set() {
    let whole = take(&mut Noise::seed_from_u64(9), 4950);
    for simd in Simd::available() {
        let mut noise = Noise::new(9, Noise::DEFAULT_LENGTH).unwrap().using(simd);
        assert_eq!((0..100).flat_map(|count| take(&mut noise, count)).collect::<Vec<_>>(), whole);
    }
}

#[test]
fn one_bit_of_the_seed_or_of_a_sample_flips_half_of_the_first_bits() {
    // 4,096 fair bits have a standard deviation of 32.
    let assert_unrelated = |[mut a, mut b]: [Noise; 2]| {
        let flips: u32 =
            take(&mut a, 512).iter().zip(take(&mut b, 512)).map(|(a, b)| (a ^ b).count_ones()).sum();
        assert!(flips.abs_diff(2048) < 150, "{flips}");
    };
    for (length, seed) in [2, 4, 64].into_iter().flat_map(|length| [(length, 0), (length, u64::MAX)]) {
        let new = |seed| Noise::new(seed, length).unwrap();
        (0..64).for_each(|bit| assert_unrelated([new(seed), new(seed ^ 1 << bit)]));
        for bit in 0..8 {
            assert_unrelated([0, 1 << bit].map(|sample| {
                let mut noise = new(seed);
                noise.mix(&[0, 0, sample]);
                noise
            }));
        }
    }
}

#[test]
fn the_c_goes_on_with_the_same_stream() {
    for length in [2, 5] {
        let (folder, mut noise) = (Folder::new(), Noise::new(1 << 63, length).unwrap());
        noise.mix(b"earlier");
        noise.next_u32();
        noise.export(folder.path("dice.c")).unwrap();
        folder.compile_everywhere("dice.c");
        folder.write(
            "main.c",
            r#"#include <stdio.h>
            #include "dice.h"
            int main(void) {
                uint8_t bytes[900];
                dice_fill(bytes, 450);
                dice_mix((const uint8_t *)"later", 5);
                dice_fill(bytes + 450, 450);
                for (int at = 0; at < 900; at++) printf("%d ", bytes[at]);
            }"#,
        );
        let mut expected = take(&mut noise, 450);
        noise.mix(b"later");
        expected.extend(take(&mut noise, 450));
        let printed = folder.run("gcc -fsanitize=undefined -fno-sanitize-recover main.c dice.c && ./a.out");
        assert_eq!(
            printed.split_whitespace().map(|byte| byte.parse().unwrap()).collect::<Vec<u8>>(),
            expected
        );
    }
}
