//! The methods of `Device` that check a tensor map, or make one for a kernel that was compiled elsewhere.

use warpsmith_abi::tensor_map::{Description, GLOBAL_ALIGN};

use super::Device;
use crate::host::error::{Error, Result};
use crate::host::launch::value::Value;
use crate::host::memory::buffer::Buffer;
use crate::host::order::history::Mode;
use crate::host::tiles;

/// Tensor maps. A `#[kernel]` takes a [`TensorMap`](crate::TensorMap), for which the launcher encodes the map.
impl Device {
    /// Whether a launch on this device accepts the buffer, with these `[shape, strides]`, for a
    /// [`TensorMap`](crate::TensorMap) parameter. Use it to choose between such a kernel and a more general one.
    pub fn can_map<T, const D: usize>(&self, buffer: &Buffer<T>, axes: [[usize; D]; 2]) -> bool {
        self.require_tensor_maps().is_ok()
            && self.0.shares_context(buffer.queue())
            && tiles::accepts(buffer, axes)
    }

    /// Encodes a `CUtensorMap` argument through which a kernel reads `buffer`, like `cuTensorMapEncodeTiled`.
    ///
    /// The description's `address` is an offset in bytes from the start of the buffer. The tensor must end within
    /// the buffer.
    #[doc(alias = "cuTensorMapEncodeTiled")]
    pub fn tensor_map<T>(&self, buffer: &Buffer<T>, description: &Description) -> Result<Value> {
        self.encode(buffer, Mode::Read, description)
    }

    /// As [`tensor_map`](Self::tensor_map), for a kernel that may also write the buffer.
    pub fn tensor_map_mut<T>(
        &self,
        buffer: &mut Buffer<T>,
        description: &Description,
    ) -> Result<Value> {
        self.encode(buffer, Mode::Update, description)
    }

    fn require_tensor_maps(&self) -> Result<()> {
        match self.properties().compute_capability {
            capability @ (..9, _) => Err(Error::NoTensorMaps { capability }),
            _ => Ok(()),
        }
    }

    fn encode<T>(&self, buffer: &Buffer<T>, mode: Mode, relative: &Description) -> Result<Value> {
        let context = &self.0.context;
        if !self.0.shares_context(buffer.queue()) {
            return Err(Error::OtherDevice("the buffer"));
        }
        self.require_tensor_maps()?;
        let description = Description {
            address: buffer.address.wrapping_add(relative.address),
            ..*relative
        };
        description.check().map_err(Error::TensorMap)?;
        // A store writes whole chunks of 16 bytes, so the buffer must hold all of the last chunk.
        let chunk = if mode == Mode::Read { 1 } else { GLOBAL_ALIGN };
        let end = u128::from(relative.address) + description.reach().next_multiple_of(chunk.into());
        let bytes = buffer.len() * size_of::<T>();
        if end > bytes as u128 {
            return Err(Error::TensorBeyondBuffer { end, bytes });
        }
        let map = context.backend.encode_tensor_map(&description)?;
        Ok(Value::tensor_map(&map, buffer, mode))
    }
}
