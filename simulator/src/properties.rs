//! The limits of the simulated device.

use warpsmith_abi::Target;

/// What the simulated device is and allows. The default follows compute capability 9.0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Properties {
    /// The name of the device.
    pub name: String,
    /// Major and minor. PTX for a higher target is refused.
    pub compute_capability: (u32, u32),
    /// The most threads in a block.
    pub max_threads_per_block: u32,
    /// The largest extent of a block along each axis.
    pub max_block: [u32; 3],
    /// The largest extent of a grid along each axis.
    pub max_grid: [u32; 3],
    /// The bytes of shared memory that a block gets without opting in.
    pub shared_per_block: usize,
    /// The bytes of shared memory that a block gets with [`Launch::shared_opt_in`](crate::Launch::shared_opt_in).
    pub shared_per_block_opt_in: usize,
    /// The bytes of global memory.
    pub memory: u64,
    /// The bytes of constant memory in a module.
    pub constant_memory: usize,
    /// The bytes of local memory for a thread.
    pub local_per_thread: usize,
    /// The most blocks in a cluster.
    pub max_cluster_blocks: u32,
    /// With the three limits below, this bounds how many blocks are resident at once.
    pub multiprocessors: u32,
    /// The most threads resident on a multiprocessor.
    pub threads_per_multiprocessor: u32,
    /// The most blocks resident on a multiprocessor.
    pub blocks_per_multiprocessor: u32,
    /// The bytes of shared memory on a multiprocessor.
    pub shared_per_multiprocessor: usize,
}

impl Default for Properties {
    fn default() -> Self {
        Self {
            name: "warpsmith simulator".into(),
            compute_capability: (9, 0),
            max_threads_per_block: 1024,
            max_block: [1024, 1024, 64],
            max_grid: [i32::MAX as u32, 65535, 65535],
            shared_per_block: 48 << 10,
            shared_per_block_opt_in: 227 << 10,
            memory: 8 << 30,
            constant_memory: 64 << 10,
            local_per_thread: 512 << 10,
            max_cluster_blocks: 8,
            // As few as a small GPU has. A grid that needs all its blocks to be resident, and would hang on such a
            // GPU, then deadlocks here too.
            multiprocessors: 16,
            threads_per_multiprocessor: 2048,
            blocks_per_multiprocessor: 32,
            shared_per_multiprocessor: 228 << 10,
        }
    }
}

/// An architecture, and a multiprocessor's threads, blocks and KiB of shared memory.
const LIMITS: [(Target, u32, u32, usize); 7] = [
    (Target::Sm75, 1024, 16, 64),
    (Target::Sm80, 2048, 32, 164),
    (Target::Sm86, 1536, 16, 100),
    (Target::Sm89, 1536, 24, 100),
    (Target::Sm90, 2048, 32, 228),
    (Target::Sm100, 2048, 32, 228),
    (Target::Sm120, 1536, 24, 100),
];

/// What the system keeps of shared memory for each block.
fn reserved_shared(compute_capability: (u32, u32)) -> usize {
    if compute_capability < (8, 0) { 0 } else { 1024 }
}

impl Properties {
    /// The names that [`of_architecture`](Self::of_architecture) knows.
    pub fn architectures() -> impl Iterator<Item = &'static str> {
        LIMITS.into_iter().map(|(target, ..)| target.name())
    }

    /// The limits of an architecture such as `sm_86`, with the default memory and multiprocessors.
    pub fn of_architecture(name: &str) -> Option<Self> {
        let known = LIMITS.into_iter().find(|(known, ..)| known.name() == name);
        let (target, threads, blocks, shared_kib) = known?;
        let compute_capability = (target.version() / 10, target.version() % 10);
        let default = Self::default();
        Some(Self {
            name: format!("{} ({name})", default.name),
            compute_capability,
            shared_per_block_opt_in: (shared_kib << 10) - reserved_shared(compute_capability),
            threads_per_multiprocessor: threads,
            blocks_per_multiprocessor: blocks,
            shared_per_multiprocessor: shared_kib << 10,
            ..default
        })
    }

    /// How many warps a multiprocessor has registers for, if a thread has this many. The simulator
    /// allocates none, so that number must come from `ptxas`.
    pub fn warps_with_registers(registers: u32) -> u32 {
        // A warp's registers all come from the file of one of four schedulers, in multiples of 256.
        4 * (16_384 / (32 * registers.max(1)).next_multiple_of(256))
    }

    /// How many blocks of `threads` threads a multiprocessor has registers for, if each thread uses `registers`.
    pub fn blocks_with_registers(threads: u32, registers: u32) -> u32 {
        Self::warps_with_registers(registers) / threads.div_ceil(32).max(1)
    }

    /// How many blocks of this size fit on one multiprocessor.
    pub fn occupancy(&self, threads: u32, shared_bytes: usize) -> u32 {
        let shared = shared_bytes.saturating_add(reserved_shared(self.compute_capability));
        let by_threads = self.threads_per_multiprocessor / (threads.div_ceil(32).max(1) * 32);
        let by_shared = self.shared_per_multiprocessor / shared.max(1);
        self.blocks_per_multiprocessor
            .min(by_threads)
            .min(by_shared as u32)
    }
}
