//! The forces between atoms, and the kernels that sum them.
//!
//! Each atom sums over all its neighbours (a full neighbour list), so every pair is computed twice. In return
//! there are no atomics, and every run gives the same bits.

use warpsmith::prelude::*;

use crate::neighbours::{Lists, Point, Real, Space, Triple, dot, place};

/// The Lennard-Jones parameters of two kinds of atom.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Well<T> {
    pub epsilon: T,
    pub sigma2: T,
}

/// One end of a bond. Each of the two atoms has a link to the other.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Link<T> {
    pub stiffness: T,
    pub length: T,
    /// The id of the other atom.
    pub other: u32,
}

/// The parameters that are the same for all pairs of atoms.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Field<T> {
    pub space: Space<T>,
    pub cutoff2: T,
    pub kinds: u32,
}

/// The bonds of each atom. `links` is empty if the system has no bonds.
#[derive(Clone, Copy, Parameter)]
pub struct Bonds<'a, T: Real> {
    /// For each atom id, where its links start in `links`.
    pub starts: &'a [u32],
    pub links: &'a [Link<T>],
    /// The id of each sorted atom. An id is the atom's index in the `System`, and does not change with
    /// sorting.
    pub ids: &'a [u32],
}

impl<'a, T: Real> Bonds<'a, T> {
    #[inline(always)]
    fn of(self, i: usize) -> &'a [Link<T>] {
        if self.links.is_empty() {
            return self.links;
        }
        let id = self.ids[i] as usize;
        &self.links[self.starts[id] as usize..self.starts[id + 1] as usize]
    }
}

/// All that the forces depend on.
#[derive(Clone, Copy, Parameter)]
pub struct Interactions<'a, T: Real> {
    pub field: Field<T>,
    pub has_charges: bool,
    /// Positions and charges.
    pub sites: &'a [Point<T>],
    pub kinds: &'a [u32],
    /// A square matrix with a row and a column for each kind of atom.
    pub wells: &'a [Well<T>],
    pub neighbours: Lists<'a>,
    pub bonds: Bonds<'a, T>,
    /// For each id, the atom's index in the sorted buffers.
    pub slots: &'a [u32],
}

/// The force and the energies of one atom. After inlining, the compiler drops the fields that a kernel does
/// not read.
#[derive(Default)]
struct Terms<T: Real> {
    force: Triple<T>,
    virial: T,
    lennard_jones: T,
    coulomb: T,
    bonds: T,
}

impl<T: Real> Terms<T> {
    /// Adds a force along `offset`, for which r · f is `virial`.
    #[inline(always)]
    fn push(&mut self, offset: Triple<T>, per_r2: T, virial: T) {
        self.force += offset * (virial * per_r2);
        self.virial = self.virial + virial;
    }
}

impl<T: Real> Interactions<'_, T> {
    #[inline(always)]
    fn of(self, i: usize) -> Terms<T> {
        let (Field { space, cutoff2, .. }, kinds) = (self.field, self.field.kinds as usize);
        let (this, wells) = (self.sites[i], &self.wells[self.kinds[i] as usize * kinds..]);
        let (mut terms, mut well) = (Terms::default(), wells[0]);
        for j in self.neighbours.of(i) {
            let other = self.sites[j];
            let offset = space.offset(this, other);
            let r2 = dot(offset, offset);
            if r2 < cutoff2 {
                if kinds > 1 {
                    well = wells[self.kinds[j] as usize];
                }
                let per_r2 = T::of(1.0) / r2;
                let s2 = well.sigma2 * per_r2;
                let s6 = s2 * s2 * s2;
                let depth = well.epsilon * s6;
                terms.lennard_jones = terms.lennard_jones + depth * (T::of(4.0) * s6 - T::of(4.0));
                let mut virial = depth * (T::of(48.0) * s6 - T::of(24.0));
                if self.has_charges {
                    let energy = this[3] * other[3] * per_r2.sqrt();
                    (terms.coulomb, virial) = (terms.coulomb + energy, virial + energy);
                }
                terms.push(offset, per_r2, virial);
            }
        }
        for link in self.bonds.of(i) {
            let offset = space.offset(this, self.sites[self.slots[link.other as usize] as usize]);
            let r2 = dot(offset, offset);
            let stretch = r2.sqrt() - link.length;
            terms.bonds = terms.bonds + T::of(0.5) * link.stiffness * stretch * stretch;
            terms.push(
                offset,
                T::of(1.0) / r2,
                -link.stiffness * stretch * r2.sqrt(),
            );
        }
        terms
    }
}

/// The force on each atom.
#[kernel(instances(f32, f64))]
pub fn sum_forces<T: Real>(interactions: Interactions<T>, forces: Out<Triple<T>>) {
    for (i, force) in forces.owned() {
        *force = interactions.of(i).force;
    }
}

/// Sums over the whole system.
#[derive(Clone, Copy, Parameter)]
pub struct Totals<'a> {
    pub kinetic: Sum<'a, f64>,
    pub lennard_jones: Sum<'a, f64>,
    pub coulomb: Sum<'a, f64>,
    pub bonds: Sum<'a, f64>,
    pub virial: Sum<'a, f64>,
}

/// The energies and the virial. `motions` are velocities and masses.
#[kernel(instances(f32, f64))]
pub fn sum_energies<T: Real>(interactions: Interactions<T>, motions: &[Point<T>], totals: Totals) {
    for i in grid::stride(motions.len()) {
        let (terms, motion) = (interactions.of(i), motions[i].map(T::wide));
        let half = |both: T| 0.5 * both.wide();
        (totals.kinetic).add(0.5 * motion[3] * dot(place(motion), place(motion)));
        totals.lennard_jones.add(half(terms.lennard_jones));
        totals.coulomb.add(half(terms.coulomb));
        totals.bonds.add(half(terms.bonds));
        totals.virial.add(half(terms.virial));
    }
}

/// Runs after each sort. It records each atom's new index in `slots`, and removes the atom's bonded partners
/// from its neighbour list.
#[kernel(instances(f32, f64))]
pub fn follow_bonds<T: Real>(
    bonds: Bonds<T>,
    slots: Cells<u32>,
    counts: Out<u32>,
    indices: Cells<u32>,
) {
    let atoms = counts.len();
    for (i, count) in counts.owned() {
        slots.set(bonds.ids[i] as usize, i as u32);
        let (links, mut kept) = (bonds.of(i), 0);
        for k in 0..*count as usize {
            let j = indices.get(k * atoms + i);
            if links.iter().all(|link| link.other != bonds.ids[j as usize]) {
                indices.set(kept * atoms + i, j);
                kept += 1;
            }
        }
        *count = kept as u32;
    }
}
