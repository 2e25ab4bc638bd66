//! The interface that the GPU and the simulator both implement. The layers above have done all the checking: no
//! size is zero, every range lies within a live allocation, and every launch is within the limits.
//!
//! The traits are in this file, `function` and `memory`. Their argument types are in `handle`, `config`, `texture`
//! and `operation`. `cuda` and `sim` implement them.

pub mod config;
pub mod cuda;
pub mod function;
pub mod handle;
pub mod memory;
pub mod operation;
#[cfg(feature = "sim")]
pub mod sim;
pub mod texture;

use core::any::Any;
use core::ptr::NonNull;
use core::time::Duration;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use warpsmith_abi::tensor_map;
use warpsmith_abi::texture::Description;
use warpsmith_ptx::Parameter;

use super::error::{Error, Result};
use super::properties::Properties;
use function::{Function, Queued};
use handle::Handle;
use memory::Pool;
use operation::Operation;
use texture::Texture;

/// The alignment of every allocation, on both the GPU and the simulator.
pub const ALIGNMENT: usize = 256;

pub trait Backend: Any + Send + Sync {
    fn properties(&self) -> &Properties;
    /// The driver's context, unless this is the simulator.
    fn context(&self) -> Option<Handle>;
    fn available_memory(&self) -> Result<u64>;
    /// Raises the stack of every thread to at least `bytes`.
    fn reserve_stack(&self, bytes: usize) -> Result<()>;
    /// The address of new memory, or `None` if there is no room.
    fn allocate(&self, bytes: usize) -> Result<Option<u64>>;
    /// Allocates page-locked host memory. Returns `None` if there is no room.
    fn allocate_pinned(&self, bytes: usize) -> Result<Option<NonNull<u8>>>;
    /// Allocates a texture with uninitialised texels. Returns `None` if there is no room.
    fn allocate_texture(&self, description: &Description) -> Result<Option<Texture>>;
    fn pool(&self) -> Option<&dyn Pool> {
        None
    }
    /// The bytes of a tensor map, whose description has been checked.
    fn encode_tensor_map(
        &self,
        description: &tensor_map::Description,
    ) -> Result<[u8; tensor_map::SIZE]>;
    /// Tells the checker that this memory holds elements with padding. `element` returns which bytes of an element
    /// are padding.
    fn declare_padding(&self, _address: u64, _bytes: usize, _element: fn() -> Vec<bool>) {}

    /// # Safety
    ///
    /// The address must be from `allocate` or from the pool, and nothing may use it any more.
    unsafe fn free(&self, address: u64);

    /// # Safety
    ///
    /// The memory must be from `allocate_pinned`, and nothing may use it any more.
    unsafe fn free_pinned(&self, start: NonNull<u8>, bytes: usize);

    /// # Safety
    ///
    /// The texture must be from `allocate_texture`, and nothing may use it any more.
    unsafe fn free_texture(&self, texture: &Texture);

    fn stream(&self, priority: i32) -> Result<Arc<dyn Stream>>;
    fn event(&self, timing: bool) -> Result<Arc<dyn Event>>;
    /// Creates an event whose waits put the thread to sleep. The driver may spin while it waits for an ordinary
    /// event.
    fn blocking_event(&self) -> Result<Arc<dyn Event>> {
        self.event(false)
    }
    fn load(&self, ptx: &str) -> Result<Box<dyn Module>>;
}

/// A queue, on which operations take effect in the order of the calls.
pub trait Stream: Send + Sync {
    fn handle(&self) -> Handle;

    /// Whether it is another library's, which may capture it.
    fn is_foreign(&self) -> bool {
        false
    }

    /// Whether its owner is capturing it: what is queued then goes into a graph, and does not run.
    fn is_capturing(&self) -> Result<bool> {
        Ok(false)
    }

    /// Fails if the stream is being captured. Call this before anything that would invalidate a capture, such as a
    /// wait.
    fn refuse_capture(&self) -> Result<()> {
        match self.is_capturing()? {
            true => Err(Error::Capturing),
            false => Ok(()),
        }
    }

    /// # Safety
    ///
    /// All memory that the operation touches must stay alive until the stream has been waited for.
    unsafe fn enqueue(&self, operation: &Operation) -> Queued;

    /// Copies `bytes` to the device, and waits for the stream, so that the copy is complete on return.
    fn write(&self, address: u64, bytes: &[u8]) -> Result<()>;
    /// Like `write`, for all the texels of a texture.
    fn write_texture(&self, texture: &Texture, bytes: &[u8]) -> Result<()>;
    /// Copies from the device into `bytes`, and waits for the stream, so that the copy is complete on return.
    fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()>;
    /// Waits for the stream. Even after an error, it is safe to free what the stream's work used.
    fn synchronize(&self) -> Result<()>;
    /// Like `synchronize`, but during a capture it returns [`Error::Capturing`] without waiting.
    fn wait(&self) -> Result<()> {
        match self.is_capturing() {
            Ok(true) => Err(Error::Capturing),
            asked => self.synchronize().and(asked.map(drop)),
        }
    }
    /// Builds a graph of these operations, to be replayed on this stream.
    fn graph(&self, operations: Vec<Operation<'static>>) -> Result<Box<dyn Graph>>;
}

/// A point in a stream.
pub trait Event: Any + Send + Sync {
    fn handle(&self) -> Handle;
    fn record(&self, stream: &dyn Stream) -> Result<()>;
    /// Makes the stream's later work wait for the point that is recorded now.
    fn hold_back(&self, stream: &dyn Stream) -> Result<()>;
    fn synchronize(&self) -> Result<()>;
    fn is_done(&self) -> Result<bool>;
    /// The time since `start`, or zero if this event fired first. Both events must belong to one device, have
    /// timing, and have fired.
    fn since(&self, start: &dyn Event) -> Result<Duration>;
}

pub trait Graph: Send {
    /// Replaces the operations. After an error, the graph is unchanged.
    fn update(&mut self, operations: Vec<Operation<'static>>) -> Result<()>;

    /// # Safety
    ///
    /// As for [`Stream::enqueue`], with each operation.
    unsafe fn replay(&mut self, stream: &dyn Stream) -> Queued;
}

/// Loaded code, with its own copy of the statics in it. Unloading it waits for its launches.
pub trait Module: Send + Sync {
    /// Looks up the kernel `entry`, which keeps the module loaded. Reports call the kernel `name`. `parameters`
    /// gives the layout of the parameter bytes in its launches.
    fn function(
        &self,
        entry: &str,
        name: &str,
        parameters: &[Parameter],
    ) -> Result<Arc<dyn Function>>;
    /// The address and the size of a variable.
    fn global(&self, name: &str) -> Result<(u64, usize)>;
}

/// The name and the parameters of each kernel in a cubin.
pub type Contents = Vec<(String, Vec<Parameter>)>;
