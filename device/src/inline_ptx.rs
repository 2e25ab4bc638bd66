//! Inline PTX, on stable Rust.

/// Inline PTX, like `asm` in CUDA C++. It has the syntax of `core::arch::asm!`, with the register classes `reg16`,
/// `reg32` and `reg64`, and needs an `unsafe` block.
///
/// ```no_run
/// # use warpsmith_device::ptx;
/// let (x, reversed): (u32, u32);
/// # x = 1;
/// // SAFETY: the instruction touches only its two registers.
/// unsafe { ptx!("brev.b32 {}, {};", out(reg32) reversed, in(reg32) x, options(pure, nomem)) };
/// ```
///
/// It takes a single template string. Operands are `in`, `out`, `inout` and `const`, with or without a name. The host
/// build only type-checks the operands, and panics if the macro runs there.
///
/// The GPU build refuses bad syntax, an unknown opcode or name, an instruction that the kernel's target
/// lacks, and the wrong types or operands for a common instruction, each at its line.
#[cfg(not(target_arch = "nvptx64"))]
#[macro_export]
macro_rules! ptx {
    ($template:expr $(, $($operands:tt)*)?) => {{
        $crate::inline_ptx();
        $crate::ptx_operands!($($($operands)*)?);
    }};
}

#[cfg(target_arch = "nvptx64")]
#[macro_export]
#[allow_internal_unstable(asm_experimental_arch)]
macro_rules! ptx {
    ($($everything:tt)*) => { ::core::arch::asm!($($everything)*) };
}

/// Reads the inputs and writes the outputs, so that the host checks the code around them.
#[cfg(not(target_arch = "nvptx64"))]
#[macro_export]
#[doc(hidden)]
macro_rules! ptx_operands {
    () => {};
    (options $options:tt $(,)?) => {};
    (const $value:expr $(, $($rest:tt)*)?) => {
        let _ = $value;
        $crate::ptx_operands!($($($rest)*)?);
    };
    (in($class:ident) $value:expr $(, $($rest:tt)*)?) => {
        let _ = $value;
        $crate::ptx_operands!($($($rest)*)?);
    };
    (out($class:ident) _ $(, $($rest:tt)*)?) => {
        $crate::ptx_operands!($($($rest)*)?);
    };
    (out($class:ident) $place:expr $(, $($rest:tt)*)?) => {
        $crate::ptx_operands!($($($rest)*)?);
        $place = ::core::mem::zeroed();
    };
    (inout($class:ident) $place:expr $(, $($rest:tt)*)?) => {
        $crate::ptx_operands!($($($rest)*)?);
        $place = ::core::convert::identity($place);
    };
    ($name:ident = $($rest:tt)*) => {
        $crate::ptx_operands!($($rest)*);
    };
}

/// # Safety
///
/// There is no precondition. The function is `unsafe` so that `ptx!` needs an `unsafe` block on the host, as it does on
/// the GPU.
#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
#[track_caller]
pub unsafe fn inline_ptx() {
    crate::hardware::gpu_only()
}
