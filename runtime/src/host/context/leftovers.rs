//! Freeing memory once the work that uses it has ended, and making room when an allocation fails.
//!
//! Pooled memory is freed in stream order, so the host does not wait. Freeing any other memory makes the host wait.

use core::mem::take;
use core::ptr::NonNull;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use super::{Context, State};
use crate::host::backend::Stream;
use crate::host::backend::memory::Memory;
use crate::host::error::{Error, Result};
use crate::host::order::history::{Access, Tenure};

/// The maximum amount of pinned memory that is cached for later awaited downloads.
const STAGING_BYTES: usize = 256 << 20;

/// The memory of dropped allocations that has not been freed yet.
#[derive(Default)]
pub struct Leftovers {
    /// A stream that frees memory which several streams have used, so that those streams need not wait for each
    /// other.
    stream: Option<Arc<dyn Stream>>,
    /// The history key and the address of pooled memory whose release could not be queued yet, for example during a
    /// capture.
    postponed: Vec<(usize, u64)>,
    /// Memory that another library's graph may use. It stays allocated until the device is dropped.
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

    /// Returns the pool's unused memory to the system. This first waits for every stream, so that queued frees take
    /// effect.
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

    /// Pinned memory for a download of `bytes`, and its actual size. Allocating pinned memory is slow, so this
    /// reuses that of an earlier download where it can.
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
                // Always wait on the home stream for foreign memory. The wait makes the context current, and the
                // owner's destructor may need that without doing it itself.
                let also = matches!(memory, Memory::Foreign { .. }).then_some(home);
                // These waits collect no fault. A fault stays with its stream, for the next wait there.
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
            // SAFETY: all work on the memory has been waited for.
            unsafe { memory.free(&*self.backend) };
        }
    }

    /// Queues the release of pooled memory after all its uses. If those are on one stream, the release goes on that
    /// stream, and otherwise on the stream in `Leftovers`.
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
        // SAFETY: each use of the memory has ended, or is ordered before this point of the stream.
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
            // SAFETY: every queue holds the context, so all have been dropped, and each waited for its work.
            unsafe { memory.free(&*self.backend) };
        }
        if let Some(pool) = self.backend.pool() {
            pool.trim();
        }
    }
}
