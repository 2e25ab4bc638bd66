//! Products on the tensor cores, which run while the warp group goes on.
//!
//! A [`Product`] owns its sums and borrows its tiles. So until it is waited for, nothing can read the sums, and the
//! stage cannot go back to the producer.

use core::mem::ManuallyDrop;

use warpsmith_abi::wgmma::{MOST_STEPS, STEP_BYTES};

use super::factor::{Element, LeftFactor, Operand};
use super::{Consumer, GROUP_WARPS, Order, Stages, Tiles, View};
use crate::mma::{SIDE, Sums};
use crate::{generator, ptx, unrolled};

/// A product of 64 rows by `16 * N` columns that the tensor cores are working on. Dropping it waits for it.
#[must_use = "`wait` gives the sums"]
pub struct Product<'s, const N: usize, L: LeftFactor> {
    /// The tensor cores write these registers, and read those of `left`, at any time until the wait.
    sums: Sums<N, GROUP_WARPS>,
    left: L,
    group: Consumer,
    right: core::marker::PhantomData<&'s ()>,
}

impl Consumer {
    /// Starts to multiply `left`, of 64 rows, by `right`, of `16 * N` columns. `N` is at most 16.
    #[doc(alias("wgmma", "wgmma.mma_async"))]
    #[inline(always)]
    pub fn multiply<
        's,
        const N: usize,
        L: LeftFactor,
        T: Element,
        const K: usize,
        const C: usize,
        O: Order,
    >(
        self,
        left: L,
        right: View<'s, T, K, C, O>,
    ) -> Product<'s, N, L> {
        self.start::<false, _, _, _, _, _, _>(Sums::ZERO, left, right)
    }

    /// Starts to add that product to `sums`.
    #[inline(always)]
    pub fn multiply_add<
        's,
        const N: usize,
        L: LeftFactor,
        T: Element,
        const K: usize,
        const C: usize,
        O: Order,
    >(
        self,
        sums: Sums<N, GROUP_WARPS>,
        left: L,
        right: View<'s, T, K, C, O>,
    ) -> Product<'s, N, L> {
        self.start::<true, _, _, _, _, _, _>(sums, left, right)
    }

    /// A scheduling barrier: forces `sums` to be computed here, before the next product is started or waited for. It
    /// changes no result.
    ///
    /// Without it, the optimisers start products and wait for them as early as they can. Work that was meant to overlap
    /// a product then runs after it, or two products hold their registers at once.
    #[inline(always)]
    pub fn compute<const M: usize>(self, sums: &Sums<M, GROUP_WARPS>) {
        // SAFETY: these only read registers. `ptxas` reorders freely within a basic block, so a loop starts
        // a new one. It never runs, since a kernel with warp groups has dynamic shared memory.
        unsafe {
            unrolled!(for j in 0..M => unrolled!(for i in 0..8 => {
                ptx!("/* {} */", in(reg32) sums.0[j][i], options(nomem, nostack));
            }));
            ptx!(
                "{{
                .reg .pred done;
                .reg .b32 word;
                mov.u32 word, %dynamic_smem_size;
                setp.ne.u32 done, word, 0;
                @done bra END;
                AGAIN:
                nanosleep.u32 0;
                mov.u32 word, %clock;
                setp.ne.u32 done, word, 0;
                @!done bra AGAIN;
                END:
                }}",
                options(nostack)
            );
        }
    }

    /// Takes `count` stages, and gives the sum of the products of the `factors` in each. This is the main loop of a
    /// matrix product: each product starts before the last has ended, so the pipeline needs two stages or more.
    ///
    /// Both factors must be in the stage. For one that is held outside the loop, use [`multiply_add`](Self::multiply_add).
    #[inline(always)]
    pub fn accumulate<
        const N: usize,
        S: Tiles,
        const STAGES: usize,
        A: Element,
        B: Element,
        const K: usize,
        const C: usize,
        P: Order,
        Q: Order,
    >(
        self,
        stages: &mut Stages<S, STAGES>,
        count: usize,
        factors: impl for<'s> Fn(&'s S) -> (View<'s, A, 64, K, P>, View<'s, B, K, C, Q>),
    ) -> Sums<N, GROUP_WARPS> {
        const {
            assert!(
                STAGES >= 2,
                "`accumulate` needs a pipeline of 2 stages or more"
            )
        };
        let mut sums = Sums::ZERO;
        if count == 0 {
            return sums;
        }
        let mut held = stages.take();
        let (left, right) = factors(&held);
        // SAFETY: each stage is held until a wait has covered its product, and so are the sums.
        unsafe {
            self.issue::<false, _, _, _, _, _, _>(&mut sums, left, right);
            for _ in 1..count {
                generator::keep_rolled();
                let stage = stages.take();
                let (left, right) = factors(&stage);
                self.issue::<true, _, _, _, _, _, _>(&mut sums, left, right);
                ptx!("wgmma.wait_group.sync.aligned 1;", options(nostack));
                held = stage;
            }
            finish::<0, N, View<A, 64, K, P>>(&mut sums, &[0; MOST_STEPS]);
        }
        drop(held);
        sums
    }

    #[inline(always)]
    fn start<
        's,
        const ADDS: bool,
        const N: usize,
        L: LeftFactor,
        T: Element,
        const K: usize,
        const C: usize,
        O: Order,
    >(
        self,
        mut sums: Sums<N, GROUP_WARPS>,
        left: L,
        right: View<'s, T, K, C, O>,
    ) -> Product<'s, N, L> {
        // SAFETY: the product owns the sums and borrows the tiles. If it is leaked, so are the sums that a late read
        // of the tiles could spoil.
        unsafe { self.issue::<ADDS, _, _, _, _, _, _>(&mut sums, left, right) };
        Product {
            sums,
            left,
            group: self,
            right: core::marker::PhantomData,
        }
    }

    /// Starts the product as one group of `wgmma`.
    ///
    /// # Safety
    ///
    /// Until that group is waited for, the factors must stay as they are, and only other products may use the sums.
    #[inline(always)]
    unsafe fn issue<
        const ADDS: bool,
        const N: usize,
        L: LeftFactor,
        T: Element,
        const K: usize,
        const C: usize,
        O: Order,
    >(
        self,
        sums: &mut Sums<N, GROUP_WARPS>,
        left: L,
        right: View<T, K, C, O>,
    ) {
        const {
            assert!(
                L::DEPTH == K,
                "the left factor must have as many columns as the right one has rows"
            );
            assert!(
                C == SIDE * N,
                "`Sums<N, 4>` need a right factor of `16 * N` columns"
            );
            assert!(N >= 1 && N <= 16, "a product has 16 to 256 columns");
            assert!(
                L::FORMAT.goes_with(T::FORMAT),
                "both factors of a product must have one type, or both be fp8"
            );
        }
        let (left, right) = (left.words(), right.transposed().words());
        self.roll_call();
        let sums = sums.0.as_mut_ptr().cast::<f32>();
        let (left, right) = ((&raw const left).cast::<u8>(), right.as_ptr());
        #[cfg(target_arch = "nvptx64")]
        warpsmith_abi::annotations::warpsmith_start_product(
            sums,
            left,
            right,
            const { (SIDE * N) as u32 },
            const { (K * size_of::<T>() / STEP_BYTES) as u32 },
            const { L::FORMAT as u32 },
            const { T::FORMAT as u32 },
            const { L::FACTOR as u32 },
            const { <View<T, C, K, O::Transposed> as Operand>::FACTOR as u32 },
            const { ADDS as u32 },
        );
        #[cfg(not(target_arch = "nvptx64"))]
        {
            // The constants are named so that the host's build reports a misuse too.
            let _ = (
                sums,
                left,
                right,
                STEP_BYTES,
                L::FACTOR,
                <View<T, C, K, O::Transposed> as Operand>::FACTOR,
            );
            crate::hardware::gpu_only()
        }
    }
}

/// Waits for all groups of `wgmma` but the `NEWER` latest, and keeps `left` in its registers until then.
///
/// # Safety
///
/// The product of these sums must be older than those.
#[inline(always)]
unsafe fn finish<const NEWER: usize, const N: usize, L: Operand>(
    sums: &mut Sums<N, GROUP_WARPS>,
    left: &L::Words,
) {
    generator::same_in_warp_group(0);
    let (sums, left) = (
        sums.0.as_mut_ptr().cast::<f32>(),
        (&raw const *left).cast::<u8>(),
    );
    #[cfg(target_arch = "nvptx64")]
    warpsmith_abi::annotations::warpsmith_finish_product(
        sums,
        left,
        const { (SIDE * N) as u32 },
        const { L::STEPS_IN_REGISTERS as u32 },
        const { NEWER as u32 },
    );
    #[cfg(not(target_arch = "nvptx64"))]
    {
        let _ = (sums, left);
        crate::hardware::gpu_only()
    }
}

impl<'s, const N: usize, L: LeftFactor> Product<'s, N, L> {
    /// Waits for the sums, and for every other product that the warp group has started.
    #[doc(alias = "wgmma.wait_group")]
    #[inline(always)]
    pub fn wait(self) -> Sums<N, GROUP_WARPS> {
        let mut product = ManuallyDrop::new(self);
        // SAFETY: this waits for all products.
        unsafe { product.finish::<0>() }
    }

    /// Starts a second product behind this one, as [`Consumer::multiply_add`] does. The first one's sums can then be
    /// worked on while the second runs.
    #[inline(always)]
    pub fn then_multiply_add<
        't,
        const M: usize,
        R: LeftFactor,
        T: Element,
        const K: usize,
        const C: usize,
        O: Order,
    >(
        self,
        sums: Sums<M, GROUP_WARPS>,
        left: R,
        right: View<'t, T, K, C, O>,
    ) -> Overlap<Self, Product<'t, M, R>> {
        let second = self.group.multiply_add(sums, left, right);
        Overlap(self, second)
    }

    /// # Safety
    ///
    /// As for [`finish`].
    #[inline(always)]
    unsafe fn finish<const NEWER: usize>(&mut self) -> Sums<N, GROUP_WARPS> {
        // SAFETY: the caller's promise.
        unsafe { finish::<NEWER, N, L>(&mut self.sums, &self.left.words()) };
        self.sums
    }
}

impl<const N: usize, L: LeftFactor> Drop for Product<'_, N, L> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: this waits for all products.
        unsafe { self.finish::<0>() };
    }
}

/// Two products that are running, from [`Product::then_multiply_add`].
#[must_use = "`wait_first` gives the sums"]
pub struct Overlap<First, Second>(First, Second);

impl<const N: usize, L: LeftFactor, Second> Overlap<Product<'_, N, L>, Second> {
    /// Waits for the sums of the first product, and gives the second, which may still be running.
    #[inline(always)]
    pub fn wait_first(self) -> (Sums<N, GROUP_WARPS>, Second) {
        let mut first = ManuallyDrop::new(self.0);
        // SAFETY: the second was started later.
        (unsafe { first.finish::<1>() }, self.1)
    }
}
