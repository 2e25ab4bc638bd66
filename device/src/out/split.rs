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
//! | [`Permuted`] | `(&mut buffer, &permutation)` | `i` | `&mut T`, at `permutation[i]` |
//! | [`RedBlack<D, HALO>`] | `(&mut buffer, [width, height], colour)` | `[x, y]` | `(&mut T, `[`Around`]`)` |
//! | [`Per<G>`] | `&mut buffer` | `i` | `Option<&mut T>`, for the group's first thread |
//! | [`Per<G, EvenRows>`] | `(&mut buffer, width)` | `row` | [`RowShare`] |
//! | [`Per<G, Tiles<W, H>>`] | `(&mut buffer, [width, height])` | the corner | [`TileShare`] |
//!
//! `D` is from 1 to 5. Along x, elements are next to each other in memory.

use core::array::from_fn;
use core::marker::PhantomData;
use core::slice;

use super::domain::{Box, Corners, Index, Linear};
use super::red_black::Squares;
use super::shares::GroupCorners;
use super::{Aliased, Around, Exclusive, RowShare, Tile, TileShare};
use crate::group::Group;
use crate::parameter::kind::{self, Geometry, Misfit};
use crate::parameter::{List, by_pair};
use crate::tensor::frame::{check_dense, check_strided, dense_offset, strided_offset};
use crate::{Cells, Layout, Parameter, Plain};

/// One element for each index.
pub struct Elements;
/// `N` consecutive elements for each index. The buffer's length must be a multiple of `N`.
pub struct Chunks<const N: usize>;
/// Rows of a width that the launch gives.
pub struct EvenRows;
/// Rows of different lengths, as in a CSR matrix: row `i` is `starts[i]..starts[i + 1]`.
///
/// The starts may come from another kernel, so nothing proves that the rows do not overlap. Each row is therefore
/// [`Cells`], and not a `&mut [T]`.
#[doc(alias = "CSR")]
pub struct RaggedRows;
/// Every element of an array of `D` dimensions, each with its position.
pub type Dense<const D: usize> = Interior<D, 0>;
/// The elements of an array of `D` dimensions that are at least `HALO` from its edges. The others are left unchanged.
pub struct Interior<const D: usize, const HALO: usize = 1>;
/// A structure of arrays: `P` arrays of `D` dimensions, one after another in the buffer. A thread gets the same
/// position in each.
#[doc(alias = "structure of arrays")]
pub struct Planes<const D: usize, const P: usize>;
/// An array of `D` dimensions with gaps, such as a column or a submatrix of a larger matrix.
#[doc(alias = "pitch")]
pub struct Strided<const D: usize>;
/// Tiles of `W` x `H`, each for a whole block, so the loop's body may contain barriers. Each pass gets the position of
/// the tile's corner and a [`Tile`]. The fastest grid has a block for each tile.
pub struct Tiles<const W: usize, const H: usize>;
/// A scatter: index `i` gets the element at `permutation[i]`, where the launcher takes a `Permutation`.
#[doc(alias = "scatter")]
pub struct Permuted;
/// The cells of one [`Colour`](super::Colour) of a checkerboard that are at least `HALO` from its edges. A thread
/// writes its own, and reads the other colour through an [`Around`]. Launch it with half as many threads along x.
#[doc(alias = "checkerboard")]
pub struct RedBlack<const D: usize, const HALO: usize = 1>;
/// The parts of the split `S`, each for a whole [`Group`]. `Per<Warp, EvenRows>` gives each row to a warp. All threads
/// of a group make the same passes, so the loop's body may contain that group's barriers, shuffles and reductions.
pub struct Per<G, S = Elements>(PhantomData<(G, S)>);

/// What an [`Out`](super::Out) needs to know of a split.
///
/// # Safety
///
/// With a geometry that its kind accepts, the parts of different indices must lie within the buffer,
/// and must not overlap unless they hand out no references.
pub unsafe trait Split: 'static {
    #[doc(hidden)]
    type Kind<T: Plain>;
    /// How the buffer is passed. It is a `&mut`, which promises no aliasing, only if no two threads can write one
    /// element.
    #[doc(hidden)]
    type Buffer<T: Plain>: for<'a> Parameter<Received<'a> = (*mut T, usize)>;
    /// The parameter that follows the buffer, such as its shape.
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

/// For a split that needs two things more than the buffer.
#[doc(hidden)]
pub struct Both<A, B>(PhantomData<(A, B)>);

// SAFETY: it is the one and then the other.
unsafe impl<A: Parameter, B: Parameter> Parameter for Both<A, B> {
    type Kind = kind::Pair<A::Kind, B::Kind>;
    type Received<'a> = (A::Received<'a>, B::Received<'a>);
    const LAYOUT: Layout = A::LAYOUT.with_field("", 0, B::LAYOUT);
    by_pair!(A, B);

    #[inline(always)]
    unsafe fn lend((first, second): &mut Self::State) -> Self::Received<'_> {
        // SAFETY: the caller's promise.
        unsafe { (A::lend(first), B::lend(second)) }
    }
}

/// One row of the table above. The `$number`s are its constants, which the two builds must agree on.
macro_rules! split {
    (
        impl[$($generics:tt)*] $split:ty, $name:literal [$($number:expr),*];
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
                Layout::of::<()>($name) $(.with_field("", $number, u8::LAYOUT))*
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
    impl[] Elements, "elements" [];
    type = kind::Writes<T>, Exclusive, Nothing, Linear, &'a mut T;
    fn domain(_, len) { Linear::new(len) }
    fn part(start, _, _, i) { &mut *start.add(i) }
}

// Only whole chunks have an index.
split! {
    impl[const N: usize] Chunks<N>, "chunks" [N];
    type = kind::Multiple<T, N>, Exclusive, Nothing, Linear, &'a mut [T; N];
    fn domain(_, len) { Linear::new(len / const { core::num::NonZero::new(N).expect("a chunk cannot be empty") }) }
    fn part(start, _, _, i) { &mut *start.add(i * N).cast() }
}

// Only whole rows have an index.
split! {
    impl[] EvenRows, "rows" [];
    type = Shaped<T, Self>, Exclusive, usize, Linear, &'a mut [T];
    fn domain(width, len) { Linear::new(len / width.max(1)) }
    fn part(start, _, width, row) { slice::from_raw_parts_mut(start.add(row * width), width) }
}

// `Cells::slice` checks each row against the buffer.
split! {
    impl[] RaggedRows, "ragged" [];
    type = kind::Pair<kind::Writes<T>, kind::Reads<u32>>, Aliased, &'static [u32], Linear, Cells<'a, T>;
    fn domain(starts, _) { Linear::new(starts.len().saturating_sub(1)) }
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
    impl[const D: usize] Strided<D>, "strided" [D];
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

// The launcher takes only a permutation of the buffer's indices.
split! {
    impl[] Permuted, "permuted" [];
    type = kind::Permutes<T>, Exclusive, &'static [u32], Linear, &'a mut T;
    fn domain(_, len) { Linear::new(len) }
    fn part(start, _, places, i) { &mut *start.add(*places.get_unchecked(i) as usize) }
}

// As for `Interior`, and no thread gets a cell of the colour that `Around` reads.
split! {
    impl[const D: usize, const HALO: usize] RedBlack<D, HALO>, "red-black" [D, HALO];
    type = kind::Coloured<T, D>, Exclusive, Both<[usize; D], u32>, Squares<D>, (&'a mut T, Around<'a, T, D>);
    fn domain((shape, parity), _) { Squares { board: Box { halo: HALO, shape }, parity } }
    fn part(start, _, (shape, _), position) {
        let cell = start.add(dense_offset(shape, position));
        (&mut *cell, Around::new(cell, position, Box { halo: HALO, shape }))
    }
}

// One group gets the index, and one of its threads has rank 0.
split! {
    impl[G: Group] Per<G>, "elements of groups" [G::MOST_THREADS];
    type = kind::Writes<T>, Exclusive, Nothing, Linear<G>, Option<&'a mut T>;
    fn domain(_, len) { Linear::new(len) }
    fn part(start, _, _, i) { (G::rank() == 0).then(|| &mut *start.add(i)) }
}

// Only whole rows have an index, and one group gets it.
split! {
    impl[G: Group] Per<G, EvenRows>, "rows of groups" [G::MOST_THREADS];
    type = Shaped<T, EvenRows>, Exclusive, usize, Linear<G>, RowShare<'a, T, G>;
    fn domain(width, len) { Linear::new(len / width.max(1)) }
    fn part(start, _, width, row) { RowShare::new(start.add(row * width), width) }
}

// A corner is within the plane, and one group gets it.
split! {
    impl[G: Group, const W: usize, const H: usize] Per<G, Tiles<W, H>>, "tiles of groups" [G::MOST_THREADS, W, H];
    type = Shaped<T, Tiles<W, H>>, Exclusive, [usize; 2], GroupCorners<G, W, H>, TileShare<'a, T, G, W, H>;
    fn domain(shape, _) { GroupCorners(shape, PhantomData) }
    fn part(start, _, shape, corner) { TileShare::new(start, shape, corner) }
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
