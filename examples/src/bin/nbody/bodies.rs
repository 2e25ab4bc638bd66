//! Bodies as rows of a table.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Error, Result, anyhow, bail, ensure};
use warpsmith_kernels::nbody::Body;

const COLUMNS: [&str; 7] = ["x", "y", "z", "vx", "vy", "vz", "mass"];

pub type Table = warpsmith_examples::table::Table<7>;

/// Reads bodies that can be simulated with this softening.
pub fn read(path: &Path, softening: f64) -> Result<Table> {
    let (table, file) = (Table::read(path, COLUMNS)?, path.display());
    ensure!(
        !table.rows.is_empty(),
        "{file}: there are no bodies below the header"
    );
    let mut lines_by_place = HashMap::new();
    for (row, body) in table.rows.iter().zip(of(&table)) {
        let line = row.line;
        ensure!(
            body.mass >= 0.0,
            "{file}: line {line}: the mass {} is negative",
            body.mass
        );
        // Adding zero turns -0 into 0.
        let place = body.position.map(|x| (x + 0.0).to_bits());
        if softening == 0.0
            && let Some(first) = lines_by_place.insert(place, line)
        {
            bail!(
                "{file}: line {line}: this body is where that of line {first} is; move one, or set --softening"
            );
        }
    }
    Ok(table)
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
