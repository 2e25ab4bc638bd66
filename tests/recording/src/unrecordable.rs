//! The simulator's opcodes that have no result to record.

/// Groups of opcodes, each with the reason why a recording cannot check them.
#[rustfmt::skip]
pub const UNRECORDABLE: &[(&[&str], &str)] = &[
    (&["bra", "brx", "call", "ret", "exit"], "it directs control, and computes no value"),
    (&["trap", "brkpt"], "it ends the launch, and ruins a GPU's context"),
    (&["nanosleep", "pmevent", "griddepcontrol"], "it changes only timing"),
    (&["prefetch", "prefetchu", "applypriority", "discard"], "it is a hint to a cache, with no defined effect on a value"),
    (&["createpolicy"], "its result is opaque"),
    (&["membar", "fence"], "it orders the accesses of several threads, whose interleaving is not deterministic"),
    (&["mbarrier"], "its state is opaque, and whether a wait succeeds depends on timing"),
    (&["tensormap"], "it changes a tensor map, whose bytes are opaque and differ here"),
    (&["cp"], "it only moves bytes, at a time that is not deterministic"),
    (&["ldu"], "it needs one address for the whole warp, and otherwise is `ld`"),
    (&["cvta", "mapa", "alloca", "stacksave", "stackrestore"], "it works on addresses, which each device lays out in its own way"),
    (&["isspacep", "getctarank"], "its operand is such an address, so no seed can give it"),
    (&["tex"], "its operand is a texture object, which no seed can give"),
    (&["wgmma"], "it needs four warps, operands in shared memory, and a target that only one architecture runs"),
    (&["setmaxnreg"], "it moves registers between warps, and computes no value"),
    (&["activemask"], "it depends on how the lanes of a warp were scheduled"),
];
