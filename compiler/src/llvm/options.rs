//! The options that LLVM gets, as if on its command line.

use std::ffi::CStr;

/// Each option, with the first major version of LLVM that has it. LLVM ends the process on an option that it does not
/// know.
pub const LLVM_OPTIONS: &[(u32, &CStr)] = &[
    // Straight-line strength reduction treats `sext(a) - sext(b)` as `sext(a - b)`, which is wrong if the narrow
    // subtraction overflows. That gives wrong addresses, in `sort_unstable` for example (llvm/llvm-project#204278).
    (22, c"-opt-disable=slsr"),
    // Idiom recognition turns loops into calls of the C library, which a GPU lacks, or into table look-ups, which are
    // slower there than the loop. LLVM 22 also miscompiles an 8-bit CRC that is kept in a `u32`, by taking it for a
    // 32-bit one; see `crc8` in `tests/src/miscompiles.rs`.
    (22, c"-disable-loop-idiom-all"),
    (22, c"-disable-loop-idiom-hashrecognize"),
    // A GPU has no SIMD registers to vectorise a loop for, and the vectoriser's analysis is slow on a long loop.
    (22, c"-vectorize-loops=false"),
    // Loops with a run-time trip count are unrolled by `passes/specialise/loops`, after their checks are gone.
    (22, c"-unroll-runtime=false"),
    (22, c"-unroll-allow-partial=false"),
    // Loop strength reduction rewrites the counters that `passes/specialise/loops` has chosen, and `ptxas` has its own.
    (22, c"-disable-lsr"),
    // `passes/merging.rs` merges accesses itself, so that it can undo those that would read more than was asked.
    (22, c"-disable-nvptx-load-store-vectorizer"),
    // The SLP vectoriser rates one packed instruction on two halves as no better than two scalar ones, and would leave
    // the two. This breaks the tie.
    (23, c"-slp-threshold=-1"),
];
