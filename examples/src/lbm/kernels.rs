//! The kernels. The populations are 19 boxes, one after another, so that a warp reads each in whole rows.

use warpsmith::prelude::*;

use super::lattice::{Q, opposite};
use super::site::upstream;
use super::{Cell, Fluid, Moments, Site};

/// How a step reports that the flow is unstable. A graph's parameters are fixed, so the count of steps is on the
/// device.
#[derive(Parameter)]
pub struct Watch<'a> {
    /// The steps before this run of them.
    pub clock: &'a u64,
    /// This step's number within the run, from 1.
    pub step: u64,
    /// The first step that found the flow unstable.
    pub unstable: Cells<'a, u64>,
}

/// Puts each cell in equilibrium, and finds the walls around it.
#[kernel]
pub fn start(
    fluid: Fluid,
    cells: Tensor<Cell, 3>,
    sites: Out<Site, Dense<3>>,
    to: Out<f32, Planes<3, Q>>,
) {
    for (place, (site, to)) in sites.owned().zip(to.owned()) {
        *site = Site::survey(cells, place);
        let (velocity, excess) = (cells[place].velocity, 0.0);
        let moments = Moments { velocity, excess }.pushed(&fluid, 0.5);
        unrolled!(for q in 0..Q => *to[q] = moments.equilibrium(q));
    }
}

/// Each cell pulls its populations from its neighbours, and they collide.
#[kernel]
pub fn step(
    fluid: Fluid,
    sites: Tensor<Site, 3>,
    from: Tensor<f32, 4>,
    to: Out<f32, Planes<3, Q>>,
    watch: Watch,
) {
    // The window has the same shape as `sites`, so its one check replaces a bounds check for each direction.
    let shape @ [width, height, depth] = sites.shape();
    let from = from.window([0; 4], [width, height, depth, Q]);
    let population = |[x, y, z]: [usize; 3], q| from[[x, y, z, q]];
    for (place, to) in to.owned() {
        let (site, mut f) = (sites[place], [0.0; Q]);
        if site.is_fixed() {
            continue;
        }
        unrolled!(for q in 0..Q => f[q] = population(upstream(shape, place, q), q));
        if site.is_beside_wall() {
            unrolled!(for q in 0..Q => if site.is_blocked(q) {
                f[q] = population(place, opposite(q));
            });
        }
        let moments = Moments::of(&f).pushed(&fluid, 0.5);
        unrolled!(for q in 0..Q => *to[q] = fluid.collide(&f, &moments, q));
        if !moments.is_subsonic() {
            watch.unstable.atomic(0).min(watch.clock + watch.step);
        }
    }
}

/// Advances the clock at the end of a run of steps.
#[kernel]
pub fn tick(steps: u64, clock: Out<u64>) {
    for (_, clock) in clock.owned() {
        *clock += steps;
    }
}

/// The moments of each cell, and zeros for a wall.
#[kernel]
pub fn measure(
    fluid: Fluid,
    sites: Tensor<Site, 3>,
    from: Tensor<f32, 4>,
    moments: Out<Moments, Dense<3>>,
) {
    for ([x, y, z], moments) in moments.owned() {
        let mut f = [0.0; Q];
        unrolled!(for q in 0..Q => f[q] = from[[x, y, z, q]]);
        *moments = match sites[[x, y, z]].is_wall() {
            true => Moments::default(),
            false => Moments::of(&f).pushed(&fluid, -0.5),
        };
    }
}
