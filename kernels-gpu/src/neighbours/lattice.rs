//! A grid whose cells are at least as wide as the search radius, so that neighbours are in adjacent cells.

use core::ops::Range;

use warpsmith::{Plain, Vector, unrolled};

use super::{Point, Real, Space, place};

/// The number of cells that is always allowed, even with fewer points than that.
const FEW_CELLS: usize = 64;

/// A block of cells that repeats through all space.
///
/// A point may be anywhere. Where there would be more cells than points, distant cells share a number, so a
/// droplet in a vast box costs what it would in a small one.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Lattice<T> {
    pub space: Space<T>,
    pub radius2: T,
    per_width: [T; 3],
    shape: [u32; 3],
}

impl<T: Real> Lattice<T> {
    /// For `points` in a periodic box.
    pub fn periodic(sides: [f64; 3], radius: f64, points: usize) -> Self {
        let fitting = sides.map(|side| ((side / radius) as u64).max(1));
        let shape = folded(fitting, points);
        // The block must repeat a whole number of times, so that cells line up across the periodic boundary.
        let cells = |k: usize| fitting[k] - fitting[k] % u64::from(shape[k]);
        Self {
            space: Space::periodic(sides),
            radius2: T::of(radius * radius),
            per_width: [0, 1, 2].map(|k| T::of(cells(k) as f64 / sides[k])),
            shape,
        }
    }

    /// For `points` in open space, most of which stay in a box of this size.
    pub fn open(extent: [f64; 3], radius: f64, points: usize) -> Self {
        Self {
            space: Space::default(),
            radius2: T::of(radius * radius),
            per_width: [T::of(1.0 / radius); 3],
            shape: folded(extent.map(|length| (length / radius) as u64 + 1), points),
        }
    }

    pub fn cells(&self) -> usize {
        self.shape.iter().map(|&cells| cells as usize).product()
    }

    #[inline(always)]
    pub fn cell(&self, point: Point<T>) -> u32 {
        self.number(self.coordinates(point))
    }

    /// Visits the cell of `point` and the adjacent cells, as ranges along x, since the points of such a range
    /// are contiguous. No cell is visited twice, even along an axis that has only one or two cells.
    #[inline(always)]
    pub fn for_cells_around(&self, point: Point<T>, mut visit: impl FnMut(Range<usize>)) {
        let (middle, shape) = (self.coordinates(point), self.shape);
        let along = |k: usize, step: u32| (middle[k] + shape[k] + step - 1) % shape[k];
        let (first, end) = (along(0, 0), along(0, 0) + shape[0].min(3));
        // A run that passes the end of its row goes on at the start.
        for lap in 0..end.div_ceil(shape[0]) {
            let (from, to) = if lap == 0 {
                (first, end.min(shape[0]))
            } else {
                (0, end - shape[0])
            };
            for z in 0..shape[2].min(3) {
                for y in 0..shape[1].min(3) {
                    let row = self.number([0, along(1, y), along(2, z)]);
                    visit((row + from) as usize..(row + to) as usize);
                }
            }
        }
    }

    #[inline(always)]
    fn coordinates(&self, point: Point<T>) -> [u32; 3] {
        let cells = (place(point) * Vector(self.per_width)).map(|x| x.floor().wide() as i64);
        let mut coordinates = [0; 3];
        unrolled!(for k in 0..3 => coordinates[k] = cells[k].rem_euclid(self.shape[k].into()) as u32);
        coordinates
    }

    #[inline(always)]
    fn number(&self, [x, y, z]: [u32; 3]) -> u32 {
        (z * self.shape[1] + y) * self.shape[0] + x
    }
}

/// Halves the longest axis until there are no more cells than points.
fn folded(mut shape: [u64; 3], points: usize) -> [u32; 3] {
    let most = points.clamp(FEW_CELLS, i32::MAX as usize) as u64;
    while shape.into_iter().fold(1, u64::saturating_mul) > most {
        shape[(0..3).max_by_key(|&k| shape[k]).unwrap_or(0)] /= 2;
    }
    shape.map(|cells| cells as u32)
}
