//! The rules that `cuda.h` gives for the arguments of `cuTensorMapEncodeTiled`.
//!
//! The header also shows how the strides of a padded tensor follow from its extents. That is not checked, because
//! the driver takes strides in any order and of zero, which CUTLASS relies on for transposed and broadcast tensors.

use super::{Description, Element, Fill, GLOBAL_ALIGN, Interleave, MAX_BOX, MAX_RANK, Swizzle};
use core::fmt;

const MAX_EXTENT: u64 = 1 << 32;
const STRIDE_LIMIT: u64 = 1 << 40;
const MAX_ELEMENT_STRIDE: u32 = 8;

/// The rule that a tensor map's description breaks. Dimension 0 is the innermost one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum TensorMapError {
    /// The tensor has too few or too many dimensions.
    Rank { rank: usize, least: usize },
    /// The tensor's address is not aligned.
    Address { address: u64, align: u64 },
    /// The tensor is empty or too long.
    Extent { dimension: usize, extent: u64 },
    /// A stride is not aligned, or is too long.
    Stride {
        dimension: usize,
        stride: u64,
        align: u64,
    },
    /// The box is empty or too long.
    BoxExtent { dimension: usize, extent: u32 },
    /// A row of the box is not a whole number of 16-byte chunks.
    BoxRow { bytes: u64 },
    /// A row of the box is longer than the swizzle's span.
    BoxRowBeyondSwizzle { bytes: u64, span: usize },
    /// An element stride is zero or too long.
    ElementStride { dimension: usize, stride: u32 },
    /// Interleaving by 32 bytes needs the swizzle of 32 bytes.
    InterleavedSwizzle(Swizzle),
    /// Only floats can be filled with NaN.
    NanFill(Element),
    /// A field's number is not one of the values that sm_90 supports.
    Code { field: &'static str, code: u32 },
}

fn require(holds: bool, error: TensorMapError) -> Result<(), TensorMapError> {
    if holds { Ok(()) } else { Err(error) }
}

impl Description {
    /// Finds the first rule that the map breaks.
    pub fn check(&self) -> Result<(), TensorMapError> {
        use TensorMapError::*;
        let Self {
            rank,
            address,
            element,
            swizzle,
            ..
        } = *self;
        let (least, align) = match self.interleave {
            Interleave::None => (1, GLOBAL_ALIGN),
            Interleave::Bytes16 => (3, GLOBAL_ALIGN),
            Interleave::Bytes32 => (3, 2 * GLOBAL_ALIGN),
        };
        require((least..=MAX_RANK).contains(&rank), Rank { rank, least })?;
        require(address.is_multiple_of(align), Address { address, align })?;
        for dimension in 0..rank {
            let extent = self.extents[dimension];
            require(
                (1..=MAX_EXTENT).contains(&extent),
                Extent { dimension, extent },
            )?;
            let extent = self.box_extents[dimension];
            require(
                (1..=MAX_BOX).contains(&extent),
                BoxExtent { dimension, extent },
            )?;
            let stride = self.element_strides[dimension];
            let is_valid = (1..=MAX_ELEMENT_STRIDE).contains(&stride);
            require(is_valid, ElementStride { dimension, stride })?;
        }
        for (dimension, stride) in (1..rank).zip(self.strides) {
            let is_valid = stride.is_multiple_of(align) && stride < STRIDE_LIMIT;
            require(
                is_valid,
                Stride {
                    dimension,
                    stride,
                    align,
                },
            )?;
        }
        match self.interleave {
            Interleave::None => {
                let bytes = u64::from(self.box_extents[0]) * element.size() as u64;
                require(bytes.is_multiple_of(GLOBAL_ALIGN), BoxRow { bytes })?;
                let span = swizzle.span();
                let fits = swizzle == Swizzle::None || bytes <= span as u64;
                require(fits, BoxRowBeyondSwizzle { bytes, span })?;
            }
            Interleave::Bytes16 => {}
            Interleave::Bytes32 => {
                require(swizzle == Swizzle::Bytes32, InterleavedSwizzle(swizzle))?
            }
        }
        require(
            self.fill == Fill::Zero || element.is_float(),
            NanFill(element),
        )
    }
}

impl fmt::Display for TensorMapError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Rank { rank, least } => write!(
                f,
                "the tensor has {rank} dimensions, and must have from {least} to {MAX_RANK}"
            ),
            Self::Address { address, align } => write!(
                f,
                "the tensor starts at {address:#x}, which is not a multiple of {align} bytes"
            ),
            Self::Extent { dimension, extent } => write!(
                f,
                "the tensor has {extent} elements along dimension {dimension}, and must have from 1 to {MAX_EXTENT}"
            ),
            Self::Stride {
                dimension,
                stride,
                align,
            } => write!(
                f,
                "the stride of dimension {dimension} is {stride} bytes, and must be a multiple of {align} that is less than 2^40"
            ),
            Self::BoxExtent { dimension, extent } => write!(
                f,
                "the box has {extent} elements along dimension {dimension}, and must have from 1 to {MAX_BOX}"
            ),
            Self::BoxRow { bytes } => write!(
                f,
                "a row of the box has {bytes} bytes, which is not a multiple of {GLOBAL_ALIGN}"
            ),
            Self::BoxRowBeyondSwizzle { bytes, span } => write!(
                f,
                "a row of the box has {bytes} bytes, and its swizzle allows at most {span}"
            ),
            Self::ElementStride { dimension, stride } => write!(
                f,
                "the element stride of dimension {dimension} is {stride}, and must be from 1 to {MAX_ELEMENT_STRIDE}"
            ),
            Self::InterleavedSwizzle(swizzle) => write!(
                f,
                "interleaving by 32 bytes needs the swizzle `Bytes32`, not `{swizzle:?}`"
            ),
            Self::NanFill(element) => write!(
                f,
                "only floats can be filled with NaN, and the elements are `{element:?}`"
            ),
            Self::Code { field, code } => write!(f, "{code} is not a valid {field} on sm_90"),
        }
    }
}

impl core::error::Error for TensorMapError {}

#[cfg(test)]
mod tests {
    use super::{TensorMapError::*, *};

    #[test]
    fn each_limit_of_the_header_is_allowed_and_the_next_value_is_not() {
        let at_limits = Description {
            element: Element::U16,
            rank: 3,
            address: 16,
            extents: [1 << 32, 1, 7, 0, 0],
            strides: [(1 << 40) - 16, 0, 1, 1],
            box_extents: [64, 256, 1, 0, 0],
            element_strides: [1, 8, 1, 0, 0],
            swizzle: Swizzle::Bytes128,
            ..Description::default()
        };
        assert_eq!(at_limits.check(), Ok(()));
        let refuses = |change: fn(&mut Description), error| {
            let mut map = at_limits;
            change(&mut map);
            assert_eq!(map.check(), Err(error));
        };
        refuses(|it| it.rank = 0, Rank { rank: 0, least: 1 });
        refuses(|it| it.rank = 6, Rank { rank: 6, least: 1 });
        refuses(
            |it| (it.rank, it.interleave) = (2, Interleave::Bytes16),
            Rank { rank: 2, least: 3 },
        );
        refuses(
            |it| it.address = 8,
            Address {
                address: 8,
                align: 16,
            },
        );
        refuses(
            |it| it.interleave = Interleave::Bytes32,
            Address {
                address: 16,
                align: 32,
            },
        );
        refuses(
            |it| it.extents[0] += 1,
            Extent {
                dimension: 0,
                extent: (1 << 32) + 1,
            },
        );
        refuses(
            |it| it.extents[2] = 0,
            Extent {
                dimension: 2,
                extent: 0,
            },
        );
        refuses(
            |it| it.strides[0] += 16,
            Stride {
                dimension: 1,
                stride: 1 << 40,
                align: 16,
            },
        );
        refuses(
            |it| it.strides[1] = 8,
            Stride {
                dimension: 2,
                stride: 8,
                align: 16,
            },
        );
        refuses(
            |it| it.box_extents[1] = 257,
            BoxExtent {
                dimension: 1,
                extent: 257,
            },
        );
        refuses(|it| it.box_extents[0] = 12, BoxRow { bytes: 24 });
        refuses(
            |it| it.box_extents[0] = 72,
            BoxRowBeyondSwizzle {
                bytes: 144,
                span: 128,
            },
        );
        refuses(
            |it| it.element_strides[1] = 9,
            ElementStride {
                dimension: 1,
                stride: 9,
            },
        );
        refuses(|it| it.fill = Fill::Nan, NanFill(Element::U16));
    }
}
