//! The hot fcc crystal with which LAMMPS's Lennard-Jones benchmark starts, to the last bit of each velocity's seed.

use std::array::from_fn;

use warpsmith_kernels::md_force::Atom;

/// The side of a cell of four atoms, at a density of 0.8442.
const CELL: f64 = 1.679_596_191_382_507_3;
const BASIS: [[f64; 3]; 4] = [[0.0; 3], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5]];
const TEMPERATURE: f64 = 1.44;
const SEED: i32 = 87287;
/// The modulus of Park and Miller's generator.
const MODULUS: u64 = (1 << 31) - 1;

pub fn count(cells: [u32; 3]) -> usize {
    BASIS.len() * cells.iter().product::<u32>() as usize
}

pub fn sides(cells: [u32; 3]) -> [f64; 3] {
    cells.map(|cells| f64::from(cells) * CELL)
}

pub fn atoms(cells: [u32; 3]) -> Vec<Atom> {
    let [width, depth, height] = cells;
    let mut atoms = Vec::with_capacity(count(cells));
    for i in 0..width * depth * height {
        let cell = [i % width, i / width % depth, i / width / depth];
        // The bits of a position seed the atom's velocity, so the addition must come before the multiplication, as in
        // LAMMPS.
        let positions = BASIS.map(|basis| from_fn(|k| (f64::from(cell[k]) + basis[k]) * CELL));
        atoms.extend(positions.map(|position| Atom {
            velocity: draws(position),
            ..Atom::at(position)
        }));
    }

    let count = atoms.len() as f64;
    let mean: [f64; 3] =
        from_fn(|k| atoms.iter().map(|atom| atom.velocity[k]).sum::<f64>() / count);
    let own = |atom: &Atom| from_fn::<_, 3, _>(|k| atom.velocity[k] - mean[k]);
    let squares: f64 = atoms.iter().flat_map(own).map(|v| v * v).sum();
    let factor = (TEMPERATURE * (3.0 * count - 3.0) / squares).sqrt();
    for atom in &mut atoms {
        atom.velocity = own(atom).map(|v| v * factor);
    }
    atoms
}

/// The sixth to the eighth number of a generator that `position` seeds, each from -0.5 to 0.5.
fn draws(position: [f64; 3]) -> [f64; 3] {
    let bytes = SEED
        .to_le_bytes()
        .into_iter()
        .chain(position.into_iter().flat_map(f64::to_le_bytes));
    let mut state = u64::from(one_at_a_time(bytes) & ((1 << 27) - 1)).max(1);
    let [.., x, y, z] = from_fn::<_, 8, _>(|_| {
        state = state * 16807 % MODULUS;
        state as f64 / MODULUS as f64 - 0.5
    });
    [x, y, z]
}

/// Jenkins's hash, of bytes that are signed.
fn one_at_a_time(bytes: impl Iterator<Item = u8>) -> u32 {
    let add_shifted = |hash: u32, bits: u32| hash.wrapping_add(hash << bits);
    let mix = |hash: u32, bits: u32| hash ^ hash >> bits;
    let hash = bytes.fold(0, |hash: u32, byte| {
        mix(
            add_shifted(hash.wrapping_add_signed(byte.cast_signed().into()), 10),
            6,
        )
    });
    add_shifted(mix(add_shifted(hash, 3), 11), 15)
}
