//! The flows that the program can set up.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use warpsmith_examples::lbm::{Cell, Fluid, Moments};

/// The most cells along one axis.
const LONGEST: usize = 1 << 15;
/// The fewest cells across an obstacle. The lattice cannot resolve the shape of a smaller one.
const SMALLEST_OBSTACLE: f64 = 4.0;
/// The speeds that are allowed, up to half that of sound. The method's error grows with the square of the speed.
const SPEEDS: RangeInclusive<f64> = 1e-6..=0.3;
/// The viscosities that are allowed. Below them an `f32` cannot hold the relaxation time, and above them the fluid no
/// longer acts as a continuum.
const VISCOSITIES: RangeInclusive<f64> = 1e-4..=2.0;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Flow {
    /// A stream past a cylinder along z
    Cylinder,
    /// A stream past a sphere
    Sphere,
    /// From rest between two plates, driven by a force
    Channel,
}

/// Parses `192x64x1`.
pub fn size(text: &str) -> Result<[usize; 3]> {
    let extents: Option<Vec<usize>> = text.split('x').map(|n| n.parse().ok()).collect();
    let size: Option<[usize; 3]> = extents.and_then(|extents| extents.try_into().ok());
    let size = size.context("it must be three whole numbers, as in 192x64x1")?;
    ensure!(
        size.iter().all(|extent| (1..=LONGEST).contains(extent)),
        "each number must be from 1 to {LONGEST}"
    );
    Ok(size)
}

pub struct Scene {
    pub flow: Flow,
    pub size: [usize; 3],
    /// The speed of the stream, or of the flow in the middle of the channel.
    pub speed: f64,
    pub reynolds: f64,
    /// The obstacle's diameter, or the distance between the plates.
    pub length: f64,
}

impl Scene {
    pub fn new(
        flow: Flow,
        size: Option<[usize; 3]>,
        speed: f64,
        reynolds: Option<f64>,
    ) -> Result<Self> {
        let (usual_size, usual_reynolds) = match flow {
            Flow::Cylinder => ([256, 64, 1], 120.0),
            Flow::Sphere => ([64, 28, 28], 60.0),
            Flow::Channel => ([32, 32, 1], 20.0),
        };
        let size @ [width, height, depth] = size.unwrap_or(usual_size);
        let length = match flow {
            Flow::Cylinder => width.min(height) as f64 / 6.0,
            Flow::Sphere => width.min(height).min(depth) as f64 / 3.0,
            Flow::Channel => height as f64 - 2.0,
        };
        ensure!(
            length
                >= if flow == Flow::Channel {
                    1.0
                } else {
                    SMALLEST_OBSTACLE
                },
            "the --size must be at least 24x24x1 for a cylinder, 12x12x12 for a sphere, and 1x3x1 for a channel"
        );
        ensure!(
            SPEEDS.contains(&speed),
            "the --speed must be from {:e} to {}",
            SPEEDS.start(),
            SPEEDS.end()
        );
        let reynolds = reynolds.unwrap_or(usual_reynolds);
        let scene = Self {
            flow,
            size,
            speed,
            reynolds,
            length,
        };
        ensure!(
            VISCOSITIES.contains(&scene.viscosity()),
            "this --speed, --size and --reynolds give a viscosity of {:.2e}, but it must be from {:e} to {}",
            scene.viscosity(),
            VISCOSITIES.start(),
            VISCOSITIES.end()
        );
        Ok(scene)
    }

    pub fn viscosity(&self) -> f64 {
        self.speed * self.length / self.reynolds
    }

    pub fn fluid(&self) -> Fluid {
        let viscosity = self.viscosity() as f32;
        if self.flow == Flow::Channel {
            let force = 8.0 * self.viscosity() * self.speed / self.length.powi(2);
            return Fluid::new(viscosity, Fluid::EXACT_WALLS, [force as f32, 0.0, 0.0]);
        }
        // At a low viscosity, `EXACT_WALLS` makes the second relaxation rate so slow that the inlet is unstable. Two
        // equal rates would speckle the flow in front of the obstacle. This value lies between those choices.
        Fluid::new(
            viscosity,
            Fluid::EXACT_WALLS.min(150.0 * viscosity * viscosity),
            [0.0; 3],
        )
    }

    /// The default number of steps: enough for the stream to cross the box one and a half times, or for the start of a
    /// channel's flow to fade by a factor of e¹⁰.
    pub fn usual_steps(&self) -> u64 {
        let steps = match self.flow {
            Flow::Channel => self.length.powi(2) / self.viscosity(),
            _ => 1.5 * self.size[0] as f64 / self.speed,
        };
        // In a narrow channel the populations are slower to settle than the flow.
        (steps as u64).max(100)
    }

    pub fn cell(&self, place: [usize; 3]) -> Cell {
        let (point, speed) = (place.map(|n| n as f64), self.speed as f32);
        if self.depth_in_wall(point) > 0.0 {
            Cell::WALL
        } else if self.flow == Flow::Channel {
            Cell::fluid([0.0; 3])
        } else if place[0] == 0 {
            // The box wraps around, so the inlet is the outlet too.
            Cell::reservoir([speed, 0.0, 0.0])
        } else {
            // A nudge across the wake, without which it would stay symmetric for a long time.
            let [along, across, _] = self.offset(point).map(|d| d / self.length);
            let nudge = 0.5 * (-(along - 1.5).powi(2) - across.powi(2)).exp();
            Cell::fluid([speed, speed * nudge as f32, 0.0])
        }
    }

    /// How far a point is inside the obstacle or a plate. It is negative in the fluid.
    pub fn depth_in_wall(&self, point: [f64; 3]) -> f64 {
        let ([x, y, z], radius) = (self.offset(point), 0.5 * self.length);
        match self.flow {
            Flow::Cylinder => radius - x.hypot(y),
            Flow::Sphere => radius - x.hypot(y).hypot(z),
            Flow::Channel => y.abs() - radius,
        }
    }

    /// The vector to a point from the middle of the obstacle, or of the channel.
    fn offset(&self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        let [width, height, depth] = self.size.map(|n| n as f64);
        let across = (y - 0.5 * (height - 1.0), z - 0.5 * (depth - 1.0));
        [
            x - (0.25 * width).min(3.0 * self.length),
            across.0,
            across.1,
        ]
    }

    /// The largest difference of a channel's velocity from Poiseuille's parabola, as a share of that.
    pub fn profile_error(&self, moments: &[Moments]) -> f64 {
        let rows = moments.chunks(self.size[0]).zip((0..self.size[1]).cycle());
        let errors = rows.flat_map(|(row, y)| {
            let across = 2.0 * self.offset([0.0, y as f64, 0.0])[1] / self.length;
            let exact = self.speed * (1.0 - across * across);
            let fluid = if exact > 0.0 { row } else { &[] };
            (fluid.iter()).map(move |cell| (f64::from(cell.velocity[0]) / exact - 1.0).abs())
        });
        errors.fold(0.0, f64::max)
    }
}
