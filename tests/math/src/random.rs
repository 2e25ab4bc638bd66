//! Kernels that draw from a stream for each element.

use warpsmith::prelude::*;
use warpsmith::random::rand_core::Rng;

#[kernel]
pub fn blocks(keys: &[[u32; 2]], counters: Out<[u32; 4]>) {
    for (i, counter) in counters.owned() {
        *counter = Philox::block(keys[i], *counter);
    }
}

/// As many words as the index says, through the trait, and then a few more.
pub fn later_words(seed: u64, i: usize) -> [u64; 3] {
    let mut random = Philox::new(seed, i as u64);
    let sum = (0..i % 11).map(|_| u64::from(random.next_u32())).sum();
    [sum, random.next_u64(), random.uniform::<f64>().to_bits()]
}

#[kernel]
pub fn words(seed: u64, results: Out<[u64; 3]>) {
    for (i, result) in results.owned() {
        *result = later_words(seed, i);
    }
}

/// A uniform number, and three normal ones.
macro_rules! samples {
    ($($name:ident: $ty:ty),*) => {$(
        #[kernel]
        pub fn $name(seed: u64, results: Out<[$ty; 4]>) {
            for (i, result) in results.owned() {
                let mut random = Philox::new(seed, i as u64);
                let (a, b) = random.normal_pair();
                *result = [random.uniform(), a, b, random.normal()];
            }
        }
    )*};
}

samples!(single_samples: f32, double_samples: f64);
