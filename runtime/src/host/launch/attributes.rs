//! What a launch can say besides its shape.

use core::fmt;

use crate::host::order::event::EventId;
use crate::{Event, Grid};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Attributes {
    pub cooperative: bool,
    pub cluster: Option<[usize; 3]>,
    pub cluster_policy: ClusterPolicy,
    pub programmatic: bool,
    pub completion: Option<(EventId, Trigger)>,
    pub domain: MemoryDomain,
}

/// How the blocks of a cluster are placed on multiprocessors. It is a hint, and changes no result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClusterPolicy {
    /// The driver chooses.
    #[default]
    Default,
    /// Spread the blocks over the multiprocessors.
    Spread,
    /// Let the hardware balance the load.
    LoadBalancing,
}

/// When a launch's [programmatic event](Grid::programmatic_event) fires.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// Once every block has run `griddepcontrol.launch_dependents`, or ended.
    Signal,
    /// Once every block has started.
    BlockStart,
}

/// The writes that a kernel's fences wait for. Between domains, only a system-wide fence orders memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MemoryDomain {
    /// That of ordinary kernels.
    #[default]
    Default,
    /// That of kernels which write to other devices, whose slow writes then hold up no other fence.
    Remote,
}

impl Attributes {
    pub const NONE: Self = Self {
        cooperative: false,
        cluster: None,
        cluster_policy: ClusterPolicy::Default,
        programmatic: false,
        completion: None,
        domain: MemoryDomain::Default,
    };
}

impl Grid {
    /// Makes all blocks resident at once, so that they can wait for each other. A grid that is too large
    /// for that is refused.
    #[must_use]
    pub const fn cooperative(mut self) -> Self {
        self.attributes.cooperative = true;
        self
    }

    /// Groups the blocks into clusters of this many along x, y and z. It needs compute capability 9.0.
    ///
    /// A grid for a number of elements grows to whole clusters. Explicit blocks must be whole clusters.
    #[must_use]
    pub const fn cluster(mut self, blocks: [usize; 3]) -> Self {
        self.attributes.cluster = Some(blocks);
        self
    }

    /// Says how the blocks of a cluster should be placed.
    #[must_use]
    pub const fn cluster_policy(mut self, policy: ClusterPolicy) -> Self {
        self.attributes.cluster_policy = policy;
        self
    }

    /// Programmatic dependent launch: lets the kernel start before the one before it on the stream has
    /// ended. The kernel must wait for that one itself. It needs compute capability 9.0.
    #[must_use]
    pub const fn programmatic(mut self) -> Self {
        self.attributes.programmatic = true;
        self
    }

    /// Records `event` so that it fires at `trigger`, which can be before the kernel ends. The event must
    /// have no timing. It needs compute capability 9.0.
    ///
    /// Work that uses the kernel's buffers still waits for its end.
    #[must_use]
    pub const fn programmatic_event(mut self, event: &Event, trigger: Trigger) -> Self {
        self.attributes.completion = Some((event.id, trigger));
        self
    }

    /// Puts the kernel in a memory synchronization domain. Below compute capability 9.0 they are all one.
    #[must_use]
    pub const fn memory_domain(mut self, domain: MemoryDomain) -> Self {
        self.attributes.domain = domain;
        self
    }

    /// Whether any attribute differs from its default. The shape and the shared memory are not attributes.
    pub fn has_attributes(&self) -> bool {
        self.attributes != Attributes::NONE
    }
}

/// Those that differ from their default, each after a comma.
impl fmt::Display for Attributes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(blocks) = self.cluster {
            write!(f, ", clusters of {blocks:?}")?;
        }
        let trigger = self.completion.map(|(_, trigger)| trigger);
        let flags = [
            (self.cluster_policy == ClusterPolicy::Spread, "spread"),
            (
                self.cluster_policy == ClusterPolicy::LoadBalancing,
                "load-balanced",
            ),
            (self.cooperative, "cooperative"),
            (self.programmatic, "programmatic"),
            (trigger == Some(Trigger::Signal), "an event at the signal"),
            (
                trigger == Some(Trigger::BlockStart),
                "an event at block start",
            ),
            (self.domain == MemoryDomain::Remote, "remote domain"),
        ];
        flags
            .iter()
            .filter(|(set, _)| *set)
            .try_for_each(|(_, name)| write!(f, ", {name}"))
    }
}
