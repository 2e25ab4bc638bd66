//! Tensors that the tensor memory accelerator (TMA) of sm_90 copies a tile at a time.

use core::marker::PhantomData;

use warpsmith_abi::tensor_map::{MAX_BOX, MAX_RANK, panel_bytes};

use crate::generator::{self, needs};
use crate::parameter::kind::{self, Mapping};
use crate::parameter::{List, Parameter, Value};
use crate::split::{Dense, Strided};
use crate::{Cells, Layout, Plain};

/// The slot of a map. The compiler turns it into the map's 128 bytes. Only a launch can make one.
#[repr(transparent)]
pub struct Placeholder(u64);

/// Refuses the types that no map can have.
const fn layout<T: Plain>(name: &str, rank: usize, rows: usize, columns: usize) -> Layout {
    assert!(
        rank >= 2 && rank <= MAX_RANK,
        "a tensor map has 2 to 5 dimensions"
    );
    assert!(
        matches!(size_of::<T>(), 1 | 2 | 4 | 8),
        "an element of a tensor map has 1, 2, 4 or 8 bytes"
    );
    assert!(
        rows >= 1 && rows <= MAX_BOX as usize,
        "a tile of a tensor map has 1 to 256 rows"
    );
    assert!(
        panel_bytes(columns * size_of::<T>()) / size_of::<T>() <= MAX_BOX as usize,
        "a tile of a tensor map has at most 256 columns, unless its rows are a multiple of 128 bytes"
    );
    (T::LAYOUT.with_field(name, rank, u8::LAYOUT))
        .with_field("rows", rows, u8::LAYOUT)
        .with_field("columns", columns, u8::LAYOUT)
}

// SAFETY: the check is that the buffer has the product of the extents.
unsafe impl<const D: usize> Mapping<D> for Dense<D> {
    fn axes(shape: [usize; D]) -> [[usize; D]; 2] {
        [
            shape,
            core::array::from_fn(|axis| {
                shape[..axis]
                    .iter()
                    .fold(1, |stride: usize, &extent| stride.saturating_mul(extent))
            }),
        ]
    }
}

// SAFETY: the check is of these very axes.
unsafe impl<const D: usize> Mapping<D> for Strided<D> {
    fn axes(axes: [[usize; D]; 2]) -> [[usize; D]; 2] {
        axes
    }
}

macro_rules! tensor_map {
    ($(#[$doc:meta])* $name:ident<$a:lifetime>, $access:ident, $elements:ty) => {
        $(#[$doc])*
        pub struct $name<$a, T, const D: usize, const ROWS: usize, const COLUMNS: usize, G = Dense<D>> {
            address: u64,
            shape: [u32; D],
            elements: $elements,
            geometry: PhantomData<G>,
        }

        impl<T: Copy, const D: usize, const ROWS: usize, const COLUMNS: usize, G> Clone for $name<'_, T, D, ROWS, COLUMNS, G> {
            #[inline(always)]
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T: Copy, const D: usize, const ROWS: usize, const COLUMNS: usize, G> Copy for $name<'_, T, D, ROWS, COLUMNS, G> {}

        impl<$a, T, const D: usize, const ROWS: usize, const COLUMNS: usize, G> $name<$a, T, D, ROWS, COLUMNS, G> {
            /// The whole buffer, for ordinary loads and stores.
            #[inline(always)]
            pub fn elements(&self) -> $elements
            where
                T: Copy,
            {
                self.elements
            }

            /// The tensor's extent along each axis, from the contiguous one on. Each is from 1 to `i32::MAX`.
            #[inline(always)]
            pub fn shape(&self) -> [usize; D] {
                self.shape.map(|extent| extent as usize)
            }

            /// The generic address of the map, which is what `cp.async.bulk.tensor` takes in [`ptx!`](crate::ptx).
            #[inline(always)]
            pub fn address(&self) -> u64 {
                self.address
            }
        }

        // SAFETY: the slots are a map of a buffer that the launcher has borrowed, and the shape that it has.
        unsafe impl<$a, T: Plain, const D: usize, const ROWS: usize, const COLUMNS: usize, G: Mapping<D>> Parameter
            for $name<$a, T, D, ROWS, COLUMNS, G>
        {
            type Kind = kind::Maps<kind::$access<T>, G, D, ROWS, COLUMNS>;
            type Slots<Rest: List> = Value<Placeholder, <[u32; D] as Parameter>::Slots<<$elements as Parameter>::Slots<Rest>>>;
            type State = (u64, <[u32; D] as Parameter>::State, <$elements as Parameter>::State);
            type Received<'b> = $name<'b, T, D, ROWS, COLUMNS, G>;
            const LAYOUT: Layout = layout::<T>(stringify!($name), D, ROWS, COLUMNS);

            #[inline(always)]
            fn open<Rest: List>(Value(map, slots): Self::Slots<Rest>) -> (Self::State, Rest) {
                needs!(TensorMap);
                let (shape, slots) = <[u32; D]>::open(slots);
                let (elements, rest) = <$elements>::open(slots);
                ((generator::tensor_map(map.0), shape, elements), rest)
            }

            #[inline(always)]
            unsafe fn lend((address, shape, elements): &mut Self::State) -> Self::Received<'_> {
                $name {
                    address: *address,
                    // SAFETY: the caller's promise.
                    shape: unsafe { <[u32; D]>::lend(shape) },
                    // SAFETY: the same.
                    elements: unsafe { <$elements>::lend(elements) },
                    geometry: PhantomData,
                }
            }
        }
    };
}

tensor_map! {
    /// A tensor map: a read-only tensor of `D` dimensions, from which tiles of `ROWS` by `COLUMNS` elements are
    /// copied to shared memory. The kernel needs `target = 90` or later.
    ///
    /// As for a [`Tensor`](crate::Tensor), the launcher takes `(&buffer, [width, height])`. `COLUMNS` lies along the
    /// first axis, which is the contiguous one, and `ROWS` along the second. The buffer's address and the bytes of a
    /// row of the tensor must be multiples of 16. What a tile has beyond the tensor's edges is read as zero.
    ///
    /// With [`Strided<D>`](Strided) for `G`, it takes `(&buffer, [shape, strides])`. The first stride must be 1, and the
    /// others multiples of 16 bytes.
    ///
    /// The tile's layout in shared memory follows from the bytes of its rows:
    ///
    /// | a row of the tile | one instruction copies | swizzle |
    /// |---|---|---|
    /// | a multiple of 128 bytes | a panel of 128 bytes by `ROWS` | 128 bytes |
    /// | 64 or 32 bytes | the tile | 64 or 32 bytes |
    /// | any other multiple of 16 bytes | the tile | none |
    TensorMap<'a>, Reads, &'a [T]
}

tensor_map! {
    /// A [`TensorMap`] to which tiles can also be stored. The launcher takes `(&mut buffer, [width, height])`.
    ///
    /// What a tile has beyond the tensor's edges is not stored.
    TensorMapMut<'a>, Writes, Cells<'a, T>
}
