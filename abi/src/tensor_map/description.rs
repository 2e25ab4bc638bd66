//! The fields of a tensor map.

use super::{Element, Fill, Interleave, L2Promotion, MAX_RANK, Swizzle};

/// The arguments of `cuTensorMapEncodeTiled`. Dimension 0 is the innermost one, whose elements are adjacent.
/// The entries of each array beyond the rank are ignored.
#[doc(alias = "CUtensorMap")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Description {
    /// The type of the elements.
    pub element: Element,
    /// The number of dimensions.
    pub rank: usize,
    /// Where the tensor starts in global memory.
    pub address: u64,
    /// The number of elements along each dimension.
    pub extents: [u64; MAX_RANK],
    /// The bytes between neighbours along each dimension but the first: `strides[0]` is that of dimension 1.
    pub strides: [u64; MAX_RANK - 1],
    /// The number of elements that one copy spans along each dimension.
    pub box_extents: [u32; MAX_RANK],
    /// A copy takes every n-th element along each dimension. Without interleaving, the first is ignored.
    pub element_strides: [u32; MAX_RANK],
    /// Whether channels are stored in groups.
    pub interleave: Interleave,
    /// The layout of the box in shared memory.
    pub swizzle: Swizzle,
    /// How much the L2 cache fetches at a time.
    pub l2_promotion: L2Promotion,
    /// What a load gives outside the tensor.
    pub fill: Fill,
}

/// A tensor of one byte at address zero, which is what 128 zero bytes decode to. Use it for the fields that a map
/// does not need to set.
impl Default for Description {
    fn default() -> Self {
        Self {
            element: Element::U8,
            rank: 1,
            address: 0,
            extents: [1; MAX_RANK],
            strides: [0; MAX_RANK - 1],
            box_extents: [1; MAX_RANK],
            element_strides: [1; MAX_RANK],
            interleave: Interleave::None,
            swizzle: Swizzle::None,
            l2_promotion: L2Promotion::None,
            fill: Fill::Zero,
        }
    }
}

/// These methods require a description that has passed [`check`](Self::check).
impl Description {
    /// The distance, in elements, between consecutive elements that a copy takes along a dimension.
    pub fn step(&self, dimension: usize) -> u32 {
        match (dimension, self.interleave) {
            (0, Interleave::None) => 1,
            _ => self.element_strides[dimension],
        }
    }

    /// The number of elements that a copy takes along a dimension.
    pub fn taken(&self, dimension: usize) -> u32 {
        self.box_extents[dimension].div_ceil(self.step(dimension))
    }

    /// The bytes that one copy moves and reports to its mbarrier, including those outside the tensor.
    pub fn box_bytes(&self) -> u64 {
        let counts = (0..self.rank).map(|dimension| u64::from(self.taken(dimension)));
        counts.product::<u64>() * self.element.size() as u64
    }

    /// The bytes from the tensor's address to the end of its last element.
    ///
    /// A store writes whole chunks of 16 bytes. If a row's length is not a multiple of 16 bytes, a store also
    /// overwrites the bytes from the end of each row up to the next multiple.
    pub fn reach(&self) -> u128 {
        let outer = self.extents[1..self.rank].iter().zip(self.strides);
        let last_row = outer.map(|(&extent, stride)| u128::from(extent - 1) * u128::from(stride));
        last_row.sum::<u128>() + u128::from(self.extents[0]) * self.element.size() as u128
    }
}
