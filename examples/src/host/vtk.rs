//! VTK's legacy files, which ParaView and VisIt open.

use std::fmt::Display;

/// A number or a vector at each point, with its name. The name has no spaces.
pub enum Field<'a> {
    /// One number at each point.
    Scalars(&'static str, &'a [f32]),
    /// Three.
    Vectors(&'static str, &'a [[f32; 3]]),
}

/// Separate points, such as particles.
pub fn points(positions: &[[f64; 3]], fields: &[Field]) -> Vec<u8> {
    let each = (0..positions.len() as u32).map(|i| [i]);
    cells(positions, "VERTICES", &each.collect::<Vec<_>>(), fields)
}

/// A surface of triangles, each of which is three indices of `positions`.
pub fn surface(positions: &[[f64; 3]], triangles: &[[u32; 3]], fields: &[Field]) -> Vec<u8> {
    cells(positions, "POLYGONS", triangles, fields)
}

/// A regular grid of points, with x counting fastest.
pub fn grid<T: Display>(
    shape: [usize; 3],
    origin: [T; 3],
    spacing: T,
    fields: &[Field],
) -> Vec<u8> {
    let ([width, height, depth], [x, y, z]) = (shape, origin);
    let mut file = File::new("STRUCTURED_POINTS");
    file.line(&format!("DIMENSIONS {width} {height} {depth}"));
    file.line(&format!("ORIGIN {x} {y} {z}"));
    file.line(&format!("SPACING {spacing} {spacing} {spacing}"));
    file.finish(width * height * depth, fields)
}

fn cells<const N: usize>(
    positions: &[[f64; 3]],
    sort: &str,
    cells: &[[u32; N]],
    fields: &[Field],
) -> Vec<u8> {
    let mut file = File::new("POLYDATA");
    // In `f32`, points that are far from the origin would fall together.
    file.line(&format!("POINTS {} double", positions.len()));
    let bits = positions.as_flattened().iter().map(|x| x.to_bits());
    file.words(bits.flat_map(|bits| [(bits >> 32) as u32, bits as u32]));
    file.line(&format!("{sort} {} {}", cells.len(), cells.len() * (N + 1)));
    file.words(
        cells
            .iter()
            .flat_map(|&cell| [N as u32].into_iter().chain(cell)),
    );
    file.finish(positions.len(), fields)
}

struct File(Vec<u8>);

impl File {
    fn new(dataset: &str) -> Self {
        Self(format!("# vtk DataFile Version 3.0\nwarpsmith\nBINARY\nDATASET {dataset}\n").into())
    }

    fn line(&mut self, text: &str) {
        self.0.extend(text.bytes().chain(*b"\n"));
    }

    fn words(&mut self, words: impl Iterator<Item = u32>) {
        self.0
            .extend(words.flat_map(u32::to_be_bytes).chain(*b"\n"));
    }

    fn floats(&mut self, numbers: &[f32]) {
        self.words(numbers.iter().map(|number| number.to_bits()));
    }

    fn finish(mut self, points: usize, fields: &[Field]) -> Vec<u8> {
        // As a list of arrays, because readers take only the first `SCALARS` and `VECTORS` by default.
        self.line(&format!(
            "POINT_DATA {points}\nFIELD fields {}",
            fields.len()
        ));
        for field in fields {
            let (name, width, numbers) = match *field {
                Field::Scalars(name, numbers) => (name, 1, numbers),
                Field::Vectors(name, vectors) => (name, 3, vectors.as_flattened()),
            };
            assert_eq!(numbers.len(), width * points, "the length of `{name}`");
            self.line(&format!("{name} {width} {points} float"));
            self.floats(numbers);
        }
        self.0
    }
}
