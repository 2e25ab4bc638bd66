//! Where the fluid is, and where the walls are.

use warpsmith::prelude::*;

use super::lattice::{DIRECTIONS, Q};

/// A [`Site`] with this bit never changes. The bits below it are for the directions.
const FIXED: u32 = 1 << Q;

/// What a cell holds at the start.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C, align(16))]
pub struct Cell {
    pub(super) velocity: [f32; 3],
    /// The cell's [`Site`], before the walls around it are marked.
    alone: Site,
}

impl Cell {
    /// A solid at rest, whose surface is halfway to the next cell.
    pub const WALL: Self = Self {
        velocity: [0.0; 3],
        alone: Site(FIXED | 1),
    };

    /// Fluid of density 1.
    pub const fn fluid(velocity: [f32; 3]) -> Self {
        let alone = Site(0);
        Self { velocity, alone }
    }

    /// Fluid that keeps this velocity and a density of 1, as an inlet, an outlet or a free stream does.
    pub const fn reservoir(velocity: [f32; 3]) -> Self {
        let alone = Site(FIXED);
        Self { velocity, alone }
    }
}

/// All that a step needs to know of a cell's surroundings, in one load.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Site(u32);

impl Site {
    #[inline(always)]
    pub(super) fn survey(cells: Tensor<Cell, 3>, place: [usize; 3]) -> Self {
        let mut site = cells[place].alone;
        unrolled!(for q in 0..Q => {
            site.0 |= u32::from(cells[upstream(cells.shape(), place, q)].alone.is_wall()) << q;
        });
        site
    }

    /// Whether population `q` would come out of a wall.
    #[inline(always)]
    pub(super) fn is_blocked(self, q: usize) -> bool {
        self.0 >> q & 1 == 1
    }

    #[inline(always)]
    pub(super) fn is_wall(self) -> bool {
        self.is_blocked(0)
    }

    #[inline(always)]
    pub(super) fn is_beside_wall(self) -> bool {
        !self.0.is_multiple_of(FIXED)
    }

    #[inline(always)]
    pub(super) fn is_fixed(self) -> bool {
        self.0 & FIXED != 0
    }
}

/// The cell from which population `q` comes. The box wraps around on every axis.
#[inline(always)]
pub fn upstream(shape: [usize; 3], place: [usize; 3], q: usize) -> [usize; 3] {
    core::array::from_fn(|k| match DIRECTIONS[q][k] {
        0 => place[k],
        1 if place[k] == 0 => shape[k] - 1,
        1 => place[k] - 1,
        _ if place[k] + 1 == shape[k] => 0,
        _ => place[k] + 1,
    })
}
