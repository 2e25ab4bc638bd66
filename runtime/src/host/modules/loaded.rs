//! A kernel that has been compiled for one device.

use std::prelude::rust_2024::*;
use std::sync::Arc;

use warpsmith_abi::HIDDEN_PARAMETERS;
use warpsmith_ptx::{Parameter, Signature};

use super::constants::Constants;
use super::entries::Entries;
use super::statics::Statics;
use crate::host::order::schedule::Schedule;

pub struct Loaded {
    pub name: String,
    pub entries: Entries,
    /// The writable statics of the kernel's module, if it has any.
    pub statics: Option<Arc<Statics>>,
    /// The constant memory for the kernel's `Constant` parameters, if it has any.
    pub constants: Option<Constants>,
    /// The parameters that the caller fills, which excludes the hidden ones.
    pub parameters: Vec<Parameter>,
    pub needs: Needs,
    pub hidden: Option<Hidden>,
}

/// The requirements that a kernel puts on its launches.
#[derive(Clone, Default)]
pub struct Needs {
    pub block: Option<[usize; 3]>,
    pub cluster: Option<[usize; 3]>,
    pub any_cluster: bool,
    pub max_cluster_blocks: Option<u32>,
    pub cooperative: bool,
    /// Whether the kernel is known never to wait for its predecessor, which rules out a programmatic launch.
    pub never_waits: bool,
}

/// The two hidden parameters through which a kernel reports a panic: the fault record's address and the launch's
/// tag.
#[derive(Clone, Copy)]
pub struct Hidden {
    pub offsets: [usize; 2],
    /// The number that identifies the kernel in a launch's tag.
    pub kernel: u64,
}

impl Needs {
    /// The requirements that the entry's PTX header declares.
    pub fn of(signature: &Signature) -> Self {
        let widen = |extents: [u32; 3]| extents.map(|n| n as usize);
        Self {
            block: signature.required_block.map(widen),
            cluster: signature.required_cluster.map(widen),
            any_cluster: signature.explicit_cluster,
            max_cluster_blocks: signature.max_cluster_blocks,
            ..Self::default()
        }
    }
}

impl Loaded {
    pub fn new(
        name: &str,
        entries: Entries,
        mut parameters: Vec<Parameter>,
        needs: Needs,
        schedule: &mut Schedule,
    ) -> Self {
        let is_hidden = |last: &&[Parameter; 2]| {
            last.iter()
                .zip(HIDDEN_PARAMETERS)
                .all(|(found, name)| found.name == name && found.size == 8)
        };
        let hidden = parameters
            .last_chunk()
            .filter(is_hidden)
            .map(|[record, tag]| Hidden {
                offsets: [record.offset, tag.offset],
                kernel: schedule.register_kernel(name),
            });
        if hidden.is_some() {
            parameters.truncate(parameters.len() - HIDDEN_PARAMETERS.len());
        }
        Self {
            name: name.to_owned(),
            entries,
            statics: None,
            constants: None,
            parameters,
            needs,
            hidden,
        }
    }

    /// A copy of this kernel that uses the entries and constants of a reloaded module.
    pub fn with_entries(&self, entries: Entries, constants: Option<Constants>) -> Self {
        Self {
            name: self.name.clone(),
            entries,
            statics: None,
            constants,
            parameters: self.parameters.clone(),
            needs: self.needs.clone(),
            hidden: self.hidden,
        }
    }
}
