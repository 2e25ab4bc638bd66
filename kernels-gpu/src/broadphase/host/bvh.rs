//! The host's side of the linear BVH.

use warpsmith::{Buffer, Device, Grid};

use super::error::countable;
use super::surveyor::Surveyor;
use super::{Error, Pairs};
use crate::broadphase::kernels::queries::{cast_rays, cross_boxes, search_tree};
use crate::broadphase::kernels::tree::{LAST_STEP, NONE, Node, encode_boxes, link_nodes};
use crate::broadphase::{Aabb, Hit, Ray};

/// A linear bounding volume hierarchy (LBVH), which finds overlapping boxes and casts rays.
///
/// Call [`build`](Self::build) whenever the boxes move, and keep the tree between frames so that it reuses
/// its memory. It needs no tuning. It is slow, but still exact, if many boxes' centres lie within 2⁻²¹ of the
/// scene's size from each other, because those share a Morton code.
#[derive(Debug)]
pub struct Bvh {
    device: Device,
    surveyor: Surveyor,
    codes: Buffer<u64>,
    order: Buffer<u32>,
    meetings: Buffer<u32>,
    nodes: Buffer<Node>,
}

impl Bvh {
    /// Creates an empty tree.
    pub fn new(device: &Device) -> Result<Self, Error> {
        Ok(Self {
            device: device.clone(),
            surveyor: Surveyor::new(device)?,
            codes: device.empty(0)?,
            order: device.empty(0)?,
            meetings: device.empty(0)?,
            nodes: device.empty(0)?,
        })
    }

    /// Rebuilds the tree from a copy of `boxes`.
    ///
    /// It waits for the device to check the boxes, so it cannot be recorded in a graph. If a box is inside
    /// out or not finite, it returns [`Error::Box`] and leaves the tree as it was.
    pub fn build(&mut self, boxes: &Buffer<Aabb>) -> Result<(), Error> {
        let centres = self.surveyor.survey(boxes)?;
        let (device, len) = (&self.device, boxes.len());
        if self.codes.len() != len {
            (self.codes, self.order, self.meetings, self.nodes) = (
                device.empty(len)?,
                device.empty(len)?,
                device.empty(len)?,
                device.empty((2 * len).saturating_sub(1))?,
            );
        }
        // One scale for all axes, so that a flat scene is not split by its noise.
        self.codes.clear_if_spoiled()?;
        self.order.clear_if_spoiled()?;
        self.nodes.clear_if_spoiled()?;
        let scale = LAST_STEP as f32 / (centres.max - centres.min).max_element();
        let (each, codes, order) = (Grid::linear(len), &mut self.codes, &mut self.order);
        encode_boxes::launch(device, each, centres.min, scale, boxes, codes, order)?;
        self.surveyor.workspace.sort_pairs(codes, order)?;
        self.meetings.fill(NONE)?;
        let (meetings, nodes) = (&mut self.meetings, &mut self.nodes);
        Ok(link_nodes::launch(
            device, each, boxes, codes, order, meetings, nodes,
        )?)
    }

    /// Replaces `pairs` with every `[a, b]` such that `a < b` and boxes `a` and `b` overlap.
    ///
    /// It waits for the count of pairs, so it cannot be recorded in a graph.
    pub fn pairs(&self, pairs: &mut Pairs) -> Result<(), Error> {
        let each = Grid::linear(self.codes.len());
        pairs.collect(|bag| search_tree::launch(&self.device, each, &self.nodes, bag))
    }

    /// Queues a search for the first box along each ray. A ray that meets none gets [`Hit::MISS`].
    ///
    /// `hits` must be as long as `rays`. A ray that is not finite, or has a negative reach, makes the kernel
    /// panic. This does not wait, so it can be recorded in a graph.
    #[doc(alias("raycast"))]
    pub fn cast(&self, rays: &Buffer<Ray>, hits: &mut Buffer<Hit>) -> Result<(), Error> {
        if rays.len() != hits.len() {
            let (rays, hits) = (rays.len(), hits.len());
            return Err(Error::Hits { rays, hits });
        }
        hits.clear_if_spoiled()?;
        let each = Grid::linear(rays.len());
        Ok(cast_rays::launch(
            &self.device,
            each,
            &self.nodes,
            rays,
            hits,
        )?)
    }

    /// Replaces `pairs` with `[ray, box]` for every box that each ray meets, and waits for their count.
    ///
    /// Use this when the boxes enclose other shapes: the pairs are the candidates for an exact test.
    pub fn crossings(&self, rays: &Buffer<Ray>, pairs: &mut Pairs) -> Result<(), Error> {
        countable("rays", rays.len())?;
        let each = Grid::linear(rays.len());
        pairs.collect(|bag| cross_boxes::launch(&self.device, each, &self.nodes, rays, bag))
    }
}
