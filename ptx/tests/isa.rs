//! What `Instruction::check` refuses, and what it lets through. `bench` holds it against `ptxas`.

use warpsmith_abi::Target::{self, *};

/// The first mistake in these instructions, or an empty text.
fn mistake(target: Target, instructions: &str) -> String {
    let text = format!(
        ".version 8.0 .target sm_75 .address_size 64
         .func f() {{ .reg .pred p; .reg .b16 h; .reg .b32 r; .reg .b64 d; {instructions}; }}"
    );
    let function = &warpsmith_ptx::parse(&text).unwrap().functions[0];
    let mut all = function.body.iter().flat_map(|body| &body.instructions);
    let checked = all.try_for_each(|it| it.check(function, target, &|name| name == "table"));
    checked.err().map_or(String::new(), |it| it.to_string())
}

#[test]
fn a_mistake_says_what_the_instruction_needs() {
    for (instruction, expected) in [
        ("bref.b32 r, r", "PTX has no instruction `bref`"),
        (
            "brev.u32 r, r",
            "`brev.u32` needs one of the types `.b32`, `.b64`",
        ),
        ("popc r, r", "`popc` needs one of the types `.b32`, `.b64`"),
        ("add.fast.f32 r, r, r", "`add.fast.f32` cannot have `.fast`"),
        (
            "mul.u32 r, r, r",
            "`mul.u32` needs one of `.lo`, `.hi`, `.wide`",
        ),
        ("add.u32 r, r", "`add.u32` takes 3 operands, not 2"),
        (
            "add.u32 r, d, r",
            "`add.u32` needs a 32-bit register as operand 2, not a 64-bit register",
        ),
        (
            "setp.eq.u32 r, r, 0",
            "`setp.eq.u32` needs a predicate as operand 1, not a 32-bit register",
        ),
        (
            "ld.global.u32 r, d",
            "`ld.global.u32` needs an address in brackets as operand 2",
        ),
        ("mov.u32 r, %lane", "`%lane` is not defined"),
        ("ld.u32 r, [tabel+4]", "`tabel` is not defined"),
    ] {
        assert_eq!(mistake(Sm75, instruction), expected);
    }
}

#[test]
fn an_instruction_needs_its_architecture() {
    for (instruction, what, lacking, needed) in [
        (
            "redux.sync.add.u32 r, r, -1",
            "redux.sync.add.u32",
            Sm75,
            Sm80,
        ),
        ("fma.rn.bf16 h, h, h, h", "fma.rn.bf16", Sm75, Sm80),
        ("st.bulk.weak [d], 128, 0", "st.bulk.weak", Sm90, Sm100),
        ("cvt.rn.bf16.f64 h, d", "cvt.rn.bf16.f64", Sm89, Sm90),
        ("prefetch.tensormap [d]", "prefetch.tensormap", Sm89, Sm90),
        (
            "fence.proxy.tensormap::generic.acquire.gpu [d], 128",
            "fence.proxy.tensormap::generic.acquire.gpu",
            Sm89,
            Sm90,
        ),
        (
            "tensormap.replace.tile.rank.b1024.b32 [d], 1",
            "tensormap.replace.tile.rank.b1024.b32",
            Sm90,
            Sm90a,
        ),
        ("add.bf16 h, h, h", "add.bf16", Sm89, Sm90),
        (
            "cvt.rn.satfinite.e4m3x2.f32 h, r, r",
            "cvt.rn.satfinite.e4m3x2.f32",
            Sm86,
            Sm89,
        ),
        ("mov.u32 r, %clusterid.x", "%clusterid.x", Sm89, Sm90),
        (
            "wgmma.fence.sync.aligned",
            "wgmma.fence.sync.aligned",
            Sm90,
            Sm90a,
        ),
        (
            "setmaxnreg.inc.sync.aligned.u32 232",
            "setmaxnreg.inc.sync.aligned.u32",
            Sm100,
            Sm90a,
        ),
    ] {
        assert_eq!(
            mistake(lacking, instruction),
            format!("`{what}` needs {needed}")
        );
        assert_eq!(mistake(needed, instruction), "");
    }
}

#[test]
fn what_the_simulator_lacks_is_still_ptx() {
    for instruction in [
        "suld.b.1d.b32.trap {r}, [d, {r}]",
        "multimem.ld_reduce.global.add.u32 r, [d]",
        "cp.async.bulk.prefetch.tensor.3d.L2.global.im2col [d, {r, r, r}], {h}",
        "ld.global.L1::evict_last.u8 d, [table+4]",
        "mov.u32 r, %envreg3",
    ] {
        assert_eq!(mistake(Sm90, instruction), "");
    }
}
