//! The list of the families.

use core::fmt;

/// A family of kernels. It prints as a name of its module and its Cargo feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KernelFamily {
    /// Fluids, as smoothed particles.
    Sph,
    /// Rigid bodies in contact.
    Rigid,
    /// The boxes that overlap, or that a ray meets.
    Broadphase,
    /// Molecular dynamics.
    MdForce,
    /// Signed distance fields.
    SdfCompute,
    /// Inference with dense neural networks.
    NeuralCompute,
    /// Reductions, scans, compaction, histograms and sorting: the module `primitives`. It prints as `grid_reduce`,
    /// which is that module's other name.
    GridReduce,
}

impl KernelFamily {
    /// Every family, whether or not its Cargo feature is on.
    pub const ALL: [Self; 7] = [
        Self::Sph,
        Self::Rigid,
        Self::Broadphase,
        Self::MdForce,
        Self::SdfCompute,
        Self::NeuralCompute,
        Self::GridReduce,
    ];
}

impl fmt::Display for KernelFamily {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Sph => "sph",
            Self::Rigid => "rigid",
            Self::Broadphase => "broadphase",
            Self::MdForce => "md_force",
            Self::SdfCompute => "sdf_compute",
            Self::NeuralCompute => "neural_compute",
            Self::GridReduce => "grid_reduce",
        })
    }
}
