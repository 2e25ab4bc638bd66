//! The attributes of a launch, as the driver takes them.

use super::abi::{LaunchAttribute, LaunchAttributeId as Id, LaunchValue, ProgrammaticEvent};
use crate::host::backend::config::{ClusterPolicy, Config, MemoryDomain, Trigger};

pub struct LaunchAttributes {
    list: [LaunchAttribute; 6],
    count: usize,
}

impl LaunchAttributes {
    /// Whether the launch has any attributes. This is cheaper than building the list.
    #[inline]
    pub fn are_needed(config: &Config) -> bool {
        config.cluster.is_some()
            || config.completion.is_some()
            || numbers(config).iter().any(|&(_, number)| number != 0)
    }

    /// The launch's attributes that differ from their defaults.
    pub fn of(config: &Config) -> Self {
        let blank = LaunchAttribute {
            id: Id::Ignore,
            value: LaunchValue { padding: [0; 64] },
        };
        let mut attributes = Self {
            list: [blank; 6],
            count: 0,
        };
        for (id, number) in numbers(config) {
            if number != 0 {
                attributes.add(id).number = number;
            }
        }
        if let Some(extents) = config.cluster {
            attributes.add(Id::ClusterDimension).extents = extents;
        }
        if let Some((event, trigger)) = config.completion {
            attributes.add(Id::ProgrammaticEvent).event = ProgrammaticEvent {
                event,
                flags: 0,
                trigger_at_block_start: (trigger == Trigger::BlockStart).into(),
            };
        }
        attributes
    }

    pub fn as_slice(&self) -> &[LaunchAttribute] {
        &self.list[..self.count]
    }

    fn add(&mut self, id: Id) -> &mut LaunchValue {
        let attribute = &mut self.list[self.count];
        self.count += 1;
        attribute.id = id;
        &mut attribute.value
    }
}

/// The attributes whose value is a single number, with a default of zero.
#[inline]
fn numbers(config: &Config) -> [(Id, i32); 4] {
    let policy = match config.cluster_policy {
        ClusterPolicy::Default => 0,
        ClusterPolicy::Spread => 1,
        ClusterPolicy::LoadBalancing => 2,
    };
    [
        (Id::Cooperative, config.cooperative.into()),
        (Id::ClusterSchedulingPolicy, policy),
        (
            Id::ProgrammaticStreamSerialization,
            config.programmatic.into(),
        ),
        (
            Id::MemorySyncDomain,
            (config.domain == MemoryDomain::Remote).into(),
        ),
    ]
}
