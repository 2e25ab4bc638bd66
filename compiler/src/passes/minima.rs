//! Replaces `a.min(b)` and `a.max(b)` on integers by LLVM's intrinsics, which become one instruction.
//!
//! `core` writes them with a branch. LLVM would recognise the pattern later, but jump threading runs first, and would
//! duplicate the code that follows into an arm, if that gives a constant or decides a later test.

use crate::llvm::Module;

/// Run this before any call is inlined, while the functions can be recognised by name.
pub fn recognise(module: &Module) {
    for function in module.functions() {
        let Some(intrinsic) = intrinsic(&function.name()) else {
            continue;
        };
        for call in function
            .calls_of()
            .into_iter()
            .filter(|call| call.integer_bits().is_some())
        {
            call.replace_uses_with(module.before(call).intrinsic(
                &intrinsic,
                &[call],
                &call.arguments(),
            ));
            call.erase();
        }
    }
}

fn intrinsic(symbol: &str) -> Option<String> {
    (symbol.contains("3Ord3min") || symbol.contains("3Ord3max")).then_some(())?;
    let path = format!("{:#}", rustc_demangle::demangle(symbol));
    let (integer, name) = path
        .strip_prefix('<')?
        .split_once(" as core::cmp::Ord>::")?;
    let sign = match integer {
        "u8" | "u16" | "u32" | "u64" | "usize" => 'u',
        "i8" | "i16" | "i32" | "i64" | "isize" => 's',
        _ => return None,
    };
    matches!(name, "min" | "max").then(|| format!("llvm.{sign}{name}"))
}
