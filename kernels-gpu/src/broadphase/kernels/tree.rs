//! Builds the linear BVH: the radix tree of the boxes' Morton codes.
//!
//! It grows from the leaves up in one kernel (Apetrei, 2014). Nodes are numbered as by Karras (2012), so the
//! node that follows a subtree is known from its last leaf (Prokopenko and Lebrun-Grandié, 2024), and a
//! search needs no stack.
//!
//! Of `n` boxes, the `n - 1` inner nodes come first, with the root at 0, and then the leaves in order.

use core::sync::atomic::Ordering;

use glam::Vec3;
use warpsmith::prelude::*;

use crate::broadphase::Aabb;

/// The index that stands for no node or no leaf.
pub const NONE: u32 = u32::MAX;
/// The largest quantised coordinate. Three coordinates of 21 bits make a 63-bit Morton code.
pub const LAST_STEP: u32 = (1 << 21) - 1;

/// A node of the tree. It is sized and aligned to be read in two 16-byte loads.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C, align(16))]
pub struct Node {
    pub bounds: Aabb,
    /// For an inner node, its left child. For a leaf, the index of its box.
    pub content: u32,
    /// The skip link: the node that a search visits after this subtree.
    pub next: u32,
}

/// Computes the Morton code of each box's centre, and numbers the boxes in `order`. `scale` converts a length
/// to quantised steps.
#[kernel]
pub fn encode_boxes(origin: Vec3, scale: f32, boxes: &[Aabb], codes: Out<u64>, order: Out<u32>) {
    for (i, (code, index)) in codes.owned().zip(order.owned()) {
        let steps = (boxes[i].centre() - origin) * scale;
        *code = spread(steps.x) | spread(steps.y) << 1 | spread(steps.z) << 2;
        *index = i as u32;
    }
}

/// Quantises a coordinate and puts two zeros between its bits, so that three can be interleaved.
#[inline(always)]
fn spread(step: f32) -> u64 {
    let mut bits = u64::from((step as u32).min(LAST_STEP));
    bits = (bits | bits << 32) & 0x001F_0000_0000_FFFF;
    bits = (bits | bits << 16) & 0x001F_0000_FF00_00FF;
    bits = (bits | bits << 8) & 0x100F_00F0_0F00_F00F;
    bits = (bits | bits << 4) & 0x10C3_0C30_C30C_30C3;
    (bits | bits << 2) & 0x1249_2492_4924_9249
}

/// The sorted codes. Seam `s` lies between the leaves `s - 1` and `s`.
#[derive(Clone, Copy)]
struct Seams<'a>(&'a [u64]);

impl Seams<'_> {
    /// The depth at which the leaves on either side of a seam part: one more than the length of their codes'
    /// common prefix. Equal codes are told apart by their positions in the sorted order.
    #[inline(always)]
    fn depth(self, seam: usize) -> u32 {
        if seam == 0 || seam >= self.0.len() {
            return 0;
        }
        match self.0[seam - 1] ^ self.0[seam] {
            0 => 1 + u64::BITS + (((seam - 1) ^ seam) as u32).leading_zeros(),
            difference => 1 + difference.leading_zeros(),
        }
    }

    #[inline(always)]
    fn leaf(self, place: usize) -> usize {
        self.0.len() - 1 + place
    }

    /// The largest node that starts at a seam.
    #[inline(always)]
    fn node_after(self, seam: usize) -> u32 {
        if seam == self.0.len() {
            NONE
        } else if self.depth(seam + 1) > self.depth(seam) {
            seam as u32
        } else {
            self.leaf(seam) as u32
        }
    }
}

/// Builds the tree from the leaves up, with a thread for each leaf.
///
/// Two threads arrive at each seam, one from each side. The first stores the far end of its range of leaves
/// in `meetings` and stops. The second reads that, creates the parent node and climbs on. `meetings` must
/// start filled with [`NONE`].
#[kernel]
pub fn link_nodes(
    boxes: &[Aabb],
    codes: &[u64],
    order: &[u32],
    meetings: Cells<u32>,
    nodes: Cells<Node>,
) {
    let seams = Seams(codes);
    for place in grid::stride(codes.len()) {
        let (mut start, mut end) = (place, place + 1);
        let (mut bounds, mut content) = (boxes[order[place] as usize], order[place]);
        loop {
            let is_left = seams.depth(end) > seams.depth(start);
            let left_node = |start, end| match end - start {
                1 => seams.leaf(start),
                _ => end - 1,
            };
            let this = match is_left || end - start == 1 {
                true => left_node(start, end),
                false => start,
            };
            let next = seams.node_after(end);
            let node = Node {
                bounds,
                content,
                next,
            };
            nodes.set(this, node);
            if end - start == codes.len() {
                break;
            }
            let (seam, own_end) = if is_left { (end, start) } else { (start, end) };
            let meeting = meetings.atomic(seam).ordering(Ordering::AcqRel);
            let sibling = match meeting.swap(own_end as u32) {
                NONE => break,
                far_end if is_left => {
                    end = far_end as usize;
                    next as usize
                }
                far_end => {
                    start = far_end as usize;
                    left_node(start, seam)
                }
            };
            bounds = bounds.union(nodes.get(sibling).bounds);
            content = left_node(start, seam) as u32;
        }
    }
}
