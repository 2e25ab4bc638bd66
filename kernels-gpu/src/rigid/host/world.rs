//! Bodies that stay on the device between steps.

use std::vec::Vec;

use warpsmith::{Buffer, Device, Grid};

use super::body::UNIT_TOLERANCE;
use super::colours::Colours;
use super::contacts::Contacts;
use super::{Body, ContactPoint, Error};
use crate::broadphase::{self, Aabb, Pairs, UniformGrid};
use crate::rigid::kernels::THREADS;
use crate::rigid::kernels::collision::{SceneArguments, find_contacts};
use crate::rigid::kernels::colouring::colour_contacts;
use crate::rigid::kernels::motion::{look_ahead, move_bodies};
use crate::rigid::kernels::solver::{SystemArguments, solve_contacts};
use crate::rigid::state::{Mobility, Motion, Plane, Pose, Settings, Solid};

/// The width of a broad-phase cell, in radii of the smallest body: its diameter, plus room for its margin.
const CELL: f32 = 2.5;
/// Sizes the cooperative grid. A colour seldom holds more than a quarter of the contacts, and idle blocks
/// only make the grid's barriers slower.
const CONTACTS_PER_THREAD: usize = 4;

/// A simulation of rigid [`Body`]s and fixed [`Plane`]s, which stays on the device between steps.
///
/// On one kind of device, the same input gives the same bits on every run.
#[derive(Debug)]
pub struct World {
    device: Device,
    settings: Settings,
    steps: u64,
    /// The bodies as they were given, which supply the properties that never change.
    first: Vec<Body>,
    unit_mass: f32,
    /// The most blocks of the cooperative kernels that can be resident on the device at once.
    most_blocks: usize,
    planes: Buffer<Plane>,
    solids: Buffer<Solid>,
    poses: Buffer<Pose>,
    motions: Buffer<Motion>,
    travels: Buffer<Motion>,
    mobilities: Buffer<Mobility>,
    boxes: Buffer<Aabb>,
    grid: UniformGrid,
    pairs: Pairs,
    contacts: Contacts,
    earlier: Contacts,
    colours: Colours,
}

impl World {
    /// Checks the scene, and uploads it to `device`. The fields of [`Body`] give their limits.
    pub fn new(
        device: &Device,
        bodies: &[Body],
        planes: &[Plane],
        settings: Settings,
    ) -> Result<Self, Error> {
        let masses = bodies.iter().map(|body| body.mass);
        let lightest = masses
            .filter(|&mass| mass > 0.0 && mass.is_normal())
            .reduce(f32::min);
        let unit_mass = lightest.unwrap_or(1.0);
        check(bodies, planes, unit_mass)?;
        settings.check()?;

        let (solids, poses, motions): (Vec<_>, Vec<_>, Vec<_>) =
            bodies.iter().map(|body| body.parts(unit_mass)).collect();
        let smallest = bodies
            .iter()
            .map(|body| body.shape.radius())
            .reduce(f32::min);
        let mut most_blocks = usize::MAX;
        for kernel in [
            colour_contacts::function(device)?,
            solve_contacts::function(device)?,
        ] {
            let shape = kernel.shape(Grid::resident())?;
            most_blocks = most_blocks.min(shape.map_or(1, |shape| shape.blocks() as usize));
        }
        let len = bodies.len();
        let mut world = Self {
            device: device.clone(),
            settings,
            steps: 0,
            first: bodies.to_vec(),
            unit_mass,
            most_blocks,
            planes: device.upload(planes)?,
            solids: device.upload(&solids)?,
            poses: device.upload(&poses)?,
            motions: device.upload(&motions)?,
            travels: device.empty(len)?,
            mobilities: device.empty(len)?,
            boxes: device.empty(len)?,
            grid: UniformGrid::new(device, CELL * smallest.unwrap_or(1.0))?,
            pairs: Pairs::new(device, len)?,
            contacts: Contacts::new(device, len)?,
            earlier: Contacts::new(device, len)?,
            colours: Colours::new(device, len)?,
        };
        world.find_pairs()?;
        Ok(world)
    }

    /// Advances by one step, and waits for it. Only counts are copied to the host. If a body's motion
    /// overflows, it returns [`Error::BlownUp`].
    pub fn step(&mut self) -> Result<(), Error> {
        self.collide()?;
        self.solve()?;
        move_bodies::launch(
            &self.device,
            Grid::linear(self.first.len()),
            self.settings,
            &self.solids,
            &self.travels,
            &self.colours.used,
            &mut self.poses,
        )?;
        // The pairs are for the next step. Finding them now also detects an overflow in this step.
        self.find_pairs()?;
        self.steps += 1;
        Ok(())
    }

    /// Downloads the bodies, in their original order.
    pub fn bodies(&self) -> Result<Vec<Body>, Error> {
        let states = self
            .poses
            .download()?
            .into_iter()
            .zip(self.motions.download()?);
        let moved = |(body, (pose, motion))| Body::moved(body, self.unit_mass, pose, motion);
        Ok(self.first.iter().zip(states).map(moved).collect())
    }

    /// Downloads the contact points of the last step, sorted by body and then by partner.
    pub fn contacts(&self) -> Result<Vec<ContactPoint>, Error> {
        (self.contacts).download(self.first.len(), self.unit_mass / self.settings.dt)
    }

    fn find_pairs(&mut self) -> Result<(), Error> {
        look_ahead::launch(
            &self.device,
            Grid::linear(self.first.len()),
            self.settings,
            &self.solids,
            &self.poses,
            &self.motions,
            &mut self.mobilities,
            &mut self.boxes,
        )?;
        match self.grid.pairs(&self.boxes, &mut self.pairs) {
            Err(broadphase::Error::Box { index, .. }) => Err(Error::BlownUp {
                index,
                step: self.steps + 1,
            }),
            other => Ok(other?),
        }
    }

    fn collide(&mut self) -> Result<(), Error> {
        std::mem::swap(&mut self.contacts, &mut self.earlier);
        let each = Grid::linear(self.pairs.len() + self.first.len() * self.planes.len());
        loop {
            let scene = SceneArguments {
                settings: self.settings,
                solids: &self.solids,
                poses: &self.poses,
                motions: &self.motions,
                mobilities: &self.mobilities,
                planes: &self.planes,
            };
            let (pairs, earlier) = (self.pairs.bag(), self.earlier.as_earlier());
            find_contacts::launch(
                &self.device,
                each,
                scene,
                pairs,
                earlier,
                self.contacts.as_found()?,
            )?;
            if self.contacts.are_complete(&self.device)? {
                return Ok(());
            }
        }
    }

    fn solve(&mut self) -> Result<(), Error> {
        let contacts = &*self.contacts.contacts.slice(..self.contacts.len)?;
        let work = contacts.len().max(self.first.len());
        let blocks = work
            .div_ceil(CONTACTS_PER_THREAD * THREADS)
            .min(self.most_blocks);
        let grid = Grid::linear(blocks * THREADS).cooperative();
        (self.colours).assign(&self.device, grid, contacts, &self.mobilities)?;
        self.travels.clear()?;
        let system = SystemArguments {
            mobilities: &self.mobilities,
            motions: &mut self.motions,
            travels: &mut self.travels,
            contacts,
            points: &mut self.contacts.points,
            order: &self.colours.order,
            starts: &self.colours.starts,
        };
        Ok(solve_contacts::launch(
            &self.device,
            grid,
            self.settings,
            system,
        )?)
    }
}

fn check(bodies: &[Body], planes: &[Plane], unit_mass: f32) -> Result<(), Error> {
    for (index, body) in bodies.iter().enumerate() {
        if let Some(rule) = body.broken_rule(unit_mass) {
            return Err(Error::Body { index, rule });
        }
    }
    for (index, &plane) in planes.iter().enumerate() {
        let is_unit = (plane.normal.length_squared() - 1.0).abs() <= UNIT_TOLERANCE;
        if !(is_unit && plane.offset.is_finite()) {
            return Err(Error::Plane { index, plane });
        }
    }
    Ok(())
}
