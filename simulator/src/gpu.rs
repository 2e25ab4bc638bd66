//! The simulated device.

use crate::machine;
use crate::memory::{Memory, MemoryError};
use crate::texture::{Description, TextureObjectError};
use crate::validate::validate;
use crate::{
    Counters, Kernel, Launch, LaunchError, LoadError, Module, Properties, Refusal, Report,
};
use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, Once};

/// A simulated GPU, with memory of its own. Any number of host threads may use one at once.
pub struct Gpu {
    properties: Properties,
    memory: Arc<Memory>,
    totals: Mutex<BTreeMap<String, Counters>>,
}

impl Default for Gpu {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu")
            .field("properties", &self.properties)
            .finish_non_exhaustive()
    }
}

impl Gpu {
    /// A device with the limits of compute capability 9.0.
    pub fn new() -> Self {
        Self::with_properties(Properties::default())
    }

    /// A device with other limits: less memory, say, or an older compute capability.
    ///
    /// # Panics
    /// If a block may have more than 1024 threads or 255 KiB of shared memory, or a cluster more
    /// than 16 blocks. No GPU allows that.
    pub fn with_properties(properties: Properties) -> Self {
        let shared = properties
            .shared_per_block
            .max(properties.shared_per_block_opt_in);
        assert!(
            properties.max_threads_per_block <= 1024,
            "at most 1024 threads in a block"
        );
        assert!(
            shared <= 255 << 10,
            "at most 255 KiB of shared memory in a block"
        );
        assert!(
            properties.max_cluster_blocks <= 16,
            "at most 16 blocks in a cluster"
        );
        static WARNING: Once = Once::new();
        if cfg!(unoptimised) {
            WARNING.call_once(|| {
                _ = writeln!(
                    io::stderr(),
                    "warpsmith: the simulator was built without optimisation and is very slow. \
                     Add this to Cargo.toml:\n[profile.dev.package.warpsmith-sim]\nopt-level = 3"
                );
            });
        }
        let memory = Arc::new(Memory::new(properties.memory));
        Self {
            properties,
            memory,
            totals: Mutex::default(),
        }
    }

    /// What the device is and allows.
    pub fn properties(&self) -> &Properties {
        &self.properties
    }

    /// The bytes of memory that are not allocated.
    pub fn available_memory(&self) -> u64 {
        self.memory.available()
    }

    /// Allocates a buffer, aligned to 256 bytes and full of junk, and returns its address.
    pub fn allocate(&self, bytes: usize) -> Result<u64, MemoryError> {
        self.memory.allocate(bytes, 1, None)
    }

    /// Frees the buffer that starts at `address`. The address is never used again.
    pub fn free(&self, address: u64) -> Result<(), MemoryError> {
        self.memory.free(address, false)
    }

    /// Copies `bytes` to the device.
    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), MemoryError> {
        self.memory.write(address, bytes)
    }

    /// Fills `bytes` from the device.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), MemoryError> {
        self.memory.read(address, bytes)
    }

    /// Sets `len` bytes on the device to `byte`.
    pub fn fill(&self, address: u64, byte: u8, len: usize) -> Result<(), MemoryError> {
        self.memory.fill(address, byte, len)
    }

    /// Makes a texture object, and returns the number that a kernel takes for it. It samples the texels at
    /// `address`, which are stored row by row. As in a CUDA array, no kernel may write them.
    pub fn create_texture(
        &self,
        address: u64,
        description: Description,
    ) -> Result<u64, TextureObjectError> {
        (self.memory.textures).create(address, description, &self.memory.buffers())
    }

    /// Destroys a texture object, and leaves its texels. The number is never used again.
    pub fn destroy_texture(&self, object: u64) -> Result<(), TextureObjectError> {
        self.memory.textures.destroy(object)
    }

    /// Copies `len` bytes within the device. Bytes that are uninitialised in the source count as uninitialised in
    /// the destination too.
    pub fn copy(&self, to: u64, from: u64, len: usize) -> Result<(), MemoryError> {
        self.memory.copy(to, from, len)
    }

    /// Tells the checker that the `len` bytes at `address` hold padded structures, whose padding may be
    /// read although nothing wrote it. `element` says of each byte of one structure whether it is padding.
    pub fn declare_padding(
        &self,
        address: u64,
        len: usize,
        element: &[bool],
    ) -> Result<(), MemoryError> {
        self.memory.declare_padding(address, len, element)
    }

    /// Decodes a module and allocates its variables.
    pub fn load(&self, ptx: &str) -> Result<Module, LoadError> {
        Module::load(ptx, &self.properties, &self.memory)
    }

    /// Runs a kernel to its end. `parameters` is laid out as its [`Signature`](crate::Signature) says.
    pub fn launch(
        &self,
        kernel: &Kernel,
        launch: &Launch,
        parameters: &[u8],
    ) -> Result<Report, LaunchError> {
        if !Arc::ptr_eq(&kernel.program.globals.memory, &self.memory) {
            return Err(Refusal::OtherDevice.into());
        }
        let shape = validate(launch, kernel, parameters, &self.properties)?;
        let workspace = if launch.cooperative {
            self.workspace().map_err(Refusal::Memory)?
        } else {
            0
        };
        let run = machine::Run::new(
            kernel,
            launch,
            shape,
            parameters,
            workspace,
            &self.properties,
        );
        if launch.cooperative {
            // The `Run` holds its own reference, which keeps the workspace alive until the launch ends.
            self.free(workspace).map_err(Refusal::Memory)?;
        }
        let result = machine::execute(&run);
        if !launch.check {
            self.memory.stop_following();
        }
        let output = run.output.into_inner().unwrap_or_default();
        if !launch.capture_output {
            // A closed stdout does not fail the launch, just as on a GPU.
            _ = io::stdout().write_all(output.as_bytes());
        }
        let counters = match result {
            Ok(counters) => counters,
            Err(fault) => return Err(LaunchError::Fault(crate::Fault { output, ..*fault })),
        };
        if let Some(counters) = &counters {
            let mut totals = self.totals();
            totals
                .entry(counters.kernel.clone())
                .or_default()
                .add(counters);
        }
        Ok(Report { counters, output })
    }

    /// The memory that CUDA's `grid_group` expects of the driver: its size, then a barrier.
    fn workspace(&self) -> Result<u64, MemoryError> {
        let address = self.allocate(8)?;
        self.write(address, &8u64.to_le_bytes()).map(|()| address)
    }

    /// For each kernel, the sum over its launches that had [`Launch::counters`] set.
    pub fn counters(&self) -> Vec<Counters> {
        self.totals().values().cloned().collect()
    }

    /// Resets the sums that [`counters`](Self::counters) returns.
    pub fn reset_counters(&self) {
        self.totals().clear();
    }

    fn totals(&self) -> MutexGuard<'_, BTreeMap<String, Counters>> {
        self.totals.lock().expect("nothing panics under this lock")
    }
}
