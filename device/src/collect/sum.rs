//! A sum over a whole launch.

use core::cell::Cell;
use core::ops::Range;
use core::sync::atomic::Ordering;

use super::exact;
use crate::group::Lanes;
use crate::group::members::{Members, map_words};
use crate::parameter::{List, Parameter, kind};
use crate::{
    Cells, Layout, Plain, Shared, block, generator, grid, hardware, shared, thread, unrolled, warp,
};

/// The number of `u64`s of scratch memory that a sum needs. The first counts the blocks that have finished, and the
/// rest accumulate their partial sums. All are zero between launches.
#[doc(hidden)]
pub const fn sum_scratch<T: Summand>() -> usize {
    1 + words::<T>()
}

const fn words<T: Summand>() -> usize {
    size_of::<T::Words>() / size_of::<u64>()
}

/// A sum over all threads of a launch, to use in place of `atomicAdd` on a single total. The launcher takes
/// `&mut total`, a `Total<T>`, which afterwards holds the sum of that launch.
///
/// A float sum has the same bits on every run with the same shape of launch: each thread adds in its own
/// order, each block in a fixed tree, and the blocks' sums are added exactly. Integers wrap.
///
/// If some threads of the kernel can return while others go on to a barrier or a shuffle, there is no reduction within
/// the block. Each thread then adds to the total separately, which is slower.
#[derive(Clone, Copy)]
pub struct Sum<'a, T>(&'a Cell<T>);

impl<T: Summand> Sum<'_, T> {
    /// Adds `term` to the sum.
    #[inline(always)]
    pub fn add(self, term: T) {
        self.0.set(self.0.get().plus(term));
    }
}

/// What [`Sum`] can add: an integer or float of 32 or 64 bits, or an array of up to 32.
///
/// An array is added element by element. It costs the barriers and the fence of one sum, and so is
/// cheaper than a `Sum` for each.
#[diagnostic::on_unimplemented(
    message = "`Sum` cannot add `{Self}`",
    note = "it adds `u32`, `i32`, `u64`, `i64`, `f32` and `f64`, and arrays of them"
)]
pub trait Summand: Plain + Default {
    /// The `u64`s in which the blocks' parts are added.
    #[doc(hidden)]
    type Words: Plain;
    /// Whether it is made of 32-bit integers, which a warp can add in one instruction from sm_80 on.
    #[doc(hidden)]
    const IS_INTEGER_WORDS: bool;
    #[doc(hidden)]
    fn plus(self, other: Self) -> Self;
    #[doc(hidden)]
    fn add_to(self, scratch: Cells<u64>);
    #[doc(hidden)]
    fn total(scratch: Shared<u64>) -> Self;
}

macro_rules! summands {
    ($($number:ty),* => $is_integer:literal, $words:ty, |$a:ident, $b:ident, $scratch:ident| $plus:expr, $add_to:expr, $total:expr) => {$(
        impl Summand for $number {
            type Words = $words;
            const IS_INTEGER_WORDS: bool = $is_integer && size_of::<Self>() == size_of::<u32>();

            #[inline(always)]
            fn plus(self, $b: Self) -> Self {
                let $a = self;
                $plus
            }

            #[inline(always)]
            fn add_to(self, $scratch: Cells<u64>) {
                let $a = self;
                $add_to;
            }

            #[inline(always)]
            fn total($scratch: Shared<u64>) -> Self {
                $total as Self
            }
        }
    )*};
}

summands!(u32, i32, u64, i64 => true, u64, |a, b, scratch| a.wrapping_add(b), scratch.atomic(0).add(a as u64), scratch.get(0));
summands!(f32, f64 => false, [u64; exact::WORDS], |a, b, scratch| a + b, exact::add(scratch, a), exact::total(scratch));

impl<T: Summand, const N: usize> Summand for [T; N]
where
    Self: Default,
{
    type Words = [T::Words; N];
    const IS_INTEGER_WORDS: bool = T::IS_INTEGER_WORDS;

    #[inline(always)]
    fn plus(mut self, other: Self) -> Self {
        unrolled!(for i in 0..N => self[i] = self[i].plus(other[i]));
        self
    }

    #[inline(always)]
    fn add_to(self, scratch: Cells<u64>) {
        unrolled!(for i in 0..N => self[i].add_to(scratch.slice(element::<T>(i))));
    }

    #[inline(always)]
    fn total(scratch: Shared<u64>) -> Self {
        let mut total = Self::default();
        unrolled!(for i in 0..N => total[i] = T::total(scratch.slice(element::<T>(i))));
        total
    }
}

/// The words of an array's element.
#[inline(always)]
fn element<T: Summand>(index: usize) -> Range<usize> {
    index * words::<T>()..(index + 1) * words::<T>()
}

/// Sums each warp of the block. The results can be read until the next barrier.
///
/// This is far cheaper than [`block::reduce`], which must give every thread the result, and has no identity value with
/// which to pad a partial warp.
#[inline(always)]
fn of_warps<T: Summand>(mut sum: T) -> Shared<T> {
    if T::IS_INTEGER_WORDS && generator::target_is_at_least!(Sm80) {
        sum = map_words(sum, hardware::add_across_warp);
    } else {
        let lanes_left = block::threads() - thread::index_in_block();
        unrolled!(for step in 0..warp::LANES.ilog2() as usize => {
            let above = Lanes::<{ warp::LANES }>.exchange::<T, { hardware::DOWN }>(sum, 1 << step);
            sum = sum.plus(if 1 << step < lanes_left { above } else { T::default() });
        });
    }
    let sums = shared![T; block::MAX_THREADS / warp::LANES];
    if warp::lane() == 0 {
        sums.set(warp::index(), sum);
    }
    block::sync();
    sums.slice(0..block::threads().div_ceil(warp::LANES))
}

/// Moves every `step`th word from `parts` to `words`, starting at `first`, and leaves zeros for the next launch.
#[inline(always)]
fn fetch(parts: Cells<u64>, words: Shared<u64>, mut first: usize, step: usize) {
    while first < words.len() {
        words.set(first, parts.atomic(first).swap(0));
        first += step;
    }
}

type Buffers<T> = (
    <Cells<'static, T> as Parameter>::State,
    <Cells<'static, u64> as Parameter>::State,
);

// SAFETY: it is two `Cells`, which the kernel itself never sees.
unsafe impl<T: Summand> Parameter for Sum<'_, T> {
    type Kind = kind::Sums<T>;
    type Slots<Rest: List> =
        <Cells<'static, T> as Parameter>::Slots<<Cells<'static, u64> as Parameter>::Slots<Rest>>;
    type State = (Cell<T>, Buffers<T>);
    type Received<'a> = Sum<'a, T>;
    const LAYOUT: Layout = T::LAYOUT.tagged("sum");

    #[inline(always)]
    fn open<Rest: List>(slots: Self::Slots<Rest>) -> (Self::State, Rest) {
        let (result, slots) = Cells::<T>::open(slots);
        let (scratch, rest) = Cells::<u64>::open(slots);
        ((Cell::default(), (result, scratch)), rest)
    }

    #[inline(always)]
    unsafe fn lend((own, _): &mut Self::State) -> Sum<'_, T> {
        Sum(own)
    }

    #[inline(always)]
    unsafe fn close((own, (mut result, mut scratch)): Self::State) {
        // SAFETY: the caller's promise.
        let (result, scratch) = unsafe {
            (
                Cells::<T>::lend(&mut result),
                Cells::<u64>::lend(&mut scratch),
            )
        };
        let scratch = scratch.slice(0..sum_scratch::<T>());
        let (finished, parts) = (scratch.atomic(0), scratch.slice(1..scratch.len()));
        let words = shared![T::Words; 1].cast::<u64>();
        if generator::may_end_apart() {
            assert!(
                grid::threads() <= exact::MOST_TERMS,
                "a `Sum` beside an early return takes at most 2^31 threads"
            );
            own.get().add_to(parts);
            if finished.ordering(Ordering::AcqRel).add(1) == grid::threads() as u64 - 1 {
                fetch(parts, words, 0, 1);
                finished.store(0);
                result.set(0, T::total(words));
            }
            return;
        }
        let (of_warps, leads) = (of_warps(own.get()), thread::index_in_block() == 0);
        let is_last = leads && {
            let of_block =
                (1..of_warps.len()).fold(of_warps.get(0), |sum, i| sum.plus(of_warps.get(i)));
            of_block.add_to(parts);
            finished.ordering(Ordering::AcqRel).add(1) == grid::blocks() as u64 - 1
        };
        if !block::sync_any(is_last) {
            return;
        }
        // The whole block fetches the words, because a single thread would wait out the latency of each in turn.
        fetch(parts, words, thread::index_in_block(), block::threads());
        block::sync();
        if leads {
            finished.store(0);
            result.set(0, T::total(words));
        }
    }
}
