//! A kernel on one device, and the last steps of every launch of it.

use std::borrow::Cow;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use warpsmith_ptx::{Parameter, Signature};

use super::bounded::Versions;
use super::conditions::{Conditions, Launch};
use super::grid::Grid;
use super::statics::Statics;
use crate::host::backend::config::Config;
use crate::host::backend::function::Function;
use crate::host::backend::operation::Operation;
use crate::host::device::Device;
use crate::host::error::{Error, Result};
use crate::host::order::history::Mode;
use crate::host::order::queue::Draft;
use crate::host::order::schedule::Schedule;
use crate::host::order::work::Work;

/// The last two parameters of a kernel that was written in Rust, through which it reports a panic.
const HIDDEN: [&str; 2] = ["warpsmith_fault_record", "warpsmith_launch_tag"];

pub struct Loaded {
    pub name: String,
    pub entries: Entries,
    pub versions: Versions,
    /// Those of its module, if it has any.
    pub statics: Option<Arc<Statics>>,
    /// Those that the caller fills.
    pub parameters: Vec<Parameter>,
    pub needs: Needs,
    hidden: Option<Hidden>,
}

pub struct Entries {
    pub general: Arc<dyn Function>,
    /// A faster entry with the same parameters and results, for the launches that meet its conditions.
    pub specialised: Option<(Arc<dyn Function>, Conditions)>,
}

/// What a kernel asks of its launches.
#[derive(Clone, Default)]
pub struct Needs {
    pub block: Option<[usize; 3]>,
    pub cluster: Option<[usize; 3]>,
    pub any_cluster: bool,
    pub max_cluster_blocks: Option<u32>,
    pub cooperative: bool,
    /// It is known not to wait for the kernel before it.
    pub never_waits: bool,
}

#[derive(Clone, Copy)]
struct Hidden {
    offsets: [usize; 2],
    /// The kernel's number in a tag.
    kernel: u64,
}

impl Entries {
    pub fn iter(&self) -> impl Iterator<Item = &Arc<dyn Function>> {
        let specialised = self.specialised.iter().map(|(function, _)| function);
        [&self.general].into_iter().chain(specialised)
    }
}

impl Needs {
    /// What the PTX header says.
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
                .zip(HIDDEN)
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
            parameters.truncate(parameters.len() - HIDDEN.len());
        }
        Self {
            name: name.to_owned(),
            entries,
            versions: Versions::default(),
            statics: None,
            parameters,
            needs,
            hidden,
        }
    }

    /// The same kernel, compiled again.
    pub fn with_entries(&self, entries: Entries) -> Self {
        Self {
            name: self.name.clone(),
            entries,
            versions: Versions::default(),
            statics: None,
            parameters: self.parameters.clone(),
            needs: self.needs.clone(),
            hidden: self.hidden,
        }
    }

    /// The entry for a valid launch. Residency was worked out for the general one, which it therefore keeps.
    fn entry(&self, config: &Config, bytes: &[u8]) -> &Arc<dyn Function> {
        let launch = Launch {
            shape: config.shape,
            parameters: &self.parameters,
            bytes,
        };
        match &self.entries.specialised {
            Some((function, conditions))
                if !config.cooperative
                    && config.shape.threads_per_block()
                        <= function.attributes().max_threads.into()
                    && conditions.iter().all(|condition| launch.meets(condition)) =>
            {
                function
            }
            _ => &self.entries.general,
        }
    }

    /// Validates the launch, and queues or records it.
    ///
    /// # Safety
    ///
    /// The draft must hold all the parameters, and list all the memory that the kernel touches with them.
    pub unsafe fn launch(
        &self,
        device: &Device,
        grid: &Grid,
        work: &mut Work,
        draft: &mut Draft,
    ) -> Result<()> {
        if let Some(bounded) = self.bounded_for(grid, device)? {
            // SAFETY: it is the same kernel.
            return unsafe { bounded.launch(device, grid, work, draft) };
        }
        let queue = &*device.0;
        let config = self.validate(grid, device.properties())?;
        let recording = work
            .recordings
            .current()
            .map(|recording| recording.fault_record);
        let mut completion = None;
        if let Some((id, trigger)) = grid.attributes.completion {
            if recording.is_some() {
                return Err(Error::Recording("record an event"));
            }
            let marker = work.marker(id)?;
            if marker.timing {
                return Err(Error::TimedEvent {
                    kernel: self.name.clone(),
                });
            }
            marker.records += 1;
            if config.is_none() {
                marker.event.record(&*queue.stream)?;
            }
            marker.point = None;
            completion = Some((marker.event.handle(), trigger));
        }
        let Some(mut config) = config else {
            for &result in &draft.zero_if_empty {
                let fill = Operation::Fill {
                    to: result.span.start,
                    pattern: Cow::Borrowed(&[0]),
                    bytes: (result.span.end - result.span.start) as usize,
                };
                // SAFETY: the fill covers the result and no more.
                unsafe { work.enqueue(queue.lane, fill, &[result])? };
            }
            // SAFETY: it touches nothing.
            return unsafe { work.enqueue(queue.lane, Operation::Nothing, &[]) };
        };
        config.completion = completion;
        (draft.accesses).extend(
            self.statics
                .iter()
                .map(|statics| statics.access(Mode::Update)),
        );

        if let Some(Hidden { offsets, kernel }) = self.hidden {
            let tag = work.schedule.tag(kernel, recording.is_some());
            for (offset, value) in offsets
                .into_iter()
                .zip([recording.unwrap_or(queue.fault_record), tag])
            {
                draft.bytes.resize(offset, 0);
                draft.bytes.extend_from_slice(&value.to_le_bytes());
            }
        }
        let operation = Operation::Launch {
            function: Cow::Borrowed(self.entry(&config, &draft.bytes)),
            config,
            parameters: Cow::Borrowed(&draft.bytes),
        };
        // SAFETY: the caller's promise, and the record outlives its stream's work.
        unsafe { work.enqueue(queue.lane, operation, &draft.accesses)? };
        if self.hidden.is_some() && recording.is_none() {
            work.schedule.lanes[queue.lane].last_launch = work.schedule.count;
        }
        Ok(())
    }
}
