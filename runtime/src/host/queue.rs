//! A device's queue of work, and the way back for a panic in it.

use core::ops::Range;
use core::slice;
use core::sync::atomic::AtomicU64;
use std::prelude::rust_2024::*;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use warpsmith_device::fault::Record;

use super::backend::Backend;
use super::error::{Error, Result};
use super::kernel::{Loaded, Modules};
use super::panic::Panic;

/// Launches are numbered from 1. This stands for the host, as the writer of a buffer.
pub const NO_LAUNCH: u64 = 0;
/// A launch's tag is its number, followed by this many bits that say which kernel it is.
const KERNEL_BITS: u32 = 20;

pub struct Queue {
    state: Mutex<State>,
    pub backend: Box<dyn Backend>,
    /// The address of the [`Record`] that a panicking kernel fills.
    pub fault_record: u64,
}

#[derive(Default)]
pub struct State {
    pub modules: Modules,
    pub kernels: Vec<Loaded>,
    pub ledger: Ledger,
    /// The parameters of a launch; kept so that launching does not allocate.
    pub bytes: Vec<u8>,
    /// The writers of the buffers that a launch may write.
    pub written: Vec<Arc<AtomicU64>>,
}

/// Which launches can be trusted.
#[derive(Default)]
pub struct Ledger {
    launched: u64,
    /// The last launch that has been waited for.
    settled: u64,
    spoiled: Vec<Spoiled>,
}

/// A launch that panicked, and those queued after it before anyone knew.
struct Spoiled {
    launches: Range<u64>,
    panic: Box<Panic>,
    /// The host threads that have been given the error.
    told: Vec<ThreadId>,
}

pub struct Locked<'a> {
    queue: &'a Queue,
    pub state: MutexGuard<'a, State>,
}

impl Queue {
    pub fn new(backend: Box<dyn Backend>) -> Result<Self> {
        let size = size_of::<Record>();
        let fault_record = backend
            .allocate(size)?
            .ok_or(Error::OutOfMemory { count: 1, size })?;
        let queue = Self {
            state: Mutex::default(),
            backend,
            fault_record,
        };
        queue.backend.zero(fault_record, size)?;
        Ok(queue)
    }

    pub fn lock(&self) -> Locked<'_> {
        Locked {
            queue: self,
            state: self.state.lock().unwrap_or_else(PoisonError::into_inner),
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let mut queue = self.lock();
        if queue.state.ledger.is_pending()
            && let Err(error) = queue.wait()
        {
            eprintln!("warpsmith: nothing collected this error: {error}");
        }
        drop(queue);
        self.backend.free(self.fault_record);
    }
}

impl Locked<'_> {
    /// Waits for all work, and returns its first panic.
    pub fn wait(&mut self) -> Result<()> {
        let Queue {
            backend,
            fault_record,
            ..
        } = self.queue;
        let State {
            kernels, ledger, ..
        } = &mut *self.state;
        if !ledger.is_pending() {
            return backend.synchronize();
        }
        // SAFETY: a record is integers only.
        let mut record: Record = unsafe { core::mem::zeroed() };
        // SAFETY: all its bytes are initialised, and any bits are valid.
        let bytes =
            unsafe { slice::from_raw_parts_mut((&raw mut record).cast(), size_of::<Record>()) };
        if let Err(error) = backend.read(*fault_record, bytes) {
            // After any other failure the record is still to be read.
            if let Error::Lost(_) = error {
                ledger.settled = ledger.launched;
            }
            return Err(error);
        }
        if record.claimed == 0 {
            ledger.settled = ledger.launched;
            return Ok(());
        }
        backend.zero(*fault_record, size_of::<Record>())?;
        let tag = record.report.launch;
        let kernel = kernels.get((tag % (1 << KERNEL_BITS)) as usize);
        let panic = Box::new(Panic::new(
            kernel.map_or("", |loaded| loaded.kernel.path),
            &record.report,
        ));
        ledger.spoiled.push(Spoiled {
            launches: tag >> KERNEL_BITS..ledger.launched + 1,
            panic: panic.clone(),
            told: vec![thread::current().id()],
        });
        ledger.settled = ledger.launched;
        Err(Error::Panic(panic))
    }

    pub fn check_readable(&mut self, writer: u64) -> Result<()> {
        self.state.ledger.check_readable(writer)
    }
}

impl Ledger {
    pub fn next_tag(&self, kernel: usize) -> u64 {
        (self.launched + 1) << KERNEL_BITS | kernel as u64
    }

    /// Returns the number of the launch.
    pub fn count_launch(&mut self) -> u64 {
        self.launched += 1;
        self.launched
    }

    /// Refuses to hand on what the launch `writer` wrote, if that cannot be trusted.
    pub fn check_readable(&mut self, writer: u64) -> Result<()> {
        self.spoiled(writer)
            .map_or(Ok(()), |spoiled| Err(spoiled.tell()))
    }

    /// A kernel may read what it writes. So a spoiled buffer is written again only by a host thread
    /// that knows of the panic, and not by one whose error another thread happened to collect.
    pub fn check_writable(&mut self, writer: u64) -> Result<()> {
        match self.spoiled(writer) {
            Some(spoiled) if !spoiled.told.contains(&thread::current().id()) => Err(spoiled.tell()),
            _ => Ok(()),
        }
    }

    fn is_pending(&self) -> bool {
        self.settled < self.launched
    }

    fn spoiled(&mut self, launch: u64) -> Option<&mut Spoiled> {
        let next = self
            .spoiled
            .partition_point(|spoiled| spoiled.launches.end <= launch);
        self.spoiled
            .get_mut(next)
            .filter(|spoiled| spoiled.launches.contains(&launch))
    }
}

impl Spoiled {
    fn tell(&mut self) -> Error {
        let thread = thread::current().id();
        if !self.told.contains(&thread) {
            self.told.push(thread);
        }
        Error::Spoiled(self.panic.clone())
    }
}
