//! Stream-ordered allocation. Memory is overwritten when its stream reaches the allocation, and is gone when a stream
//! reaches its release, so work that is not ordered between the two goes wrong.
//!
//! The log says ` grows` of a call for which a pool goes to the operating system, and ` shrinks` where it gives some back.

use std::env;

use crate::memory::access;
use crate::state::{Context, Driver, Handle};
use crate::status::{INVALID_VALUE, NOT_SUPPORTED, OUT_OF_MEMORY, Status, require};
use crate::work::{Position, Work};

const RELEASE_THRESHOLD: u32 = 4;
const RESERVED_BYTES: u32 = 5;
const USED_BYTES: u32 = 7;
/// The pool of a device that nobody has to create.
pub const DEFAULT_POOL: Handle = 0;
/// How much of a new allocation is overwritten.
const JUNK_BYTES: usize = 1 << 16;

#[derive(Default)]
pub struct Pool {
    threshold: u64,
    /// What it has from the operating system: the bytes that are used, being freed, or idle.
    reserved: u64,
    used: u64,
    idle: u64,
}

/// Memory whose release is queued.
pub struct Freeing {
    pool: Handle,
    address: u64,
    bytes: usize,
    /// Just after the release.
    end: Position,
}

pub fn are_supported() -> bool {
    env::var_os("STAND_IN_POOLS").is_none_or(|value| value != "0")
}

impl Pool {
    /// Returns whether it had any to give back.
    fn shrink_to(&mut self, bytes: u64) -> bool {
        let released = self.reserved.saturating_sub(bytes).min(self.idle);
        (self.reserved, self.idle) = (self.reserved - released, self.idle - released);
        released > 0
    }
}

impl Context {
    fn pool(&mut self, pool: Handle) -> Status<&mut Pool> {
        require(are_supported(), NOT_SUPPORTED)?;
        self.pools.entry(DEFAULT_POOL).or_default();
        self.pools.get_mut(&pool).ok_or(INVALID_VALUE)
    }

    /// The bytes that neither an allocation nor a pool has.
    pub fn room(&self) -> u64 {
        let idle = self.pools.values().map(|pool| pool.idle).sum();
        self.gpu.available_memory().saturating_sub(idle)
    }

    /// Notes that an allocation has been freed at once, in case it is a pool's.
    pub fn return_to_pool(&mut self, address: u64, bytes: usize) {
        if let Some(pool) =
            (self.pooled.remove(&address)).and_then(|pool| self.pools.get_mut(&pool))
        {
            (pool.used, pool.idle) = (pool.used - bytes as u64, pool.idle + bytes as u64);
        }
    }

    /// Frees the memory whose release has run.
    pub fn finish_frees(&mut self) {
        for freeing in std::mem::take(&mut self.freeing) {
            if self.has_passed(freeing.end) {
                self.gpu.free(freeing.address).expect("it is freed once");
                self.pools.entry(freeing.pool).or_default().idle += freeing.bytes as u64;
            } else {
                self.freeing.push(freeing);
            }
        }
    }

    /// Neither becomes a node of a graph here.
    fn check_ordinary(&mut self, stream: Handle) -> Status {
        self.stream(stream)?.forbid_in_capture(NOT_SUPPORTED)
    }
}

impl Driver {
    /// Every wait makes the pools give back what is beyond their thresholds.
    pub fn shrink_pools(&mut self) -> Status {
        let pools = self.context()?.pools.values_mut();
        if pools
            .map(|pool| pool.shrink_to(pool.threshold))
            .filter(|&it| it)
            .count()
            > 0
        {
            self.control.note(|| " shrinks".to_owned());
        }
        Ok(())
    }

    fn allocate_in_order(&mut self, bytes: usize, pool: Handle, stream: Handle) -> Status<u64> {
        let context = self.context()?;
        let idle = context.pool(pool)?.idle;
        context.check_ordinary(stream)?;
        require(bytes > 0, INVALID_VALUE)?;
        // What this stream has freed is ready for it at once.
        let fits = |old: &Freeing| (old.pool, old.end.stream, old.bytes) == (pool, stream, bytes);
        let (address, taken, grown) = match context.freeing.iter().position(fits) {
            Some(index) => (context.freeing.swap_remove(index).address, 0, 0),
            None => {
                let taken = idle.min(bytes as u64);
                require(bytes as u64 - taken <= context.room(), OUT_OF_MEMORY)?;
                let address = context.gpu.allocate(bytes).map_err(|_| OUT_OF_MEMORY)?;
                (address, taken, bytes as u64 - taken)
            }
        };
        context.allocations.insert(address, bytes);
        context.pooled.insert(address, pool);
        let pool = context.pool(pool)?;
        (pool.used, pool.idle, pool.reserved) = (
            pool.used + bytes as u64,
            idle - taken,
            pool.reserved + grown,
        );
        let junk = access("allocate", move |gpu| {
            gpu.fill(address, 0xcd, bytes.min(JUNK_BYTES))
        });
        context.enqueue(stream, junk)?;
        if grown > 0 {
            self.control.note(|| " grows".to_owned());
        }
        Ok(address)
    }
}

calls! {
    fn cuMemPoolCreate(driver, pool: *mut Handle, properties: *const [u32; 22]) {
        let handle = driver.new_handle();
        let context = driver.context()?;
        require(are_supported(), NOT_SUPPORTED)?;
        // Pinned memory, with no handles to export, on this device; and zeros.
        let (ours, rest) = (*properties).split_at(4);
        require(ours == [1, 0, 1, context.device as u32] && rest == [0; 18], INVALID_VALUE)?;
        context.pools.insert(handle, Pool::default());
        *pool = handle;
        Ok(())
    }

    fn cuMemPoolSetAttribute(driver, pool: Handle, attribute: u32, value: *const u64) {
        require(attribute == RELEASE_THRESHOLD, INVALID_VALUE)?;
        driver.context()?.pool(pool).map(|pool| pool.threshold = *value)
    }

    fn cuMemPoolGetAttribute(driver, pool: Handle, attribute: u32, value: *mut u64) {
        let pool = driver.context()?.pool(pool)?;
        *value = match attribute {
            RELEASE_THRESHOLD => pool.threshold,
            RESERVED_BYTES => pool.reserved,
            USED_BYTES => pool.used,
            _ => return Err(INVALID_VALUE),
        };
        Ok(())
    }

    fn cuMemPoolTrimTo(driver, pool: Handle, bytes_to_keep: u64) {
        if driver.context()?.pool(pool)?.shrink_to(bytes_to_keep) {
            driver.control.note(|| " shrinks".to_owned());
        }
        Ok(())
    }

    fn cuMemAllocAsync(driver, address: *mut u64, bytes: usize, stream: Handle) {
        driver.allocate_in_order(bytes, DEFAULT_POOL, stream).map(|new| *address = new)
    }

    fn cuMemAllocFromPoolAsync(driver, address: *mut u64, bytes: usize, pool: Handle, stream: Handle) {
        require(pool != DEFAULT_POOL, INVALID_VALUE)?;
        driver.allocate_in_order(bytes, pool, stream).map(|new| *address = new)
    }

    fn cuMemFreeAsync(driver, address: u64, stream: Handle) {
        let context = driver.context()?;
        context.check_ordinary(stream)?;
        let pool = context.pooled.remove(&address).ok_or(INVALID_VALUE)?;
        let bytes = context.allocations.remove(&address).ok_or(INVALID_VALUE)?;
        context.pool(pool)?.used -= bytes as u64;
        context.enqueue(stream, Work::new("free", |_| Ok(())))?;
        let end = context.end(stream)?;
        context.freeing.push(Freeing { pool, address, bytes, end });
        Ok(())
    }
}
