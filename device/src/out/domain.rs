//! Sets of indices, and which thread gets which.
//!
//! A *walk* is one thread's grid-stride loop over a set, and so is correct for any grid. Most launches have a thread
//! for each index, though. The compiler makes a specialised entry for those, in which `launcher_checked` is true and
//! the loop disappears.

use core::array::from_fn;
use core::marker::PhantomData;

use crate::generator::{flattened, is_within, launcher_checked};
use crate::group::Group;
use crate::{block, grid, thread, unrolled};

/// A set of indices that is dealt out to the threads of a launch.
///
/// # Safety
///
/// A walk gives only indices of the set, and each at most once. Unless the domain's own documentation
/// says otherwise, no other thread's walk gives the same.
pub unsafe trait Domain: Copy {
    /// A thread's indices.
    type Walk: Iterator<Item: Copy>;

    /// This thread's indices.
    fn walk(self) -> Self::Walk;

    /// Panics unless each thread's walks of the two are the same.
    #[track_caller]
    fn assert_same(self, other: Self);
}

pub type Index<D> = <<D as Domain>::Walk as Iterator>::Item;

#[inline(always)]
#[track_caller]
pub fn assert_same_shape<const D: usize>(first: [usize; D], second: [usize; D]) {
    // Arrays are compared by `memcmp`, which would put them on the stack.
    let mut same = true;
    unrolled!(for k in 0..D => same &= first[k] == second[k]);
    assert!(
        same,
        "zipped outputs differ in shape: {first:?} and {second:?}"
    );
}

/// Converts a position for use with a box of `D` dimensions. The axes that the box lacks are marked as `flattened`,
/// since they only extend its last axis.
#[inline(always)]
fn for_box<const D: usize>([x, y, z]: [u32; 3]) -> [usize; 3] {
    let (y, z) = (
        if D < 2 { flattened(y) } else { y },
        if D < 3 { flattened(z) } else { z },
    );
    [x as usize, y as usize, z as usize]
}

/// The workers among which indices are divided: single threads, or groups.
pub trait Workers: Copy {
    fn index() -> usize;
    fn count() -> usize;
}

#[derive(Clone, Copy)]
pub struct Threads;

impl Workers for Threads {
    #[inline(always)]
    fn index() -> usize {
        thread::index()
    }

    #[inline(always)]
    fn count() -> usize {
        grid::threads()
    }
}

impl<G: Group> Workers for G {
    #[inline(always)]
    fn index() -> usize {
        G::index_in_grid()
    }

    #[inline(always)]
    fn count() -> usize {
        G::count()
    }
}

/// The indices below a count. Worker `w` of `n` gets `w`, `w + n`, `w + 2n` and so on. If the workers are groups, all
/// threads of one get the same.
#[derive(Clone, Copy)]
pub struct Linear<W = Threads> {
    pub count: usize,
    workers: PhantomData<W>,
}

impl<W> Linear<W> {
    #[inline(always)]
    pub fn new(count: usize) -> Self {
        let workers = PhantomData;
        Self { count, workers }
    }
}

pub struct LinearWalk<W = Threads> {
    next: usize,
    end: usize,
    is_single: bool,
    workers: PhantomData<W>,
}

// SAFETY: the workers' indices differ, and are all below the stride.
unsafe impl<W: Workers> Domain for Linear<W> {
    type Walk = LinearWalk<W>;

    #[inline(always)]
    fn walk(self) -> LinearWalk<W> {
        LinearWalk {
            next: W::index(),
            end: self.count,
            is_single: launcher_checked(self.count <= W::count()),
            workers: PhantomData,
        }
    }

    #[inline(always)]
    fn assert_same(self, other: Self) {
        let (first, second) = (self.count, other.count);
        assert!(
            first == second,
            "zipped outputs differ in length: {first} and {second}"
        );
    }
}

impl LinearWalk {
    /// The next index of a `lockstep` loop. It may be past the end. The walk ends only when the indices of the whole
    /// block are.
    #[inline(always)]
    pub(super) fn next_in_step(&mut self) -> Option<usize> {
        let (index, end) = (self.next, self.end);
        let first_in_block = index - thread::index_in_block();
        self.next += grid::threads();
        // If one pass covers everything, an end of 0 makes the next call return `None`.
        self.end = if self.is_single { 0 } else { end };
        (first_in_block < end).then_some(index)
    }
}

impl<W: Workers> Iterator for LinearWalk<W> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let index = self.next;
        if index >= self.end {
            return None;
        }
        // Cannot wrap: lengths and thread counts are below 2^63.
        let stepped = index + W::count();
        self.next = if self.is_single { self.end } else { stepped };
        // SAFETY: this was tested above.
        unsafe { is_within(index, 0, self.end) };
        Some(index)
    }
}

/// A box of positions. Each axis of the launch strides along the same axis of the box. If the launch has more axes than
/// the box, the extra ones extend the box's last axis. If the box has more, they share the launch's z axis.
#[derive(Clone, Copy)]
pub struct Box<const D: usize> {
    /// How many positions are left out at each end of each axis.
    pub halo: usize,
    pub shape: [usize; D],
}

pub struct BoxWalk<const D: usize> {
    next: [usize; D],
    is_over: bool,
    first: [usize; D],
    stride: [usize; D],
    domain: Box<D>,
    is_single: bool,
}

impl<const D: usize> BoxWalk<D> {
    /// The walk of the thread or block at `place`, in a launch of this `extent`.
    #[inline(always)]
    fn new(place: [usize; 3], extent: [usize; 3], domain: Box<D>) -> Self {
        let Box { halo, shape } = domain;
        const { assert!(D >= 1 && D <= 5, "a shape has one to five dimensions") };
        let ([x, y, z], [width, height, depth]) = (place, extent);
        let (place, stride) = match D {
            1 => (
                [(z * height + y) * width + x, 0, 0],
                [width * height * depth, 0, 0],
            ),
            2 => ([x, z * height + y, 0], [width, height * depth, 0]),
            _ => (place, extent),
        };
        let (mut place, mut stride): ([usize; D], [usize; D]) =
            (from_fn(|k| place[k.min(2)]), from_fn(|k| stride[k.min(2)]));
        let (mut is_covered, mut is_over) = (true, false);
        unrolled!(for k in 0..D => is_covered &= D > 3 && k >= 2 || shape[k] <= stride[k] + halo);
        if const { D > 3 } {
            // The product can overflow only if the box is empty, and then the result does not matter.
            is_covered &= shape[2..].iter().copied().fold(1, usize::wrapping_mul) <= depth;
        }
        let is_single = launcher_checked(is_covered);
        if const { D > 3 } {
            // Each axis takes as many of the threads along z as it can use, and leaves the rest to the next.
            unrolled!(for k in 0..D => if k >= 2 && k + 1 < D {
                let taken = if is_single { shape[k] } else { shape[k].min(stride[k]) }.max(1);
                (place[k + 1], stride[k + 1]) = (place[k] / taken, stride[k] / taken);
                (place[k], stride[k]) = (place[k] % taken, taken);
            });
            is_over = !is_single & (place[D - 1] >= stride[D - 1]);
        }
        let mut first = place;
        unrolled!(for k in 0..D => {
            // A stride is at least 1, so this many of them are enough.
            for _ in 0..halo {
                first[k] += if first[k] < halo { stride[k] } else { 0 };
            }
            first[k] = if is_single { place[k] } else { first[k] };
            // One comparison tests both ends, since a position in the first halo wraps round.
            is_over |= first[k].wrapping_sub(halo) >= shape[k].saturating_sub(2 * halo);
        });
        Self {
            next: first,
            is_over,
            first,
            stride,
            domain,
            is_single,
        }
    }
}

// SAFETY: on each axis, a position determines the thread's place, as its remainder by the stride.
unsafe impl<const D: usize> Domain for Box<D> {
    type Walk = BoxWalk<D>;

    #[inline(always)]
    fn walk(self) -> BoxWalk<D> {
        let (block, thread) = (
            for_box::<D>(block::position()),
            for_box::<D>(thread::position()),
        );
        let shape = block::shape();
        let place = from_fn(|k| block[k] * shape[k] as usize + thread[k]);
        BoxWalk::new(place, grid::extent(), self)
    }

    #[inline(always)]
    fn assert_same(self, other: Self) {
        assert_same_shape(self.shape, other.shape);
        let (first, second) = (self.halo, other.halo);
        assert!(
            first == second,
            "zipped outputs differ in their halos: {first} and {second}"
        );
    }
}

impl<const D: usize> Iterator for BoxWalk<D> {
    type Item = [usize; D];

    #[inline(always)]
    fn next(&mut self) -> Option<[usize; D]> {
        if self.is_over {
            return None;
        }
        let (current, Box { halo, shape }) = (self.next, self.domain);
        // This is branch-free, so that the caller's loop stays simple enough to optimise.
        let mut carry = true;
        unrolled!(for k in 0..D => {
            let end = shape[k] - halo;
            // SAFETY: the first position is within the box, and each step stays there or ends the walk.
            unsafe { is_within(current[k], halo, end) };
            let stepped = current[k] + if carry { self.stride[k] } else { 0 };
            carry = stepped >= end;
            self.next[k] = if carry && k < D - 1 { self.first[k] } else { stepped };
        });
        self.is_over = self.is_single | carry;
        Some(current)
    }
}

/// The corners of the `W` x `H` tiles that cover a plane. All threads of a block get the same ones.
#[derive(Clone, Copy)]
pub struct Corners<const W: usize, const H: usize>(pub [usize; 2]);

pub struct CornerWalk<const W: usize, const H: usize>(BoxWalk<2>);

// SAFETY: as for `Box`, with blocks in the place of threads.
unsafe impl<const W: usize, const H: usize> Domain for Corners<W, H> {
    type Walk = CornerWalk<W, H>;

    #[inline(always)]
    fn walk(self) -> Self::Walk {
        const { assert!(W > 0 && H > 0, "a tile cannot be empty") };
        let (place, extent) = (
            for_box::<2>(block::position()),
            grid::shape().map(|n| n as usize),
        );
        let shape = [self.0[0].div_ceil(W), self.0[1].div_ceil(H)];
        CornerWalk(BoxWalk::new(place, extent, Box { halo: 0, shape }))
    }

    #[inline(always)]
    fn assert_same(self, other: Self) {
        assert_same_shape(self.0, other.0);
    }
}

impl<const W: usize, const H: usize> Iterator for CornerWalk<W, H> {
    type Item = [usize; 2];

    #[inline(always)]
    fn next(&mut self) -> Option<[usize; 2]> {
        self.0.next().map(|[x, y]| [x * W, y * H])
    }
}
