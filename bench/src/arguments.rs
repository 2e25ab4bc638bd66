//! Passes slices and scalars to a kernel on the simulator.

use bytemuck::Pod;
use warpsmith_sim::Gpu;

/// The parameter bytes of a launch, and the buffers that they point to.
///
/// Its methods panic if the device runs out of memory.
pub struct Arguments<'a> {
    gpu: &'a Gpu,
    bytes: Vec<u8>,
    buffers: Vec<(u64, usize)>,
}

impl<'a> Arguments<'a> {
    /// An empty list of arguments.
    pub fn new(gpu: &'a Gpu) -> Self {
        Self {
            gpu,
            bytes: Vec::new(),
            buffers: Vec::new(),
        }
    }

    /// Adds a value.
    pub fn value<T: Pod>(mut self, value: T) -> Self {
        self.bytes
            .resize(self.bytes.len().next_multiple_of(align_of::<T>()), 0);
        self.bytes.extend_from_slice(bytemuck::bytes_of(&value));
        self
    }

    /// Adds a pointer to a copy of `values`.
    pub fn buffer<T: Pod>(mut self, values: &[T]) -> Self {
        let address = self
            .gpu
            .allocate(size_of_val(values))
            .expect("the device has room");
        self.gpu
            .write(address, bytemuck::cast_slice(values))
            .expect("the buffer has this size");
        self.buffers.push((address, size_of_val(values)));
        self.value(address)
    }

    /// The parameter bytes for a launch.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The size of all the buffers.
    pub fn buffer_bytes(&self) -> usize {
        self.buffers.iter().map(|&(_, len)| len).sum()
    }

    /// Downloads the buffer that was added last, which holds the kernel's result.
    pub fn result<T: Pod>(&self) -> Vec<T> {
        let &(address, len) = self.buffers.last().expect("a buffer was added");
        let mut values = vec![T::zeroed(); len / size_of::<T>()];
        self.gpu
            .read(address, bytemuck::cast_slice_mut(&mut values))
            .expect("the buffer has this size");
        values
    }
}

impl Drop for Arguments<'_> {
    fn drop(&mut self) {
        for &(address, _) in &self.buffers {
            self.gpu.free(address).expect("only this frees the buffer");
        }
    }
}
