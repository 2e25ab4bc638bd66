//! The opcodes and special registers of PTX, and the first of our targets that has each.

use super::lists;
use warpsmith_abi::Target::{self, *};

const OPCODES: &[(Target, &str)] = &[
    (
        Sm75,
        "abs activemask add addc alloca and atom bar barrier bfe bfi bfind bmsk bra brev brkpt brx call clz
         cnot copysign cos cvt cvta div dp2a dp4a ex2 exit fence fma fns isspacep istypep ld ldmatrix ldu lg2
         lop3 mad mad24 madc match max membar min mma mov movmatrix mul mul24 nanosleep neg not or pmevent
         popc prefetch prefetchu prmt rcp red rem ret rsqrt sad selp set setp shf shfl shl shr sin slct sqrt
         st stackrestore stacksave sub subc suld suq sured sust szext tanh testp tex tld4 trap txq vabsdiff
         vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vote vset
         vset2 vset4 vshl vshr vsub vsub2 vsub4 wmma xor",
    ),
    (Sm80, "applypriority cp createpolicy discard mbarrier redux"),
    (Sm90, "elect getctarank griddepcontrol mapa multimem stmatrix tensormap"),
    (Sm90a, "setmaxnreg wgmma"),
    (Sm100, "clusterlaunchcontrol tcgen05"),
];

/// Modifiers that need a later target: the target, the opcodes (empty for any opcode), and the modifiers.
const MODIFIERS: &[(Target, &str, &str)] = &[
    (Sm80, "", "bf16 bf16x2 tf32 L2::cache_hint L2::256B"),
    (Sm80, "min max", "f16 f16x2 NaN"),
    (Sm80, "fma cvt", "relu"),
    (Sm80, "cvt", "f16x2"),
    (
        Sm80,
        "mma",
        "f64 sp m16n8k4 m16n8k16 m16n8k32 m16n8k64 m16n8k128 m16n8k256",
    ),
    (Sm80, "wmma", "f64"),
    (Sm86, "min max", "xorsign"),
    (Sm89, "", "e4m3 e5m2 e4m3x2 e5m2x2"),
    (Sm90, "", "cluster shared::cluster bulk u16x2 s16x2"),
    (
        Sm90,
        "add sub mul set setp tanh ex2 atom red",
        "bf16 bf16x2",
    ),
    (Sm90, "atom red", "b128 v2 v4 v8"),
    (Sm90, "min max", "relu"),
    (Sm90, "st red fence", "async"),
    (
        Sm90,
        "fence prefetch",
        "tensormap tensormap::generic mbarrier_init",
    ),
    (Sm90, "mbarrier", "try_wait expect_tx complete_tx"),
    (Sm90a, "tensormap", "replace"),
    (Sm100, "", "f32x2"),
    (Sm100, "st", "bulk"),
];

const SPECIAL_REGISTERS: &[(Target, &str)] = &[
    (
        Sm75,
        "tid ntid laneid warpid nwarpid ctaid nctaid smid nsmid gridid lanemask_eq lanemask_le lanemask_lt
         lanemask_ge lanemask_gt clock clock_hi clock64 globaltimer globaltimer_lo globaltimer_hi
         total_smem_size dynamic_smem_size current_graph_exec",
    ),
    (
        Sm90,
        "is_explicit_cluster clusterid nclusterid cluster_ctaid cluster_nctaid cluster_ctarank
         cluster_nctarank aggr_smem_size",
    ),
];

/// The starts of the names of special registers that come in numbered sets.
const NUMBERED: [&str; 3] = ["pm", "envreg", "reserved_smem_offset"];

/// The first target that has this instruction, or `None` if there is no such opcode.
pub fn of_instruction(opcode: &str, modifiers: &[&str]) -> Option<Target> {
    let &(first, _) = OPCODES.iter().find(|(_, all)| lists(all, opcode))?;
    let later = MODIFIERS.iter().filter(|(_, opcodes, all)| {
        (opcodes.is_empty() || lists(opcodes, opcode)) && modifiers.iter().any(|it| lists(all, it))
    });
    let converted = (opcode == "cvt" && is_late_conversion(modifiers)).then_some(Sm90);
    let later = later.map(|&(target, ..)| target).chain(converted);
    Some(later.fold(first, Target::max))
}

/// Before sm_90, `bf16` converts only to and from `f32`, and `tf32` has one way to round.
fn is_late_conversion(modifiers: &[&str]) -> bool {
    let has = |modifier| modifiers.contains(&modifier);
    let flushes_bf16 = has("ftz") && modifiers.ends_with(&["f32", "bf16"]);
    has("bf16") && (!has("f32") || flushes_bf16) || has("tf32") && !has("rna")
}

/// The first target that has the special register `name`, such as `%tid.x`, or `None` if there is no such register.
pub fn of_special_register(name: &str) -> Option<Target> {
    let name = name.strip_prefix('%')?.split('.').next()?;
    let listed = SPECIAL_REGISTERS.iter().find(|(_, all)| lists(all, name));
    let is_numbered = NUMBERED.iter().any(|start| name.starts_with(start));
    (listed.map(|&(target, _)| target)).or(is_numbered.then_some(Target::LOWEST))
}
