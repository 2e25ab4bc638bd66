//! Keeps the frames of a run, and writes its files at the end.

use anyhow::{Result, ensure};
use tiny_skia::{Color, Pixmap};
use warpsmith_examples::output::{self, Flag, Output};
use warpsmith_examples::picture;
use warpsmith_examples::program::Line;
use warpsmith_examples::spheres::{Sphere, View};
use warpsmith_examples::table::Table;
use warpsmith_examples::vtk::{self, Field};
use warpsmith_kernels::sph::{Fluid, Particle};

use crate::filling::Filling;
use crate::options::Options;

/// The radius at which a particle is drawn, in spacings. Neighbours overlap a little, and so look like one body.
const RADIUS: f64 = 0.62;

pub struct Recorder<'a, const D: usize> {
    options: &'a Options,
    filling: &'a Filling<D>,
    /// The speed that is drawn white.
    fastest: f64,
    /// The file for each of [`paths`], if it is asked for.
    files: [Option<Output>; 3],
    /// The water in the latest frame.
    water: Vec<Particle<D>>,
    history: Vec<[f64; 2]>,
    frames: Vec<Pixmap>,
}

fn paths(options: &Options) -> [Flag<'_>; 3] {
    [
        ("output", options.output()),
        ("history", options.history.as_deref()),
        ("picture", options.picture()),
    ]
}

impl<'a, const D: usize> Recorder<'a, D> {
    /// Checks that the files can be written.
    pub fn new(options: &'a Options, filling: &'a Filling<D>, fastest: f64) -> Result<Self> {
        Ok(Self {
            options,
            filling,
            fastest,
            files: Output::of_flags(paths(options), &[options.input.as_deref()])?,
            water: Vec::new(),
            history: Vec::new(),
            frames: Vec::new(),
        })
    }

    pub fn record(&mut self, fluid: &Fluid<D>) -> Result<()> {
        self.water = fluid.particles()?;
        ensure!(
            !(self.water.iter()).any(|particle| self.filling.is_leak(particle.position)),
            "water went through a wall by step {}; raise --sound-speed",
            fluid.steps()
        );
        self.history.push([fluid.time(), self.front()]);
        if self.options.picture().is_some() {
            self.frames.push(self.draw()?);
        }
        Ok(())
    }

    /// The greatest x that the water has in the latest frame.
    pub fn front(&self) -> f64 {
        let middles = self.water.iter().map(|particle| particle.position[0]);
        let [_, far] = self.filling.corners();
        (middles.fold(f64::MIN, f64::max) + 0.5 * self.filling.spacing).min(far[0])
    }

    /// Writes all the files or none, and gives a line of the report for each.
    pub fn write(self) -> Result<Vec<Line>> {
        let ([output, history, picture], mut files) = (self.files, Vec::new());
        if let Some(file) = output {
            files.push((file, to_vtk(&self.water)));
        }
        if let Some(file) = history {
            files.push((
                file,
                Table::new(["time", "front"], self.history.into_iter()).to_csv()?,
            ));
        }
        if let Some(file) = picture {
            files.push((file, picture::png(&self.frames)?));
        }
        output::write_all(files)?;
        Ok(output::listed(&paths(self.options)))
    }

    /// Still water is blue, and fast water is white.
    fn draw(&self) -> Result<Pixmap> {
        let upright =
            |place: [f64; D]| [place[0], if D == 3 { place[1] } else { 0.0 }, place[D - 1]];
        let radius = RADIUS * self.filling.spacing;
        let sphere = |position, colour| Sphere {
            centre: upright(position),
            radius,
            colour,
        };
        let water = self.water.iter().map(|particle| {
            let speed = particle.velocity.into_iter().fold(0.0, f64::hypot) / self.fastest;
            sphere(
                particle.position,
                picture::shade(colorous::BLUES, 0.8 * (1.0 - speed.min(1.0))),
            )
        });
        let stone = Color::from_rgba8(205, 170, 125, u8::MAX);
        let solids = (self.filling.solids().into_iter()).map(|position| sphere(position, stone));
        View::new(self.filling.corners().map(upright), radius).draw(water.chain(solids))
    }
}

fn to_vtk<const D: usize>(water: &[Particle<D>]) -> Vec<u8> {
    let padded = |vector: [f64; D]| [0, 1, 2].map(|k| vector.get(k).map_or(0.0, |&x| x));
    let positions: Vec<_> = water
        .iter()
        .map(|particle| padded(particle.position))
        .collect();
    let velocities: Vec<_> = water
        .iter()
        .map(|particle| padded(particle.velocity).map(|x| x as f32))
        .collect();
    let pressures: Vec<_> = water
        .iter()
        .map(|particle| particle.pressure as f32)
        .collect();
    vtk::points(
        &positions,
        &[
            Field::Vectors("velocity", &velocities),
            Field::Scalars("pressure", &pressures),
        ],
    )
}
