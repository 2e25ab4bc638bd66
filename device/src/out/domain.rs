//! Sets of indices, and which thread gets which.

use core::array::from_fn;

use crate::{block, grid, thread};

/// A set of indices that is dealt out to the threads of a launch.
///
/// # Safety
///
/// A walk gives only indices of the set, and each at most once. Unless the domain's own documentation
/// says otherwise, no other thread's walk gives the same.
pub unsafe trait Domain: Copy + PartialEq {
    /// A thread's indices.
    type Walk: Iterator<Item: Copy>;

    /// This thread's indices.
    fn walk(self) -> Self::Walk;
}

pub type Index<D> = <<D as Domain>::Walk as Iterator>::Item;

/// The indices below a count. Thread `t` of `n` gets `t`, `t + n`, `t + 2n` and so on.
#[derive(Clone, Copy, PartialEq)]
pub struct Linear(pub usize);

pub struct LinearWalk {
    next: usize,
    end: usize,
}

// SAFETY: the threads' indices differ, and are all below the stride.
unsafe impl Domain for Linear {
    type Walk = LinearWalk;

    #[inline(always)]
    fn walk(self) -> LinearWalk {
        LinearWalk {
            next: thread::index(),
            end: self.0,
        }
    }
}

impl Iterator for LinearWalk {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let index = self.next;
        if index >= self.end {
            return None;
        }
        // Cannot wrap: lengths and thread counts are below 2^63.
        self.next += grid::threads();
        Some(index)
    }
}

/// A box of positions. Each axis of the launch strides along the same axis of the box, and any that
/// are left over count as more of the last.
#[derive(Clone, Copy, PartialEq)]
pub struct Box<const D: usize> {
    /// Where it starts on every axis.
    pub start: usize,
    pub end: [usize; D],
}

pub struct BoxWalk<const D: usize> {
    /// Past the end of the last axis once the walk is over.
    next: [usize; D],
    first: [usize; D],
    stride: [usize; D],
    end: [usize; D],
}

impl<const D: usize> BoxWalk<D> {
    /// The walk of whoever is at `place` in a launch of this `extent`.
    #[inline(always)]
    fn new(place: [usize; 3], extent: [usize; 3], start: usize, end: [usize; D]) -> Self {
        const { assert!(D >= 1 && D <= 3, "a shape has one, two or three dimensions") };
        let ([x, y, z], [width, height, depth]) = (place, extent);
        let (place, stride) = match D {
            1 => (
                [(z * height + y) * width + x, 0, 0],
                [width * height * depth, 0, 0],
            ),
            2 => ([x, z * height + y, 0], [width, height * depth, 0]),
            _ => (place, extent),
        };
        let (mut first, stride): ([usize; D], _) = (from_fn(|k| place[k]), from_fn(|k| stride[k]));
        for k in 0..D {
            // A stride is at least 1, so this many of them are enough.
            for _ in 0..start {
                first[k] += if first[k] < start { stride[k] } else { 0 };
            }
        }
        let mut next = first;
        if (0..D - 1).any(|k| first[k] >= end[k]) {
            next[D - 1] = end[D - 1];
        }
        Self {
            next,
            first,
            stride,
            end,
        }
    }
}

// SAFETY: on each axis, a position determines the thread's place, as its remainder by the stride.
unsafe impl<const D: usize> Domain for Box<D> {
    type Walk = BoxWalk<D>;

    #[inline(always)]
    fn walk(self) -> BoxWalk<D> {
        BoxWalk::new(
            thread::position_in_grid(),
            grid::extent(),
            self.start,
            self.end,
        )
    }
}

impl<const D: usize> Iterator for BoxWalk<D> {
    type Item = [usize; D];

    #[inline(always)]
    fn next(&mut self) -> Option<[usize; D]> {
        let current = self.next;
        if current[D - 1] >= self.end[D - 1] {
            return None;
        }
        // With no branch, so that a loop over this stays a simple one.
        let mut carry = true;
        for (k, position) in current.iter().enumerate() {
            let stepped = position + if carry { self.stride[k] } else { 0 };
            carry = k < D - 1 && stepped >= self.end[k];
            self.next[k] = if carry { self.first[k] } else { stepped };
        }
        Some(current)
    }
}

/// The corners of the `W` x `H` tiles that cover a plane. All threads of a block get the same ones.
#[derive(Clone, Copy, PartialEq)]
pub struct Corners<const W: usize, const H: usize>(pub [usize; 2]);

pub struct CornerWalk<const W: usize, const H: usize>(BoxWalk<2>);

// SAFETY: as for `Box`, with blocks in the place of threads.
unsafe impl<const W: usize, const H: usize> Domain for Corners<W, H> {
    type Walk = CornerWalk<W, H>;

    #[inline(always)]
    fn walk(self) -> Self::Walk {
        const { assert!(W > 0 && H > 0, "a tile cannot be empty") };
        let [place, extent] = [block::position(), grid::shape()].map(|xyz| xyz.map(|n| n as usize));
        CornerWalk(BoxWalk::new(
            place,
            extent,
            0,
            [self.0[0].div_ceil(W), self.0[1].div_ceil(H)],
        ))
    }
}

impl<const W: usize, const H: usize> Iterator for CornerWalk<W, H> {
    type Item = [usize; 2];

    #[inline(always)]
    fn next(&mut self) -> Option<[usize; 2]> {
        self.0.next().map(|[x, y]| [x * W, y * H])
    }
}
