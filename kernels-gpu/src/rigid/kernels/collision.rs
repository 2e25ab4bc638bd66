//! The narrow phase: turns pairs into contacts, and warm-starts them with the previous step's impulses.

use glam::{Mat3, Vec3};
use warpsmith::prelude::*;

use super::THREADS;
use crate::rigid::cuboids::cuboid_and_cuboid;
use crate::rigid::impulses::{Meeting, Side};
use crate::rigid::state::{
    Contact, Mobility, Motion, POINTS, Plane, Point, Pose, Settings, Solid, fingerprint,
};
use crate::rigid::touch::{
    Cuboid, Patch, cuboid_and_plane, cuboid_and_sphere, sphere_and_plane, sphere_and_sphere,
};

/// Ends the linked list of a hash bucket.
pub const NONE: u32 = u32::MAX;
/// [`Contact::deepest`], as a share of the thinner body's half thickness.
const DEEPEST: f32 = 0.2;
/// An impact does not bounce if it is slower than a body that has fallen for this many steps. This lets a
/// bouncing body come to rest.
const RESTING_STEPS: f32 = 4.0;
/// Warm starting applies only if the cosine between a contact's old and new normals is at least this.
const SAME_NORMAL: f32 = 0.9;

#[derive(Clone, Copy, Parameter)]
pub struct Scene<'a> {
    pub settings: Settings,
    pub solids: &'a [Solid],
    pub poses: &'a [Pose],
    pub motions: &'a [Motion],
    pub mobilities: &'a [Mobility],
    pub planes: &'a [Plane],
}

/// The contacts of the step before, as a hash table of linked lists.
#[derive(Clone, Copy, Parameter)]
pub struct Earlier<'a> {
    pub buckets: &'a [u32],
    pub contacts: &'a [Contact],
    pub points: &'a [Point],
}

/// The contacts of this step. `count` also counts those that did not fit.
#[derive(Clone, Copy, Parameter)]
pub struct Found<'a> {
    pub count: Cells<'a, u64>,
    pub buckets: Cells<'a, u32>,
    pub contacts: Cells<'a, Contact>,
    pub points: Cells<'a, Point>,
}

/// Tests each of `pairs`, and then each body with each plane. The contacts come in no particular order,
/// and nothing depends on it.
#[kernel(block = THREADS)]
pub fn find_contacts(scene: Scene, pairs: Items<[u32; 2]>, earlier: Earlier, found: Found) {
    let bodies = scene.solids.len();
    for i in grid::stride(pairs.len() + bodies * scene.planes.len()) {
        let sides = match i.checked_sub(pairs.len()) {
            None => pairs[i],
            Some(i) => [(i % bodies) as u32, (bodies + i / bodies) as u32],
        };
        let (first, second) = (scene.side(sides[0]), scene.side(sides[1]));
        let margin = first.mobility.margin + second.mobility.margin;
        if (first.mobility.moves() || second.mobility.moves())
            && let Some((patch, offset)) = scene.patch(sides, margin)
            && patch.touches.iter().any(|touch| touch.gap < margin)
        {
            let index = found.count.atomic(0).add(1) as usize;
            if index >= found.contacts.len() {
                continue;
            }
            let mut contact = scene.contact(sides, patch.normal, offset);
            let meeting = Meeting {
                contact,
                first,
                second,
            };
            let threshold = RESTING_STEPS * scene.settings.gravity.length() * scene.settings.dt;
            let points = found.points.slice(index * POINTS..(index + 1) * POINTS);
            unrolled!(for k in 0..POINTS => if patch.touches[k].gap < margin {
                points.set(contact.points as usize, meeting.point(patch.touches[k], threshold));
                contact.points += 1;
            });
            earlier.bequeath(contact, points.slice(0..contact.points as usize));
            let bucket = found.buckets.atomic(bucket(sides, found.buckets.len()));
            contact.next = bucket.swap(index as u32);
            found.contacts.set(index, contact);
        }
    }
}

impl Scene<'_> {
    #[inline(always)]
    fn side(self, index: u32) -> Side {
        Side {
            mobility: Mobility::of(index, self.mobilities),
            motion: (self.motions.get(index as usize).copied()).unwrap_or_default(),
            travel: Motion::default(),
        }
    }

    /// The contact patch and the second body's centre, both relative to the first body's centre.
    #[inline(always)]
    fn patch(self, sides: [u32; 2], margin: f32) -> Option<(Patch, Vec3)> {
        let (first, second) = (sides[0] as usize, sides[1] as usize);
        let origin = self.poses[first].position;
        let cuboid = |body: usize| Cuboid {
            centre: (self.poses[body].position - origin).as_vec3(),
            axes: Mat3::from_quat(self.poses[body].orientation),
            half: self.solids[body].half,
        };
        let (a, is_round) = (cuboid(first), self.solids[first].is_sphere());
        if let Some(plane) = second.checked_sub(self.solids.len()) {
            let plane = self.planes[plane];
            let (normal, height) = (-plane.normal.as_vec3(), plane.height(origin) as f32);
            let patch = match is_round {
                true => sphere_and_plane(a.half.x, normal, height),
                false => cuboid_and_plane(a, normal, height),
            };
            return Some((patch, Vec3::ZERO));
        }
        let b = cuboid(second);
        let patch = match (is_round, self.solids[second].is_sphere()) {
            (true, true) => sphere_and_sphere(a.half.x, b.centre, b.half.x),
            (false, false) => cuboid_and_cuboid(a, b, margin)?,
            _ => {
                let (cuboid, sphere) = if is_round { (b, a) } else { (a, b) };
                cuboid_and_sphere(cuboid, sphere.centre, sphere.half.x).swapped_if(is_round)
            }
        };
        Some((patch, b.centre))
    }

    /// Creates a contact with no points yet. A plane takes the friction and restitution of the body that
    /// touches it.
    #[inline(always)]
    fn contact(self, sides: [u32; 2], normal: Vec3, offset: Vec3) -> Contact {
        let a = self.solids[sides[0] as usize];
        let b = self.solids.get(sides[1] as usize).map_or(a, |b| *b);
        let falls = |side| f32::from(Mobility::of(side, self.mobilities).moves());
        Contact {
            sides,
            points: 0,
            next: NONE,
            normal,
            friction: (a.friction * b.friction).sqrt(),
            offset,
            restitution: a.restitution.min(b.restitution),
            deepest: DEEPEST * a.half.min(b.half).min_element(),
            closing: self.settings.gravity.dot(normal) * (falls(sides[0]) - falls(sides[1])),
        }
    }
}

impl Earlier<'_> {
    /// Warm start: adds the impulses of each of this contact's old points to the nearest of its new points.
    /// The total load is thus kept, even if different corners and edges now make up the patch.
    #[inline(always)]
    fn bequeath(self, contact: Contact, points: Cells<Point>) {
        let mut index = self.buckets[bucket(contact.sides, self.buckets.len())] as usize;
        let old = loop {
            match self.contacts.get(index) {
                None => return,
                Some(old)
                    if old.sides[0] == contact.sides[0] && old.sides[1] == contact.sides[1] =>
                {
                    break old;
                }
                Some(other) => index = other.next as usize,
            }
        };
        if old.normal.dot(contact.normal) < SAME_NORMAL {
            return;
        }
        // The impulse of a bounce is not a steady load, and must not be applied again.
        let loaded = |point: &&Point| !point.bounces();
        for old in self.points[index * POINTS..][..old.points as usize]
            .iter()
            .filter(loaded)
        {
            let (mut nearest, mut least) = (0, f32::INFINITY);
            unroll!(
                1,
                for k in 0..points.len() {
                    let distance = points.get(k).lever.distance_squared(old.lever);
                    if distance < least {
                        (nearest, least) = (k, distance);
                    }
                }
            );
            let mut heir = points.get(nearest);
            heir.push += old.push;
            heir.drag += old.drag.reject_from_normalized(contact.normal);
            points.set(nearest, heir);
        }
    }
}

#[inline(always)]
fn bucket(sides: [u32; 2], buckets: usize) -> usize {
    (((fingerprint(sides) >> 32) * buckets as u64) >> 32) as usize
}
