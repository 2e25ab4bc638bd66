//! The cells of a surface in a volume, and searches among bounding boxes.

use warpsmith::prelude::*;

/// The first pass of marching cubes: which corners of each voxel are below `level`, and how many vertices that needs.
#[kernel]
pub fn classify_voxels(
    field: Tensor<u8, 3>,
    level: u32,
    table: &[u8],
    cubes: Out<u8, Dense<3>>,
    counts: Out<u32, Dense<3>>,
) {
    for (voxel, (cube, count)) in cubes.owned().zip(counts.owned()) {
        let mut corners = 0u8;
        for k in 0..8 {
            let value = field.clamped(voxel, [k & 1, (k >> 1) & 1, k >> 2]);
            corners |= u8::from(u32::from(value) < level) << k;
        }
        *cube = corners;
        *count = table[usize::from(corners)].into();
    }
}

/// A node of a tree of bounding boxes.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct BoxNode {
    /// The least corner.
    pub low: [f32; 3],
    /// The greatest corner.
    pub high: [f32; 3],
    /// The two children, which are 0 in a leaf.
    pub children: [u32; 2],
}

/// Counts the leaves that come within `reach` of each point along every axis, as the broad phase of a collision test.
#[kernel]
pub fn query_boxes(nodes: &[BoxNode], points: &[[f32; 3]], reach: f32, counts: Out<u32>) {
    for (i, count) in counts.owned() {
        let point = points[i];
        let (mut stack, mut depth, mut found) = ([0u32; 32], 1, 0);
        while depth > 0 {
            depth -= 1;
            let node = &nodes[stack[depth] as usize];
            if (0..3).any(|k| point[k] + reach < node.low[k] || point[k] - reach > node.high[k]) {
                continue;
            }
            if node.children[0] == 0 {
                found += 1;
            } else {
                for child in node.children {
                    stack[depth] = child;
                    depth += 1;
                }
            }
        }
        *count = found;
    }
}
