//! The ways in which an [`Out`](super::Out) is split among threads.
//!
//! | `Out<T, ..>` | the launcher takes | index | part |
//! |---|---|---|---|
//! | [`Elements`] | `&mut buffer` | `i` | `&mut T` |
//! | [`Chunks<N>`] | `&mut buffer` | `i` | `&mut [T; N]` |
//! | [`EvenRows`] | `(&mut buffer, width)` | `row` | `&mut [T]` |
//! | [`RaggedRows`] | `(&mut buffer, &starts)` | `row` | [`Cells<T>`] |
//! | [`Dense<D>`], [`Interior<D, HALO>`] | `(&mut buffer, [width, height])` | `[x, y]` | `&mut T` |
//! | [`Planes<D, P>`] | `(&mut buffer, [width, height])` | `[x, y]` | `[&mut T; P]` |
//! | [`Strided<D>`] | `(&mut buffer, [shape, strides])` | `[x, y]` | `&mut T` |
//! | [`Tiles<W, H>`] | `(&mut buffer, [width, height])` | the corner | [`Tile`], for the whole block |
//!
//! `D` is 1, 2 or 3. Along x, elements are next to each other in memory.

use core::array::from_fn;
use core::slice;

use super::domain::{Box, Corners, Index, Linear};
use super::{Aliased, Exclusive, Tile};
use crate::parameter::List;
use crate::parameter::kind::{self, Geometry, Misfit};
use crate::tensor::{check_dense, check_strided, dense_offset, strided_offset};
use crate::{Cells, Layout, Parameter, Plain};

/// One element for each index.
pub struct Elements;
/// `N` elements in a row for each index. The buffer's length must be a multiple of `N`.
pub struct Chunks<const N: usize>;
/// Rows of a width that the launch gives.
pub struct EvenRows;
/// Rows of any lengths: row `i` is `starts[i]..starts[i + 1]`. The starts may come from another kernel,
/// so nothing proves that rows do not overlap, and a row is [`Cells`].
pub struct RaggedRows;
/// Every cell of a box of `D` dimensions.
pub type Dense<const D: usize> = Interior<D, 0>;
/// The cells of a box that are at least `HALO` from its edges. The others are left as they are.
pub struct Interior<const D: usize, const HALO: usize = 1>;
/// `P` boxes, one after another. A thread gets the same cell of each.
pub struct Planes<const D: usize, const P: usize>;
/// A box with gaps, such as a column or a block of a larger matrix.
pub struct Strided<const D: usize>;
/// Tiles of `W` x `H`, each for a whole block. The body may hold barriers.
pub struct Tiles<const W: usize, const H: usize>;

/// What an [`Out`](super::Out) needs to know of a split.
///
/// # Safety
///
/// With a geometry that its kind accepts, the parts of different indices must lie within the buffer,
/// and must not overlap unless they hand out no references.
pub unsafe trait Split: 'static {
    #[doc(hidden)]
    type Kind<T: Plain>;
    /// How the buffer travels: as a reference only if no two threads can write one element.
    #[doc(hidden)]
    type Buffer<T: Plain>: for<'a> Parameter<Received<'a> = (*mut T, usize)>;
    /// What travels after the buffer.
    #[doc(hidden)]
    type Extra: Parameter;
    #[doc(hidden)]
    type Domain: super::domain::Domain;
    /// What a thread gets for an index.
    type Part<'a, T: Plain>;
    #[doc(hidden)]
    const LAYOUT: Layout;

    #[doc(hidden)]
    fn domain(extra: &Extra<'_, Self>, len: usize) -> Self::Domain;

    /// # Safety
    ///
    /// The buffer must live for `'a`, and `index` must come from this thread's one walk of the domain.
    #[doc(hidden)]
    unsafe fn part<'a, T: Plain>(
        start: *mut T,
        len: usize,
        extra: &Extra<'a, Self>,
        index: Index<Self::Domain>,
    ) -> Self::Part<'a, T>;
}

type Extra<'a, S> = <<S as Split>::Extra as Parameter>::Received<'a>;
/// For a split that needs no more than the buffer.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Nothing;

// SAFETY: it has no slot and allows nothing.
unsafe impl Parameter for Nothing {
    type Kind = ();
    type Slots<Rest: List> = Rest;
    type State = ();
    type Received<'a> = Self;
    const LAYOUT: Layout = Layout::of::<()>("nothing");

    #[inline(always)]
    fn open<Rest: List>(rest: Rest) -> ((), Rest) {
        ((), rest)
    }

    #[inline(always)]
    unsafe fn lend((): &mut ()) -> Self {
        Self
    }
}

/// One row of the table above. `$numbers` are its constants, which the two builds must agree on.
macro_rules! split {
    (
        impl[$($generics:tt)*] $split:ty, $name:literal $numbers:expr;
        type = $kind:ty, $buffer:ident, $extra:ty, $domain:ty, $part:ty;
        fn domain($extra_name:pat, $len:pat) $make_domain:block
        fn part($start:pat, $part_len:pat, $part_extra:pat, $index:pat) $make_part:block
    ) => {
        // SAFETY: each use says why its parts are apart and in bounds.
        unsafe impl<$($generics)*> Split for $split {
            type Kind<T: Plain> = $kind;
            type Buffer<T: Plain> = $buffer<T>;
            type Extra = $extra;
            type Domain = $domain;
            type Part<'a, T: Plain> = $part;
            const LAYOUT: Layout = {
                let [a, b]: [usize; 2] = $numbers;
                Layout::of::<()>($name).with_field("", a, u8::LAYOUT).with_field("", b, u8::LAYOUT)
            };

            #[inline(always)]
            fn domain(&$extra_name: &Extra<'_, Self>, $len: usize) -> $domain $make_domain

            #[inline(always)]
            unsafe fn part<'a, T: Plain>($start: *mut T, $part_len: usize, &$part_extra: &Extra<'a, Self>, $index: Index<$domain>) -> $part {
                // SAFETY: as above.
                unsafe { $make_part }
            }
        }
    };
}

type Shaped<T, S> = kind::Shaped<kind::Writes<T>, S>;

// Indices are below the length.
split! {
    impl[] Elements, "elements" [0, 0];
    type = kind::Writes<T>, Exclusive, Nothing, Linear, &'a mut T;
    fn domain(_, len) { Linear(len) }
    fn part(start, _, _, i) { &mut *start.add(i) }
}

// Only whole chunks have an index.
split! {
    impl[const N: usize] Chunks<N>, "chunks" [N, 0];
    type = kind::Multiple<T, N>, Exclusive, Nothing, Linear, &'a mut [T; N];
    fn domain(_, len) { Linear(len / const { core::num::NonZero::new(N).expect("a chunk cannot be empty") }) }
    fn part(start, _, _, i) { &mut *start.add(i * N).cast() }
}

// Only whole rows have an index.
split! {
    impl[] EvenRows, "rows" [0, 0];
    type = Shaped<T, Self>, Exclusive, usize, Linear, &'a mut [T];
    fn domain(width, len) { Linear(len / width.max(1)) }
    fn part(start, _, width, row) { slice::from_raw_parts_mut(start.add(row * width), width) }
}

// `Cells::slice` checks each row against the buffer.
split! {
    impl[] RaggedRows, "ragged" [0, 0];
    type = kind::Pair<kind::Writes<T>, kind::Reads<u32>>, Aliased, &'static [u32], Linear, Cells<'a, T>;
    fn domain(starts, _) { Linear(starts.len().saturating_sub(1)) }
    fn part(start, len, starts, row) {
        Cells::from_raw_parts(start, len).slice(starts[row] as usize..starts[row + 1] as usize)
    }
}

// Different positions of a dense box have different offsets.
split! {
    impl[const D: usize, const HALO: usize] Interior<D, HALO>, "interior" [D, HALO];
    type = Shaped<T, Self>, Exclusive, [usize; D], Box<D>, &'a mut T;
    fn domain(shape, _) { Box { halo: HALO, shape } }
    fn part(start, _, shape, position) { &mut *start.add(dense_offset(shape, position)) }
}

// Likewise, and each plane is a whole box after the last.
split! {
    impl[const D: usize, const P: usize] Planes<D, P>, "planes" [D, P];
    type = Shaped<T, Self>, Exclusive, [usize; D], Box<D>, [&'a mut T; P];
    fn domain(shape, _) { Box { halo: 0, shape } }
    fn part(start, _, shape, position) {
        let (cell, plane) = (start.add(dense_offset(shape, position)), shape.iter().product::<usize>());
        from_fn(|p| &mut *cell.add(p * plane))
    }
}

// The launcher accepts only strides under which no two positions meet.
split! {
    impl[const D: usize] Strided<D>, "strided" [D, 0];
    type = Shaped<T, Self>, Exclusive, [[usize; D]; 2], Box<D>, &'a mut T;
    fn domain([shape, _], _) { Box { halo: 0, shape } }
    fn part(start, _, [_, strides], position) { &mut *start.add(strided_offset(strides, position)) }
}

// A corner is within the plane, and `Tile` checks each position against the rest of it.
split! {
    impl[const W: usize, const H: usize] Tiles<W, H>, "tiles" [W, H];
    type = Shaped<T, Self>, Aliased, [usize; 2], Corners<W, H>, Tile<'a, T, W, H>;
    fn domain(shape, _) { Corners(shape) }
    fn part(start, len, [width, height], [x, y]) {
        let corner = y * width + x;
        Tile { rest: Cells::from_raw_parts(start.add(corner), len - corner), pitch: width, room: [width - x, height - y] }
    }
}

impl Geometry for EvenRows {
    type Value = usize;

    fn check(width: usize, len: usize) -> Result<(), Misfit> {
        match width > 0 && len.is_multiple_of(width) {
            true => Ok(()),
            false => Err(Misfit::Breaks(
                "the width must be above 0, and divide the length",
            )),
        }
    }
}

impl<const D: usize, const HALO: usize> Geometry for Interior<D, HALO> {
    type Value = [usize; D];

    fn check(shape: [usize; D], len: usize) -> Result<(), Misfit> {
        check_dense(shape, 1, len)
    }
}

impl<const D: usize, const P: usize> Geometry for Planes<D, P> {
    type Value = [usize; D];

    fn check(shape: [usize; D], len: usize) -> Result<(), Misfit> {
        check_dense(shape, P, len)
    }
}

impl<const W: usize, const H: usize> Geometry for Tiles<W, H> {
    type Value = [usize; 2];

    fn check(shape: [usize; 2], len: usize) -> Result<(), Misfit> {
        check_dense(shape, 1, len)
    }
}

impl<const D: usize> Geometry for Strided<D> {
    type Value = [[usize; D]; 2];

    fn check([shape, strides]: Self::Value, len: usize) -> Result<(), Misfit> {
        check_strided(shape, strides, len)?;
        let mut axes: [_; D] = from_fn(|k| (strides[k], shape[k]));
        axes.sort_unstable();
        // In the order of their strides, each axis must step over all that the ones before it reach.
        let mut reach = 1;
        for (stride, extent) in axes
            .into_iter()
            .filter(|&(_, extent)| extent > 1 && !shape.contains(&0))
        {
            if stride < reach {
                return Err(Misfit::Breaks("two positions would be the same element"));
            }
            reach += stride * (extent - 1);
        }
        Ok(())
    }
}
