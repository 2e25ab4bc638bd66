//! The last steps of every launch, typed or not.

use std::borrow::Cow;

use super::grid::Grid;
use super::validate::Limits;
use crate::host::backend::operation::Operation;
use crate::host::context::Draft;
use crate::host::error::{Error, Result};
use crate::host::modules::bounded::Versions;
use crate::host::modules::loaded::{Hidden, Loaded};
use crate::host::order::history::Mode;
use crate::host::order::recording::Launched;
use crate::host::order::spans::Span;
use crate::host::order::work::Work;
use crate::host::profile;
use crate::host::queue::Queue;

/// Validates the launch, and queues or records it.
///
/// # Safety
///
/// The kernel, the queue and the draft must be of one context. The draft must hold all the parameters, and must list
/// all the memory that the kernel accesses through them.
pub unsafe fn send(
    kernel: &Versions,
    queue: &Queue,
    grid: &Grid,
    work: &mut Work,
    draft: &mut Draft,
) -> Result<()> {
    let _range = profile::range(&kernel.original.name);
    let bounded = kernel.bounded_for(grid.exact_block(), &*queue.context.backend)?;
    let loaded = bounded.as_deref().unwrap_or(&kernel.original);
    let limits = Limits::new(loaded, queue.context.properties());
    let config = limits.validate(grid)?;
    let recording = work
        .recordings
        .current()
        .map(|recording| recording.fault_record);
    let mut completion = None;
    if let Some((id, trigger)) = grid.attributes.completion {
        if recording.is_some() {
            return Err(Error::Recording("record an event"));
        }
        queue.stream.refuse_capture()?;
        let marker = work.marker(id)?;
        if marker.timing {
            return Err(Error::TimedEvent {
                kernel: loaded.name.clone(),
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
        // SAFETY: the empty operation accesses no memory.
        return unsafe { work.enqueue(queue.lane, Operation::Nothing, &[]) };
    };
    config.completion = completion;
    (draft.accesses).extend(
        loaded
            .statics
            .iter()
            .map(|statics| statics.access(Mode::Update)),
    );
    let mut copies = 0;
    if let Some(constants) = &loaded.constants {
        // SAFETY: the caller's promise.
        copies = unsafe { constants.refresh(queue.lane, work, &draft.bytes, &draft.accesses)? };
        draft.accesses.push(constants.access(Mode::Read));
    }

    if let Some(Hidden { offsets, kernel }) = loaded.hidden {
        let tag = work.schedule.tag(kernel, recording.is_some());
        for (offset, value) in offsets
            .into_iter()
            .zip([recording.unwrap_or(queue.fault_record), tag])
        {
            draft.bytes.resize(offset, 0);
            draft.bytes.extend_from_slice(&value.to_le_bytes());
        }
    }
    let (shape, shared_bytes) = (config.shape, config.shared_bytes);
    let function = loaded
        .entries
        .choose(&mut config, loaded, draft, |function| {
            (limits.resident(function, shape.block, shared_bytes))
                .is_ok_and(|limit| shape.blocks() <= limit)
        });
    if draft.wants_names
        && let Some(shared) = kernel.shared_arrays()
    {
        function.learn_names(&draft.names, shared);
    }
    let operation = Operation::Launch {
        function: Cow::Borrowed(function),
        config,
        parameters: Cow::Borrowed(&draft.bytes),
    };
    // SAFETY: the caller's promise covers the arguments, and the fault record outlives its stream's work.
    unsafe { work.enqueue(queue.lane, operation, &draft.accesses)? };
    if recording.is_some()
        && let Some(recording) = work.recordings.current()
    {
        recording.join_last(copies);
        recording.describe_last(|| describe(loaded, draft));
    }
    if loaded.hidden.is_some() && recording.is_none() {
        work.schedule.lanes[queue.lane].last_launch = work.schedule.count;
    }
    Ok(())
}

#[cold]
fn describe(loaded: &Loaded, draft: &Draft) -> Launched {
    let is_bare = |index| draft.addresses.iter().any(|&(known, _)| known == index);
    let others = (0..draft.accesses.len()).filter(|&index| !is_bare(index));
    let statics = loaded.statics.iter().flat_map(|statics| &statics.initial);
    let statics = statics.map(|(start, bytes)| Span {
        start: *start,
        end: start + bytes.len() as u64,
    });
    Launched {
        name: loaded.name.clone(),
        digest: loaded.entries.general.digest(),
        addresses: draft.addresses.iter().map(|&(_, offset)| offset).collect(),
        immovable: others.map(|index| draft.accesses[index].span).collect(),
        statics: statics.collect(),
    }
}
