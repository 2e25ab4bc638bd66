//! The model of `Out`: an output that is divided among the threads, which visit their parts in a grid-stride
//! loop.

#![allow(dead_code, reason = "a few seeds need not use everything")]

use std::array::from_fn;
use std::mem::take;

use super::place::{grid, thread};

pub struct Elements;
pub struct Chunks<const N: usize>;
pub struct EvenRows;
pub struct Interior<const D: usize, const HALO: usize>;

pub trait Split {
    /// What the launcher takes beside the buffer.
    type Geometry;
    type Walk<'a, T: 'a>: Iterator;

    fn walk<T>(elements: &mut [T], geometry: Self::Geometry) -> Self::Walk<'_, T>;
}

pub struct Out<'a, T, S: Split = Elements> {
    elements: &'a mut [T],
    geometry: S::Geometry,
}

impl<'a, T, S: Split> Out<'a, T, S> {
    pub fn new(elements: &'a mut [T], geometry: S::Geometry) -> Self {
        Self { elements, geometry }
    }

    pub fn owned(self) -> S::Walk<'a, T> {
        S::walk(self.elements, self.geometry)
    }
}

/// Thread `t` of `n` gets the elements `t`, `t + n`, `t + 2n` and so on.
pub struct Linear<'a, T> {
    /// The elements after the last one that was given out.
    rest: &'a mut [T],
    len: usize,
    next: usize,
    stride: usize,
}

impl<'a, T> Linear<'a, T> {
    fn new(elements: &'a mut [T]) -> Self {
        Self {
            len: elements.len(),
            rest: elements,
            next: thread::index(),
            stride: grid::threads(),
        }
    }

    #[track_caller]
    pub fn zip<U>(
        self,
        other: Linear<'a, U>,
    ) -> impl Iterator<Item = (usize, (&'a mut T, &'a mut U))> {
        assert!(self.len == other.len, "zipped outputs differ in length");
        Iterator::zip(self, other).map(|((i, a), (_, b))| (i, (a, b)))
    }
}

impl<'a, T> Iterator for Linear<'a, T> {
    type Item = (usize, &'a mut T);

    fn next(&mut self) -> Option<Self::Item> {
        let (index, passed) = (self.next, self.len - self.rest.len());
        if index >= self.len {
            return None;
        }
        let (element, rest) = take(&mut self.rest)[index - passed..].split_first_mut()?;
        (self.rest, self.next) = (rest, index + self.stride);
        Some((index, element))
    }
}

impl Split for Elements {
    type Geometry = ();
    type Walk<'a, T: 'a> = Linear<'a, T>;

    fn walk<T>(elements: &mut [T], (): ()) -> Linear<'_, T> {
        Linear::new(elements)
    }
}

impl<const N: usize> Split for Chunks<N> {
    type Geometry = ();
    type Walk<'a, T: 'a> = Linear<'a, [T; N]>;

    fn walk<T>(elements: &mut [T], (): ()) -> Linear<'_, [T; N]> {
        Linear::new(elements.as_chunks_mut().0)
    }
}

impl Split for EvenRows {
    type Geometry = usize;
    type Walk<'a, T: 'a> = Box<dyn Iterator<Item = (usize, &'a mut [T])> + 'a>;

    fn walk<T>(elements: &mut [T], width: usize) -> Self::Walk<'_, T> {
        let rows = elements.chunks_exact_mut(width).enumerate();
        Box::new(rows.skip(thread::index()).step_by(grid::threads()))
    }
}

impl<const D: usize, const HALO: usize> Split for Interior<D, HALO> {
    type Geometry = [usize; D];
    type Walk<'a, T: 'a> = Box<dyn Iterator<Item = ([usize; D], &'a mut T)> + 'a>;

    fn walk<T>(elements: &mut [T], shape: [usize; D]) -> Self::Walk<'_, T> {
        let (mut elements, mut passed) = (elements.iter_mut(), 0);
        let part = move |(position, offset): ([usize; 3], usize)| {
            let element = elements.nth(offset - passed)?;
            passed = offset + 1;
            Some((from_fn(|k| position[k]), element))
        };
        Box::new(positions(&shape, HALO).into_iter().map_while(part))
    }
}

/// This thread's positions in a box of two or three axes, with their offsets, which ascend.
fn positions(shape: &[usize], halo: usize) -> Vec<([usize; 3], usize)> {
    let (mut place, mut stride) = (thread::position_in_grid(), grid::extent());
    if shape.len() == 2 {
        // For a two-dimensional output, the launch's third axis extends its second.
        place[1] += place[2] * stride[1];
        stride[1] *= stride[2];
    }
    let along = |k: usize| match shape.get(k) {
        Some(extent) => {
            let first = (place[k]..).step_by(stride[k]).find(|&at| at >= halo);
            (first.unwrap()..extent.saturating_sub(halo)).step_by(stride[k])
        }
        None => (0..1).step_by(1),
    };
    let mut all = Vec::new();
    for z in along(2) {
        for y in along(1) {
            all.extend(along(0).map(|x| ([x, y, z], (z * shape[1] + y) * shape[0] + x)));
        }
    }
    all
}
