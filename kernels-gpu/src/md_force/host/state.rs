//! A system as the device holds it.

use std::vec::Vec;

use warpsmith::{Buffer, Device, Plain, Result, Vector};

use super::{Atom, System};
use crate::md_force::forces::{BondsArguments, Field, InteractionsArguments, Link, Well};
use crate::neighbours::{List, Point, Real, Space, joined, place};

/// The fields are those of `Interactions` and `Bonds`. The atoms are in the order of the last sort.
#[derive(Debug)]
pub struct State<T: Real> {
    field: Field<T>,
    has_charges: bool,
    pub sites: Buffer<Point<T>>,
    pub kinds: Buffer<u32>,
    wells: Buffer<Well<T>>,
    pub neighbours: List,
    pub starts: Buffer<u32>,
    pub links: Buffer<Link<T>>,
    pub ids: Buffer<u32>,
    pub slots: Buffer<u32>,
}

impl<T: Real> State<T> {
    pub fn new(device: &Device, system: &System) -> Result<Self> {
        let atoms = &system.atoms;
        let site = |atom: &Atom| point(system.wrap(atom.position), atom.charge);
        let wells = system.pairs.rows.iter().map(|pair| Well {
            epsilon: T::of(pair.epsilon),
            sigma2: T::of(pair.sigma * pair.sigma),
        });

        let mut ends = Vec::new();
        for bond in &system.bonds {
            let [a, b] = bond.atoms;
            ends.extend([(a, b, bond), (b, a, bond)]);
        }
        ends.sort_by_key(|&(this, ..)| this);
        let bonded = if ends.is_empty() { 0 } else { atoms.len() };
        let starts = (0..=bonded).map(|id| ends.partition_point(|&(this, ..)| this < id) as u32);
        let links = ends.iter().map(|&(_, other, bond)| Link {
            stiffness: T::of(bond.stiffness),
            length: T::of(bond.length),
            other: other as u32,
        });

        Ok(Self {
            field: Field {
                space: Space::periodic(system.sides),
                cutoff2: T::of(system.cutoff * system.cutoff),
                kinds: system.pairs.kinds() as u32,
            },
            has_charges: atoms.iter().any(|atom| atom.charge != 0.0),
            sites: upload(device, atoms.iter().map(site))?,
            kinds: upload(device, atoms.iter().map(|atom| atom.kind as u32))?,
            wells: upload(device, wells)?,
            neighbours: List::new(device, atoms.len())?,
            starts: upload(device, starts)?,
            links: upload(device, links)?,
            ids: upload(device, 0..atoms.len() as u32)?,
            slots: device.empty(bonded)?,
        })
    }

    pub fn interactions(&self) -> InteractionsArguments<'_, T> {
        InteractionsArguments {
            field: self.field,
            has_charges: self.has_charges,
            sites: &self.sites,
            kinds: &self.kinds,
            wells: &self.wells,
            neighbours: self.neighbours.lists(),
            bonds: BondsArguments {
                starts: &self.starts,
                links: &self.links,
                ids: &self.ids,
            },
            slots: &self.slots,
        }
    }

    /// The atoms in the order of their ids.
    pub fn atoms(&self, motions: &Buffer<Point<T>>) -> Result<Vec<Atom>> {
        let (sites, motions) = (self.sites.download()?, motions.download()?);
        let kinds = self.kinds.download()?;
        self.by_id(|i| Atom {
            position: place(sites[i]).map(T::wide).0,
            velocity: place(motions[i]).map(T::wide).0,
            mass: motions[i][3].wide(),
            charge: sites[i][3].wide(),
            kind: kinds[i] as usize,
        })
    }

    /// Calls `value` with each atom's index in the sorted buffers, and collects the results in the order of
    /// the ids.
    pub fn by_id<V>(&self, value: impl Fn(usize) -> V) -> Result<Vec<V>> {
        Ok(crate::neighbours::unsorted(&self.ids)?.map(value).collect())
    }
}

pub fn point<T: Real>(vector: [f64; 3], own: f64) -> Point<T> {
    joined(Vector(vector), own).map(T::of)
}

pub fn upload<V: Plain>(device: &Device, values: impl Iterator<Item = V>) -> Result<Buffer<V>> {
    device.upload(&values.collect::<Vec<_>>())
}
