//! The little that the GPU and the simulator must each provide. Everything is checked above this:
//! no size is zero, every range lies within a live allocation, and every launch is within the limits.
//!
//! The traits are here, in `function` and in `memory`. They take the data in `handle`, `config`, `texture` and `operation`, and
//! `cuda` and `sim` implement them.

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

/// What both devices align an allocation to.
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
    /// Likewise, on the host.
    fn allocate_pinned(&self, bytes: usize) -> Result<Option<NonNull<u8>>>;
    /// Likewise, for a texture. Its texels are whatever the memory held.
    fn allocate_texture(&self, description: &Description) -> Result<Option<Texture>>;
    fn pool(&self) -> Option<&dyn Pool> {
        None
    }
    /// The bytes of a tensor map, whose description has been checked.
    fn encode_tensor_map(
        &self,
        description: &tensor_map::Description,
    ) -> Result<[u8; tensor_map::SIZE]>;
    /// Tells a checker that this memory holds padded elements. `element` says which bytes of one are padding.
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
    /// An event for which a thread waits asleep. For any other the driver may spin.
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

    /// Guards what would invalidate a capture, such as a wait.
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

    /// Waits for the stream, and has finished with `bytes` when it returns.
    fn write(&self, address: u64, bytes: &[u8]) -> Result<()>;
    /// Likewise, with all the texels of a texture.
    fn write_texture(&self, texture: &Texture, bytes: &[u8]) -> Result<()>;
    /// Likewise.
    fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()>;
    /// After an error too, it is safe to free what the stream's work used.
    fn synchronize(&self) -> Result<()>;
    /// Likewise, except that during a capture it gives [`Error::Capturing`] and has not waited.
    fn wait(&self) -> Result<()> {
        match self.is_capturing() {
            Ok(true) => Err(Error::Capturing),
            asked => self.synchronize().and(asked.map(drop)),
        }
    }
    /// Prepares these operations to be queued here as one.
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
    /// Both must be of one device, have timing, and be done. An earlier point gives zero.
    fn since(&self, start: &dyn Event) -> Result<Duration>;
}

pub trait Graph: Send {
    /// After an error, the graph is as it was.
    fn update(&mut self, operations: Vec<Operation<'static>>) -> Result<()>;

    /// # Safety
    ///
    /// As for [`Stream::enqueue`], with each operation.
    unsafe fn replay(&mut self, stream: &dyn Stream) -> Queued;
}

/// Loaded code, with its own copy of the statics in it. Unloading it waits for its launches.
pub trait Module: Send + Sync {
    /// A function keeps its module loaded. Reports call it `name`. Its launches lay their bytes out as
    /// `parameters` say.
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
