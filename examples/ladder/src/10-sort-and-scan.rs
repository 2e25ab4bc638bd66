//! Sorting and scanning with the kernel library: grouping items by a key.
//!
//! The crate `warpsmith-kernels` has the parallel primitives that CUB gives to CUDA C++, so this program has no kernel
//! of its own. A `Workspace` keeps their scratch memory. Each call only queues its work, and the results stay on the
//! device for the next call or for your own kernels.
//!
//! A sort brings equal keys together, and a histogram counts each key. An exclusive scan, or prefix sum, of the counts
//! then gives the place where each group starts. This is how a particle simulation finds the particles of each cell.

use warpsmith::Device;
use warpsmith_kernels::primitives::{Add, Direct, Error, Workspace};

const CELLS: usize = 4;

/// Groups eight particles by their cells, and checks the groups.
pub fn main() -> Result<(), Error> {
    let device = Device::best()?;
    let mut cells = device.upload(&[3u32, 0, 1, 3, 0, 3, 1, 0])?;
    let mut particles = device.upload(&[0u32, 1, 2, 3, 4, 5, 6, 7])?;
    let mut counts = device.empty::<u32>(CELLS)?;
    // With one element more than the counts, this gets their total too.
    let mut starts = device.empty::<u32>(CELLS + 1)?;

    let mut workspace = Workspace::new(&device)?;
    workspace.sort_pairs(&mut cells, &mut particles)?;
    workspace.histogram(Direct::new(), &cells, &mut counts)?;
    workspace.exclusive_scan(Add::new(), &counts, &mut starts)?;

    let (particles, starts) = (particles.download()?, starts.download()?);
    for cell in 0..CELLS {
        let group = starts[cell] as usize..starts[cell + 1] as usize;
        println!("cell {cell} has the particles {:?}", &particles[group]);
    }
    // The sort is stable, so the particles of a cell keep their order.
    assert_eq!(particles, [1, 4, 7, 2, 6, 0, 3, 5]);
    assert_eq!(starts, [0, 3, 5, 5, 8]);
    Ok(())
}
