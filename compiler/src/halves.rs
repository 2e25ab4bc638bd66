//! Replaces the `half` crate's software arithmetic by LLVM's own `half` and `bfloat` operations.
//!
//! Rust has no `bf16` type, so these substitutes are written in IR, unlike those in the device library. The optimiser
//! can then pair two operations into one, and the backend picks the target's instruction, or software where there is
//! none.
//!
//! The results match the crate's bit for bit, except for the payload of a NaN. The crate computes in `f32` and rounds
//! again, which gives the correctly rounded result because `f32` has more than twice the digits. No operation here may
//! be fused.

use crate::collect::path_of;
use crate::error::Result;
use crate::llvm::{Binary, Block, Integer, Module, Opcode, Value};

/// What the name of a substitute ends in.
const SUFFIX: &str = ".instruction";
/// Each type's path, and its name in LLVM.
const TYPES: [(&str, &str); 2] = [
    ("half::binary16::f16", "half"),
    ("half::bfloat::bf16", "bfloat"),
];
/// Each operator of `bf16`, and its instruction. LLVM optimises those of `f16` by itself once the conversions are
/// instructions.
const OPERATORS: [(&str, &str); 4] = [
    ("Add>::add", "fadd"),
    ("Sub>::sub", "fsub"),
    ("Mul>::mul", "fmul"),
    ("Div>::div", "fdiv"),
];
/// Each method, and its predicate.
const COMPARISONS: [(&str, &str); 5] = [
    ("PartialOrd>::lt", "olt"),
    ("PartialOrd>::le", "ole"),
    ("PartialOrd>::gt", "ogt"),
    ("PartialOrd>::ge", "oge"),
    ("PartialEq>::eq", "oeq"),
];

/// Replaces the functions that it recognises. This is only for speed, so a function that is not recognised is left
/// alone.
pub fn substitute(module: &Module) -> Result<()> {
    let functions = module.functions().into_iter().map(Value::name);
    for symbol in functions
        .filter(|symbol| symbol.contains("4half"))
        .collect::<Vec<_>>()
    {
        let Some((result, rest)) = definition(&path_of(&symbol)) else {
            continue;
        };
        let name = format!("{symbol}{SUFFIX}");
        module.absorb_text(&format!("define {result} @\"{name}\"{rest}"))?;
        if let Some((original, substitute)) = module.function(&symbol).zip(module.function(&name))
            && original.has_type_of(substitute)
        {
            original.replace_uses_with(substitute);
        }
    }
    Ok(())
}

/// The type of the result, and the parameters and body, of the substitute for the function with this path.
fn definition(path: &str) -> Option<(&'static str, String)> {
    let find = |methods: &[(&str, &'static str)], ty: &str, module: &str| {
        let method = path.strip_prefix(&format!("<{ty} as core::{module}::"))?;
        (methods.iter()).find_map(|&(known, operation)| (known == method).then_some(operation))
    };
    let giving_bits = |parameters: &str, code: &str| {
        let end = "%bits = bitcast bfloat %result to i16\n ret i16 %bits";
        Some((
            "i16",
            format!("({parameters}) alwaysinline nounwind {{\n {code}\n {end} }}"),
        ))
    };
    if path == "half::bfloat::convert::f32_to_bf16" {
        return giving_bits("float %x", "%result = fptrunc float %x to bfloat");
    }
    if let Some(operation) = find(&OPERATORS, TYPES[1].0, "ops::arith") {
        let code = format!(
            "%x = bitcast i16 %a to bfloat
             %y = bitcast i16 %b to bfloat
             %result = {operation} bfloat %x, %y"
        );
        return giving_bits("i16 %a, i16 %b", &code);
    }
    TYPES.into_iter().find_map(|(ty, float)| {
        let predicate = find(&COMPARISONS, ty, "cmp")?;
        let rest = format!(
            "(ptr %a, ptr %b) alwaysinline nounwind {{
               %x = load {float}, ptr %a, align 2
               %y = load {float}, ptr %b, align 2
               %result = fcmp {predicate} {float} %x, %y
               ret i1 %result
             }}"
        );
        Some(("zeroext i1", rest))
    })
}

/// Speeds up the crate's tests for a NaN, `bits & 0x7fff > INFINITY`. rustc has already inlined them, so they are
/// recognised by their shape and their source file.
///
/// The test in the conversion from `bf16` to `f32` only sets a NaN's quiet bit. It is removed, which leaves just a
/// shift. The others become the equivalent float comparison, so that `min` and `max` need no branch.
pub fn lighten_nan_tests(module: &Module) {
    const F16_INFINITY: u64 = 0x7c00;
    const BF16_INFINITY: u64 = 0x7f80;
    let blocks = module.functions().into_iter().flat_map(Value::blocks);
    for branch in blocks
        .filter(|block| block.branches().is_some())
        .map(Block::terminator)
    {
        let test = branch.operand(0);
        let Some((bits, infinity)) = compared_magnitude(test) else {
            continue;
        };
        let better = match (source_file(test).as_deref(), infinity) {
            (Some("bfloat/convert.rs"), BF16_INFINITY) => test.with_value(0),
            (Some("bfloat.rs"), BF16_INFINITY) => module.is_nan(branch, bits, true),
            (Some("binary16.rs"), F16_INFINITY) => module.is_nan(branch, bits, false),
            _ => continue,
        };
        branch.set_operand(0, better);
        join_with_comparison(module, branch);
    }
}

/// Merges the two branches of `if is_nan || a < b`, which LLVM would leave apart. The comparison only reads two local
/// variables, so it is safe to evaluate for a NaN too.
fn join_with_comparison(module: &Module, branch: Value) -> Option<()> {
    let [yes, otherwise] = branch.block().branches()?;
    let [comparison, second] = otherwise.instructions().try_into().ok()?;
    let [also_yes, _] = otherwise.branches()?;
    // rustc puts a block with only a jump between the two.
    let is_same_way =
        also_yes == yes || also_yes.instructions().len() == 1 && also_yes.successors() == [yes];
    let is_joinable = is_same_way
        && comparison.callee()?.name().ends_with(SUFFIX)
        && second.operand(0) == comparison
        && comparison
            .arguments()
            .iter()
            .all(|argument| matches!(argument.opcode(), Opcode::Alloca))
        && second.branches_here() == [branch]
        && yes.instructions()[0].choices().is_empty();
    is_joinable.then(|| {
        let is_nan = branch.operand(0);
        second.set_operand(
            0,
            module
                .before(second)
                .select(is_nan, is_nan.with_value(1), comparison),
        );
        branch.set_operand(0, is_nan.with_value(0));
    })
}

/// The `bits` and the `limit` of `bits & 0x7fff > limit`, in 16 bits.
fn compared_magnitude(test: Value) -> Option<(Value, u64)> {
    let is = |value: Value, wanted| matches!(value.origin(), Some(Integer::Binary(binary)) if binary == wanted);
    let magnitude = is(test, Binary::Ugt).then(|| test.operand(0))?;
    let is_magnitude = is(magnitude, Binary::And)
        && magnitude.integer_bits() == Some(16)
        && magnitude.operand(1).constant() == Some(0x7fff);
    is_magnitude
        .then(|| magnitude.operand(0))
        .zip(test.operand(1).constant())
}

/// The file that an instruction comes from, within the `src` of the crate.
fn source_file(instruction: Value) -> Option<String> {
    let path = instruction.frame()?.file().path();
    let source = path.ancestors().find(|folder| folder.ends_with("src"))?;
    let package = source.parent()?.file_name()?.to_str()?;
    let is_half = package == "half" || package.starts_with("half-2.");
    let within = path.strip_prefix(source).ok().filter(|_| is_half)?;
    Some(within.to_str()?.replace('\\', "/"))
}
