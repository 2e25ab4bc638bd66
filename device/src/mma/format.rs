//! The 16-bit floats that the tensor cores multiply.

use crate::generator::needs;
use crate::{Pair, Plain, ptx};

/// What the tensor cores multiply: `half::f16` or `half::bf16`.
pub trait Half: Plain + Format {}

/// Seals [`Half`]: only this crate can name it.
pub trait Format {
    const IS_BFLOAT: bool;
}

impl Half for half::f16 {}
impl Format for half::f16 {
    const IS_BFLOAT: bool = false;
}
impl Half for half::bf16 {}
impl Format for half::bf16 {
    const IS_BFLOAT: bool = true;
}

/// Rounds two values to the nearest `T` in one instruction, like CUDA's `__float22half2_rn`.
#[doc(alias = "__float22half2_rn")]
#[inline(always)]
pub fn round_pair<T: Half>(values: [f32; 2]) -> Pair<T> {
    // SAFETY: a pair of either format is four bytes, and any bits are valid.
    unsafe { core::mem::transmute_copy(&round_to_word::<T>(values)) }
}

/// The first value goes in the lower half.
#[inline(always)]
pub(super) fn round_to_word<T: Half>([low, high]: [f32; 2]) -> u32 {
    needs!(Mma);
    let word;
    macro_rules! convert {
        ($format:literal) => {
            ptx!(
                concat!("cvt.rn.", $format, "x2.f32 {}, {}, {};"),
                out(reg32) word, in(reg32) high, in(reg32) low, options(pure, nomem, nostack)
            )
        };
    }
    // SAFETY: the instruction uses only these registers.
    unsafe {
        match T::IS_BFLOAT {
            true => convert!("bf16"),
            false => convert!("f16"),
        }
    }
    word
}
