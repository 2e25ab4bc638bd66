//! Work and memory at ten times the particles, by the simulator's counters.

use std::error::Error;

use warpsmith::{Device, Simulator};
use warpsmith_kernels::md_force::{Atom, Dynamics, Simulation, System};
use warpsmith_kernels::sph::{Fluid, Particle, Settings};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// `run` gets the points of a cubic lattice with a spacing of 1, and returns what holds its memory.
fn assert_linear<T>(run: impl Fn(&Device, Vec<[f64; 3]>) -> Result<T>) -> Result {
    let cost = |side: u32| -> Result<[f64; 2]> {
        // A seed fixes how often blocks poll for each other.
        let device = Simulator::new().count(true).check(false).seed(1).open()?;
        let point = |i: u32| [i % side, i / side % side, i / side / side].map(f64::from);
        let free = device.available_memory()?;
        let _held = run(&device, (0..side.pow(3)).map(point).collect())?;
        let counters = device.counters()?.into_iter();
        let work: u64 = counters.map(|kernel| kernel.total.instructions).sum();
        Ok([work as f64, (free - device.available_memory()?) as f64])
    };
    let (small, large) = (cost(12)?, cost(26)?);
    let ratios = [0, 1].map(|k| large[k] / small[k]);
    println!("10.2 times the particles take {ratios:.1?} times the work and the memory");
    // Less of the large one is surface, where a particle has fewer neighbours. All pairs would give 103.
    assert!(ratios.iter().all(|ratio| (7.0..15.0).contains(ratio)));
    Ok(())
}

#[test]
fn md_force_is_linear_for_a_droplet_in_a_vast_box() -> Result {
    assert_linear(|device, points| {
        let system = System::new([1e5; 3], points.into_iter().map(Atom::at).collect(), 1.5);
        let mut simulation = Simulation::<f64>::new(device, &system, Dynamics::new(0.001))?;
        simulation.step()?;
        Ok(simulation)
    })
}

#[test]
fn sph_is_linear() -> Result {
    assert_linear(|device, points| {
        let floor = points.iter().filter(|point| point[2] < 3.0);
        let walls: Vec<_> = floor.map(|&[x, y, z]| [x, y, z - 3.0]).collect();
        let fluid: Vec<_> = points.into_iter().map(Particle::at).collect();
        let mut fluid = Fluid::new(
            device,
            Settings::water(1.0, 100.0, [0.0, 0.0, -1.0]),
            &fluid,
            &walls,
        )?;
        fluid.step(1.0)?;
        Ok(fluid)
    })
}
