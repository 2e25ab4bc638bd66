//! The contacts of one step.

use std::vec::Vec;

use glam::Vec3;
use warpsmith::{Buffer, Device};

use super::Error;
use crate::broadphase::MOST_BOXES;
use crate::rigid::kernels::collision::{EarlierArguments, FoundArguments, NONE};
use crate::rigid::state::{Contact, POINTS, Point};

/// The size of the hash table of contacts. A pile has about three contacts per body, so a bucket holds one or
/// two.
const BUCKETS_PER_BODY: usize = 2;

/// The other side of a [`ContactPoint`]: the index of a body or of a plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Partner {
    /// A body with a higher index.
    Body(usize),
    /// A plane.
    Plane(usize),
}

/// A contact point of the last step, from [`World::contacts`](super::World::contacts). At the start of that
/// step, the two sides were touching or close enough that they might collide.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ContactPoint {
    /// The index of the body.
    pub body: usize,
    /// The body or plane that it touched.
    pub partner: Partner,
    /// The vector from the body's centre to the contact point on its surface.
    pub lever: Vec3,
    /// The unit normal, which points from the body to its partner.
    pub normal: Vec3,
    /// The distance between the two surfaces, which is negative if they overlapped.
    pub gap: f32,
    /// The mean force along the normal during the step.
    pub force: f32,
}

#[derive(Debug)]
pub struct Contacts {
    pub len: usize,
    pub contacts: Buffer<Contact>,
    pub points: Buffer<Point>,
    buckets: Buffer<u32>,
    count: Buffer<u64>,
}

impl Contacts {
    pub fn new(device: &Device, bodies: usize) -> Result<Self, Error> {
        Ok(Self {
            len: 0,
            contacts: device.empty(0)?,
            points: device.empty(0)?,
            buckets: device.filled(BUCKETS_PER_BODY * bodies, NONE)?,
            count: device.zeros(1)?,
        })
    }

    pub fn as_earlier(&self) -> EarlierArguments<'_> {
        EarlierArguments {
            buckets: &self.buckets,
            contacts: &self.contacts,
            points: &self.points,
        }
    }

    /// Clears the contacts, and returns the argument through which `find_contacts` fills them.
    pub fn as_found(&mut self) -> Result<FoundArguments<'_>, Error> {
        self.len = 0;
        self.count.clear()?;
        self.buckets.fill(NONE)?;
        Ok(FoundArguments {
            count: &mut self.count,
            buckets: &mut self.buckets,
            contacts: &mut self.contacts,
            points: &mut self.points,
        })
    }

    /// Waits for `find_contacts`, and returns whether all its contacts fitted. If they did not, it grows the
    /// buffers, and the caller must search again.
    pub fn are_complete(&mut self, device: &Device) -> Result<bool, Error> {
        let count = self.count.download()?[0] as usize;
        if count <= self.contacts.len() {
            self.len = count;
            return Ok(true);
        } else if count > MOST_BOXES {
            return Err(Error::TooManyContacts(count));
        }
        let room = count + count / 2;
        (self.contacts, self.points) = (device.empty(room)?, device.empty(room * POINTS)?);
        Ok(false)
    }

    /// The points, by body and partner. `per_impulse` turns an impulse into a force.
    pub fn download(&self, bodies: usize, per_impulse: f32) -> Result<Vec<ContactPoint>, Error> {
        let contacts = self.contacts.slice(..self.len)?.download()?;
        let points = self.points.slice(..self.len * POINTS)?.download()?;
        let mut all = Vec::new();
        for (contact, points) in contacts.iter().zip(points.chunks(POINTS)) {
            let [body, other] = contact.sides.map(|side| side as usize);
            all.extend(
                points[..contact.points as usize]
                    .iter()
                    .map(|point| ContactPoint {
                        body,
                        partner: (other.checked_sub(bodies))
                            .map_or(Partner::Body(other), Partner::Plane),
                        lever: point.lever,
                        normal: contact.normal,
                        gap: point.gap,
                        force: point.total * per_impulse,
                    }),
            );
        }
        all.sort_by_key(|point| (point.body, point.partner));
        Ok(all)
    }
}
