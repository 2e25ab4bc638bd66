//! Launch attributes: the options of a launch other than its shape and shared memory.

use core::fmt;

use crate::host::backend::config::{ClusterPolicy, MemoryDomain, Trigger};
use crate::host::order::work::EventId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Attributes {
    pub cooperative: bool,
    pub cluster: Option<[usize; 3]>,
    pub cluster_policy: ClusterPolicy,
    pub programmatic: bool,
    pub completion: Option<(EventId, Trigger)>,
    pub domain: MemoryDomain,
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

/// Lists the attributes that differ from their defaults, each preceded by a comma.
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
