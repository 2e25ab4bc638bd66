//! Particles through a slab against the exponential law, a benchmark and a host version. The seeds are
//! fixed, so a test that passes once always does.

use std::f64::consts::TAU;

use tempfile::tempdir;
use warpsmith::{Device, Grid};
use warpsmith_examples::monte_carlo::{Error, Estimate, Experiment, Results, Slab};

use crate::program::{error, report, run};

const BATCHES: usize = 50;

fn slab(thickness: f64, albedo: f64, anisotropy: f64) -> Slab {
    Slab {
        thickness,
        albedo,
        anisotropy,
        layers: 5,
    }
}

fn results(slab: Slab, particles: usize) -> Result<Results, Error> {
    let mut experiment = Experiment::new(&Device::best()?, slab, 3)?;
    for _ in 0..BATCHES {
        experiment.run_batch(Grid::strided(256), particles / BATCHES)?;
    }
    experiment.results()
}

/// Within four standard errors, where `expected` may have one of its own.
#[track_caller]
fn assert_agrees(estimate: Estimate, expected: f64, error: f64) {
    let distance = (estimate.mean() - expected) / estimate.error().hypot(error);
    assert!(
        distance.abs() < 4.0,
        "{estimate:?} is {distance} errors from {expected}"
    );
}

fn binomial_error(share: f64, particles: usize) -> f64 {
    (share * (1.0 - share) / particles as f64).sqrt()
}

#[test]
fn pure_absorption_follows_the_exponential_law() -> Result<(), Error> {
    let particles = 400_000;
    let results = results(slab(5.0, 0.0, 0.0), particles)?;
    let reaching = |depth: u32| (-f64::from(depth)).exp();
    let layers = (0..)
        .zip(results.layers)
        .map(|(i, layer)| (layer, reaching(i) - reaching(i + 1)));
    for (estimate, expected) in layers.chain([(results.transmitted, reaching(5))]) {
        assert_agrees(estimate, expected, 0.0);
        // The error itself is known here. That of 50 batches is good to a tenth.
        assert!((estimate.error() / binomial_error(expected, particles) - 1.0).abs() < 0.4);
    }
    assert_eq!(
        (results.reflected.mean(), results.unscattered),
        (0.0, results.transmitted)
    );
    assert!((results.absorbed.mean() + results.transmitted.mean() - 1.0).abs() < 1e-14);
    Ok(())
}

#[test]
fn scattering_gives_van_de_hulsts_figures() -> Result<(), Error> {
    let results = results(slab(2.0, 0.9, 0.75), 200_000)?;
    assert_agrees(results.reflected, 0.09739, 0.0);
    assert_agrees(results.transmitted, 0.66096, 0.0);
    assert_agrees(results.unscattered, (-2f64).exp(), 0.0);
    assert!(results.transmitted.error() < 1.5e-3);
    Ok(())
}

#[test]
fn faint_absorption_is_in_proportion_to_what_the_albedo_lacks_of_one() -> Result<(), Error> {
    // No weight falls far enough to change a path, so the same seed has the same collisions.
    let collisions = |lack: f64| {
        results(slab(2.0, 1.0 - lack, 0.75), 1000).map(|all| all.absorbed.mean() / lack)
    };
    let expected = collisions(1e-5)?;
    assert!((2.0..4.0).contains(&expected), "{expected}");
    for lack in [1e-6, 1e-7, 1e-9] {
        assert!((collisions(lack)? / expected - 1.0).abs() < 1e-4, "{lack}");
    }
    Ok(())
}

/// Where a whole particle ends, with no weights and another generator: 0 in front, then the layers,
/// and 6 behind.
fn fate(slab: Slab, random: &mut fastrand::Rng) -> usize {
    let (thickness, albedo, g) = (slab.thickness, slab.albedo, slab.anisotropy);
    let (mut depth, mut angle) = (0.0, 0f64);
    loop {
        depth -= angle.cos() * (1.0 - random.f64()).ln();
        if depth < 0.0 || depth >= thickness || random.f64() >= albedo {
            return (1.0 + 5.0 * depth / thickness).clamp(0.0, 6.0) as usize;
        }
        let ratio = (1.0 - g * g) / (1.0 - g + 2.0 * g * random.f64());
        let turn = ((1.0 + g * g - ratio * ratio) / (2.0 * g))
            .clamp(-1.0, 1.0)
            .acos();
        let cosine =
            angle.cos() * turn.cos() + angle.sin() * turn.sin() * (TAU * random.f64()).cos();
        angle = cosine.clamp(-1.0, 1.0).acos();
    }
}

#[test]
fn weights_and_roulette_agree_with_whole_particles_on_the_host() -> Result<(), Error> {
    let (particles, mut random) = (100_000, fastrand::Rng::with_seed(1));
    for slab in [slab(3.0, 0.5, -0.4), slab(4.0, 0.7, 0.9)] {
        let mut shares = [0.0; 7];
        (0..particles).for_each(|_| shares[fate(slab, &mut random)] += 1.0 / particles as f64);
        let results = results(slab, particles)?;
        let estimates = [
            &[results.reflected][..],
            &results.layers,
            &[results.transmitted],
        ]
        .concat();
        for (estimate, share) in estimates.into_iter().zip(shares) {
            assert_agrees(estimate, share, binomial_error(share, particles));
        }
    }
    Ok(())
}

#[test]
fn one_seed_gives_the_same_bits_for_every_launch_shape() -> Result<(), Error> {
    let device = Device::best()?;
    let results = |seed, grid| {
        let mut experiment = Experiment::new(&device, slab(2.0, 0.6, 0.3), seed)?;
        [700, 0, 1301]
            .into_iter()
            .try_for_each(|count| experiment.run_batch(grid, count))?;
        experiment.results()
    };
    let expected = results(7, Grid::linear(1301))?;
    for grid in [
        Grid::linear(1).block([1, 1, 1]),
        Grid::linear(100).block([33, 1, 1]),
        Grid::blocks([2, 3, 2]).block([5, 4, 3]),
        Grid::resident(),
    ] {
        assert_eq!(results(7, grid)?, expected, "{grid}");
    }
    assert_ne!(results(8, Grid::linear(1301))?, expected);
    Ok(())
}

#[test]
fn a_lane_does_not_wait_for_the_longest_history() -> Result<(), Error> {
    let device = Device::counted()?;
    Experiment::new(&device, slab(2.0, 0.9, 0.75), 1)?.run_batch(Grid::linear(256), 16_384)?;
    let counters = device.counters()?;
    let transport = counters
        .iter()
        .find(|counters| counters.kernel.contains("transport"))
        .unwrap();
    println!("{transport}");
    // With a loop for each history, it would be under 12.
    assert!(transport.total.active_lanes().unwrap() > 20.0);
    assert_eq!(transport.total.local.bytes_written, 0);
    Ok(())
}

#[test]
fn the_program_loses_no_particle_and_refuses_what_is_out_of_range() {
    let folder = tempdir().unwrap();
    let line = "monte-carlo --particles 1003 --batches 7 --albedo 1 --anisotropy 0 --json";
    let [usual, odd] = ["", " --grid 3 --block 7"]
        .map(|shape| report(run(folder.path(), &format!("{line}{shape}"))));
    let count = |key: &str| 1003.0 * usual[key]["mean"].as_f64().unwrap();
    assert!((count("reflected") + count("transmitted") - 1003.0).abs() < 1e-9);
    assert!((count("reflected") - count("reflected").round()).abs() < 1e-9);
    assert_eq!(usual["reflected"], odd["reflected"]);
    assert!(usual["particles_per_second"].as_f64().unwrap() > 0.0);
    let thin = run(
        folder.path(),
        "monte-carlo --particles 100 --thickness 0.002",
    );
    let summary = String::from_utf8(thin.stdout).unwrap();
    assert!(summary.contains("0.00020 to 0.00040"), "{summary}");

    for (flags, expected) in [
        (
            "--albedo 1.5",
            "the albedo cannot be 1.5; the range is 0 to 1",
        ),
        ("--thickness nan", "the thickness cannot be NaN"),
        ("--anisotropy -1", "the anisotropy cannot be -1"),
        ("--layers 0", "the layers cannot be 0"),
        ("--particles 10", "too few for 100 --batches"),
        ("--block 2000", "2000"),
        ("--grid 0", "the grid's x"),
    ] {
        let message = error(run(folder.path(), &format!("monte-carlo {flags}")));
        assert!(message.contains(expected), "{flags}: {message}");
    }
}
