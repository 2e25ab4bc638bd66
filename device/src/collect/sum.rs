//! A sum over a whole launch.

use core::cell::Cell;
use core::sync::atomic::Ordering;

use super::exact;
use crate::parameter::{List, Parameter, kind};
use crate::{Cells, Layout, Plain, Shared, block, grid, shared, thread};

/// Where the blocks that have added their part are counted.
const FINISHED: usize = exact::SPECIAL + 1;
/// The words of scratch memory that a sum needs. They are zeros between launches.
#[doc(hidden)]
pub const SUM_SCRATCH: usize = FINISHED + 1;

/// Adds up numbers from all threads of a launch. The launcher takes `&mut total`, a `Total<T>`, which
/// then holds the sum of that launch.
///
/// A float sum has the same bits on every run with the same shape of launch: each thread adds in its own
/// order, each block in a fixed tree, and the blocks' sums are added exactly. Integers wrap.
///
/// The block meets at a barrier after the kernel returns, so no thread may return before a barrier or a
/// shuffle that others go on to.
#[derive(Clone, Copy)]
pub struct Sum<'a, T>(&'a Cell<T>);

impl<T: Summand> Sum<'_, T> {
    /// Adds `term` to the sum.
    #[inline(always)]
    pub fn add(self, term: T) {
        self.0.set(self.0.get().plus(term));
    }
}

/// A number that [`Sum`] can add: an integer or float of 32 or 64 bits.
#[diagnostic::on_unimplemented(
    message = "`Sum` cannot add `{Self}`",
    note = "it adds `u32`, `i32`, `u64`, `i64`, `f32` and `f64`"
)]
pub trait Summand: Plain + Default {
    #[doc(hidden)]
    fn plus(self, other: Self) -> Self;
    #[doc(hidden)]
    fn add_to(self, scratch: Cells<u64>);
    #[doc(hidden)]
    fn total(scratch: Shared<u64>) -> Self;
}

macro_rules! summands {
    ($($number:ty),* => |$a:ident, $b:ident, $scratch:ident| $plus:expr, $add_to:expr, $total:expr) => {$(
        impl Summand for $number {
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

summands!(u32, i32, u64, i64 => |a, b, scratch| a.wrapping_add(b), scratch.atomic(0).add(a as u64), scratch.get(0));
summands!(f64 => |a, b, scratch| a + b, exact::add(scratch, a), exact::total(scratch, 0..exact::LIMBS));
// An `f32` lies between 2^-149 and 2^128, which are bits 925 and 1202 of the long integer.
summands!(f32 => |a, b, scratch| a + b, exact::add(scratch, a.into()), exact::total(scratch, 28..40));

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
        let scratch = scratch.slice(0..SUM_SCRATCH);
        let (of_block, leads) = (
            block::reduce(own.get(), T::plus),
            thread::index_in_block() == 0,
        );
        let is_last = leads && {
            of_block.add_to(scratch);
            scratch.atomic(FINISHED).ordering(Ordering::AcqRel).add(1) == grid::blocks() as u64 - 1
        };
        if !block::sync_any(is_last) {
            return;
        }
        // The threads fetch a word each, since one alone would wait for each in turn.
        let words = shared![u64; SUM_SCRATCH];
        let mut i = thread::index_in_block();
        while i < SUM_SCRATCH {
            words.set(i, scratch.atomic(i).swap(0));
            i += block::threads();
        }
        block::sync();
        if leads {
            result.set(0, T::total(words));
        }
    }
}
