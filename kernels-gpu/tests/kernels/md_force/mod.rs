//! Molecular dynamics against a sum over all pairs on the host, and against closed forms.

mod forces;
mod motion;
mod refusals;

use std::array::from_fn;

use warpsmith::Device;
use warpsmith_kernels::md_force::{Atom, Compiled, Dynamics, Error, Real, Simulation, System};

type Result<T = ()> = std::result::Result<T, Error>;

const DYNAMICS: Dynamics = Dynamics::new(0.005);

fn start<T: Real>(system: &System, dynamics: Dynamics) -> Result<Simulation<T>>
where
    (): Compiled<T>,
{
    Simulation::new(&Device::best()?, system, dynamics)
}

/// Atoms near the sites of a lattice that fills a box, about `gap` apart, each with a speed of about 1.
fn shaken(sides: [f64; 3], gap: f64) -> Vec<Atom> {
    let mut random = fastrand::Rng::with_seed(1);
    let counts = sides.map(|side| (side / gap) as usize);
    let atom = |i: usize| {
        let site = [
            i % counts[0],
            i / counts[0] % counts[1],
            i / counts[0] / counts[1],
        ];
        Atom {
            velocity: from_fn(|_| 2.0 * random.f64() - 1.0),
            ..Atom::at(from_fn(|k| {
                (site[k] as f64 + 0.15 * random.f64()) * sides[k] / counts[k] as f64
            }))
        }
    };
    (0..counts.iter().product()).map(atom).collect()
}

/// The sums over all pairs, computed on the host.
#[derive(Default)]
struct Sums {
    forces: Vec<[f64; 3]>,
    /// Lennard-Jones, Coulomb and bonds.
    energies: [f64; 3],
    virial: f64,
}

fn on_host(system: &System) -> Sums {
    let mut sums = Sums {
        forces: vec![[0.0; 3]; system.atoms.len()],
        ..Sums::default()
    };
    for (i, a) in system.atoms.iter().enumerate() {
        let bonds: Vec<_> = system
            .bonds
            .iter()
            .filter(|bond| bond.atoms.contains(&i))
            .collect();
        for (j, b) in system.atoms[..i].iter().enumerate() {
            let d = between(system, a, b);
            let r = (d[0] * d[0] + d[1] * d[1] + d[2] * d[2]).sqrt();
            let repulsion = if let Some(bond) = bonds.iter().find(|bond| bond.atoms.contains(&j)) {
                sums.energies[2] += 0.5 * bond.stiffness * (r - bond.length).powi(2);
                bond.stiffness * (bond.length - r)
            } else if r < system.cutoff {
                let pair = system.pairs.get(a.kind, b.kind);
                let [near, far] = [12, 6].map(|power| (pair.sigma / r).powi(power));
                sums.energies[0] += 4.0 * pair.epsilon * (near - far);
                sums.energies[1] += a.charge * b.charge / r;
                4.0 * pair.epsilon * (12.0 * near - 6.0 * far) / r + a.charge * b.charge / (r * r)
            } else {
                continue;
            };
            sums.virial += r * repulsion;
            for (atom, sign) in [(i, 1.0), (j, -1.0)] {
                sums.forces[atom] = from_fn(|k| sums.forces[atom][k] + sign * repulsion * d[k] / r);
            }
        }
    }
    sums
}

/// From the nearest image of `b` to `a`.
fn between(system: &System, a: &Atom, b: &Atom) -> [f64; 3] {
    from_fn(|k| {
        let side = system.sides[k];
        (a.position[k] - b.position[k] + 0.5 * side).rem_euclid(side) - 0.5 * side
    })
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance * expected.abs().max(1.0),
        "{found} for {expected}"
    );
}

/// `system` must have the atoms where `simulation` has them.
#[track_caller]
fn assert_matches_host<T: Real>(
    simulation: &Simulation<T>,
    system: &System,
    tolerance: f64,
) -> Result
where
    (): Compiled<T>,
{
    let (expected, found, forces) = (on_host(system), simulation.observe()?, simulation.forces()?);
    assert_eq!(forces.len(), system.atoms.len());
    let strongest = (expected.forces.iter().flatten()).fold(1e-300, |most, f| f.abs().max(most));
    for (found, expected) in forces
        .iter()
        .flatten()
        .zip(expected.forces.iter().flatten())
    {
        assert_close(found / strongest, expected / strongest, tolerance);
    }
    let twice_kinetic = |atom: &Atom| atom.velocity.iter().map(|v| atom.mass * v * v).sum::<f64>();
    let twice_kinetic: f64 = system.atoms.iter().map(twice_kinetic).sum();
    let volume: f64 = system.sides.iter().product();
    for (found, expected) in [
        (found.lennard_jones_energy, expected.energies[0]),
        (found.coulomb_energy, expected.energies[1]),
        (found.bond_energy, expected.energies[2]),
        (found.virial, expected.virial),
        (found.kinetic_energy, 0.5 * twice_kinetic),
        (
            found.temperature,
            twice_kinetic / (3 * forces.len() - 3) as f64,
        ),
        (
            found.pressure,
            (twice_kinetic + expected.virial) / (3.0 * volume),
        ),
    ] {
        assert_close(found, expected, tolerance);
    }
    Ok(())
}
