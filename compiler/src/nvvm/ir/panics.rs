//! Keeps `core::fmt`, and the stack frame that it needs, out of kernels whose panics have fixed
//! messages. This is only for speed: a function that is not found stays as it is, and formats.

use super::text::{Function, Module};
use crate::panics::{LEAN_PANICS, is_on_path};

/// Sends common panics to their lean replacements, and inlines the way to the report.
pub fn lighten(module: &mut Module) {
    let find = |end: &str| {
        let function = module
            .functions
            .iter()
            .find(|function| function.symbol().ends_with(end));
        function.map(|function| format!("{}(", function.symbol()))
    };
    let swaps: Vec<_> = LEAN_PANICS
        .iter()
        .filter_map(|(end, lean)| find(end).zip(find(lean)))
        .collect();
    for function in &mut module.functions {
        function.rewrite(|line, _| {
            let (heavy, lean) = swaps.iter().find(|(heavy, _)| line.code.contains(heavy))?;
            Some(line.with(&line.code.replace(heavy, lean)))
        });
        if is_on_path(function.symbol().trim_start_matches('@')) {
            function.always_inline();
            show_pointers_are_not_null(function);
        }
    }
}

/// A fixed message is an `Option<&str>` that is not null. libNVVM thinks that the address of a constant
/// may be, and forgets assumptions about it; but it believes an instruction whose result is `nonnull`.
fn show_pointers_are_not_null(function: &mut Function) {
    let is_read_as_number = |pointer: &str| {
        let cast = format!("ptrtoint i8* {pointer} ");
        function
            .body
            .iter()
            .any(|line| line.code.starts_with(&cast))
    };
    let assumed: Vec<_> = (function.body.windows(2))
        .filter(|lines| lines[1].code == format!("call void @llvm.assume(i1 {})", lines[0].result))
        .filter_map(|lines| {
            lines[0]
                .code
                .strip_prefix("icmp ne i8* ")?
                .strip_suffix(", null")
        })
        // The instruction would hide the tag that says that a message is fixed.
        .filter(|pointer| !is_read_as_number(pointer))
        .map(str::to_owned)
        .collect();
    function.rewrite(|line, _| {
        let is_assumed = line.code.starts_with("load ") && assumed.contains(&line.result);
        let loaded = format!(
            "%loaded.{}",
            line.result.strip_prefix('%').filter(|_| is_assumed)?
        );
        let copy =
            format!(r#"call nonnull i8* asm "mov.b64 $0, $1;", "=l,l"(i8* {loaded}) readnone"#);
        Some(format!("{loaded} = {}\n{}", line.code, line.with(&copy)))
    });
}
