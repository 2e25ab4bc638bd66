//! Keeps `core::fmt`, and the stack frame that it needs, out of kernels whose panics have fixed
//! messages. This is only for speed: a function that is not found stays as it is, and formats.

use super::llvm::{Module, Value};

/// The end of the symbol of a function in `core`, and its replacement in `warpsmith-device`.
const LEAN_PANICS: [(&str, &str); 3] = [
    (
        "4core9panicking18panic_bounds_check",
        "warpsmith_panic_bounds_check",
    ),
    (
        "4core5slice5index16slice_index_fail",
        "warpsmith_slice_index_fail",
    ),
    ("4core6option13expect_failed", "warpsmith_expect_failed"),
];

pub fn replace_common(module: &Module) {
    for function in module.functions() {
        let name = function.name();
        let lean = LEAN_PANICS.iter().find(|(end, _)| name.ends_with(end));
        if let Some(lean) = lean.and_then(|(_, lean)| module.function(lean))
            && lean.has_type_of(function)
        {
            function.replace_uses_with(lean);
        }
    }
}

/// Inlines the way from a panic to its handler, which can then see that a message is fixed.
pub fn inline_path(module: &Module) {
    let mut path = module.functions();
    path.retain(|function| !function.is_declaration() && is_on_path(&function.name()));
    path.iter().for_each(|function| function.always_inline());
    for call in module.functions().into_iter().flat_map(Value::instructions) {
        if call.callee().is_some_and(|callee| path.contains(&callee)) {
            call.allow_inlining();
        }
    }
}

fn is_on_path(symbol: &str) -> bool {
    let ends = ["4core6option13unwrap_failed", "17rust_begin_unwind"];
    // `assert_eq!` always formats, so inlining it would gain nothing.
    symbol.contains("4core9panicking") && !symbol.contains("assert_failed")
        || symbol.contains("16warpsmith_device5fault6report") && !symbol.ends_with("_outlined")
        || ends.iter().any(|end| symbol.ends_with(end))
        || LEAN_PANICS.iter().any(|(_, lean)| symbol == *lean)
}
