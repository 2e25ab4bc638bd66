//! Stores sums through shared memory, by tiled copies that run while the warp goes on.

use warpsmith_abi::tensor_map::Swizzle;

use super::memory::{Memory, Part, Place};
use super::roles::elect;
use super::source::{check_column, copy_tile};
use super::tile::Panels;
use super::{Consumer, GROUP_WARPS};
use crate::mma::{Half, SIDE, Sums};
use crate::split::Dense;
use crate::{Plain, TensorMapMut, generator, ptx, unrolled, warp};

/// The columns of one copy.
const COLUMNS: usize = 2 * SIDE;
/// Each warp's buffer, which holds two copies of `f32` or four of a 16-bit type.
const WARP_BYTES: usize = 4096;

/// The tensor that an [`Outlet`] stores to. The launcher takes `(&mut buffer, [width, height, ..])`.
pub type OutletMap<'a, T, const D: usize, G = Dense<D>> = TensorMapMut<'a, T, D, SIDE, COLUMNS, G>;

/// 16 KiB of shared memory for each consumer, through which it stores its sums. Each warp copies its own rows, so no
/// warp waits for another.
#[doc(alias("stmatrix", "epilogue"))]
pub struct Outlet {
    buffer: u32,
    /// The first of this warp's rows, within the warp group's.
    row: u32,
}

impl Outlet {
    /// Rounds `sums` to `T`, and starts to store them with their first element at `corner`, which is `[column, row, ..]`.
    /// What is outside the tensor is left out. `N` must be even. Panics unless the column is a multiple of 16 bytes.
    ///
    /// The elements are in the tensor once the kernel has ended.
    #[inline(always)]
    #[track_caller]
    pub fn store<T: Output, const N: usize, const D: usize, G>(
        &mut self,
        sums: Sums<N, GROUP_WARPS>,
        to: OutletMap<T, D, G>,
        corner: [usize; D],
    ) {
        const {
            assert!(
                N.is_multiple_of(2),
                "an outlet stores a multiple of 32 columns"
            )
        };
        check_column::<T>(corner[0]);
        generator::same_in_warp_group(to.address() as u32);
        let (shape, mut is_inside, mut first) = (to.shape(), true, [0; D]);
        unrolled!(for k in 0..D => {
            is_inside &= corner[k] < shape[k];
            first[k] = corner[k] as i32;
            generator::same_in_warp_group(corner[k] as u32);
            generator::same_in_warp_group((corner[k] as u64 >> 32) as u32);
        });
        // A store must not have a negative coordinate, which a sum beyond the tensor's edge could be.
        first[1] = first[1].wrapping_add(self.row as i32);
        if !is_inside || first[1] as u32 >= shape[1] as u32 {
            return;
        }
        let columns_left = (shape[0] - corner[0]) as u32;
        let panels = const { Panels::of::<T>(SIDE, COLUMNS) };
        let slots = WARP_BYTES / panels.stride;
        unrolled!(for j in 0..N => if j.is_multiple_of(2) {
            let copy = j / 2;
            let slot = self.buffer + (copy % slots * panels.stride) as u32;
            // SAFETY: the slot is this warp's own. Its last copy has read it before it is written, and the fence shows
            // the writes to the next. The map bounds the copy, whose coordinates are within the tensor.
            unsafe {
                if copy == 0 {
                    wait_for_reads::<0>();
                } else if copy >= slots {
                    match slots {
                        2 => wait_for_reads::<1>(),
                        _ => wait_for_reads::<3>(),
                    }
                }
                unrolled!(for half in 0..2 => T::write(sums.fragment(j + half), slot, half * SIDE, panels.swizzle));
                ptx!("fence.proxy.async.shared::cta;", options(nostack));
                warp::sync();
                if elect() && ((copy * COLUMNS) as u32) < columns_left {
                    let mut corner = first;
                    corner[0] += (copy * COLUMNS) as i32;
                    copy_tile!(
                        corner, ".global.shared::cta.bulk_group [{map}", ", [{slot}];",
                        map = in(reg64) to.address(), slot = in(reg32) slot
                    );
                }
                ptx!("cp.async.bulk.commit_group;", options(nostack));
            }
        });
    }
}

/// Waits until all of the warp's copies but the `NEWEST` have read their slots.
#[inline(always)]
fn wait_for_reads<const NEWEST: usize>() {
    // SAFETY: waiting touches nothing.
    unsafe { ptx!("cp.async.bulk.wait_group.read {};", const NEWEST, options(nostack)) };
    warp::sync();
}

impl Part for Outlet {
    const BYTES_PER_CONSUMER: usize = GROUP_WARPS * WARP_BYTES;
}

impl Memory for Outlet {
    type Producer = ();
    type Consumer = Self;

    #[inline(always)]
    unsafe fn producer(_: Place) {}

    #[inline(always)]
    unsafe fn consumer(place: Place, group: Consumer) -> Self {
        Self {
            buffer: place.region.skip(group.warp, WARP_BYTES).address,
            row: group.warp % GROUP_WARPS as u32 * SIDE as u32,
        }
    }

    #[inline(always)]
    fn end_consumer(_: Self) {
        // SAFETY: waiting touches nothing.
        unsafe { ptx!("cp.async.bulk.wait_group 0;", options(nostack)) }
    }
}

/// What an [`Outlet`] stores: `f32`, `half::f16` or `half::bf16`.
pub trait Output: Plain + Written {}

impl<T: Plain + Written> Output for T {}

/// How sums are written to shared memory as this type. It is not exported, which seals [`Output`].
pub trait Written {
    /// Writes the warp's 16 by 16 sums to a tile of [`COLUMNS`], from `column` on.
    ///
    /// # Safety
    ///
    /// `slot` must be the address of such a tile, which only this warp uses.
    unsafe fn write(sums: Sums<1, GROUP_WARPS>, slot: u32, column: usize, swizzle: Swizzle);
}

/// The offset of an element in a slot.
#[inline(always)]
fn offset<T>(row: usize, column: usize, swizzle: Swizzle) -> u32 {
    swizzle.apply(((row * COLUMNS + column) * size_of::<T>()) as u32)
}

impl<T: Half> Written for T {
    #[inline(always)]
    unsafe fn write(sums: Sums<1, GROUP_WARPS>, slot: u32, column: usize, swizzle: Swizzle) {
        // Each lane names one row of one of the four quarters, which go down and then across.
        let (row, across) = (warp::lane() % SIDE, warp::lane() / SIDE * (SIDE / 2));
        let [a, b, c, d] = sums.to_left::<T>(0).0;
        // SAFETY: the caller's promise.
        unsafe {
            ptx!(
                "stmatrix.sync.aligned.m8n8.x4.shared.b16 [{}], {{{}, {}, {}, {}}};",
                in(reg32) slot + offset::<T>(row, column + across, swizzle),
                in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d, options(nostack)
            );
        }
    }
}

impl Written for f32 {
    #[inline(always)]
    unsafe fn write(sums: Sums<1, GROUP_WARPS>, slot: u32, first: usize, swizzle: Swizzle) {
        sums.for_each_pair(
            #[inline(always)]
            // SAFETY: the caller's promise.
            |row, column, [a, b]| unsafe {
                ptx!(
                    "st.shared.v2.f32 [{}], {{{}, {}}};",
                    in(reg32) slot + offset::<f32>(row % SIDE, first + column, swizzle), in(reg32) a, in(reg32) b,
                    options(nostack)
                );
            },
        );
    }
}
