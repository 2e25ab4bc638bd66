//! Typed memory on a device.

use core::marker::PhantomData;
use core::sync::atomic::{AtomicU64, Ordering};
use core::{fmt, slice};
use std::prelude::rust_2024::*;
use std::sync::Arc;

use super::device::Device;
use super::error::{Error, Result};
use super::queue::NO_LAUNCH;
use crate::Plain;

/// What both devices align an allocation to.
const ALIGNMENT: usize = 256;

/// Elements in a device's memory, from [`Device::upload`] or [`Device::zeros`].
///
/// A launcher borrows it shared for a `&[T]` parameter, and exclusively for one that the kernel can
/// write. Dropping it waits for queued work.
///
/// ```
/// let mut buffer = warpsmith::Device::best()?.zeros::<u32>(3)?;
/// buffer.upload(&[7, 8, 9])?;
/// assert_eq!(buffer.download()?, [7, 8, 9]);
/// # warpsmith::Result::Ok(())
/// ```
pub struct Buffer<T> {
    pub(super) device: Device,
    /// With no bytes there is no allocation, and this is merely aligned and not null.
    pub(super) address: u64,
    len: usize,
    /// The launch that wrote the buffer last. The queue's lock orders all accesses.
    pub(super) writer: Arc<AtomicU64>,
    element: PhantomData<T>,
}

impl<T> Buffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that holds the buffer.
    pub fn device(&self) -> &Device {
        &self.device
    }

    pub(super) fn writer(&self) -> u64 {
        self.writer.load(Ordering::Relaxed)
    }

    pub(super) fn set_writer(&self, launch: u64) {
        self.writer.store(launch, Ordering::Relaxed);
    }

    fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }
}

impl<T: Plain> Buffer<T> {
    /// The contents are left to the caller.
    pub(super) fn allocate(device: &Device, len: usize) -> Result<Self> {
        const {
            assert!(
                align_of::<T>() <= ALIGNMENT,
                "a buffer's elements can be aligned to at most 256 bytes"
            )
        };
        let no_room = Error::OutOfMemory {
            count: len,
            size: size_of::<T>(),
        };
        // Counting a zero-sized element as a byte keeps every length below 2^63, as `Out` needs.
        let fits = len
            .checked_mul(size_of::<T>().max(1))
            .is_some_and(|n| n <= isize::MAX as usize);
        let address = match fits.then(|| len * size_of::<T>()) {
            None => None,
            Some(0) => Some(ALIGNMENT as u64),
            Some(bytes) => device.0.backend.allocate(bytes)?,
        };
        Ok(Self {
            address: address.ok_or(no_room)?,
            device: device.clone(),
            len,
            writer: Arc::new(AtomicU64::new(NO_LAUNCH)),
            element: PhantomData,
        })
    }

    /// Replaces the contents, after all queued work. The lengths must be equal.
    pub fn upload(&mut self, elements: &[T]) -> Result<()> {
        self.check_length(elements.len())?;
        let mut copy = Vec::new();
        let bytes = if T::PADDED {
            elements
                .iter()
                .for_each(|element| append_bytes(element, &mut copy));
            &copy
        } else {
            // SAFETY: with no padding, every byte is initialised.
            unsafe { slice::from_raw_parts(elements.as_ptr().cast(), self.bytes()) }
        };
        if !bytes.is_empty() {
            self.device.0.backend.write(self.address, bytes)?;
        }
        self.set_writer(NO_LAUNCH);
        Ok(())
    }

    /// Sets every byte to zero, after all queued work.
    pub fn clear(&mut self) -> Result<()> {
        if self.bytes() > 0 {
            self.device.0.backend.zero(self.address, self.bytes())?;
        }
        self.set_writer(NO_LAUNCH);
        Ok(())
    }

    /// Waits for all queued work, and copies the contents to the host.
    ///
    /// If a kernel has panicked, this returns that, and never what it left half done.
    pub fn download(&self) -> Result<Vec<T>> {
        let mut queue = self.device.0.lock();
        queue.wait()?;
        queue.check_readable(self.writer())?;
        let mut elements = Vec::<T>::with_capacity(self.len);
        // SAFETY: the vector has room for these bytes, they are initialised before they are lent, and
        // any bits are a valid `T`.
        unsafe {
            elements.as_mut_ptr().write_bytes(0, self.len);
            if self.bytes() > 0 {
                let bytes = slice::from_raw_parts_mut(elements.as_mut_ptr().cast(), self.bytes());
                self.device.0.backend.read(self.address, bytes)?;
            }
            elements.set_len(self.len);
        }
        Ok(elements)
    }

    fn check_length(&self, slice: usize) -> Result<()> {
        let buffer = self.len;
        (slice == buffer)
            .then_some(())
            .ok_or(Error::Length { buffer, slice })
    }
}

/// Appends the bytes of `value`, with zeros for padding, which may hold any of the host's old data.
pub(super) fn append_bytes<T: Plain>(value: &T, bytes: &mut Vec<u8>) {
    let start = bytes.len();
    bytes.resize(start + size_of::<T>(), 0);
    // SAFETY: there is now room for a `T` at `start`.
    unsafe { value.write_fields(bytes[start..].as_mut_ptr()) }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if self.bytes() > 0 {
            self.device.0.backend.free(self.address);
        }
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let element = core::any::type_name::<T>();
        write!(f, "Buffer<{element}> of {} on {}", self.len, self.device)
    }
}
