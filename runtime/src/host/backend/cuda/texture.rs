//! A texture as the driver has it: a CUDA array, and a texture object that samples it.

use core::ffi::c_uint;
use core::ptr::null;

use warpsmith_abi::texture::{AddressMode, Channel, Description, Filter};

use super::abi::{
    ArrayDescriptor, Copy3d, NORMALIZED_COORDINATES, Pitched3d, ResourceDescriptor,
    TextureDescriptor, status,
};
use super::context::Context;
use super::driver::{get, unless};
use crate::host::backend::handle::Handle;
use crate::host::backend::texture::Texture;
use crate::host::error::Result;

/// Creates the array and the texture object. Returns `None` if there is no room.
pub fn allocate(context: &Context, description: &Description) -> Result<Option<Texture>> {
    let driver = context.bind()?;
    // SAFETY: the context is current, and the driver copies the descriptor.
    let array = get(|array| unsafe { driver.cuArray3DCreate_v2(array, &array_of(description)) });
    let Some(array) = unless(status::OUT_OF_MEMORY, array)? else {
        return Ok(None);
    };
    let (resource, sampler) = (ResourceDescriptor::of_array(array), sampler_of(description));
    // SAFETY: the array is live, and the resource view may be null.
    let object =
        get(|object| unsafe { driver.cuTexObjectCreate(object, &resource, &sampler, null()) });
    if object.is_err() {
        // SAFETY: nothing has used the array.
        context.release(|driver| unsafe { driver.cuArrayDestroy(array) });
    }
    Ok(Some(Texture::new(object?, array as u64, description)))
}

/// # Safety
///
/// The texture must be from [`allocate`], and nothing may use it any more.
pub unsafe fn free(context: &Context, texture: &Texture) {
    // SAFETY: the caller's promise.
    unsafe {
        context.release(|driver| driver.cuTexObjectDestroy(texture.object));
        context.release(|driver| driver.cuArrayDestroy(texture.array as Handle));
    }
}

/// Describes a copy into the whole texture. `from` builds the source from the pitch and height of tightly packed
/// texels.
pub fn copy_to(texture: &Texture, from: impl FnOnce(usize, usize) -> Pitched3d) -> Copy3d {
    let extents @ [pitch, height, _] = texture.extents;
    Copy3d {
        from: from(pitch, height),
        to: Pitched3d::in_array(texture.array as Handle),
        extents,
    }
}

fn array_of(description: &Description) -> ArrayDescriptor {
    ArrayDescriptor {
        // The driver infers the number of dimensions from the extents that are zero.
        extents: [0, 1, 2].map(|k: usize| description.axes.get(k).map_or(0, |axis| axis.extent)),
        format: match description.format.channel {
            Channel::U8 => 0x01,
            Channel::U16 => 0x02,
            Channel::F32 => 0x20,
        },
        channels: description.format.channels as c_uint,
        flags: 0,
    }
}

/// The driver's form of the sampler. No flag is set for integer texels, so the driver's default reads them as
/// floats from 0 to 1.
fn sampler_of(description: &Description) -> TextureDescriptor {
    // Clamp the axes that the texture lacks, because a filter could otherwise blend in the border along them.
    let mode = |k: usize| match description.axes.get(k).map(|axis| axis.address_mode) {
        Some(AddressMode::Wrap) => 0,
        Some(AddressMode::Clamp) | None => 1,
        Some(AddressMode::Mirror) => 2,
        Some(AddressMode::Border) => 3,
    };
    TextureDescriptor {
        address_modes: [0, 1, 2].map(mode),
        filter: match description.filter {
            Filter::Point => 0,
            Filter::Linear => 1,
        },
        flags: match description.normalized {
            true => NORMALIZED_COORDINATES,
            false => 0,
        },
        ..TextureDescriptor::default()
    }
}
