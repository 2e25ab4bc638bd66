//! Random numbers that are a function of a seed, a stream and a position, and so need no state in
//! memory and do not depend on the shape of a launch.

use core::convert::Infallible;

pub use rand_core;
use rand_core::{Rng, SeedableRng, TryRng, utils};

use crate::{Float, hardware};

/// The counter-based generator Philox4x32-10 of Salmon, Moraes, Dror and Shaw, which cuRAND also offers.
///
/// Each seed has 2^64 independent streams. Give each element the stream of its index:
///
/// ```
/// # use warpsmith_device::random::Philox;
/// # let (seed, i) = (1, 0usize);
/// let mut random = Philox::new(seed, i as u64);
/// let (position, velocity): (f32, f32) = (random.uniform(), random.normal());
/// assert!((0.0..1.0).contains(&position) && velocity.is_finite());
/// ```
///
/// It is not for cryptography.
#[doc(alias("curand", "curandState", "curandStatePhilox4_32_10_t", "rng"))]
#[derive(Clone, Debug)]
pub struct Philox {
    key: [u32; 2],
    stream: u64,
    next_block: u64,
    /// The unused words of the last block are the first `unused` of these. They move down as they are
    /// drawn, since an index would put them in local memory.
    words: [u32; 4],
    unused: u32,
}

#[inline(always)]
fn halves(x: u64) -> [u32; 2] {
    [x as u32, (x >> 32) as u32]
}

/// The low and the high word of `a * b`. They are computed separately, because a `u64` product makes LLVM widen all the
/// rounds to 64 bits.
#[inline(always)]
fn product(a: u32, b: u32) -> [u32; 2] {
    [a.wrapping_mul(b), hardware::high_product(a, b)]
}

impl Philox {
    /// A generator at the start of the given stream, like `curand_init`. It costs nothing until a number is drawn.
    #[doc(alias = "curand_init")]
    #[inline]
    pub fn new(seed: u64, stream: u64) -> Self {
        Self {
            key: halves(seed),
            stream,
            next_block: 0,
            words: [0; 4],
            unused: 0,
        }
    }

    /// The bare function: four random words for each key and counter.
    #[inline]
    pub fn block(mut key: [u32; 2], mut counter: [u32; 4]) -> [u32; 4] {
        const MULTIPLIERS: [u32; 2] = [0xd251_1f53, 0xcd9e_8d57];
        const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];
        for _ in 0..10 {
            let [low0, high0] = product(MULTIPLIERS[0], counter[0]);
            let [low1, high1] = product(MULTIPLIERS[1], counter[2]);
            counter = [
                high1 ^ counter[1] ^ key[0],
                low1,
                high0 ^ counter[3] ^ key[1],
                low0,
            ];
            key = [
                key[0].wrapping_add(KEY_STEPS[0]),
                key[1].wrapping_add(KEY_STEPS[1]),
            ];
        }
        counter
    }

    /// Skips this many 32-bit words in constant time, like cuRAND's `skipahead`.
    #[doc(alias = "skipahead")]
    #[inline]
    pub fn skip(&mut self, words: u64) {
        let within_block = match words.checked_sub(self.unused.into()) {
            Some(beyond) => {
                self.next_block = self.next_block.wrapping_add(beyond / 4);
                self.unused = 0;
                beyond % 4
            }
            None => words,
        };
        for _ in 0..within_block {
            self.next_u32();
        }
    }

    /// A uniform number in `0.0..1.0`. Unlike `curand_uniform`, it can be 0 and cannot be 1. An `f32` uses one word,
    /// and an `f64` two.
    #[doc(alias = "curand_uniform")]
    #[inline]
    pub fn uniform<T: Sample>(&mut self) -> T {
        T::uniform(self)
    }

    /// A number from the exponential distribution of mean 1, such as a free path. It takes the words of a
    /// uniform one, but uses all their bits, so an `f32` reaches 22.8 where `-ln(uniform)` ends at 16.6.
    #[inline]
    pub fn exponential<T: Sample>(&mut self) -> T {
        T::exponential(self)
    }

    /// A standard normal number, like `curand_normal`. It is the first of a [pair](Self::normal_pair), and the second
    /// is discarded.
    #[doc(alias = "curand_normal")]
    #[inline]
    pub fn normal<T: Sample>(&mut self) -> T {
        T::normal_pair(self).0
    }

    /// Two independent normal numbers, from the words of two uniform ones.
    #[inline]
    pub fn normal_pair<T: Sample>(&mut self) -> (T, T) {
        T::normal_pair(self)
    }
}

impl TryRng for Philox {
    type Error = Infallible;

    #[inline(always)]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        if self.unused == 0 {
            let ([a, b], [c, d]) = (halves(self.next_block), halves(self.stream));
            self.words = Self::block(self.key, [a, b, c, d]);
            self.next_block = self.next_block.wrapping_add(1);
            self.unused = 4;
        }
        let [word, b, c, d] = self.words;
        self.words = [b, c, d, 0];
        self.unused -= 1;
        Ok(word)
    }

    #[inline(always)]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(u64::from(self.next_u32()) | u64::from(self.next_u32()) << 32)
    }

    #[inline]
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        utils::fill_bytes_via_next_word(bytes, || self.try_next_u32())
    }
}

/// These give stream 0 of the seed.
impl SeedableRng for Philox {
    type Seed = [u8; 8];

    #[inline]
    fn from_seed(seed: [u8; 8]) -> Self {
        Self::seed_from_u64(u64::from_le_bytes(seed))
    }

    #[inline]
    fn seed_from_u64(seed: u64) -> Self {
        Self::new(seed, 0)
    }
}

/// What [`Philox`] can draw: `f32` and `f64`.
pub trait Sample: Float {
    #[doc(hidden)]
    fn uniform(random: &mut Philox) -> Self;
    #[doc(hidden)]
    fn exponential(random: &mut Philox) -> Self;
    #[doc(hidden)]
    fn normal_pair(random: &mut Philox) -> (Self, Self);
}

macro_rules! samples {
    ($($float:ident: $word:ident, $next:ident;)*) => {$(
        impl Sample for $float {
            #[inline(always)]
            fn uniform(random: &mut Philox) -> Self {
                (random.$next() >> ($word::BITS - Self::MANTISSA_DIGITS)) as Self * (0.5 * Self::EPSILON)
            }

            #[inline(always)]
            fn exponential(random: &mut Philox) -> Self {
                const STEP: $float = 1.0 / (1u128 << $word::BITS) as $float;
                // It is never zero, and uses all the bits where it is small, which is in the tail.
                -Float::ln(Float::mul_add(random.$next() as Self, STEP, 0.5 * STEP))
            }

            /// The Box-Muller transform. Unlike rejection sampling, it has no loop in which the lanes of a warp would
            /// diverge.
            #[inline(always)]
            fn normal_pair(random: &mut Philox) -> (Self, Self) {
                let radius = Float::sqrt(2.0 * Self::exponential(random));
                let angle = Self::uniform(random) * core::$float::consts::TAU;
                let (sine, cosine) = Float::sin_cos(angle);
                (radius * cosine, radius * sine)
            }
        }
    )*};
}

samples! {
    f32: u32, next_u32;
    f64: u64, next_u64;
}
