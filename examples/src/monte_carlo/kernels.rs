//! The kernels of a batch.

use warpsmith::prelude::*;

use super::particle::Particle;
use super::{Estimate, Medium};

/// Follows `count` particles, from number `first` on. It needs dynamic shared memory for the tallies.
///
/// A particle's random numbers depend only on the seed and its number, and a [`Tally`] does not depend
/// on the order of its terms. So every shape of launch gives the same bits.
#[kernel]
pub fn transport(slab: Medium, seed: u64, first: u64, count: usize, tallies: Cells<Tally>) {
    tallies.by_block(dynamic_shared(), |tallies| {
        let emit = |i| Particle::new(Philox::new(seed, first + i as u64));
        let mut beam = grid::stride(count).into_iter().map(emit);
        // One loop over flights, so that a lane takes its next particle without waiting for the longest
        // history in its warp. The vote keeps the lanes together; without it this is two loops again.
        let mut next = beam.next();
        while warp::any(next.is_some()) {
            if let Some(particle) = &mut next {
                let (tally, weight) = particle.fly(&slab);
                tallies.add(tally, weight);
                if particle.is_gone() {
                    next = beam.next();
                }
            }
        }
    });
}

/// Adds a batch of `count` particles to each estimate, which is of the sum of a range of the tallies.
#[kernel]
pub fn close_batch(
    count: usize,
    tallies: &[Tally],
    ranges: &[[usize; 2]],
    estimates: Out<Estimate>,
) {
    for (i, estimate) in estimates.owned() {
        let [start, end] = ranges[i];
        let total = tallies[start..end].iter().map(|tally| tally.value()).sum();
        estimate.add_batch(count as f64, total);
    }
}
