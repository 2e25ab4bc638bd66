//! Bodies as rows of a table.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Error, Result, anyhow, bail, ensure};
use warpsmith_examples::memory;
use warpsmith_kernels::nbody::Body;

const COLUMNS: [&str; 7] = ["x", "y", "z", "vx", "vy", "vz", "mass"];
/// A `Simulation` finds no force between bodies that are closer than this share of the system's size.
const RESOLUTION: f64 = 1e-12;
/// The bytes of a body's row and its copies. Those on the device count too, since the simulator's memory is the host's.
const PER_BODY: usize = 450;
/// The bytes of a body's numbers as text, doubled because the file's `Vec` grows by doubling.
const TEXT_PER_BODY: usize = 2 * 7 * 25;

pub type Table = warpsmith_examples::table::Table<7>;

/// Fails unless there is room for a run of `count` bodies. If they are to be written, `text` is the bytes that
/// their cells add to the numbers.
pub fn check_room(count: usize, text: Option<usize>) -> Result<()> {
    let bytes = count * PER_BODY + text.map_or(0, |text| text + count * TEXT_PER_BODY);
    memory::check(bytes, &format!("a run of {count} bodies"), "use fewer")
}

/// Reads bodies that can be simulated with this softening.
pub fn read(path: &Path, softening: f64, are_written: bool) -> Result<Table> {
    let (table, file) = (Table::read(path, COLUMNS)?, path.display());
    ensure!(
        !table.rows.is_empty(),
        "{file}: there are no bodies below the header"
    );
    check_room(table.rows.len(), are_written.then(|| table.text_bytes()))?;
    let bodies = of(&table);
    for (row, body) in table.rows.iter().zip(&bodies) {
        ensure!(
            body.mass >= 0.0,
            "{file}: line {}: the mass {} is negative",
            row.line,
            body.mass
        );
    }
    if let Some([first, second]) = unresolved_pair(&bodies, softening) {
        let (line, other) = (table.rows[second].line, table.rows[first].line);
        ensure!(
            bodies[first].position != bodies[second].position,
            "{file}: line {line}: this body is where that of line {other} is; move one, or set more --softening"
        );
        bail!(
            "{file}: line {line}: this body and that of line {other} are only about {RESOLUTION:e} of the system's \
            size apart, or less, which is too close to find their force; drop the farthest bodies, or set more --softening"
        );
    }
    Ok(table)
}

/// Finds two bodies that are too close for a force: in a grid whose cells have the size [`RESOLUTION`], they are in the
/// same cell or in cells that touch.
fn unresolved_pair(bodies: &[Body], softening: f64) -> Option<[usize; 2]> {
    let offset = |body: &Body| [0, 1, 2].map(|k| body.position[k] - bodies[0].position[k]);
    let size = (bodies.iter().flat_map(offset)).fold(0.0, |most, x| x.abs().max(most));
    let width = (RESOLUTION * size).max(f64::MIN_POSITIVE);
    if softening > width {
        return None;
    }
    let mut occupants = HashMap::new();
    bodies.iter().enumerate().find_map(|(index, body)| {
        let cell @ [x, y, z] = offset(body).map(|x| (x / width).floor() as i64);
        let mut around = (0..27).map(|i| [x + i % 3 - 1, y + i / 3 % 3 - 1, z + i / 9 - 1]);
        let other = around.find_map(|cell| occupants.get(&cell).copied());
        occupants.insert(cell, index);
        Some([other?, index])
    })
}

pub fn table(bodies: &[Body]) -> Table {
    Table::new(COLUMNS, bodies.iter().map(numbers))
}

pub fn of(table: &Table) -> Vec<Body> {
    table.rows.iter().map(|row| body(row.numbers)).collect()
}

/// Puts the bodies back in their rows, as they are after `step`.
pub fn update(table: &mut Table, bodies: &[Body], step: u64) -> Result<()> {
    for (row, body) in table.rows.iter_mut().zip(bodies) {
        row.numbers = numbers(body);
        if !row.numbers.iter().all(|number| number.is_finite()) {
            return Err(overflowed(row.line, step));
        }
    }
    Ok(())
}

pub fn overflowed(line: usize, step: u64) -> Error {
    anyhow!(
        "step {step}: the motion of the body of line {line} overflowed; try a smaller --dt, or some --softening"
    )
}

pub fn body([x, y, z, vx, vy, vz, mass]: [f64; 7]) -> Body {
    Body {
        position: [x, y, z],
        velocity: [vx, vy, vz],
        mass,
    }
}

pub fn numbers(body: &Body) -> [f64; 7] {
    let ([x, y, z], [vx, vy, vz]) = (body.position, body.velocity);
    [x, y, z, vx, vy, vz, body.mass]
}
