//! Keeps the frames of a run, and writes its files at the end.

use std::collections::BTreeSet;

use anyhow::Result;
use tiny_skia::{Color, Pixmap};
use warpsmith_examples::output::{self, Flag, Output};
use warpsmith_examples::picture;
use warpsmith_examples::program::Line;
use warpsmith_examples::spheres::{Sphere, View};
use warpsmith_kernels::md_force::Atom;

use crate::options::Options;
use crate::sample::Sample;
use crate::xyz;

/// The radius at which an atom is drawn, as a multiple of its σ. It is half the distance to the potential's minimum.
const RADIUS: f64 = 0.56;
/// The radius for an atom whose σ is tiny or 0, as a multiple of the cutoff.
const LEAST_RADIUS: f64 = 0.04;

pub struct Recorder<'a> {
    options: &'a Options,
    sample: &'a Sample,
    output: Option<(Output, Vec<u8>)>,
    trajectory: Option<(Output, Vec<u8>)>,
    picture: Option<(Output, Vec<Pixmap>)>,
}

fn paths(options: &Options) -> [Flag<'_>; 3] {
    [
        ("output", options.output()),
        ("trajectory", options.trajectory.as_deref()),
        ("picture", options.picture()),
    ]
}

impl<'a> Recorder<'a> {
    /// Checks that the files can be written. None may replace an input, whose other columns would be lost.
    pub fn new(options: &'a Options, sample: &'a Sample) -> Result<Self> {
        let inputs = [options.input.as_deref(), options.bonds.as_deref()];
        let [output, trajectory, picture] = Output::of_flags(paths(options), &inputs)?;
        Ok(Self {
            options,
            sample,
            output: output.map(|file| (file, Vec::new())),
            trajectory: trajectory.map(|file| (file, Vec::new())),
            picture: picture.map(|file| (file, Vec::new())),
        })
    }

    /// Whether a file needs the atoms after `step`.
    pub fn wants(&self, step: u64) -> bool {
        let has_frames = self.trajectory.is_some() || self.picture.is_some();
        let (steps, gaps) = (self.options.steps(), self.options.frames - 1);
        match step == steps {
            true => has_frames || self.output.is_some(),
            false => has_frames && gaps > 0 && step.is_multiple_of(steps.div_ceil(gaps)),
        }
    }

    /// Keeps a step that it [`wants`](Self::wants).
    pub fn record(&mut self, step: u64, atoms: &[Atom]) -> Result<()> {
        let output = (self.output.as_mut()).filter(|_| step == self.options.steps());
        for (_, file) in output.into_iter().chain(&mut self.trajectory) {
            xyz::write(file, self.sample, atoms, step as f64 * self.options.dt)?;
        }
        if let Some((_, frames)) = &mut self.picture {
            frames.push(draw(self.sample, atoms)?);
        }
        Ok(())
    }

    /// Writes all the files or none, and gives a line of the report for each.
    pub fn write(self) -> Result<Vec<Line>> {
        let mut files: Vec<_> = self.output.into_iter().chain(self.trajectory).collect();
        if let Some((file, frames)) = self.picture {
            files.push((file, picture::png(&frames)?));
        }
        output::write_all(files)?;
        Ok(output::listed(&paths(self.options)))
    }
}

/// Each species has a colour, in the order of their names.
fn draw(
    Sample {
        system, species, ..
    }: &Sample,
    atoms: &[Atom],
) -> Result<Pixmap> {
    let names = Vec::from_iter(BTreeSet::from_iter(species));
    let palette = colorous::TABLEAU10;
    let radius =
        |kind| (RADIUS * system.pairs.get(kind, kind).sigma).max(LEAST_RADIUS * system.cutoff);
    let spheres = atoms.iter().zip(species).map(|(atom, name)| {
        let rank = names.partition_point(|&other| other < name);
        let [red, green, blue] = palette[rank % palette.len()].into_array();
        Sphere {
            centre: atom.position,
            radius: radius(atom.kind),
            colour: Color::from_rgba8(red, green, blue, u8::MAX),
        }
    });
    // The view leaves room for the atoms that stick out of the box.
    let largest = (0..system.pairs.kinds()).map(radius).fold(0.0, f64::max);
    View::new([[0.0; 3], system.sides], largest).draw(spheres)
}
