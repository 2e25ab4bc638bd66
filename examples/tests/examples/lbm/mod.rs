//! Lattice-Boltzmann flows against closed forms and a host version, and the `lbm` program.

mod reference;

use std::f64::consts::PI;
use std::fs;

use reference::{Node, Reference};
use tempfile::tempdir;
use warpsmith::Device;
use warpsmith_examples::lbm::{Cell, Error, Fluid, Simulation};

use crate::program::{error, files, report, run};

const STILL: Cell = Cell::fluid([0.0; 3]);

#[test]
fn every_cell_follows_the_host_version() -> Result<(), Error> {
    let (shape @ [width, height, depth], mut random) = ([7, 5, 3], fastrand::Rng::with_seed(1));
    let mut node = |_| {
        let velocity = [(); 3].map(|()| 0.1 * (random.f64() - 0.5));
        match random.u8(..10) {
            0 => Node::Wall,
            1 => Node::Reservoir(velocity),
            _ => Node::Fluid(velocity),
        }
    };
    let nodes: Vec<_> = (0..width * height * depth).map(&mut node).collect();
    let cell = |[x, y, z]: [usize; 3]| match nodes[(z * height + y) * width + x] {
        Node::Wall => Cell::WALL,
        Node::Fluid(u) => Cell::fluid(u.map(|u| u as f32)),
        Node::Reservoir(u) => Cell::reservoir(u.map(|u| u as f32)),
    };
    let (viscosity, magic, force) = (0.03, 0.1, [1e-3, -2e-3, 5e-4]);
    let fluid = Fluid::new(viscosity as f32, magic as f32, force.map(|f| f as f32));
    let mut flow = Simulation::new(&Device::best()?, shape, fluid, cell)?;
    let (reference, mut steps) = (
        Reference {
            shape,
            viscosity,
            magic,
            force,
        },
        0,
    );
    // A replay must also be right after an odd number of steps.
    for more in [0, 3, 2 * Simulation::REPLAY + 2] {
        flow.advance(more)?;
        steps += more;
        for (cell, (velocity, density)) in flow.moments()?.iter().zip(reference.run(&nodes, steps))
        {
            let mut errors = (0..3).map(|k| f64::from(cell.velocity[k]) - velocity[k]);
            assert!(
                errors.all(|error| error.abs() < 2e-7),
                "{steps}: {cell:?} {velocity:?}"
            );
            assert!(
                (1.0 + f64::from(cell.excess) - density).abs() < 5e-7,
                "{steps}: {cell:?} {density}"
            );
        }
    }
    assert_eq!(flow.section(2)?, flow.moments()?[2 * width * height..]);
    Ok(())
}

#[test]
fn a_channel_has_poiseuilles_profile_along_every_axis() -> Result<(), Error> {
    let (device, gap) = (Device::best()?, 8);
    for (across, along, viscosity) in [(0, 1, 0.1), (1, 2, 0.5), (2, 0, 0.2)] {
        let (mut shape, mut force) = ([1; 3], [0.0; 3]);
        (shape[across], force[along]) = (gap + 1, 1e-4);
        let fluid = Fluid::new(viscosity, Fluid::EXACT_WALLS, force);
        let cell = |place: [usize; 3]| {
            if place[across] == 0 {
                Cell::WALL
            } else {
                STILL
            }
        };
        let mut flow = Simulation::new(&device, shape, fluid, cell)?;
        flow.advance((gap.pow(2) as f32 / viscosity) as u64)?;
        for (i, cell) in flow.moments()?.iter().enumerate().skip(1) {
            let y = i as f32 - 0.5;
            let exact = force[along] / (2.0 * viscosity) * y * (gap as f32 - y);
            assert!(
                (cell.velocity[along] / exact - 1.0).abs() < 1e-3,
                "{cell:?} {exact}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_square_duct_matches_its_series() -> Result<(), Error> {
    let (side, viscosity, force) = (15.0, 0.3, 1e-4);
    let fluid = Fluid::new(
        viscosity as f32,
        Fluid::EXACT_WALLS,
        [0.0, 0.0, force as f32],
    );
    let cell = |[x, y, _]: [usize; 3]| if x == 0 || y == 0 { Cell::WALL } else { STILL };
    let mut flow = Simulation::new(&Device::best()?, [16, 16, 1], fluid, cell)?;
    flow.advance(400)?;
    let exact = |x: f64, y: f64| {
        let term = |n: f64| {
            let k = n * PI / side;
            (k * x).sin() * (1.0 - (k * (y - side / 2.0)).cosh() / (k * side / 2.0).cosh())
                / n.powi(3)
        };
        4.0 * force * side * side / (viscosity * PI.powi(3))
            * (0..50).map(|n| term(f64::from(2 * n + 1))).sum::<f64>()
    };
    let (peak, mut worst) = (exact(side / 2.0, side / 2.0), 0f64);
    for (i, cell) in (0..)
        .zip(flow.moments()?)
        .filter(|(i, _)| i % 16 > 0 && i / 16 > 0)
    {
        let exact = exact(f64::from(i % 16) - 0.5, f64::from(i / 16) - 0.5);
        worst = worst.max((f64::from(cell.velocity[2]) - exact).abs() / peak);
    }
    println!("the duct is within {worst:.2e} of its peak");
    assert!(worst < 0.01);
    Ok(())
}

#[test]
fn the_first_unstable_step_is_named_from_inside_a_replay() -> Result<(), Error> {
    // With no walls, step n has the speed n F, which passes that of sound, 0.577, in step 47.
    let fluid = Fluid::new(0.1, 0.25, [0.0125, 0.0, 0.0]);
    let mut flow = Simulation::new(&Device::best()?, [2, 2, 1], fluid, |_| STILL)?;
    flow.advance(3)?;
    flow.check()?;
    flow.advance(5 * Simulation::REPLAY)?;
    assert!(matches!(flow.moments(), Err(Error::Unstable { step: 47 })));
    Ok(())
}

#[test]
fn a_step_moves_each_population_once() -> Result<(), Error> {
    let (device, fluid) = (Device::counted()?, Fluid::new(0.1, 0.25, [0.0; 3]));
    Simulation::new(&device, [128, 4, 2], fluid, |_| STILL)?.advance(1)?;
    let counters = device.counters()?;
    let step = counters
        .iter()
        .find(|counters| counters.kernel.contains("step"))
        .unwrap();
    println!("{step}");
    let (global, local) = (step.total.global, step.total.local);
    assert_eq!(
        (global.bytes_written, local.bytes_written),
        (1024 * 19 * 4, 0)
    );
    // Besides those, a cell's site and the clock.
    assert!(global.bytes_read <= 1024 * (19 * 4 + 4 + 8));
    assert!(step.total.sectors_per_request().unwrap() < 4.5);
    Ok(())
}

#[test]
fn the_program_measures_a_channel_against_the_parabola() {
    let folder = tempdir().unwrap();
    let error = |more: &str| {
        let line = format!("lbm --flow channel --size 3x12x2 --reynolds 5 --json{more}");
        report(run(folder.path(), &line))["poiseuille_error"]
            .as_f64()
            .unwrap()
    };
    assert!(error("") < 1e-3);
    assert!(error(" --steps 50") > 0.2);
    assert!(files(folder.path()).is_empty());
}

#[test]
fn the_program_draws_the_flow_past_an_obstacle() {
    let folder = tempdir().unwrap();
    let line = "lbm --size 96x24x1 --reynolds 30 --steps 101 --frames 2 --vtk flow.vtk --json";
    let summary = report(run(folder.path(), line));
    assert!(summary["mlups"].as_f64().unwrap() > 0.0, "{summary}");
    // It speeds up around the sides.
    assert!(
        (0.11..0.2).contains(&summary["max_speed"].as_f64().unwrap()),
        "{summary}"
    );
    assert_eq!(files(folder.path()), ["flow.vtk", "lbm.png"]);

    let file = std::io::Cursor::new(fs::read(folder.path().join("lbm.png")).unwrap());
    let mut picture = png::Decoder::new(file).read_info().unwrap();
    assert_eq!(picture.info().animation_control.unwrap().num_frames, 2);
    let mut pixels = vec![0; picture.output_buffer_size().unwrap()];
    let frame = picture.next_frame(&mut pixels).unwrap();
    // Down a column through the cylinder: clockwise, solid, and anticlockwise.
    let [above, inside, below] = [0.39, 0.5, 0.61].map(|share| {
        let row = (share * f64::from(frame.height)) as usize;
        let [red, _, blue] = pixels[row * frame.line_size + 3 * 130..][..3] else {
            unreachable!()
        };
        [red, blue].map(i32::from)
    });
    assert!(
        above[1] > above[0] + 40 && below[0] > below[1] + 40,
        "{above:?} {below:?}"
    );
    assert!(inside[0] < 60 && inside[1] < 60, "{inside:?}");
}

#[test]
fn a_failed_run_says_why_and_writes_nothing() {
    let folder = tempdir().unwrap();
    for (flags, expected) in [
        (
            "--size 32x24x1 --speed 0.3 --reynolds 9000 --steps 5000",
            "became unstable in step",
        ),
        ("--size 32x24", "three whole numbers"),
        ("--size 0x24x1", "from 1 to 32768"),
        ("--size 32768x32768x32768 --reynolds 1000", "no room"),
        ("--flow sphere --size 64x64x1", "12x12x12 for a sphere"),
        ("--speed 0.5", "to 0.3"),
        ("--reynolds 1e-300", "give a viscosity of"),
        ("--vtk lbm.png", "would overwrite"),
    ] {
        let message = error(run(folder.path(), &format!("lbm {flags}")));
        assert!(message.contains(expected), "{flags}: {message}");
    }
    assert!(files(folder.path()).is_empty());
}
