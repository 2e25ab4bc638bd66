//! Fills a scene's boxes with particles, on a lattice that starts at the tank's corner.

use std::array::from_fn;
use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use warpsmith_kernels::sph::Particle;

use crate::scene::{Block, Scene};
use crate::span::{LAYERS, Site, Solids, Span};

/// The number of water particles that the default spacing aims for, in two dimensions and in three. The simulator runs
/// so many in well under a minute.
const DEFAULT_PARTICLES: [f64; 2] = [1250.0, 1152.0];
/// The most particles of water and walls. In three dimensions, their lists take some 12 GB.
const MOST_PARTICLES: f64 = (1 << 24) as f64;
/// The most spacings that a `Fluid` can span. It is checked here too, before any particle is made.
const MOST_SPACINGS: f64 = 16384.0;

pub struct Filling<const D: usize> {
    pub spacing: f64,
    origin: [f64; D],
    tank: Span<D>,
    solids: Solids<D>,
    /// The sites in the boxes of water, including any that a solid covers. They are sorted so that the sites of a
    /// column follow each other from the bottom up.
    wet: Vec<Site<D>>,
}

impl<const D: usize> Filling<D> {
    /// Calls `check` with about how many particles there will be, before any is made.
    pub fn new(
        scene: &Scene,
        spacing: Option<f64>,
        check: impl FnOnce(usize) -> Result<()>,
    ) -> Result<Self> {
        let blocks = || scene.water.iter().chain(&scene.solids);
        let coarsest = |block: &Block| block.sides().fold(f64::MAX, f64::min) / f64::from(LAYERS);
        let volume: f64 = scene
            .water
            .iter()
            .map(|block| block.sides().product::<f64>())
            .sum();
        let usual = (volume / DEFAULT_PARTICLES[D - 2]).powf(1.0 / D as f64);
        let spacing = spacing.unwrap_or(blocks().map(coarsest).fold(usual, f64::min));
        for block in blocks() {
            ensure!(
                spacing * (1.0 - 1e-9) <= coarsest(block),
                "the box of line {} is under {LAYERS} particles thick; make it thicker, or --spacing at most {:.3e}",
                block.line,
                0.999 * coarsest(block)
            );
        }
        let shell = |block: &Block| {
            let sides = || {
                block
                    .sides()
                    .map(|side| side / spacing + f64::from(2 * LAYERS))
            };
            sides().product::<f64>()
                * sides()
                    .map(|side| f64::from(2 * LAYERS) / side)
                    .sum::<f64>()
        };
        let walls: f64 = scene.solids.iter().chain([&scene.tank]).map(shell).sum();
        let count = volume / spacing.powi(D as i32) + walls;
        ensure!(
            count <= MOST_PARTICLES,
            "a spacing of {spacing:.3e} takes some {count:.1e} particles, but the limit is {MOST_PARTICLES}; use a larger --spacing or a smaller tank"
        );
        let longest = scene.tank.sides().fold(0.0, f64::max) / spacing;
        ensure!(
            longest <= MOST_SPACINGS,
            "the tank spans {longest:.0} spacings, but the limit is {MOST_SPACINGS}; use a larger --spacing or a smaller tank"
        );
        check(count as usize)?;

        let origin = from_fn(|k| scene.tank.ranges[k][0]);
        let span = |block: &Block| {
            let nearest = |k: usize, end: usize| {
                ((block.ranges[k][end] - origin[k]) / spacing).round() as i32
            };
            Span([0, 1].map(|end| from_fn(|k| nearest(k, end))))
        };
        let wet: BTreeSet<_> = scene.water.iter().map(span).flat_map(Span::sites).collect();
        let filling = Self {
            spacing,
            origin,
            tank: span(&scene.tank),
            solids: Solids::new(scene.solids.iter().map(span).collect(), span(&scene.tank)),
            wet: wet.into_iter().collect(),
        };
        ensure!(
            filling.wet.iter().any(|&site| !filling.is_wall(site)),
            "all the water is inside solids"
        );
        Ok(filling)
    }

    /// The particles of water, at rest. In a column that stands on something they get the hydrostatic pressure, where
    /// `weight` is that of a unit of volume.
    pub fn water(&self, weight: f64) -> Vec<Particle<D>> {
        let below = |site: Site<D>| from_fn(|k| site[k] - i32::from(k == D - 1));
        let mut water = Vec::new();
        for column in self.wet.chunk_by(|&lower, &upper| lower == below(upper)) {
            let stands = self.is_wall(column[0]) || self.is_wall(below(column[0]));
            for (above, &site) in column.iter().rev().enumerate() {
                let depth = if stands { above as f64 + 0.5 } else { 0.0 };
                water.extend((!self.is_wall(site)).then(|| Particle {
                    pressure: weight * depth * self.spacing,
                    ..Particle::at(self.position(site))
                }));
            }
        }
        water
    }

    /// The particles around the tank, and those under the surface of each solid.
    pub fn walls(&self) -> Vec<[f64; D]> {
        self.shells(
            self.solids
                .all
                .iter()
                .copied()
                .chain([self.tank.grown(LAYERS)]),
        )
    }

    /// The wall particles of the solids, without those of the tank.
    pub fn solids(&self) -> Vec<[f64; D]> {
        self.shells(self.solids.all.iter().copied())
    }

    /// The inside of the tank, which is a whole number of spacings.
    pub fn corners(&self) -> [[f64; D]; 2] {
        (self.tank.0).map(|corner| self.position(corner).map(|x| x - 0.5 * self.spacing))
    }

    /// Whether `position` is more than a spacing into a wall.
    pub fn is_leak(&self, position: [f64; D]) -> bool {
        self.is_within_walls(
            from_fn(|k| (position[k] - self.origin[k]) / self.spacing),
            1,
        )
    }

    fn is_wall(&self, site: Site<D>) -> bool {
        self.is_within_walls(site.map(f64::from), 0)
    }

    fn is_within_walls(&self, place: [f64; D], depth: i32) -> bool {
        !self.tank.grown(depth).holds(place) || self.solids.hold(place, depth)
    }

    fn shells(&self, spans: impl Iterator<Item = Span<D>>) -> Vec<[f64; D]> {
        let sites: BTreeSet<_> = spans.flat_map(Span::faces).flat_map(Span::sites).collect();
        sites.into_iter().map(|site| self.position(site)).collect()
    }

    fn position(&self, site: Site<D>) -> [f64; D] {
        from_fn(|k| self.origin[k] + (f64::from(site[k]) + 0.5) * self.spacing)
    }
}
