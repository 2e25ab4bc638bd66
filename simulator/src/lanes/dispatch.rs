//! Compiles hot code once for each family of vector instructions, and picks one at run time.

use std::sync::OnceLock;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub enum Level {
    /// What the compilation target always has: SSE2, or NEON.
    Baseline,
    Avx2,
    Avx512,
}

fn detect() -> Level {
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! all {
            ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        if all!("avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt") {
            let wide = all!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl");
            return if wide { Level::Avx512 } else { Level::Avx2 };
        }
    }
    Level::Baseline
}

/// The best that this CPU has. `WARPSMITH_SIM_VECTORS` can lower it, to test the other versions.
pub fn level() -> Level {
    static LEVEL: OnceLock<Level> = OnceLock::new();
    *LEVEL.get_or_init(|| match std::env::var("WARPSMITH_SIM_VECTORS").as_deref() {
        Ok("baseline") => Level::Baseline,
        Ok("avx2") if detect() > Level::Avx2 => Level::Avx2,
        _ => detect(),
    })
}

/// Defines a function that returns the best version of the given body for this CPU. Whatever the
/// body calls must be `#[inline(always)]` to be part of that version. The pointer is `unsafe`
/// only for what the body itself requires.
macro_rules! versioned {
    (
        $(#[$meta:meta])*
        $visibility:vis fn $name:ident[$($generic:ident $(: $bound:path)?),*]
        ($($argument:ident: $type:ty),*) -> $result:ty $body:block
    ) => {
        $(#[$meta])*
        $visibility fn $name<$($generic $(: $bound)?),*>() -> unsafe fn($($type),*) -> $result {
            unsafe fn baseline<$($generic $(: $bound)?),*>($($argument: $type),*) -> $result $body
            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
            unsafe fn avx2<$($generic $(: $bound)?),*>($($argument: $type),*) -> $result $body
            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
            #[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl")]
            unsafe fn avx512<$($generic $(: $bound)?),*>($($argument: $type),*) -> $result $body
            match $crate::lanes::dispatch::level() {
                #[cfg(target_arch = "x86_64")]
                $crate::lanes::dispatch::Level::Avx512 => avx512::<$($generic),*>,
                #[cfg(target_arch = "x86_64")]
                $crate::lanes::dispatch::Level::Avx2 => avx2::<$($generic),*>,
                _ => baseline::<$($generic),*>,
            }
        }
    };
}
pub(crate) use versioned;
