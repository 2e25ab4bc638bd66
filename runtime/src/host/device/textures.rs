//! The methods of `Device` that make and fill textures.

use super::Device;
use crate::Texel;
use crate::host::error::Result;
use crate::host::memory::buffer::Buffer;
use crate::host::memory::texture::TextureObject;
use crate::host::sampler::Sampler;

/// Textures.
impl Device {
    /// Creates a texture from a copy of `texels`, in which x varies fastest.
    pub fn texture<T: Texel, const D: usize>(
        &self,
        texels: &[T],
        shape: [usize; D],
        sampler: Sampler<D>,
    ) -> Result<TextureObject<T, D>> {
        let mut texture = TextureObject::allocate(&self.0, texels.len(), shape, sampler)?;
        texture.upload(texels)?;
        Ok(texture)
    }

    /// Creates a texture, and queues a copy into it on this stream from a buffer of this device.
    ///
    /// This fails while a graph is being recorded, because the texture would be empty until the first replay.
    pub fn texture_from<T: Texel, const D: usize>(
        &self,
        texels: &Buffer<T>,
        shape: [usize; D],
        sampler: Sampler<D>,
    ) -> Result<TextureObject<T, D>> {
        drop(self.0.context.lock_to("make a texture")?);
        let mut texture = TextureObject::allocate(&self.0, texels.len(), shape, sampler)?;
        texture.copy_from(texels)?;
        Ok(texture)
    }

    /// Queues a copy of a buffer into a texture on this stream. The number of texels must match.
    pub fn copy_to_texture<T: Texel, const D: usize>(
        &self,
        from: &Buffer<T>,
        to: &mut TextureObject<T, D>,
    ) -> Result<()> {
        to.copy_on(&self.0, from)
    }
}
