//! Texels on a device, in the layout that its texture unit reads.

use core::marker::PhantomData;
use core::{fmt, slice};
use std::sync::Arc;

use warpsmith_abi::texture::TextureError;

use super::allocation::Allocation;
use super::buffer::Buffer;
use crate::Texel;
use crate::host::backend::memory::Memory;
use crate::host::backend::operation::Operation;
use crate::host::backend::texture::Texture;
use crate::host::error::{Error, Result};
use crate::host::order::history::{Access, Mode};
use crate::host::queue::Queue;
use crate::host::sampler::Sampler;

/// A texture on the device: a CUDA array and its texture object. A launcher takes it for a
/// [`Texture`](crate::Texture) parameter. It comes from [`Device::texture`](crate::Device::texture) or
/// [`Device::texture_from`](crate::Device::texture_from).
///
/// It has its own copy of the texels. As with a [`Buffer`], any stream of the device can use it, and its own
/// methods run on the stream that made it. Dropping it waits for the work that uses it.
///
/// ```
/// use warpsmith::{Device, Sampler};
///
/// let device = Device::best()?;
/// let mut texture = device.texture(&[0u8, 50, 100, 150, 200, 250], [3, 2], Sampler::linear())?;
/// texture.copy_from(&device.filled(6, 255)?)?;
/// assert_eq!(texture.shape(), [3, 2]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
pub struct TextureObject<T, const D: usize> {
    pub(in crate::host) allocation: Arc<Allocation>,
    pub(in crate::host) raw: Texture,
    shape: [usize; D],
    texel: PhantomData<T>,
}

impl<T, const D: usize> TextureObject<T, D> {
    /// The number of texels along each axis.
    pub fn shape(&self) -> [usize; D] {
        self.shape
    }

    /// An access to the whole texture. Texels have no addresses, so the byte at address 0, which is in no buffer,
    /// represents them.
    pub(in crate::host) fn access(&self, mode: Mode) -> Access {
        self.allocation.access(0, 1, mode)
    }
}

impl<T: Texel, const D: usize> TextureObject<T, D> {
    /// Allocates an uninitialised texture. `len` is the number of texels that the caller will fill it with, and
    /// must match `shape`.
    pub(in crate::host) fn allocate(
        queue: &Arc<Queue>,
        len: usize,
        shape: [usize; D],
        sampler: Sampler<D>,
    ) -> Result<Self> {
        let description = sampler.describe(T::FORMAT, shape);
        description.check().map_err(Error::Texture)?;
        check_length(shape, len)?;
        let no_room = Error::OutOfMemory {
            count: len,
            size: size_of::<T>(),
        };
        let context = &queue.context;
        let raw = (context.with_room(|| context.backend.allocate_texture(&description))?)
            .ok_or(no_room)?;
        Ok(Self {
            allocation: Allocation::new(queue, Memory::Texture(raw)),
            raw,
            shape,
            texel: PhantomData,
        })
    }

    /// Overwrites the texels, after waiting for all work on them. Their number must match, and x varies fastest.
    pub fn upload(&mut self, texels: &[T]) -> Result<()> {
        check_length(self.shape, texels.len())?;
        // SAFETY: a texel has no padding, so every byte is initialised.
        let bytes = unsafe { slice::from_raw_parts(texels.as_ptr().cast(), size_of_val(texels)) };
        let (queue, access) = (&self.allocation.queue, self.access(Mode::Reset));
        let lent = queue.lend_to_host(&access)?;
        queue.stream.write_texture(&self.raw, bytes)?;
        lent.written(access.span);
        Ok(())
    }

    /// Queues a copy into the texture from a buffer of this device. The number of texels must match.
    #[doc(alias = "cudaMemcpy3DAsync")]
    pub fn copy_from(&mut self, texels: &Buffer<T>) -> Result<()> {
        self.copy_on(&self.allocation.queue, texels)
    }

    pub(in crate::host) fn copy_on(&self, queue: &Queue, texels: &Buffer<T>) -> Result<()> {
        if !queue.shares_context(&self.allocation.queue) {
            return Err(Error::OtherDevice("the texture"));
        }
        texels.check_usable_on(queue)?;
        check_length(self.shape, texels.len())?;
        let copy = Operation::CopyToTexture {
            to: self.raw,
            from: texels.address,
        };
        let accesses = [texels.access(Mode::Read), self.access(Mode::Overwrite)];
        // SAFETY: the copy covers the buffer and the texture, and no more.
        unsafe { queue.enqueue(copy, &accesses) }
    }
}

/// Checks that `shape` has `len` texels. The shape must already be within the limits, so that the product cannot
/// overflow.
fn check_length<const D: usize>(shape: [usize; D], len: usize) -> Result<()> {
    if shape.iter().product::<usize>() == len {
        return Ok(());
    }
    let shape = shape.to_vec();
    Err(Error::Texture(TextureError::Texels { shape, len }))
}

impl<T, const D: usize> fmt::Debug for TextureObject<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let texel = core::any::type_name::<T>();
        let device = &self.allocation.queue.context.properties().name;
        write!(f, "TextureObject<{texel}> of {:?} on {device}", self.shape)
    }
}
