//! Forces and sums, before any step.

use warpsmith_kernels::md_force::{Bond, LennardJones, PairTable};

use super::*;

fn assert_both_precisions_match(system: &System) -> Result {
    assert_matches_host(&start::<f64>(system, DYNAMICS)?, system, 1e-11)?;
    assert_matches_host(&start::<f32>(system, DYNAMICS)?, system, 1e-4)
}

#[test]
fn boxes_of_one_two_three_and_more_cells_are_right() -> Result {
    // A cell is 2.8 wide. The first box is exactly two cutoffs wide.
    for sides in [
        [5.0; 3],
        [5.3, 5.9, 14.5],
        [8.5, 11.3, 5.7],
        [8.3, 5.1, 8.5],
    ] {
        assert_both_precisions_match(&System::new(sides, shaken(sides, 1.1), 2.5))?;
    }
    Ok(())
}

#[test]
fn atoms_outside_the_box_act_as_their_images_do() -> Result {
    let sides = [6.0, 9.0, 7.0];
    let mut system = System::new(sides, shaken(sides, 1.15), 2.5);
    let mut random = fastrand::Rng::with_seed(2);
    for atom in &mut system.atoms {
        atom.position = from_fn(|k| atom.position[k] + sides[k] * f64::from(random.i32(-40..40)));
    }
    // Wrapping this position into the box rounds it to the far corner.
    system.atoms[0].position = [-1e-17; 3];
    assert_both_precisions_match(&system)?;
    for (atom, given) in start::<f64>(&system, DYNAMICS)?
        .atoms()?
        .iter()
        .zip(&system.atoms)
    {
        assert!(
            (0..3).all(|k| (0.0..sides[k]).contains(&atom.position[k])),
            "{atom:?}"
        );
        assert!(
            between(&system, atom, given)
                .iter()
                .all(|d| d.abs() < 1e-12)
        );
    }
    Ok(())
}

#[test]
fn a_droplet_on_the_corner_of_a_vast_box_is_right() -> Result {
    let mut atoms = shaken([7.0; 3], 1.1);
    for atom in &mut atoms {
        atom.position = atom.position.map(|x| x - 3.0);
    }
    // In the first box, a distinct number for every cell would take petabytes.
    for sides in [[1e6, 3e5, 7e5], [31.0, 20.0, 43.0]] {
        let system = System::new(sides, atoms.clone(), 2.5);
        assert_matches_host(&start::<f64>(&system, DYNAMICS)?, &system, 1e-7)?;
    }
    Ok(())
}

/// Three kinds of charged atom, in chains, some of which cross a face of the box.
pub fn molecules() -> System {
    let sides = [5.8, 7.0, 5.9];
    let mut system = System::new(sides, shaken(sides, 1.15), 2.5);
    let kinds = [(1.0, 1.0), (0.5, 0.8), (2.0, 0.9)];
    system.pairs = PairTable::mixed(&kinds.map(|(epsilon, sigma)| LennardJones { epsilon, sigma }));
    system.pairs.set(
        2,
        0,
        LennardJones {
            epsilon: 0.1,
            sigma: 1.05,
        },
    );
    for (i, atom) in system.atoms.iter_mut().enumerate() {
        (atom.kind, atom.mass, atom.charge) = (i % 3, 1.0 + (i % 4) as f64, [0.4, -0.7][i % 2]);
    }
    let bond = |i: usize| Bond {
        atoms: [i, i - i % 5 + (i + 1) % 5],
        stiffness: 50.0 + i as f64,
        length: 1.1,
    };
    system.bonds = (0..100).filter(|i| i % 3 > 0).map(bond).collect();
    system
}

#[test]
fn kinds_charges_and_bonds_are_right() -> Result {
    let system = molecules();
    let mixed = system.pairs.get(1, 2);
    assert_close(mixed.epsilon, 1.0, 1e-15);
    assert_close(mixed.sigma, 0.85, 1e-15);
    assert_eq!(system.pairs.get(0, 2).sigma, 1.05);
    assert_both_precisions_match(&system)
}

#[test]
fn no_atoms_and_one_atom_have_no_energy_and_no_temperature() -> Result {
    for count in [0, 1] {
        let system = System::new([5.0; 3], vec![Atom::at([1.0; 3]); count], 2.5);
        let mut simulation = start::<f32>(&system, DYNAMICS)?;
        simulation.step()?;
        let found = simulation.observe()?;
        assert_eq!((found.energy(), found.temperature), (0.0, 0.0));
        assert_eq!(simulation.atoms()?, system.atoms);
    }
    Ok(())
}
