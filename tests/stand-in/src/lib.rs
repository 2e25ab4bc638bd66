//! A stand-in for `libcuda` that runs kernels on the simulator. It is a test fixture, not a GPU.
//!
//! Named `libcuda.so` on `LD_LIBRARY_PATH`, it takes the driver's place. It enforces the driver's
//! documented rules, and wherever those allow a choice it makes the one that shows a mistake: no
//! asynchronous work runs before somebody waits for that very work. What the driver would leave
//! undefined, or let leak, aborts the process.
//!
//! | variable | sets | default |
//! |---|---|---|
//! | `STAND_IN_GPUS` | the compute capability of each GPU, as in `7.0,9.0`; or `none` | `9.0` |
//! | `STAND_IN_VERSION` | what `cuDriverGetVersion` gives | `13000` |
//! | `STAND_IN_MEMORY` | the bytes of each GPU's memory | the simulator's |
//! | `STAND_IN_POOLS` | `0` for GPUs with no memory pools | they have them |
//! | `STAND_IN_DEFAULT_STREAM` | if set, the null stream and the per-thread stream exist, as a framework needs | they do not, so that the runtime cannot use them by mistake |
//! | `STAND_IN_FAIL` | a call that always fails, and its code, as in `cuInit=803` | |
//! | `STAND_IN_PTXAS` | the `ptxas` that must accept each module, and that says how many registers a kernel has | none; a kernel has 32, or all that its `.maxnreg` allows |
//!
//! It cannot run machine code, so its cubin is the four bytes that start an ELF file, then PTX and a NUL.
//!
//! Reading order: `state` is the machine, and `work` runs what is queued on it. `assembler` knows what
//! `ptxas` does, and `control` and `clock` are for tests.
//! The other modules are the calls, grouped as `cuda.h` groups them. A pointer passed to one must be as
//! `cuda.h` asks, which is what each `unsafe` leans on.
//! The program `copy-modules` writes out what a driver is given of a package, for `ptxas` to check.

#![allow(non_snake_case, reason = "these are the driver's names")]

/// Exports driver calls. A body has the locked [`state::Driver`], and returns a [`status::Status`].
macro_rules! calls {
    ($(fn $name:ident($driver:pat $(, $argument:ident: $ty:ty)* $(,)?) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $ty),*) -> u32 {
            // SAFETY: the caller's pointers are as `cuda.h` asks.
            #[allow(unused_unsafe)]
            $crate::state::call(stringify!($name), |$driver| unsafe { $body })
        }
    )*};
}

mod assembler;
mod captures;
mod clock;
mod contexts;
mod control;
mod devices;
mod events;
mod execution;
mod graphs;
mod memory;
mod modules;
mod pools;
mod state;
mod status;
mod streams;
mod tensor_maps;
mod textures;
mod work;
