//! Searches of the linear BVH.

use warpsmith::prelude::*;

use super::tree::Node;
use crate::broadphase::{Hit, Ray};

/// Traverses the tree from node `first` without a stack, descending into a node only if `is_wanted` returns
/// true. For a leaf, `is_wanted` is also given the index of its box.
#[inline(always)]
fn walk(nodes: &[Node], first: u32, mut is_wanted: impl FnMut(Node, Option<u32>) -> bool) {
    let mut at = first as usize;
    while let Some(&node) = nodes.get(at) {
        let is_leaf = at >= nodes.len() / 2;
        let descends = is_wanted(node, is_leaf.then_some(node.content)) && !is_leaf;
        at = if descends { node.content } else { node.next } as usize;
    }
}

#[inline(always)]
fn checked(ray: Ray) -> Ray {
    assert!(
        ray.origin.is_finite() && ray.direction.is_finite() && ray.reach >= 0.0,
        "a ray needs a finite origin and direction, and a reach of 0 or more"
    );
    ray
}

/// Finds the overlapping pairs. Each leaf searches only the leaves after it, so each pair is found once.
#[kernel]
pub fn search_tree(nodes: &[Node], pairs: Append<[u32; 2]>) {
    let leaves = &nodes[nodes.len() / 2..];
    for i in grid::stride(leaves.len()) {
        let this = leaves[i];
        walk(nodes, this.next, |node, leaf| {
            let overlaps = this.bounds.overlaps(node.bounds);
            if overlaps && let Some(other) = leaf {
                pairs.push([this.content.min(other), this.content.max(other)]);
            }
            overlaps
        });
    }
}

/// Finds the first box along each ray. Each hit shortens the ray, which prunes the rest of the search.
#[kernel]
pub fn cast_rays(nodes: &[Node], rays: &[Ray], hits: Out<Hit>) {
    for (i, hit) in hits.owned() {
        let (mut ray, mut best) = (checked(rays[i]), Hit::MISS);
        walk(nodes, 0, |node, leaf| {
            let entry = ray.entry(node.bounds);
            if let (Some(distance), Some(index)) = (entry, leaf)
                && (distance < best.distance || index < best.index)
            {
                (best, ray.reach) = (Hit { index, distance }, distance);
            }
            entry.is_some()
        });
        *hit = best;
    }
}

/// Every box along each ray.
#[kernel]
pub fn cross_boxes(nodes: &[Node], rays: &[Ray], pairs: Append<[u32; 2]>) {
    for i in grid::stride(rays.len()) {
        let ray = checked(rays[i]);
        walk(nodes, 0, |node, leaf| {
            let meets = ray.entry(node.bounds).is_some();
            if meets && let Some(index) = leaf {
                pairs.push([i as u32, index]);
            }
            meets
        });
    }
}
