//! Integer methods at every width, and atomics in every ordering. A code generator that has to emulate
//! these gets each wrong in a way of its own.

use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicU32, compiler_fence};

use warpsmith::prelude::*;

macro_rules! widths {
    ($($module:ident: $ty:ty;)*) => {$(
        pub mod $module {
            use warpsmith::prelude::*;

            /// Shifts that are known only once this is instantiated.
            #[inline(never)]
            fn known_shifts<const N: u32>() -> $ty {
                (5 << N) ^ (<$ty>::MAX / 3) >> N
            }

            pub fn methods([a, b]: [$ty; 2]) -> [$ty; 25] {
                let (n, flag) = (b as u32, |overflow: bool| <$ty>::from(overflow));
                let counts = [a.count_ones(), a.leading_zeros(), a.trailing_zeros()];
                [
                    flag(a.overflowing_add(b).1),
                    flag(a.overflowing_sub(b).1),
                    flag(a.overflowing_mul(b).1),
                    flag(a.overflowing_mul(10).1),
                    a.saturating_add(b),
                    a.saturating_sub(b),
                    a.saturating_mul(b),
                    a.wrapping_shl(n),
                    a.wrapping_shr(n),
                    a.wrapping_shl(0) ^ b.wrapping_shr(0),
                    a.wrapping_shl(64) ^ b.wrapping_shr(65),
                    (1 as $ty).wrapping_shl(n),
                    known_shifts::<0>(),
                    a.rotate_left(n),
                    a.rotate_right(n),
                    a.rotate_left(200) ^ b.rotate_right(0),
                    // Fold in the upper half of each count too, to check that it is zero.
                    (counts[0] ^ counts[0] >> 16) as $ty,
                    (counts[1] ^ counts[1] >> 16) as $ty,
                    (counts[2] ^ counts[2] >> 16) as $ty,
                    a.checked_ilog2().unwrap_or(200) as $ty,
                    a.swap_bytes(),
                    a.reverse_bits(),
                    a.abs_diff(b) as $ty,
                    a.midpoint(b),
                    a.cmp(&b) as i8 as $ty,
                ]
            }

            #[kernel]
            pub fn each_methods(inputs: &[[$ty; 2]], outputs: Out<[$ty; 25]>) {
                for (i, output) in outputs.owned() {
                    *output = methods(inputs[i]);
                }
            }
        }
    )*};
}

widths! {
    of_u8: u8; of_i8: i8; of_u16: u16; of_i16: i16; of_u32: u32;
    of_i32: i32; of_u64: u64; of_i64: i64; of_u128: u128; of_i128: i128;
}

/// Each thread counts its own slot up, with every pair of orderings that a compare-exchange takes.
#[kernel]
pub fn exchange_in_every_ordering(slots: &[AtomicU32]) {
    let slot = &slots[thread::index()];
    for success in [Relaxed, Acquire, Release, AcqRel, SeqCst] {
        for failure in [Relaxed, Acquire, SeqCst] {
            let seen = slot.load(failure);
            compiler_fence(SeqCst);
            assert!(slot.compare_exchange(seen + 1, 0, success, failure) == Err(seen));
            assert!(slot.compare_exchange(seen, seen + 1, success, failure) == Ok(seen));
        }
    }
    slot.store(2 * slot.load(Relaxed), Release);
}
