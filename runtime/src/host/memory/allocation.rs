//! An allocation: memory that is freed only after the work that uses it has ended.

use core::mem::replace;
use std::sync::{Arc, Weak};

use crate::host::backend::ALIGNMENT;
use crate::host::backend::memory::Memory;
use crate::host::error::{Error, Result};
use crate::host::order::history::{Access, Mode, Tenure};
use crate::host::order::spans::Span;
use crate::host::queue::Queue;

pub struct Allocation {
    /// The stream that made it.
    pub queue: Arc<Queue>,
    /// The key of the allocation's history in the schedule.
    pub key: usize,
    memory: Memory,
}

/// The size of `len` elements in bytes, and the error to return if they cannot be allocated.
pub fn size_of_elements<T>(len: usize) -> Result<(usize, Error)> {
    const {
        assert!(
            align_of::<T>() <= ALIGNMENT,
            "a buffer's elements can be aligned to at most 256 bytes"
        )
    };
    let no_room = Error::OutOfMemory {
        count: len,
        size: size_of::<T>(),
    };
    // Count a zero-sized element as one byte here. That keeps every length below 2^63, which `Out` relies on.
    match len.checked_mul(size_of::<T>().max(1)) {
        Some(bytes) if bytes <= isize::MAX as usize => Ok((len * size_of::<T>(), no_room)),
        _ => Err(no_room),
    }
}

impl Allocation {
    pub fn new(queue: &Arc<Queue>, memory: Memory) -> Arc<Self> {
        Arc::new_cyclic(|allocation: &Weak<Self>| {
            let schedule = &mut queue.context.lock().work.schedule;
            let key = schedule.open_history(Some(allocation.clone()), Tenure::Ours);
            Self {
                queue: queue.clone(),
                key,
                memory,
            }
        })
    }

    /// Allocates device memory for work on `queue`, and returns it with its address. Returns `None` if there is no
    /// room.
    pub fn on_device(
        queue: &Arc<Queue>,
        bytes: usize,
        may_pool: bool,
    ) -> Result<Option<(Arc<Self>, u64)>> {
        let (context, stream) = (&queue.context, &*queue.stream);
        let pool = match context.backend.pool() {
            // During a capture, a pooled allocation would become a node of the graph, and would exist only during a
            // replay.
            Some(pool) if may_pool && !stream.is_capturing()? => pool,
            _ => {
                let address = context.with_room(|| context.backend.allocate(bytes))?;
                return Ok(
                    address.map(|address| (Self::new(queue, Memory::Device(address)), address))
                );
            }
        };
        let address = context.with_room(|| pool.allocate(bytes, stream))?;
        Ok(address.map(|address| {
            let allocation = Self::new(queue, Memory::Pooled(address));
            allocation.arrives(address, bytes);
            (allocation, address)
        }))
    }

    /// Wraps memory that another library still owns. A graph cannot keep such memory alive, so its history holds no
    /// reference to the allocation. Other streams wait for it as after [`arrives`](Self::arrives).
    pub fn borrowed(queue: &Arc<Queue>, start: u64, bytes: usize) -> Self {
        let schedule = &mut queue.context.lock().work.schedule;
        let borrowed = Self {
            queue: queue.clone(),
            key: schedule.open_history(None, Tenure::Borrowed),
            memory: Memory::Nothing,
        };
        schedule.histories[borrowed.key].home = queue.lane;
        schedule.note(
            queue.lane,
            &[borrowed.access(start, bytes, Mode::Reset)],
            true,
        );
        borrowed
    }

    /// Notes that the bytes become valid at the current end of the allocation's stream, so that other streams wait
    /// for that point before they use them.
    pub fn arrives(&self, start: u64, bytes: usize) {
        let schedule = &mut self.queue.context.lock().work.schedule;
        schedule.note(
            self.queue.lane,
            &[self.access(start, bytes, Mode::Reset)],
            true,
        );
    }

    #[inline]
    pub fn access(&self, start: u64, bytes: usize, mode: Mode) -> Access {
        Access {
            allocation: self.key,
            span: Span {
                start,
                end: start + bytes as u64,
            },
            mode,
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let (queue, memory) = (&self.queue, replace(&mut self.memory, Memory::Nothing));
        // SAFETY: no buffer refers to the allocation any more, so no more work on it can be queued.
        unsafe { queue.context.reclaim(self.key, memory, queue.lane) };
    }
}
