//! Freeing memory after the work that uses it, and finding room for more.
//!
//! Pooled memory is freed in stream order, and the host does not wait. For all other memory it does.

use core::mem::take;
use core::ptr::NonNull;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use super::{Context, State};
use crate::host::backend::Stream;
use crate::host::backend::memory::Memory;
use crate::host::error::{Error, Result};
use crate::host::order::history::{Access, Tenure};

/// The most pinned memory that is kept for later downloads.
const STAGING_BYTES: usize = 256 << 20;

/// The memory of dropped allocations that is not free yet.
#[derive(Default)]
pub struct Leftovers {
    /// Frees what several streams use, so that none of those has to wait for another.
    stream: Option<Arc<dyn Stream>>,
    /// The history and the address of pooled memory whose release could not be queued, as during a capture.
    postponed: Vec<(usize, u64)>,
    /// What another library's graph may use. It stays until the device is dropped.
    kept: Vec<Memory>,
    staging: Vec<Memory>,
}

fn staging_bytes(memory: &Memory) -> usize {
    match memory {
        Memory::Staging(_, bytes) => *bytes,
        _ => 0,
    }
}

impl Context {
    /// Calls `allocate`. If there is no room, trims the pool and calls it again.
    pub fn with_room<T>(&self, allocate: impl Fn() -> Result<Option<T>>) -> Result<Option<T>> {
        match allocate()? {
            None if self.backend.pool().is_some() => self.trim().and_then(|()| allocate()),
            found => Ok(found),
        }
    }

    /// Gives the operating system all pooled memory that no buffer has. That takes a wait for every stream.
    pub fn trim(&self) -> Result<()> {
        let Some(pool) = self.backend.pool() else {
            return Ok(());
        };
        let mut state = self.lock();
        self.free_postponed(&mut state);
        let lanes = state.work.schedule.lanes.iter();
        let streams = lanes.map(|(_, lane)| lane.stream.clone());
        let streams: Vec<_> = streams.chain(state.leftovers.stream.clone()).collect();
        drop(state);
        for stream in streams {
            if !stream.is_capturing()? {
                stream.synchronize()?;
            }
        }
        pool.trim();
        Ok(())
    }

    /// Pinned memory for a download of `bytes`, and its size. Making any is slow, so it is mostly an earlier download's.
    pub fn staging(&self, bytes: usize) -> Result<Option<(NonNull<u8>, usize)>> {
        let size = match bytes {
            ..=STAGING_BYTES => bytes.next_power_of_two(),
            _ => bytes,
        };
        let fits = |memory: &mut Memory| staging_bytes(memory) == size;
        let spare = self.lock().leftovers.staging.extract_if(.., fits).next();
        Ok(match spare {
            Some(Memory::Staging(start, _)) => Some((start, size)),
            _ => (self.backend.allocate_pinned(size)?).map(|start| (start, size)),
        })
    }

    /// Frees an allocation that was made on the lane `home`, and closes its history.
    ///
    /// # Safety
    ///
    /// No more work on the memory may be queued.
    pub unsafe fn reclaim(&self, key: usize, memory: Memory, home: usize) {
        let mut state = self.lock();
        let mut must_keep = state.work.schedule.histories[key].tenure == Tenure::Captured;
        match memory {
            Memory::Nothing => return state.work.schedule.close_history(key),
            Memory::Pooled(address) if !must_keep => {
                if self
                    .queue_free(&mut state, key, address, Some(home))
                    .is_err()
                {
                    state.leftovers.postponed.push((key, address));
                }
                return self.free_postponed(&mut state);
            }
            _ if must_keep => {}
            _ => {
                drop(state);
                // Waiting makes the context current, which an owner may need and forget.
                let also = matches!(memory, Memory::Foreign { .. }).then_some(home);
                // A fault in that work stays with its stream, for the next wait there.
                let waits = self.wait_for(&Access::to_all(key), also);
                must_keep =
                    (waits.iter()).any(|(waited, _)| matches!(waited, Err(Error::Capturing)));
                state = self.lock();
            }
        }
        state.work.schedule.close_history(key);
        let leftovers = &mut state.leftovers;
        let staged = leftovers.staging.iter().chain([&memory]).map(staging_bytes);
        let staged: usize = staged.sum();
        if must_keep {
            leftovers.kept.push(memory);
        } else if staging_bytes(&memory) > 0 && staged <= STAGING_BYTES {
            leftovers.staging.push(memory);
        } else {
            drop(state);
            // SAFETY: its work has been waited for.
            unsafe { memory.free(&*self.backend) };
        }
    }

    /// Queues the release of pooled memory after all its uses: on the stream that has them, if only one does.
    fn queue_free(
        &self,
        state: &mut State,
        key: usize,
        address: u64,
        home: Option<usize>,
    ) -> Result<()> {
        let (schedule, all) = (&mut state.work.schedule, Access::to_all(key));
        let first = schedule.conflicts(&all).next().map(|point| point.lane);
        let is_only = |lane: &usize| schedule.conflicts(&all).all(|point| point.lane == *lane);
        let stream = match first.or(home).filter(is_only) {
            Some(lane) => {
                schedule.lanes[lane].stream.refuse_capture()?;
                &schedule.lanes[lane].stream
            }
            None => {
                let stream = match &mut state.leftovers.stream {
                    Some(stream) => stream,
                    none => none.insert(self.backend.stream(0)?),
                };
                for lane in schedule.lanes_before(&all, None) {
                    schedule.lanes[lane].hold_back(&**stream)?;
                }
                &*stream
            }
        };
        let pool = self.backend.pool().expect("the memory is from it");
        // SAFETY: each use has ended, or comes before this point of the stream.
        unsafe { pool.free(address, &**stream) };
        schedule.close_history(key);
        Ok(())
    }

    fn free_postponed(&self, state: &mut State) {
        while let Some(&(key, address)) = state.leftovers.postponed.last()
            && self.queue_free(state, key, address, None).is_ok()
        {
            state.leftovers.postponed.pop();
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let leftovers = take(&mut self.lock().leftovers);
        // Dropping a stream waits for it.
        drop(leftovers.stream);
        let postponed =
            (leftovers.postponed.into_iter()).map(|(_, address)| Memory::Pooled(address));
        for memory in postponed.chain(leftovers.kept).chain(leftovers.staging) {
            // SAFETY: each queue has waited for its work, and none is left.
            unsafe { memory.free(&*self.backend) };
        }
        if let Some(pool) = self.backend.pool() {
            pool.trim();
        }
    }
}
