//! The shape of a launch.

use core::fmt;

use super::attributes::Attributes;
use crate::host::backend::config::{ClusterPolicy, MemoryDomain, Shape, Trigger};
use crate::host::queue::event::Event;

/// A launch configuration, like CUDA's `<<<grid, block, shared>>>`: the blocks and threads (`dim3`), the dynamic
/// shared memory and the launch attributes. It is `Copy`, and can be compared and printed.
///
/// ```
/// use warpsmith::Grid;
///
/// let for_elements = Grid::linear(10_000);
/// assert_eq!(for_elements.shape().unwrap().grid, [40, 1, 1]);
/// let in_tiles = Grid::plane([1024, 768]).block([16, 16, 1]);
/// assert_eq!(in_tiles.shape().unwrap().grid, [64, 48, 1]);
/// let explicit = Grid::blocks([8, 1, 1]).block(Grid::SMALL_BLOCK).shared::<f32>(128);
/// assert_eq!(explicit.to_string(), "[8, 1, 1] blocks of [128, 1, 1] threads, 512 shared bytes");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub(super) extent: Extent,
    pub(super) block: Block,
    pub(super) shared_bytes: usize,
    pub(super) attributes: Attributes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extent {
    Linear(usize),
    Plane([usize; 2]),
    Volume([usize; 3]),
    Blocks([usize; 3]),
    Resident,
    Strided(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Block {
    Default,
    Best,
    Exactly([usize; 3]),
}

impl Grid {
    /// A block of 64 threads.
    pub const TINY_BLOCK: [usize; 3] = [64, 1, 1];
    /// A block of 128 threads.
    pub const SMALL_BLOCK: [usize; 3] = [128, 1, 1];
    /// A block of 256 threads.
    pub const DEFAULT_BLOCK: [usize; 3] = [256, 1, 1];
    /// A block of 512 threads.
    pub const LARGE_BLOCK: [usize; 3] = [512, 1, 1];
    /// A block of 1024 threads, the most that any GPU allows.
    pub const MAX_BLOCK: [usize; 3] = [1024, 1, 1];

    const fn new(extent: Extent, block: Block) -> Self {
        Self {
            extent,
            block,
            shared_bytes: 0,
            attributes: Attributes::NONE,
        }
    }

    /// A 1-D grid with at least one thread for each of `elements`. If `elements` is 0, the launch runs nothing.
    #[doc(alias = "for_num_elems")]
    pub const fn linear(elements: usize) -> Self {
        Self::new(Extent::Linear(elements), Block::Default)
    }

    /// A 2-D grid with at least one thread for each element along x and y. The default block is 16 by 16.
    pub const fn plane(elements: [usize; 2]) -> Self {
        Self::new(Extent::Plane(elements), Block::Default)
    }

    /// A 3-D grid with at least one thread for each element along x, y and z. The default block is 8 by 8 by 4.
    pub const fn volume(elements: [usize; 3]) -> Self {
        Self::new(Extent::Volume(elements), Block::Default)
    }

    /// A grid with at least one thread for each element of a tensor with this shape. It is
    /// [`linear`](Self::linear), [`plane`](Self::plane) or [`volume`](Self::volume). With more than three axes, z
    /// covers all the axes after y.
    pub fn covering<const D: usize>(shape: [usize; D]) -> Self {
        match shape[..] {
            [] => Self::linear(1),
            [x] => Self::linear(x),
            [x, y] => Self::plane([x, y]),
            [x, y, ref rest @ ..] => {
                Self::volume([x, y, rest.iter().copied().fold(1, usize::saturating_mul)])
            }
        }
    }

    /// Exactly this many blocks along x, y and z, which becomes `gridDim`.
    #[doc(alias = "gridDim")]
    pub const fn blocks(blocks: [usize; 3]) -> Self {
        Self::new(Extent::Blocks(blocks), Block::Default)
    }

    /// As many blocks as can be resident on the device at once, with the block size that gives the best occupancy.
    /// It suits a kernel with a grid-stride loop, and is the largest grid that can be cooperative.
    #[doc(alias = "persistent")]
    pub const fn resident() -> Self {
        Self::new(Extent::Resident, Block::Best)
    }

    /// Like [`linear`](Self::linear), but with no more blocks than can be resident at once. It suits a kernel with
    /// a grid-stride loop and a fixed cost for each block, such as a kernel with a `Sum`.
    pub const fn strided(elements: usize) -> Self {
        Self::new(Extent::Strided(elements), Block::Default)
    }

    /// Sets the threads of a block along x, y and z, which becomes `blockDim`. The default is the block that the
    /// kernel declares, or else 256 threads.
    #[doc(alias = "blockDim")]
    #[must_use]
    pub const fn block(mut self, threads: [usize; 3]) -> Self {
        self.block = Block::Exactly(threads);
        self
    }

    /// Uses the 1-D block with the best occupancy, as from `cudaOccupancyMaxPotentialBlockSize`, unless the kernel
    /// declares its block.
    #[doc(alias = "cudaOccupancyMaxPotentialBlockSize")]
    #[must_use]
    pub const fn best_block(mut self) -> Self {
        self.block = Block::Best;
        self
    }

    /// Gives each block this many bytes of dynamic shared memory. Above 48 KiB, the launch makes CUDA's opt-in
    /// (`cudaFuncAttributeMaxDynamicSharedMemorySize`) automatically.
    #[doc(alias = "cudaFuncAttributeMaxDynamicSharedMemorySize")]
    #[must_use]
    pub const fn shared_bytes(mut self, bytes: usize) -> Self {
        self.shared_bytes = bytes;
        self
    }

    /// Gives each block dynamic shared memory for `count` values of `T`.
    #[must_use]
    pub const fn shared<T>(self, count: usize) -> Self {
        self.shared_bytes(count.saturating_mul(size_of::<T>()))
    }

    /// Makes all blocks resident at once, like `cudaLaunchCooperativeKernel`, so that they can wait for each other.
    /// The launch fails if the grid is too large for that.
    #[doc(alias = "cudaLaunchCooperativeKernel")]
    #[must_use]
    pub const fn cooperative(mut self) -> Self {
        self.attributes.cooperative = true;
        self
    }

    /// Groups the blocks into thread block clusters of this many along x, y and z. It needs compute capability 9.0.
    ///
    /// A grid that is sized by its elements is rounded up to whole clusters. An explicit number of blocks must be a
    /// whole number of clusters.
    #[doc(alias = "cudaLaunchAttributeClusterDimension")]
    #[must_use]
    pub const fn cluster(mut self, blocks: [usize; 3]) -> Self {
        self.attributes.cluster = Some(blocks);
        self
    }

    /// Gives a hint for placing a cluster's blocks on multiprocessors. It needs compute capability 9.0.
    #[must_use]
    pub const fn cluster_policy(mut self, policy: ClusterPolicy) -> Self {
        self.attributes.cluster_policy = policy;
        self
    }

    /// Programmatic dependent launch: lets the kernel start before the previous kernel on the stream has ended. The
    /// kernel must wait for its predecessor itself. It needs compute capability 9.0.
    #[doc(alias("PDL", "cudaLaunchAttributeProgrammaticStreamSerialization"))]
    #[must_use]
    pub const fn programmatic(mut self) -> Self {
        self.attributes.programmatic = true;
        self
    }

    /// Records `event` so that it fires at `trigger`, which can be before the kernel ends. The event must
    /// have no timing. It needs compute capability 9.0.
    ///
    /// Work that uses the kernel's buffers still waits for its end.
    #[doc(alias = "cudaLaunchAttributeProgrammaticEvent")]
    #[must_use]
    pub const fn programmatic_event(mut self, event: &Event, trigger: Trigger) -> Self {
        self.attributes.completion = Some((event.id, trigger));
        self
    }

    /// Puts the kernel in a memory synchronization domain. GPUs below compute capability 9.0 have only one domain.
    #[doc(alias = "cudaLaunchAttributeMemSyncDomain")]
    #[must_use]
    pub const fn memory_domain(mut self, domain: MemoryDomain) -> Self {
        self.attributes.domain = domain;
        self
    }

    /// Whether any attribute differs from its default. The shape and the shared memory are not attributes.
    pub fn has_attributes(&self) -> bool {
        self.attributes != Attributes::NONE
    }

    /// The blocks and threads for a kernel that declares no block or cluster, without checking any limit.
    ///
    /// Returns `None` if the shape depends on the device, or if an extent does not fit in 32 bits.
    /// [`Function::shape`](crate::Function::shape) gives the shape for a particular kernel and device.
    pub fn shape(&self) -> Option<Shape> {
        let block = match self.block {
            Block::Default => self.default_block(),
            Block::Exactly(block) => block,
            Block::Best => return None,
        };
        let grid = self.cover(block, self.attributes.cluster.unwrap_or([1; 3]))?;
        let narrow = |[x, y, z]: [usize; 3]| {
            Some([x.try_into().ok()?, y.try_into().ok()?, z.try_into().ok()?])
        };
        Some(Shape {
            grid: narrow(grid)?,
            block: narrow(block)?,
        })
    }

    /// The block, if the user has chosen one.
    #[inline]
    pub(super) fn exact_block(&self) -> Option<[usize; 3]> {
        match self.block {
            Block::Exactly(block) => Some(block),
            Block::Default | Block::Best => None,
        }
    }

    pub(super) fn default_block(&self) -> [usize; 3] {
        match self.extent {
            Extent::Plane(_) => [16, 16, 1],
            Extent::Volume(_) => [8, 8, 4],
            _ => Self::DEFAULT_BLOCK,
        }
    }

    /// The number of blocks along each axis, or `None` if it depends on the device. A grid that is sized by its
    /// elements is rounded up to whole clusters.
    pub(super) fn cover(&self, block: [usize; 3], cluster: [usize; 3]) -> Option<[usize; 3]> {
        let (elements, block) = match self.extent {
            Extent::Linear(x) => (
                [x, 1, 1],
                [block.into_iter().fold(1, usize::saturating_mul), 1, 1],
            ),
            Extent::Plane([x, y]) => ([x, y, 1], block),
            Extent::Volume(elements) => (elements, block),
            Extent::Blocks(blocks) => return Some(blocks),
            Extent::Resident | Extent::Strided(_) => return None,
        };
        // Skip the division on axes of extent 1. Most axes are, and divisions show up in the cost of a launch.
        let along = |axis: usize| {
            let blocks = match block[axis] {
                0 | 1 => elements[axis],
                threads => elements[axis].div_ceil(threads),
            };
            match cluster[axis] {
                0 | 1 => blocks,
                unit => blocks.checked_next_multiple_of(unit).unwrap_or(blocks),
            }
        };
        Some([along(0), along(1), along(2)])
    }

    /// The maximum number of threads worth launching, for a grid whose size depends on the device.
    pub(super) fn useful_threads(&self) -> usize {
        match self.extent {
            Extent::Strided(elements) => elements,
            _ => usize::MAX,
        }
    }

    pub(super) fn has_no_elements(&self) -> bool {
        match self.extent {
            Extent::Linear(elements) | Extent::Strided(elements) => elements == 0,
            Extent::Plane(elements) => elements.contains(&0),
            Extent::Volume(elements) => elements.contains(&0),
            Extent::Blocks(_) | Extent::Resident => false,
        }
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.extent {
            Extent::Linear(elements) => write!(f, "{elements} elements in blocks"),
            Extent::Plane(elements) => write!(f, "{elements:?} elements in blocks"),
            Extent::Volume(elements) => write!(f, "{elements:?} elements in blocks"),
            Extent::Blocks(blocks) => write!(f, "{blocks:?} blocks"),
            Extent::Resident => write!(f, "all resident blocks"),
            Extent::Strided(elements) => write!(f, "{elements} elements in resident blocks"),
        }?;
        match self.block {
            Block::Default => write!(f, " of the default size"),
            Block::Best => write!(f, " of the best size"),
            Block::Exactly(threads) => write!(f, " of {threads:?} threads"),
        }?;
        if self.shared_bytes > 0 {
            write!(f, ", {} shared bytes", self.shared_bytes)?;
        }
        self.attributes.fmt(f)
    }
}
