//! The float operations that are one instruction, or a few, under the names that `libm` gives them.

#[cfg(target_os = "cuda")]
pub use core::intrinsics::{
    ceilf32 as ceilf, ceilf64 as ceil, floorf32 as floorf, floorf64 as floor, fmaf32 as fmaf,
    fmaf64 as fma, round_ties_even_f32 as roundevenf, round_ties_even_f64 as roundeven,
    sqrtf32 as sqrtf, sqrtf64 as sqrt, truncf32 as truncf, truncf64 as trunc,
};
#[cfg(not(target_os = "cuda"))]
pub use libm::{
    ceil, ceilf, floor, floorf, fma, fmaf, roundeven, roundevenf, sqrt, sqrtf, trunc, truncf,
};

#[cfg(target_os = "cuda")]
unsafe extern "C" {
    #[link_name = "llvm.nvvm.rsqrt.approx.f"]
    pub safe fn rsqrtf(x: f32) -> f32;
}

#[cfg(not(target_os = "cuda"))]
pub fn rsqrtf(x: f32) -> f32 {
    1.0 / sqrtf(x)
}
