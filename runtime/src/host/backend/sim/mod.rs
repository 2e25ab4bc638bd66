//! The simulator as a device. Each operation runs to its end inside the call that queues it, which is one valid
//! order for streams.

mod machine;
mod module;
mod stream;

use core::alloc::Layout;
use core::ptr::NonNull;
use core::sync::atomic::Ordering;
use std::alloc;
use std::collections::BTreeMap;
use std::prelude::rust_2024::*;
use std::sync::{Arc, Mutex, MutexGuard};

use warpsmith_abi::tensor_map;
use warpsmith_abi::texture::Description;
use warpsmith_sim::{Counters, Gpu, Launch, MemoryError};

use super::handle::Handle;
use super::texture::Texture;
use super::{ALIGNMENT, Backend, Event, Module, Stream};
use crate::host::error::{Error, Result};
use crate::host::lock::lock;
use crate::host::properties::Properties;
use machine::Machine;

pub struct Simulated {
    machine: Arc<Machine>,
    properties: Properties,
}

impl Simulated {
    pub fn new(limits: warpsmith_sim::Properties, options: Launch) -> Self {
        let has_clusters = limits.compute_capability >= (9, 0);
        Self {
            properties: Properties {
                name: limits.name.clone(),
                is_simulator: true,
                compute_capability: limits.compute_capability,
                memory: limits.memory,
                max_block: limits.max_block,
                max_grid: limits.max_grid,
                max_threads_per_block: limits.max_threads_per_block,
                shared_per_block: limits.shared_per_block,
                shared_per_block_opt_in: limits.shared_per_block_opt_in,
                multiprocessors: limits.multiprocessors,
                threads_per_multiprocessor: limits.threads_per_multiprocessor,
                blocks_per_multiprocessor: limits.blocks_per_multiprocessor,
                shared_per_multiprocessor: limits.shared_per_multiprocessor,
                cooperative_launch: true,
                max_cluster_blocks: if has_clusters {
                    limits.max_cluster_blocks
                } else {
                    0
                },
                priorities: -5..=0,
            },
            machine: Arc::new(Machine {
                gpu: Gpu::with_properties(limits),
                stack_bytes: options.stack_bytes.into(),
                options,
                lost: Mutex::default(),
                counters: Mutex::default(),
            }),
        }
    }

    pub fn checks(&self) -> bool {
        self.machine.options.check
    }

    /// The sums for each kernel, if the device counts.
    pub fn counters(&self) -> Option<MutexGuard<'_, BTreeMap<String, Counters>>> {
        let machine = &self.machine;
        machine.options.counters.then(|| lock(&machine.counters))
    }
}

impl Backend for Simulated {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn context(&self) -> Option<Handle> {
        None
    }

    fn reserve_stack(&self, bytes: usize) -> Result<()> {
        self.machine.stack_bytes.fetch_max(bytes, Ordering::Relaxed);
        Ok(())
    }

    fn available_memory(&self) -> Result<u64> {
        self.machine.in_turn(|gpu| Ok(gpu.available_memory()))
    }

    fn allocate(&self, bytes: usize) -> Result<Option<u64>> {
        self.machine.in_turn(|gpu| match gpu.allocate(bytes) {
            Err(MemoryError::OutOfMemory { .. }) => Ok(None),
            result => result.map(Some),
        })
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Option<NonNull<u8>>> {
        let layout = Layout::from_size_align(bytes, ALIGNMENT).ok();
        // SAFETY: no size is zero.
        Ok(layout.and_then(|layout| NonNull::new(unsafe { alloc::alloc(layout) })))
    }

    fn allocate_texture(&self, description: &Description) -> Result<Option<Texture>> {
        let Some(array) = self.allocate(description.bytes())? else {
            return Ok(None);
        };
        let object = self.machine.gpu.create_texture(array, description.clone());
        let object = object.map_err(|error| Error::Simulator(error.to_string()))?;
        Ok(Some(Texture::new(object, array, description)))
    }

    fn encode_tensor_map(
        &self,
        description: &tensor_map::Description,
    ) -> Result<[u8; tensor_map::SIZE]> {
        description.encode().map_err(Error::TensorMap)
    }

    unsafe fn free_texture(&self, texture: &Texture) {
        // The object is live, so this cannot fail.
        let _ = self.machine.gpu.destroy_texture(texture.object);
        // SAFETY: the caller's promise.
        unsafe { self.free(texture.array) }
    }

    fn declare_padding(&self, address: u64, bytes: usize, element: fn() -> Vec<bool>) {
        if self.checks() {
            // This fails only for memory that the simulator does not know, and the checker has nothing to report on
            // that.
            let _ = self.machine.gpu.declare_padding(address, bytes, &element());
        }
    }

    unsafe fn free(&self, address: u64) {
        // The address is live, so this cannot fail.
        let _ = self.machine.gpu.free(address);
    }

    unsafe fn free_pinned(&self, start: NonNull<u8>, bytes: usize) {
        // SAFETY: this is the layout that it was allocated with.
        unsafe {
            alloc::dealloc(
                start.as_ptr(),
                Layout::from_size_align_unchecked(bytes, ALIGNMENT),
            )
        }
    }

    fn stream(&self, _priority: i32) -> Result<Arc<dyn Stream>> {
        Ok(self.machine.clone())
    }

    fn event(&self, _timing: bool) -> Result<Arc<dyn Event>> {
        Ok(Arc::new(stream::SimEvent::new(self.machine.clone())))
    }

    fn load(&self, ptx: &str) -> Result<Box<dyn Module>> {
        let module = self
            .machine
            .gpu
            .load(ptx)
            .map_err(|error| Error::Module(error.to_string()))?;
        Ok(Box::new(module::SimModule(self.machine.clone(), module)))
    }
}
