//! What a step of each job asks of the driver. Neither an allocation nor a wait is among it.

use warpsmith::{Device, Grid};
use warpsmith_examples::cg::{Entry, Iteration, Matrix};
use warpsmith_examples::lbm::{Cell, Fluid, Simulation};
use warpsmith_examples::monte_carlo::{Experiment, Slab};
use warpsmith_harness::{Control, allocations, on_stand_in};

/// The names of the calls of a step after the first, each of which must make the same ones and leave the
/// host's heap alone.
fn calls_of(control: &Control, mut step: impl FnMut()) -> Vec<String> {
    step();
    let [first, second, third] = [(); 3].map(|()| {
        control.calls(|| {
            let before = allocations();
            step();
            assert_eq!(allocations(), before);
            Ok(())
        })
    });
    assert!(
        first == second && first == third,
        "{first:?} {second:?} {third:?}"
    );
    let name = |call: &String| call.split(' ').next().unwrap().to_owned();
    first.iter().map(name).collect()
}

#[test]
fn steps_of_lbm_are_one_replay() {
    on_stand_in(|control| {
        let (fluid, still) = (
            Fluid::new(0.1, 0.25, [1e-4, 0.0, 0.0]),
            Cell::fluid([0.0; 3]),
        );
        let mut flow = Simulation::new(&Device::best()?, [4, 4, 1], fluid, |_| still)?;
        let calls = calls_of(control, || flow.advance(Simulation::REPLAY).unwrap());
        assert_eq!(calls, ["cuGraphLaunch"]);
        let calls = calls_of(control, || flow.advance(1).unwrap());
        assert_eq!(
            calls,
            ["cuLaunchKernel", "cuMemcpyDtoDAsync_v2", "cuLaunchKernel"]
        );
        assert!((flow.moments()?[0].velocity[0] - 84e-4).abs() < 1e-6);
        Ok(())
    });
}

#[test]
fn iterations_of_cg_are_one_replay() {
    on_stand_in(|control| {
        let chain = (0..200u32).flat_map(|row| {
            (row.saturating_sub(1)..200.min(row + 2)).map(move |column| {
                let value = if row == column { 2.0 } else { -1.0 };
                Entry { row, column, value }
            })
        });
        let mut iteration = Iteration::new(&Device::best()?, &Matrix::new(200, chain)?)?;
        iteration.start(&[1.0; 200], 1e-9, 1000)?;
        let calls = calls_of(control, || iteration.advance().unwrap());
        assert_eq!(calls, ["cuGraphLaunch"]);
        assert_eq!(iteration.progress()?.iterations, 4 * Iteration::REPLAY);
        Ok(())
    });
}

#[test]
fn a_batch_of_particles_is_a_fill_and_two_launches() {
    on_stand_in(|control| {
        let slab = Slab {
            thickness: 1.0,
            albedo: 0.0,
            anisotropy: 0.0,
            layers: 4,
        };
        let mut experiment = Experiment::new(&Device::best()?, slab, 1)?;
        let calls = calls_of(control, || {
            experiment.run_batch(Grid::strided(256), 1000).unwrap()
        });
        let occupancy = "cuOccupancyMaxActiveBlocksPerMultiprocessor";
        assert_eq!(
            calls,
            [
                "cuMemsetD8Async",
                occupancy,
                "cuLaunchKernel",
                "cuLaunchKernel"
            ]
        );
        assert!((experiment.results()?.transmitted.mean() - 0.368).abs() < 0.03);
        Ok(())
    });
}
