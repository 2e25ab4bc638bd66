//! Steps, the lists as the atoms move, and the thermostat.

use std::f64::consts::PI;

use warpsmith_kernels::md_force::{Bond, Langevin, LennardJones, PairTable};

use super::forces::molecules;
use super::*;

#[test]
fn molecules_follow_verlet_steps_on_the_host() -> Result {
    let (mut system, dt) = (molecules(), DYNAMICS.dt);
    let (mut double, mut single) = (
        start::<f64>(&system, DYNAMICS)?,
        start::<f32>(&system, DYNAMICS)?,
    );
    let mut forces = on_host(&system).forces;
    for _ in 0..30 {
        double.step()?;
        single.step()?;
        for (atom, f) in system.atoms.iter_mut().zip(&forces) {
            atom.position = from_fn(|k| {
                atom.position[k] + dt * atom.velocity[k] + 0.5 * dt * dt * f[k] / atom.mass
            });
        }
        let before = std::mem::replace(&mut forces, on_host(&system).forces);
        for (i, atom) in system.atoms.iter_mut().enumerate() {
            atom.velocity = from_fn(|k| {
                atom.velocity[k] + 0.5 * dt * (before[i][k] + forces[i][k]) / atom.mass
            });
        }
    }
    assert!(double.list_builds() > 1);
    assert_matches_host(&double, &system, 1e-10)?;
    for (atoms, tolerance) in [(double.atoms()?, 1e-12), (single.atoms()?, 1e-4)] {
        for (found, expected) in atoms.iter().zip(&system.atoms) {
            assert!(
                between(&system, found, expected)
                    .iter()
                    .all(|d| d.abs() < tolerance),
                "{found:?}"
            );
            assert_eq!(found.kind, expected.kind);
        }
    }
    Ok(())
}

#[test]
fn no_pair_is_missed_as_a_cloud_falls_in_on_itself() -> Result {
    let mut system = System::new([30.0; 3], shaken([15.0; 3], 3.0), 2.5);
    // With no core and a weak charge, the atoms fly straight, and each pair shows in the energy.
    system.pairs = PairTable::mixed(&[LennardJones {
        epsilon: 0.0,
        sigma: 0.0,
    }]);
    for atom in &mut system.atoms {
        (atom.charge, atom.velocity) = (0.01, atom.position.map(|x| 3.0 * (6.0 - x)));
    }
    let mut simulation = start::<f64>(&system, Dynamics::new(0.004))?;
    let listed = simulation.listed_pairs()?;
    for _ in 0..60 {
        simulation.step()?;
        system.atoms = simulation.atoms()?;
        assert_matches_host(&simulation, &system, 1e-11)?;
    }
    assert!(simulation.listed_pairs()? > 20 * listed.max(100));
    assert!(simulation.list_builds() < 40);
    Ok(())
}

#[test]
fn a_bond_swings_with_the_period_of_its_reduced_mass() -> Result {
    let atom = |x, mass| Atom {
        mass,
        ..Atom::at([x, 0.0, 0.0])
    };
    let mut system = System::new([8.0; 3], vec![atom(-0.6, 3.0), atom(0.6, 6.0)], 2.5);
    system.bonds.push(Bond {
        atoms: [1, 0],
        stiffness: 200.0,
        length: 1.0,
    });
    let period = 2.0 * PI * (2.0f64 / 200.0).sqrt();
    let mut simulation = start::<f64>(&system, Dynamics::new(period / 200.0))?;
    for step in 1..=100 {
        simulation.step()?;
        let atoms = simulation.atoms()?;
        let expected = 1.0 + 0.2 * (PI * f64::from(step) / 100.0).cos();
        assert_close(between(&system, &atoms[1], &atoms[0])[0], expected, 1e-4);
    }
    assert_close(simulation.observe()?.energy(), 4.0, 1e-6);
    Ok(())
}

#[test]
fn the_thermostat_gives_light_and_heavy_atoms_its_temperature() -> Result {
    let mut system = System::new([14.0; 3], shaken([14.0; 3], 2.0), 1.5);
    for atom in system.atoms.iter_mut().step_by(2) {
        atom.mass = 9.0;
    }
    let with_seed = |seed| Dynamics {
        thermostat: Some(Langevin {
            temperature: 2.0,
            damping: 0.02,
            seed,
        }),
        ..DYNAMICS
    };
    let mut simulation = start::<f32>(&system, with_seed(7))?;
    let (mut samples, mut temperatures) = ([Vec::new(), Vec::new()], Vec::new());
    for step in 1..=160 {
        simulation.step()?;
        if step >= 20 && step % 5 == 0 {
            temperatures.push(simulation.observe()?.temperature);
            for (i, atom) in simulation.atoms()?.iter().enumerate() {
                samples[i % 2].extend(atom.velocity.map(|v| atom.mass * v * v));
            }
        }
    }
    // Each mean is of some 15,000 numbers, and so is off by about 1.2%.
    for samples in samples.iter().chain([&temperatures]) {
        assert_close(
            samples.iter().sum::<f64>() / samples.len() as f64,
            2.0,
            0.04,
        );
    }

    let after_a_step = |seed| {
        let mut simulation = start::<f64>(&system, with_seed(seed))?;
        simulation.step()?;
        simulation.atoms()
    };
    assert!(after_a_step(1)? == after_a_step(1)? && after_a_step(1)? != after_a_step(2)?);
    Ok(())
}
