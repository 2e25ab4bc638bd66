//! What is refused, and a run that blows up.

use warpsmith_kernels::md_force::{Bond, LennardJones, Rebuild};

use super::*;

const BOND: Bond = Bond {
    atoms: [0, 1],
    stiffness: 1.0,
    length: 1.0,
};

fn two_atoms(distance: f64) -> System {
    System::new(
        [6.0; 3],
        [0.0, distance].map(|x| Atom::at([x, 0.0, 0.0])).into(),
        2.5,
    )
}

#[test]
fn a_system_that_cannot_be_right_is_refused() {
    type Change = fn(&mut System);
    let changes: [(Change, &str); _] = [
        (
            |s| s.sides[1] = 4.9,
            "the cutoff 2.5 is more than half the box's side of 4.9",
        ),
        (|s| s.sides[2] = f64::NAN, "a side of the box is NaN"),
        (
            |s| s.sides[0] = 1e4,
            "a side of 10000.0, but this precision",
        ),
        (|s| s.cutoff = 0.0, "the cutoff is 0.0"),
        (
            |s| {
                s.pairs.set(
                    0,
                    0,
                    LennardJones {
                        epsilon: -1.0,
                        sigma: 1.0,
                    },
                )
            },
            "epsilon is -1.0",
        ),
        (
            |s| s.atoms[1].velocity[2] = 1e39,
            "atom 1: one of its numbers is not finite",
        ),
        (|s| s.atoms[1].position[2] = 1e17, "atom 1: it is too far"),
        (|s| s.atoms[0].mass = 0.0, "atom 0: its mass"),
        (|s| s.atoms[1].kind = 1, "atom 1: its kind"),
        (
            |s| s.atoms[1].position = [-6.0, 12.0, -0.0],
            "atoms 0 and 1 are at the same place",
        ),
        (
            |s| {
                s.bonds = vec![Bond {
                    atoms: [0, 2],
                    ..BOND
                }]
            },
            "bond 0: it names an atom",
        ),
        (
            |s| {
                s.bonds = vec![Bond {
                    atoms: [1, 1],
                    ..BOND
                }]
            },
            "bond 0: it joins an atom to itself",
        ),
        (
            |s| {
                s.bonds = vec![Bond {
                    length: 3.0,
                    ..BOND
                }]
            },
            "bond 0: its length",
        ),
        (
            |s| {
                s.bonds = vec![Bond {
                    stiffness: -1.0,
                    ..BOND
                }]
            },
            "bond 0: its stiffness",
        ),
        (
            |s| {
                s.bonds = vec![
                    BOND,
                    Bond {
                        atoms: [1, 0],
                        ..BOND
                    },
                ]
            },
            "bond 1: an earlier bond",
        ),
    ];
    for (change, expected) in changes {
        let mut system = two_atoms(1.0);
        change(&mut system);
        let message = start::<f32>(&system, DYNAMICS).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    let error = start::<f64>(&two_atoms(1.0), Dynamics::new(-1.0)).unwrap_err();
    assert!(error.to_string().starts_with("the time step is -1.0"));
}

#[test]
fn a_blow_up_names_its_step_however_late_it_is_seen() -> Result {
    let mut system = two_atoms(1.8);
    // The atom moves 0.45 per step, so the third step puts it deep in the other's repulsive core.
    system.atoms[0].velocity[0] = 90.0;
    for rebuild in [
        Rebuild::WhenNeeded,
        Rebuild::UncheckedEvery(20.try_into().unwrap()),
    ] {
        let mut simulation = start::<f64>(
            &system,
            Dynamics {
                rebuild,
                ..DYNAMICS
            },
        )?;
        let error = (0..20).try_for_each(|_| simulation.step()).unwrap_err();
        assert!(matches!(error, Error::BlowUp { step: 3 }), "{error}");
        assert!(simulation.atoms().is_err() && simulation.observe().is_err());
    }
    let error = start::<f32>(&two_atoms(1e-5), DYNAMICS)?
        .observe()
        .unwrap_err();
    assert!(matches!(error, Error::BlowUp { step: 0 }), "{error}");
    Ok(())
}
