//! What can be a factor of a warp group's product.

use warpsmith_abi::wgmma::{Factor, Format, MOST_STEPS};

use super::{GROUP_WARPS, Order, View};
use crate::mma::{Half, Left, SIDE};
use crate::{F8E4M3, F8E5M2, Plain, unrolled};

/// What a warp group multiplies: `half::f16`, `half::bf16`, [`F8E4M3`], [`F8E5M2`], or `f32`, of which it reads only
/// the 10 upper bits of the fraction (`tf32`).
///
/// Both factors have one type, but for the two kinds of fp8. The tensor cores keep only 13 bits of a sum of fp8
/// products, so add a long one up in pieces.
pub trait Element: Plain + Formatted {}

impl<T: Plain + Formatted> Element for T {}

/// The `wgmma` format of an element type. It is not exported, which seals [`Element`].
pub trait Formatted {
    const FORMAT: Format;
}

impl<T: Half> Formatted for T {
    const FORMAT: Format = if T::IS_BFLOAT {
        Format::Bf16
    } else {
        Format::F16
    };
}

macro_rules! formats {
    ($($type:ty => $format:ident),*) => {$(
        impl Formatted for $type {
            const FORMAT: Format = Format::$format;
        }
    )*};
}
formats!(f32 => Tf32, F8E4M3 => E4m3, F8E5M2 => E5m2);

/// The left factor of a warp group's product: a [`View`] of 64 rows, or an array of [`Left`] fragments in registers,
/// each of which has 16 more columns.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the left factor of a warp group's product",
    note = "it takes a view of 64 rows, such as `tile.view().rows::<64>(group.index())`, or an array of `Left<T, 4>`"
)]
pub trait LeftFactor: Operand {}

impl<T: Element, const DEPTH: usize, O: Order> LeftFactor for View<'_, T, 64, DEPTH, O> {}
impl<T: Half, const STEPS: usize> LeftFactor for [Left<T, GROUP_WARPS>; STEPS] {}

/// How a factor is passed to `wgmma`. It is not exported, which seals [`LeftFactor`].
pub trait Operand: Copy {
    /// What the instruction takes for each step: a descriptor, or four registers.
    type Words;
    const FORMAT: Format;
    const FACTOR: Factor;
    const DEPTH: usize;
    const STEPS_IN_REGISTERS: usize = 0;

    fn words(self) -> Self::Words;
}

impl<T: Element, const ROWS: usize, const DEPTH: usize, O: Order> Operand
    for View<'_, T, ROWS, DEPTH, O>
{
    type Words = [u64; MOST_STEPS];
    const FORMAT: Format = T::FORMAT;
    const FACTOR: Factor = Self::FACTOR;
    const DEPTH: usize = DEPTH;

    #[inline(always)]
    fn words(self) -> Self::Words {
        self.descriptors()
    }
}

impl<T: Half, const STEPS: usize> Operand for [Left<T, GROUP_WARPS>; STEPS] {
    type Words = [[u32; 4]; STEPS];
    const FORMAT: Format = <T as Formatted>::FORMAT;
    const FACTOR: Factor = Factor::Registers;
    const DEPTH: usize = STEPS * SIDE;
    const STEPS_IN_REGISTERS: usize = STEPS;

    #[inline(always)]
    fn words(self) -> Self::Words {
        let mut words = [[0; 4]; STEPS];
        unrolled!(for step in 0..STEPS => words[step] = self[step].0);
        words
    }
}
