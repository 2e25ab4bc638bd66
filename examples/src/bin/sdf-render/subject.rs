//! What is drawn: its shape, its grid, and the camera that frames it.

use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use warpsmith::Device;
use warpsmith_examples::vtk::{self, Field};
use warpsmith_kernels::sdf_compute::kernels::{sample_lattice, sample_mesh};
use warpsmith_kernels::sdf_compute::{Camera, DeviceMesh, Lattice, Scene, Shape, Volume};

use crate::obj::{Frame, Model};
use crate::stage;

/// The room around the subject in the grid, for a subject whose longest side is 2.
const MARGIN: f32 = 0.2;
/// A mesh is drawn this many cells larger. Between the points of a grid, the distance to a thin sheet stays
/// as high as half a cell, so any less could leave one unseen.
const GROWTH: f32 = 0.55;
/// The angle that the subject fills, from top to bottom.
const FIELD_OF_VIEW: f32 = 0.5;
/// The direction from the subject to the camera.
const VIEWPOINT: [f32; 3] = [0.36, 0.352, 0.864];
const FILLING: &str = "filling the grid";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Up {
    Y,
    Z,
}

pub struct Subject {
    pub grid: Arc<Volume>,
    /// How long the grid took to fill.
    pub grid_time: Duration,
    frame: Frame,
    /// The shape to draw, upright and centred on the origin.
    shape: Shape,
    /// How far it reaches below the origin.
    foot: f32,
    /// The radii that the picture's width and height must hold.
    radii: [f32; 2],
}

impl Subject {
    /// The grid around a model, or around the built-in scene.
    pub fn lattice(model: Option<&Model>, resolution: u32) -> Lattice {
        let built_in = [[-1.0, -0.4, -0.5], [1.0, 0.4, 0.7]];
        let bounds = model.map_or(built_in, |model| model.mesh.bounds());
        Lattice::around(bounds, MARGIN, resolution)
    }

    pub fn built_in(device: &Device, lattice: Lattice) -> Result<Self> {
        let shape = still_life();
        let scene = Scene::new(device, &shape)?;
        let fill = || scene.volume(lattice);
        let (grid, grid_time) = stage::run(device, FILLING, sample_lattice::function, fill)?;
        Ok(Self {
            grid: grid.into(),
            grid_time,
            frame: Frame {
                centre: [0.0; 3],
                unit: 1.0,
            },
            shape,
            foot: 0.4,
            radii: [1.15, 0.72],
        })
    }

    pub fn of_model(device: &Device, model: &Model, lattice: Lattice, up: Up) -> Result<Self> {
        let [_, [x, y, z]] = model.mesh.bounds();
        let mesh = DeviceMesh::new(device, &model.mesh)?;
        let fill = || mesh.volume(lattice);
        let (grid, grid_time) = stage::run(device, FILLING, sample_mesh::function, fill)?;
        let (grid, growth) = (Arc::new(grid), GROWTH * lattice.spacing);
        let drawn = match model.mesh.open_edges() {
            0 => grid.clone(),
            _ => grid.unsigned()?.into(),
        };
        let shape = (Shape::sampled(drawn).grown(growth)).coloured([0.75, 0.3, 0.12]);
        let (shape, foot) = match up {
            Up::Y => (shape, y),
            Up::Z => (shape.turned([1.0, 0.0, 0.0], -FRAC_PI_2), z),
        };
        Ok(Self {
            grid,
            grid_time,
            frame: model.frame,
            shape,
            foot: foot + growth,
            radii: [x.hypot(y).hypot(z) + growth; 2],
        })
    }

    /// The subject on a floor, turned by `degrees`, and a camera that sees all of it.
    pub fn staged(&self, degrees: f64, size: [usize; 2], samples: u32) -> (Shape, Camera) {
        let radians = (degrees % 360.0).to_radians() as f32;
        let floor = (Shape::ground().at([0.0, -self.foot, 0.0])).coloured([0.55, 0.55, 0.53]);
        let shape = (self.shape.clone().turned([0.0, 1.0, 0.0], radians)).union(floor, 0.0);
        let [across, upright] = self.radii;
        let distance = upright / (0.5 * FIELD_OF_VIEW).sin();
        let tallness = (size[1] as f32 / size[0] as f32 * across / upright).max(1.0);
        let camera = Camera {
            eye: VIEWPOINT.map(|x| x * distance),
            target: [0.0, -0.2 * self.foot, 0.0],
            field_of_view: 2.0 * (tallness * (0.5 * FIELD_OF_VIEW).tan()).atan(),
            size,
            samples,
        };
        (shape, camera)
    }

    /// The grid as a file, in the units of the input.
    pub fn vtk(&self) -> Result<Vec<u8>> {
        let (samples, lattice) = (self.grid.samples().download()?, self.grid.lattice());
        let Frame { centre, unit } = self.frame;
        let (distances, gradients): (Vec<_>, Vec<_>) = (samples.iter())
            .map(|sample| ((f64::from(sample.distance) * unit) as f32, sample.gradient))
            .unzip();
        let origin = [0, 1, 2].map(|k| centre[k] + f64::from(lattice.origin[k]) * unit);
        let spacing = f64::from(lattice.spacing) * unit;
        let fields = [
            Field::Scalars("distance", &distances),
            Field::Vectors("gradient", &gradients),
        ];
        Ok(vtk::grid(
            lattice.shape.map(|n| n as usize),
            origin,
            spacing,
            &fields,
        ))
    }
}

/// The built-in scene. It has a union, an intersection and a difference, and stands on a floor at y = -0.4.
fn still_life() -> Shape {
    let rod = || Shape::cylinder(0.15, 1.0).coloured([0.9, 0.6, 0.1]);
    let rods = (rod().union(rod().turned([1.0, 0.0, 0.0], FRAC_PI_2), 0.0))
        .union(rod().turned([0.0, 0.0, 1.0], FRAC_PI_2), 0.0);
    let block = (Shape::cuboid([0.54; 3]).intersection(Shape::sphere(0.36), 0.02))
        .coloured([0.05, 0.2, 0.6])
        .difference(rods, 0.03)
        .at([-0.68, -0.13, 0.1]);

    let ring = (Shape::torus(0.3, 0.075).turned([1.0, 0.0, 0.0], FRAC_PI_2))
        .coloured([0.75, 0.08, 0.06])
        .at([0.0, 0.02, 0.0]);
    let stand = (Shape::cylinder(0.22, 0.04)
        .grown(0.02)
        .at([0.0, -0.36, 0.0]))
    .coloured([0.8, 0.75, 0.65]);
    let trophy = ring.union(stand, 0.14).at([0.05, 0.0, -0.22]);

    let drop = |radius, place, colour| Shape::sphere(radius).at(place).coloured(colour);
    let drops = drop(0.2, [0.72, -0.2, 0.12], [0.03, 0.45, 0.35])
        .union(drop(0.13, [0.78, 0.15, 0.06], [0.5, 0.7, 0.1]), 0.16)
        .union(drop(0.11, [0.47, -0.29, 0.4], [0.1, 0.4, 0.8]), 0.2);
    block.union(trophy, 0.0).union(drops, 0.0)
}
