//! Bodies as the rows of a CSV file.

use anyhow::{Context, Result, bail, ensure};
use warpsmith::Device;
use warpsmith_examples::sheet::Sheet;
use warpsmith_examples::{memory, text};
use warpsmith_kernels::glam::{DQuat, DVec3};
use warpsmith_kernels::rigid::{Body, Shape};

use crate::options::{Material, Options};
use crate::room::Room;
use crate::{footprint, heap};

/// The columns of numbers. The first [`STATE`] change, and are always written.
const NUMBERS: [&str; 21] = [
    "x",
    "y",
    "z",
    "vx",
    "vy",
    "vz",
    "wx",
    "wy",
    "wz",
    "qw",
    "qx",
    "qy",
    "qz",
    "radius",
    "sx",
    "sy",
    "sz",
    "mass",
    "density",
    "friction",
    "restitution",
];
const STATE: usize = 13;
/// The bytes of a cell in the row that is being written, besides its text.
const PER_CELL: usize = 2 * size_of::<String>() + 32;
/// How far the length of a quaternion may be from 1. This allows one that was typed with two digits.
const ROUNDING: f64 = 0.02;

/// A row's cells of [`NUMBERS`]. One that is empty, or has no column, is `None`.
type Numbers = [Option<f64>; NUMBERS.len()];

pub struct Bodies {
    pub bodies: Vec<Body>,
    sheet: Sheet,
    columns: Vec<Option<usize>>,
    numbers: Vec<Numbers>,
}

impl Bodies {
    /// Reads the file that the flags name, or else makes the heap. Fails if there is no room to simulate the bodies.
    pub fn load(device: &Device, options: &Options, room: Room) -> Result<Self> {
        let read = |text: &str| Self::parse(text, &options.material, room);
        let Some(path) = &options.input else {
            let count = options.bodies as usize;
            let spheres = (heap::SPHERES * count as f64) as usize;
            footprint::check(device, options, count, spheres)?;
            return read(&heap::csv(options.bodies)).context("the built-in heap");
        };
        let table = text::read(path, read)?;
        let is_sphere = |body: &&Body| matches!(body.shape, Shape::Sphere { .. });
        let spheres = table.bodies.iter().filter(is_sphere).count();
        footprint::check(device, options, table.bodies.len(), spheres)?;
        Ok(table)
    }

    pub fn parse(text: &str, material: &Material, room: Room) -> Result<Self> {
        let sheet = Sheet::parse(text, &["shape", "x", "y", "z"])?;
        ensure!(
            sheet.rows().len() > 0,
            "there are no bodies below the header"
        );
        refuse_near_misses(&sheet)?;
        let (shape, fixed) = (sheet.column("shape")?, sheet.optional_column("fixed")?);
        let columns = NUMBERS.iter().map(|name| sheet.optional_column(name));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let present: Vec<_> = columns.iter().flatten().copied().collect();
        let mut cells = sheet.optional_numbers(&present)?.into_iter();

        let count = sheet.rows().len();
        // The cells are written back at the end, to a file that grows by doubling.
        let each = size_of::<Body>() + size_of::<Numbers>();
        memory::check_input(count * each + 2 * sheet.bytes() + sheet.width() * PER_CELL)?;
        let (mut bodies, mut numbers) = (Vec::with_capacity(count), Vec::with_capacity(count));
        for row in sheet.rows() {
            let own: Numbers = std::array::from_fn(|i| columns[i].and_then(|_| cells.next()?));
            let read = || {
                let is_fixed = is_yes(fixed.map_or("", |column| row.cell(column)))?;
                let body = body(row.cell(shape), is_fixed, own, material)?;
                match room.outside(&body) {
                    Some((place, flag)) => bail!("the centre is {place}; move it, or use {flag}"),
                    None => Ok(body),
                }
            };
            bodies.push(read().with_context(|| format!("line {}", row.line))?);
            numbers.push(own);
        }
        Ok(Self {
            bodies,
            sheet,
            columns,
            numbers,
        })
    }

    /// Names a body, for a message.
    pub fn name(&self, index: usize) -> String {
        let row = self.sheet.rows().nth(index);
        format!("the body of line {}", row.map_or(0, |row| row.line))
    }

    /// The rows with the state of `bodies`, in columns that are added if need be.
    pub fn to_csv(&self, bodies: &[Body]) -> Result<Vec<u8>> {
        let width = self.sheet.header().count();
        let added = (0..STATE).filter(|&i| self.columns[i].is_none());
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(self.sheet.header().chain(added.map(|i| NUMBERS[i])))?;
        for ((row, body), numbers) in self.sheet.rows().zip(bodies).zip(&self.numbers) {
            let mut cells: Vec<_> = row.cells().map(str::to_owned).collect();
            cells.resize(width, String::new());
            // The other numbers are written anew too, as they may have had decimal commas.
            let others = (numbers[STATE..].iter())
                .map(|number| number.map_or(String::new(), |n| format!("{n:?}")));
            for (column, text) in self.columns.iter().zip(state(body).chain(others)) {
                match column {
                    Some(column) => cells[*column] = text,
                    None if text.is_empty() => {}
                    None => cells.push(text),
                }
            }
            writer.write_record(cells)?;
        }
        Ok(writer.into_inner()?)
    }
}

/// Refuses a column such as `mass (kg)` or `v_x`. Ignoring it would silently give the bodies a default.
fn refuse_near_misses(sheet: &Sheet) -> Result<()> {
    for name in NUMBERS.into_iter().chain(["fixed"]) {
        let resembles = |cell: &&str| {
            let words = cell
                .split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty());
            let starts = words.scan(String::new(), |start, word| {
                *start += word;
                Some(start.eq_ignore_ascii_case(name))
            });
            starts.into_iter().any(|is_name| is_name)
        };
        if sheet.optional_column(name)?.is_none()
            && let Some(cell) = sheet.header().find(resembles)
        {
            bail!(
                "the column `{}` would not be read as `{name}`; give it that name, or one unlike it",
                cell.trim()
            );
        }
    }
    Ok(())
}

fn is_yes(cell: &str) -> Result<bool> {
    match &*cell.to_lowercase() {
        "yes" | "true" | "1" | "1.0" => Ok(true),
        "no" | "false" | "0" | "0.0" | "" => Ok(false),
        _ => bail!("`fixed` is `{cell}`, but must be yes or no, true or false, or 1 or 0"),
    }
}

fn body(shape: &str, is_fixed: bool, numbers: Numbers, material: &Material) -> Result<Body> {
    let [
        x,
        y,
        z,
        vx,
        vy,
        vz,
        wx,
        wy,
        wz,
        qw,
        qx,
        qy,
        qz,
        radius,
        sx,
        sy,
        sz,
        mass,
        density,
        friction,
        restitution,
    ] = numbers;
    let whole = |[x, y, z]: [Option<f64>; 3]| Some(DVec3::new(x?, y?, z?));
    let or_zeros = |parts: [Option<f64>; 3]| DVec3::from(parts.map(|part| part.unwrap_or(0.0)));
    let shape = match &*shape.to_lowercase() {
        "sphere" => Shape::Sphere {
            radius: radius.context("a sphere needs a `radius`")? as f32,
        },
        "box" => Shape::Cuboid {
            half: 0.5
                * whole([sx, sy, sz])
                    .context("a box needs the edges `sx`, `sy` and `sz`")?
                    .as_vec3(),
        },
        _ => bail!("the shape is `{shape}`, but must be `sphere` or `box`"),
    };
    let orientation = match [qx, qy, qz, qw] {
        [None, None, None, None] => DQuat::IDENTITY,
        parts => DQuat::from_array(parts.map(|part| part.unwrap_or(0.0))),
    };
    ensure!(
        (orientation.length() - 1.0).abs() <= ROUNDING,
        "the quaternion `qw`, `qx`, `qy`, `qz` has the length {:.3}, but must have 1",
        orientation.length()
    );
    let density = density.unwrap_or(material.density);
    let mass = mass.unwrap_or(density * f64::from(shape.volume()));
    // A huge mass must be refused here. It would otherwise round to infinity, which means a fixed body.
    ensure!(
        is_fixed || mass <= 1e38,
        "the mass is {mass:.1e}, but the limit is 1e38"
    );
    let mass = if is_fixed { f32::INFINITY } else { mass as f32 };
    let position = whole([x, y, z]).context("a body needs `x`, `y` and `z`")?;
    Ok(Body {
        orientation: orientation.normalize().as_quat(),
        velocity: or_zeros([vx, vy, vz]).as_vec3(),
        angular_velocity: or_zeros([wx, wy, wz]).as_vec3(),
        friction: friction.unwrap_or(material.friction) as f32,
        restitution: restitution.unwrap_or(material.restitution) as f32,
        ..Body::solid(shape, mass, position)
    })
}

/// The first [`STATE`] cells.
fn state(body: &Body) -> impl Iterator<Item = String> {
    let [qx, qy, qz, qw] = body.orientation.to_array();
    let speeds = [body.velocity, body.angular_velocity]
        .into_iter()
        .flat_map(|v| v.to_array());
    let rest = speeds
        .chain([qw, qx, qy, qz])
        .map(|number| format!("{number:?}"));
    (body.position.to_array().into_iter())
        .map(|number| format!("{number:?}"))
        .chain(rest)
}
