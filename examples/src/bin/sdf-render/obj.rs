//! The surface in a Wavefront OBJ file: its vertices and faces. Materials, textures, normals, groups and
//! lines say nothing of its shape, and are passed over. Their names, and comments, may hold any bytes.
//!
//! The crate `tobj` would not name the line of a mistake, and cuts concave faces wrongly.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use earcut::{Earcut, utils3d::project3d_to_2d};
use warpsmith_examples::{memory, text};
use warpsmith_kernels::sdf_compute::Mesh;

/// The bytes of a vertex or a face, in a `Vec` that grows by doubling. A face also has a `Vec` of its own.
const PER_LINE: usize = 100;
/// The bytes of a triangle with its edges and its nodes of the tree, and of its copy on the device.
const PER_TRIANGLE: usize = 500;
/// The bytes of a scaled vertex, and of its entry in the table that merges coincident vertices.
const PER_VERTEX: usize = 120;

pub struct Model {
    /// Centred on the origin, with a longest side of 2. So `f32` is enough in any units and at any place.
    pub mesh: Mesh,
    pub frame: Frame,
}

/// A point of the file is `centre` plus `unit` times that of the mesh.
#[derive(Clone, Copy)]
pub struct Frame {
    pub centre: [f64; 3],
    pub unit: f64,
}

impl Model {
    pub fn read(path: &Path) -> Result<Self> {
        text::read_lossy(path, |text| Obj::parse(text)?.model())
    }
}

#[derive(Default)]
struct Obj {
    vertices: Vec<[f64; 3]>,
    /// The faces, each with its line in the file. A face may name vertices that come after it.
    faces: Vec<(usize, Vec<u32>)>,
}

impl Obj {
    fn parse(text: &str) -> Result<Self> {
        text::check_room(text, |line| PER_LINE + 4 * line.len())?;
        let (mut obj, mut lines) = (Self::default(), text::lines(text));
        while let Some((line, first)) = lines.next() {
            // Files that were joined may each have had a byte order mark.
            let mut statement = without_comment(first.trim_start_matches('\u{feff}')).to_owned();
            // Only a vertex or a face continues after a backslash. Other lines may end in one as part of a folder's
            // name.
            let may_go_on = matches!(statement.split_whitespace().next(), Some("v" | "f"));
            while may_go_on && statement.ends_with('\\') {
                statement.replace_range(statement.len() - 1.., " ");
                statement.extend(lines.next().map(|(_, more)| without_comment(more)));
            }
            obj.add(line, &statement)
                .with_context(|| format!("line {line}"))?;
        }
        Ok(obj)
    }

    fn add(&mut self, line: usize, statement: &str) -> Result<()> {
        let mut words = statement.split_whitespace();
        match words.next() {
            Some("v") => {
                // A weight or a colour may follow.
                let numbers = words.map(coordinate).collect::<Result<Vec<_>>>()?;
                let place = numbers
                    .first_chunk()
                    .context("a vertex needs three coordinates")?;
                self.vertices.push(*place);
            }
            Some("f") => {
                let corners = words
                    .map(|word| self.index(word))
                    .collect::<Result<Vec<_>>>()?;
                ensure!(corners.len() >= 3, "a face needs three corners");
                self.faces.push((line, corners));
            }
            Some("surf") => bail!("this is a curved surface; export the model as polygons"),
            Some(word) if word.starts_with(['V', 'F']) && word.len() == 1 => {
                bail!("`{word}` must be in lower case")
            }
            Some(word) if is_garbled(word) => {
                let start: String = word.chars().take(8).collect();
                bail!(
                    "this starts with {start:?}, but `v` or `f` must stand alone, with a space after it"
                )
            }
            _ => {}
        }
        Ok(())
    }

    /// A corner is `vertex/texture/normal`. Vertices count from 1, or back from -1.
    fn index(&self, corner: &str) -> Result<u32> {
        let number = (corner
            .split('/')
            .next()
            .and_then(|first| first.parse::<i64>().ok()))
        .with_context(|| format!("`{corner}` is not the number of a vertex"))?;
        let index = match number {
            0 => bail!("there is no vertex 0; they count from 1"),
            ..0 => self.vertices.len() as i64 + number,
            _ => number - 1,
        };
        u32::try_from(index)
            .ok()
            .with_context(|| format!("there is no vertex {number}"))
    }

    fn model(&self) -> Result<Model> {
        ensure!(
            !self.faces.is_empty(),
            "there are no faces; it must be an OBJ file with `f` lines"
        );
        let count: usize = self.faces.iter().map(|(_, face)| face.len() - 2).sum();
        memory::check_input(count * PER_TRIANGLE + self.vertices.len() * PER_VERTEX)?;
        let (mut low, mut high) = ([f64::MAX; 3], [f64::MIN; 3]);
        for (line, corners) in &self.faces {
            for &index in corners {
                let vertex = self.vertices.get(index as usize).with_context(|| {
                    let (number, count) = (u64::from(index) + 1, self.vertices.len());
                    format!("line {line}: there is no vertex {number}; the file has {count}")
                })?;
                low = [0, 1, 2].map(|k| low[k].min(vertex[k]));
                high = [0, 1, 2].map(|k| high[k].max(vertex[k]));
            }
        }
        let centre = [0, 1, 2].map(|k| low[k].midpoint(high[k]));
        let size = (0..3).map(|k| high[k] - low[k]).fold(0.0, f64::max);
        // The distances are saved as `f32`.
        ensure!(
            (1e-30..=1e30).contains(&size),
            "the mesh's size is {size:e}, but must be from 1e-30 to 1e30"
        );
        let unit = 0.5 * size;
        let place = |vertex: &[f64; 3]| [0, 1, 2].map(|k| (vertex[k] - centre[k]) / unit);
        let places: Vec<_> = self.vertices.iter().map(place).collect();
        let triangles = (self.faces.iter()).flat_map(|(_, corners)| triangles(corners, &places));
        let vertices: Vec<_> = places.iter().map(|place| place.map(|x| x as f32)).collect();
        Ok(Model {
            mesh: Mesh::new(&vertices, &triangles.collect::<Vec<_>>())?,
            frame: Frame { centre, unit },
        })
    }
}

/// Cuts a face, which may be concave, into triangles with the same corners.
fn triangles(corners: &[u32], places: &[[f64; 3]]) -> Vec<[u32; 3]> {
    let outline: Vec<_> = corners.iter().map(|&i| places[i as usize]).collect();
    let (mut flat, mut cuts) = (Vec::new(), Vec::<usize>::new());
    if corners.len() > 3 && project3d_to_2d(&outline, outline.len(), &mut flat) && is_concave(&flat)
    {
        Earcut::new().earcut(flat, &[], &mut cuts);
    } else {
        // A fan keeps a corner that is in line with its neighbours, which the next face may share.
        cuts.extend((2..corners.len()).flat_map(|i| [0, i - 1, i]));
    }
    let cuts = cuts.as_chunks().0.iter();
    cuts.map(|cut| cut.map(|i| corners[i])).collect()
}

/// Whether an outline turns both left and right.
fn is_concave(outline: &[[f64; 2]]) -> bool {
    let turns = (0..outline.len()).map(|i| {
        let [a, b, c] = [0, 1, 2].map(|step| outline[(i + step) % outline.len()]);
        (b[0] - a[0]) * (c[1] - b[1]) - (b[1] - a[1]) * (c[0] - b[0])
    });
    turns.clone().any(|turn| turn > 0.0) && turns.clone().any(|turn| turn < 0.0)
}

/// Whether a line's first word is `v` or `f` with something stuck to it, such as a no-break space in Latin-1. To
/// pass over that line would give each later vertex a wrong number.
fn is_garbled(word: &str) -> bool {
    let rest = word
        .trim_start_matches(|c: char| !c.is_ascii())
        .strip_prefix(['v', 'f']);
    rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_alphabetic()))
}

fn without_comment(line: &str) -> &str {
    line.split('#').next().unwrap_or(line).trim_end()
}

fn coordinate(word: &str) -> Result<f64> {
    match word.parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number),
        Err(_) if word.contains(',') => bail!("`{word}` has a comma; OBJ needs a decimal point"),
        _ => bail!("`{word}` is not a finite number"),
    }
}
