//! The public handle of a loaded kernel.

use core::ffi::c_void;
use core::{fmt, ptr};
use std::sync::Arc;

use warpsmith_ptx::Parameter;

use super::grid::Grid;
use super::parameters::Parameters;
use super::send::send;
use super::validate::Limits;
use crate::host::backend::config::Shape;
use crate::host::backend::function::{BankWidth, CachePreference, FunctionAttributes};
use crate::host::context::State;
use crate::host::error::{Error, Result};
use crate::host::modules::bounded::Versions;
use crate::host::modules::loaded::Loaded;
use crate::host::order::history::Mode;
use crate::host::queue::Queue;

/// A kernel that is loaded on one device, like a `CUfunction`. It keeps its module loaded.
///
/// Get one from [`Module::function`](crate::Module::function), or for a `#[kernel]` from `name::function(&device)`.
#[derive(Clone)]
pub struct Function {
    pub(in crate::host) versions: Arc<Versions>,
    pub(in crate::host) queue: Arc<Queue>,
}

/// A kernel's theoretical occupancy: how much of a multiprocessor its resident blocks fill.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Occupancy {
    /// The number of threads in a block.
    pub threads_per_block: u32,
    /// The number of blocks that are resident on one multiprocessor.
    pub blocks_per_multiprocessor: u32,
    /// The resident warps as a fraction of the multiprocessor's maximum, from 0 to 1.
    pub fraction: f64,
}

impl Function {
    /// The name of the PTX entry, or the path of a `#[kernel]`.
    pub fn name(&self) -> &str {
        &self.versions.original.name
    }

    /// The parameters that a launch must set. A cubin gives only their offsets and sizes.
    pub fn signature(&self) -> &[Parameter] {
        &self.versions.original.parameters
    }

    /// The registers and memory that the kernel uses, as from `cudaFuncGetAttributes`.
    #[doc(alias = "cudaFuncGetAttributes")]
    pub fn attributes(&self) -> &FunctionAttributes {
        self.versions.original.entries.general.attributes()
    }

    /// Checks `grid` as a launch would, and returns the blocks and threads that the launch would have. Returns
    /// `None` if the grid has no elements.
    pub fn shape(&self, grid: Grid) -> Result<Option<Shape>> {
        let bounded = self.bounded_for(&grid)?;
        let loaded = bounded.as_deref().unwrap_or(&self.versions.original);
        let config = Limits::new(loaded, self.queue.context.properties()).validate(&grid)?;
        Ok(config.map(|config| config.shape))
    }

    /// The occupancy with the block size and shared memory of `grid`, as from
    /// `cudaOccupancyMaxActiveBlocksPerMultiprocessor`. Pass [`Grid::resident`] to get the best possible.
    #[doc(alias = "cudaOccupancyMaxActiveBlocksPerMultiprocessor")]
    pub fn occupancy(&self, grid: Grid) -> Result<Occupancy> {
        let (bounded, device) = (self.bounded_for(&grid)?, self.queue.context.properties());
        let loaded = bounded.as_deref().unwrap_or(&self.versions.original);
        let limits = Limits::new(loaded, device);
        limits.check_shared(grid.shared_bytes)?;
        let threads_per_block = limits.block(&grid)?.iter().product();
        let blocks = loaded
            .entries
            .general
            .occupancy(threads_per_block, grid.shared_bytes)?;
        let lanes = blocks * threads_per_block.next_multiple_of(32);
        Ok(Occupancy {
            threads_per_block,
            blocks_per_multiprocessor: blocks,
            fraction: f64::from(lanes) / f64::from(device.threads_per_multiprocessor),
        })
    }

    /// Sets the preferred split between shared memory and the L1 cache, like `cudaFuncSetCacheConfig`. It applies
    /// to all later launches of this kernel on this device.
    #[doc(alias = "cudaFuncSetCacheConfig")]
    pub fn set_cache_preference(&self, preference: CachePreference) -> Result<()> {
        self.versions.set_cache_preference(preference)
    }

    /// Sets the width of a shared memory bank, like the deprecated `cudaFuncSetSharedMemConfig`. It has no effect
    /// on any supported GPU, because their banks have a fixed width.
    #[doc(alias = "cudaFuncSetSharedMemConfig")]
    pub fn set_bank_width(&self, width: BankWidth) -> Result<()> {
        self.versions.set_bank_width(width)
    }

    /// Resets each writable `static` of a `#[kernel]` to its initial value on this device, after all work that uses
    /// it. Kernels that share a static with this one have all their statics reset too.
    ///
    /// A panic poisons these statics, and launches of the kernels fail until this is called.
    pub fn reset_statics(&self) -> Result<()> {
        let Some(statics) = &self.versions.original.statics else {
            return Ok(());
        };
        let access = statics.access(Mode::Reset);
        let lent = self.queue.lend_to_host(&access)?;
        for (address, bytes) in &statics.initial {
            self.queue.stream.write(*address, bytes)?;
        }
        lent.written(access.span);
        Ok(())
    }

    /// The `CUfunction`, which is valid while `self` lives, or `None` on the simulator.
    pub fn raw_handle(&self) -> Option<*mut c_void> {
        self.versions
            .original
            .entries
            .general
            .handle()
            .map(ptr::with_exposed_provenance_mut)
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    pub(in crate::host) unsafe fn launch_on(
        &self,
        queue: &Queue,
        grid: Grid,
        parameters: &Parameters,
    ) -> Result<()> {
        if !queue.shares_context(&self.queue) {
            return Err(Error::OtherDevice("the module"));
        }
        let State { work, draft, .. } = &mut *queue.context.lock();
        parameters.marshal(&self.versions.original, queue, draft)?;
        // SAFETY: the caller's promise.
        unsafe { send(&self.versions, queue, &grid, work, draft) }
    }

    fn bounded_for(&self, grid: &Grid) -> Result<Option<Arc<Loaded>>> {
        self.versions
            .bounded_for(grid.exact_block(), &*self.queue.context.backend)
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "Function `{}` on {}",
            self.name(),
            self.queue.context.properties().name
        )
    }
}
