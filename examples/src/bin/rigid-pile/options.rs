//! The flags.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Parser, value_parser};
use warpsmith_examples::program::{finite, non_negative, positive};
use warpsmith_kernels::glam::Vec3;
use warpsmith_kernels::rigid::{Body, Settings};

/// More steps than this, for a `--time`, are taken for a mistake in the units.
const MOST_STEPS: u64 = 10_000_000;
/// Enough for masses that differ by a factor of three million.
const MOST_SUBSTEPS: u32 = 1024;
const MOST_GIBIBYTES: f64 = 2.0;

/// Simulates boxes and spheres that fall onto the floor z = 0, with friction and restitution.
#[derive(Parser)]
#[command(name = "rigid-pile", version, allow_negative_numbers = true)]
pub struct Options {
    /// A CSV file with the columns shape,x,y,z, and radius for a `sphere` or the edges sx,sy,sz for a `box`.
    /// It may have mass, density, fixed, vx,vy,vz, wx,wy,wz, qw,qx,qy,qz, friction and restitution [default: a heap]
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// Writes the bodies after the last step, as CSV that --input reads
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The number of bodies in the heap
    #[arg(long, default_value_t = 300, conflicts_with = "input", value_parser = value_parser!(u32).range(1..=1 << 22))]
    pub bodies: u32,
    /// The time to simulate
    #[arg(long, default_value_t = 4.0, value_parser = non_negative)]
    time: f64,
    /// The number of steps, in place of --time
    #[arg(long, conflicts_with = "time")]
    steps: Option<u64>,
    /// The time of one step, at most [default: what suits the bodies' sizes and speeds]
    #[arg(long, value_parser = positive)]
    dt: Option<f64>,
    /// The parts of a step; more make contacts stiffer [default: what suits the bodies' masses]
    #[arg(long, value_parser = value_parser!(u32).range(1..=i64::from(MOST_SUBSTEPS)))]
    substeps: Option<u32>,
    /// The acceleration towards -z
    #[arg(long, default_value_t = 9.81, value_parser = finite)]
    gravity: f64,
    #[command(flatten)]
    pub material: Material,
    /// Puts four walls of any height around the z axis, this far apart [default: none, but for the heap]
    #[arg(long, value_name = "WIDTH", value_parser = positive)]
    pub bin: Option<f64>,
    /// Takes the floor away
    #[arg(long)]
    pub no_floor: bool,
    /// Draws the run, as an animated PNG [default: rigid-pile.png, with no input]
    #[arg(long, value_name = "FILE")]
    pub picture: Option<PathBuf>,
    /// The frames of the picture; 1 draws only the end
    #[arg(long, default_value_t = 40, value_parser = value_parser!(u32).range(1..=1000))]
    pub frames: u32,
    /// The width of the picture, in pixels
    #[arg(long, default_value_t = 560, value_parser = value_parser!(u32).range(16..=2048))]
    pub width: u32,
    /// Writes the bodies' surfaces after the last step [default: rigid-pile.vtk, with no input]
    #[arg(long, value_name = "FILE")]
    pub vtk: Option<PathBuf>,
    /// Reports the last step as one line of JSON
    #[arg(long)]
    pub json: bool,
}

// What a body has where its row does not say.
#[derive(Args)]
pub struct Material {
    /// The density of a body with no mass or density of its own
    #[arg(long, default_value_t = 1000.0, value_parser = positive)]
    pub density: f64,
    /// The coefficient of friction of a body with none of its own
    #[arg(long, default_value_t = 0.5, value_parser = non_negative)]
    pub friction: f64,
    /// The restitution of a body with none of its own, from 0 to 1
    #[arg(long, default_value_t = 0.2, value_parser = share)]
    pub restitution: f64,
}

fn share(text: &str) -> Result<f64> {
    let number = non_negative(text)?;
    ensure!(number <= 1.0, "it cannot be more than 1");
    Ok(number)
}

impl Options {
    /// The settings, and the number of steps.
    pub fn schedule(&self, bodies: &[Body]) -> (Settings, u64) {
        let mut settings = Settings::suited_to(bodies, Vec3::NEG_Z * self.gravity as f32);
        settings.substeps = self.substeps.unwrap_or(settings.substeps);
        let dt = self.dt.unwrap_or(settings.dt.into());
        settings.dt = dt as f32;
        if let Some(steps) = self.steps {
            return (settings, steps);
        }
        // A time that is a whole number of steps must not get one more from rounding.
        let steps = (self.time / dt * (1.0 - 1e-12)).ceil();
        if steps > 0.0 {
            settings.dt = (self.time / steps) as f32;
        }
        (settings, steps as u64)
    }

    /// Refuses a run that would go on for far longer than anyone asked.
    pub fn check_schedule(&self, settings: Settings, steps: u64) -> Result<()> {
        ensure!(
            self.steps.is_some() || steps <= MOST_STEPS,
            "a time of {} takes {steps} steps of {:.1e}; shorten --time, or ask for them with --steps",
            self.time,
            settings.dt
        );
        ensure!(
            settings.substeps <= MOST_SUBSTEPS,
            "the lightest body needs {} substeps to carry the heaviest, but the limit is {MOST_SUBSTEPS}; \
             make that one `fixed`, or set --substeps if it never has to",
            settings.substeps
        );
        Ok(())
    }

    /// Refuses an animation that would not fit in memory.
    pub fn check_frames(&self, bodies: usize) -> Result<()> {
        let frame = bodies * size_of::<Body>() + 3 * (self.width as usize).pow(2);
        let gibibytes = (frame * self.frames as usize) as f64 / f64::from(1 << 30);
        ensure!(
            gibibytes <= MOST_GIBIBYTES,
            "the frames need {gibibytes:.1} GiB, but the limit is {MOST_GIBIBYTES}; use fewer --frames"
        );
        Ok(())
    }
}
