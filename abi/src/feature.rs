//! The parts of the device library that a kernel can use only if it has a certain `#[kernel]` option.

use core::fmt;

use crate::options::Options;
use crate::target::{Suffix, Target};

/// An option that a kernel must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requirement {
    /// This target, or a later one.
    Target(Target),
    /// The option `cluster`.
    Cluster,
    /// The option `cooperative`.
    Cooperative,
}

macro_rules! features {
    ($($variant:ident: $name:literal needs $requirement:expr;)*) => {
        /// Something that the device library has, and that not every kernel may use.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u32)]
        pub enum Feature {
            $(#[doc = concat!($name, ".")] $variant,)*
        }

        impl Feature {
            /// The feature whose discriminant is `number`.
            pub fn numbered(number: u64) -> Option<Self> {
                [$(Self::$variant),*].into_iter().find(|&feature| feature as u64 == number)
            }

            /// The feature's name in error messages.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The option that it needs.
            pub fn requirement(self) -> Requirement {
                match self { $(Self::$variant => $requirement,)* }
            }
        }
    };
}

features! {
    PipelineCopy: "pipeline::copy" needs Requirement::Target(Target::Sm80);
    PipelineCommit: "pipeline::commit" needs Requirement::Target(Target::Sm80);
    PipelineWait: "pipeline::wait" needs Requirement::Target(Target::Sm80);
    Mma: "the fragments of `mma`" needs Requirement::Target(Target::Sm80);
    LaunchDependents: "grid::launch_dependents" needs Requirement::Target(Target::Sm90);
    TensorMap: "a tensor map" needs Requirement::Target(Target::Sm90);
    WarpGroups: "hopper::WarpGroups" needs Requirement::Target(Target::Sm90a);
    ClusterRank: "cluster::rank" needs Requirement::Cluster;
    ClusterBlocks: "the blocks of a cluster" needs Requirement::Cluster;
    ClusterSync: "cluster::sync" needs Requirement::Cluster;
    GridSync: "grid::sync" needs Requirement::Cooperative;
}

impl Requirement {
    /// Whether a kernel with these options meets the requirement.
    pub fn is_met_by(self, options: &Options) -> bool {
        match self {
            Self::Target(target) => target.is_within(options.lowest_target()),
            Self::Cluster => options.fixed_cluster().is_some(),
            Self::Cooperative => options.cooperative,
        }
    }
}

/// Prints the option as it is written in `#[kernel(..)]`.
impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Target(target) => match target.suffix() {
                Suffix::None => write!(f, "target = {}", target.version()),
                Suffix::Exact => write!(f, "target = \"{target}\""),
            },
            Self::Cluster => f.write_str("cluster = BLOCKS"),
            Self::Cooperative => f.write_str("cooperative"),
        }
    }
}
