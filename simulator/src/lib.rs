//! Runs PTX on the CPU, with real 32-lane warps, a race checker and performance counters.
//!
//! ```
//! use warpsmith_sim::{Gpu, Launch};
//!
//! let gpu = Gpu::new();
//! let module = gpu.load(
//!     ".version 8.0 .target sm_75 .address_size 64
//!      .visible .entry count(.param .u64 total) {
//!          .reg .b64 p;
//!          ld.param.u64 p, [total];
//!          red.global.add.u32 [p], 1;
//!      }",
//! )?;
//! let total = gpu.allocate(4)?;
//! gpu.fill(total, 0, 4)?;
//! let launch = Launch { check: true, ..Launch::new([3, 1, 1], [100, 1, 1]) };
//! gpu.launch(&module.kernel("count").unwrap(), &launch, &total.to_le_bytes())?;
//! let mut bytes = [0; 4];
//! gpu.read(total, &mut bytes)?;
//! assert_eq!(u32::from_le_bytes(bytes), 300);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Reading order:
//!
//! 1. `gpu`, `properties`, `memory`, `module`, `launch`, `fault` and `names` are the public API, and `validate`
//!    refuses a launch that exceeds a limit.
//! 2. `lanes` stores a register for the 32 threads of a warp, and turns a per-thread formula into SIMD code.
//! 3. `program` decodes a module once, into operations on such registers.
//! 4. `instructions` gives each opcode its meaning, with the help of `softfloat`, `texture` and `printf`.
//! 5. `machine` schedules grids, clusters, warps and threads, and checks each access.
//! 6. `checker` and `counters` observe the run. `written` tracks initialised memory from one launch to the next.

mod checker;
mod counters;
mod fault;
mod gpu;
mod instructions;
mod lanes;
mod launch;
mod machine;
mod memory;
mod module;
mod names;
mod occupancy;
mod printf;
mod program;
mod properties;
mod softfloat;
pub mod texture;
mod validate;
mod written;

pub use checker::Finding;
pub use counters::{Counters, Counts, Executions, LineCounts, Profile, Traffic, Visit, Visits};
pub use fault::{AccessKind, Fault, FaultKind, Location, Site, Target, Waiter};
pub use gpu::Gpu;
pub use instructions::opcodes;
pub use launch::{Launch, LaunchError, Refusal, Report};
pub use memory::MemoryError;
pub use module::{Kernel, LoadError, Module};
pub use names::Names;
pub use occupancy::Occupancy;
pub use properties::Properties;
pub use warpsmith_abi::SharedArray;
pub use warpsmith_ptx::{Parameter, Signature};
