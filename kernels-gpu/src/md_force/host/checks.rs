//! Validates a system and its dynamics before anything is sent to the device.

use std::collections::{HashMap, HashSet};

use super::{Atom, Bond, Dynamics, Error, System};
use crate::neighbours::Real;
use crate::primitives;

/// The coarsest acceptable rounding of a position anywhere in the box, as a fraction of the cutoff.
const RESOLUTION: f64 = 1e-4;

pub fn check<T: Real>(system: &System, dynamics: &Dynamics) -> Result<(), Error> {
    settings::<T>(system, dynamics)?;
    for (what, len) in [
        ("atoms", system.atoms.len()),
        ("ends of bonds", 2 * system.bonds.len()),
    ] {
        u32::try_from(len).map_err(|_| primitives::Error::TooLong { what, len })?;
    }
    let mut places = HashMap::new();
    for (index, atom) in system.atoms.iter().enumerate() {
        if let Some(problem) = problem_of_atom::<T>(system, atom) {
            return Err(Error::Atom { index, problem });
        }
        let place = system
            .wrap(atom.position)
            .map(|x| T::of(x).wide().to_bits());
        if let Some(first) = places.insert(place, index) {
            let second = index;
            return Err(Error::Coincident { first, second });
        }
    }
    let mut joined = HashSet::new();
    for (index, bond) in system.bonds.iter().enumerate() {
        let [a, b] = bond.atoms;
        let again = !joined.insert([a.min(b), a.max(b)]);
        let again = again.then_some("an earlier bond joins the same atoms");
        if let Some(problem) = problem_of_bond(system, bond).or(again) {
            return Err(Error::Bond { index, problem });
        }
    }
    Ok(())
}

fn settings<T: Real>(system: &System, dynamics: &Dynamics) -> Result<(), Error> {
    let require = |name, value: f64, holds: fn(f64) -> bool, rule| {
        let rounded = T::of(value).wide();
        match rounded.is_finite() && holds(rounded) {
            true => Ok(()),
            false => Err(Error::Setting { name, value, rule }),
        }
    };
    let positive = |name, value| require(name, value, |x| x > 0.0, "more than 0");
    let non_negative = |name, value| require(name, value, |x| x >= 0.0, "at least 0");

    let cutoff = system.cutoff;
    positive("the cutoff", cutoff)?;
    positive("the time step", dynamics.dt)?;
    for side in system.sides {
        positive("a side of the box", side)?;
        let most = RESOLUTION * cutoff / T::EPSILON;
        if 2.0 * cutoff > side {
            return Err(Error::Cutoff { cutoff, side });
        } else if side > most {
            return Err(Error::Resolution { side, most });
        }
    }
    for pair in &system.pairs.rows {
        non_negative("epsilon", pair.epsilon)?;
        non_negative("sigma", pair.sigma)?;
    }
    if let Some(bath) = dynamics.thermostat {
        non_negative("the temperature", bath.temperature)?;
        positive("the damping time", bath.damping)?;
    }
    Ok(())
}

fn problem_of_atom<T: Real>(system: &System, atom: &Atom) -> Option<&'static str> {
    let others = atom.velocity.into_iter().chain([atom.mass, atom.charge]);
    let mut numbers = others.map(|x| T::of(x).wide()).chain(atom.position);
    // Far outside the box, an `f64` is too coarse to be wrapped to a definite place inside it.
    let is_vague = |x: &f64| x.abs() * f64::EPSILON > RESOLUTION * system.cutoff;
    if !numbers.all(f64::is_finite) {
        Some("one of its numbers is not finite")
    } else if atom.position.iter().any(is_vague) {
        Some("it is too far from the box to be placed in it")
    } else if T::of(atom.mass).wide() <= 0.0 {
        Some("its mass must be more than 0")
    } else if atom.kind >= system.pairs.kinds() {
        Some("its kind is not in the table of pairs")
    } else {
        None
    }
}

fn problem_of_bond(system: &System, bond: &Bond) -> Option<&'static str> {
    let fits = |side: &f64| (0.0..0.5 * side).contains(&bond.length);
    if bond.atoms.iter().any(|&atom| atom >= system.atoms.len()) {
        Some("it names an atom that the system does not have")
    } else if bond.atoms[0] == bond.atoms[1] {
        Some("it joins an atom to itself")
    } else if !(0.0..f64::INFINITY).contains(&bond.stiffness) {
        Some("its stiffness must be finite and at least 0")
    } else if !system.sides.iter().all(fits) {
        Some("its length must be at least 0, and under half of each side of the box")
    } else {
        None
    }
}
