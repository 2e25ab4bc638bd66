//! The flags, and their defaults for each sort of run.

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Parser, value_parser};
use warpsmith_examples::program::{non_negative, positive};
use warpsmith_kernels::md_force::{Dynamics, Langevin, LennardJones, Rebuild};

/// The benchmark makes its lists at every 20th step, and its published values depend on that.
const MELT_REBUILD: Rebuild = Rebuild::UncheckedEvery(NonZeroU64::new(20).unwrap());
/// Well above the melting point, and well below the temperature at which the two liquids would mix.
const MIXTURE_TEMPERATURE: f64 = 1.1;

/// Molecular dynamics of Lennard-Jones atoms in a periodic box, in reduced units.
///
/// With neither --input nor --melt, it shows two liquids that unmix, and writes md.png and md.xyz.
#[derive(Parser)]
#[command(name = "md", version, allow_negative_numbers = true)]
pub struct Options {
    /// An XYZ file whose second line holds `cell: a b c` or `Lattice="..."`
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// Runs the melt of LAMMPS's benchmark, with so many fcc cells along each side; LAMMPS has 20
    #[arg(long, value_name = "CELLS", value_parser = value_parser!(u32).range(1..=160),
        conflicts_with_all = ["input", "dt", "temperature", "pair", "bonds"])]
    pub melt: Option<u32>,
    /// The distance at which forces between pairs end; at most half of each side of the box
    #[arg(long, default_value_t = 2.5, value_parser = positive)]
    pub cutoff: f64,
    /// The number of steps [default: 100, or 1600 for the two liquids]
    #[arg(long)]
    steps: Option<u64>,
    /// The time of one step
    #[arg(long, default_value_t = 0.005, value_parser = positive)]
    pub dt: f64,
    /// Holds this temperature with a Langevin thermostat [default: none, or 1.1 for the two liquids]
    #[arg(long, value_parser = non_negative)]
    temperature: Option<f64>,
    /// The thermostat's damping time
    #[arg(long, default_value_t = 1.0, value_parser = positive, requires = "temperature")]
    damping: f64,
    /// The seed of the thermostat's noise
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// The Lennard-Jones parameters of two species; give it once for each pair [default: 1 and 1 within
    /// a species, and Lorentz-Berthelot mixing between two]
    #[arg(long, value_name = "A,B,EPSILON,SIGMA", value_parser = pair)]
    pub pair: Vec<Pair>,
    /// A CSV file of harmonic bonds, with the columns first,second,stiffness,length; atoms count from 1
    #[arg(long, value_name = "FILE", requires = "input")]
    pub bonds: Option<PathBuf>,
    /// Computes in f32, which most GPUs run much faster, and not in f64
    #[arg(long)]
    pub single: bool,
    /// Writes the atoms after the last step, as extended XYZ
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Writes the frames, as extended XYZ
    #[arg(long, value_name = "FILE")]
    pub trajectory: Option<PathBuf>,
    /// Draws the frames, as an animated PNG
    #[arg(long, value_name = "FILE")]
    picture: Option<PathBuf>,
    /// The most frames; with 1, only the last step
    #[arg(long, default_value_t = 41, value_parser = value_parser!(u64).range(1..=1000))]
    pub frames: u64,
    /// Reports the last step as one line of JSON
    #[arg(long)]
    pub json: bool,
}

/// The value of `--pair`.
#[derive(Clone)]
pub struct Pair {
    pub species: [String; 2],
    pub potential: LennardJones,
}

fn pair(text: &str) -> Result<Pair> {
    let [a, b, epsilon, sigma] = text.split(',').map(str::trim).collect::<Vec<_>>()[..] else {
        bail!("it must be two species and two numbers, such as Ar,Kr,1.5,0.8");
    };
    Ok(Pair {
        species: [a.into(), b.into()],
        potential: LennardJones {
            epsilon: non_negative(epsilon).context("EPSILON must be a number of at least 0")?,
            sigma: non_negative(sigma).context("SIGMA must be a number of at least 0")?,
        },
    })
}

impl Options {
    pub fn is_mixture(&self) -> bool {
        self.input.is_none() && self.melt.is_none()
    }

    pub fn steps(&self) -> u64 {
        (self.steps).unwrap_or(if self.is_mixture() { 1600 } else { 100 })
    }

    pub fn dynamics(&self) -> Dynamics {
        let temperature = (self.temperature).or(self.is_mixture().then_some(MIXTURE_TEMPERATURE));
        Dynamics {
            dt: self.dt,
            thermostat: temperature.map(|temperature| Langevin {
                temperature,
                damping: self.damping,
                seed: self.seed,
            }),
            rebuild: self.melt.map_or(Rebuild::WhenNeeded, |_| MELT_REBUILD),
        }
    }

    pub fn output(&self) -> Option<&Path> {
        (self.output.as_deref()).or(self.is_mixture().then_some(Path::new("md.xyz")))
    }

    pub fn picture(&self) -> Option<&Path> {
        (self.picture.as_deref()).or(self.is_mixture().then_some(Path::new("md.png")))
    }
}
